"""Reading a pipeline file."""

from __future__ import annotations

import math
from typing import Final

import numpy as np

from wavec.ir.module import COMPUTE, STAGES
from wavec.ir.numerics import rounded
from wavec.ir.types import F16
from wavec.run.dispatch import WAVE_SIZES
from wavec.run.pipeline import model
from wavec.run.pipeline.model import FORMATS, Data, Descriptor, Pipeline, Rule, StageInput
from wavec.run.pipeline.nodes import Node, parse_yaml
from wavec.run.resources import Buffer, Sampler
from wavec.run.values import bits_of
from wavec.support.source import Source

_MAX_PUSH_BYTES: Final = 1 << 16
_MAX_ARRAY_SIZE: Final = 1 << 20
_MAX_INVOCATIONS: Final = 1 << 24
_MAX_LEVELS: Final = 32
_KIND_ENDINGS: Final = (
    "Buffer", "1D", "2D", "3D", "Cube", "Array", "MS", "Sampler", "SamplerComparison",
)  # fmt: skip


def read_pipeline(source: Source, start: int = 0, end: int | None = None) -> Pipeline:
    """Read the YAML in a source, or in a part of it. Raises CompileError."""
    root = parse_yaml(source, start, len(source.text) if end is None else end)
    shaders = root["Shaders"].items()
    if len(shaders) != 1:
        raise root["Shaders"].error(f"must list one shader, not {len(shaders)}")
    stage = shaders[0]["Stage"].choice([stage.title() for stage in STAGES]).lower()
    pipeline = Pipeline(stage, shaders[0]["Entry"].text(""))
    for node in shaders[0]["SpecializationConstants"].items():
        bits = _pack(node["Type"].choice(FORMATS), [node["Value"]])
        pipeline.spec_constants[node["ConstantID"].integer()] = int.from_bytes(bits, "little")
    counts = root["DispatchParameters"]["DispatchGroupCount"] or shaders[0]["DispatchSize"]
    if len(counts.items()) > 3:
        raise counts.error("takes up to three counts")
    x, y, z = [*(count.integer() for count in counts.items()), 1, 1, 1][:3]
    pipeline.groups = (x, y, z)

    for node in root["Buffers"].items():
        pipeline.data.setdefault(node["Name"].text(), _data(node))  # the first of a name wins
    for node in root["Samplers"].items():
        pipeline.samplers[node["Name"].text()] = _sampler(node)
    for number, descriptor_set in enumerate(root["DescriptorSets"].items()):
        for node in descriptor_set["Resources"].items():
            pipeline.descriptors.append(_descriptor(pipeline, node, number))
    for node in root["RuntimeSettings"]["DirectX"]["RootParameters"].items():
        pipeline.root_parameters.append(_root_parameter(pipeline, node))
    pipeline.push_constants = _push_constants(root["PushConstants"].items())
    pipeline.rules = [_rule(pipeline, node) for node in root["Results"].items()]
    if root["Wavec"] or stage != COMPUTE:
        _extension(pipeline, root["Wavec"])
    pipeline.warnings = root.key_warnings()
    return pipeline


def _pack(format: str, nodes: list[Node]) -> bytes:
    dtype = model.written_dtype(format)
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            return np.array([node.real() for node in nodes], dtype).tobytes()
    return np.array([_bits(format, node) for node in nodes], f"<u{dtype.itemsize}").tobytes()


def _bits(format: str, node: Node) -> int:
    """A half is written as its bits, unless it has a point."""
    type = FORMATS[format].type
    if format == "Bool" and node.text().isalpha():
        return int(node.flag())
    if type is F16 and "." in node.text():
        return bits_of(type, rounded(type, node.real()))
    return node.integer(None, -type.sign_bit, type.mask) & type.mask


