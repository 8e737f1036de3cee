"""Every pure or wave operation, at each type and with constants in each place, in each language.

Another compiler reads the text. A constant operand is what tests a language's rules for literals.
"""

import itertools
import math

import numpy as np
import pytest
from metal_host import FLAGS, as_cpp, run_kernel

import wavec
from wavec.ir import ops
from wavec.ir.nodes import constant
from wavec.ir.numerics import float_from_bits
from wavec.ir.types import BOOL, F16, F32, F64, I8, I16, I32, I64, INTEGERS

TYPES = {
    "hlsl": [I16, I32, I64, F16, F32, F64],
    "hlsl for vulkan": [I16, I32, I64, F16, F32, F64],
    "glsl": [I8, I16, I32, I64, F16, F32, F64],
    "msl": [I8, I16, I32, I64, F16, F32],
}
NAMED = {type.name: type for type in (BOOL, I32, F32, F64)}  # the types that signatures name


def samples(type):
    """Numbers of the type, of which the first few are ordinary."""
    if type is BOOL:
        return [1, 0]
    if not type.is_float:
        return [5, 3, type.mask - 6, type.sign_bit, type.mask // 3]
    too_much_for_half_the_bits = {F16: [], F32: [4097.0], F64: [2.0**30 + 1.5, -1e300, 2.0**53]}
    return [0.75, -2.5, 3.0, math.inf, -0.0, math.nan, 2.0**-24, *too_much_for_half_the_bits[type]]


def is_of_class(type, name):
    classes = {
        "any": True,
        "number": type is not BOOL,
        "bits": not type.is_float,
        "int": not type.is_float and type is not BOOL,
        "float": type.is_float,
    }
    return classes.get(name, name == type.name)


def converts(info, source, result):
    if info is ops.BITCAST:
        return source.bits == result.bits and source is not result
    if info is ops.TRUNC:
        return source.bits > result.bits
    return source.bits < result.bits if info in (ops.ZEXT, ops.SEXT) else source is not result


def signatures(info, type, all_types):
    """The operands' and the result's types, for each way to use the op on this type."""
    kind, _, rest = info.signature.rpartition(": ")
    operands, result = [side.split() for side in rest.split(" -> ")]
    if not is_of_class(type, kind or operands[0]):
        return []
    if info.flags & ops.CONVERTS:
        results = [each for each in all_types if is_of_class(each, result[0])]
        return [([type], each) for each in results if converts(info, type, each)]
    operands = [NAMED.get(name, type) for name in operands if name != "T*"]
    result = NAMED.get(result[0], type)
    return [(operands, result)] if result is BOOL or result in all_types else []


class Program:
    """Stores the bits of each result in a word of `Out`, and reads its operands from `In`."""

    def __init__(self):
        self.lines, self.inputs, self.cases = [], [], []

    def emit(self, type, text):
        self.lines.append(f"%v{len(self.lines)}: {type.name} = {text}")
        return f"%v{len(self.lines) - 1}"

    def operand(self, type, number, is_constant):
        if type is F16 and not is_constant:
            return self.emit(F16, f"fconvert {self.operand(F32, number, False)}")
        bits = constant(type, number).bits
        if is_constant:
            return f"{bits:#x}:{type.name}" if type is not BOOL else str(bool(bits)).lower()
        value = self.emit(I64, f"load @In[{len(self.inputs)}]")
        self.inputs.append(bits)
        if type is BOOL:
            return self.emit(BOOL, f"ne {value}, 0:i64")
        if type.bits < 64:
            value = self.emit(INTEGERS[type.bits], f"trunc {value}")
        return self.emit(type, f"bitcast {value}") if type.is_float else value

    def add(self, info, types, result, numbers, variable):
        extra = [result] if info.flags & ops.CONVERTS else []
        expected = info.evaluate(types[0], *extra, *numbers)
        if expected is None or (info.flags & ops.INEXACT and not self.is_tame(numbers, expected)):
            return
        if info is ops.FMUL and math.isnan(expected):  # `x * 0` is 0 unless it is precise
            return
        args = [self.operand(each, numbers[n], n != variable) for n, each in enumerate(types)]
        stored = self.store(result, f"{info.name} {', '.join(args)}")
        self.cases.append((info, stored, numbers, variable, expected))

    def store(self, type, text, count=1, lane=None):
        """Store an op's first result, and return the type whose bits that has."""
        value = f"%v{len(self.lines)}"
        others = [f", {value}_{n}: {type.name}" for n in range(1, count)]
        self.lines.append(f"{value}: {type.name}{''.join(others)} = {text}")
        if type is F16:
            type, value = F32, self.emit(F32, f"fconvert {value}")
        if type.is_float:
            value = self.emit(INTEGERS[type.bits], f"bitcast {value}")
        if type.bits < 64:
            value = self.emit(I64, f"zext {value}")
        at = len(self.cases)
        at = at if lane is None else self.emit(I32, f"add {lane}, {4 * at}")
        self.lines.append(f"store @Out[{at}], {value}")
        return type

    @staticmethod
    def is_tame(numbers, result):
        return all(math.isfinite(number) and abs(number) < 100 for number in [*numbers, result])

    def text(self, lanes):
        buffer = "array<u64 stride=8> writable binding=(0, {0}) register=(0, {0})"
        return "\n".join([
            "wir 1", f"module compute @main group_size=({lanes}, 1, 1)",
            f"storage @In: {buffer.format(0)}", f"storage @Out: {buffer.format(1)}",
            "function @main() {", *self.lines, "return", "}",
        ])  # fmt: skip

    def mistakes(self, words):
        wrong = []
        for (info, type, numbers, variable, expected), bits in zip(self.cases, words, strict=True):
            found = float_from_bits(type, bits) if type.is_float else bits
            if info.flags & ops.INEXACT and type.is_float:
                is_right = math.isclose(found, expected, rel_tol=4e-3, abs_tol=1e-6)
            else:
                is_right = found == expected or (found != found and expected != expected)
            if not is_right:
                wrong.append(f"{info.name}{numbers} with operand {variable} loaded is {found}")
        return wrong


def program_on(type, language):
    program = Program()
    for info in [info for info in ops.TABLE.values() if info.evaluate is not None]:
        if info is ops.BITCAST and type.bits == 16 and language == "hlsl for vulkan":
            continue  # dxc 1.7 has no `asfloat16` there
        for types, result in signatures(info, type, TYPES[language]):
            for start, variable in itertools.product(
                range(len(samples(type))), [*range(len(types)), None]
            ):
                lists = [samples(each) for each in types]
                if variable is not None or start < 3:
                    numbers = [each[(start + n) % len(each)] for n, each in enumerate(lists)]
                    program.add(info, types, result, numbers, variable)
    return program


def wave_program_on(type, language):
    """Each of four lanes has its own operand, or all have one constant."""
    program = Program()
    lane = program.emit(I32, "lane_index")
    if type is BOOL:
        varying = program.emit(BOOL, f"ne {lane}, 2")
    else:
        varying = program.emit(I32, f"sub {lane}, 1")
        conversion = "s2f" if type.is_float else "trunc" if type.bits < 32 else "sext"
        varying = varying if type is I32 else program.emit(type, f"{conversion} {varying}")
    for info in ops.TABLE.values():
        is_family = bool(info.variants)
        if not info.flags & ops.CONVERGENT or info.flags & ops.DERIVATIVE or is_family:
            continue
        if info.family in (ops.WAVE_MATCH, ops.WAVE_MULTI_PREFIX) and language == "hlsl for vulkan":
            continue  # which dxc 1.7 has only for Direct3D
        kind, _, rest = info.signature.rpartition(": ")
        operands, result = [side.split() for side in rest.split("->")]
        if not operands or info is ops.CALL or not is_of_class(type, kind or operands[0]):
            continue
        for value in varying, program.operand(type, samples(type)[0], True):
            rest = ["2"] if len(operands) == 2 else ["13", "0", "0", "0"][: len(operands) - 1]
            text = f"{info.name} {', '.join([value, *rest])}"
            program.store(NAMED.get(result[0], type), text, len(result), lane)
            program.cases.append(text)
    return program


@pytest.fixture
def recompiled(language, request, tool):
    """`recompiled(shader)` is what dxc or glslc makes of its text."""

    def recompile(shader):
        text = shader.compile(language.split()[0], optimize=0)
        if language == "glsl":
            flags = ["-fshader-stage=compute", "--target-env=vulkan1.2"]
            return wavec.loads(tool("glslc")(*flags, "-", "-o", "-", input=text.encode()), "spirv")
        flags = ["-T", "cs_6_6", "-HV", "2021", "-enable-16bit-types"]
        flags += [] if language == "hlsl" else ["-spirv", "-fspv-target-env=vulkan1.2"]
        binary = request.getfixturevalue("dxc").compile(text, *flags)
        return wavec.loads(binary, "dxil" if language == "hlsl" else "spirv")

    return recompile


CASES = [(language, type) for language, types in TYPES.items() for type in types]


@pytest.mark.parametrize(("language", "type"), CASES, ids=str)
def test_pure_operations(language, type, recompiled, tool, tmp_path):
    program = program_on(type, language)
    shader = wavec.loads(program.text(1), "wir")
    data = {"In": np.array(program.inputs, np.uint64), "Out": np.zeros(len(program.cases), "u8")}
    if language == "msl":
        views = {name: array.data.cast("B") for name, array in data.items()}
        run_kernel(tool("clang-22"), shader.compile("msl", optimize=0), views, tmp_path)
    else:
        recompiled(shader).run(data)
    mistakes = program.mistakes(data["Out"].tolist())
    assert not mistakes, "; ".join(mistakes)


@pytest.mark.parametrize(("language", "type"), [*CASES, *[(x, BOOL) for x in TYPES]], ids=str)
def test_wave_operations(language, type, recompiled, tool):
    program = wave_program_on(type, language)
    shader = wavec.loads(program.text(4), "wir")
    if language == "msl" and type is I64:
        with pytest.raises(wavec.CompileError, match="a wave operation on 64 bits"):
            shader.compile("msl")
    elif language == "msl":
        text = as_cpp(shader.compile("msl", optimize=0))
        tool("clang-22")(*FLAGS, "-fsyntax-only", "-", input=text)
    else:
        expected, found = np.zeros((2, len(program.cases), 4), np.uint64)
        shader.run({"Out": expected}, wave_size=8)
        recompiled(shader).run({"Out": found}, wave_size=8)
        wrong = [program.cases[n] for n in np.flatnonzero((expected != found).any(axis=1))]
        assert not wrong, "; ".join(wrong)
