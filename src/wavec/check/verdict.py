"""What a check concludes."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Final

from wavec.check.comparison import Mismatch
from wavec.check.exploring import Coverage
from wavec.check.pairing import Pairing
from wavec.check.parting import Account, Parting
from wavec.check.sides import Side
from wavec.check.tracing import Trace
from wavec.check.wording import (
    describe_case,
    describe_mismatch,
    line_of,
    listed,
    plural,
    source_line,
)
from wavec.ir.module import COMPUTE, INPUT
from wavec.ir.nodes import Op
from wavec.run.dispatch import Dispatch
from wavec.run.pipeline.writing import write_pipeline

JSON_VERSION: Final = 1

# `Verdict.status`.
NO_DIFFERENCE: Final = "no difference found"
DIFFERS: Final = "differs"
NO_HAZARD: Final = "no hazard found"
HAZARDS: Final = "hazards found"
INCONCLUSIVE: Final = "inconclusive"

_JSON_CELLS: Final = 32
_SHOWN_LINES: Final = 8


@dataclass
class Witness:
    """An input that shows a finding. `path` and `replay` are set by whoever saves it."""

    side: Side
    pipeline: str
    description: list[str]
    path: str = ""
    replay: str = ""


def witness_of(side: Side, case: Dispatch) -> Witness:
    return Witness(side, write_pipeline(side.module, case), describe_case(side, case))


@dataclass
class Note:
    message: str
    op: Op | None


@dataclass
class Hazard:
    kind: str
    message: str
    op: Op | None
    notes: list[Note]
    inputs: int  # on how many it showed
    witness: Witness


@dataclass
class Difference:
    mismatch: Mismatch
    parting: Parting | None
    traces: tuple[Trace, Trace]
    witnesses: tuple[Witness, Witness]  # one input, in A's terms and in B's


@dataclass(repr=False)
class Verdict:
    """True only if the check was conclusive and found nothing. `str` gives the whole report.

    `status`, `reason`, `witness` and `to_dict` are public, and the rest may change.
    """

    status: str
    sides: list[Side]
    coverage: Coverage
    reason: str = ""  # why it is inconclusive
    pairing: Pairing | None = None
    difference: Difference | None = None
    hazards: list[Hazard] = field(default_factory=list)
    assumes_robustness: bool = False

    def __bool__(self) -> bool:
        return self.status in (NO_DIFFERENCE, NO_HAZARD)

    def __repr__(self) -> str:
        return f"<wavec verdict: {self.headline()}>"

    @property
    def witness(self) -> str | None:
        """The text of a pipeline file that shows the difference, or the first hazard."""
        return next((each.pipeline for each in self.witnesses()), None)

    def witnesses(self) -> list[Witness]:
        if self.difference is not None:
            return list(self.difference.witnesses)
        return [hazard.witness for hazard in self.hazards]

    def headline(self) -> str:
        names = [side.name for side in self.sides]
        if self.status == DIFFERS:
            return f"differs: {names[1]} (B) does not behave as {names[0]} (A) does"
        if self.status == NO_DIFFERENCE:
            return f"{NO_DIFFERENCE} between {names[0]} (A) and {names[1]} (B)"
        if self.status == INCONCLUSIVE:
            return f"{INCONCLUSIVE}: {self.reason}"
        found = plural(len(self.hazards), "hazard") if self.hazards else "no hazard"
        return f"{found} found in {names[0]}"

    def __str__(self) -> str:
        parts = [_hazard_lines(hazard, self.coverage) for hazard in self.hazards]
        parts.append([self.headline()])
        if self.difference is not None:
            parts += _difference_parts(self.difference)
        parts.append([*self.pairing_lines(), *self.coverage_lines()])
        return "\n\n".join("\n".join(lines) for lines in parts if lines)

    def pairing_lines(self) -> list[str]:
        if self.pairing is None:
            return []
        pairing, ways = self.pairing, dict[str, list[str]]()
        # A thread's ids are no data, and so say nothing of how the shaders were matched.
        hidden = INPUT if pairing.a.stage == COMPUTE else None
        for pair in [pair for pair in pairing.pairs if pair.a.space != hidden]:
            names = " = ".join(dict.fromkeys((pair.a.name, pair.b.name)))
            note = " (member by member, as the layouts differ)" if pair.layouts else ""
            ways.setdefault(f"Paired by {pair.by}", []).append(names + note)
        ways["Only in A"] = [v.name for v in pairing.only_in_a if v.space != hidden]
        ways["Only in B"] = [v.name for v in pairing.only_in_b if v.space != hidden]
        return [f"{way}: {', '.join(dict.fromkeys(names))}" for way, names in ways.items() if names]

    def coverage_lines(self) -> list[str]:
        coverage, subject = self.coverage, "A" if len(self.sides) > 1 else "the shader"
        if not coverage.inputs:
            return []
        sizes = listed([str(size) for size in sorted(coverage.wave_sizes)])
        lines = [f"Tried {plural(coverage.inputs, 'input')}, in waves of {sizes}."]
        if self.assumes_robustness:
            lines.append("A leaves a resource on every input, so robust access was assumed.")
        if coverage.discarded:
            lines.append(f"Discarded {coverage.discarded.total()}: {coverage.excuses(subject)}.")
        if coverage.arms and self.difference is None:
            missed, count = coverage.missed_arms(), len(coverage.arms)
            lines.append(
                f"Took {count - len(missed)} of {count} branch arms; "
                f"lanes split at {plural(coverage.splits(), 'place')}."
            )
            if numbers := [str(line) for line in _lines([op for op, _ in missed])]:
                shown = numbers[:_SHOWN_LINES] + ["more"] * (len(numbers) > _SHOWN_LINES)
                lines[-1] += f" Missed an arm at line{'s' * (len(shown) > 1)} {listed(shown)}."
        return lines

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        coverage, pairs = self.coverage, self.pairing.pairs if self.pairing else []
        return {
            "version": JSON_VERSION,
            "status": self.status,
            "reason": self.reason or None,
            "shaders": [side.name for side in self.sides],
            "pairing": [
                {"a": pair.a.name, "b": pair.b.name, "by": pair.by, "by_member": bool(pair.layouts)}
                for pair in pairs
            ],
            "coverage": {
                "inputs": coverage.inputs,
                "discarded": coverage.discarded.total(),
                "wave_sizes": sorted(coverage.wave_sizes),
                "arms": len(coverage.arms),
                "arms_taken": len(coverage.arms) - len(coverage.missed_arms()),
                "splits": coverage.splits(),
                "assumes_robustness": self.assumes_robustness,
            },
            "difference": self.difference and _difference_json(self.difference),
            "hazards": [_hazard_json(hazard) for hazard in self.hazards],
        }


def _lines(all_ops: list[Op]) -> list[int]:
    return sorted({line_of(op) for op in all_ops} - {0})


def place_of(op: Op | None) -> str:
    return str(op.location) if op is not None and line_of(op) else ""


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _difference_parts(difference: Difference) -> list[list[str]]:
    parts = [_indented(describe_mismatch(difference.mismatch, "in A", "in B"))]
    if (parting := difference.parting) is not None:
        lines = [f"{parting.headline}:"]
        for letter, account in (("A", parting.a), ("B", parting.b)):
            lines.append(f"  {letter} {account.story}")
            if place := place_of(account.op):
                lines.append(f"    {place}: {source_line(account.op)}".rstrip(": "))
        parts.append(lines)
    replays = [each.replay for each in difference.witnesses if each.replay]
    return [
        *parts,
        ["The smallest input found:", *_indented(difference.witnesses[0].description)],
        ["To replay it:", *_indented(replays)] if replays else [],
    ]


def _hazard_lines(hazard: Hazard, coverage: Coverage) -> list[str]:
    lines = []
    for label, message, op in [
        ("hazard", f"{hazard.message} [{hazard.kind}]", hazard.op),
        *(("note", note.message, note.op) for note in hazard.notes),
    ]:
        lines.append(f"{place_of(op) or hazard.witness.side.name}: {label}: {message}")
        lines += [f"    {text}" for text in [source_line(op)] if text]
    lines.append(
        f"  It showed on {hazard.inputs} of {plural(coverage.inputs, 'input')}. The smallest:"
    )
    lines += _indented(_indented(hazard.witness.description))
    return lines + [f"  To replay it: {hazard.witness.replay}"] * bool(hazard.witness.replay)


def _place_json(op: Op | None) -> dict[str, Any] | None:
    if op is None or op.location is None or not line_of(op):
        return None
    return {"path": op.location.path(), "line": line_of(op), "column": op.location.column()}


def _account_json(account: Account) -> dict[str, Any]:
    return {
        "location": _place_json(account.op),
        "message": account.story,
        "lanes": [event.lanes for event in account.events[:_JSON_CELLS]],
    }


def _difference_json(difference: Difference) -> dict[str, Any]:
    mismatch, parting = difference.mismatch, difference.parting
    return {
        "wave_size": mismatch.trial.case.wave_size,
        "b_failure": mismatch.error and mismatch.error.message,
        "values": [
            {"resource": cell.resource, "element": cell.element, "a": a, "b": b}
            for cell in mismatch.cells[:_JSON_CELLS]
            for a, b in [mismatch.values(cell)]
        ],
        "parting": parting
        and {
            "operation": parting.operation,
            "wave": parting.wave[1],
            "a": _account_json(parting.a),
            "b": _account_json(parting.b),
        },
        "input": difference.witnesses[0].description,
        "witness": difference.witnesses[0].path or None,
        "witness_for_b": difference.witnesses[1].path or None,
    }


def _hazard_json(hazard: Hazard) -> dict[str, Any]:
    return {
        "kind": hazard.kind,
        "message": hazard.message,
        "location": _place_json(hazard.op),
        "notes": [{"message": n.message, "location": _place_json(n.op)} for n in hazard.notes],
        "inputs": hazard.inputs,
        "input": hazard.witness.description,
        "witness": hazard.witness.path or None,
    }
