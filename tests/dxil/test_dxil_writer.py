"""The DXIL writer, judged by DXC's validator and by what DXC writes for the same source."""

import re
from pathlib import Path

import pytest

from wavec.llvm.dxil import features
from wavec.llvm.dxil.container import read_container

HERE = Path(__file__).parent
# A shader's first line lists the profiles and flags to compile it with.
VARIANTS = [
    pytest.param(path, ["-T", *flags.split()], id=f"{path.stem} {flags.strip()}")
    for path in sorted(HERE.glob("shaders/*.hlsl"))
    for flags in path.read_text().splitlines()[0].removeprefix("//").split(",")
]
COMPUTE = "RWStructuredBuffer<uint> b : register(u0); [numthreads(4, 1, 1)]"


@pytest.fixture
def compile_dxil(cli, tmp_path):
    def run(text, *flags, validator="1.7"):
        source, output = tmp_path / "shader.hlsl", tmp_path / "shader.dxil"
        source.write_text(text)
        done = cli("dxc", *flags, "-validator-version", validator, "-Fo", output, source)
        assert done.status == 0, done.err
        return output.read_bytes()

    return run


@pytest.fixture
def refusal(cli, tmp_path):
    def run(text, *flags):
        (tmp_path / "shader.hlsl").write_text(text)
        done = cli("dxc", *flags, tmp_path / "shader.hlsl")
        assert done.status == 1
        return done.err

    return run


def parts_of(container):
    return {name: part.data for name, part in read_container(container).items()}


def section(listing, first, last):
    return listing[listing.index(first) : listing.index(last)]


@pytest.mark.parametrize(("path", "flags"), VARIANTS)
def test_is_valid_and_has_the_interface_that_dxc_gives(path, flags, compile_dxil, dxc):
    ours, theirs = compile_dxil(path.read_text(), *flags), dxc.compile(path.read_text(), *flags)
    dxc.validate(ours)
    assert parts_of(ours)["SFI0"] == parts_of(theirs)["SFI0"]

    def interface(container):
        """The rows of the signature and binding tables, without order, ids and use."""
        listing = dxc.disassemble(container)
        rows = section(listing, "; Input signature", "; shader hash").splitlines()
        tables = [re.sub(r"(float|int) .*", r"\1", row) for row in rows]
        bindings = re.findall(
            r"^(; \w+ +(?:cbuffer|sampler|texture|UAV).*?) +[A-Z]+\d+ (.*)", listing, re.M
        )
        return sorted(tables), sorted(bindings)

    assert interface(ours) == interface(theirs)


def test_reflection_gives_each_member_the_type_and_offset_that_dxc_does(compile_dxil, dxc):
    def members(container):
        layouts = section(dxc.disassemble(container), "Buffer Definitions", "Resource Bindings")
        return sorted(re.findall(r"; +(\w[^;]*); +; Offset: +(\d+)", layouts))

    text = (HERE / "shaders/buffers.hlsl").read_text()
    assert members(compile_dxil(text, "-T", "cs_6_0")) == members(dxc.compile(text, "-T", "cs_6_0"))


@pytest.mark.parametrize("name", ["vertex", "pixel"])
def test_is_valid_for_validator_1_6(name, compile_dxil, dxc):
    text = (HERE / f"shaders/{name}.hlsl").read_text()
    dxc.validate(compile_dxil(text, "-T", f"{name[0]}s_6_1", validator="1.6"))


@pytest.mark.parametrize("validator", ["1.6", "1.7", "1.8", "1.9"])
def test_parts_are_those_of_a_current_dxc(validator, compile_dxil):
    text = (HERE / "signed/scan.hlsl").read_text()
    ours = parts_of(compile_dxil(text, "-T", "cs_6_6", validator=validator))
    theirs = parts_of((HERE / f"signed/scan.validator-{validator}.dxil").read_bytes())
    assert list(ours) == list(theirs)
    for name in ("SFI0", "ISG1", "OSG1", "PSV0"):
        assert ours[name] == theirs[name]


@pytest.mark.parametrize("profile", ["vs_6_0", "vs_6_8", "ps_6_0", "ps_6_8"])
def test_signatures_are_those_of_a_current_dxc(profile, compile_dxil):
    entry = "vertex_main" if profile.startswith("vs") else "pixel_main"
    text = (HERE / "signed/textured.hlsl").read_text()
    ours = parts_of(compile_dxil(text, "-T", profile, "-E", entry, validator="1.9"))
    theirs = parts_of((HERE / f"signed/textured.{profile}.dxil").read_bytes())
    for name in ("SFI0", "ISG1", "OSG1", "RTS0"):
        assert ours[name] == theirs[name]


