#version 450
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#include "common.glsl"

// Every block is a view of the input, so a wrong offset reads another word.
struct Inner { uint64_t wide; uint tail; };
struct Mixed { uint head; uvec3 three; uint packed; uvec2 two[2]; mat2x3 matrix; bool flag; };
#define MEMBERS uint first; Mixed mixed[2]; layout(row_major) mat3x2 rows; uint8_t byte; uint16_t halves[3]; \
  Inner inner; uint after; uvec3 rest[];

layout(std140, binding = 0) readonly buffer A { MEMBERS } a;
layout(std430, binding = 0) readonly buffer B { MEMBERS } b;
layout(scalar, binding = 0, row_major) readonly buffer C { MEMBERS } c;
layout(std430, binding = 0) readonly buffer D {
  layout(offset = 8) uint placed; layout(align = 64) uint aligned; uint following;
};
layout(push_constant) uniform Push { uint pushed; uvec3 vector; uint list[2]; };

#define SHOW(x) put(x.first); put(x.mixed[n].head); put(x.mixed[n].three.z); put(x.mixed[1].packed); \
  put(x.mixed[n].two[1]); put(floatBitsToUint(x.mixed[n].matrix[1].xz)); put(x.mixed[n].flag); \
  put(floatBitsToUint(x.rows[n + 1])); put(uint(x.byte)); put(uint(x.halves[n])); \
  put(x.inner.tail); put(x.after); put(x.rest[n].y); put(x.rest.length());

void main() {
  uint n = given(0) & 1u;
  SHOW(a) SHOW(b) SHOW(c)
  put(placed); put(aligned); put(following); put(pushed); put(vector.y); put(list[n]);
}
