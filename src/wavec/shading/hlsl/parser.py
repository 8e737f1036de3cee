"""HLSL's declarations, and the parser's entry point."""

from __future__ import annotations

from typing import Final

from wavec.shading import syntax_tree as tree
from wavec.shading import tokens as tk
from wavec.shading.hlsl.bindings_parser import parse_pack_offset, parse_register
from wavec.shading.hlsl.declared_names import Symbol
from wavec.shading.hlsl.type_parser import RESERVED_QUALIFIERS, STATIC_ASSERTS, TypeParser
from wavec.shading.options import SourceOptions
from wavec.shading.syntax_tree import Attribute, Declaration, Name, Node, TypeName, Variable
from wavec.shading.tokens import Token, spell
from wavec.support.diagnostics import CompileError, Diagnostics, error_at

# Where a declaration stands.
_IN_NAMESPACE: Final = 0
_IN_STRUCT: Final = 1
_IN_FUNCTION: Final = 2

_TECHNIQUES: Final = frozenset(["technique", "Technique", "technique10", "technique11"])
_EFFECT_TYPE_WORDS: Final = """
    texture Texture texture1D texture2D texture3D textureCUBE sampler1D sampler2D sampler3D
    samplerCUBE BlendState DepthStencilState RasterizerState DepthStencilView RenderTargetView
    ComputeShader DomainShader GeometryShader HullShader PixelShader VertexShader pixelshader
    vertexshader pixelfragment vertexfragment StateBlock
"""
_EFFECT_TYPES: Final = frozenset(_EFFECT_TYPE_WORDS.split())


def parse(
    tokens: list[Token], options: SourceOptions, diagnostics: Diagnostics
) -> list[Declaration]:
    """Errors are recorded in `diagnostics`, and only a fatal one is raised."""
    return HlslParser(tokens, options, diagnostics).parse_declarations(_IN_NAMESPACE, tk.END)


