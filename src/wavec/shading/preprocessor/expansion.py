"""Macro expansion.

Each expansion is rescanned through a cursor on top of the one that it was called from, and its
macro is active until that cursor is left. A name that is met while its macro is active is marked,
and never expands afterwards.
"""

from __future__ import annotations

from typing import Final

from wavec.shading import tokens as tk
from wavec.shading.lexer import tokenize_at
from wavec.shading.literals import quote
from wavec.shading.preprocessor.includes import Includes, header_name
from wavec.shading.preprocessor.macros import Macro
from wavec.shading.tokens import Directive, Token, spell
from wavec.support.diagnostics import error_at, fatal_at
from wavec.support.limits import MAX_MACRO_DEPTH, MAX_TOKENS

_COST_OF_EXPANSION: Final = 4  # in tokens, besides those that it makes
_BUILT_IN_VALUES: Final = ("__FILE__", "__LINE__", "__COUNTER__")
# Of these, `__has_...` is false unless it is `__has_include`: wavec has no extension of clang's.
_BUILT_IN_OPERATORS: Final = (
    "_Pragma",
    "__has_include",
    "__has_feature",
    "__has_extension",
    "__has_attribute",
    "__has_builtin",
)


class Cursor:
    """A position in some tokens."""

    def __init__(self, tokens: list[Token], macro: Macro | None, parent: Cursor | None) -> None:
        self.tokens = tokens
        self.position = 0
        self.macro = macro
        self.parent = parent

    def take(self) -> Token | None:
        if self.position == len(self.tokens):
            return None
        self.position += 1
        return self.tokens[self.position - 1]


