"""Walks the files of a compile and obeys their directives."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import lru_cache
from typing import Final

from wavec.shading import tokens as tk
from wavec.shading.lexer import tokenize
from wavec.shading.literals import decode_string
from wavec.shading.options import SourceOptions
from wavec.shading.preprocessor.conditions import evaluate_condition
from wavec.shading.preprocessor.expansion import Cursor, Expander
from wavec.shading.preprocessor.includes import Includes
from wavec.shading.preprocessor.macros import Macro, macro_name, parse_definition
from wavec.shading.tokens import Directive, Token, spell
from wavec.support.diagnostics import (
    WARNING,
    CompileError,
    Diagnostic,
    Diagnostics,
    error_at,
    fatal_at,
)
from wavec.support.limits import MAX_INCLUDE_DEPTH
from wavec.support.source import Source

# Told of each `#version` and `#extension`; returns the macros that it defines.
LanguageHook = Callable[[Directive], list[tuple[str, str]]]

_OPENERS: Final = ("if", "ifdef", "ifndef")
_ALTERNATIVES: Final = ("elif", "elifdef", "elifndef", "else")


def _describe(token: Token) -> str:
    operands = spell(token.operands) if isinstance(token, Directive) else ""
    return f"{token.offset} {token.text}{operands}"


class Preprocessed:
    """The tokens, which close with an END, and the paths of the included files."""

    def __init__(self, preprocessor: _Preprocessor) -> None:
        self.tokens = preprocessor.output
        self.files = preprocessor.includes.read_paths
        self._line_marks = preprocessor.line_marks
        self._expander = preprocessor.expander

    def fingerprint(self) -> str:
        """Equal for two runs on the same files only if they give the same tokens, on the same
        lines. Faster than rendering them."""
        described = [_describe(token) for token in self.tokens]
        return "\n".join(described + self.files + self._line_marks)

    def macro_text(self, name: str) -> str | None:
        """The string literals that a macro finally expands to, joined. None if it is undefined."""
        macro = self._expander.macros.get(name)
        if macro is None or macro.name is None:
            return None
        tokens = self._expander.expand_all([macro.name])
        if any(token.kind != tk.STRING for token in tokens):
            raise error_at(macro.name, f"macro '{name}' must expand to a string literal")
        return "".join([decode_string(token) for token in tokens])


def preprocess(
    source: Source,
    options: SourceOptions,
    predefined: list[tuple[str, str]],
    diagnostics: Diagnostics,
    language_hook: LanguageHook | None = None,
) -> Preprocessed:
    """Errors are recorded in `diagnostics`, and only a fatal one is raised.

    `#version` and `#extension` are directives only for a language that gives a hook.
    """
    preprocessor = _Preprocessor(options, diagnostics, language_hook)
    preprocessor.define_all(predefined)
    preprocessor.define_all(options.defines)
    for name in options.undefines:
        preprocessor.expander.macros.pop(name, None)
    source.line_marks.clear()
    tokens = tokenize(source)
    preprocessor.read(tokens)
    preprocessor.output.append(tokens[-1])
    return Preprocessed(preprocessor)


@lru_cache(maxsize=64)
def _command_line_tokens(text: str) -> list[Token]:
    return tokenize(Source("<command line>", text))


class _Conditional:
    """An open `#if`."""

    def __init__(self, directive: Token) -> None:
        self.directive = directive
        self.was_taken = False
        self.latest = directive.text  # the name of its latest directive


class _File(Cursor):
    """One inclusion of a file."""

    def __init__(self, tokens: list[Token], preprocessor: _Preprocessor) -> None:
        super().__init__(tokens, None, None)
        self.source = tokens[-1].source
        self.conditionals: list[_Conditional] = []
        self._preprocessor = preprocessor

    def take(self) -> Token | None:
        """The next token of a macro's arguments, among which there may be directives."""
        while True:
            token = self.tokens[self.position]
            if token.kind == tk.END:
                return None
            self.position += 1
            if token.kind != tk.HASH or not token.flags & tk.STARTS_LINE:
                return token
            if self.tokens[self.position].text == "include":
                raise fatal_at(token, "#include among a macro's arguments is not supported")
            self._preprocessor.obey_directive(self)

    def take_line(self) -> list[Token]:
        start = self.position
        while not self.tokens[self.position].flags & tk.STARTS_LINE:
            self.position += 1
        return self.tokens[start : self.position]

    def skip_group(self) -> None:
        """Move to the `#` that ends a group whose condition is false."""
        tokens = self.tokens
        depth = 0
        at = self.position
        while tokens[at].kind != tk.END:
            token = tokens[at]
            at += 1
            if token.kind != tk.HASH or not token.flags & ~tokens[at].flags & tk.STARTS_LINE:
                continue
            name = tokens[at].text
            if name in _OPENERS:
                depth += 1
            elif depth == 0 and (name == "endif" or name in _ALTERNATIVES):
                at -= 1
                break
            elif name == "endif":
                depth -= 1
        self.position = at


