"""The JIT gives the interpreter's results: for random programs, and for each op of the table."""

import itertools
import random
import struct

import numpy as np
import pytest
from random_programs import CELLS, THREADS, random_module, results

from wavec.check.fuzzing.programs import generate
from wavec.check.sides import buffer_of
from wavec.driver.fuzzing.targets import Subject
from wavec.driver.running import runner_for
from wavec.ir import ops
from wavec.ir.text.parser import parse_module
from wavec.run.dispatch import Dispatch
from wavec.run.engines import Runner
from wavec.run.resources import Buffer
from wavec.support.source import Source


def jit_results(runner, seed, wave_size):
    rng = random.Random(seed)
    inputs = struct.pack(f"<{THREADS + 1}I", *[rng.randrange(6) for _ in range(THREADS + 1)])
    output, dispatch = bytearray(4 * THREADS * CELLS), Dispatch(wave_size)
    for variable in runner.module.variables:
        if variable.is_resource():
            dispatch.bind(variable, Buffer(output if variable.is_writable() else inputs))
    runner.run(dispatch, "jit")
    return struct.unpack(f"<{THREADS * CELLS}I", output)


@pytest.mark.parametrize("seed", range(30))
def test_random_programs(seed):
    is_optimized, wave_size = seed % 2 == 0, (4, 8, 16)[seed % 3]
    module = random_module(seed, calls=is_optimized)
    runner = runner_for(module) if is_optimized else Runner(module)
    for data in range(3):
        assert jit_results(runner, data, wave_size) == results(module, data, wave_size)


@pytest.mark.parametrize("seed", range(10))
def test_the_fuzzers_programs(seed):
    program = generate(seed, "hlsl", is_portable=False)
    subject = Subject("program.hlsl", program.text, "hlsl", ("-T", "cs_6_6", *program.flags))
    module = subject.compilation(None).read(subject.file())
    runner = runner_for(module)
    for variant in range(2):
        seen = []
        for engine in ("reference", "jit"):
            case = program.case(module, variant, (4, 8, 32, 16)[seed % 4])
            runner.run(case, engine)
            buffers = [
                buffer_of(each) for bound in case.resources.values() for each in bound.values()
            ]
            seen.append([bytes(buffer.data) for buffer in buffers if buffer is not None])
        assert seen[0] == seen[1]


INTEGERS = [0, 1, 2, 7, 31, 32, 65, 0x7FFF, 0x8000, 2**31 - 1, 2**31, 2**53 + 1, 2**63, -2, -1]
REALS = [0.0, -0.0, 1.0, -1.0, 0.3, 2.5, -3.5, 1 + 2**-11 + 2**-30, 1e-40, 7e4, 3e9, -1e19]
REALS += [np.inf, -np.inf, np.nan]
WIDTHS = {"i": (8, 16, 32, 64), "f": (16, 32, 64)}


def dtype(type):
    return np.dtype(f"{type[0].replace('i', 'u')}{int(type[1:]) // 8}")


def operand_pairs(type):
    if type[0] == "i":
        values = np.array([number % 2**64 for number in INTEGERS], np.uint64)
    else:
        values = np.array(REALS)
    with np.errstate(over="ignore"):
        return np.array(list(itertools.product(values, repeat=2))).astype(dtype(type))


def uses(type):
    """The op, operands and result type of each use of the table's arithmetic on `type`."""
    classes = ("float", "number") if type[0] == "f" else ("int", "bits", "number")
    for info in [info for info in ops.TABLE.values() if info.evaluate is not None]:
        operands, result = info.signature.split(":")[-1].split("->")
        first, result = info.signature.replace(":", " ").split()[0], result.strip()
        if first != type and first not in classes:
            continue
        names = ", ".join(["%a", "%b", "%b", "%a"][: len(operands.split())])
        if info is ops.BITCAST:
            targets = [] if type == "i8" else ["if"[type[0] == "i"] + type[1:]]
        elif info.flags & ops.CONVERTS:
            targets = [f"{result[0]}{bits}" for bits in WIDTHS[result[0]]]
            if info in (ops.TRUNC, ops.ZEXT, ops.SEXT):
                wider = info is not ops.TRUNC
                targets = [t for t in targets if (int(t[1:]) > int(type[1:])) == wider]
        else:
            targets = [type if result == "T" else result]
        is_conversion = info.flags & ops.CONVERTS
        yield from [(info.name, names, t) for t in targets if t != type or not is_conversion]


def scalar(type):
    return type.replace("i", "u")


@pytest.mark.parametrize("index", ["thread_id", "group_id"])  # as vectors, and as scalars
@pytest.mark.parametrize(
    ("type", "flushes"),
    [(f"{kind}{bits}", False) for kind in WIDTHS for bits in WIDTHS[kind]] + [("f32", True)],
)
def test_arithmetic_on_hard_operands(type, flushes, index):
    pairs, cases = operand_pairs(type), list(uses(type))
    stored = ["i32" if result == "bool" else result for _, _, result in cases]
    lines = [f"%t: i32 = load @id[0]\n%a: {type}, %b: {type} = load @In[%t]"]
    declarations = [f"storage @In: array<{scalar(type)}x2 stride={2 * pairs.itemsize}>"]
    for n, ((name, operands, result), kept) in enumerate(zip(cases, stored, strict=True)):
        stride = dtype(kept).itemsize
        declarations.append(f"storage @O{n}: array<{scalar(kept)} stride={stride}> writable")
        lines.append(f"%r{n}: {result} = {name} {operands}")
        lines += [f"%w{n}: i32 = zext %r{n}"] * (result == "bool")
        lines.append(f"store @O{n}[%t], %{'w' if result == 'bool' else 'r'}{n}")
    bound = [f"{d} binding=(0, {n}) register=(0, {n})" for n, d in enumerate(declarations)]
    width = len(pairs) if index == "thread_id" else 1
    header = ["wir 1", f"module compute @main group_size=({width}, 1, 1)"]
    text = [*header, f"input @id: u32x3 builtin={index}", *bound, "function @main() {", *lines]
    module = parse_module(Source("ops.wir", "\n".join([*text, "return", "}"])))
    seen = {}
    for engine in ("reference", "jit"):
        dispatch = Dispatch(4)
        dispatch.groups, dispatch.flushes_denormals = (len(pairs) // width, 1, 1), flushes
        seen[engine] = [np.zeros(len(pairs), dtype(kept)) for kept in stored]
        for variable, array in zip(module.variables[1:], [pairs, *seen[engine]], strict=True):
            dispatch.bind(variable, Buffer(array.data))
        Runner(module).run(dispatch, engine)
    for case, expected, found in zip(cases, seen["reference"], seen["jit"], strict=True):
        bits = f"u{found.itemsize}"
        differs = (found.view(bits) != expected.view(bits)) & (
            (found == found) | (expected == expected)
        )
        assert not differs.any(), (case, pairs[differs], expected[differs], found[differs])
