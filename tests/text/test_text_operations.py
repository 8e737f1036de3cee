"""Every pure operation, at every type and with constants in every place, in every language.

Another compiler reads the text. A constant operand is what tests a language's rules for literals.
"""

import itertools
import math

import numpy as np
import pytest
from metal_host import run_kernel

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
    classes = {"int": not type.is_float, "bits": not type.is_float, "float": type.is_float}
    return classes.get(name, name in ("any", "number", type.name))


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
        value = self.emit(result, f"{info.name} {', '.join(args)}")
        if result is F16:
            result, value = F32, self.emit(F32, f"fconvert {value}")
        if result.is_float:
            value = self.emit(INTEGERS[result.bits], f"bitcast {value}")
        if result.bits < 64:
            value = self.emit(I64, f"zext {value}")
        self.lines.append(f"store @Out[{len(self.cases)}], {value}")
        self.cases.append((info, result, numbers, variable, expected))

    @staticmethod
    def is_tame(numbers, result):
        return all(math.isfinite(number) and abs(number) < 100 for number in [*numbers, result])

    def text(self):
        buffer = "array<u64 stride=8> writable binding=(0, {0}) register=(0, {0})"
        return "\n".join([
            "wir 1", "module compute @main group_size=(1, 1, 1)",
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


@pytest.mark.parametrize(
    ("language", "type"), [(x, type) for x in TYPES for type in TYPES[x]], ids=str
)
def test_each_operation(language, type, request, tool, tmp_path):
    program = program_on(type, language)
    text = wavec.loads(program.text(), format="wir").compile(language.split()[0], optimize=0)
    data = {"In": np.array(program.inputs, np.uint64), "Out": np.zeros(len(program.cases), "u8")}
    if language == "msl":
        views = {name: array.data.cast("B") for name, array in data.items()}
        run_kernel(tool("clang-22"), text, views, tmp_path)
    elif language != "glsl":
        flags = ["-T", "cs_6_6", "-HV", "2021", "-enable-16bit-types"]
        format, target = ("dxil", []) if language == "hlsl" else ("spirv", ["-spirv"])
        wavec.loads(request.getfixturevalue("dxc").compile(text, *flags, *target), format).run(data)
    else:
        spirv = tool("glslc")("-fshader-stage=compute", "-", "-o", "-", input=text.encode())
        wavec.loads(spirv, "spirv").run(data)
    mistakes = program.mistakes(data["Out"].tolist())
    assert not mistakes, "; ".join(mistakes)