class _Preprocessor:
    def __init__(
        self, options: SourceOptions, diagnostics: Diagnostics, language_hook: LanguageHook | None
    ) -> None:
        self.output: list[Token] = []
        self.includes = Includes(options.include_folders, options.files, diagnostics)
        self.expander = Expander(self.includes)
        self.line_marks: list[str] = []  # each `#line` that was obeyed, for the fingerprint
        self._diagnostics = diagnostics
        self._language_hook = language_hook
        self._guards: dict[Source, str] = {}
        self._read_once: dict[str, list[str]] = {}  # the paths of such files, by their text
        self._pushed_macros: dict[str, list[Macro | None]] = {}

    def define_all(self, definitions: list[tuple[str, str]]) -> None:
        lines = [f"#define {name} {value}".replace("\n", " ") for name, value in definitions]
        self.read(_command_line_tokens("\n\n".join(lines)))

    def read(self, tokens: list[Token]) -> None:
        file = _File(tokens, self)
        self.includes.open_paths.append(file.source.path)
        while tokens[file.position].kind != tk.END:
            try:
                self._copy_tokens(file)
            except CompileError as error:
                self._diagnostics.recover(error)
        self.includes.open_paths.pop()
        for conditional in file.conditionals:
            self._diagnostics.error(conditional.directive, "unterminated conditional directive")

    def _copy_tokens(self, file: _File) -> None:
        tokens = file.tokens
        output = self.output
        macros = self.expander.macros
        while True:
            token = tokens[file.position]
            kind = token.kind
            if kind == tk.END:
                return
            file.position += 1
            if kind >= tk.IDENTIFIER and token.text in macros:
                self.expander.expand(token, file, output)
            elif kind == tk.HASH and token.flags & tk.STARTS_LINE:
                self.obey_directive(file)
            else:
                output.append(token)

    def obey_directive(self, file: _File) -> None:
        """Obey the directive whose `#` has just been taken."""
        operands = file.take_line()
        if not operands:
            return
        directive = operands.pop(0)
        name = directive.text
        if name == "define":
            self._define(macro_name(directive, operands), operands)
        elif name in _OPENERS:
            file.conditionals.append(_Conditional(directive))
            self._start_group(file, directive, operands)
        elif name == "endif" or name in _ALTERNATIVES:
            self._continue_conditional(file, directive, operands)
        elif name == "include":
            self._include(directive, operands)
        elif name == "undef":
            self.expander.macros.pop(macro_name(directive, operands).text, None)
        elif name == "pragma":
            self._pragma(file, directive, operands)
        elif name == "line":
            self._line(file, directive, self.expander.expand_all(operands))
        elif directive.kind == tk.NUMBER:
            self._line(file, directive, [directive, *operands])
        elif name == "error":
            raise error_at(directive, spell(operands) or "#error")
        elif name == "warning":
            self._diagnostics.warning(directive, spell(operands) or "#warning")
        elif name in ("version", "extension") and self._language_hook is not None:
            line = Directive(directive, name, operands)
            self.output.append(line)
            self.define_all(self._language_hook(line))
        else:
            raise error_at(directive, f"invalid preprocessing directive '#{name}'")

    def _define(self, name: Token, operands: list[Token]) -> None:
        macro = parse_definition(name, operands)
        earlier = self.expander.macros.get(name.text)
        if earlier is not None and not earlier.same_as(macro):
            self._diagnostics.warning(name, f"'{name.text}' macro redefined")
        self.expander.macros[name.text] = macro

    def _continue_conditional(self, file: _File, directive: Token, operands: list[Token]) -> None:
        if not file.conditionals:
            raise error_at(directive, f"#{directive.text} without #if")
        conditional = file.conditionals[-1]
        if directive.text == "endif":
            file.conditionals.pop()
            tokens = file.tokens
            spans_file = conditional.directive is tokens[1] and file.position == len(tokens) - 1
            if spans_file and conditional.latest == "ifndef":
                self._guards[file.source] = tokens[2].text
            return
        if conditional.latest == "else":
            self._diagnostics.error(directive, f"#{directive.text} after #else")
        conditional.latest = directive.text
        self._start_group(file, directive, operands)

    def _start_group(self, file: _File, directive: Token, operands: list[Token]) -> None:
        conditional = file.conditionals[-1]
        try:
            if not conditional.was_taken and self._holds(directive, operands):
                conditional.was_taken = True
                return
        except CompileError as error:
            self._diagnostics.recover(error)
        file.skip_group()

    def _holds(self, directive: Token, operands: list[Token]) -> bool:
        name = directive.text
        if name == "else":
            return True
        if name.endswith("def"):
            is_defined = macro_name(directive, operands).text in self.expander.macros
            return is_defined != name.endswith("ndef")
        tokens = self.expander.expand_condition(operands)
        return evaluate_condition(directive, tokens, self._diagnostics)

    def _include(self, directive: Token, operands: list[Token]) -> None:
        name, is_angled = self.expander.included_name(directive, operands)
        header = self.includes.load(operands[0], name, is_angled)
        source = header.source
        # Opening a file costs as much as copying some hundreds of tokens.
        self.expander.spend(directive, 100)
        if self._guards.get(source, "") in self.expander.macros or self._was_read_once(source):
            return
        if len(self.includes.open_paths) > MAX_INCLUDE_DEPTH:
            raise fatal_at(operands[0], f"#include nested deeper than {MAX_INCLUDE_DEPTH} levels")
        self.expander.spend(directive, len(header.tokens))
        self._diagnostics.includers.setdefault(source, directive)
        self.read(header.tokens)

    def _was_read_once(self, source: Source) -> bool:
        for path in self._read_once.get(source.text, []):
            if path == source.path or os.path.realpath(path) == os.path.realpath(source.path):
                return True
        return False

    def _pragma(self, file: _File, directive: Token, operands: list[Token]) -> None:
        name = operands[0].text if operands else ""
        if name == "once":
            self._read_once.setdefault(file.source.text, []).append(file.source.path)
        elif name in ("push_macro", "pop_macro"):
            if len(operands) != 4 or operands[2].kind != tk.STRING:
                raise error_at(operands[0], f"#pragma {name} takes a parenthesized string")
            self._push_or_pop_macro(decode_string(operands[2]), name == "push_macro")
        elif name == "message":
            tokens = self.expander.expand_all(operands[1:])
            text = "".join([decode_string(token) for token in tokens if token.kind == tk.STRING])
            if self._diagnostics.show_warnings:  # and it is never promoted to an error
                self._diagnostics.add(Diagnostic(WARNING, text, operands[0]))
        else:
            self.output.append(Directive(directive, "pragma", operands))

    def _push_or_pop_macro(self, name: str, pushes: bool) -> None:
        macros = self.expander.macros
        stack = self._pushed_macros.setdefault(name, [])
        if pushes:
            stack.append(macros.get(name))
        elif stack:
            macro = stack.pop()
            if macro is None:
                macros.pop(name, None)
            else:
                macros[name] = macro

    def _line(self, file: _File, directive: Token, operands: list[Token]) -> None:
        number = operands[0].text if operands else ""
        if not (number.isascii() and number.isdigit() and len(number) <= 10):
            raise error_at(directive, "#line directive requires a positive integer argument")
        path = directive.path()
        if len(operands) > 1:
            named = operands[1]
            if named.kind == tk.STRING:
                path = named.text[1:-1].replace("\\\\", "\\")  # tools also write single ones
            elif named.kind != tk.NUMBER or self._language_hook is None:  # GLSL numbers its files
                raise error_at(named, "invalid filename for #line directive")
        source = file.source
        self.includes.stop_sharing(source)
        last_line = source.physical_line(file.tokens[file.position - 1].offset)
        source.line_marks.append((last_line + 1, int(number), path))
        self.line_marks.append(f"{source.path}:{last_line} {number} {path}")
