"""What the arguments of a kernel mean, on targets whose buffers are only addresses."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.access import variable_of
from wavec.ir.editing import walk
from wavec.ir.module import IMAGE, PUSH, STORAGE, UNIFORM, Module, Variable
from wavec.ir.types import REF
from wavec.support.diagnostics import error_at

# `Argument.role`. For an array of buffers, the first three are pointers to tables.
BUFFER: Final = "buffer"  # a pointer to it
COUNTER: Final = "counter"  # a pointer to the counter of the buffer in argument `number`
SIZE: Final = "size"  # an i32: the bytes of the buffer in argument `number`
GROUP_COUNT: Final = "group_count"  # an i32: the dispatch's groups along axis `number`
PARAMETER: Final = "parameter"  # one of the entry function's own


class Argument:
    def __init__(self, role: str, number: int = 0, variable: Variable | None = None) -> None:
        self.role = role
        self.number = number
        self.variable = variable  # of a buffer


def kernel_arguments(module: Module, checks_bounds: bool = False) -> list[Argument]:
    """Every buffer; then the counters, sizes and group counts that are used; then parameters."""
    buffers = [v for v in module.variables if v.space in (STORAGE, UNIFORM, PUSH)]
    used: set[tuple[str, Variable]] = set()
    counts_groups = False
    for op in walk(module.entry.body):
        if not op.args or op.args[0].type is not REF:
            continue
        variable = variable_of(op.args[0])
        if variable.space == IMAGE:
            raise error_at(op.location, f"the texture '{variable.name}' is not supported on AMDGPU")
        if op.info is ops.COUNTER_ADD:
            used.add((COUNTER, variable))
        elif variable.varying is not None:
            counts_groups = counts_groups or variable.varying.builtin == "group_count"
        elif op.info is ops.ARRAY_LENGTH or checks_bounds:
            used.add((SIZE, variable))
    found = [Argument(BUFFER, 0, variable) for variable in buffers]
    for role in (COUNTER, SIZE):
        found += [Argument(role, i) for i, buffer in enumerate(buffers) if (role, buffer) in used]
    if counts_groups:
        found += [Argument(GROUP_COUNT, axis) for axis in range(3)]
    return found + [Argument(PARAMETER, i) for i in range(len(module.entry.params))]
