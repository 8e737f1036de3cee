"""specialize: gives each specialization constant a number, for targets that have none."""

from __future__ import annotations

from wavec.ir.editing import walk
from wavec.ir.folding import specialized, specialized_length
from wavec.ir.layout import ArrayType, MemoryType, StructType, scalar_types
from wavec.ir.module import Module, Variable
from wavec.ir.nodes import SpecConstant, SpecExpression, Value, const_bits
from wavec.support.diagnostics import error_at
from wavec.support.limits import MAX_VALUE_SCALARS


def specialize(module: Module, overrides: dict[int, int] | None = None) -> None:
    """`overrides` has bits by specialization id; the rest take their defaults. Nothing is
    folded, so run this before the optimizer."""
    if not module.spec_constants:
        return
    chosen = {} if overrides is None else overrides
    _settle(module.group_size, chosen)
    for variable in module.variables:
        _settle(variable.initializer, chosen)
        default_count = variable.content.scalar_count()
        _settle_lengths(variable.content, chosen)
        if variable.initializer and variable.content.scalar_count() != default_count:
            _clear(variable)
    for function in module.functions:
        for op in walk(function.body):
            _settle(op.args, chosen)
    module.spec_constants = []


def _clear(variable: Variable) -> None:
    """An array whose length is specialized can only be initialized to zero."""
    if variable.content.scalar_count() > MAX_VALUE_SCALARS:
        message = f"'{variable.name}' has more than the limit of {MAX_VALUE_SCALARS} scalars"
        raise error_at(variable.location, message)
    variable.initializer = [const_bits(x.type, 0) for x in scalar_types(variable.content)]


def _settle(values: list[Value], overrides: dict[int, int]) -> None:
    for index, value in enumerate(values):
        if isinstance(value, (SpecConstant, SpecExpression)):
            values[index] = specialized(value, overrides)


def _settle_lengths(type: MemoryType, overrides: dict[int, int]) -> None:
    if isinstance(type, ArrayType):
        if type.spec_length is not None:
            type.length = specialized_length(type.spec_length, overrides)
            type.spec_length = None
        _settle_lengths(type.element, overrides)
    elif isinstance(type, StructType):
        for member in type.members:
            _settle_lengths(member.type, overrides)
