"""Saving a dispatch as a pipeline file that replays it."""

from __future__ import annotations

import math
from typing import Any, Final

import numpy as np
import yaml

from wavec.ir import layout
from wavec.ir.layout import ArrayType, ImageType, RawType, ScalarType, scalar_types
from wavec.ir.module import COMPUTE, HEAP, PUSH, UNIFORM, Module, Variable
from wavec.ir.types import BOOL, Number
from wavec.run.dispatch import Dispatch
from wavec.run.interface import outer_name
from wavec.run.pipeline import model
from wavec.run.pipeline.model import FORMATS, elements
from wavec.run.resources import Buffer, Image, Resource, Sampler
from wavec.run.values import bits_of

_Mapping = dict[str, Any]

_TEXTURES: Final = {layout.IMAGE_1D: "1D", layout.IMAGE_3D: "3D", layout.CUBE: "Cube"}


def write_pipeline(module: Module, dispatch: Dispatch) -> str:
    """The text for a dispatch of `module` that has not run yet."""
    return pipeline_text(pipeline_document(module, dispatch))


def pipeline_document(module: Module, dispatch: Dispatch) -> _Mapping:
    writer = _Writer()
    push_constants = []
    for variable in module.variables:
        for index, resource in sorted(dispatch.resources.get(variable, {}).items()):
            if variable.space == PUSH and isinstance(resource, Buffer):
                values = {"Offset": 0, **_content(resource, FORMATS["UInt32"])}
                push_constants.append({"Stage": module.stage.title(), "Values": [values]})
            else:
                writer.add(variable, index, resource)

    shader: _Mapping = {"Stage": module.stage.title(), "Entry": module.entry.name}
    if dispatch.spec_constants:
        shader["SpecializationConstants"] = [
            {"ConstantID": id, "Type": "UInt64" if bits >> 32 else "UInt32", "Value": bits}
            for id, bits in sorted(dispatch.spec_constants.items())
        ]
    is_compute = module.stage == COMPUTE
    return {
        "Shaders": [shader],
        "DispatchParameters": {"DispatchGroupCount": list(dispatch.groups)} if is_compute else None,
        "Buffers": writer.buffers,
        "Samplers": writer.samplers or None,
        "PushConstants": push_constants or None,
        "DescriptorSets": [{"Resources": writer.descriptors}],
        "Wavec": _extension(module, dispatch),
    }


def pipeline_text(document: _Mapping) -> str:
    return yaml.safe_dump(
        {key: value for key, value in document.items() if value is not None},
        default_flow_style=None,
        sort_keys=False,
        explicit_start=True,
        width=96,
    )


def _format_of(scalar: ScalarType) -> str:
    if scalar.type is BOOL:
        return "Bool"
    alike = [name for name, held in FORMATS.items() if held.type is scalar.type]
    return next((name for name in alike if FORMATS[name].kind == scalar.kind), alike[0])


def _numbers(format: str, data: bytes | memoryview) -> list[Number]:
    """Floats have the fewest digits that give their bits back."""
    values = elements(format, data)
    return [float(str(v)) for v in values] if values.dtype.kind == "f" else list(values.tolist())


def _content(buffer: Buffer, scalar: ScalarType) -> _Mapping:
    """The data as `scalar`s if that loses nothing, and otherwise as bits."""
    format = _format_of(scalar)
    if buffer.size % FORMATS[format].size():
        format = "Hex8"
    elif np.isnan(elements(format, buffer.data)).any():
        format = f"Hex{scalar.type.bits}"
    return {"Format": format, "Data": _numbers(format, buffer.data)}


def _kind(variable: Variable) -> str:
    type, prefix = variable.content, "RW" if variable.is_writable() else ""
    if not isinstance(type, ImageType):
        if variable.space == UNIFORM:
            return "ConstantBuffer"
        return prefix + ("ByteAddressBuffer" if isinstance(type, RawType) else "StructuredBuffer")
    if type.dimension == layout.BUFFER:
        return prefix + "Buffer"
    name = f"{'Sampled' if type.combined else prefix}Texture{_TEXTURES.get(type.dimension, '2D')}"
    return name + "MS" * type.multisampled + "Array" * type.arrayed


def _spelling(choices: dict[str, str], meaning: str) -> str:
    return next(word for word, meant in choices.items() if meant == meaning)


