"""Whole GLSL programs, judged against what glslc makes of them."""

import random
import struct
from pathlib import Path

import numpy as np
import pytest
from oracles.offload_format import Buffer, Pipeline, Resource

import wavec

HERE = Path(__file__).parent
PROGRAMS = sorted(HERE.glob("programs/*.comp"))
STAGES = sorted(HERE.glob("stages/*"))
ROW = 512  # words of output for each thread
FLAGS = ["--target-env=vulkan1.2"]


def results(lavapipe, module):
    numbers = random.Random(1)
    # No word is a NaN, whose bits a driver may change.
    words = [numbers.getrandbits(numbers.choice([3, 12, 32])) & ~(1 << 23) for _ in range(256)]
    data = struct.pack("<256I", *words)
    buffers = {
        "In": Buffer("In", "UInt32", [data], stride=4),
        "Out": Buffer("Out", "UInt32", [bytes(16 * ROW * 4)], stride=4),
    }
    resources = [Resource(name, "RWStructuredBuffer", 0, n) for n, name in enumerate(buffers)]
    pipeline = Pipeline("main", buffers, resources, push_constants=data[:64])
    values = [("<I", 3), ("<i", 2), ("<I", 1), ("<f", 0.25)]
    pipeline.spec_constants = {n: struct.pack(*value) for n, value in enumerate(values)}
    output = lavapipe.execute(module, pipeline)["Out"].blocks[0]
    return {
        divmod(n, ROW): word for n, (word,) in enumerate(struct.iter_unpack("<I", output)) if word
    }


@pytest.fixture
def both(cli, tool, tmp_path):
    """`both(path, *flags)` gives the paths of wavec's module and of glslc's."""

    def compile_both(path, *flags):
        ours, theirs = tmp_path / "ours.spv", tmp_path / "theirs.spv"
        done = cli("glslc", *FLAGS, *flags, path, "-o", ours)
        assert done.status == 0, done.err
        tool("glslc")(*FLAGS, path, "-o", theirs)
        return ours, theirs

    return compile_both


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_a_driver_gets_the_results_of_glslcs_module(path, both, lavapipe):
    ours, theirs = [results(lavapipe, module.read_bytes()) for module in both(path, "-O")]
    assert theirs
    assert ours == theirs


@pytest.mark.parametrize("path", STAGES, ids=lambda path: path.name)
def test_each_stage_behaves_as_glslcs_module(path, both, spirv_val):
    ours, theirs = both(path, "-O")
    spirv_val(ours.read_bytes(), "vulkan1.2")
    verdict = wavec.check(wavec.load(theirs), wavec.load(ours), wave_size=8)
    assert verdict, str(verdict)


_INSTRUCTION = """#version 450
#extension GL_EXT_spirv_intrinsics : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
spirv_instruction(extensions = ["SPV_VALVE_mixed_float_dot_product"],
                  capabilities = [6912], id = ID)
float mixed(f16vec2 a, f16vec2 b, float sum);
layout(binding = 0) buffer Data { float v[]; };
void main() { v[0] = mixed(f16vec2(v[0], v[1]), f16vec2(v[2], v[3]), v[4]); }
"""


def test_a_mixed_dot_product_multiplies_in_32_bits():
    data = np.array([1024, 3, 2048, 5, 0.5], np.float32)
    wavec.loads(_INSTRUCTION, "glsl", name="dot.comp", defines={"ID": 6916}).run({"Data": data})
    assert data[0] == 1024 * 2048 + 15.5


def test_an_unknown_spirv_instruction_is_refused():
    with pytest.raises(wavec.CompileError, match="SPIR-V instruction 1234 is not supported"):
        wavec.loads(_INSTRUCTION, "glsl", name="dot.comp", defines={"ID": 1234}).compile("spirv")


def test_a_member_may_lie_in_the_padding_at_the_end_of_an_array():
    source = """#version 450
        layout(binding = 0, std140) buffer Data { float a[2]; layout(offset = 20) float b; };
        void main() { b = a[1]; }"""
    data = np.arange(8, dtype=np.float32)
    wavec.loads(source, "glsl", name="a.comp").run({"Data": data})
    assert data[5] == 4


@pytest.mark.parametrize(
    ("kind", "expected"),
    [("Exclusive", [0, 0, 1, 2]), ("Inclusive", [1, 2, 4, 6]), ("", [4, 6, 4, 6])],
)
def test_sums_within_partitions(kind, expected):
    source = f"""#version 450
        #extension GL_NV_shader_subgroup_partitioned : require
        layout(local_size_x = 4) in;
        layout(binding = 0) buffer Data {{ uint v[]; }};
        void main() {{
            uint id = gl_LocalInvocationIndex;
            v[id] = subgroupPartitioned{kind}AddNV(id + 1, subgroupPartitionNV(id % 2));
        }}"""
    data = np.zeros(4, np.uint32)
    wavec.loads(source, "glsl", name="a.comp").run({"Data": data})
    assert data.tolist() == expected
