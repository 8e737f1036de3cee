"""Parses types, constants, attributes, metadata and references: all that an operand can be."""

from __future__ import annotations

from typing import Final

from wavec.llvm import model
from wavec.llvm.model import Global, Instruction, MetadataNode, Module, Type, Value
from wavec.llvm.text.spelling import parse_float, spell_type
from wavec.llvm.text.tokens import Tokens, is_string, is_word, unquote
from wavec.support.diagnostics import error_at
from wavec.support.limits import MAX_NESTING, MAX_VALUE_SCALARS
from wavec.support.source import Location

_SIMPLE_TYPES: Final = {
    type.name: type
    for type in (
        model.VOID, model.LABEL, model.METADATA, model.TOKEN,
        model.HALF, model.BFLOAT, model.FLOAT, model.DOUBLE,
    )
}  # fmt: skip
_KEYWORD_CONSTANTS: Final = ("undef", "poison", "none")
_OTHER_COMPUTATIONS: Final = frozenset([
    "getelementptr", "icmp", "fcmp", "select", "fneg", "freeze", "extractelement",
    "insertelement", "shufflevector", "extractvalue", "insertvalue",
])  # fmt: skip
COMPUTATIONS: Final = model.BINARY_OPCODES | model.CAST_OPCODES | _OTHER_COMPUTATIONS
_VALUE_WORDS: Final = COMPUTATIONS | frozenset([
    "true", "false", "null", "zeroinitializer", "splat", "asm", "blockaddress", *_KEYWORD_CONSTANTS,
])  # fmt: skip
_FLAGS: Final = frozenset([
    "nuw", "nsw", "exact", "disjoint", "nneg", "samesign", "inbounds", "nusw", "volatile", "weak",
    "fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc", "inalloca",
])  # fmt: skip
_MAX_INTEGER_BITS: Final = 1024


