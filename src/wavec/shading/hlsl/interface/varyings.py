"""An entry point's inputs or outputs: a variable for each semantic."""

from __future__ import annotations

from typing import Final

from wavec.ir import module, ops
from wavec.ir import types as ir
from wavec.ir.layout import ArrayType, MatrixType, MemoryType
from wavec.ir.module import BUILTINS, COMPUTE, PIXEL, VERTEX, Variable, Varying
from wavec.ir.nodes import Value, word
from wavec.shading import syntax_tree as syntax
from wavec.shading.core import packing
from wavec.shading.core import types as core
from wavec.shading.core.builder import ShaderBuilder
from wavec.shading.core.flattening import convert
from wavec.shading.core.memory import MemoryPlace, place_of
from wavec.shading.core.places import GatheredPlace, Place, undefined
from wavec.shading.core.types import Array, Numeric, Type
from wavec.shading.hlsl.interface.semantics import SYSTEM_VALUES, VULKAN_BUILTINS, split_semantic
from wavec.shading.hlsl.sema.attributes import integer_attribute, string_attribute
from wavec.shading.hlsl.sema.context import Context
from wavec.shading.hlsl.sema.symbols import Record
from wavec.support.diagnostics import error_at
from wavec.support.source import Location

_QUALIFIERS: Final = {
    syntax.NOINTERPOLATION: module.FLAT,
    syntax.NOPERSPECTIVE: module.NO_PERSPECTIVE,
    syntax.CENTROID: module.CENTROID,
    syntax.SAMPLE: module.PER_SAMPLE,
}
_HELPER: Final = "HelperInvocation"
_ELEMENTS: Final = {"i32": core.UINT, "f32": core.FLOAT32, "bool": core.BOOL}


class Annotation:
    """What a declaration says of its varyings. An outer semantic numbers all that is inside it."""

    def __init__(
        self,
        location: Location,
        semantic: str,
        qualifiers: int,
        attributes: list[syntax.Attribute],
        order: int,
    ) -> None:
        self.location = location
        self.spelling = semantic
        self.semantic, self.index = split_semantic(semantic)
        self.qualifiers = qualifiers
        self.attributes = attributes
        self.order = order
        self.numbered_by = self  # or the outer one


class _Converted(Place):
    """A varying whose type in the IR is not the one it is declared with."""

    def __init__(self, whole: Place, type: Type) -> None:
        self.type = type
        self.whole = whole

    def load(self, b: ShaderBuilder) -> list[Value]:
        return convert(b, self.whole.load(b), self.whole.type, self.type)

    def store(self, b: ShaderBuilder, values: list[Value]) -> None:
        stored = self.whole.type
        given = convert(b, values, self.type, _with_scalar(self.type, stored.scalars()[0]))
        self.whole.store(b, given + undefined(stored)[len(given) :])


class _IsHelper(Place):
    def load(self, b: ShaderBuilder) -> list[Value]:
        return [b.emit(ops.IS_HELPER, ir.BOOL, [])]

    def store(self, b: ShaderBuilder, values: list[Value]) -> None:
        raise error_at(b.location, f"'{_HELPER}' is an input")


# dxc has flags that make some of Vulkan's system values mean what Direct3D's do.


class _FromZero(Place):
    """The index of a vertex or an instance, less the first of the draw."""

    def __init__(self, index: Place, base: Place) -> None:
        self.type = index.type
        self.index = index
        self.base = base

    def load(self, b: ShaderBuilder) -> list[Value]:
        return [b.binary(ops.SUB, self.index.load(b)[0], self.base.load(b)[0])]


class _Direct3DPosition(Place):
    """As an input its w is inverted, and as an output its y is negated."""

    def __init__(self, whole: Place) -> None:
        self.type = whole.type
        self.whole = whole

    def load(self, b: ShaderBuilder) -> list[Value]:
        values = self.whole.load(b)
        return [*values[:3], b.binary(ops.FDIV, b.real(values[3], 1.0), values[3])]

    def store(self, b: ShaderBuilder, values: list[Value]) -> None:
        self.whole.store(b, [values[0], b.unary(ops.FNEG, values[1]), *values[2:]])


