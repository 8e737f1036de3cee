"""Writes a function's body: its constructs, its jumps and the copies that they make."""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.nodes import Construct, Jump, Op, Region, Result, Undef, Value
from wavec.ir.types import I32
from wavec.shading.printing.expressions import Printer
from wavec.shading.printing.folding import is_precise
from wavec.shading.printing.operands import source_of
from wavec.shading.printing.statements import (
    BREAK,
    CONTINUE,
    INDENT,
    Braces,
    If,
    Leave,
    Statement,
    append_if,
    drop_trailing,
    render,
    take_loop_condition,
)
from wavec.shading.printing.syntax import Expr, assignment
from wavec.shading.printing.variables import Local


def write_body(printer: Printer, prologue: list[str], returned: str = "") -> list[str]:
    """The lines between the entry point's braces. Every exit returns `returned`."""
    printer.plan()
    writer = _BodyWriter(printer, Leave(f"return {returned};" if returned else "return;"))
    body = writer.region(printer.module.entry.body.regions[0])
    drop_trailing(body, writer.leave)
    if returned:
        body.append(writer.leave)
    lines: list[str] = []
    render([*[Statement(line) for line in prologue], *body], INDENT, lines)
    return lines


class _Copy:
    def __init__(self, local: Local, value: Expr, reads: list[Local]) -> None:
        self.local = local
        self.value = value
        self.reads = [read for read in reads if read is not local]


