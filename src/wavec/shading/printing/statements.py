"""Statements as a small tree, which is tidied as it is built and then laid out as lines."""

from __future__ import annotations

from typing import Final

from wavec.shading.printing.syntax import Expr, negated

INDENT: Final = "    "


class Statement:
    """A line, or the head of a compound statement."""

    def __init__(self, text: str) -> None:
        self.text = text


class Leave(Statement):
    """A statement that control does not pass."""


BREAK: Final = Leave("break;")
CONTINUE: Final = Leave("continue;")


class Braces(Statement):
    def __init__(self, head: str, body: list[Statement], tail: str = "") -> None:
        super().__init__(head)
        self.body = body
        self.tail = tail


class If(Statement):
    """Its `text` is the attribute before it."""

    def __init__(
        self, attribute: str, condition: Expr, then: list[Statement], otherwise: list[Statement]
    ) -> None:
        super().__init__(attribute)
        self.condition = condition
        self.then = then
        self.otherwise = otherwise

    def swap(self) -> None:
        self.condition = negated(self.condition)
        self.then, self.otherwise = self.otherwise, self.then


def leaves(statements: list[Statement]) -> bool:
    return bool(statements) and isinstance(statements[-1], Leave)


def append_if(out: list[Statement], branch: If) -> None:
    """An arm that leaves becomes a guard, and the other arm follows it.

    `continue` is the guard only for want of another, so what comes before a `break` stays inside
    its `if`. That is the form in which compilers keep wave operations inside the loop.
    """
    then, otherwise = branch.then, branch.otherwise
    if not then or (leaves(otherwise) and _is_better_guard(otherwise, then)):
        branch.swap()
    if branch.then:
        out.append(branch)
    if leaves(branch.then):
        out += branch.otherwise
        branch.otherwise = []


def _is_better_guard(arm: list[Statement], other: list[Statement]) -> bool:
    if not leaves(other):
        return True
    if (arm[-1] is CONTINUE) != (other[-1] is CONTINUE):
        return other[-1] is CONTINUE
    return len(arm) < len(other)


def drop_trailing(statements: list[Statement], implied: Statement) -> None:
    """Remove the jump that running off the end makes anyway."""
    if statements and statements[-1] is implied:
        statements.pop()
    last = statements[-1] if statements else None
    if isinstance(last, If):
        drop_trailing(last.then, implied)
        drop_trailing(last.otherwise, implied)
        statements.pop()
        append_if(statements, last)


def take_loop_condition(body: list[Statement]) -> Expr | None:
    """Remove a leading `if (c) break;`, and give the condition for going on."""
    first = body[0] if body else None
    if isinstance(first, If) and first.then == [BREAK]:
        del body[0]
        return negated(first.condition)
    return None


def render(statements: list[Statement], indent: str, lines: list[str]) -> None:
    for statement in statements:
        if isinstance(statement, If):
            _render_if(statement, indent, lines)
        elif isinstance(statement, Braces):
            lines.append(f"{indent}{statement.text} {{")
            render(statement.body, indent + INDENT, lines)
            lines.append(f"{indent}}}{statement.tail}")
        else:
            lines.append(statement.text if statement.text[:1] == "#" else indent + statement.text)


def _render_if(branch: If, indent: str, lines: list[str]) -> None:
    lead = branch.text
    while True:
        lines.append(f"{indent}{lead}if ({branch.condition.text}) {{")
        render(branch.then, indent + INDENT, lines)
        rest = branch.otherwise
        only = rest[0] if len(rest) == 1 else None
        if not isinstance(only, If):
            break
        branch, lead = only, "} else " + only.text
    if rest:
        lines.append(f"{indent}}} else {{")
        render(rest, indent + INDENT, lines)
    lines.append(f"{indent}}}")
