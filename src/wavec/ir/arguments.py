"""What the arguments of a kernel mean, on targets whose buffers are only addresses."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.access import variable_of
from wavec.ir.builder import Builder
from wavec.ir.editing import apply_replacements, walk
from wavec.ir.layout import RawType, round_up
from wavec.ir.module import IMAGE, PUSH, STORAGE, UNIFORM, Module, Variable
from wavec.ir.nodes import const_bits, word
from wavec.ir.types import BOOL, I8, REF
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


def parameters_as_buffers(module: Module) -> None:
    """Let a dispatch give the entry's parameters: each name becomes a constant buffer."""
    entry = module.entry
    b = Builder([])
    b.location = entry.body.location
    buffer: Variable | None = None
    for position, parameter in enumerate(entry.params):
        name = parameter.name or f"parameter{position}"
        if buffer is None or buffer.name != name:  # the scalars of one argument share its name
            buffer = Variable(name, UNIFORM, RawType(), b.location)
            module.variables.append(buffer)
        size = (parameter.type.bits + 7) // 8
        offset = round_up(buffer.content.size(), size)
        buffer.content = RawType(offset + size)
        value = b.load(buffer, [word(offset)], I8 if parameter.type is BOOL else parameter.type)[0]
        if parameter.type is BOOL:
            value = b.compare(ops.NE, b.binary_bits(ops.AND, value, 1), const_bits(I8, 0))
        parameter.replacement = value
    if entry.params:
        entry.params = []
        entry.body.regions[0].ops[:0] = b.ops
        apply_replacements(entry.body)
