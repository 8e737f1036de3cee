"""Runs AMDGPU machine code, and refuses code that omits a wait which hardware needs."""

from wavec.run.emulator.dispatch import DEFAULT_BUDGET, run_kernel
from wavec.run.emulator.faults import BudgetExceeded, KernelFault

__all__ = ["DEFAULT_BUDGET", "BudgetExceeded", "KernelFault", "run_kernel"]
