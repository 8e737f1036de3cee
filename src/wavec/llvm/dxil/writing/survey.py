"""One walk over a flattened function, for what must be known before any of it is written."""

from __future__ import annotations

from typing import Final

from wavec.cfg.graph import Graph
from wavec.ir import ops, types
from wavec.ir.access import variable_of
from wavec.ir.images import image_operands
from wavec.ir.module import OUTPUT, Variable
from wavec.ir.nodes import Op, Result, Value

_USUAL_WIDTHS: Final = 1 | 32  # each width is a bit of its own


class Survey:
    def __init__(self, flat: Graph) -> None:
        self.used: set[Value] = set(flat.aliases.values())  # results of ops, and variables
        self.counted: set[Variable] = set()
        self.comparing: set[Variable] = set()  # samplers, and images that carry one
        self.accessed_outputs: list[Op] = []
        self.kinds = [False] * len(ops.TABLE)  # by code, whether the function has such an op
        # The first op on a type whose width is neither 1 nor 32 bits.
        self.unusual_width: Op | None = None
        for block in flat.blocks:
            for phi in block.phis:
                self.used.update(phi.values)
            self.used.update(block.operands)
            for op in block.ops:
                self._note(op)

    def has(self, info: ops.OpInfo) -> bool:
        return self.kinds[info.code]

    def may_need_expansion(self) -> bool:
        rare = (ops.UMULHI, ops.SMULHI, ops.QUAD_ANY, ops.QUAD_ALL)
        return self.unusual_width is not None or any(self.has(info) for info in rare)

    def _note(self, op: Op) -> None:
        bits = op.type.bits
        for arg in op.args:
            bits |= arg.type.bits
            if isinstance(arg, (Result, Variable)):
                self.used.add(arg)
        info = op.info
        self.kinds[info.code] = True
        if info.flags & ops.IMPURE:
            for result in op.results:
                bits |= result.type.bits
            if op.args and op.args[0].type is types.REF:
                self._note_access(op, variable_of(op.args[0]))
        if bits & ~_USUAL_WIDTHS and self.unusual_width is None:
            self.unusual_width = op

    def _note_access(self, op: Op, variable: Variable) -> None:
        info = op.info
        if variable.space == OUTPUT:
            self.accessed_outputs.append(op)
        elif info is ops.COUNTER_ADD:
            self.counted.add(variable)
        elif info is ops.SAMPLE or info is ops.SAMPLE_LOD or info is ops.GATHER:
            operands = image_operands(op)
            if operands.compare:
                self.comparing.add(
                    variable_of(operands.sampler[0]) if operands.sampler else variable
                )
