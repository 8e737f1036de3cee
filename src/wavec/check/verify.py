"""`--verify`: after each pass, validate the module and see that it still gives the same results."""

from __future__ import annotations

from typing import Final

from wavec.check.comparison import Judge, Mismatch
from wavec.check.exploring import Explorer, Settings, Trial, shared_wave_sizes
from wavec.check.inputs import Freedom
from wavec.check.pairing import Pairing, interface_of
from wavec.check.shrinking import shrink_mismatch
from wavec.check.sides import Side
from wavec.check.wording import describe_case, describe_mismatch
from wavec.ir.module import Module, Variable
from wavec.ir.text.parser import parse_module
from wavec.ir.text.printer import print_module
from wavec.ir.validator import validate
from wavec.support.diagnostics import CompileError
from wavec.support.source import Source

_EFFORT: Final = 1_000_000
_PLAIN_INPUTS: Final = 24  # are kept besides those that cover something new


class PassChangedResult(Exception):
    """The pass `name` broke the module. The message shows how, and on which input."""

    def __init__(self, name: str, message: str) -> None:
        super().__init__(f"the pass '{name}' {message}")
        self.name = name


class Verifier:
    """A PassObserver. Each pass is held to the module as it was before the first, so inputs are
    chosen once, and the first pass to fail is the one at fault.

    `inconclusive` says why nothing could be compared, or is "".
    """

    def __init__(self, seed: int = 0) -> None:
        self.inconclusive = ""
        self._seed = seed
        self._module: Module | None = None
        self._text = ""
        self._originals: dict[Variable, Variable] = {}
        self._explorer: Explorer | None = None
        self._trials: list[Trial] = []

    def before(self, name: str, module: Module) -> None:
        text = print_module(module, False)
        if module is self._module and text == self._text:
            return
        self._module, self._text = module, text
        original = parse_module(Source("<before the passes>", print_module(module)))
        self._originals = dict(zip(interface_of(module), interface_of(original), strict=True))
        try:
            self._explore(Side("before", original))
        except CompileError as error:
            self._trials = []
            self.inconclusive = error.diagnostics[0].message

    def after(self, name: str, module: Module) -> None:
        try:
            validate(module)
        except CompileError as error:
            raise PassChangedResult(name, f"left invalid IR:\n{error}") from None
        text, self._text = self._text, print_module(module, False)
        if text == self._text or self._explorer is None or not self._trials:
            return
        a, b = self._explorer.side, Side("after", module)
        pairs = [(self._originals[v], v) for v in interface_of(module) if v in self._originals]
        judge = Judge(a, b, Pairing(a.module, module, pairs), is_strict=True)
        open_ids = {spec.spec_id for spec in module.spec_constants}
        for trial in self._trials:
            if open_ids >= trial.case.spec_constants.keys() and (found := judge.mismatch(trial)):
                found = shrink_mismatch(found, self._explorer, judge)
                raise PassChangedResult(name, _message(a, found))

    def _explore(self, side: Side) -> None:
        spec_ids = {spec.spec_id for spec in side.module.spec_constants}
        freedom = Freedom(shared_wave_sizes([side], None), spec_ids, aliasing=True)
        explorer = self._explorer = Explorer([side], freedom, Settings(self._seed, effort=_EFFORT))
        self._trials = []
        for trial in explorer.trials():
            excuse = trial.excuse()
            if explorer.count(trial, excuse) or (not excuse and len(self._trials) < _PLAIN_INPUTS):
                self._trials.append(trial)
        if not self._trials:
            self.inconclusive = f"no input was usable: {explorer.coverage.excuses('the shader')}"


def _message(side: Side, mismatch: Mismatch) -> str:
    lines = describe_mismatch(mismatch, "before it", "after it")
    lines += ["on this input:", *(f"  {line}" for line in describe_case(side, mismatch.trial.case))]
    return "changed a result:" + "".join(f"\n  {line}" for line in lines)
