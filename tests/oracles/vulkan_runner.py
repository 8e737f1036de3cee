"""Run one SPIR-V compute shader on a Vulkan driver.

The loader picks the driver (see VK_DRIVER_FILES); its first device is used.
Each public function does its work in a forked child with a time limit, so a
driver that crashes or hangs costs only that call. The child's exit frees every
Vulkan object, which is why nothing below destroys any.

On lavapipe, LP_NATIVE_VECTOR_WIDTH=128, 256 or 512 gives subgroups of 4, 8 or 16.
Larger widths report 32 or 64 lanes but still compute with 16: do not use them.
Mesa 22.3 silently stops a shader's loops after 65535 iterations; 26.2 does not.
"""

from __future__ import annotations

import copy
import functools
import itertools
import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import vulkan as vk

from oracles.isolation import OracleFailure, isolated
from oracles.offload_format import DTYPES, Buffer, Pipeline, Resource, Unjudged

T = TypeVar("T")
Handle = Any  # a cffi object
ffi = vk.ffi

# Extensions to enable when present, with the sType of their feature structure.
# The numbers are spelled out because the binding predates several of them.
EXTENSIONS = {
    "VK_EXT_shader_atomic_float": 1000260000,
    "VK_EXT_shader_atomic_float2": 1000273000,
    "VK_EXT_shader_image_atomic_int64": 1000234000,
    "VK_KHR_compute_shader_derivatives": 1000201000,
    "VK_KHR_shader_expect_assume": 1000544000,
    "VK_KHR_shader_float_controls2": 1000528000,
    "VK_KHR_shader_maximal_reconvergence": 1000434000,
    "VK_KHR_shader_quad_control": 1000235000,
    "VK_KHR_shader_subgroup_rotate": 1000416000,
    "VK_KHR_shader_untyped_pointers": 1000387000,
    "VK_KHR_workgroup_memory_explicit_layout": 1000336000,
}
DESCRIPTOR_TYPES = {
    "StructuredBuffer": vk.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
    "RWStructuredBuffer": vk.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
    "ByteAddressBuffer": vk.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
    "RWByteAddressBuffer": vk.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
    "ConstantBuffer": vk.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
    "Buffer": vk.VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER,
    "RWBuffer": vk.VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER,
    "Texture2D": vk.VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
    "RWTexture2D": vk.VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
    "SampledTexture2D": vk.VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
    "Sampler": vk.VK_DESCRIPTOR_TYPE_SAMPLER,
}
# These three are in the order of Vulkan's enumerations.
FILTERS = ("Nearest", "Linear")
ADDRESS_MODES = ("Repeat", "Mirror", "Clamp", "Border", "MirrorOnce")
COMPARISONS = (
    "Never", "Less", "Equal", "LessEqual", "Greater", "NotEqual", "GreaterEqual", "Always",
)  # fmt: skip

BUFFER_USAGE = (
    vk.VK_BUFFER_USAGE_TRANSFER_SRC_BIT
    | vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT
    | vk.VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT
    | vk.VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT
    | vk.VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT
    | vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT
)
HOST_MEMORY = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
ANY_ACCESS = vk.VK_ACCESS_MEMORY_READ_BIT | vk.VK_ACCESS_MEMORY_WRITE_BIT
ALL_STAGES = vk.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT
COMPUTE = vk.VK_SHADER_STAGE_COMPUTE_BIT
GENERAL = vk.VK_IMAGE_LAYOUT_GENERAL


@dataclass(frozen=True)
class DeviceInfo:
    """A device, with its abilities under the names that the suite's tests use."""

    name: str
    subgroup_size: int
    features: frozenset[str]


