"""Other compilers' modules, as the reader and the interpreter run them and as a driver does."""

import random
import re
import struct

import numpy as np
import pytest
from spirv_support import LANES, interpreted, on_driver, read, written

from wavec.ir import ops
from wavec.ir.editing import walk
from wavec.ir.nodes import PRECISE
from wavec.passes.pipelines import optimize
from wavec.passes.specialize import specialize
from wavec.spirv.listing import disassemble
from wavec.support.diagnostics import CompileError

PRELUDE = """#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_rotate : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_EXT_integer_dot_product : require
#extension GL_EXT_maximal_reconvergence : require
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer In { vec4 reals[8]; layout(row_major) mat3x2 skew; uint n[]; };
layout(binding = 1) buffer Bits { uvec4 bits[]; };
layout(binding = 2) buffer Reals { vec4 results[]; };
uint row = 0;
uint t = gl_LocalInvocationIndex;
void put(uvec4 x) { bits[8 * row++ + t] = x; }
void put(vec4 x) { results[8 * row++ + t] = x; }
"""
MAIN = """
void main() [[maximally_reconverges]] {
  vec4 a = reals[t], b = reals[t ^ 3], c = reals[t ^ 5];
  uint x = n[t], y = n[t ^ 1];
  BODY
}"""
BODIES = {
    "math": """
  mat3 m = mat3(a.xyz, b.xyz, c.xyz) + mat3(3);
  mat4 wide = outerProduct(a, b) + mat4(2);
  vec4 whole; ivec4 exponent;
  put(vec4(determinant(m), determinant(wide), length(a), distance(a, b)));
  put(vec4(inverse(m)[1], inverse(mat2(a) + mat2(3))[0][1]));
  put(inverse(wide)[2] * transpose(wide) + (wide * wide)[1]);
  put(vec4(skew * a.xyz, (a.xy * skew).yz) + vec4(skew[t % 3], 0, skew[1][t & 1]));
  put(vec4(cross(a.xyz, b.xyz), normalize(a).w));
  put(reflect(a, b) + faceforward(a, b, c));
  put(refract(normalize(a), normalize(b), 1.25));
  put(mix(a, b, c) + step(a, b) + smoothstep(-1.0, 1.0, a) + sign(b) + clamp(c, 0, 1));
  put(asinh(a) + acosh(abs(b) + 1) + atanh(c / 4) + radians(a) + degrees(b) / 64);
  put(modf(a, whole)); put(whole);
  put(frexp(b, exponent)); put(uvec4(exponent));
  put(vec4(frexp(dvec4(c) * 1e100lf, exponent))); put(uvec4(exponent));
  put(ldexp(a, ivec4(t) - 4) + vec4(ldexp(dvec4(b), ivec4(t))));
  put(mod(a, 0.75) + unpackSnorm4x8(x) + unpackUnorm4x8(y));
  put(vec4(unpackSnorm2x16(x), unpackUnorm2x16(y)) + unpackHalf2x16(x & 0xb7ffb7ffu).xyyx);
  put(uvec4(packSnorm4x8(a), packUnorm4x8(b), packSnorm2x16(c.xy), packHalf2x16(a.zw)));
  put(uvec4(lessThan(a, b)) + 2 * uvec4(greaterThanEqual(a, c)) + uint(any(equal(a, b))));
  a[t & 3] = b[x & 3]; put(a);""",
    "integers": """
  uint high, low, carry, borrow; int sx = int(x), high_signed, low_signed;
  umulExtended(x, y, high, low); imulExtended(sx, int(y), high_signed, low_signed);
  put(uvec4(high, low, high_signed, low_signed));
  put(uvec4(uaddCarry(x, y, carry), usubBorrow(x, y, borrow), carry, borrow));
  int count = int(t) * 4;
  put(uvec4(bitfieldExtract(x, 3, count), bitfieldExtract(sx, 2, count),
      bitfieldInsert(x, y, 4, count), bitfieldInsert(x, y, 0, 32)));
  put(uvec4(abs(sx), sign(sx), clamp(sx, -9, 9), sx % 7));
  put(uvec4(findMSB(sx), findLSB(x), bitCount(y), bitfieldReverse(x)));
  put(uvec4(unpack8(x)) + uvec4(pack32(u16vec2(x, y)), unpack32(pack64(uvec2(x, y)) << t),
      n.length()));
  put(uvec4(unpackDouble2x32(packDouble2x32(uvec2(x, y >> 2))), int8_t(sx) >> 1, -int16_t(sx)));
  put(uvec4(dotPacked4x8EXT(x, y), dotPacked4x8AccSatEXT(x, y, 0xffff0000u),
      dotPacked4x8AccSatEXT(sx, int(y), 0x7ffffff0), dotPacked4x8AccSatEXT(sx, y, -0x7ffffff0)));
  atomicAdd(bits[8 * row].x, x); atomicMax(bits[8 * row].y, y);
      atomicCompSwap(bits[8 * row + t].z, 0, x);""",
    "subgroups": """
  put(gl_SubgroupEqMask); put(gl_SubgroupGeMask); put(gl_SubgroupGtMask);
  put(gl_SubgroupLeMask); put(gl_SubgroupLtMask);
  uvec4 mask = subgroupBallot(t != 0 && t % 3 != 1);
  put(uvec4(subgroupBallotBitCount(mask), subgroupBallotInclusiveBitCount(mask),
      subgroupBallotExclusiveBitCount(mask), subgroupBallotBitCount(uvec4(-1))));
  put(uvec4(subgroupBallotFindLSB(mask), subgroupBallotFindMSB(mask),
      subgroupInverseBallot(mask), subgroupBallotBitExtract(mask, t ^ 1)));
  uint up = subgroupShuffleUp(x, 2), down = subgroupShuffleDown(x, 1);
  put(uvec4(subgroupShuffleXor(x, 5), t < 2 ? 0 : up, t > 6 ? 0 : down, subgroupRotate(x, 3)));
  put(uvec4(subgroupClusteredRotate(x, 1, 4), subgroupClusteredMax(x, 2),
      subgroupQuadSwapVertical(x), subgroupElect()));
  put(subgroupInclusiveAdd(a) + subgroupBroadcast(b, 3) + vec4(subgroupAllEqual(vec2(1, t))));""",
    "control": """
  uint sum = 0, p = x, q = y;
  for (uint i = 0; i < 6; i += 1 + subgroupAdd(t) % 2) {
    switch ((t + i) % 7) {
      case 0: sum += subgroupAdd(1);
      default: sum = sum * 3 + 1;
      case 2: case 3: sum ^= 9; if (i == 2) continue; if (i == 3) break;
      case 4: sum += search(sum, p); break;
      case 5: do { if (++sum % 3 == 0) continue; sum += 4; } while (sum % 5 != 0);
    }
    uint r = p; p = q; q = r;
    if (sum % 11 == 7) { sum += subgroupOr(1 << t); break; }
  }
  Pair pairs[3] = {{1, {2, 3}}, {x, {y, 4}}, {5, {6, 7}}};
  pairs[t % 3].b[x & 1] += sum;
  Pair chosen = t > 3 ? pairs[1] : pairs[0];
  put(uvec4(sum, p, q, chosen.a + chosen.b[1]));""",
}
HELPERS = """
struct Pair { uint a; uint b[2]; };
uint search(uint key, inout uint state) {
  for (uint i = 0; i < 4; ++i) { state += i; if ((key + i) % 5 == 0) return i; }
  return 9;
}"""


