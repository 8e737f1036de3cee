"""Reads pointers, loads, stores, atomics and barriers."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.layout import ImageType, RawType, SamplerType
from wavec.ir.module import COHERENT, STORAGE, Variable
from wavec.ir.nodes import NON_UNIFORM, Const, Value, const_bits, word
from wavec.ir.types import I32, REF, VOID
from wavec.spirv import enums as e
from wavec.spirv import opcodes as o
from wavec.spirv.reading.composites import choose
from wavec.spirv.reading.context import Context, Expression, Statement
from wavec.spirv.reading.entities import Place, Pointer
from wavec.spirv.reading.waves import computed_builtin
from wavec.spirv.vocabulary import ATOMICS

_COMBINERS: Final = {opcode: combiner for combiner, opcode in ATOMICS.items()}
_COHERENT_ACCESS: Final = (
    e.MemoryAccessVolatile | e.MemoryAccessMakePointerAvailable | e.MemoryAccessMakePointerVisible
)
_RELEASES: Final = e.MemorySemanticsRelease | e.MemorySemanticsAcquireRelease
_ACQUIRES: Final = e.MemorySemanticsAcquire | e.MemorySemanticsAcquireRelease
_ANY_ORDERING: Final = -1


class Access:
    """A pointer in the IR's terms."""

    def __init__(self, variable: Variable, ref: Value, indices: list[Value]) -> None:
        self.variable = variable
        self.ref = ref
        self.indices = indices


def _place_of(pointer: Pointer) -> tuple[Place, list[Value]]:
    place, path = pointer.place, pointer.path
    while place.members and path:
        member = path[0]
        assert isinstance(member, Const), "an access chain checks this"
        place, path = place.members[member.bits], path[1:]
    return place, path


def access(c: Context, pointer: Pointer) -> Access:
    """A handle is made anew for each access, since refs cannot leave a construct."""
    place, path = _place_of(pointer)
    variable = place.variable
    if variable is None or len(path) < len(variable.shape):
        raise c.error("this pointer cannot be used here")
    counts = place.is_counter and c.instruction.opcode in _COUNTING
    c.require(counts or not place.is_counter, "a counter can only be incremented or decremented")
    if not place.is_listed:
        place.is_listed = True
        c.module.variables.append(variable)
    ref: Value = variable
    if variable.shape:
        index = path[0]
        for position in range(1, len(variable.shape)):
            index = c.builder.binary_bits(ops.MUL, index, variable.shape[position])
            index = c.builder.binary(ops.ADD, index, path[position])
        handle = ref = c.builder.emit(ops.HANDLE, REF, [variable, index])
        handle.flags = NON_UNIFORM if pointer.non_uniform else 0
    indices = path[len(variable.shape) + int(place.unwrapped) :]
    if isinstance(variable.content, RawType) and indices and not counts:
        at = indices[0]
        indices = [
            word(4 * at.bits) if isinstance(at, Const) else c.builder.binary_bits(ops.SHL, at, 2)
        ]
    return Access(variable, ref, indices)


def _leaves(pointer: Pointer, found: list[Pointer]) -> list[Pointer]:
    """The pointers to each scalar or vector."""
    type = pointer.type
    if type.opcode in (o.TypeStruct, o.TypeArray, o.TypeMatrix):
        for index in range(type.length):
            _leaves(pointer.step(type.part(index), [word(index)]), found)
    else:
        found.append(pointer)
    return found


def load_through(c: Context, pointer: Pointer) -> list[Value]:
    c.check_value_type(pointer.type)
    scalars: list[Value] = []
    for leaf in _leaves(pointer, []):
        place, path = _place_of(leaf)
        if place.computed >= 0:
            whole = computed_builtin(c, place.computed)
            scalars += [choose(c, whole, path[0])] if path else whole
        else:
            at = access(c, leaf)
            scalars += c.builder.load(at.ref, at.indices, leaf.type.scalar, leaf.type.count)
    return scalars


