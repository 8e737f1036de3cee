"""A stage's inputs and outputs.

The IR has one variable for each scalar, vector or matrix, or array of them, so structs and blocks
are split. An output is an ordinary global until `main` ends, and is stored then.
"""

from __future__ import annotations

from typing import Final

from wavec.ir import module as ir
from wavec.ir.layout import ArrayType
from wavec.ir.module import Variable, Varying
from wavec.shading import syntax_tree as ast
from wavec.shading.core import packing, tree
from wavec.shading.core import types as core
from wavec.shading.core.memory import place_of
from wavec.shading.core.places import GatheredPlace, Place
from wavec.shading.core.types import Array, Numeric, Type
from wavec.shading.glsl import syntax
from wavec.shading.glsl.builtins.variables import VARYINGS, BuiltinVarying
from wavec.shading.glsl.sema.context import Context, allow_qualifiers, require_data
from wavec.shading.glsl.sema.declarations import record_of
from wavec.shading.glsl.sema.layouts import Layout
from wavec.shading.glsl.sema.symbols import Object, Record
from wavec.shading.glsl.type_names import spell
from wavec.support.diagnostics import error_at
from wavec.support.source import Location

_QUALIFIERS: Final = {
    syntax.FLAT: ir.FLAT,
    syntax.NO_PERSPECTIVE: ir.NO_PERSPECTIVE,
    syntax.CENTROID: ir.CENTROID,
    syntax.SAMPLE: ir.PER_SAMPLE,
}
_DEPTHS: Final = "depth_any depth_greater depth_less depth_unchanged"
_MAX_LOCATIONS: Final = 4096
_MAX_DISTANCES: Final = 8


class _Run:
    """The variables of one declaration, which take consecutive locations unless told otherwise."""

    def __init__(self, space: str, layout: Layout) -> None:
        self.space = space
        self.next = layout.number("location")  # -1 while there is none
        self.component = layout.number("component", 0)
        self.blend_index = layout.number("index", 0)
        self.variables: list[Variable] = []
        self.unplaced: list[tuple[Variable, Varying, Type]] = []


