"""The values of `layout(...)` qualifiers."""

from __future__ import annotations

from typing import Final

from wavec.shading.glsl.sema.context import Context
from wavec.shading.syntax_tree import Attribute
from wavec.support.diagnostics import error_at

FORMATS: Final = (
    "rgba32f rgba16f rg32f rg16f r11f_g11f_b10f r32f r16f rgba16 rgb10_a2 rgba8 rg16 rg8 r16 r8 "
    "rgba16_snorm rgba8_snorm rg16_snorm rg8_snorm r16_snorm r8_snorm "
    "rgba32i rgba16i rgba8i rg32i rg16i rg8i r32i r16i r8i r64i "
    "rgba32ui rgba16ui rgb10_a2ui rgba8ui rg32ui rg16ui rg8ui r32ui r16ui r8ui r64ui"
)
_REFUSED: Final = {
    "pixel_center_integer": "a pixel whose centre is at whole coordinates",
    "xfb_": "transform feedback",
    "blend_support": "advanced blending",
    "full_quads": "quad control",
    "quad_derivatives": "quad control",
}


class Layout:
    """`allowed` lists the names that may stand here, with `=` after those that take a number."""

    def __init__(self, ctx: Context, items: list[Attribute], allowed: str, what: str) -> None:
        self._numbers: dict[str, int] = {}
        names = allowed.split()
        for item in items:
            name, location = item.name, item.location
            if (name + "=" if item.arguments else name) not in names:
                raise error_at(location, _complaint(name, names, what))
            number = 0
            if item.arguments:
                number = ctx.integer(ctx.value(item.arguments[0]), f"'{name}'")
                if not 0 <= number < 1 << 31:
                    raise error_at(location, f"'{name}' cannot be {number}")
            self._numbers.pop(name, None)
            self._numbers[name] = number

    def has(self, name: str) -> bool:
        return name in self._numbers

    def number(self, name: str, default: int = -1) -> int:
        return self._numbers.get(name, default)

    def choice(self, names: str, default: str = "") -> str:
        """The last that is given of these, which override each other."""
        choices = names.split()
        given = [name for name in self._numbers if name in choices]
        return given[-1] if given else default


def _complaint(name: str, allowed: list[str], what: str) -> str:
    if name in allowed or name + "=" in allowed:
        return f"'{name}' {'takes no' if name in allowed else 'needs a'} value"
    for part, feature in _REFUSED.items():
        if part in name:
            return f"{feature} ('{name}') is not supported"
    return f"the layout qualifier '{name}' does not apply to {what}"
