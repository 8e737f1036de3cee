"""dce: removes all that no side effect needs: ops, results, parameters, constructs, variables.

Legality: a construct that holds a live op is live, with every jump to it, so the op keeps the
lanes and the iterations that it had. A loop that parts lanes for a wave operation stays even if
it looks dead, and so does one that may be waiting for another thread. Any other loop is taken
to end.
"""

from __future__ import annotations

from wavec.analysis.aliasing import is_shared, memory_of
from wavec.ir import ops
from wavec.ir.access import variable_of
from wavec.ir.module import CONSTANT, GROUP, PRIVATE, Module, Variable
from wavec.ir.nodes import Construct, Jump, Op, Result, Value
from wavec.passes.simplifycfg import SPECULATION_BUDGET


def dce(module: Module) -> bool:
    """Returns whether what went may have left `simplifycfg` something to do."""
    bodies = [function.body for function in module.functions if not function.is_declaration()]
    liveness = _Liveness(set(bodies))
    for body in bodies:
        liveness.survey(body, None)
        liveness.pending.append(body)
        liveness.pending += body.results
    liveness.propagate()
    for body in bodies:
        liveness.sweep(body)
    module.variables = [v for v in module.variables if v in liveness.live or not _is_internal(v)]
    return liveness.shrank_branch


def _is_internal(variable: Variable) -> bool:
    return variable.space in (PRIVATE, CONSTANT, GROUP)


def _pins_loop(op: Op) -> bool:
    flags = op.info.flags
    if flags & ops.CONVERGENT:
        return not flags & ops.HELPERS
    if op.info is not ops.LOAD and op.info is not ops.IMAGE_LOAD:
        return False
    memory = memory_of(op)
    return memory is not None and is_shared(memory) and variable_of(op.args[0]).is_writable()


class _Liveness:
    """An op is in `live` if it must stay, and a result or a variable if it is read."""

    def __init__(self, bodies: set[Construct]) -> None:
        self.bodies = bodies
        self.live: set[Value] = set()
        self.pending: list[Value] = []
        self.shrank_branch = False
        self.parents: dict[Op, Construct] = {}
        self.jumps: dict[Construct, list[Jump]] = {}
        self.stores: dict[Value, list[Op]] = {}  # which matter only if their variable is read

    def survey(self, construct: Construct, loop: Construct | None) -> None:
        self.jumps[construct] = []
        is_nested = construct not in self.bodies  # a function's body is always live
        if construct.info is ops.LOOP:
            loop = construct
        for region in construct.regions:
            for op in region.ops:
                if is_nested:
                    self.parents[op] = construct
                flags = op.info.flags
                if isinstance(op, Construct):
                    self.survey(op, loop)
                elif isinstance(op, Jump):
                    self.jumps[op.target].append(op)
                elif flags & ops.SIDE_EFFECTS & ~ops.CONTROL:
                    ref = op.args[0] if op.info is ops.STORE else None
                    if isinstance(ref, Variable) and _is_internal(ref):
                        self.stores.setdefault(ref, []).append(op)
                    else:
                        self.pending.append(op)
                elif loop is not None and flags & ops.IMPURE and _pins_loop(op):
                    self.pending.append(loop)

    def propagate(self) -> None:
        pending = self.pending
        while pending:
            value = pending.pop()
            if isinstance(value, Op):
                if value not in self.live:
                    self.live.add(value)
                    self.need_op(value)
            elif isinstance(value, Result):
                if value not in self.live:
                    self.live.add(value)
                    self.need_result(value)
            elif isinstance(value, Variable) and value not in self.live:
                self.live.add(value)
                pending += self.stores.get(value, [])

    def need_op(self, op: Op) -> None:
        pending = self.pending
        parent = self.parents.get(op)
        if parent is not None:
            pending.append(parent)
        if isinstance(op, Construct):
            pending += self.jumps[op]
            for region in op.regions:
                pending.append(region.ops[-1])
        if op.info is not ops.LOOP and not isinstance(op, Jump):
            for arg in op.args:
                pending.append(arg)

    def need_result(self, result: Result) -> None:
        op = result.op
        self.pending.append(op)
        if isinstance(op, Construct):
            is_param = result in op.params
            index = (op.params if is_param else op.results).index(result)
            if is_param:
                self.pending.append(op.args[index])
            for jump in self.jumps[op]:
                if (jump.info is ops.CONTINUE) == is_param:
                    self.pending.append(jump.args[index])

    def sweep(self, construct: Construct) -> None:
        live = self.live
        for region in construct.regions:
            kept = [op for op in region.ops if op in live]
            if len(kept) < len(region.ops) and len(kept) <= SPECULATION_BUDGET + 1:
                self.shrank_branch = True
            region.ops = kept
            for op in region.ops:
                if isinstance(op, Construct):
                    self.sweep(op)
        if live.issuperset(construct.results) and live.issuperset(construct.params):
            return
        self.shrank_branch = True
        for jump in self.jumps[construct]:
            merged = construct.results if jump.info is ops.EXIT else construct.params
            jump.args = [arg for index, arg in enumerate(jump.args) if merged[index] in live]
        if construct.params:
            params = construct.params
            construct.args = [arg for i, arg in enumerate(construct.args) if params[i] in live]
        construct.params = [param for param in construct.params if param in live]
        construct.results = [result for result in construct.results if result in live]