@pytest.fixture(scope="module")
def glslc(tool, tmp_path_factory):
    def compile(text, *flags, stage="comp"):
        source = tmp_path_factory.mktemp("glsl") / f"shader.{stage}"
        source.write_text(text)
        tool("glslc")("--target-env=vulkan1.3", *flags, source, "-o", source.with_suffix(".spv"))
        return source.with_suffix(".spv").read_bytes()

    return compile


@pytest.fixture(scope="module")
def assemble(tool, tmp_path_factory):
    def assemble(text):
        output = tmp_path_factory.mktemp("assembly") / "module.spv"
        tool("spirv-as")("--target-env", "vulkan1.3", "-o", output, "-", input=text)
        return output.read_bytes()

    return assemble


def source(name):
    return PRELUDE + HELPERS + MAIN.replace("BODY", BODIES[name])


@pytest.mark.parametrize("flags", ["-g", "-O"])
@pytest.mark.parametrize("name", BODIES)
def test_glslc_modules_run_as_on_the_driver(lavapipe, glslc, spirv_val, name, flags):
    spirv = glslc(source(name), flags)
    generator = np.random.default_rng(1)
    reals = ((2 * generator.integers(-14, 14, 40) + 1) / 16).astype("f4")
    data = np.concatenate([reals.view("u4"), generator.integers(0, 1 << 32, LANES, "u4")])
    arrays = data, np.zeros((24, LANES, 4), "u4"), np.zeros((24, LANES, 4), "f4")
    _, bits, results = on_driver(lavapipe, spirv, *arrays)
    module = read(spirv)
    _, got_bits, got_results = interpreted(module, *arrays)
    assert bits.any()
    np.testing.assert_equal(got_bits, bits)
    np.testing.assert_allclose(got_results, results, 1e-3, 1e-4)
    spirv_val(written(module))


