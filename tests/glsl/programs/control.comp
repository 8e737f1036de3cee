#version 450
#extension GL_EXT_control_flow_attributes : require
#include "common.glsl"

shared uint tile[16], total;

int classify(uint x) {
  switch (x % 8u) {
    case 0: return 10;
    case 1: int local = 5;
    case 2: local = 6; x += local;
    default: x++; break;
    case 5u: case 6: x *= 2;
  }
  return int(x);
}

void main() {
  put(classify(given(0))); put(classify(given(1)));
  uint sum = 0, n = given(2) % 9u;
  [[dont_unroll]] for (uint i = 0; i < n; ++i) {
    if (i == 2) continue; else if (i == 7) break; else if (i == 3) sum += 100; else sum += i;
  }
  do { if (--n % 2u == 0) continue; sum += 1000; } while (int(n) > 0);
  while (bool more = sum > 3000) sum -= 700;
  uint squares[4];
  [[unroll]] for (int i = 0; i < 4; i++) { const int j = 3 - i; squares[j] = sum * i; }
  [[flatten]] if (sum > 10) put(squares[given(3) & 3u]);

  if (gl_LocalInvocationIndex == 0) total = 0;
  tile[gl_LocalInvocationID.x] = sum;
  memoryBarrierShared(); barrier();
  atomicAdd(total, tile[gl_WorkGroupSize.x - 1 - gl_GlobalInvocationID.x]);
  groupMemoryBarrier(); barrier();
  put(total); put(gl_NumWorkGroups.x + gl_WorkGroupID.y);
}
