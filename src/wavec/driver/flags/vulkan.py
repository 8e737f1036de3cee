"""dxc's `-fvk-*` and `-fspv-*` flags."""

from __future__ import annotations

from typing import Final

from wavec.driver.flags import Arguments, Flag, parse_choice, parse_integer, under
from wavec.shading.options import ALL_SPACES, LAYOUT_DX, LAYOUT_GL, LAYOUT_SCALAR, VulkanOptions
from wavec.spirv.options import SpirvOptions
from wavec.support.diagnostics import UsageError

# The Vulkan version of each target environment, and its SPIR-V version if that is not the usual.
_ENVIRONMENTS: Final = {
    "vulkan1.0": ((1, 0), (0, 0)),
    "vulkan1.1": ((1, 1), (0, 0)),
    "vulkan1.1spirv1.4": ((1, 1), (1, 4)),
    "vulkan1.2": ((1, 2), (0, 0)),
    "vulkan1.3": ((1, 3), (0, 0)),
}
_LAYOUTS: Final = {
    "-fvk-use-gl-layout": LAYOUT_GL,
    "-fvk-use-dx-layout": LAYOUT_DX,
    "-fvk-use-scalar-layout": LAYOUT_SCALAR,
}
_SHIFTS: Final = {f"-fvk-{kind}-shift": kind for kind in "btsu"}
_LARGEST_WORD: Final = 0xFFFFFFFF

VULKAN_FLAGS: Final = under(
    "Vulkan, as for dxc",
    Flag("-fspv-target-env", "ENV", f"{', '.join(_ENVIRONMENTS)}; the default is vulkan1.1"),
    Flag("-fvk-use-gl-layout", "", "lay buffers out by strict std140 and std430"),
    Flag("-fvk-use-dx-layout", "", "lay buffers out as Direct3D does"),
    Flag("-fvk-use-scalar-layout", "", "lay buffers out by the scalar rules"),
    *(
        Flag(name, "SHIFT SPACE", f"add to the bindings of {kind} registers in a space, or `all`")
        for name, kind in _SHIFTS.items()
    ),
    Flag("-fvk-auto-shift-bindings", "", "shift resources that name no register too"),
    Flag("-fvk-bind-register -vkbr", "REGISTER SPACE BINDING SET", "bind one register"),
    Flag("-fvk-bind-globals", "BINDING SET", "bind the `$Globals` constant buffer"),
    Flag("-fvk-bind-resource-heap", "BINDING SET", "bind `ResourceDescriptorHeap`"),
    Flag("-fvk-bind-sampler-heap", "BINDING SET", "bind `SamplerDescriptorHeap`"),
    Flag("-fvk-bind-counter-heap", "BINDING SET", "bind the counters of buffers from the heap"),
    Flag("-fvk-invert-y", "", "negate the y of a vertex shader's SV_Position"),
    Flag("-fvk-use-dx-position-w", "", "take the reciprocal of a pixel shader's SV_Position.w"),
    Flag("-fvk-support-nonzero-base-instance", "", "count SV_InstanceID from the first instance"),
    Flag("-fvk-support-nonzero-base-vertex", "", "count SV_VertexID from the first vertex"),
    Flag("-fvk-stage-io-order", "ORDER", "assign locations in `decl` (default) or `alpha` order"),
    Flag("-fspv-use-legacy-buffer-matrix-order", "", "load matrices from raw buffers by rows"),
    Flag("-fspv-flatten-resource-arrays", "", "give each element of a resource array a binding"),
    Flag("-fspv-enable-maximal-reconvergence", "", "declare maximal reconvergence"),
    Flag("-fspv-use-vulkan-memory-model", "", "use the Vulkan memory model"),
    Flag(
        "-fspv-extension", "NAME", "allow only the extensions so named; `KHR` is all of Khronos's"
    ),
    Flag("-fspv-entrypoint-name", "NAME", "the entry point's name in the module"),
    Flag("-fspv-reflect", "", "write semantics and HLSL type names for reflection"),
    Flag("-fspv-preserve-bindings", "", "keep resources that nothing uses"),
    Flag("-fspv-preserve-interface", "", "keep stage inputs that nothing uses"),
    Flag("-fspv-max-id", "N", "fail if the module needs more ids"),
)


