"""Layouts, bindings and varyings: what an application sees of a shader."""

import pytest
from hlsl_support import load, program

import wavec

MEMBERS = (
    "float a; float3 b; float c[2]; float d; float2x3 e; float f; Inner g; float2 h; double i;"
)
LAYOUTS = f"""
struct Inner {{ float x; }};
struct All {{ {MEMBERS} }};
cbuffer Constants {{ {MEMBERS} }}
RWStructuredBuffer<All> Elements;
[numthreads(1, 1, 1)] void main() {{ Elements[0].a = a; }}
"""


def resources(text, *flags):
    return {r["name"]: r for r in wavec.loads(text, flags=flags).reflect()["resources"]}


def offsets(struct):
    return [member["offset"] for member in struct["members"]]


@pytest.mark.parametrize(
    ("flags", "constants", "elements"),
    [
        ([], [0, 4, 16, 36, 48, 88, 96, 100, 112], [0, 4, 16, 24, 28, 52, 56, 60, 72]),
        (["-spirv"], [0, 4, 16, 48, 64, 112, 128, 144, 152], [0, 4, 16, 24, 32, 56, 60, 64, 72]),
        (
            ["-spirv", "-fvk-use-gl-layout"],
            [0, 16, 32, 64, 80, 128, 144, 160, 168],
            [0, 16, 28, 36, 40, 64, 68, 72, 80],
        ),
        (
            ["-spirv", "-fvk-use-scalar-layout"],
            [0, 4, 16, 24, 28, 52, 56, 60, 72],
            [0, 4, 16, 24, 28, 52, 56, 60, 72],
        ),
    ],
    ids=["direct3d", "vulkan", "gl", "scalar"],
)
def test_layouts(flags, constants, elements):
    found = resources(LAYOUTS, *flags)
    assert offsets(found["Constants"]["type"]) == constants
    assert offsets(found["Elements"]["type"]["element"]) == elements


def test_members_without_packoffset_follow_those_with_it():
    text = """cbuffer C { float a; float2 b : packoffset(c1.y); float c : packoffset(c0); }
        float4 main() : SV_Target { return a + b.x + c; }"""
    assert offsets(resources(text)["C"]["type"]) == [28, 20, 0]


BINDINGS = """
float loose;
[[vk::binding(1, 2)]] Texture2D Explicit : register(t7);
Texture2D Registered : register(t1), Unused, Array[3], Last;
AppendStructuredBuffer<float> Appended;
RWStructuredBuffer<float> Counted : register(u0, space1);
float4 main() : SV_Target {
    Appended.Append(Counted.IncrementCounter());
    return loose + Explicit[0..xx] + Registered[0..xx] + Array[1][0..xx] + Last[0..xx];
}
"""


def test_only_used_resources_take_registers():
    found = resources(BINDINGS)
    registers = {name: found[name]["register"]["index"] for name in ("Array", "Last", "Appended")}
    assert registers == {"Array": 2, "Last": 0, "Appended": 0}


@pytest.mark.parametrize(
    ("flags", "registered", "rest"),
    [([], 1, [0, 2, 3, 4, 5, 6]), (["-fvk-t-shift", "10", "all"], 11, [0, 1, 2, 3, 4, 5])],
)
def test_vulkan_bindings(flags, registered, rest):
    found = resources(BINDINGS, "-spirv", *flags)
    assert found["Explicit"]["binding"] == {"set": 2, "binding": 1}
    assert found["Registered"]["binding"] == {"set": 0, "binding": registered}
    assert found["Counted"]["counter"] == {"set": 1, "binding": 1}
    implicit = [
        found[name]["binding"] for name in ("$Globals", "Unused", "Array", "Last", "Appended")
    ]
    assert [b["binding"] for b in (*implicit, found["Appended"]["counter"])] == rest


def test_varyings():
    text = """
        struct Pair { float2 first : IGNORED; int second; };
        struct Output { float4 p : SV_Position; float3x2 m : M; Pair pair : PAIR3; };
        Output main(uint id : SV_VertexID) { return (Output)id; }
    """
    reflection = wavec.loads(text, flags=["-spirv"]).reflect()
    assert reflection["stage"] == "vertex"
    assert [
        (v["semantic"], v["semantic_index"], v["builtin"], v["location"], v["qualifiers"])
        for v in reflection["outputs"]
    ] == [
        ("SV_Position", 0, "position", None, []),
        ("M", 0, None, 0, []),
        ("PAIR", 3, None, 3, []),
        ("PAIR", 4, None, 4, ["flat"]),
    ]


