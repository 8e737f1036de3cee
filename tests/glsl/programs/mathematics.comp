#version 450
#include "common.glsl"

void main() {
  float x = real(0), y = real(1), up = abs(x) + 1;
  vec2 v = vec2(x, y), w = vec2(real(2), real(3));
  put(radians(x)); put(degrees(x / 64)); put(sin(x)); put(cos(x)); put(atan(x, up)); put(tanh(x));
  put(asinh(x)); put(acosh(up + 1)); put(atanh(x / 8)); put(exp2(x / 2)); put(log(up)); put(pow(up, 0.5));
  put(sqrt(up)); put(inversesqrt(up)); put(sign(v)); put(floor(v)); put(ceil(v)); put(trunc(v));
  put(roundEven(v)); put(fract(v)); put(mod(v, 2.0)); put(mod(v, vec2(-2, 4))); put(min(v, y));
  put(max(v, w)); put(clamp(v, -1, 2)); put(clamp(v, 0.0, 1.0)); put(mix(v, w, 0.25));
  put(mix(v, w, lessThan(v, w))); put(step(x, w)); put(smoothstep(-4, 4, v)); put(fma(v, w, v));
  put(length(v)); put(distance(v, w)); put(dot(v, w)); put(normalize(vec2(up, y)));
  put(cross(vec3(v, 1), vec3(2, w))); put(faceforward(v, w, v)); put(reflect(v, vec2(0, 1)));
  put(refract(vec2(0.6, -0.8), vec2(0, 1), up / 2)); put(isnan(x)); put(isinf(v));
  vec2 whole; ivec2 exponent;
  put(modf(v, whole)); put(whole); put(frexp(v, exponent)); put(exponent); put(ldexp(v, ivec2(2, -1)));
  put(any(equal(v, w))); put(all(not(greaterThanEqual(v, w)))); put(notEqual(v, w));

  uint a = given(4), b = given(5), high, low;
  int i = int(a), offset = int(b % 16u), count = int(a % 17u), upper, lower;
  put(abs(i)); put(sign(i)); put(min(i, b)); put(clamp(i, -9, 9)); put(mix(i, 2, a > b));
  put(bitfieldExtract(i, offset, count)); put(bitfieldExtract(uvec2(a, b), offset, count));
  put(bitfieldInsert(a, b, offset, count)); put(bitfieldReverse(a)); put(bitCount(uvec2(a, b)));
  put(findLSB(a)); put(findMSB(a)); put(findMSB(i));
  put(uaddCarry(a, b, high)); put(high); put(usubBorrow(a, b, high)); put(high);
  umulExtended(a, b, high, low); put(high); put(low);
  imulExtended(i, int(b), upper, lower); put(upper); put(lower);
  put(floatBitsToUint(v)); put(intBitsToFloat(floatBitsToInt(x)));
  put(packHalf2x16(v)); put(unpackHalf2x16(packHalf2x16(w))); put(packUnorm4x8(vec4(v, w) * 0.31));
  put(packSnorm2x16(v * 0.31)); put(unpackSnorm4x8(a)); put(unpackUnorm2x16(a));
  put(unpackDouble2x32(double(x))); put(float(packDouble2x32(uvec2(0, 0x40040000))));
}