def store_through(c: Context, pointer: Pointer, scalars: list[Value]) -> None:
    c.check_value_type(pointer.type)
    c.check_types(pointer.type, scalars)
    start = 0
    for leaf in _leaves(pointer, []):
        at = access(c, leaf)
        c.builder.store(at.ref, at.indices, scalars[start : start + leaf.type.count])
        start += leaf.type.count


def define_pointer(c: Context, pointer: Pointer) -> None:
    """`pointer` must be new: the result's decoration may change it."""
    pointer.non_uniform = pointer.non_uniform or c.is_non_uniform(1)
    c.entities[c.literal(1)] = pointer


def _access_chain(c: Context) -> None:
    base = c.pointer(2)
    type = base.type
    indices: list[Value] = []
    non_uniform = False
    for operand in range(3, c.operand_count()):
        index = c.as_word(c.scalar(operand))
        member = 0
        if type.opcode == o.TypeStruct:
            member = index.bits if isinstance(index, Const) else -1
        c.require(0 <= member < len(type.parts), "an index leads nowhere")
        c.require(type.opcode != o.TypePointer, "pointers in memory are not supported")
        type = type.parts[member]
        indices.append(index)
        non_uniform = non_uniform or c.is_non_uniform(operand)
    pointer = base.step(type, indices)
    pointer.non_uniform = pointer.non_uniform or non_uniform
    define_pointer(c, pointer)


def _note_coherence(c: Context, pointer: Pointer, mask_operand: int) -> None:
    """The Vulkan memory model says at each access what the IR says of the variable."""
    variable = pointer.place.variable
    marked = c.operand_count() > mask_operand and c.literal(mask_operand) & _COHERENT_ACCESS
    if marked and variable is not None and variable.space == STORAGE:
        variable.traits |= COHERENT


def _load(c: Context) -> None:
    pointer = c.pointer(2)
    leaf = pointer.type
    while leaf.opcode == o.TypeArray:
        leaf = leaf.parts[0]
    if isinstance(leaf.memory, (ImageType, SamplerType)):
        define_pointer(c, pointer.step(pointer.type, []))
    else:
        _note_coherence(c, pointer, 3)
        c.define(load_through(c, pointer))


def _store(c: Context) -> None:
    _note_coherence(c, c.pointer(0), 2)
    store_through(c, c.pointer(0), c.scalars(1))


def _copy_memory(c: Context) -> None:
    store_through(c, c.pointer(0), load_through(c, c.pointer(1)))


def _copy_object(c: Context) -> None:
    source = c.entity(2)
    if isinstance(source, Pointer):
        define_pointer(c, source.step(source.type, []))
    else:
        c.define(c.scalars(2))


def _array_length(c: Context) -> list[Value]:
    block, member = c.pointer(2), c.literal(3)
    c.require(block.type.opcode == o.TypeStruct and member < block.type.length, "no such member")
    at = access(c, block.step(block.type.parts[member], [word(member)]))
    length = c.builder.emit(ops.ARRAY_LENGTH, I32, [at.ref, *at.indices], len(at.indices))
    if isinstance(at.variable.content, RawType):
        return [c.builder.binary_bits(ops.LSHR, length, 2)]
    return [length]


def _ordered_memory(scope: int, semantics: int) -> int:
    memory = ops.GROUP_MEMORY if semantics & e.MemorySemanticsWorkgroupMemory else 0
    if semantics & (e.MemorySemanticsUniformMemory | e.MemorySemanticsImageMemory):
        local = scope in (e.ScopeWorkgroup, e.ScopeSubgroup, e.ScopeInvocation)
        memory |= ops.DEVICE_MEMORY_IN_GROUP if local else ops.DEVICE_MEMORY
    return memory


def _fence(c: Context, scope_operand: int, orderings: int) -> None:
    semantics = c.constant(scope_operand + 1)
    memory = _ordered_memory(c.constant(scope_operand), semantics)
    if memory and semantics & (orderings | e.MemorySemanticsSequentiallyConsistent):
        c.builder.emit(ops.FENCE, VOID, [], memory)


