"""inline: replaces each call by a copy of its callee.

Legality: the copy keeps the callee's block, which its returns exit, so the lanes that made the
call rejoin after it as they did before.
"""

from __future__ import annotations

from wavec.ir.editing import Cloner, apply_replacements, replace, truncate_dead_tails, walk
from wavec.ir.module import Module
from wavec.ir.nodes import Call, Construct, Function
from wavec.support.diagnostics import fatal_at
from wavec.support.limits import MAX_CALL_DEPTH, MAX_OPS, MAX_REGION_DEPTH


def inline(module: Module) -> None:
    for function in module.functions:
        _Inliner(function).expand(function.body, 1)
        apply_replacements(function.body)
        truncate_dead_tails(function.body)


def globaldce(module: Module) -> None:
    """Drop the functions that the entry point does not reach."""
    reached = {module.entry}
    pending = [module.entry]
    while pending:
        for op in walk(pending.pop().body):
            if isinstance(op, Call) and op.callee not in reached:
                reached.add(op.callee)
                pending.append(op.callee)
    module.functions = [function for function in module.functions if function in reached]


class _Inliner:
    def __init__(self, function: Function) -> None:
        self.callers = [function]
        self.size = 0

    def expand(self, construct: Construct, depth: int) -> None:
        if depth > MAX_REGION_DEPTH:
            message = f"control flow nests deeper than the limit of {MAX_REGION_DEPTH}"
            raise fatal_at(construct.location, message)
        for region in construct.regions:
            self.size += len(region.ops)
            for index, op in enumerate(region.ops):
                if isinstance(op, Construct):
                    self.expand(op, depth + 1)
                elif isinstance(op, Call) and not op.callee.is_declaration():
                    region.ops[index] = self.copy(op, depth)

    def copy(self, call: Call, depth: int) -> Construct:
        callee = call.callee
        if callee in self.callers:
            raise fatal_at(call.location, f"the call of '{callee.name}' is recursive")
        if len(self.callers) > MAX_CALL_DEPTH:
            raise fatal_at(call.location, f"calls nest deeper than the limit of {MAX_CALL_DEPTH}")
        if self.size > MAX_OPS:
            raise fatal_at(call.location, f"the shader exceeds the limit of {MAX_OPS} operations")
        cloner = Cloner()
        for index, param in enumerate(callee.params):
            cloner.values[param] = call.args[index]
        block = cloner.op(callee.body)
        assert isinstance(block, Construct)
        block.location = call.location
        for index, result in enumerate(call.results):
            replace(result, block.results[index])
        self.callers.append(callee)
        self.expand(block, depth + 1)
        self.callers.pop()
        return block
