"""Built-in functions on images and on a pixel shader's inputs."""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir import types as ir
from wavec.ir.access import path_indices, variable_of
from wavec.ir.images import PART_NAMES, ImageOperands
from wavec.ir.layout import ImageType
from wavec.ir.module import INPUT, PIXEL, Variable
from wavec.ir.nodes import Const, Op, Result, Value
from wavec.shading.core.builder import ShaderBuilder
from wavec.shading.core.memory import from_stored
from wavec.shading.core.tree import Builtin, Expr, Operation
from wavec.shading.core.types import Resource
from wavec.support.diagnostics import error_at


def resource_type(expr: Expr) -> Resource:
    type = expr.type
    assert isinstance(type, Resource)
    return type


class ImageRead(Operation):
    """A load, a sample or a gather. The first argument is the image; `parts` names the rest, as
    `ImageOperands` does. The call's one output, if it has any, is the status."""

    def __init__(self, info: ops.OpInfo, parts: list[str]) -> None:
        self.info = info
        self.parts = parts

    def apply(self, b: ShaderBuilder, call: Builtin, args: list[list[Value]]) -> list[Value]:
        resource = resource_type(call.args[0])
        operands = ImageOperands(b.reference(args[0], resource))
        operands.wants_status = bool(call.outputs)
        fields = operands.parts()
        offsets: list[list[Value]] = []
        for index, part in enumerate(self.parts):
            values = args[index + 1]
            if part == "sampler":
                if not _carries_sampler(operands.image):
                    sampler = resource_type(call.args[index + 1])
                    operands.sampler.append(b.reference(values, sampler))
            elif part == "offset":
                offsets.append(values)
            else:
                fields[PART_NAMES.index(part)].extend(values)
        if self.info.flags & ops.DERIVATIVE:
            b.require_quads("sampling with an implicit level of detail")
        if len(offsets) < 2:
            return self._read(b, call, operands, offsets[0] if offsets else [])
        # A gather with an offset for each texel is four gathers.
        reads = [self._read(b, call, operands, offset) for offset in offsets]
        return [read[n] for n, read in enumerate(reads)] + reads[0][4:]

    def _read(
        self, b: ShaderBuilder, call: Builtin, operands: ImageOperands, offset: list[Value]
    ) -> list[Value]:
        is_zero = all(isinstance(value, Const) and not value.bits for value in offset)
        operands.offset = [] if is_zero else offset
        if self.info is ops.QUERY_LOD:  # clamped, then unclamped
            return b.image(self.info, operands, [ir.F32, ir.F32])
        stored = resource_type(call.args[0]).image().element
        count = 1 if operands.compare and self.info is not ops.GATHER else 4
        types = [ir.F32 if operands.compare else stored.type] * count
        values = b.image(self.info, operands, [*types, ir.I32] if call.outputs else types)
        return from_stored(b, values[: call.type.count], stored) + values[count:]


def _carries_sampler(ref: Value) -> bool:
    """HLSL can bind an image and a sampler as one, and still name both in each call."""
    variable = ref.args[0] if isinstance(ref, Op) else ref
    if not isinstance(variable, Variable):
        return False
    return isinstance(variable.content, ImageType) and variable.content.combined


class ImageQuery(Operation):
    """The size of an image, at the level that a second argument gives; then `extra`, if any."""

    def __init__(self, size: bool, extra: ops.OpInfo | None = None) -> None:
        self.size = size
        self.extra = extra

    def apply(self, b: ShaderBuilder, call: Builtin, args: list[list[Value]]) -> list[Value]:
        resource = resource_type(call.args[0])
        ref = b.reference(args[0], resource)
        values: list[Value] = []
        if self.size:
            level = args[1] if len(args) > 1 else []
            values += b.multi(ops.IMAGE_SIZE, ir.I32, resource.image().size_rank(), [ref, *level])
        if self.extra is not None:
            values.append(b.emit(self.extra, ir.I32, [ref]))
        return values


class Interpolation(Operation):
    """Evaluates elsewhere in the pixel the input that the first argument was loaded from."""

    def __init__(self, info: ops.OpInfo) -> None:
        self.info = info

    def apply(self, b: ShaderBuilder, call: Builtin, args: list[list[Value]]) -> list[Value]:
        b.require_stage("interpolating an input", PIXEL)
        position = args[1] if len(args) > 1 else []
        evaluated: dict[Op, list[Value]] = {}
        values: list[Value] = []
        for value in args[0]:
            if not isinstance(value, Result) or not _loads_input(value.op):
                raise error_at(call.location, "only an unmodified input can be interpolated")
            load = value.op
            if not value.type.is_float:  # flat, so the same everywhere
                values.append(value)
                continue
            if load not in evaluated:
                operands = [load.args[0], *path_indices(load), *position]
                evaluated[load] = b.multi(
                    self.info, value.type, len(load.results), operands, load.imm
                )
            values.append(evaluated[load][load.results.index(value)])
        return values


def _loads_input(op: Op) -> bool:
    return op.info is ops.LOAD and variable_of(op.args[0]).space == INPUT
