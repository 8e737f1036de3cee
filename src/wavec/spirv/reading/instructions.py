"""Reads one instruction of a block, and checks the ops that it became."""

from __future__ import annotations

import re
from typing import Final

from wavec.ir.module import PRIVATE
from wavec.ir.nodes import PRECISE, Print
from wavec.ir.signatures import check_signature
from wavec.spirv import enums as e
from wavec.spirv import opcodes as o
from wavec.spirv.reading import arithmetic, composites, constants, images, memory, waves
from wavec.spirv.reading.context import Context, Expression, Statement
from wavec.spirv.reading.entities import Pointer, Text
from wavec.spirv.reading.glsl_math import read_glsl_instruction
from wavec.spirv.reading.variables import list_variable, plain_variable, pointee
from wavec.support.diagnostics import CompileError
from wavec.support.source import RecordedLocation

_DEBUG_INFO: Final = "NonSemantic.Shader.DebugInfo.100"
_DEBUG_SOURCE: Final = 35
_DEBUG_LINE: Final = 103
_IGNORED_SETS: Final = ("NonSemantic.", "OpenCL.DebugInfo.100", "DebugInfo")


def read_instruction(c: Context) -> None:
    opcode, builder = c.instruction.opcode, c.builder
    c.charge(1)
    start = len(builder.ops)
    builder.flags = c.flags
    if c.operand_count() > 1 and c.has(e.DecorationNoContraction, c.literal(1)):
        builder.flags |= PRECISE if opcode not in _STATEMENTS or opcode == o.ExtInst else 0
    if opcode in _EXPRESSIONS:
        c.define(_EXPRESSIONS[opcode](c))
    elif opcode in _STATEMENTS:
        _STATEMENTS[opcode](c)
    else:
        raise c.error("this instruction is not supported")
    try:
        for op in builder.ops[start:]:
            check_signature(op)
    except CompileError as error:
        raise c.restated(error) from None


def _variable(c: Context) -> None:
    type, id = pointee(c), c.literal(1)
    place = list_variable(c, plain_variable(c, c.name(id) or f"_{id}", PRIVATE, type))
    pointer = c.entities[id] = Pointer(place, type, [])
    if c.operand_count() > 3:
        memory.store_through(c, pointer, c.scalars(3))


def read_line(c: Context) -> None:
    if c.instruction.opcode == o.Line:
        c.builder.location = RecordedLocation(c.text(0), c.literal(1), c.literal(2))
    else:
        c.builder.location = c.module.entry.body.location


def read_extended(c: Context) -> None:
    name, number = c.text(2), c.literal(3)
    if name == "GLSL.std.450" and c.in_function:
        c.define(read_glsl_instruction(c))
    elif name == "NonSemantic.DebugPrintf" and c.in_function:
        args = [scalar for index in range(5, c.operand_count()) for scalar in c.scalars(index)]
        format = re.sub(r"%%|(%[\d.]*)v([2-4])(l?[a-zA-Z])", _for_each_component, c.text(4))
        c.builder.append(Print(format, args, c.builder.location))
    elif name == _DEBUG_INFO and number == _DEBUG_SOURCE:
        c.entities[c.literal(1)] = Text(c.text(4))
    elif name == _DEBUG_INFO and number == _DEBUG_LINE:
        c.builder.location = RecordedLocation(c.text(4), c.constant(5), c.constant(7))
    elif not name.startswith(_IGNORED_SETS):
        raise c.error(f"the instruction set {name!r} is not supported")


def _for_each_component(match: re.Match[str]) -> str:
    return ", ".join([match[1] + match[3]] * int(match[2])) if match[1] else match[0]


def _nothing(c: Context) -> None:
    """A hint; or the bounds of an interlock, for which the IR orders the whole shader."""


_EXPRESSIONS: Final[dict[int, Expression]] = {
    **arithmetic.EXPRESSIONS,
    **composites.EXPRESSIONS,
    **images.EXPRESSIONS,
    **memory.EXPRESSIONS,
    **waves.EXPRESSIONS,
    o.Undef: constants.undefined,
}
_STATEMENTS: Final[dict[int, Statement]] = {
    **images.STATEMENTS,
    **memory.STATEMENTS,
    **waves.STATEMENTS,
    o.Variable: _variable,
    o.Line: read_line,
    o.NoLine: read_line,
    o.ExtInst: read_extended,
    o.ExtInstWithForwardRefsKHR: _nothing,
    o.Nop: _nothing,
    o.AssumeTrueKHR: _nothing,
    o.BeginInvocationInterlockEXT: _nothing,
    o.EndInvocationInterlockEXT: _nothing,
}
