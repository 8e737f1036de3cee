"""The words of `[RootSignature]`, and the numbers that an RTS0 part holds for them."""

from __future__ import annotations

from typing import Final

from wavec.llvm.dxil import enums

VERSION_1_1: Final = 2
TABLE: Final = 0
PARAMETERS: Final = {"rootconstants": 1, "cbv": 2, "srv": 3, "uav": 4}
RANGES: Final = {"srv": enums.SRV, "uav": enums.UAV, "cbv": enums.CBV, "sampler": enums.SAMPLERS}


def _keywords(prefix: str, names: str, first: int = 0) -> dict[str, int]:
    return {prefix + name: first + number for number, name in enumerate(names.split())}


ROOT_FLAGS: Final = {
    name: 1 << bit
    for name, bit in _keywords(
        "",
        "allow_input_assembler_input_layout deny_vertex_shader_root_access"
        " deny_hull_shader_root_access deny_domain_shader_root_access"
        " deny_geometry_shader_root_access deny_pixel_shader_root_access allow_stream_output"
        " local_root_signature deny_amplification_shader_root_access deny_mesh_shader_root_access"
        " cbv_srv_uav_heap_directly_indexed sampler_heap_directly_indexed",
    ).items()
}
DATA_FLAGS: Final = {"data_volatile": 2, "data_static_while_set_at_execute": 4, "data_static": 8}
RANGE_FLAGS: Final = DATA_FLAGS | {
    "descriptors_volatile": 1,
    "descriptors_static_keeping_buffer_bounds_checks": 0x10000,
}
VISIBILITIES: Final = _keywords(
    "shader_visibility_", "all vertex hull domain geometry pixel amplification mesh"
)
ADDRESS_MODES: Final = _keywords("texture_address_", "wrap mirror clamp border mirror_once", 1)
COMPARISONS: Final = _keywords(
    "comparison_", "none never less equal less_equal greater not_equal greater_equal always"
)
BORDERS: Final = _keywords(
    "static_border_color_",
    "transparent_black opaque_black opaque_white opaque_black_uint opaque_white_uint",
)
FILTERS: Final = {
    f"filter_{reduction}{name}": 0x80 * position + code
    for position, reduction in enumerate(["", "comparison_", "minimum_", "maximum_"])
    for name, code in (
        ("min_mag_mip_point", 0x00), ("min_mag_point_mip_linear", 0x01),
        ("min_point_mag_linear_mip_point", 0x04), ("min_point_mag_mip_linear", 0x05),
        ("min_linear_mag_mip_point", 0x10), ("min_linear_mag_point_mip_linear", 0x11),
        ("min_mag_linear_mip_point", 0x14), ("min_mag_mip_linear", 0x15), ("anisotropic", 0x55),
    )
}  # fmt: skip
