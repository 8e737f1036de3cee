// Counts how many pixels use each material, with one atomic for each distinct material in a wave.
StructuredBuffer<uint> Materials : register(t0);
RWStructuredBuffer<uint> Counts : register(u1);

[numthreads(32, 1, 1)]
void main(uint pixel : SV_DispatchThreadID) {
  uint material = Materials[pixel];
  bool waiting = true;
  do {
    if (waiting) {
      uint current = WaveReadLaneFirst(material);
      if (current == material) {
        uint count = WaveActiveCountBits(true);
        if (WaveIsFirstLane())
          InterlockedAdd(Counts[current], count);
        waiting = false;
      }
    }
  } while (waiting);
}
