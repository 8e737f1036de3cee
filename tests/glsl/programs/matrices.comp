#version 450
#include "common.glsl"

void put(mat3x2 m) { for (int i = 0; i < m.length(); ++i) put(m[i]); }
void put(mat3 m) { put(m[0]); put(m[1]); put(m[2]); }

void main() {
  mat3x2 a = mat3x2(real(0), real(1), real(2), real(3), real(4), real(5));
  mat2x3 b = mat2x3(vec4(real(6), 1, real(7), 2), vec2(real(8), 3));
  vec3 v = vec3(real(9), real(10), 1);
  put(a * v); put(v.xy * a); put(b * a); put(mat3(a * b)); put(transpose(b)); put(a * 2); put(1 - a);
  put(matrixCompMult(a, a)); put(outerProduct(v.xy, v)); put(mat3x2(real(0))); put(mat3(a));
  put(mat3x2(mat4(b * a))); put(vec4(a)); put(-a / 2); put(a == transpose(b));
  mat3 m = mat3(1, 0, 0, real(1), 2, 0, real(2), real(3), 4);
  put(determinant(m)); put(inverse(m)); put(inverse(mat2(m))[1]); put(determinant(mat4(b * a)));
  v *= m; m *= m; m[given(0) % 3u][given(1) % 3u] = 9; m++;
  put(v); put(m);
  put(vec2(dmat2(a) * v.xy));
}
