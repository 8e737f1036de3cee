"""dxc's flags for the form of a DXIL container."""

from __future__ import annotations

from typing import Final

from wavec.driver.flags import Arguments, Flag, under
from wavec.llvm.dxil.options import NEWEST_VALIDATOR, OLDEST_VALIDATOR, DxilOptions

_VALIDATORS: Final = {
    f"1.{minor}": (1, minor) for minor in range(OLDEST_VALIDATOR[1], NEWEST_VALIDATOR[1] + 1)
}

DXIL_FLAGS: Final = under(
    "DXIL, as for dxc",
    Flag("-validator-version", "VERSION", f"the container's form: {', '.join(_VALIDATORS)}"),
    Flag("-Qstrip_reflect", "", "leave out the container's reflection part"),
    Flag("-Qstrip_rootsignature", "", "leave out the container's root signature"),
    Flag("-all-resources-bound -all_resources_bound", "", "tell the driver that all are bound"),
    Flag("-denorm", "MODE", "32-bit denormals, for AMDGPU too: any (the default), preserve or ftz"),
)


def apply_dxil_flags(arguments: Arguments, options: DxilOptions) -> None:
    if version := arguments.choice("-validator-version", _VALIDATORS):
        options.validator_version = _VALIDATORS[version]
    options.strip_reflection = arguments.has("-Qstrip_reflect")
    options.strip_root_signature = arguments.has("-Qstrip_rootsignature")
    options.all_resources_bound = arguments.has("-all-resources-bound")
    options.denormals = arguments.choice("-denorm", ("any", "preserve", "ftz"), options.denormals)
