"""The untyped tree that the parsers build. Nothing changes it once it is built.

The parsers keep it regular. `int a, b[2];` is two variables. `struct S {...} s;` is a struct and
then a variable, and a type with no name gets one that no source can spell. A declaration in a
condition is moved in front of its test. Parentheses leave no node.
"""

from __future__ import annotations

from typing import Final

from wavec.support.source import Location

# Qualifiers, as bits of `TypeName.qualifiers`.
CONST: Final = 1 << 0
STATIC: Final = 1 << 1
EXTERN: Final = 1 << 2
UNIFORM: Final = 1 << 3
GROUPSHARED: Final = 1 << 4
PRECISE: Final = 1 << 5
ROW_MAJOR: Final = 1 << 6
COLUMN_MAJOR: Final = 1 << 7
IN: Final = 1 << 8
OUT: Final = 1 << 9  # `inout` is IN | OUT
LINEAR: Final = 1 << 10
CENTROID: Final = 1 << 11
NOINTERPOLATION: Final = 1 << 12
NOPERSPECTIVE: Final = 1 << 13
SAMPLE: Final = 1 << 14
SNORM: Final = 1 << 15
UNORM: Final = 1 << 16
GLOBALLYCOHERENT: Final = 1 << 17
VOLATILE: Final = 1 << 18
INLINE: Final = 1 << 19
EXPORT: Final = 1 << 20
SHARED: Final = 1 << 21  # HLSL's, from effects: it means nothing
OTHER_STAGE: Final = 1 << 22  # of geometry and mesh shaders: `triangle`, `vertices`...

ANONYMOUS_PREFIX: Final = "anon."
DECLTYPE: Final = "decltype()"  # the name of a type whose one argument is the expression


class Node:
    def __init__(self, location: Location) -> None:
        self.location = location


# Expressions


class Expression(Node):
    """`depth` is the height of the tree, which the parser bounds."""

    def __init__(self, location: Location, depth: int) -> None:
        self.location = location
        self.depth = depth


def _deepest(expressions: list[Expression], depth: int) -> int:
    for expression in expressions:
        if expression.depth > depth:
            depth = expression.depth
    return depth


class Name(Expression):
    """`scope::text<arguments>`, of a value, a type or a namespace.

    The scope of `::x` is a name whose text is empty. An operator's text is like "operator+".
    Each template argument is a `TypeName` or an `Expression`; with no `<>` they are None.
    """

    def __init__(
        self,
        location: Location,
        text: str,
        scope: Name | None = None,
        arguments: list[Node] | None = None,
    ) -> None:
        self.location = location
        depth = 0 if scope is None else scope.depth + 1
        if arguments is not None:
            for argument in arguments:
                depth = max(depth, depth_of(argument) + 1)
        self.depth = depth
        self.text = text
        self.scope = scope
        self.arguments = arguments


class TypeName(Node):
    """A type as written, with every qualifier of its declaration.

    `dimensions` are outermost first, and None for `[]`. `unsigned int` is spelled "uint".
    """

    def __init__(
        self, location: Location, name: Name, qualifiers: int, dimensions: list[Expression | None]
    ) -> None:
        self.location = location
        self.name = name
        self.qualifiers = qualifiers
        self.dimensions = dimensions
        depth = name.depth
        for dimension in dimensions:
            depth = max(depth, depth_of(dimension)) + 1
        self.depth: int = depth


def depth_of(node: Node | None) -> int:
    if isinstance(node, Expression):
        return node.depth
    return node.depth if isinstance(node, TypeName) else 0


class IntegerLiteral(Expression):
    """`suffix` is "", "u", "l", "ul", "ll" or "ull", however it was spelled."""

    def __init__(self, location: Location, value: int, suffix: str, base: int) -> None:
        self.location = location
        self.depth = 0
        self.value = value
        self.suffix = suffix
        self.base = base


