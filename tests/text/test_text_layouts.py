"""Every scalar of a buffer stays at its offset, whichever compiler reads the text."""

import numpy as np
import pytest
from metal_host import run_kernel

import wavec

BLOCKS = {
    "vector_after_scalar": "float a; float3 b; float c; float2 d;",
    "array_of_scalars": "float a[3]; float b; float2 c[2];",
    "array_of_triples": "float3 a[2]; float b;",
    "matrices": "float a; float2x3 b; row_major float3x2 c; float d;",
    "nested": "Inner a; float b; Inner c[2]; float d;",
}
READS = {
    "vector_after_scalar": "a b.x b.z c d.y",
    "array_of_scalars": "a[0] a[2] b c[1].y",
    "array_of_triples": "a[0].z a[1].x b",
    "matrices": "a b[0][1] b[1][2] c[1][0] c[2][1] d",
    "nested": "a.y.y b c[0].x c[1].y.x d",
}
DECLARATIONS = {
    "constant": ("ConstantBuffer<Block> In : register(b0);", "In"),
    "cbuffer": ("cbuffer In : register(b0) { Block block; };", "block"),
    "structured": ("StructuredBuffer<Block> In : register(t0);", "In[1]"),
}
RULES = {"direct3d": ["-fvk-use-dx-layout"], "dxc": [], "scalar": ["-fvk-use-scalar-layout"]}


def shader(block, kind, rule):
    declaration, root = DECLARATIONS[kind]
    stores = [f"Out[{n}] = {root}.{path};" for n, path in enumerate(READS[block].split())]
    source = f"""
        struct Inner {{ float x; float2 y; }};
        struct Block {{ {BLOCKS[block]} }};
        {declaration}
        RWStructuredBuffer<float> Out : register(u1);
        [numthreads(1, 1, 1)] void main() {{ {" ".join(stores)} }}"""
    return wavec.loads(source, flags=["-spirv", *RULES[rule]])


def offsets_read(shader):
    """Each word of the input holds its own index."""
    out = np.zeros(8, np.float32)
    (name,) = [each["name"] for each in shader.reflect()["resources"] if each["name"] != "Out"]
    shader.run({name: np.arange(128, dtype=np.float32), "Out": out})
    return out.tolist()


@pytest.fixture(
    params=[(b, k, r) for b in BLOCKS for k in DECLARATIONS for r in RULES], ids="-".join
)
def source(request):
    return shader(*request.param)


def test_hlsl_for_direct3d_and_for_vulkan(source, dxc):
    text = source.compile("hlsl")
    for flags, format in ([], "dxil"), (["-spirv"], "spirv"):
        binary = dxc.compile(text, "-T", "cs_6_0", *flags)
        assert offsets_read(wavec.loads(binary, format=format)) == offsets_read(source), text


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("block", BLOCKS)
@pytest.mark.parametrize("kind", ["constant", "structured"])
def test_glsl(block, kind, rule, tool):
    source = shader(block, kind, rule)
    text = source.compile("glsl")
    binary = tool("glslc")("-fshader-stage=compute", "-", "-o", "-", input=text.encode())
    assert offsets_read(wavec.loads(binary, format="spirv")) == offsets_read(source), text


@pytest.mark.parametrize("block", BLOCKS)
@pytest.mark.parametrize(("kind", "rule"), [("constant", "dxc"), ("structured", "direct3d")])
def test_msl(block, kind, rule, tool, tmp_path):
    source = shader(block, kind, rule)
    buffers = {"In": bytearray(np.arange(128, dtype=np.float32)), "Out": bytearray(32)}
    run_kernel(tool("clang-22"), source.compile("msl"), buffers, tmp_path)
    assert np.frombuffer(buffers["Out"], np.float32).tolist() == offsets_read(source)


def test_a_gap_in_a_cbuffer_is_a_packoffset():
    source = """
        cbuffer In { float a : packoffset(c0); float b : packoffset(c2.y); };
        float4 main() : SV_Target { return a + b; }"""
    assert "float b : packoffset(c2.y);" in wavec.loads(source, profile="ps_6_0").compile("hlsl")
