"""Puts scalar arithmetic back into vectors, where it starts from one and ends in one.

Ops form a group when they do the same thing to components of the same sources. Each then needs
nothing that the first did not, so the whole group can stand where the first one does.
"""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.editing import apply_replacements, walk
from wavec.ir.nodes import Const, Construct, Function, Op, Value
from wavec.ir.types import VOID
from wavec.shading.printing.operands import Bundle, operand_packs, source_of


def bundle_arithmetic(function: Function) -> None:
    bundler = _Bundler()
    bundler.group(function.body)
    for op in walk(function.body):
        for pack in operand_packs(op) if len(op.args) > 2 else []:
            bundler.want(pack)
    for group in reversed(bundler.groups):
        if group[0] in bundler.wanted:
            for position in range(len(group[0].args)):
                bundler.want([member.args[position] for member in group])
    if bundler.wanted:
        bundler.rewrite(function.body)
        apply_replacements(function.body)


def _is_componentwise(op: Op) -> bool:
    info = op.info
    if info.evaluate is None or op.type.bits != 32 or op.args[0].type.bits != 32:
        return False
    return bool(info.flags & ops.CONVERTS) or info.signature.endswith(" T -> T")


class _Bundler:
    def __init__(self) -> None:
        self.groups: list[list[Op]] = []
        self.group_of: dict[Value, list[Op]] = {}
        self.wanted: set[Op] = set()  # the first op of each group that is used as a vector

    def group(self, construct: Construct) -> None:
        for region in construct.regions:
            open_groups: dict[tuple[object, ...], list[Op]] = {}
            for op in region.ops:
                if isinstance(op, Construct):
                    open_groups = {}
                    self.group(op)
                elif _is_componentwise(op):
                    key = (op.info, op.type, op.flags, *[self._source(arg) for arg in op.args])
                    group = open_groups.get(key)
                    if group is None or len(group) == 4:
                        group = open_groups[key] = []
                        self.groups.append(group)
                    group.append(op)
                    self.group_of[op] = group

    def _source(self, value: Value) -> Value | None:
        if isinstance(value, Const):
            return None
        group = self.group_of.get(value)
        return source_of(value) if group is None else group[0]

    def want(self, pack: list[Value]) -> None:
        for index in range(1, len(pack)):
            group = self.group_of.get(pack[index])
            before = pack[index - 1]
            if group and before is not pack[index] and self.group_of.get(before) is group:
                self.wanted.add(group[0])

    def rewrite(self, construct: Construct) -> None:
        for region in construct.regions:
            kept: list[Op] = []
            for op in region.ops:
                group = self.group_of.get(op)
                if group is None or group[0] not in self.wanted:
                    kept.append(op)
                    if isinstance(op, Construct):
                        self.rewrite(op)
                elif group[0] is op:
                    kept.append(_bundle(group))
            region.ops = kept


def _bundle(group: list[Op]) -> Bundle:
    first = group[0]
    args = [member.args[position] for position in range(len(first.args)) for member in group]
    bundle = Bundle(first.info, VOID, args, first.location)
    bundle.flags = first.flags
    for member in group:
        member.replacement = bundle.add_result(member.type, member.name)
    return bundle
