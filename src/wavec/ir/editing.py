"""Walking and changing functions.

Values have no use lists. To replace one, call `replace`, and then `update_operands` on each
later op as a walk reaches it, or `apply_replacements` once at the end.
"""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.nodes import Call, Construct, Jump, Op, Print, Region, Result, Value
from wavec.ir.types import VOID


def replace(old: Value, new: Value) -> None:
    """Make every use of `old` mean `new`, which takes over the name if it has none."""
    assert old is not new and isinstance(old, (Op, Result)), "constants and variables are shared"
    old.replacement = new
    if not new.name and isinstance(new, (Op, Result)):
        new.name = old.name


def resolve(value: Value) -> Value:
    replacement = value.replacement
    while replacement is not None:
        value = replacement
        replacement = value.replacement
    return value


def update_operands(op: Op) -> None:
    args = op.args
    for index in range(len(args)):
        if args[index].replacement is not None:
            args[index] = resolve(args[index])


def apply_replacements(construct: Construct) -> None:
    for region in construct.regions:
        for op in region.ops:
            update_operands(op)
            if isinstance(op, Construct):
                apply_replacements(op)


def walk(construct: Construct) -> list[Op]:
    """Every op inside, in the order of the text: a construct comes before its contents."""
    found: list[Op] = []
    _collect(construct, found)
    return found


def _collect(construct: Construct, found: list[Op]) -> None:
    for region in construct.regions:
        for op in region.ops:
            found.append(op)
            if isinstance(op, Construct):
                _collect(op, found)


def jumps_by_target(construct: Construct) -> dict[Construct, list[Jump]]:
    """The exits and continues inside, in one walk."""
    jumps: dict[Construct, list[Jump]] = {}
    _collect_jumps(construct, jumps)
    return jumps


def _collect_jumps(construct: Construct, jumps: dict[Construct, list[Jump]]) -> None:
    for region in construct.regions:
        for op in region.ops:
            if isinstance(op, Construct):
                _collect_jumps(op, jumps)
            elif isinstance(op, Jump):
                jumps.setdefault(op.target, []).append(op)


def truncate_dead_tails(construct: Construct) -> None:
    """Cut each region after its first terminator, or its first construct that nobody exits.

    A cut can remove the only exit of an outer construct, and then that one's tail goes too.
    """
    _truncate(construct, set())


def _truncate(construct: Construct, exited: set[Construct]) -> None:
    for region in construct.regions:
        for index, op in enumerate(region.ops):
            if not op.info.flags & ops.CONTROL:
                continue
            if isinstance(op, Construct):
                _truncate(op, exited)
                if op in exited:
                    continue
            elif isinstance(op, Jump) and op.info is ops.EXIT:
                exited.add(op.target)
            del region.ops[index + 1 :]
            break


class Cloner:
    """Copies ops. `values` and `targets` map the old to the new; what they lack is kept."""

    def __init__(self) -> None:
        self.values: dict[Value, Value] = {}
        self.targets: dict[Construct, Construct] = {}

    def value(self, old: Value) -> Value:
        old = resolve(old)
        return self.values.get(old, old)

    def region(self, old: Region) -> Region:
        new = Region(old.name)
        new.ops = [self.op(op) for op in old.ops]
        return new

    def op(self, old: Op) -> Op:
        args = [self.value(arg) for arg in old.args]
        new: Op
        if isinstance(old, Construct):
            new = self._construct(old, args)
        elif isinstance(old, Jump):
            new = Jump(old.info, self.targets.get(old.target, old.target), args, old.location)
        elif isinstance(old, Call):
            new = Call(old.callee, args, old.location)
        elif isinstance(old, Print):
            new = Print(old.format, args, old.location)
        else:
            new = Op(old.info, old.type, args, old.location)
        new.name = old.name
        new.flags = old.flags
        new.imm = old.imm
        if old.type is not VOID:
            self.values[old] = new
        for result in old.results:
            self.values[result] = new.add_result(result.type, result.name)
        return new

    def _construct(self, old: Construct, args: list[Value]) -> Construct:
        new = self.targets[old] = Construct(old.info, args, old.location)
        new.cases = [list(case) for case in old.cases]
        new.hint = old.hint
        for param in old.params:
            copy = self.values[param] = Result(param.type, param.name, new)
            new.params.append(copy)
        new.regions = [self.region(region) for region in old.regions]
        return new
