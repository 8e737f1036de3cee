"""What goes wrong when one source takes one way, and as much as can be told of why."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from traceback import extract_tb
from typing import Final

from wavec.check.comparison import Mismatch
from wavec.check.pairing import Unpairable
from wavec.check.reference import Reference
from wavec.check.sides import Side
from wavec.check.wording import describe_mismatch
from wavec.driver.fuzzing.targets import Subject, Target, Unreadable
from wavec.ir import ops
from wavec.ir.editing import walk
from wavec.ir.module import Module
from wavec.ir.nodes import Construct, Op
from wavec.support.diagnostics import CompileError, UsageError

_WRONG_RESULTS: Final = "wrong results"
_MOST_CHARACTERS: Final = 160
# What differs between two messages about one fault: places, quotations, names of values, numbers.
_PARTICULARS: Final = re.compile(r"\S+:\d+:(\d+:)? |'[^']*'|%[\w.]+|\S*[/\\]\S+|0x\w+|\b\d+")


@dataclass
class Fault:
    """`symptom` is the same for most programs that have the fault, and `details` is for one."""

    target: Target
    symptom: str
    details: str
    difference: tuple[Side, Mismatch] | None = None


def side_of(subject: Subject, for_vulkan: bool | None) -> Side:
    return Side(subject.name, subject.read(for_vulkan))


def fault_of(subject: Subject, target: Target, reference: Reference) -> Fault | None:
    """A tool is not blamed if wavec's input to it was wrong already."""
    try:
        other = Side(target.name, target.compiled(subject, reference.side.module))
        mismatch = reference.mismatch(other, is_strict=bool(target.via))
    except (UsageError, OSError):
        raise
    except Exception as error:
        fault = failure(target, error)
    else:
        if mismatch is None:
            return None
        symptom = _WRONG_RESULTS if mismatch.error is None else _gist(mismatch.error.message)
        details = "\n".join(describe_mismatch(mismatch, "in the source", "in the output"))
        fault = Fault(target, symptom, details, (other, mismatch))
    feeder = target.feeder(subject)
    return (feeder and fault_of(subject, feeder, reference)) or fault


def failure(target: Target, error: Exception) -> Fault:
    if isinstance(error, CompileError):
        return Fault(target, f"does not compile: {_gist(str(error))}", str(error))
    if isinstance(error, (Unreadable, Unpairable)):
        return Fault(target, f"wavec cannot check the output: {_gist(str(error))}", str(error))
    frame = extract_tb(error.__traceback__)[-1]
    place = f"{frame.name} ({os.path.basename(frame.filename)})"
    return Fault(target, f"wavec crashes: {type(error).__name__} in {place}", repr(error))


def _gist(message: str) -> str:
    """An outside program's failure takes a line for its status, and one for its own words."""
    lines = message.splitlines() or [""]
    said = [line for line in lines[1:] if "error" in line.lower()] or lines[1:]
    text = " ".join([lines[0], *said[: lines[0].endswith(":")]]).replace("error: ", "")
    gist = _PARTICULARS.sub(lambda match: "" if match[0].endswith(" ") else "_", text)
    return gist.removeprefix("wavec: ")[:_MOST_CHARACTERS]


def cause_of(fault: Fault, subject: Subject, reference: Reference) -> str:
    """The symptom, with the pass of wavec that brought it, or else where the runs part."""
    if fault.difference is None:
        return fault.symptom
    if fault.target.via:
        finder = _PassFinder(reference)
        with suppress(CompileError):
            fault.target.own_output(subject, finder)
        if finder.culprit:
            return f"{fault.symptom}, from the pass {finder.culprit}"
    parting = reference.parting(*fault.difference)
    if parting is None or parting.a.op is None or not parting.a.op.info.flags & ops.CONVERGENT:
        return fault.symptom
    where = " in a loop" if _is_in_loop(parting.a.op, reference.side.module) else ""
    return f"{fault.symptom}, as a wave operation{where} runs with other lanes"


def _is_in_loop(op: Op, module: Module) -> bool:
    return any(
        op in walk(each)
        for function in module.functions
        for each in walk(function.body)
        if isinstance(each, Construct) and each.info is ops.LOOP
    )


class _PassFinder:
    def __init__(self, reference: Reference) -> None:
        self.culprit = ""
        self._reference = reference

    def before(self, name: str, module: Module) -> None:
        pass

    def after(self, name: str, module: Module) -> None:
        if not self.culprit and self._reference.mismatch(Side(name, module), is_strict=True):
            self.culprit = name
