"""Makes one combined sampler of each image and sampler that are used together, for OpenGL."""

from __future__ import annotations

from wavec.ir.access import variable_of
from wavec.ir.images import image_operands
from wavec.ir.layout import ImageType
from wavec.ir.module import IMAGE, SAMPLER, Module, Variable
from wavec.ir.nodes import Const, Op, Value
from wavec.passes.lowering import Lowering
from wavec.shading.printing.memory import same_element
from wavec.shading.printing.operands import is_image_access
from wavec.support.diagnostics import error_at


def combine_samplers(module: Module) -> None:
    """An image's first pair keeps its name and binding. Later ones are `image_sampler`."""
    _Combiner(module).run(module)
    module.variables = [variable for variable in module.variables if variable.space != SAMPLER]
    for variable in module.variables:
        if isinstance(variable.content, ImageType) and not variable.is_writable():
            variable.content.combined = True


class _Combiner(Lowering):
    def __init__(self, module: Module) -> None:
        super().__init__()
        self.module = module
        self.pairs: dict[Variable, dict[tuple[Variable, int], Variable]] = {}

    def applies_to(self, op: Op) -> bool:
        return is_image_access(op) and bool(image_operands(op).sampler)

    def lower(self, op: Op) -> list[Value]:
        parts = image_operands(op)
        image, ref = variable_of(parts.image), parts.sampler[0]
        sampler, element = variable_of(ref), 0
        if isinstance(ref, Op):
            index = ref.args[1]
            if not isinstance(index, Const):
                raise error_at(op.location, "OpenGL cannot choose a sampler at run time")
            element = index.bits
        pairs = self.pairs.setdefault(image, {})
        if (sampler, element) not in pairs:
            pairs[sampler, element] = self._copy(image, sampler) if pairs else image
        combined = pairs[sampler, element]
        if combined is not image:
            parts.image = same_element(self.builder, parts.image, combined)
        parts.sampler = []
        return self.builder.image(op.info, parts, [result.type for result in op.results])

    def _copy(self, image: Variable, sampler: Variable) -> Variable:
        copy = Variable(f"{image.name}_{sampler.name}", IMAGE, image.content, image.location)
        copy.shape = image.shape
        self.module.variables.append(copy)
        return copy
