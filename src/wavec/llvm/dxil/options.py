"""What the DXIL writer is told besides its module."""

from __future__ import annotations

from typing import Final

OLDEST_VALIDATOR: Final = (1, 6)
NEWEST_VALIDATOR: Final = (1, 9)


class DxilOptions:
    """The form of the container, and the flags that dxc records in it."""

    def __init__(self) -> None:
        self.validator_version = NEWEST_VALIDATOR
        self.strip_reflection = False  # -Qstrip_reflect: no STAT part
        self.strip_root_signature = False  # -Qstrip_rootsignature: no RTS0 part
        self.optimizations_disabled = False  # -Od: a shader flag
        self.all_resources_bound = False  # -all-resources-bound: a shader flag
        self.denormals = "any"  # -denorm: "any", "preserve" or "ftz", for 32-bit floats
