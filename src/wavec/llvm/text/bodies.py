"""Parses the blocks and instructions of a function."""

from __future__ import annotations

from typing import Final

from wavec.llvm import model
from wavec.llvm.model import Block, Function, Instruction, Module, Type, Value
from wavec.llvm.text.operands import COMPUTATIONS, OperandParser, is_convention, require_type
from wavec.llvm.text.tokens import Tokens, unquote
from wavec.support.diagnostics import error_at
from wavec.support.source import Location

_TAIL_MARKERS: Final = ("tail", "musttail", "notail")
_OPCODES: Final = (
    COMPUTATIONS
    | model.TERMINATORS
    | frozenset(["call", "phi", "alloca", "load", "store", "fence", "cmpxchg", "atomicrmw"])
    | frozenset(_TAIL_MARKERS)
)
_ORDERINGS: Final = ("unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst")


def _key(spelled: str) -> str:
    """Tells the name `%"1"` from the number `%1`, and equates `%"a"` with `%a`."""
    return spelled if spelled.isdigit() else "%" + unquote(spelled)


class BodyParser(OperandParser):
    def __init__(self, tokens: Tokens, module: Module) -> None:
        super().__init__(tokens, module)
        self._locals: dict[str, Value] = {}
        self._pending: dict[str, tuple[Value, Location]] = {}  # used, and not yet defined
        self._definitions: dict[Value, Value] = {}  # of the stand-ins for early uses
        self._next_number = 0
        self._inside = False

    def body(self, function: Function, argument_names: list[str]) -> None:
        tokens = self.tokens
        self._locals, self._definitions, self._next_number, self._inside = {}, {}, 0, True
        for argument, spelled in zip(function.arguments, argument_names, strict=True):
            self._define(spelled, argument, tokens.location())
        tokens.expect("{")
        while not (function.blocks and tokens.accept("}")):
            function.blocks.append(self._block())
        for key, (_, where) in self._pending.items():
            raise error_at(where, f"use of undefined value '%{key.removeprefix('%')}'")
        model.replace_operands(function, self._definitions)
        self._inside = False

    def local(self, type: Type) -> Value:
        if not self._inside:
            return super().local(type)
        where = self.tokens.location()
        key = _key(self.tokens.take()[1:])
        if key in self._locals:
            return self._locals[key]
        if key not in self._pending:
            self._pending[key] = (Block() if type is model.LABEL else Value(type), where)
        return self._pending[key][0]

    def _key_of_definition(self, spelled: str) -> str:
        return _key(spelled) if spelled else str(self._next_number)

    def _define(self, spelled: str, value: Value, where: Location) -> None:
        key = self._key_of_definition(spelled)
        if key in self._locals:
            raise error_at(where, f"'%{key.removeprefix('%')}' is defined twice")
        if key.startswith("%"):
            value.name = key[1:]
        elif len(key) > 18:
            raise error_at(where, "the value's number is out of range")
        else:
            self._next_number = int(key) + 1
        self._locals[key] = value
        if key in self._pending:
            stand_in, used = self._pending.pop(key)
            require_type(value, stand_in.type, used)
            self._definitions[stand_in] = value

    def _block(self) -> Block:
        tokens = self.tokens
        where = tokens.location()
        spelled = tokens.take()[:-1] if tokens.peek().endswith(":") else ""
        early = self._pending.get(self._key_of_definition(spelled))
        used = None if early is None else early[0]
        block = used if isinstance(used, Block) else Block()
        block.location = where
        self._define(spelled, block, where)
        while not block.instructions or block.instructions[-1].opcode not in model.TERMINATORS:
            if tokens.peek().startswith("#dbg_"):
                tokens.take()
                tokens.skip_parentheses()
            else:
                block.instructions.append(self._statement())
        return block

    def _statement(self) -> Instruction:
        tokens = self.tokens
        where = tokens.location()
        spelled = ""
        if tokens.peek().startswith("%"):
            spelled = tokens.take()[1:]
            tokens.expect("=")
        made = self._instruction()
        made.location = where
        while tokens.accept(","):
            if tokens.accept("align"):
                made.own_detail().align = tokens.count_below(1 << 33)
            elif made.opcode == "alloca" and tokens.peek() == "addrspace":
                made.type = self.module.pointer_type(made.source_type, self.address_space())
            elif tokens.peek().startswith("!"):
                made.own_detail().metadata.append(self.attachment())
            else:
                raise tokens.expected("an alignment or metadata")
        if made.type is not model.VOID:
            self._define(spelled, made, where)
        elif spelled:
            raise error_at(where, "an instruction with no result cannot be named")
        return made

    def _instruction(self) -> Instruction:
        tokens = self.tokens
        opcode = tokens.peek()
        if opcode in COMPUTATIONS:
            return self.computation(False)
        if opcode == "call" or opcode in _TAIL_MARKERS:
            return self._call()
        if opcode not in _OPCODES:
            if opcode.isidentifier():
                raise tokens.error(f"the instruction '{opcode}' is not supported")
            raise tokens.expected("an instruction")
        made = Instruction(tokens.take(), model.VOID, [])
        if opcode in model.TERMINATORS:
            self._terminator(made)
        elif opcode == "phi":
            self._phi(made)
        elif opcode == "alloca":
            made.flags = self.flags()
            made.source_type = self.type()
            made.type = self.module.pointer_type(made.source_type)
            if self.accept_operand_comma():
                made.operands.append(self.typed_value())
        else:
            self._memory_access(made)
        return made

    def _label(self) -> Block:
        if not self.tokens.peek().startswith("%"):
            raise self.tokens.expected("a block")
        block = self.value(model.LABEL)
        assert isinstance(block, Block)
        return block

    def _next_label(self) -> Block:
        self.tokens.expect(",")
        self.tokens.expect("label")
        return self._label()

    def _terminator(self, made: Instruction) -> None:
        tokens = self.tokens
        if made.opcode == "ret":
            if not tokens.accept("void"):
                made.operands.append(self.typed_value())
        elif made.opcode == "br":
            if tokens.accept("label"):
                made.targets = [self._label()]
            else:
                tokens.expect("i1")
                made.operands.append(self.value(model.I1))
                made.targets = [self._next_label(), self._next_label()]
        elif made.opcode == "switch":
            made.operands.append(self.typed_value())
            made.targets = [self._next_label()]
            tokens.expect("[")
            while not tokens.accept("]"):
                where = tokens.location()
                case = self.typed_value()
                if not isinstance(case, model.IntConstant):
                    raise error_at(where, "a case must be an integer constant")
                require_type(case, made.operands[0].type, where)
                made.operands.append(case)
                made.targets.append(self._next_label())

    def _phi(self, made: Instruction) -> None:
        tokens = self.tokens
        made.flags = self.flags()
        made.type = self.type()
        made.targets = []
        while tokens.accept("["):
            made.operands.append(self.value(made.type))
            tokens.expect(",")
            made.targets.append(self._label())
            tokens.expect("]")
            if not self.accept_operand_comma():
                break

    def _memory_access(self, made: Instruction) -> None:
        tokens, opcode = self.tokens, made.opcode
        where = tokens.location()
        tokens.accept("atomic")
        made.flags = self.flags()
        if opcode == "atomicrmw":
            made.predicate = tokens.take()
        if opcode == "load":
            made.type = self.type()
            made.operands.append(self.next_operand())
        elif opcode != "fence":
            made.operands += [self.typed_value(), self.next_operand()]
        if opcode == "cmpxchg":
            made.operands.append(self.next_operand())
            made.type = self.module.literal_struct([made.operands[1].type, model.I1])
        elif opcode == "atomicrmw":
            made.type = made.operands[1].type
        if made.operands and made.operands[int(opcode == "store")].type.kind != model.POINTER:
            raise error_at(where, f"'{opcode}' needs a pointer")
        if tokens.accept("syncscope"):
            tokens.expect("(")
            made.own_detail().sync_scope = tokens.string()
            tokens.expect(")")
        elif tokens.accept("singlethread"):
            made.own_detail().sync_scope = "singlethread"
        while tokens.peek() in _ORDERINGS:
            made.own_detail().orderings += (tokens.take(),)

    def _call(self) -> Instruction:
        tokens = self.tokens
        made = Instruction("call", model.VOID, [])
        detail = made.own_detail()
        marker: tuple[str, ...] = (tokens.take(),) if tokens.peek() in _TAIL_MARKERS else ()
        tokens.expect("call")
        made.flags = marker + self.flags()
        for word in self.words_before_type():
            if is_convention(word):
                detail.convention = word
            elif not word.startswith("addrspace"):
                detail.attributes.result += (word,)
        stated = self.type()
        where = tokens.location()
        undeclared = self._undeclared_intrinsic()
        if not undeclared:
            made.callee = self._callee()
        tokens.expect("(")
        while tokens.more(")", not made.operands):
            type = self.type()
            attributes = () if type is model.METADATA else self.parameter_attributes()
            if attributes:
                detail.attributes.parameters[len(made.operands)] = attributes
            made.operands.append(self.value(type))
        types = [operand.type for operand in made.operands]
        if stated.kind != model.FUNCTION:
            stated = self.module.function_type(stated, types)
        if undeclared:
            made.callee = self.globals[undeclared] = self.module.add_function(undeclared, stated)
        if isinstance(made.callee, Function) and made.callee.value_type is not stated:
            raise error_at(where, f"the call does not match the type of '@{made.callee.name}'")
        if (types[: len(stated.members)] if stated.variadic else types) != stated.members:
            raise error_at(where, "the arguments do not match the function's type")
        made.source_type, made.type = stated, stated.inner()
        detail.attributes.function = self.attributes_until(_OPCODES)
        if tokens.accept("["):
            while tokens.more("]", not detail.bundles):
                detail.bundles.append(self._bundle())
        return made

    def _undeclared_intrinsic(self) -> str:
        """Its name, if one is next. LLVM declares an intrinsic by its first call."""
        token = self.tokens.peek()
        if not token.startswith("@llvm.") or token[1:] in self.globals:
            return ""
        return self.tokens.take()[1:]

    def _callee(self) -> Value:
        tokens = self.tokens
        if tokens.peek().startswith("@"):
            return self.global_reference()
        pointer = self.module.pointer_type()
        if not tokens.accept("asm"):
            return self.value(pointer)
        flags: list[str] = []
        while tokens.peek().isidentifier():
            flags.append(tokens.take())
        text = tokens.string()
        tokens.expect(",")
        return model.InlineAsm(pointer, text, tokens.string(), tuple(flags))

    def _bundle(self) -> tuple[str, list[Value]]:
        tag = self.tokens.string()
        self.tokens.expect("(")
        values: list[Value] = []
        while self.tokens.more(")", not values):
            values.append(self.typed_value())
        return tag, values
