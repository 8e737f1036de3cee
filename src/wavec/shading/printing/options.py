"""What the writers of shading languages are told besides their module."""

from __future__ import annotations


class TextOptions:
    """Zeros and empty strings leave a setting to the module."""

    def __init__(self) -> None:
        self.entry_name = ""
        self.from_vulkan = False  # the module's builtins have Vulkan's meanings
        self.keep_unused = True  # declare resources that nothing uses
        self.flip_y = False  # negate the y of a vertex's position
        self.convert_depth = False  # of a position: to -w..w for GLSL, and from it for the others
        # HLSL.
        self.shader_model = (0, 0)
        self.native_16bit = True
        self.storage_as_uav = False  # even a buffer that is only read
        # GLSL.
        self.glsl_version = 0
        self.es = False
        self.vulkan = True  # otherwise OpenGL
        self.push_as_block = False  # in OpenGL; otherwise push constants are a plain uniform
        self.maximal_reconvergence = True
        # MSL.
        self.msl_version = (3, 1)
        self.msl_keeps_bindings = True  # otherwise resources are numbered from 0, in order
