"""Giving a pipeline's data to a shader's variables."""

from __future__ import annotations

from dataclasses import replace
from typing import Final

from wavec.ir.layout import BUFFER, CUBE, IMAGE_3D, SNORM, UNORM, ImageType
from wavec.ir.module import HEAP, IMAGE, INPUT, PUSH, SAMPLER, STORAGE, Binding, Module, Variable
from wavec.ir.root_signature import parse_root_signature
from wavec.run.dispatch import Dispatch
from wavec.run.interface import bindable_variables, input_rows, names_of, plain_element
from wavec.run.pipeline.model import FORMATS, Data, Descriptor, Pipeline, StageInput, elements
from wavec.run.pipeline.static_samplers import register_of, static_sampler
from wavec.run.resources import CUBE_FACES, Buffer, Image, Resource
from wavec.support.diagnostics import error_at

_ROOT_PARAMETERS: Final = ("rootconstants", "descriptortable", "cbv", "srv", "uav")

# Descriptors, each with the element of the variable that its first block is.
_Matches = list[tuple[Descriptor, int]]


def bind_pipeline(module: Module, pipeline: Pipeline, for_vulkan: bool, wave_size: int) -> Dispatch:
    """A dispatch that uses the pipeline's data in place.

    Descriptors are matched by Vulkan's bindings or by Direct3D's registers. Those that lack the
    kind asked for are matched by name, and failing that by the other kind.
    """
    if pipeline.stage != module.stage:
        message = f"the pipeline is for a {pipeline.stage} shader, and this is a {module.stage} one"
        raise error_at(None, message)
    dispatch = Dispatch(wave_size)
    dispatch.groups = pipeline.groups
    dispatch.spec_constants = dict(pipeline.spec_constants)
    dispatch.schedule = pipeline.schedule
    dispatch.flushes_denormals = pipeline.flushes_denormals
    dispatch.invocations = pipeline.invocations
    dispatch.helpers = set(pipeline.helpers)
    pipeline = _with_root_signature(module, pipeline)
    for variable in bindable_variables(module):
        if variable.space == PUSH and pipeline.push_constants:
            dispatch.bind(variable, Buffer(pipeline.push_constants))
        elif not (for_vulkan and _bind_counter(dispatch, pipeline, variable)):
            for descriptor, first in _matches(pipeline, variable, for_vulkan):
                count = variable.resource_count()
                for index, resource in enumerate(_resources(pipeline, descriptor, variable), first):
                    if index >= 0 and (index < count or count == 0):
                        dispatch.bind(variable, resource, index)
    for given in pipeline.inputs:
        _bind_input(dispatch, module, given)
    return dispatch


def _with_root_signature(module: Module, pipeline: Pipeline) -> Pipeline:
    """A copy whose descriptors include the root parameters and the static samplers."""
    clauses = parse_root_signature(module.root_signature, module.entry.body.location)
    descriptors, samplers = list(pipeline.descriptors), dict(pipeline.samplers)
    parameters = [clause for clause in clauses if clause.name in _ROOT_PARAMETERS]
    for position, descriptor in enumerate(pipeline.root_parameters):
        if descriptor is not None:
            register = register_of(parameters[position]) if position < len(parameters) else None
            descriptors.append(replace(descriptor, register=register))
    for clause in clauses:
        if clause.name == "staticsampler":
            name = f"static sampler {register_of(clause)}"
            samplers[name] = static_sampler(clause)
            descriptors.append(Descriptor(name, "Sampler", register_of(clause)))
    return replace(pipeline, descriptors=descriptors, samplers=samplers)


def _place(binding: Binding | None) -> tuple[int, int] | None:
    return None if binding is None else (binding.space, binding.index)


def _bind_counter(dispatch: Dispatch, pipeline: Pipeline, variable: Variable) -> bool:
    """Whether the variable is a counter that is a buffer of its own, which is then bound."""
    place = _place(variable.binding)
    for descriptor in pipeline.descriptors:
        if variable.space == STORAGE and place is not None and descriptor.counter_binding == place:
            data = pipeline.data[descriptor.name]
            words = [counter.to_bytes(4, "little") for counter in data.counters()]
            data.counter_buffers = [Buffer(bytearray(word)) for word in words]
            for index, buffer in enumerate(data.counter_buffers):
                dispatch.bind(variable, buffer, index)
            return True
    return False


