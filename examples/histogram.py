"""Compile a shader for Vulkan and Direct3D, then run it on the CPU and check it with NumPy."""

from pathlib import Path

import numpy as np

import wavec

shader = wavec.load(Path(__file__).with_name("histogram.hlsl"), profile="cs_6_6")
print(len(shader.compile("spirv")), "bytes of SPIR-V,", len(shader.compile("dxil")), "of DXIL")

values = np.random.default_rng(0).integers(0, 16, size=1024, dtype=np.uint32)
for wave_size in (8, 32, 64):
    counts = np.zeros(16, dtype=np.uint32)
    shader.run({"Values": values, "Counts": counts}, groups=(16, 1, 1), wave_size=wave_size)
    np.testing.assert_array_equal(counts, np.bincount(values))
    print(f"{wave_size:2} lanes:", counts)