SPECIALIZED = """#version 460
#extension GL_EXT_null_initializer : require
layout(local_size_x = 8) in;
layout(constant_id = 0) const uint N = 3;
layout(binding = 0) buffer Sums { uint sums[]; };
struct Rows { uint first; uvec2 cells[2][N + 1]; };
shared uint cleared[N] = {};
Rows stepped(Rows rows, uint by) {
  if (by == 5) return rows;
  rows.first += rows.cells[1][1].y + by;
  rows.cells[1][1].y ^= rows.first;
  rows.cells[0][0].x += by;
  return rows;
}
uint total(Rows rows) {
  uint sum = rows.first;
  for (uint i = 0; i <= N; ++i) sum = 3 * sum + rows.cells[0][i].x + 7 * rows.cells[1][i].y;
  return sum;
}
void main() {
  uint t = gl_LocalInvocationIndex;
  Rows seed = {};
  for (uint i = 0; i <= N; ++i) seed.cells[i & 1][i] = uvec2(i + t, i * t + 1);
  Rows a = seed, b = {};
  for (uint i = 0; i < t; ++i) { Rows old = a; a = stepped(b, i); b = old; }
  sums[t] = total(a) * 5 + total(b) + cleared[N - 1];
}"""


@pytest.mark.parametrize("flags", ["-O0", "-O"])
@pytest.mark.parametrize("length", [1, 6])
def test_whole_arrays_follow_a_specialized_length(lavapipe, glslc, flags, length):
    spirv, sums = glslc(SPECIALIZED, flags), np.zeros(LANES, "u4")
    chosen = {0: struct.pack("<I", length)}
    expected = on_driver(lavapipe, spirv, sums, specialization=chosen)
    np.testing.assert_equal(interpreted(read(spirv), sums, specialization={0: length}), expected)
    symbolic, fixed = read(spirv), read(spirv)
    specialize(fixed, {0: length})
    for module in (symbolic, fixed):
        optimize(module, "3")
        found = on_driver(lavapipe, written(module), sums, specialization=chosen)
        np.testing.assert_equal(found, expected)


PROMISES = """#version 460
layout(constant_id = 0) const int count = 4;
layout(binding = 0) uniform sampler2D pictures[count];
layout(binding = 1, r32f) readonly uniform image2D source;
layout(binding = 2) writeonly uniform image2D canvas;
layout(binding = 3) restrict writeonly buffer Log { vec4 entry; } log;
void main() {
  log.entry = imageLoad(source, ivec2(0));
  imageStore(canvas, ivec2(0), textureLod(pictures[count - 1], vec2(0), 0));
}"""


def test_resources_keep_their_promises_and_any_specialized_count(glslc, spirv_val):
    module = read(glslc(PROMISES))
    assert [v.shape for v in module.variables if v.name == "pictures"] == [[0]]
    spirv = written(module)
    spirv_val(spirv)
    found = re.findall(r"OpDecorate %(\w+) (Non\w+able|Restrict)", disassemble(spirv))
    assert sorted(found) == [
        ("canvas", "NonReadable"),
        ("log", "NonReadable"),
        ("log", "Restrict"),
        ("source", "NonWritable"),
    ]


