"""A GPU shader compiler that checks its own work, and other compilers' too."""

from wavec.driver.main import main
from wavec.support.diagnostics import CompileError, UsageError

__all__ = ["CompileError", "UsageError", "main"]
