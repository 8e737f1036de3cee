"""Uniform, buffer and push constant blocks, images and samplers, and their bindings."""

from __future__ import annotations

from typing import Final

from wavec.ir import module as ir
from wavec.ir.layout import SUBPASS, ImageType, SamplerType, StructType
from wavec.ir.module import Binding, Variable
from wavec.ir.nodes import word
from wavec.shading import syntax_tree as ast
from wavec.shading.core import packing, tree
from wavec.shading.core import types as core
from wavec.shading.core.memory import place_of
from wavec.shading.core.places import ResourcePlace
from wavec.shading.core.types import Array, Resource, Type
from wavec.shading.glsl import syntax
from wavec.shading.glsl.sema.context import Context, allow_qualifiers, is_unsized
from wavec.shading.glsl.sema.declarations import record_of
from wavec.shading.glsl.sema.layouts import FORMATS, Layout
from wavec.shading.glsl.sema.symbols import Member, Object, Record
from wavec.shading.glsl.type_names import spell
from wavec.support.diagnostics import error_at
from wavec.support.limits import MAX_BUFFER_BYTES
from wavec.support.source import Location

_RULES: Final = {
    "std140": packing.STD140,
    "std430": packing.STD430,
    "scalar": packing.Rule(pads_tails=False),
}
_PACKINGS: Final = "std140 std430 scalar"
_ORDERS: Final = "row_major column_major"
_BINDING: Final = "set= binding="
_COHERENCE: Final = syntax.COHERENT | syntax.VOLATILE
_PROMISES: Final = {syntax.WRITE_ONLY: ir.WRITE_ONLY, syntax.RESTRICT: ir.RESTRICT}
_NO_FORMAT: Final = "unknown"  # so that no writer infers one