def test_every_case_is_valid(case_file, compile_dxil, dxc):
    source = case_file.read_text().split("#--- source.hlsl")[1].split("//--- ")[0]
    dxc.validate(compile_dxil(source, "-T", "cs_6_6"))


def test_a_shader_with_no_signature_can_be_read_by_dxc(compile_dxil, dxc):
    assert "ret void" in dxc.disassemble(compile_dxil("void main() {}", "-T", "vs_6_0"))


def test_an_array_of_arrays_of_constant_buffers_is_valid(compile_dxil, dxc):
    text = f"struct S {{ uint x; }}; ConstantBuffer<S> c[3][2]; {COMPUTE} void main() {{"
    dxc.validate(compile_dxil(text + "b[0] = c[b[1]][1].x; }", "-T", "cs_6_0"))


def test_only_the_components_that_are_used_are_loaded(compile_dxil, dxc):
    body = "tile[b[0]] = b[1]; GroupMemoryBarrier(); uint4 v = tile[b[2]]; b[3] = v.x + v.z;"
    text = f"groupshared uint4 tile[4]; {COMPUTE} void main() {{ {body} }}"
    assert dxc.disassemble(compile_dxil(text, "-T", "cs_6_0")).count(" = load ") == 2


def test_parts_can_be_stripped(compile_dxil):
    text = (HERE / "signed/textured.hlsl").read_text()
    flags = ["-T", "ps_6_0", "-E", "pixel_main", "-Qstrip_reflect", "-Qstrip_rootsignature"]
    assert " ".join(parts_of(compile_dxil(text, *flags))) == "SFI0 ISG1 OSG1 PSV0 HASH DXIL"


def test_the_listing_is_that_of_dxc(compile_dxil, dxc, cli, tmp_path):
    def lines(listing):
        return sorted(line.split("; preds")[0] for line in listing.splitlines())

    container = compile_dxil((HERE / "shaders/textures.hlsl").read_text(), "-T", "ps_6_6")
    ours = cli("dxc", "-dumpbin", tmp_path / "shader.dxil").out
    assert lines(ours) == lines(dxc.disassemble(container))


def blocks_on_a_cycle(listing):
    body = re.search(r"^define .*?\{\n(.*?)^\}", listing, re.S | re.M)[1]
    pieces = re.split(r"^; <label>:(\d+).*", body, flags=re.M)
    blocks = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    for start, code in blocks.items():
        reached, frontier = set(), {start}
        while frontier:
            frontier = {n for each in frontier for n in re.findall(r"label %(\d+)", blocks[each])}
            frontier -= reached
            reached |= frontier
        if start in reached:
            yield code


@pytest.mark.parametrize(
    "loop",
    [
        "for (;;) if (FIRST) { SUM; break; }",
        "for (;;) if (FIRST) { SUM; return; }",
        "for (;;) if (FIRST) { if (x > 1) { SUM; } break; }",
        "for (bool done = false; !done;) if (FIRST) { SUM; done = true; }",
        "for (;;) { for (uint j = 0; j < b[9]; ++j) if (FIRST) { SUM; return; } if (b[8]) break; }",
        "for (;;) switch (uint(FIRST)) { case 1: SUM; return; }",
    ],
)
def test_a_wave_operation_on_the_way_out_stays_in_its_loop(loop, compile_dxil, dxc):
    loop = loop.replace("FIRST", "WaveReadLaneFirst(x) == x").replace(
        "SUM", "b[i] = WaveActiveSum(x)"
    )
    text = f"{COMPUTE} void main(uint i : SV_GroupIndex) {{ uint x = b[i]; {loop} }}"
    container = compile_dxil(text, "-T", "cs_6_6")
    dxc.validate(container)
    assert "dx.op.waveActiveOp" in "".join(blocks_on_a_cycle(dxc.disassemble(container)))


