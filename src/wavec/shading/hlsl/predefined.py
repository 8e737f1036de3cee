"""The macros that DXC defines before it reads a source."""

from __future__ import annotations

from typing import Final

from wavec.shading.options import SourceOptions

# In the order of DXIL's shader kinds, which are the macros' values.
_STAGES: Final = ("pixel", "vertex", "geometry", "hull", "domain", "compute", "library")
_MESH_STAGES: Final = (("mesh", 13), ("amplification", 14))
_STAGE_NUMBERS: Final = {stage: n for n, stage in enumerate(_STAGES)} | dict(_MESH_STAGES)
_CONSTANT: Final = [
    ("__hlsl_dx_compiler", "1"),
    ("__DXC_VERSION_MAJOR", "1"),
    ("__DXC_VERSION_MINOR", "8"),
    ("__DXC_VERSION_RELEASE", "2505"),
    ("__DXC_VERSION_COMMITS", "0"),
    ("__wavec__", "1"),
    *[(f"__SHADER_STAGE_{stage.upper()}", str(n)) for stage, n in _STAGE_NUMBERS.items()],
]
_NEWEST_SHADER_MODEL: Final = (6, 8)
_SPIRV_MINOR_OF_VULKAN: Final = {(1, 0): 0, (1, 1): 3, (1, 2): 5}


def predefined_macros(options: SourceOptions) -> list[tuple[str, str]]:
    """With no profile, a source sees the newest shader model and the library stage."""
    major, minor = options.shader_model if options.shader_model[0] else _NEWEST_SHADER_MODEL
    macros = [
        *_CONSTANT,
        ("__HLSL_VERSION", str(options.hlsl_version)),
        ("__SHADER_TARGET_STAGE", str(_STAGE_NUMBERS[options.stage or "library"])),
        ("__SHADER_TARGET_MAJOR", str(major)),
        ("__SHADER_TARGET_MINOR", str(minor)),
    ]
    if options.enable_16bit_types:
        macros.append(("__HLSL_ENABLE_16_BIT", "1"))
    if options.for_vulkan:
        macros += [
            ("__spirv__", "1"),
            ("__SPIRV_MAJOR_VERSION__", "1"),
            ("__SPIRV_MINOR_VERSION__", str(_SPIRV_MINOR_OF_VULKAN.get(options.vulkan.version, 6))),
        ]
    return macros
