"""The interpreter's filtering, judged by a Vulkan driver."""

import numpy as np
import pytest

import wavec

SOURCE = """
[[vk::binding(0)]] Texture2D<float> T : register(t0);
[[vk::binding(1)]] SamplerState S : register(s0);
[[vk::binding(2)]] StructuredBuffer<float4> In : register(t1);
[[vk::binding(3)]] RWStructuredBuffer<float4> Out : register(u0);
[numthreads(64, 1, 1)]
void main(uint t : SV_GroupIndex) {
  float4 p = In[t];
  Out[2 * t] = float4(T.SampleLevel(S, p.xy, p.z), T.SampleLevel(S, p.xy, p.z, int2(1, -2)),
                      T.SampleGrad(S, p.xy, float2(p.w, 0), float2(0, p.w)), 0);
  Out[2 * t + 1] = T.Gather(S, p.xy);
}
"""
TEST = """#--- source.hlsl
{source}
//--- pipeline.yaml
Shaders: [{{Stage: Compute, Entry: main}}]
Buffers:
  - {{Name: T, Format: Float32, Data: {texels},
      OutputProps: {{Width: 8, Height: 4, Depth: 1, MipLevels: 3}}}}
  - {{Name: In, Format: Float32, Stride: 16, Data: {points}}}
  - {{Name: Out, Format: Float32, Stride: 16, FillSize: 2048}}
  - {{Name: Expected, Format: Float32, Stride: 16, Data: {expected}}}
Samplers: [{{Name: S, MinFilter: {min}, MagFilter: {mag}, Address: {address}}}]
Results: [{{Result: R, Rule: BufferFloatEpsilon, Epsilon: 0.01, Actual: Out, Expected: Expected}}]
DescriptorSets:
  - Resources:
    - {{Name: T, Kind: Texture2D, VulkanBinding: {{Binding: 0}}}}
    - {{Name: S, Kind: Sampler, VulkanBinding: {{Binding: 1}}}}
    - {{Name: In, Kind: StructuredBuffer, VulkanBinding: {{Binding: 2}}}}
    - {{Name: Out, Kind: RWStructuredBuffer, VulkanBinding: {{Binding: 3}}}}
#--- end
# RUN: split-file %s %t
# RUN: %dxc_target -T cs_6_0 -Fo %t.o %t/source.hlsl
# RUN: %offloader %t/pipeline.yaml %t.o
"""


@pytest.mark.parametrize(
    ("minify", "magnify", "address"),
    [
        ("Linear", "Linear", "Clamp"),
        ("Linear", "Nearest", "Repeat"),
        ("Nearest", "Linear", "Mirror"),
        ("Linear", "Linear", "Border"),
    ],
)
def test_driver_agrees(lavapipe, cli, tmp_path, minify, magnify, address):
    random = np.random.default_rng(1)
    levels = [random.random((4 >> level, 8 >> level), np.float32) for level in range(3)]
    points = np.empty((64, 4), np.float32)
    points[:, :2] = (random.integers(-96, 160, (64, 2)) + 0.5) / 64  # never on a texel's edge
    points[:, 2] = random.choice([-1, 0.25, 1, 1.75, 5], 64)
    points[:, 3] = random.choice([1 / 32, 1 / 4, 1 / 2, 2], 64)
    sampler = {"min_filter": minify, "mag_filter": magnify, "address": address}
    sampler = {key: value.lower() for key, value in sampler.items()}
    out = np.zeros(512, np.float32)
    wavec.loads(SOURCE, "hlsl").run({"T": levels, "S": sampler, "In": points, "Out": out})

    path = tmp_path / "sampling.test"
    texels = np.concatenate([level.ravel() for level in levels]).tolist()
    data = {"texels": texels, "points": points.ravel().tolist(), "expected": out.tolist()}
    path.write_text(TEST.format(source=SOURCE, min=minify, mag=magnify, address=address, **data))
    assert cli("test", path).status == 0
    lavapipe.check(path)