class HlslParser(TypeParser):
    def parse_declarations(self, place: int, closer: int) -> list[Declaration]:
        declarations: list[Declaration] = []
        nesting = self.nesting
        level = self.names.level()
        while True:
            if self.has_directive():
                declarations.extend(self.take_pragmas())
            if self.token.kind in (closer, tk.END):
                return declarations
            start = self.position
            try:
                self._parse_declaration(place, self.parse_attributes(), declarations)
            except CompileError as error:
                self.recover(error, start, nesting)
                self.names.close(level)

    def parse_local_declaration(self, attributes: list[Attribute]) -> list[Declaration]:
        declarations: list[Declaration] = []
        self._parse_declaration(_IN_FUNCTION, attributes, declarations)
        return declarations

    def parse_condition_variable(self) -> Variable:
        type = self.parse_type()
        name = self._expect_new_name()
        variable = Variable(name, name.text, type, [])
        self.names.declare_value(name.text)
        self.expect(tk.ASSIGN, "'=': a variable in a condition must have an initializer")
        variable.initializer = self.parse_initializer()
        return variable

    def parse_nested_label(self) -> tree.Statement:
        case = tree.Case(self.token)
        self.parse_label([case])
        return case

    def take_pragmas(self) -> list[Declaration]:
        declarations: list[Declaration] = []
        while self.has_directive():
            pragma = self.take_directive()
            if pragma.operands and pragma.operands[0].text == "pack_matrix":
                order = spell(pragma.operands[1:]).replace(" ", "")
                if order in ("(row_major)", "(column_major)"):
                    declarations.append(tree.PackMatrix(pragma, order == "(row_major)"))
                else:
                    self.diagnostics.warning(
                        pragma, "#pragma pack_matrix takes (row_major) or (column_major); ignored"
                    )
        return declarations

    def _parse_declaration(
        self, place: int, attributes: list[Attribute], output: list[Declaration]
    ) -> None:
        token = self.token
        kind = token.kind
        if kind == tk.SEMICOLON:
            self.advance()
        elif kind == tk.TYPEDEF:
            self._parse_typedef(0, output)
        elif kind == tk.USING:
            output.append(self._parse_using())
        elif token.text in STATIC_ASSERTS:
            output.append(self._parse_static_assert())
        elif place == _IN_FUNCTION:
            self._parse_typed_declaration(place, attributes, output)
        elif kind == tk.TEMPLATE:
            self._parse_template(place, attributes, output)
        elif kind == tk.NAMESPACE and place == _IN_NAMESPACE:
            self.advance()
            output.append(self._parse_namespace())
        elif token.text in ("cbuffer", "tbuffer") and place == _IN_NAMESPACE:
            output.append(self._parse_buffer_block(attributes))
        elif token.text == "interface":  # a struct of prototypes, since no call is virtual
            output.append(self._parse_struct(attributes))
        elif token.text in _TECHNIQUES and self.names.lookup(token.text) is None:
            while self.token.kind not in (tk.LEFT_BRACE, tk.END):
                self.advance()
            self._skip_effect_block(token, "technique")
        elif token.text in ("public", "private", "protected") and self.peek().kind == tk.COLON:
            raise error_at(token, "access specifiers are not supported in HLSL")
        elif kind == tk.RIGHT_BRACE:
            raise error_at(token, "extraneous closing brace ('}')")
        else:
            self._parse_typed_declaration(place, attributes, output)

    def _parse_members(self, place: int, scope: Symbol) -> list[Declaration]:
        """`{ declarations }`."""
        self.expect(tk.LEFT_BRACE, "'{'")
        self.enter()
        level = self.names.open(scope)
        members = self.parse_declarations(place, tk.RIGHT_BRACE)
        self.names.close(level)
        self.leave()
        self.expect(tk.RIGHT_BRACE, "'}'")
        return members

    def _expect_new_name(self) -> Token:
        if self.token.text in RESERVED_QUALIFIERS:
            raise self.expected("a name")
        return self.expect(tk.IDENTIFIER, "a name")

    # Variables and functions

    def _parse_typed_declaration(
        self, place: int, attributes: list[Attribute], output: list[Declaration]
    ) -> None:
        qualifiers = self._parse_leading_qualifiers(attributes)
        if self.token.kind == tk.TYPEDEF:
            self._parse_typedef(qualifiers, output)
            return
        if self.token.text == "operator":
            keyword = self.advance()
            self.require_version(keyword, "conversion operators", 2021)
            result = self.parse_type(qualifiers)
            output.append(self._parse_function(Name(keyword, "operator"), result, attributes))
            return
        defines_type = self._at_type_definition()
        type = self._parse_specifier(qualifiers, attributes, output)
        if defines_type and self._ends_type_definition():
            is_anonymous = type.name.text.startswith(tree.ANONYMOUS_PREFIX)
            if place == _IN_STRUCT and is_anonymous and isinstance(output[-1], tree.Struct):
                output.append(Variable(type.location, "", type, []))
            return
        if self.token.kind == tk.LEFT_BRACE and type.name.scope is not None:
            raise error_at(type.location, "defining a type outside its scope is not supported")
        type = self.parse_array_of(type)
        if place == _IN_STRUCT and self.token.kind == tk.LEFT_PAREN:
            raise error_at(type.location, "constructors are not supported in HLSL")
        is_effect = type.name.text in _EFFECT_TYPES and self.names.resolve(type.name) is None
        while True:
            name = self._parse_declarator_name(place)
            if self.token.kind == tk.LEFT_PAREN:
                function = self._parse_function(name, type, attributes)
                if place == _IN_FUNCTION and function.body is not None:
                    self.diagnostics.error(name.location, "a function cannot be defined here")
                output.append(function)
                return
            variable = self._parse_variable(place, name, type, attributes)
            if is_effect:
                self.diagnostics.warning(name.location, _ignored("object"))
            else:
                output.append(variable)
            if not self.accept(tk.COMMA):
                break
        self.expect_semicolon("declaration")

    def _parse_leading_qualifiers(self, attributes: list[Attribute]) -> int:
        """Qualifiers, and into `attributes` any that stand among them."""
        qualifiers = self.parse_qualifiers()
        while self.token.kind == tk.LEFT_BRACKET:
            attributes.extend(self.parse_attributes())
            qualifiers |= self.parse_qualifiers()
        return qualifiers

    def _parse_declarator_name(self, place: int) -> Name:
        token = self.token
        if token.kind == tk.COLON and place == _IN_STRUCT:  # a bitfield that only pads
            return Name(token, "")
        is_template = self.names.in_template_head()
        if is_template or token.text == "operator" or self.peek().kind == tk.SCOPE:
            return self.parse_name(is_template)
        return Name(self._expect_new_name(), token.text)

    def _parse_variable(
        self, place: int, name: Name, type: TypeName, attributes: list[Attribute]
    ) -> Variable:
        variable = Variable(name.location, name.text, self.parse_array_of(type), attributes)
        variable.scope, variable.specialization = name.scope, name.arguments
        self.names.declare_value(name.text)
        if self.token.kind == tk.LEFT_BRACKET:
            variable.attributes = attributes + self.parse_attributes()
        while self.token.kind == tk.COLON:
            self._parse_annotation(place, variable)
        if self.token.kind == tk.LESS and place == _IN_NAMESPACE:
            self._skip_effect_annotations()
        if self.token.kind == tk.LEFT_BRACE and place == _IN_NAMESPACE:
            self._skip_effect_block(self.token, "state block")
        elif self.accept(tk.ASSIGN):
            if self.token.text == "sampler_state":
                self._skip_effect_block(self.advance(), "sampler_state assignment")
            else:
                variable.initializer = self.parse_initializer()
        return variable

    def _parse_annotation(self, place: int, variable: Variable) -> None:
        """A `:` and the semantic, register, offset or bit width that follows it."""
        colon = self.advance()
        word = self.token
        if word.text == "register":
            register = parse_register(self, self.options.stage)
            if register is not None:
                variable.registers.append(register)
        elif word.text == "packoffset":
            variable.pack_offset = parse_pack_offset(self)
        elif word.text in ("read", "write") and self.peek().kind == tk.LEFT_PAREN:
            self.advance()  # who may access a ray payload's field matters only to ray stages
            self.skip_group(tk.LEFT_PAREN, tk.RIGHT_PAREN, "')'")
        elif place == _IN_STRUCT and self._at_bit_width():
            self.require_version(colon, "bitfields", 2021)
            variable.bit_width = self.parse_assignment()
        else:
            variable.semantic = self.expect(tk.IDENTIFIER, "a semantic").text

    def _at_bit_width(self) -> bool:
        if self.token.kind != tk.IDENTIFIER or self.names.is_template_parameter(self.token.text):
            return True
        following = self.peek().kind
        return following in (tk.SCOPE, tk.LEFT_PAREN) or tk.precedence(following) > 0

    def _parse_function(
        self, name: Name, result: TypeName, attributes: list[Attribute]
    ) -> tree.Function:
        if name.scope is None:
            self.names.declare_value(name.text)
        level = self.open_scope()
        owner = name.scope
        while owner is not None:
            self.names.inherit(self.names.innermost(), owner)
            owner = owner.scope
        parameters = self._parse_parameters()
        function = tree.Function(
            name.location, name.text, self.parse_array_of(result), parameters, attributes
        )
        function.scope = name.scope
        function.specialization = name.arguments
        if self.token.text == "const":
            self.advance()
            function.is_const = True
        while self.accept(tk.COLON):
            if self.token.text == "register":  # which binds nothing on a function
                parse_register(self, self.options.stage)
            else:
                function.semantic = self.expect(tk.IDENTIFIER, "a semantic").text
        if self.token.kind == tk.LEFT_BRACE:
            function.body = self.parse_block()
        elif not self.accept(tk.SEMICOLON):
            raise self.expected("function body after function declarator")
        self.close_scope(level)
        return function

    def _parse_parameters(self) -> list[Variable]:
        self.expect(tk.LEFT_PAREN, "'('")
        if self.token.text == "void" and self.peek().kind == tk.RIGHT_PAREN:
            self.advance()
        parameters: list[Variable] = []
        if self.token.kind != tk.RIGHT_PAREN:
            parameters.append(self._parse_parameter())
            while self.accept(tk.COMMA):
                parameters.append(self._parse_parameter())
        self.expect(tk.RIGHT_PAREN, "')'")
        return parameters

    def _parse_parameter(self) -> Variable:
        attributes: list[Attribute] = []
        type = self.parse_array_of(self.parse_type(self._parse_leading_qualifiers(attributes)))
        if self.token.text in ("&", "*"):
            raise error_at(self.token, "pointers and references are not supported in HLSL")
        token = self.token
        name = Name(token, token.text) if self.accept(tk.IDENTIFIER) else Name(type.location, "")
        return self._parse_variable(_IN_FUNCTION, name, type, attributes)

    # Structs and enums

    def _at_type_definition(self) -> bool:
        """Whether a `struct` or `enum` here declares its type, unlike that of `struct S s;`."""
        if self.token.kind not in (tk.STRUCT, tk.ENUM):
            return False
        if self.peek().kind != tk.IDENTIFIER:
            return True
        following = self.tokens[self.position + 2].kind
        if following == tk.LESS:
            return self.names.in_template_head()
        return following not in (tk.IDENTIFIER, tk.SCOPE)

    def _ends_type_definition(self) -> bool:
        """Take the `;` after a definition, unless a declarator follows."""
        starts_another = self.peek().kind in (tk.IDENTIFIER, tk.LESS, tk.SCOPE)
        if self.token.kind == tk.IDENTIFIER and not starts_another:
            return False
        self.expect_semicolon("struct or enum")
        return True

    def _parse_specifier(
        self, qualifiers: int, attributes: list[Attribute], output: list[Declaration]
    ) -> TypeName:
        """A type. If it is defined here, its definition is added to `output`."""
        if not self._at_type_definition():
            return self.parse_type(qualifiers)
        is_enum = self.token.kind == tk.ENUM
        definition = self._parse_enum() if is_enum else self._parse_struct(attributes)
        output.append(definition)
        return TypeName(
            definition.location, Name(definition.location, definition.name), qualifiers, []
        )

    def _parse_tag(self) -> Name:
        """The name of a struct or an enum, or one that is made up for it."""
        token = self.token
        if self.accept(tk.IDENTIFIER):
            return Name(token, token.text)
        return Name(token, tree.ANONYMOUS_PREFIX + str(self.position))

    def _parse_struct(self, attributes: list[Attribute]) -> Declaration:
        self.advance()
        attributes = attributes + self.parse_attributes()
        name = self._parse_tag()
        struct = tree.Struct(name.location, name.text, attributes)
        symbol = self.names.declare(name.text, True)
        if self.token.kind == tk.LESS:
            struct.specialization = self.parse_template_arguments()
        if self.token.kind == tk.SEMICOLON:
            return struct
        while self.accept(tk.COMMA if struct.bases else tk.COLON):
            if self.token.text == "public":
                self.advance()
            base = self.parse_type()
            struct.bases.append(base)
            self.names.inherit(symbol, base.name)
        struct.members = self._parse_members(_IN_STRUCT, symbol)
        return struct

    def _parse_enum(self) -> Declaration:
        self.require_version(self.advance(), "enums", 2017)
        is_scoped = self.accept(tk.STRUCT)
        name = self._parse_tag()
        self.names.declare(name.text, True)
        underlying = self.parse_type() if self.accept(tk.COLON) else None
        enumerators: list[tree.Enumerator] = []
        self.expect(tk.LEFT_BRACE, "'{'")
        while self.token.kind != tk.RIGHT_BRACE:
            word = self._expect_new_name()
            value = self.parse_assignment() if self.accept(tk.ASSIGN) else None
            enumerators.append(tree.Enumerator(word, word.text, value))
            if not is_scoped:
                self.names.declare_value(word.text)
            if not self.accept(tk.COMMA):
                break
        self.expect(tk.RIGHT_BRACE, "'}'")
        return tree.Enum(name.location, name.text, is_scoped, underlying, enumerators)

    # Aliases, scopes and templates

    def _parse_typedef(self, qualifiers: int, output: list[Declaration]) -> None:
        self.advance()
        type = self._parse_specifier(qualifiers | self.parse_qualifiers(), [], output)
        while True:
            name = self._expect_new_name()
            output.append(self._define_alias(name, self.parse_array_of(type)))
            if not self.accept(tk.COMMA):
                break
        self.expect_semicolon("typedef")

    def _define_alias(self, name: Token, type: TypeName) -> Declaration:
        self.names.inherit(self.names.declare(name.text, True), type.name)
        return tree.Typedef(name, name.text, type)

    def _parse_using(self) -> Declaration:
        keyword = self.advance()
        declaration: Declaration
        if self.accept(tk.NAMESPACE):
            target = self.parse_name(False)
            self.names.inherit(self.names.innermost(), target)
            declaration = tree.Using(keyword, target, True)
        elif self.peek().kind == tk.ASSIGN:
            name = self._expect_new_name()
            self.advance()
            declaration = self._define_alias(name, self.parse_abstract_type())
        else:
            target = self.parse_name(False)
            symbol = self.names.resolve(target)
            if symbol is not None:
                self.names.declare_alias(target.text, symbol)
            declaration = tree.Using(target.location, target, False)
        self.expect_semicolon("using declaration")
        return declaration

    def _parse_static_assert(self) -> Declaration:
        keyword = self.advance()
        self.expect(tk.LEFT_PAREN, "'('")
        condition = self.parse_assignment()
        message = self.parse_string().value if self.accept(tk.COMMA) else ""
        self.expect(tk.RIGHT_PAREN, "')'")
        self.expect_semicolon("static assertion")
        return tree.StaticAssert(keyword, condition, message)

    def _parse_namespace(self) -> Declaration:
        """What follows `namespace`, or a `::` in its name."""
        token = self.token
        if not self.accept(tk.IDENTIFIER):
            return tree.Namespace(token, "", self._parse_members_here())
        symbol = self.names.declare(token.text, False)
        if self.token.kind == tk.ASSIGN:
            raise error_at(token, "namespace aliases are not supported")
        if not self.accept(tk.SCOPE):
            return tree.Namespace(token, token.text, self._parse_members(_IN_NAMESPACE, symbol))
        self.enter()
        level = self.names.open(symbol)
        inner = self._parse_namespace()
        self.names.close(level)
        self.leave()
        return tree.Namespace(token, token.text, [inner])

    def _parse_members_here(self) -> list[Declaration]:
        """`{ declarations }` whose names belong to the current scope."""
        return self._parse_members(_IN_NAMESPACE, self.names.innermost())

    def _parse_buffer_block(self, attributes: list[Attribute]) -> Declaration:
        keyword = self.advance()
        name = self.expect(tk.IDENTIFIER, f"a name after '{keyword.text}'")
        register: tree.Register | None = None
        while self.accept(tk.COLON):
            if self.token.text != "register":
                raise self.expected("'register'")
            register = parse_register(self, self.options.stage) or register
        if self.token.kind == tk.LESS:
            self._skip_effect_annotations()
        members = self._parse_members_here()
        return tree.BufferBlock(name, name.text, keyword.text, attributes, register, members)

    def _parse_template(
        self, place: int, attributes: list[Attribute], output: list[Declaration]
    ) -> None:
        keyword = self.advance()
        self.require_version(keyword, "templates", 2021)
        if not self.accept(tk.LESS):
            # An explicit instantiation adds nothing: each use instantiates what it needs.
            while self.advance().kind not in (tk.SEMICOLON, tk.END):
                pass
            return
        self.enter()
        level = self.names.open_template_parameters()
        parameters: list[tree.TemplateParameter] = []
        if self.token.kind != tk.GREATER:
            parameters.append(self._parse_template_parameter())
            while self.accept(tk.COMMA):
                parameters.append(self._parse_template_parameter())
        self.expect_closing_angle()
        declared: list[Declaration] = []
        self._parse_declaration(place, attributes + self.parse_attributes(), declared)
        self.names.close(level)
        self.leave()
        if len(declared) == 1:
            output.append(tree.Template(parameters, declared[0]))
        else:
            self.diagnostics.error(keyword, "a template must declare exactly one thing")

    def _parse_template_parameter(self) -> tree.TemplateParameter:
        if self.token.kind == tk.TEMPLATE:
            raise error_at(self.token, "template template parameters are not supported")
        type: TypeName | None = None
        if self.token.text in ("typename", "class") and not self._at_dependent_type():
            self.advance()
        else:
            type = self.parse_type()
        token = self.token
        if token.kind == tk.ELLIPSIS:
            raise error_at(token, "variadic templates are not supported in HLSL")
        name = token.text if self.accept(tk.IDENTIFIER) else ""
        default: Node | None = None
        if self.accept(tk.ASSIGN):
            default = self.parse_abstract_type() if type is None else self.parse_assignment(True)
        if name:
            self.names.declare_template_parameter(name, type is None)
        return tree.TemplateParameter(token, name, type, default)

    def _at_dependent_type(self) -> bool:
        """Whether the `typename` here starts a type, as in `typename T::x`."""
        if self.peek().kind != tk.IDENTIFIER:
            return False
        return self.tokens[self.position + 2].kind in (tk.SCOPE, tk.LESS)

    # The effects framework, which DXC also reads and ignores

    def _skip_effect_annotations(self) -> None:
        self.diagnostics.warning(self.token, _ignored("annotation"))
        self.skip_group(tk.LESS, tk.GREATER, "'>'")

    def _skip_effect_block(self, at: Token, what: str) -> None:
        if self.token.kind != tk.LEFT_BRACE:
            raise self.expected("'{'")
        self.diagnostics.warning(at, _ignored(what))
        self.skip_group(tk.LEFT_BRACE, tk.RIGHT_BRACE, "'}'")


def _ignored(what: str) -> str:
    return f"effect {what} ignored: effect syntax is deprecated"
