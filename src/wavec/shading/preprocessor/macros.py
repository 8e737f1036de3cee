"""Macro definitions."""

from __future__ import annotations

from wavec.shading import tokens as tk
from wavec.shading.tokens import Token, spell
from wavec.support.diagnostics import error_at


class Macro:
    """`parameters` is None for an object-like macro. A built-in one has no `name` token."""

    def __init__(
        self, name: Token | None, parameters: list[str] | None, is_variadic: bool, body: list[Token]
    ) -> None:
        self.name = name
        self.parameters = parameters
        self.is_variadic = is_variadic
        self.body = body
        self.is_active = False  # while its expansion is being rescanned

    def same_as(self, other: Macro) -> bool:
        return self.parameters == other.parameters and spell(self.body) == spell(other.body)

    def parameter_index(self, token: Token) -> int:
        """Which parameter a token of the body names, or -1."""
        if token.kind >= tk.IDENTIFIER and self.parameters is not None:
            for index, parameter in enumerate(self.parameters):
                if parameter == token.text:
                    return index
        return -1


def macro_name(directive: Token, operands: list[Token]) -> Token:
    """The name that a `#define`, `#undef` or `#ifdef` is about."""
    if not operands:
        raise error_at(directive, "macro name missing")
    if operands[0].kind < tk.IDENTIFIER:
        raise error_at(operands[0], "macro name must be an identifier")
    return operands[0]


def parse_definition(name: Token, operands: list[Token]) -> Macro:
    """The macro that the operands of a `#define` describe, the first of which is its name."""
    if name.text == "defined":
        raise error_at(name, "'defined' cannot be used as a macro name")
    if len(operands) > 1 and operands[1].kind == tk.LEFT_PAREN and not operands[1].flags:
        macro = _parse_function_like(name, operands)
    else:
        macro = Macro(name, None, False, operands[1:])
    body = macro.body
    if body and tk.PASTE in (body[0].kind, body[-1].kind):
        paste = body[0] if body[0].kind == tk.PASTE else body[-1]
        raise error_at(paste, "'##' cannot appear at either end of a macro expansion")
    return macro


def _parse_function_like(name: Token, operands: list[Token]) -> Macro:
    close = 2
    while close < len(operands) and operands[close].kind != tk.RIGHT_PAREN:
        close += 1
    if close == len(operands):
        raise error_at(operands[-1], "missing ')' in macro parameter list")
    parameters: list[str] = []
    at = 2
    while at < close:
        if parameters:
            if operands[at].kind != tk.COMMA or operands[at - 1].kind == tk.ELLIPSIS:
                raise error_at(operands[at], "expected ',' or ')' in macro parameter list")
            at += 1
        token = operands[at]
        at += 1
        if token.kind == tk.ELLIPSIS:
            parameters.append("__VA_ARGS__")
        elif token.kind < tk.IDENTIFIER:
            raise error_at(token, "invalid token in macro parameter list")
        elif token.text in parameters:
            raise error_at(token, f"duplicate macro parameter name '{token.text}'")
        else:
            parameters.append(token.text)
            if operands[at].kind == tk.ELLIPSIS:
                at += 1
    body = operands[close + 1 :]
    macro = Macro(name, parameters, operands[close - 1].kind == tk.ELLIPSIS, body)
    for index, token in enumerate(body):
        if token.kind == tk.HASH and (
            index + 1 == len(body) or macro.parameter_index(body[index + 1]) < 0
        ):
            raise error_at(token, "'#' is not followed by a macro parameter")
    return macro
