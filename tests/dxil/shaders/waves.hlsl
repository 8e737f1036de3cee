// cs_6_6, cs_6_7
RWStructuredBuffer<uint4> data : register(u0);
RWStructuredBuffer<uint64_t> wide : register(u1);
Texture2D<float> image : register(t0);
SamplerState smooth : register(s0);
groupshared uint64_t highest;

[WaveSize(32)]
[numthreads(8, 8, 1)]
void main(uint2 id : SV_DispatchThreadID) {
  uint x = data[id.x].x;
  bool odd = x & 1;
  uint4 peers = WaveMatch(x);
  uint4 sum = WaveActiveBallot(odd) + WaveActiveCountBits(odd) + WavePrefixCountBits(odd) + WaveGetLaneIndex();
  sum += WaveActiveMin(int(x)) + WaveActiveMax(x) + WaveActiveBitXor(x) + WavePrefixProduct(x) + WaveGetLaneCount();
  sum += WaveMultiPrefixSum(x, peers) + WaveMultiPrefixBitOr(x, peers) + WaveReadLaneAt(x, 3) + QuadReadLaneAt(x, 2);
  sum += WaveActiveAllEqual(x) + WaveActiveAnyTrue(odd) + WaveIsFirstLane() + QuadReadAcrossY(odd);
  RWBuffer<uint> chosen = ResourceDescriptorHeap[NonUniformResourceIndex(x)];
  SamplerState other = SamplerDescriptorHeap[1];
  chosen[0] = image.Sample(smooth, id) + image.Sample(other, id);
  InterlockedMax(highest, wide[0]);
  InterlockedAdd(wide[1], highest);
  data[id.x] = sum;
}
