"""instcombine: replaces an operation by a simpler one, from a table of rules.

Legality: the result must be one that the operation could have had, and be defined wherever that
was. Only a rule marked `fast` may change a float, and never in an operation that is `precise`.
"""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.nodes import Const, Op, Undef, Value, const_bits
from wavec.passes.instcombine_rules import RULES
from wavec.passes.patterns import (
    OPERATION,
    Bindings,
    Rule,
    bind,
    has_shape,
    leaf_value,
    operand_values,
    outline,
    parse_rule,
    result_type,
)
from wavec.passes.rewriter import Rewriter

_LONGEST_CHAIN: Final = 12  # of rewrites of one op; it bounds both time and the stack
_PARSED: Final[dict[ops.OpInfo, list[Rule]]] = {}


def rules_for(info: ops.OpInfo) -> list[Rule]:
    """Parsed on first use, since most shaders need few of them."""
    rules = _PARSED.get(info)
    if rules is None:
        lines = RULES.get(info.name, "").strip().splitlines()
        rules = _PARSED[info] = [rule for line in lines for rule in parse_rule(line)]
    return rules


def settle_undefined(op: Op) -> Value | None:
    """Choose the convenient value for each undefined operand of an arithmetic op."""
    args = op.args
    for index in range(len(args)):
        if isinstance(args[index], Undef):
            if op.info is ops.SELECT:
                return args[1] if index == 2 else args[2]
            args[index] = const_bits(args[index].type, 0)
    return None


def combine(op: Op, rewriter: Rewriter, out: list[Op]) -> Value | None:
    """The value that takes the place of an arithmetic op, if a rule applies."""
    if op.info.flags & ops.COMMUTES and isinstance(op.args[0], Const):
        op.args.reverse()
    if rewriter.building > _LONGEST_CHAIN:
        return None
    first, last = outline(op.args[0]), outline(op.args[-1])
    for rule in rules_for(op.info):
        if rule.may_match(first, last):
            value = try_rule(rule, op, rewriter, out)
            if value is not None:
                return value
    return None


def try_rule(rule: Rule, op: Op, rewriter: Rewriter, out: list[Op]) -> Value | None:
    if not has_shape(rule.pattern, op, rule.fast):
        return None
    bindings: Bindings = {}
    if not bind(rule.pattern, op, bindings):
        return None
    if rule.condition is not None:
        verdict = leaf_value(rule.condition, op, bindings)
        if not (isinstance(verdict, Const) and verdict.bits):
            return None
    info = rule.result.info
    if rule.result.kind != OPERATION or info is None:
        value = leaf_value(rule.result, op, bindings)
        return value if value is not None and value.type is op.type else None
    operands = operand_values(rule.result, op, bindings)
    if operands is None or result_type(info, operands, op.type) is not op.type:
        return None
    return rewriter.build(info, op.type, operands, op, out)
