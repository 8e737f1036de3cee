"""Flags for what is written, which `wavec compile` and `Shader.compile` share."""

from __future__ import annotations

from typing import Final

from wavec.driver.compilation import DEFAULT_LEVEL, LEVELS, Compilation
from wavec.driver.flags import Arguments, Flag
from wavec.driver.flags.dxil import DXIL_FLAGS, apply_dxil_flags

OUTPUT_FLAGS: Final = [
    Flag("-O", "LEVEL", f"optimize: 0 to 3, or s for size; the default is {DEFAULT_LEVEL}"),
    Flag("-g", "", "write source lines into SPIR-V"),
    Flag("--no-maximal-reconvergence", "", "write SPIR-V for devices without that extension"),
    Flag("--mcpu -mcpu", "GPU", "the AMD GPU to write code for, such as gfx1030"),
    Flag("--wave-size", "N", "the lanes in a wave of AMDGPU code: 32, or 64"),
    *DXIL_FLAGS,
]


def apply_output_flags(arguments: Arguments, compilation: Compilation) -> None:
    compilation.level = arguments.choice("-O", LEVELS, DEFAULT_LEVEL)
    compilation.warn_about_divergence = compilation.diagnostics.show_warnings
    compilation.spirv.debug_lines = arguments.has("-g")
    compilation.spirv.maximal_reconvergence = not arguments.has("--no-maximal-reconvergence")
    compilation.text.maximal_reconvergence = compilation.spirv.maximal_reconvergence
    compilation.mcpu = arguments.value("--mcpu")
    compilation.wave_size = arguments.integer("--wave-size", 0, minimum=1)
    apply_dxil_flags(arguments, compilation.dxil)
