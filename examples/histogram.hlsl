// Counts how often each value occurs, with one atomic for each distinct value in a wave instead
// of one for each lane.

StructuredBuffer<uint> Values : register(t0);
RWStructuredBuffer<uint> Counts : register(u1);

#ifndef BINS
#define BINS 16
#endif

[numthreads(64, 1, 1)]
void main(uint3 thread : SV_DispatchThreadID)
{
    uint bin = Values[thread.x] % BINS;

    // Each round serves the lanes that share the first remaining lane's bin. The wave operations
    // must see only those lanes, so a compiler that moves them out of the loop breaks the shader.
    for (;;)
    {
        if (bin == WaveReadLaneFirst(bin))
        {
            uint lanes = WaveActiveCountBits(true);
            if (WaveIsFirstLane())
                InterlockedAdd(Counts[bin], lanes);
            break;
        }
    }
}
