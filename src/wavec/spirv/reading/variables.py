"""Reads the variables outside functions, and undoes DXC's wrappers around buffers."""

from __future__ import annotations

from typing import Final

from wavec.ir import module as m
from wavec.ir.layout import (
    ArrayType,
    ImageType,
    MatrixType,
    MemoryType,
    RawType,
    SamplerType,
    ScalarType,
    StructType,
    VectorType,
)
from wavec.ir.module import Binding, Variable, Varying
from wavec.ir.nodes import SpecExpression, Value, const_bits
from wavec.ir.types import I32
from wavec.spirv import enums as e
from wavec.spirv import opcodes as o
from wavec.spirv.grammar import name_of
from wavec.spirv.reading.context import WHOLE, Context
from wavec.spirv.reading.entities import Held, Place, Pointer, SpirvType
from wavec.spirv.reading.memory import store_through
from wavec.spirv.reading.waves import COMPUTED_BUILTINS
from wavec.spirv.vocabulary import ACCESS_PROMISES, BUILTINS, COUNTER_PREFIX, QUALIFIERS
from wavec.support.limits import MAX_VALUE_SCALARS

_BUILTIN_NAMES: Final = {
    **{number: name for name, number in BUILTINS.items()},
    e.BuiltInBaryCoordNoPerspKHR: "barycentrics",
    e.BuiltInPrimitiveShadingRateKHR: "shading_rate",
}
_HEAPS: Final = ("ResourceDescriptorHeap", "SamplerDescriptorHeap")
_TEMPLATES: Final = ("type.ConstantBuffer.", "type.PushConstant.", "type.TextureBuffer.", "type.")


def pointee(c: Context) -> SpirvType:
    """Of the instruction's result."""
    type = c.type(0)
    c.require(type.opcode == o.TypePointer, "its result is not a pointer")
    return type.parts[0]


def local_variable(c: Context, type: SpirvType) -> Pointer:
    """A private variable, named for the instruction's result."""
    name = c.name(c.literal(1)) or f"_{c.literal(1)}"
    return Pointer(_listed(c, _plain_variable(c, name, m.PRIVATE, type)), type, [])


def _listed(c: Context, variable: Variable) -> Place:
    place = Place(variable)
    place.is_listed = True
    c.module.variables.append(variable)
    return place


def _plain_variable(c: Context, name: str, space: str, type: SpirvType) -> Variable:
    """Memory that is no resource."""
    message = f"a {space} variable that holds a resource or a pointer is not supported"
    c.require(_is_memory(type.memory, False), message)
    message = f"a variable has more than the limit of {MAX_VALUE_SCALARS} scalars"
    c.require(type.count <= MAX_VALUE_SCALARS and type.weight <= 4 * MAX_VALUE_SCALARS, message)
    c.charge(type.nodes)
    return Variable(name, space, type.memory, c.builder.location)


def _is_memory(type: MemoryType, may_be_unbounded: bool) -> bool:
    if isinstance(type, ArrayType):
        return (may_be_unbounded or type.length > 0) and _is_memory(type.element, False)
    if isinstance(type, StructType):
        members = type.members
        return all(_is_memory(x.type, may_be_unbounded and x is members[-1]) for x in members)
    return isinstance(type, (ScalarType, VectorType, MatrixType))


