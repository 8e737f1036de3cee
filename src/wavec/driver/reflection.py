"""A module's interface as plain data. docs/reflection.md promises its form."""

from __future__ import annotations

import math
from typing import Any, Final

from wavec.ir import layout
from wavec.ir import module as ir
from wavec.ir.editing import walk
from wavec.ir.folding import specialized
from wavec.ir.nodes import SpecConstant, Value

VERSION: Final = 1

Json = dict[str, Any]

_KINDS: Final = {ir.UNIFORM: "constant_buffer", ir.SAMPLER: "sampler"}
_TRAITS: Final = {
    ir.COHERENT: "coherent",
    ir.ORDERED: "rasterizer_ordered",
    ir.APPEND: "append",
    ir.CONSUME: "consume",
    ir.HEAP: "heap",
}
_QUALIFIERS: Final = {
    ir.FLAT: "flat",
    ir.NO_PERSPECTIVE: "no_perspective",
    ir.CENTROID: "centroid",
    ir.PER_SAMPLE: "sample",
    ir.INVARIANT: "invariant",
}


def reflect(module: ir.Module) -> Json:
    used = {arg for function in module.functions for op in walk(function.body) for arg in op.args}

    def variables(*spaces: str) -> list[ir.Variable]:
        return [variable for variable in module.variables if variable.space in spaces]

    return {
        "version": VERSION,
        "stage": module.stage,
        "entry": module.entry.name,
        "group_size": (
            [_extent(value) for value in module.group_size] if module.stage == ir.COMPUTE else None
        ),
        "wave_sizes": list(module.wave_sizes),
        "resources": [_resource(each, each in used) for each in variables(*ir.BOUND_SPACES)],
        "push_constants": [_variable(each, each in used) for each in variables(ir.PUSH)],
        "spec_constants": [_spec_constant(each) for each in module.spec_constants],
        "inputs": [_varying(each, each in used) for each in variables(ir.INPUT)],
        "outputs": [_varying(each, each in used) for each in variables(ir.OUTPUT)],
    }


def _extent(value: Value) -> int:
    return specialized(value, {}).bits


def _variable(variable: ir.Variable, used: bool, **details: Any) -> Json:
    return {"name": variable.name, **details, "used": used, "type": _type(variable.content)}


def _resource(variable: ir.Variable, used: bool) -> Json:
    register = None
    if variable.register is not None:
        register = {
            "class": variable.register_class(),
            "space": variable.register.space,
            "index": variable.register.index,
        }
    return _variable(
        variable,
        used,
        kind=_resource_kind(variable),
        writable=variable.is_writable(),
        shape=list(variable.shape),
        binding=_binding(variable.binding),
        counter=_binding(variable.counter),
        register=register,
        traits=[name for bit, name in _TRAITS.items() if variable.traits & bit],
    )


def _resource_kind(variable: ir.Variable) -> str:
    content = variable.content
    if isinstance(content, layout.ImageType):
        return "typed_buffer" if content.dimension == layout.BUFFER else "texture"
    if variable.space == ir.STORAGE:
        return "raw_buffer" if isinstance(content, layout.RawType) else "structured_buffer"
    return _KINDS[variable.space]


def _binding(binding: ir.Binding | None) -> Json | None:
    return None if binding is None else {"set": binding.space, "binding": binding.index}


def _varying(variable: ir.Variable, used: bool) -> Json:
    varying = variable.varying or ir.Varying()
    return _variable(
        variable,
        used,
        builtin=varying.builtin or None,
        semantic=varying.semantic or None,
        semantic_index=varying.semantic_index,
        location=varying.location if varying.location >= 0 else None,
        component=varying.component,
        qualifiers=[name for bit, name in _QUALIFIERS.items() if varying.qualifiers & bit],
    )


def _spec_constant(constant: SpecConstant) -> Json:
    type = constant.type
    default: object
    if type.is_float:
        number = float(constant.default.number())
        # JSON has no infinity and no NaN.
        kind, default = layout.FLOAT, number if math.isfinite(number) else str(number)
    elif type.bits == 1:
        kind, default = layout.BOOLEAN, bool(constant.default.bits)
    elif constant.signed:
        kind, default = layout.SIGNED, constant.default.signed()
    else:
        kind, default = layout.UNSIGNED, constant.default.bits
    return {
        "name": constant.name,
        "id": constant.spec_id,
        "default": default,
        "type": _type(layout.ScalarType(type, kind)),
    }


def _type(type: layout.MemoryType) -> Json:
    if isinstance(type, layout.ScalarType):
        return {"kind": "scalar", **_scalar(type)}
    if isinstance(type, layout.VectorType):
        return {"kind": "vector", **_scalar(type.element), "components": type.count}
    if isinstance(type, layout.MatrixType):
        return {
            "kind": "matrix",
            **_scalar(type.vector.element),
            "vectors": type.count,
            "components": type.vector.count,
            "vector_stride": type.vector_stride(),
            "component_stride": type.component_stride(),
        }
    if isinstance(type, layout.ArrayType):
        element = _type(type.element)
        return {"kind": "array", "length": type.length, "stride": type.stride, "element": element}
    if isinstance(type, layout.StructType):
        members = [
            {"name": member.name, "offset": member.offset, "type": _type(member.type)}
            for member in type.members
        ]
        return {"kind": "struct", "name": type.name, "size": type.size(), "members": members}
    if isinstance(type, layout.ImageType):
        return {
            "kind": "image",
            **_scalar(type.element),
            "components": type.components,
            "dimension": type.dimension,
            "arrayed": type.arrayed,
            "multisampled": type.multisampled,
            "combined": type.combined,
            "format": type.format or None,
        }
    if isinstance(type, layout.SamplerType):
        return {"kind": "sampler", "comparison": type.comparison}
    return {"kind": "raw", "size": type.size()}


def _scalar(type: layout.ScalarType) -> Json:
    return {"scalar": type.kind, "bits": type.type.bits}