def test_post_depth_coverage_survives(glslc, spirv_val):
    text = """#version 460
    #extension GL_ARB_post_depth_coverage : require
    layout(post_depth_coverage) in;
    void main() { gl_SampleMask[0] = gl_SampleMaskIn[0]; }"""
    spirv = written(read(glslc(text, stage="frag")))
    spirv_val(spirv)
    builtins = {variable.space: variable.varying.builtin for variable in read(spirv).variables}
    assert builtins == {"input": "post_depth_coverage", "output": "sample_mask"}


def test_a_gather_with_four_offsets_is_resident_if_all_four_are(dxc, spirv_val):
    text = """
    Texture2D picture; SamplerState nearest;
    float4 main(float2 uv : UV) : SV_Target {
      uint status;
      float4 red = picture.GatherRed(nearest, uv, 0, 1, 2, 3, status);
      return CheckAccessFullyMapped(status) ? red : 0;
    }"""
    module = read(dxc.compile(text, "-spirv", "-T", "ps_6_0"))
    optimize(module, "3")
    kinds = [op.info for op in walk(module.entry.body)]
    assert kinds.count(ops.GATHER) == kinds.count(ops.IS_RESIDENT) == 4
    spirv_val(written(module))


FRAGMENT = """#version 460
layout(constant_id = 5) const int taps = 3;
layout(set = 1, binding = 2, std140) uniform Scene { mat4 view; float weights[taps + 1]; } scene;
layout(push_constant) uniform Draw { layout(offset = 8) vec2 shift; };
layout(binding = 3) uniform sampler2DShadow shadow;
layout(binding = 4) uniform texture2D pictures[2][3];
layout(binding = 5) uniform sampler nearest;
layout(binding = 6) writeonly uniform image2D canvas;
layout(location = 1) in Vertex { vec4 uv; flat int layer; } vertex;
layout(location = 0, index = 1) out vec4 color;
layout(depth_less) out float gl_FragDepth;
vec4 fetch(texture2D picture, vec2 at) {
  const ivec2 offsets[4] = ivec2[](ivec2(0), ivec2(1), ivec2(2), ivec2(3));
  return textureGatherOffsets(sampler2D(picture, nearest), at, offsets);
}
void main() {
  color = fetch(pictures[1][vertex.layer], vertex.uv.xy + shift) * scene.weights[taps];
  if (fwidth(color.x) > 1) discard;
  gl_FragDepth = textureProj(shadow, scene.view * vertex.uv);
  gl_SampleMask[0] = gl_SampleMaskIn[0] & taps;
  imageStore(canvas, ivec2(gl_FragCoord.xy), color);
}"""


def test_names_layouts_bindings_and_lines_survive(glslc, spirv_val):
    module = read(glslc(FRAGMENT, "-g", stage="frag"))
    named = {variable.name: variable for variable in module.variables}
    scene = named["scene"]
    assert (scene.binding.space, scene.binding.index) == (1, 2)
    assert (scene.register.space, scene.register.index) == (1, 2)
    weights = scene.content.members[1]
    assert (weights.name, weights.offset, weights.type.stride) == ("weights", 64, 16)
    assert weights.type.length == 4
    assert weights.type.spec_length.args[0] is module.spec_constants[0]
    assert named["Draw"].content.members[0].offset == 8
    assert named["pictures"].shape == [2, 3]
    assert named["canvas"].content.format == "unknown"
    assert named["vertex_layer"].varying.location == 2
    assert named["color"].varying.blend_index == 1
    assert named["gl_FragDepth"].varying.builtin == "depth_less"
    (store,) = [op for op in walk(module.entry.body) if op.info is ops.IMAGE_STORE]
    assert store.location.line() == 21
    spirv_val(written(module))


def test_dxc_buffers_are_unwrapped(dxc):
    text = """
    struct Item { float4 value; };
    AppendStructuredBuffer<Item> items : register(u1);
    ByteAddressBuffer bytes : register(t3);
    cbuffer Settings : register(b4) { uint start; };
    void main(float4 value : TEXCOORD2) {
      Item item = {value * bytes.Load(start)}; items.Append(item);
    }
    """
    module = read(dxc.compile(text, "-spirv", "-T", "ps_6_0"))
    named = {variable.name: variable for variable in module.variables}
    assert sorted(named) == ["Settings", "bytes", "in.var.TEXCOORD2", "items"]
    assert named["items"].content.element.name == "Item"
    assert named["items"].counter is not None
    assert not named["bytes"].is_writable()
    varying = named["in.var.TEXCOORD2"].varying
    assert (varying.semantic, varying.semantic_index) == ("TEXCOORD", 2)
    assert ops.COUNTER_ADD in [op.info for op in walk(module.entry.body)]


