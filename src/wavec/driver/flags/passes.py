"""The flags that watch passes, which `wavec compile` and `wavec opt` share."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Final, TypeVar

from wavec.driver import status
from wavec.driver.compilation import Compilation
from wavec.driver.flags import Arguments, Flag, under
from wavec.support.diagnostics import WARNING, Diagnostic, error_at

if TYPE_CHECKING:
    from wavec.passes.manager import PassObserver

VERIFY: Final = Flag("--verify", "", "run the shader before and after each pass, and compare")
PASS_FLAGS: Final = [
    VERIFY,
    *under(
        "watching the optimizer",
        Flag("--print-after", "PASS", "print the IR after that pass, on standard error"),
        Flag("--print-after-all", "", "print the IR after each pass"),
        Flag("--time-passes", "", "print the time that each pass takes"),
    ),
]

_Result = TypeVar("_Result")


def run_observed(
    arguments: Arguments, compilation: Compilation, work: Callable[[], _Result]
) -> tuple[_Result, int]:
    """What `work` gives, and the exit status. A pass that changes a result is an error."""
    if not arguments.has("--verify"):
        return _observe(arguments, compilation, work, None), status.DONE
    from wavec.check.verify import PassChangedResult, Verifier

    verifier = Verifier()
    try:
        result = _observe(arguments, compilation, work, verifier)
    except PassChangedResult as change:
        raise error_at(None, str(change)) from None
    if verifier.inconclusive:
        message = f"--verify is inconclusive: {verifier.inconclusive}"
        compilation.on_warning(Diagnostic(WARNING, message))
        return result, status.INCONCLUSIVE
    return result, status.DONE


def _observe(
    arguments: Arguments,
    compilation: Compilation,
    work: Callable[[], _Result],
    verifier: PassObserver | None,
) -> _Result:
    print_after = arguments.values("--print-after")
    print_all, timed = arguments.has("--print-after-all"), arguments.has("--time-passes")
    if not (print_after or print_all or timed or verifier):
        return work()
    from wavec.driver.observers import Observers

    with Observers(print_after, print_all, timed, verifier) as compilation.observer:
        return work()