class VariableReader:
    def __init__(self, context: Context, interface: list[int], lists_resources: bool) -> None:
        self.context = context
        self.interface = set(interface)
        self.lists_resources = lists_resources  # only those in `interface` are this entry's
        self.depth_builtin = "depth"
        self.coverage_builtin = "sample_mask"  # as an input
        self.resources: dict[int, Place] = {}
        self.next_location = -1

    def read(self) -> None:
        c = self.context
        type, id, storage = pointee(c), c.literal(1), c.literal(2)
        is_varying = storage in (e.StorageClassInput, e.StorageClassOutput)
        if id not in self.interface and (is_varying or self.lists_resources):
            return
        name = c.name(id)
        if is_varying:
            space = m.INPUT if storage == e.StorageClassInput else m.OUTPUT
            self.next_location = -1
            place = self._varying(name, space, type, id, WHOLE, 0)
        elif storage in (e.StorageClassPrivate, e.StorageClassWorkgroup):
            space = m.PRIVATE if storage == e.StorageClassPrivate else m.GROUP
            place = _listed(c, _plain_variable(c, name or f"_{id}", space, type))
        else:
            place = self.resources[id] = self._resource(id, storage, type)
        pointer = c.entities[id] = Pointer(place, type, [])
        if c.operand_count() > 3:
            self._initialize(pointer)

    def _initialize(self, pointer: Pointer) -> None:
        c = self.context
        variable = pointer.place.variable
        scalars: list[Value]
        if pointer.type.is_specialized and isinstance(c.entity(3), Held):  # so it is null
            c.charge(pointer.type.weight)
            scalars = [const_bits(type, 0) for type in pointer.type.scalars()]
        else:
            c.check_value_type(pointer.type)
            scalars = c.scalars(3)
        c.check_types(pointer.type, scalars)
        direct = not any(isinstance(scalar, SpecExpression) for scalar in scalars)
        if variable is not None and variable.space in (m.PRIVATE, m.GROUP) and direct:
            variable.initializer = scalars
            return
        storage = c.literal(2)
        c.require(storage in (e.StorageClassPrivate, e.StorageClassOutput), "it has an initializer")
        outer, c.builder, c.in_function = c.builder, c.prologue, True
        store_through(c, pointer, c.scalars(3))
        c.builder, c.in_function = outer, False

    def _varying(
        self, name: str, space: str, type: SpirvType, id: int, member: int, qualifiers: int
    ) -> Place:
        """The decorations are those of `member` of `id`."""
        c = self.context
        for qualifier, decoration in QUALIFIERS.items():
            if c.has(decoration, id, member):
                qualifiers |= qualifier
        c.require(not c.has(e.DecorationPerVertexKHR, id, member), "PerVertexKHR is not supported")
        self.next_location = c.decoration(e.DecorationLocation, id, member, self.next_location)
        if isinstance(type.memory, StructType):
            c.charge(type.nodes)
            place = Place()
            for index, field in enumerate(type.memory.members):
                joined = f"{name}_{field.name}" if name else field.name
                part = self._varying(joined, space, type.parts[index], type.id, index, qualifiers)
                place.members.append(part)
            return place

        builtin = c.decoration(e.DecorationBuiltIn, id, member)
        if builtin in COMPUTED_BUILTINS:
            place = Place()
            place.computed = builtin
            return place
        variable = _plain_variable(c, name or f"_{id}", space, type)
        varying = variable.varying = Varying()
        varying.qualifiers = qualifiers
        self._semantic(varying, name, id, member)
        if builtin >= 0:
            # A block of builtins names them all, whichever the shader writes.
            place = _listed(c, variable) if member == WHOLE else Place(variable)
            self._builtin(place, variable, varying, builtin)
            if not name:
                variable.name = varying.builtin
            return place
        c.require(self.next_location >= 0, f"'{variable.name}' has no location")
        varying.location = self.next_location
        varying.component = c.decoration(e.DecorationComponent, id, member, 0)
        varying.blend_index = c.decoration(e.DecorationIndex, id, member, 0)
        self.next_location += _location_count(variable.content)
        return _listed(c, variable)

    def _builtin(self, place: Place, variable: Variable, varying: Varying, builtin: int) -> None:
        c = self.context
        name = _BUILTIN_NAMES.get(builtin, "")
        if not name:
            raise c.error(f"the builtin {name_of('BuiltIn', builtin)} is not supported")
        varying.builtin = self.depth_builtin if builtin == e.BuiltInFragDepth else name
        if builtin == e.BuiltInSampleMask and variable.space == m.INPUT:
            varying.builtin = self.coverage_builtin
        if builtin == e.BuiltInBaryCoordNoPerspKHR:
            varying.qualifiers |= m.NO_PERSPECTIVE
        if builtin == e.BuiltInSampleMask and isinstance(variable.content, ArrayType):
            variable.content = variable.content.element
            place.unwrapped = True
        message = f"the builtin {name_of('BuiltIn', builtin)} has the wrong type"
        c.require(_spelling(variable.content) == m.BUILTINS[name], message)

    def _semantic(self, varying: Varying, name: str, id: int, member: int) -> None:
        found = self.context.decorations.get((id, member, e.DecorationUserSemantic))
        if found is not None:
            spelled = found[0].string(found[1])[0]
        elif name.startswith(("in.var.", "out.var.")):
            spelled = name.rpartition(".")[2]
        else:
            return
        varying.semantic = spelled.rstrip("0123456789")
        varying.semantic_index = int(spelled[len(varying.semantic) :][:9] or "0")

    def _resource(self, id: int, storage: int, type: SpirvType) -> Place:
        c = self.context
        shape: list[int] = []
        while isinstance(type.memory, ArrayType):
            # Unbounded is right for every length that a specialization can choose.
            length = type.length if type.memory.spec_length is None else 0
            message = "only the outermost array of resources may be unbounded or specialized"
            c.require(length > 0 or not shape, message)
            shape.append(length)
            type = type.parts[0]
        variable = Variable(c.name(id), "", type.memory, c.builder.location)
        variable.shape = shape
        place = _listed(c, variable)
        if storage == e.StorageClassUniformConstant:
            self._opaque(variable, type)
        else:
            self._block(place, variable, id, storage, type)
        variable.name = variable.name or f"_{id}"
        if c.has(e.DecorationCoherent, id) or c.has(e.DecorationVolatile, id):
            variable.traits |= m.COHERENT
        for trait, decoration in ACCESS_PROMISES.items():
            if variable.traits & m.WRITABLE and self._promises(decoration, id, type):
                variable.traits |= trait
        variable.attachment = c.decoration(e.DecorationInputAttachmentIndex, id)
        if variable.space == m.PUSH:
            c.require(not shape, "push constants cannot be an array")
            return place
        space = c.decoration(e.DecorationDescriptorSet, id, absent=0)
        variable.binding = Binding(space, c.decoration(e.DecorationBinding, id, absent=0))
        if variable.name in _HEAPS and shape == [0]:
            variable.traits |= m.HEAP
        else:
            variable.register = Binding(space, variable.binding.index)
        return place

    def _promises(self, decoration: int, id: int, type: SpirvType) -> bool:
        """Whether a resource has a decoration, itself or on every member of its block."""
        c = self.context
        members = range(type.length)
        on_members = bool(members) and all(c.has(decoration, type.id, index) for index in members)
        return on_members or c.has(decoration, id)

    def _opaque(self, variable: Variable, type: SpirvType) -> None:
        if isinstance(type.memory, ImageType):
            variable.space = m.IMAGE
            variable.content = type.memory.copy()
            variable.traits = m.WRITABLE if type.is_storage_image else 0
        elif isinstance(type.memory, SamplerType):
            variable.space = m.SAMPLER
            variable.content = SamplerType()  # its uses will say if it compares
        else:
            raise self.context.error("a uniform outside a block is not supported")

    def _block(
        self, place: Place, variable: Variable, id: int, storage: int, type: SpirvType
    ) -> None:
        c = self.context
        if storage == e.StorageClassPushConstant:
            variable.space = m.PUSH
        elif storage == e.StorageClassUniform and not c.has(e.DecorationBufferBlock, type.id):
            variable.space = m.UNIFORM
        elif storage in (e.StorageClassUniform, e.StorageClassStorageBuffer):
            variable.space = m.STORAGE
        else:
            raise c.error(f"the storage class {name_of('StorageClass', storage)} is not supported")
        block = type.memory
        c.charge(type.nodes)
        if not isinstance(block, StructType) or not _is_memory(block, variable.space == m.STORAGE):
            raise c.error("a buffer must be a struct of numbers")
        members = range(len(block.members))
        if variable.space == m.STORAGE and not self._promises(e.DecorationNonWritable, id, type):
            variable.traits |= m.WRITABLE
        for index in members:
            if any(c.has(d, type.id, index) for d in (e.DecorationCoherent, e.DecorationVolatile)):
                variable.traits |= m.COHERENT

        only = block.members[0].type if len(members) == 1 and not block.members[0].offset else None
        if isinstance(only, ArrayType) and not only.length and not c.name(type.id, 0):
            place.unwrapped = True
            words = isinstance(only.element, ScalarType) and only.element.type is I32
            is_raw = block.name.endswith("ByteAddressBuffer") and words and only.stride == 4
            variable.content = RawType() if is_raw else only
            variable.traits |= m.APPEND if block.name.startswith("type.Append") else 0
            variable.traits |= m.CONSUME if block.name.startswith("type.Consume") else 0
            return
        name = block.name
        for prefix in _TEMPLATES:
            name = name.removeprefix(prefix)
        variable.content = StructType(name, block.members)
        unnamed = not variable.name and bool(c.name(type.id))
        if not variable.shape and (unnamed or block.name == f"type.{variable.name}"):
            variable.name = name
            variable.traits |= m.ANONYMOUS

    def finish(self) -> None:
        """Join counters to their buffers, and find a register for the push constants."""
        c = self.context
        by_name = {c.name(id): id for id in self.resources}
        taken: set[int] = set()
        for id, place in self.resources.items():
            variable = place.variable
            assert variable is not None
            named = by_name.get(COUNTER_PREFIX + c.name(id), -1)
            counter = self.resources.get(c.decoration(e.DecorationCounterBuffer, id, absent=named))
            if counter is not None and counter is not place and place.unwrapped:
                self._join_counter(variable, counter)
            register = variable.register
            if variable.space == m.UNIFORM and register is not None and not register.space:
                count = min(variable.resource_count(), MAX_VALUE_SCALARS)
                c.charge(count)
                taken.update(range(register.index, register.index + count))
        for variable in c.module.variables:
            if variable.space == m.PUSH:
                variable.register = Binding(0, min(set(range(len(taken) + 1)) - taken))

    def _join_counter(self, owner: Variable, counter: Place) -> None:
        declared = counter.variable
        if declared is None or counter.is_counter or counter.unwrapped:
            return
        if declared.space == m.STORAGE and len(declared.shape) == len(owner.shape):
            self.context.module.variables.remove(declared)
            owner.counter = declared.binding
            counter.variable = owner
            counter.is_counter = True


def _spelling(type: MemoryType) -> str:
    """As `wavec.ir.module.BUILTINS` writes types."""
    if isinstance(type, VectorType):
        return f"{_spelling(type.element)}x{type.count}"
    if isinstance(type, ArrayType):
        return f"{_spelling(type.element)}[]"
    return type.type.name if isinstance(type, ScalarType) else ""


def _location_count(type: MemoryType) -> int:
    if isinstance(type, ArrayType):
        return type.length * _location_count(type.element)
    if isinstance(type, StructType):
        return sum([_location_count(member.type) for member in type.members])
    if isinstance(type, MatrixType):
        return type.count * _location_count(type.vector)
    return (type.size() + 15) // 16
