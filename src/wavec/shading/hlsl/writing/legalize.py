"""Lowers a module to what HLSL can say."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.access import (
    accessed_type,
    accessed_variable,
    byte_address,
    image_of,
    path_operands,
    used_variables,
)
from wavec.ir.images import image_operands
from wavec.ir.layout import ArrayType, MatrixType, MemoryType, RawType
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
from wavec.ir.nodes import Op, Value, constant, word
from wavec.ir.ssa import SsaBuilder
from wavec.ir.types import BOOL, F64, I32
from wavec.passes import expand_math, expand_waves
from wavec.passes import expand_ops as expand
from wavec.passes.lower_to_words import lower_to_words, offset_of
from wavec.passes.lowering import Lowering
from wavec.passes.pipelines import optimize
from wavec.shading.core import packing
from wavec.shading.hlsl.writing.printer import HlslPrinter
from wavec.shading.printing import expansions, layouts, varyings
from wavec.shading.printing.document import buffers_of, legalize
from wavec.shading.printing.layouts import Layout, Wrapper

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
    found = _lower_memory(module)
    legalize(module, _expansions(p), p.model >= (6, 0))  # fxc refuses `continue` in a switch
    return found


def _expansions(p: HlslPrinter) -> expand.ExpansionTable:
    table = expansions.common_expansions()
    table[ops.BITCAST] = (expansions.of_64_bits, expansions.bitcast_by_words)
    table[ops.FMA] = (_is_not_double, _unfused)
    table[ops.FREM] = (expand.of_double, expansions.truncated_remainder)
    table[ops.DOT] = (expand.of_double, expand_math.dot_product)
    table[ops.WAVE_REDUCE] = (expand.of_bool, expansions.as_word)
    table[ops.WAVE_PREFIX] = (expansions.lacks_scan, expansions.scan)
    table[ops.WAVE_INCLUSIVE] = (expand.always, expansions.scan)
    table[ops.WAVE_CLUSTER] = (expand.always, expand_waves.lane_by_lane)
    for info in [ops.SHL, ops.LSHR, ops.ASHR]:
        table[info] = (expansions.masks_its_count, expansions.without_count_mask)
    for info in [ops.IMAGE_LOAD, ops.SAMPLE, ops.SAMPLE_LOD]:
        table[info] = (_lacks_channels, _with_default_channels)
    if p.model >= (6, 5) and not p.options.from_vulkan:
        del table[ops.WAVE_MATCH]
        table[ops.WAVE_MULTI_PREFIX] = (_lacks_multi_prefix, expand.wave_multi_prefix)
    return table


def _is_not_double(op: Op) -> bool:
    return op.type is not F64


def _unfused(b: SsaBuilder, op: Op) -> list[Value]:
    """HLSL has `fma` for doubles only. Vulkan and GLSL do not promise one rounding either."""
    return [b.op(ops.FMAD, op.type, list(op.args))]


def _lacks_multi_prefix(op: Op) -> bool:
    is_bitwise = op.info.combiner in (ops.AND, ops.OR, ops.XOR)
    return op.type is BOOL or (expansions.lacks_scan(op) and not is_bitwise)


def _lacks_channels(op: Op) -> bool:
    return image_of(op.args[0]).components < 4 and not image_operands(op).compare


def _with_default_channels(b: SsaBuilder, op: Op) -> list[Value]:
    count, type = image_of(op.args[0]).components, op.results[0].type
    kept = [result.type for result in op.results[:count] + op.results[4:]]
    values = b.image(op.info, image_operands(op), kept)
    for index, value in enumerate(values[:count]):
        value.name = op.results[index].name
    values[count:count] = [constant(type, int(channel == 3)) for channel in range(count, 4)]
    return values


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
    if variable.traits & ANONYMOUS and all(member.offset % 4 == 0 for member in block.members):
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
        return op.info is not ops.COUNTER_ADD and accessed_variable(op) in self.variables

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
