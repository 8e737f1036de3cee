"""Declares HLSL's resources, with Direct3D's registers and Vulkan's bindings."""

from __future__ import annotations

from typing import Final

from wavec.ir import module as m
from wavec.ir.access import used_variables
from wavec.ir.layout import SUBPASS, ArrayType, ImageType, SamplerType, StructType
from wavec.ir.module import Binding, Variable
from wavec.shading.hlsl.writing.images import image_type_name
from wavec.shading.hlsl.writing.printer import HlslPrinter, is_heap
from wavec.shading.printing.document import struct_lines
from wavec.shading.printing.layouts import Layout, in_memory_order
from wavec.shading.printing.memory import compared_images
from wavec.shading.printing.slots import Request, assign_slots

# Before 1.8, dxc does not define `__spirv__`. For Direct3D it ignores these attributes.
_IF_VULKAN: Final = (
    "#if defined(__spirv__) || (__DXC_VERSION_MAJOR == 1 && __DXC_VERSION_MINOR < 8)"
)


def vulkan_attribute(p: HlslPrinter, name: str, arguments: str) -> str:
    """A macro that is `[[vk::name(arguments)]]` for Vulkan, and nothing for Direct3D."""
    p.macros.add(name)
    return f"VK_{name.upper()}({arguments}) "


def macro_definitions(p: HlslPrinter) -> list[str]:
    for_vulkan: list[str] = []
    for_direct3d: list[str] = []
    for name in sorted(p.macros):
        parameters = "(number, set)" if name == "binding" else "(value)"
        for_direct3d.append(f"#define VK_{name.upper()}{parameters}")
        for_vulkan.append(f"{for_direct3d[-1]} [[vk::{name}{parameters}]]")
    return [_IF_VULKAN, *for_vulkan, "#else", *for_direct3d, "#endif"] if p.macros else []


def declare_resources(p: HlslPrinter, layouts: dict[Variable, Layout]) -> list[list[str]]:
    resources = [x for x in p.module.variables if x.is_resource() or x.space == m.PUSH]
    used = used_variables(p.module)
    compared = compared_images(p.module)
    for variable in list(resources):
        if p.options.storage_as_uav and variable.space == m.STORAGE:
            variable.traits |= m.WRITABLE
        if isinstance(variable.content, ImageType) and variable.content.combined:
            # In Vulkan it shares the image's binding, and so reads the same combined descriptor.
            sampler = p.split_sampler(variable, variable in compared)
            resources.insert(resources.index(variable) + 1, sampler)
            used |= {sampler} if variable in used else set()
    requests = {x: Request(x, x.register_class(), x.register) for x in resources}
    needy = [x for x in resources if x in used and not is_heap(x)]
    needy += [x for x in resources if x not in used and (x.register is None or p.model < (5, 1))]
    assign_slots([requests[x] for x in needy], p.model > (5, 0), p.diagnostics)

    blocks: list[list[str]] = []
    lines: list[str] = []
    for variable in resources:
        p.location = variable.location
        layout = layouts.get(variable)
        if layout is not None:
            p.declared[variable] = layout.type
        if is_heap(variable):
            p.require_model((6, 6), "a descriptor heap")
            p.roots[variable] = _coherence(variable) + _type_name(p, variable)  # of its entries
        elif layout is not None and variable.space != m.STORAGE:
            blocks.append(_constants(p, variable, layout, requests[variable].slot))
        else:
            lines += _resource(p, variable, requests[variable].slot)
    return [*blocks, lines]


def _coherence(variable: Variable) -> str:
    return "globallycoherent " if variable.traits & m.COHERENT and variable.is_writable() else ""


