#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_atomic_float : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_integer_dot_product : require
#include "common.glsl"

void wide(uint64_t x) { put(unpack32(x)); }
int pick(int x) { return 1; }
int pick(int64_t x) { return 2; }
shared uint64_t largest;
shared float sum;
shared uint cells[16];

void main() {
  uint a = given(0), b = given(1);
  uint8_t byte = uint8_t(a);
  int16_t half_word = int16_t(b);
  put(uint(byte + byte)); put(byte + 200); put(int(half_word * 3s)); put(uint(byte << 4));
  put(uint(half_word + 65535us)); put(half_word + a); put(int(int8_t(a) >> 1)); put(pick(half_word));
  put(bitCount(uint(byte))); put(uint(max(byte, uint8_t(b))));
  wide(uint64_t(a) * b); wide(int64_t(int(a)) >> 40); wide(a + 0x100000000ul); wide(pack64(uvec2(a, b)));
  wide(doubleBitsToUint64(real(0) * 0.1lf));
  put(uvec4(unpack8(a))); put(pack32(u16vec2(a, b))); put(ivec2(unpack16(int(a)))); put(int(pack16(i8vec2(a, b))));
  float16_t h = float16_t(real(0));
  put(float(h * 0.5hf)); put(h + 1.0); put(uint(float16BitsToUint16(h))); put(float(h * byte > 9.0hf));
  put(packFloat2x16(f16vec2(h, 2))); put(vec2(f16mat2(h) * f16vec2(1, 2)));
  put(dotPacked4x8EXT(int(a), int(b))); put(dotPacked4x8EXT(a, b)); put(dotEXT(i8vec4(a, b, 3, 4), u8vec4(b)));
  put(dotPacked4x8AccSatEXT(int(a), int(b), 0x7fffff00)); put(dotPacked4x8AccSatEXT(a, b, 0xffffa000u));

  uint me = gl_LocalInvocationIndex;
  if (me == 0) { largest = 0; sum = 0; }
  atomicStore(cells[me], a, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsRelease);
  controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
  atomicMax(largest, uint64_t(a) << 8); atomicAdd(sum, real(1));
  put(atomicCompSwap(cells[me], a, b)); put(atomicXor(cells[me], 5)); put(atomicExchange(cells[me], me));
  barrier();
  put(atomicLoad(cells[15 - me], gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsAcquire));
  wide(largest); put(sum);
}
