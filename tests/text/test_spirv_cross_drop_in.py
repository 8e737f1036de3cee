"""`wavec spirv-cross`."""

import json
from pathlib import Path

import numpy as np
import pytest
from metal_host import FLAGS as CLANG_FLAGS
from metal_host import as_cpp

import wavec

SHADERS = {
    "vert": """#version 450
        layout(set = 1, binding = 0) uniform Camera { mat4 view; layout(row_major) mat3 turn; };
        layout(push_constant) uniform Push { vec2 shift; float weights[2]; } push;
        layout(constant_id = 3) const float scale = 2.0;
        layout(location = 0) in vec3 position;
        layout(location = 1) in mat2 skew;
        layout(location = 0) out vec2 uv[2];
        layout(location = 2) flat out int which;
        void main() {
            gl_Position = view * vec4(turn * position * scale, push.weights[gl_VertexIndex & 1]);
            uv[0] = skew * push.shift;
            uv[1] = position.xy;
            which = gl_InstanceIndex;
        }""",
    "frag": """#version 450
        layout(binding = 0) uniform sampler2D albedo;
        layout(binding = 1) uniform texture2DArray depths;
        layout(binding = 2) uniform samplerShadow compare;
        layout(binding = 3) uniform textureCube sky;
        layout(binding = 4) uniform sampler point;
        layout(binding = 5) uniform sampler linear;
        layout(location = 0) in vec2 uv[2];
        layout(location = 2) flat in int which;
        layout(location = 0) out vec4 color[2];
        void main() {
            vec4 base = textureOffset(albedo, uv[0], ivec2(1, -1));
            base += textureGather(albedo, uv[1], 2);
            if (base.a < gl_FragCoord.w) discard;
            base *= texture(sampler2DArrayShadow(depths, compare), base);
            base += textureLod(samplerCube(sky, point), base.xyz, 1.0);
            base += texture(samplerCube(sky, linear), base.xyz);
            color[which] = base + texelFetch(albedo, textureSize(albedo, 1), 2);
        }""",
    "comp": """#version 450
        layout(local_size_x_id = 0, local_size_y = 2) in;
        layout(binding = 0) buffer Data { uint count; vec3 points[]; };
        layout(binding = 1, rgba8) uniform writeonly image2D picture;
        shared uint seen[gl_WorkGroupSize.x];
        void main() {
            seen[gl_LocalInvocationID.x] = atomicAdd(count, 1u);
            barrier();
            vec3 last = points[points.length() - 1];
            imageStore(picture, ivec2(gl_GlobalInvocationID.xy), vec4(last, seen[0]));
        }""",
}
PROFILES = {"vert": "vs_6_0", "frag": "ps_6_0", "comp": "cs_6_0"}


@pytest.fixture
def module(tool, tmp_path):
    def build(stage, source=None):
        path = tmp_path / "in.spv"
        flags = [f"-fshader-stage={stage}", "--target-env=vulkan1.1"]
        tool("glslc")(*flags, "-", "-o", path, input=source or SHADERS[stage])
        return path

    return build


@pytest.fixture
def cross(cli, module):
    def run(stage, *flags, source=None):
        done = cli("spirv-cross", module(stage, source), *flags)
        assert done.status == 0, done.err
        return done.out

    return run


@pytest.mark.parametrize("stage", SHADERS)
@pytest.mark.parametrize("model", ["50", "60"])
def test_dxc_accepts_the_hlsl(stage, model, cross, dxc):
    text = cross(stage, "--hlsl", "--shader-model", model)
    assert model == "60" or not ("space" in text or "ConstantBuffer<" in text)
    for flags in [], ["-spirv"]:
        assert dxc.compile(text, "-T", PROFILES[stage], "-HV", "2016", *flags)


@pytest.mark.parametrize("stage", SHADERS)
@pytest.mark.parametrize(
    "flags", ["-V", "--version 430", "--es", "--glsl-emit-push-constant-as-ubo"]
)
def test_glslang_accepts_the_glsl(stage, flags, cross, tool, tmp_path):
    path = tmp_path / f"out.{stage}"
    path.write_text(cross(stage, *flags.split()))
    vulkan = ["-V", "-o", tmp_path / "out.spv"] if flags == "-V" else []
    assert tool("glslang").run(*vulkan, path).returncode == 0, path.read_text()


@pytest.mark.parametrize("stage", SHADERS)
def test_clang_accepts_the_msl(stage, cross, tool):
    done = tool("clang-22").run(
        *CLANG_FLAGS, "-fsyntax-only", "-", input=as_cpp(cross(stage, "--msl"))
    )
    assert done.returncode == 0, done.stderr