class Resources:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._packings = {syntax.UNIFORM: "std140", syntax.BUFFER: "std430"}
        self._orders = {syntax.UNIFORM: "column_major", syntax.BUFFER: "column_major"}
        self._block_names: set[tuple[int, str]] = set()
        self._push_constants: Variable | None = None
        self._bound: list[tuple[Variable, Binding]] = []  # an index of -1 is still to be chosen
        self._unsized: list[Object] = []

    def set_defaults(self, source: syntax.Qualification) -> None:
        layout = Layout(self._ctx, source.layout, f"{_PACKINGS} {_ORDERS}", "a default")
        storage = source.qualifiers
        self._packings[storage] = layout.choice(_PACKINGS, self._packings[storage])
        self._orders[storage] = layout.choice(_ORDERS, self._orders[storage])

    # Images and samplers

    def declare_opaque(self, source: ast.Variable) -> None:
        ctx, location, qualifiers = self._ctx, source.location, source.type.qualifiers
        type = ctx.declared_type(source.type)
        resource = core.innermost(type)
        if not isinstance(resource, Resource):
            raise error_at(location, f"Vulkan has no {spell(type)} outside a block")
        memory = resource.memory
        is_subpass = isinstance(memory, ImageType) and memory.dimension == SUBPASS
        extra = FORMATS if resource.traits else "input_attachment_index=" if is_subpass else ""
        layout = Layout(ctx, source.attributes, f"{_BINDING} {extra}", spell(resource))
        allowed = syntax.UNIFORM | (syntax.MEMORY if resource.traits else syntax.NON_PRIVATE)
        allow_qualifiers(location, qualifiers, allowed, spell(resource))
        if isinstance(memory, ImageType):
            memory = memory.copy()
            if resource.traits:
                memory.format = self._format(location, resource, layout, qualifiers)
        else:
            memory = SamplerType(resource.name.endswith("Shadow"))
        variable = Variable(source.name, resource.space, memory, location)
        variable.traits = resource.traits | _traits([qualifiers])
        variable.traits |= ir.READ_ONLY if qualifiers & syntax.READ_ONLY else 0
        variable.attachment = layout.number("input_attachment_index")
        if is_subpass and (variable.attachment < 0 or ctx.stage != ir.PIXEL):
            message = "a subpass input needs a fragment shader and an 'input_attachment_index'"
            raise error_at(location, message)
        self._bind(variable, layout)
        self._declare_handle(variable, type, resource, qualifiers, location)

    def _format(self, location: Location, image: Resource, layout: Layout, qualifiers: int) -> str:
        format = layout.choice(FORMATS)
        if not format:
            if not qualifiers & syntax.WRITE_ONLY:
                what = "an image that has no format and is not 'writeonly'"
                self._ctx.dialect.require("unformatted_loads", location, what)
            return _NO_FORMAT
        prefix = "u" if format.endswith("ui") else "i" if format.endswith("i") else ""
        if not image.name.startswith(f"{prefix}{'64' if '64' in format else ''}image"):
            raise error_at(location, f"the format '{format}' does not suit {spell(image)}")
        return format

    def _declare_handle(
        self,
        variable: Variable,
        type: Type,
        resource: Resource,
        qualifiers: int,
        location: Location,
    ) -> None:
        """Declare a name whose value is a resource, or an array of them."""
        element = type
        while isinstance(element, Array):
            length = element.length if element.spec_length is None else 0
            if variable.shape and not length:
                message = "of resources, only the first size can be left out or specialized"
                raise error_at(location, message)
            variable.shape.append(length)
            element = element.element
        var = self._ctx.declare(Object(variable.name, type, location, qualifiers, tree.BOUND))
        number = self._ctx.builder.declare_resource(variable, resource)
        var.place, var.variables = ResourcePlace(number, word(0), type), [variable]
        if isinstance(type, Array) and not type.length:
            var.is_implicitly_sized = True
            self._unsized.append(var)

    # Blocks

    def declare_block(self, source: syntax.InterfaceBlock) -> None:
        ctx, location, qualifiers = self._ctx, source.location, source.qualifiers
        storage = qualifiers & syntax.STORAGE
        allowed = storage | (syntax.MEMORY if storage == syntax.BUFFER else syntax.READ_ONLY)
        allow_qualifiers(location, qualifiers, allowed, "this block")
        if (storage, source.name) in self._block_names:
            raise error_at(location, f"redefinition of the block '{source.name}'")
        self._block_names.add((storage, source.name))
        is_push = storage == syntax.UNIFORM and any(
            a.name == "push_constant" for a in source.layout
        )
        names = f"{_PACKINGS} {_ORDERS} align= {'push_constant' if is_push else _BINDING}"
        layout = Layout(ctx, source.layout, names, "this block")
        record = record_of(ctx, source.name, source.members)
        for member in record.members:
            allow_qualifiers(member.location, member.qualifiers, allowed, "this member")
        memory = self._lay_out(source, record, layout, is_push)
        if memory.size() > MAX_BUFFER_BYTES:
            message = f"'{source.name}' exceeds the limit of {MAX_BUFFER_BYTES} bytes"
            raise error_at(location, message)
        space = ir.PUSH if is_push else ir.UNIFORM if storage == syntax.UNIFORM else ir.STORAGE
        variable = Variable(source.instance or source.name, space, memory, location)
        of_members = [qualifiers | member.qualifiers for member in record.members]
        variable.traits = _traits(of_members)
        if space == ir.STORAGE and not all(each & syntax.READ_ONLY for each in of_members):
            variable.traits |= ir.WRITABLE
        if not is_push:
            self._bind(variable, layout)
        elif self._push_constants is not None or source.dimensions:
            raise error_at(location, "a shader has only one block of push constants")
        else:
            self._push_constants = variable
        if source.dimensions:
            resource = Resource(source.name, space, variable.traits, memory)
            resource.element = record
            type = ctx.with_dimensions(resource, source.dimensions)
            self._declare_handle(variable, type, resource, qualifiers, location)
        else:
            self._declare_contents(source, record, variable)

    def _declare_contents(
        self, source: syntax.InterfaceBlock, record: Record, variable: Variable
    ) -> None:
        ctx, whole = self._ctx, place_of(variable, record)
        ctx.module.variables.append(variable)
        traits = 0 if variable.space == ir.STORAGE else tree.HARMLESS
        if source.instance:
            var = Object(source.instance, record, source.location, source.qualifiers, tree.BOUND)
            var.place, var.traits = whole, traits
            ctx.declare(var)
            return
        variable.traits |= ir.ANONYMOUS
        for index, member in enumerate(record.members):
            qualifiers = source.qualifiers | member.qualifiers
            var = Object(member.name, member.type, member.location, qualifiers, tree.BOUND)
            var.place, var.traits = whole.member(index), traits
            ctx.declare(var)

    def _lay_out(
        self, source: syntax.InterfaceBlock, record: Record, layout: Layout, is_push: bool
    ) -> StructType:
        ctx, storage = self._ctx, source.qualifiers & syntax.STORAGE
        name = layout.choice(_PACKINGS, "std430" if is_push else self._packings[storage])
        if name == "scalar" or (name == "std430" and storage == syntax.UNIFORM and not is_push):
            ctx.dialect.require("scalar_layout", source.location, f"'{name}' on this block")
        rule, order = _RULES[name], layout.choice(_ORDERS, self._orders[storage])
        for member in record.members:
            _check_member(member, storage == syntax.BUFFER and member is record.members[-1])
            own = Layout(ctx, member.layout, f"{_ORDERS} offset= align=", "a member")
            is_transposed = own.choice(_ORDERS, order) == "row_major"
            member.order = core.TRANSPOSED if is_transposed else core.STRAIGHT
            member.offset = own.number("offset")
            member.alignment = own.number("align", layout.number("align", 1))
            if member.alignment.bit_count() != 1:
                raise error_at(member.location, "'align' must be a power of two")
        memory = packing.pack(record, rule).memory
        assert isinstance(memory, StructType)
        if any(member.offset >= 0 for member in record.members):
            _check_offsets(record, memory, rule)
        return memory

    # Bindings

    def _bind(self, variable: Variable, layout: Layout) -> None:
        if not layout.has("binding") and not self._ctx.options.auto_bind_uniforms:
            raise error_at(variable.location, f"'{variable.name}' needs a 'layout(binding = N)'")
        self._bound.append((variable, Binding(layout.number("set", 0), layout.number("binding"))))

    def finish(self, used: set[Variable]) -> None:
        """Give the lowest free bindings to resources that name none, those in use first."""
        for var in self._unsized:
            if not var.has_variable_index:
                var.variables[0].shape[0] = max(var.needed_length, 1)
        taken = {(binding.space, binding.index) for _, binding in self._bound}
        lowest: dict[int, int] = {}
        for is_used in (True, False):
            for variable, binding in self._bound:
                if binding.index < 0 and (variable in used) == is_used:
                    binding.index = lowest.get(binding.space, 0)
                    while (binding.space, binding.index) in taken:
                        binding.index += 1
                    lowest[binding.space] = binding.index + 1
        free = 0  # Direct3D has no push constants, so they take a constant buffer's register
        for variable, binding in sorted(self._bound, key=_index):
            if self._ctx.is_interlocked and variable.traits & ir.WRITABLE:
                variable.traits |= ir.ORDERED
            variable.binding, variable.register = binding, Binding(binding.space, binding.index)
            if variable.space == ir.UNIFORM and not binding.space and binding.index <= free:
                free = max(free, binding.index + variable.resource_count())
        if self._push_constants is not None:
            self._push_constants.register = Binding(0, free)


