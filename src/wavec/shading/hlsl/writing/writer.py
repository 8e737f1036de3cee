"""Writes a module as HLSL that both dxc and, at shader model 5, fxc can read."""

from __future__ import annotations

from typing import Final

from wavec.ir import module as m
from wavec.ir.access import used_variables
from wavec.ir.layout import BOOLEAN, UNSIGNED, Member, ScalarType
from wavec.ir.module import Module, Variable
from wavec.ir.types import BOOL, I32
from wavec.shading.hlsl.writing.legalize import legalize_for_hlsl
from wavec.shading.hlsl.writing.printer import HlslPrinter
from wavec.shading.hlsl.writing.resources import (
    declare_resources,
    macro_definitions,
    vulkan_attribute,
)
from wavec.shading.hlsl.writing.vocabulary import SEMANTICS
from wavec.shading.printing import document, varyings
from wavec.shading.printing.control import write_body
from wavec.shading.printing.names import Names, identifier
from wavec.shading.printing.options import TextOptions
from wavec.shading.printing.syntax import quoted
from wavec.shading.printing.varyings import varying_of
from wavec.support.diagnostics import Diagnostics

_QUALIFIERS: Final = {
    m.FLAT: "nointerpolation ", m.NO_PERSPECTIVE: "noperspective ", m.CENTROID: "centroid ",
    m.PER_SAMPLE: "sample ",
}  # fmt: skip


def write_hlsl(module: Module, options: TextOptions, diagnostics: Diagnostics) -> str:
    p = HlslPrinter(module, options, diagnostics)
    if not options.keep_unused:
        document.drop_unused_resources(module)
    layouts = legalize_for_hlsl(p)
    entry = p.names.claim(options.entry_name or module.entry.name)
    document.name_globals(p)
    constants = _spec_constants(p)
    resources = declare_resources(p, layouts)
    tables = document.own_memory(p, m.CONSTANT, "static const ")
    tables += document.own_memory(p, m.GROUP, "groupshared ")
    interface = _Interface(p)
    prologue = interface.prologue + document.own_memory(p, m.PRIVATE, "")
    body = write_body(p, prologue, interface.output)
    head = document.signature_lines(f"{interface.result} {entry}", interface.parameters)
    function = [*_attributes(p), *head, *body, "}"]
    return document.joined([
        macro_definitions(p), *constants, *p.struct_definitions, *resources, tables,
        *interface.structs, *p.helpers.values(), function,
    ])  # fmt: skip


def _spec_constants(p: HlslPrinter) -> list[list[str]]:
    sizing = document.sizing_constants(p.module)
    sections: list[list[str]] = []
    for constant in p.module.spec_constants:
        lines = document.constant_by_macro(p, constant, "static const ")
        if constant in sizing:
            document.warn_of_fixed_constant(p, constant)
        else:
            declaration, default = document.constant_parts(p, constant)
            settable = f"[[vk::constant_id({constant.spec_id})]] const {declaration} = {default};"
            lines = ["#ifdef __spirv__", settable, "#else", *lines, "#endif"]
        sections.append(lines)
    return sections


def _attributes(p: HlslPrinter) -> list[str]:
    module = p.module
    lines: list[str] = []
    if module.root_signature and p.model > (5, 0):
        lines.append(f"[RootSignature({quoted(module.root_signature)})]")
    if module.wave_sizes:
        p.require_model((6, 6) if len(module.wave_sizes) == 1 else (6, 8), "'WaveSize'")
        lines.append(f"[WaveSize({', '.join([str(size) for size in module.wave_sizes])})]")
    if module.helpers_in_waves:
        lines.append("[WaveOpsIncludeHelperLanes]")
    if module.early_depth:
        lines.append("[earlydepthstencil]")
    if module.stage == m.COMPUTE:
        lines.append(f"[numthreads({', '.join([p.index(x) for x in module.group_size])})]")
    return lines


