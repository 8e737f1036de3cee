"""Lowers a module to what HLSL can say."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.access import (
    accessed_type,
    accessed_variable,
    byte_address,
    path_operands,
    used_variables,
)
from wavec.ir.layout import ArrayType, ImageType, MatrixType, MemoryType, RawType
from wavec.ir.module import (
    ANONYMOUS,
    GROUP,
    INPUT,
    OUTPUT,
    PRIVATE,
    PUSH,
    STORAGE,
    UNIFORM,
    Module,
    Variable,
)
from wavec.ir.nodes import Op, Value, word
from wavec.ir.types import I32
from wavec.passes.expand_ops import expand_ops
from wavec.passes.lower_to_words import lower_to_words, offset_of
from wavec.passes.lowering import Lowering
from wavec.passes.pipelines import optimize
from wavec.shading.core import packing
from wavec.shading.hlsl.writing.expansions import compound_expansions, final_expansions
from wavec.shading.hlsl.writing.printer import HlslPrinter
from wavec.shading.printing import layouts, varyings
from wavec.shading.printing.document import buffers_of, legalize
from wavec.shading.printing.layouts import Layout, Wrapper
from wavec.shading.printing.memory import atomic_targets, separate_counters

# An older dxc aligns a struct only as its scalars are.
_OLDER_STD430: Final = packing.Rule(relaxes_members=True)
# Direct3D's rule, and dxc's default for Vulkan.
_CONSTANT_RULES: Final = [packing.CONSTANT_BUFFER, packing.RELAXED_STD140]
_PUSH_RULES: Final = [packing.CONSTANT_BUFFER, packing.RELAXED_STD430, _OLDER_STD430]
_STRUCTURED_RULES: Final = [packing.SCALAR, packing.RELAXED_STD430, _OLDER_STD430]
_LARGEST_STRIDE: Final = 2048


def legalize_for_hlsl(p: HlslPrinter) -> dict[Variable, Layout]:
    module = p.module
    _lower_builtins(p)
    varyings.adjust_position(module, p.options, False)
    for variable in atomic_targets(module):
        if isinstance(variable.content, ImageType):  # HLSL has atomics only on scalar texels
            variable.content.components = 1
    found = _lower_memory(module)
    expand_ops(module, compound_expansions(p.model >= (6, 0)))
    table = final_expansions(p.model >= (6, 5) and not p.options.from_vulkan)
    legalize(module, table, p.model >= (6, 0))  # fxc refuses `continue` in a switch
    return found


def _lower_builtins(p: HlslPrinter) -> None:
    module = p.module
    used = used_variables(module)
    for variable in varyings.with_builtin(module, INPUT, "group_count"):
        if variable in used:
            message = "HLSL has no count of groups, so it is read from a constant buffer"
            p.diagnostics.warning(variable.location, message)
            variable.name, variable.space, variable.varying = "NumWorkgroups", UNIFORM, None
    for space in (INPUT, OUTPUT):
        for builtin in ("clip_distance", "cull_distance"):
            for variable in varyings.with_builtin(module, space, builtin):
                array = variable.content
                if isinstance(array, ArrayType):
                    varyings.stage_through(module, variable, varyings.rows_of(variable))


def _fit(variable: Variable, content: MemoryType) -> Layout | None:
    if isinstance(content, RawType) or layouts.has_straddling_vector(content, {0}):
        return None
    if variable.space == STORAGE:
        if not isinstance(content, ArrayType) or content.stride > _LARGEST_STRIDE:
            return None
        element = content.element
        if isinstance(element, (ArrayType, MatrixType)):
            element = Wrapper(f"{variable.name}_element", "value", element)
        return layouts.fit(ArrayType(element, 0, content.stride), _STRUCTURED_RULES)
    block = layouts.as_block(variable, content)
    if variable.space == PUSH:
        return layouts.fit(block, _PUSH_RULES)
    # `packoffset` counts in words, and dxc takes each component for one.
    if variable.traits & ANONYMOUS and min(layouts.scalar_widths(block), default=32) >= 32:
        return layouts.fit_with_offsets(block, _CONSTANT_RULES)
    return layouts.fit(block, _CONSTANT_RULES)


def _lower_memory(module: Module) -> dict[Variable, Layout]:
    found: dict[Variable, Layout] = {}
    untyped = layouts.fit_buffers(module, buffers_of(module), _fit, found)
    as_bytes = [x for x in untyped if x.space == STORAGE and not isinstance(x.content, RawType)]
    as_rows = [variable for variable in untyped if variable.space != STORAGE]
    own = [x for x in module.variables if x.space in (PRIVATE, GROUP)]
    as_words = [variable for variable in own if isinstance(variable.content, RawType)]
    if not (as_bytes or as_rows or as_words):
        return found
    as_bytes += separate_counters(module, as_bytes)  # which only a structured buffer can have
    _ByteLowering(as_bytes).run(module)
    for variable in as_bytes:
        variable.content = RawType()
    spaces = [variable.space for variable in as_rows]
    for variable in as_rows:
        variable.space = UNIFORM  # push constants are a constant buffer in Direct3D
    lower_to_words(module, as_rows + as_words)
    for index, variable in enumerate(as_rows):
        variable.space = spaces[index]
        variable.traits &= ~ANONYMOUS
    layouts.fit_buffers(module, as_rows, _fit, found)
    optimize(module, "1")
    return found


class _ByteLowering(Lowering):
    """Makes a buffer a byte address buffer."""

    def __init__(self, variables: list[Variable]) -> None:
        super().__init__()
        self.variables = set(variables)

    def applies_to(self, op: Op) -> bool:
        return accessed_variable(op) in self.variables

    def lower(self, op: Op) -> list[Value]:
        b, ref = self.builder, op.args[0]
        address = byte_address(op)
        start, step = offset_of(b, address), address.step
        if op.info is ops.ARRAY_LENGTH:
            array = accessed_type(op)
            assert isinstance(array, ArrayType)
            size = b.binary(ops.SUB, b.emit(ops.ARRAY_LENGTH, I32, [ref]), start)
            return [b.binary_bits(ops.UDIV, size, array.stride)]
        stored = path_operands(op)
        if op.info is not ops.LOAD and op.info is not ops.STORE:
            return [b.emit(op.info, op.type, [ref, start, *stored], 1)]
        moved = stored or op.values()
        type = moved[0].type
        count = len(moved) if step == type.bits // 8 else 1
        loaded: list[Value] = []
        for first in range(0, len(moved), count):
            at = b.binary(ops.ADD, start, word(first * step))
            if stored:
                b.store(ref, [at], stored[first : first + count])
            else:
                loaded += b.load(ref, [at], type, count)
        return loaded
