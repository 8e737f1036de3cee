"""Declares GLSL's blocks, images and samplers."""

from __future__ import annotations

from typing import Final

from wavec.ir import module as m
from wavec.ir import ops
from wavec.ir.layout import (
    SNORM,
    SUBPASS,
    UNORM,
    ImageType,
    MemoryType,
    RawType,
    SamplerType,
    StructType,
)
from wavec.ir.module import Variable
from wavec.passes.lower_to_words import lower_to_words
from wavec.passes.pipelines import optimize
from wavec.shading.core import packing
from wavec.shading.glsl.writing.images import image_type_name
from wavec.shading.glsl.writing.target import Target
from wavec.shading.glsl.writing.vocabulary import NEVER
from wavec.shading.printing import layouts
from wavec.shading.printing.document import buffers_of, struct_lines
from wavec.shading.printing.layouts import Layout, in_memory_order, matrices_in
from wavec.shading.printing.memory import atomic_targets, compared_images, effects_on_variables
from wavec.shading.printing.signs import stored_sign
from wavec.shading.printing.slots import Request, assign_slots
from wavec.shading.printing.syntax import SIGNED

# Compilers differ on whether a scalar layout pads the end of a struct.
_SCALAR: Final = [packing.SCALAR, packing.Rule(pads_tails=False)]
_RULE_NAMES: Final = {packing.STD140: "std140", packing.STD430: "std430", packing.SCALAR: "scalar"}
# What glslang has room for.
_BINDINGS: Final = 0xFFFF
_SETS: Final = 63
_ES_FORMATS: Final = ("rgba32", "rgba16f", "rgba16i", "rgba16ui", "rgba8", "r32")


