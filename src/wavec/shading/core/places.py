"""What an lvalue lowers to: somewhere to load from and store to."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.nodes import Const, Op, Result, Undef, Value, word
from wavec.ir.ssa import Slot
from wavec.shading.core.builder import ShaderBuilder
from wavec.shading.core.types import BOOL, UINT, Array, BitRange, Numeric, Struct, Type

NO_SLOTS: Final[list[Slot]] = []


def element_of(type: Type) -> Type:
    if isinstance(type, Array):
        return type.element
    assert isinstance(type, Numeric)
    return type.element()


def undefined(type: Type) -> list[Value]:
    return [Undef(scalar.ir) for scalar in type.scalars()]


def extract_bits(b: ShaderBuilder, unit: Value, bits: BitRange) -> Value:
    spare = unit.type.bits - bits.width
    if bits.is_signed:
        return b.binary_bits(ops.ASHR, b.binary_bits(ops.SHL, unit, spare - bits.offset), spare)
    low = b.binary_bits(ops.AND, b.binary_bits(ops.LSHR, unit, bits.offset), (1 << bits.width) - 1)
    return b.cast(low, UINT, BOOL) if bits.scalar is BOOL else low


def insert_bits(b: ShaderBuilder, unit: Value, bits: BitRange, value: Value) -> Value:
    mask = (1 << bits.width) - 1
    if bits.scalar is BOOL:
        value = b.cast(value, BOOL, UINT)
    moved = b.binary_bits(ops.SHL, b.binary_bits(ops.AND, value, mask), bits.offset)
    if isinstance(unit, Undef):
        return moved
    return b.binary(ops.OR, b.binary_bits(ops.AND, unit, ~(mask << bits.offset)), moved)


class Place:
    """By default a part of a place is reached by loading and storing the whole."""

    def __init__(self, type: Type) -> None:
        self.type = type

    def load(self, b: ShaderBuilder) -> list[Value]:
        """The scalars, in a list that the caller must not change."""
        raise NotImplementedError

    def store(self, b: ShaderBuilder, values: list[Value]) -> None:
        raise NotImplementedError

    def pick(self, positions: list[int], type: Type) -> Place:
        """Some of the scalars, in any order."""
        return PickedPlace(self, positions, type)

    def part(self, start: int, type: Type) -> Place:
        return self.pick(list(range(start, start + type.count)), type)

    def member(self, index: int) -> Place:
        struct = self.type
        assert isinstance(struct, Struct)
        field = struct.fields[index]
        return self.part(field.start, field.type)

    def element(self, b: ShaderBuilder, index: Value) -> Place:
        type = element_of(self.type)
        if not isinstance(index, Const):
            count = self.type.count // type.count if type.count else 0
            b.check_index(index, count)
            return ChosenPlace([self.element(b, word(n)) for n in range(count)], index, type)
        if (index.bits + 1) * type.count > self.type.count:
            return ChosenPlace([], index, type)
        return self.part(index.bits * type.count, type)

    def slots(self) -> list[Slot]:
        """The slots that a store may write."""
        return NO_SLOTS

    def is_immutable(self) -> bool:
        return False


class ValuePlace(Place):
    """A value that is treated as a place, to take a part of it."""

    def __init__(self, values: list[Value], type: Type) -> None:
        self.type = type
        self.values = values

    def load(self, b: ShaderBuilder) -> list[Value]:
        return self.values

    def pick(self, positions: list[int], type: Type) -> Place:
        return ValuePlace([self.values[position] for position in positions], type)

    def part(self, start: int, type: Type) -> Place:
        return ValuePlace(self.values[start : start + type.count], type)

    def is_immutable(self) -> bool:
        return True


class SlotPlace(Place):
    """A variable in SSA form."""

    def __init__(self, cells: list[Slot], type: Type) -> None:
        self.type = type
        self.cells = cells

    def load(self, b: ShaderBuilder) -> list[Value]:
        return [cell.value for cell in self.cells]

    def store(self, b: ShaderBuilder, values: list[Value]) -> None:
        for position, cell in enumerate(self.cells):
            value = values[position]
            give_name(value, cell.name)
            b.write(cell, value)

    def pick(self, positions: list[int], type: Type) -> Place:
        return SlotPlace([self.cells[position] for position in positions], type)

    def part(self, start: int, type: Type) -> Place:
        return SlotPlace(self.cells[start : start + type.count], type)

    def slots(self) -> list[Slot]:
        return self.cells


def give_name(value: Value, name: str) -> None:
    if not value.name and isinstance(value, (Op, Result)):
        value.name = name


class PickedPlace(Place):
    def __init__(self, whole: Place, positions: list[int], type: Type) -> None:
        self.type = type
        self.whole = whole
        self.positions = positions

    def load(self, b: ShaderBuilder) -> list[Value]:
        values = self.whole.load(b)
        return [values[position] for position in self.positions]

    def store(self, b: ShaderBuilder, values: list[Value]) -> None:
        covers = len(self.positions) == self.whole.type.count
        merged = list(values if covers else self.whole.load(b))
        for index, position in enumerate(self.positions):
            merged[position] = values[index]
        self.whole.store(b, merged)

    def slots(self) -> list[Slot]:
        return self.whole.slots()


class GatheredPlace(Place):
    """Places that are apart, one for each member, element or component."""

    def __init__(self, parts: list[Place], type: Type) -> None:
        self.type = type
        self.parts = parts

    def load(self, b: ShaderBuilder) -> list[Value]:
        return [value for part in self.parts for value in part.load(b)]

    def store(self, b: ShaderBuilder, values: list[Value]) -> None:
        start = 0
        for part in self.parts:
            part.store(b, values[start : start + part.type.count])
            start += part.type.count

    def pick(self, positions: list[int], type: Type) -> Place:
        if len(positions) == 1:
            return self.parts[positions[0]]
        return GatheredPlace([self.parts[position] for position in positions], type)

    def member(self, index: int) -> Place:
        return self.parts[index]

    def element(self, b: ShaderBuilder, index: Value) -> Place:
        if isinstance(index, Const) and index.bits < len(self.parts):
            return self.parts[index.bits]
        b.check_index(index, len(self.parts))
        return ChosenPlace(self.parts, index, element_of(self.type))


class ChosenPlace(Place):
    """One of a few places, chosen by selects. Out of range it reads as undefined."""

    def __init__(self, options: list[Place], index: Value, type: Type) -> None:
        self.type = type
        self.options = options
        self.index = index

    def load(self, b: ShaderBuilder) -> list[Value]:
        if not self.options:
            return undefined(self.type)
        values = self.options[0].load(b)
        for number in range(1, len(self.options)):
            values = self._choose(b, number, self.options[number].load(b), values)
        return values

    def store(self, b: ShaderBuilder, values: list[Value]) -> None:
        for number, option in enumerate(self.options):
            if option.slots():
                option.store(b, self._choose(b, number, values, option.load(b)))
            else:  # other threads may own the neighbours in memory
                frame = b.open_if(b.compare(ops.EQ, self.index, word(number)))
                option.store(b, values)
                b.close(frame)

    def _choose(
        self, b: ShaderBuilder, number: int, chosen: list[Value], others: list[Value]
    ) -> list[Value]:
        is_chosen = b.compare(ops.EQ, self.index, word(number))
        return [b.select(is_chosen, value, others[n]) for n, value in enumerate(chosen)]

    def pick(self, positions: list[int], type: Type) -> Place:
        return ChosenPlace([o.pick(positions, type) for o in self.options], self.index, type)

    def member(self, index: int) -> Place:
        struct = self.type
        assert isinstance(struct, Struct)
        members = [option.member(index) for option in self.options]
        return ChosenPlace(members, self.index, struct.fields[index].type)

    def element(self, b: ShaderBuilder, index: Value) -> Place:
        elements = [option.element(b, index) for option in self.options]
        return ChosenPlace(elements, self.index, element_of(self.type))

    def slots(self) -> list[Slot]:
        return [slot for option in self.options for slot in option.slots()]


class BitFieldPlace(Place):
    def __init__(self, unit: Place, bits: BitRange) -> None:
        self.type = bits.scalar.type
        self.unit = unit
        self.bits = bits

    def load(self, b: ShaderBuilder) -> list[Value]:
        return [extract_bits(b, self.unit.load(b)[0], self.bits)]

    def store(self, b: ShaderBuilder, values: list[Value]) -> None:
        self.unit.store(b, [insert_bits(b, self.unit.load(b)[0], self.bits, values[0])])

    def cut(self, b: ShaderBuilder, value: Value) -> Value:
        """What a load gives after `value` is stored."""
        unit = insert_bits(b, Undef(self.unit.type.scalars()[0].ir), self.bits, value)
        return extract_bits(b, unit, self.bits)

    def slots(self) -> list[Slot]:
        return self.unit.slots()


class ResourcePlace(Place):
    """A bound resource, or an array of them whose first has the flattened index `first`."""

    def __init__(self, number: Value, first: Value, type: Type) -> None:
        self.type = type
        self.number = number
        self.first = first

    def load(self, b: ShaderBuilder) -> list[Value]:
        values: list[Value] = []
        for step in range(self.type.count // 2):
            values += [self.number, b.binary_bits(ops.ADD, self.first, step)]
        return values

    def element(self, b: ShaderBuilder, index: Value) -> Place:
        type = element_of(self.type)
        first = b.binary(ops.ADD, b.binary_bits(ops.MUL, index, type.count // 2), self.first)
        return ResourcePlace(self.number, first, type)

    def is_immutable(self) -> bool:
        return True
