"""An LLVM module in memory, for LLVM 3.7 (DXIL) and current LLVM alike.

The model is plain data with no use lists. Opcodes, flags and attributes are spelled as in the
text form. Types and scalar constants are interned by their module, so compare them with `is`.
"""

from __future__ import annotations

from typing import Final

from wavec.ir.numerics import float_from_bits, float_to_bits
from wavec.ir.types import F32, FLOATS
from wavec.support.source import Location

# Kinds of type.
PRIMITIVE: Final = 0  # void, label, metadata, token
INTEGER: Final = 1
FLOATING: Final = 2
POINTER: Final = 3
ARRAY: Final = 4
VECTOR: Final = 5
STRUCT: Final = 6
FUNCTION: Final = 7
TARGET: Final = 8  # target("name", members..., numbers...)

# Address spaces. DXIL and AMDGPU agree on a group's; the others are AMDGPU's.
DEVICE_SPACE: Final = 1
GROUP_SPACE: Final = 3
CONSTANT_SPACE: Final = 4
STACK_SPACE: Final = 5


class Type:
    """A type. Only the attributes that belong to its kind mean anything."""

    def __init__(self, kind: int, name: str = "", size: int = 0) -> None:
        self.kind = kind
        self.name = name  # a scalar's keyword, or a struct's or target type's name
        self.size = size  # a scalar's bits, an array's or vector's length, an address space
        # What an array or vector holds, a typed pointer points at, or a function returns.
        self.element: Type | None = None
        self.members: list[Type] = []  # a struct's fields, a function's parameters
        self.numbers: list[int] = []
        self.packed = False
        self.opaque = False
        self.variadic = False

    def inner(self) -> Type:
        """`element`, where the kind guarantees one."""
        assert self.element is not None
        return self.element

    def member(self, index: int) -> Type | None:
        """What a constant index selects, or None if it selects nothing."""
        if self.kind == STRUCT:
            return self.members[index] if 0 <= index < len(self.members) else None
        return self.element if self.kind in (ARRAY, VECTOR) else None


VOID: Final = Type(PRIMITIVE, "void")
LABEL: Final = Type(PRIMITIVE, "label")
METADATA: Final = Type(PRIMITIVE, "metadata")
TOKEN: Final = Type(PRIMITIVE, "token")
I1: Final = Type(INTEGER, "i1", 1)
I8: Final = Type(INTEGER, "i8", 8)
I16: Final = Type(INTEGER, "i16", 16)
I32: Final = Type(INTEGER, "i32", 32)
I64: Final = Type(INTEGER, "i64", 64)
HALF: Final = Type(FLOATING, "half", 16)
BFLOAT: Final = Type(FLOATING, "bfloat", 16)
FLOAT: Final = Type(FLOATING, "float", 32)
DOUBLE: Final = Type(FLOATING, "double", 64)


class Value:
    """Anything that can be an operand. With an empty name it is printed as a number."""

    def __init__(self, type: Type, name: str = "") -> None:
        self.type = type
        self.name = name
        self.slot = -1  # scratch for whoever is numbering the module


class Constant(Value):
    """A value known at link time."""


class IntConstant(Constant):
    def __init__(self, type: Type, value: int) -> None:
        super().__init__(type)
        self.value = value  # unsigned

    def signed(self) -> int:
        bits = self.type.size
        return self.value - (1 << bits) if self.value >> (bits - 1) else self.value


class FloatConstant(Constant):
    def __init__(self, type: Type, bits: int) -> None:
        super().__init__(type)
        self.bits = bits  # in the type's own format, so that a NaN keeps its payload

    def number(self) -> float:
        if self.type is BFLOAT:
            return float_from_bits(F32, self.bits << 16)
        return float_from_bits(FLOATS[self.type.size], self.bits)


def float_bits(type: Type, number: float) -> int:
    """The bits of the `half`, `float` or `double` nearest to `number`."""
    return float_to_bits(FLOATS[type.size], number)


def overload_suffix(type: Type) -> str:
    """How a scalar type is spelled in the name of an overloaded function."""
    return f"{'f' if type.kind == FLOATING else 'i'}{type.size}"


class KeywordConstant(Constant):
    """`undef`, `poison`, `none`, `null` (a pointer) or `zeroinitializer` (an aggregate)."""

    def __init__(self, type: Type, keyword: str) -> None:
        super().__init__(type)
        self.keyword = keyword


class AggregateConstant(Constant):
    """An array, vector or struct. Strings and splats are spelled out."""

    def __init__(self, type: Type, elements: list[Value]) -> None:
        super().__init__(type)
        self.elements = elements


class ConstantExpression(Constant):
    """An instruction on constants, which is in no block."""

    def __init__(self, instruction: Instruction) -> None:
        super().__init__(instruction.type)
        self.instruction = instruction