@pytest.mark.parametrize(
    ("statement", "profile", "message"),
    [
        ("b[0] = WaveMatch(b[1]).x;", "cs_6_4", "WaveMatch needs shader model 6.5 or later"),
        ("b[0] = ddx(asfloat(b[1]));", "cs_6_5", "in a compute shader needs shader model 6.6"),
        ("RWBuffer<uint> h = ResourceDescriptorHeap[0]; h[0] = 1;", "cs_6_5", "shader model 6.6"),
        ("InterlockedAdd(wide[0], 1);", "cs_6_5", "a 64-bit atomic needs shader model 6.6"),
        ("b[0] = image.Load(0, b[1]);", "cs_6_6", "is not constant needs shader model 6.7"),
        ("b[0] = image.Load(0, 8);", "cs_6_6", "a texel offset must be from -8 to 7"),
        ("for (;;) b[b[0]] = 1;", "cs_6_0", "a loop that never ends"),
        ("b.IncrementCounter(); b.DecrementCounter();", "cs_6_0", "counting 'b' both up and down"),
        ("b[0] = seen.IncrementCounter();", "cs_6_0", "DXIL does not let it be coherent"),
        ("b[0] = solid.SampleCmpLevelZero(less, 0, 0);", "cs_6_0", "comparison with a 3D texture"),
        ("big[b[0]] = 1; b[1] = big[b[2]];", "cs_6_0", "40000 bytes of groupshared memory"),
    ],
)  # fmt: skip
def test_what_the_target_lacks_is_refused_by_name(statement, profile, message, refusal):
    text = f"""RWStructuredBuffer<uint64_t> wide : register(u1); Texture2D<uint> image;
        globallycoherent RWStructuredBuffer<uint> seen;
        Texture3D<float> solid; SamplerComparisonState less;
        {COMPUTE.replace("[", "groupshared uint big[10000]; [")}
        void main() {{ {statement} }}"""
    assert re.search(
        rf"shader\.hlsl:\d+:\d+: error: .*{re.escape(message)}", refusal(text, "-T", profile)
    )


PIXEL = """Texture2D<float> image; SamplerState plain; SamplerComparisonState less;
float main(float2 uv : UV, nointerpolation float flat : FLAT) : SV_Target {
  float huge = asfloat(0x7f800000);
  return %s;
}"""


@pytest.mark.parametrize(
    "expression",
    [
        "image.SampleBias(plain, uv, 20) + image.SampleBias(plain, uv, -17)",
        "pow(huge, uv.x) + ddx(huge) + asin(huge) + acos(-huge) + log(-huge)",
        "EvaluateAttributeCentroid(flat)",
    ],
)
@pytest.mark.parametrize("level", ["-Od", "-O3"])
def test_operands_that_the_validator_refuses_are_avoided(expression, level, compile_dxil, dxc):
    dxc.validate(compile_dxil(PIXEL % expression, "-T", "ps_6_0", level))


def test_both_kinds_of_coverage_are_refused(refusal):
    text = (
        "uint main(uint a : SV_Coverage, uint b : SV_InnerCoverage) : SV_Target { return a + b; }"
    )
    assert "both SV_Coverage and SV_InnerCoverage" in refusal(text, "-T", "ps_6_0")


def test_a_half_is_classified_as_a_float(compile_dxil, dxc):
    """Validator 1.9 keeps the overloads for halves to shader model 6.9."""
    text = PIXEL % "isnan(half(uv.x)) + isinf(half(uv.y))"
    container = compile_dxil(text, "-T", "ps_6_2", "-enable-16bit-types")
    dxc.validate(container)
    assert set(re.findall(r"isSpecialFloat\.(\w+)", dxc.disassemble(container))) == {"f32"}


@pytest.mark.parametrize("biased_is_last", [False, True])
def test_the_last_sample_decides_the_flag_for_biased_comparisons(biased_is_last, compile_dxil):
    """That is how DXC's validator computes it, and it wants the same."""
    samples = ["image.SampleCmpBias(less, uv, 0, 1)", "image.Sample(plain, uv)"]
    text = PIXEL % " + ".join(reversed(samples) if biased_is_last else samples)
    bits = parts_of(compile_dxil(text, "-T", "ps_6_8", validator="1.9"))["SFI0"]
    wanted = features.feature_bits(features.COMPARE_WITH_GRADIENT) if biased_is_last else 0
    assert int.from_bytes(bits, "little") == wanted


@pytest.mark.parametrize(
    ("sizes", "stored"),
    [("32, 32, 32", (32, 0, 0)), ("8, 64", (8, 64, 0)), ("8, 64, 16", (8, 64, 16))],
)
def test_wave_sizes_of_shader_model_6_8(sizes, stored, compile_dxil, cli, tmp_path):
    compile_dxil(f"{COMPUTE} [WaveSize({sizes})] void main() {{}}", "-T", "cs_6_8", validator="1.8")
    listing = cli("dxc", "-dumpbin", tmp_path / "shader.dxil").out
    node = re.search(r"i32 23, (!\d+)", listing)[1]
    assert f"{node} = !{{{', '.join(f'i32 {size}' for size in stored)}}}" in listing


