"""Writes a module as GLSL: for Vulkan, or for OpenGL or OpenGL ES with combined samplers."""

from __future__ import annotations

from wavec.ir import module as m
from wavec.ir import ops
from wavec.ir.editing import walk
from wavec.ir.layout import ArrayType
from wavec.ir.module import Module
from wavec.ir.nodes import Const, SpecConstant, Value
from wavec.passes import expand_math
from wavec.passes import expand_ops as expand
from wavec.passes.lower_demote import demote_to_terminate, first_use_of_demoted_lanes
from wavec.passes.merge_distances import merge_distances
from wavec.shading.glsl.writing.combining import combine_samplers
from wavec.shading.glsl.writing.printer import DEMOTE_EXTENSION, GlslPrinter
from wavec.shading.glsl.writing.resources import Resources
from wavec.shading.glsl.writing.varyings import declare_varyings
from wavec.shading.glsl.writing.vocabulary import NEVER
from wavec.shading.printing import document, expansions, memory, varyings
from wavec.shading.printing.control import write_body
from wavec.shading.printing.options import TextOptions
from wavec.shading.printing.statements import INDENT
from wavec.support.diagnostics import Diagnostics


def write_glsl(module: Module, options: TextOptions, diagnostics: Diagnostics) -> str:
    p = GlslPrinter(module, options, diagnostics)
    resources = Resources(p)
    _legalize(p, resources)
    document.name_globals(p)
    modes = _modes(p)
    constants = _spec_constants(p)
    interface = declare_varyings(p)
    declarations = resources.declare()
    tables = document.own_memory(p, m.CONSTANT, "const ")
    tables += document.own_memory(p, m.GROUP, "shared ")
    body = write_body(p, document.own_memory(p, m.PRIVATE, ""))
    functions = _functions(p, body)
    header = [f"#version {p.version}{' es' if p.es else ''}"]
    header += [f"#extension {name} : require" for name in sorted(p.extensions)]
    precision = ["precision highp float;", "precision highp int;"] if p.es else []
    in_order = [modes, constants] if p.vulkan else [constants, modes]
    return document.joined([
        header, precision, *in_order, *p.struct_definitions, *declarations, interface, tables,
        *functions,
    ])  # fmt: skip


def _functions(p: GlslPrinter, body: list[str]) -> list[list[str]]:
    """An interlock must end outside all control flow, so the code it covers is a function."""
    head = "void main() {"
    if p.vulkan and p.options.maximal_reconvergence and document.has_wave_operations(p.module):
        p.extensions.add("GL_EXT_maximal_reconvergence")
        head = "void main() [[maximally_reconverges]] {"
    if not _is_interlocked(p.module):
        return [[head, *body, "}"]]
    name = p.names.claim("in_order")
    calls = ["beginInvocationInterlockARB", name, "endInvocationInterlockARB"]
    return [[f"void {name}() {{", *body, "}"], [head, *[f"{INDENT}{x}();" for x in calls], "}"]]


def _is_interlocked(module: Module) -> bool:
    return module.stage == m.PIXEL and any(x.traits & m.ORDERED for x in module.variables)


def _legalize(p: GlslPrinter, resources: Resources) -> None:
    module = p.module
    if not p.options.keep_unused:
        document.drop_unused_resources(module)
    merge_distances(module)
    varyings.adjust_position(module, p.options, True)
    if p.es and module.stage == m.PIXEL:  # where an output's index must be a constant
        for output in varyings.varyings_in(module, m.OUTPUT):
            if isinstance(output.content, ArrayType):
                varyings.split(module, output)
    memory.separate_counters(module, module.variables)
    memory.widen_texels(module)
    memory.exchange_floats_as_bits(module)
    if not p.vulkan:
        combine_samplers(module)
    resources.lower_memory()
    _lower_demote(p)
    table = expansions.common_expansions()
    table[ops.SREM] = (expand.always, expand.signed_remainder)
    table[ops.FREM] = (expand.always, expansions.truncated_remainder)
    table[ops.SATURATE] = (expand.not_of_32_bits, expand_math.saturate)
    document.legalize(module, table, True)


def _lower_demote(p: GlslPrinter) -> None:
    """`demote` is an extension, so use it only where `discard` would differ."""
    entry = p.module.entry
    if not any(op.info is ops.DEMOTE for op in walk(entry.body)):
        return
    needs_helpers = first_use_of_demoted_lanes(entry)
    if needs_helpers is not None and p.vulkan:
        p.extensions.add(DEMOTE_EXTENSION)
        return
    if needs_helpers is not None:
        message = "in OpenGL, this is undefined beside a discarded pixel"
        p.diagnostics.warning(needs_helpers.location, message)
    demote_to_terminate(entry)


def _modes(p: GlslPrinter) -> list[str]:
    p.location = p.module.entry.body.location
    return _compute_modes(p) if p.module.stage == m.COMPUTE else _pixel_modes(p)


def _pixel_modes(p: GlslPrinter) -> list[str]:
    modes: list[str] = []
    if p.module.early_depth:
        p.require_version(420, 310, "an early depth test")
        modes.append("early_fragment_tests")
    if _is_interlocked(p.module):
        p.require_version(450, NEVER, "a rasterizer-ordered view")
        p.extensions.add("GL_ARB_fragment_shader_interlock")
        modes.append("pixel_interlock_ordered")
    return [f"layout({mode}) in;" for mode in modes]


def _compute_modes(p: GlslPrinter) -> list[str]:
    module = p.module
    p.require_version(430, 310, "a compute shader")
    sizes: list[str] = []
    for axis, extent in enumerate(module.group_size):
        sizes += _extent(p, f"local_size_{'xyz'[axis]}", extent)
    lines = [f"layout({', '.join(sizes)}) in;"]
    in_quads = ops.HELPERS if module.quad_grid else ops.DERIVATIVE
    if any(op.info.flags & in_quads for op in walk(module.entry.body)):
        p.extensions.add("GL_NV_compute_shader_derivatives")
        lines.append(f"layout(derivative_group_{'quads' if module.quad_grid else 'linear'}NV) in;")
    return lines


def _extent(p: GlslPrinter, name: str, extent: Value) -> list[str]:
    if isinstance(extent, Const):
        return [f"{name} = {extent.bits}"]
    if not isinstance(extent, SpecConstant):
        raise p.unsupported("a group size that is computed from specialization constants")
    if p.vulkan:
        return [f"{name} = {extent.default.bits}", f"{name}_id = {extent.spec_id}"]
    return [f"{name} = {document.macro_of(extent)}"]


def _spec_constants(p: GlslPrinter) -> list[str]:
    lines: list[str] = []
    by_id: dict[int, SpecConstant] = {}
    for constant in p.module.spec_constants:
        declaration, default = document.constant_parts(p, constant)
        if not p.vulkan:
            lines += document.constant_by_macro(p, constant, "const ")
        elif constant in p.module.group_size:
            axis = "xyz"[p.module.group_size.index(constant)]
            size = f"gl_WorkGroupSize.{axis}"
            lines.append(f"const {declaration} = {f'int({size})' if constant.signed else size};")
        else:
            earlier = document.first_with_id(p, constant, by_id)
            head = "" if earlier else f"layout(constant_id = {constant.spec_id}) "
            lines.append(f"{head}const {declaration} = {earlier or default};")
    return lines
