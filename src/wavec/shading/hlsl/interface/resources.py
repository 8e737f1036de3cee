"""The globals that the application supplies: resources, constant blocks and constants."""

from __future__ import annotations

from wavec.ir import module
from wavec.ir.layout import ImageType, MemoryType, RawType, StructType
from wavec.ir.module import Binding, Variable
from wavec.ir.nodes import Const, SpecConstant, Value, word
from wavec.shading import syntax_tree as syntax
from wavec.shading.core import packing, tree
from wavec.shading.core import types as core
from wavec.shading.core.memory import MemoryPlace, place_of
from wavec.shading.core.packing import is_resource
from wavec.shading.core.places import GatheredPlace, Place, ResourcePlace, ValuePlace
from wavec.shading.core.tree import Expr, Var
from wavec.shading.core.types import Array, Field, Numeric, Resource, Struct, Type
from wavec.shading.hlsl.interface.bindings import Request
from wavec.shading.hlsl.sema import lookup
from wavec.shading.hlsl.sema.attributes import (
    find_attribute,
    integer_arguments,
    integer_attribute,
    string_attribute,
)
from wavec.shading.hlsl.sema.context import Context
from wavec.shading.hlsl.sema.conversions import initializer, is_block
from wavec.shading.hlsl.sema.resource_types import block_rule, buffer_rule, content_of
from wavec.shading.hlsl.sema.symbols import Heap, Qualified, Record
from wavec.shading.hlsl.sema.variables import new_variable
from wavec.support.diagnostics import error_at
from wavec.support.source import Location


class _Global:
    """One declaration, while its resources are being made. They take consecutive registers."""

    def __init__(self, source: syntax.Variable, var: Var, qualifiers: int) -> None:
        self.source = source
        self.var = var
        self.qualifiers = qualifiers
        self.registers_taken: dict[str, int] = {}
        self.bindings_taken = 0


class _Block:
    """A `cbuffer`, a `tbuffer` or `$Globals`, which is laid out once all its members are known."""

    def __init__(self, name: str, space: str, location: Location) -> None:
        self.variable = Variable(name, space, StructType(name, []), location)
        self.variable.traits = module.ANONYMOUS
        self.struct = Struct(name)
        self.members: list[_Global] = []


