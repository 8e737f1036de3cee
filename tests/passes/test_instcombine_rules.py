"""Z3 proves each integer and boolean rule, and every rule is tried on edge values."""

import itertools
import math
import random

import pytest
import z3

from wavec.ir import ops
from wavec.ir.folding import fold_constants
from wavec.ir.nodes import PRECISE, Const, Op, Parameter, Value, const_bits, constant
from wavec.ir.signatures import check_signature
from wavec.ir.types import BOOL, F16, F32, F64, I8, I16, I32, I64
from wavec.passes import patterns
from wavec.passes.instcombine import try_rule
from wavec.passes.instcombine_rules import RULES
from wavec.passes.rewriter import Rewriter
from wavec.support.diagnostics import CompileError

LINES = [line.strip() for text in RULES.values() for line in text.strip().splitlines()]
TYPES = [BOOL, I8, I16, I32, I64, F16, F32, F64]


def bit(truth):
    return z3.If(truth, z3.BitVecVal(1, 1), z3.BitVecVal(0, 1))


def lowest_bit(a):
    position = z3.BitVecVal(-1, 32)
    for index in reversed(range(a.size())):
        position = z3.If(z3.Extract(index, index, a) == 1, index, position)
    return position


MEANINGS = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "udiv": z3.UDiv,
    "urem": z3.URem,
    "srem": z3.SRem,
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "xor": lambda a, b: a ^ b,
    "shl": lambda a, b: a << b,
    "lshr": z3.LShR,
    "ashr": lambda a, b: a >> b,
    "umin": lambda a, b: z3.If(z3.ULT(a, b), a, b),
    "umax": lambda a, b: z3.If(z3.ULT(a, b), b, a),
    "smin": lambda a, b: z3.If(a < b, a, b),
    "smax": lambda a, b: z3.If(a < b, b, a),
    "eq": lambda a, b: bit(a == b),
    "ne": lambda a, b: bit(a != b),
    "ult": lambda a, b: bit(z3.ULT(a, b)),
    "ule": lambda a, b: bit(z3.ULE(a, b)),
    "slt": lambda a, b: bit(a < b),
    "sle": lambda a, b: bit(a <= b),
    "select": lambda c, a, b: z3.If(c == 1, a, b),
    "bit_count": lambda a: sum(z3.ZeroExt(31, z3.Extract(i, i, a)) for i in range(a.size())),
    "find_lsb": lowest_bit,
}
CONVERSIONS = {
    "trunc": lambda a, bits: z3.Extract(bits - 1, 0, a),
    "zext": lambda a, bits: z3.ZeroExt(bits - a.size(), a),
    "sext": lambda a, bits: z3.SignExt(bits - a.size(), a),
    "bitcast": lambda a, bits: a,
}


def subterms(term):
    return [term, *(inner for operand in term.operands for inner in subterms(operand))]


def is_integer_rule(line):
    pattern = patterns.parse_rule(line)[0].pattern
    return all(t.text in MEANINGS | CONVERSIONS for t in subterms(pattern) if t.operands)


def is_well_typed(info, type, operand_types):
    try:
        check_signature(Op(info, type, [Value(t) for t in operand_types], None))
    except CompileError:
        return False
    return True


SIGNATURES = {}


def operand_typings(info, type, count):
    if (info, type) not in SIGNATURES:
        choices = {(t, *[u] * (count - 1)) for t in TYPES for u in TYPES}
        fitting = [choice for choice in choices if is_well_typed(info, type, choice)]
        SIGNATURES[info, type] = sorted(fitting, key=str)
    return SIGNATURES[info, type]


