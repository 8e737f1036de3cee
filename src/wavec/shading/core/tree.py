"""The typed tree: what a front end makes of a source once every name and type is resolved.

Every conversion is explicit, and nothing in it is particular to one language.
"""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.nodes import NO_HINT, Value
from wavec.ir.ops import OpInfo
from wavec.shading.core.builder import ShaderBuilder
from wavec.shading.core.places import Place, element_of
from wavec.shading.core.types import VOID, BitRange, Struct, Type
from wavec.support.diagnostics import CompileError
from wavec.support.source import Location

# `Expr.traits`.
HARMLESS: Final = 1  # it may be evaluated in lanes that do not ask for it
KNOWN: Final = 2  # when lowered, unrolled loops' counters being known
FOLDABLE: Final = 4  # before anything is lowered
SPECIALIZED: Final = 8  # constant, once the specialization constants are
CONSTANT: Final = HARMLESS | KNOWN | FOLDABLE | SPECIALIZED

# `Var.storage`.
LOCAL: Final = 0
STATIC: Final = 1  # one a lane, for the whole run
BOUND: Final = 2  # the front end gave it its place: groupshared, a block's member, a resource


class Var:
    def __init__(self, name: str, type: Type, location: Location, storage: int = LOCAL) -> None:
        self.name = name
        self.type = type
        self.location = location
        self.storage = storage
        self.is_const = False
        self.is_precise = False
        self.is_input = True  # of a parameter
        self.is_output = False
        self.is_shared = False  # groupshared memory, or a parameter that refers to some
        self.initializer: Expr | None = None  # of a static, or a parameter's default
        self.footprint: Footprint | None = None  # of a static's initializer
        self.traits = HARMLESS  # of an expression that names it

        # What `Recorder` notes.
        self.loop_depth = 0
        self.is_named = False
        self.is_written = False
        self.is_indexed = False  # by a value not known when lowering: it needs memory
        self.is_atomic = False

        # Calls are inlined and never recurse, so one instance is live at a time.
        self.place: Place | None = None
        self.slot_names: list[str] = []


class Footprint:
    """What a function, a loop or an initializer touches. The dicts are ordered sets."""

    def __init__(self) -> None:
        self.statics: dict[Var, None] = {}
        self.writes: dict[Var, None] = {}  # of variables declared outside it
        self.calls: dict[Function, Location] = {}


class Function:
    def __init__(self, name: str, result: Type, params: list[Var], location: Location) -> None:
        self.name = name
        self.result = result
        self.params = params
        self.location = location
        self.receiver: Var | None = None  # `this`
        self.body: list[Statement] | None = None
        self.footprint = Footprint()
        self.is_precise = False
        self.returns_early = False
        self.refusal: CompileError | None = None  # raised if the entry point can reach it
        self.written_statics: list[Var] = []  # callees included; set by `reachable_statics`


# Expressions


class Expr:
    def __init__(self, type: Type, location: Location, traits: int) -> None:
        self.type = type
        self.location = location
        self.traits = traits


def shared_traits(operands: list[Expr], traits: int = CONSTANT) -> int:
    for operand in operands:
        traits &= operand.traits
    return traits


class Constant(Expr):
    def __init__(self, type: Type, location: Location, values: list[Value]) -> None:
        super().__init__(type, location, CONSTANT)
        self.values = values


class Temporary(Expr):
    """A value that the expression around it has already computed."""

    def __init__(self, type: Type, location: Location) -> None:
        super().__init__(type, location, 0)
        self.values: list[Value] = []


class VarRef(Expr):
    def __init__(self, var: Var, location: Location) -> None:
        super().__init__(var.type, location, var.traits)
        self.var = var


class Part(Expr):
    """A piece of `base`, which is a place if `base` is."""

    def __init__(self, type: Type, location: Location, traits: int, base: Expr) -> None:
        super().__init__(type, location, traits)
        self.base = base


class Member(Part):
    def __init__(self, location: Location, base: Expr, index: int) -> None:
        struct = base.type
        assert isinstance(struct, Struct)
        super().__init__(struct.fields[index].type, location, base.traits, base)
        self.index = index
        self.field = struct.fields[index]