class Resources:
    def __init__(self, ctx: Context) -> None:
        self.ctx = ctx
        self.requests: list[Request] = []  # in the order of their declarations
        self._open: list[tuple[_Block, syntax.BufferBlock]] = []
        self._globals: _Block | None = None
        self._heaps: dict[Resource, Value] = {}
        self._has_push_constants = False

    def declare(self, source: syntax.Variable, declared: Qualified) -> Var:
        ctx = self.ctx
        var = new_variable(ctx, source, declared, tree.BOUND)
        var.is_const = True
        this = _Global(source, var, declared.qualifiers)
        if ctx.options.for_vulkan and find_attribute(source.attributes, "vk::constant_id"):
            self._specialization_constant(source, var)
        elif ctx.options.for_vulkan and find_attribute(source.attributes, "vk::push_constant"):
            self._push_constants(source, var)
        elif var.type.has_resources and not _has_data(var.type):
            var.place = self._place(this, var.name, var.type, None)
        else:
            self._add_member(this)
        return var

    def reserve(self, source: syntax.Variable) -> None:
        """Keep the binding of a resource of an unsupported type, so that the others keep theirs."""
        variable = Variable(source.name, module.STORAGE, RawType(), source.location)
        if any(register.letter == "u" for register in source.registers):
            variable.traits = module.WRITABLE
        self.requests.append(self._request(variable, source.attributes, source.registers))

    # Blocks

    def open_block(self, source: syntax.BufferBlock) -> None:
        space = module.UNIFORM if source.keyword == "cbuffer" else module.STORAGE
        self._open.append((_Block(source.name, space, source.location), source))

    def close_block(self) -> None:
        block, source = self._open.pop()
        if block.members:
            self._lay_out(block)
            registers = [] if source.register is None else [source.register]
            self.requests.append(self._request(block.variable, source.attributes, registers))

    def finish(self) -> None:
        """Settle what later declarations could still have changed."""
        if self._globals is not None:
            self._lay_out(self._globals)
        # A descriptor is as coherent as the variable that it ends up in, which may be any.
        for variable, type in self.ctx.builder.resources.values():
            if variable.traits & module.HEAP and type in self.ctx.coherent_types:
                variable.traits |= module.COHERENT

    def _add_member(self, this: _Global) -> None:
        source, var = this.source, this.var
        if isinstance(var.type, Array) and not var.type.length and source.initializer is not None:
            var.type = initializer(self.ctx, source.initializer, var.type).type
        lookup.require_storable(source.location, var.type, f"the variable '{var.name}'")
        if (
            self.ctx.options.for_vulkan
            and not var.type.has_resources
            and find_attribute(source.attributes, "vk::binding")
        ):
            raise error_at(
                source.location, f"'{var.name}' is in a block, so it has no binding of its own"
            )
        if source.initializer is not None:
            message = "the initializer of an external global is ignored; did you mean 'static'?"
            self.ctx.diagnostics.warning(source.location, message)
        if not self._open and self._globals is None:
            self._globals = _Block("$Globals", module.UNIFORM, source.location)
            request = Request(self._globals.variable)
            chosen = self.ctx.options.vulkan.globals_binding
            request.binding = None if chosen is None else Binding(chosen[0], chosen[1])
            self.requests.append(request)
        block = self._open[-1][0] if self._open else self._globals
        assert block is not None
        field = Field(var.name, var.type)
        field.order, field.offset = self.ctx.order(this.qualifiers), source.pack_offset
        for register in source.registers:
            if register.letter == "c" and not self._open:
                field.offset = packing.REGISTER * register.number
        if self.ctx.options.for_vulkan and field.offset < 0:
            field.offset = integer_attribute(self.ctx, source.attributes, "vk::offset")
        block.struct.add(field)
        block.members.append(this)

    def _lay_out(self, block: _Block) -> None:
        variable, struct = block.variable, block.struct
        rule = block_rule(self.ctx, variable.space)
        if not self.ctx.options.for_vulkan:
            _separate_precisions(struct)
        if any(m.source.pack_offset >= 0 or m.source.registers for m in block.members):
            _place_after_explicit(struct, rule)
        content = variable.content = packing.pack(struct, rule).memory
        assert isinstance(content, StructType)
        _reject_overlap(block, content)
        self.ctx.builder.module.variables.append(variable)
        whole = place_of(variable, struct)
        for index, this in enumerate(block.members):
            var = this.var
            var.place = self._place(this, var.name, var.type, whole.step(word(index), var.type))

    def _push_constants(self, source: syntax.Variable, var: Var) -> None:
        type = var.type
        if isinstance(type, Resource) and is_block(type):
            type = var.type = type.element
        if not isinstance(type, Struct) or type.has_resources:
            raise error_at(source.location, "push constants must be a struct of plain data")
        if self._has_push_constants:
            raise error_at(source.location, "a shader can have only one block of push constants")
        self._has_push_constants = True
        memory = packing.pack(type, buffer_rule(self.ctx, module.PUSH)).memory
        variable = Variable(var.name, module.PUSH, memory, source.location)
        self.ctx.builder.module.variables.append(variable)
        self.requests.append(self._request(variable, [], source.registers))
        var.place = place_of(variable, type)

    def _specialization_constant(self, source: syntax.Variable, var: Var) -> None:
        ctx, type = self.ctx, var.type
        default = None
        if isinstance(type, Numeric) and not type.columns and source.initializer is not None:
            values = ctx.fold(initializer(ctx, source.initializer, type))
            default = None if values is None else values[0]
        if not isinstance(type, Numeric) or not isinstance(default, Const):
            message = "a specialization constant must be a scalar with a constant initializer"
            raise error_at(source.location, message)
        number = integer_attribute(ctx, source.attributes, "vk::constant_id")
        constant = SpecConstant(var.name, number, default, type.scalar.is_signed)
        ctx.builder.module.spec_constants.append(constant)
        var.place = ValuePlace([constant], type)

    # Resources

    def _place(self, this: _Global, name: str, type: Type, data: MemoryPlace | None) -> Place:
        """Make a variable of each resource in a global. `data` holds the rest of it."""
        if is_resource(type):
            return self._resource(this, name, type)
        if not type.has_resources:
            return ValuePlace([], type) if data is None else data
        parts: list[Place] = []
        if isinstance(type, Array):
            lookup.require_storable(this.source.location, type, f"the variable '{name}'")
            for n in range(type.length):
                inner = None if data is None else data.step(word(n), type.element)
                parts.append(self._place(this, f"{name}.{n}", type.element, inner))
            return GatheredPlace(parts, type)
        assert isinstance(type, Record)
        stored = 0
        for index, field in enumerate(type.fields):
            inner = None
            this.qualifiers = type.qualifiers[index] | this.qualifiers & syntax.GLOBALLYCOHERENT
            if data is not None and not is_resource(field.type):
                inner = data.step(word(stored), field.type)
                stored += 1
            parts.append(self._place(this, f"{name}.{field.name}", field.type, inner))
        return GatheredPlace(parts, type)

    def _resource(self, this: _Global, name: str, type: Type) -> Place:
        ctx, source = self.ctx, this.source
        resource, shape = type, []
        while isinstance(resource, Array):
            shape.append(resource.length)
            resource = resource.element
        assert isinstance(resource, Resource)
        variable = _variable(name, resource, self._content(this, resource), source.location)
        variable.shape = shape
        if this.qualifiers & syntax.GLOBALLYCOHERENT:
            variable.traits |= module.COHERENT
        variable.attachment = integer_attribute(
            ctx, source.attributes, "vk::input_attachment_index"
        )
        request = self._request(variable, source.attributes, source.registers)
        letter = variable.register_class()
        if request.register is not None:
            request.register.index += this.registers_taken.get(letter, 0)
        if request.binding is not None:
            request.binding.index += this.bindings_taken
        this.registers_taken[letter] = (
            this.registers_taken.get(letter, 0) + variable.resource_count()
        )
        this.bindings_taken += 1
        self.requests.append(request)
        return ResourcePlace(ctx.builder.declare_resource(variable, resource), word(0), type)

    def _content(self, this: _Global, resource: Resource) -> MemoryType:
        attributes = this.source.attributes
        content = content_of(self.ctx, resource, this.qualifiers)
        if isinstance(content, ImageType):
            content.format = _glsl_format(string_attribute(attributes, "vk::image_format"))
            if self.ctx.options.for_vulkan and find_attribute(
                attributes, "vk::combinedimagesampler"
            ):
                content.combined = True
        return content

    def _request(
        self,
        variable: Variable,
        attributes: list[syntax.Attribute],
        registers: list[syntax.Register],
    ) -> Request:
        request, ctx = Request(variable), self.ctx
        letter = variable.register_class()
        for register in registers:
            if register.letter in (letter, "") or (len(registers) == 1 and ctx.options.for_vulkan):
                request.space = register.space
                if register.letter:
                    request.register = Binding(max(register.space, 0), register.number)
                    request.letter = register.letter
            elif len(registers) == 1 and "." not in variable.name:
                message = f"'{variable.name}' needs a '{letter}' register, not '{register.letter}'"
                raise error_at(register.location, message)
        attribute = find_attribute(attributes, "vk::binding")
        if attribute is not None:
            numbers = [*integer_arguments(ctx, attribute, 1, 2), ctx.options.auto_binding_space]
            request.binding = Binding(numbers[1], numbers[0])
        request.counter = integer_attribute(ctx, attributes, "vk::counter_binding")
        return request

    def descriptor(self, heap: Heap, type: Resource) -> Expr:
        """Each type that is taken from a heap sees it as an unbounded array of its own."""
        if type not in self._heaps:
            name = (
                "SamplerDescriptorHeap"
                if type.space == module.SAMPLER
                else "ResourceDescriptorHeap"
            )
            variable = _variable(name, type, content_of(self.ctx, type, 0), heap.location)
            variable.traits |= module.HEAP
            variable.shape = [0]
            self.requests.append(Request(variable))
            self._heaps[type] = self.ctx.builder.declare_resource(variable, type)
        number = tree.Constant(core.UINT.type, heap.location, [self._heaps[type]])
        return tree.Compose(type, heap.location, [number, heap.index])


