"""The engines that can run a dispatch."""

from __future__ import annotations

from typing import Final

from wavec.ir.module import Module
from wavec.run.dispatch import WAVE_SIZES, Dispatch, Outcome, allowed_wave_sizes, default_wave_size
from wavec.run.interpreter.launch import execute
from wavec.support.diagnostics import UsageError

REFERENCE: Final = "reference"
ENGINES: Final = (REFERENCE,)

MAX_GROUPS: Final = 0xFFFFFFFF  # along one axis


def choose_wave_size(module: Module, wanted: int | None) -> int:
    """`wanted`, which the shader must allow, or the shader's default for None."""
    if wanted is None:
        return default_wave_size(module)
    check_wave_size(wanted)
    allowed = allowed_wave_sizes(module)
    if wanted not in allowed:
        sizes = ", ".join(map(str, allowed))
        raise UsageError(f"the shader's [WaveSize] allows {sizes}, and not {wanted}")
    return int(wanted)


def check_wave_size(size: int) -> None:
    if size not in WAVE_SIZES:
        raise UsageError(f"the wave size is one of {', '.join(map(str, WAVE_SIZES))}; not {size!r}")


def group_counts(counts: list[int]) -> tuple[int, int, int]:
    """One to three counts as x, y and z."""
    if not 1 <= len(counts) <= 3 or not all(0 <= count <= MAX_GROUPS for count in counts):
        raise UsageError(f"the groups are one to three counts from 0 to {MAX_GROUPS}; not {counts}")
    x, y, z = [*counts, 1, 1][:3]
    return x, y, z


def run_dispatch(module: Module, dispatch: Dispatch, engine: str | None = None) -> Outcome:
    """Run on the named engine, or on the one that suits the job."""
    if engine is not None and engine not in ENGINES:
        raise UsageError(f"unknown engine {engine!r}; the engines are {', '.join(ENGINES)}")
    if module.machine_code is not None:
        from wavec.run.emulator.kernels import emulate

        return emulate(module, dispatch)
    return execute(module, dispatch)