def test_either_byte_order(glslc):
    spirv = glslc(source("control"))
    assert written(read(np.frombuffer(spirv, "<u4").astype(">u4").tobytes())) == written(
        read(spirv)
    )


def test_the_listing_assembles_to_the_same_instructions(glslc, assemble, tool):
    def instructions(spirv):
        text = str(tool("spirv-dis")("--raw-id", "--no-header", "--no-indent", "-", input=spirv))
        return re.sub(r"%\d+", "%", text)

    for spirv in (glslc(FRAGMENT, stage="frag"), glslc(source("control")), glslc(source("math"))):
        assert instructions(assemble(disassemble(spirv))) == instructions(spirv)


MODULE = """
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
ENTRY
OpExecutionMode %main LocalSize 1 1 1
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%true = OpConstantTrue %bool
%one = OpConstant %uint 1
%action = OpTypeFunction %void
%main = OpFunction %void None %action
%entry = OpLabel
CODE
OpFunctionEnd
"""


def module_text(code, entry=""):
    return MODULE.replace("ENTRY", entry).replace("CODE", code)


def test_one_of_several_entry_points_is_chosen(assemble):
    spirv = assemble(module_text("OpReturn", 'OpEntryPoint Vertex %main "corner"'))
    assert read(spirv, entry="corner").stage == "vertex"
    assert read(spirv, stage="compute").entry.name == "main"
    with pytest.raises(CompileError, match=r"several.*'main' \(GLCompute\), 'corner' \(Vertex\)"):
        read(spirv)


@pytest.mark.parametrize(("mode", "precise"), [("NSZ", True), ("!0x7000F", False)])
def test_fast_math_modes_fused_products_and_replicated_composites(assemble, mode, precise):
    text = module_text(
        "%pair = OpCompositeConstructReplicateEXT %float2 %half\n"
        "%x = OpFmaKHR %float2 %pair %halves %pair\nOpReturn",
        f"OpDecorate %x FPFastMathMode {mode}",
    ).replace(
        "%action =",
        "%float = OpTypeFloat 32\n%float2 = OpTypeVector %float 2\n%half = OpConstant %float 0.5\n"
        "%halves = OpConstantCompositeReplicateEXT %float2 %half\n%action =",
    )
    fused = [op for op in walk(read(assemble(text)).entry.body) if op.info is ops.FMA]
    assert [[arg.number() for arg in op.args] for op in fused] == [[0.5] * 3] * 2
    assert [bool(op.flags & PRECISE) for op in fused] == [precise] * 2


def doubling_calls(count):
    lines = ["%first = OpFunctionCall %void %f0", "OpReturn"]
    for n in range(count):
        calls = [f"%c{n}_{k} = OpFunctionCall %void %f{n + 1}" for k in range(2) if n + 1 < count]
        lines += ["OpFunctionEnd", f"%f{n} = OpFunction %void None %action", f"%b{n} = OpLabel"]
        lines += [*calls, "OpReturn"]
    return "\n".join(lines)


def nested_ifs(count):
    heads = [
        f"OpSelectionMerge %m{n} None\nOpBranchConditional %true %t{n} %m{n}\n%t{n} = OpLabel"
        for n in range(count)
    ]
    tails = [f"OpBranch %m{n}\n%m{n} = OpLabel" for n in reversed(range(count))]
    return "\n".join([*heads, *tails, "OpReturn"])


