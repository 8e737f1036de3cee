"""Writes a module as one Metal function."""

from __future__ import annotations

from typing import Final

from wavec.ir import module as m
from wavec.ir import ops
from wavec.ir.access import used_variables
from wavec.ir.layout import ArrayType, MatrixType
from wavec.ir.module import Module, Variable
from wavec.ir.nodes import Construct, Op, SpecConstant
from wavec.passes import expand_ops as expand
from wavec.passes import expand_waves
from wavec.passes.lower_demote import demote_to_terminate, first_use_of_demoted_lanes
from wavec.passes.merge_distances import merge_distances
from wavec.shading.msl.printer import COHERENCE, MslPrinter
from wavec.shading.msl.resources import Resources, lower_memory
from wavec.shading.msl.vocabulary import ATTRIBUTES
from wavec.shading.printing import document, expansions, memory, varyings
from wavec.shading.printing.control import write_body
from wavec.shading.printing.names import Names
from wavec.shading.printing.options import TextOptions
from wavec.shading.printing.varyings import varying_of
from wavec.support.diagnostics import Diagnostics

_STAGES: Final = {m.COMPUTE: "kernel", m.VERTEX: "vertex", m.PIXEL: "fragment"}


def write_msl(module: Module, options: TextOptions, diagnostics: Diagnostics) -> str:
    p = MslPrinter(module, options, diagnostics)
    _legalize(p)
    name = options.entry_name or module.entry.name
    entry = p.names.claim("main0" if name == "main" else name)
    document.name_globals(p)
    constants = _spec_constants(p)
    interface = _Interface(p, entry)
    resources = Resources(p)
    tables = document.own_memory(p, m.CONSTANT, "constant ")
    prologue = document.own_memory(p, m.GROUP, "threadgroup ") + resources.prologue
    prologue += [f"{interface.result} {interface.output} = {{}};"] if interface.output else []
    body = write_body(p, prologue + document.own_memory(p, m.PRIVATE, ""), interface.output)
    parameters = interface.parameters + resources.parameters
    parameters += [f"{x[0]} {x[1]} [[{attribute}]]" for attribute, x in p.extra_parameters.items()]
    head = document.signature_lines(
        f"{_STAGES[module.stage]} {interface.result} {entry}", parameters
    )
    if module.early_depth:
        head.insert(0, "[[early_fragment_tests]]")
    if module.stage == m.COMPUTE:
        size = ", ".join([p.index(extent) for extent in module.group_size])
        head.insert(0, f"// Dispatch with threadgroups of {size}.")
    header = ["#include <metal_stdlib>", "", "using namespace metal;"]
    header += ["#pragma clang fp contract(off)"] if p.has_precise else []
    return document.joined([
        header, constants, *p.struct_definitions, tables, *interface.structs, *p.helpers.values(),
        [*head, *body, "}"],
    ])  # fmt: skip


def _legalize(p: MslPrinter) -> None:
    module = p.module
    document.drop_unused_resources(module)
    merge_distances(module)
    varyings.adjust_position(module, p.options, False)
    for variable in [x for x in module.variables if x.varying is not None]:
        is_aggregate = isinstance(variable.content, (ArrayType, MatrixType))
        if is_aggregate and not varying_of(variable).builtin:
            varyings.split(module, variable)
    memory.separate_counters(module, module.variables)
    memory.exchange_floats_as_bits(module)
    lower_memory(p)
    if first_use_of_demoted_lanes(module.entry) is None:
        demote_to_terminate(module.entry)
    if p.options.msl_version < COHERENCE:
        _merge_fences(module.entry.body)
    table = expansions.common_expansions()
    table[ops.WAVE_PREFIX] = table[ops.WAVE_INCLUSIVE] = (expansions.lacks_scan, expansions.scan)
    table[ops.WAVE_CLUSTER] = (expand.always, expand_waves.lane_by_lane)
    expand.expand_ops(module, table)
    # What that built may be of types that Metal's functions do not take.
    table = expansions.common_expansions()
    for info in ops.TABLE.values():
        if info.flags & ops.CONVERGENT and info.signature.startswith(("any: T", "T ->")):
            table[info] = (expand.of_bool, expansions.as_word)
    table[ops.WAVE_ALL_EQUAL] = (expand.of_bool, expansions.all_or_none)
    table[ops.TANH] = table[ops.ATAN2] = (expand.not_of_32_bits, expand.in_single_precision)
    document.legalize(module, table, True)


def _merge_fences(construct: Construct) -> None:
    """Let a barrier do the work of the fences beside it, which MSL has only from 3.2."""
    for region in construct.regions:
        kept: list[Op] = []
        for op in region.ops:
            if isinstance(op, Construct):
                _merge_fences(op)
            elif op.info is ops.BARRIER:
                while kept and kept[-1].info is ops.FENCE:
                    op.imm |= kept.pop().imm
            elif op.info is ops.FENCE and kept and kept[-1].info is ops.BARRIER:
                kept[-1].imm |= op.imm
                continue
            kept.append(op)
        region.ops = kept


