"""Each operation, at each type, against the op table or the interpreter."""

import math
import random
import struct

import pytest
from amdgpu_tools import GFX900, GFX1030, TARGETS, every_target
from backend_tools import agree, compiled, emulated, wir

from wavec.ir import ops
from wavec.ir.folding import evaluate
from wavec.ir.nodes import Const
from wavec.ir.types import F16, F32, F64, I8, I16, I32, I64

LANES = 32
INTEGERS, FLOATS = [I8, I16, I32, I64], [F16, F32, F64]
CLASSES = {"int": INTEGERS, "bits": INTEGERS, "float": FLOATS}
TOLERANCES = {F16: 4e-3, F32: 2e-5, F64: 1e-14}
# These are computed in single precision at any width.
SINGLE = [
    "exp", "exp2", "log", "log2", "pow", "sin", "cos", "tan", "asin", "acos", "atan", "atan2",
    "sinh", "cosh", "tanh",
]  # fmt: skip
MEMORY = """
storage @In: raw binding=(0, 0) register=(0, 0)
storage @Out: raw writable binding=(0, 1) register=(0, 1)
uniform @Same: raw binding=(0, 2) register=(0, 2)
input @id: u32 builtin=local_index
"""


def variants(info):
    """The operand type, operand count and result type of each form of an op."""
    name = info.name
    if name in ("trunc", "zext", "sext"):
        pairs = [(a, b) for a in INTEGERS for b in INTEGERS if a.bits < b.bits]
        return [(b, 1, a) if name == "trunc" else (a, 1, b) for a, b in pairs]
    kind, colon, rest = info.signature.partition(": ")
    if info.flags & ops.CONVERTS:
        source, result = (CLASSES.get(side, []) for side in info.signature.split(" -> "))
        return [(a, 1, b) for a in source for b in result if a is not b]
    if not colon or kind not in CLASSES or "*" in rest:
        return []
    operands, result = rest.split(" -> ")
    fixed = {"bool": "bool", "i32": I32}
    return [(type, len(operands.split()), fixed.get(result, type)) for type in CLASSES[kind]]


def samples(rng, type):
    if type.is_float:
        numbers = [0.0, 1.0, -1.0, 0.5, 2.5, 3.0, -7.25, 1 + 2**-11 + 2**-30, math.inf]
        numbers += [rng.uniform(-2, 2) for _ in range(8)] + [rng.uniform(0, 9) for _ in range(4)]
        code = {16: "e", 32: "f", 64: "d"}[type.bits]
        return [int.from_bytes(struct.pack(f"<{code}", n), "little") for n in numbers]
    numbers = [0, 1, 2, 3, 5, 7, 10, 33, -1, -2, -7, type.sign_bit, type.sign_bit - 1]
    numbers += [rng.getrandbits(rng.randint(1, type.bits)) for _ in range(12)]
    return [number & type.mask for number in [*numbers, (1 << 60) + (1 << 36) + 1]]


def is_right(info, type, found, expected):
    if not type.is_float:
        return found == expected
    found = Const(type, found).number()
    if math.isnan(expected) or not info.flags & ops.INEXACT:
        return found == expected or (math.isnan(found) and math.isnan(expected))
    tolerance = max(TOLERANCES[type], TOLERANCES[F32] * (info.name in SINGLE))
    return math.isclose(found, expected, rel_tol=tolerance, abs_tol=tolerance)


