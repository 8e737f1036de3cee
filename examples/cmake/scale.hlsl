#include "settings.hlsli"

RWStructuredBuffer<float> Values : register(u0);

[numthreads(64, 1, 1)]
void main(uint index : SV_DispatchThreadID)
{
    Values[index] *= FACTOR;
}
