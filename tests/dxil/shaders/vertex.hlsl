// vs_6_0, vs_6_6
struct Input { float3 p : SV_Position; float4x3 m : WORLD; uint2 b[2] : BONES3; float unused : UNUSED; uint id : SV_VertexID; };
struct Output {
  float2 a : A;
  float4 p : SV_Position;
  float b : B;
  nointerpolation float c : C;
  float3 near : SV_ClipDistance0;
  float d[3] : D;
  float2 far : SV_CullDistance;
  row_major float2x3 m : M;
  uint layer : SV_RenderTargetArrayIndex;
  int e : A1;
  centroid float f : F;
  float side : SV_ClipDistance1;
  uint instance : SV_InstanceID;
};
RWByteAddressBuffer log : register(u0);

Output main(Input input, uint instance : SV_InstanceID) {
  Output output = (Output)1;
  output.p = float4(mul(float4(input.p, 1), input.m), input.b[instance & 1].y);
  output.d[input.id % 3] = input.p[instance % 3];
  output.instance = instance;
  log.Store(0, input.id);
  return output;
}