class InlineAsm(Value):
    """A callee. `flags` holds words such as `sideeffect`."""

    def __init__(self, type: Type, text: str, constraints: str, flags: tuple[str, ...]) -> None:
        super().__init__(type)
        self.text = text
        self.constraints = constraints
        self.flags = flags


class MetadataString(Value):
    def __init__(self, text: str) -> None:
        super().__init__(METADATA)
        self.text = text


class MetadataNode(Value):
    """`!{...}`, whose operands are nodes, strings, constants or None (`null`).

    A node such as `!DILocation(line: 3, scope: !7)` has a `kind`, and `fields` instead. A field
    that is not metadata or a quoted string is kept as its text; one with no label has key "".
    """

    def __init__(self, operands: list[Value | None]) -> None:
        super().__init__(METADATA)
        self.operands = operands
        self.distinct = False
        self.kind = ""
        self.fields: list[tuple[str, Value | str]] = []

    def field(self, key: str) -> Value | str | None:
        for label, value in self.fields:
            if label == key:
                return value
        return None


class MetadataOperand(Value):
    """An ordinary value passed as `metadata`, as debug intrinsics take it."""

    def __init__(self, value: Value) -> None:
        super().__init__(METADATA)
        self.value = value


class Attributes:
    """Attributes as the text spells them: `nounwind`, `align 4`, `"key"="value"`."""

    def __init__(self, function: tuple[str, ...] = ()) -> None:
        self.function = function
        self.result: tuple[str, ...] = ()
        self.parameters: dict[int, tuple[str, ...]] = {}

    def string(self, key: str) -> str | None:
        """The value of the function's attribute `"key"="value"`; "" if it has no value."""
        quoted = f'"{key}"'
        for attribute in self.function:
            if attribute.startswith(quoted):
                return attribute[len(quoted) + 2 : -1]
        return None


class Detail:
    """The parts of an instruction that few instructions have."""

    def __init__(self) -> None:
        self.align = 0  # bytes; 0 is unstated
        self.orderings: tuple[str, ...] = ()  # one for an atomic, two for cmpxchg
        self.sync_scope = ""
        self.convention = ""  # of a call
        self.attributes = Attributes()
        self.bundles: list[tuple[str, list[Value]]] = []
        self.metadata: list[tuple[str, MetadataNode]] = []


NO_DETAIL: Final = Detail()  # shared: change a detail only through `Instruction.own_detail`
_NO_BLOCKS: Final[list[Block]] = []


class Instruction(Value):
    """One instruction. Operands come in the order of the text, except as follows.

    call           the arguments; the function is `callee`, and its type `source_type`
    br             [condition] or []; `targets` is [then, else] or [destination]
    switch         [selector, case values...]; `targets` is [default, case blocks...]
    phi            the incoming values; `targets` holds the block of each
    alloca         [] or [count]; `source_type` is what it allocates
    getelementptr  [pointer, indices...]; `source_type` is what the pointer is taken to hold
    extractvalue   [aggregate], and insertvalue [aggregate, member]; the path is `indices`
    """

    def __init__(self, opcode: str, type: Type, operands: list[Value]) -> None:
        super().__init__(type)
        self.opcode = opcode
        self.operands = operands
        self.targets = _NO_BLOCKS  # assign a new list; never append to this one
        self.callee: Value | None = None
        self.source_type = VOID
        self.predicate = ""  # of icmp and fcmp, or the operation of atomicrmw
        self.flags: tuple[str, ...] = ()  # nsw, exact, fast, inbounds, volatile, tail...
        self.indices: tuple[int, ...] = ()
        self.detail = NO_DETAIL
        self.location: Location | None = None

    def own_detail(self) -> Detail:
        if self.detail is NO_DETAIL:
            self.detail = Detail()
        return self.detail

    def attachment(self, kind: str) -> MetadataNode | None:
        for name, node in self.detail.metadata:
            if name == kind:
                return node
        return None


class Block(Value):
    def __init__(self, name: str = "") -> None:
        super().__init__(LABEL, name)
        self.instructions: list[Instruction] = []
        self.location: Location | None = None


class Argument(Value):
    """A parameter of a function."""


class Global(Constant):
    """A named address. `value_type` is what lies there."""

    def __init__(self, type: Type, name: str, value_type: Type) -> None:
        super().__init__(type, name)
        self.value_type = value_type
        self.linkage = ""  # empty for external
        self.flags: tuple[str, ...] = ()  # hidden, dso_local, unnamed_addr...
        self.align = 0
        self.section = ""
        self.metadata: list[tuple[str, MetadataNode]] = []
        self.location: Location | None = None