class BitField(Part):
    def __init__(self, location: Location, base: Expr, bits: BitRange) -> None:
        super().__init__(bits.scalar.type, location, base.traits, base)
        self.bits = bits


class Element(Part):
    """A subscript of an array, a vector or a matrix. The index is a 32-bit integer."""

    def __init__(self, location: Location, base: Expr, index: Expr) -> None:
        traits = base.traits & index.traits if index.traits & KNOWN else 0
        super().__init__(element_of(base.type), location, traits, base)
        self.index = index


class Swizzle(Part):
    def __init__(self, type: Type, location: Location, base: Expr, positions: list[int]) -> None:
        super().__init__(type, location, base.traits, base)
        self.positions = positions


class Contents(Expr):
    """The typed memory of a buffer: a block's struct, or an unbounded array."""

    def __init__(self, type: Type, location: Location, buffer: Expr) -> None:
        super().__init__(type, location, 0)
        self.buffer = buffer


class RawContents(Expr):
    """A value at a byte offset into a raw buffer, whose matrices are stored in `order`."""

    def __init__(
        self, type: Type, location: Location, buffer: Expr, offset: Expr, order: int
    ) -> None:
        super().__init__(type, location, 0)
        self.buffer = buffer
        self.offset = offset
        self.order = order


class Texel(Expr):
    """`level` is the mip level, or the sample of a multisampled image."""

    def __init__(
        self, type: Type, location: Location, image: Expr, coordinates: Expr, level: Expr | None
    ) -> None:
        super().__init__(type, location, 0)
        self.image = image
        self.coordinates = coordinates
        self.level = level


class Convert(Expr):
    """Scalar by scalar. One scalar fills the result, and those that do not fit are dropped."""

    def __init__(self, type: Type, location: Location, operand: Expr) -> None:
        super().__init__(type, location, operand.traits)
        self.operand = operand


class Compose(Expr):
    """The scalars of all the parts, each converted to its place in the result."""

    def __init__(self, type: Type, location: Location, parts: list[Expr]) -> None:
        super().__init__(type, location, shared_traits(parts))
        self.parts = parts


class Elementwise(Expr):
    """One IR operation for each scalar. An operand of one scalar serves them all."""

    def __init__(self, type: Type, location: Location, info: OpInfo, operands: list[Expr]) -> None:
        super().__init__(type, location, 0 if info.evaluate is None else shared_traits(operands))
        self.info = info
        self.operands = operands
        self.swapped = False  # the two are evaluated in order and then change places


class Conditional(Expr):
    """Evaluates one arm. `&&` and `||` are conditionals with a constant arm."""

    def __init__(self, location: Location, condition: Expr, if_true: Expr, if_false: Expr) -> None:
        traits = condition.traits & if_true.traits & if_false.traits
        super().__init__(if_true.type, location, traits)
        self.condition = condition
        self.if_true = if_true
        self.if_false = if_false


class Sequence(Expr):
    def __init__(self, location: Location, first: Expr, second: Expr) -> None:
        super().__init__(second.type, location, 0)
        self.first = first
        self.second = second


class Let(Expr):
    """Evaluates `value` once, for each use of `temporary` in `body`."""

    def __init__(self, temporary: Temporary, value: Expr, body: Expr) -> None:
        super().__init__(body.type, body.location, 0)
        self.temporary = temporary
        self.value = value
        self.body = body


class Assign(Expr):
    """`value` may use `old`, the target's value before, which is the result if `gives_old`."""

    def __init__(self, location: Location, target: Expr, value: Expr) -> None:
        super().__init__(target.type, location, 0)
        self.target = target
        self.value = value
        self.old: Temporary | None = None
        self.gives_old = False
        # Computed for `value` to use, after the target's indices and before `old`.
        self.operand: tuple[Temporary, Expr] | None = None

    def is_place(self) -> bool:
        """Whether it stands for its target, as `++x` does, which can safely be found again."""
        return not self.gives_old and bool(self.final_target().traits & HARMLESS)

    def final_target(self) -> Expr:
        """The `x` of `++(++x)`."""
        target = self.target
        while isinstance(target, Assign):
            target = target.target
        return target


