#version 450
#include "common.glsl"

struct Pair { int a; vec2 b[2]; };
int counter = 0;
int next() { return ++counter; }
int pick(int x) { return 1; }
int pick(uint x) { return 2; }
int pick(float x) { return 3; }
int widen(float x) { return 1; }
int widen(double x) { return 2; }
void halve(inout float x, out int sign) { sign = x < 0 ? -1 : 1; x /= 2; }
float later(float);
float[2] both(float x) { return float[](x, -x); }

void main() {
  int i = int(given(0)), small = i % 7 + 1;
  uint u = given(1);
  put(i % 5); put(i / 3); put(i >> 3); put(u >> 3); put(i << (u & 15u)); put(i + u); put(-u);
  put(i < u); put(~i ^ 0x7f | 010); put(small * 0.5); put(0xffffffff); put((u > 5u) ^^ (i > 5));
  put(ivec2(i, 3) << 2); put(7u - uvec2(u, 1)); put(+small); put((u, small));
  put(pick(i)); put(pick(u)); put(pick(1.0)); put(widen(i));

  int cells[4] = int[4](0, 0, 0, 0);
  cells[next()] = next();
  cells[counter++] += counter;
  counter += next();
  for (int n = 0; n < cells.length(); n++) put(cells[n]);
  put(counter);
  put(u > 100u && next() > 0); put(u > 100u || next() > 0); put(i > 0 ? next() : 0.5); put(counter);

  vec4 v = vec4(real(0), ivec2(1, small), true);
  v.wx = v.xy; v.zy += 1; v[u % 4u] *= 2; v.xyz.y--;
  put(v); put(v.stp.zzx); put(real(1).xx); put(vec3(v)); put(float(v)); put(bvec2(v.x, 0));
  float rounded;
  halve(v.z, rounded);
  put(v.z); put(rounded); put(later(v.x)); put(both(v.y)[u & 1u]);

  Pair p = {small, {vec2(1), {2, 3}}}, q = Pair(small, vec2[](vec2(1), vec2(2, u & 3u)));
  put(p == q); put(p.b != q.b); put(v == v.wzyx);
  const float table[][2] = {{1, 2}, {3, 4}, {5, 6}};
  float sized[int(table[2][0]) + max(1, 2)];
  put(table[u % 3u][i & 1]); put(table.length()); put(sized.length());
  int shadowed = 1;
  { int shadowed = shadowed + 1; put(shadowed); }
}

float later(float x) { return x * 3; }
