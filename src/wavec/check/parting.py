"""Finding the first wave operation or memory access at which two runs part, and saying how.

Compilers merge, move and drop operations, so the two traces are not lined up step by step. An
event parts the runs when the other side does the like, but never with these lanes or values.
"""

from __future__ import annotations

import math
import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Final

from wavec.check.cells import element_name, layout_in, show
from wavec.check.fields import scalar_of
from wavec.check.pairing import Pairing
from wavec.check.tracing import Event, Trace, WaveId
from wavec.check.wording import line_of, numbered, source_line
from wavec.ir import ops
from wavec.ir.editing import walk
from wavec.ir.module import Variable
from wavec.ir.nodes import Construct, Op, Value
from wavec.ir.types import Type
from wavec.run.dispatch import Dispatch
from wavec.run.observer import Access
from wavec.run.trace import lane_ranges, show_value
from wavec.run.values import Lane, Undefined, bits_of

_SHOWN_RUNS: Final = 4
_INTRINSIC: Final = re.compile(
    r"(?:Wave|Quad|subgroup|simd_|Interlocked|atomic|dd[xy]|dFd|Sample(?!r)|texture(?=\w*\())\w*"
)


@dataclass
class Account:
    """What one side did. It has no events if it did nothing of the kind."""

    trace: Trace
    events: list[Event]
    story: str = ""
    lanes: list[int] = field(default_factory=list)

    @property
    def op(self) -> Op | None:
        return self.events[0].op if self.events else None


@dataclass
class Parting:
    operation: str
    wave: WaveId
    a: Account
    b: Account

    @property
    def headline(self) -> str:
        group, index = self.wave
        where = f"wave {index}" + (f" of group {group}" if any(group) else "")
        return f"The runs first part at {self.operation}, in {where}"


def operation_name(op: Op) -> str:
    """The intrinsic that the source names there, or else the IR's name."""
    where = op.location
    if where is not None and op.info.flags & (ops.CONVERGENT | ops.DIVERGENT):
        names = list(_INTRINSIC.finditer(where.line_text()))
        before = [name for name in names if name.start() < where.column()]
        if names and not source_line(op).startswith(("%", "call ")):
            return (before[-1] if before else names[0])[0]
    return op.info.name


def find_parting(a: Trace, b: Trace, pairing: Pairing, case: Dispatch) -> Parting | None:
    """`case` is A's. With nothing but arithmetic to tell them apart, the runs part at a store."""
    for_a = {pair.b: pair.a for pair in pairing.pairs if pair.layouts is None}
    first = _View(a, {variable: variable for variable in for_a.values()})
    second = _View(b, for_a)
    for own, other in ((first, second), (second, first)):
        for event in own.trace.events:
            found = _wave_parting(event, own, other) or _access_parting(event, own, other, case)
            if found is not None:
                if own is second:
                    found.a, found.b = found.b, found.a
                return found
    return None


class _View:
    """A trace, indexed by what happened. `variables` gives A's variable for each of its own."""

    def __init__(self, trace: Trace, variables: dict[Variable, Variable]) -> None:
        self.trace = trace
        self.variables = variables
        self.waves: dict[tuple[WaveId, ops.OpInfo], list[Event]] = {}
        self.by_lanes: dict[Hashable, list[Event]] = {}
        self.accesses: dict[Hashable, list[tuple[Event, Access]]] = {}
        for event in trace.events:
            if event.is_wave_operation:
                self.waves.setdefault((event.wave, event.op.info), []).append(event)
                self.by_lanes.setdefault(_lanes_key(event), []).append(event)
            for access in event.accesses:
                self.accesses.setdefault(self.key(event, access), []).append((event, access))

    def key(self, event: Event, access: Access) -> Hashable:
        variable = self.variables.get(access.variable)
        return event.wave, access.lane, variable, access.offset, access.written is None


def _lanes_key(event: Event) -> Hashable:
    return event.wave, event.op.info, tuple(event.lanes)


def _wave_parting(event: Event, own: _View, other: _View) -> Parting | None:
    if not event.is_wave_operation or not other.trace.is_whole:
        return None
    if _lanes_key(event) in other.by_lanes:
        return None
    alike = other.waves.get((event.wave, event.op.info), [])
    alike = [each for each in alike if not set(each.lanes).isdisjoint(event.lanes)]
    if not alike:
        return None
    # Of several operations of that kind, the one that has no counterpart and the same operands.
    nearest = min(
        alike, key=lambda e: (_lanes_key(e) in own.by_lanes, not _same_operands(event, e))
    )
    if _lanes_key(nearest) in own.by_lanes and not _same_operands(event, nearest):
        return None
    mine, theirs = _runs_of(event, own), _runs_of(nearest, other)
    mine.story, theirs.story = _lanes_story(mine, theirs), _lanes_story(theirs, mine)
    names = [operation_name(each.op) for each in (event, nearest)]
    name = names[1] if names[0] == event.op.info.name else names[0]
    return Parting(name, event.wave, mine, theirs)


def _same_operands(first: Event, second: Event) -> bool:
    lanes = set(first.lanes) & set(second.lanes)
    pairs = zip(first.operands, second.operands, strict=True)
    return all(_agree(x[lane], y[lane]) for x, y in pairs for lane in lanes)


def _runs_of(event: Event, view: _View) -> Account:
    events = [each for each in view.waves[event.wave, event.op.info] if each.op is event.op]
    return Account(view.trace, events, lanes=event.lanes)


