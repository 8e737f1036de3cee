"""Writes values and the operations that the C-like languages spell alike.

A language's printer derives from `Printer`. It fills `functions`, and overrides `compute` and
`effect` for the ops that a table cannot describe.
"""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.access import path_indices, path_operands, variable_of
from wavec.ir.images import ImageOperands
from wavec.ir.layout import (
    ArrayType,
    MatrixType,
    Member,
    MemoryType,
    SamplerType,
    ScalarType,
    StructType,
    VectorType,
    element_type,
)
from wavec.ir.module import SAMPLER, Module, Variable
from wavec.ir.nodes import (
    NON_UNIFORM,
    Const,
    Construct,
    Function,
    Op,
    Result,
    SpecConstant,
    SpecExpression,
    Undef,
    Value,
    same_value,
    word,
)
from wavec.ir.ops import OpInfo
from wavec.ir.types import BOOL, I32, Type
from wavec.shading.printing.bundles import bundle_arithmetic
from wavec.shading.printing.folding import Folding
from wavec.shading.printing.layouts import Wrapper, in_memory_order
from wavec.shading.printing.operands import operand_packs, runs_of, source_of
from wavec.shading.printing.options import TextOptions
from wavec.shading.printing.signs import SHIFTS, SignRules, Signs, operand_sign, stored_sign
from wavec.shading.printing.spelling import Spelling
from wavec.shading.printing.statements import Statement
from wavec.shading.printing.syntax import (
    EITHER,
    SIGNED,
    TERNARY,
    UNSIGNED,
    Expr,
    assignment,
    binary,
    call,
    is_integer,
    negated,
    swizzled,
    unary,
)
from wavec.shading.printing.variables import Local, Locals
from wavec.support.diagnostics import Diagnostics

_OPERATORS: Final = {
    ops.ADD: "+", ops.SUB: "-", ops.MUL: "*", ops.UDIV: "/", ops.SDIV: "/", ops.UREM: "%",
    ops.SREM: "%", ops.AND: "&", ops.OR: "|", ops.XOR: "^", ops.SHL: "<<", ops.LSHR: ">>",
    ops.ASHR: ">>", ops.EQ: "==", ops.NE: "!=", ops.ULT: "<", ops.ULE: "<=", ops.SLT: "<",
    ops.SLE: "<=", ops.FADD: "+", ops.FSUB: "-", ops.FMUL: "*", ops.FDIV: "/", ops.FEQ: "==",
    ops.FNE: "!=", ops.FLT: "<", ops.FLE: "<=",
}  # fmt: skip
_LOGICAL: Final = {"&": "&&", "|": "||", "^": "!="}
_MIRRORED: Final = {"<": ">", "<=": ">=", "==": "==", "!=": "!="}

# The functions that all three languages name alike.
COMMON_FUNCTIONS: Final = {
    ops.UMIN: "min", ops.SMIN: "min", ops.FMIN: "min", ops.UMAX: "max", ops.SMAX: "max",
    ops.FMAX: "max", ops.FABS: "abs", ops.FMA: "fma", ops.DOT: "dot", ops.FLOOR: "floor",
    ops.CEIL: "ceil", ops.FTRUNC: "trunc", ops.SQRT: "sqrt", ops.EXP: "exp", ops.EXP2: "exp2",
    ops.LOG: "log", ops.LOG2: "log2", ops.POW: "pow", ops.SIN: "sin", ops.COS: "cos",
    ops.TAN: "tan", ops.ASIN: "asin", ops.ACOS: "acos", ops.ATAN: "atan", ops.SINH: "sinh",
    ops.COSH: "cosh", ops.TANH: "tanh", ops.IS_NAN: "isnan", ops.IS_INF: "isinf",
}  # fmt: skip


