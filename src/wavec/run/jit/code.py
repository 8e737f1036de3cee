"""Writing one function of LLVM IR as text. Where scalars meet vectors, they are broadcast."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Final

from wavec.ir.types import F16, F32, F64, REF, Type

_FLOATS: Final = {F16: "half", F32: "float", F64: "double"}
_FLOAT_BITS: Final = {name: type.bits for type, name in _FLOATS.items()}
_LIKELY: Final = ', !prof !{!"branch_weights", i32 2000, i32 1}'


def element_of(type: Type) -> str:
    """LLVM's name for a type. A ref is the index of its resource."""
    return "i32" if type is REF else _FLOATS.get(type, f"i{type.bits}")


def bit_width(element: str) -> int:
    return _FLOAT_BITS.get(element) or int(element[1:])


def type_text(element: str, lanes: int) -> str:
    return f"<{lanes} x {element}>" if lanes else element


@dataclass(frozen=True, slots=True)
class Operand:
    element: str
    name: str
    lanes: int = 0  # of a vector; a scalar has none
    bits: int | None = None  # of a constant that is the same in all lanes

    @property
    def type(self) -> str:
        return type_text(self.element, self.lanes)

    @property
    def is_literal(self) -> bool:
        return not self.name.startswith("%")

    def like(self, bits: int) -> Operand:
        return literal(self.element, bits, self.lanes)

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


def literal(element: str, bits: int, lanes: int = 0) -> Operand:
    """The constant with this encoding, wrapped to the type's width."""
    width = bit_width(element)
    bits &= (1 << width) - 1
    name = f"bitcast (i{width} {bits} to {element})" if element in _FLOAT_BITS else str(bits)
    return Operand(element, f"splat ({element} {name})" if lanes else name, lanes, bits)


def integers(numbers: Iterable[int], element: str = "i32") -> Operand:
    """A constant vector."""
    items = [str(literal(element, number)) for number in numbers]
    return Operand(element, f"<{', '.join(items)}>", len(items))


TRUE: Final = literal("i1", 1)


@dataclass(frozen=True, slots=True)
class Slot:
    """A variable. Vectors of booleans are held as wide masks, which is how SIMD units like them."""

    address: Operand
    element: str
    lanes: int

    @staticmethod
    def held_as(element: str, lanes: int) -> str:
        return "i32" if element == "i1" and lanes else element