@pytest.mark.parametrize(
    "text",
    [
        """Texture2DMS<float4> T; TextureCubeArray C; SamplerState S; SamplerComparisonState Z;
        Texture2D D;
        float4 main(float4 p[2] : P, uint i : I) : SV_Target {
            uint w, h, n; T.GetDimensions(w, h, n);
            clip(p[i].x);
            return T.sample[1][p[0].xy] + T.GetSamplePosition(i).x
                + C.SampleBias(S, p[1], 1) + w + h + n
                + D.GatherCmp(Z, p[0].xy, 0.5) + D.GatherGreen(S, p[0].xy, 0, 1, -1, 2)
                + D.mips[1][p[0].xy] + D.CalculateLevelOfDetail(S, p[0].xy)
                + EvaluateAttributeSnapped(p[1], int2(1, -1));
        }""",
        """struct Light { float4 color; }; struct Material { Texture2D maps[2]; float tint; };
        Material M;
        float4 main(uint i : I) : SV_Target {
            ConstantBuffer<Light> light = ResourceDescriptorHeap[NonUniformResourceIndex(i)];
            return light.color * M.tint * M.maps[1].Sample(SamplerDescriptorHeap[0], 0);
        }""",
        """void main(float3 v : V, out float4 p : SV_Position, out float2 a : SV_ClipDistance1,
            out float b : SV_ClipDistance0, out bool flag : FLAG) {
            p = v.xyzz; a = v.xy; b = v.z; flag = v.x; }""",
    ],
    ids=["textures", "heaps and structs", "distances"],
)
def test_interfaces_give_valid_spirv(text, spirv_val):
    spirv_val(wavec.loads(text).compile("spirv"))


@pytest.mark.parametrize("version", ["2018", "2021"])
def test_a_choice_between_descriptors_takes_its_type_later(version):
    heap = "ResourceDescriptorHeap"
    body = f"ByteAddressBuffer b = In[0] ? {heap}[0] : {heap}[1]; put(b.Load(0));"
    assert load(program(body), "-HV", version).compile("wir").count("handle") == 1


def test_an_array_of_resources_may_be_as_long_as_a_heap():
    text = program("put(all[In[0]][0]);", "Buffer<int> all[1000000] : register(t0, space1);")
    assert "1000000" in load(text).compile("wir")


def test_minimum_precision_has_registers_of_its_own_for_direct3d():
    text = """cbuffer C { int a; min16int b; min16float c; int d; }
        float4 main() : SV_Target { return a; }"""
    assert offsets(resources(text)["C"]["type"]) == [0, 16, 20, 32]
    assert offsets(resources(text, "-spirv")["C"]["type"]) == [0, 4, 8, 12]


def test_a_typedef_keeps_the_order_of_the_pragma_before_it():
    text = """#pragma pack_matrix(row_major)
        typedef float2x4 Rows;
        #pragma pack_matrix(column_major)
        cbuffer C { Rows a; float b; float2x4 c; float d; }
        float4 main() : SV_Target { return b; }"""
    assert offsets(resources(text)["C"]["type"]) == [0, 32, 48, 104]


@pytest.mark.parametrize(
    "text",
    [
        "typedef row_major float2x3 M; M main(M m : A) : B { return m; }",
        """#pragma pack_matrix(row_major)
        float2x3 main(float2x3 m : A) : B { return m; }
        #pragma pack_matrix(column_major)""",
    ],
    ids=["typedef", "pragma"],
)
def test_a_varying_matrix_has_the_order_of_its_type(text):
    spelled = "row_major float2x3 main(row_major float2x3 m : A) : B { return m; }"
    expected, found = [wavec.loads(t, profile="vs_6_0").compile("dxil") for t in (spelled, text)]
    assert found == expected


@pytest.mark.parametrize("qualifier", ["", "globallycoherent"])
def test_a_descriptor_is_as_coherent_as_its_variable(qualifier):
    body = f"{qualifier} RWByteAddressBuffer b = ResourceDescriptorHeap[1]; put(b.Load(0));"
    assert ("coherent" in load(program(body)).compile("wir")) == bool(qualifier)


@pytest.mark.parametrize("place", range(4), ids=["member", "function", "parameter", "local"])
def test_inline_spirv_is_refused_for_vulkan_only(place):
    marks = ["[[vk::ext_capability(39)]]" * (n == place) for n in range(4)]
    text = """struct S {{ {} float a : A; }};
        {} float4 main({} S s) : SV_Target {{ {} float b = s.a; return b; }}""".format(*marks)
    assert wavec.loads(text).compile("dxil").startswith(b"DXBC")
    with pytest.raises(wavec.CompileError, match="'vk::ext_capability' is not supported"):
        wavec.loads(text).compile("spirv")
