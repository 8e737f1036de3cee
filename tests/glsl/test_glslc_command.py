"""The flags of `wavec glslc`, and the interface that it gives a module."""

import json
import re
import struct
from pathlib import Path

import pytest

COMPUTE = """#version 450
#include "value.glsl"
layout(binding = 0) buffer B { uint x; };
layout(binding = 1) buffer Unused { uint y; };
void main() { x = VALUE; }
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("src").mkdir()
    Path("src/a.comp").write_text(COMPUTE)
    Path("src/value.glsl").write_text("#ifndef VALUE\n#define VALUE 41\n#endif\n")


@pytest.fixture
def listing(cli, spirv_val, tool):
    """`listing(name, text, *flags)` is spirv-dis's view of a module, which must be valid."""

    def compile_text(name, text, *flags, environment="vulkan1.1"):
        Path(name).write_text(text)
        done = cli("glslc", f"--target-env={environment}", *flags, name)
        assert done.status == 0, done.err
        spirv_val(Path("a.spv").read_bytes(), environment)
        return tool("spirv-dis")("a.spv")

    return compile_text


@pytest.mark.parametrize(
    ("flags", "made"),
    [
        ([], ["a.spv"]),
        (["-c"], ["a.comp.spv"]),
        (["-S"], ["a.comp.spvasm"]),
        (["-c", "-MD"], ["a.comp.spv", "a.comp.spv.d"]),
        (["-MD", "-MF", "rule", "-o", "b"], ["b", "rule"]),
        (["-E"], []),
    ],
)
def test_outputs_are_named_as_glslc_names_them(flags, made, cli):
    assert cli("glslc", *flags, "src/a.comp").status == 0
    assert sorted(path.name for path in Path().iterdir() if path.is_file()) == made


def test_preprocessing_and_rules(cli):
    text = cli("glslc", "-E", "-DVALUE=7", "src/a.comp").out
    assert "x = 7;" in text
    Path("again.comp").write_text(text)
    assert cli("glslc", "again.comp").status == 0
    rule = cli("glslc", "-M", "-MT", "goal", "src/a.comp").out
    assert rule.replace("\\\n", "").split() == ["goal:", "src/a.comp", "src/value.glsl"]


def test_word_formats(cli):
    cli("glslc", "src/a.comp")
    words = [word for (word,) in struct.iter_unpack("<I", Path("a.spv").read_bytes())]
    numbers = cli("glslc", "-mfmt=num", "-o", "-", "src/a.comp").out
    assert [int(word, 16) for word in numbers.split(",")] == words
    assert cli("glslc", "-mfmt=c", "-o", "-", "src/a.comp").out == f"{{{numbers.strip()}}}\n"


def test_one_bad_input_does_not_stop_the_others(cli):
    Path("bad.comp").write_text("#version 450\nnonsense")
    assert cli("glslc", "-c", "bad.comp", "src/a.comp").status == 1
    assert Path("a.comp.spv").exists()


@pytest.mark.parametrize(
    "flags",
    [
        ["--target-env=opengl"],
        ["-finvert-y"],
        ["-x", "hlsl"],
        ["-std=100"],
        ["-S", "-mfmt=c"],
        ["-MF", "rule"],
        ["-o", "src/value.glsl"],
        ["src/a.comp"],
    ],
)
def test_bad_usage(flags, cli):
    assert cli("glslc", *flags, "src/a.comp").status == 2


def test_versions_and_unused_resources(listing):
    plain = listing("src/a.comp", COMPUTE, environment="vulkan1.0")
    assert "Version: 1.0" in plain
    assert "Binding 1" in plain
    optimized = listing("src/a.comp", COMPUTE, "-O", "--target-spv=spv1.2")
    assert "Version: 1.2" in optimized
    assert "Binding 1" not in optimized


def test_the_stage_and_the_version_can_come_from_elsewhere(listing):
    assert "Fragment" in listing("a.vert", "void main() {}", "-fshader-stage=frag", "-std=310es")
    assert "Vertex" in listing(
        "a.txt", "#version 450\n#pragma shader_stage(vertex)\nvoid main() {}"
    )


def test_automatic_bindings_and_locations(listing):
    text = """#version 450
    uniform sampler2D first; layout(binding = 1) uniform sampler2D named; uniform sampler2D last[];
    in mat2 turn; in vec2 uv; out vec4 color;
    void main() { color = texture(first, uv) + texture(named, turn * uv) + texture(last[2], uv); }
    """
    found = listing("a.frag", text, "-fauto-bind-uniforms", "-fauto-map-locations")
    numbers = dict(re.findall(r"OpDecorate %(\w+) (?:Binding|Location) (\d+)", found))
    assert numbers == {
        "first": "0",
        "named": "1",
        "last": "2",
        "turn": "0",
        "uv": "2",
        "color": "0",
    }
    assert "RuntimeDescriptorArray" not in found