def _lanes_story(own: Account, other: Account) -> str:
    events, op = own.events, own.events[0].op
    loops, other_loops = _loops_around(own), _loops_around(other)
    lanes = [lane_ranges(event.lanes) for event in events[:_SHOWN_RUNS]]
    if len(events) == 1:
        is_all = len(events[0].lanes) == own.trace.widths[events[0].wave] > 1
        who = f"all lanes ({lanes[0]})" if is_all else numbered("lane", events[0].lanes)
        times = f"once, for {who}"
    else:
        more = "; and so on" if len(events) > _SHOWN_RUNS else ""
        times = f"{len(events)} times, for lanes {'; then '.join(lanes)}{more}"
    if len(loops) > len(other_loops):
        line = line_of(loops[-1])
        distinct = _waterfall_value(own, loops[-1])
        each = f", once for each distinct {distinct}" if distinct else ""
        return f"ran inside the loop{f' at line {line}' if line else ''}{each}: {times}"
    if len(loops) < len(other_loops):
        all_ops = own.trace.side.ops
        earlier = all_ops[: all_ops.index(op)]
        is_after = any(each.info is ops.LOOP and each not in loops for each in earlier)
        return f"ran {'after' if is_after else 'outside'} the loop: {times}"
    return f"ran {times}"


def _loops_around(account: Account) -> list[Construct]:
    """Outermost first."""
    loops = [op for op in account.trace.side.ops if isinstance(op, Construct)]
    return [loop for loop in loops if loop.info is ops.LOOP and account.op in walk(loop)]


def _waterfall_value(account: Account, loop: Construct) -> str:
    """What a loop takes its lanes by, if each run was for the lanes that hold one value of it."""
    inside, runs = set(walk(loop)), set(map(id, account.events))
    leader: Event | None = None
    for event in account.trace.events:
        if event.wave != account.events[0].wave:
            continue
        if id(event) in runs:
            if leader is None:
                return ""
            values, chosen = leader.operands[0], leader.results[0][leader.lanes[0]]
            if event.lanes != [lane for lane in leader.lanes if values[lane] == chosen]:
                return ""
            value: Value = leader.op.args[0]
        elif event.op.info is ops.WAVE_READ_FIRST and event.op in inside:
            leader = event
    return f"'{value.name}'" if value.name.isidentifier() else "index"


def _agree(a: Lane | None, b: Lane | None) -> bool:
    if a is None or b is None or isinstance(a, Undefined) or a == b:
        return True
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=1e-5) or (a != a and b != b)
    return False


def _moved(access: Access) -> Lane:
    value = access.read if access.written is None else access.written
    assert value is not None
    return value


def _moved_type(access: Access) -> Type:
    op = access.op
    return (op.results[0] if op.results else op.args[-1]).type


def _same_data(first: Access, second: Access) -> bool:
    a, b = _moved(first), _moved(second)
    if isinstance(a, float) == isinstance(b, float) or isinstance(a, Undefined):
        return _agree(a, b)
    return bits_of(_moved_type(first), a) == bits_of(_moved_type(second), b)


def _unmatched(event: Event, own: _View, other: _View) -> Iterator[Access]:
    """A read that the other side lacks may be dead, and so may a store that is overwritten."""
    for access in event.accesses if event.variable in own.variables else []:
        key = own.key(event, access)
        alike = other.accesses.get(key, [])
        if access.written is None:
            if not alike or len(alike) < len(own.accesses[key]):
                continue
        elif own.accesses[key][-1][1] is not access or not other.trace.is_whole:
            continue
        if not any(_same_data(access, theirs) for _, theirs in alike):
            yield access


def _access_parting(event: Event, own: _View, other: _View, case: Dispatch) -> Parting | None:
    wrong = list(_unmatched(event, own, other))
    if not wrong:
        return None
    access, variable = wrong[0], own.variables[wrong[0].variable]
    lanes = sorted({each.lane for each in wrong})
    slot = (variable, min(case.resources[variable]))
    place = layout_in(case, slot).field_at(access.offset)
    name = variable.name
    if place is not None and not variable.shape:
        name = element_name(case, slot, place)

    def story(each: Access) -> str:
        type = _moved_type(each)
        is_declared = place is not None and place.scalar.type is type
        text = show(place.scalar if place and is_declared else scalar_of(type), _moved(each))
        if each.written is None:
            return f"read {text} from {name} in lane {each.lane}"
        if each.read is None:
            return f"wrote {text} to {name} in lane {each.lane}"
        return f"changed {name} from {show_value(type, each.read)} to {text} in lane {each.lane}"

    mine = Account(own.trace, [event], story(access), lanes)
    if len(lanes) > 1:
        mine.story += f"; {numbered('lane', lanes)} differ in all"
    theirs = Account(other.trace, [], f"never wrote {name} in lane {access.lane}")
    if alike := other.accesses.get(own.key(event, access)):
        their_event, their_access = alike[-1]
        theirs = Account(other.trace, [their_event], story(their_access), their_event.lanes)
        theirs.story += _earlier_store(other.trace, their_access)
    is_atomic = access.read is not None and access.written is not None
    what = "an atomic on" if is_atomic else "a load of" if access.written is None else "a store to"
    return Parting(f"{what} '{variable.name}'", event.wave, mine, theirs)


def _earlier_store(trace: Trace, read: Access) -> str:
    """Which store a load saw."""
    lines: list[int] = []
    for access in (access for event in trace.events for access in event.accesses):
        if access is read:
            break
        is_there = access.buffer is read.buffer and access.offset == read.offset
        if is_there and access.written is not None:
            lines = [line_of(access.op)]
    if read.written is not None or not lines:
        return ""
    return f", after the store at line {lines[0]}" if lines[0] else ", after a store to it"
