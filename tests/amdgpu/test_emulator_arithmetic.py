"""LLVM's code for each operation and type, on edge values and random ones, against models."""

import math
from fractions import Fraction

import numpy as np
import pytest
from amdgpu_tools import TRIPLE, every_target, flags, run

COUNT = 64


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def integer_cases(width):
    """IR that computes %r, and a model of it. `#` is the type, and $ its width."""
    top = 1 << width

    def s(x):
        return x - top * (x >= top // 2)

    def clip(x):
        return max(-top // 2, min(x, top // 2 - 1))

    def call(name, *more):
        return f"%r = call # @llvm.{name}({', '.join(['# %a', *more])})"

    shift = "%n = and # %b, <LAST>; %r = {} # %a, %n".format
    divide = (
        "%h = lshr # %a, <1>; %x = xor # %h, %a; "
        "%d = or # %b, <2>; %e = and # %d, <-2>; %r = {} # %x, %e"
    ).format
    return {
        "%r = add # %a, %b": lambda a, b, c: a + b,
        "%r = sub # %a, %b": lambda a, b, c: a - b,
        "%m = mul # %a, %b; %r = add # %m, %c": lambda a, b, c: a * b + c,
        "%x = xor # %a, %b; %y = and # %x, %c; %r = xor # %y, %b": lambda a, b, c: a & c | b & ~c,
        shift("shl"): lambda a, b, c: a << b % width,
        shift("lshr"): lambda a, b, c: a >> b % width,
        shift("ashr"): lambda a, b, c: s(a) >> b % width,
        "%x = shl # %a, <2>; %r = ashr # %x, <5>": lambda a, b, c: s(a * 4 % top) >> 5,
        "%r = sdiv # %a, <7>": lambda a, b, c: quotient(s(a), 7),
        divide("udiv"): lambda a, b, c: (a ^ a >> 1) // (b & ~1 | 2),
        divide("urem"): lambda a, b, c: (a ^ a >> 1) % (b & ~1 | 2),
        divide("sdiv"): lambda a, b, c: quotient(s(a ^ a >> 1), s(b & ~1 | 2)),
        "%t = icmp slt # %a, %b; %r = select ? %t, # %c, # %b": lambda a, b, c: (
            c if s(a) < s(b) else b
        ),
        call("umin", "# %b"): lambda a, b, c: min(a, b),
        call("smax", "# %b"): lambda a, b, c: max(s(a), s(b)),
        call("uadd.sat", "# %b"): lambda a, b, c: min(a + b, top - 1),
        call("usub.sat", "# %b"): lambda a, b, c: max(a - b, 0),
        call("ssub.sat", "# %b"): lambda a, b, c: clip(s(a) - s(b)),
        call("abs", "i1 0"): lambda a, b, c: abs(s(a)),
        call("ctpop"): lambda a, b, c: a.bit_count(),
        call("ctlz", "i1 0"): lambda a, b, c: width - a.bit_length(),
        call("cttz", "i1 0"): lambda a, b, c: (a & -a or top).bit_length() - 1,
        call("bitreverse"): lambda a, b, c: int(f"{a:0{width}b}"[::-1], 2),
        call("fshr", "# %b", "# %c"): lambda a, b, c: (a * top + b) >> c % width,
    }


def fma(a, b, c):
    """Rounded once, by choosing among the neighbours of the doubly rounded result."""
    if not all(map(math.isfinite, (a, b, c))):
        return c if math.isfinite(a) and math.isfinite(b) else a * b + c
    exact = Fraction(float(a)) * Fraction(float(b)) + Fraction(float(c))
    if abs(exact) >= 2**1024:
        return math.inf if exact > 0 else -math.inf
    near = type(a)(float(exact))
    if not np.isfinite(near):
        return near
    around = [near, *(np.nextafter(near, type(a)(side)) for side in (-math.inf, math.inf))]
    return min(filter(np.isfinite, around), key=lambda x: abs(Fraction(float(x)) - exact))


def float_cases(width):
    def call(name, *more):
        return f"%r = call # @llvm.{name}({', '.join(['# %a', *more])})"

    return {
        "%r = fadd # %a, %b": lambda a, b, c: a + b,
        "%n = fneg # %a; %p = call # @llvm.fabs(# %b); %r = fmul # %n, %p": lambda a, b, c: (
            -a * abs(b)
        ),
        "%r = fdiv # %a, %b": lambda a, b, c: a / b,
        "%r = fdiv # <1.0>, %c": lambda a, b, c: 1 / c,
        "%r = fmul # %a, <4.0>": lambda a, b, c: a * 4,
        "%r = fsub # <3.25>, %a": lambda a, b, c: 3.25 - a,
        "%t = fcmp ult # %a, %b; %r = select ? %t, # %c, # %b": lambda a, b, c: b if a >= b else c,
        call("fma", "# %b", "# %c"): fma,
        call("sqrt"): lambda a, b, c: np.sqrt(a),
        call("floor"): lambda a, b, c: np.floor(a),
        call("rint"): lambda a, b, c: np.rint(a),
        call("minnum", "# %b"): lambda a, b, c: np.fmin(a, b),
        call("maximum", "# %b"): lambda a, b, c: np.maximum(a, b),
        call("copysign", "# %b"): lambda a, b, c: np.copysign(a, b),
        "%i = call ~ @llvm.fptosi.sat(# %a); %r = sitofp ~ %i to #": lambda a, b, c: float(
            int(np.clip(np.nan_to_num(float(a)), -(2**31), 2**31 - 1))
        ),
    }


def module(cases, scalar, width, lanes):
    """Kernels that run every case: `vector` on each item's values, and `scalar` on each group's."""

    def shaped(element):
        return f"<{lanes} x {element}>" if lanes > 1 else element

    text = ""
    for kernel, source in (("vector", "workitem"), ("scalar", "workgroup")):
        lines = [f"%id = call i32 @llvm.amdgcn.{source}.id.x()"]
        row = f"getelementptr [{COUNT // lanes} x #], ptr addrspace(1)"
        for n, name in enumerate("abc"):
            lines += [
                f"%p{n} = {row} %in, i32 {n}, i32 %id",
                f"%{name} = load #, ptr addrspace(1) %p{n}",
            ]
        for n, case in enumerate(cases):
            for name in "dehimnprtxy":
                case = case.replace(f"%{name}", f"%{name}.{n}")
            for constant in ("1", "2", "-2", "5", "7", "1.0", "4.0", "3.25", "LAST"):
                value = constant.replace("LAST", str(width - 1))
                case = case.replace(
                    f"<{constant}>", f"splat ({scalar} {value})" if lanes > 1 else value
                )
            lines += [*case.split("; "), f"%o{n} = {row} %out, i32 {n}, i32 %id"]
            lines.append(f"store # %r.{n}, ptr addrspace(1) %o{n}")
        parameters = "ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out"
        body = "\n".join(lines)
        text += f"define amdgpu_kernel void @{kernel}({parameters}) {{\n{body}\nret void\n}}\n"
    return text.replace("#", shaped(scalar)).replace("?", shaped("i1")).replace("~", shaped("i32"))


def inputs(dtype):
    random, size = np.random.default_rng(1), np.dtype(dtype).itemsize
    bits = random.integers(0, 256, (3, COUNT * size), np.uint8).view(f"u{size}")
    if dtype[0] == "u":
        top = 1 << 8 * size
        edges = [0, 1, 2, top - 1, top // 2, top // 2 - 1]
        bits[1, ::3] >>= 4 * size
        values = bits
    else:
        info = np.finfo(dtype)
        edges = [0, -1, np.inf, np.nan, info.max, info.tiny, info.smallest_subnormal * 3, -2.5]
        values = np.where(np.isnan(bits.view(dtype)), 1, bits.view(dtype))
        values[:, ::3] = random.normal(0, 50, values[:, ::3].shape)
    chosen = random.random(values.shape) < 0.25
    return np.where(chosen, random.choice(np.array(edges, dtype), values.shape), values)


TYPES = [
    *(("i8", "u1", 4), ("i16", "u2", 1), ("i16", "u2", 2), ("i32", "u4", 1), ("i64", "u8", 1)),
    *(("half", "f2", 1), ("half", "f2", 2), ("float", "f4", 1), ("double", "f8", 1)),
]


@every_target
@pytest.mark.parametrize(("scalar", "dtype", "lanes"), TYPES)
def test_operations(target, tool, scalar, dtype, lanes):
    width, is_integer = 8 * int(dtype[1]), dtype[0] == "u"
    cases = (integer_cases if is_integer else float_cases)(width)
    text = tool("llc")(
        f"-mtriple={TRIPLE}", *flags(target), input=module(cases, scalar, width, lanes)
    )
    data = inputs(dtype)
    with np.errstate(all="ignore"):
        if is_integer:
            rows = [[f(*abc) % (1 << width) for abc in data.T.tolist()] for f in cases.values()]
        else:
            rows = [[f(*abc) for abc in data.T] for f in cases.values()]
        expected = np.array(rows, dtype)
    groups = 16 // lanes if is_integer else 2
    for kernel, count, size in (("vector", 1, COUNT // lanes), ("scalar", groups, 1)):
        shape = {"groups": (count, 1, 1), "group_size": (size, 1, 1)}
        _, out = run(text, data, np.zeros_like(expected), kernel=kernel, **shape)
        done = count * size * lanes
        for case, got, wanted in zip(cases, out, expected, strict=True):
            np.testing.assert_array_equal(got[:done], wanted[:done], f"{kernel}: {case}")