def test_opengl_gets_a_sampler_for_each_pair(cross):
    text = cross("frag")
    assert "layout(binding = 3) uniform samplerCube sky;" in text
    assert "layout(binding = 2) uniform samplerCube sky_linear;" in text


def test_push_and_specialization_constants_are_marked_for_vulkan(cross):
    text = cross("vert", "--hlsl")
    assert "#ifdef __spirv__\n[[vk::push_constant]]" in text
    assert "#ifdef __spirv__\n[[vk::constant_id(3)]] const float scale = 2.0f;" in text


def test_direct3d_gets_vulkans_w(cross):
    assert "#ifndef __spirv__\n    input.frag_coord.w = 1.0f /" in cross("frag", "--hlsl")


def test_the_position_can_be_adjusted(cross):
    source = "#version 450\nvoid main() { gl_Position = vec4(1, 2, 3, 4); }"
    text = cross("vert", "--flip-vert-y", "--fixup-clipspace", source=source)
    assert "vec4(1.0, -2.0, 2.0, 4.0)" in text


def test_a_module_that_declares_reconvergence_still_does(cross):
    source = """#version 450
        #extension GL_KHR_shader_subgroup_basic : require
        #extension GL_EXT_maximal_reconvergence : require
        layout(binding = 0) buffer Data { bool first; };
        void main() %s { first = subgroupElect(); }"""
    mode = "[[maximally_reconverges]]"
    assert mode in cross("comp", "-V", source=source % mode)
    assert mode not in cross("comp", "-V", source=source % "")


@pytest.mark.parametrize("stage", ["vert", "frag"])
def test_reflection_is_spirv_cross_s(stage, cross, module, tool):
    def resolved(text):
        description = json.loads(text)
        types = description.pop("types", {})
        for entries in description.values():
            entries.sort(key=lambda entry: entry["name"])
            for entry in entries:
                entry.pop("variable_id", None)
                entry["type"] = types.get(entry.get("type"), entry.get("type"))
        return description

    theirs = tool("spirv-cross")(module(stage), "--reflect")
    assert resolved(cross(stage, "--reflect")) == resolved(theirs)


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--cpp", 2, "--cpp is not supported"),
        ("--hlsl --shader-model 30", 2, "--shader-model takes one of 50"),
        ("--version 120", 2, "wavec writes GLSL 330"),
        ("--version 330", 1, "a compute shader needs GLSL 430"),
        ("--entry other", 1, "other"),
    ],
)
def test_refusals(flags, status, message, cli, module):
    done = cli("spirv-cross", module("comp"), *flags.split())
    assert (done.status, done.out) == (status, "")
    assert message in done.err


def test_a_loop_that_depends_on_undeclared_reconvergence_gets_a_warning(cli, tmp_path):
    source, binary = Path(__file__).parents[2] / "examples" / "histogram.hlsl", tmp_path / "a.spv"
    for flags, warns in (([], False), (["--no-maximal-reconvergence"], True)):
        cli("compile", source, *flags, "-o", binary)
        assert ("after the loop" in cli("spirv-cross", binary, "-V").err) == warns


def test_half_literals_keep_their_bits_through_glslang(tool, tmp_path):
    halves = np.arange(1, 0x7C00, 397, dtype=np.uint16)
    stores = "".join(f"Out[{n}] = asfloat16(uint16_t({bits}));" for n, bits in enumerate(halves))
    source = f"RWStructuredBuffer<half> Out; [numthreads(1, 1, 1)] void main() {{ {stores} }}"
    text, binary = tmp_path / "a.comp", tmp_path / "a.spv"
    text.write_text(wavec.loads(source, flags=["-enable-16bit-types"]).compile("glsl"))
    tool("glslc")("--target-env=vulkan1.3", text, "-o", binary)
    out = np.zeros(len(halves), np.float16)
    wavec.load(binary).run({"Out": out})
    assert out.view(np.uint16).tolist() == halves.tolist()


@pytest.mark.parametrize("target", ["glsl", "hlsl", "llvm"])
def test_an_index_that_optimization_puts_out_of_range_still_compiles(target, tool, dxc, tmp_path):
    shader = wavec.loads("""RWStructuredBuffer<uint> Out; groupshared uint slots[4];
        [numthreads(4, 1, 1)] void main(uint t : SV_GroupIndex) {
            slots[t] = t;
            if (t == -6) Out[t] = 1;
            if (t == 9) Out[0] = slots[t];
        }""")
    text = shader.compile(target)
    assert wavec.check(shader, wavec.loads(text, target, name="out.comp"))
    if target == "hlsl":
        assert dxc.compile(text, "-T", "cs_6_0")
    elif target == "glsl":
        (tmp_path / "a.comp").write_text(text)
        tool("glslc")(tmp_path / "a.comp", "-o", tmp_path / "a.spv")
