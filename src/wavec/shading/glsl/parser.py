"""GLSL's declarations. With no casts and no templates, the grammar needs no table of names."""

from __future__ import annotations

from typing import Final

from wavec.shading import syntax_tree as tree
from wavec.shading import tokens as tk
from wavec.shading.glsl import syntax
from wavec.shading.glsl.dialect import Dialect
from wavec.shading.glsl.type_names import is_keyword_type
from wavec.shading.literals import decode_number
from wavec.shading.parser import Parser
from wavec.shading.syntax_tree import Attribute, Declaration, Expression, TypeName, Variable
from wavec.shading.tokens import Token
from wavec.support.diagnostics import CompileError, Diagnostics, error_at

# fmt: off
_REFUSED: Final = {
    **dict.fromkeys(
        ["coopmat", "fcoopmatNV", "icoopmatNV", "ucoopmatNV", "tensorLayoutNV", "tensorViewNV"],
        "cooperative matrices",
    ),
    **{f"{texel}{kind}2DRect": "rectangle textures"
       for texel in ("", "i", "u") for kind in ("sampler", "texture", "image")},
    "sampler2DRectShadow": "rectangle textures",
    **dict.fromkeys(["attribute", "varying"], "the qualifiers of GLSL 120"),
    "coopvecNV": "cooperative vectors", "subroutine": "subroutines",
    "atomic_uint": "atomic counters", "accelerationStructureEXT": "ray queries",
    "rayQueryEXT": "ray queries", "pervertexEXT": "per-vertex inputs",
    "pervertexNV": "per-vertex inputs", "perprimitiveEXT": "per-primitive inputs",
    **dict.fromkeys(
        ["spirv_execution_mode", "spirv_execution_mode_id", "spirv_decorate", "spirv_type",
         "spirv_decorate_id", "spirv_decorate_string", "spirv_storage_class", "spirv_literal",
         "spirv_by_reference"],
        "SPIR-V intrinsics",
    ),
}
_RESERVED: Final = frozenset([
    "attribute", "varying", "common", "partition", "active", "asm", "union", "goto", "inline",
    "noinline", "public", "static", "extern", "external", "interface", "long", "short", "half",
    "fixed", "unsigned", "superp", "input", "output", "filter", "cast", "layout", "precision",
])
# fmt: on


class _Head:
    """The qualifiers that start a declaration."""

    def __init__(self, location: Token) -> None:
        self.location = location
        self.qualifiers = 0
        self.layout: list[Attribute] = []


def parse(tokens: list[Token], dialect: Dialect, diagnostics: Diagnostics) -> list[Declaration]:
    return _GlslParser(tokens, dialect, diagnostics).parse_unit()


