"""What a shader declares comes out in a form that the language's compiler takes."""

import numpy as np
import pytest
from metal_host import FLAGS, as_cpp

import wavec

COMPUTE = "[numthreads(4, 1, 1)] void main(uint id : SV_GroupIndex) { %s }"
CLUSTERS = """#extension GL_KHR_shader_subgroup_clustered : require
    layout(local_size_x = 8) in;
    layout(binding = 0) buffer Data { uint v[]; };
    void main() { v[gl_LocalInvocationIndex] = subgroupClusteredAdd(gl_LocalInvocationIndex, 4); }
"""
ORDERED = """RasterizerOrderedTexture2D<float> Sum;
    void main(float4 at : SV_Position) { if (at.z < 0) return; Sum[uint2(at.xy)] += at.z; }"""


def glsl(text, stage="comp"):
    return wavec.loads(f"#version 450\n{text}", "glsl", name=f"a.{stage}")


@pytest.fixture
def as_glsl(tool):
    def write(shader, stage="comp"):
        text = shader.compile("glsl")
        flags = [f"-fshader-stage={stage}", "--target-env=vulkan1.2"]
        tool("glslc")(*flags, "-", "-o", "-", input=text.encode())
        return text

    return write


@pytest.fixture
def as_hlsl(dxc):
    def write(shader, stage="cs"):
        text = shader.compile("hlsl")
        for target in [], ["-spirv", "-fspv-target-env=vulkan1.2"]:
            dxc.compile(text, "-T", f"{stage}_6_6", "-enable-16bit-types", *target)
        return text

    return write


@pytest.fixture
def as_msl(tool):
    def write(shader):
        text = shader.compile("msl")
        tool("clang-22")(*FLAGS, "-fsyntax-only", "-", input=as_cpp(text))
        return text

    return write


def test_glsl_keeps_memory_qualifiers(as_glsl):
    text = as_glsl(
        glsl("""
        layout(binding = 0) restrict writeonly buffer Out { vec4 color; };
        layout(binding = 1) buffer Mixed { writeonly int a; int b; };
        layout(binding = 2, rgba8) readonly restrict uniform image2D source;
        void main() { color = imageLoad(source, ivec2(0)); a = 1; }""")
    )
    assert ") restrict writeonly buffer Out" in text
    assert ") buffer Mixed" in text
    assert "uniform restrict readonly image2D source" in text


def test_no_global_is_named_as_a_built_in_function_in_es(cli, tool, tmp_path):
    text = "layout(binding = 0) buffer Data { int step; }; void main() { step = 1; }"
    (tmp_path / "a.spv").write_bytes(glsl(text).compile("spirv"))
    written = cli("spirv-cross", tmp_path / "a.spv", "--es", "-V").out
    tool("glslc")("-fshader-stage=compute", "-", "-o", "-", input=written.encode())
    assert "step_ = 1;" in written


def test_a_binding_that_glsl_has_no_room_for_moves(as_glsl):
    shader = wavec.loads("RWBuffer<uint> B : register(u4294967294);" + COMPUTE % "B[id] = 1;")
    assert "binding = 0" in as_glsl(shader)


def test_a_set_that_glsl_has_no_room_for_is_refused():
    shader = wavec.loads("RWBuffer<uint> B : register(u0, space63);" + COMPUTE % "B[id] = 1;")
    with pytest.raises(wavec.CompileError, match="a set above 62"):
        shader.compile("glsl")


def test_metal_has_31_buffers(as_msl):
    declaration = "RWStructuredBuffer<uint> B[%d] : register(u40);"
    assert "[[buffer(30)]]" in as_msl(wavec.loads(declaration % 31 + COMPUTE % "B[id][0] = 1;"))
    with pytest.raises(wavec.CompileError, match="31 buffer slots have no room for 'B'"):
        wavec.loads(declaration % 32 + COMPUTE % "B[id][0] = 1;").compile("msl")