class Expander:
    def __init__(self, includes: Includes) -> None:
        self.macros: dict[str, Macro] = {}
        for name in _BUILT_IN_VALUES:
            self.macros[name] = Macro(None, None, False, [])
        for name in _BUILT_IN_OPERATORS:
            self.macros[name] = Macro(None, ["operand"], True, [])
        self._includes = includes
        self._cursor = Cursor([], None, None)
        self._depth = 0
        self._budget = MAX_TOKENS
        self._counter = 0
        self._in_condition = False
        self._owes_space = False  # to the token after a macro that expanded to nothing

    def spend(self, at: Token, tokens: int) -> None:
        """Count work, so that an input that grows exponentially ends soon."""
        self._budget -= tokens
        if self._budget < 0:
            raise fatal_at(at, f"includes and macro expansion exceed {MAX_TOKENS} tokens")

    def expand_condition(self, tokens: list[Token]) -> list[Token]:
        """Expand the operands of `#if`, where `defined` is an operator."""
        self._in_condition = True
        try:
            return self.expand_all(tokens)
        finally:
            self._in_condition = False

    def expand_all(self, tokens: list[Token]) -> list[Token]:
        output: list[Token] = []
        cursor = Cursor(tokens, None, None)
        self._owes_space = False
        while (taken := cursor.take()) is not None:
            token = self._with_owed_space(taken)
            if token.kind >= tk.IDENTIFIER and (self._in_condition or token.text in self.macros):
                self.expand(token, cursor, output)
            else:
                output.append(token)
        return output

    def _with_owed_space(self, token: Token) -> Token:
        if not self._owes_space or token.kind == tk.DIRECTIVE:
            return token
        self._owes_space = False
        return token.with_flags(token.flags | tk.AFTER_SPACE)

    def expand(self, name: Token, rest: Cursor, output: list[Token]) -> None:
        """Append all that `name` expands to, taking from `rest` any arguments that it needs."""
        if self._depth >= MAX_MACRO_DEPTH:
            raise fatal_at(name, f"macro arguments nest deeper than {MAX_MACRO_DEPTH} levels")
        outer = self._cursor
        self._cursor = rest
        self._depth += 1
        self._owes_space = False
        try:
            token = name
            while True:
                if token.kind < tk.IDENTIFIER or token.flags & tk.NEVER_EXPAND:
                    output.append(token)
                else:
                    self._expand_word(token, output)
                cursor = self._leave_finished()
                if cursor is rest:
                    return
                token = self._with_owed_space(cursor.tokens[cursor.position])
                cursor.position += 1
        finally:
            while self._cursor is not rest:
                self._leave()
            self._cursor = outer
            self._depth -= 1

    def _leave(self) -> None:
        cursor = self._cursor
        assert cursor.macro is not None and cursor.parent is not None
        cursor.macro.is_active = False
        self._cursor = cursor.parent

    def _leave_finished(self) -> Cursor:
        while self._cursor.parent is not None and self._cursor.position == len(self._cursor.tokens):
            self._leave()
        return self._cursor

    def _take_left_paren(self) -> bool:
        cursor = self._leave_finished()
        at = cursor.position
        if at == len(cursor.tokens) or cursor.tokens[at].kind != tk.LEFT_PAREN:
            return False
        cursor.position += 1
        return True

    def _expand_word(self, name: Token, output: list[Token]) -> None:
        macro = self.macros.get(name.text)
        if macro is None:
            is_operator = self._in_condition and name.text == "defined"
            output.append(self._defined(name) if is_operator else name)
        elif macro.is_active:
            output.append(name.with_flags(name.flags | tk.NEVER_EXPAND))
        elif macro.parameters is not None and not self._take_left_paren():
            output.append(name)
        else:
            arguments = self._take_arguments(name, macro)
            if macro.name is None:
                output.append(self._built_in(name, arguments))
                return
            tokens = self._substitute(name, macro, arguments)
            self._owes_space = not tokens and name.flags & tk.AFTER_SPACE != 0
            if tokens:
                macro.is_active = True
                self._cursor = Cursor(tokens, macro, self._cursor)

    def _defined(self, operator: Token) -> Token:
        in_parentheses = self._take_left_paren()
        name = self._leave_finished().take()
        if name is None or name.kind < tk.IDENTIFIER:
            raise error_at(name or operator, "macro name must be an identifier")
        if in_parentheses:
            close = self._leave_finished().take()
            if close is None or close.kind != tk.RIGHT_PAREN:
                raise error_at(close or name, "missing ')' after 'defined'")
        return _made(operator, tk.NUMBER, "1" if name.text in self.macros else "0")

    def _built_in(self, name: Token, arguments: list[list[Token]]) -> Token:
        if name.text == "__FILE__":
            return _made(name, tk.STRING, quote(name.path()))
        if name.text == "_Pragma":
            operands = self.expand_all(arguments[0])
            if len(operands) != 1 or operands[0].kind != tk.STRING:
                raise error_at(name, "_Pragma takes a parenthesized string literal")
            text = operands[0].text[1:-1].replace('\\"', '"').replace("\\\\", "\\")
            return Directive(name, "pragma", tokenize_at(text, name))
        value = 0
        if name.text == "__LINE__":
            value = name.line()
        elif name.text == "__COUNTER__":
            value = self._counter
            self._counter += 1
        elif name.text == "__has_include":
            file, is_angled = self.included_name(name, arguments[0])
            value = 1 if self._includes.find(file, is_angled)[0] else 0
        return _made(name, tk.NUMBER, str(value))

    def included_name(self, at: Token, operands: list[Token]) -> tuple[str, bool]:
        """`header_name` of operands that may be a macro."""
        is_macro = bool(operands) and operands[0].kind >= tk.IDENTIFIER
        return header_name(at, self.expand_all(operands) if is_macro else operands)

    def _take_arguments(self, name: Token, macro: Macro) -> list[list[Token]]:
        if macro.parameters is None:
            return []
        wanted = len(macro.parameters)
        argument: list[Token] = []
        arguments = [argument]
        depth = 0
        while True:
            token = self._leave_finished().take()
            if token is None:
                raise error_at(name, f"unterminated invocation of macro '{name.text}'")
            self.spend(name, 1)
            takes_commas = macro.is_variadic and len(arguments) == wanted
            if token.kind == tk.LEFT_PAREN:
                depth += 1
            elif token.kind == tk.RIGHT_PAREN:
                if depth == 0:
                    break
                depth -= 1
            elif token.kind == tk.COMMA and depth == 0 and not takes_commas:
                argument = []
                arguments.append(argument)
                continue
            argument.append(token)
        if macro.is_variadic and len(arguments) == wanted - 1:
            arguments.append([])
        if len(arguments) != wanted and (wanted or len(arguments) > 1 or argument):
            amount = "many" if len(arguments) > wanted else "few"
            raise error_at(name, f"too {amount} arguments provided to macro '{name.text}'")
        return arguments

    def _substitute(self, name: Token, macro: Macro, arguments: list[list[Token]]) -> list[Token]:
        """The body with its parameters replaced, and with `#` and `##` applied."""
        body = macro.body
        self.spend(name, _COST_OF_EXPANSION + len(body))
        result: list[Token] = []
        expanded: list[list[Token] | None] = [None] * len(arguments)
        operand_start = 0  # where in `result` the left operand of a `##` would start
        space = 0  # that stood before an empty argument
        at = 0
        while at < len(body):
            pastes = body[at].kind == tk.PASTE
            if pastes:
                at += 1
            else:
                operand_start = len(result)
            start = len(result)
            token = body[at]
            at += 1
            index = macro.parameter_index(token)
            if token.kind == tk.HASH and macro.parameters is not None:
                text = quote(spell(arguments[macro.parameter_index(body[at])]))
                at += 1
                self.spend(name, len(text))
                result.append(Token(name.source, name.offset, tk.STRING, text, token.flags))
            elif index < 0:
                result.append(Token(name.source, name.offset, token.kind, token.text, token.flags))
            else:
                argument = arguments[index]
                if not pastes and (at == len(body) or body[at].kind != tk.PASTE):
                    known = expanded[index]
                    argument = self.expand_all(argument) if known is None else known
                    expanded[index] = argument
                elif pastes and _is_optional_comma(macro, index, body[at - 3]):
                    pastes = False
                    if not argument:
                        result.pop()
                self.spend(name, len(argument))
                if argument:
                    result.extend(argument)
                    result[start] = _spaced_like(argument[0], token)
            if start >= len(result):
                space |= 0 if pastes else token.flags & tk.AFTER_SPACE
            elif space and result[start].kind != tk.DIRECTIVE:
                result[start] = result[start].with_flags(result[start].flags | space)
                space = 0
            if pastes and operand_start < start < len(result):
                result[start - 1] = self._paste(name, result[start - 1], result.pop(start))
        if result:
            result[0] = _spaced_like(result[0], name)
        return result

    def _paste(self, name: Token, left: Token, right: Token) -> Token:
        text = left.text + right.text
        self.spend(name, len(text) >> 3)
        tokens = tokenize_at(text, name)
        if len(tokens) != 1 or tokens[0].text != text:
            raise error_at(name, f"pasting formed '{text}', an invalid preprocessing token")
        return _spaced_like(tokens[0], left)


def _is_optional_comma(macro: Macro, index: int, left: Token) -> bool:
    """Whether this is `, ## __VA_ARGS__`, which drops the comma if there are no such arguments."""
    return macro.is_variadic and index + 1 == len(macro.parameters or []) and left.kind == tk.COMMA


def _made(at: Token, kind: int, text: str) -> Token:
    return Token(at.source, at.offset, kind, text, at.flags)


def _spaced_like(token: Token, model: Token) -> Token:
    if token.kind == tk.DIRECTIVE:
        return token
    return token.with_flags(token.flags & tk.NEVER_EXPAND | model.flags & tk.SPACING)
