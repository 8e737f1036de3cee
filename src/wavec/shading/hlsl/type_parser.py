"""HLSL's names, types and attributes. The parser looks ahead, and never backtracks."""

from __future__ import annotations

from typing import Final

from wavec.shading import syntax_tree as tree
from wavec.shading import tokens as tk
from wavec.shading.hlsl.declared_names import DeclaredNames, Symbol
from wavec.shading.hlsl.type_names import NUMERIC_TYPES
from wavec.shading.lexer import tokenize_at
from wavec.shading.options import SourceOptions
from wavec.shading.parser import Parser
from wavec.shading.syntax_tree import Attribute, Expression, Name, Node, TypeName
from wavec.shading.tokens import Token
from wavec.support.diagnostics import Diagnostics, error_at
from wavec.support.limits import MAX_NESTING

RESERVED_QUALIFIERS: Final = {
    "const": tree.CONST,
    "static": tree.STATIC,
    "extern": tree.EXTERN,
    "uniform": tree.UNIFORM,
    "groupshared": tree.GROUPSHARED,
    "row_major": tree.ROW_MAJOR,
    "column_major": tree.COLUMN_MAJOR,
    "in": tree.IN,
    "out": tree.OUT,
    "inout": tree.IN | tree.OUT,
    "nointerpolation": tree.NOINTERPOLATION,
    "noperspective": tree.NOPERSPECTIVE,
    "snorm": tree.SNORM,
    "unorm": tree.UNORM,
    "volatile": tree.VOLATILE,
    "inline": tree.INLINE,
    "export": tree.EXPORT,
}
_OTHER_STAGE_WORDS: Final = "point line lineadj triangle triangleadj indices vertices primitives"
# The rest are qualifiers only in front of another word, and are names elsewhere.
_QUALIFIERS: Final = {
    **RESERVED_QUALIFIERS,
    "precise": tree.PRECISE,
    "linear": tree.LINEAR,
    "center": tree.LINEAR,
    "centroid": tree.CENTROID,
    "sample": tree.SAMPLE,
    "globallycoherent": tree.GLOBALLYCOHERENT,
    "reordercoherent": tree.OTHER_STAGE,
    "shared": tree.SHARED,
    "payload": tree.OTHER_STAGE,
    **dict.fromkeys(_OTHER_STAGE_WORDS.split(), tree.OTHER_STAGE),
}
_DECLTYPES: Final = ("decltype", "__decltype")
_TYPE_PREFIXES: Final = frozenset(["unsigned", "typename", *_DECLTYPES])
STATIC_ASSERTS: Final = frozenset(["_Static_assert", "static_assert"])
# An identifier that is none of these, and no type or template, just names a value.
_SPECIAL_WORDS: Final = frozenset([*_QUALIFIERS, *_TYPE_PREFIXES, *STATIC_ASSERTS, "operator"])
_UNSIGNED: Final = {
    "int": "uint",
    "uint": "uint",
    "int16_t": "uint16_t",
    "int64_t": "uint64_t",
    "min16int": "min16uint",
}