def test_a_group_size_may_share_its_id_with_a_constant(as_glsl):
    shader = glsl("""layout(local_size_x_id = 0) in;
        shared uint tile[gl_WorkGroupSize.x];
        layout(constant_id = 0) const uint SIZE = 32;
        layout(binding = 0) buffer Data { uint v; };
        void main() { tile[v] = SIZE; v = tile[0]; }""")
    assert "layout(constant_id = 0) const uint SIZE = 32u;" in as_glsl(shader)


def test_msl_declares_an_id_once(as_msl):
    constants = "".join(f"[[vk::constant_id(3)]] const int {name} = 1;" for name in "ab")
    source = f"{constants} RWStructuredBuffer<int> B;" + COMPUTE % "B[a] = b;"
    assert as_msl(wavec.loads(source, flags=["-spirv"])).count("function_constant(3)") == 1


def test_an_ordered_view_is_an_interlock_in_glsl(as_glsl):
    text = as_glsl(wavec.loads(ORDERED, profile="ps_6_0"), "frag")
    assert "beginInvocationInterlockARB();\n    in_order();\n    endInvocation" in text
    assert "rasterizer_ordered" in str(wavec.loads(text, "glsl", name="a.frag").reflect())


def test_an_ordered_view_is_in_a_raster_order_group_in_msl(as_msl):
    assert "raster_order_group(0)" in as_msl(wavec.loads(ORDERED, profile="ps_6_0"))


def test_an_interlock_for_each_sample_orders_the_whole_pixel():
    shader = glsl(
        """#extension GL_ARB_fragment_shader_interlock : require
        layout(sample_interlock_unordered) in;
        layout(binding = 0) buffer Data { uint v; };
        void main() { beginInvocationInterlockARB(); v++; endInvocationInterlockARB(); }""",
        "frag",
    )
    assert "RasterizerOrderedByteAddressBuffer" in shader.compile("hlsl")


def test_a_metal_thread_sees_the_texel_that_it_wrote(as_msl):
    source = "RWTexture1D<float> T, U;" + COMPUTE % "T[id] = 1; U[id] = T[0];"
    text = as_msl(wavec.loads(source))
    assert text.index("T.write(") < text.index("T.fence();") < text.index("T.read(")
    assert "U.fence" not in text


def test_a_fence_beside_a_barrier_needs_no_newer_metal(as_msl):
    shader = glsl("""layout(binding = 0) buffer Data { uint v[]; };
        void main() { v[0] = 1; memoryBarrierBuffer(); barrier(); v[1] = v[2]; }""")
    assert "_barrier(mem_flags::mem_threadgroup | mem_flags::mem_device" in as_msl(shader)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("InterlockedExchange(g, 1.0, B[0]);", "on f32 in group memory"),
        ("B[id] = T.Sample(S, id).x;", "a derivative outside a pixel shader"),
    ],
)
def test_what_metal_lacks_is_refused(statement, message):
    declarations = "groupshared float g; RWBuffer<float> B; Texture2D T; SamplerState S;"
    with pytest.raises(wavec.CompileError, match=message):
        wavec.loads(declarations + COMPUTE % statement).compile("msl")


def test_post_depth_coverage(as_glsl, as_msl):
    shader = glsl(
        """#extension GL_ARB_post_depth_coverage : require
        layout(post_depth_coverage) in;
        layout(location = 0) out int mask;
        void main() { mask = gl_SampleMaskIn[0]; }""",
        "frag",
    )
    assert "post_depth_coverage) in;" in as_glsl(shader, "frag")
    assert "[[sample_mask, post_depth_coverage]]" in as_msl(shader)
    for format in "hlsl", "dxil":
        with pytest.raises(wavec.CompileError, match="post_depth_coverage"):
            shader.compile(format)


