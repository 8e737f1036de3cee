"""Making inputs from a shader's interface, changing them, and sizing them to what it touches.

An input, or *case*, is a `Dispatch` of the first side that is never run itself: sides run copies.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from random import Random
from typing import Final

import numpy as np

from wavec.check import pools
from wavec.check.fields import (
    WORD,
    Field,
    Layout,
    Readings,
    is_texture,
    layout_of,
    scalar_of,
)
from wavec.check.pools import STYLES, Pools
from wavec.check.sides import (
    Side,
    Slot,
    buffer_of,
    buffers_of,
    copy_case,
    views_by_variable,
    with_data,
)
from wavec.ir import layout as types
from wavec.ir import ops
from wavec.ir.access import byte_address, used_variables, variable_of
from wavec.ir.layout import ImageType, ScalarType, scalar_types
from wavec.ir.module import COMPUTE, CONSUME, FLAT, HEAP, INPUT, PIXEL, SAMPLER, STORAGE, Variable
from wavec.ir.nodes import constant
from wavec.ir.numerics import rounded
from wavec.ir.types import Number
from wavec.run import resources
from wavec.run.dispatch import QUAD, Dispatch
from wavec.run.interface import bindable_variables, plain_element
from wavec.run.resources import CUBE_FACES, Buffer, Image, Resource, Sampler

MOST_GENERATED_BYTES: Final = 1 << 20
MAX_DESCRIPTORS: Final = 256  # of one array

_REMEMBERED_BYTES: Final = 1 << 16
_FIRST_DESCRIPTORS: Final = 4
_PERIOD: Final = 1031  # elements, after which a buffer's contents repeat
_MAX_TEXELS: Final = 1 << 14
_MAX_TEXTURE_SCALE: Final = 4
_SIZE_QUERIES: Final = (ops.ARRAY_LENGTH, *ops.IMAGE_QUERIES)
_GROUP_BUILTINS: Final = ("thread_id", "group_id", "group_count")
# The builtin inputs that a draw chooses, and which are the same across a primitive.
_DRAWN_BUILTINS: Final = (
    "front_facing", "primitive_id", "instance_index", "view_index", "layer", "viewport_index",
    "sample_index",
)  # fmt: skip


@dataclass
class Freedom:
    """What may differ from one input to the next, besides the data."""

    wave_sizes: list[int]  # the most telling first
    spec_ids: set[int] = field(default_factory=set)
    aliasing: bool = False  # two bindings may be one buffer
    one_sampler: bool = False  # all samplers have the same settings
    group_axes: list[int] = field(default_factory=list)  # along which there may be several groups


def group_axes(sides: list[Side]) -> list[int]:
    """The axes along which some side can tell one group from another."""
    axes: set[int] = set()
    for side in sides:
        for op in side.ops:
            varying = variable_of(op.args[0]).varying if op.info is ops.LOAD else None
            if varying is not None and varying.builtin in _GROUP_BUILTINS:
                first = byte_address(op).offset // WORD.size()
                axes.update(i for i, x in enumerate(op.results, first) if x in side.operands)
    return sorted(axes & {0, 1, 2})


class Generator:
    def __init__(self, side: Side, constants_from: list[Side], freedom: Freedom, seed: int) -> None:
        self.freedom = freedom
        self.random = Random(seed)
        self._module = module = side.module
        self._pools = Pools([op for each in constants_from for op in each.ops], self.random)
        self._readings = Readings(side.ops)
        used = {variable for each in constants_from for variable in used_variables(each.module)}
        self._variables = bindable_variables(module)
        self._used = [variable for variable in self._variables if variable in used]
        self._views = views_by_variable(self._variables)
        self._layouts = {v: self._readings.retyped(v, layout_of(v)) for v in self._variables}
        self._measured = {variable_of(op.args[0]) for op in side.ops if op.info in _SIZE_QUERIES}
        self._stage_inputs = [v for v in module.variables if _is_drawn(v, module.stage)]
        self._group_size = side.program({}).group_size
        self._threads = side.program({}).group_threads if module.stage == COMPUTE else 32
        self._sampler = Sampler()
        # What earlier inputs turned out to need.
        self._sizes: dict[Variable, int] = {}
        self._scales: dict[Variable, int] = {}
        self._descriptors: dict[Variable, list[int]] = {}

    def has_data(self) -> bool:
        return bool(self._used or self._stage_inputs or self.freedom.spec_ids)

    def fresh(self, number: int) -> Dispatch:
        """The first inputs have one style throughout. Each setting has a cycle of its own."""
        random, sizes = self.random, self.freedom.wave_sizes
        style = STYLES[number] if number < len(STYLES) else ""
        case = Dispatch(sizes[0] if number % 2 == 0 else sizes[(number + 1) // 2 % len(sizes)])
        case.schedule = (0, 0, 1, 0, number)[number % 5]
        self._sampler = self._new_sampler()
        for variable in self._variables:
            for index in self._indices(variable):
                self._bind(case, variable, index, style or random.choice(STYLES))
        if self._module.stage != COMPUTE:
            self._draw(case, style)
        if number % 3 == 2:
            self._specialize(case)
        if self.freedom.aliasing and number % 4 == 3:
            self._alias(case)
        if (axes := self.freedom.group_axes) and number % 5 == 3:
            axis, count = axes[number // 5 % len(axes)], 2 + number // 15 % 2
            x, y, z = (count if each == axis else 1 for each in range(3))
            case.groups = x, y, z
        return case

    def mutated(self, parent: Dispatch, touched: dict[Slot, list[int]]) -> Dispatch:
        """`touched` has the offsets that the parent's run accessed, in all but constants."""
        random, case = self.random, copy_case(parent)
        slots = [(s, buffer) for s, buffer in buffers_of(case).items() if s[0] in self._used]
        for _ in range(random.randint(1, 3)):
            choice, style = random.random(), random.choice(STYLES)
            if choice < 0.15:
                case.wave_size = random.choice(self.freedom.wave_sizes)
            elif self._stage_inputs and (choice < 0.5 or not slots):
                variable = random.choice(self._stage_inputs)
                case.inputs[variable] = self._rows(variable, case.invocations, style)
            elif slots:
                slot, buffer = random.choice(slots)
                if choice < 0.6 and buffer.size:
                    self._poke(slot[0], buffer, touched.get(slot))
                else:
                    self._fill(slot[0], buffer, style)
        return case

    def grown(self, case: Dispatch, needs: dict[Slot, int]) -> Dispatch | None:
        """`case` with the resources and the sizes that a run asked for, if any can be given."""
        larger: dict[Buffer, Buffer] = {}
        missing, textures = [], []
        for (variable, index), size in needs.items():
            resource = case.resources.get(variable, {}).get(index)
            if resource is None:
                missing.append((variable, index))
            elif is_texture(variable):
                textures.append(variable)
            elif (buffer := buffer_of(resource)) is not None and size > buffer.size:
                larger[buffer] = self._extended(variable, larger.get(buffer, buffer), size)
        new, changed = copy_case(case, larger), bool(larger)
        for variable, bound in new.resources.items():
            for image in bound.values():
                if isinstance(image, Image) and not is_texture(variable):
                    image.width = image.buffer.size // image.texel_size()
        for variable in dict.fromkeys(textures):
            if self._scales.get(variable, 1) < _MAX_TEXTURE_SCALE:
                self._scales[variable] = self._scales.get(variable, 1) * 2
                for index in new.resources[variable]:
                    self._bind(new, variable, index, pools.MEDIUM)
                changed = True
        for variable, index in missing:
            count, known = variable.resource_count() or 1 << 16, self._indices(variable)
            if index < count and len(new.resources.get(variable, ())) < MAX_DESCRIPTORS:
                changed |= self._bind(new, variable, index, pools.SMALL)
                if len(known) < 4 * _FIRST_DESCRIPTORS and index not in known:
                    known.append(index)
        return new if changed else None

    def _indices(self, variable: Variable) -> list[int]:
        count = 0 if variable.traits & HEAP else variable.resource_count() or _FIRST_DESCRIPTORS
        return self._descriptors.setdefault(variable, list(range(min(count, _FIRST_DESCRIPTORS))))

    def _bind(self, case: Dispatch, variable: Variable, index: int, style: str) -> bool:
        """A binding, or an entry of a heap, is one resource, whichever view reaches it."""
        for other in self._views[variable]:
            if index in case.resources.get(other, ()):
                case.bind(variable, case.resources[other][index], index)
                return True
        for other, bound in case.resources.items() if variable.traits & HEAP else ():
            is_same_heap = other.traits & HEAP and (other.space == SAMPLER) == (
                variable.space == SAMPLER
            )
            if other is not variable and is_same_heap and index in bound:
                if other.space == variable.space:
                    case.bind(variable, bound[index], index)
                return other.space == variable.space
        case.bind(variable, self._resource(variable, style), index)
        return True

    def _resource(self, variable: Variable, style: str) -> Resource:
        type, layout = variable.content, self._layouts[variable]
        if variable.space == SAMPLER:
            return self._sampler if self.freedom.one_sampler else self._new_sampler()
        elements = min(max(self._threads, 8), layout.elements_in(MOST_GENERATED_BYTES) or 1)
        size = max(layout.size_for(elements), self._sizes.get(variable, 0))
        size += self._spare(variable) * layout.stride
        if layout.is_raw and type.size():
            size = type.size()
        if not isinstance(type, ImageType):
            buffer = Buffer(bytearray(size))
            if variable.counter is not None:
                buffer.counter = elements if variable.traits & CONSUME else self.random.randrange(3)
            self._fill(variable, buffer, style)
            return buffer
        image = Image(Buffer(b""), plain_element(type), type.channels(), size // layout.stride)
        if is_texture(variable):
            self._shape(image, variable, type)
        image.buffer = Buffer(bytearray(image.level_offset(image.levels)))
        image.sampler = self._sampler if self.freedom.one_sampler else self._new_sampler()
        self._fill(variable, image.buffer, style)
        return image

    def _spare(self, variable: Variable) -> int:
        """Sizes vary only where the shader asks for them."""
        return self.random.randrange(2) if variable in self._measured else 0

    def _shape(self, image: Image, variable: Variable, type: ImageType) -> None:
        scale, (x, y, z) = self._scales.get(variable, 1), self._group_size
        image.width = max(x, 16) * scale << self._spare(variable)
        if type.dimension == types.CUBE:
            image.width = image.height = 8 << self._spare(variable)
        elif type.spatial_rank() > 1:
            image.height = max(min(max(y, 8) * scale, _MAX_TEXELS // image.width), y)
            image.height <<= self._spare(variable)
        image.depth = max(z, 4) << self._spare(variable) if type.dimension == types.IMAGE_3D else 1
        faces = CUBE_FACES if type.dimension == types.CUBE else 1
        image.layers = faces * (max(z, 3) + self._spare(variable) if type.arrayed else 1)
        image.samples = 4 << self._spare(variable) if type.multisampled else 1
        has_levels = not type.multisampled and not variable.is_writable()
        image.levels = 3 + self._spare(variable) if has_levels else 1

    def _new_sampler(self) -> Sampler:
        sampler, random = Sampler(), self.random
        sampler.min_filter = sampler.mag_filter = random.choice(resources.FILTERS)
        sampler.mip_filter = random.choice(resources.FILTERS)
        sampler.address = [random.choice((resources.CLAMP, resources.REPEAT, resources.REPEAT))] * 3
        sampler.comparison = random.choice(("less", "greater_equal"))
        return sampler

    def _extended(self, variable: Variable, buffer: Buffer, size: int) -> Buffer:
        """Grown by half at least, so that a walk off the end needs few reruns."""
        layout = self._layouts[variable]
        wanted = max(size, min(buffer.size * 3 // 2, MOST_GENERATED_BYTES))
        size = max(layout.size_for(layout.elements_in(wanted)), size)
        if size <= _REMEMBERED_BYTES:
            self._sizes[variable] = max(size, self._sizes.get(variable, 0))
        new = with_data(buffer, bytes(size))
        self._fill(variable, new, pools.SMALL)
        new.data[: buffer.size] = buffer.data
        return new

    def _fill(self, variable: Variable, buffer: Buffer, style: str) -> None:
        layout = self._layouts[variable]
        if not layout.is_raw:
            self._fill_elements(buffer, layout, style)
            self._fill_fields(buffer, layout.head, style)
            return
        scalar = self.random.choice(self._readings.moving.get(variable, [WORD]))
        self._fill_elements(buffer, Layout([], [Field(0, scalar)], 0, scalar.size()), style)
        self._fill_fields(buffer, list(self._readings.fixed.get(variable, {}).values()), style)

    def _fill_elements(self, buffer: Buffer, layout: Layout, style: str) -> None:
        count = (buffer.size - layout.start) // layout.stride if layout.stride else 0
        period = min(count, max(_PERIOD // len(layout.element or [0]) | 1, 67))
        for each in layout.element if count > 0 else []:
            dtype = f"<{'f' if each.scalar.type.is_float else 'u'}{each.scalar.size()}"
            numbers = np.array(self._pools.draw(style, each.scalar, period), dtype)
            column = np.ndarray(
                (count,), dtype, buffer.data, layout.start + each.offset, (layout.stride,)
            )
            column[:] = np.resize(numbers, count)

    def _fill_fields(self, buffer: Buffer, fields: list[Field], style: str) -> None:
        alike: dict[tuple[str, str], list[Field]] = {}
        for each in fields:
            if each.end <= buffer.size:
                alike.setdefault((each.scalar.type.name, each.scalar.kind), []).append(each)
        for group in alike.values():
            numbers = self._pools.draw(style, group[0].scalar, len(group))
            for each, number in zip(group, numbers, strict=True):
                buffer.write(each.scalar.type, each.offset, number)

    def _poke(self, variable: Variable, buffer: Buffer, touched: list[int] | None) -> None:
        random, read = self.random, self._readings.fixed.get(variable, {})
        layout = self._layouts[variable]
        for _ in range(random.choice((1, 1, 2, 4, 16))):
            offset = random.choice(touched or list(read) or range(buffer.size))
            each = (layout.is_raw and read.get(offset)) or layout.field_at(offset)
            if each:
                self._fill_fields(buffer, [each], random.choice((pools.CONSTANTS, *STYLES)))

    def _draw(self, case: Dispatch, style: str) -> None:
        """One wave and part of another, or part of one."""
        random, size = self.random, case.wave_size
        count = random.choice((size, size + QUAD, max(size - QUAD, QUAD), max(size, 16)))
        if self._module.stage != PIXEL:
            count -= random.randrange(2)
        elif style not in STYLES[:2]:
            for quad in range(0, count, QUAD):
                case.helpers.update(random.sample(range(quad, quad + QUAD), random.randrange(3)))
        case.invocations = count
        for variable in self._stage_inputs:
            case.inputs[variable] = self._rows(variable, count, style or random.choice(STYLES))

    def _rows(self, variable: Variable, count: int, style: str) -> list[list[Number]]:
        assert variable.varying is not None
        builtin = variable.varying.builtin
        if builtin == "frag_coord":
            return self._positions(variable, count)
        columns = [
            self._column(variable, scalar, count, pools.TINY if builtin else style)
            for scalar in scalar_types(variable.content)
        ]
        return [list(row) for row in zip(*columns, strict=True)]

    def _positions(self, variable: Variable, count: int) -> list[list[Number]]:
        """Quads lie in rows of four."""
        depths = self._column(variable, scalar_types(variable.content)[0], count, pools.MEDIUM)
        left, top = 2 * self.random.randrange(4), 2 * self.random.randrange(2)
        rows: list[list[Number]] = []
        for pixel, depth in enumerate(depths):
            quad, corner = divmod(pixel, QUAD)
            x, y = left + quad % 4 * 2 + corner % 2, top + quad // 4 * 2 + corner // 2
            rows.append([x + 0.5, y + 0.5, min(max(float(depth), 0.0), 1.0), 1.0])
        return rows

    def _column(
        self, variable: Variable, scalar: ScalarType, count: int, style: str
    ) -> list[Number]:
        """Each quad of pixels is of a primitive of its own, across which an input is a plane."""
        numbers = self._pools.draw(style, scalar, count)
        if self._module.stage != PIXEL:
            return numbers
        assert variable.varying is not None
        is_flat = variable.varying.qualifiers & FLAT or not scalar.type.is_float
        for quad in range(count // QUAD):
            first, right, below, _ = numbers[quad * QUAD : (quad + 1) * QUAD]
            if is_flat:
                numbers[quad * QUAD : (quad + 1) * QUAD] = [first] * QUAD
            else:
                numbers[quad * QUAD + 3] = rounded(scalar.type, float(right + below - first))
        return numbers

    def _specialize(self, case: Dispatch) -> None:
        for spec in self._module.spec_constants:
            if spec.spec_id in self.freedom.spec_ids:
                (number,) = self._pools.draw(pools.SMALL, scalar_of(spec.type), 1)
                case.spec_constants[spec.spec_id] = constant(spec.type, number).bits

    def _alias(self, case: Dispatch) -> None:
        buffers = [v for v in self._used if v.space == STORAGE and 0 in case.resources.get(v, {})]
        written = [variable for variable in buffers if variable.is_writable()]
        if written and len(buffers) > 1:
            first = self.random.choice(written)
            second = self.random.choice([other for other in buffers if other is not first])
            case.bind(second, case.resources[first][0])


def _is_drawn(variable: Variable, stage: str) -> bool:
    if stage == COMPUTE or variable.space != INPUT or variable.varying is None:
        return False
    return variable.varying.builtin in ("", "frag_coord", *_DRAWN_BUILTINS)