def typings(term, type, names):
    """Each way to give the term this type: a tree of (term, type, operands), and names' types."""
    if term.is_name():
        if names.get(term.text, type) is type:
            yield (term, type, []), {**names, term.text: type}
    elif not term.operands:
        is_real = term.kind == patterns.REAL
        if type.is_float == is_real and (term.kind != patterns.TRUTH or type is BOOL):
            yield (term, type, []), names
    else:
        for operand_types in operand_typings(term.info, type, len(term.operands)):
            partial = [([], names)]
            for operand, operand_type in zip(term.operands, operand_types, strict=True):
                partial = [
                    ([*trees, tree], more)
                    for trees, known in partial
                    for tree, more in typings(operand, operand_type, known)
                ]
            for trees, known in partial:
                yield (term, type, trees), known


def all_typings(rule, types):
    found = [typing for type in TYPES for typing in typings(rule.pattern, type, {})]
    return [(tree, names) for tree, names in found if set(names.values()) <= set(types)]


class Symbolic:
    """A value is (bits, whether it is defined). Even a name may be undefined."""

    def __init__(self, tree, names):
        self.names = names
        self.width = tree[1].bits
        self.operand_width = tree[2][0][1].bits

    def leaf(self, term, width):
        if not term.is_name():
            number = width if term.kind == patterns.WIDTH else term.integer
            return z3.BitVecVal(number, width), z3.BoolVal(True)
        defined = z3.Bool(f"{term.text}?") if term.kind == patterns.ANY else z3.BoolVal(True)
        return z3.BitVec(term.text, self.names[term.text].bits), defined

    def apply(self, name, operands, width):
        values, defined = zip(*operands, strict=True)
        if name in CONVERSIONS:
            return CONVERSIONS[name](values[0], width), defined[0]
        if name == "select":
            defined = [defined[0], z3.If(values[0] == 1, defined[1], defined[2])]
        elif name in ("udiv", "urem", "srem"):
            defined = [*defined, values[1] != 0]
        elif name in ("shl", "lshr", "ashr"):
            defined = [*defined, z3.ULT(values[1], values[1].size())]
        return MEANINGS[name](*values), z3.And(*defined)

    def pattern(self, tree):
        term, type, operands = tree
        if not operands:
            return self.leaf(term, type.bits)
        return self.apply(term.text, [self.pattern(operand) for operand in operands], type.bits)

    def term(self, term, folded):
        """`folded` gets the conditions under which the constant parts have values."""
        if not term.operands:
            widths = {patterns.TRUTH: 1, patterns.WIDTH: self.operand_width}
            return self.leaf(term, widths.get(term.kind, self.width))
        typed = {o: self.term(o, folded) for o in term.operands if not o.is_untyped()}
        width = list(typed.values())[-1][0].size()
        operands = [typed.get(o) or self.leaf(o, width) for o in term.operands]
        folded += [defined for o, (_, defined) in typed.items() if o.operands]
        return self.apply(term.text, operands, self.width)


def counterexamples(line):
    """One verdict for each typing to which the rule applies."""
    rule = patterns.parse_rule(line)[0]
    wide = any(word in line for word in ("find_lsb", "bit_count"))
    slow = any(word in line for word in ("mul", "urem")) and not wide
    for tree, names in all_typings(rule, [BOOL, I8] if slow else [BOOL, I8, I16, I32]):
        symbolic, premises = Symbolic(tree, names), []
        before, was_defined = symbolic.pattern(tree)
        try:
            after, is_defined = symbolic.term(rule.result, premises)
            if rule.condition is not None:
                holds, has_value = symbolic.term(rule.condition, premises)
                premises += [holds == 1, has_value]
            wrong = z3.Not(z3.And(is_defined, before == after))
        except z3.Z3Exception:  # the widths differ, and then the rule does not apply
            continue
        solver = z3.SolverFor("QF_BV")
        solver.add(*premises, was_defined, wrong)
        yield None if solver.check() == z3.unsat else solver.model()


@pytest.mark.parametrize("line", [line for line in LINES if is_integer_rule(line)])
def test_z3_proves_the_rule(line):
    verdicts = list(counterexamples(line))
    assert verdicts
    assert verdicts == [None] * len(verdicts)