class _Device:
    """A logical device with every shader feature switched on, and one queue."""

    def __init__(self) -> None:
        application = vk.VkApplicationInfo(apiVersion=vk.VK_MAKE_VERSION(1, 3, 0))
        instance = vk.vkCreateInstance(vk.VkInstanceCreateInfo(pApplicationInfo=application), None)
        self.physical = vk.vkEnumeratePhysicalDevices(instance)[0]
        self.memory = vk.vkGetPhysicalDeviceMemoryProperties(self.physical)
        available = vk.vkEnumerateDeviceExtensionProperties(self.physical, None)
        self.extensions = {extension.extensionName for extension in available}
        enabled = [name for name in EXTENSIONS if name in self.extensions]

        # Ask which features exist, then hand the same chain back to enable them all.
        self.core = vk.VkPhysicalDeviceFeatures2()
        self.core12 = vk.VkPhysicalDeviceVulkan12Features()
        known = [
            self.core,
            vk.VkPhysicalDeviceVulkan11Features(),
            self.core12,
            vk.VkPhysicalDeviceVulkan13Features(),
        ]
        opaque = [ffi.new("uint64_t[32]", [EXTENSIONS[name]]) for name in enabled]
        chain = [ffi.cast("VkBaseOutStructure*", p) for p in [*map(ffi.addressof, known), *opaque]]
        for link, following in itertools.pairwise(chain):
            link.pNext = following
        vk.vkGetPhysicalDeviceFeatures2(self.physical, ffi.addressof(self.core))

        families = vk.vkGetPhysicalDeviceQueueFamilyProperties(self.physical)
        family = next(i for i, f in enumerate(families) if f.queueFlags & vk.VK_QUEUE_COMPUTE_BIT)
        queues = [vk.VkDeviceQueueCreateInfo(queueFamilyIndex=family, pQueuePriorities=[1.0])]
        info = vk.VkDeviceCreateInfo(
            pNext=self.core, pQueueCreateInfos=queues, ppEnabledExtensionNames=enabled
        )
        self.handle = vk.vkCreateDevice(self.physical, info, None)
        self.queue = vk.vkGetDeviceQueue(self.handle, family, 0)
        pool = vk.VkCommandPoolCreateInfo(queueFamilyIndex=family)
        self.pool = vk.vkCreateCommandPool(self.handle, pool, None)

    def describe(self) -> DeviceInfo:
        subgroup = vk.VkPhysicalDeviceSubgroupProperties()
        properties = vk.VkPhysicalDeviceProperties2(pNext=subgroup)
        vk.vkGetPhysicalDeviceProperties2(self.physical, ffi.addressof(properties))
        name = ffi.string(properties.properties.deviceName).decode()
        optional = {
            "Lavapipe": "llvmpipe" in name,
            "Int16": self.core.features.shaderInt16,
            "Int64": self.core.features.shaderInt64,
            "Double": self.core.features.shaderFloat64,
            "Half": self.core12.shaderFloat16,
            "Int64GroupSharedAtomics": self.core12.shaderSharedInt64Atomics,
            "VulkanInt64BufferAtomics": self.core12.shaderBufferInt64Atomics,
            "Int64TypedResourceAtomics": "VK_EXT_shader_image_atomic_int64" in self.extensions,
            "DerivativesInCompute": "VK_KHR_compute_shader_derivatives" in self.extensions,
        }
        features = {"Vulkan", f"WaveSize_{subgroup.subgroupSize}", *self.extensions}
        features.update(f"SM_6_{minor}" for minor in range(10))
        features.update(feature for feature, present in optional.items() if present)
        return DeviceInfo(name, subgroup.subgroupSize, frozenset(features))

    def allocate(self, needs: Handle, flags: int) -> Handle:
        index = next(
            i
            for i in range(self.memory.memoryTypeCount)
            if needs.memoryTypeBits >> i & 1
            and self.memory.memoryTypes[i].propertyFlags & flags == flags
        )
        info = vk.VkMemoryAllocateInfo(allocationSize=needs.size, memoryTypeIndex=index)
        return vk.vkAllocateMemory(self.handle, info, None)

    def buffer(self, data: bytes) -> tuple[Handle, Handle]:
        """Make a buffer that holds `data`; return it and its mapped memory."""
        info = vk.VkBufferCreateInfo(size=len(data), usage=BUFFER_USAGE)
        buffer = vk.vkCreateBuffer(self.handle, info, None)
        memory = self.allocate(vk.vkGetBufferMemoryRequirements(self.handle, buffer), HOST_MEMORY)
        vk.vkBindBufferMemory(self.handle, buffer, memory, 0)
        mapped = vk.vkMapMemory(self.handle, memory, 0, len(data), 0)
        mapped[:] = data
        return buffer, mapped

    def begin(self) -> Handle:
        info = vk.VkCommandBufferAllocateInfo(commandPool=self.pool, commandBufferCount=1)
        commands = vk.vkAllocateCommandBuffers(self.handle, info)[0]
        vk.vkBeginCommandBuffer(commands, vk.VkCommandBufferBeginInfo())
        return commands

    def end(self, commands: Handle) -> None:
        """Finish recording, making the writes visible to later work and to the host."""
        barrier = vk.VkMemoryBarrier(
            srcAccessMask=ANY_ACCESS, dstAccessMask=ANY_ACCESS | vk.VK_ACCESS_HOST_READ_BIT
        )
        after = ALL_STAGES | vk.VK_PIPELINE_STAGE_HOST_BIT
        vk.vkCmdPipelineBarrier(commands, ALL_STAGES, after, 0, 1, [barrier], 0, None, 0, None)
        vk.vkEndCommandBuffer(commands)

    def submit(self, commands: Handle) -> float:
        """Run the commands to completion and return the seconds that they took."""
        submits = [vk.VkSubmitInfo(pCommandBuffers=[commands])]
        start = time.perf_counter()
        vk.vkQueueSubmit(self.queue, 1, submits, None)
        vk.vkQueueWaitIdle(self.queue)
        return time.perf_counter() - start