class _GlslParser(Parser):
    def __init__(self, tokens: list[Token], dialect: Dialect, diagnostics: Diagnostics) -> None:
        super().__init__(tokens, diagnostics)
        self._dialect = dialect

    def parse_unit(self) -> list[Declaration]:
        declarations: list[Declaration] = []
        while self.token.kind != tk.END:
            start = self.position
            try:
                if not self.accept(tk.SEMICOLON):
                    declarations += self._declaration(self.parse_attributes(), True)
            except CompileError as error:
                self.recover(error, start, 0)
        return declarations

    # Expressions

    def parse_named(self) -> Expression:
        token = self.expect(tk.IDENTIFIER, "expression")
        name = tree.Name(token, token.text)
        if self.token.kind == tk.LEFT_BRACKET and self._after_brackets(0).kind == tk.LEFT_PAREN:
            type = TypeName(token, name, 0, self.parse_dimensions())
            return tree.Construct(token, type, self.parse_arguments())
        _refuse(token)
        return name

    def _after_brackets(self, ahead: int) -> Token:
        """The token after any `[...]` that start so many tokens on."""
        return self.tokens[self.after_brackets(self.position + ahead)]

    def parse_number(self) -> Expression:
        token = self.advance()
        if token.text[-1] not in "sS":
            return decode_number(token)
        number = decode_number(Token(token.source, token.offset, tk.NUMBER, token.text[:-1], 0))
        if not isinstance(number, tree.IntegerLiteral) or number.suffix not in ("", "u"):
            raise error_at(token, f"invalid suffix on the number '{token.text}'")
        number.suffix += "s"
        return number

    def parse_member_name(self) -> tree.Name:
        token = self.expect(tk.IDENTIFIER, "the name of a member")
        return tree.Name(token, token.text)

    def parse_parenthesized_type(self) -> TypeName | None:
        return None

    # Statements

    def parse_attributes(self) -> list[Attribute]:
        attributes: list[Attribute] = []
        while self.token.kind == tk.LEFT_BRACKET:
            self._dialect.require("attributes", self.advance(), "an attribute")
            self.expect(tk.LEFT_BRACKET, "'[['")
            while True:
                name = self.expect(tk.IDENTIFIER, "an attribute")
                arguments = self.parse_arguments() if self.token.kind == tk.LEFT_PAREN else []
                attributes.append(Attribute(name, name.text, arguments))
                if not self.accept(tk.COMMA):
                    break
            self.expect(tk.RIGHT_BRACKET, "']]'")
            self.expect(tk.RIGHT_BRACKET, "']]'")
        return attributes

    def at_declaration(self) -> bool:
        token = self.token
        if token.kind != tk.IDENTIFIER:
            return token.kind == tk.STRUCT
        return self._after_brackets(1).kind in (tk.IDENTIFIER, tk.STRUCT) or token.text == "layout"

    def parse_local_declaration(self, attributes: list[Attribute]) -> list[Declaration]:
        return self._declaration([], False)

    def parse_condition_variable(self) -> Variable:
        head = self._head()
        variable = self._declarator(head, self._type(head, []))
        self.expect(tk.ASSIGN, "'='")
        variable.initializer = self.parse_initializer()
        return variable

    def take_pragmas(self) -> list[Declaration]:
        while self.has_directive():
            self.take_directive()
        return []

    # Declarations

    def _declaration(self, attributes: list[Attribute], is_global: bool) -> list[Declaration]:
        if self.token.text == "precision":
            return [self._precision()]
        if is_global and self.token.text == syntax.INSTRUCTION:
            attributes = [self._instruction(), *attributes]
            return [self._function(self._plain_type(self._head()), attributes, False)]
        start = self.position
        head = self._head()
        if self.position > start:
            following = self.peek().kind
            if self.accept(tk.SEMICOLON):
                return [syntax.Qualification(head.location, "", head.qualifiers, head.layout)]
            if self.token.kind == tk.IDENTIFIER and following == tk.LEFT_BRACE:
                return [self._block(head)]
            if following in (tk.SEMICOLON, tk.COMMA) and not is_keyword_type(self.token.text):
                return self._qualifications(head)
        declarations: list[Declaration] = []
        type = self._type(head, declarations)
        if self.accept(tk.SEMICOLON):
            return declarations
        if self.peek().kind == tk.LEFT_PAREN:
            return [*declarations, self._function(type, attributes, is_global)]
        while True:
            variable = self._declarator(head, type)
            if self.accept(tk.ASSIGN):
                variable.initializer = self.parse_initializer()
            declarations.append(variable)
            if not self.accept(tk.COMMA):
                self.expect_semicolon("declaration")
                return declarations

    def _instruction(self) -> Attribute:
        """Only the `id` is kept: what is written needs none of the extensions or capabilities."""
        keyword = self.advance()
        self._dialect.require("instructions", keyword, f"'{keyword.text}'")
        self.expect(tk.LEFT_PAREN, "'('")
        ids: list[Expression] = []
        while True:
            key = self.expect(tk.IDENTIFIER, "'id', 'extensions' or 'capabilities'")
            self.expect(tk.ASSIGN, "'='")
            if key.text == "id":
                ids.append(self.parse_assignment())
            elif key.text in ("extensions", "capabilities"):
                self.expect(tk.LEFT_BRACKET, "'['")
                self.parse_expression()
                self.expect(tk.RIGHT_BRACKET, "']'")
            else:
                raise error_at(key, f"SPIR-V instructions with a '{key.text}' are not supported")
            if not self.accept(tk.COMMA):
                break
        self.expect(tk.RIGHT_PAREN, "')'")
        return Attribute(keyword, keyword.text, ids)

    def _precision(self) -> Declaration:
        self.advance()
        if syntax.QUALIFIERS.get(self.token.text) != syntax.PRECISION:
            raise self.expected("'highp', 'mediump' or 'lowp'")
        self.advance()
        name = self.expect(tk.IDENTIFIER, "a type")
        self.expect_semicolon("declaration")
        return syntax.DefaultPrecision(name, name.text)

    def _head(self) -> _Head:
        head = _Head(self.token)
        while True:
            token = self.token
            bits = syntax.QUALIFIERS.get(token.text, 0)
            if head.qualifiers & bits:
                raise error_at(token, f"'{token.text}' repeats an earlier qualifier")
            if bits:
                head.qualifiers |= bits
                self.advance()
            elif token.text == "layout":
                self._layout(head.layout)
            else:
                _refuse(token)
                return head

    def _layout(self, layout: list[Attribute]) -> None:
        self.advance()
        self.expect(tk.LEFT_PAREN, "'(' after 'layout'")
        while True:
            name = self.expect(tk.IDENTIFIER, "a layout qualifier")
            if name.text == "buffer_reference":
                raise error_at(name, "buffer references are not supported")
            value = [self.parse_assignment()] if self.accept(tk.ASSIGN) else []
            layout.append(Attribute(name, name.text.lower(), value))
            if not self.accept(tk.COMMA):
                self.expect(tk.RIGHT_PAREN, "')'")
                return

    def _name(self) -> Token:
        token = self.expect(tk.IDENTIFIER, "a name")
        text = token.text
        if text in _RESERVED or text in syntax.QUALIFIERS or is_keyword_type(text):
            raise error_at(token, f"'{text}' is a reserved word")
        return token

    def _qualifications(self, head: _Head) -> list[Declaration]:
        declarations: list[Declaration] = []
        while not declarations or self.accept(tk.COMMA):
            name = self._name()
            declarations.append(syntax.Qualification(name, name.text, head.qualifiers, head.layout))
        self.expect_semicolon("declaration")
        return declarations

    def _type(self, head: _Head, declarations: list[Declaration]) -> TypeName:
        """A struct that is defined here is added to `declarations`."""
        token = self.token
        if token.text == "struct":
            self.advance()
            if self.token.kind == tk.LEFT_BRACE:
                struct = tree.Struct(token, f"{tree.ANONYMOUS_PREFIX}{self.position}", [])
            else:
                struct = tree.Struct(self.token, self._name().text, [])
            struct.members = list(self._members())
            declarations.append(struct)
            name = tree.Name(struct.location, struct.name)
        else:
            name = tree.Name(token, self.expect(tk.IDENTIFIER, "a type").text)
        return TypeName(token, name, head.qualifiers, self.parse_dimensions())

    def _declarator(self, head: _Head, type: TypeName) -> Variable:
        name = self._name()
        if self.token.kind == tk.LEFT_BRACKET:
            dimensions = self.parse_dimensions() + type.dimensions
            type = TypeName(type.location, type.name, type.qualifiers, dimensions)
        return Variable(name, name.text, type, head.layout)

    def _plain_type(self, head: _Head) -> TypeName:
        if self.token.kind == tk.STRUCT:
            raise error_at(self.token, "a struct cannot be defined here")
        return self._type(head, [])

    def _members(self) -> list[Variable]:
        self.expect(tk.LEFT_BRACE, "'{'")
        members: list[Variable] = []
        while not members or not self.accept(tk.RIGHT_BRACE):
            head = self._head()
            type = self._plain_type(head)
            members.append(self._declarator(head, type))
            while self.accept(tk.COMMA):
                members.append(self._declarator(head, type))
            self.expect_semicolon("member")
        return members

    def _block(self, head: _Head) -> Declaration:
        name = self._name()
        block = syntax.InterfaceBlock(
            name, name.text, head.qualifiers, head.layout, self._members()
        )
        if self.token.kind == tk.IDENTIFIER:
            block.instance = self._name().text
            block.dimensions = self.parse_dimensions()
        self.expect_semicolon("block")
        return block

    def _function(
        self, result: TypeName, attributes: list[Attribute], is_global: bool
    ) -> Declaration:
        name = self._name()
        self.advance()
        parameters: list[Variable] = []
        if self.token.text == "void" and self.peek().kind == tk.RIGHT_PAREN:
            self.advance()
        elif self.token.kind != tk.RIGHT_PAREN:
            while not parameters or self.accept(tk.COMMA):
                parameters.append(self._parameter())
        self.expect(tk.RIGHT_PAREN, "')'")
        attributes = attributes + self.parse_attributes()
        function = tree.Function(name, name.text, result, parameters, attributes)
        if is_global and self.token.kind == tk.LEFT_BRACE:
            function.body = self.parse_block()
        else:
            self.expect_semicolon("declaration")
        return function

    def _parameter(self) -> Variable:
        head = self._head()
        type = self._plain_type(head)
        if self.token.kind == tk.IDENTIFIER:
            return self._declarator(head, type)
        return Variable(type.location, "", type, head.layout)


def _refuse(token: Token) -> None:
    if token.text in _REFUSED:
        raise error_at(token, f"{_REFUSED[token.text]} ('{token.text}') are not supported")
