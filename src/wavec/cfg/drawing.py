"""A picture of a module's control flow, in Graphviz's DOT language.

Loops are boxes, drawn as the IR means them: what is inside one runs once an iteration.
"""

from __future__ import annotations

from typing import Final

from wavec.analysis.uniformity import Uniformity
from wavec.cfg import graph
from wavec.cfg.flatten import flatten
from wavec.cfg.graph import BasicBlock
from wavec.ir import ops
from wavec.ir.module import Module
from wavec.ir.nodes import Construct, Function, Op
from wavec.ir.text.printer import Printer

# Each mark has a word as well as a colour.
_WAVE: Final = "#cfe3ff"
_ATOMIC: Final = "#ffd9a8"
_BARRIER: Final = "#e3d4f7"
_DIVERGENT: Final = "#c62828"
_DIVERGENT_FILL: Final = "#ffd6d6"
_MARKED: Final = "#ffe94d"
_HEADING: Final = "#eceff1"
_LOOP_FILLS: Final = ("#f3faf0", "#e2f2dc")
_LOOP_BORDER: Final = "#2e7d32"

_MOST_PLAIN_OPS: Final = 6  # in a row, before the middle ones are left out
_LONGEST_LINE: Final = 64
_ENDINGS: Final = {
    graph.BRANCH: "if",
    graph.SWITCH: "switch",
    graph.RETURN: "return",
    graph.TERMINATE: "terminate",
    graph.UNREACHABLE: "unreachable",
}


def draw(module: Module, every_op: bool = False, marked: Op | None = None) -> str:
    """`marked` is an op to point out."""
    lines = [
        "digraph {",
        '  graph [fontname="Helvetica" fontsize=11 ranksep=0.3 labeljust=l]',
        '  node [shape=plain fontname="Courier" fontsize=10]',
        '  edge [fontname="Helvetica" fontsize=9 arrowsize=0.7]',
    ]
    for number, function in enumerate(module.functions):
        if not function.is_declaration():
            lines += _Picture(function, f"f{number}", every_op, marked).lines()
    return "\n".join([*lines, "}"]) + "\n"


def _escaped(text: str) -> str:
    if len(text) > _LONGEST_LINE:
        text = text[: _LONGEST_LINE - 3] + "..."
    text = "".join([c if c.isprintable() else "?" for c in text]).replace("&", "&amp;")
    return text.replace("<", "&lt;").replace(">", "&gt;").replace("\\", "&#92;&#92;")


def _row(text: str, mark: str = "", colour: str = "white") -> str:
    cell = f'<td align="left" bgcolor="{colour}">{_escaped(text) or " "}</td>'
    tag = f"<b>{mark}</b>" if mark else ""
    return f'<tr>{cell}<td align="right" bgcolor="{colour}">{tag}</td></tr>'


def _mark(op: Op) -> tuple[str, str]:
    flags = op.info.flags
    if op.info is ops.CALL:
        return "call", _HEADING
    if flags & ops.ORDERS:
        return "barrier" if flags & ops.CONVERGENT else "fence", _BARRIER
    if flags & ops.CONVERGENT:
        return "quad" if flags & ops.HELPERS else "wave", _WAVE
    if flags & ops.DEMOTES:
        return "demote", _BARRIER
    return ("atomic", _ATOMIC) if flags & ops.READS and flags & ops.WRITES else ("", "white")


def _at_line(op: Op) -> str:
    line = 0 if op.location is None else op.location.line()
    return f", line {line}" if line else ""


