"""Identifiers: as near to the source's as the target allows."""

from __future__ import annotations

from typing import Final

_LONGEST: Final = 200
_FOREIGN_PREFIXES: Final = ("gl_", "GL_", "VK_", "SPIRV_CROSS_", "METAL_", "RAY_FLAG")
# The compilers of HLSL and of MSL are both made from clang.
CLANG_KEYWORDS: Final = """
    _Alignas _Alignof _Atomic _Bool _Complex _Decimal32 _Decimal64 _Decimal128 _Generic _Imaginary
    _Nonnull _Noreturn _Null_unspecified _Nullable _Static_assert _Thread_local std typeid wchar_t
"""


def identifier(hint: str) -> str:
    """Runs of other characters become one underscore: two are reserved everywhere."""
    if not (hint.isascii() and hint.isalnum()):
        plain = "".join([c if c.isascii() and c.isalnum() else " " for c in hint])
        hint = ("_" if hint.startswith("_") else "") + "_".join(plain.split())
    if hint[:1].isdigit() or hint.startswith(_FOREIGN_PREFIXES):
        hint = "_" + hint
    return "" if hint == "_" else hint[:_LONGEST]


class Names:
    """One scope, in which no name is given twice."""

    def __init__(self, reserved: frozenset[str]) -> None:
        self.reserved = reserved
        self.taken: set[str] = set()
        self._counts: dict[str, int] = {}

    def claim(self, hint: str) -> str:
        base = identifier(hint)
        name = base + "_" if base in self.reserved else base
        stem = base + "_" if base else "v"
        while not name or name in self.taken or name in self.reserved:
            count = self._counts[stem] = self._counts.get(stem, 0) + 1
            name = f"{stem}{count}"
        self.taken.add(name)
        return name

    def claim_counter(self) -> str:
        """A name for a loop's counter that has none."""
        for name in "ijk":
            if name not in self.taken:
                return self.claim(name)
        return self.claim("i")


def numbered(stems: str, suffixes: str) -> list[str]:
    """Each stem alone and with each suffix, as the names of vector and matrix types are."""
    return [stem + suffix for stem in stems.split() for suffix in ["", *suffixes.split()]]
