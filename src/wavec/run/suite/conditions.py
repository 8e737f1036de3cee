"""The conditions of lit's directives, and the features that they can ask about."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Final

from wavec.support.diagnostics import error_at
from wavec.support.limits import MAX_NESTING
from wavec.support.source import Location

# Features that tests name, and that wavec implements for either API.
_CAPABILITIES: Final = re.compile(
    r"Int16|Half|Double|Int64\w*|DerivativesInCompute|SM_6_[0-8]|Vulkan\w*Atomics?\w*"
    r"|shader(\w+Indexing|\w+Atomic\w*|(Int|Float)\d+|SubgroupExtendedTypes)"
    r"|VK_(KHR|EXT)_(shader_\w+|compute_shader_derivatives|descriptor_indexing"
    r"|scalar_block_layout|subgroup_size_control|(8|16)bit_storage)"
)


@dataclass(frozen=True)
class Platform:
    """What a test's conditions can ask about."""

    for_vulkan: bool
    wave_size: int
    compiler: str = ""  # "DXC" or "Clang", for a test that insists on one

    def has(self, feature: str) -> bool:
        api = "Vulkan" if self.for_vulkan else "DirectX"
        own = (api, f"WaveSize_{self.wave_size}", self.compiler, f"{self.compiler}-{api}", "*")
        return feature in own or _CAPABILITIES.fullmatch(feature) is not None


def holds(condition: str, has: Callable[[str], bool], location: Location) -> bool:
    """Evaluate a condition such as `Int64 && (!Vulkan || Half)`."""
    tokens = re.findall(r"&&|\|\||[!()]|[^\s!()&|]+", condition)[::-1]
    malformed = error_at(location, f"cannot read the condition '{condition.strip()}'")

    def accept(token: str) -> bool:
        return tokens[-1:] == [token] and bool(tokens.pop())

    def atom() -> bool:
        if accept("!"):
            return not atom()
        if accept("("):
            value = either()
            if not accept(")"):
                raise malformed
            return value
        if not tokens or tokens[-1] in ("&&", "||", ")"):
            raise malformed
        return has(tokens.pop())

    def both() -> bool:
        value = atom()
        while accept("&&"):
            value &= atom()
        return value

    def either() -> bool:
        value = both()
        while accept("||"):
            value |= both()
        return value

    if len(tokens) > MAX_NESTING:
        raise malformed
    value = either()
    if tokens:
        raise malformed
    return value
