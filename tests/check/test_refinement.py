"""`check A B`: what counts as a difference, and what does not."""

import pytest
from checking import TALLY, TALLY_THREADED, check, compute

import wavec

SHARED = "groupshared uint slots[8];"
SYNC = "GroupMemoryBarrierWithGroupSync();"


def pixel(body, declarations=""):
    return f"""{declarations}
    float4 main(float2 uv : UV, nointerpolation uint id : ID) : SV_Target {{ {body} }}"""


DIFFERENT = {
    "an equal pair": ("Out[t] = In[t] < In[t + 1];", "Out[t] = In[t] <= In[t + 1];"),
    "a magic number": ("if (In[t] == 48879) Out[t] = 1;", "if (In[t] == 48879) Out[t] = 2;"),
    "the sign": ("Out[t] = In[t] >> 1;", "Out[t] = int(In[t]) >> 1;"),
    "a far element": ("Out[5000 + t] = 1;", "Out[5000 + t] = t < 7;"),
    "a lost store": ("Out[t] = 0;", "if (t) Out[t] = 0;"),
    "small waves": ("Out[t] = WaveGetLaneIndex();", "Out[t] = t;"),
    "an inactive lane": ("Out[t] = 0;", "Out[t] = WaveReadLaneAt(0u, 100);"),
    "an endless loop": ("Out[t] = 1;", "while (In[t] == 3) {} Out[t] = 1;"),
    "an atomic's total": ("InterlockedAdd(Out[0], In[t]);", "InterlockedOr(Out[0], In[t]);"),
    "a store beside a race": ("Out[8 + t] = Out[t ^ 1]; Out[t] = 9;", "Out[t] = 8;"),
    "a counter": ("Out.IncrementCounter();", "Out.DecrementCounter();"),
    "a buffer's length": ("uint s; In.GetDimensions(Out[t], s);", "Out[t] = 8;"),
    "an append": ("Out[Out.IncrementCounter()] = t;", "Out[Out.IncrementCounter()] = t + 1;"),
    "a ticket": (
        "InterlockedAdd(Out[0], 1, Out[1 + t]);",
        "InterlockedAdd(Out[0], 1, Out[1 + t]); Out[1 + t]++;",
    ),
    "a sum beside atomics' order": (
        "InterlockedAdd(Out[0], 1, Out[2 + t]); InterlockedAdd(Out[1], t);",
        "InterlockedAdd(Out[0], 1, Out[2 + t]); InterlockedAdd(Out[1], 1);",
    ),
}
ALIKE = {
    "algebra": ("Out[t] = In[t] * 3;", "Out[t] = (In[t] << 1) + In[t];"),
    "an undefined result": ("Out[t] = WaveReadLaneAt(t, 200);", "Out[t] = 77;"),
    "stores that race": ("Out[0] = t; Out[1 + t] = t;", "Out[0] = 7 - t; Out[1 + t] = t;"),
    "a read that races": ("Out[8 + t] = Out[t ^ 1]; Out[t] = 9;", "Out[t] = 9; Out[8 + t] = 9;"),
    "the order of atomics": (
        "InterlockedAdd(Out[0], 1, Out[1 + t]);",
        "for (uint i = 8; i--;) if (i == t) InterlockedAdd(Out[0], 1, Out[1 + t]);",
    ),
    "the order of appends": (
        "Out[Out.IncrementCounter()] = t;",
        "for (uint i = 8; i--;) if (i == t) Out[Out.IncrementCounter()] = t;",
    ),
    "values that depend on the order": (
        "InterlockedAdd(Out[0], t + 1, Out[1 + t]);",
        "for (uint i = 8; i--;) if (i * 3 % 8 == t) InterlockedAdd(Out[0], t + 1, Out[1 + t]);",
    ),
}


@pytest.mark.parametrize("name", DIFFERENT)
def test_finds(name):
    assert check(*map(compute, DIFFERENT[name])).status == "differs"


@pytest.mark.parametrize("name", ALIKE)
def test_is_quiet_on(name):
    verdict = check(*map(compute, ALIKE[name]))
    assert verdict.status == "no difference found", str(verdict)