class Code:
    def __init__(self, globals: dict[str, str]) -> None:
        """`globals` gathers the module's declarations and definitions, by name."""
        self.globals = globals
        self._prologue: list[str] = []
        self._lines: list[str] = []
        self._count = 0
        self._rows: list[Operand] = []
        self._rows_in_use = 0

    def function(self, header: str) -> str:
        return "\n".join([f"define {header} {{", *self._prologue, *self._lines, "}"])

    def emit(self, text: str) -> None:
        self._lines.append(text)

    def value(self, element: str, lanes: int, text: str) -> Operand:
        name = self.label()
        self._lines.append(f"{name} = {text}")
        return Operand(element, name, lanes)

    # Blocks.

    def label(self) -> str:
        self._count += 1
        return f"%v{self._count}"

    def start(self, label: str) -> None:
        self._lines.append(f"{label[1:]}:")

    def jump(self, label: str) -> None:
        self.emit(f"br label {label}")

    def fall_into(self, label: str) -> None:
        self.jump(label)
        self.start(label)

    def branch(self, condition: Operand, yes: str, no: str, likely: bool = False) -> None:
        self.emit(f"br {condition}, label {yes}, label {no}{_LIKELY if likely else ''}")

    def require(self, condition: Operand, otherwise: str, likely: bool = False) -> None:
        """Go on only if `condition` holds."""
        after = self.label()
        self.branch(condition, after, otherwise, likely)
        self.start(after)

    def switch(self, selector: Operand, default: str, cases: dict[int, str]) -> None:
        arms = " ".join(f"{selector.like(bits)}, label {label}" for bits, label in cases.items())
        self.emit(f"switch {selector}, label {default} [{arms}]")

    @contextmanager
    def unless(self, condition: Operand, rarely: bool = False) -> Iterator[None]:
        body, after = self.label(), self.label()
        self.branch(condition, after, body, rarely)
        self.start(body)
        yield
        self.fall_into(after)

    @contextmanager
    def counting(self, first: Operand, end: Operand) -> Iterator[Operand]:
        """A loop from `first` up to `end`."""
        counter, head, after = self.variable(first), self.label(), self.label()
        self.fall_into(head)
        index = self.get(counter)
        self.require(self.compare("ult", index, end), after)
        yield index
        self.set(counter, self.binary("add", index, 1))
        self.jump(head)
        self.start(after)

    # Arithmetic. An `int` stands for a constant of the other operand's type.

    def _alike(self, a: Operand, b: Operand | int, lanes: int = 0) -> tuple[Operand, Operand]:
        b = literal(a.element, b) if isinstance(b, int) else b
        lanes = lanes or a.lanes or b.lanes
        return self.splat(a, lanes), self.splat(b, lanes)

    def binary(self, opcode: str, a: Operand, b: Operand | int) -> Operand:
        a, b = self._alike(a, b)
        identity = {"add": 0, "or": 0, "mul": 1, "and": a.like(-1).bits}.get(opcode)
        if identity is not None and identity in (a.bits, b.bits):
            return a if b.bits == identity else b
        if a.element == "i1" and a.lanes:  # LLVM would pack these into narrow lanes, and back
            masks = [self.cast("sext", flags, "i32") for flags in (a, b)]
            return self.compare("slt", self.binary(opcode, *masks), 0)
        return self.value(a.element, a.lanes, f"{opcode} {a}, {b.name}")

    def invert(self, a: Operand) -> Operand:
        return self.binary("xor", a, -1)

    def compare(self, predicate: str, a: Operand, b: Operand | int) -> Operand:
        a, b = self._alike(a, b)
        is_unsigned_less = predicate == "ult" and a.element not in _FLOAT_BITS
        if is_unsigned_less and a.bits is not None and b.bits is not None:  # as bounds checks are
            return literal("i1", a.bits < b.bits, a.lanes)
        opcode = "fcmp" if a.element in _FLOAT_BITS else "icmp"
        return self.value("i1", a.lanes, f"{opcode} {predicate} {a}, {b.name}")

    def select(self, condition: Operand, a: Operand, b: Operand | int) -> Operand:
        if a.element != "ptr":
            a, b = self._alike(a, b, condition.lanes)
        if condition.bits == 1:
            return a
        return self.value(a.element, a.lanes, f"select {condition}, {a}, {b}")

    def cast(self, opcode: str, a: Operand, element: str) -> Operand:
        if a.element == element:
            return a
        return self.value(element, a.lanes, f"{opcode} {a} to {type_text(element, a.lanes)}")

    def resize(self, a: Operand, element: str) -> Operand:
        """An unsigned integer at another width."""
        if a.bits is not None:
            return literal(element, a.bits, a.lanes)
        return self.cast(
            "zext" if bit_width(element) > bit_width(a.element) else "trunc", a, element
        )

    def bits_of(self, a: Operand) -> Operand:
        return self.cast("bitcast", a, f"i{bit_width(a.element)}")

    def call(self, element: str, lanes: int, callee: str, *args: Operand) -> Operand:
        text = f"call {type_text(element, lanes)} {callee}({', '.join(map(str, args))})"
        return self.value(element, lanes, text)

    def intrinsic(self, name: str, *args: Operand | int) -> Operand:
        """One whose operands and result are all of one type."""
        operands = [arg for arg in args if isinstance(arg, Operand)]
        lanes = max(operand.lanes for operand in operands)
        alike = [self._alike(operands[0], arg, lanes)[1] for arg in args]
        return self.call(operands[0].element, lanes, f"@llvm.{name}", *alike)

    def count_zeros(self, name: str, a: Operand) -> Operand:
        """`ctlz` or `cttz`, which give the width for zero."""
        return self.call(a.element, a.lanes, f"@llvm.{name}", a, literal("i1", 0))

    # Vectors.

    def splat(self, a: Operand, lanes: int) -> Operand:
        if a.lanes == lanes:
            return a
        if a.bits is not None:
            return literal(a.element, a.bits, lanes)
        if a.element == "i1":
            return self.compare("slt", self.splat(self.cast("sext", a, "i32"), lanes), 0)
        one = self.value(a.element, 1, f"insertelement <1 x {a.element}> poison, {a}, i32 0")
        return self.shuffle(one, one, [0] * lanes)

    def shuffle(self, a: Operand, b: Operand, picks: Iterable[int]) -> Operand:
        order = integers(picks)
        return self.value(a.element, order.lanes, f"shufflevector {a}, {b}, {order}")

    def concatenate(self, parts: list[Operand]) -> Operand:
        """Of a power of two of equal vectors."""
        while len(parts) > 1:
            pairs = zip(parts[::2], parts[1::2], strict=True)
            parts = [self.shuffle(a, b, range(2 * a.lanes)) for a, b in pairs]
        return parts[0]

    def extract(self, a: Operand, lane: Operand | int) -> Operand:
        if not a.lanes:
            return a
        index = literal("i32", lane) if isinstance(lane, int) else lane
        return self.value(a.element, 0, f"extractelement {a}, {index}")

    def ballot(self, flags: Operand) -> Operand:
        """A vector of booleans as the bits of an integer."""
        element = f"i{flags.lanes}"
        return self.value(element, 0, f"bitcast {flags} to {element}")

    # Memory.

    def offset(self, base: Operand, bytes: Operand | int) -> Operand:
        count = literal("i64", bytes) if isinstance(bytes, int) else self.resize(bytes, "i64")
        return self.value("ptr", 0, f"getelementptr i8, {base}, {count}")

    def load(self, element: str, address: Operand, lanes: int = 0) -> Operand:
        """A boolean is a byte in memory."""
        if element == "i1":
            return self.cast("trunc", self.load("i8", address, lanes), "i1")
        return self.value(element, lanes, f"load {type_text(element, lanes)}, {address}, align 1")

    def store(self, value: Operand, address: Operand, stays: bool = False) -> None:
        """LLVM does not try to reorder or merge one that `stays`."""
        if value.element == "i1":
            value = self.resize(value, "i8")
        self.emit(f"store {'volatile ' * stays}{value}, {address}, align 1")

    def row(self, vector: Operand) -> Operand:
        """The address of a copy in memory, until `free_rows`. Reuse keeps the stack small."""
        if self._rows_in_use == len(self._rows):
            self._rows.append(self._allocate(f"[{vector.lanes} x i64]"))
        row = self._rows[self._rows_in_use]
        self._rows_in_use += 1
        self.store(vector, row)
        return row

    def free_rows(self) -> None:
        self._rows_in_use = 0

    def _allocate(self, type: str) -> Operand:
        return self._early(f"alloca {type}, align 16")

    def early_offset(self, parameter: Operand, bytes: int) -> Operand:
        """As `offset`, but visible throughout the function."""
        return self._early(f"getelementptr i8, {parameter}, i64 {bytes}")

    def _early(self, text: str) -> Operand:
        name = self.label()
        self._prologue.append(f"{name} = {text}")
        return Operand("ptr", name)

    def slot(self, element: str, lanes: int = 0) -> Slot:
        return Slot(self._allocate(type_text(Slot.held_as(element, lanes), lanes)), element, lanes)

    def variable(self, first: Operand) -> Slot:
        slot = self.slot(first.element, first.lanes)
        self.set(slot, first)
        return slot

    def get(self, slot: Slot) -> Operand:
        held = self.load(Slot.held_as(slot.element, slot.lanes), slot.address, slot.lanes)
        return held if held.element == slot.element else self.compare("slt", held, 0)

    def set(self, slot: Slot, value: Operand | int) -> None:
        value = literal(slot.element, value) if isinstance(value, int) else value
        held = self.cast("sext", value, Slot.held_as(slot.element, slot.lanes))
        self.store(self.splat(held, slot.lanes), slot.address)