class OperandParser:
    """The module's names are all declared before any operand is parsed."""

    def __init__(self, tokens: Tokens, module: Module) -> None:
        self.tokens = tokens
        self.module = module
        self.globals: dict[str, Global] = {}
        self.nodes: dict[str, MetadataNode] = {}
        self.attribute_groups: dict[str, tuple[str, ...]] = {}

    def local(self, type: Type) -> Value:
        raise self.tokens.expected("a constant")

    def at_type(self) -> bool:
        token = self.tokens.peek()
        if not is_word(token):
            return not is_string(token)
        return token in _SIMPLE_TYPES or token in ("ptr", "target") or _is_integer_type(token)

    def type(self) -> Type:
        tokens, module = self.tokens, self.module
        tokens.descend()
        type = self._base_type()
        for _ in range(MAX_NESTING):
            if tokens.accept("*"):
                type = module.pointer_type(type)
            elif module.typed_pointers and tokens.peek() == "addrspace":
                type = module.pointer_type(type, self.address_space())
                tokens.expect("*")
            elif tokens.accept("("):
                type = self._function_type(type)
            else:
                tokens.ascend()
                return type
        raise tokens.error(f"nested more than {MAX_NESTING} deep")

    def _base_type(self) -> Type:
        tokens, module = self.tokens, self.module
        token = tokens.peek()
        if token in _SIMPLE_TYPES:
            return _SIMPLE_TYPES[tokens.take()]
        if _is_integer_type(token):
            if len(token) > 5 or not 0 < int(token[1:]) <= _MAX_INTEGER_BITS:
                raise tokens.error("unsupported integer width")
            return module.integer_type(int(tokens.take()[1:]))
        if token.startswith("%"):
            if unquote(token[1:]) not in module.structs:
                raise tokens.error(f"use of undefined type '{token}'")
            return module.structs[unquote(tokens.take()[1:])]
        if tokens.accept("ptr"):
            return module.pointer_type(None, self.address_space())
        if self.at_struct():
            packed = token == "<"
            return module.literal_struct(self.struct_members(), packed)
        if tokens.accept("[") or tokens.accept("<"):
            length = tokens.count_below(1 << 32 if token == "[" else 1 << 16)
            tokens.expect("x")
            element = self.type()
            tokens.expect("]" if token == "[" else ">")
            if token == "[":
                return module.array_type(element, length)
            return module.vector_type(element, length)
        if tokens.accept("target"):
            return self._target_type()
        raise tokens.expected("a type")

    def at_struct(self) -> bool:
        token = self.tokens.peek()
        return token == "{" or (token == "<" and self.tokens.peek_second() == "{")

    def struct_members(self) -> list[Type]:
        packed = self.tokens.accept("<")
        self.tokens.expect("{")
        members: list[Type] = []
        while self.tokens.more("}", not members):
            members.append(self.type())
        if packed:
            self.tokens.expect(">")
        return members

    def _function_type(self, result: Type) -> Type:
        parameters: list[Type] = []
        while self.tokens.more(")", not parameters):
            if self.tokens.accept("..."):
                self.tokens.expect(")")
                return self.module.function_type(result, parameters, True)
            parameters.append(self.type())
        return self.module.function_type(result, parameters)

    def _target_type(self) -> Type:
        tokens = self.tokens
        tokens.expect("(")
        name = tokens.string()
        members: list[Type] = []
        numbers: list[int] = []
        while tokens.more(")", False):
            if tokens.peek().isdigit():
                numbers.append(tokens.integer())
            else:
                members.append(self.type())
        return self.module.target_type(name, members, numbers)

    def address_space(self) -> int:
        if not self.tokens.accept("addrspace"):
            return 0
        self.tokens.expect("(")
        space = self.tokens.count_below(1 << 24)
        self.tokens.expect(")")
        return space

    def attribute(self) -> str:
        tokens = self.tokens
        start = tokens.position
        name = tokens.take()
        if tokens.accept("=") or name in ("align", "cc"):
            tokens.take()
        elif tokens.peek() == "(":
            tokens.skip_parentheses()
        return tokens.text_since(start)

    def attributes_until(self, stops: frozenset[str]) -> tuple[str, ...]:
        """Attributes and `#N` groups, up to a word of `stops`."""
        found: list[str] = []
        while self.tokens.peek() not in stops:
            token = self.tokens.peek()
            if token.startswith("#") and token[1:].isdigit():
                found += self.attribute_groups.get(self.tokens.take(), ())
            elif is_word(token) or is_string(token):
                found.append(self.attribute())
            else:
                break
        return tuple(found)

    def parameter_attributes(self) -> tuple[str, ...]:
        return self.attributes_until(_VALUE_WORDS)

    def words_before_type(self) -> list[str]:
        words: list[str] = []
        while not self.at_type():
            words.append(self.attribute())
        return words

    def flags(self) -> tuple[str, ...]:
        found: list[str] = []
        while self.tokens.peek() in _FLAGS:
            found.append(self.tokens.take())
        return tuple(found)

    def typed_value(self) -> Value:
        return self.value(self.type())

    def next_operand(self) -> Value:
        self.tokens.expect(",")
        return self.typed_value()

    def value(self, type: Type) -> Value:
        tokens = self.tokens
        where = tokens.location()
        tokens.descend()
        value = self.metadata() if type is model.METADATA else self._plain_value(type)
        tokens.ascend()
        require_type(value, type, where)
        return value

    def global_reference(self) -> Global:
        found = self.globals.get(unquote(self.tokens.peek()[1:]))
        if found is None:
            raise self.tokens.error(f"use of undefined value '{self.tokens.peek()}'")
        self.tokens.take()
        return found

    def _plain_value(self, type: Type) -> Value:
        tokens, module = self.tokens, self.module
        token = tokens.peek()
        if token.startswith("%"):
            return self.local(type)
        if token.startswith("@"):
            return self.global_reference()
        if token in _KEYWORD_CONSTANTS:
            return module.keyword(type, tokens.take())
        if tokens.accept("zeroinitializer") or (
            type.kind == model.POINTER and tokens.accept("null")
        ):
            return module.zero(type)
        if token in COMPUTATIONS:
            return self._constant_expression()
        if type.kind == model.INTEGER:
            if token in ("true", "false"):
                return module.scalar(model.I1, int(tokens.take() == "true"))
            return module.scalar(type, tokens.integer())
        if type.kind == model.FLOATING:
            bits = parse_float(type, token)
            if bits is not None:
                tokens.take()
                return module.scalar(type, bits)
        elif type.kind in (model.ARRAY, model.VECTOR, model.STRUCT):
            return self._aggregate(type)
        raise tokens.expected(f"a value of type {spell_type(type)}")

    def _aggregate(self, type: Type) -> Value:
        tokens = self.tokens
        where = tokens.location()
        elements: list[Value] = []
        if tokens.peek().startswith('c"'):
            data = unquote(tokens.take()[1:]).encode("utf-8", "surrogateescape")
            elements = [self.module.scalar(model.I8, byte) for byte in data]
        elif tokens.accept("splat"):
            tokens.expect("(")
            elements = [self.typed_value()] * min(type.size, MAX_VALUE_SCALARS)
            tokens.expect(")")
        else:
            brackets = (
                "[]" if type.kind == model.ARRAY else "<>" if type.kind == model.VECTOR else "{}"
            )
            if type.packed:
                tokens.expect("<")
            tokens.expect(brackets[0])
            while tokens.more(brackets[1], not elements):
                elements.append(self.typed_value())
            if type.packed:
                tokens.expect(">")
        if len(elements) != (len(type.members) if type.kind == model.STRUCT else type.size):
            raise error_at(where, f"wrong number of elements for {spell_type(type)}")
        for index, element in enumerate(elements):
            if not isinstance(element, model.Constant):
                raise error_at(where, "an element of a constant must be constant")
            require_type(element, type.member(index) or type, where)
        return model.AggregateConstant(type, elements)

    def _constant_expression(self) -> Value:
        where = self.tokens.location()
        instruction = self.computation(True)
        if not all(isinstance(operand, model.Constant) for operand in instruction.operands):
            raise error_at(where, "an operand of a constant expression must be constant")
        return model.ConstantExpression(instruction)

    def computation(self, constant: bool) -> Instruction:
        """An operation that can be an instruction or, in parentheses, a constant expression."""
        tokens = self.tokens
        where = tokens.location()
        made = Instruction(tokens.take(), model.VOID, [])
        made.flags = self.flags()
        if made.opcode in ("icmp", "fcmp"):
            known = model.INTEGER_PREDICATES if made.opcode == "icmp" else model.FLOAT_PREDICATES
            if tokens.peek() not in known:
                raise tokens.expected("a predicate")
            made.predicate = tokens.take()
        if constant:
            tokens.expect("(")
        if made.opcode == "getelementptr":
            made.source_type = self.type()
            tokens.expect(",")
        first = self.typed_value()
        made.operands.append(first)
        if made.opcode in model.CAST_OPCODES:
            tokens.expect("to")
            made.type = self.type()
        else:
            bare = not constant and (made.predicate != "" or made.opcode in model.BINARY_OPCODES)
            while self.accept_operand_comma():
                if made.opcode.endswith("value") and tokens.peek().isdigit():
                    made.indices += (tokens.count_below(1 << 32),)
                else:
                    made.operands.append(self.value(first.type) if bare else self.typed_value())
            result = self.module.result_type(made)
            if result is None:
                raise error_at(where, f"invalid operands for '{made.opcode}'")
            made.type = result
        if constant:
            tokens.expect(")")
        return made

    def accept_operand_comma(self) -> bool:
        """Take a comma unless an alignment or a metadata attachment follows it."""
        following = self.tokens.peek_second()
        if following.startswith("!") or following in ("align", "addrspace"):
            return False
        return self.tokens.accept(",")

    def metadata(self) -> Value:
        """What follows the type `metadata`."""
        if self.tokens.peek().startswith("!"):
            return self._metadata_literal()
        return model.MetadataOperand(self.typed_value())

    def _metadata_literal(self) -> Value:
        if self.tokens.peek().startswith('!"'):
            return model.MetadataString(unquote(self.tokens.take()[1:]))
        return self.node()

    def node(self) -> MetadataNode:
        token = self.tokens.peek()
        if token[1:].isdigit():
            if token not in self.nodes:
                raise self.tokens.error(f"use of undefined metadata '{token}'")
            return self.nodes[self.tokens.take()]
        node = MetadataNode([])
        self.fill_node(node)
        return node

    def fill_node(self, node: MetadataNode) -> None:
        tokens = self.tokens
        tokens.descend()
        node.distinct = tokens.accept("distinct")
        if not tokens.peek().startswith("!"):
            raise tokens.expected("metadata")
        node.kind = tokens.take()[1:]
        if node.kind:
            tokens.expect("(")
            while tokens.more(")", not node.fields):
                label = tokens.take()[:-1] if tokens.peek().endswith(":") else ""
                node.fields.append((label, self._field()))
        else:
            tokens.expect("{")
            while tokens.more("}", not node.operands):
                if tokens.accept("null"):
                    node.operands.append(None)
                elif tokens.peek().startswith("!"):
                    node.operands.append(self._metadata_literal())
                else:
                    node.operands.append(self.typed_value())
        tokens.ascend()

    def _field(self) -> Value | str:
        tokens = self.tokens
        if tokens.peek().startswith("!"):
            return self._metadata_literal()
        if is_string(tokens.peek()):
            return model.MetadataString(tokens.string())
        start = tokens.position
        while tokens.position == start or tokens.peek() not in (",", ")"):
            if tokens.peek() == "(":
                tokens.skip_parentheses()
            else:
                tokens.take()
        return tokens.text_since(start)

    def attachment(self) -> tuple[str, MetadataNode]:
        return self.tokens.take()[1:], self.node()


def _is_integer_type(token: str) -> bool:
    return token.startswith("i") and token[1:].isdigit()


def require_type(value: Value, type: Type, where: Location) -> None:
    if value.type is not type:
        raise error_at(
            where, f"the value has type {spell_type(value.type)}, not {spell_type(type)}"
        )


def is_convention(word: str) -> bool:
    return word.endswith("cc") or word.startswith(("cc ", "amdgpu_", "spir_", "ptx_"))
