"""How a run fails."""

from __future__ import annotations

from wavec.amdgpu.isa.model import Instruction
from wavec.support.diagnostics import CompileError


class KernelFault(CompileError):
    """The kernel did something that is wrong on hardware, such as omit a wait or leave a buffer."""


class BudgetExceeded(KernelFault):
    """A wave ran more instructions than it was allowed, so it may never end."""


class Fault(Exception):
    """A fault of the running instruction. The dispatcher adds its location."""

    def __init__(self, message: str, cause: Instruction | None = None) -> None:
        super().__init__(message)
        self.cause = cause  # the earlier instruction that this one conflicts with


class Unsupported(Fault):
    """The running instruction may be right, but the emulator cannot tell what it does."""
