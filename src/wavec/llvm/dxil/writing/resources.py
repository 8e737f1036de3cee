"""The resources that a shader uses, as Direct3D sees them."""

from __future__ import annotations

from typing import Final

from wavec.ir import layout, module
from wavec.ir.layout import ArrayType, ImageType, MemoryType, SamplerType, ScalarType, StructType
from wavec.ir.module import Module, Variable
from wavec.llvm.dxil import enums, features
from wavec.llvm.dxil.writing.profile import Profile
from wavec.llvm.dxil.writing.survey import Survey
from wavec.support.diagnostics import error_at

_MAX_STRIDE: Final = 2048
_MAX_CONSTANT_BYTES: Final = 65536
_FEW_UAVS: Final = 8


def component_type(scalar: ScalarType) -> int:
    return enums.COMPONENT_TYPES.get((scalar.kind, max(scalar.type.bits, 16)), 1)


def _ends_in_runtime_array(type: MemoryType) -> bool:
    while isinstance(type, StructType) and type.members:
        type = type.members[-1].type
    return isinstance(type, ArrayType) and not type.length


class Resource:
    def __init__(self, variable: Variable, group: int, kind: int) -> None:
        self.variable = variable
        self.name = variable.name
        self.group = group  # its class
        self.kind = kind
        self.id = -1  # within its class; a heap has none
        self.count = variable.resource_count() or enums.UNBOUNDED
        register = variable.register
        self.space = 0 if register is None else register.space
        self.first = 0 if register is None else register.index
        self.size = 0  # a structured buffer's stride, or a constant buffer's bytes
        self.component_type = 0  # of a typed resource
        self.components = 0
        self.has_counter = False
        self.counter_step = 0
        self.compares = False
        self.has_atomic_64 = False
        self.used_members: set[int] = set()  # of a constant buffer

    def last(self) -> int:
        return self.count if self.count == enums.UNBOUNDED else self.first + self.count - 1

    def has(self, trait: int) -> bool:
        return bool(self.variable.traits & trait)

    def is_typed(self) -> bool:
        return self.kind <= enums.TYPED_BUFFER

    def register_name(self) -> str:
        space = f", space{self.space}" if self.space else ""
        return f"{enums.REGISTER_LETTERS[self.group]}{self.first}{space}"

    def properties(self) -> tuple[int, int]:
        """The two words that `annotateHandle` takes."""
        basic = self.kind
        if self.group == enums.UAV:
            basic |= enums.IS_UAV
            basic |= enums.IS_ORDERED if self.has(module.ORDERED) else 0
            basic |= enums.IS_COHERENT if self.has(module.COHERENT) else 0
        if self.has_counter or self.compares:
            basic |= enums.COUNTS_OR_COMPARES
        return basic, self.component_type | self.components << 8 if self.is_typed() else self.size


