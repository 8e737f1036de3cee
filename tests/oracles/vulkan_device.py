"""A Vulkan device, and working with one in a child process.

The loader picks the driver (see VK_DRIVER_FILES); its first device is used. `on_device` does its
work in a forked child with a time limit, so a driver that crashes or hangs costs only that call.
The child's exit frees every Vulkan object, which is why nothing destroys any.

On lavapipe, LP_NATIVE_VECTOR_WIDTH=128, 256 or 512 gives subgroups of 4, 8 or 16.
Larger widths report 32 or 64 lanes but still compute with 16: do not use them.
Mesa 22.3 silently stops a shader's loops after 65535 iterations; 26.2 does not.
"""

from __future__ import annotations

import functools
import itertools
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import vulkan as vk

from oracles.isolation import OracleFailure, isolated

T = TypeVar("T")
Handle = Any  # a cffi object
ffi = vk.ffi

# Extensions to enable when present, with the sType of their feature structure.
# The numbers are spelled out because the binding predates several of them.
EXTENSIONS = {
    "VK_EXT_fragment_shader_interlock": 1000251000,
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
BUFFER_USAGE = (
    vk.VK_BUFFER_USAGE_TRANSFER_SRC_BIT
    | vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT
    | vk.VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT
    | vk.VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT
    | vk.VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT
    | vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT
    | vk.VK_BUFFER_USAGE_VERTEX_BUFFER_BIT
)
HOST_MEMORY = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
ANY_ACCESS = vk.VK_ACCESS_MEMORY_READ_BIT | vk.VK_ACCESS_MEMORY_WRITE_BIT
ALL_STAGES = vk.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT
GENERAL = vk.VK_IMAGE_LAYOUT_GENERAL
QUEUE_ABILITIES = vk.VK_QUEUE_COMPUTE_BIT | vk.VK_QUEUE_GRAPHICS_BIT


@dataclass(frozen=True)
class DeviceInfo:
    """A device, with its abilities under the names that the suite's tests use."""

    name: str
    subgroup_size: int
    features: frozenset[str]


class Device:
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
        family = next(i for i, f in enumerate(families) if not QUEUE_ABILITIES & ~f.queueFlags)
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

    def image(self, info: Handle, aspect: int, commands: Handle) -> tuple[Handle, Handle]:
        """Make a 2D image and a view of it. `commands` put it in the general layout."""
        image = vk.vkCreateImage(self.handle, info, None)
        memory = self.allocate(vk.vkGetImageMemoryRequirements(self.handle, image), 0)
        vk.vkBindImageMemory(self.handle, image, memory, 0)
        levels = vk.VkImageSubresourceRange(aspect, 0, info.mipLevels, 0, 1)
        barrier = vk.VkImageMemoryBarrier(
            dstAccessMask=ANY_ACCESS, newLayout=GENERAL, image=image, subresourceRange=levels
        )
        vk.vkCmdPipelineBarrier(commands, ALL_STAGES, ALL_STAGES, 0, 0, None, 0, None, 1, [barrier])
        view = vk.VkImageViewCreateInfo(
            image=image,
            viewType=vk.VK_IMAGE_VIEW_TYPE_2D,
            format=info.format,
            subresourceRange=levels,
        )
        return image, vk.vkCreateImageView(self.handle, view, None)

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


@functools.cache
def _warm_up() -> None:
    """Load the driver's libraries before forking; this starts no threads."""
    os.environ.setdefault("MESA_SHADER_CACHE_DISABLE", "true")
    vk.vkEnumerateInstanceExtensionProperties(None)


def on_device(work: Callable[[Device], T], timeout: float) -> T:
    """Return `work(device)`, having run it in a child process."""

    def guarded() -> T:
        try:
            return work(Device())
        except (vk.VkError, vk.VkException) as error:
            raise OracleFailure(f"the driver returned {type(error).__name__}") from None

    _warm_up()
    return isolated(guarded, timeout)
