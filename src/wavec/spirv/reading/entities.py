"""What an id can stand for while a module is read."""

from __future__ import annotations

from wavec.ir.layout import MemoryType, scalar_types
from wavec.ir.module import Variable
from wavec.ir.nodes import Value
from wavec.ir.types import VOID, Type


class Entity:
    """Anything that has an id."""


class SpirvType(Entity):
    def __init__(self, id: int, opcode: int, memory: MemoryType) -> None:
        self.id = id
        self.opcode = opcode
        self.memory = memory
        self.scalar: Type = VOID  # of a scalar, a vector or a matrix
        self.parts: list[SpirvType] = []  # the members, the one element, or the pointee
        self.length = 0  # how many members or elements; 0 for a runtime array
        self.count = 0  # of its scalars
        self.is_value = False  # it has a fixed size, and holds only numbers and booleans
        self.is_specialized = False  # it would be a value, but has a specialized length somewhere
        self.is_storage_image = False
        # These bound the work of walking it, with arrays expanded and without.
        self.weight = 1
        self.nodes = 1
        self.depth = 0
        self._scalars: list[Type] | None = None

    def part(self, index: int) -> SpirvType:
        return self.parts[index if len(self.parts) > 1 else 0]

    def first_scalar_of(self, index: int) -> int:
        if len(self.parts) == 1:
            return index * self.parts[0].count
        return sum([member.count for member in self.parts[:index]])

    def scalars(self) -> list[Type]:
        if self._scalars is None:
            self._scalars = [scalar.type for scalar in scalar_types(self.memory)]
        return self._scalars


class Data(Entity):
    """A value of any shape, as its scalars in order."""

    def __init__(self, type: SpirvType, scalars: list[Value]) -> None:
        self.type = type
        self.scalars = scalars


class Place:
    """What an OpVariable became. Exactly one of the first three attributes is set."""

    def __init__(self, variable: Variable | None = None) -> None:
        self.variable = variable
        self.members: list[Place] = []  # a struct of inputs or outputs is a variable a member
        self.computed = -1  # a builtin that the IR has an operation for
        self.unwrapped = False  # the variable is the only member or element of the declared type
        self.is_counter = False  # it is the counter of `variable`
        self.is_listed = False  # in the module


class Pointer(Entity):
    """A path from a variable. A loaded image or sampler is still the pointer that it came by."""

    def __init__(self, place: Place, type: SpirvType, path: list[Value]) -> None:
        self.place = place
        self.type = type  # of what it points to
        self.path = path
        self.non_uniform = False
        self.sampler: Pointer | None = None  # joined to an image by OpSampledImage

    def step(self, type: SpirvType, indices: list[Value]) -> Pointer:
        pointer = Pointer(self.place, type, self.path + indices)
        pointer.non_uniform = self.non_uniform
        pointer.sampler = self.sampler
        return pointer


class Held(Entity):
    """A value whose size is specialized. It lies in memory, or has no pointer and is all zeros."""

    def __init__(self, pointer: Pointer | None) -> None:
        self.pointer = pointer


class Text(Entity):
    """A string, or the name of an extended instruction set."""

    def __init__(self, text: str) -> None:
        self.text = text