@pytest.mark.parametrize(
    ("a", "b", "status"),
    [
        ("Out[t] = In[t] / 3;", "Out[t] = In[t] * (1.0 / 3);", "no difference found"),
        ("Out[t] = In[t] / 7 * 7 - In[t];", "Out[t] = 0;", "no difference found"),
        ("Out[t] = floor(In[t] / 41 * 41);", "Out[t] = floor(In[t]);", "no difference found"),
        ("Out[t] = In[t] / 3;", "Out[t] = In[t] * 0.333;", "differs"),
        ("Out[t] = int(In[t] + 1);", "Out[t] = int(In[t] + 1.25);", "differs"),
        ("Out[t] = In[t] + 1e8 - 1e8;", "Out[t] = In[t];", "no difference found"),
        ("precise float x = In[t] + 1e8 - 1e8; Out[t] = x;", "Out[t] = In[t];", "differs"),
    ],
)
def test_floats_may_round_differently_unless_precise(a, b, status):
    assert check(compute(a, type="float"), compute(b, type="float")).status == status


@pytest.mark.parametrize(
    ("type", "narrowed"),
    [("float", "f16tof32(f32tof16(In[t]))"), ("double", "float(In[t])")],
)
def test_lost_precision_differs(type, narrowed):
    a, b = (compute(f"Out[t] = {value};", type=type) for value in ("In[t]", narrowed))
    assert check(a, b).status == "differs"


@pytest.mark.parametrize("axis", "xyz")
def test_several_groups_run_where_a_shader_can_tell_them_apart(axis):
    source = "RWBuffer<uint> Out; [numthreads(2, 2, 2)] void main(uint3 id : {}) {{ {} }}"
    body = f"Out[id.{axis}] = 1;"
    a, b = (source.format(id, body) for id in ("SV_DispatchThreadID", "SV_GroupThreadID"))
    assert "2 groups" in str(check(a, b))
    assert check(a, a)


def test_a_shader_for_one_group_is_not_said_to_race():
    source = """RWBuffer<uint> Out;
        [numthreads(4, 1, 1)] void main(uint t : SV_DispatchThreadID) { Out[t & 3] += t; }"""
    assert check(source, source).to_dict()["coverage"]["discarded"] == 0


def test_stores_of_two_widths_race():
    stores = ["if (t == 0) B.Store<uint16_t>(2, 1);", "if (t == 1) B.Store(0, 7);"]
    a, b = (
        wavec.loads(compute(body, "RWByteAddressBuffer B;"), flags=["-enable-16bit-types"])
        for body in ("".join(stores), "".join(reversed(stores)))
    )
    assert check(a, b)
    assert check(a).to_dict()["hazards"][0]["kind"] == "data-race"


def test_a_multiply_add_may_be_fused_or_not():
    x = "In[0] * 0 + 1.0000000000000002L"
    a, b = f"Out[t] = fma({x}, 2 - ({x}), -1.0L);", "Out[t] = 0;"
    assert check(compute(a, type="double"), compute(b, type="double"))


def test_a_lost_barrier_differs():
    body = "slots[t] = In[t]; {} Out[t] = slots[7 - t];"
    assert check(*(compute(body.format(each), SHARED) for each in (SYNC, ""))).status == "differs"


def test_a_lost_non_uniform_index_differs():
    a, b = (
        compute(f"Out[t] = Many[{index}(t & 3)][0];", "Buffer<uint> Many[4];")
        for index in ("NonUniformResourceIndex", "")
    )
    assert "NonUniformResourceIndex" in check(a, b).to_dict()["difference"]["b_failure"]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("slots[t] = t; Out[t] = slots[7 - t];", "A has a data race"),
        (f"if (t) {SYNC}", "A has a barrier that not all threads reach"),
    ],
)
def test_is_inconclusive_when_a_pins_nothing_down(body, reason):
    verdict = check(compute(body, SHARED), compute("Out[t] = 9;"))
    assert verdict.status == "inconclusive"
    assert reason in verdict.reason
    assert not verdict


