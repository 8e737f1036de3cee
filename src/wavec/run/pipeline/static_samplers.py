"""The samplers that a root signature declares."""

from __future__ import annotations

import re
from typing import Final, TypeVar

from wavec.ir.root_signature import Clause
from wavec.run import resources
from wavec.run.resources import LINEAR, NEAREST, Sampler
from wavec.support.diagnostics import error_at

_ADDRESS_MODES: Final = {mode: mode for mode in resources.ADDRESS_MODES} | {
    "wrap": resources.REPEAT
}
_COMPARISONS: Final = {comparison: comparison for comparison in resources.COMPARISONS}
_BORDERS: Final = {
    "transparent_black": (0.0, 0.0, 0.0, 0.0),
    "opaque_black": (0.0, 0.0, 0.0, 1.0),
    "opaque_white": (1.0, 1.0, 1.0, 1.0),
}

_Choice = TypeVar("_Choice")


def register_of(clause: Clause) -> tuple[int, int]:
    """The space and the number of the register that a clause names."""
    register = next((word for word in clause.words if re.fullmatch(r"[btus]\d+", word)), None)
    if register is None:
        raise error_at(None, f"'{clause.name}' names no register in the root signature")
    return int(_number(clause, "space", "0")), int(register[1:])


def static_sampler(clause: Clause) -> Sampler:
    sampler = Sampler()
    words = clause.settings.get("filter", "filter_anisotropic").split("_")
    sampler.min_filter, sampler.mag_filter, sampler.mip_filter = (
        _filter_of(stage, words) for stage in ("min", "mag", "mip")
    )
    for reduction in (resources.MINIMUM, resources.MAXIMUM):
        if reduction in words:
            sampler.reduction = reduction
    sampler.address = [
        _choice(clause, f"address{axis}", "texture_address_", _ADDRESS_MODES, "wrap")
        for axis in "uvw"
    ]
    sampler.comparison = _choice(
        clause, "comparisonfunc", "comparison_", _COMPARISONS, "less_equal"
    )
    sampler.border = list(
        _choice(clause, "bordercolor", "static_border_color_", _BORDERS, "opaque_white")
    )
    sampler.lod_bias = _number(clause, "miplodbias", "0")
    sampler.min_lod = _number(clause, "minlod", "0")
    sampler.max_lod = _number(clause, "maxlod", "3.4e38")
    return sampler


def _filter_of(stage: str, words: list[str]) -> str:
    """In MIN_MAG_POINT_MIP_LINEAR, the first method after a stage is that stage's."""
    following = words[words.index(stage) :] if stage in words else []
    method = next((word for word in following if word in ("point", "linear", "anisotropic")), "")
    return NEAREST if method == "point" else LINEAR


def _choice(
    clause: Clause, key: str, prefix: str, choices: dict[str, _Choice], default: str
) -> _Choice:
    word = clause.settings.get(key, default).removeprefix(prefix).removesuffix("_uint")
    if word not in choices:
        raise error_at(None, f"'{key}' cannot be '{clause.settings[key]}' in the root signature")
    return choices[word]


def _number(clause: Clause, key: str, default: str) -> float:
    text = clause.settings.get(key, default)
    try:
        return float(text.removesuffix("f"))
    except ValueError:
        raise error_at(None, f"'{key}' cannot be '{text}' in the root signature") from None