class _BodyWriter:
    def __init__(self, printer: Printer, leave: Leave) -> None:
        self.printer = printer
        self.leave = leave
        self.locals = printer.locals
        self.steps: dict[Jump, int] = {}  # which argument of a `continue` the `for` assigns
        self.continues = 0

    def region(self, region: Region) -> list[Statement]:
        p = self.printer
        outer, p.out = p.out, []
        for op in region.ops:
            p.location = op.location
            if isinstance(op, Construct):
                self._construct(op)
            elif isinstance(op, Jump):
                self._jump(op)
            elif op.info.flags & ops.TERMINATOR:
                if op.info is ops.TERMINATE:
                    p.effect(op)
                p.out.append(self.leave)
            elif op not in p.folding.folded:
                self._statement(op)
        statements, p.out = p.out, outer
        return statements

    def _statement(self, op: Op) -> None:
        p = self.printer
        if not op.values():
            p.effect(op)
            return
        value = p.compute(op)
        local = self.locals.of[op]
        if local.expr is not None or not value.text:  # the language wrote a statement itself
            return
        if op.info.flags & ops.SIDE_EFFECTS and op not in p.folding.mentions:
            p.line(f"{value.text};")
            return
        qualifier = p.precise_qualifier() if is_precise(op) else ""
        p.line(f"{qualifier}{p.declare(local, value)} = {value.text};")

    def _construct(self, construct: Construct) -> None:
        p = self.printer
        for result in construct.results:
            local = self.locals.of[result]
            if local.first is result:
                shape = Expr("", result.type, p.signs.of(result))
                initial = local.initial
                ending = "" if initial is None else f" = {p.value(initial, shape.sign).text}"
                p.line(f"{p.declare(local, shape)}{ending};")
        if construct.info is ops.IF:
            condition = p.value(construct.args[0])
            then, otherwise = self.region(construct.regions[0]), self.region(construct.regions[1])
            append_if(p.out, If(p.attribute(construct), condition, then, otherwise))
        elif construct.info is ops.LOOP:
            self._loop(construct)
        elif construct.info is ops.SWITCH:
            self._switch(construct)
        else:
            self._block(construct)

    def _block(self, block: Construct) -> None:
        before = self.continues
        body = self.region(block.regions[0])
        if self.continues == before:
            drop_trailing(body, BREAK)
            self.printer.out.append(Braces("do", body, " while (false);"))
        else:  # a `do` would catch the `continue` of the loop around it
            self.printer.out.append(Braces("switch (0)", [_arm("default:", body)]))

    def _switch(self, switch: Construct) -> None:
        p = self.printer
        selector = p.value(switch.args[0])
        type = selector.type
        selector = p.cast(selector, I32, selector.sign)
        arms: list[Statement] = []
        for index, region in enumerate(switch.regions):
            labels = ["default:"]
            if index < len(switch.cases):
                numbers = [type.signed(x) if selector.sign > 0 else x for x in switch.cases[index]]
                labels = [f"case {p.number(I32, x, selector.sign).text}:" for x in numbers]
            body = self.region(region)
            if labels and (body != [BREAK] or labels != ["default:"] or not arms):
                arms += [Statement(label) for label in labels[:-1]]
                arms.append(_arm(labels[-1], body))
        p.out.append(Braces(f"{p.attribute(switch)}switch ({selector.text})", arms))

    def _loop(self, loop: Construct) -> None:
        p = self.printer
        repeats = [jump for jump in self.locals.jumps.get(loop, []) if jump.info is ops.CONTINUE]
        stepped = self._stepped_parameter(loop, repeats)
        order = sorted(range(len(loop.params)), key=lambda index: index == stepped)
        counter = self.locals.of[loop.params[stepped]] if stepped >= 0 else None
        if counter is not None and not counter.hint and counter.expr is None:
            counter.is_counter = True
        last = self._copy([loop.params[n] for n in order], [loop.args[n] for n in order])
        start = step = ""
        if counter is not None:
            self.steps[repeats[0]] = stepped
            outlives = any(self.locals.of[result] is counter for result in loop.results)
            if last is counter and not outlives:
                start = p.out.pop().text[:-1]
        before = self.continues
        body = self.region(loop.regions[0])
        self.continues = before
        if counter is not None:
            name = p.named(counter)
            step = assignment(name.text, p.value(repeats[0].args[stepped], name.sign))
        drop_trailing(body, CONTINUE)
        condition = take_loop_condition(body)
        if step:
            head = f"for ({start};{'' if condition is None else ' ' + condition.text}; {step})"
        else:
            head = f"while ({'true' if condition is None else condition.text})"
        p.out.append(Braces(p.attribute(loop) + head, body))

    def _stepped_parameter(self, loop: Construct, repeats: list[Jump]) -> int:
        """The parameter that the only `continue` changes by a fixed amount, or -1."""
        found = -1
        for index, param in enumerate(loop.params if len(repeats) == 1 else []):
            step = repeats[0].args[index]
            if (
                isinstance(step, Op)
                and step in self.printer.folding.folded
                and step.info.evaluate is not None
                and len(step.args) == 2
                and step.args[0] is param
                and self._is_known_before(step.args[1], loop)
                and (found < 0 or self._is_tested(param, loop))
            ):
                found = index
        return found

    def _is_known_before(self, value: Value, loop: Construct) -> bool:
        source = value.op if isinstance(value, Result) else value
        if isinstance(source, Op):
            return self.locals.position[source] < self.locals.position[loop]
        return True

    def _is_tested(self, param: Result, loop: Construct) -> bool:
        for op in loop.regions[0].ops:
            if op.info is ops.IF:
                return self.locals.of[param] in self.locals.read_by(op.args[0])
        return False

    def _jump(self, jump: Jump) -> None:
        p, target = self.printer, jump.target
        if target is p.module.entry.body:
            p.out.append(self.leave)
            return
        repeats = jump.info is ops.CONTINUE
        targets, values = list(target.params if repeats else target.results), list(jump.args)
        if jump in self.steps:
            del targets[self.steps[jump]], values[self.steps[jump]]
        self._copy(targets, values)
        if repeats:
            self.continues += 1
        if target.info is not ops.IF:
            p.out.append(CONTINUE if repeats else BREAK)

    def _copy(self, targets: list[Result], values: list[Value]) -> Local | None:
        """Assign all at once: no variable is written while another copy has yet to read it.

        Returns the variable that was written last.
        """
        p = self.printer
        waiting: list[_Copy] = []
        readers: dict[Local, int] = {}
        for index, target in enumerate(targets):
            local, value = self.locals.of[target], values[index]
            if local.expr is None or not (
                isinstance(value, Undef) or self.locals.of.get(value) is local
            ):
                sign = p.signs.of(target) if local.expr is None else local.expr.sign
                copy = _Copy(local, p.value(value, sign), self.locals.read_by(source_of(value)))
                waiting.append(copy)
                for read in copy.reads:
                    readers[read] = readers.get(read, 0) + 1
        last: Local | None = None
        while waiting:
            ready = next((copy for copy in waiting if not readers.get(copy.local)), None)
            copy = ready or next(copy for copy in waiting if copy.reads)
            for read in copy.reads:
                readers[read] -= 1
            if ready is None:  # a cycle, as in a swap
                copy.value, copy.reads = p.temporary("saved", copy.value), []
                continue
            waiting.remove(copy)
            last = copy.local
            if last.expr is None:
                p.line(f"{p.declare(last, copy.value)} = {copy.value.text};")
            else:
                p.line(f"{assignment(last.expr.text, copy.value)};")
        return last


def _arm(label: str, body: list[Statement]) -> Braces:
    return Braces(label, body if body and isinstance(body[-1], Leave) else [*body, BREAK])