class GlobalVariable(Global):
    """Its address space is `type.size`. With no initializer, it is a declaration."""

    def __init__(self, type: Type, name: str, value_type: Type) -> None:
        super().__init__(type, name, value_type)
        self.constant = False
        self.initializer: Value | None = None


class Function(Global):
    """With no blocks, it is a declaration."""

    def __init__(self, type: Type, name: str, value_type: Type) -> None:
        super().__init__(type, name, value_type)
        self.convention = ""
        self.attributes = Attributes()
        self.arguments = [Argument(parameter) for parameter in value_type.members]
        self.blocks: list[Block] = []


class Module:
    """A module, and the maker of its types and constants.

    `typed_pointers` selects the LLVM 3.7 dialect.
    """

    def __init__(self, typed_pointers: bool = False) -> None:
        self.typed_pointers = typed_pointers
        self.source_filename = ""
        self.triple = ""
        self.data_layout = ""
        self.structs: dict[str, Type] = {}
        self.variables: list[GlobalVariable] = []
        self.functions: list[Function] = []
        self.named_metadata: dict[str, list[MetadataNode]] = {}
        self._integers = {1: I1, 8: I8, 16: I16, 32: I32, 64: I64}
        self._derived: dict[object, Type] = {}
        self._words: dict[int, IntConstant] = {}
        self._scalars: dict[tuple[Type, int], Constant] = {}
        self._keywords: dict[tuple[Type, str], KeywordConstant] = {}

    def is_dxil(self) -> bool:
        return "dx.entryPoints" in self.named_metadata

    def integer_type(self, bits: int) -> Type:
        if bits not in self._integers:
            self._integers[bits] = Type(INTEGER, f"i{bits}", bits)
        return self._integers[bits]

    def pointer_type(self, pointee: Type | None = None, space: int = 0) -> Type:
        """A pointer. The pointee is dropped where pointers are opaque."""
        return self._wrap(POINTER, pointee if self.typed_pointers else None, space)

    def array_type(self, element: Type, length: int) -> Type:
        return self._wrap(ARRAY, element, length)

    def vector_type(self, element: Type, length: int) -> Type:
        return self._wrap(VECTOR, element, length)

    def _wrap(self, kind: int, element: Type | None, size: int) -> Type:
        key = (kind, element, size)
        type = self._derived.get(key)
        if type is None:
            type = self._derived[key] = Type(kind, "", size)
            type.element = element
        return type

    def function_type(self, result: Type, parameters: list[Type], variadic: bool = False) -> Type:
        type = self._compound(FUNCTION, (result, variadic), parameters)
        type.element = result
        type.variadic = variadic
        return type

    def literal_struct(self, members: list[Type], packed: bool = False) -> Type:
        type = self._compound(STRUCT, packed, members)
        type.packed = packed
        return type

    def target_type(self, name: str, members: list[Type], numbers: list[int]) -> Type:
        type = self._compound(TARGET, (name, tuple(numbers)), members)
        type.name = name
        type.numbers = numbers
        return type

    def _compound(self, kind: int, traits: object, members: list[Type]) -> Type:
        key = (kind, traits, tuple(members))
        type = self._derived.get(key)
        if type is None:
            type = self._derived[key] = Type(kind)
            type.members = members
        return type

    def named_struct(self, name: str, members: list[Type]) -> Type:
        """The struct of that name, which gets `members` if it is new."""
        type = self.structs.get(name)
        if type is None:
            type = self.structs[name] = Type(STRUCT, name)
            type.members = members
        return type

    def i32(self, value: int) -> IntConstant:
        value &= 0xFFFFFFFF
        constant = self._words.get(value)
        if constant is None:
            constant = self._words[value] = IntConstant(I32, value)
        return constant

    def scalar(self, type: Type, bits: int) -> Constant:
        """The integer or floating-point constant with these bits. Negative values wrap."""
        if type is I32:
            return self.i32(bits)
        bits &= (1 << type.size) - 1
        constant = self._scalars.get((type, bits))
        if constant is None:
            constant = (
                FloatConstant(type, bits) if type.kind == FLOATING else IntConstant(type, bits)
            )
            self._scalars[type, bits] = constant
        return constant

    def floating(self, type: Type, number: float) -> Constant:
        return self.scalar(type, float_bits(type, number))

    def keyword(self, type: Type, keyword: str) -> KeywordConstant:
        constant = self._keywords.get((type, keyword))
        if constant is None:
            constant = self._keywords[type, keyword] = KeywordConstant(type, keyword)
        return constant

    def undef(self, type: Type) -> KeywordConstant:
        return self.keyword(type, "undef")

    def zero(self, type: Type) -> Constant:
        if type.kind in (INTEGER, FLOATING):
            return self.scalar(type, 0)
        return self.keyword(type, "null" if type.kind == POINTER else "zeroinitializer")

    def add_variable(self, name: str, value_type: Type, space: int = 0) -> GlobalVariable:
        variable = GlobalVariable(self.pointer_type(value_type, space), name, value_type)
        self.variables.append(variable)
        return variable

    def add_function(self, name: str, signature: Type) -> Function:
        function = Function(self.pointer_type(signature), name, signature)
        self.functions.append(function)
        return function

    def address_type(self, source_type: Type, operands: list[Value]) -> Type | None:
        """The type of a `getelementptr`, or None if its indices do not fit `source_type`."""
        reached: Type | None = source_type
        for index in operands[2:]:
            if reached is not None:
                reached = reached.member(index.value if isinstance(index, IntConstant) else -1)
        base = operands[0].type
        if reached is None or (base.kind != POINTER and base.kind != VECTOR):
            return None
        return base if base.kind == VECTOR else self.pointer_type(reached, base.size)

    def comparison_type(self, compared: Type) -> Type:
        return self.vector_type(I1, compared.size) if compared.kind == VECTOR else I1

    def result_type(self, made: Instruction) -> Type | None:
        """The type that an operation's operands imply, or None if they do not suit it."""
        opcode = made.opcode
        types = [operand.type for operand in made.operands]
        first = types[0]
        if opcode == "getelementptr":
            return self.address_type(made.source_type, made.operands)
        if opcode in ("fneg", "freeze"):
            return first if len(types) == 1 else None
        if opcode in BINARY_OPCODES or opcode in ("icmp", "fcmp"):
            scalar = first.inner() if first.kind == VECTOR else first
            kinds = [FLOATING] if opcode[0] == "f" else [INTEGER]
            if types != [first, first] or scalar.kind not in kinds + [POINTER] * (opcode == "icmp"):
                return None
            return first if opcode in BINARY_OPCODES else self.comparison_type(first)
        if opcode == "select":
            fits = len(types) == 3 and types[1] is types[2]
            return types[1] if fits and first in (I1, self.comparison_type(types[1])) else None
        if opcode in ("extractvalue", "insertvalue"):
            reached: Type | None = first if made.indices else None
            for index in made.indices:
                if reached is not None:
                    fits = reached.kind == STRUCT or index < reached.size
                    reached = reached.member(index) if fits else None
            if opcode == "extractvalue":
                return reached if len(types) == 1 else None
            return first if len(types) == 2 and types[1] is reached else None
        if first.kind != VECTOR or len(types) != (2 if opcode == "extractelement" else 3):
            return None
        if opcode == "shufflevector":
            fits = types[1] is first and types[2].kind == VECTOR
            return self.vector_type(first.inner(), types[2].size) if fits else None
        if opcode == "extractelement":
            return first.element
        return first if types[1] is first.element else None


