"""Expressions as text, with what it takes to place parentheses and casts."""

from __future__ import annotations

from typing import Final

from wavec.ir.types import BOOL, Type

# How an integer is typed, or what a use asks of it.
SIGNED: Final = 1
UNSIGNED: Final = -1
EITHER: Final = 0

TERNARY: Final = 1
UNARY: Final = 12
PRIMARY: Final = 13
_PRECEDENCE: Final = {
    "||": 2, "&&": 3, "|": 4, "^": 5, "&": 6, "==": 7, "!=": 7, "<": 8, "<=": 8, ">": 8, ">=": 8,
    "<<": 9, ">>": 9, "+": 10, "-": 10, "*": 11, "/": 11, "%": 11,
}  # fmt: skip
_OPPOSITES: Final = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_BITWISE: Final = ("|", "^", "&", "<<", ">>")
_COMMUTING: Final = ("+", "*", "&", "|", "^")


class Expr:
    """A scalar, or a vector of `count`. An operator's `operands` are kept for rewriting."""

    def __init__(
        self, text: str, type: Type, sign: int = UNSIGNED, count: int = 1, precedence: int = PRIMARY
    ) -> None:
        self.text = text
        self.type = type
        self.sign = sign
        self.count = count
        self.precedence = precedence
        self.operator = ""
        self.operands: list[Expr] = []

    def within(self, precedence: int) -> str:
        return self.text if self.precedence >= precedence else f"({self.text})"


def is_integer(type: Type) -> bool:
    return not type.is_float and type is not BOOL


def call(name: str, arguments: list[str]) -> str:
    return f"{name}({', '.join(arguments)})"


def unary(operator: str, operand: Expr) -> Expr:
    text = operator + operand.within(PRIMARY)
    result = Expr(text, operand.type, operand.sign, operand.count, UNARY)
    result.operator, result.operands = operator, [operand]
    return result


def binary(operator: str, left: Expr, right: Expr) -> Expr:
    precedence = _PRECEDENCE[operator]
    first, second = _operand(operator, left, precedence), _operand(operator, right, precedence + 1)
    type = BOOL if operator in _OPPOSITES else left.type
    count = max(left.count, right.count)
    result = Expr(f"{first} {operator} {second}", type, left.sign, count, precedence)
    result.operator, result.operands = operator, [left, right]
    return result


def _operand(outer: str, inner: Expr, precedence: int) -> str:
    """Also bracket the mixtures whose precedence few readers remember."""
    if len(inner.operands) == 2 and (
        (outer in _BITWISE and inner.operator != outer)
        or (outer == "||" and inner.operator == "&&")
        or (outer in _OPPOSITES and (inner.operator in _OPPOSITES or inner.operator in _BITWISE))
    ):
        return f"({inner.text})"
    return inner.within(precedence)


def negated(condition: Expr) -> Expr:
    operator = condition.operator
    if operator == "!":
        return condition.operands[0]
    if operator in _OPPOSITES:
        left, right = condition.operands
        # A NaN fails both `<` and `>=`; and in dxc's SPIR-V, both `==` and `!=`.
        if not left.type.is_float or operator == "!=":
            return binary(_OPPOSITES[operator], left, right)
    return unary("!", condition)


def swizzled(vector: Expr, components: list[int]) -> Expr:
    if components == list(range(vector.count)):
        return vector
    letters = "".join(["xyzw"[component] for component in components])
    return Expr(f"{vector.within(PRIMARY)}.{letters}", vector.type, vector.sign, len(components))


def assignment(target: str, value: Expr) -> str:
    """Without its semicolon, and compound where it can be."""
    operator = value.operator
    if len(value.operands) == 2 and value.type is not BOOL:
        left, right = value.operands
        if right.text == target and operator in _COMMUTING:
            left, right = right, left
        if left.text == target:
            if right.text in ("1", "1u") and operator in ("+", "-"):
                return target + 2 * operator
            return f"{target} {operator}= {right.text}"
    return f"{target} = {value.text}"


def quoted(text: str) -> str:
    escapes = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t", "?": "\\?"}
    encoded = text.encode(errors="replace").decode("latin-1")
    parts = [escapes.get(c, c if " " <= c <= "~" else f"\\{ord(c):03o}") for c in encoded]
    return '"' + "".join(parts) + '"'
