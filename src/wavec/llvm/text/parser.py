"""Parses LLVM text into a module.

Anything at the top level can be used before it is defined. So the parser first finds where each
definition starts, and then reads them in the order in which they depend on each other.
"""

from __future__ import annotations

from typing import Final

from wavec.llvm import model
from wavec.llvm.model import Function, Global, GlobalVariable, MetadataNode, Module, Type
from wavec.llvm.text.bodies import BodyParser
from wavec.llvm.text.operands import is_convention
from wavec.llvm.text.tokens import Tokens, is_word, unquote
from wavec.support.diagnostics import error_at
from wavec.support.limits import MAX_NESTING
from wavec.support.source import Location, Source

_LINKAGES: Final = (
    "private", "internal", "available_externally", "linkonce", "weak", "common", "appending",
    "extern_weak", "linkonce_odr", "weak_odr", "external",
)  # fmt: skip
_GLOBAL_FLAGS: Final = (
    "dso_local", "dso_preemptable", "default", "hidden", "protected", "dllimport", "dllexport",
    "unnamed_addr", "local_unnamed_addr", "externally_initialized",
)  # fmt: skip
_STARTERS: Final = ("define", "declare", "attributes", "source_filename", "uselistorder")
_AFTER_FUNCTION_ATTRIBUTES: Final = frozenset([
    "section", "comdat", "align", "gc", "prefix", "prologue", "personality", "target", *_STARTERS,
])  # fmt: skip


def parse_module(text: str, path: str = "<input>") -> Module:
    """Read either dialect. Raises `CompileError`, with a location."""
    tokens = Tokens(Source(path, text))
    typed_pointers = "*" in tokens.texts and "ptr" not in tokens.texts
    return _ModuleParser(tokens, Module(typed_pointers)).parse()