def _variable(name: str, type: Resource, content: MemoryType, location: Location) -> Variable:
    variable = Variable(name, type.space, content, location)
    variable.traits = type.traits
    return variable


def _has_data(type: Type) -> bool:
    leaf = core.innermost(type)
    if isinstance(leaf, Struct):
        return any(_has_data(field.type) for field in leaf.fields)
    return not isinstance(leaf, Resource)


def _glsl_format(spelling: str) -> str:
    """dxc writes `rgba8snorm` for GLSL's `rgba8_snorm`."""
    special = {"r11g11b10f": "r11f_g11f_b10f", "rgb10a2": "rgb10_a2", "rgb10a2ui": "rgb10_a2ui"}
    return special.get(spelling, spelling.replace("snorm", "_snorm"))


def _separate_precisions(block: Struct) -> None:
    """For Direct3D, a block's members of minimum precision share no register with the others."""
    is_low = False
    for field in block.fields:
        type = field.type
        if isinstance(type, Array) or not type.count or is_resource(type):
            continue  # an array starts a register, and DXC ignores what it holds
        was_low, is_low = is_low, type.scalars()[-1].min_precision
        if is_low != was_low and field.offset < 0:
            field.alignment = packing.REGISTER


def _place_after_explicit(struct: Struct, rule: packing.Rule) -> None:
    """Members with no offset of their own follow all those that have one."""
    placed = [field for field in struct.fields if field.offset >= 0]
    ordered = Struct(struct.name)
    ordered.fields = sorted(placed, key=lambda field: field.offset)
    ordered.fields += [field for field in struct.fields if field.offset < 0]
    memory = packing.pack(ordered, rule).memory
    assert isinstance(memory, StructType)
    for index, field in enumerate(ordered.fields):
        field.offset = memory.members[index].offset


def _reject_overlap(block: _Block, content: StructType) -> None:
    end = 0
    for index in sorted(range(len(content.members)), key=lambda n: content.members[n].offset):
        member = content.members[index]
        if member.offset < end and member.type.size():
            location = block.members[index].source.location
            raise error_at(location, f"'{member.name}' overlaps the member before it")
        end = max(end, member.offset + member.type.size())
