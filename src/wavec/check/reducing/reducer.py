"""Trying smaller and smaller texts, from whole statements down to single operands."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice, pairwise
from typing import Final

from wavec.check.reducing.outline import Outline, Span, tidied, without_comments

_Edits = Iterator[tuple[Span, str]]

_BINARY: Final = frozenset((*"+-*/%&|^<>?:,=", "<<", ">>", "&&", "||", "==", "!=", "<=", ">="))
_ASSIGNMENTS: Final = frozenset(("return", *(f"{sign}=" for sign in ("", "<<", ">>", *"+-*/%&|^"))))
_NOT_OPERANDS: Final = ("if", "for", "while", "switch", "return", "[")
_PLAIN_VALUES: Final = ("0", "1", "true", "false")


def reduce_text(
    text: str, holds: Callable[[str], bool], may_go_on: Callable[[], bool] = lambda: True
) -> str:
    """A text of which `holds` is true, as it is of `text`, and that no one edit makes smaller."""
    reducer = _Reducer(text, holds, may_go_on)
    reducer.attempt(tidied(without_comments(text)))
    while may_go_on():
        before = reducer.text
        while reducer.sweep(_without_statements) | reducer.sweep(_without_nesting):
            pass
        reducer.sweep(_with_plainer_expressions)
        if reducer.text == before:
            break
    neat = tidied(reducer.text)
    return neat if neat == reducer.text or holds(neat) else reducer.text


class _Reducer:
    def __init__(
        self, text: str, holds: Callable[[str], bool], may_go_on: Callable[[], bool]
    ) -> None:
        self.text = text
        self._holds = holds
        self._may_go_on = may_go_on
        self._tried = {hash(text)}

    def attempt(self, text: str) -> bool:
        if hash(text) in self._tried:
            return False
        self._tried.add(hash(text))
        if not self._holds(text):
            return False
        self.text = text
        return True

    def sweep(self, edits: Callable[[Outline], _Edits]) -> bool:
        """After a success it goes on from that place, as the earlier edits would fail again."""
        before, failed = self.text, 0
        while True:
            outline = Outline(self.text)
            for span, new in islice(edits(outline), failed, None):
                if not self._may_go_on():
                    return False
                is_smaller = _weight(new) < _weight(outline.text_of(span))
                if is_smaller and self.attempt(outline.replaced(span, new)):
                    break
                failed += 1
            else:
                return self.text != before


def _weight(text: str) -> tuple[int, bool]:
    """Every edit lowers it, so reduction ends."""
    return len(Outline(text).tokens), text not in _PLAIN_VALUES


def _without_statements(outline: Outline) -> _Edits:
    """Long runs first, and from the end, since later statements need earlier declarations."""
    for statements in outline.statement_lists():
        length = len(statements)
        while length:
            for end in range(len(statements), length - 1, -length):
                yield (statements[end - length][0], statements[end - 1][1]), ""
            length = length // 4 if length > 3 else int(length > 1)


def _without_nesting(outline: Outline) -> _Edits:
    """A statement becomes one of its blocks' contents, or loses its `else`, label or attribute."""
    for statements in outline.statement_lists()[1:]:
        for statement in statements:
            for first, end in outline.top_level(statement):
                token = outline.tokens[first]
                if token == "{":
                    yield from ((statement, text) for text in _contents(outline, (first, end)))
                elif token == "else":
                    yield (first, statement[1]), ""
                    yield (statement[0], end), ""
                elif token == ":" or (token == "[" and first == statement[0]):
                    yield (statement[0], end), ""


def _contents(outline: Outline, block: Span) -> Iterator[str]:
    """What is in a block, and in each block directly inside, such as a case's."""
    inside = outline.top_level((block[0] + 1, block[1] - 1))
    for first, end in (block, *(span for span in inside if outline.tokens[span[0]] == "{")):
        yield outline.text_of((first + 1, end - 1))
        if outline.tokens[end - 3 : end] == ["break", ";", "}"]:
            yield outline.text_of((first + 1, end - 3))


def _with_plainer_expressions(outline: Outline) -> _Edits:
    """An expression becomes a constant or one of its parts, or loses an operand."""
    tokens = outline.tokens
    spans = [*outline.insides("("), *outline.insides("[")]
    for statements in outline.statement_lists():
        for start, end in statements:
            body = start, end - (tokens[end - 1] == ";")
            marks = [after for at, after in outline.top_level(body) if tokens[at] in _ASSIGNMENTS]
            spans += [(marks[0], body[1])] if marks else []
    for span in sorted(spans):
        for clause in _split(outline, span, frozenset(";")):
            if clause != span:  # of a `for`, which may be empty
                yield clause, ""
            yield from _plainer(outline, clause)


def _plainer(outline: Outline, span: Span) -> _Edits:
    operands = _split(outline, span, _BINARY)
    if len(operands) > 1:
        yield from ((span, value) for value in _PLAIN_VALUES)
        for left, right in pairwise(operands):
            yield (left[1], right[1]), ""
            yield (left[0], right[0]), ""
        yield from ((span, outline.text_of(operand)) for operand in operands)
    for operand in operands:
        if operand[1] - operand[0] > 1 or outline.tokens[operand[0]].isidentifier():
            yield from ((operand, value) for value in _PLAIN_VALUES[:2])
        for first, end in outline.top_level(operand):
            if end - first > 2 and outline.tokens[operand[0]] not in _NOT_OPERANDS:
                for part in _split(outline, (first + 1, end - 1), frozenset(",")):
                    yield operand, outline.text_of(part)


def _split(outline: Outline, span: Span, separators: frozenset[str]) -> list[Span]:
    """The parts that are not empty."""
    parts, start = [], span[0]
    for first, end in outline.top_level(span):
        if outline.tokens[first] in separators:
            parts.append((start, first))
            start = end
    return [(first, end) for first, end in (*parts, (start, span[1])) if first < end]
