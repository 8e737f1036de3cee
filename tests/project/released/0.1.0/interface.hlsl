// One of each kind of thing that reflection describes.
struct Light { float2x3 basis; uint flags[2]; };
[[vk::push_constant]] ConstantBuffer<Light> Pushed;
[[vk::constant_id(3)]] const float Gain = 0.5;
AppendStructuredBuffer<float> Seen : register(u0);
ByteAddressBuffer Raw : register(t1);
Texture2D<float4> Maps[2] : register(t2, space1);
SamplerState Linear : register(s4);

float4 main(centroid float2 uv : TEXCOORD1) : SV_Target {
  Seen.Append(Gain + Raw.Load(0) + Pushed.basis[1][2]);
  return Maps[1].Sample(Linear, uv);
}
