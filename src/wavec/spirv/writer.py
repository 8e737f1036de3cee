"""Writes a module as SPIR-V for Vulkan."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.module import COMPUTE, ORDERED, PIXEL, Module
from wavec.ir.nodes import Const
from wavec.ir.types import I32
from wavec.spirv import enums as e
from wavec.spirv import opcodes as o
from wavec.spirv.options import SpirvOptions
from wavec.spirv.vocabulary import EXECUTION_MODELS
from wavec.spirv.writing.assembler import V1_6, Assembler, string_words
from wavec.spirv.writing.control import BodyWriter
from wavec.spirv.writing.emitter import Emitter
from wavec.spirv.writing.legalize import legalize
from wavec.spirv.writing.narrow_types import only_stored
from wavec.support.diagnostics import Diagnostics

_BUILTIN_MODES: Final = {
    "depth": [e.ExecutionModeDepthReplacing],
    "depth_greater": [e.ExecutionModeDepthReplacing, e.ExecutionModeDepthGreater],
    "depth_less": [e.ExecutionModeDepthReplacing, e.ExecutionModeDepthLess],
    "post_depth_coverage": [e.ExecutionModePostDepthCoverage],
    "stencil_ref": [e.ExecutionModeStencilRefReplacingEXT],
}


def write_spirv(module: Module, options: SpirvOptions, diagnostics: Diagnostics) -> bytes:
    """The binary module. `module` is lowered in place."""
    entry = module.entry
    asm = Assembler(options)
    usage = legalize(module, asm, diagnostics)
    if options.storage_only_types:
        asm.only_stored = only_stored(module)
    out = Emitter(module, asm, usage)
    function = asm.new_id()
    for constant in module.spec_constants:
        out.id(constant)
    out.interface.declare_variables()

    asm.location = entry.body.location
    interlocked = module.stage == PIXEL and any(v.traits & ORDERED for v in out.interface.variables)
    if module.stage == COMPUTE:
        _compute_modes(out, function)
    elif module.stage == PIXEL:
        _pixel_modes(out, function, interlocked)
    if options.maximal_reconvergence and out.usage.has_waves:
        asm.extension("SPV_KHR_maximal_reconvergence")
        _mode(asm, function, e.ExecutionModeMaximallyReconvergesKHR)
    if module.wave_sizes:
        message = "SPIR-V cannot ask for a wave size: set it when the pipeline is made"
        diagnostics.warning(entry.body.location, message)

    void = asm.declare(o.TypeVoid, 0, [])
    asm.statement(o.Function, [void, function, 0, asm.declare(o.TypeFunction, 0, [void])])
    BodyWriter(out, interlocked).write(entry.body)
    asm.statement(o.FunctionEnd, [])

    name = options.entry_name or entry.name
    asm.name(function, name)
    if options.hlsl_names:
        major, minor = module.shader_model
        asm.put(asm.sources, o.Source, [e.SourceLanguageHLSL, 100 * major + 10 * minor])
    model = EXECUTION_MODELS[module.stage]
    return asm.finish([model, function, *string_words(name), *out.interface.listed])


def _mode(asm: Assembler, function: int, mode: int) -> None:
    asm.put(asm.modes, o.ExecutionMode, [function, mode])


def _compute_modes(out: Emitter, function: int) -> None:
    asm, module = out.assembler, out.module
    fixed = [size.bits for size in module.group_size if isinstance(size, Const)]
    if len(fixed) == 3:
        asm.put(asm.modes, o.ExecutionMode, [function, e.ExecutionModeLocalSize, *fixed])
    elif asm.version >= V1_6:
        sizes = out.ids_of(module.group_size)
        asm.put(asm.modes, o.ExecutionModeId, [function, e.ExecutionModeLocalSizeId, *sizes])
    else:
        type = asm.vector(asm.scalar(I32), 3)
        size = asm.define(o.SpecConstantComposite, type, out.ids_of(module.group_size))
        asm.decorate(size, e.DecorationBuiltIn, e.BuiltInWorkgroupSize)
    if out.usage.effects & ops.DERIVATIVE:
        extension = "SPV_KHR_compute_shader_derivatives"
        if module.quad_grid:
            asm.feature(e.CapabilityComputeDerivativeGroupQuadsKHR, extension)
            _mode(asm, function, e.ExecutionModeDerivativeGroupQuadsKHR)
        else:
            asm.feature(e.CapabilityComputeDerivativeGroupLinearKHR, extension)
            _mode(asm, function, e.ExecutionModeDerivativeGroupLinearKHR)


def _pixel_modes(out: Emitter, function: int, interlocked: bool) -> None:
    asm = out.assembler
    _mode(asm, function, e.ExecutionModeOriginUpperLeft)
    if out.module.early_depth:
        _mode(asm, function, e.ExecutionModeEarlyFragmentTests)
    for variable in out.interface.variables:
        if variable.varying is not None:
            for mode in _BUILTIN_MODES.get(variable.varying.builtin, []):
                _mode(asm, function, mode)
    if interlocked:
        asm.feature(
            e.CapabilityFragmentShaderPixelInterlockEXT, "SPV_EXT_fragment_shader_interlock"
        )
        _mode(asm, function, e.ExecutionModePixelInterlockOrderedEXT)