def test_explains_a_wave_operation_that_left_its_loop():
    verdict = check(TALLY, TALLY_THREADED)
    parting = verdict.to_dict()["difference"]["parting"]
    assert parting["operation"] == "WaveActiveCountBits"
    assert parting["a"]["location"]["line"] == 13
    assert "inside the loop at line 9, once for each distinct 'material'" in parting["a"]["message"]
    assert parting["b"]["message"] == "ran after the loop: once, for all lanes (0-31)"
    assert sorted(lane for lanes in parting["a"]["lanes"] for lane in lanes) == list(range(32))
    assert "Materials: zeros, but for Materials[0] = 1\n" in str(verdict)


def test_explains_a_load_that_passed_a_store():
    a = compute("uint old = Out[t];\nOut[t] = 5;\nOut[8 + t] = old;")
    b = compute("Out[t] = 5;\nOut[8 + t] = Out[t];")
    parting = check(a, b).to_dict()["difference"]["parting"]
    assert parting["operation"] == "a load of 'Out'"
    assert parting["b"]["message"] == "read 5 from Out[0] in lane 0, after the store at line 4"


def test_a_seed_decides_the_verdict():
    a, b = map(compute, DIFFERENT["an equal pair"])
    assert str(check(a, b, seed=5)) == str(check(a, b, seed=5))


def test_a_fixed_wave_size_holds_for_both():
    a, b = compute("Out[t] = WaveGetLaneCount();"), compute("Out[t] = 16;", "[WaveSize(16)]")
    assert check(a, b).to_dict()["coverage"]["wave_sizes"] == [16]
    assert check(a, b)
    with pytest.raises(wavec.UsageError, match="allows the wave sizes 16"):
        check(a, b, wave_size=32)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("return ddx_fine(uv.x * uv.y);", "return ddx_coarse(uv.x * uv.y);"),
        ("if (uv.x < 0) discard; return 1;", "if (uv.x <= 0) discard; return 1;"),
        ("return id;", "return WaveReadLaneFirst(id);"),
        ("return T.Sample(S, uv);", "return T.Sample(S, uv.yx);"),
        ("return T.Sample(S, uv);", "return T.SampleLevel(S, uv, 0);"),
    ],
)
def test_pixel_shaders(a, b):
    a, b = (pixel(body, "Texture2D T; SamplerState S;") for body in (a, b))
    assert check(a, b).status == "differs"
    assert check(a, wavec.loads(a, profile="ps_6_0").compile("dxil"))


def test_flat_inputs_are_equal_across_a_quad():
    assert check(pixel("return id;"), pixel("return QuadReadAcrossX(id);"))


def test_vertex_shaders():
    shader = "float4x4 M; float4 main(float4 p : POSITION) : SV_Position {{ return mul({}); }}"
    a, b = shader.format("M, p"), shader.format("p, M")
    assert "of vertex 0" in check(a, b).to_dict()["difference"]["values"][0]["element"]
    assert check(a, wavec.loads(a).compile("spirv"))


def test_members_are_matched_where_layouts_differ():
    source = compute("Out[t] = S[t].b.y + S[t].a;", STRUCTS, "float")
    dxil, spirv = (wavec.loads(source).compile(format) for format in ("dxil", "spirv"))
    verdict = check(dxil, spirv)
    assert verdict
    assert "S (member by member" in str(verdict)
    assert not check(dxil, wavec.loads(source.replace(".b.y", ".b.z")).compile("spirv"))


STRUCTS = "struct Item { float a; float4 b; }; StructuredBuffer<Item> S;"


def test_resources_pair_by_request_before_name():
    declarations = "Buffer<uint> X, Y;"
    a, b = (
        compute("Out[t] = X[t] - Y[t];", declarations),
        compute("Out[t] = Y[t] - X[t];", declarations),
    )
    assert not check(a, b)
    assert check(a, b, pairs={"X": "Y", "Y": "X"})


def test_a_resource_that_only_b_uses_is_inconclusive():
    verdict = check(compute("Out[t] = 1;"), compute("Out[t] = T[t];", "Texture1D<uint> T;"))
    assert verdict.reason == "B uses 'T', which pairs with nothing in A"