def _traits(of_members: list[int]) -> int:
    """A variable is coherent if any member is, and makes the promises that all of them make."""
    traits = ir.COHERENT if any(each & _COHERENCE for each in of_members) else 0
    for qualifier, trait in _PROMISES.items():
        traits |= trait if all(each & qualifier for each in of_members) else 0
    return traits


def _index(bound: tuple[Variable, Binding]) -> int:
    return bound[1].index


def _check_member(member: Member, may_be_unsized: bool) -> None:
    type = member.type
    if type.has_resources:
        raise error_at(member.location, f"a block cannot hold {spell(type)}")
    if is_unsized(type.element if may_be_unsized and isinstance(type, Array) else type):
        message = "only the first size of a buffer's last member can be left out"
        raise error_at(member.location, message)


def _check_offsets(record: Record, memory: StructType, rule: packing.Rule) -> None:
    spans: list[tuple[int, int]] = []
    for index, member in enumerate(record.members):
        packed = packing.pack(member.type, rule, member.order)
        if member.offset > 0 and member.offset % packed.alignment:
            message = f"the offset of '{member.name}' must be a multiple of {packed.alignment}"
            raise error_at(member.location, message)
        start = memory.members[index].offset
        end = start + (packed.memory.size() or 1 << 32)  # another may lie in its last padding
        if any(start < other_end and other_start < end for other_start, other_end in spans):
            raise error_at(member.location, f"'{member.name}' overlaps another member")
        spans.append((start, end))
