"""Accesses to a resource that is chosen at run time become a switch over the candidates.

No target can select between bindings, and the IR cannot either. Until this runs, the first
operand of such a `handle` is the number of a variable.
"""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.editing import Cloner, apply_replacements, replace
from wavec.ir.module import Variable
from wavec.ir.nodes import Const, Construct, Jump, Op, Region, Result, Value
from wavec.ir.types import REF
from wavec.shading.core.builder import ShaderBuilder
from wavec.shading.core.origins import Origins
from wavec.support.diagnostics import error_at


def resolve_resource_choices(b: ShaderBuilder) -> None:
    body = b.module.entry.body
    origins = Origins(body)
    possible: dict[Value, list[tuple[int, Variable]]] = {}
    for handle, type in b.choices.items():
        possible[handle] = []
        for number in sorted(_constants_behind(handle.args[0], origins)):
            variable = b.resource_variable(number, type)
            if variable is not None:
                possible[handle].append((number, variable))
        if not possible[handle]:
            raise error_at(handle.location, "use of a resource that was never initialized")
    _rewrite(body, possible)
    apply_replacements(body)


def _constants_behind(number: Value, origins: Origins) -> set[int]:
    found: set[int] = set()
    seen: set[Value] = set()
    pending = [number]
    while pending:
        value = pending.pop()
        if value in seen:
            continue
        seen.add(value)
        if isinstance(value, Const):
            found.add(value.bits)
        elif isinstance(value, Result):
            pending += origins.of(value)
        elif isinstance(value, Op) and value.info is ops.SELECT:
            pending += value.args[1:]
    return found


def _rewrite(construct: Construct, possible: dict[Value, list[tuple[int, Variable]]]) -> None:
    for region in construct.regions:
        rewritten: list[Op] = []
        for op in region.ops:
            if isinstance(op, Construct):
                _rewrite(op, possible)
            if op not in possible:
                rewritten.append(_dispatch(op, possible))
        region.ops = rewritten


def _dispatch(op: Op, possible: dict[Value, list[tuple[int, Variable]]]) -> Op:
    """`op`, or a switch with a copy of it for each candidate of its first chosen resource."""
    chosen = [arg for arg in op.args if arg.type is REF and arg in possible]
    if not chosen:
        return op
    handle = chosen[0]
    assert isinstance(handle, Op)
    switch = Construct(ops.SWITCH, [handle.args[0]], op.location)
    switch.cases = [[number] for number, _ in possible[handle][:-1]]
    for _, variable in possible[handle]:
        region, cloner = Region(), Cloner()
        cloner.values[handle] = variable
        if variable.shape:
            element = Op(ops.HANDLE, REF, [variable, handle.args[1]], handle.location)
            element.flags = handle.flags
            region.ops.append(element)
            cloner.values[handle] = element
        copy = _dispatch(cloner.op(op), possible)
        region.ops += [copy, Jump(ops.EXIT, switch, copy.values(), op.location)]
        switch.regions.append(region)
    for value in op.values():
        replace(value, switch.add_result(value.type))
    return switch