def test_only_the_source_asks_for_maximal_reconvergence(listing):
    text = """#version 450
    #extension GL_KHR_shader_subgroup_basic : require
    #extension GL_EXT_maximal_reconvergence : require
    layout(binding = 0) buffer B { bool x; };
    void main() ATTRIBUTE { x = subgroupElect(); }
    """
    assert "MaximallyReconverges" not in listing("a.comp", text, "-DATTRIBUTE")
    assert "MaximallyReconverges" in listing(
        "a.comp", text, "-DATTRIBUTE=[[maximally_reconverges]]"
    )


def test_a_specialized_group_size(listing):
    text = """#version 450
    layout(local_size_x_id = 7, local_size_y = 2) in;
    shared uint tile[gl_WorkGroupSize.x * gl_WorkGroupSize.y];
    layout(binding = 0) buffer B { uint x; };
    void main() { tile[x] = 1; barrier(); x = tile[0]; }
    """
    found = listing("a.comp", text)
    assert "SpecId 7" in found
    assert re.search(r"OpSpecConstantOp %uint IMul %local_size_x %uint_2", found)


def test_storage_of_small_types_needs_no_arithmetic_on_them(listing):
    text = """#version 450
    #extension GL_EXT_shader_16bit_storage : require
    #extension GL_EXT_shader_8bit_storage : require
    layout(binding = 0) buffer B { f16vec2 h; float16_t g; uint16_t s; int8_t b; };
    void main() { h = f16vec2(vec2(h) * int(b) + uint(s));
    g = h.x; s = uint16_t(uint(s) + 1); b = int8_t(-1); }
    """
    capabilities = re.findall(r"OpCapability (\w+)", listing("a.comp", text, "-O"))
    assert not {"Float16", "Int16", "Int8"} & set(capabilities)


@pytest.mark.parametrize(
    ("declarations", "statement", "expected"),
    [
        ("layout(binding = 0, input_attachment_index = 2) uniform subpassInputMS p;",
         "o = subpassLoad(p, gl_SampleID);", "InputAttachmentIndex 2"),
        ("layout(binding = 0) uniform texture2D t[]; layout(binding = 1) uniform sampler s;",
         "o = texture(nonuniformEXT(sampler2D(t[i], s)), vec2(0));", "SampledImageArrayNonUniform"),
        ("layout(binding = 0) buffer B { vec4 v[]; } b[];",
         "nonuniformEXT int n = i; o = b[n].v[b[0].v.length() - 1];", "BufferArrayNonUniform"),
        ("layout(binding = 0) uniform sampler2D t;",
         "if (!sparseTexelsResidentARB(sparseTextureARB(t, vec2(0), o))) o.x = 0;", "SparseSample"),
        ("", 'debugPrintfEXT("%v2f", vec2(i));', "NonSemantic.DebugPrintf"),
        ("struct L { vec2 a; }; layout(location = 1) in L l[2];", "o.xy = l[i].a;", "Location 2"),
        ("layout(location = 0, index = 1) out vec4 p;", "p = vec4(i);", "Index 1"),
        ("layout(early_fragment_tests) in;", "gl_SampleMask[0] = i;", "EarlyFragmentTests"),
        ("layout(binding = 0) buffer B { int n; };",
         "beginInvocationInterlockARB(); n += i; endInvocationInterlockARB();", "InterlockOrdered"),
        ("", "precise float f = float(i) * i + 0.5; o.x = f;", "NoContraction"),
    ],
)  # fmt: skip
def test_features_of_fragment_shaders(declarations, statement, expected, listing):
    extensions = [
        "EXT_nonuniform_qualifier",
        "ARB_sparse_texture2",
        "EXT_debug_printf",
        "ARB_fragment_shader_interlock",
    ]
    lines = [
        "#version 450",
        *[f"#extension GL_{name} : require" for name in extensions],
        "layout(location = 0) flat in int i; layout(location = 0) out vec4 o;",
        f"{declarations} void main() {{ {statement} }}",
    ]
    assert expected in listing("a.frag", "\n".join(lines), "-O")


def test_other_commands_assign_bindings_and_infer_the_stage(cli):
    Path("a.glsl").write_text(
        "#version 450\nlayout(local_size_x = 4) in; buffer B { int x; }; void main() { x++; }"
    )
    assert json.loads(cli("reflect", "a.glsl").out)["stage"] == "compute"