BAD = {
    "recursion": (
        module_text("%r = OpFunctionCall %void %main\nOpReturn"),
        "OpFunctionCall: .*calls itself",
    ),
    "deep calls": (module_text(doubling_calls(200)), "calls nest deeper"),
    "deep ifs": (module_text(nested_ifs(600)), "control flow nests deeper"),
    "cycle": (module_text("OpBranch %a\n%a = OpLabel\nOpBranch %a"), "not structured"),
    "types": (module_text("%x = OpFAdd %uint %one %one\nOpReturn"), "OpFAdd: 'fadd' has types"),
    "self-reference": (module_text("%x = OpIAdd %uint %x %one\nOpReturn"), "OpIAdd: .*not defined"),
    "rounding": (
        module_text("%x = OpIAdd %uint %one %one\nOpReturn", "OpDecorate %x FPRoundingMode RTZ"),
        "FPRoundingMode",
    ),
    "capability": ("OpCapability RayQueryKHR" + module_text("OpReturn"), "capability RayQueryKHR"),
    "stage": (module_text("OpReturn").replace("GLCompute", "Geometry"), "stage Geometry"),
}


@pytest.mark.usefixtures("deep_stack")
@pytest.mark.parametrize("name", BAD)
def test_bad_modules_are_refused_with_a_word_offset(assemble, name):
    text, message = BAD[name]
    with pytest.raises(CompileError, match=rf"test.spv: error: word \d+, .*{message}"):
        read(assemble(text))


def test_every_truncation_is_refused(assemble):
    spirv = assemble(module_text("OpReturn"))
    for size in range(len(spirv)):
        with pytest.raises(CompileError, match=r"word \d+"):
            read(spirv[:size])


def mutated(spirv, generator):
    words = list(struct.unpack(f"<{len(spirv) // 4}I", spirv))
    for _ in range(generator.choice([1, 1, 2, 4])):
        at = generator.randrange(5, len(words))
        old, other = words[at], generator.choice(words)
        if old >> 16 and generator.random() < 0.8:  # most likely an opcode: keep the length
            words[at] = old & 0xFFFF0000 | generator.choice([other, old + 1, old - 1]) & 0xFFFF
        else:
            bit = 1 << generator.randrange(32)
            choices = [
                0,
                old + 1,
                old - 1,
                old ^ bit,
                other & 0xFFFF,
                generator.randrange(words[3]),
            ]
            words[at] = generator.choice(choices) & 0xFFFFFFFF
    return struct.pack(f"<{len(words)}I", *words)


@pytest.mark.usefixtures("deep_stack")
@pytest.mark.parametrize("name", ["fragment", "specialized", *BODIES])
def test_mutants_are_refused_or_are_valid_ir(glslc, name):
    if name == "fragment":
        spirv = glslc(FRAGMENT, stage="frag")
    else:
        spirv = glslc(SPECIALIZED if name == "specialized" else source(name), "-O")
    generator = random.Random(name)
    refusals = []
    for _ in range(100):
        try:
            module = read(mutated(spirv, generator))
        except CompileError as error:
            refusals.append(str(error))
        else:
            optimize(module, "0")
    assert 0 < len(refusals) < 100
    assert [text for text in refusals if not re.match(r"test.spv: error: word \d+", text)] == []


def test_a_mode_that_is_not_written_again_gets_a_warning(tool, cli, tmp_path):
    listing = """OpCapability Shader
OpCapability DenormPreserve
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpExecutionMode %main DenormPreserve 32
%void = OpTypeVoid
%type = OpTypeFunction %void
%main = OpFunction %void None %type
%start = OpLabel
OpReturn
OpFunctionEnd
"""
    tool("spirv-as")("-", "-o", tmp_path / "in.spv", input=listing)
    done = cli("compile", tmp_path / "in.spv", "-o", tmp_path / "out.spv")
    assert done.status == 0
    assert "warning: what wavec writes will not ask the device for the mode Denorm" in done.err


def test_a_length_may_be_zero_until_it_is_specialized(tool, tmp_path):
    (tmp_path / "in.comp").write_text("""#version 450
        layout(constant_id = 0) const uint count = 2;
        layout(binding = 0) buffer Block { uint Out[]; };
        shared uint tile[count / 4 + uint(count > 99)];
        void main() { Out[0] = tile.length(); }""")
    spirv = tmp_path / "in.spv"
    tool("glslc")(tmp_path / "in.comp", "-o", spirv)
    module, zeros = read(spirv.read_bytes()), np.zeros(1, "u4")
    assert interpreted(module, zeros, specialization={0: 12})[0].tolist() == [3]