class TypeParser(Parser):
    def __init__(
        self, tokens: list[Token], options: SourceOptions, diagnostics: Diagnostics
    ) -> None:
        super().__init__(tokens, diagnostics)
        self.options = options
        self.names = DeclaredNames()
        self._scanning_arguments = False

    def open_scope(self) -> int:
        return self.names.open(None)

    def close_scope(self, scope: int) -> None:
        self.names.close(scope)

    def require_version(self, at: Token, feature: str, version: int) -> None:
        if self.options.hlsl_version < version:
            self.diagnostics.error(at, f"{feature} need HLSL {version} or later (-HV {version})")

    # Looking ahead

    def _qualifier_at(self, at: int) -> int:
        token = self.tokens[at]
        bits = _QUALIFIERS.get(token.text, 0)
        if bits == 0 or token.text in RESERVED_QUALIFIERS:
            return bits
        symbol = self.names.lookup(token.text)
        is_type = symbol is not None and symbol.is_type
        return bits if self.tokens[at + 1].kind >= tk.IDENTIFIER and not is_type else 0

    def _type_keyword_at(self, at: int) -> bool:
        """Whether a word that only a type can start with stands at `at`."""
        token = self.tokens[at]
        if token.kind != tk.IDENTIFIER:
            return token.kind in (tk.STRUCT, tk.ENUM)
        if token.text not in _SPECIAL_WORDS:
            return False
        return token.text in _TYPE_PREFIXES or self._qualifier_at(at) != 0

    def _scan_name(self, at: int) -> tuple[int, bool]:
        """Where the name that starts at `at` ends, and whether it is known to be a type."""
        tokens = self.tokens
        symbol: Symbol | None = self.names.globals
        if tokens[at].kind == tk.IDENTIFIER:
            symbol = self.names.lookup(tokens[at].text)
            at = self._scan_arguments(at + 1, symbol)
        while tokens[at].kind == tk.SCOPE:
            word = at + 2 if tokens[at + 1].kind == tk.TEMPLATE else at + 1
            if tokens[word].kind != tk.IDENTIFIER:
                return at, False
            symbol = self.names.lookup_in(symbol, tokens[word].text)
            at = self._scan_arguments(word + 1, symbol)
        return at, symbol is not None and symbol.is_type

    def _scan_arguments(self, at: int, symbol: Symbol | None) -> int:
        """Pass any template arguments at `at`, which follow a name that means `symbol`."""
        if self.tokens[at].kind != tk.LESS:
            return at
        if symbol is not None and symbol.is_template:
            return self._angles_end(at)
        # The name is a member, an intrinsic or undeclared. No comparison has a type on its right.
        if self._plain_type_at(at + 1):
            return self._angles_end(at)
        # A method may call a template that its struct declares later, and nobody means
        # `a < 3 > (b)` as two comparisons.
        has_one_argument = self.tokens[min(at + 2, len(self.tokens) - 1)].kind == tk.GREATER
        is_member_template = self.tokens[at - 1].text in self.names.member_templates
        if symbol is None and (is_member_template or has_one_argument):
            end = self._angles_end(at)
            if self.tokens[end].kind in (tk.LEFT_PAREN, tk.SCOPE):
                return end
        return at

    def _plain_type_at(self, at: int) -> bool:
        """Whether a type that starts no expression is at `at`."""
        if self._type_keyword_at(at):
            return True
        if self._scanning_arguments:  # `a < b < c < ...` must not recurse
            return False
        self._scanning_arguments = True
        end, is_type = self._scan_name(at)
        self._scanning_arguments = False
        return is_type and self.tokens[end].kind != tk.LEFT_PAREN

    def _angles_end(self, start: int) -> int:
        """Just past the `>` that matches the `<` at `start`, or `start` if there is none."""
        angles = brackets = 0
        at = start
        while angles <= MAX_NESTING and brackets >= 0:
            kind = self.tokens[at].kind
            if kind in (tk.END, tk.SEMICOLON, tk.LEFT_BRACE, tk.RIGHT_BRACE):
                break
            at += 1
            if kind in (tk.LEFT_PAREN, tk.LEFT_BRACKET):
                brackets += 1
            elif kind in (tk.RIGHT_PAREN, tk.RIGHT_BRACKET):
                brackets -= 1
            elif brackets == 0 and kind == tk.LESS:
                angles += 1 if self.tokens[at - 2].kind == tk.IDENTIFIER else 0
            elif brackets == 0 and kind in (tk.GREATER, tk.SHIFT_RIGHT):
                angles -= 1 if kind == tk.GREATER else 2
                if angles <= 0:
                    return at if angles == 0 else at - 1
        return start

    def at_declaration(self) -> bool:
        token = self.token
        if token.kind not in (tk.IDENTIFIER, tk.SCOPE):
            return token.kind >= tk.STRUCT
        if self._type_keyword_at(self.position) or token.text in STATIC_ASSERTS:
            return True
        end, is_type = self._scan_name(self.position)
        following = self.tokens[end]
        if is_type:
            return following.kind != tk.LEFT_PAREN
        return following.kind == tk.IDENTIFIER

    # Names

    def parse_named(self) -> Expression:
        token = self.token
        is_simple = token.kind == tk.IDENTIFIER and self.peek().kind not in (tk.LESS, tk.SCOPE)
        if is_simple and token.text not in _SPECIAL_WORDS:
            symbol = self.names.lookup(token.text)
            if symbol is None or not symbol.is_type:
                self.advance()
                return Name(token, token.text)
        elif token.text == "static_cast":
            return self._parse_static_cast()
        elif not self._type_keyword_at(self.position) and not self._scan_name(self.position)[1]:
            return self.parse_name(False)
        type = self.parse_type()
        if self.token.kind != tk.LEFT_PAREN:
            raise error_at(token, "expected '(' for function-style cast or type construction")
        return tree.Construct(token, type, self.parse_arguments())

    def _parse_static_cast(self) -> Expression:
        keyword = self.advance()
        self.expect(tk.LESS, "'<'")
        self.enter()
        type = self.parse_abstract_type()
        self.leave()
        self.expect_closing_angle()
        if self.token.kind != tk.LEFT_PAREN:
            raise self.expected("'('")
        return tree.Cast(keyword, type, self.parse_enclosed(tk.RIGHT_PAREN, "')'"))

    def parse_member_name(self) -> Name:
        token = self.token
        if token.kind == tk.IDENTIFIER:
            following = self.peek().kind
            if following == tk.SCOPE:
                return self.parse_name(False)
            if following != tk.LESS and token.text != "operator":
                self.advance()
                return Name(token, token.text)
        return self._parse_name_part(None, None, self.accept(tk.TEMPLATE))

    def parse_name(self, is_type: bool) -> Name:
        """A name that may be qualified. In that of a type, every `<` opens arguments."""
        symbol: Symbol | None = self.names.globals
        if self.token.kind == tk.SCOPE:
            name = Name(self.token, "")
        else:
            if not is_type or self.peek().kind in (tk.SCOPE, tk.LESS):
                symbol = self.names.lookup(self.token.text)
            name = self._parse_name_part(None, symbol, is_type)
        nesting = self.nesting
        while self.accept(tk.SCOPE):
            self.enter()
            is_template = self.accept(tk.TEMPLATE)
            symbol = self.names.lookup_in(symbol, self.token.text)
            name = self._parse_name_part(name, symbol, is_type or is_template)
        self.nesting = nesting
        return name

    def _parse_name_part(
        self, scope: Name | None, symbol: Symbol | None, is_template: bool
    ) -> Name:
        token = self.expect(tk.IDENTIFIER, "a name")
        text = token.text
        if text == "operator":
            text += self.parse_operator_symbol(token)
        at = self.position
        if self.token.kind == tk.LESS and (is_template or self._scan_arguments(at, symbol) > at):
            return Name(token, text, scope, self.parse_template_arguments())
        return Name(token, text, scope)

    def parse_operator_symbol(self, keyword: Token) -> str:
        """What follows `operator`, or "" if it is no operator."""
        kind = self.token.kind
        if self.options.hlsl_version < 2021:
            raise error_at(keyword, "operator overloading needs HLSL 2021 or later (-HV 2021)")
        if kind in (tk.LEFT_PAREN, tk.LEFT_BRACKET):
            closer = tk.RIGHT_PAREN if kind == tk.LEFT_PAREN else tk.RIGHT_BRACKET
            return self.advance().text + self.expect(closer, "a closing bracket").text
        return self.advance().text if tk.NOT <= kind <= tk.MULTIPLY or kind == tk.COMMA else ""

    def parse_template_arguments(self) -> list[Node]:
        self.advance()
        self.enter()
        arguments: list[Node] = []
        if self.token.kind not in (tk.GREATER, tk.SHIFT_RIGHT):
            arguments.append(self._parse_template_argument())
            while self.accept(tk.COMMA):
                arguments.append(self._parse_template_argument())
        self.leave()
        self.expect_closing_angle()
        return arguments

    def _parse_template_argument(self) -> Node:
        if self._plain_type_at(self.position):
            return self.parse_abstract_type()
        return self.parse_assignment(in_angles=True)

    def expect_closing_angle(self) -> None:
        """Take a `>`, which may be the first character of `>>` or `>=`."""
        token = self.token
        if not token.text.startswith(">"):
            raise self.expected("'>'")
        if token.kind == tk.GREATER:
            self.advance()
        else:
            self.token = self.tokens[self.position] = tokenize_at(token.text[1:], token)[0]

    # Types

    def parse_qualifiers(self) -> int:
        qualifiers = 0
        while (bits := self._qualifier_at(self.position)) != 0:
            qualifiers |= bits
            self.advance()
        return qualifiers

    def parse_type(self, qualifiers: int = 0) -> TypeName:
        """A type's name with the qualifiers on both sides of it."""
        qualifiers |= self.parse_qualifiers()
        if self.token.kind in (tk.STRUCT, tk.ENUM) or self.token.text == "typename":
            self.advance()
        first = self.token
        if first.text == "unsigned":
            name = self._parse_unsigned()
        elif first.text in _DECLTYPES and self.peek().kind == tk.LEFT_PAREN:
            self.advance()
            name = Name(first, tree.DECLTYPE, None, [self.parse_enclosed(tk.RIGHT_PAREN, "')'")])
        elif first.kind in (tk.IDENTIFIER, tk.SCOPE):
            name = self.parse_name(True)
        else:
            raise self.expected("a type")
        return TypeName(first, name, qualifiers | self.parse_qualifiers(), [])

    def _parse_unsigned(self) -> Name:
        keyword = self.advance()
        shape = NUMERIC_TYPES.get(self.token.text)
        if shape is None:
            return Name(keyword, "uint")
        signed = self.advance()
        scalar, rows, columns = shape
        if scalar not in _UNSIGNED:
            raise error_at(keyword, f"'{signed.text}' cannot be signed or unsigned")
        size = f"{rows}x{columns}" if rows else str(columns) if columns else ""
        return Name(keyword, _UNSIGNED[scalar] + size)

    def parse_abstract_type(self) -> TypeName:
        """A type that declares no name, such as `float[2]`."""
        return self.parse_array_of(self.parse_type())

    def parse_array_of(self, element: TypeName) -> TypeName:
        """`element` with any dimensions that stand here."""
        if self.token.kind != tk.LEFT_BRACKET:
            return element
        dimensions = self.parse_dimensions() + element.dimensions
        return TypeName(element.location, element.name, element.qualifiers, dimensions)

    def parse_parenthesized_type(self) -> TypeName | None:
        start = self.position + 1
        if self.tokens[start].kind < tk.IDENTIFIER and self.tokens[start].kind != tk.SCOPE:
            return None
        if not self._type_keyword_at(start):
            end, is_type = self._scan_name(start)
            kind = self.tokens[end].kind
            if is_type and kind not in (tk.RIGHT_PAREN, tk.LEFT_BRACKET, tk.IDENTIFIER):
                return None
            # An undeclared name in front of an operand can only be meant as a type.
            if not is_type and not (kind == tk.RIGHT_PAREN and _is_operand(self.tokens[end + 1])):
                return None
        self.advance()
        type = self.parse_abstract_type()
        self.expect(tk.RIGHT_PAREN, "')'")
        return type

    # Attributes

    def parse_attributes(self) -> list[Attribute]:
        attributes: list[Attribute] = []
        while self.accept(tk.LEFT_BRACKET):
            is_double = self.accept(tk.LEFT_BRACKET)
            while self.token.kind != tk.RIGHT_BRACKET:
                attributes.append(self._parse_attribute())
                if not self.accept(tk.COMMA):
                    break
            self.expect(tk.RIGHT_BRACKET, "']'")
            if is_double:
                self.expect(tk.RIGHT_BRACKET, "']'")
        return attributes

    def _parse_attribute(self) -> Attribute:
        first = self.token
        words: list[str] = []
        while not words or self.accept(tk.SCOPE):
            if self.token.kind < tk.IDENTIFIER:
                raise self.expected("an attribute's name")
            words.append(self.advance().text)
        arguments = self.parse_arguments() if self.token.kind == tk.LEFT_PAREN else []
        return Attribute(first, "::".join(words).lower(), arguments)


def _is_operand(token: Token) -> bool:
    """Whether a token starts an operand, on the line of the token before it."""
    return token.kind in (tk.IDENTIFIER, tk.NUMBER) and not token.flags & tk.STARTS_LINE
