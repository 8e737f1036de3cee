"""Reads one instruction of a block, and checks the ops that it became."""

from __future__ import annotations

import re
from typing import Final

from wavec.ir.nodes import PRECISE, Print
from wavec.spirv import enums as e
from wavec.spirv import opcodes as o
from wavec.spirv.reading import arithmetic, composites, constants, images, memory, waves
from wavec.spirv.reading.context import Context, Expression, Statement
from wavec.spirv.reading.entities import Text
from wavec.spirv.reading.glsl_math import read_glsl_instruction
from wavec.spirv.reading.specialized import assign, read_specialized
from wavec.spirv.reading.variables import local_variable, pointee
from wavec.support.source import RecordedLocation

_DEBUG_INFO: Final = "NonSemantic.Shader.DebugInfo.100"
_DEBUG_SOURCE: Final = 35
_DEBUG_LINE: Final = 103
# What the optimizer assumes of an op that is not precise: NotNaN, NotInf, NSZ, AllowRecip,
# AllowContract and AllowReassoc.
_FAST_MATH: Final = 0x3000F
_IGNORED_SETS: Final = ("NonSemantic.", "OpenCL.DebugInfo.100", "DebugInfo")


def read_instruction(c: Context) -> None:
    opcode, builder = c.instruction.opcode, c.builder
    c.charge(1)
    start = len(builder.ops)
    builder.flags = c.flags
    if (opcode in _EXPRESSIONS or opcode == o.ExtInst) and _is_precise(c, c.literal(1)):
        builder.flags |= PRECISE
    if not read_specialized(c):
        if opcode in _EXPRESSIONS:
            c.define(_EXPRESSIONS[opcode](c))
        elif opcode in _STATEMENTS:
            _STATEMENTS[opcode](c)
        else:
            raise c.error("this instruction is not supported")
    c.check_ops(builder.ops[start:])


def _is_precise(c: Context, id: int) -> bool:
    liberties = c.decoration(e.DecorationFPFastMathMode, id, absent=_FAST_MATH)
    return liberties & _FAST_MATH != _FAST_MATH or c.has(e.DecorationNoContraction, id)


def _variable(c: Context) -> None:
    pointer = c.entities[c.literal(1)] = local_variable(c, pointee(c))
    if c.operand_count() > 3:
        assign(c, pointer, 3)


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
