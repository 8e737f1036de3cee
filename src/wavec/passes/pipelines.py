"""What each optimization level runs. A pass is skipped when the walk saw nothing for it."""

from __future__ import annotations

from typing import Final

from wavec.ir.module import PRIVATE, Module
from wavec.passes import simplify
from wavec.passes.manager import PASSES, PassObserver, run_pass

# The ops by which unrolling may grow a loop that does not ask for it.
_GROWTH: Final = {"0": simplify.NO_GROWTH, "1": simplify.NO_GROWTH, "2": 0, "3": 16, "s": 0}
_MOST_WALKS: Final = 4


def optimize(
    module: Module, level: str, observer: PassObserver | None = None, library: bool = False
) -> None:
    """Level 0 does only what targets need. A `library` keeps the functions that nothing calls."""
    passes = _Pipeline(module, level, observer)
    if len(module.functions) > 1:
        passes.run("inline")
        if not library:
            passes.run("globaldce")
    passes.settle()
    while passes.has_private_memory() and passes.run("sroa"):
        passes.settle()
    if passes.saw(simplify.SAW_OVERWRITE) or passes.has_private_memory():
        passes.run("dse")
    unsettled = passes.run("dce") and passes.saw(simplify.SAW_BRANCH)
    if level in ("0", "1"):
        return
    if level != "s" and passes.saw(simplify.SAW_FLAG):
        unsettled = passes.run("jump-threading") or unsettled
    if passes.saw(simplify.SAW_LOOP):
        passes.run("indvars")
        passes.run("licm")
    if unsettled or passes.saw(simplify.SAW_LOOP | simplify.SAW_CONVERGENT_TWINS):
        passes.settle()
        passes.run("dce")
    if level == "3" and passes.saw(simplify.SAW_BRANCH):
        passes.run("sink")


class _Pipeline:
    def __init__(self, module: Module, level: str, observer: PassObserver | None) -> None:
        self.module = module
        self.observer = observer
        self.parts = simplify.PRUNE | simplify.UNROLL if level == "0" else simplify.ALL
        self.growth = _GROWTH[level]
        self.seen = 0

    def run(self, name: str) -> bool:
        """Returns whether the pass says that it changed something."""
        return bool(run_pass(self.module, name, PASSES[name], self.observer))

    def settle(self) -> None:
        """Simplify, and again while that leaves more to do."""
        for _ in range(_MOST_WALKS):
            run_pass(self.module, "simplify", self._walk, self.observer)
            if not self.saw(simplify.SAW_MORE_TO_DO):
                break

    def _walk(self, module: Module) -> None:
        lanes = simplify.LANES if self.saw(simplify.SAW_CONVERGENT_TWINS) else 0
        self.seen = simplify.Simplifier(module, self.parts | lanes, self.growth).run()

    def saw(self, things: int) -> bool:
        return bool(self.seen & things)

    def has_private_memory(self) -> bool:
        return any(variable.space == PRIVATE for variable in self.module.variables)
