"""What every recursive-descent parser here needs: a current token, errors and a depth limit."""

from __future__ import annotations

from wavec.shading import tokens as tk
from wavec.shading.tokens import Directive, Token
from wavec.support.diagnostics import CompileError, Diagnostics, error_at, fatal_at
from wavec.support.limits import MAX_NESTING
from wavec.support.source import Location


class TokenStream:
    """Reads tokens that close with an END, which it never moves past."""

    def __init__(self, tokens: list[Token], diagnostics: Diagnostics) -> None:
        kept: list[Token] = []
        # A directive may stand anywhere, so they wait here, last first, with their positions.
        directives: list[tuple[int, Directive]] = []
        for token in tokens:
            if isinstance(token, Directive):
                directives.append((len(kept), token))
            else:
                kept.append(token)
        directives.reverse()
        self._directives = directives
        self.tokens = kept
        self.position = 0
        self.token = kept[0]
        self.nesting = 0
        self.diagnostics = diagnostics

    def advance(self) -> Token:
        """Take the current token."""
        token = self.token
        if token.kind != tk.END:
            self.position += 1
            self.token = self.tokens[self.position]
        return token

    def peek(self) -> Token:
        """The token after the current one."""
        return self.token if self.token.kind == tk.END else self.tokens[self.position + 1]

    def accept(self, kind: int) -> bool:
        if self.token.kind != kind:
            return False
        self.advance()
        return True

    def expect(self, kind: int, description: str) -> Token:
        if self.token.kind != kind:
            raise self.expected(description)
        return self.advance()

    def expected(self, description: str) -> CompileError:
        """The error to raise when the current token is not the one that the grammar needs."""
        token = self.token
        if token.kind != tk.STRAY:
            return error_at(token, f"expected {description}")
        if token.text in "\"'":
            return error_at(token, f"missing terminating {token.text} character")
        return error_at(token, f"unexpected character {token.text!a}")

    def expect_semicolon(self, after: str) -> None:
        """A `;` that is missing at the end of a line is reported there, and parsing goes on."""
        if self.accept(tk.SEMICOLON):
            return
        if self.token.kind == tk.STRAY:
            raise self.expected("';'")
        last = self.tokens[self.position - 1]
        end = last.offset + len(last.text)
        is_from_macro = last.source.text[last.offset : end] != last.text
        place = last if is_from_macro else Location(last.source, end)
        error = error_at(place, f"expected ';' after {after}")
        if not self.token.flags & tk.STARTS_LINE:
            raise error
        self.diagnostics.recover(error)

    def has_directive(self) -> bool:
        """Whether a directive that stood before the current token is still to be taken."""
        return len(self._directives) > 0 and self._directives[-1][0] <= self.position

    def take_directive(self) -> Directive:
        return self._directives.pop()[1]

    def enter(self) -> None:
        self.nesting += 1
        if self.nesting > MAX_NESTING:
            raise fatal_at(self.token, f"nesting is deeper than {MAX_NESTING} levels")

    def leave(self) -> None:
        self.nesting -= 1

    def skip_group(self, opener: int, closer: int, description: str) -> None:
        """Skip from the current opening bracket to just past its partner."""
        depth = 0
        while self.token.kind != tk.END:
            depth += _balance(self.advance().kind, opener, closer)
            if depth <= 0:
                return
        raise self.expected(description)

    def recover(self, error: CompileError, start: int, nesting: int) -> None:
        """Record an error in what began at `start`, and skip to the end of that construct."""
        self.diagnostics.recover(error)
        self.nesting = nesting
        braces = parentheses = 0
        in_for = False
        at = start
        while (kind := self.tokens[at].kind) != tk.END:
            if kind == tk.RIGHT_BRACE and braces == 0 and at > start:
                break
            at += 1
            braces += _balance(kind, tk.LEFT_BRACE, tk.RIGHT_BRACE)
            parentheses += _balance(kind, tk.LEFT_PAREN, tk.RIGHT_PAREN)
            in_for = kind == tk.FOR or (in_for and parentheses > 0)
            is_end = kind == tk.RIGHT_BRACE or (kind == tk.SEMICOLON and not in_for)
            if is_end and braces <= 0 and at > self.position and self.tokens[at].kind != tk.ELSE:
                break
        self.position = max(at, self.position)
        self.token = self.tokens[self.position]


def _balance(kind: int, opener: int, closer: int) -> int:
    return 1 if kind == opener else -1 if kind == closer else 0
