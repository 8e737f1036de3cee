"""Resources, from their metadata, and the handles that name them.

A constant or byte address buffer is raw memory. A structured buffer keeps its stride, and each of
its elements is an array of cells, as wide as the narrowest access.
"""

from __future__ import annotations

from typing import Final

from wavec.ir import layout, module, ops
from wavec.ir.layout import (
    ArrayType,
    ImageType,
    MemoryType,
    RawType,
    SamplerType,
    ScalarType,
    round_up,
)
from wavec.ir.module import Binding, Variable
from wavec.ir.nodes import Const, Op, word
from wavec.ir.types import FLOATS, I32, I64, INTEGERS, Type
from wavec.llvm import model
from wavec.llvm.dxil import enums
from wavec.llvm.dxil.fields import Fields, named, numbers_in
from wavec.llvm.dxil.reading.calls import operation_of
from wavec.llvm.model import Instruction
from wavec.llvm.reading.instructions import InstructionReader
from wavec.llvm.reading.layout import element_of
from wavec.llvm.reading.memory import Pointer, plain_scalar, size_of
from wavec.llvm.reading.program import Program
from wavec.support.diagnostics import CompileError, error_at

_IMAGES: Final = {kind: shape for shape, kind in enums.IMAGE_KINDS.items()}
_COMPONENTS: Final = {code: scalar for scalar, code in enums.COMPONENT_TYPES.items()}
_HANDLE_MAKERS: Final = ("CreateHandle", "CreateHandleFromBinding", "CreateHandleFromHeap")
_MOST_ANNOTATIONS: Final = 64


def component_scalar(code: int) -> ScalarType:
    """A boolean is a word, as is a type that is not known."""
    kind, bits = _COMPONENTS.get(code, (layout.UNSIGNED, 32))
    if kind in (layout.FLOAT, layout.SNORM, layout.UNORM):
        return ScalarType(FLOATS[bits], kind)
    return ScalarType(INTEGERS[bits], layout.UNSIGNED if kind == layout.BOOLEAN else kind)