class _Picture:
    def __init__(self, function: Function, prefix: str, every_op: bool, marked: Op | None) -> None:
        self.function = function
        self.prefix = prefix
        self.every_op = every_op
        self.marked = marked
        self.printer = Printer(False)
        self.uniformity = Uniformity(function)
        self.blocks = flatten(function, {}, True).blocks
        self.members: dict[Construct | None, list[BasicBlock]] = {}
        for block in self.blocks:
            self.members.setdefault(block.loop, []).append(block)
        self.nodes = [self._node(block) for block in self.blocks]
        self.loop_count = 0

    def lines(self) -> list[str]:
        lines = [
            f"  subgraph cluster_{self.prefix} {{",
            f"    label=<<b>{_escaped(self.function.name) or ' '}</b>> color=white",
        ]
        self._contents(None, self.function.body, 0, lines)
        for block in self.blocks:
            lines += [self._edge(block, arm) for arm in range(len(block.successors))]
        return [*lines, "  }"]

    def _contents(
        self, loop: Construct | None, construct: Construct, depth: int, lines: list[str]
    ) -> None:
        indent = "  " * (depth + 2)
        lines += [indent + self.nodes[block.index] for block in self.members.get(loop, [])]
        for inner in _outermost_loops(construct):
            self.loop_count += 1
            how = ": lanes leave at different times" if self.uniformity.splits(inner) else ""
            lines += [
                f"{indent}subgraph cluster_{self.prefix}_loop{self.loop_count} {{",
                f"{indent}  label=<<b>loop</b>{_at_line(inner)}{how}> penwidth=2",
                f'{indent}  style="rounded,filled" color="{_LOOP_BORDER}"'
                f' fillcolor="{_LOOP_FILLS[depth % 2]}"',
            ]
            self._contents(inner, inner, depth + 1, lines)
            lines.append(indent + "}")

    def _splits(self, block: BasicBlock) -> bool:
        return block.branch_of is not None and self.uniformity.splits(block.branch_of)

    def _node(self, block: BasicBlock) -> str:
        printer = self.printer
        rows = [_row(f"{block.name or f'block {block.index}'}:", "", _HEADING)]
        plain = [
            _row(f"{printer.value(phi.result)} = phi {printer.values(phi.values)}")
            for phi in block.phis
        ]
        for op in block.ops:
            mark, colour = ("&#9664; HERE", _MARKED) if op is self.marked else _mark(op)
            row = _row(printer.line(op, self.function.body), mark, colour)
            if mark or op.info.flags & ops.WRITES:
                rows += [*self._shortened(plain), row]
                plain = []
            else:
                plain.append(row)
        rows += self._shortened(plain)
        if block.ending in _ENDINGS:
            text = f"{_ENDINGS[block.ending]} {printer.values(block.operands)}"
            rows.append(
                _row(text, "divergent", _DIVERGENT_FILL) if self._splits(block) else _row(text)
            )
        table = f'<table border="1" cellborder="0" cellspacing="0">{"".join(rows)}</table>'
        return f"{self.prefix}_{block.index} [label=<{table}>]"

    def _shortened(self, rows: list[str]) -> list[str]:
        if self.every_op or len(rows) <= _MOST_PLAIN_OPS:
            return rows
        return [*rows[:2], _row(f"... {len(rows) - 4} more"), *rows[-2:]]

    def _edge(self, block: BasicBlock, arm: int) -> str:
        target = block.successors[arm]
        styles: list[str] = []
        if block.ending == graph.BRANCH:
            styles.append(f'label=" {"false" if arm else "true"}"')
        elif block.ending == graph.SWITCH:
            cases = [str(bits) for bits in block.cases[arm]] if arm < len(block.cases) else []
            styles.append(f'label=" {_escaped(", ".join(cases)) or "default"}"')
        if self._splits(block):
            styles.append(f'color="{_DIVERGENT}" fontcolor="{_DIVERGENT}" penwidth=2')
        if target.index <= block.index:
            styles.append("style=dashed constraint=false")
        ends = f"{self.prefix}_{block.index} -> {self.prefix}_{target.index}"
        return f"    {ends} [{' '.join(styles)}]"


def _outermost_loops(construct: Construct) -> list[Construct]:
    loops: list[Construct] = []
    for region in construct.regions:
        for op in region.ops:
            if isinstance(op, Construct):
                loops += [op] if op.info is ops.LOOP else _outermost_loops(op)
    return loops
