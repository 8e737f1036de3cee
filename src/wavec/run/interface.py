"""Facts about a shader's variables that everyone who supplies them needs."""

from __future__ import annotations

from wavec.ir.layout import BOOLEAN, FLOAT, UNSIGNED, ImageType, ScalarType, scalar_types
from wavec.ir.module import PUSH, Module, Variable
from wavec.ir.types import Number
from wavec.run.values import zero


def bindable_variables(module: Module) -> list[Variable]:
    """Resources and push constants."""
    return [v for v in module.variables if v.is_resource() or v.space == PUSH]


def names_of(variable: Variable) -> list[str]:
    """What a stage's input or output may be called: its name, its semantic, its builtin."""
    names = [variable.name]
    varying = variable.varying
    if varying is not None:
        if varying.semantic:
            names.append(f"{varying.semantic}{varying.semantic_index}")
            names += [varying.semantic] if varying.semantic_index == 0 else []
        names += [varying.builtin] if varying.builtin else []
    return names


def outer_name(variable: Variable) -> str:
    """Its semantic, or else its builtin, or else its name: the first two outlast a compile."""
    return names_of(variable)[:2][-1]


def input_rows(variable: Variable, numbers: list[Number], invocations: int) -> list[list[Number]]:
    """Split the scalars of all invocations. Those that an invocation lacks are zero."""
    scalars = scalar_types(variable.content)
    each = len(numbers) // invocations
    padding = [zero(scalar.type) for scalar in scalars[each:]]
    return [[*numbers[i * each : (i + 1) * each], *padding] for i in range(invocations)]


def plain_element(type: ImageType) -> ScalarType:
    """The texel format that holds the shader's values with no conversion."""
    element = type.element
    if element.type.is_float:
        return ScalarType(element.type, FLOAT)
    return element if element.kind != BOOLEAN else ScalarType(element.type, UNSIGNED)
