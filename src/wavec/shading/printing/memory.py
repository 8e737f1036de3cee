"""Lowerings of memory and resources that more than one language needs."""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.access import (
    accessed_type,
    accessed_variable,
    path_indices,
    path_operands,
    variable_of,
)
from wavec.ir.builder import Builder
from wavec.ir.editing import walk
from wavec.ir.images import image_operands
from wavec.ir.layout import (
    SIGNED,
    UNSIGNED,
    ArrayType,
    ImageType,
    Member,
    MemoryType,
    ScalarType,
    StructType,
    VectorType,
    with_leaves,
)
from wavec.ir.module import STORAGE, WRITABLE, Module, Variable
from wavec.ir.nodes import Op, Value, word
from wavec.ir.types import F32, I32, REF
from wavec.passes.lower_float_compare_exchange import lower_float_compare_exchange
from wavec.passes.lowering import Lowering
from wavec.shading.printing.operands import is_image_access


def same_element(builder: Builder, ref: Value, variable: Variable) -> Value:
    """The ref into `variable` that has the index of `ref`."""
    if not isinstance(ref, Op):
        return variable
    handle = builder.emit(ops.HANDLE, REF, [variable, ref.args[1]])
    handle.flags = ref.flags
    return handle


def without_vectors(type: MemoryType) -> MemoryType:
    return with_leaves(type, _as_array)


def _as_array(type: MemoryType) -> MemoryType:
    if isinstance(type, VectorType):
        return ArrayType(type.element, type.count, type.element.size())
    return type


def lower_vectors(module: Module, variables: list[Variable]) -> None:
    """Make each vector in these variables an array, which is aligned as its scalars are."""
    if variables:
        _VectorLowering(variables).run(module)
    for variable in variables:
        variable.content = without_vectors(variable.content)


class _VectorLowering(Lowering):
    def __init__(self, variables: list[Variable]) -> None:
        super().__init__()
        self.variables = set(variables)

    def applies_to(self, op: Op) -> bool:
        moves = op.info is ops.LOAD or op.info is ops.STORE
        if not moves or accessed_variable(op) not in self.variables:
            return False
        return isinstance(accessed_type(op), VectorType)

    def lower(self, op: Op) -> list[Value]:
        b, ref, path = self.builder, op.args[0], path_indices(op)
        for index, value in enumerate(path_operands(op)):
            b.store(ref, [*path, word(index)], [value])
        return [b.load(ref, [*path, word(n)], x.type)[0] for n, x in enumerate(op.results)]


def exchange_floats_as_bits(module: Module) -> None:
    exchanges = [op for op in walk(module.entry.body) if op.info is ops.ATOMIC_COMPARE_EXCHANGE]
    of_floats = [op for op in exchanges if op.type.is_float]
    if of_floats:
        lower_float_compare_exchange(module, of_floats)


def separate_counters(module: Module, owners: list[Variable]) -> list[Variable]:
    """Give the hidden counters of these a buffer each, as Vulkan has it, and return the buffers."""
    lowering = _CounterLowering(module, owners)
    if any(owner.space == STORAGE for owner in owners):
        lowering.run(module)
    return list(lowering.counters.values())


class _CounterLowering(Lowering):
    def __init__(self, module: Module, owners: list[Variable]) -> None:
        super().__init__()
        self.module = module
        self.owners = set(owners)
        self.counters: dict[Variable, Variable] = {}

    def applies_to(self, op: Op) -> bool:
        return op.info is ops.COUNTER_ADD and variable_of(op.args[0]) in self.owners

    def lower(self, op: Op) -> list[Value]:
        owner = variable_of(op.args[0])
        counter = self.counters.get(owner)
        if counter is None:
            content = StructType("Counter", [Member("count", ScalarType(I32, UNSIGNED))])
            counter = Variable(f"{owner.name}_counter", STORAGE, content, owner.location)
            counter.traits, counter.shape, counter.binding = WRITABLE, owner.shape, owner.counter
            self.counters[owner] = counter
            self.module.variables.append(counter)
        ref = same_element(self.builder, op.args[0], counter)
        return [self.builder.atomic(ops.ATOMIC.variants[ops.ADD], ref, [word(0)], [op.args[1]])]


def widen_texels(module: Module) -> None:
    """Make images of 16-bit numbers give and take 32-bit ones. Their formats do not change."""
    narrow: dict[Variable, ImageType] = {}
    for variable in module.variables:
        if isinstance(variable.content, ImageType) and variable.content.element.type.bits < 32:
            narrow[variable] = variable.content
    if narrow:
        _TexelWidening(narrow).run(module)
    for image in narrow.values():
        image.element = ScalarType(F32 if image.element.type.is_float else I32, image.element.kind)


class _TexelWidening(Lowering):
    def __init__(self, images: dict[Variable, ImageType]) -> None:
        super().__init__()
        self.images = images

    def applies_to(self, op: Op) -> bool:
        return is_image_access(op) and variable_of(op.args[0]) in self.images

    def lower(self, op: Op) -> list[Value]:
        b, parts = self.builder, image_operands(op)
        element = self.images[variable_of(parts.image)].element
        wide = F32 if element.type.is_float else I32
        widen = ops.FCONVERT if wide is F32 else ops.SEXT if element.kind == SIGNED else ops.ZEXT
        parts.texel = [b.convert(widen, wide, value) for value in parts.texel]
        types = [result.type for result in op.results]
        results = b.image(op.info, parts, [wide if x is element.type else x for x in types])
        narrow = ops.FCONVERT if wide is F32 else ops.TRUNC
        return [b.convert(narrow, types[index], value) for index, value in enumerate(results)]


def compared_images(module: Module) -> set[Variable]:
    accesses = [op for op in walk(module.entry.body) if is_image_access(op)]
    return {variable_of(op.args[0]) for op in accesses if image_operands(op).compare}


def atomic_targets(module: Module) -> set[Variable]:
    both = ops.READS | ops.WRITES
    atomics = [op for op in walk(module.entry.body) if op.info.flags & both == both]
    return {variable_of(op.args[0]) for op in atomics if op.info is not ops.CALL}


def effects_on_variables(module: Module) -> dict[Variable, int]:
    """For each variable that is accessed, the effects of all its accesses."""
    effects: dict[Variable, int] = {}
    for op in walk(module.entry.body):
        variable = accessed_variable(op)
        if variable is not None:
            effects[variable] = effects.get(variable, 0) | op.info.flags
    return effects
