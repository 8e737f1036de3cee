"""A module's interface in the JSON of `spirv-cross --reflect`."""

from __future__ import annotations

import json
from typing import Any, Final

from wavec.ir import layout
from wavec.ir import module as ir
from wavec.ir.folding import specialized
from wavec.ir.layout import ArrayType, ImageType, MatrixType, MemoryType, StructType
from wavec.ir.nodes import SpecConstant
from wavec.ir.types import BOOL, I32
from wavec.shading.glsl.writing.images import image_type_name
from wavec.shading.glsl.writing.target import Target
from wavec.shading.printing.options import TextOptions
from wavec.shading.printing.syntax import SIGNED, UNSIGNED
from wavec.spirv.vocabulary import COUNTER_PREFIX
from wavec.support.diagnostics import Diagnostics

Json = dict[str, Any]

_MODES: Final = {ir.COMPUTE: "comp", ir.VERTEX: "vert", ir.PIXEL: "frag"}
_SECTIONS: Final = {
    ir.INPUT: "inputs", ir.OUTPUT: "outputs", ir.STORAGE: "ssbos", ir.UNIFORM: "ubos",
    ir.PUSH: "push_constants", ir.SAMPLER: "separate_samplers",
}  # fmt: skip


def describe(module: ir.Module) -> str:
    return json.dumps(_Description(module).result, indent=4) + "\n"


class _Description:
    def __init__(self, module: ir.Module) -> None:
        self.glsl = Target(module, TextOptions(), Diagnostics())
        self.struct_ids: dict[StructType, str] = {}
        self.types: Json = {}
        self.result: Json = {"entryPoints": [_entry_point(module)], "types": self.types}
        for variable in module.variables:
            is_builtin = variable.varying is not None and variable.varying.builtin
            if (variable.space in _SECTIONS or variable.space == ir.IMAGE) and not is_builtin:
                self._add(variable)
        if module.spec_constants:
            constants = [self._constant(each) for each in module.spec_constants]
            self.result["specialization_constants"] = constants
        if not self.types:
            del self.result["types"]

    def _add(self, variable: ir.Variable) -> None:
        content, section = variable.content, _SECTIONS.get(variable.space, "")
        entry: Json
        if isinstance(content, ImageType):
            section, entry = self._image(variable, content)
        elif variable.space == ir.SAMPLER:
            entry = {"type": "sampler", "name": variable.name}
        elif variable.varying is not None:
            entry = self._typed(variable.name, content) | {"location": variable.varying.location}
        else:
            entry = self._block(variable)
        if variable.shape:
            entry |= _extents(variable.shape)
        if variable.binding is not None:
            entry |= {"set": variable.binding.space, "binding": variable.binding.index}
        self.result.setdefault(section, []).append(entry)
        if variable.counter is not None:
            count = layout.Member("counter", layout.ScalarType(I32, layout.SIGNED))
            block = StructType(COUNTER_PREFIX + variable.name, [count])
            counter = ir.Variable(block.name, ir.STORAGE, block)
            counter.traits, counter.shape = ir.WRITABLE, variable.shape
            counter.binding = variable.counter
            self._add(counter)

    def _image(self, variable: ir.Variable, image: ImageType) -> tuple[str, Json]:
        section, kind = "separate_images", "texture"
        if image.dimension == layout.SUBPASS:
            section = "subpass_inputs"
        elif variable.is_writable():
            section, kind = "images", "image"
        elif image.combined:
            section, kind = "textures", "sampler"
        type = image_type_name(self.glsl, image, kind, image.combined and image.depth)
        entry: Json = {"type": type, "name": variable.name}
        if image.format not in ("", "unknown"):
            entry["format"] = image.format
        if variable.attachment >= 0:
            entry["input_attachment_index"] = variable.attachment
        return section, entry

    def _block(self, variable: ir.Variable) -> Json:
        block = variable.content
        if isinstance(block, layout.RawType):
            block = ArrayType(layout.ScalarType(I32, layout.UNSIGNED), 0, 4)
        if not isinstance(block, StructType):
            block = StructType(variable.name, [layout.Member("_m0", block)])
        if variable.space == ir.PUSH:
            return self._typed(variable.name, block) | {"push_constant": True}
        entry = self._typed(block.name, block)
        if variable.space == ir.STORAGE and not variable.is_writable():
            entry["readonly"] = True
        if variable.traits & ir.COHERENT:
            entry["coherent"] = True
        sizes = [member.offset + _declared_size(member.type) for member in block.members]
        return entry | {"block_size": max(sizes, default=0)}

    def _typed(self, name: str, type: MemoryType) -> Json:
        lengths = []
        while isinstance(type, ArrayType):
            lengths.append(type.length)
            type = type.element
        spelling = (
            self._struct(type) if isinstance(type, StructType) else self.glsl.memory_name(type)
        )
        return {"type": spelling, "name": name} | (_extents(lengths) if lengths else {})

    def _struct(self, struct: StructType) -> str:
        if struct not in self.struct_ids:
            members = [self._member(member) for member in struct.members]
            self.struct_ids[struct] = f"_{len(self.struct_ids) + 1}"
            self.types[self.struct_ids[struct]] = {"name": struct.name, "members": members}
        return self.struct_ids[struct]

    def _member(self, member: layout.Member) -> Json:
        type = member.type
        entry = self._typed(member.name, type) | {"offset": member.offset}
        if isinstance(type, ArrayType):
            entry["array_stride"] = type.stride
        while isinstance(type, ArrayType):
            type = type.element
        if isinstance(type, MatrixType):
            entry["matrix_stride"] = type.stride
            if type.transposed:
                entry["row_major"] = True
        return entry

    def _constant(self, constant: SpecConstant) -> Json:
        default = constant.default
        value = default.signed() if constant.signed else default.number()
        return {
            "name": constant.name,
            "id": constant.spec_id,
            "type": self.glsl.type_name(constant.type, SIGNED if constant.signed else UNSIGNED),
            "default_value": bool(value) if constant.type is BOOL else value,
        }


def _entry_point(module: ir.Module) -> Json:
    entry: Json = {"name": module.entry.name, "mode": _MODES[module.stage]}
    if module.stage == ir.COMPUTE:
        size = module.group_size
        entry["workgroup_size"] = [
            each.spec_id if isinstance(each, SpecConstant) else specialized(each, {}).bits
            for each in size
        ]
        entry["workgroup_size_is_spec_constant_id"] = [isinstance(x, SpecConstant) for x in size]
    return entry


def _extents(lengths: list[int]) -> Json:
    """The innermost first."""
    return {"array": lengths[::-1], "array_size_is_literal": [True] * len(lengths)}


def _declared_size(type: MemoryType) -> int:
    """With the padding after an array's last element or a matrix's last vector."""
    if isinstance(type, ArrayType):
        return type.length * type.stride
    if isinstance(type, MatrixType):
        return type.stride * (type.vector.count if type.transposed else type.count)
    if isinstance(type, StructType):
        return max([x.offset + _declared_size(x.type) for x in type.members], default=0)
    return type.size()
