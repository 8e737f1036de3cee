"""Declares a GLSL shader's inputs and outputs, and names its builtins."""

from __future__ import annotations

from typing import Final

from wavec.ir import module as m
from wavec.ir.access import used_variables
from wavec.ir.layout import scalar_types
from wavec.ir.module import Variable
from wavec.shading.glsl.writing.target import Target
from wavec.shading.glsl.writing.vocabulary import BUILTINS, NEVER
from wavec.shading.printing.varyings import (
    is_interpolated,
    plain_name,
    qualifiers_of,
    set_sign,
    varying_of,
)

_QUALIFIERS: Final = {
    m.FLAT: "flat ", m.NO_PERSPECTIVE: "noperspective ", m.CENTROID: "centroid ",
    m.PER_SAMPLE: "sample ",
}  # fmt: skip
_IN_OPENGL: Final = {"gl_VertexIndex": "gl_VertexID", "gl_InstanceIndex": "gl_InstanceID"}


def declare_varyings(p: Target) -> list[str]:
    used = used_variables(p.module)
    lines: list[str] = []
    for variable in p.module.variables:
        if variable.varying is None:
            continue
        p.location = variable.location
        if not variable.varying.builtin:
            lines.append(_varying(p, variable))
        elif variable in used:
            lines += _builtin(p, variable)
    return lines


def _varying(p: Target, variable: Variable) -> str:
    varying = varying_of(variable)
    direction = "in" if variable.space == m.INPUT else "out"
    interpolated = is_interpolated(p.module, variable)
    hint = plain_name(variable)
    if varying.semantic and interpolated:  # older OpenGL links stages by these names
        hint = f"{varying.semantic}{varying.semantic_index}"
    elif varying.semantic:
        hint = f"{direction}_{hint}"
    name = p.roots[variable] = p.names.claim(hint)
    layout = [f"location = {varying.location}"] if varying.location >= 0 else []
    if interpolated and not p.has_version(410, 310):
        layout = []
    if varying.component:
        p.require_version(440, NEVER, "a varying with a component number")
        layout.append(f"component = {varying.component}")
    if varying.blend_index:
        p.extensions.update(["GL_EXT_blend_func_extended"] if p.es else [])
        layout.append(f"index = {varying.blend_index}")
    head = f"layout({', '.join(layout)}) " if layout else ""
    qualifiers = qualifiers_of(p.module, variable)
    if scalar_types(variable.content)[0].type.bits == 16:
        p.extensions.add("GL_EXT_shader_16bit_storage")
    if qualifiers & m.INVARIANT and direction == "out":
        head += "invariant "
    if qualifiers & m.NO_PERSPECTIVE and p.es:
        p.extensions.add("GL_NV_shader_noperspective_interpolation")
    if qualifiers & m.PER_SAMPLE:
        p.require_version(400, 320, "interpolation at each sample")
        qualifiers &= ~m.CENTROID
    for qualifier, word in _QUALIFIERS.items():
        head += word if qualifiers & qualifier else ""
    return f"{head}{direction} {p.declaration(variable.content, name)};"


def _builtin(p: Target, variable: Variable) -> list[str]:
    """Most need no declaration."""
    varying = varying_of(variable)
    builtin, is_input = varying.builtin, variable.space == m.INPUT
    name, signed, extension = BUILTINS[builtin]
    if builtin in ("layer", "viewport_index") and not is_input:
        extension = "GL_ARB_shader_viewport_layer_array"
    elif builtin == "sample_mask" and is_input:
        name = "gl_SampleMaskIn[0]"
    elif builtin == "shading_rate" and not is_input:
        name = "gl_PrimitiveShadingRateEXT"
    elif builtin == "barycentrics" and varying.qualifiers & m.NO_PERSPECTIVE:
        name = "gl_BaryCoordNoPerspEXT"
    elif builtin.endswith("_distance") and p.es:
        extension = "GL_EXT_clip_cull_distance"
    if name.startswith("gl_Sample") or builtin in ("layer", "primitive_id"):
        p.require_version(400, 320, f"'{name}'")
    p.extensions.update([extension] if extension else [])
    p.roots[variable] = name if p.vulkan else _IN_OPENGL.get(name, name)
    set_sign(variable, signed)
    if builtin.endswith("_distance"):
        return [f"{'in' if is_input else 'out'} {p.declaration(variable.content, name)};"]
    if builtin == "post_depth_coverage":
        return [f"layout(early_fragment_tests, {builtin}) in;"]
    if builtin.startswith("depth_") and p.has_version(420, NEVER):
        return [f"layout({builtin}) out float {name};"]
    return [f"invariant {name};"] if varying.qualifiers & m.INVARIANT and not is_input else []
