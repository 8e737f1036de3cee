"""Makes each resource a parameter of the entry point."""

from __future__ import annotations

from typing import Final

from wavec.ir import module as m
from wavec.ir import ops
from wavec.ir.editing import walk
from wavec.ir.layout import (
    ArrayType,
    ImageType,
    MemoryType,
    RawType,
    SamplerType,
    VectorType,
    with_leaves,
)
from wavec.ir.module import Binding, Variable
from wavec.passes.lower_matrices import lower_matrices
from wavec.passes.lower_to_words import lower_to_words
from wavec.passes.pipelines import optimize
from wavec.shading.core import packing
from wavec.shading.msl.images import image_type_name
from wavec.shading.msl.printer import COHERENCE, SIZES_SLOT, MslPrinter
from wavec.shading.printing import layouts
from wavec.shading.printing.document import buffers_of
from wavec.shading.printing.layouts import Layout, PackedVector, Wrapper
from wavec.shading.printing.memory import compared_images, effects_on_variables
from wavec.shading.printing.slots import Request, assign_slots

_SLOTS: Final = {"buffer ": 31, "texture ": 128, "sampler ": 16}


def _packed(type: MemoryType) -> MemoryType:
    return PackedVector(type.element, type.count) if isinstance(type, VectorType) else type


def _fit(variable: Variable, content: MemoryType) -> Layout | None:
    if isinstance(content, RawType):
        return None
    if isinstance(content, ArrayType) and isinstance(content.element, ArrayType):
        element = Wrapper(f"{variable.name}_element", "value", content.element)
        natural = layouts.fit(ArrayType(element, content.length, content.stride), [layouts.METAL])
        element = Wrapper(element.name, "value", with_leaves(content.element, _packed))
        packed: MemoryType = ArrayType(element, content.length, content.stride)
    else:
        natural, packed = layouts.fit(content, [layouts.METAL]), with_leaves(content, _packed)
    return natural or layouts.fit(packed, [packing.SCALAR])


def lower_memory(p: MslPrinter) -> None:
    module = p.module
    lower_matrices(module, [x for x in module.variables if layouts.matrices_in(x.content)])
    found: dict[Variable, Layout] = {}
    blocks = buffers_of(module)
    untyped = layouts.fit_buffers(module, blocks, _fit, found)
    untyped += [x for x in module.variables if isinstance(x.content, RawType) and x not in blocks]
    if untyped:
        for view in lower_to_words(module, untyped):
            p.location = view.location
            raise p.unsupported("an atomic on a raw buffer that is not on 32-bit integers")
        optimize(module, "1")
    for variable, layout in found.items():
        p.declared[variable] = layout.type
        if layout.rules[0] is packing.SCALAR:
            p.packed.add(variable)


class Resources:
    """The parameters, and the lines that gather each array of buffers."""

    def __init__(self, p: MslPrinter) -> None:
        self.printer = p
        self.parameters: list[str] = []
        self.prologue: list[str] = []
        self.has_coherence = p.options.msl_version >= COHERENCE
        self.effects = effects_on_variables(p.module)
        compared = compared_images(p.module)
        requests: list[Request] = []
        for variable in p.module.variables:
            content = variable.content
            if variable.is_resource() or variable.space == m.PUSH:
                requests.append(self._request(variable))
            if isinstance(content, ImageType):
                content.depth = variable in compared
                if content.combined:
                    requests.append(self._request(p.split_sampler(variable, False)))
        reserved: list[Request] = []
        if any(op.info is ops.ARRAY_LENGTH for op in walk(p.module.entry.body)):
            sizes = Variable("sizes", m.UNIFORM, RawType())
            reserved.append(Request(sizes, "buffer ", Binding(0, SIZES_SLOT)))
        assign_slots(reserved + requests, False, p.diagnostics)
        for request in requests:
            p.location = request.variable.location
            self._declare(request)

    def _request(self, variable: Variable) -> Request:
        p, space = self.printer, variable.space
        p.location = variable.location
        if not variable.resource_count():
            raise p.unsupported("an unbounded array of resources")
        kind = "texture " if space == m.IMAGE else "sampler " if space == m.SAMPLER else "buffer "
        wanted = variable.binding if p.options.msl_keeps_bindings else None
        return Request(variable, kind, wanted, _SLOTS[kind])

    def _declare(self, request: Request) -> None:
        p, variable, slot = self.printer, request.variable, request.slot.index
        name, content = p.roots[variable], p.declared.get(variable, variable.content)
        order = ", raster_order_group(0)" if variable.traits & m.ORDERED else ""
        if isinstance(content, (ImageType, SamplerType)):
            type = "sampler"
            if isinstance(content, ImageType):
                type = image_type_name(p, content, self._access(variable))
            type = f"array<{type}, {request.count}>" if variable.shape else type
            self.parameters.append(f"{type} {name} [[{request.kind.strip()}({slot}){order}]]")
            return
        space = "constant"
        if variable.space == m.STORAGE:
            space = "device" if variable.is_writable() else "const device"
            if variable.traits & m.COHERENT:
                space = f"{'coherent(device)' if self.has_coherence else 'volatile'} {space}"
        is_array = isinstance(content, ArrayType)
        pointee = content.element if isinstance(content, ArrayType) else content
        type = f"{space} {p.memory_name(pointee)}"
        p.buffer_slots[variable] = slot
        if not variable.shape:
            self.parameters.append(
                f"{type}{'*' if is_array else '&'} {name} [[buffer({slot}){order}]]"
            )
            return
        elements = [p.names.claim(f"{name}_{index}") for index in range(request.count)]
        for index, element in enumerate(elements):
            self.parameters.append(f"{type}* {element} [[buffer({slot + index}){order}]]")
        self.prologue.append(f"{type}* {name}[] = {{{', '.join(elements)}}};")
        if not is_array:
            p.pointers.add(variable)

    def _access(self, image: Variable) -> str:
        if not image.is_writable():
            return ""
        effects = self.effects.get(image, 0)
        if not effects & ops.WRITES:
            return "read"
        if not effects & ops.READS:
            return "write"
        self.printer.reread.add(image)
        is_coherent = image.traits & m.COHERENT and self.has_coherence
        return "read_write, memory_coherence_device" if is_coherent else "read_write"