def _type_name(p: HlslPrinter, variable: Variable) -> str:
    content = p.declared.get(variable, variable.content)
    access = "RW" if variable.is_writable() else ""
    if variable.traits & m.ORDERED:
        access = "RasterizerOrdered"
    if isinstance(content, SamplerType):
        return "SamplerComparisonState" if content.comparison else "SamplerState"
    if isinstance(content, ImageType):
        if content.multisampled and access:
            p.require_model((6, 7), "a multisampled storage image")
        return image_type_name(p, content, access)
    if isinstance(content, ArrayType):
        return f"{access}StructuredBuffer<{p.memory_name(content.element)}>"
    if isinstance(content, StructType):
        p.require_model((5, 1), "an array of constant buffers")
        return f"ConstantBuffer<{p.memory_name(content)}>"
    return f"{access}ByteAddressBuffer"


def _register(variable: Variable, slot: Binding) -> str:
    space = f", space{slot.space}" if slot.space else ""
    return f" : register({variable.register_class()}{slot.index}{space})"


def _binding(p: HlslPrinter, variable: Variable, slot: Binding) -> str:
    binding = variable.binding
    if binding is None or (binding.space == slot.space and binding.index == slot.index):
        return ""
    return vulkan_attribute(p, "binding", f"{binding.index}, {binding.space}")


def _resource(p: HlslPrinter, variable: Variable, slot: Binding) -> list[str]:
    content = variable.content
    head = _binding(p, variable, slot)
    if variable.counter is not None and variable in p.declared:
        head += vulkan_attribute(p, "counter_binding", str(variable.counter.index))
    if isinstance(content, ImageType) and content.dimension == SUBPASS:
        if variable.shape or variable.attachment < 0:
            raise p.unsupported("a subpass input that is an array, or has no index,")
        head += f"[[vk::input_attachment_index({variable.attachment})]] "
    elif isinstance(content, ImageType) and _needs_format(variable, content):
        spelling = content.format.replace("f_", "").replace("_", "")
        head += vulkan_attribute(p, "image_format", f'"{spelling}"')
    head += _coherence(variable)
    extents = ""
    if variable.shape:
        extents = f"[{variable.resource_count() or ''}]"
        if not variable.resource_count():
            p.require_model((5, 1), "an unbounded array of resources")
    name = p.roots[variable]
    return [f"{head}{_type_name(p, variable)} {name}{extents}{_register(variable, slot)};"]


def _needs_format(variable: Variable, image: ImageType) -> bool:
    """Whether it is not the one that dxc infers from the element's type."""
    if image.format in ("", "unknown"):
        return bool(image.format) and variable.is_writable()
    return str(image.element.type.bits) not in image.format


def _constants(p: HlslPrinter, variable: Variable, layout: Layout, slot: Binding) -> list[str]:
    block, name = layout.type, p.roots[variable]
    assert isinstance(block, StructType)
    if variable.traits & m.ANONYMOUS and variable.space == m.UNIFORM:
        names = p.name_members(block, p.names)
        members = [
            p.member_declaration(x, names[x]) + (_packoffset(x.offset) if layout.explicit else "")
            for x in in_memory_order(block)
        ]
        p.roots[variable] = ""
        head = f"{_binding(p, variable, slot)}cbuffer {name}{_register(variable, slot)}"
        return struct_lines(head, members)
    if variable.shape or p.model > (5, 0):
        marks = [_IF_VULKAN, "[[vk::push_constant]]", "#endif"] if variable.space == m.PUSH else []
        return marks + _resource(p, variable, slot)
    member = p.declaration(block, name)
    head = f"cbuffer {p.names.claim(name + '_buffer')}{_register(variable, slot)}"
    lines = struct_lines(_binding(p, variable, slot) + head, [member])
    if variable.space == m.UNIFORM:
        return lines
    return ["#ifdef __spirv__", f"[[vk::push_constant]] {member};", "#else", *lines, "#endif"]


def _packoffset(offset: int) -> str:
    component = "." + "xyzw"[offset % 16 // 4] if offset % 16 else ""
    return f" : packoffset(c{offset // 16}{component})"
