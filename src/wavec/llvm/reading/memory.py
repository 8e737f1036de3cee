"""Pointers, and accesses through them.

A pointer is a variable and a signed 32-bit byte offset. A buffer is raw memory. Any other
variable is an array of cells, as wide as its narrowest access, and a wider access takes several.
"""

from __future__ import annotations

from collections.abc import Callable

from wavec.ir import ops
from wavec.ir.builder import Builder
from wavec.ir.layout import BOOLEAN, FLOAT, UNSIGNED, ArrayType, ScalarType
from wavec.ir.module import Variable
from wavec.ir.nodes import NON_UNIFORM, Const, Op, Value, const_bits, word
from wavec.ir.ssa import SsaBuilder
from wavec.ir.types import BOOL, I8, I32, INTEGERS, REF, Type
from wavec.llvm.intrinsics import COMBINERS
from wavec.llvm.reading.arithmetic import join, reinterpret, split
from wavec.support.diagnostics import error_at


def size_of(type: Type) -> int:
    return (type.bits + 7) // 8


def plain_scalar(type: Type) -> ScalarType:
    return ScalarType(type, BOOLEAN if type is BOOL else FLOAT if type.is_float else UNSIGNED)


class Pointer:
    """`offset` plus the sum of `index * scale` over `terms`. Nothing is computed until a use."""

    def __init__(self, variable: Variable) -> None:
        self.variable = variable
        self.terms: list[tuple[Value, int]] = []
        self.offset = 0
        self.element: Value | None = None  # which resource of an array
        self.is_uniform = False  # `element` is promised to be the same in all lanes
        self.record: Value | None = None  # the element of a structured buffer that it is within
        # Where it may lead into several variables: all of them by number, and the number chosen.
        self.choices: dict[int, Variable] = {}
        self.chosen: Value = word(0)
        self.is_counter = False  # it is the buffer's counter, not its content

    def moved(self, offset: int) -> Pointer:
        pointer = Pointer(self.variable)
        pointer.terms = list(self.terms)
        pointer.offset = self.offset + offset
        pointer.element = self.element
        pointer.is_uniform = self.is_uniform
        pointer.record = self.record
        pointer.is_counter = self.is_counter
        pointer.choices, pointer.chosen = self.choices, self.chosen
        return pointer

    def at(self, offset: Value) -> Pointer:
        """A pointer into the same memory."""
        pointer = self.moved(-self.offset)
        pointer.terms = [(offset, 1)]
        return pointer

    def same_memory(self, other: Pointer) -> bool:
        same_part = self.element is other.element and self.is_counter == other.is_counter
        return same_part and self.variable is other.variable and not (self.choices or other.choices)

    def advance(self, b: Builder, index: Value, scale: int) -> None:
        """Add a signed index of any width."""
        if isinstance(index, Const):
            self.offset += index.signed() * scale
            return
        extends = isinstance(index, Op) and (index.info is ops.ZEXT or index.info is ops.SEXT)
        if extends and isinstance(index, Op) and index.args[0].type is I32:
            index = index.args[0]
        self.terms.append((b.resize(index, I32, True), scale))

    def index(self, b: Builder, unit: int = 1) -> Value:
        """The offset, counted in units of so many bytes."""
        exact = all(scale % unit == 0 for _, scale in self.terms) and self.offset % unit == 0
        if not exact:
            if not self.terms:
                raise error_at(b.location, f"an access to '{self.variable.name}' is misaligned")
            return b.binary_bits(ops.LSHR, self.index(b), unit.bit_length() - 1)
        total: Value | None = None
        for index, scale in self.terms:
            term = index if scale == unit else b.binary_bits(ops.MUL, index, scale // unit)
            total = term if total is None else b.binary(ops.ADD, total, term)
        if total is None:
            return word(self.offset // unit)
        return b.binary_bits(ops.ADD, total, self.offset // unit) if self.offset else total


def cell_of(variable: Variable) -> Type | None:
    """None for raw memory."""
    content = variable.content
    while isinstance(content, ArrayType):
        content = content.element
    return content.type if isinstance(content, ScalarType) else None


def _by_choice(
    b: Builder, pointer: Pointer, access: Callable[[Builder, Pointer], list[Value]]
) -> list[Value]:
    """A ref cannot be selected, so a `switch` has the access once for each variable."""
    arms = SsaBuilder(b.ops, folds=False)
    arms.location = b.location
    frame = arms.open_switch(pointer.chosen, [[number] for number in list(pointer.choices)[:-1]])
    values: list[Value] = []
    for position, variable in enumerate(pointer.choices.values()):
        if position:
            arms.next_arm(frame)
        single = pointer.moved(0)
        single.variable, single.choices = variable, {}
        values = access(arms, single)
        arms.exit(frame, values)
    arms.close(frame)
    b.op_count += arms.op_count
    return [frame.construct.add_result(value.type) for value in values]


def ref_of(b: Builder, pointer: Pointer) -> Value:
    variable = pointer.variable
    if pointer.is_counter or bool(variable.shape) != (pointer.element is not None):
        raise error_at(b.location, f"this access to '{variable.name}' is not supported")
    if pointer.element is None:
        return variable
    handle = b.emit(ops.HANDLE, REF, [variable, pointer.element])
    handle.flags = 0 if pointer.is_uniform or isinstance(pointer.element, Const) else NON_UNIFORM
    return handle


def path_of(b: Builder, pointer: Pointer) -> list[Value]:
    content = pointer.variable.content
    path: list[Value] = []
    if pointer.record is not None and isinstance(content, ArrayType):
        path, content = [pointer.record], content.element
    if isinstance(content, ScalarType):
        return path
    return [*path, pointer.index(b, content.stride if isinstance(content, ArrayType) else 1)]


def _unit(b: Builder, pointer: Pointer, type: Type, alignment: int) -> Type:
    """What to move a scalar in."""
    cell = cell_of(pointer.variable)
    if cell is None:
        if 0 < alignment < size_of(type) and alignment * 8 in INTEGERS:
            return INTEGERS[alignment * 8]
        return I8 if type is BOOL else type
    if size_of(type) < size_of(cell):
        raise error_at(
            b.location, f"this narrow access to '{pointer.variable.name}' is not supported"
        )
    return cell


def load(
    b: Builder, pointer: Pointer, type: Type, alignment: int = 0, count: int = 1
) -> list[Value]:
    """`count` scalars of one type that follow each other."""
    if pointer.choices:
        return _by_choice(b, pointer, lambda arm, one: load(arm, one, type, alignment, count))
    unit = _unit(b, pointer, type, alignment)
    if unit is type and count <= 4 and cell_of(pointer.variable) is None:
        return b.load(ref_of(b, pointer), path_of(b, pointer), type, count)
    step = size_of(unit)
    per_scalar = size_of(type) // step
    parts = [
        b.load(ref_of(b, pointer), path_of(b, pointer.moved(index * step)), unit)[0]
        for index in range(count * per_scalar)
    ]
    return [join(b, parts[i : i + per_scalar], type) for i in range(0, len(parts), per_scalar)]


def store(b: Builder, pointer: Pointer, values: list[Value], alignment: int = 0) -> None:
    """Scalars of one type that follow each other."""
    if pointer.choices:
        _by_choice(b, pointer, lambda arm, one: _store(arm, one, values, alignment))
    else:
        _store(b, pointer, values, alignment)


def _store(b: Builder, pointer: Pointer, values: list[Value], alignment: int) -> list[Value]:
    type = values[0].type
    if not pointer.variable.is_writable():
        raise error_at(b.location, f"'{pointer.variable.name}' is constant, and cannot be written")
    unit = _unit(b, pointer, type, alignment)
    if unit is type and len(values) <= 4 and cell_of(pointer.variable) is None:
        b.store(ref_of(b, pointer), path_of(b, pointer), values)
        return []
    step = size_of(unit)
    parts = [part for value in values for part in split(b, value, unit, size_of(type) // step)]
    for index, part in enumerate(parts):
        b.store(ref_of(b, pointer), path_of(b, pointer.moved(index * step)), [part])
    return []


def read_modify_write(b: Builder, operation: str, pointer: Pointer, value: Value) -> Value | None:
    """The old value, for an operation as `atomicrmw` names it; None if there is no such op."""
    if operation == "xchg":
        return atomic(b, ops.ATOMIC_EXCHANGE, pointer, [value])
    if operation == "sub":
        operation, value = "add", b.binary(ops.SUB, const_bits(value.type, 0), value)
    elif operation == "fsub":
        operation, value = "fadd", b.unary(ops.FNEG, value)
    combiner = COMBINERS.get(operation)
    return None if combiner is None else atomic(b, ops.ATOMIC.variants[combiner], pointer, [value])


def atomic(b: Builder, info: ops.OpInfo, pointer: Pointer, operands: list[Value]) -> Value:
    if pointer.choices:
        return _by_choice(b, pointer, lambda arm, one: [atomic(arm, info, one, operands)])[0]
    type = operands[0].type
    if pointer.is_counter and info.combiner is ops.ADD and isinstance(operands[0], Const):
        return b.emit(ops.COUNTER_ADD, I32, [pointer.variable, operands[0]])
    cell = cell_of(pointer.variable) or type
    if cell is not type and (cell.bits != type.bits or info.combiner is not None):
        message = f"an atomic on part of '{pointer.variable.name}' as {type.name} is not supported"
        raise error_at(b.location, message)
    values = [reinterpret(b, operand, cell) for operand in operands]
    return reinterpret(b, b.atomic(info, ref_of(b, pointer), path_of(b, pointer), values), type)
