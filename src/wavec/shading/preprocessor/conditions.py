"""Evaluates the expression of an `#if`, in C's 64-bit arithmetic."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Final

from wavec.shading import tokens as tk
from wavec.shading.literals import decode_character, decode_number
from wavec.shading.syntax_tree import IntegerLiteral
from wavec.shading.token_stream import TokenStream
from wavec.shading.tokens import Token, precedence
from wavec.support.diagnostics import Diagnostics, error_at

_MODULUS: Final = 1 << 64
_SIGN: Final = 1 << 63

_COMPARISONS: Final[dict[str, Callable[[int, int], bool]]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}
_ARITHMETIC: Final[dict[str, Callable[[int, int], int]]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}


class _Value:
    def __init__(self, number: int, is_unsigned: bool) -> None:
        self.number = number % _MODULUS if is_unsigned else (number + _SIGN) % _MODULUS - _SIGN
        self.is_unsigned = is_unsigned


def _truth(holds: bool) -> _Value:
    return _Value(1 if holds else 0, False)


def evaluate_condition(directive: Token, tokens: list[Token], diagnostics: Diagnostics) -> bool:
    """Whether a condition holds. Its macros are already expanded."""
    last = tokens[-1] if tokens else directive
    evaluator = _Evaluator([*tokens, Token(last.source, last.offset, tk.END, "", 0)], diagnostics)
    value = evaluator.conditional(True)
    if evaluator.token.kind != tk.END:
        raise error_at(evaluator.token, "expected an operator in preprocessor expression")
    return value.number != 0


class _Evaluator(TokenStream):
    """An operand that is not `live` is one that C does not evaluate: it may divide by zero."""

    def conditional(self, live: bool) -> _Value:
        condition = self._binary(1, live)
        if not self.accept(tk.QUESTION):
            return condition
        holds = condition.number != 0
        self.enter()
        if_true = self.conditional(live and holds)
        self.expect(tk.COLON, "':'")
        if_false = self.conditional(live and not holds)
        self.leave()
        chosen = if_true if holds else if_false
        return _Value(chosen.number, if_true.is_unsigned or if_false.is_unsigned)

    def _binary(self, loosest: int, live: bool) -> _Value:
        left = self._unary(live)
        while precedence(self.token.kind) >= loosest:
            token = self.advance()
            decided = token.kind == (tk.LOGICAL_OR if left.number else tk.LOGICAL_AND)
            right = self._binary(precedence(token.kind) + 1, live and not decided)
            left = _apply(token, left, right, live)
        return left

    def _unary(self, live: bool) -> _Value:
        token = self.token
        if token.kind in (tk.NUMBER, tk.CHARACTER):
            self.advance()
            literal = decode_number(token) if token.kind == tk.NUMBER else decode_character(token)
            if not isinstance(literal, IntegerLiteral):
                raise error_at(token, "floating point literal in preprocessor expression")
            return _Value(literal.value, "u" in literal.suffix or literal.value >= _SIGN)
        if token.kind >= tk.IDENTIFIER:
            self.advance()
            if self.token.kind == tk.LEFT_PAREN:
                raise error_at(token, f"function-like macro '{token.text}' is not defined")
            return _truth(token.text == "true")
        if token.kind not in (tk.LEFT_PAREN, tk.NOT, tk.TILDE, tk.ADD):
            raise error_at(token, "expected value in preprocessor expression")
        self.advance()
        self.enter()
        value = self.conditional(live) if token.kind == tk.LEFT_PAREN else self._unary(live)
        self.leave()
        if token.kind == tk.LEFT_PAREN:
            self.expect(tk.RIGHT_PAREN, "')' in preprocessor expression")
        elif token.kind == tk.NOT:
            return _truth(value.number == 0)
        elif token.text != "+":
            return _Value(-value.number if token.text == "-" else ~value.number, value.is_unsigned)
        return value


def _apply(token: Token, left: _Value, right: _Value, live: bool) -> _Value:
    if token.kind == tk.LOGICAL_OR:
        return _truth(left.number != 0 or right.number != 0)
    if token.kind == tk.LOGICAL_AND:
        return _truth(left.number != 0 and right.number != 0)
    if token.kind == tk.LOGICAL_XOR:
        raise error_at(token, "'^^' is not an operator of preprocessor expressions")
    if token.kind in (tk.SHIFT_LEFT, tk.SHIFT_RIGHT):
        count = min(right.number % _MODULUS, 64)
        shifted = left.number << count if token.kind == tk.SHIFT_LEFT else left.number >> count
        return _Value(shifted, left.is_unsigned)
    is_unsigned = left.is_unsigned or right.is_unsigned
    a = _Value(left.number, is_unsigned).number
    b = _Value(right.number, is_unsigned).number
    if token.text in _COMPARISONS:
        return _truth(_COMPARISONS[token.text](a, b))
    if token.text in _ARITHMETIC:
        return _Value(_ARITHMETIC[token.text](a, b), is_unsigned)
    if b == 0:
        if live:
            raise error_at(token, "division by zero in preprocessor expression")
        return _Value(0, is_unsigned)
    quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
    return _Value(quotient if token.text == "/" else a - quotient * b, is_unsigned)