def _sampler(name: str, sampler: Sampler) -> _Mapping:
    modes = [_spelling(model.ADDRESS_MODES, mode) for mode in sampler.address]
    settings = {
        "Name": name,
        "MinFilter": _spelling(model.FILTERS, sampler.min_filter),
        "MagFilter": _spelling(model.FILTERS, sampler.mag_filter),
        "MipFilter": _spelling(model.FILTERS, sampler.mip_filter),
        "Address": modes[0] if len(set(modes)) == 1 else modes,
        "ComparisonOp": _spelling(model.COMPARISONS, sampler.comparison),
    }
    optional: list[tuple[str, object, object]] = [
        ("BorderColor", list(sampler.border), [0.0] * 4),
        ("MipLODBias", sampler.lod_bias, 0.0),
        ("MinLOD", sampler.min_lod, 0.0),
        ("MaxLOD", sampler.max_lod, math.inf),
    ]
    return {**settings, **{key: value for key, value, default in optional if value != default}}


class _Writer:
    """Gives each resource one name, so that those bound twice still alias."""

    def __init__(self) -> None:
        self.buffers: list[_Mapping] = []
        self.samplers: list[_Mapping] = []
        self.descriptors: list[_Mapping] = []
        self._names: dict[Resource, str] = {}

    def add(self, variable: Variable, index: int, resource: Resource) -> None:
        owner = resource.buffer if isinstance(resource, Image) else resource
        if owner not in self._names:
            name = (variable.name or "resource") + (f"[{index}]" if variable.shape else "")
            while name in self._names.values():
                name += "_"
            self._names[owner] = name
            self._declare(name, variable, resource)
        kind = "Sampler" if isinstance(resource, Sampler) else _kind(variable)
        entry: _Mapping = {"Name": self._names[owner], "Kind": kind}
        self.descriptors.append(entry)
        if isinstance(owner, Buffer) and variable.counter is not None:
            entry["HasCounter"] = True
        if isinstance(owner, Buffer) and owner.mapped < owner.size:
            entry["TilesMapped"] = owner.mapped // model.TILE_BYTES
        if variable.traits & HEAP:
            entry["HeapIndex"] = index
            return
        entry["Variable"] = variable.name
        if variable.shape:
            entry["Element"] = index
        if (register := variable.register) is not None:
            entry["DirectXBinding"] = {"Register": register.index, "Space": register.space}
        if (binding := variable.binding) is not None:
            entry["VulkanBinding"] = {"Binding": binding.index}
            if binding.space:
                entry["VulkanBinding"]["Set"] = binding.space
            if variable.counter is not None:
                entry["VulkanBinding"]["CounterBinding"] = variable.counter.index

    def _declare(self, name: str, variable: Variable, resource: Resource) -> None:
        type = variable.content
        if isinstance(resource, Sampler):
            self.samplers.append(_sampler(name, resource))
        elif isinstance(resource, Image):
            assert isinstance(type, ImageType)
            content = _content(resource.buffer, resource.element)
            entry = {"Name": name, "Channels": resource.channels, **content}
            if type.dimension != layout.BUFFER:
                entry["OutputProps"] = _shape(resource)
            self.buffers.append(entry)
            if type.combined:
                self.samplers.append(_sampler(name, resource.sampler))
        elif isinstance(resource, Buffer):
            entry = {"Name": name}
            if isinstance(type, ArrayType):
                entry["Stride"] = type.stride
                type = type.element
            if resource.counter:
                entry["Counter"] = resource.counter
            scalars = scalar_types(type)
            is_plain = len({_format_of(scalar) for scalar in scalars}) == 1
            entry |= _content(resource, scalars[0] if is_plain else FORMATS["UInt32"])
            self.buffers.append(entry)


def _shape(image: Image) -> _Mapping:
    shape = {"Width": image.width, "Height": image.height, "Depth": image.depth}
    counts = {"MipLevels": image.levels, "SampleCount": image.samples}
    return shape | {key: count for key, count in counts.items() if count > 1}


def _extension(module: Module, dispatch: Dispatch) -> _Mapping:
    section: _Mapping = {"Version": model.EXTENSION_VERSION, "WaveSize": dispatch.wave_size}
    section["Denormals"] = "Flush" if dispatch.flushes_denormals else "Keep"
    if dispatch.schedule:
        section["Schedule"] = dispatch.schedule
    if module.stage != COMPUTE:
        section["Invocations"] = dispatch.invocations
        section["Helpers"] = sorted(dispatch.helpers)
        section["Inputs"] = [
            _input(variable, dispatch.inputs[variable])
            for variable in module.variables
            if variable in dispatch.inputs
        ]
    return section


def _input(variable: Variable, rows: list[list[Number]]) -> _Mapping:
    varying = variable.varying
    entry: _Mapping = {"Name": (varying and varying.builtin) or outer_name(variable)}
    if varying is not None and not varying.builtin and varying.location >= 0:
        entry["Location"] = varying.location
    format = _format_of(scalar_types(variable.content)[0])
    type = FORMATS[format].type
    words = [bits_of(type, number) & type.mask for row in rows for number in row]
    data = np.array(words, np.uint64).astype(f"<u{FORMATS[format].size()}").tobytes()
    return entry | {"Format": format, "Data": _numbers(format, data)}
