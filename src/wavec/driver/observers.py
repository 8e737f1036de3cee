"""Watching the passes of a compile: printing the IR, timing and verifying."""

from __future__ import annotations

import sys
from collections import Counter, defaultdict
from time import perf_counter

from wavec.driver.flags import parse_choice
from wavec.ir.module import Module
from wavec.ir.text.printer import print_module
from wavec.passes.manager import FUSED, PASSES, PassObserver


class Observers:
    """Reports on standard error. As a context, it prints the times when the compile has ended."""

    def __init__(
        self,
        print_after: list[str],
        print_after_all: bool,
        time_passes: bool,
        verifier: PassObserver | None = None,
    ) -> None:
        self._print_after = {parse_choice("--print-after", name, PASSES) for name in print_after}
        self._prints_fused = not self._print_after.isdisjoint(FUSED)
        self._print_after_all = print_after_all
        self._time_passes = time_passes
        self._verifier = verifier
        self._started = 0.0
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._runs: Counter[str] = Counter()

    def before(self, name: str, module: Module) -> None:
        if self._verifier is not None:
            self._verifier.before(name, module)
        self._started = perf_counter()

    def after(self, name: str, module: Module) -> None:
        self._seconds[name] += perf_counter() - self._started
        self._runs[name] += 1
        wanted = name in self._print_after or (name == "simplify" and self._prints_fused)
        if self._print_after_all or wanted:
            print(f"; after {name}\n{print_module(module)}", file=sys.stderr)
        if self._verifier is not None:
            self._verifier.after(name, module)

    def __enter__(self) -> Observers:
        return self

    def __exit__(self, error_type: object, *details: object) -> None:
        if error_type is not None:
            return
        ran = {*self._runs, *(FUSED if "simplify" in self._runs else ())}
        for name in sorted(self._print_after - ran):
            print(f"wavec: note: the pass '{name}' did not run", file=sys.stderr)
        if self._time_passes:
            rows = [(name, self._runs[name], seconds) for name, seconds in self._seconds.items()]
            rows.sort(key=lambda row: -row[2])
            rows.append(("total", self._runs.total(), sum(self._seconds.values())))
            print(f"{'pass':<24}{'runs':>6}{'ms':>10}", file=sys.stderr)
            for name, runs, seconds in rows:
                print(f"{name:<24}{runs:>6}{seconds * 1e3:>10.2f}", file=sys.stderr)