def test_a_specialized_number_of_resources_is_unbounded(as_glsl):
    shader = glsl("""layout(constant_id = 0) const int N = 2;
        layout(binding = 0) buffer Data { int v; } data[N];
        layout(binding = 1) uniform isamplerBuffer texels[N];
        void main() { data[N - 1].v = data.length() + texelFetch(texels[data[0].v], 0).x; }""")
    text = as_glsl(shader)
    assert "} data[];" in text
    assert "texels[];" in text


def test_a_metal_vertex_has_a_position(as_msl):
    shader = wavec.loads("float main(float x : X) : Y { return x; }", profile="vs_6_0")
    assert "[[position]]" in as_msl(shader)


def test_a_pixel_shader_has_no_group_memory_to_order(as_hlsl):
    text = "layout(binding = 0) buffer Data { uint v; }; void main() { v = 1; memoryBarrier(); }"
    assert " DeviceMemoryBarrier();" in as_hlsl(glsl(text, "frag"), "ps")


def test_inner_coverage_is_a_number_in_hlsl(as_hlsl):
    source = "float main(uint covered : SV_InnerCoverage) : SV_Target { return covered ? 2 : 3; }"
    assert "uint fully_covered" in as_hlsl(wavec.loads(source, profile="ps_6_0"), "ps")


def test_halves_in_a_cbuffer_are_placed_without_packoffset(as_hlsl):
    shader = glsl("""#extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(binding = 0) uniform In { float16_t a; layout(offset = 8) f16vec3 b; };
        layout(binding = 1) buffer Out { float v; };
        void main() { v = float(a + b.z); }""")
    assert "packoffset" not in as_hlsl(shader)


def test_an_image_with_no_format_gets_none_in_hlsl(as_hlsl):
    text = "layout(binding = 0) writeonly uniform image2D o;"
    shader = glsl(text + "void main() { imageStore(o, ivec2(0), vec4(1)); }")
    assert 'VK_IMAGE_FORMAT("unknown")' in as_hlsl(shader)


def test_a_buffer_that_becomes_bytes_gets_a_buffer_for_its_counter(as_hlsl):
    source = "struct Large { float v[1000]; }; RWStructuredBuffer<Large> B;"
    shader = wavec.loads(source + COMPUTE % "B[B.IncrementCounter()].v[id] = 1;")
    assert "B_counter.InterlockedAdd(" in as_hlsl(shader)


def test_an_atomic_on_a_sample_in_glsl(as_glsl):
    text = "layout(binding = 0, r32i) uniform iimage2DMS m;"
    shader = glsl(text + "void main() { imageAtomicAdd(m, ivec2(1, 2), 3, 4); }")
    assert "imageAtomicAdd(m, ivec2(1, 2), 3, 4);" in as_glsl(shader)


def test_an_image_with_atomics_has_scalar_texels_in_hlsl(as_hlsl):
    shader = glsl("""layout(binding = 0, r32ui) uniform uimageBuffer m;
        void main() { imageStore(m, 1, imageLoad(m, 2).wxyz + imageAtomicAdd(m, 0, 4u)); }""")
    assert "RWBuffer<uint> m" in as_hlsl(shader)


def test_clusters_in_hlsl(dxc):
    flags = ["-T", "cs_6_0", "-spirv", "-fspv-target-env=vulkan1.2"]
    data = np.zeros(8, np.uint32)
    wavec.loads(dxc.compile(glsl(CLUSTERS).compile("hlsl"), *flags), "spirv").run({"Data": data})
    assert data.tolist() == [6] * 4 + [22] * 4


@pytest.mark.parametrize("function", ["ClusteredXor(b, 4)", "ExclusiveOr(b)", "QuadBroadcast(b,1)"])
def test_metal_moves_no_booleans_between_lanes(function, as_msl):
    extensions = [f"GL_KHR_shader_subgroup_{part}" for part in ("clustered", "arithmetic", "quad")]
    text = "".join(f"#extension {name} : require\n" for name in extensions)
    text += "layout(binding = 0) buffer Data { bool b; };"
    assert "uint(" in as_msl(glsl(f"{text} void main() {{ b = subgroup{function}; }}"))
