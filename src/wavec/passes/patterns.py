"""Parsing and matching the rules of `wavec.passes.instcombine_rules`."""

from __future__ import annotations

import math
from typing import Final

from wavec.ir import ops
from wavec.ir.folding import fold_constants
from wavec.ir.nodes import FALSE, PRECISE, TRUE, Const, Op, Value, const_bits, constant, same_value
from wavec.ir.types import BOOL, F16, I32, Type

# `Term.kind`.
OPERATION: Final = 0
ANY: Final = 1
CONSTANT: Final = 2
INTEGER: Final = 3
REAL: Final = 4
TRUTH: Final = 5
WIDTH: Final = 6
PREDICATE: Final = 7  # of a float constant, in a condition

# An operand's outline is the code of its operation, or one of these.
_ANYTHING: Final = -1
_A_CONSTANT: Final = -2

Bindings = dict[str, Value]


class Term:
    def __init__(self, text: str, operands: list[Term]) -> None:
        self.text = text
        self.operands = operands
        self.info = ops.TABLE.get(text)
        self.integer = 0
        self.reals: dict[Type, Const] = {}  # a REAL's value at each width that has been asked for
        if operands:
            self.kind = PREDICATE if self.info is None else OPERATION
        elif text in ("true", "false"):
            self.kind, self.integer = TRUTH, int(text == "true")
        elif text[0].isalpha():
            self.kind = WIDTH if text == "W" else CONSTANT if text.isupper() else ANY
        elif "." in text:
            self.kind = REAL
        else:
            self.kind, self.integer = INTEGER, int(text)

    def is_name(self) -> bool:
        return self.kind == ANY or self.kind == CONSTANT

    def is_untyped(self) -> bool:
        return self.kind == INTEGER or self.kind == REAL

    def is_constant(self) -> bool:
        return self.kind != OPERATION and self.kind != ANY

    def literal(self, type: Type) -> Const:
        if self.kind != REAL:
            return const_bits(type, self.integer)
        value = self.reals.get(type)
        if value is None:
            value = self.reals[type] = constant(type, float(self.text))
        return value


class Rule:
    def __init__(self, pattern: Term, result: Term, condition: Term | None, fast: bool) -> None:
        self.pattern = pattern
        self.result = result
        self.condition = condition
        self.fast = fast
        # What the first and the last operand must be, so that most rules are ruled out at once.
        self.first_outline = _term_outline(pattern.operands[0])
        self.last_outline = _term_outline(pattern.operands[-1])

    def may_match(self, first: int, last: int) -> bool:
        """For an op whose first and last operands have these outlines."""
        if self.first_outline != first and self.first_outline != _ANYTHING:
            return False
        return self.last_outline == last or self.last_outline == _ANYTHING


def outline(value: Value) -> int:
    if isinstance(value, Op):
        return value.info.code
    return _A_CONSTANT if isinstance(value, Const) else _ANYTHING


def _term_outline(term: Term) -> int:
    if term.info is not None:
        return term.info.code
    return _ANYTHING if term.kind == ANY else _A_CONSTANT


def parse_rule(line: str) -> list[Rule]:
    """The rule, once for each order of its commutative operands."""
    pattern, _, rest = line.strip().removesuffix(" fast").partition(" -> ")
    result, _, condition = rest.partition(" if ")
    outcome, test = _parse(result), _parse(condition) if condition else None
    return [
        Rule(order, outcome, test, line.endswith(" fast")) for order in _orders(_parse(pattern))
    ]


def _parse(text: str) -> Term:
    open_terms: list[list[Term]] = [[]]
    for word in [*text.replace("(", " ( ").replace(")", " ) ").split(), ")"]:
        if word == "(":
            open_terms.append([])
            continue
        term = Term(word, []) if word != ")" else _applied(open_terms.pop())
        if open_terms:
            open_terms[-1].append(term)
    return term


def _applied(terms: list[Term]) -> Term:
    return terms[0] if len(terms) == 1 else Term(terms[0].text, terms[1:])


