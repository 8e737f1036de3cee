"""Run one SPIR-V compute shader on a Vulkan driver."""

from __future__ import annotations

import vulkan as vk

from oracles.offload_format import Buffer, Pipeline
from oracles.vulkan_device import Device, DeviceInfo, Handle, on_device
from oracles.vulkan_resources import Resources


def _record_dispatch(resources: Resources, spirv: bytes) -> Handle:
    device = resources.device
    stage = resources.stage(spirv, vk.VK_SHADER_STAGE_COMPUTE_BIT)
    info = vk.VkComputePipelineCreateInfo(stage=stage, layout=resources.layout)
    compiled = vk.vkCreateComputePipelines(device.handle, None, 1, [info], None)[0]
    commands = device.begin()
    resources.bind(commands, vk.VK_PIPELINE_BIND_POINT_COMPUTE, compiled)
    vk.vkCmdDispatch(commands, *resources.pipeline.groups)
    device.end(commands)
    return commands


def describe_device(timeout: float = 60) -> DeviceInfo:
    """Describe the device that the other functions run on."""
    return on_device(Device.describe, timeout)


def execute(spirv: bytes, pipeline: Pipeline, timeout: float = 60) -> dict[str, Buffer]:
    """Dispatch once and return all the pipeline's buffers as they then stand."""

    def work(device: Device) -> dict[str, Buffer]:
        resources = Resources(device, pipeline)
        device.submit(_record_dispatch(resources, spirv))
        return resources.read_back()

    return on_device(work, timeout)


def time_dispatches(
    spirv: bytes, pipeline: Pipeline, repeats: int = 10, warmups: int = 1, timeout: float = 300
) -> list[float]:
    """Return the seconds from submission to completion of each of `repeats` dispatches.

    The warm-up dispatches absorb the driver's own compilation and are not
    reported. Buffers are not reset between dispatches.
    """

    def work(device: Device) -> list[float]:
        commands = _record_dispatch(Resources(device, pipeline), spirv)
        return [device.submit(commands) for _ in range(warmups + repeats)][warmups:]

    return on_device(work, timeout)
