"""What each system-value semantic means, at each end of each stage."""

from __future__ import annotations

from typing import Final

from wavec.ir.module import COMPUTE, PIXEL, VERTEX

ARBITRARY: Final = ""  # an ordinary varying there, despite its name

_RASTERIZER: Final = {
    "SV_CLIPDISTANCE": "clip_distance",
    "SV_CULLDISTANCE": "cull_distance",
    "SV_RENDERTARGETARRAYINDEX": "layer",
    "SV_VIEWPORTARRAYINDEX": "viewport_index",
    "SV_SHADINGRATE": "shading_rate",
}

# (stage, whether it is an output) -> the semantic in upper case -> its builtin.
SYSTEM_VALUES: Final = {
    (COMPUTE, False): {
        "SV_DISPATCHTHREADID": "thread_id",
        "SV_GROUPID": "group_id",
        "SV_GROUPTHREADID": "local_id",
        "SV_GROUPINDEX": "local_index",
    },
    (VERTEX, False): {
        "SV_VERTEXID": "vertex_index",
        "SV_INSTANCEID": "instance_index",
        "SV_VIEWID": "view_index",
        "SV_STARTVERTEXLOCATION": "base_vertex",
        "SV_STARTINSTANCELOCATION": "base_instance",
        "SV_POSITION": ARBITRARY,
        "SV_CLIPDISTANCE": ARBITRARY,
        "SV_CULLDISTANCE": ARBITRARY,
        "SV_RENDERTARGETARRAYINDEX": ARBITRARY,
        "SV_VIEWPORTARRAYINDEX": ARBITRARY,
    },
    (VERTEX, True): _RASTERIZER | {"SV_POSITION": "position", "SV_INSTANCEID": ARBITRARY},
    (PIXEL, False): _RASTERIZER
    | {
        "SV_POSITION": "frag_coord",
        "SV_ISFRONTFACE": "front_facing",
        "SV_PRIMITIVEID": "primitive_id",
        "SV_SAMPLEINDEX": "sample_index",
        "SV_COVERAGE": "sample_mask",
        "SV_INNERCOVERAGE": "fully_covered",
        "SV_BARYCENTRICS": "barycentrics",
        "SV_VIEWID": "view_index",
        "SV_INSTANCEID": ARBITRARY,
    },
    (PIXEL, True): {
        "SV_TARGET": ARBITRARY,
        "SV_DEPTH": "depth",
        "SV_DEPTHGREATEREQUAL": "depth_greater",
        "SV_DEPTHLESSEQUAL": "depth_less",
        "SV_COVERAGE": "sample_mask",
        "SV_STENCILREF": "stencil_ref",
    },
}

# The arguments of `[[vk::builtin]]`.
VULKAN_BUILTINS: Final = {
    "PointSize": "point_size",
    "BaseVertex": "base_vertex",
    "BaseInstance": "base_instance",
    "DrawIndex": "draw_index",
    "DeviceIndex": "device_index",
}


def split_semantic(semantic: str) -> tuple[str, int]:
    name = semantic.rstrip("0123456789")
    return name, int(semantic[len(name) :][:9] or 0)
