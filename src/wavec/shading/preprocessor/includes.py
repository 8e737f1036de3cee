"""Finds included files, and keeps their tokens for later compiles in the process."""

from __future__ import annotations

import os
from typing import Final

from wavec.shading import tokens as tk
from wavec.shading.lexer import tokenize
from wavec.shading.tokens import Token, spell
from wavec.support.diagnostics import Diagnostics, error_at, fatal_at
from wavec.support.file_system import Files
from wavec.support.files import decode_text
from wavec.support.source import Source

_CACHE_BYTES: Final = 8 << 20


class Header:
    """An included file's tokens, which hold for as long as its bytes are `data`."""

    def __init__(self, path: str, data: bytes) -> None:
        self.data = data
        self.source = Source(path, decode_text(data))
        self.tokens = tokenize(self.source)


_cache: Final[dict[str, Header]] = {}


def _remember(path: str, header: Header) -> None:
    if sum([len(kept.data) for kept in list(_cache.values())]) > _CACHE_BYTES:
        _cache.clear()
    _cache[path] = header


def header_name(at: Token, operands: list[Token]) -> tuple[str, bool]:
    """The file that the operands of an `#include` name, and whether they use angle brackets."""
    if operands and operands[0].kind == tk.STRING:
        return operands[0].text[1:-1], False
    if operands and operands[0].kind == tk.LESS:
        for index, token in enumerate(operands):
            if token.kind == tk.GREATER:
                return spell(operands[1:index]), True
    raise error_at(operands[0] if operands else at, 'expected "FILENAME" or <FILENAME>')


class Includes:
    """The files of one compile."""

    def __init__(self, folders: list[str], files: Files, diagnostics: Diagnostics) -> None:
        self._files = files
        self._folders = folders
        self._diagnostics = diagnostics
        self._loaded: dict[str, Header] = {}
        self.open_paths: list[str] = []  # outermost first
        self.read_paths: list[str] = []

    def find(self, name: str, is_angled: bool) -> tuple[str, bool]:
        """The path of a file, or "", and whether `name` had its letter case right.

        As in DXC, quotes look beside every open file, innermost first, and then in the include
        folders. Angle brackets look in the include folders first.
        """
        name = name.replace("\\", "/")
        nearby = [os.path.dirname(path) for path in reversed(self.open_paths)]
        folders = self._folders + nearby if is_angled else nearby + self._folders
        for folder in folders:
            path = os.path.join(folder, name)
            if self._files.is_file(path):
                return path, True
        for folder in folders:
            path = self._files.match_any_case(os.sep if name.startswith("/") else folder, name)
            if self._files.is_file(path):
                return path, False
        return "", False

    def load(self, at: Token, name: str, is_angled: bool) -> Header:
        path, has_right_case = self.find(name, is_angled)
        if not path:
            raise fatal_at(at, f"'{name}' file not found")
        if not has_right_case or ("\\" in name and os.sep == "/"):
            fault = "uses backslashes" if has_right_case else "differs in letter case"
            self._diagnostics.warning(at, f"non-portable path to '{path}': the name {fault}")
        header = self._loaded.get(path)
        if header is None:
            try:
                data = self._files.read(path)
            except OSError as error:
                raise fatal_at(at, f"cannot read '{path}': {error.strerror}") from None
            header = _cache.get(path)
            if header is None or header.data != data:
                header = Header(path, data)
                _remember(path, header)
            self._loaded[path] = header
            if path not in self.read_paths:
                self.read_paths.append(path)
        return header

    def stop_sharing(self, source: Source) -> None:
        """`#line` changes a source, so no other inclusion may use it."""
        self._loaded.pop(source.path, None)
        _cache.pop(source.path, None)
