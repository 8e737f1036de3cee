"""Each operation, written as SPIR-V, computes on a driver what the interpreter computes."""

import itertools

import numpy as np
import pytest
from spirv_support import LANES, interpreted, on_driver, parsed, read, written

from wavec.ir import ops
from wavec.ir.editing import walk
from wavec.ir.nodes import Op, Undef
from wavec.ir.signatures import check_signature
from wavec.ir.types import BOOL, FLOATS, INTEGERS
from wavec.support.diagnostics import CompileError, Diagnostics

TYPES = {type.name: type for type in [*INTEGERS.values(), *FLOATS.values()]}
FLAGS = np.array([[1, 0, 1, 1, 0, 0, 1, 0], [1, 1, 0, 1, 0, 1, 0, 0], [0, 1, 1, 0, 0, 1, 0, 1]])
REALS = np.array(
    [
        [0.5, 0.25, 0.75, 0.125, 0.5, 0.875, 0.375, 0.625],
        [2.5, 0.25, -1.5, 3.0, 1.0, 0.5, -2.0, 4.0],
        [1.0, -1.0, 0.5, 2.0, 0.25, 8.0, 3.0, -0.5],
    ]
)


def inputs(type):
    """Three operands a lane, for which every operation is defined."""
    if type.is_float:
        return REALS.astype(f"f{type.bits // 8}")
    if type is BOOL:
        return FLAGS.astype("u4")
    first = [
        0,
        1,
        type.mask,
        type.sign_bit,
        type.sign_bit - 1,
        type.mask - 6,
        1,
        type.sign_bit >> 3,
    ]
    second = [1, 1, 3, 7, 2, 4, 5, 3]
    return np.array([first, second, first[::-1]], f"u{type.bits // 8}")


def is_well_typed(info, result, operands):
    try:
        check_signature(Op(info, result, [Undef(type) for type in operands], None))
    except CompileError:
        return False
    return True


def arithmetic(type):
    """Pairs of a result's type and an op's text, for all that take `%a`, `%b` and `%c`."""
    for info, result, count in itertools.product(ops.TABLE.values(), TYPES.values(), (1, 2, 3, 4)):
        if info.evaluate and is_well_typed(info, result, [type] * count):
            yield result, f"{info.name} {', '.join(['%a', '%b', '%c', '%a'][:count])}"
    yield type, "select %odd, %a, %b"


def across_lanes(type):
    extras = {ops.WAVE_CLUSTER: ", 4", ops.WAVE_MULTI_PREFIX: ", %peers, 0, 0, 0"}
    for info, result in itertools.product(ops.TABLE.values(), TYPES.values()):
        if info.flags & ops.CONVERGENT and not info.flags & ops.DERIVATIVE:
            extra = extras.get(info.family, "")
            if is_well_typed(info, result, [type] + [TYPES["i32"]] * extra.count(",")):
                yield result, f"{info.name} %a{extra}"
    for read_lane in ("wave_read_lane", "quad_read_lane"):
        yield type, f"{read_lane} %a, 2"
        yield type, f"{read_lane} %a, %other"
    yield TYPES["i32"], "lane_index"
    yield TYPES["i32"], "wave_size"
    yield BOOL, "wave_is_first"


def shader(type, rows):
    """Stores each row's result as a double, or as an integer's bits."""
    stored = "u32" if type is BOOL else type.name.replace("i", "u")
    lines = [
        f"module compute @main group_size=({LANES}, 1, 1)",
        "input @id: u32 builtin=local_index",
        f"storage @In: array<{stored} stride={inputs(type).itemsize}> binding=(0, 0)",
        "storage @Bits: array<u64 stride=8> writable binding=(0, 1)",
        "storage @Reals: array<f64 stride=8> writable binding=(0, 2)",
        "function @main() {",
        "%id: i32 = load @id",
        "%low: i32 = and %id, 1",
        "%odd: bool = ne %low, 0",
        "%peers: i32 = select %odd, 170, 85",
        "%mixed: i32 = xor %id, 1",
        "%other: i32 = and %mixed, 3",
    ]
    for row, name in enumerate("abc"):
        lines.append(f"%{name}.at: i32 = add %id, {row * LANES}")
        if type is BOOL:
            lines += [
                f"%{name}.word: i32 = load @In[%{name}.at]",
                f"%{name}: bool = ne %{name}.word, 0",
            ]
        else:
            lines.append(f"%{name}: {type} = load @In[%{name}.at]")
    for row, (result, text) in enumerate(rows):
        rest = "".join(f", %r{row}.{n}: i32" for n in range(3) if text.startswith(MASKS))
        lines += [f"%r{row}: {result}{rest} = {text}", f"%at{row}: i32 = add %id, {row * LANES}"]
        value = f"%r{row}"
        if result.bits < 64:
            widen = "f64 = fconvert" if result.is_float else "i64 = zext"
            lines.append(f"%w{row}: {widen} {value}")
            value = f"%w{row}"
        lines.append(f"store @{'Reals' if result.is_float else 'Bits'}[%at{row}], {value}")
    return "\n".join([*lines, "return", "}"])


