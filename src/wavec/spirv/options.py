"""What the SPIR-V writer is told besides its module."""

from __future__ import annotations


class SpirvOptions:
    """The target environment, and what to write besides the code."""

    def __init__(self) -> None:
        self.vulkan_version = (1, 1)
        self.spirv_version = (0, 0)  # (0, 0): the newest that the Vulkan version requires
        # Declare MaximallyReconvergesKHR if the module has wave operations.
        self.maximal_reconvergence = True
        # Without that declaration, warn of a wave operation whose lanes depend on it.
        self.warn_of_reconvergence = True
        # -fspv-extension: the only extensions allowed, or None for any. "KHR" means all SPV_KHR_*.
        self.allowed_extensions: list[str] | None = None
        self.vulkan_memory_model = False
        self.debug_lines = False  # OpString and OpLine
        self.reflect = False  # -fspv-reflect: semantics, HLSL type names and counter buffers
        self.entry_name = ""  # of OpEntryPoint; "" keeps the source's
        self.hlsl_names = True  # name types and varyings as DXC does; otherwise as the source did
        self.preserve_bindings = False  # keep resources that nothing uses
        self.preserve_interface = False  # keep stage inputs that nothing uses
        # Declare no arithmetic on an 8-bit or 16-bit type that is only stored and converted.
        self.storage_only_types = False
        self.max_id = 0x3FFFFF  # the largest id bound, from SPIR-V's universal limits
