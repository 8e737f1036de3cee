"""Operations on images and typed buffers."""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.access import variable_of
from wavec.ir.images import ImageOperands
from wavec.ir.layout import BUFFER, CUBE, SUBPASS, ImageType
from wavec.ir.nodes import Value
from wavec.ir.types import I32, Number
from wavec.run.dispatch import UNDEFINED_ADDRESS
from wavec.run.interpreter.arithmetic import first_undefined, tainted
from wavec.run.interpreter.lanes import difference
from wavec.run.interpreter.memory import (
    NOT_RESIDENT,
    RESIDENT,
    helper_result,
    missing_value,
    report_past_the_end,
    report_undefined_write,
    resource_at,
    tell_access,
    tell_load,
    update_buffer,
)
from wavec.run.interpreter.program import Step
from wavec.run.interpreter.sampling import Lookup, channel_value, shader_value, stored_channel
from wavec.run.interpreter.stages import pixel_position
from wavec.run.interpreter.state import Wave
from wavec.run.resources import CUBE_FACES, Image, Sampler
from wavec.run.values import Lane, Undefined, float_of, integer_of, number_of


def run_texture(wave: Wave, step: Step) -> None:
    op = step.op
    variable = variable_of(op.args[0])
    type = variable.content
    assert isinstance(type, ImageType)
    refs, values = wave.registers[step.args[0]], op.values()
    results = wave.define(step)
    present = set(wave.active)
    for lane in wave.run.in_order(wave.active):
        given: list[Lane] = []
        image = resource_at(wave, op, variable, refs[lane], lane)
        if lane in wave.helpers and op.info.flags & ops.WRITES:
            given = [helper_result(op)]
        elif isinstance(image, Image):
            given = _Use(wave, step, lane, image, type).run(present)
        for position, out in enumerate(results):
            out[lane] = (
                given[position] if given else missing_value(wave, op, values[position].type, False)
            )
    observer = wave.run.observer
    if observer is not None and op.info.flags & ops.DERIVATIVE:
        observer.wave_operation(wave, op, wave.active, wave.operands(step), results)


