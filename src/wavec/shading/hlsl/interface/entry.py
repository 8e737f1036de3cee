"""Finding the entry point, reading its attributes, and lowering it with its inputs and outputs."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.access import variable_of
from wavec.ir.editing import walk
from wavec.ir.module import COMPUTE, GROUP, HEAP, PIXEL, STAGES, VERTEX, Module, Variable
from wavec.ir.nodes import PRECISE, Const, SpecConstant, Value, word
from wavec.ir.types import REF
from wavec.shading import syntax_tree as syntax
from wavec.shading.core import tree
from wavec.shading.core import types as core
from wavec.shading.core.lowering import Lowering
from wavec.shading.core.places import Place, ValuePlace
from wavec.shading.core.variables import allocate
from wavec.shading.hlsl.interface.bindings import assign_bindings, assign_registers
from wavec.shading.hlsl.interface.semantics import SYSTEM_VALUES, split_semantic
from wavec.shading.hlsl.interface.varyings import Annotation, Varyings
from wavec.shading.hlsl.sema.analyzer import Analyzer
from wavec.shading.hlsl.sema.attributes import find_attribute, integer_arguments, string_attribute
from wavec.shading.hlsl.sema.conversions import integer_constant
from wavec.shading.hlsl.sema.symbols import Broken, Record, Routine
from wavec.support.diagnostics import error_at
from wavec.support.limits import MAX_GROUP_DEPTH, MAX_GROUP_THREADS
from wavec.support.source import Location

_EMPTY_ROOT: Final = "RootFlags(0)"
_UNSUPPORTED_MODES: Final = ("vk::early_and", "vk::post_depth", "vk::depth_", "vk::stencil_ref")
_OTHER_STAGES: Final = {
    "maxvertexcount": "geometry",
    "patchconstantfunc": "hull",
    "domain": "domain",
    "outputtopology": "mesh",
    "nodelaunch": "node",
}


def find_entry(ctx: Analyzer, file: Location) -> Routine:
    wanted = ctx.options.entry
    functions = [r for r in ctx.routines if r.owner is None and r.body is not None]
    found = [r for r in functions if r.scope.prefix + r.name == (wanted or "main")]
    refused = ctx.globals.names.get(wanted or "main")
    if isinstance(refused, Broken):
        raise refused.error
    if not found and not wanted:
        called = {callee for routine in functions for callee in routine.footprint.calls}
        found = [r for r in functions if r not in called and _looks_like_entry(ctx, r)]
    if not found:
        raise error_at(file, f"the entry point '{wanted or 'main'}' is not defined")
    if len(found) > 1:
        names = ", ".join([routine.name for routine in found])
        advice = "it is overloaded" if wanted or found[0].name == "main" else "choose one with -E"
        raise error_at(found[1].location, f"the entry point is ambiguous ({names}): {advice}")
    return found[0]


def _looks_like_entry(ctx: Analyzer, routine: Routine) -> bool:
    stage = _apparent_stage(routine)
    return bool(stage) and ctx.options.stage in ("", stage)


def _semantics_in(type: core.Type, semantic: str) -> list[str]:
    found = [split_semantic(semantic)[0].upper()] if semantic else []
    if isinstance(type, Record) and not semantic:
        for index, source in enumerate(type.declarations):
            found += _semantics_in(
                type.fields[index].type, "" if source is None else source.semantic
            )
    return found


def _apparent_stage(routine: Routine) -> str:
    """The stage that its attributes and semantics show, if any."""
    declared = string_attribute(routine.attributes, "shader")
    names = [attribute.name for attribute in routine.attributes]
    for name, stage in _OTHER_STAGES.items():
        declared = declared or (stage if name in names else "")
    if declared or "numthreads" in names:
        return declared or COMPUTE
    inputs: list[str] = []
    outputs = _semantics_in(routine.result, routine.declaration.semantic)
    for index, param in enumerate(routine.params):
        semantics = _semantics_in(param.type, routine.declaration.parameters[index].semantic)
        (outputs if param.is_output else inputs).extend(semantics)
    if outputs:
        return PIXEL if outputs[0] in SYSTEM_VALUES[PIXEL, True] else VERTEX
    if "SV_VERTEXID" in inputs:
        return VERTEX
    return PIXEL if inputs or "earlydepthstencil" in names else ""


def describe(ctx: Analyzer, entry: Routine) -> None:
    """Fill in what the module says about its stage."""
    options, module, attributes = ctx.options, ctx.builder.module, entry.attributes
    stage = options.stage or _apparent_stage(entry)
    if not stage:
        raise error_at(entry.location, f"cannot tell the stage of '{entry.name}'; give it with -T")
    if stage not in STAGES:
        raise error_at(entry.location, f"{stage} shaders are not supported")
    for attribute in attributes:
        if attribute.name == "clipplanes" or (
            options.for_vulkan and attribute.name.startswith(_UNSUPPORTED_MODES)
        ):
            raise error_at(attribute.location, f"the attribute '{attribute.name}' is not supported")
    module.stage, module.entry.name = stage, entry.name
    module.entry.body.location = entry.location
    module.native_16bit = options.enable_16bit_types
    module.robust = not options.for_vulkan
    if options.shader_model != (0, 0):
        module.shader_model = options.shader_model
    module.early_depth = stage == PIXEL and bool(find_attribute(attributes, "earlydepthstencil"))
    module.helpers_in_waves = bool(find_attribute(attributes, "waveopsincludehelperlanes"))
    if find_attribute(attributes, "rootsignature"):
        module.root_signature = string_attribute(attributes, "rootsignature") or _EMPTY_ROOT
    if stage == COMPUTE:
        module.group_size = _group_size(ctx, entry)
        module.wave_sizes = _wave_sizes(ctx, entry)
    for index, param in enumerate(entry.params):
        if entry.declaration.parameters[index].type.qualifiers & syntax.UNIFORM:
            raise error_at(
                param.location, "a 'uniform' parameter of an entry point is not supported"
            )
        if param.is_shared:
            raise error_at(param.location, "an entry point cannot have a groupshared parameter")


def _group_size(ctx: Analyzer, entry: Routine) -> list[Value]:
    attribute = find_attribute(entry.attributes, "numthreads")
    if attribute is None or len(attribute.arguments) != 3:
        raise error_at(entry.location, "a compute shader needs '[numthreads(x, y, z)]'")
    ctx.at.scope = entry.scope
    sizes = [_extent(ctx, node) for node in attribute.arguments]
    x, y, z = [size.bits if isinstance(size, Const) else 1 for size in sizes]
    if not 0 < x * y * z <= MAX_GROUP_THREADS or z > MAX_GROUP_DEPTH:
        message = f"a group has 1 to {MAX_GROUP_THREADS} threads, at most {MAX_GROUP_DEPTH} in z"
        raise error_at(attribute.location, message)
    return sizes


def _extent(ctx: Analyzer, node: syntax.Expression) -> Value:
    expr = ctx.expression(node)
    place = expr.var.place if isinstance(expr, tree.VarRef) else None
    if isinstance(place, ValuePlace) and isinstance(place.values[0], SpecConstant):
        return place.values[0]
    return word(min(max(integer_constant(ctx, node, "a group's size"), 0), MAX_GROUP_THREADS + 1))


def _wave_sizes(ctx: Analyzer, entry: Routine) -> list[int]:
    attribute = find_attribute(entry.attributes, "wavesize")
    if attribute is None:
        return []
    sizes = integer_arguments(ctx, attribute, 1, 3)
    minor = 6 if len(sizes) == 1 else 8
    if (6, 0) <= ctx.options.shader_model < (6, minor):
        raise error_at(attribute.location, f"this 'WaveSize' needs shader model 6.{minor}")
    if not all(size in (4, 8, 16, 32, 64, 128) for size in sizes):
        raise error_at(attribute.location, "a wave size is a power of two from 4 to 128")
    if len(sizes) > 1 and not sizes[0] <= sizes[-1] <= sizes[1]:
        raise error_at(attribute.location, "'WaveSize' takes the least, the most and one between")
    return sizes


def lower(ctx: Analyzer, entry: Routine) -> Module:
    b, declaration = ctx.builder, entry.declaration
    inputs, outputs = Varyings(ctx, False), Varyings(ctx, True)
    result: Place | None = None
    if entry.result is not core.VOID:
        qualifiers, order = declaration.result.qualifiers, entry.orders[-1]
        note = Annotation(entry.location, declaration.semantic, qualifiers, entry.attributes, order)
        result = outputs.place(entry.result, note)
    ends: list[tuple[Place | None, Place | None]] = []
    for index, param in enumerate(entry.params):
        source, order = declaration.parameters[index], entry.orders[index]
        ends.append((
            inputs.place(param.type, _annotation(source, order)) if param.is_input else None,
            outputs.place(param.type, _annotation(source, order)) if param.is_output else None,
        ))  # fmt: skip
    inputs.finish(entry.location)
    outputs.finish(entry.location)

    b.flags = PRECISE if ctx.options.strict_floats else 0
    lowering = Lowering(b)
    lowering.begin(entry, ctx.statics)
    places: list[Place] = []
    for index, param in enumerate(entry.params):
        origin, b.location = ends[index][0], param.location
        if origin is not None and param.is_indexed and not (param.is_written or param.is_output):
            places.append(origin)  # inputs can be indexed where they are
        else:
            places.append(allocate(b, param, None if origin is None else origin.load(b)))
    values = lowering.invoke(entry, places)
    b.location = entry.location
    if result is not None:
        result.store(b, values)
    for index, (_, destination) in enumerate(ends):
        if destination is not None:
            destination.store(b, places[index].load(b))
    lowering.finish()
    _bind(ctx)
    return b.module


def _annotation(source: syntax.Variable, order: int) -> Annotation:
    qualifiers = source.type.qualifiers
    return Annotation(source.location, source.semantic, qualifiers, source.attributes, order)


def _bind(ctx: Analyzer) -> None:
    """Settle what depends on which resources and operations the entry really uses."""
    module, options = ctx.builder.module, ctx.options
    used: set[Variable] = set()
    counted: set[Variable] = set()
    effects = 0
    for op in walk(module.entry.body):
        effects |= op.info.flags if op.info is not ops.IS_HELPER else 0
        for arg in op.args:
            if arg.type is not REF:
                break
            used.add(variable_of(arg))
        if op.info is ops.COUNTER_ADD:
            counted.add(variable_of(op.args[0]))
    assign_registers(ctx.resources.requests, used, options)
    assign_bindings(ctx.resources.requests, used, counted, options)
    module.variables = [
        v for v in module.variables if v in used or not (v.space == GROUP or v.traits & HEAP)
    ]
    for variable in module.variables:
        if variable.space == GROUP and module.stage != COMPUTE:
            raise error_at(variable.location, "groupshared memory needs a compute shader")
    # A compute quad is 2x2 threads wherever the group allows that: for derivatives, and from
    # shader model 6.6 for Direct3D's quad operations too.
    x, y = [size.bits if isinstance(size, Const) else 1 for size in module.group_size[:2]]
    for_all_quads = module.shader_model >= (6, 6) and not options.for_vulkan
    has_quads = effects & (ops.HELPERS if for_all_quads else ops.DERIVATIVE)
    module.quad_grid = bool(has_quads) and x % 2 == y % 2 == 0
