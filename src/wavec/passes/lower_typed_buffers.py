"""Turns each typed buffer into a plain array of its declared element.

This is for targets whose buffers are only addresses, where no descriptor converts a format.
"""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.access import accessed_variable, path_operands, variable_of
from wavec.ir.images import image_operands
from wavec.ir.layout import BUFFER, ArrayType, ImageType, MemoryType, VectorType
from wavec.ir.module import STORAGE, Module, Variable
from wavec.ir.nodes import Op, Value, constant
from wavec.ir.types import I32
from wavec.passes.lowering import Lowering
from wavec.support.diagnostics import error_at


def lower_typed_buffers(module: Module) -> None:
    images: dict[Variable, ImageType] = {}
    for variable in module.variables:
        if isinstance(variable.content, ImageType) and variable.content.dimension == BUFFER:
            images[variable] = variable.content
    if not images:
        return
    _TypedBufferLowering(images).run(module)
    for variable, image in images.items():
        element: MemoryType = image.element
        if image.channels() > 1:
            element = VectorType(image.element, image.channels())
        variable.content = ArrayType(element, 0, element.size())
        variable.space = STORAGE


class _TypedBufferLowering(Lowering):
    def __init__(self, images: dict[Variable, ImageType]) -> None:
        super().__init__()
        self.images = images

    def applies_to(self, op: Op) -> bool:
        return accessed_variable(op) in self.images

    def lower(self, op: Op) -> list[Value]:
        b, ref = self.builder, op.args[0]
        image = self.images[variable_of(ref)]
        if op.info is ops.IMAGE_SIZE:
            return [b.emit(ops.ARRAY_LENGTH, I32, [ref])]
        if op.info is not ops.IMAGE_LOAD and op.info is not ops.IMAGE_STORE:
            return [b.atomic(op.info, ref, op.args[1:2], path_operands(op))]
        operands = image_operands(op)
        if operands.wants_status:
            raise error_at(op.location, "the status of a load is not supported on this target")
        if op.info is ops.IMAGE_STORE:
            b.store(ref, operands.coordinates, operands.texel[: image.channels()])
            return []
        type = image.element.type
        missing: list[Value] = [constant(type, int(i == 3)) for i in range(image.channels(), 4)]
        return b.load(ref, operands.coordinates, type, image.channels()) + missing
