"""The flags that the commands which run shaders share."""

from __future__ import annotations

from typing import Final

from wavec.driver.flags import Arguments, Flag
from wavec.run.dispatch import DEFAULT_BUDGET, DEFAULT_WAVE_SIZE
from wavec.run.engines import ENGINES, check_wave_size

WAVE_SIZE: Final = Flag(
    "--wave-size", "N", f"lanes in a wave, 4 to 128 (default: the shader's, or {DEFAULT_WAVE_SIZE})"
)
ENGINE: Final = Flag("--engine", "NAME", f"{' or '.join(ENGINES)} (default: by the job's size)")
BUDGET: Final = Flag(
    "--budget", "STEPS", f"end a group after this many steps (default {DEFAULT_BUDGET})"
)


def wave_size_of(arguments: Arguments) -> int | None:
    if not arguments.has(WAVE_SIZE.name):
        return None
    size = arguments.integer(WAVE_SIZE.name, 0)
    check_wave_size(size)
    return size


def engine_of(arguments: Arguments) -> str | None:
    return arguments.choice(ENGINE.name, ENGINES) or None


def budget_of(arguments: Arguments) -> int:
    return arguments.integer(BUDGET.name, DEFAULT_BUDGET, minimum=1)
