"""A GPU shader compiler that checks its own work, and other compilers' too.

The public API is `__all__`, and nothing else.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from wavec.driver import pure as _pure  # noqa: F401  (before the core, whose loading it steers)
from wavec.driver.main import main
from wavec.driver.version import VERSION as __version__
from wavec.support.diagnostics import CompileError, UsageError

__all__ = [
    "CompileError",
    "RunError",
    "Shader",
    "UsageError",
    "__version__",
    "check",
    "load",
    "loads",
    "main",
]

# These are imported on first use, so that a command starts without them.
_HOMES = {
    "RunError": "wavec.run.dispatch",
    "Shader": "wavec.driver.shader",
    "load": "wavec.driver.shader",
    "loads": "wavec.driver.shader",
    "check": "wavec.driver.checking",
}

if TYPE_CHECKING:
    from wavec.driver.checking import check
    from wavec.driver.shader import Shader, load, loads
    from wavec.run.dispatch import RunError
else:
    # The first import of the package `wavec.check` takes the function's name, so get that over.
    import_module("wavec.check")
    globals().pop("check", None)

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'wavec' has no attribute '{name}'")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__():
        return list(__all__)
