// ps_6_0, ps_6_6
Texture1D<float> line1 : register(t0);
Texture1DArray<float2> lines : register(t1);
Texture2D<float4> plane : register(t2);
Texture2DArray<uint4> planes : register(t3);
Texture3D<snorm float4> volume : register(t4);
TextureCube<float4> cube : register(t5);
TextureCubeArray<float> cubes : register(t6);
Texture2DMS<float4> samples : register(t7);
Texture2D<float> depth : register(t8);
Texture2D<float4> many[4][2] : register(t9);
RWTexture2DArray<unorm float2> written : register(u1);
RasterizerOrderedTexture2D<uint> ordered : register(u2);
SamplerState smooth : register(s0);
SamplerComparisonState shadow : register(s1);

[earlydepthstencil]
float4 main(float4 p : SV_Position, float4 uv : TEXCOORD, nointerpolation int4 at : AT) : SV_Target {
  uint w, h, layers, levels, status;
  cubes.GetDimensions(1, w, h, layers, levels);
  float4 sum = w + h + layers + levels;
  samples.GetDimensions(w, h, levels);
  sum += levels + line1.Sample(smooth, uv.x, 1) + lines.SampleBias(smooth, uv.xy, 0.5).y;
  sum += plane.SampleGrad(smooth, uv.xy, ddx(uv.zw), ddy_fine(uv.zw), int2(-8, 7));
  sum += volume.SampleLevel(smooth, uv.xyz, 2) + cube.Sample(smooth, uv.xyz);
  sum += cubes.SampleCmpLevelZero(shadow, uv, 0.5) + depth.SampleCmp(shadow, uv.xy, uv.z);
  sum += plane.GatherBlue(smooth, uv.xy, at.xy) + depth.GatherCmp(shadow, uv.xy, 0.5);
  sum += planes.Load(at, int2(1, 1)) + samples.Load(at.xy, at.z) + plane.mips[1][at.xy];
  sum += plane.CalculateLevelOfDetail(smooth, uv.xy) + many[at.x][1].Sample(smooth, uv.xy, 0, 1.5, status);
  if (CheckAccessFullyMapped(status)) written[at.xyz] = sum.xy + written[at.zyx];
  ordered[at.xy] += 1;
  return sum;
}