class Varyings:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._builtins: dict[str, Object] = {}
        self._outputs: list[tuple[Object, Place]] = []
        self._runs: list[_Run] = []
        self._taken: dict[tuple[str, int, int], int] = {}  # components, by index and location

    # The source's own

    def declare(self, source: ast.Variable) -> None:
        ctx, location, qualifiers = self._ctx, source.location, source.type.qualifiers
        if source.name in VARYINGS:
            self._redeclare(source, qualifiers)
            return
        run = self._start(location, qualifiers, source.attributes)
        type = ctx.declared_type(source.type)
        if not isinstance(core.innermost(type), Numeric) and not self._is_between_stages(run):
            raise error_at(location, f"this {run.space} cannot have the type {spell(type)}")
        self._define(Object(source.name, type, location, qualifiers, tree.BOUND), run)

    def declare_block(self, source: syntax.InterfaceBlock) -> None:
        ctx, location, qualifiers = self._ctx, source.location, source.qualifiers
        if source.name in ("gl_PerVertex", "gl_PerFragment") and not source.instance:
            for declaration in source.members:
                self._redeclare(declaration, qualifiers | declaration.type.qualifiers)
            return
        run = self._start(location, qualifiers, source.layout)
        if not self._is_between_stages(run):
            raise error_at(location, f"a {ctx.stage} shader has no {run.space} blocks")
        record = record_of(ctx, source.name, source.members)
        for member in record.members:
            self._check_qualifiers(member.location, qualifiers | member.qualifiers)
        if source.instance:
            type = ctx.with_dimensions(record, source.dimensions)
            self._define(Object(source.instance, type, location, qualifiers, tree.BOUND), run)
            return
        for member in record.members:
            self._move_to(run, member.layout)
            own = qualifiers | member.qualifiers
            self._define(Object(member.name, member.type, member.location, own, tree.BOUND), run)

    def _check_qualifiers(self, location: Location, qualifiers: int) -> None:
        is_input, stage = bool(qualifiers & syntax.IN), self._ctx.stage
        allowed = syntax.INVARIANT | (syntax.IN if is_input else syntax.OUT)
        allowed |= syntax.INTERPOLATION if is_input == (stage == ir.PIXEL) else 0
        what = f"an {'input' if is_input else 'output'} of a {stage} shader"
        allow_qualifiers(location, qualifiers, allowed, what)

    def _start(self, location: Location, qualifiers: int, items: list[ast.Attribute]) -> _Run:
        ctx, space = self._ctx, ir.INPUT if qualifiers & syntax.IN else ir.OUTPUT
        if ctx.stage == ir.COMPUTE:
            raise error_at(location, f"a compute shader cannot declare an {space}")
        self._check_qualifiers(location, qualifiers)
        blends = ctx.stage == ir.PIXEL and space == ir.OUTPUT
        names = "location= component= index=" if blends else "location= component="
        self._runs.append(_Run(space, Layout(ctx, items, names, f"this {space}")))
        return self._runs[-1]

    def _is_between_stages(self, run: _Run) -> bool:
        return (run.space == ir.INPUT) == (self._ctx.stage == ir.PIXEL)

    def _move_to(self, run: _Run, items: list[ast.Attribute]) -> None:
        layout = Layout(self._ctx, items, "location= component=", "a member")
        run.next, run.component = layout.number("location", run.next), layout.number("component", 0)

    def _define(self, var: Object, run: _Run) -> None:
        require_data(var.location, var.type, f"the {run.space} '{var.name}'")
        if var.type.is_specialized or var.type.count > 4 * _MAX_LOCATIONS:
            raise error_at(var.location, f"an {run.space} of this size is not supported")
        self._ctx.declare(var)
        first = len(run.variables)
        place = self._split(run, var, var.name, var.type, var.qualifiers)
        var.variables = run.variables[first:]
        self._ctx.module.variables += var.variables
        self._attach(var, place)

    def _attach(self, var: Object, place: Place) -> None:
        if var.qualifiers & syntax.IN:
            var.place = place
        else:
            var.storage = tree.STATIC
            self._ctx.statics.append(var)
            self._outputs.append((var, place))

    def _split(self, run: _Run, var: Object, name: str, type: Type, qualifiers: int) -> Place:
        element = core.innermost(type)
        if isinstance(element, Numeric):
            return place_of(self._leaf(run, var.location, name, type, qualifiers), type)
        parts: list[Place] = []
        if isinstance(type, Array):
            for index in range(type.length):
                parts.append(self._split(run, var, f"{name}_{index}", type.element, qualifiers))
        else:
            assert isinstance(type, Record)
            for member in type.members:
                self._move_to(run, member.layout)
                own = qualifiers | member.qualifiers
                parts.append(self._split(run, var, f"{name}_{member.name}", member.type, own))
        return GatheredPlace(parts, type)

    def _leaf(self, run: _Run, at: Location, name: str, type: Type, qualifiers: int) -> Variable:
        ctx, element = self._ctx, core.innermost(type)
        assert isinstance(element, Numeric)
        scalar, is_pixel = element.scalar, ctx.stage == ir.PIXEL
        if scalar is core.BOOL or (element.rows and is_pixel and run.space == ir.OUTPUT):
            raise error_at(at, f"the {run.space} '{name}' cannot have the type {spell(type)}")
        blends = scalar.is_float and scalar is not core.FLOAT64
        if is_pixel and run.space == ir.INPUT and not blends and not qualifiers & syntax.FLAT:
            raise error_at(at, f"the input '{name}' cannot be interpolated, so it must be 'flat'")
        variable = Variable(name, run.space, packing.pack(type, packing.NO_LAYOUT).memory, at)
        varying = variable.varying = Varying()
        varying.qualifiers = _interpolation(qualifiers)
        varying.component, varying.blend_index = run.component, run.blend_index
        run.variables.append(variable)
        if run.next >= 0:
            run.next = self._occupy(variable, varying, type, run.next)
        elif ctx.options.auto_map_locations:
            run.unplaced.append((variable, varying, type))
        else:
            raise error_at(at, f"the {run.space} '{name}' needs a 'layout(location = N)'")
        return variable

    def _occupy(self, variable: Variable, varying: Varying, type: Type, first: int) -> int:
        """Take the locations from `first` on, and return the one after them."""
        varying.location = first
        masks = _component_masks(variable.location, type, varying.component)
        if first + len(masks) > _MAX_LOCATIONS:
            raise error_at(variable.location, f"a location must be less than {_MAX_LOCATIONS}")
        for offset, mask in enumerate(masks):
            key = (variable.space, varying.blend_index, first + offset)
            if self._taken.get(key, 0) & mask:
                raise error_at(variable.location, f"the location {first + offset} is used twice")
            self._taken[key] = self._taken.get(key, 0) | mask
        return first + len(masks)

    def map_locations(self) -> None:
        """Give each declaration that names no location the first free run of them."""
        lowest = {ir.INPUT: 0, ir.OUTPUT: 0}
        for run in self._runs:
            count = sum([len(_component_masks(None, type, 0)) for _, _, type in run.unplaced])
            first = lowest[run.space]
            while any((run.space, 0, first + n) in self._taken for n in range(count)):
                first += 1
            for variable, varying, type in run.unplaced:
                first = lowest[run.space] = self._occupy(variable, varying, type, first)

    # Built-in ones

    def builtin(self, location: Location, name: str) -> Object | None:
        if name not in self._builtins and name in VARYINGS:
            row = self._row(location, name)
            var = self._add_builtin(location, name, row, row.type(), 0)
            var.is_implicitly_sized = row.builtin.endswith("distance")
        return self._builtins.get(name)

    def _row(self, location: Location, name: str) -> BuiltinVarying:
        ctx, row = self._ctx, VARYINGS[name]
        if not row.direction(ctx.stage):
            raise error_at(location, f"'{name}' is not available in a {ctx.stage} shader")
        ctx.dialect.require(row.feature, location, f"'{name}'")
        return row

    def _redeclare(self, source: ast.Variable, qualifiers: int) -> None:
        ctx, location, name = self._ctx, source.location, source.name
        if name not in VARYINGS or name in self._builtins:
            raise error_at(location, f"'{name}' cannot be redeclared here")
        row = self._row(location, name)
        self._check_qualifiers(location, qualifiers | row.direction(ctx.stage))
        names = {"gl_FragDepth": _DEPTHS, "gl_FragCoord": "origin_upper_left"}.get(name, "")
        depth = Layout(ctx, source.attributes, names, f"'{name}'").choice(
            "depth_greater depth_less"
        )
        type, usual = ctx.resolve(source.type), row.type()
        is_unsized = False
        if isinstance(usual, Array) and isinstance(type, Array) and type.element is usual.element:
            is_unsized = not type.length
            usual = type if 0 < type.length <= usual.length and not type.is_specialized else usual
        if type is not usual and not is_unsized:
            raise error_at(location, f"'{name}' cannot be redeclared as {spell(type)}")
        var = self._add_builtin(location, name, row, usual, qualifiers, depth)
        var.is_implicitly_sized = is_unsized and row.builtin.endswith("distance")

    def _add_builtin(
        self,
        location: Location,
        name: str,
        row: BuiltinVarying,
        type: Type,
        qualifiers: int,
        builtin: str = "",
    ) -> Object:
        qualifiers |= row.direction(self._ctx.stage)
        var = self._builtins[name] = Object(name, type, location, qualifiers, tree.BOUND)
        stored = core.innermost(type) if row.builtin == "sample_mask" else type
        space = ir.INPUT if qualifiers & syntax.IN else ir.OUTPUT
        variable = Variable(name, space, packing.pack(stored, packing.NO_LAYOUT).memory, location)
        varying = variable.varying = Varying(builtin or row.builtin)
        varying.qualifiers = _interpolation(qualifiers) | ("NoPersp" in name) * ir.NO_PERSPECTIVE
        var.variables = [variable]
        place: Place = place_of(variable, stored)
        self._attach(var, place if stored is type else GatheredPlace([place], type))
        return var

    def list_builtins(self, has_post_depth_coverage: bool) -> None:
        for var in self._builtins.values():
            variable = var.variables[0]
            if has_post_depth_coverage and var.name == "gl_SampleMaskIn":
                variable.varying = Varying("post_depth_coverage")
            if var.is_implicitly_sized and isinstance(variable.content, ArrayType):
                if var.has_variable_index:
                    message = f"'{var.name}' has a variable index, so it must be given a size"
                    raise error_at(var.location, message)
                variable.content.length = var.needed_length or _MAX_DISTANCES
            if var.place is not None and (variable.space == ir.INPUT or var.is_written):
                self._ctx.module.variables.append(variable)

    def store_outputs(self, all_invariant: bool) -> None:
        b = self._ctx.builder
        for var, place in self._outputs:
            for variable in var.variables:
                if variable.varying is not None and (
                    all_invariant or var.qualifiers & syntax.INVARIANT
                ):
                    variable.varying.qualifiers |= ir.INVARIANT
            if var.place is not None and var.is_written:
                b.location = var.location
                place.store(b, var.place.load(b))


def _interpolation(qualifiers: int) -> int:
    bits = ir.INVARIANT if qualifiers & syntax.INVARIANT and qualifiers & syntax.OUT else 0
    return bits + sum([bit for qualifier, bit in _QUALIFIERS.items() if qualifiers & qualifier])


def _component_masks(location: Location | None, type: Type, component: int) -> list[int]:
    """The 32-bit components that a type takes in each of its locations."""
    element = core.innermost(type)
    assert isinstance(element, Numeric)
    count, width = max(element.columns, 1), 2 if element.scalar.ir.bits == 64 else 1
    if component and (component + count * width > 4 or component % width or element.rows):
        raise error_at(location, f"{spell(type)} cannot start at component {component}")
    mask = (1 << count * width) - 1 << component
    return ([mask & 15, mask >> 4] if mask > 15 else [mask]) * (type.count // count)