class FloatLiteral(Expression):
    """`suffix` is "", "h", "f" or "l", however it was spelled. The value is not yet rounded."""

    def __init__(self, location: Location, value: float, suffix: str) -> None:
        self.location = location
        self.depth = 0
        self.value = value
        self.suffix = suffix


class BoolLiteral(Expression):
    def __init__(self, location: Location, value: bool) -> None:
        self.location = location
        self.depth = 0
        self.value = value


class StringLiteral(Expression):
    """Adjacent literals are joined, and escapes are decoded."""

    def __init__(self, location: Location, value: str) -> None:
        self.location = location
        self.depth = 0
        self.value = value


class This(Expression):
    pass


class Unary(Expression):
    """`+`, `-`, `!` or `~`."""

    def __init__(self, location: Location, operator: str, operand: Expression) -> None:
        self.location = location
        self.depth = operand.depth + 1
        self.operator = operator
        self.operand = operand


class Increment(Expression):
    """`++` or `--`, whose `operator` is "+" or "-"."""

    def __init__(
        self, location: Location, operator: str, operand: Expression, is_postfix: bool
    ) -> None:
        self.location = location
        self.depth = operand.depth + 1
        self.operator = operator
        self.operand = operand
        self.is_postfix = is_postfix


class Binary(Expression):
    """Arithmetic, comparisons, `&&`, `||` and `,`. The location is the operator's."""

    def __init__(
        self, location: Location, operator: str, left: Expression, right: Expression
    ) -> None:
        self.location = location
        self.depth = max(left.depth, right.depth) + 1
        self.operator = operator
        self.left = left
        self.right = right


class Assignment(Expression):
    """`operator` is "" for `=`, "+" for `+=`, and so on."""

    def __init__(
        self, location: Location, operator: str, target: Expression, value: Expression
    ) -> None:
        self.location = location
        self.depth = max(target.depth, value.depth) + 1
        self.operator = operator
        self.target = target
        self.value = value


class Conditional(Expression):
    def __init__(
        self, location: Location, condition: Expression, if_true: Expression, if_false: Expression
    ) -> None:
        self.location = location
        self.depth = max(condition.depth, max(if_true.depth, if_false.depth)) + 1
        self.condition = condition
        self.if_true = if_true
        self.if_false = if_false


class Member(Expression):
    """`base.name`: a field, a swizzle or a method. The name may be `Load<T>` or `Base::f`."""

    def __init__(self, location: Location, base: Expression, name: Name) -> None:
        self.location = location
        self.depth = max(base.depth, name.depth) + 1
        self.base = base
        self.name = name


class Index(Expression):
    def __init__(self, location: Location, base: Expression, index: Expression) -> None:
        self.location = location
        self.depth = max(base.depth, index.depth) + 1
        self.base = base
        self.index = index


class Call(Expression):
    """The callee is a `Name`, a `Member`, or any value with an `operator()`."""

    def __init__(self, location: Location, callee: Expression, arguments: list[Expression]) -> None:
        self.location = location
        self.depth = _deepest(arguments, callee.depth) + 1
        self.callee = callee
        self.arguments = arguments


class Construct(Expression):
    """`type(arguments)`."""

    def __init__(self, location: Location, type: TypeName, arguments: list[Expression]) -> None:
        self.location = location
        self.depth = _deepest(arguments, type.depth) + 1
        self.type = type
        self.arguments = arguments


class Cast(Expression):
    """`(type)operand`."""

    def __init__(self, location: Location, type: TypeName, operand: Expression) -> None:
        self.location = location
        self.depth = max(type.depth, operand.depth) + 1
        self.type = type
        self.operand = operand


class SizeOf(Expression):
    """The operand is a `TypeName` or an `Expression`."""

    def __init__(self, location: Location, operand: Node) -> None:
        self.location = location
        self.depth = depth_of(operand) + 1
        self.operand = operand


class InitializerList(Expression):
    def __init__(self, location: Location, items: list[Expression]) -> None:
        self.location = location
        self.depth = _deepest(items, 0) + 1
        self.items = items


