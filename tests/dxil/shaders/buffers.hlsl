// cs_6_0, cs_6_2, cs_6_6, cs_6_7, cs_6_0 -Od
struct Record { float3 a; row_major float2x3 m; int b[2]; bool c; float3x2 n; double d; uint64_t e; };
cbuffer Settings : register(b3) { Record inline_record; float4 rows[8]; float column[4]; uint i; float3x4 m; };
struct Light { float4 color; uint kind; };
ConstantBuffer<Light> lights[3] : register(b0, space1);
tbuffer Table : register(t4) { float4 table[3]; uint entry; };
StructuredBuffer<Record> records : register(t0);
ByteAddressBuffer bytes : register(t1);
Buffer<uint2> pairs : register(t2);
RWStructuredBuffer<Record> copies : register(u0);
globallycoherent RWByteAddressBuffer words : register(u1);
AppendStructuredBuffer<float2> queue : register(u2);
ConsumeStructuredBuffer<uint> work : register(u3);
RWBuffer<float4> colors : register(u4);
RWBuffer<int> counts[] : register(u0, space2);
groupshared uint total;
groupshared float4 tile[64];
static const float weights[4] = {0.5, 0.25, 0.125, 0.125};

[numthreads(8, 4, 2)]
void main(uint3 id : SV_DispatchThreadID, uint3 group : SV_GroupID, uint3 local : SV_GroupThreadID, uint n : SV_GroupIndex) {
  copies[id.x] = records[id.y];
  copies[id.z + 1] = inline_record;
  tile[n] = rows[i][local.x & 3] + column[i] * m[group.x & 1] + lights[i].color + table[entry] + weights[n & 3];
  uint old, count, stride, size;
  InterlockedAdd(total, bytes.Load3(4 * n).z, old);
  GroupMemoryBarrierWithGroupSync();
  colors[n] += tile[63 - n];
  records.GetDimensions(count, stride);
  words.GetDimensions(size);
  words.InterlockedCompareExchange(8, old, pairs[n].y, old);
  DeviceMemoryBarrier();
  InterlockedMin(counts[NonUniformResourceIndex(n)][count], int(old + size));
  queue.Append(float2(work.Consume(), total));
}
