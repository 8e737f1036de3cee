"""Draw triangles with a SPIR-V vertex and pixel shader on a Vulkan driver, and read the targets."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
import vulkan as vk
from numpy.typing import NDArray

from oracles.offload_format import Buffer, Pipeline
from oracles.vulkan_device import GENERAL, Device, Handle, on_device
from oracles.vulkan_resources import Resources

CLEAR_COLOR = -9.0  # in each channel of a pixel that nothing writes
CLEAR_DEPTH = 1.0

_COLOR_FORMAT = vk.VK_FORMAT_R32G32B32A32_SFLOAT
_DEPTH_FORMAT = vk.VK_FORMAT_D32_SFLOAT
_ATTRIBUTE_KINDS = {"f": "SFLOAT", "i": "SINT", "u": "UINT"}


@dataclass
class Draw:
    """A list of triangles. Nothing is culled or blended, and the depth test is "less or equal"."""

    # By location: a row of one to four 32-bit numbers for each vertex.
    attributes: list[NDArray[np.generic]] = field(default_factory=list)
    vertices: range = range(3)
    instances: range = range(1)
    size: int = 8  # of each side of the targets, in pixels
    target_count: int = 1
    pipeline: Pipeline = field(default_factory=lambda: Pipeline("main", {}, [], set_count=0))


@dataclass
class Frame:
    """What a draw leaves. Row 0 of an image is at y = -1 in clip space."""

    colors: NDArray[np.float32]  # by target, row, column and channel
    depth: NDArray[np.float32]
    buffers: dict[str, Buffer]


class _Target:
    """An attachment that starts cleared, and the buffer that it is copied to."""

    def __init__(self, device: Device, commands: Handle, size: int, is_depth: bool) -> None:
        self.shape = (size, size) if is_depth else (size, size, 4)
        self.extent = vk.VkExtent3D(size, size, 1)
        if is_depth:
            self.aspect, format = vk.VK_IMAGE_ASPECT_DEPTH_BIT, _DEPTH_FORMAT
            usage = vk.VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT
        else:
            self.aspect, format = vk.VK_IMAGE_ASPECT_COLOR_BIT, _COLOR_FORMAT
            usage = vk.VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT
        info = vk.VkImageCreateInfo(
            imageType=vk.VK_IMAGE_TYPE_2D,
            format=format,
            extent=self.extent,
            mipLevels=1,
            arrayLayers=1,
            samples=vk.VK_SAMPLE_COUNT_1_BIT,
            usage=usage | vk.VK_IMAGE_USAGE_TRANSFER_SRC_BIT,
        )
        self.image, view = device.image(info, self.aspect, commands)
        self.buffer, self.mapped = device.buffer(np.zeros(self.shape, np.float32).tobytes())
        # A clear value is a union, whose depth lies where a color's first channel does.
        clear = vk.VkClearColorValue(float32=[CLEAR_DEPTH if is_depth else CLEAR_COLOR] * 4)
        self.attachment = vk.VkRenderingAttachmentInfo(
            imageView=view,
            imageLayout=GENERAL,
            loadOp=vk.VK_ATTACHMENT_LOAD_OP_CLEAR,
            storeOp=vk.VK_ATTACHMENT_STORE_OP_STORE,
            clearValue=vk.VkClearValue(color=clear),
        )

    def read(self, device: Device) -> NDArray[np.float32]:
        layers = vk.VkImageSubresourceLayers(self.aspect, 0, 0, 1)
        region = vk.VkBufferImageCopy(imageSubresource=layers, imageExtent=self.extent)
        commands = device.begin()
        vk.vkCmdCopyImageToBuffer(commands, self.image, GENERAL, self.buffer, 1, [region])
        device.end(commands)
        device.submit(commands)
        return np.frombuffer(self.mapped[:], np.float32).reshape(self.shape)


def _vertex_input(attributes: list[NDArray[np.generic]]) -> Handle:
    """Each attribute has a buffer of its own."""
    bindings, formats = [], []
    for location, rows in enumerate(attributes):
        channels = "".join(f"{channel}32" for channel in "RGBA"[: rows.shape[1]])
        format = getattr(vk, f"VK_FORMAT_{channels}_{_ATTRIBUTE_KINDS[rows.dtype.kind]}")
        bindings.append(vk.VkVertexInputBindingDescription(location, rows[0].nbytes, 0))
        formats.append(vk.VkVertexInputAttributeDescription(location, location, format, 0))
    return vk.VkPipelineVertexInputStateCreateInfo(
        pVertexBindingDescriptions=bindings, pVertexAttributeDescriptions=formats
    )


def _compile(resources: Resources, vertex: bytes, pixel: bytes, draw: Draw, area: Handle) -> Handle:
    formats = vk.VkPipelineRenderingCreateInfo(
        pColorAttachmentFormats=[_COLOR_FORMAT] * draw.target_count,
        depthAttachmentFormat=_DEPTH_FORMAT,
    )
    stages = [
        resources.stage(vertex, vk.VK_SHADER_STAGE_VERTEX_BIT),
        resources.stage(pixel, vk.VK_SHADER_STAGE_FRAGMENT_BIT),
    ]
    viewport = vk.VkViewport(0, 0, draw.size, draw.size, 0, 1)
    all_channels = vk.VkPipelineColorBlendAttachmentState(colorWriteMask=0b1111)
    info = vk.VkGraphicsPipelineCreateInfo(
        pNext=formats,
        pStages=stages,
        pVertexInputState=_vertex_input(draw.attributes),
        pInputAssemblyState=vk.VkPipelineInputAssemblyStateCreateInfo(
            topology=vk.VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST
        ),
        pViewportState=vk.VkPipelineViewportStateCreateInfo(
            pViewports=[viewport], pScissors=[area]
        ),
        pRasterizationState=vk.VkPipelineRasterizationStateCreateInfo(
            frontFace=vk.VK_FRONT_FACE_CLOCKWISE, lineWidth=1
        ),
        pMultisampleState=vk.VkPipelineMultisampleStateCreateInfo(
            rasterizationSamples=vk.VK_SAMPLE_COUNT_1_BIT
        ),
        pDepthStencilState=vk.VkPipelineDepthStencilStateCreateInfo(
            depthTestEnable=True,
            depthWriteEnable=True,
            depthCompareOp=vk.VK_COMPARE_OP_LESS_OR_EQUAL,
        ),
        pColorBlendState=vk.VkPipelineColorBlendStateCreateInfo(
            pAttachments=[all_channels] * draw.target_count
        ),
        layout=resources.layout,
    )
    return vk.vkCreateGraphicsPipelines(resources.device.handle, None, 1, [info], None)[0]


def render(vertex: bytes, pixel: bytes, draw: Draw, timeout: float = 60) -> Frame:
    """Draw once, into cleared targets of 32-bit floats."""

    def work(device: Device) -> Frame:
        resources, commands = Resources(device, draw.pipeline), device.begin()
        colors = [_Target(device, commands, draw.size, False) for _ in range(draw.target_count)]
        depth = _Target(device, commands, draw.size, True)
        area = vk.VkRect2D(extent=vk.VkExtent2D(draw.size, draw.size))
        compiled = _compile(resources, vertex, pixel, draw, area)
        resources.bind(commands, vk.VK_PIPELINE_BIND_POINT_GRAPHICS, compiled)
        for location, rows in enumerate(draw.attributes):
            buffer, _ = device.buffer(rows.tobytes())
            vk.vkCmdBindVertexBuffers(commands, location, 1, [buffer], [0])
        rendering = vk.VkRenderingInfo(
            renderArea=area,
            layerCount=1,
            pColorAttachments=[target.attachment for target in colors],
            pDepthAttachment=depth.attachment,
        )
        vk.vkCmdBeginRendering(commands, rendering)
        vertices, instances = draw.vertices, draw.instances
        vk.vkCmdDraw(commands, len(vertices), len(instances), vertices.start, instances.start)
        vk.vkCmdEndRendering(commands)
        device.end(commands)
        device.submit(commands)
        images = np.array([target.read(device) for target in colors])
        return Frame(images, depth.read(device), resources.read_back())

    return on_device(work, timeout)