def apply_vulkan_flags(arguments: Arguments, source: VulkanOptions, output: SpirvOptions) -> None:
    environment = arguments.choice("-fspv-target-env", _ENVIRONMENTS, "vulkan1.1")
    output.vulkan_version, output.spirv_version = _ENVIRONMENTS[environment]
    if arguments.has("-fspv-extension"):
        output.allowed_extensions = arguments.values("-fspv-extension")
    output.vulkan_memory_model = arguments.has("-fspv-use-vulkan-memory-model")
    output.entry_name = arguments.value("-fspv-entrypoint-name")
    output.reflect = arguments.has("-fspv-reflect")
    output.preserve_bindings = arguments.has("-fspv-preserve-bindings")
    output.preserve_interface = arguments.has("-fspv-preserve-interface")
    output.max_id = arguments.integer("-fspv-max-id", output.max_id, minimum=1)

    source.version = output.vulkan_version
    layouts = [name for name in _LAYOUTS if arguments.has(name)]
    if len(layouts) > 1:
        raise UsageError(f"{layouts[0]} and {layouts[1]} exclude each other")
    if layouts:
        source.layout = _LAYOUTS[layouts[0]]
    source.auto_shift_bindings = arguments.has("-fvk-auto-shift-bindings")
    source.invert_y = arguments.has("-fvk-invert-y")
    source.use_dx_position_w = arguments.has("-fvk-use-dx-position-w")
    source.nonzero_base_instance = arguments.has("-fvk-support-nonzero-base-instance")
    source.nonzero_base_vertex = arguments.has("-fvk-support-nonzero-base-vertex")
    order = arguments.choice("-fvk-stage-io-order", ("decl", "alpha"))
    source.alphabetical_stage_io = order == "alpha"
    source.legacy_buffer_matrix_order = arguments.has("-fspv-use-legacy-buffer-matrix-order")
    source.flatten_resource_arrays = arguments.has("-fspv-flatten-resource-arrays")
    _apply_bindings(arguments, source)


def _apply_bindings(arguments: Arguments, source: VulkanOptions) -> None:
    for name, values in arguments.given:
        if name in _SHIFTS:
            space = ALL_SPACES if values[1].lower() == "all" else _word(name, values[1])
            source.shifts[_SHIFTS[name], space] = _word(name, values[0])
        elif name == "-fvk-bind-register":
            kind = parse_choice(f"the register of {name}", values[0][:1].lower(), "btsu")
            register = (kind, _word(name, values[0][1:]), _word(name, values[1]))
            source.bound_registers[register] = _set_and_binding(name, values[2:])
        elif name == "-fvk-bind-globals":
            source.globals_binding = _set_and_binding(name, values)
        elif name == "-fvk-bind-resource-heap":
            source.resource_heap_binding = _set_and_binding(name, values)
        elif name == "-fvk-bind-sampler-heap":
            source.sampler_heap_binding = _set_and_binding(name, values)
        elif name == "-fvk-bind-counter-heap":
            source.counter_heap_binding = _set_and_binding(name, values)
    if source.shifts and source.bound_registers:
        raise UsageError("-fvk-bind-register and the -fvk-*-shift flags exclude each other")


def _set_and_binding(name: str, values: list[str]) -> tuple[int, int]:
    binding, descriptor_set = values
    return _word(name, descriptor_set), _word(name, binding)


def _word(name: str, text: str) -> int:
    number = parse_integer(name, text)
    if number > _LARGEST_WORD:
        raise UsageError(f"{name} takes numbers of 32 bits, not {text}")
    return number