# Statements


class Attribute(Node):
    """`[name(arguments)]` or `[[vk::name(arguments)]]`.

    The name is in lower case and holds its namespace: "numthreads", "vk::binding".
    """

    def __init__(self, location: Location, name: str, arguments: list[Expression]) -> None:
        self.location = location
        self.name = name
        self.arguments = arguments


class Statement(Node):
    pass


class Block(Statement):
    """A scope. Empty statements leave no node."""

    def __init__(self, location: Location, statements: list[Statement], end: Location) -> None:
        self.location = location
        self.statements = statements
        self.end = end


class ExpressionStatement(Statement):
    def __init__(self, location: Location, expression: Expression) -> None:
        self.location = location
        self.expression = expression


class Arm(Node):
    """One `if (condition) body` of a chain."""

    def __init__(
        self, location: Location, attributes: list[Attribute], condition: Expression, body: Block
    ) -> None:
        self.location = location
        self.attributes = attributes
        self.condition = condition
        self.body = body


class If(Statement):
    """A whole `if`, `else if`, `else` chain."""

    def __init__(self, location: Location, arms: list[Arm], otherwise: Block | None) -> None:
        self.location = location
        self.arms = arms
        self.otherwise = otherwise


class Loop(Statement):
    """`for` and `while`, or `do` if not `tests_first`. `setup` is scoped to the loop."""

    def __init__(
        self,
        location: Location,
        attributes: list[Attribute],
        setup: list[Statement],
        condition: Expression | None,
        step: Expression | None,
        body: Block,
        tests_first: bool,
    ) -> None:
        self.location = location
        self.attributes = attributes
        self.setup = setup
        self.condition = condition
        self.step = step
        self.body = body
        self.tests_first = tests_first


class Case(Statement):
    """Adjacent labels, and the statements up to the next label. It may fall through.

    A label in a nested block is one of that block's statements, and holds none itself.
    """

    def __init__(self, location: Location) -> None:
        self.location = location
        self.values: list[Expression] = []
        self.is_default = False
        self.statements: list[Statement] = []


class Switch(Statement):
    """The cases share one scope. Statements before the first label are a case with no labels."""

    def __init__(
        self,
        location: Location,
        attributes: list[Attribute],
        selector: Expression,
        cases: list[Case],
    ) -> None:
        self.location = location
        self.attributes = attributes
        self.selector = selector
        self.cases = cases


class Return(Statement):
    def __init__(self, location: Location, value: Expression | None) -> None:
        self.location = location
        self.value = value


class Break(Statement):
    pass


class Continue(Statement):
    pass


class Discard(Statement):
    pass


# Declarations


class Register(Node):
    """`register(t3, space1)`. `register(space1)` has the letter "", and no space is -1."""

    def __init__(self, location: Location, letter: str, number: int, space: int) -> None:
        self.location = location
        self.letter = letter  # in lower case
        self.number = number
        self.space = space


class Declaration(Statement):
    """The location is that of the name, which is empty if nothing is named."""

    def __init__(self, location: Location, name: str) -> None:
        self.location = location
        self.name = name


class Variable(Declaration):
    """A global, a local, a field, or a parameter (whose initializer is its default)."""

    def __init__(
        self, location: Location, name: str, type: TypeName, attributes: list[Attribute]
    ) -> None:
        self.location = location
        self.name = name
        self.type = type
        self.attributes = attributes
        self.scope: Name | None = None  # the `S` of `static const int S::n = 1;`
        self.specialization: list[Node] | None = None  # the `T, T` of `is_same<T, T>`
        self.initializer: Expression | None = None
        self.semantic = ""
        self.registers: list[Register] = []  # a struct of resources takes one per letter
        self.pack_offset = -1  # in bytes
        self.bit_width: Expression | None = None


