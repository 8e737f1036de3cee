"""DXIL for Direct3D 12."""

from __future__ import annotations

from wavec.driver.compilation import Compilation
from wavec.driver.formats import Input
from wavec.ir.module import Module


def read(file: Input, compilation: Compilation) -> Module:
    from wavec.llvm.dxil.reading.module import read_dxil

    return rebound(read_dxil(file.data, file.path), compilation)


def rebound(module: Module, compilation: Compilation) -> Module:
    """DXIL has only registers. Where `-fvk-*` flags map those to bindings, do as for HLSL."""
    vulkan = compilation.source.vulkan
    heaps = vulkan.resource_heap_binding or vulkan.sampler_heap_binding
    if vulkan.shifts or vulkan.bound_registers or heaps or vulkan.counter_heap_binding:
        from wavec.shading.hlsl.interface.bindings import Request, assign_bindings

        requests = [Request(variable) for variable in module.variables]
        counted = {variable for variable in module.variables if variable.counter is not None}
        for request in requests:
            request.register, request.variable.counter = request.variable.register, None
        assign_bindings(requests, set(module.variables), counted, compilation.source)
    return module


def write(module: Module, compilation: Compilation) -> bytes:
    from wavec.llvm.dxil.writer import write_dxil

    return write_dxil(module, compilation.dxil)


def listing(data: bytes) -> str:
    from wavec.llvm.dxil.listing.disassembler import disassemble

    return disassemble(data)