class _Interface:
    """A compute shader's inputs are parameters. Other stages take and return a struct."""

    def __init__(self, p: HlslPrinter) -> None:
        self.printer = p
        self.structs: list[list[str]] = []
        self.parameters: list[str] = []
        self.prologue: list[str] = []
        self.result = "void"
        self.output = ""
        module = p.module
        used = used_variables(module)
        inputs = [
            x
            for x in varyings.varyings_in(module, m.INPUT)
            if x in used or varying_of(x).builtin in ("", "sample_index", "frag_coord")
        ]
        outputs = varyings.varyings_in(module, m.OUTPUT)
        if module.stage == m.COMPUTE:
            for variable in inputs:
                name = p.roots[variable] = p.names.claim(varyings.plain_name(variable))
                self.parameters.append(self._declaration(variable, name))
        elif inputs:
            self.parameters.append(" ".join(self._struct("Input", inputs)))
        if outputs:
            self.result, self.output = self._struct("Output", outputs)
            self.prologue.append(f"{self.result} {self.output};")
        for variable in varyings.with_builtin(module, m.INPUT, "frag_coord"):
            if p.options.from_vulkan and varyings.reads_component(module, variable, 3):
                w = f"{p.roots[variable]}.w"
                self.prologue += ["#ifndef __spirv__", f"{w} = 1.0f / {w};", "#endif"]

    def _struct(self, hint: str, variables: list[Variable]) -> tuple[str, str]:
        """Returns the names of the type and of its variable."""
        p = self.printer
        type, instance = p.names.claim(hint), p.names.claim(hint.lower())
        scope = Names(p.names.reserved)
        members: list[str] = []
        for variable in sorted(variables, key=self._signature_order):
            name = scope.claim(varyings.plain_name(variable))
            p.roots[variable] = f"{instance}.{name}"
            if varying_of(variable).builtin == "fully_covered":  # which HLSL has as a number
                variable.content = ScalarType(I32, UNSIGNED)
                p.declared[variable] = ScalarType(BOOL, BOOLEAN)
                p.roots[variable] = f"({instance}.{name} != 0u)"
            members.append(self._declaration(variable, name))
        self.structs.append(document.struct_lines(f"struct {type}", members))
        return type, instance

    def _signature_order(self, variable: Variable) -> int:
        """Direct3D links stages by position too. Vulkan's locations say what that must be."""
        location = varying_of(variable).location
        if not self.printer.options.from_vulkan:
            return 0
        return location if location >= 0 else 1 << 30

    def _declaration(self, variable: Variable, name: str) -> str:
        p, varying = self.printer, varying_of(variable)
        p.location = variable.location
        head = ""
        if varying.builtin:
            varyings.set_sign(variable, False)
        if varying.builtin == "point_size":  # which Direct3D has no use for
            head = vulkan_attribute(p, "builtin", '"PointSize"')
        elif not varying.builtin and varying.location >= 0:
            head = vulkan_attribute(p, "location", str(varying.location))
            if varying.blend_index:
                head += vulkan_attribute(p, "index", str(varying.blend_index))
        if varying.component:
            raise p.unsupported("a varying with a component number")
        if p.module.stage != m.COMPUTE:
            qualifiers = varyings.qualifiers_of(p.module, variable)
            head += "".join([word for bit, word in _QUALIFIERS.items() if qualifiers & bit])
        if varying.qualifiers & m.INVARIANT:
            head += "precise "
        declaration = p.member_declaration(Member(name, variable.content), name)
        return f"{head}{declaration} : {self._semantic(variable)}"

    def _semantic(self, variable: Variable) -> str:
        p, varying = self.printer, varying_of(variable)
        builtin = varying.builtin
        if builtin == "point_size":
            return "PSIZE"
        if builtin and builtin not in SEMANTICS:
            raise p.unsupported(f"the builtin '{builtin}'")
        if builtin:
            numbered = builtin.endswith("_distance")
            return SEMANTICS[builtin] + (str(varying.semantic_index) if numbered else "")
        if p.module.stage == m.PIXEL and variable.space == m.OUTPUT:
            return f"SV_Target{varying.location + varying.blend_index}"
        if not identifier(varying.semantic):
            return f"TEXCOORD{varying.location}"
        return f"{identifier(varying.semantic)}{varying.semantic_index or ''}"