def _matches(pipeline: Pipeline, variable: Variable, for_vulkan: bool) -> _Matches:
    wants_sampler = variable.space == SAMPLER
    suitable = [
        descriptor
        for descriptor in pipeline.descriptors
        if (descriptor.register_class() == "s") == wants_sampler
        or (wants_sampler and descriptor.kind.startswith("Sampled"))
    ]
    in_heap = [(d, d.heap_index) for d in suitable if d.heap_index is not None]
    if variable.traits & HEAP:
        return in_heap
    first, second = (_by_binding, _by_register) if for_vulkan else (_by_register, _by_binding)
    own_place = variable.binding if for_vulkan else variable.register
    unplaced = [
        descriptor
        for descriptor in suitable
        if own_place is None or (descriptor.binding if for_vulkan else descriptor.register) is None
    ]
    return (
        [(d, d.element) for d in suitable if d.variable == variable.name and d.heap_index is None]
        or first(suitable, variable)
        or [(d, d.element) for d in unplaced if d.name == variable.name]
        or second(unplaced, variable)
        or (in_heap if variable.resource_count() == 0 else [])
    )


def _by_binding(descriptors: list[Descriptor], variable: Variable) -> _Matches:
    place = _place(variable.binding)
    return [(d, d.element) for d in descriptors if place is not None and d.binding == place]


def _by_register(descriptors: list[Descriptor], variable: Variable) -> _Matches:
    """An array takes a range of registers, which need not be that of one descriptor."""
    register, count = variable.register, variable.resource_count()
    matches = []
    for descriptor in descriptors:
        if register is None or descriptor.register is None:
            continue
        space, number = descriptor.register
        first = number + descriptor.element - register.index
        is_alike = descriptor.register_class() == variable.register_class()
        overlaps = first + descriptor.count > 0 and (first < count or count == 0)
        if is_alike and space == register.space and overlaps:
            matches.append((descriptor, first))
    return matches


def _resources(pipeline: Pipeline, descriptor: Descriptor, variable: Variable) -> list[Resource]:
    if variable.space == SAMPLER:
        sampler = pipeline.samplers.get(descriptor.name)
        return [] if sampler is None else [sampler]
    data, type = pipeline.data[descriptor.name], variable.content
    if variable.space != IMAGE:
        return list(data.blocks)
    assert isinstance(type, ImageType)
    is_texture, is_cube = "Texture" in descriptor.kind, "Cube" in descriptor.kind
    if is_texture == (type.dimension == BUFFER) or is_cube != (type.dimension == CUBE):
        return []  # a neighbour in a heap or in a range of registers
    images: list[Resource] = []
    for block in data.blocks:
        image = _image(data, block, type)
        image.sampler = pipeline.samplers.get(descriptor.name, image.sampler)
        images.append(image)
    return images


def _image(data: Data, block: Buffer, type: ImageType) -> Image:
    element, channels = FORMATS[data.format], data.channels
    wanted = plain_element(type)
    converts = element.type.is_float or element.kind in (UNORM, SNORM)
    if converts != wanted.type.is_float or (element.size() == 8) != (wanted.size() == 8):
        # No GPU converts between these, so the bytes are meant as the shader's own type.
        element, channels = wanted, max(channels * element.size() // wanted.size(), 1)
    if channels > 4:
        raise error_at(None, f"a texel of '{data.name}' cannot have {channels} channels")
    if type.dimension == BUFFER:
        return Image(block, element, channels, block.size // (channels * element.size()))
    if not data.width:
        raise error_at(None, f"the texture '{data.name}' needs a Width in its OutputProps")
    height = max(data.height, 1) if type.spatial_rank() > 1 else 1
    image = Image(block, element, channels, data.width, height)
    image.depth = max(data.depth, 1) if type.dimension == IMAGE_3D else 1
    image.levels, image.samples = data.levels, data.samples
    least = CUBE_FACES if type.dimension == CUBE else 1
    layers = block.size // image.level_offset(image.levels)
    image.layers = max(layers - layers % least, least) if type.arrayed else least
    if block.size < image.level_offset(image.levels):
        needed = image.level_offset(image.levels)
        raise error_at(None, f"the texture '{data.name}' has {block.size} of its {needed} bytes")
    return image


def _bind_input(dispatch: Dispatch, module: Module, given: StageInput) -> None:
    """An input that the shader lacks is left out, since a compiler may drop an unused one."""
    inputs = [variable for variable in module.variables if variable.space == INPUT]
    found = [variable for variable in inputs if given.name in names_of(variable)] or [
        variable
        for variable in inputs
        if variable.varying is not None and variable.varying.location == given.location
    ]
    numbers = elements(given.format, given.data)
    if not dispatch.invocations or len(numbers) % dispatch.invocations:
        message = f"the input '{given.name}' needs as many values for each invocation"
        raise error_at(None, message)
    for variable in found[:1]:
        if given.format == "Float16":
            numbers = numbers.view("<f2")
        dispatch.inputs[variable] = input_rows(variable, numbers.tolist(), dispatch.invocations)