@pytest.mark.parametrize("format", ["spirv", "dxil"])
def test_wavec_agrees_with_itself(case_file, format):
    text = case_file.read_text()
    source = text[text.index("source.hlsl") + len("source.hlsl") : text.index("//--- pipeline")]
    shader = wavec.loads(source, profile="cs_6_6")
    verdict = check(shader, shader.compile(format))
    assert verdict, str(verdict)


def glsl(declarations, body):
    text = f"#version 450\n{declarations}\nvoid main() {{ {body} }}"
    return wavec.loads(text, name="shader.comp")


def test_a_long_fixed_array_is_sized_to_what_is_touched():
    block = "layout(binding = 0) buffer B { uint n; uint data[400000]; };"
    verdict = check(glsl(block, "data[70] = n;"), glsl(block, "data[70] = n + 1;"))
    assert "data[70] is 0 in A, and 1 in B" in str(verdict)
    assert len(verdict.witness) < 2000


def test_an_image_has_only_the_channels_of_its_format():
    image = "layout(binding = 0, r32i) uniform iimage2D I;"
    assert check(*(glsl(image, f"imageStore(I, ivec2(1), ivec4(7, {n}, 0, 0));") for n in (1, 2)))


def test_explains_a_sample_that_sank_into_a_branch():
    a = "float4 c = T.Sample(S, uv); if (uv.x > 1) return c; return 0;"
    b = "if (uv.x > 1) return T.Sample(S, uv); return 0;"
    verdict = check(*(pixel(body, "Texture2D T; SamplerState S;") for body in (a, b)))
    assert "The runs first part at Sample" in str(verdict)


def test_dxc_may_expand_inexact_functions(dxc):
    body = "Out[t] = atan2(In[t], In[t + 1]); Out[8 + t] = fmod(-99.99, 3.0); Out[16] = log(5.0);"
    source = compute(body, type="float")
    verdict = check(
        wavec.loads(source, flags=["-Gis"]), dxc.compile(source, "-T", "cs_6_0", "-Gis")
    )
    assert verdict, str(verdict)


def test_robust_access_is_assumed_where_nothing_else_runs():
    source = compute("if (T[int2(t - 1, 0)] > 1) Out[t] = 1;", "Texture2D<float> T;")
    verdict = check(source, wavec.loads(source).compile("spirv"))
    assert verdict
    assert "robust access was assumed" in str(verdict)


@pytest.mark.parametrize("packing", ["row_major", "column_major"])
def test_matrix_varyings_follow_their_packing(dxc, packing):
    source = f"""void main({packing} float3x2 m : M, out {packing} float2x3 n : N) {{
        n = transpose(m); n._12 = m._31; }}"""
    dxil = dxc.compile(source, "-T", "vs_6_0")
    assert check(source, dxil)
    assert check(dxil, source)
    assert check(source.replace("_31", "_32"), dxil).status == "differs"


@pytest.mark.parametrize("type", ["double", "int64_t2"])
def test_wide_texels_are_pairs_of_words_in_dxil(type):
    source = compute("T[t] = T[t] * 2;", f"RWBuffer<{type}> T;")
    dxil = wavec.loads(source).compile("dxil")
    assert check(source, dxil)
    assert check(dxil, source)
    assert check(source.replace("* 2", "* 3"), dxil).status == "differs"


def test_a_counter_without_its_buffer_is_no_difference(dxc):
    source = compute("Out.IncrementCounter();")
    assert check(source, dxc.compile(source, "-T", "cs_6_0", "-spirv")).status != "differs"


def test_minimum_precision_is_no_difference(dxc):
    source = "float main(min16uint a : A) : SV_Target { return a - 3; }"
    assert "minimum-precision" in check(source, dxc.compile(source, "-T", "ps_6_0")).reason


def test_minimum_precision_that_is_only_loaded_is_no_difference(dxc):
    source = "float4 main(min16float4 a : A) : SV_Target { return a; }"
    assert check(source, dxc.compile(source, "-T", "ps_6_0")).status != "differs"


def test_a_long_shader_gets_more_steps():
    source = compute(
        "uint sum = 0; for (uint i = 0; i < 6000; i++) sum += i; Out[0] = sum;", threads=1
    )
    assert check(source, source)