@pytest.mark.parametrize(
    "info", [info for info in ops.TABLE.values() if info.evaluate and variants(info)], ids=repr
)
def test_an_operation_on_vectors_scalars_and_constants(info):
    rng = random.Random(info.name)
    for number, (type, count, result) in enumerate(variants(info)):
        pool = samples(rng, type)
        rows = [[rng.choice(pool) for _ in range(3)] for _ in range(LANES)]
        if info is ops.POW:
            rows = [[bits & ~type.sign_bit for bits in row] for row in rows]
        same = rows[0]
        forms = ["vvv", "sss", "vss", "svc", "vcc", "scs", "csv"]
        stored = I32 if result == "bool" else result
        lines = ["%t: i32 = load @id", "%row: i32 = mul %t, 64"]
        for i in range(count):
            lines += [f"%a{i}: i32 = add %row, {8 * i}", f"%v{i}: {type} = load @In[%a{i}]"]
            lines += [f"%s{i}: {type} = load @Same[{8 * i}]"]
        for i, form in enumerate(forms):
            args = [
                f"%{form[k]}{k}" if form[k] != "c" else f"{same[k]:#x}:{type}" for k in range(count)
            ]
            lines += [f"%r{i}: {result} = {info} {', '.join(args)}{' precise' * (i == 0)}"]
            lines += [f"%w{i}: i32 = zext %r{i}"] * (result == "bool")
            lines += [f"%o{i}: i32 = add %row, {8 * i}"]
            lines += [f"store @Out[%o{i}], %{'w' if result == 'bool' else 'r'}{i}"]
        text = f"module compute @main group_size=({LANES}, 1, 1){MEMORY}function @main() {{\n"
        module = wir(text + "\n".join(lines) + "\nreturn\n}")
        data = b"".join(struct.pack("<3Q40x", *row) for row in rows)
        program = compiled(module, (GFX900, GFX1030)[(number + info.code) % 2])
        out = emulated(program, In=data, Same=data[:24], Out=bytes(len(data)))["Out"]
        for row, results in zip(rows, struct.iter_unpack("<8Q", out), strict=True):
            for form, found in zip(forms, results, strict=False):
                args = [Const(type, (row if form[k] == "v" else same)[k]) for k in range(count)]
                numbers = [arg.number() for arg in args]
                expected = evaluate(info, stored, type, numbers)
                is_open = info.flags & ops.INEXACT and not all(map(math.isfinite, numbers))
                if expected is not None and not is_open and not (info is ops.POW and 0 in numbers):
                    assert is_right(info, stored, found, expected), (type, form, numbers, expected)


def wave_kernel(body, threads=70, skipped=1, declarations=""):
    """`body` runs unless a thread's index modulo 3 is `skipped`. Each `%rN` is stored."""
    named = [line.split(":")[0] for line in body if line.startswith("%r")]
    stores = [
        f"%o{i}: i32 = add %row, {8 * i}\nstore @Out[%o{i}], {r}" for i, r in enumerate(named)
    ]
    lines = "\n".join([*body, *stores])
    return wir(
        f"""module compute @main group_size=({threads}, 1, 1){MEMORY}{declarations}
        function @main() {{
          %t: i32 = load @id
          %row: i32 = mul %t, 256
          %third: i32 = urem %t, 3
          %in: bool = ne %third, {skipped}
          if %in {{
            %x: i32 = load @In[%row]
            {lines}
            exit
          }}
          return
        }}"""
    )


def wave_data():
    rng = random.Random(1)
    data = b"".join(struct.pack("<i252x", rng.choice([-2, -1, 1, 1, 2])) for _ in range(70))
    return {"In": data, "Out": bytes(len(data))}


@every_target
@pytest.mark.parametrize("type", [I16, I32, I64, F16, F32, F64], ids=repr)
def test_reductions_and_scans(target, type):
    combiners = "fadd fmin fmax" if type.is_float else "add mul and or xor umin umax smin smax"
    body = [converted(type.name)]
    for combiner in combiners.split()[:: 3 if type is I64 else 1]:
        for family in ("reduce", "prefix", "inclusive"):
            body += [f"%r{len(body)}: {type} = wave_{family}.{combiner} %v"]
    agree(wave_kernel(body), target, **wave_data())


def converted(type):
    """A line that makes `%v` of that type from `%x`."""
    if type == "bool":
        return "%v: bool = eq %x, 1"
    conversion = "s2f %x" if type[0] == "f" else {"i32": "xor %x, 8", "i64": "sext %x"}.get(type)
    return f"%v: {type} = {conversion or 'trunc %x'}"


