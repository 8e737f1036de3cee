#version 450
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
#include "common.glsl"

layout(std430, binding = 0) readonly buffer Narrow { i8vec4 bytes[8]; u16vec2 shorts[8]; int16_t lone; };
layout(std430, binding = 1) writeonly buffer Packed { i8vec4 some; f16vec2 halves; i16vec2 pair; } row;

void main() {
  uint n = given(0) & 7u;
  written = 3;
  put(vec4(ivec4(bytes[n]))); put(uvec2(shorts[n])); put(int(lone)); put(int(bytes[n].y) == 0);
  if (gl_LocalInvocationIndex == 0) {
    row.some = i8vec4(ivec4(n, -2, 300, 4));
    row.halves = f16vec2(vec2(real(1), 0.5));
    row.pair.y = int16_t(-int(n) - 1);
  }
}
