"""What `#version`, `#extension` and `#pragma` choose, and the macros that follow from them."""

from __future__ import annotations

from typing import Final

from wavec.shading import tokens as tk
from wavec.shading.options import SourceOptions
from wavec.shading.preprocessor import Preprocessed, preprocess
from wavec.shading.tokens import Directive
from wavec.support.diagnostics import CompileError, Diagnostics, error_at
from wavec.support.source import Location, Source

_DESKTOP_VERSIONS: Final = ("140", "150", "330", "400", "410", "420", "430", "440", "450", "460")
VERSIONS: Final = (
    *_DESKTOP_VERSIONS,
    *[f"{number}core" for number in _DESKTOP_VERSIONS[1:]],
    "310es",
    "320es",
)

_TYPES: Final = "EXT_shader_explicit_arithmetic_types"
_INTRINSICS: Final = "EXT_spirv_intrinsics"  # so little of it is known that it has no macro
_SUBGROUP: Final = "KHR_shader_subgroup"
_SUBGROUP_PARTS: Final = "vote arithmetic ballot shuffle shuffle_relative clustered quad rotate"

# fmt: off

# Each extension without its `GL_`, and the features that it turns on. A message names the first
# extension that has the feature.
_FEATURES: Final = {
    **{f"{_TYPES}_int{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"{_TYPES}_float{bits}": f"float{bits}" for bits in (16, 32, 64)},
    _TYPES: "int8 int16 int32 int64 float16 float32 float64",
    "EXT_shader_8bit_storage": "int8", "EXT_shader_16bit_storage": "int16 float16",
    "AMD_gpu_shader_half_float": "float16", "AMD_gpu_shader_int16": "int16",
    "ARB_gpu_shader_int64": "int64", "EXT_shader_image_int64": "image_int64",
    f"{_SUBGROUP}_basic": "basic",
    **{f"EXT_shader_subgroup_extended_types_{kind}": kind
       for kind in ("int8", "int16", "int64", "float16")},
    **{f"{_SUBGROUP}_{part}": f"basic {part}" for part in _SUBGROUP_PARTS.split()},
    "NV_shader_subgroup_partitioned": "basic partitioned",
    "EXT_shader_quad_control": "quad_control basic vote",
    "ARB_shader_ballot": "wide_ballot", "ARB_shader_group_vote": "group_vote",
    "EXT_shader_atomic_int64": "atomic_int64", "NV_shader_atomic_int64": "atomic_int64",
    "EXT_shader_atomic_float": "atomic_float", "EXT_shader_atomic_float2": "atomic_float",
    "KHR_memory_scope_semantics": "scopes", "EXT_nonuniform_qualifier": "nonuniform",
    "EXT_demote_to_helper_invocation": "demote", "EXT_terminate_invocation": "terminate",
    "EXT_scalar_block_layout": "scalar_layout", "EXT_debug_printf": "printf",
    "EXT_null_initializer": "null_initializer", "EXT_integer_dot_product": "integer_dot",
    "EXT_control_flow_attributes": "attributes", "EXT_control_flow_attributes2": "attributes",
    "EXT_maximal_reconvergence": "attributes", "EXT_subgroup_uniform_control_flow": "attributes",
    "EXT_expect_assume": "expect", "EXT_shader_implicit_conversions": "conversions",
    "EXT_samplerless_texture_functions": "samplerless",
    "EXT_shader_image_load_formatted": "unformatted_loads",
    "ARB_sparse_texture2": "sparse", "ARB_sparse_texture_clamp": "lod_clamp",
    "EXT_fragment_shader_barycentric": "barycentrics",
    "NV_fragment_shader_barycentric": "barycentrics",
    "ARB_fragment_shader_interlock": "interlock",
    "EXT_multiview": "multiview", "EXT_device_group": "device_group",
    "EXT_fragment_shading_rate": "shading_rate", "ARB_shader_stencil_export": "stencil_export",
    "ARB_post_depth_coverage": "post_depth", "EXT_post_depth_coverage": "post_depth",
    "NV_conservative_raster_underestimation": "fully_covered",
    _INTRINSICS: "instructions",
}
# Those that are always on.
_GRANTED: Final = """
    GOOGLE_include_directive GOOGLE_cpp_style_line_directive ARB_shading_language_include
    KHR_vulkan_glsl ARB_separate_shader_objects ARB_shading_language_420pack ARB_compute_shader
    ARB_shader_storage_buffer_object ARB_uniform_buffer_object ARB_shader_image_load_store
    ARB_shader_image_size ARB_explicit_attrib_location ARB_explicit_uniform_location
    ARB_enhanced_layouts ARB_gpu_shader5 ARB_gpu_shader_fp64 ARB_vertex_attrib_64bit
    ARB_texture_gather ARB_texture_cube_map_array ARB_texture_multisample ARB_texture_query_lod
    ARB_texture_query_levels ARB_shader_texture_lod ARB_shader_texture_image_samples
    ARB_shader_bit_encoding ARB_shading_language_packing ARB_derivative_control ARB_sample_shading
    ARB_shader_draw_parameters ARB_shader_viewport_layer_array ARB_conservative_depth
    ARB_cull_distance ARB_draw_instanced ARB_fragment_coord_conventions
    EXT_texture_shadow_lod EXT_texture_array EXT_texture_buffer EXT_texture_cube_map_array
    EXT_gpu_shader5 EXT_shader_io_blocks EXT_shader_integer_mix EXT_blend_func_extended
    EXT_clip_cull_distance EXT_shader_non_constant_global_initializers EXT_shader_texture_lod
    EXT_frag_depth
    OES_texture_buffer OES_texture_cube_map_array OES_texture_3D OES_gpu_shader5
    OES_shader_io_blocks OES_shader_image_atomic OES_sample_variables OES_standard_derivatives
    OES_shader_multisample_interpolation OES_texture_storage_multisample_2d_array
    NV_compute_shader_derivatives KHR_compute_shader_derivatives
"""

# fmt: on

_EXTENSIONS: Final = _FEATURES | dict.fromkeys(_GRANTED.split(), "")
_MACROS: Final = [
    ("VULKAN", "100"),
    ("__wavec__", "1"),
    *[(f"GL_{name}", "1") for name in _EXTENSIONS if name != _INTRINSICS],
]
# How the names that extensions bring end.
_VENDORS: Final = ("AMD", "ARB", "ARM", "EXT", "INTEL", "KHR", "NV", "OES", "OVR", "QCOM")
_BEHAVIOURS: Final = ("require", "enable", "warn", "disable")


class Dialect:
    """An extension that is enabled anywhere holds for the whole source."""

    def __init__(self, options: SourceOptions, diagnostics: Diagnostics) -> None:
        self.version = ""  # one of VERSIONS
        self.is_es = False
        self._features: set[str] = set()
        self._lacking: list[str] = []  # the unsupported extensions that the source enables
        self._options = options
        self._diagnostics = diagnostics
        self._has_version_line = False

    def preprocess(self, source: Source) -> Preprocessed:
        forced = self._options.glsl_version
        macros = _MACROS + self._set_version(forced) if forced else _MACROS
        return preprocess(source, self._options, macros, self._diagnostics, self._obey)

    def has(self, feature: str) -> bool:
        return feature in self._features

    def require(self, feature: str, location: Location, what: str) -> None:
        """`feature` may be empty, or name several of which one is enough."""
        if not feature or feature in self._features:
            return
        wanted = feature.split()
        if self._features.isdisjoint(wanted):
            names = [name for name, given in _FEATURES.items() if wanted[0] in given.split()]
            raise error_at(location, f"{what} needs the extension GL_{names[0]}")

    def unknown(self, location: Location, name: str, message: str) -> CompileError:
        """The error for a name that nothing declares, unless it is that of an extension."""
        vendor = next((each for each in _VENDORS if name.endswith(each)), "")
        suspects = [each for each in self._lacking if each.startswith(f"GL_{vendor}_")]
        if suspects:
            message = f"'{name}' is not supported: wavec lacks {' and '.join(suspects)}"
        elif vendor and (name.startswith("gl_") or name[0].islower()):
            message = f"'{name}' is not declared, or is a built-in that is not supported"
        elif self._lacking:
            message += f", unless it is of {' or '.join(self._lacking)}, which wavec lacks"
        return error_at(location, message)

    def _obey(self, line: Directive) -> list[tuple[str, str]]:
        if line.text == "extension":
            self._extension(line)
            return []
        if self._has_version_line:
            raise error_at(line, "a shader has only one #version")
        self._has_version_line = True
        if self.version:
            return []
        version = "".join([token.text for token in line.operands])
        if version not in VERSIONS:
            message = f"#version {tk.spell(line.operands)} is not supported"
            raise error_at(line, f"{message}: Vulkan takes 140 to 460, 310 es and 320 es")
        return self._set_version(version)

    def _set_version(self, version: str) -> list[tuple[str, str]]:
        self.version = version
        self.is_es = version.endswith("es")
        if not self.is_es:
            self._features.update(("conversions", "double"))
        profile = "GL_ES" if self.is_es else "GL_core_profile"
        return [("__VERSION__", version[:3]), (profile, "1"), ("GL_FRAGMENT_PRECISION_HIGH", "1")]

    def _extension(self, line: Directive) -> None:
        words = [token.text for token in line.operands]
        if len(words) != 3 or words[1] != ":" or words[2] not in _BEHAVIOURS:
            raise error_at(line, "expected '#extension name : require', or enable, warn or disable")
        name, _, behaviour = words
        if name == "all" and behaviour in ("require", "enable"):
            raise error_at(line, f"'all' cannot have the behaviour '{behaviour}'")
        if name == "all" or behaviour == "disable":
            return
        features = _EXTENSIONS.get(name[3:]) if name.startswith("GL_") else None
        if features is not None:
            self._features.update(features.split())
        elif behaviour == "require":
            raise error_at(line.operands[0], f"the extension {name} is not supported")
        else:
            self._lacking.append(name)
            self._diagnostics.warning(line.operands[0], f"the extension {name} is not supported")
