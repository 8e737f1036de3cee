"""A verdict as one self-contained page."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from typing import Final

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from wavec.cfg.drawing import draw
from wavec.check.parting import Account, operation_name
from wavec.check.sides import Side
from wavec.check.tracing import Event, Trace, WaveId
from wavec.check.verdict import Difference, Verdict, place_of
from wavec.check.wording import describe_mismatch, line_of, source_line
from wavec.ir import ops
from wavec.ir.nodes import Op
from wavec.run.trace import lane_ranges
from wavec.support.diagnostics import CompileError

_MOST_STEPS: Final = 48
_STEPS_BEFORE: Final = 12  # the one at which the runs part
_MOST_CELLS: Final = 12
_MOST_DRAWN_OPS: Final = 4000


@dataclass
class _Step:
    label: str
    line: int
    kind: str  # for its colour
    lanes: set[int]
    ranges: str
    is_marked: bool


@dataclass
class _Chart:
    """Which lanes of one wave were active at each step."""

    width: int
    steps: list[_Step]
    before: int  # steps left out
    after: int


@dataclass
class _Graph:
    svg: Markup | None
    excuse: str = ""


def render_report(verdict: Verdict, to_svg: Callable[[str], str]) -> str:
    """`to_svg` lays out DOT text, or raises CompileError."""
    difference, parting = verdict.difference, verdict.difference and verdict.difference.parting
    accounts: list[Account | None] = [parting.a, parting.b] if parting else [None, None]
    marked = [account.op if account else None for account in accounts]
    if verdict.hazards:
        marked[0] = verdict.hazards[0].op
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = environment.from_string((files(__package__) / "report.html").read_text("utf-8"))
    return template.render(
        verdict=verdict,
        parting=parting,
        accounts=accounts,
        cells=difference.mismatch.cells[:_MOST_CELLS] if difference else [],
        summary=describe_mismatch(difference.mismatch, "in A", "in B") if difference else [],
        charts=_charts(difference, accounts) if difference else [],
        graphs=[_graph(side, op, to_svg) for side, op in zip(verdict.sides, marked, strict=False)],
        place_of=place_of,
        source_line=source_line,
    )


def _graph(side: Side, marked: Op | None, to_svg: Callable[[str], str]) -> _Graph:
    if not side.is_observable:
        return _Graph(None, "It is machine code, which is not drawn.")
    if len(side.ops) > _MOST_DRAWN_OPS:
        return _Graph(None, "It is too large to draw here; `wavec cfg` draws it.")
    try:
        svg = to_svg(draw(side.module, False, marked))
    except CompileError as error:
        return _Graph(None, error.diagnostics[0].message)
    return _Graph(Markup(svg[svg.index("<svg") :]))  # Graphviz has escaped the shader's text


def _charts(difference: Difference, accounts: list[Account | None]) -> list[_Chart]:
    wave = difference.parting.wave if difference.parting else ((0, 0, 0), 0)
    return [
        _chart(trace, wave, account)
        for trace, account in zip(difference.traces, accounts, strict=True)
    ]


def _chart(trace: Trace, wave: WaveId, account: Account | None) -> _Chart:
    events = [event for event in trace.events if event.wave == wave]
    marked = {id(event) for event in account.events} if account else set()
    first = next((i for i, event in enumerate(events) if id(event) in marked), 0)
    start = max(min(first - _STEPS_BEFORE, len(events) - _MOST_STEPS), 0)
    shown = events[start : start + _MOST_STEPS]
    steps = [_step(event, id(event) in marked) for event in shown]
    return _Chart(trace.widths.get(wave, 0), steps, start, len(events) - start - len(shown))


def _step(event: Event, is_marked: bool) -> _Step:
    op = event.op
    if op.info is ops.LOOP:
        kind, label = "loop", f"iteration {event.iteration + 1}"
    elif op.info.flags & ops.CONVERGENT:
        kind, label = "wave", operation_name(op)
    else:
        is_atomic = op.info.flags & ops.READS and op.info.flags & ops.WRITES
        kind = "atomic" if is_atomic else "memory"
        label = f"{operation_name(op)} {event.variable.name if event.variable else ''}"
    return _Step(label, line_of(op), kind, set(event.lanes), lane_ranges(event.lanes), is_marked)