class Resource:
    def __init__(self, variable: Variable, group: int, kind: int, size: int) -> None:
        self.variable = variable
        self.group = group  # its class
        self.kind = kind
        self.size = size  # a structured buffer's stride
        self.first = 0  # its first register
        self.has_counter = False
        self.accessed: list[Type] = []
        self.atomics: list[Type] = []

    def choose_content(self) -> None:
        """Called once every access is known."""
        content = self.variable.content
        if isinstance(content, ImageType) and I64 in self.atomics:
            content.element, content.components = plain_scalar(I64), 1
        if self.kind != enums.STRUCTURED_BUFFER:
            return
        seen = [*self.atomics, *self.accessed] or [INTEGERS[16] if self.size % 4 else I32]
        size = min([size_of(type) for type in seen])
        cell = seen[0] if all(type is seen[0] for type in seen) else INTEGERS[size * 8]
        if self.size and self.size % size == 0 and all(type is cell for type in self.atomics):
            element: MemoryType = plain_scalar(cell)
            if self.size > size:
                element = ArrayType(element, self.size // size, size)
            self.variable.content = ArrayType(element, 0, self.size)


def _texel_width(symbol: model.Value | None) -> int:
    """The components of a typed resource, by the first member of its class."""
    type = None if symbol is None else symbol.type.element
    while type is not None and type.kind == model.ARRAY:
        type = type.element
    texel = type.member(0) if type is not None and type.kind == model.STRUCT else None
    if texel is None or element_of(texel).kind not in (model.INTEGER, model.FLOATING):
        return 4
    count = texel.size if texel.kind == model.VECTOR else 1
    return count * 2 if element_of(texel).size == 64 else count


class Resources:
    def __init__(self, program: Program, names: model.Module) -> None:
        self.program = program
        self.at = program.entry.location
        self.all: list[Resource] = []
        self._by_id: dict[tuple[int, int], Resource] = {}
        self._by_register: dict[tuple[int, int, int], Resource] = {}
        self._heaps: dict[tuple[int, int], Resource] = {}
        for group in (enums.CBV, enums.SAMPLERS, enums.SRV, enums.UAV):
            known = named(names, "dx.resources").at(group).each()
            spelled = {(each.number(3), each.number(4)): each.at(2).own_text() for each in known}
            for record in named(program.source, "dx.resources").at(group).each():
                self._declare(group, record, spelled.get((record.number(3), record.number(4)), ""))

    def _declare(self, group: int, record: Fields, name: str) -> None:
        space, first, count = record.number(3), record.number(4), record.number(5)
        letter = enums.REGISTER_LETTERS[group]
        name = (
            name or record.at(2).own_text() or f"{letter}{first}" + f"_space{space}" * bool(space)
        )
        kind, detail = record.number(6), 0
        if group == enums.CBV:
            kind, detail = enums.CONSTANT_BUFFER, kind
        elif group == enums.SAMPLERS:
            kind = enums.SAMPLER | (enums.COUNTS_OR_COMPARES if kind == 1 else 0)
        else:
            tags = record.at(10 if group == enums.UAV else 8)
            detail = tags.tag(enums.STRIDE_TAG).own_number()
            if kind in _IMAGES:
                detail = tags.tag(enums.ELEMENT_TYPE_TAG).own_number() & 0xFF
                detail |= _texel_width(record.at(1).value) << 8
        if group == enums.UAV:
            kind |= enums.IS_UAV
            for field, bit in enumerate(
                (enums.IS_COHERENT, enums.COUNTS_OR_COMPARES, enums.IS_ORDERED)
            ):
                kind |= bit if record.number(7 + field) else 0
        resource = self._make(name, group, kind, detail)
        resource.first = first
        resource.variable.register = Binding(space, first)
        if count != 1:
            resource.variable.shape = [0 if count == enums.UNBOUNDED else count]
        self._by_id[group, record.number(0)] = self._by_register[group, space, first] = resource

    def _make(self, name: str, group: int, basic: int, detail: int) -> Resource:
        """From the two words of properties that `annotateHandle` takes."""
        kind = basic & 0xFF
        space = module.STORAGE
        content: MemoryType = RawType()
        if kind == enums.CONSTANT_BUFFER:
            space, content = module.UNIFORM, RawType(round_up(detail, enums.ROW_BYTES))
        elif kind == enums.SAMPLER:
            space, content = module.SAMPLER, SamplerType(bool(basic & enums.COUNTS_OR_COMPARES))
        elif kind in _IMAGES:
            dimension, arrayed, multisampled = _IMAGES[kind]
            components = min(4, detail >> 8 & 0xFF) or 4
            image = ImageType(dimension, component_scalar(detail & 0xFF), components)
            image.arrayed, image.multisampled = arrayed, multisampled
            space, content = module.IMAGE, image
        elif kind not in (enums.RAW_BUFFER, enums.STRUCTURED_BUFFER, enums.TEXTURE_BUFFER):
            raise error_at(
                self.at, f"'{name}' is a resource of kind {kind}, which is not supported"
            )
        variable = self.program.add(Variable(name, space, content, self.at))
        for bit, trait in (
            (enums.IS_UAV, module.WRITABLE),
            (enums.IS_COHERENT, module.COHERENT),
            (enums.IS_ORDERED, module.ORDERED),
        ):
            variable.traits |= trait if basic & bit else 0
        resource = Resource(variable, group, kind, detail)
        resource.has_counter = group == enums.UAV and bool(basic & enums.COUNTS_OR_COMPARES)
        self.all.append(resource)
        return resource

    def _unknown(self, handle: model.Value) -> CompileError:
        at = handle.location if isinstance(handle, Instruction) else None
        return error_at(at or self.at, "a handle does not lead to one declared resource")

    def origin(self, handle: model.Value) -> tuple[Resource, Instruction]:
        """The resource, and the call that made the handle."""
        properties: list[int] = []
        for _ in range(_MOST_ANNOTATIONS):
            op = operation_of(handle)
            if op is None or not isinstance(handle, Instruction):
                break
            if op.name == "AnnotateHandle":
                properties = properties or [*numbers_in(handle.operands[2]), 0, 0]
                handle = handle.operands[1]
                continue
            resource = self._named_by(op.name, handle, properties)
            if resource is not None:
                return resource, handle
            break
        raise self._unknown(handle)

    def _named_by(self, name: str, maker: Instruction, properties: list[int]) -> Resource | None:
        if name not in _HANDLE_MAKERS:
            return None
        if name == "CreateHandle":
            group, number = [Fields(operand).own_number() for operand in maker.operands[1:3]]
            return self._by_id.get((group, number))
        if name == "CreateHandleFromBinding":
            first, _, space, group = [*numbers_in(maker.operands[1]), 0, 0, 0, 0][:4]
            return self._by_register.get((group, space, first))
        if not properties:
            return None
        basic, detail = properties[0] & ~0xF00, properties[1]  # without the alignment
        if (basic, detail) not in self._heaps:
            group = enums.UAV if basic & enums.IS_UAV else enums.SRV
            heap = "Sampler" if basic & 0xFF == enums.SAMPLER else "Resource"
            resource = self._make(f"{heap}DescriptorHeap", group, basic, detail)
            resource.variable.shape = [0]
            resource.variable.traits |= module.HEAP
            self._heaps[basic, detail] = resource
        return self._heaps[basic, detail]

    def start(self, reader: InstructionReader, handle: model.Value) -> Pointer:
        """The start of a handle's resource. The IR makes its own handle at each use."""
        resource, maker = self.origin(handle)
        pointer = Pointer(resource.variable)
        if resource.variable.shape:
            from_heap = resource.variable.traits & module.HEAP
            index = reader.scalar(maker.operands[1 if from_heap else -2])
            if isinstance(index, Const):
                index = word(index.bits - resource.first)
            elif isinstance(index, Op) and _adds(index, resource.first):
                index = index.args[0]
            elif resource.first:
                index = reader.b.binary_bits(ops.SUB, index, resource.first)
            pointer.element = index
            pointer.is_uniform = not Fields(maker.operands[-1]).own_number()
        return pointer

    def finish_survey(self) -> None:
        """Vulkan has no classes of register, so one that is taken moves to a free binding."""
        taken: set[tuple[int, int]] = set()
        for resource in self.all:
            resource.choose_content()
            register = resource.variable.register
            if register is not None and (register.space, register.index) not in taken:
                taken.add((register.space, register.index))
                resource.variable.binding = Binding(register.space, register.index)
        for resource in self.all:
            variable = resource.variable
            space = 0 if variable.register is None else variable.register.space
            if variable.binding is None:
                variable.binding = _free_binding(taken, space)
            if resource.has_counter:
                variable.counter = _free_binding(taken, space)


def _adds(op: Op, bits: int) -> bool:
    last = op.args[-1] if op.args else op
    return op.info is ops.ADD and isinstance(last, Const) and last.bits == bits


def _free_binding(taken: set[tuple[int, int]], space: int) -> Binding:
    index = 0
    while (space, index) in taken:
        index += 1
    taken.add((space, index))
    return Binding(space, index)
