"""Values, operations and structured control flow.

A region is a list of ops. Its last op, and only that, is a terminator or a construct that
nobody exits. A value is visible from its definition to the end of its region, nested regions
included, and leaves a construct only as one of that construct's results.

    %r = block B { ... exit B(%x) }         runs its region once
    %r = if I (%c) { ... } else { ... }     each arm ends in its own jump
    %r = switch S (%v) { arms }             one region an arm, the default last; no fallthrough
    %r = loop L (%p = %init) { ... continue L(%next) ... exit L(%x) }

Lanes that enter a construct together leave it together, and rejoin at each iteration of a loop.
A jump to an outer construct escapes the joins of those inside it.
"""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.numerics import float_from_bits, float_to_bits
from wavec.ir.ops import OpInfo
from wavec.ir.types import BOOL, I32, VOID, Number, Type
from wavec.support.source import Location

# `Op.flags`.
PRECISE: Final = 1  # IEEE results: no contraction, reassociation, or assuming away NaN and -0
NON_UNIFORM: Final = 2  # on a handle: its index may differ between lanes

# `Construct.hint`.
NO_HINT: Final = 0
UNROLL: Final = 1  # `imm` is the count that the source suggested, or 0
DONT_UNROLL: Final = 2
FLATTEN: Final = 3
DONT_FLATTEN: Final = 4


class Value:
    """A scalar in each lane. Values have no use lists: see `wavec.ir.editing.replace`."""

    def __init__(self, type: Type, name: str = "") -> None:
        self.type = type
        self.name = name  # a hint, not unique
        self.replacement: Value | None = None


class Const(Value):
    """Made by `constant` and its kin. Compare with `same_value`: few constants are shared."""

    def __init__(self, type: Type, bits: int) -> None:
        super().__init__(type)
        self.bits = bits

    def number(self) -> Number:
        return float_from_bits(self.type, self.bits) if self.type.is_float else self.bits

    def signed(self) -> int:
        return self.type.signed(self.bits)


class Undef(Value):
    """Any value of its type."""


class Parameter(Value):
    """An argument of a function."""


class SpecConstant(Value):
    """A value that the application may set when it makes a pipeline."""

    def __init__(self, name: str, spec_id: int, default: Const, signed: bool = False) -> None:
        super().__init__(default.type, name)
        self.spec_id = spec_id
        self.default = default
        self.signed = signed


class SpecExpression(Value):
    """Arithmetic on specialization constants, outside any function. It is never an operand of
    an op: only array lengths and group sizes need one."""

    def __init__(self, info: OpInfo, type: Type, args: list[Value]) -> None:
        super().__init__(type)
        self.info = info
        self.args = args


class Op(Value):
    """An operation. It is its own result, unless its row says MULTI or its type is VOID."""

    def __init__(
        self, info: OpInfo, type: Type, args: list[Value], location: Location | None
    ) -> None:
        super().__init__(type)
        self.info = info
        self.args = args
        self.location = location
        self.results: list[Result] = NO_RESULTS  # shared: change it through `add_result`
        self.flags = 0
        self.imm = 0  # its meaning is in the op table

    def add_result(self, type: Type, name: str = "") -> Result:
        result = Result(type, name, self)
        if self.results is NO_RESULTS:
            self.results = [result]
        else:
            self.results.append(result)
        return result

    def values(self) -> list[Value]:
        """All that the op gives to the ops after it."""
        return [self] if self.type is not VOID else list(self.results)


class Result(Value):
    """One value of a MULTI op or of a construct, or a parameter of a loop."""

    def __init__(self, type: Type, name: str, op: Op) -> None:
        super().__init__(type, name)
        self.op = op


NO_RESULTS: Final[list[Result]] = []


class Region:
    def __init__(self, name: str = "") -> None:
        self.name = name  # a hint for the basic block that starts it
        self.ops: list[Op] = []


class Construct(Op):
    """A block, if, switch or loop. Its `name` is a hint for the basic block that follows it."""

    def __init__(self, info: OpInfo, args: list[Value], location: Location | None) -> None:
        super().__init__(info, VOID, args, location)
        self.regions: list[Region] = []
        self.params: list[Result] = []  # of a loop; `args` are their first values
        self.cases: list[list[int]] = []  # of a switch: the bits that select each arm but the last
        self.hint = NO_HINT

    def add_param(self, initial: Value, name: str = "") -> Result:
        param = Result(initial.type, name, self)
        self.params.append(param)
        self.args.append(initial)
        return param


class Jump(Op):
    """An `exit` with the target's results, or a `continue` with its next parameters."""

    def __init__(
        self, info: OpInfo, target: Construct, args: list[Value], location: Location | None
    ) -> None:
        super().__init__(info, VOID, args, location)
        self.target = target


class Function:
    """Scalars in, scalars out. To return is to exit `body`, whose results are the function's."""

    def __init__(self, name: str, location: Location | None = None) -> None:
        self.name = name
        self.params: list[Parameter] = []
        self.body = Construct(ops.BLOCK, [], location)
        self.convergent = True  # false where it is known to run no convergent op

    def is_declaration(self) -> bool:
        return not self.body.regions


class Call(Op):
    def __init__(self, callee: Function, args: list[Value], location: Location | None) -> None:
        super().__init__(ops.CALL, VOID, args, location)
        self.callee = callee


class Print(Op):
    """C's `printf`, once a lane."""

    def __init__(self, format: str, args: list[Value], location: Location | None) -> None:
        super().__init__(ops.PRINT, VOID, args, location)
        self.format = format


FALSE: Final = Const(BOOL, 0)
TRUE: Final = Const(BOOL, 1)
_SMALL_WORDS: Final = [Const(I32, bits) for bits in range(257)]


def const_bits(type: Type, bits: int) -> Const:
    """The constant with this encoding, wrapped to the type's width."""
    if type is I32 and 0 <= bits <= 256:
        return _SMALL_WORDS[bits]
    if type is BOOL:
        return TRUE if bits & 1 else FALSE
    return Const(type, bits & type.mask)


def word(bits: int) -> Const:
    return const_bits(I32, bits)


def constant(type: Type, number: Number) -> Const:
    """The constant with this value, rounded or wrapped."""
    if type.is_float:
        return Const(type, float_to_bits(type, float(number)))
    return const_bits(type, int(number))


def same_value(a: Value, b: Value) -> bool:
    if a is b:
        return True
    return isinstance(a, Const) and isinstance(b, Const) and a.bits == b.bits and a.type is b.type
