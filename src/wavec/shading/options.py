"""What a front end is told besides its source: dxc's and glslc's source flags."""

from __future__ import annotations

from typing import Final

from wavec.support.file_system import Files

# Rules for laying out buffers when the target is Vulkan.
LAYOUT_DEFAULT: Final = "default"  # DXC's: std140 and std430, with vectors aligned as scalars
LAYOUT_GL: Final = "gl"  # -fvk-use-gl-layout
LAYOUT_DX: Final = "dx"  # -fvk-use-dx-layout; Direct3D targets always use it
LAYOUT_SCALAR: Final = "scalar"  # -fvk-use-scalar-layout

ALL_SPACES: Final = -1
HLSL_202X: Final = 2029


class VulkanOptions:
    """dxc's `-fvk-*` and `-fspv-*` flags, as far as they change what a source means."""

    def __init__(self) -> None:
        self.version = (1, 1)
        self.layout = LAYOUT_DEFAULT
        # -fvk-b-shift and its kin: (register class, space or ALL_SPACES) -> shift.
        self.shifts: dict[tuple[str, int], int] = {}
        self.auto_shift_bindings = False
        # -fvk-bind-register: (register class, number, space) -> (set, binding).
        self.bound_registers: dict[tuple[str, int, int], tuple[int, int]] = {}
        # -fvk-bind-globals and -fvk-bind-*-heap, as (set, binding).
        self.globals_binding: tuple[int, int] | None = None
        self.resource_heap_binding: tuple[int, int] | None = None
        self.sampler_heap_binding: tuple[int, int] | None = None
        self.counter_heap_binding: tuple[int, int] | None = None
        self.invert_y = False
        self.use_dx_position_w = False
        self.nonzero_base_instance = False
        self.nonzero_base_vertex = False
        self.alphabetical_stage_io = False  # -fvk-stage-io-order=alpha
        self.legacy_buffer_matrix_order = False
        self.flatten_resource_arrays = False


class SourceOptions:
    """Empty strings and zeros mean that the front end infers the setting."""

    def __init__(self) -> None:
        self.stage = ""  # one of `wavec.ir.module.STAGES`
        self.shader_model = (0, 0)
        self.entry = ""
        self.defines: list[tuple[str, str]] = []
        self.undefines: list[str] = []
        self.include_folders: list[str] = []
        self.files = Files()
        self.hlsl_version = 2021  # 2016, 2017, 2018, 2021 or HLSL_202X
        self.enable_16bit_types = False
        self.row_major = False  # -Zpr
        self.strict_floats = False  # -Gis: every float operation is `precise`
        self.auto_binding_space = 0
        self.for_checking = False  # see `ShaderBuilder.keep_doubts`
        self.root_signature_macro = ""  # -rootsig-define
        # Whether the source is read for Vulkan (-spirv): this defines `__spirv__`, and picks
        # the buffer layouts and the meaning of `[[vk::...]]`.
        self.for_vulkan = False
        self.vulkan = VulkanOptions()
        # GLSL only.
        self.glsl_version = ""  # -std, such as "450core"
        self.auto_bind_uniforms = True  # or else every resource must name its binding
        self.auto_map_locations = True