class _ModuleParser(BodyParser):
    def __init__(self, tokens: Tokens, module: Module) -> None:
        super().__init__(tokens, module)
        self._starts: dict[str, list[int]] = {}  # by sigil or keyword
        self._boundaries = {tokens.count}

    def parse(self) -> Module:
        tokens = self.tokens
        self._find_definitions()
        for start in self._group("target") + self._group("source_filename"):
            self._setting(start)
        self._structs()
        for start in self._group("attributes"):
            self._attribute_group(start)
        for start in self._group("!"):
            if tokens.texts[start][1:].isdigit():
                self.nodes[tokens.texts[start]] = MetadataNode([])
        variables = [self._variable_head(start) for start in self._group("@")]
        functions = [self._function_head(start) for start in self._group("define")]
        for variable, position, initialized in variables:
            tokens.position = position
            self._variable_rest(variable, initialized)
        for start in self._group("!"):
            self._metadata_definition(start)
        for function, position, names in functions:
            tokens.position = position
            self._function_rest(function, names)
        return self.module

    def _find_definitions(self) -> None:
        texts = self.tokens.texts
        depth = 0
        for index in range(self.tokens.count):
            token = texts[index]
            if token in ("(", "[", "{"):
                depth += 1
            elif token in (")", "]", "}"):
                depth = max(0, depth - 1)
            elif depth == 0:
                group = ""
                if token in _STARTERS or (token == "target" and texts[index + 1] != "("):
                    group = "define" if token == "declare" else token
                elif token[0] in "%@!$^" and texts[index + 1] == "=":
                    group = token[0]
                if group:
                    self._starts.setdefault(group, []).append(index)
                    self._boundaries.add(index)
        self._finish()

    def _group(self, key: str) -> list[int]:
        return self._starts.get(key, [])

    def _finish(self) -> None:
        if self.tokens.position not in self._boundaries:
            raise self.tokens.expected("a definition")

    def _defined_name(self, start: int) -> str:
        self.tokens.position = start + 2
        return unquote(self.tokens.texts[start][1:])

    def _setting(self, start: int) -> None:
        tokens, module = self.tokens, self.module
        tokens.position = start
        tokens.accept("target")
        if tokens.peek() not in ("triple", "datalayout", "source_filename"):
            raise tokens.expected("'triple' or 'datalayout'")
        key = tokens.take()
        tokens.expect("=")
        if key == "triple":
            module.triple = tokens.string()
        elif key == "datalayout":
            module.data_layout = tokens.string()
        else:
            module.source_filename = tokens.string()
        self._finish()

    def _structs(self) -> None:
        tokens, starts = self.tokens, self._group("%")
        structs = [self.module.named_struct(self._defined_name(start), []) for start in starts]
        for start, struct in zip(starts, structs, strict=True):
            tokens.position = start + 2
            tokens.expect("type")
            struct.opaque = tokens.accept("opaque")
            if not struct.opaque:
                struct.packed = tokens.peek() == "<"
                struct.members = self.struct_members()
            self._finish()
        depths: dict[Type, int] = {}
        for start, struct in zip(starts, structs, strict=True):
            if model.nesting(struct, depths, MAX_NESTING) > MAX_NESTING:
                tokens.position = start
                raise tokens.error("the type contains itself, or is nested too deeply")

    def _attribute_group(self, start: int) -> None:
        tokens = self.tokens
        tokens.position = start + 1
        name = tokens.take()
        tokens.expect("=")
        tokens.expect("{")
        self.attribute_groups[name] = self.attributes_until(frozenset())
        tokens.expect("}")
        self._finish()

    def _declare(self, made: Global, words: list[str], where: Location) -> None:
        if made.name in self.globals:
            raise error_at(where, f"'@{made.name}' is defined twice")
        self.globals[made.name] = made
        made.location = where
        made.flags = tuple([word for word in words if word in _GLOBAL_FLAGS])
        for word in words:
            if word in _LINKAGES and word != "external":
                made.linkage = word

    def _variable_head(self, start: int) -> tuple[GlobalVariable, int, bool]:
        tokens = self.tokens
        name = self._defined_name(start)
        where = Location(tokens.source, tokens.offsets[start])
        words: list[str] = []
        space = 0
        while tokens.peek() not in ("global", "constant"):
            if tokens.peek() == "addrspace":
                space = self.address_space()
            elif tokens.peek() in _LINKAGES or tokens.peek() in _GLOBAL_FLAGS:
                words.append(tokens.take())
            else:
                raise tokens.expected("'global' or 'constant'")
        constant = tokens.take() == "constant"
        variable = self.module.add_variable(name, self.type(), space)
        variable.constant = constant
        self._declare(variable, words, where)
        return variable, tokens.position, "external" not in words and "extern_weak" not in words

    def _variable_rest(self, variable: GlobalVariable, initialized: bool) -> None:
        if initialized:
            variable.initializer = self.value(variable.value_type)
        while self.tokens.accept(","):
            if not self._property(variable):
                raise self.tokens.expected("a property of a variable")
        self.attributes_until(_AFTER_FUNCTION_ATTRIBUTES)
        self._finish()

    def _property(self, owner: Global) -> bool:
        tokens = self.tokens
        if tokens.position in self._boundaries:
            return False
        if tokens.accept("align"):
            owner.align = tokens.count_below(1 << 33)
        elif tokens.accept("section"):
            owner.section = tokens.string()
        elif tokens.peek() == "comdat":  # only linkers care
            self.attribute()
        elif tokens.peek().startswith("!"):
            owner.metadata.append(self.attachment())
        else:
            return False
        return True

    def _function_head(self, start: int) -> tuple[Function, int, list[str] | None]:
        """The function, where its head ends, and its arguments' names if it has a body."""
        tokens = self.tokens
        tokens.position = start
        where = tokens.location()
        has_body = tokens.take() == "define"
        while tokens.peek().startswith("!"):
            self.attachment()
        words = self.words_before_type()
        result = self.type()
        if not tokens.peek().startswith("@"):
            raise tokens.expected("a function's name")
        name = unquote(tokens.take()[1:])
        attributes = model.Attributes()
        types: list[Type] = []
        names: list[str] = []
        variadic = False
        tokens.expect("(")
        while tokens.more(")", not types and not variadic):
            if tokens.accept("..."):
                variadic = True
                continue
            types.append(self.type())
            if found := self.parameter_attributes():
                attributes.parameters[len(names)] = found
            names.append(tokens.take()[1:] if tokens.peek().startswith("%") else "")
        while tokens.peek() in _GLOBAL_FLAGS:
            words.append(tokens.take())
        self.address_space()
        attributes.function = self.attributes_until(_AFTER_FUNCTION_ATTRIBUTES)
        function = self.module.add_function(
            name, self.module.function_type(result, types, variadic)
        )
        function.attributes = attributes
        self._declare(function, words, where)
        for word in words:
            if is_convention(word):
                function.convention = word
            elif word not in _LINKAGES and word not in _GLOBAL_FLAGS:
                attributes.result += (word,)
        return function, tokens.position, names if has_body else None

    def _function_rest(self, function: Function, names: list[str] | None) -> None:
        while self._property(function):
            pass
        if names is not None:
            if is_word(self.tokens.peek()):
                raise self.tokens.error(f"'{self.tokens.peek()}' is not supported")
            self.body(function, names)
        self._finish()

    def _metadata_definition(self, start: int) -> None:
        tokens = self.tokens
        name = self._defined_name(start)
        numbered = self.nodes.get(tokens.texts[start])
        if numbered is not None:
            self.fill_node(numbered)
        else:
            nodes = self.module.named_metadata.setdefault(name, [])
            tokens.expect("!")
            tokens.expect("{")
            while tokens.more("}", not nodes):
                nodes.append(self.node())
        self._finish()
