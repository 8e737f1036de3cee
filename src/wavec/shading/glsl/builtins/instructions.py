"""`spirv_instruction` prototypes. Only an instruction whose meaning is known can be compiled."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.nodes import Value
from wavec.shading.core import tree
from wavec.shading.core.builder import ShaderBuilder
from wavec.shading.core.types import FLOAT16, FLOAT32
from wavec.shading.glsl.sema.context import Context
from wavec.shading.glsl.sema.symbols import Routine
from wavec.shading.syntax_tree import Attribute
from wavec.support.diagnostics import error_at

_MIXED_DOT: Final = 6916  # OpFDot2MixAcc32VALVE of SPV_VALVE_mixed_float_dot_product
_MIXED_DOT_TYPES: Final = [FLOAT32.type, FLOAT16.vector(2), FLOAT16.vector(2), FLOAT32.type]


class _MixedDot(tree.Operation):
    """The extension widens the factors, and leaves the order and precision of the sums open."""

    def apply(self, b: ShaderBuilder, call: tree.Builtin, args: list[list[Value]]) -> list[Value]:
        total = args[2][0]
        for n in range(2):
            x, y = b.cast(args[0][n], FLOAT16, FLOAT32), b.cast(args[1][n], FLOAT16, FLOAT32)
            total = b.op(ops.FMA, total.type, [x, y, total])
        return [total]


def define(ctx: Context, routine: Routine, instruction: Attribute) -> None:
    """Give a prototype the body that its instruction stands for."""
    location = instruction.location
    if len(instruction.arguments) != 1:
        raise error_at(location, "a SPIR-V instruction needs one 'id'")
    number = ctx.integer(ctx.value(instruction.arguments[0]), "an instruction's id")
    types = [routine.result, *[param.type for param in routine.params]]
    if number != _MIXED_DOT or types != _MIXED_DOT_TYPES:
        message = f"the SPIR-V instruction {number} is not supported, or not with these types"
        routine.refusal = error_at(location, message)
        return
    args: list[tree.Expr] = [tree.VarRef(param, location) for param in routine.params]
    value = tree.Builtin(routine.result, location, _MixedDot(), args, True)
    routine.body = [tree.Return(location, value)]
