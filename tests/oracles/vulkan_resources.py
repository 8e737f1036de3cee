"""The buffers, images and samplers of an `offload_format.Pipeline`, on a Vulkan device."""

from __future__ import annotations

import copy
import re
from dataclasses import dataclass

import vulkan as vk

from oracles.offload_format import DTYPES, Buffer, Pipeline, Resource, Unjudged
from oracles.vulkan_device import GENERAL, Device, Handle, ffi

ANY_STAGE = vk.VK_SHADER_STAGE_ALL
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


class Resources:
    """A pipeline's resources, uploaded, with the layout through which shaders see them."""

    def __init__(self, device: Device, pipeline: Pipeline) -> None:
        self.device = device
        self.pipeline = pipeline
        self.contents: dict[str, list[Handle]] = {}
        self.counters: dict[str, list[Handle]] = {}
        self.bindings: list[_Binding] = []
        self.upload, self.download = device.begin(), device.begin()
        for item in pipeline.resources:
            self._add(item)
        device.end(self.upload)
        device.end(self.download)
        device.submit(self.upload)

        self.sets = [self._descriptor_set(index) for index in range(pipeline.set_count)]
        push = pipeline.push_constants
        info = vk.VkPipelineLayoutCreateInfo(
            pSetLayouts=[set_layout for set_layout, _ in self.sets],
            pPushConstantRanges=[vk.VkPushConstantRange(ANY_STAGE, 0, len(push))] if push else [],
        )
        self.layout = vk.vkCreatePipelineLayout(device.handle, info, None)

    def stage(self, spirv: bytes, stage: int) -> Handle:
        """Describe one shader of the pipeline, with its specialization constants."""
        code = vk.VkShaderModuleCreateInfo(codeSize=len(spirv), pCode=spirv)
        entries, values = [], b""
        for number, value in self.pipeline.spec_constants.items():
            entries.append(vk.VkSpecializationMapEntry(number, len(values), len(value)))
            values += value
        constants = vk.VkSpecializationInfo(
            pMapEntries=entries, dataSize=len(values), pData=ffi.from_buffer(values)
        )
        return vk.VkPipelineShaderStageCreateInfo(
            stage=stage,
            module=vk.vkCreateShaderModule(self.device.handle, code, None),
            pName=self.pipeline.entry,
            pSpecializationInfo=constants if entries else None,
        )

    def bind(self, commands: Handle, point: int, compiled: Handle) -> None:
        """Record the binding of a compiled pipeline, and of all that it reads."""
        layout, push = self.layout, self.pipeline.push_constants
        vk.vkCmdBindPipeline(commands, point, compiled)
        for index, (_, descriptors) in enumerate(self.sets):
            vk.vkCmdBindDescriptorSets(commands, point, layout, index, 1, [descriptors], 0, None)
        if push:
            vk.vkCmdPushConstants(commands, layout, ANY_STAGE, 0, len(push), ffi.from_buffer(push))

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
        format = self._format(item, data)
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

        image, view = self.device.image(info, aspect, self.upload)
        vk.vkCmdCopyBufferToImage(self.upload, staging, image, GENERAL, len(regions), regions)
        if writable:
            vk.vkCmdCopyImageToBuffer(self.download, image, GENERAL, staging, len(regions), regions)
        return vk.VkDescriptorImageInfo(
            sampler=self._sampler(item.name) if item.kind == "SampledTexture2D" else None,
            imageView=view,
            imageLayout=GENERAL,
        )

    def _descriptor_set(self, index: int) -> tuple[Handle, Handle]:
        """Return the layout of one set and a set filled to match."""
        device = self.device.handle
        bindings = [binding for binding in self.bindings if binding.set == index]
        if len({binding.number for binding in bindings}) != len(bindings):
            raise Unjudged(f"two resources share a binding in set {index}")
        slots = [
            vk.VkDescriptorSetLayoutBinding(b.number, b.type, len(b.items), ANY_STAGE)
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
