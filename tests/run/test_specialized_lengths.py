"""An array cannot be specialized to no elements, and the checker does not try to."""

import pytest

import wavec

TEXT = """#version 450
layout(local_size_x = 1) in;
layout(constant_id = 0) const uint count = 4;
layout(binding = 0) buffer Data { uint data[]; };
void main() { uint own[count]; own[data[0]] = 5u; data[1] = own[0]; }
"""
PIPELINE = """Shaders:
  - Stage: Compute
    SpecializationConstants: [{ConstantID: 0, Type: UInt32, Value: 0}]
Buffers: [{Name: Data, Format: UInt32, Data: [0, 0]}]
DescriptorSets:
  - Resources: [{Name: Data, Kind: RWStructuredBuffer, VulkanBinding: {Binding: 0}}]
"""


@pytest.mark.parametrize("engine", ["reference", "jit"])
def test_an_empty_array_is_refused(engine, cli, tmp_path):
    shader, pipeline = tmp_path / "own.comp", tmp_path / "own.yaml"
    shader.write_text(TEXT)
    pipeline.write_text(PIPELINE)
    done = cli("run", shader, "--pipeline", pipeline, "--engine", engine)
    assert done.status == 1
    assert "give an array 0 elements" in done.err


def test_the_checker_keeps_to_lengths_that_can_be():
    source = wavec.loads(TEXT, "glsl")
    assert wavec.check(source, wavec.loads(source.compile("spirv"), "spirv"))