def _orders(term: Term) -> list[Term]:
    """A constant is always a commutative operation's last operand, so it is not moved."""
    if term.info is None:
        return [term]
    choices: list[list[Term]] = [[]]
    for operand in term.operands:
        choices = [[*choice, order] for choice in choices for order in _orders(operand)]
    if term.info.flags & ops.COMMUTES and not term.operands[1].is_constant():
        choices += [choice[::-1] for choice in choices]
    return [Term(term.text, choice) for choice in choices]


def has_shape(term: Term, op: Op, fast: bool) -> bool:
    """Whether the op's operands look like the term's, leaving aside repeated names."""
    if fast and op.flags & PRECISE:
        return False
    for index, operand in enumerate(term.operands):
        kind, value = operand.kind, op.args[index]
        if kind == OPERATION:
            if not (isinstance(value, Op) and value.info is operand.info):
                return False
            if not has_shape(operand, value, fast):
                return False
        elif kind != ANY:
            if not isinstance(value, Const):
                return False
            if kind != CONSTANT and not _is_literal(operand, value):
                return False
    return True


def _is_literal(term: Term, value: Const) -> bool:
    type = value.type
    if term.kind == REAL:
        return type.is_float and value.bits == term.literal(type).bits
    if type.is_float or (term.kind == TRUTH and type is not BOOL):
        return False
    return value.bits == term.integer & type.mask


def bind(term: Term, op: Op, bindings: Bindings) -> bool:
    """Name the parts of an op that has the term's shape. Fails if a name gets two values."""
    for index, operand in enumerate(term.operands):
        value = op.args[index]
        if operand.kind == OPERATION:
            if not (isinstance(value, Op) and bind(operand, value, bindings)):
                return False
        elif operand.is_name() and not same_value(value, bindings.setdefault(operand.text, value)):
            return False
    return True


def result_type(info: ops.OpInfo, operands: list[Value], wanted: Type) -> Type:
    if info.flags & ops.CONVERTS:
        return wanted
    if info.signature.endswith("bool"):
        return BOOL
    return I32 if info.signature.endswith("i32") else operands[-1].type


def operand_values(term: Term, root: Op, bindings: Bindings) -> list[Value] | None:
    """An operation's operands. A literal takes the type of the operand beside it."""
    values: list[Value] = []
    type = root.type
    for index, operand in enumerate(term.operands):
        value = FALSE if operand.is_untyped() else leaf_value(operand, root, bindings)
        if value is None:
            return None
        values.append(value)
        if not operand.is_untyped() and not (index == 0 and term.info is ops.SELECT):
            type = value.type
    for index, operand in enumerate(term.operands):
        if operand.is_untyped():
            values[index] = operand.literal(type)
    return values if len(values) < 2 or values[-1].type is values[-2].type else None


def leaf_value(term: Term, root: Op, bindings: Bindings) -> Value | None:
    """The value of a term that needs no new operation, or None if it is undefined."""
    kind = term.kind
    if term.is_name():
        return bindings[term.text]
    if kind == WIDTH:
        return const_bits(root.args[0].type, root.args[0].type.bits)
    if not term.operands:
        return term.literal(BOOL if kind == TRUTH else root.type)
    operands = operand_values(term, root, bindings)
    if operands is None:
        return None
    if term.info is None:
        subject = operands[0]
        return TRUE if isinstance(subject, Const) and _satisfies(term.text, subject) else FALSE
    folded = fold_constants(term.info, result_type(term.info, operands, root.type), operands)
    return folded if isinstance(folded, Const) else None


def _satisfies(predicate: str, value: Const) -> bool:
    """An ordinary number and its reciprocal are far from overflow, and from being flushed."""
    magnitude = abs(float(value.number()))
    limit = 2.0**13 if value.type is F16 else 2.0**100
    if not 1 / limit <= magnitude <= limit:
        return False
    return predicate == "is_ordinary" or math.frexp(magnitude)[0] == 0.5