@pytest.mark.parametrize("type", ["bool", "i8", "i16", "i32", "i64", "f16", "f32", "f64"])
def test_every_other_operation_across_lanes_at_every_type(type):
    combiner = "fmax" if type[0] == "f" else "and"
    results = [f"{name} %v" for name in ("quad_swap_x", "quad_swap_y", "quad_swap_diagonal")]
    results += ["quad_read_lane %v, 2", "quad_read_lane %v, %corner", "wave_read_first %v"]
    results += ["wave_read_lane %v, 3", "wave_read_lane %v, %corner", "select %odd, %v, %other"]
    results += [f"wave_{family}.{combiner} %v" for family in ("reduce", "prefix", "inclusive")]
    results += [f"wave_cluster.{combiner} %v, 8"]
    results += [f"wave_multi_prefix.{combiner} %v, %m0, %m1, %m2, %m3"]
    if type[0] == "f":
        results += [f"dd{axis}_{kind} %v" for axis in "xy" for kind in ("coarse", "fine")]
        results += ["dot %v, %other, %other, %v", "wave_prefix.fmul %v"]
    elif type == "bool":
        results += ["quad_any %v", "quad_all %v", "is_helper"]
    body = [converted(type), "%corner: i32 = and %third, 3", "%odd: bool = eq %third, 1"]
    body += [f"%other: {type} = quad_swap_x %v", "%equal: bool = wave_all_equal %v"]
    body += ["%result: i32 = zext %equal"]
    body += ["%m0: i32, %m1: i32, %m2: i32, %m3: i32 = wave_match %v"]
    for n, result in enumerate(results):
        if type == "bool":
            body += [f"%w{n}: bool = {result}", f"%r{n}: i32 = zext %w{n}"]
        else:
            body += [f"%r{n}: {type} = {result}"]
    for target in (GFX900, TARGETS[-1]):
        agree(wave_kernel(body, threads=8, skipped=3), target, **wave_data())


@pytest.mark.parametrize("space", ["storage", "group", "private"])
@pytest.mark.parametrize("type", INTEGERS + FLOATS, ids=repr)
def test_every_atomic_at_every_type(type, space):
    """Each thread has a cell, so neighbours contend for a word but no result depends on order."""
    size = type.bits // 8
    cells = f"array<{type.name.replace('i', 'u')}, 6 stride={size}>"
    bound = "writable binding=(0, 3) register=(0, 3)" * (space == "storage")
    combiners = [c for c in ops.ATOMIC.variants if c.name.startswith("f") == type.is_float]
    atomics = [f"atomic.{combiner} @Cells[%t], %v" for combiner in combiners]
    atomics += ["atomic_exchange @Cells[%t], %v", "atomic_compare_exchange @Cells[%t], %v, %r0"]
    atomics += ["atomic_compare_exchange @Cells[%t], %v, %r1", "load @Cells[%t]"]
    body = [converted(type.name), f"store @Cells[%t], {'3.0' if type.is_float else '6'}:{type}"]
    body += [f"%r{n}: {type} = {atomic}" for n, atomic in enumerate(atomics)]
    module = wave_kernel(body, 6, 3, f"{space} @Cells: {cells} {bound}")
    contents = wave_data() | ({"Cells": bytes(48)} if bound else {})
    agree(module, GFX900 if size in (1, 4) else GFX1030, **contents)


@every_target
def test_votes_and_reads_of_other_lanes(target):
    body = """%c: bool = eq %x, 1
        %not: bool = xor %c, true
        %any: bool = wave_any %not
        %all: bool = wave_all %c
        %equal: bool = wave_all_equal %x
        %first: bool = wave_is_first
        %led: bool = wave_read_first %c
        %b0: i32, %b1: i32, %b2: i32, %b3: i32 = wave_ballot %not
        %m0: i32, %m1: i32, %m2: i32, %m3: i32 = wave_match %x
        %wide: i64 = sext %x
        %lane: i32 = lane_index
        %lead: i32 = wave_read_first %lane
        %other: i32 = select %c, %lead, %lane
        %r0: i32 = zext %any
        %r1: i32 = zext %all
        %r2: i32 = zext %equal
        %r3: i32 = zext %first
        %r4: i32 = zext %led
        %r5: i32 = sub %b0, %b1
        %r6: i32 = sub %m0, %m1
        %r7: i32 = wave_count_bits %c
        %r8: i32 = wave_prefix_count_bits %c
        %r9: i64 = wave_read_lane %wide, %lead
        %r10: i64 = wave_read_lane %wide, %other
        %r11: i32 = wave_cluster.add %x, 4
        %r12: i32 = wave_multi_prefix.add %t, %m0, %m1, %m2, %m3"""
    agree(wave_kernel([line.strip() for line in body.splitlines()]), target, **wave_data())
