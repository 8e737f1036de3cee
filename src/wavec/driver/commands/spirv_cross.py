"""`wavec spirv-cross`: SPIR-V to GLSL, HLSL or MSL, with SPIRV-Cross's flags."""

from __future__ import annotations

from array import array
from typing import TYPE_CHECKING, Final

from wavec.cfg.guards import warn_of_exit_paths
from wavec.driver import status
from wavec.driver.compilation import Compilation
from wavec.driver.flags import Arguments, Flag, FlagTable, ignored, parse_choice, refused
from wavec.driver.formats import FORMATS, open_input
from wavec.driver.streams import STANDARD_STREAM, protect_inputs, write_output
from wavec.shading.printing.document import has_wave_operations
from wavec.support.diagnostics import UsageError

if TYPE_CHECKING:
    from wavec.ir.module import Module
    from wavec.shading.printing.options import TextOptions

_STAGES: Final = {"vert": "vertex", "frag": "pixel", "comp": "compute"}
_SHADER_MODELS: Final = ("50", "51", *[f"6{minor}" for minor in range(10)])
_ALWAYS: Final = "wavec always does this"

FLAGS: Final = FlagTable(
    "IN.spv [FLAGS]",
    [
        Flag("--output", "FILE", "where to write; the default is standard output"),
        Flag("--entry", "NAME", "the entry point, in a module with several"),
        Flag("--stage", "STAGE", "its stage, if names are shared: vert, frag or comp"),
        Flag("--rename-entry-point", "OLD NEW STAGE", "name the HLSL or MSL function"),
        Flag("--reflect", "", "describe the interface, in SPIRV-Cross's JSON"),
        Flag("--remove-unused-variables", "", "declare only the resources that the code uses"),
        Flag("--flip-vert-y", "", "negate the y of the position"),
        Flag("--fixup-clipspace", "", "convert the position's depth to or from OpenGL's range"),
        Flag("--version", "NUMBER", "of GLSL: 330 to 460, or 300 to 320 with --es"),
        Flag("--es", "", "write GLSL for OpenGL ES"),
        Flag("--no-es", "", "write desktop GLSL, which is the default"),
        Flag("--vulkan-semantics -V", "", "write GLSL for Vulkan, not for OpenGL"),
        Flag("--glsl-emit-push-constant-as-ubo", "", "in OpenGL, make them a uniform block"),
        Flag("--hlsl", "", "write HLSL"),
        Flag("--shader-model", "NUMBER", "50, which is the default, 51, or 60 to 69"),
        Flag("--hlsl-enable-16bit-types", "", "allow 16-bit types"),
        Flag("--hlsl-force-storage-buffer-as-uav", "", "even a buffer that is only read"),
        Flag("--msl", "", "write MSL"),
        Flag("--msl-version", "MMmmpp", "20100 or later; the default is 30100"),
        Flag("--msl-decoration-binding", "", "number resources by their bindings, not in order"),
        ignored("--hlsl-enable-compat", "", "a point size is always allowed"),
        ignored("--hlsl-preserve-structured-buffers", "", _ALWAYS),
        ignored("--combined-samplers-inherit-bindings", "", _ALWAYS),
        ignored("--msl-texture-buffer-native", "", _ALWAYS),
        ignored("--msl-force-native-arrays", "", _ALWAYS),
        ignored("--no-support-nonzero-baseinstance", "", _ALWAYS),
        ignored("--relax-nan-checks", "", _ALWAYS),
        ignored("--disable-storage-image-qualifier-deduction", "", _ALWAYS),
        ignored("--msl-ios", "", "the text is the same for every Apple system"),
        ignored("--force-temporary", "", "it changes only how the text looks"),
        ignored("--iterations", "COUNT", "it only repeats the work"),
        refused("--cpp", "", "wavec does not write C++"),
        refused("--dump-resources", "", "use --reflect"),
        refused("--flatten-ubo --glsl-emit-ubo-as-plain-uniforms", "", "blocks stay blocks"),
        refused("--msl-argument-buffers", "", "each resource is an argument of its own"),
        refused("--hlsl-auto-binding", "KIND", "each resource is given its register"),
        refused("--emit-line-directives", "", "wavec does not write #line"),
    ],
)


def run(arguments: Arguments) -> int:
    path = arguments.only_input()
    output = arguments.value("--output", STANDARD_STREAM)
    protect_inputs([path], [output])
    compilation = Compilation()
    compilation.level = "1"  # which keeps loops and branches as the source had them
    compilation.source.entry = arguments.value("--entry")
    compilation.source.stage = _STAGES.get(arguments.choice("--stage", _STAGES), "")
    _apply_flags(arguments, compilation.text)
    file = open_input(path, "spirv")
    module = compilation.read(file)
    compilation.text.maximal_reconvergence = _asks_for_reconvergence(file.data)
    if arguments.has("--reflect"):
        from wavec.driver.cross_reflection import describe

        write_output(output, describe(module))
        return status.DONE
    compilation.text.entry_name = _entry_name(arguments, module)
    compilation.optimize(module)
    language = arguments.last_of("--hlsl", "--msl").lstrip("-") or "glsl"
    is_unprotected = language == "glsl" and not compilation.text.maximal_reconvergence
    if is_unprotected and has_wave_operations(module):
        remedy = "declaring maximal reconvergence in the input"
        warn_of_exit_paths(module.entry.body, compilation.diagnostics, remedy)
    write_output(output, compilation.write(module, FORMATS[language]))
    return status.DONE


def _apply_flags(arguments: Arguments, options: TextOptions) -> None:
    options.keep_unused = not arguments.has("--remove-unused-variables")
    options.flip_y = arguments.has("--flip-vert-y")
    options.convert_depth = arguments.has("--fixup-clipspace")
    options.es = arguments.last_of("--es", "--no-es") == "--es"
    options.vulkan = arguments.has("--vulkan-semantics")
    options.glsl_version = arguments.integer("--version", 0, minimum=100)
    options.push_as_block = arguments.has("--glsl-emit-push-constant-as-ubo")
    model = arguments.choice("--shader-model", _SHADER_MODELS, "50")
    options.shader_model = int(model[0]), int(model[1])
    options.native_16bit = arguments.has("--hlsl-enable-16bit-types")
    options.storage_as_uav = arguments.has("--hlsl-force-storage-buffer-as-uav")
    version = arguments.integer("--msl-version", 30100, minimum=20100)
    options.msl_version = version // 10000, version // 100 % 100
    options.msl_keeps_bindings = arguments.has("--msl-decoration-binding")


def _asks_for_reconvergence(data: bytes) -> bool:
    """Whether a valid module, of either byte order, names that extension."""
    swapped = array("I", data)
    swapped.byteswap()
    return any(b"SPV_KHR_maximal_reconvergence\0" in each for each in (data, swapped.tobytes()))


def _entry_name(arguments: Arguments, module: Module) -> str:
    """SPIRV-Cross calls every HLSL entry point `main`."""
    for flag, values in reversed(arguments.given):
        if flag == "--rename-entry-point":
            old, new, stage = values
            stage = _STAGES[parse_choice(flag, stage, _STAGES)]
            if old == module.entry.name and stage == module.stage:
                if not (new.isascii() and new.isidentifier()):
                    raise UsageError(f"'{new}' cannot be the name of a function")
                return new
    return "main" if arguments.has("--hlsl") else ""
