"""The passes by name, and the running of one under the eye of an observer."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final, Protocol

from wavec.ir.module import Module
from wavec.passes import simplify
from wavec.passes.dce import dce
from wavec.passes.dse import dse
from wavec.passes.indvars import indvars
from wavec.passes.inline import globaldce, inline
from wavec.passes.jump_threading import jump_threading
from wavec.passes.licm import licm
from wavec.passes.sink import sink
from wavec.passes.specialize import specialize
from wavec.passes.sroa import mem2reg, sroa
from wavec.support.diagnostics import UsageError

Pass = Callable[[Module], object]

_UNROLL_GROWTH: Final = 150  # asked for by name, unrolling is eager


class PassObserver(Protocol):
    def before(self, name: str, module: Module) -> None: ...

    def after(self, name: str, module: Module) -> None: ...


def _walk_with(parts: int) -> Pass:
    return lambda module: simplify.Simplifier(module, parts, _UNROLL_GROWTH).run()


# The passes that `simplify` does in one walk.
FUSED: Final = {
    "instcombine": simplify.COMBINE,
    "simplifycfg": simplify.PRUNE | simplify.RESHAPE,
    "gvn": simplify.NUMBER | simplify.FORWARD | simplify.LANES,
    "load-forwarding": simplify.FORWARD,
    "loop-unroll": simplify.PRUNE | simplify.UNROLL,
}

PASSES: Final[dict[str, Pass]] = {
    "inline": inline,
    "globaldce": globaldce,
    "specialize": specialize,
    "sroa": sroa,
    "mem2reg": mem2reg,
    "simplify": _walk_with(simplify.ALL | simplify.LANES),
    **{name: _walk_with(parts) for name, parts in FUSED.items()},
    "jump-threading": jump_threading,
    "indvars": indvars,
    "licm": licm,
    "sink": sink,
    "dse": dse,
    "dce": dce,
}


def run_pass(module: Module, name: str, work: Pass, observer: PassObserver | None) -> object:
    """Returns what the pass does."""
    if observer is not None:
        observer.before(name, module)
    outcome = work(module)
    if observer is not None:
        observer.after(name, module)
    return outcome


def run_passes(module: Module, names: list[str], observer: PassObserver | None = None) -> None:
    """Run just these passes, in order."""
    for name in names:
        if name not in PASSES:
            raise UsageError(f"there is no pass '{name}'; there are: {', '.join(sorted(PASSES))}")
    for name in names:
        run_pass(module, name, PASSES[name], observer)