class Printer(Spelling):
    def __init__(
        self,
        module: Module,
        options: TextOptions,
        diagnostics: Diagnostics,
        language: str,
        reserved: frozenset[str],
        sign_rules: SignRules,
    ) -> None:
        super().__init__(module, options, diagnostics, language, reserved)
        # A function's name, or a template with `{0}` for each operand and no loose operator.
        self.functions: dict[OpInfo, str] = {}
        self.roots: dict[Value, str] = {}  # how the code names variables and spec constants
        self.declared: dict[Variable, MemoryType] = {}  # where that is not the variable's content
        self.samplers: dict[Value, str] = {}  # the names that `split_sampler` gave
        self.non_uniform = ""  # the function that marks a resource's index
        self.helpers: dict[str, list[str]] = {}  # the lines of each function that the code needs
        self.out: list[Statement] = []
        self.statuses: dict[Value, Expr] = {}
        nothing = Function("")
        self.folding = Folding(nothing, self.needs_statement)
        self.signs = Signs(nothing, sign_rules)
        self.locals = Locals(nothing, self.folding)

    def plan(self) -> None:
        """Decide how the entry point's values are written, once it is in its last form."""
        entry = self.module.entry
        bundle_arithmetic(entry)
        self.folding = Folding(entry, self.needs_statement)
        self.signs = Signs(entry, self.signs.rules)
        self.locals = Locals(entry, self.folding)

    def needs_statement(self, op: Op) -> bool:
        """Whether `compute` writes lines for this op, even if it has no side effect."""
        return False

    def attribute(self, construct: Construct) -> str:
        return ""

    def precise_qualifier(self) -> str:
        return "precise "

    # Statements

    def line(self, text: str) -> None:
        self.out.append(Statement(text))

    def declare(self, local: Local, shape: Expr) -> str:
        """Name a local variable, and return its declaration."""
        first = local.first
        hint = local.hint
        if isinstance(first, Op) and first.results:  # `color.x` names a component of `color`
            named = [result.name for result in first.results if result.name]
            hint = named[0].rpartition(".")[0] if len(first.results) > 1 and named else ""
            hint = hint or first.results[0].name
        name = self.names.claim_counter() if local.is_counter else self.names.claim(hint)
        local.expr = Expr(name, shape.type, shape.sign, shape.count)
        return f"{self.type_name(shape.type, shape.sign, shape.count)} {name}"

    def named(self, local: Local) -> Expr:
        assert local.expr is not None, "a value is defined before it is used"
        return local.expr

    def output(self, op: Op, type: Type, sign: int, count: int = 1) -> Expr:
        """Declare the op's variable, for a call to fill in."""
        local = self.locals.of[op]
        self.line(f"{self.declare(local, Expr('', type, sign, count))};")
        return self.named(local)

    def temporary(self, hint: str, value: Expr) -> Expr:
        """A new variable. It is initialized unless the value has no text."""
        name = self.names.claim(hint)
        ending = f" = {value.text}" if value.text else ""
        self.line(f"{self.type_name(value.type, value.sign, value.count)} {name}{ending};")
        return Expr(name, value.type, value.sign, value.count)

    def effect(self, op: Op) -> None:
        """Write an op that has no result."""
        if op.info is not ops.STORE:
            raise self.unsupported(f"'{op.info.name}'")
        target = self.place(op)
        self.line(f"{assignment(target.text, self.vector(path_operands(op), target.sign))};")

    # Values

    def value(self, value: Value, sign: int = EITHER) -> Expr:
        return self.vector([value], sign)

    def text(self, values: list[Value], sign: int = EITHER) -> str:
        return self.vector(values, sign).text

    def index(self, value: Value) -> str:
        """An integer in a place that takes either sign."""
        if isinstance(value, Const) and value.bits < I32.sign_bit:
            return str(value.bits)
        return self.value(value).text

    def vector(self, values: list[Value], sign: int = EITHER) -> Expr:
        result = self._scalar_or_vector(values, sign)
        return result if result.count == len(values) else self.splat(result, len(values))

    def _scalar_or_vector(self, values: list[Value], sign: int) -> Expr:
        """A scalar, if all the values are the same."""
        first, type = values[0], values[0].type
        if all(same_value(value, first) for value in values):
            part = self._run([first], sign)
            return self.cast(part, type, sign or part.sign)
        parts = [self._run(run, sign or self._sign_of(values)) for run in runs_of(values)]
        if len(parts) == 1:
            return self.cast(parts[0], type, sign or parts[0].sign)
        sign = sign or self._sign_of(values)
        arguments = [self.component(part, sign).text for part in parts]
        name = self.type_name(type, sign, len(values))
        return Expr(call(name, arguments), type, sign, len(values))

    def component(self, part: Expr, sign: int) -> Expr:
        """An argument of a vector's constructor, which converts it."""
        return part

    def _sign_of(self, values: list[Value]) -> int:
        for value in values:
            if not isinstance(value, (Const, Undef)):
                local = self.locals.of.get(source_of(value))
                known = None if local is None else local.expr
                return self.signs.of(value) if known is None else known.sign
        return SIGNED if values[0].type is I32 else UNSIGNED

    def _run(self, run: list[Value], sign: int) -> Expr:
        first = run[0]
        if isinstance(first, (Const, Undef)):
            bits = first.bits if isinstance(first, Const) else 0
            return self.number(first.type, bits, sign or self._sign_of(run))
        if isinstance(first, SpecConstant):
            return Expr(self.roots[first], first.type, self.signs.of(first))
        if isinstance(first, SpecExpression):
            return self.compute(Op(first.info, first.type, first.args, self.location))
        if first in self.statuses:
            return self.statuses[first]
        source = source_of(first)
        if isinstance(source, Op) and source in self.folding.folded:
            whole = self.compute(source)
        else:
            whole = self.named(self.locals.of[source])
        if whole.count == 1:
            return self.splat(whole, len(run)) if len(run) > 1 else whole
        components = [x.op.results.index(x) for x in run if isinstance(x, Result)]
        return swizzled(whole, components)

    # Memory

    def length_text(self, array: ArrayType) -> str:
        if array.spec_length is not None:
            return self.value(array.spec_length).text
        return str(array.length) if array.length else ""

    def resource(self, ref: Value) -> str:
        if not isinstance(ref, Op):
            return self.roots[ref]
        return self.roots[ref.args[0]] + self.subscript(ref)

    def split_sampler(self, image: Variable, compares: bool) -> Variable:
        """The sampler that a combined image carries, for a language that has them apart."""
        name = f"{image.name}_sampler"
        sampler = Variable(name, SAMPLER, SamplerType(compares), image.location)
        sampler.shape, sampler.binding = image.shape, image.binding
        sampler.register = image.register
        self.samplers[image] = self.roots[sampler] = self.names.claim(name)
        return sampler

    def sampler(self, parts: ImageOperands) -> str:
        if parts.sampler:
            return self.resource(parts.sampler[0])
        return self.samplers[variable_of(parts.image)] + self.subscript(parts.image)

    def subscript(self, ref: Value) -> str:
        """Which one of an array of resources a ref is, in brackets; or ""."""
        if not isinstance(ref, Op):
            return ""
        index = self.index(ref.args[1])
        marked = self.non_uniform and ref.flags & NON_UNIFORM
        return f"[{self.non_uniform}({index})]" if marked else f"[{index}]"

    def place(self, op: Op) -> Expr:
        """What an op's path leads to. The type is that of a scalar or a vector, if it is one."""
        variable = variable_of(op.args[0])
        text = self.resource(op.args[0])
        type = self.declared.get(variable, variable.content)
        for index in [*path_indices(op), None]:
            while isinstance(type, Wrapper):
                text, type = self._member(text, type, 0), type.members[0].type
            if index is None:
                break
            index = _within_bounds(index, type)
            if isinstance(type, StructType) and isinstance(index, Const):
                text = self._member(text, type, index.bits)
            elif isinstance(type, VectorType) and isinstance(index, Const) and index.bits < 4:
                text += "." + "xyzw"[index.bits]
            else:
                text += f"[{self.index(index)}]"
            type = element_type(type, index)
        if isinstance(type, VectorType):
            return Expr(text, type.element.type, stored_sign(type), type.count)
        return Expr(text, type.type if isinstance(type, ScalarType) else I32, stored_sign(type))

    def _member(self, text: str, struct: StructType, index: int) -> str:
        name = self.member_names[struct][index]
        return f"{text}.{name}" if text else name

    def initializer(self, type: MemoryType, scalars: list[Value]) -> str:
        if isinstance(type, (ScalarType, VectorType)):
            return self.text(scalars, stored_sign(type))
        if isinstance(type, StructType):
            texts: dict[Member, str] = {}
            start = 0
            for member in type.members:
                end = start + member.type.scalar_count()
                if end > start:
                    texts[member] = self.initializer(member.type, scalars[start:end])
                start = end
            return self.aggregate(type, [texts[member] for member in in_memory_order(type)])
        part = element_type(type, word(0))
        size = part.scalar_count()
        starts = range(0, len(scalars), size)
        return self.aggregate(type, [self.initializer(part, scalars[n : n + size]) for n in starts])

    def aggregate(self, type: MemoryType, parts: list[str]) -> str:
        return "{" + ", ".join(parts) + "}"

    # Operations

    def compute(self, op: Op) -> Expr:
        """The op's result, or the vector of them."""
        info = op.info
        if info is ops.LOAD:
            return self.place(op)
        type, count = op.values()[0].type, len(op.results) or 1
        packs = operand_packs(op)
        sign = self.signs.of(op)
        if info in self.functions:
            return Expr(self._function(op, packs, sign), type, sign, count)
        if info in _OPERATORS:
            return self._operator(op, packs, sign)
        if info is ops.FNEG:
            return unary("-", self.vector(packs[0]))
        if info is ops.FMAD:
            product = binary("*", self.vector(packs[0]), self._scalar_or_vector(packs[1], EITHER))
            return binary("+", product, self._scalar_or_vector(packs[2], EITHER))
        if info is ops.SELECT:
            return self._select(op, sign)
        if info is ops.BITCAST:
            return self.bitcast(self.vector(packs[0]), type, sign)
        if info.flags & ops.CONVERTS:
            return self.cast(self.vector(packs[0], operand_sign(info)), type, sign)
        raise self.unsupported(f"'{info.name}'")

    def _function(self, op: Op, packs: list[list[Value]], sign: int) -> str:
        info = op.info
        wanted = operand_sign(info) or (sign if info.signature.endswith("-> T") else EITHER)
        if info.flags & ops.CONVERGENT:  # what follows the value is a lane or a size
            arguments = [self.text(pack, UNSIGNED) for pack in packs[1:]]
            arguments[:0] = [self.typed(self.vector(pack, wanted)).text for pack in packs[:1]]
        else:
            arguments = [self.text(pack, wanted) for pack in packs]
        spelling = self.functions[info]
        return spelling.format(*arguments) if "{" in spelling else call(spelling, arguments)

    def typed(self, value: Expr) -> Expr:
        """Make sure of a literal's type, where no other operand gives it one."""
        return value

    def _select(self, op: Op, sign: int) -> Expr:
        condition, then, otherwise = [self.value(arg, sign) for arg in op.args]
        if isinstance(op.args[2], (Const, Undef)):
            then = self.typed(then)
        text = f"{condition.within(TERNARY + 1)} ? {then.within(TERNARY + 1)} : {otherwise.text}"
        return Expr(text, op.type, sign, 1, TERNARY)

    def _operator(self, op: Op, packs: list[list[Value]], sign: int) -> Expr:
        info = op.info
        operator = _OPERATORS[info]
        first, second = packs
        type = first[0].type
        if operator in _MIRRORED:
            sign = self._sign_of(op.args)
            if isinstance(first[0], Const):
                operator, first, second = _MIRRORED[operator], second, first
        sign = operand_sign(info) or sign
        known = second[0] if all(same_value(x, second[0]) for x in second) else None
        if info is ops.SUB and all(isinstance(x, Const) and not x.bits for x in first):
            return self.narrowed(unary("-", self.vector(second, sign)))
        left = self._scalar_or_vector(first, sign)
        if info in SHIFTS or known is not None:
            left = left if left.count == len(first) else self.splat(left, len(first))
        if type is BOOL:
            if info is ops.XOR and isinstance(known, Const) and known.bits:
                return negated(left)
            return binary(_LOGICAL.get(operator, operator), left, self.value(second[0]))
        if isinstance(known, Const):
            if info is ops.XOR and known.bits == type.mask:
                return self.narrowed(unary("~", left))
            if info in SHIFTS:
                return self.operate(operator, left, Expr(self.index(known), I32))
            if operator == "+" and known.bits > type.sign_bit and _reads_as_negative(known):
                bits = known.bits - type.sign_bit if type.is_float else -known.bits
                return self.operate("-", left, self.number(type, bits, sign))
        if info in SHIFTS:
            return self.operate(operator, self.typed(left), self.vector(second))
        return self.operate(operator, left, self._scalar_or_vector(second, sign))

    def operate(self, operator: str, left: Expr, right: Expr) -> Expr:
        return binary(operator, left, right)

    def narrowed(self, value: Expr) -> Expr:
        """Undo the promotion of a small integer, in a language that has that."""
        return value


def _reads_as_negative(known: Const) -> bool:
    return known.signed() > -0x10000 if is_integer(known.type) else known.number() < 0


def _within_bounds(index: Value, type: MemoryType) -> Value:
    """Compilers reject a constant index that is out of range, even in code that never runs.

    Optimization can make one. Such an access is undefined in every language written here.
    """
    count = I32.sign_bit
    if isinstance(type, (VectorType, MatrixType)):
        count = type.count
    elif isinstance(type, ArrayType) and type.length and type.spec_length is None:
        count = type.length
    return word(count - 1) if isinstance(index, Const) and index.bits >= count else index
