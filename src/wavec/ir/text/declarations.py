"""Parsing what `.wir` text declares outside functions: types, variables and settings."""

from __future__ import annotations

import re
from typing import Final

from wavec.ir import layout, ops
from wavec.ir import module as modules
from wavec.ir.layout import (
    ArrayType,
    ImageType,
    MatrixType,
    Member,
    MemoryType,
    RawType,
    SamplerType,
    ScalarType,
    StructType,
    VectorType,
)
from wavec.ir.module import Binding, Module, Variable, Varying
from wavec.ir.nodes import Const, Op, SpecConstant, SpecExpression, Value
from wavec.ir.signatures import check_signature
from wavec.ir.text import spelling
from wavec.ir.text.tokens import NAME, WORD, Token, Tokens
from wavec.ir.types import BOOL, FLOATS, INTEGERS
from wavec.support.diagnostics import error_at
from wavec.support.limits import MAX_NESTING, MAX_VALUE_SCALARS

SPACES: Final = (
    modules.PRIVATE, modules.CONSTANT, modules.GROUP, modules.INPUT, modules.OUTPUT, modules.PUSH,
    modules.UNIFORM, modules.STORAGE, modules.IMAGE, modules.SAMPLER,
)  # fmt: skip
_DIMENSIONS: Final = [
    layout.BUFFER, layout.IMAGE_1D, layout.IMAGE_2D, layout.IMAGE_3D, layout.CUBE, layout.SUBPASS,
]  # fmt: skip
_NUMERIC_TYPE: Final = r"(?:bool|(min_)?([a-z]+)(8|16|32|64))(?:x([234]))?"


class _Extent:
    """The depth and the node count of a tree whose branches may be shared."""

    def __init__(self, at: Token, branches: list[_Extent]) -> None:
        self.depth: int = 1 + max([branch.depth for branch in branches], default=0)
        self.size: int = 1 + sum([branch.size for branch in branches])
        if self.depth > MAX_NESTING:
            raise error_at(at, f"the declaration nests deeper than the limit of {MAX_NESTING}")
        if self.size > MAX_VALUE_SCALARS:
            raise error_at(at, f"the declaration exceeds the limit of {MAX_VALUE_SCALARS} parts")


