"""Writes the operations that depend on their operands alone."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.nodes import PRECISE, Const, Op, constant
from wavec.ir.types import BOOL, F32, I32
from wavec.spirv import enums as e
from wavec.spirv import glsl_std as g
from wavec.spirv import opcodes as o
from wavec.spirv.vocabulary import BOOLEAN_INSTRUCTIONS, GLSL_INSTRUCTIONS, INSTRUCTIONS
from wavec.spirv.writing.emitter import Emitter
from wavec.spirv.writing.narrow_types import operands_of, signed_id

_CONTRACTIBLE: Final = {ops.FADD, ops.FSUB, ops.FMUL, ops.FDIV, ops.FREM, ops.FMAD, ops.DOT}


def emit_arithmetic(out: Emitter, op: Op) -> int:
    result = _instruction(out, op)
    if op.info is ops.FMA or (op.flags & PRECISE and op.info in _CONTRACTIBLE):
        out.assembler.decorate(result, e.DecorationNoContraction)
    return result


def _instruction(out: Emitter, op: Op) -> int:
    asm = out.assembler
    info, args = op.info, op.args
    type = asm.scalar(op.type)
    if info is ops.XOR:
        mask = args[1]
        if isinstance(mask, Const) and mask.bits == op.type.mask:
            return asm.op(o.LogicalNot if op.type is BOOL else o.Not, type, [out.id(args[0])])
    if info is ops.FCONVERT and op.type is args[0].type:
        return out.id(args[0])
    if info is ops.SMIN or info is ops.SMAX:
        operands = [signed_id(out, value) for value in args]
        result = asm.glsl(GLSL_INSTRUCTIONS[info], asm.scalar(op.type, True), operands)
        return asm.op(o.Bitcast, type, [result])
    opcode = INSTRUCTIONS.get(info, 0)
    if opcode:
        if args[0].type is BOOL:
            opcode = BOOLEAN_INSTRUCTIONS.get(info, opcode)
        return asm.op(opcode, type, operands_of(out, op))
    instruction = GLSL_INSTRUCTIONS.get(info, 0)
    if instruction:
        return asm.glsl(instruction, type, out.ids_of(args))
    if info is ops.DOT:
        half = len(args) // 2
        return asm.op(o.Dot, type, [out.pack(args[:half]), out.pack(args[half:])])
    if info is ops.SATURATE:
        bounds = out.ids_of([constant(op.type, 0), constant(op.type, 1)])
        return asm.glsl(g.NClamp, type, [out.id(args[0]), *bounds])
    if info is ops.UMULHI or info is ops.SMULHI:
        opcode = o.UMulExtended if info is ops.UMULHI else o.SMulExtended
        product = asm.op(opcode, asm.declare(o.TypeStruct, 0, [type, type]), out.ids_of(args))
        return asm.op(o.CompositeExtract, type, [product, 1])
    if info is ops.PACK_HALF:
        return asm.glsl(g.PackHalf2x16, type, [out.pack([args[0], constant(F32, 0)])])
    if info is ops.UNPACK_HALF:
        halves = asm.glsl(g.UnpackHalf2x16, asm.vector(type, 2), out.ids_of(args))
        return asm.op(o.CompositeExtract, type, [halves, 0])
    if info is ops.MAKE_DOUBLE:
        return asm.op(o.Bitcast, type, [out.pack(args)])
    assert info is ops.DOUBLE_LOW or info is ops.DOUBLE_HIGH, f"{info.name} has no instruction"
    words = asm.op(o.Bitcast, asm.vector(asm.scalar(I32), 2), out.ids_of(args))
    return asm.op(o.CompositeExtract, type, [words, int(info is ops.DOUBLE_HIGH)])