class _Use:
    """One lane's operation on one image."""

    def __init__(self, wave: Wave, step: Step, lane: int, image: Image, type: ImageType) -> None:
        self.wave = wave
        self.step = step
        self.op = step.op
        self.lane = lane
        self.image = image
        self.type = type
        self.doubt: Undefined | None = None  # about an operand of a read, and so its results

    def run(self, present: set[int]) -> list[Lane]:
        """The results, or none if they cannot be had."""
        info, operands = self.op.info, self.step.image
        if operands is None:
            return self._atomic() if info.flags & ops.WRITES else self._query()
        if info is ops.IMAGE_LOAD:
            return self._load(operands)
        if info is ops.IMAGE_STORE:
            self._store(operands)
            return []
        return self._sample(operands, present)

    def _register(self, value: Value) -> list[Lane]:
        return self.wave.registers[self.wave.run.program.slots[value]]

    def _lanes(self, values: list[Value]) -> list[Lane]:
        return [self._register(value)[self.lane] for value in values]

    def _floats(self, values: list[Lane]) -> list[float]:
        self.doubt = self.doubt or first_undefined(values)
        return [float_of(value) for value in values]

    def _integers(self, values: list[Value]) -> list[int]:
        numbers = []
        for value in values:
            given = self._register(value)[self.lane]
            if self.op.info.flags & ops.WRITES:
                self.wave.rely_on(given, self.lane, self.op, UNDEFINED_ADDRESS, "indexes with")
            self.doubt = self.doubt or first_undefined([given])
            numbers.append(value.type.signed(integer_of(given)))
        return numbers

    def _locate(self, coordinates: list[int], level: int, sample: int) -> int:
        """The offset of a texel; or -1, which is reported."""
        image, dimension = self.image, self.type.dimension
        rank = 2 if dimension == CUBE else self.type.spatial_rank()
        at = [*coordinates[:rank], 0, 0, 0][:3]
        if dimension == SUBPASS:
            x, y = pixel_position(self.wave, self.lane)
            at = [at[0] + x, at[1] + y, 0]
        layer = coordinates[rank] if len(coordinates) > rank else 0
        offset = image.texel_offset(level, layer, at, sample)
        if offset < 0:
            place = ", ".join([str(coordinate) for coordinate in coordinates])
            size = "x".join([str(extent) for extent in image.extent(0)[:rank]])
            detail = f"texel ({place}){f' at level {level}' if level else ''} of {size}"
            needed = ((at[0] & I32.mask) + 1) * image.texel_size() if dimension == BUFFER else 0
            variable = variable_of(self.op.args[0])
            report_past_the_end(self.wave, self.step, self.lane, variable, detail, needed)
        return offset

    def _addressed(self, operands: ImageOperands) -> int:
        coordinates = self._integers(operands.coordinates)
        for axis, shift in enumerate(self._integers(operands.offset)):
            coordinates[axis] += shift
        level, sample = sum(self._integers(operands.lod)), sum(self._integers(operands.sample))
        return self._locate(coordinates, level, sample)

    def _load(self, operands: ImageOperands) -> list[Lane]:
        wave, op, buffer, element = self.wave, self.op, self.image.buffer, self.image.element
        type, size = op.results[0].type, element.size()
        offset = self._addressed(operands)
        resident = offset < 0 or offset + self.image.texel_size() <= buffer.mapped
        texel: list[Lane] = [shader_value(type, number) for number in (0, 0, 0, 1)]
        for channel in range(self.image.channels if resident else 0):
            if offset < 0:
                texel[channel] = missing_value(wave, op, type, True)
                continue
            stored = buffer.read(element.type, offset + channel * size)
            stored = tell_load(wave, op, self.lane, buffer, offset + channel * size, size, stored)
            texel[channel] = stored
            if element.type is not type:
                number = shader_value(type, channel_value(element, number_of(stored)))
                texel[channel] = tainted(number, first_undefined([stored]))
        return self._with_status(operands, texel, resident)

    def _with_status(
        self, operands: ImageOperands, texel: list[Lane], resident: bool
    ) -> list[Lane]:
        if operands.wants_status:
            texel = [*texel[: len(self.op.results) - 1], RESIDENT if resident else NOT_RESIDENT]
        return [tainted(value, self.doubt) for value in texel]

    def _store(self, operands: ImageOperands) -> None:
        wave, op, buffer, element = self.wave, self.op, self.image.buffer, self.image.element
        offset, size = self._addressed(operands), element.size()
        if offset < 0 or offset + self.image.texel_size() > buffer.mapped:
            return
        type = operands.texel[0].type
        for value in self._lanes(operands.texel[: self.image.channels]):
            stored = value
            if element.type is not type:
                number = stored_channel(element, type, number_of(value))
                stored = tainted(number, first_undefined([value]))
            buffer.write(element.type, offset, stored)
            if isinstance(stored, Undefined):
                report_undefined_write(wave, op, self.lane, stored)
            tell_access(wave, op, self.lane, buffer, offset, size, None, stored)
            offset += size

    def _atomic(self) -> list[Lane]:
        op = self.op
        coordinates = self._integers(op.args[1 : 1 + op.imm])
        sample = coordinates.pop() if self.type.multisampled else 0
        offset = self._locate(coordinates, 0, sample)
        if offset < 0:
            return [missing_value(self.wave, op, op.type, True)]
        operands = self._lanes(op.args[1 + op.imm :])
        return [update_buffer(self.wave, op, self.lane, self.image.buffer, offset, operands)]

    def _query(self) -> list[Lane]:
        image, type, op = self.image, self.type, self.op
        if op.info is not ops.IMAGE_SIZE:
            return [image.levels if op.info is ops.IMAGE_LEVELS else image.samples]
        level = sum(self._integers(op.args[1:]))
        if not 0 <= level < image.levels:
            return [missing_value(self.wave, op, I32, True)] * len(op.results)
        sizes = image.extent(level)[: type.size_rank() - int(type.arrayed)]
        sizes.append(image.layers // CUBE_FACES if type.dimension == CUBE else image.layers)
        return [tainted(size, self.doubt) for size in sizes]

    def _sampler(self, operands: ImageOperands) -> Sampler | None:
        if not operands.sampler:
            return self.image.sampler
        variable, ref = variable_of(operands.sampler[0]), self._lanes(operands.sampler)[0]
        found = resource_at(self.wave, self.op, variable, ref, self.lane)
        if isinstance(found, Image):
            return found.sampler
        return found if isinstance(found, Sampler) else None

    def _sample(self, operands: ImageOperands, present: set[int]) -> list[Lane]:
        op, sampler = self.op, self._sampler(operands)
        if sampler is None:
            return []
        coordinates = self._floats(self._lanes(operands.coordinates))
        lookup = Lookup(self.image, self.type, sampler, coordinates)
        lookup.offset = [*self._integers(operands.offset), 0, 0, 0]
        if operands.compare:
            lookup.reference = self._floats(self._lanes(operands.compare))[0]
        numbers: list[Number]
        if op.info is ops.GATHER:
            numbers = lookup.gather(sum(self._integers(operands.component)) & 3)
        else:
            biased = self._lod(lookup, operands, present) + sampler.lod_bias
            lod = max([lookup.clamped_lod(biased), *self._floats(self._lanes(operands.min_lod))])
            if op.info is ops.QUERY_LOD:
                numbers = [min(max(lod, 0.0), float(self.image.levels - 1)), biased]
            else:
                numbers = lookup.sample(lod)
        self.doubt = self.doubt or lookup.doubt
        texel: list[Lane] = [shader_value(op.results[0].type, number) for number in numbers]
        return self._with_status(operands, texel, lookup.resident)

    def _lod(self, lookup: Lookup, operands: ImageOperands, present: set[int]) -> float:
        if self.op.info.flags & ops.DERIVATIVE:
            corner = self.lane & ~3
            spatial = operands.coordinates[: self.type.spatial_rank()]
            sources = [self._register(value) for value in spatial]
            ddx = [difference(self.op, source, corner, 1, present) for source in sources]
            ddy = [difference(self.op, source, corner, 2, present) for source in sources]
        elif operands.ddx:
            ddx, ddy = self._lanes(operands.ddx), self._lanes(operands.ddy)
        else:
            return sum(self._floats(self._lanes(operands.lod)), 0.0)
        lod = lookup.lod_of_gradients(self._floats(ddx), self._floats(ddy))
        return lod + sum(self._floats(self._lanes(operands.bias)), 0.0)