def test_conservative_depth_needs_a_position_inside_the_primitive(refusal, dxc):
    text = "float main(float4 p : SV_Position) : SV_DepthLessEqual { return p.z; }"
    assert not dxc.try_compile(text, "-T", "ps_6_0").ok
    assert "needs a `centroid` or `sample` SV_Position" in refusal(text, "-T", "ps_6_0")


@pytest.mark.parametrize("stage", ["vert", "frag"])
def test_glsl_becomes_valid_dxil(stage, tool, cli, dxc, tmp_path):
    spirv, output = tmp_path / "shader.spv", tmp_path / "shader.dxil"
    tool("glslc")(HERE / f"shaders/portable.{stage}", "-o", spirv)
    done = cli("compile", spirv, "-validator-version", "1.7", "-o", output)
    assert done.status == 0, done.err
    dxc.validate(output.read_bytes())
    rows = re.findall(r"; TEXCOORD +(\d) +(\w+) +(\d)", dxc.disassemble(output.read_bytes()))
    assert rows[-2:] == [("0", "xyzw", "0"), ("3", "xy", "1")]


def test_a_shader_model_needs_its_validator(refusal):
    error = refusal(COMPUTE + " void main() {}", "-T", "cs_6_8", "-validator-version", "1.7")
    assert "shader model 6.8 needs validator version 1.8 or later" in error


def signed_with(root_signature):
    one_line = " ".join(root_signature.split())
    return COMPUTE + f'[RootSignature("{one_line}")] void main() {{ b[0] = 1; }}'


@pytest.mark.parametrize(
    "root_signature",
    [
        "UAV(u0)",
        """RootFlags(0), RootConstants(num32BitConstants = +3, b1, space = 2),
        UAV(u0, flags = DATA_STATIC)""",
        """RootFlags(DENY_PIXEL_SHADER_ROOT_ACCESS | allow_stream_output), SRV(t7, space = 9),
        DescriptorTable(CBV(b0, numDescriptors = 2), UAV(u0, offset = 8, numDescriptors = unbounded,
            flags = DESCRIPTORS_VOLATILE | DATA_VOLATILE)),
        DescriptorTable(Sampler(s3), visibility = SHADER_VISIBILITY_PIXEL)""",
        """UAV(u0), StaticSampler(s1), StaticSampler(s2, space = 1, mipLODBias = -1.5f,
            filter = FILTER_COMPARISON_MIN_MAG_LINEAR_MIP_POINT, addressU = TEXTURE_ADDRESS_BORDER,
            addressW = TEXTURE_ADDRESS_MIRROR_ONCE, comparisonFunc = COMPARISON_GREATER,
            borderColor = STATIC_BORDER_COLOR_OPAQUE_BLACK, maxAnisotropy = 4, minLOD = 1,
            maxLOD = 2.5, visibility = SHADER_VISIBILITY_VERTEX)""",
    ],
    ids=["view", "constants", "tables", "samplers"],
)  # fmt: skip
def test_a_root_signature_is_stored_as_dxc_stores_it(root_signature, compile_dxil, dxc):
    ours = compile_dxil(signed_with(root_signature), "-T", "cs_6_0")
    theirs = dxc.compile(signed_with(root_signature), "-T", "cs_6_0")
    assert parts_of(ours)["RTS0"] == parts_of(theirs)["RTS0"]


@pytest.mark.parametrize(
    ("root_signature", "message"),
    [
        ("UAV(u1)", "does not give 'b' (u0) to this compute shader"),
        ("UAV(u0), DescriptorTable(UAV(u0))", "binds u0 of space 0 twice"),
        ("UAV(t0)", "a 'u' register is needed"),
        ("UAV(u0, size = 1)", "unexpected 'size'"),
        ("UAV(u0), RootConstants(b0)", "'num32bitconstants' is needed"),
        ("DescriptorTable(UAV(u0), Sampler(s0))", "samplers need a table of their own"),
        ("UAV(u0, flags = DATA_STATIC | DATA_VOLATILE)", "its flags contradict each other"),
    ],
)
def test_a_root_signature_that_dxc_refuses_is_refused(root_signature, message, refusal, dxc):
    assert not dxc.try_compile(signed_with(root_signature), "-T", "cs_6_0").ok
    assert message in refusal(signed_with(root_signature), "-T", "cs_6_0")
