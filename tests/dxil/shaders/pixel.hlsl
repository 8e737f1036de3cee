// ps_6_1, ps_6_7
struct Output {
  float4 color : SV_Target0;
  uint2 extra : SV_Target2;
  float depth : SV_DepthLessEqual;
  uint coverage : SV_Coverage;
  uint stencil : SV_StencilRef;
};

Output main(sample float4 p : SV_Position, float c[3] : C, float d[2] : D, float2x3 m : M, bool front : SV_IsFrontFace,
            uint index : SV_SampleIndex, bool flag : FLAG, uint primitive : SV_PrimitiveID,
            uint coverage : SV_Coverage, float3 weights : SV_Barycentrics, uint view : SV_ViewID) {
  clip(p.z - 0.5);
  Output output;
  output.color = float4(d[index], m._21, EvaluateAttributeSnapped(c[1], int2(1, -2)), weights.y);
  output.color.x += EvaluateAttributeCentroid(c[0]) + EvaluateAttributeAtSample(c[2], 1);
  output.extra = uint2(front, flag);
  output.depth = QuadReadAcrossX(p.z);
  output.coverage = coverage & primitive;
  output.stencil = view;
  return output;
}
