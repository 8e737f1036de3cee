"""Finding what is wrong with one shader, whoever compiles it."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Final

from wavec.check.cells import element_name, layout_in
from wavec.check.exploring import DOES_NOT_FINISH, Explorer, Settings, Trial, shared_wave_sizes
from wavec.check.fields import layout_of
from wavec.check.inputs import Freedom
from wavec.check.monitor import is_absurd
from wavec.check.races import Race, Touch
from wavec.check.shrinking import shrink
from wavec.check.sides import Side
from wavec.check.verdict import (
    HAZARDS,
    INCONCLUSIVE,
    NO_HAZARD,
    Hazard,
    Note,
    Verdict,
    witness_of,
)
from wavec.check.wording import listed
from wavec.ir import ops
from wavec.ir.module import GROUP
from wavec.ir.nodes import Op
from wavec.run import dispatch as findings
from wavec.run.dispatch import Finding
from wavec.run.interpreter.program import UNSET as NEVER_STORED
from wavec.run.values import Undefined

# `Hazard.kind`. docs/checking.md promises them.
RACE: Final = "data-race"
BARRIER: Final = "divergent-barrier"
WAVE_SIZE: Final = "wave-size"
INACTIVE_LANE: Final = "inactive-lane"
UNSET: Final = "unset-memory"
BOUNDS: Final = "out-of-bounds"
RESOURCE_INDEX: Final = "divergent-index"

_MOST_HAZARDS: Final = 20
_SHRINKING_EFFORT: Final = 1_500_000  # for all hazards together
_USES_OF_UNDEFINED: Final = (
    findings.UNDEFINED_OUTPUT,
    findings.UNDEFINED_BRANCH,
    findings.UNDEFINED_ADDRESS,
)
_LANES_IN_A_WORD: Final = 32


@dataclass
class _Sign:
    """A hazard as one run shows it."""

    kind: str
    message: str
    op: Op | None
    notes: list[Note] = field(default_factory=list)
    # A wild index into a buffer may be the generated data's fault, unless most inputs have it.
    needs_majority: bool = False

    @property
    def key(self) -> Hashable:
        """Inlining and unrolling repeat an op, and so hazards go by their lines."""
        places = [op.location if op else None for op in (self.op, *(n.op for n in self.notes))]
        lines = {(at.path(), at.line()) for at in places if at is not None and at.line()}
        return self.kind, frozenset(lines) or self.op


@dataclass
class _Record:
    trial: Trial
    inputs: int = 0
    wave_sizes: set[int] = field(default_factory=set)


def find_hazards(side: Side, settings: Settings) -> Verdict:
    explorer = Explorer([side], Freedom(shared_wave_sizes([side], settings.wave_size)), settings)
    records: dict[Hashable, _Record] = {}
    for trial in explorer.trials():
        signs = _signs(side, trial, settings)
        is_stuck = not signs and trial.excuse() == DOES_NOT_FINISH
        explorer.count(trial, DOES_NOT_FINISH if is_stuck else "")
        for key in signs:
            record = records.setdefault(key, _Record(trial))
            record.inputs += 1
            record.wave_sizes.add(trial.case.wave_size)
    coverage = explorer.coverage
    real = [
        (key, record)
        for key, record in records.items()
        if not _signs(side, record.trial, settings)[key].needs_majority
        or 2 * record.inputs > coverage.inputs
    ][:_MOST_HAZARDS]
    hazards = [_hazard(explorer, key, record, len(real)) for key, record in real]
    if hazards or coverage.inputs:
        return Verdict(HAZARDS if hazards else NO_HAZARD, [side], coverage, hazards=hazards)
    reason = f"no input was usable: {coverage.excuses('the shader')}"
    return Verdict(INCONCLUSIVE, [side], coverage, reason)


def _hazard(explorer: Explorer, key: Hashable, record: _Record, count: int) -> Hazard:
    side, settings = explorer.side, explorer.settings

    def shows(trial: Trial) -> bool:
        return key in _signs(side, trial, settings)

    trial = shrink(record.trial, explorer, [side], shows, _SHRINKING_EFFORT // count)
    sign = _signs(side, trial, settings)[key]
    kind, message = sign.kind, sign.message
    breaking = {trial.case.wave_size}
    sizes = explorer.freedom.wave_sizes if _minds_wave_size(side) else []
    for size in sizes:
        if size not in breaking and shows(explorer.at_size(trial.case, size)):
            breaking.add(size)
    if sizes and (safe := set(sizes) - breaking - record.wave_sizes):
        kind, unsafe = WAVE_SIZE, _sizes(breaking | record.wave_sizes)
        message = f"in waves of {unsafe} (but not of {_sizes(safe)}), {message}"
    witness = witness_of(side, trial.case)
    return Hazard(kind, message, sign.op, sign.notes, record.inputs, witness)


def _sizes(sizes: set[int]) -> str:
    return listed([str(size) for size in sorted(sizes)], "or")


def _minds_wave_size(side: Side) -> bool:
    builtins = {v.varying.builtin for v in side.module.variables if v.varying is not None}
    return not builtins.isdisjoint(("wave_index", "wave_count")) or any(
        op.info in (ops.LANE_INDEX, ops.WAVE_SIZE)
        or (op.info.flags & ops.CONVERGENT and op.info is not ops.BARRIER)
        for op in side.ops
    )


def _signs(side: Side, trial: Trial, settings: Settings) -> dict[Hashable, _Sign]:
    signs: dict[Hashable, _Sign] = {}
    for sign in _all_signs(side, trial, settings.pipeline is not None):
        signs.setdefault(sign.key, sign)
    return signs


def _all_signs(side: Side, trial: Trial, is_given: bool) -> Iterator[_Sign]:
    error, monitor = trial.execution.error, trial.monitor
    if error is not None and error.kind == findings.DIVERGENT_BARRIER:
        yield _Sign(BARRIER, error.message, error.op)
    for race in monitor.races.races.values():
        yield _race_sign(trial, race)
    racing = {op for pair in monitor.races.races for op in pair}  # which explains an unset read
    still_undefined = any(buffer.undefined for buffer in trial.execution.buffers.values())
    for finding in monitor.findings.values():
        if finding.kind == findings.DIVERGENT_INDEX:
            yield _Sign(RESOURCE_INDEX, finding.message, finding.op)
        elif finding.kind == findings.OUT_OF_BOUNDS:
            yield from _bounds_signs(finding, is_given)
        elif finding.kind in _USES_OF_UNDEFINED and finding.cause is not None:
            lasts = still_undefined or finding.kind != findings.UNDEFINED_OUTPUT
            if lasts and finding.cause.op not in racing:
                yield from _undefined_signs(finding.cause, finding.message, finding.op)
    yield from _output_signs(side, trial)
    for op, words in monitor.ballot_words.items():
        yield from _ballot_signs(side, op, words)


def _race_sign(trial: Trial, race: Race) -> _Sign:
    first, second = race.first, race.second
    access = second.access
    place = f"'{access.variable.name}'"
    for slot, buffer in trial.execution.buffers.items():
        if buffer is access.buffer and (at := layout_in(trial.case, slot).field_at(access.offset)):
            place = f"'{element_name(trial.case, slot, at)}'"
    if access.variable.space == GROUP and access.buffer is None:
        scalars = layout_of(access.variable).head[access.offset :]
        place = f"'{access.variable.name}{scalars[0].name if scalars else ''}'"
    what = "another value to it" if _verb(first) == _verb(second) == "writes" else "it"
    message = (
        f"{_thread(second)} {_verb(second)} {place}, and {_thread(first)} {_verb(first)} {what}, "
        "with no barrier for that memory between them"
    )
    note = Note(f"{_thread(first)} {_verb(first)} it here", first.access.op)
    return _Sign(RACE, message, access.op, [note] * (first.access.op is not access.op))


def _thread(touch: Touch) -> str:
    return touch.wave.describe(touch.access.lane)


def _verb(touch: Touch) -> str:
    return "reads" if touch.access.written is None else "updates" if touch.is_atomic else "writes"


def _bounds_signs(finding: Finding, is_given: bool) -> Iterator[_Sign]:
    """A resource's size is the application's affair, unless the application gave it."""
    if finding.is_past_declared_end or (is_given and not finding.is_defined):
        yield _Sign(BOUNDS, finding.message, finding.op)
    elif is_absurd(finding):
        message = f"{finding.message}; the index is negative, or too large for any buffer"
        yield _Sign(BOUNDS, message, finding.op, needs_majority=True)


def _undefined_signs(cause: Undefined, message: str, op: Op | None) -> Iterator[_Sign]:
    """Arithmetic without a result, such as a division by zero, is the generated data's fault."""
    from_lanes = cause.op is not None and bool(cause.op.info.flags & ops.CONVERGENT)
    if from_lanes or cause.reason.endswith("never set"):
        notes = [Note(f"it comes from {cause.reason}", cause.op)]
        yield _Sign(INACTIVE_LANE if from_lanes else UNSET, message, op, notes)


def _output_signs(side: Side, trial: Trial) -> Iterator[_Sign]:
    """Of the values stored. A component that is never stored may be one that nobody reads."""
    for variable, rows in trial.execution.outputs.items():
        stores = [op for op in side.ops if op.info is ops.STORE and op.args[0] is variable]
        for invocation, row in enumerate(rows if stores else []):
            for value in [] if invocation in trial.execution.discarded else row:
                if isinstance(value, Undefined) and (value.op or value.reason != NEVER_STORED):
                    who = f"{side.module.stage} {invocation}"
                    message = f"{who} gives an undefined value for '{variable.name}'"
                    yield from _undefined_signs(value, message, stores[-1])


def _ballot_signs(side: Side, ballot: Op, words: int) -> Iterator[_Sign]:
    used = [i for i, word in enumerate(ballot.results) if word in side.operands]
    if used and used[0] == 0 and used[-1] + 1 < words:
        lanes = (used[-1] + 1) * _LANES_IN_A_WORD
        message = f"only the first {lanes} bits of this ballot are used, and later ones are set"
        yield _Sign(WAVE_SIZE, message, ballot)
