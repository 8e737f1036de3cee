// cs_6_2 -enable-16bit-types, cs_6_6 -enable-16bit-types -Gis, cs_6_2 -enable-16bit-types -denorm ftz
RWStructuredBuffer<float4> f : register(u0);
RWStructuredBuffer<uint4> u : register(u1);
RWStructuredBuffer<half4> h : register(u2);
RWStructuredBuffer<double3> d : register(u3);
RWStructuredBuffer<int64_t> l : register(u4);
cbuffer Constants : register(b0) { half3 scale; int16_t shift; double bias; };

[numthreads(4, 1, 1)]
void main(uint i : SV_DispatchThreadID) {
  float4 x = f[i];
  f[i] = float4(atan2(x.x, x.y), pow(x.z, x.w), exp(x.x) - log(x.y), dot(x.xyz, x.wzy)) * -frac(x) + fmod(x, 3);
  uint4 n = u[i];
  u[i] = firstbithigh(n) + firstbithigh(int4(n)) + firstbitlow(n) + countbits(n) + reversebits(n) + f32tof16(x) + isnan(x);
  h[i].xyz = mad(h[i].xyz, scale, sin(h[i].w)) + (shift >> 2);
  d[i] = fma(d[i], bias, asdouble(n.x, n.y)) / saturate(d[i].x);
  l[i] = max(l[i], n.z) * countbits(uint64_t(l[i + 1]));
}
