"""Finds uses of registers whose loads no `s_waitcnt` has yet waited for."""

from __future__ import annotations

from wavec.amdgpu.isa.fields import counter_limits, unpack_counters
from wavec.amdgpu.isa.model import Constant, Register
from wavec.amdgpu.isa.printer import format_register
from wavec.amdgpu.isa.targets import Target
from wavec.run.emulator.decoding import Decoded
from wavec.run.emulator.faults import Fault


class Counters:
    """One wave's unfinished memory operations, oldest first."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._limits = counter_limits(target)
        self._pending: dict[str, list[Decoded]] = {"vmcnt": [], "lgkmcnt": []}

    def issue(self, decoded: Decoded) -> None:
        counters = self._counters(decoded)
        for counter, queue in self._pending.items():
            for earlier in queue:
                if earlier.writes:
                    self._check(decoded, earlier, counter, counter in counters)
        if decoded.name == "s_waitcnt":
            (operand,) = decoded.instruction.operands
            assert isinstance(operand, Constant)
            counts = unpack_counters(self._target, operand.bits)
            for counter in self._pending:
                self._wait(counter, counts[counter])
        for counter in counters:
            self._pending[counter].append(decoded)
            self._wait(counter, self._limits[counter])  # a full counter stalls the wave

    def _check(self, decoded: Decoded, earlier: Decoded, counter: str, is_counted: bool) -> None:
        clash, verb = earlier.writes & decoded.reads, "read"
        follows = is_counted and self._is_ordered(earlier) and self._is_ordered(decoded)
        if not clash and not follows:
            clash, verb = earlier.writes & decoded.writes, "overwritten"
        if clash:
            register = format_register(Register(min(clash)), self._target)
            message = f"{register} is {verb} before an s_waitcnt {counter} for {earlier.name}"
            raise Fault(message, earlier.instruction)

    def _counters(self, decoded: Decoded) -> list[str]:
        counters = []
        if decoded.is_vmem and (self._target.is_gfx9 or decoded.writes):
            counters.append("vmcnt")  # gfx10 counts stores apart
        if decoded.opcode.format in ("DS", "SMEM") or decoded.name.startswith("flat_"):
            counters.append("lgkmcnt")
        return counters

    def _is_ordered(self, decoded: Decoded) -> bool:
        is_early_flat = self._target.is_gfx9 and decoded.name.startswith("flat_")
        return decoded.opcode.format != "SMEM" and not is_early_flat

    def _wait(self, counter: str, count: int) -> None:
        """Keep what may be unfinished when `count` operations are."""
        queue = self._pending[counter]
        if len(queue) > count:
            latest = [entry for entry in queue if self._is_ordered(entry)][-count:]
            others = dict.fromkeys(entry for entry in queue if not self._is_ordered(entry))
            queue[:] = [*others, *latest] if count else []