def _texel_format(data: Buffer) -> int:
    if data.format == "Depth32":
        return int(vk.VK_FORMAT_D32_SFLOAT)
    match = re.fullmatch(r"(UInt|Int|Float)(\d+)", data.format)
    if not match or not 1 <= data.channels <= 4:
        raise Unjudged(f"texel format {data.format} x{data.channels}")
    kind = {"UInt": "UINT", "Int": "SINT", "Float": "SFLOAT"}[match[1]]
    bits, channels = int(match[2]), data.channels
    if (bits, channels) == (64, 2) and kind != "SFLOAT":  # the suite binds these as 4 words
        bits, channels = 32, 4
    layout = "".join(f"{channel}{bits}" for channel in "RGBA"[:channels])
    return int(getattr(vk, f"VK_FORMAT_{layout}_{kind}"))


@dataclass
class _Binding:
    """One binding of a descriptor set, and the array that fills it."""

    set: int
    number: int
    type: int
    field: str  # the member of VkWriteDescriptorSet that takes `items`
    items: list[Handle]


class _Job:
    """A pipeline with its resources uploaded and its dispatch recorded."""

    def __init__(self, spirv: bytes, pipeline: Pipeline) -> None:
        self.device = _Device()
        self.pipeline = pipeline
        self.contents: dict[str, list[Handle]] = {}
        self.counters: dict[str, list[Handle]] = {}
        self.bindings: list[_Binding] = []
        self.upload, self.download = self.device.begin(), self.device.begin()
        for item in pipeline.resources:
            self._add(item)
        self.device.end(self.upload)
        self.device.end(self.download)
        self.commands = self._record(spirv)
        self.device.submit(self.upload)

    def dispatch(self) -> float:
        return self.device.submit(self.commands)

    def read_back(self) -> dict[str, Buffer]:
        self.device.submit(self.download)
        buffers = copy.deepcopy(self.pipeline.buffers)
        for name, blocks in self.contents.items():
            buffers[name].blocks = [block[:] for block in blocks]
        for name, counters in self.counters.items():
            buffers[name].counters = [int.from_bytes(c[:], "little") for c in counters]
        return buffers

    def _add(self, item: Resource) -> None:
        if item.kind not in DESCRIPTOR_TYPES:
            raise Unjudged(f"resource kind {item.kind}")

        def bind(field: str, items: list[Handle], number: int = item.binding) -> None:
            type = DESCRIPTOR_TYPES[item.kind]
            self.bindings.append(_Binding(item.set, number, type, field, items))

        def whole(buffer: Handle) -> Handle:
            return vk.VkDescriptorBufferInfo(buffer=buffer, range=2**64 - 1)

        if item.kind == "Sampler":
            bind("pImageInfo", [vk.VkDescriptorImageInfo(sampler=self._sampler(item.name))])
            return
        data = self.pipeline.buffers[item.name]
        buffers, mapped = zip(*map(self.device.buffer, data.blocks), strict=True)
        if item.kind.startswith("RW"):
            self.contents[item.name] = list(mapped)
        if "Texture" in item.kind:
            bind("pImageInfo", [self._image(item, data, buffer) for buffer in buffers])
        elif item.kind in ("Buffer", "RWBuffer"):
            bind("pTexelBufferView", [self._texel_view(item, data, buffer) for buffer in buffers])
        else:
            bind("pBufferInfo", [whole(buffer) for buffer in buffers])
        if item.counter_binding is not None:
            buffers, mapped = zip(*(self.device.buffer(bytes(4)) for _ in data.blocks), strict=True)
            self.counters[item.name] = list(mapped)
            bind("pBufferInfo", [whole(buffer) for buffer in buffers], item.counter_binding)

    def _format(self, item: Resource, data: Buffer) -> int:
        """Return the format of a typed resource, provided that the driver has it."""
        format = _texel_format(data)
        has = vk.vkGetPhysicalDeviceFormatProperties(self.device.physical, format)
        usable = {
            "Buffer": has.bufferFeatures & vk.VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT,
            "RWBuffer": has.bufferFeatures & vk.VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT,
            "RWTexture2D": has.optimalTilingFeatures & vk.VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT,
        }.get(item.kind, has.optimalTilingFeatures & vk.VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT)
        if not usable:
            raise Unjudged(f"the driver has no {item.kind} of {data.format} x{data.channels}")
        return format

    def _texel_view(self, item: Resource, data: Buffer, buffer: Handle) -> Handle:
        format = self._format(item, data)
        info = vk.VkBufferViewCreateInfo(buffer=buffer, format=format, range=2**64 - 1)
        return vk.vkCreateBufferView(self.device.handle, info, None)

    def _sampler(self, name: str) -> Handle:
        settings = self.pipeline.samplers[name]
        address = ADDRESS_MODES.index(settings.get("Address", "Clamp"))
        info = vk.VkSamplerCreateInfo(
            magFilter=FILTERS.index(settings.get("MagFilter", "Linear")),
            minFilter=FILTERS.index(settings.get("MinFilter", "Linear")),
            mipmapMode=vk.VK_SAMPLER_MIPMAP_MODE_NEAREST,
            addressModeU=address,
            addressModeV=address,
            addressModeW=address,
            mipLodBias=float(settings.get("MipLODBias", 0)),
            compareEnable=settings.get("Kind") == "SamplerComparison",
            compareOp=COMPARISONS.index(settings.get("ComparisonOp", "Never")),
            minLod=float(settings.get("MinLOD", 0)),
            maxLod=float(settings.get("MaxLOD", 1000)),
            borderColor=vk.VK_BORDER_COLOR_FLOAT_TRANSPARENT_BLACK,
        )
        return vk.vkCreateSampler(self.device.handle, info, None)

    def _image(self, item: Resource, data: Buffer, staging: Handle) -> Handle:
        """Make an image that is filled from `staging`, and copied back if writable."""
        device, format = self.device.handle, self._format(item, data)
        writable = item.kind.startswith("RW")
        info = vk.VkImageCreateInfo(
            imageType=vk.VK_IMAGE_TYPE_2D,
            format=format,
            extent=vk.VkExtent3D(data.width, data.height, 1),
            mipLevels=data.mip_levels,
            arrayLayers=1,
            samples=vk.VK_SAMPLE_COUNT_1_BIT,
            usage=vk.VK_IMAGE_USAGE_TRANSFER_SRC_BIT
            | vk.VK_IMAGE_USAGE_TRANSFER_DST_BIT
            | (vk.VK_IMAGE_USAGE_STORAGE_BIT if writable else vk.VK_IMAGE_USAGE_SAMPLED_BIT),
        )
        image = vk.vkCreateImage(device, info, None)
        memory = self.device.allocate(vk.vkGetImageMemoryRequirements(device, image), 0)
        vk.vkBindImageMemory(device, image, memory, 0)

        depth = data.format == "Depth32"
        aspect = vk.VK_IMAGE_ASPECT_DEPTH_BIT if depth else vk.VK_IMAGE_ASPECT_COLOR_BIT
        regions, offset = [], 0
        for level in range(data.mip_levels):  # the levels lie end to end, largest first
            width, height = max(1, data.width >> level), max(1, data.height >> level)
            regions.append(
                vk.VkBufferImageCopy(
                    bufferOffset=offset,
                    imageSubresource=vk.VkImageSubresourceLayers(aspect, level, 0, 1),
                    imageExtent=vk.VkExtent3D(width, height, 1),
                )
            )
            offset += width * height * data.channels * DTYPES[data.format].itemsize
        if offset > len(data.blocks[0]):
            raise Unjudged(f"{data.name} is smaller than its dimensions")

        levels = vk.VkImageSubresourceRange(aspect, 0, data.mip_levels, 0, 1)
        barrier = vk.VkImageMemoryBarrier(
            dstAccessMask=ANY_ACCESS, newLayout=GENERAL, image=image, subresourceRange=levels
        )
        vk.vkCmdPipelineBarrier(
            self.upload, ALL_STAGES, ALL_STAGES, 0, 0, None, 0, None, 1, [barrier]
        )
        vk.vkCmdCopyBufferToImage(self.upload, staging, image, GENERAL, len(regions), regions)
        if writable:
            vk.vkCmdCopyImageToBuffer(self.download, image, GENERAL, staging, len(regions), regions)
        view = vk.VkImageViewCreateInfo(
            image=image, viewType=vk.VK_IMAGE_VIEW_TYPE_2D, format=format, subresourceRange=levels
        )
        return vk.VkDescriptorImageInfo(
            sampler=self._sampler(item.name) if item.kind == "SampledTexture2D" else None,
            imageView=vk.vkCreateImageView(device, view, None),
            imageLayout=GENERAL,
        )

    def _descriptor_set(self, index: int) -> tuple[Handle, Handle]:
        """Return the layout of one set and a set filled to match."""
        device = self.device.handle
        bindings = [binding for binding in self.bindings if binding.set == index]
        if len({binding.number for binding in bindings}) != len(bindings):
            raise Unjudged(f"two resources share a binding in set {index}")
        slots = [
            vk.VkDescriptorSetLayoutBinding(b.number, b.type, len(b.items), COMPUTE)
            for b in bindings
        ]
        layout_info = vk.VkDescriptorSetLayoutCreateInfo(pBindings=slots)
        layout = vk.vkCreateDescriptorSetLayout(device, layout_info, None)
        sizes = [vk.VkDescriptorPoolSize(b.type, len(b.items)) for b in bindings]
        pool_info = vk.VkDescriptorPoolCreateInfo(maxSets=1, pPoolSizes=sizes)
        pool = vk.vkCreateDescriptorPool(device, pool_info, None)
        request = vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=[layout])
        descriptors = vk.vkAllocateDescriptorSets(device, request)[0]
        for binding in bindings:
            write = vk.VkWriteDescriptorSet(
                dstSet=descriptors,
                dstBinding=binding.number,
                descriptorCount=len(binding.items),
                descriptorType=binding.type,
                **{binding.field: binding.items},
            )
            vk.vkUpdateDescriptorSets(device, 1, [write], 0, None)
        return layout, descriptors

    def _compile(self, spirv: bytes, layout: Handle) -> Handle:
        device = self.device.handle
        code = vk.VkShaderModuleCreateInfo(codeSize=len(spirv), pCode=spirv)
        entries, values = [], b""
        for number, value in self.pipeline.spec_constants.items():
            entries.append(vk.VkSpecializationMapEntry(number, len(values), len(value)))
            values += value
        constants = vk.VkSpecializationInfo(
            pMapEntries=entries, dataSize=len(values), pData=ffi.from_buffer(values)
        )
        stage = vk.VkPipelineShaderStageCreateInfo(
            stage=COMPUTE,
            module=vk.vkCreateShaderModule(device, code, None),
            pName=self.pipeline.entry,
            pSpecializationInfo=constants if entries else None,
        )
        info = vk.VkComputePipelineCreateInfo(stage=stage, layout=layout)
        return vk.vkCreateComputePipelines(device, None, 1, [info], None)[0]

    def _record(self, spirv: bytes) -> Handle:
        sets = [self._descriptor_set(index) for index in range(self.pipeline.set_count)]
        push = self.pipeline.push_constants
        info = vk.VkPipelineLayoutCreateInfo(
            pSetLayouts=[set_layout for set_layout, _ in sets],
            pPushConstantRanges=[vk.VkPushConstantRange(COMPUTE, 0, len(push))] if push else [],
        )
        layout = vk.vkCreatePipelineLayout(self.device.handle, info, None)
        point, commands = vk.VK_PIPELINE_BIND_POINT_COMPUTE, self.device.begin()
        vk.vkCmdBindPipeline(commands, point, self._compile(spirv, layout))
        for index, (_, descriptors) in enumerate(sets):
            vk.vkCmdBindDescriptorSets(commands, point, layout, index, 1, [descriptors], 0, None)
        if push:
            vk.vkCmdPushConstants(commands, layout, COMPUTE, 0, len(push), ffi.from_buffer(push))
        vk.vkCmdDispatch(commands, *self.pipeline.groups)
        self.device.end(commands)
        return commands


