"""What the fuzzer found wrong in wavec, or in what other tools make of its output."""

from pathlib import Path

import numpy as np
import pytest

import wavec

SIGNED_FOLDS = """
RWStructuredBuffer<int> Out : register(u0);
[numthreads(1, 1, 1)]
void main() {
  int i = 0;
  [loop] do { i++; } while (i < 1);
  Out[0] = asint(float(i - 3));
  Out[1] = min(i - 3, 1);
  Out[2] = max(i - 3, 1);
  Out[3] = abs(i - 7);
}
"""


def test_signed_operations_survive_the_folding_of_spirv_opt(tool, tmp_path):
    spirv = wavec.loads(SIGNED_FOLDS, "hlsl").compile("spirv", optimize=0)
    path = Path(tmp_path, "optimized.spv")
    path.write_bytes(tool("spirv-opt")("-O", "-", "-o", "-", input=spirv))
    out = np.zeros(4, np.int32)
    wavec.load(path).run({"Out": out})
    assert out.tolist() == [np.float32(-2).view(np.int32), -2, 1, 6]


ONE_CHANNEL = """#version 450
layout(binding = 0, r32ui) uniform uimageBuffer T;
void main() { imageAtomicAdd(T, 1, 5u); imageStore(T, 2, imageLoad(T, 1).xyzw + 1u); }
"""


@pytest.mark.parametrize("format", ["llvm", "hlsl"])
def test_a_texel_has_the_channels_of_its_format(format):
    output = wavec.loads(ONE_CHANNEL, name="shader.comp").compile(format)
    texels = np.array([1, 2, 3, 4], np.uint32)
    wavec.loads(output, format).run({"T": texels})
    assert texels.tolist() == [1, 7, 8, 4]


LONG_DIVISIONS = """
RWStructuredBuffer<uint64_t> Data : register(u0);
[numthreads(4, 1, 1)]
void main(uint t : SV_GroupIndex) {
  uint64_t x = Data[t];
  [loop] for (uint i = 0; i < 8; i++) x += ~x % (x + t | 1);
  Data[t] = x;
}
"""


def test_machine_code_is_given_time_for_its_long_divisions(cli, tmp_path):
    source, code = tmp_path / "divide.hlsl", tmp_path / "divide.s"
    source.write_text(LONG_DIVISIONS)
    assert cli("compile", source, "-o", code).status == 0
    (tmp_path / "data.yaml").write_text(
        "Shaders: [{Stage: Compute, Entry: main}]\n"
        "Buffers: [{Name: Data, Format: UInt64, Stride: 8, Data: [1, 2, 3, 4]}]\n"
        "DescriptorSets: [{Resources: [{Name: Data, Kind: RWStructuredBuffer, Variable: Data}]}]\n"
    )
    assert cli("check", source, code, "--pipeline", tmp_path / "data.yaml").status == 0
