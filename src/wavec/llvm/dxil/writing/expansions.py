"""The ops that DXIL lacks and a shared expansion provides. Few shaders have any."""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.module import Module
from wavec.passes import expand_math, expand_ops
from wavec.passes.expand_ops import ExpansionTable, always, of_double


def expand_missing_ops(shader: Module) -> None:
    table: ExpansionTable = {
        ops.UMULHI: (always, expand_math.high_product),
        ops.SMULHI: (always, expand_math.high_product),
        ops.DOT: (of_double, expand_math.dot_product),
    }
    for info in ops.TABLE.values():
        if info.flags & ops.DERIVATIVE and not info.flags & ops.MULTI:
            table[info] = (of_double, expand_ops.in_single_precision)
    if shader.shader_model < (6, 7):
        table[ops.QUAD_ANY] = table[ops.QUAD_ALL] = (always, expand_ops.quad_vote)
    expand_ops.expand_ops(shader, table)