@functools.cache
def _warm_up() -> None:
    """Load the driver's libraries before forking; this starts no threads."""
    os.environ.setdefault("MESA_SHADER_CACHE_DISABLE", "true")
    vk.vkEnumerateInstanceExtensionProperties(None)


def _isolated(work: Callable[[], T], timeout: float) -> T:
    def guarded() -> T:
        try:
            return work()
        except (vk.VkError, vk.VkException) as error:
            raise OracleFailure(f"the driver returned {type(error).__name__}") from None

    _warm_up()
    return isolated(guarded, timeout)


def describe_device(timeout: float = 60) -> DeviceInfo:
    """Describe the device that the other functions run on."""
    return _isolated(lambda: _Device().describe(), timeout)


def execute(spirv: bytes, pipeline: Pipeline, timeout: float = 60) -> dict[str, Buffer]:
    """Dispatch once and return all the pipeline's buffers as they then stand."""

    def work() -> dict[str, Buffer]:
        job = _Job(spirv, pipeline)
        job.dispatch()
        return job.read_back()

    return _isolated(work, timeout)


def time_dispatches(
    spirv: bytes, pipeline: Pipeline, repeats: int = 10, warmups: int = 1, timeout: float = 300
) -> list[float]:
    """Return the seconds from submission to completion of each of `repeats` dispatches.

    The warm-up dispatches absorb the driver's own compilation and are not
    reported. Buffers are not reset between dispatches.
    """

    def work() -> list[float]:
        job = _Job(spirv, pipeline)
        return [job.dispatch() for _ in range(warmups + repeats)][warmups:]

    return _isolated(work, timeout)
