"""The walk that lowerings share: each op stays, or gives way to what is built for it."""

from __future__ import annotations

from wavec.ir.editing import replace, update_operands
from wavec.ir.module import Module
from wavec.ir.nodes import Construct, Op, Value
from wavec.ir.ssa import SsaBuilder


class Lowering:
    """Subclasses say what replaces an op. What they build is not visited again."""

    def __init__(self) -> None:
        self.builder = SsaBuilder([])
        self._replaced = False

    def applies_to(self, op: Op) -> bool:
        raise NotImplementedError

    def lower(self, op: Op) -> list[Value]:
        """Build the replacement with `self.builder`, and return a value for each of the op's."""
        raise NotImplementedError

    def run(self, module: Module) -> None:
        for function in module.functions:
            self._visit(function.body)

    def _visit(self, construct: Construct) -> None:
        builder = self.builder
        for region in construct.regions:
            kept: list[Op] = []
            for op in region.ops:
                if self._replaced:
                    update_operands(op)
                if isinstance(op, Construct):
                    self._visit(op)
                elif self.applies_to(op):
                    builder.ops = kept
                    builder.location = op.location
                    builder.flags = op.flags
                    values = self.lower(op)
                    for index, old in enumerate(op.values()):
                        replace(old, values[index])
                    self._replaced = True
                    continue
                kept.append(op)
            region.ops = kept
