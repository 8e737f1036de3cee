#version 450
#extension GL_EXT_null_initializer : require
#extension GL_EXT_control_flow_attributes : require
#include "common.glsl"

// The test gives each of these another value.
layout(constant_id = 0) const uint COUNT = 2;
layout(constant_id = 1) const int SHIFT = -1;
layout(constant_id = 2) const bool DOUBLED = false;
layout(constant_id = 3) const float SCALE = 1.5;
const uint LENGTH = DOUBLED ? COUNT * 2 : COUNT + SHIFT;
const ivec2 PAIR = ivec2(SHIFT, 3);
shared uint tile[LENGTH * 16];

uint sum(uint values[LENGTH]) {
  uint total = 0;
  for (int i = 0; i < values.length(); ++i) { total += values[i]; values[i] = 0; }
  return total;
}
uint grid[2][LENGTH];
void bump(inout uint rows[2][LENGTH]) { rows[1][LENGTH - 1] += 7; }

void main() {
  uint values[LENGTH], zeros[PAIR.x + 2] = {};
  [[unroll]] for (uint i = 0; i < LENGTH; ++i) values[i] = tile[i * 16 + gl_LocalInvocationIndex] = given(i);
  for (uint i = 0; i < LENGTH; ++i) grid[0][i] = grid[1][i] = values[i];
  bump(grid);
  put(sum(values)); put(sum(values)); put(sum(grid[0])); put(sum(grid[1])); put(zeros[zeros.length() - 1]);
  put(tile.length()); put(tile[tile.length() - 16 + gl_LocalInvocationIndex]); put(SCALE * SHIFT);
}