MASKS = ("wave_match", "wave_ballot")


def rows_for(type):
    masks = [(TYPES["i32"], f"{name} %a") for name in MASKS[: 1 + (type is BOOL)]]
    return [*arithmetic(type), *across_lanes(type), *masks]


@pytest.mark.parametrize("name", TYPES)
def test_driver_agrees_with_interpreter(lavapipe, name):
    type = TYPES[name]
    # Wide integers are out of a half's range, where a driver may round either way.
    rows = [
        (result, text)
        for result, text in rows_for(type)
        if type.is_float or text[:3] not in ("u2f", "s2f") or result.bits > 16 or type.bits < 16
    ]
    text = shader(type, rows)
    arrays = inputs(type), np.zeros((len(rows), LANES), "u8"), np.zeros((len(rows), LANES), "f8")
    _, bits, reals = interpreted(parsed(text), *arrays)
    spirv = written(text)
    for _, got_bits, got_reals in (
        on_driver(lavapipe, spirv, *arrays),
        interpreted(read(spirv), *arrays),
    ):
        wrong = [
            (result, op, got_bits[row], bits[row], got_reals[row], reals[row])
            for row, (result, op) in enumerate(rows)
            if (got_bits[row] != bits[row]).any()
            or not np.allclose(got_reals[row], reals[row], 4e-3, 2e-3, equal_nan=True)
        ]
        assert not wrong


PIXEL = """
module pixel @main early_depth
input @uv: f32x2 location=0
input @index: u32 location=1
input @front: bool builtin=front_facing
input @coverage: u32 builtin=sample_mask
output @color: f32x4 location=0
output @depth: f32 builtin=depth_greater
image @flat: image<2d, f32, 4> shape=(0) binding=(0, 0)
image @layers: image<cube, f16, 4 arrayed combined> binding=(0, 1)
image @samples: image<2d, s32, 2 multisampled> binding=(0, 2)
image @counts: image<2d, s32, 1> writable coherent shape=(2, 3) binding=(0, 3)
image @wide: image<buffer, f64, 2> writable binding=(0, 4)
image @narrow: image<3d, s16, 3> writable ordered binding=(0, 5)
image @attachment: image<subpass, f32, 4> binding=(0, 6) attachment=0
sampler @linear: sampler shape=(4) binding=(0, 7)
storage @list: array<f32 stride=4> writable coherent shape=(2) binding=(0, 8) counter=(0, 9)
storage @bytes: raw writable binding=(0, 10)
function @main() {
  %u: f32, %v: f32 = load @uv
  %i: i32 = load @index
  %front: bool = load @front
  %mask: i32 = load @coverage
  %t: ref = handle @flat, %i non_uniform
  %s: ref = handle @linear, %i non_uniform
  %a0: f32, %a1: f32, %a2: f32, %a3: f32, %status: i32 = sample %t sampler(%s) \
coordinates(%u, %v) bias(1.0) offset(1, -1) min_lod(%u) status
  %resident: bool = is_resident %status
  %b: f32 = sample_lod %t sampler(%s) coordinates(%u, %v) compare(%u) ddx(%u, %v) ddy(%v, %u)
  %c0: f32, %c1: f32, %c2: f32, %c3: f32 = gather %t sampler(%s) coordinates(%u, %v) \
offset(%i, 1) component(2)
  %d0: f16, %d1: f16, %d2: f16, %d3: f16 = sample_lod @layers coordinates(%u, %v, %u, 2.0) lod(1.0)
  %e0: f32, %e1: f32 = query_lod @layers coordinates(%u, %v, %u)
  %f0: i32, %f1: i32, %f2: i32, %f3: i32 = image_load @samples coordinates(%i, %i) \
offset(1, 1) sample(%mask)
  %g0: i32, %g1: i32, %g2: i32 = image_size @layers, 1
  %levels: i32 = image_levels %t
  %count: i32 = image_samples @samples
  %h0: f64, %h1: f64, %h2: f64, %h3: f64 = image_load @wide coordinates(%i)
  image_store @wide coordinates(%levels) texel(%h1, %h0)
  image_store @narrow coordinates(%i, %count, %g2) texel(1:i16, -2:i16, 3:i16)
  %j0: f32, %j1: f32, %j2: f32, %j3: f32 = image_load @attachment coordinates(0, 0)
  %k: ref = handle @counts, %i non_uniform
  %old: i32 = atomic.smin %k[%f0, %f1], -1
  %older: i32 = atomic_compare_exchange %k[0, 0], %old, 7
  %l: ref = handle @list, %i non_uniform
  %slot: i32 = counter_add %l, 1
  %length: i32 = array_length %l
  %size: i32 = array_length @bytes
  %swapped: f32 = atomic_exchange @bytes[%size], %u
ATOMICS
  fence device_memory
  wave_barrier device_memory
  %m0: f32, %m1: f32 = interpolate_centroid @uv
  %n: f32 = interpolate_sample @uv[1], %i
  %p0: f32, %p1: f32 = interpolate_offset @uv, 0.25, %v
  if %front {
    demote
    exit
  }
  %helper: bool = is_helper
  %q0: f16 = ddx_coarse %d0
  %q1: f64 = ddy_coarse %h0
  %q2: f32 = ddx_fine %m0
  %q3: f32 = ddy_fine %p1
  %lane: i32 = lane_index
  print "%d %f", %lane, %q3
  switch %slot {
    case 1 {
      unreachable
    }
    default {
      exit
    }
  }
  store @color, %a0, %b, %c3, %e1
  store @depth, %j2
  return
}
""".replace(
    "ATOMICS",
    "\n".join(
        f"%{info.name}: f32 = {info.name} %l[%slot], %u"
        if info.signature.startswith("float")
        else f"%{info.name}: i64 = {info.name} @bytes[8], 1:i64"
        for info in ops.ATOMIC.variants.values()
    ),
)