def _spec_constants(p: MslPrinter) -> list[str]:
    sizing = document.sizing_constants(p.module)
    lines: list[str] = []
    by_id: dict[int, SpecConstant] = {}
    for constant in p.module.spec_constants:
        if constant in sizing:
            document.warn_of_fixed_constant(p, constant)
            lines += document.constant_by_macro(p, constant, "constant ")
            continue
        declaration, default = document.constant_parts(p, constant)
        chosen = document.first_with_id(p, constant, by_id)
        if not chosen:
            type, given = declaration.partition(" ")[0], p.names.claim(f"{p.roots[constant]}_given")
            lines.append(f"constant {type} {given} [[function_constant({constant.spec_id})]];")
            chosen = f"is_function_constant_defined({given}) ? {given} : {default}"
        lines.append(f"constant {declaration} = {chosen};")
    return lines


class _Interface:
    """Builtin inputs are parameters. The other varyings are members of two structs."""

    def __init__(self, p: MslPrinter, entry: str) -> None:
        self.printer = p
        self.structs: list[list[str]] = []
        self.parameters: list[str] = []
        self.result = "void"
        self.output = ""
        used = used_variables(p.module)
        inputs = varyings.varyings_in(p.module, m.INPUT)
        located = [variable for variable in inputs if not varying_of(variable).builtin]
        if located:
            self.parameters.append(" ".join(self._struct(entry, "in", located)) + " [[stage_in]]")
        for variable in inputs:
            if variable in used and variable not in located:
                name = p.roots[variable] = p.names.claim(varyings.plain_name(variable))
                self.parameters.append(self._declaration(variable, name))
        outputs = varyings.varyings_in(p.module, m.OUTPUT)
        if outputs:
            self.result, self.output = self._struct(entry, "out", outputs)

    def _struct(self, entry: str, direction: str, variables: list[Variable]) -> tuple[str, str]:
        p, scope = self.printer, Names(self.printer.names.reserved)
        type, instance = p.names.claim(f"{entry}_{direction}"), p.names.claim(direction)
        names = [scope.claim(varyings.plain_name(variable)) for variable in variables]
        p.roots.update({x: f"{instance}.{names[n]}" for n, x in enumerate(variables)})
        members = [self._declaration(x, names[n]) for n, x in enumerate(variables)]
        is_vertex = p.module.stage == m.VERTEX and direction == "out"
        if is_vertex and not varyings.with_builtin(p.module, m.OUTPUT, "position"):
            members.append(f"float4 {scope.claim('position')} [[position]]")  # Metal insists
        self.structs.append(document.struct_lines(f"struct {type}", members))
        return type, instance

    def _declaration(self, variable: Variable, name: str) -> str:
        p, varying = self.printer, varying_of(variable)
        p.location = variable.location
        builtin, content = varying.builtin, variable.content
        if not builtin:
            return f"{p.declaration(content, name)} [[{self._attribute(variable)}]]"
        if builtin not in ATTRIBUTES or (variable.space == m.INPUT and builtin == "clip_distance"):
            raise p.unsupported(f"the builtin '{builtin}'")
        if isinstance(content, ArrayType):
            return f"float {name} [[{ATTRIBUTES[builtin]}]] [{p.length_text(content)}]"
        varyings.set_sign(variable, False)
        attribute = ATTRIBUTES[builtin]
        if builtin == "position" and varying.qualifiers & m.INVARIANT:
            attribute += ", invariant"
        elif builtin == "barycentrics" and varying.qualifiers & m.NO_PERSPECTIVE:
            attribute += ", center_no_perspective"
        return f"{p.declaration(variable.content, name)} [[{attribute}]]"

    def _attribute(self, variable: Variable) -> str:
        module, varying = self.printer.module, varying_of(variable)
        location, qualifiers = varying.location, varyings.qualifiers_of(module, variable)
        if not varyings.is_interpolated(module, variable):
            if varying.component:
                raise self.printer.unsupported("an attribute or a target with a component number")
            if module.stage == m.VERTEX:
                return f"attribute({location})"
            return f"color({location})" + (", index(1)" if varying.blend_index else "")
        user = f"user(locn{location}{f'_{varying.component}' if varying.component else ''})"
        if module.stage == m.VERTEX or not qualifiers & ~m.INVARIANT:
            return user
        if qualifiers & m.FLAT:
            return f"{user}, flat"
        where = "centroid" if qualifiers & m.CENTROID else "center"
        where = "sample" if qualifiers & m.PER_SAMPLE else where
        return f"{user}, {where}_{'no_' if qualifiers & m.NO_PERSPECTIVE else ''}perspective"