@pytest.mark.parametrize(
    "line", ["shl (shl x A) B -> shl x (add A B) if (ult B A)", "select c x false -> and c x"]
)
def test_z3_refutes_a_wrong_rule(line):
    assert any(verdict is not None for verdict in counterexamples(line))


def edge_values(type):
    if not type.is_float:
        edges = [0, 1, 2, 3, 4, 7, type.bits - 1, 15, -1, -2, -16, type.sign_bit, type.sign_bit - 1]
        return [const_bits(type, bits) for bits in edges]
    reals = [constant(type, real) for real in (0.0, 1.0, 2.0, 3.0, 0.1, 0.5, math.inf, math.nan)]
    largest = constant(type, math.inf).bits - 1
    positive = [*reals, const_bits(type, 1), const_bits(type, largest)]
    return positive + [const_bits(type, value.bits | type.sign_bit) for value in positive]


def instantiate(tree, leaves, flags):
    term, type, operands = tree
    if not operands:
        return leaves[term.text] if term.is_name() else term.literal(type)
    op = Op(term.info, type, [instantiate(operand, leaves, flags) for operand in operands], None)
    op.flags = flags
    return op


def evaluate(value, inputs, steps):
    """A constant, or None if it is undefined. `steps` gets each value on the way."""
    if isinstance(value, Op):
        args = [evaluate(arg, inputs, steps) for arg in value.args]
        value = None if None in args else fold_constants(value.info, value.type, args)
    value = inputs.get(value, value)
    steps.append(value)
    return value if isinstance(value, Const) else None


def is_moderate(value):
    """Finite, and either zero or too large to have lost digits."""
    magnitude = abs(value.number())
    return not value.type.is_float or magnitude == 0 or 2.0**-13 < magnitude < 2.0**13


def check_values(rule, before, after, inputs):
    steps = []
    expected, actual = evaluate(before, inputs, steps), evaluate(after, inputs, [])
    if expected is None:
        return
    context = [step.number() for step in steps]
    if not expected.type.is_float:
        assert actual.bits == expected.bits, context
    elif not rule.fast:
        both_nan = math.isnan(expected.number()) and math.isnan(actual.number())
        assert both_nan or actual.bits == expected.bits, context
    elif all(is_moderate(step) for step in steps):
        scale = max(map(abs, context)) if before.info is ops.FADD else abs(expected.number())
        epsilon = {16: 2.0**-10, 32: 2.0**-23, 64: 2.0**-52}[expected.type.bits]
        assert abs(actual.number() - expected.number()) <= 2 * epsilon * scale, context


def samples(names, rng, count):
    choices = list(itertools.product(*[edge_values(type) for type in names.values()]))
    return [dict(zip(names, c, strict=True)) for c in rng.sample(choices, min(count, len(choices)))]


@pytest.mark.parametrize("line", LINES)
def test_the_rule_fires_and_keeps_edge_values(line):
    rng = random.Random(line)
    fired = 0
    for rule in patterns.parse_rule(line):
        for tree, names in all_typings(rule, [BOOL, I8, I32, F16, F32, F64]):
            free = {name: type for name, type in names.items() if name.islower()}
            fixed = {name: type for name, type in names.items() if name.isupper()}
            for constants in samples(fixed, rng, 40):
                params = {name: Parameter(type, name) for name, type in free.items()}
                if rule.fast:
                    precise = instantiate(tree, params | constants, PRECISE)
                    assert try_rule(rule, precise, Rewriter(), []) is None
                before = instantiate(tree, params | constants, 0 if rule.fast else PRECISE)
                after = try_rule(rule, before, Rewriter(), [])
                if after is None:
                    continue
                fired += 1
                assert rule.may_match(*map(patterns.outline, (before.args[0], before.args[-1])))
                assert after.type is before.type
                if isinstance(after, Op):
                    check_signature(after)
                for values in samples(free, rng, 4 if is_integer_rule(line) else 20):
                    check_values(rule, before, after, {params[n]: v for n, v in values.items()})
    assert fired