def _data(node: Node) -> Data:
    format = node["Format"].choice(FORMATS)
    count = node["ArraySize"].integer(1, 1, _MAX_ARRAY_SIZE)
    fill_size = node["FillSize"] or node["ZeroInitSize"]  # as older tests have it
    if size := fill_size.integer(0, 0, model.MAX_DATA_BYTES // count):
        element = _pack(format, [node["FillValue"]]) if node["FillValue"] else b"\0"
        contents = [(element * math.ceil(size / len(element)))[:size]] * count
    elif not node["Data"] and not fill_size:
        raise node["Data"].error("or 'FillSize' is needed")
    else:
        rows = node["Data"].items()
        nested = count > 1 or (rows and rows[0].is_list())
        contents = [_pack(format, row.items()) for row in (rows if nested else [node["Data"]])]
        if len(contents) != count:
            raise node["Data"].error(f"has {len(contents)} lists, but 'ArraySize' is {count}")
    blocks = [Buffer(bytearray(content)) for content in contents]
    counters = node["Counters"].items() or [node["Counter"]]
    for block, counter in zip(blocks, counters, strict=False):
        block.counter = counter.integer(0)
    shape = node["OutputProps"]
    return Data(
        node["Name"].text(),
        format,
        blocks,
        channels=node["Channels"].integer(1, 1),
        stride=node["Stride"].integer(0),
        width=shape["Width"].integer(0),
        height=shape["Height"].integer(0),
        depth=shape["Depth"].integer(0),
        levels=shape["MipLevels"].integer(1, 1, _MAX_LEVELS),
        samples=shape["SampleCount"].integer(1, 1),
    )


def _sampler(node: Node) -> Sampler:
    sampler = Sampler()
    sampler.min_filter = model.FILTERS[node["MinFilter"].choice(model.FILTERS, "Linear")]
    sampler.mag_filter = model.FILTERS[node["MagFilter"].choice(model.FILTERS, "Linear")]
    sampler.mip_filter = model.FILTERS[node["MipFilter"].choice(model.FILTERS, "Nearest")]
    address = node["Address"]
    modes = address.items() if address.is_list() else [address] * 3
    for axis, mode in enumerate(modes[:3]):
        sampler.address[axis] = model.ADDRESS_MODES[mode.choice(model.ADDRESS_MODES, "Clamp")]
    for channel, value in enumerate(node["BorderColor"].items()[:4]):
        sampler.border[channel] = value.real()
    sampler.lod_bias = node["MipLODBias"].real(0.0)
    sampler.min_lod = node["MinLOD"].real(0.0)
    sampler.max_lod = node["MaxLOD"].real(math.inf)
    sampler.comparison = model.COMPARISONS[node["ComparisonOp"].choice(model.COMPARISONS, "Never")]
    return sampler


def _named_data(pipeline: Pipeline, name: Node) -> Data:
    if name.text() not in pipeline.data:
        raise name.error(f"is '{name.text()}', which is not among the 'Buffers'")
    return pipeline.data[name.text()]


def _descriptor(pipeline: Pipeline, node: Node, set_number: int) -> Descriptor:
    descriptor = Descriptor(node["Name"].text(), node["Kind"].text())
    if not descriptor.kind.endswith(_KIND_ENDINGS):
        raise node["Kind"].error(f"is '{descriptor.kind}', which is not supported")
    if register := node["DirectXBinding"]:
        descriptor.register = (register["Space"].integer(0), register["Register"].integer())
    if binding := node["VulkanBinding"]:
        set_number = binding["Set"].integer(set_number)
        descriptor.binding = (set_number, binding["Binding"].integer())
        if binding["CounterBinding"]:
            descriptor.counter_binding = (set_number, binding["CounterBinding"].integer())
    if node["HeapIndex"]:
        descriptor.heap_index = node["HeapIndex"].integer()
    descriptor.variable = node["Variable"].text("") or None
    descriptor.element = node["Element"].integer(0)
    if descriptor.register_class() == "s":
        if descriptor.name not in pipeline.samplers:
            raise node["Name"].error(f"is '{descriptor.name}', which is not among the 'Samplers'")
        return descriptor
    data = _named_data(pipeline, node["Name"])
    descriptor.count = len(data.blocks)
    data.has_counter |= node["HasCounter"].flag()
    if node["TilesMapped"]:
        for block in data.blocks:
            block.mapped = min(block.size, node["TilesMapped"].integer() * model.TILE_BYTES)
    return descriptor


def _root_parameter(pipeline: Pipeline, node: Node) -> Descriptor | None:
    kind = node["Kind"].choice(("Constant", "DescriptorTable", "RootDescriptor"))
    if kind == "Constant":
        return Descriptor(_named_data(pipeline, node["Name"]).name, "ConstantBuffer")
    return _descriptor(pipeline, node["Resource"], 0) if kind == "RootDescriptor" else None


def _push_constants(blocks: list[Node]) -> bytes:
    data = bytearray()
    for value in [value for block in blocks for value in block["Values"].items()]:
        start = value["Offset"].integer(0, 0, _MAX_PUSH_BYTES)
        content = _pack(value["Format"].choice(FORMATS), value["Data"].items())
        data += bytes(max(start + len(content) - len(data), 0))
        data[start : start + len(content)] = content
    return bytes(data) + bytes(-len(data) % 4)


def _rule(pipeline: Pipeline, node: Node) -> Rule:
    kind = node["Rule"].choice((model.EXACT, model.FLOAT_ULP, model.FLOAT_EPSILON))
    expected = _named_data(pipeline, node["Expected"])
    if kind != model.EXACT and not FORMATS[expected.format].type.is_float:
        raise node["Rule"].error(f"compares floats, but '{expected.name}' is {expected.format}")
    return Rule(
        kind,
        _named_data(pipeline, node["Actual"]).name,
        expected.name,
        ulps=node["ULPT"].integer(None if kind == model.FLOAT_ULP else 0, 0, 1 << 64),
        epsilon=node["Epsilon"].real(None if kind == model.FLOAT_EPSILON else 0.0),
        zero_tolerance=node["ZeroTolerance"].real(0.0),
        may_flush=node["DenormMode"].choice(("Any", "FTZ", "Preserve"), "Any") == "Any",
    )


def _extension(pipeline: Pipeline, node: Node) -> None:
    if not node:
        raise node.error(f"is missing; it gives the inputs of a {pipeline.stage} shader")
    if node["Version"].integer() != model.EXTENSION_VERSION:
        raise node["Version"].error(f"must be {model.EXTENSION_VERSION} for this wavec")
    if node["WaveSize"]:
        pipeline.wave_size = int(node["WaveSize"].choice([str(size) for size in WAVE_SIZES]))
    pipeline.schedule = node["Schedule"].integer(0, 0, 1 << 64)
    pipeline.flushes_denormals = node["Denormals"].choice(("Flush", "Keep"), "Flush") == "Flush"
    if pipeline.stage != COMPUTE:
        pipeline.invocations = node["Invocations"].integer(None, 1, _MAX_INVOCATIONS)
    pipeline.helpers = [helper.integer() for helper in node["Helpers"].items()]
    for entry in node["Inputs"].items():
        format = entry["Format"].choice(FORMATS)
        data = _pack(format, entry["Data"].items())
        location = entry["Location"].integer() if entry["Location"] else None
        pipeline.inputs.append(StageInput(entry["Name"].text(), format, data, location))