class Varyings:
    """Call `place` for each parameter, and then `finish` before using any of the places."""

    def __init__(self, ctx: Context, is_output: bool) -> None:
        self.ctx = ctx
        self.module = ctx.builder.module
        self.is_output = is_output
        self._taken: set[tuple[str, int]] = set()
        self._located: list[tuple[Varying, int, Location]] = []  # with how many locations it takes
        self._distances: dict[str, list[tuple[int, GatheredPlace]]] = {}

    def place(self, type: Type, note: Annotation) -> Place:
        if type.has_resources or type.has_bit_fields:
            raise error_at(note.location, f"'{type}' cannot be an input or an output")
        if isinstance(type, Record):
            return GatheredPlace(
                [self._field(type, n, note) for n in range(len(type.fields))], type
            )
        if isinstance(type, Array) and isinstance(core.innermost(type), Record):
            return GatheredPlace([self.place(type.element, note) for _ in range(type.length)], type)
        return self._leaf(type, note)

    def _field(self, record: Record, index: int, outer: Annotation) -> Place:
        field, source = record.fields[index], record.declarations[index]
        if source is None:  # a base class
            return self.place(field.type, outer)
        qualifiers = source.type.qualifiers | outer.qualifiers
        note = Annotation(
            source.location, source.semantic, qualifiers, source.attributes, field.order
        )
        if outer.numbered_by.semantic:
            note.numbered_by = outer.numbered_by
        return self.place(field.type, note)

    def _leaf(self, type: Type, note: Annotation) -> Place:
        ctx, numbering, leaf = self.ctx, note.numbered_by, core.innermost(type)
        if not isinstance(leaf, Numeric) or leaf.columns > core.MAX_SHORT:
            raise error_at(note.location, f"'{type}' cannot be an input or an output")
        if ctx.options.for_vulkan and string_attribute(note.attributes, "vk::builtin") == _HELPER:
            return _Converted(_IsHelper(core.BOOL.type), type)
        varying = Varying(self._builtin(note))
        varying.semantic, varying.semantic_index = numbering.semantic, numbering.index
        for flag, qualifier in _QUALIFIERS.items():
            varying.qualifiers |= qualifier if note.qualifiers & flag else 0
        if self.is_output and note.qualifiers & syntax.PRECISE:
            varying.qualifiers |= module.INVARIANT
        is_first = numbering.index == split_semantic(numbering.spelling)[1]
        spelling = numbering.spelling if is_first else f"{numbering.semantic}{numbering.index}"
        rows = _row_count(type, note.order == core.TRANSPOSED and not ctx.options.for_vulkan)
        self._claim(note, 1 if varying.builtin and ctx.options.for_vulkan else rows)
        if varying.builtin.endswith("_distance"):
            return self._distance(type, note, spelling, varying)
        if varying.builtin:
            return self._system_value(type, note, spelling, varying)
        scalar = type.scalars()[0]
        is_rasterized = self.module.stage == (VERTEX if self.is_output else PIXEL)
        if is_rasterized and (not scalar.is_float or scalar.ir is ir.F64):
            if varying.qualifiers & (module.NO_PERSPECTIVE | module.CENTROID | module.PER_SAMPLE):
                raise error_at(note.location, f"a '{type}' cannot be interpolated")
            varying.qualifiers |= module.FLAT
        self._locate(type, note, varying)
        stored = _with_scalar(type, core.UINT) if scalar is core.BOOL else type
        variable = self._variable(spelling, stored, note.location, varying)
        _set_order(variable.content, note.order)
        place = place_of(variable, stored)
        return place if stored is type else _Converted(place, type)

    def _builtin(self, note: Annotation) -> str:
        vulkan = string_attribute(note.attributes, "vk::builtin")
        if vulkan and self.ctx.options.for_vulkan:
            if vulkan not in VULKAN_BUILTINS:
                raise error_at(note.location, f"the builtin '{vulkan}' is not supported")
            return VULKAN_BUILTINS[vulkan]
        stage, semantic = self.module.stage, note.numbered_by.semantic
        end = f"{'an output' if self.is_output else 'an input'} of a {stage} shader"
        if not semantic:
            raise error_at(note.location, f"{end} needs a semantic")
        builtin = SYSTEM_VALUES.get((stage, self.is_output), {}).get(semantic.upper())
        is_closed = stage == COMPUTE or (stage == PIXEL and self.is_output)
        if builtin is None and (is_closed or semantic.upper().startswith("SV_")):
            raise error_at(note.location, f"'{semantic}' is not valid as {end}")
        return builtin or ""

    def _claim(self, note: Annotation, rows: int) -> None:
        numbering = note.numbered_by
        for _ in range(rows):
            key = numbering.semantic.upper(), numbering.index
            if key in self._taken and self.module.stage != COMPUTE and numbering.semantic:
                message = f"the semantic '{numbering.semantic}{numbering.index}' is used twice"
                raise error_at(note.location, message)
            self._taken.add(key)
            numbering.index += 1

    def _variable(self, name: str, type: Type, location: Location, varying: Varying) -> Variable:
        space = module.OUTPUT if self.is_output else module.INPUT
        memory = packing.pack(type, packing.NO_LAYOUT).memory
        variable = Variable(
            f"{'out' if self.is_output else 'in'}.var.{name}", space, memory, location
        )
        variable.varying = varying
        self.module.variables.append(variable)
        return variable

    def _builtin_place(self, name: str, location: Location, varying: Varying) -> MemoryPlace:
        element, _, count = BUILTINS[varying.builtin].partition("x")
        type = _ELEMENTS[element].vector(int(count or 1))
        for known in self.module.variables:
            other = known.varying if known.space == module.INPUT and not self.is_output else None
            if other is not None and (other.builtin, other.semantic_index) == (
                varying.builtin,
                varying.semantic_index,
            ):
                return place_of(known, type)
        return place_of(self._variable(name, type, location, varying), type)

    def _system_value(self, type: Type, note: Annotation, name: str, varying: Varying) -> Place:
        builtin, options = varying.builtin, self.ctx.options
        place: Place = self._builtin_place(name, note.location, varying)
        stored = place.type
        assert isinstance(stored, Numeric)
        if (
            not isinstance(type, Numeric)
            or type.count > stored.count
            or type.scalar.is_float != stored.scalar.is_float
        ):
            raise error_at(note.location, f"'{name}' has the type '{stored}', not '{type}'")
        vulkan = options.vulkan
        if options.for_vulkan:
            if (builtin == "position" and vulkan.invert_y) or (
                builtin == "frag_coord" and vulkan.use_dx_position_w
            ):
                place = _Direct3DPosition(place)
            elif (builtin == "vertex_index" and vulkan.nonzero_base_vertex) or (
                builtin == "instance_index" and vulkan.nonzero_base_instance
            ):
                base = "base_" + builtin.removesuffix("_index")
                place = _FromZero(place, self._builtin_place(base, note.location, Varying(base)))
        return place if type is stored else _Converted(place, type)

    def _distance(self, type: Type, note: Annotation, name: str, varying: Varying) -> Place:
        """Vulkan has one array for them all, in the order of the semantics' numbers."""
        if not all(scalar.ir is ir.F32 for scalar in type.scalars()):
            raise error_at(note.location, f"'{name}' must be made of floats, not '{type}'")
        if not self.ctx.options.for_vulkan:
            return place_of(self._variable(name, type, note.location, varying), type)
        place = GatheredPlace([], type)
        self._distances.setdefault(varying.builtin, []).append((varying.semantic_index, place))
        return place

    def _locate(self, type: Type, note: Annotation, varying: Varying) -> None:
        varying.location = integer_attribute(self.ctx, note.attributes, "vk::location")
        varying.blend_index = max(0, integer_attribute(self.ctx, note.attributes, "vk::index"))
        if not self.ctx.options.for_vulkan:
            varying.location, varying.blend_index = -1, 0
        is_target = self.module.stage == PIXEL and self.is_output
        if varying.blend_index > int(is_target):
            raise error_at(note.location, "'vk::index' is 0 or 1, and for render targets only")
        if varying.location < 0 and is_target:
            varying.location = varying.semantic_index
            if varying.location > 7:
                raise error_at(note.location, "render targets are numbered from 0 to 7")
        leaf = core.innermost(type)
        assert isinstance(leaf, Numeric)
        is_wide = leaf.scalar.ir.bits == 64 and leaf.columns > 2
        self._located.append((varying, _row_count(type, False) * (1 + is_wide), note.location))

    def finish(self, location: Location) -> None:
        for builtin, places in self._distances.items():
            total = core.FLOAT32.type.array(sum([place.type.count for _, place in places]))
            whole = place_of(self._variable(builtin, total, location, Varying(builtin)), total)
            start = 0
            for _, place in sorted(places, key=lambda entry: entry[0]):
                end = start + place.type.count
                place.parts = [whole.step(word(n), core.FLOAT32.type) for n in range(start, end)]
                start = end
        implicit = [entry for entry in self._located if entry[0].location < 0]
        if implicit and len(implicit) < len(self._located):
            message = "either all inputs or outputs have a 'vk::location', or none"
            raise error_at(implicit[0][2], message)
        if self.ctx.options.vulkan.alphabetical_stage_io:
            implicit.sort(key=lambda entry: f"{entry[0].semantic}{entry[0].semantic_index}")
        next_location = 0
        for varying, count, _ in implicit:
            varying.location = next_location
            next_location += count
        taken: set[tuple[int, int]] = set()
        for varying, count, where in self._located:
            for number in range(varying.location, varying.location + count):
                if (number, varying.blend_index) in taken:
                    raise error_at(where, f"the location {number} is used twice")
                taken.add((number, varying.blend_index))


def _row_count(type: Type, by_columns: bool) -> int:
    if isinstance(type, Array):
        return type.length * _row_count(type.element, by_columns)
    assert isinstance(type, Numeric)
    if type.rows < 2 or type.columns < 2:
        return 1
    return type.columns if by_columns else type.rows


def _with_scalar(type: Type, scalar: core.Scalar) -> Type:
    if isinstance(type, Array):
        return _with_scalar(type.element, scalar).array(type.length)
    assert isinstance(type, Numeric)
    return type.of(scalar)


def _set_order(memory: MemoryType, order: int) -> None:
    while isinstance(memory, ArrayType):
        memory = memory.element
    if isinstance(memory, MatrixType):
        memory.transposed = order == core.TRANSPOSED