def _memory_barrier(c: Context) -> None:
    _fence(c, 0, _ANY_ORDERING)


def _control_barrier(c: Context) -> None:
    scope = c.constant(0)
    c.require(scope in (e.ScopeWorkgroup, e.ScopeSubgroup), "its scope is not supported")
    info = ops.BARRIER if scope == e.ScopeWorkgroup else ops.WAVE_BARRIER
    c.builder.emit(info, VOID, [], _ordered_memory(c.constant(1), c.constant(2)))


def _addend(c: Context) -> Value:
    opcode, type = c.instruction.opcode, c.value_type().scalar
    if opcode == o.AtomicIAdd:
        return c.scalar(5)
    if opcode != o.AtomicISub:
        return const_bits(type, 1 if opcode == o.AtomicIIncrement else -1)
    amount = c.scalar(5)
    if isinstance(amount, Const):
        return const_bits(amount.type, -amount.bits)
    return c.builder.binary(ops.SUB, const_bits(type, 0), amount)


def _atomic(c: Context) -> list[Value]:
    opcode, pointer, builder = c.instruction.opcode, c.pointer(2), c.builder
    _fence(c, 3, _RELEASES)
    at = access(c, pointer)
    type = c.value_type().scalar
    if pointer.place.is_counter:
        step = _addend(c)
        by_one = isinstance(step, Const) and abs(step.signed()) == 1
        c.require(by_one, "a counter can only be incremented or decremented")
        old: Value = builder.emit(ops.COUNTER_ADD, I32, [at.ref, step])
    elif opcode == o.AtomicLoad and (type.is_float or not at.variable.is_writable()):
        old = builder.load(at.ref, at.indices, type)[0]
    elif opcode == o.AtomicLoad:
        old = builder.atomic(ops.ATOMIC.variants[ops.OR], at.ref, at.indices, [const_bits(type, 0)])
    elif opcode == o.AtomicExchange:
        old = builder.atomic(ops.ATOMIC_EXCHANGE, at.ref, at.indices, [c.scalar(5)])
    elif opcode == o.AtomicCompareExchange:
        operands = [c.scalar(7), c.scalar(6)]
        old = builder.atomic(ops.ATOMIC_COMPARE_EXCHANGE, at.ref, at.indices, operands)
    else:
        operand = _addend(c) if opcode in _COUNTING else c.scalar(5)
        info = ops.ATOMIC.variants[_COMBINERS.get(opcode, ops.ADD)]
        old = builder.atomic(info, at.ref, at.indices, [operand])
    _fence(c, 3, _ACQUIRES)
    return [old]


def _atomic_store(c: Context) -> None:
    _fence(c, 1, _RELEASES)
    at = access(c, c.pointer(0))
    c.builder.atomic(ops.ATOMIC_EXCHANGE, at.ref, at.indices, [c.scalar(3)])


_COUNTING: Final = [o.AtomicIAdd, o.AtomicISub, o.AtomicIIncrement, o.AtomicIDecrement]
_ATOMICS: Final = [*_COMBINERS, *_COUNTING, o.AtomicLoad, o.AtomicExchange, o.AtomicCompareExchange]

EXPRESSIONS: Final[dict[int, Expression]] = {
    **dict.fromkeys(_ATOMICS, _atomic),
    o.ArrayLength: _array_length,
}
STATEMENTS: Final[dict[int, Statement]] = {
    o.AccessChain: _access_chain,
    o.InBoundsAccessChain: _access_chain,
    o.Load: _load,
    o.Store: _store,
    o.CopyMemory: _copy_memory,
    o.CopyObject: _copy_object,
    o.AtomicStore: _atomic_store,
    o.MemoryBarrier: _memory_barrier,
    o.ControlBarrier: _control_barrier,
}