def nesting(type: Type, known: dict[Type, int], limit: int) -> int:
    """How deeply a type's contents nest. More than `limit` if it contains itself."""
    if type not in known:
        known[type] = limit + 1
        if limit > 0:
            parts = [type.inner()] if type.kind in (ARRAY, VECTOR) else type.members
            known[type] = 1 + max([0, *[nesting(part, known, limit - 1) for part in parts]])
    return known[type]


def replace_operands(function: Function, replacements: dict[Value, Value]) -> None:
    """Readers use this to put definitions in place of the stand-ins for early uses."""
    for block in function.blocks:
        for made in block.instructions:
            for values in [made.operands, *[values for _, values in made.detail.bundles]]:
                for index, value in enumerate(values):
                    if isinstance(value, MetadataOperand):
                        value.value = replacements.get(value.value, value.value)
                    else:
                        values[index] = replacements.get(value, value)
            if made.callee is not None:
                made.callee = replacements.get(made.callee, made.callee)


def call(callee: Function, arguments: list[Value]) -> Instruction:
    instruction = Instruction("call", callee.value_type.inner(), arguments)
    instruction.callee = callee
    instruction.source_type = callee.value_type
    return instruction


BINARY_OPCODES: Final = frozenset([
    "add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor",
    "fadd", "fsub", "fmul", "fdiv", "frem",
])  # fmt: skip
CAST_OPCODES: Final = frozenset([
    "trunc", "zext", "sext", "fptoui", "fptosi", "uitofp", "sitofp", "fptrunc", "fpext",
    "ptrtoint", "ptrtoaddr", "inttoptr", "bitcast", "addrspacecast",
])  # fmt: skip
TERMINATORS: Final = frozenset(["ret", "br", "switch", "unreachable"])
# In the order of their bitcode numbers.
FLOAT_PREDICATES: Final = (
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
    "uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true",
)  # fmt: skip
INTEGER_PREDICATES: Final = ("eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle")
