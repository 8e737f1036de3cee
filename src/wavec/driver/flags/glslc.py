"""glslc's flags. docs/glsl.md has the same table."""

from __future__ import annotations

from typing import Final

from wavec.driver.flags import Flag, ignored, refused

_HLSL: Final = "for HLSL, use 'wavec dxc'"
_BASES: Final = " ".join(
    f"-f{kind}-binding-base"
    for kind in ("ubo", "cbuffer", "ssbo", "image", "sampler", "texture", "uav")
)

GLSLC_FLAGS: Final = [
    Flag("-o", "FILE", "where to write; `-` is standard output"),
    Flag("-c", "", "compile each input to NAME.spv, and not the only one to a.spv"),
    Flag("-S", "", "write SPIR-V assembly, by default to NAME.spvasm"),
    Flag("-E", "", "only preprocess, by default to standard output"),
    Flag(
        "-mfmt",
        "FORMAT",
        "write the words as bin (the default), c (a C initializer) or num (a list)",
    ),
    Flag("-D", "NAME[=VALUE]", "define a macro"),
    Flag("-I", "FOLDER", "look for includes here too"),
    Flag("-std", "VERSION", "override `#version`, as in 450core or 310es"),
    Flag(
        "-fshader-stage",
        "STAGE",
        "the stage of the inputs that follow: compute, vertex or fragment",
    ),
    Flag("-x", "LANGUAGE", "the language of the inputs: glsl"),
    Flag("--target-env", "NAME", "vulkan (1.0, the default), or vulkan1.0 to vulkan1.4"),
    Flag(
        "--target-spv",
        "VERSION",
        "spv1.0 to spv1.6; by default, the newest that the environment has",
    ),
    Flag("-O", "", "optimize for speed"),
    Flag("-Os", "", "optimize for size"),
    Flag(
        "-O0", "", "optimize only as far as SPIR-V needs, and keep unused resources (the default)"
    ),
    Flag("-g", "", "write source lines"),
    Flag("-fauto-bind-uniforms", "", "give the lowest free bindings to resources that name none"),
    Flag("-fauto-map-locations", "", "give free locations to inputs and outputs that name none"),
    Flag("-fpreserve-bindings", "", "keep resources that nothing uses"),
    Flag("-M -MM", "", "write only a rule for Make, by default to standard output"),
    Flag("-MD", "", "write a rule for Make too, by default to OUTPUT.d"),
    Flag("-MF", "FILE", "where to write that rule"),
    Flag("-MT", "TARGET", "the target of that rule"),
    Flag("-w", "", "print no warnings"),
    Flag("-Werror", "", "treat warnings as errors"),
    ignored("-fnan-clamp", "", "min, max and clamp always prefer the operand that is a number"),
    ignored("-fentry-point", "NAME", "it applies only to HLSL"),
    ignored(
        "-fhlsl-16bit-types -fhlsl-iomap -fhlsl_functionality1 -fhlsl-functionality1",
        "",
        "they apply only to HLSL",
    ),
    refused("-fresource-set-binding", "", _HLSL),
    refused(_BASES, "", "name the bindings in the source"),
    refused("-fhlsl-offsets", "", "use the scalar layout, or 'layout(offset = N)'"),
    refused("-finvert-y", "", "negate gl_Position.y in the source, or flip the viewport"),
    refused("-fauto-combined-image-sampler", "", "declare combined samplers in the source"),
    refused("-flimit -flimit-file --show-limits", "[=LIMITS]", "the limits are fixed"),
]