class Function(Declaration):
    """A function or a method. `static`, `inline` and the like are qualifiers of `result`.

    Operators are named like "operator+", "operator()" and "operator[]". A conversion is named
    "operator", and converts to `result`.
    """

    def __init__(
        self,
        location: Location,
        name: str,
        result: TypeName,
        parameters: list[Variable],
        attributes: list[Attribute],
    ) -> None:
        self.location = location
        self.name = name
        self.result = result
        self.parameters = parameters
        self.attributes = attributes
        self.scope: Name | None = None  # the `S` of `void S::f() {...}`
        self.specialization: list[Node] | None = None  # the `int` of `template<> void f<int>()`
        self.semantic = ""
        self.is_const = False
        self.body: Block | None = None


class Struct(Declaration):
    """A `struct` or a `class`. `members` is None in a forward declaration."""

    def __init__(self, location: Location, name: str, attributes: list[Attribute]) -> None:
        self.location = location
        self.name = name
        self.attributes = attributes
        self.specialization: list[Node] | None = None  # the `T, 2` of `struct S<T, 2>`
        self.bases: list[TypeName] = []
        self.members: list[Declaration] | None = None


class Enumerator(Declaration):
    def __init__(self, location: Location, name: str, value: Expression | None) -> None:
        self.location = location
        self.name = name
        self.value = value


class Enum(Declaration):
    def __init__(
        self,
        location: Location,
        name: str,
        is_scoped: bool,
        underlying: TypeName | None,
        enumerators: list[Enumerator],
    ) -> None:
        self.location = location
        self.name = name
        self.is_scoped = is_scoped
        self.underlying = underlying
        self.enumerators = enumerators


class Typedef(Declaration):
    """`typedef type name;` or `using name = type;`."""

    def __init__(self, location: Location, name: str, type: TypeName) -> None:
        self.location = location
        self.name = name
        self.type = type


class Using(Declaration):
    """`using target;` or `using namespace target;`."""

    def __init__(self, location: Location, target: Name, is_namespace: bool) -> None:
        self.location = location
        self.name = "" if is_namespace else target.text
        self.target = target
        self.is_namespace = is_namespace


class Namespace(Declaration):
    """`namespace a::b` is two of these. One with no name is visible in its parent."""

    def __init__(self, location: Location, name: str, members: list[Declaration]) -> None:
        self.location = location
        self.name = name
        self.members = members


class BufferBlock(Declaration):
    """A `cbuffer` or a `tbuffer`, whose members belong to the enclosing scope."""

    def __init__(
        self,
        location: Location,
        name: str,
        keyword: str,
        attributes: list[Attribute],
        register: Register | None,
        members: list[Declaration],
    ) -> None:
        self.location = location
        self.name = name
        self.keyword = keyword
        self.attributes = attributes
        self.register = register
        self.members = members


class TemplateParameter(Declaration):
    """`type` is None for a type parameter, whose default is then a `TypeName`."""

    def __init__(
        self, location: Location, name: str, type: TypeName | None, default: Node | None
    ) -> None:
        self.location = location
        self.name = name
        self.type = type
        self.default = default


class Template(Declaration):
    """A templated function, struct, alias, variable or template, under that one's name.

    An explicit specialization has no parameters.
    """

    def __init__(self, parameters: list[TemplateParameter], declaration: Declaration) -> None:
        self.location = declaration.location
        self.name = declaration.name
        self.parameters = parameters
        self.declaration = declaration

    def specialization(self) -> list[Node] | None:
        """The arguments after the name of a struct or a variable."""
        inner = self.declaration
        if isinstance(inner, Variable):
            return inner.specialization
        return inner.specialization if isinstance(inner, Struct) else None


class StaticAssert(Declaration):
    def __init__(self, location: Location, condition: Expression, message: str) -> None:
        self.location = location
        self.name = ""
        self.condition = condition
        self.message = message


class PackMatrix(Declaration):
    """`#pragma pack_matrix`, which holds for what follows it in the source."""

    def __init__(self, location: Location, row_major: bool) -> None:
        self.location = location
        self.name = ""
        self.row_major = row_major