@pytest.mark.parametrize("minor", [1, 2, 3])
@pytest.mark.parametrize("everything", [False, True])
def test_images_atomics_and_pixel_ops_are_valid(spirv_val, minor, everything):
    flags = dict.fromkeys(["vulkan_memory_model", "debug_lines", "reflect"], everything)
    spirv = written(PIXEL, vulkan_version=(1, minor), **flags)
    spirv_val(spirv, f"vulkan1.{minor}")
    spirv_val(written(read(spirv), vulkan_version=(1, minor)), f"vulkan1.{minor}")


def test_reading_back_finds_the_same_operations():
    before = {op.info for op in walk(parsed(PIXEL).entry.body)}
    assert before <= {op.info for op in walk(read(written(PIXEL)).entry.body)}


def test_these_tests_cover_the_op_table():
    texts = [PIXEL, *(shader(type, rows_for(type)) for type in TYPES.values())]
    covered = {op.info for text in texts for op in walk(parsed(text).entry.body)}
    missing = {
        name for name, info in ops.TABLE.items() if info not in covered and not info.variants
    }
    assert missing == {"block", "loop", "continue", "terminate", "barrier", "call", "load_status"}


DISCARD = """
module pixel @main
input @x: f32 location=0
output @y: f32 location=0
function @main() {
  %x: f32 = load @x
  %gone: bool = flt %x, 0.0
  if %gone {
    demote
    exit
  }
  %y: f32 = OP %x
  store @y, %y
  return
}
"""


@pytest.mark.parametrize(
    ("op", "allowed", "expected", "warnings"),
    [
        ("fabs", None, "OpKill", 0),
        ("ddx_fine", None, "OpDemoteToHelperInvocation", 0),
        ("ddx_fine", ["KHR"], "OpKill", 1),
        ("fabs", ["SPV_EXT_demote_to_helper_invocation"], "OpDemoteToHelperInvocation", 0),
    ],
)
def test_vulkan_1_0_demotes_only_where_it_matters(tool, spirv_val, op, allowed, expected, warnings):
    diagnostics = Diagnostics()
    text = DISCARD.replace("OP", op)
    spirv = written(text, diagnostics, vulkan_version=(1, 0), allowed_extensions=allowed)
    spirv_val(spirv, "vulkan1.0")
    assert expected in str(tool("spirv-dis")("-", input=spirv))
    assert len(diagnostics.messages) == warnings


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"vulkan_version": (1, 0)}, "wave operations need Vulkan 1.1"),
        ({"allowed_extensions": ["KHR"]}, "needs the extension SPV_EXT_"),
        ({"max_id": 20}, "the limit is 20"),
    ],
)
def test_what_the_target_lacks_is_refused_by_name(settings, message):
    with pytest.raises(CompileError, match=message):
        written(PIXEL, **settings)