class Resources:
    """Those that nothing uses are left out, as DXC leaves them out."""

    def __init__(self, shader: Module, survey: Survey, profile: Profile) -> None:
        self.profile = profile
        self.groups: list[list[Resource]] = [[], [], [], []]
        self.of: dict[Variable, Resource] = {}
        self.carried_samplers: dict[Variable, Resource] = {}
        for variable in shader.variables:
            if variable in survey.used and (
                variable.is_resource() or variable.space == module.PUSH
            ):
                self._add(variable, survey)
        for group in self.groups:
            _check_overlap(group)
        uavs = sum([min(uav.count, _FEW_UAVS + 1) for uav in self.groups[enums.UAV]])
        if uavs > _FEW_UAVS:
            profile.flags |= features.MANY_UAVS
        if uavs and shader.stage == module.VERTEX:
            profile.flags |= features.UAVS_AT_EVERY_STAGE

    def in_pipeline_order(self) -> list[Resource]:
        groups = self.groups
        return groups[enums.CBV] + groups[enums.SAMPLERS] + groups[enums.SRV] + groups[enums.UAV]

    def _add(self, variable: Variable, survey: Survey) -> None:
        content = variable.content
        group = enums.UAV if variable.is_writable() else enums.SRV
        if isinstance(content, SamplerType):
            resource = Resource(variable, enums.SAMPLERS, enums.SAMPLER)
            resource.compares = content.comparison or variable in survey.comparing
        elif isinstance(content, ImageType):
            resource = self._image(variable, group, content)
            if content.combined and content.dimension != layout.BUFFER and not content.multisampled:
                sampler = Resource(variable, enums.SAMPLERS, enums.SAMPLER)
                sampler.name = f"_{variable.name}_sampler"
                sampler.compares = variable in survey.comparing
                self.carried_samplers[variable] = self._list(sampler)
        elif variable.space == module.STORAGE:
            resource = _buffer(variable, group)
            is_queue = resource.has(module.APPEND | module.CONSUME)
            resource.has_counter = is_queue or variable in survey.counted
            if resource.has_counter and resource.has(module.COHERENT):
                message = f"'{variable.name}' has a counter, so DXIL does not let it be coherent"
                raise error_at(variable.location, message)
        else:
            resource = Resource(variable, enums.CBV, enums.CONSTANT_BUFFER)
            resource.size = content.size() or _MAX_CONSTANT_BYTES
            if resource.size > _MAX_CONSTANT_BYTES:
                message = (
                    f"the constant buffer '{variable.name}' is over {_MAX_CONSTANT_BYTES} bytes"
                )
                raise error_at(variable.location, message)
        self.of[variable] = self._list(resource)

    def _image(self, variable: Variable, group: int, image: ImageType) -> Resource:
        kind = enums.IMAGE_KINDS.get((image.dimension, image.arrayed, image.multisampled))
        if kind is None or (group == enums.UAV and image.dimension == layout.CUBE):
            what = f"{'writable ' * (group == enums.UAV)}{image.dimension} image"
            raise error_at(variable.location, f"DXIL has no {what} like '{variable.name}'")
        if group == enums.UAV and image.multisampled:
            self.profile.require(7, "a writable multisampled texture", variable.location)
            if self.profile.validator >= 8 or not variable.traits & module.HEAP:
                self.profile.flags |= features.WRITABLE_MSAA
        if image.element.type.bits == 16 and image.element.kind in (layout.SNORM, layout.UNORM):
            message = f"DXIL has no '{image.element.kind} half' elements, as '{variable.name}' has"
            raise error_at(variable.location, message)
        resource = Resource(variable, group, kind)
        resource.component_type = component_type(image.element)
        resource.components = image.components
        if image.element.type.bits == 64 or image.element.kind == layout.BOOLEAN:
            resource.component_type = enums.COMPONENT_U32
        return resource

    def _list(self, resource: Resource) -> Resource:
        variable, profile = resource.variable, self.profile
        if resource.has(module.HEAP):
            profile.require(6, "indexing a descriptor heap", variable.location)
            is_sampler = resource.group == enums.SAMPLERS
            profile.flags |= features.SAMPLER_HEAP if is_sampler else features.RESOURCE_HEAP
            return resource
        if variable.register is None:
            raise error_at(variable.location, f"'{variable.name}' has no register")
        if resource.kind in (enums.RAW_BUFFER, enums.STRUCTURED_BUFFER):
            profile.flags |= features.RAW_BUFFERS
        if resource.has(module.ORDERED):
            if profile.stage != module.PIXEL:
                message = f"only a pixel shader can use the rasterizer ordered '{variable.name}'"
                raise error_at(variable.location, message)
            profile.flags |= features.ORDERED_VIEWS
        resource.id = len(self.groups[resource.group])
        self.groups[resource.group].append(resource)
        return resource


def _buffer(variable: Variable, group: int) -> Resource:
    content = variable.content
    resource = Resource(variable, group, enums.RAW_BUFFER)
    if isinstance(content, ArrayType) and not content.length:
        if content.stride > _MAX_STRIDE:
            message = f"an element of '{variable.name}' is over {_MAX_STRIDE} bytes"
            raise error_at(variable.location, message)
        resource.kind = enums.STRUCTURED_BUFFER
        resource.size = content.stride
    elif (
        group == enums.SRV
        and isinstance(content, StructType)
        and not _ends_in_runtime_array(content)
    ):
        resource.kind = enums.TEXTURE_BUFFER
        resource.component_type = enums.COMPONENT_U32
    return resource


def _check_overlap(group: list[Resource]) -> None:
    ordered = sorted(group, key=lambda resource: resource.space << 32 | resource.first)
    for index in range(1, len(ordered)):
        before, after = ordered[index - 1], ordered[index]
        if before.space == after.space and after.first <= before.last():
            names = f"'{after.name}' overlaps '{before.name}'"
            raise error_at(after.variable.location, f"{names} at register {after.register_name()}")