class Call(Expr):
    """An argument for an output is a place, of any type that `Convert` takes both ways."""

    def __init__(
        self, location: Location, function: Function, receiver: Expr | None, args: list[Expr]
    ) -> None:
        super().__init__(function.result, location, 0)
        self.function = function
        self.receiver = receiver
        self.args = args


class Atomic(Expr):
    """Gives the old value. The operands have the target's type."""

    def __init__(self, location: Location, info: OpInfo, target: Expr, args: list[Expr]) -> None:
        super().__init__(target.type, location, 0)
        self.info = info
        self.target = target
        self.args = args


class Query(Expr):
    """An operation on the path to a place in a buffer: its length, or its status."""

    def __init__(self, type: Type, location: Location, info: OpInfo, target: Expr) -> None:
        super().__init__(type, location, 0)
        self.info = info
        self.target = target


class Operation:
    """How a built-in function is lowered."""

    def apply(self, b: ShaderBuilder, call: Builtin, args: list[list[Value]]) -> list[Value]:
        """The scalars of the result, and then those of each output."""
        raise NotImplementedError


class Builtin(Expr):
    def __init__(
        self, type: Type, location: Location, operation: Operation, args: list[Expr], pure: bool
    ) -> None:
        super().__init__(type, location, shared_traits(args) if pure else 0)
        self.operation = operation
        self.args = args
        self.outputs: list[tuple[Expr, Type]] = []  # a place, and the type produced for it


def root_of(expr: Expr) -> Expr:
    while isinstance(expr, Part):
        expr = expr.base
    return expr


# Statements


class Statement:
    def __init__(self, location: Location) -> None:
        self.location = location


class Declare(Statement):
    def __init__(self, var: Var, initializer: Expr | None) -> None:
        self.location = var.location
        self.var = var
        self.initializer = initializer


class Evaluate(Statement):
    def __init__(self, expr: Expr) -> None:
        self.location = expr.location
        self.expr = expr


class Arm(Statement):
    def __init__(self, location: Location, condition: Expr, body: list[Statement]) -> None:
        self.location = location
        self.condition = condition
        self.body = body
        self.hint = NO_HINT


class If(Statement):
    """A whole chain of `else if`."""

    def __init__(self, location: Location, arms: list[Arm], otherwise: list[Statement]) -> None:
        self.location = location
        self.arms = arms
        self.otherwise = otherwise


class Loop(Statement):
    def __init__(self, location: Location, tests_first: bool) -> None:
        self.location = location
        self.tests_first = tests_first
        self.condition: Expr | None = None
        self.step: Expr | None = None
        self.body: list[Statement] = []
        self.hint = NO_HINT
        self.unroll_count = 0
        self.footprint = Footprint()
        self.has_break = False
        self.has_continue = False


class Case(Statement):
    def __init__(self, location: Location, labels: list[int], is_default: bool) -> None:
        self.location = location
        self.labels = labels  # the selector's bits
        self.is_default = is_default
        self.body: list[Statement] = []


class Switch(Statement):
    """Variables that several cases can see are declared before it."""

    def __init__(self, location: Location, selector: Expr) -> None:
        self.location = location
        self.selector = selector
        self.cases: list[Case] = []
        self.hint = NO_HINT
        self.has_break = False
        self.is_exhaustive = False  # without a default: it names every value of an enum


class Return(Statement):
    def __init__(self, location: Location, value: Expr | None) -> None:
        self.location = location
        self.value = value


class Break(Statement):
    pass


class Continue(Statement):
    pass


class Discard(Statement):
    """`demote` or `terminate`."""

    def __init__(self, location: Location, info: OpInfo = ops.DEMOTE) -> None:
        self.location = location
        self.info = info


def nothing(location: Location) -> Expr:
    return Constant(VOID, location, [])
