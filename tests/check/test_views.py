"""Buffers that are declared on one binding are one buffer to the checker."""

import pytest

import wavec

VIEWS = """#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Unused {{ vec4 unused[]; }};
layout(binding = 0) buffer Words {{ uint words[]; }};
layout(binding = 0) buffer Pairs {{ uvec2 pairs[]; }};
layout(binding = 1) buffer Out {{ uint result; }};
void main() {{ {} }}
"""
STORE, LOAD = "words[1] += 7u;", "result = pairs[0].y;"


def shader(*statements):
    return wavec.loads(VIEWS.format(" ".join(statements)), "glsl")


def test_a_load_that_passes_a_store_to_another_view_is_found():
    assert wavec.check(shader(STORE, LOAD), shader(LOAD, STORE)).status == "differs"


@pytest.mark.parametrize("flags", [[], ["-O"]], ids=["named", "stripped"])
def test_views_pair_with_another_compilers(flags, tool, tmp_path):
    source, spirv = tmp_path / "views.comp", tmp_path / "views.spv"
    source.write_text(VIEWS.format(STORE + LOAD))
    tool("glslc")(*flags, source, "-o", spirv)
    assert wavec.check(wavec.load(source), wavec.load(spirv))


def test_a_second_view_that_only_the_output_has_is_paired():
    text = """RWByteAddressBuffer Raw;
        [numthreads(1, 1, 1)] void main() {
            Raw.InterlockedAdd64(0, 5); Raw.Store(8, Raw.Load(0));
        }"""
    source = wavec.loads(text, profile="cs_6_6", flags=["-spirv"])
    assert wavec.check(source, wavec.loads(source.compile("spirv"), "spirv"))