class Resources:
    def __init__(self, p: Target) -> None:
        self.printer = p
        self.layouts: dict[Variable, Layout] = {}
        self.effects: dict[Variable, int] = {}
        self.atomic_targets: set[Variable] = set()

    def lower_memory(self) -> None:
        module = self.printer.module
        if self.printer.options.push_as_block and not self.printer.vulkan:
            for variable in buffers_of(module):
                variable.space = m.UNIFORM if variable.space == m.PUSH else variable.space
        blocks = [x for x in buffers_of(module) if x.space != m.PUSH or self.printer.vulkan]
        untyped = layouts.fit_buffers(module, blocks, self._fit, self.layouts)
        untyped += [
            x for x in module.variables if isinstance(x.content, RawType) and x not in blocks
        ]
        if untyped:
            untyped += lower_to_words(module, untyped)
            for variable in untyped:
                variable.traits &= ~m.ANONYMOUS
            as_blocks = [x for x in untyped if x.is_resource() or x.space == m.PUSH]
            for variable in layouts.fit_buffers(module, as_blocks, self._fit, self.layouts):
                raise self.printer.unsupported(f"the layout of '{variable.name}'")
            optimize(module, "1")

    def _fit(self, variable: Variable, content: MemoryType) -> Layout | None:
        if isinstance(content, RawType):
            return None
        p, block = self.printer, layouts.as_block(variable, content)
        for member in block.members:  # only a block's own member can say how matrices lie
            if len({matrix.transposed for matrix in matrices_in(member.type)}) > 1:
                return None
        choices = [[packing.STD140]]
        if variable.space != m.UNIFORM:
            choices.insert(0, [packing.STD430])
        if p.vulkan:
            choices.append(_SCALAR)
        fitting: list[Layout] = []
        for rules in choices:
            layout = layouts.fit_with_offsets(block, rules)
            if layout is None or (layout.explicit and not (p.vulkan or p.has_version(440, NEVER))):
                layout = layouts.fit(block, rules)
            if layout is not None and not layouts.has_padding(layout.type):
                return layout
            fitting += [] if layout is None else [layout]
        return fitting[0] if fitting else None

    def declare(self) -> list[list[str]]:
        p = self.printer
        self.effects = effects_on_variables(p.module)
        self.atomic_targets = atomic_targets(p.module)
        resources = [x for x in p.module.variables if x.is_resource() or x.space == m.PUSH]
        _forget_restrict_of_views(resources)
        self._assign_bindings(resources)
        compared = compared_images(p.module)
        blocks: list[list[str]] = []
        lines: list[str] = []
        for variable in resources:
            p.location = variable.location
            content = variable.content
            if variable in self.layouts:
                blocks.append(self._block(variable, self.layouts[variable]))
            elif isinstance(content, ImageType):
                lines.append(self._image(variable, content, variable in compared))
            elif isinstance(content, SamplerType):
                kind = "samplerShadow" if content.comparison else "sampler"
                lines.append(self._opaque(variable, [], "", kind))
            else:
                lines.append(f"uniform {p.declaration(content, p.roots[variable])};")
        return [*blocks, lines]

    def _assign_bindings(self, resources: list[Variable]) -> None:
        """OpenGL has no sets, and a table of slots for each kind of resource."""
        p = self.printer
        requests: list[Request] = []
        for variable in sorted(resources, key=lambda each: each not in self.effects):
            if variable.is_resource():
                if not variable.resource_count():
                    p.location = variable.location
                    p.require_vulkan("an unbounded array of resources")
                    p.extensions.add("GL_EXT_nonuniform_qualifier")
                kind = "binding "
                if not p.vulkan:
                    kind = "storage " if variable.space == m.STORAGE else "uniform block "
                if not p.vulkan and variable.space == m.IMAGE:
                    kind = "image unit " if variable.is_writable() else "texture unit "
                requests.append(Request(variable, kind, variable.binding, _BINDINGS))
        if p.vulkan:  # where bindings may be shared, and an array takes one
            for request in requests:
                request.count, request.may_share = 1, True
        assign_slots(requests, p.vulkan, p.diagnostics)
        for request in requests:
            request.variable.binding = request.slot

    def _binding(self, variable: Variable) -> list[str]:
        p, binding = self.printer, variable.binding
        if variable.space == m.PUSH and p.vulkan:
            return ["push_constant"]
        if binding is None or (p.es and p.version < 310):
            return []
        if not p.has_version(420, 310):
            p.extensions.add("GL_ARB_shading_language_420pack")
        if binding.space >= _SETS:
            raise p.unsupported(f"a set above {_SETS - 1}")
        sets = [f"set = {binding.space}"] if p.vulkan else []
        return [*sets, f"binding = {binding.index}"]

    def _instance(self, variable: Variable) -> str:
        extent = f"[{variable.resource_count() or ''}]" if variable.shape else ""
        return self.printer.roots[variable] + extent

    def _block(self, variable: Variable, layout: Layout) -> list[str]:
        p, block = self.printer, layout.type
        assert isinstance(block, StructType)
        p.declared[variable] = block
        rule = _RULE_NAMES[layout.rules[0]]
        if rule == "scalar":
            p.extensions.add("GL_EXT_scalar_block_layout")
        for bits in layouts.scalar_widths(block) & {8, 16}:
            p.extensions.add(f"GL_EXT_shader_{bits}bit_storage")
        head = f"layout({', '.join([*self._binding(variable), rule])}) "
        if variable.space == m.STORAGE:
            p.require_version(430, 310, "a storage buffer")
            is_read = self.effects.get(variable, 0) & ops.READS
            head += _sharing(variable) + ("" if variable.is_writable() else "readonly ")
            if variable.traits & m.WRITE_ONLY and not is_read:
                head += "writeonly "
            head += "buffer"
        else:
            head += "uniform"
        anonymous = bool(variable.traits & m.ANONYMOUS) and not variable.shape
        names = p.name_members(block, p.names if anonymous else None)
        members: list[str] = []
        for member in in_memory_order(block):
            qualifiers = [f"offset = {member.offset}"] if layout.explicit else []
            if any(matrix.transposed for matrix in matrices_in(member.type)):
                qualifiers.append("row_major")
            members.append(_layout(qualifiers) + p.declaration(member.type, names[member]))
        members = members or [f"uint {p.names.claim('unused')}"]
        if anonymous:
            name, p.roots[variable] = p.roots[variable], ""
            return struct_lines(f"{head} {name}", members)
        name = p.names.claim(block.name or f"{variable.name}_block")
        return struct_lines(f"{head} {name}", members, " " + self._instance(variable))

    def _opaque(self, variable: Variable, layout: list[str], qualifiers: str, type: str) -> str:
        precision = "highp " if self.printer.es else ""
        head = _layout(self._binding(variable) + layout)
        return f"{head}uniform {qualifiers}{precision}{type} {self._instance(variable)};"

    def _image(self, variable: Variable, image: ImageType, compared: bool) -> str:
        p = self.printer
        if image.dimension == SUBPASS:
            if variable.attachment < 0:
                raise p.unsupported("a subpass input with no index")
            attachment = [f"input_attachment_index = {variable.attachment}"]
            return self._opaque(variable, attachment, "", image_type_name(p, image, ""))
        if not variable.is_writable():
            kind = "sampler" if image.combined else "texture"
            type = image_type_name(p, image, kind, image.combined and compared)
            return self._opaque(variable, [], "", type)
        p.require_version(420, 310, "a storage image")
        format, access = self._format(variable, image), self._access(variable)
        if not format and "writeonly" not in access:
            p.extensions.add("GL_EXT_shader_image_load_formatted")
        if p.es and not (format.startswith(_ES_FORMATS) and (access or format[:3] == "r32")):
            raise p.unsupported(f"in ES, this use of the format '{format}'")
        type = image_type_name(p, image, "image")
        return self._opaque(variable, [format] if format else [], _sharing(variable) + access, type)

    def _access(self, image: Variable) -> str:
        """What the source promised; and what holds anyway, where that spares a format or ES."""
        effects = self.effects.get(image, 0)
        is_read, is_written = effects & ops.READS, effects & ops.WRITES
        if not is_written and (image.traits & m.READ_ONLY or (is_read and self.printer.es)):
            is_only_measured = image.traits & m.WRITE_ONLY and not is_read
            return "readonly writeonly " if is_only_measured else "readonly "
        return "" if is_read else "writeonly "

    def _format(self, variable: Variable, image: ImageType) -> str:
        """The declared one. Atomics and ES need one even so, and take the element's."""
        if image.format not in ("", "unknown"):
            return image.format
        is_atomic = variable in self.atomic_targets
        if not (is_atomic or self.printer.es):
            return ""
        element = image.element
        channels = "r" if is_atomic or image.components == 1 else "rgba"
        if element.kind in (SNORM, UNORM):
            return f"{channels}8{'_snorm' if element.kind == SNORM else ''}"
        suffix = "f" if element.type.is_float else "i" if stored_sign(image) == SIGNED else "ui"
        return f"{channels}{element.type.bits}{suffix}"


def _layout(qualifiers: list[str]) -> str:
    return f"layout({', '.join(qualifiers)}) " if qualifiers else ""


def _sharing(variable: Variable) -> str:
    coherence = "coherent " if variable.traits & (m.COHERENT | m.ORDERED) else ""
    return coherence + ("restrict " if variable.traits & m.RESTRICT else "")


def _forget_restrict_of_views(resources: list[Variable]) -> None:
    """Lowering may have given a buffer a second variable, of another type."""
    first_at: dict[tuple[int, int], Variable] = {}
    for variable in resources:
        if variable.binding is not None:
            first = first_at.setdefault((variable.binding.space, variable.binding.index), variable)
            if first is not variable:
                first.traits &= ~m.RESTRICT
                variable.traits &= ~m.RESTRICT
