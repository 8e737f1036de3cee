"""Each operation, at each type, against the op table or the interpreter."""

import math
import random
import struct

import pytest
from amdgpu_tools import GFX900, GFX1030, every_target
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
    "exp",
    "exp2",
    "log",
    "log2",
    "pow",
    "sin",
    "cos",
    "tan",
    "asin",
    "acos",
    "atan",
    "atan2",
    "sinh",
    "cosh",
    "tanh",
]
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


def wave_kernel(body):
    """`body` runs in two thirds of 70 threads, and each value that it names `%rN` is stored."""
    named = [line.split(":")[0] for line in body if line.startswith("%r")]
    stores = [
        f"%o{i}: i32 = add %row, {8 * i}\nstore @Out[%o{i}], {r}" for i, r in enumerate(named)
    ]
    lines = "\n".join([*body, *stores])
    return wir(
        f"""module compute @main group_size=(70, 1, 1){MEMORY}
        function @main() {{
          %t: i32 = load @id
          %row: i32 = mul %t, 256
          %third: i32 = urem %t, 3
          %in: bool = ne %third, 1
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
    conversion = "s2f" if type.is_float else {I16: "trunc", I64: "sext"}.get(type)
    body = [f"%v: {type} = {conversion} %x" if conversion else "%v: i32 = xor %x, 8"]
    for combiner in combiners.split()[:: 3 if type is I64 else 1]:
        for family in ("reduce", "prefix", "inclusive"):
            body += [f"%r{len(body)}: {type} = wave_{family}.{combiner} %v"]
    agree(wave_kernel(body), target, **wave_data())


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