class Declarations:
    def __init__(self, tokens: Tokens, module: Module) -> None:
        self.tokens = tokens
        self.module = module
        self.values: dict[str, Value] = {}  # those in scope, by spelling
        self.structs: dict[str, StructType] = {}
        self.extents: dict[object, _Extent] = {}

    def define(self, name: Token, value: Value) -> None:
        if name.text in self.values:
            raise error_at(name, f"{name.text} is defined twice")
        self.values[name.text] = value

    def sees_value(self) -> bool:
        return self.tokens.peek().kind == NAME or self.tokens.sees_literal()

    def value(self) -> Value:
        if self.tokens.peek().kind != NAME:
            return self.tokens.literal()
        name = self.tokens.take()
        if name.text not in self.values:
            raise error_at(name, f"{name.text} is not defined here")
        return self.values[name.text]

    def value_list(self) -> list[Value]:
        values = [self.value()] if self.sees_value() else []
        while values and self.tokens.accept(","):
            values.append(self.value())
        return values

    def bracketed_values(self, opening: str = "(", closing: str = ")") -> list[Value]:
        self.tokens.expect(opening)
        values = self.value_list()
        self.tokens.expect(closing)
        return values

    def measure(self, at: Token, tree: object, branches: list[object]) -> None:
        leaf = _Extent(at, [])
        self.extents[tree] = _Extent(at, [self.extents.get(branch, leaf) for branch in branches])

    def settings(self) -> None:
        """What follows the entry point on the `module` line."""
        tokens, module = self.tokens, self.module
        while True:
            if tokens.setting("shader_model"):
                major, minor = tokens.integers(2)
                module.shader_model = (major, minor)
            elif tokens.setting("group_size"):
                module.group_size = self.bracketed_values()
            elif tokens.setting("wave_sizes"):
                module.wave_sizes = tokens.integers()
            elif tokens.setting("root_signature"):
                module.root_signature = tokens.string()
            elif tokens.accept("native_16bit"):
                module.native_16bit = True
            elif tokens.accept("robust"):
                module.robust = True
            elif tokens.accept("quad_grid"):
                module.quad_grid = True
            elif tokens.accept("early_depth"):
                module.early_depth = True
            elif tokens.accept("helpers_in_waves"):
                module.helpers_in_waves = True
            else:
                return

    def spec(self) -> None:
        tokens = self.tokens
        name = tokens.name("@")
        tokens.expect(":")
        type = tokens.value_type()
        tokens.expect("=")
        info = ops.TABLE.get(tokens.peek().text)
        if info is not None and info.evaluate is not None:
            tokens.take()
            args = self.value_list()
            check_signature(Op(info, type, args, name))
            expression = SpecExpression(info, type, args)
            expression.name = name.hint()
            self.measure(name, expression, list(args))
            self.define(name, expression)
            return
        default = tokens.literal()
        if not isinstance(default, Const) or default.type is not type:
            raise error_at(name, f"the default of {name.text} is not a constant of its type")
        if not tokens.setting("id"):
            raise tokens.unexpected("'id='")
        constant = SpecConstant(name.hint(), tokens.integer(), default, tokens.accept("signed"))
        self.module.spec_constants.append(constant)
        self.define(name, constant)

    def struct(self) -> None:
        tokens = self.tokens
        name = tokens.name("$")
        if name.text in self.structs:
            raise error_at(name, f"{name.text} is defined twice")
        tokens.expect("{")
        tokens.skip_blank_lines()
        members: list[Member] = []
        while not tokens.accept("}"):
            member_name = tokens.string()
            tokens.expect(":")
            type = self.data_type(0)
            offset = tokens.integer() if tokens.setting("offset") else 0
            members.append(Member(member_name, type, offset))
            tokens.end_line()
        struct = self.structs[name.text] = StructType(name.hint(), members)
        self.measure(name, struct, [member.type for member in members])

    def variable(self, space: str) -> None:
        tokens = self.tokens
        name = tokens.name("@")
        tokens.expect(":")
        variable = Variable(name.hint(), space, self.content_type())
        if space == modules.INPUT or space == modules.OUTPUT:
            variable.varying = Varying()
        while True:
            start = tokens.position
            self.variable_setting(variable)
            if variable.varying is not None:
                self.varying_setting(variable.varying)
            if tokens.position == start:
                break
        variable.location = tokens.origin(name)
        self.module.variables.append(variable)
        self.define(name, variable)

    def variable_setting(self, variable: Variable) -> None:
        tokens = self.tokens
        variable.traits |= tokens.flag(spelling.TRAITS)
        if tokens.setting("shape"):
            variable.shape = tokens.integers()
        elif tokens.setting("binding"):
            variable.binding = self.binding()
        elif tokens.setting("register"):
            variable.register = self.binding()
        elif tokens.setting("counter"):
            variable.counter = self.binding()
        elif tokens.setting("attachment"):
            variable.attachment = tokens.integer()
        elif tokens.setting("initializer"):
            variable.initializer = self.bracketed_values()

    def binding(self) -> Binding:
        space, index = self.tokens.integers(2)
        return Binding(space, index)

    def varying_setting(self, varying: Varying) -> None:
        tokens = self.tokens
        varying.qualifiers |= tokens.flag(spelling.QUALIFIERS)
        if tokens.setting("builtin"):
            varying.builtin = tokens.string()
        elif tokens.setting("semantic"):
            varying.semantic = tokens.string()
        elif tokens.setting("semantic_index"):
            varying.semantic_index = tokens.integer()
        elif tokens.setting("location"):
            varying.location = tokens.integer()
        elif tokens.setting("component"):
            varying.component = tokens.integer()
        elif tokens.setting("blend_index"):
            varying.blend_index = tokens.integer()

    def content_type(self) -> MemoryType:
        tokens = self.tokens
        if tokens.accept("raw"):
            raw = RawType()
            if tokens.accept("<"):
                raw.length = tokens.integer()
                tokens.expect(">")
            return raw
        if tokens.sees("sampler") or tokens.sees("comparison_sampler"):
            return SamplerType(tokens.take().text != "sampler")
        return self.image_type() if tokens.accept("image") else self.data_type(0)

    def image_type(self) -> ImageType:
        tokens = self.tokens
        tokens.expect("<")
        dimension = tokens.one_of(_DIMENSIONS, "an image's dimension")
        tokens.expect(",")
        at = tokens.peek()
        element = self.numeric_type()
        if not isinstance(element, ScalarType):
            raise error_at(at, "an image's element is a scalar")
        tokens.expect(",")
        image = ImageType(dimension, element, tokens.integer(1, 4))
        image.arrayed = tokens.accept("arrayed")
        image.multisampled = tokens.accept("multisampled")
        image.combined = tokens.accept("combined")
        image.depth = tokens.accept("depth")
        if tokens.setting("format"):
            image.format = tokens.string()
        tokens.expect(">")
        return image

    def data_type(self, depth: int) -> MemoryType:
        tokens = self.tokens
        at = tokens.peek()
        if depth > MAX_NESTING:
            raise error_at(at, f"the type nests deeper than the limit of {MAX_NESTING}")
        if tokens.sees_name("$"):
            if tokens.take().text not in self.structs:
                raise error_at(at, f"{at.text} is not defined here")
            return self.structs[at.text]
        if not tokens.accept("array") and not tokens.accept("matrix"):
            return self.numeric_type()
        tokens.expect("<")
        element = self.data_type(depth + 1)
        count = tokens.integer() if tokens.accept(",") else 0
        stride = tokens.integer() if tokens.setting("stride") else 0
        type: MemoryType
        if at.text == "array":
            array = ArrayType(element, count, stride)
            if tokens.setting("length"):
                array.spec_length = self.value()
            type = array
        elif isinstance(element, VectorType) and 1 <= count <= 4:
            type = MatrixType(element, count, stride, tokens.accept("transposed"))
        else:
            raise error_at(at, "a matrix has one to four vectors")
        tokens.expect(">")
        self.measure(at, type, [element])
        return type

    def numeric_type(self) -> MemoryType:
        token = self.tokens.peek()
        match = re.fullmatch(_NUMERIC_TYPE, token.text) if token.kind == WORD else None
        if match is None:
            raise self.tokens.unexpected("a type of memory")
        scalar = ScalarType(BOOL, layout.BOOLEAN)
        if match.group(2):
            kinds = {prefix: kind for kind, prefix in spelling.SCALAR_PREFIXES.items()}
            kind = kinds.get(match.group(2), "")
            types = FLOATS if kind in (layout.FLOAT, layout.SNORM, layout.UNORM) else INTEGERS
            if not kind or int(match.group(3)) not in types:
                raise self.tokens.unexpected("a type of memory, such as u32, s32 or f32x4")
            scalar = ScalarType(types[int(match.group(3))], kind, bool(match.group(1)))
        self.tokens.take()
        return VectorType(scalar, int(match.group(4))) if match.group(4) else scalar
