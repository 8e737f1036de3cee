"""The validator hash that Direct3D checks before it loads a container (hlsl-specs INF-0004).

It is MD5 with a padding of its own, which `hashlib` cannot produce.
"""

from __future__ import annotations

import math
import struct
from typing import Final

_SINES: Final = [int(abs(math.sin(step + 1)) * 2**32) for step in range(64)]
_WORD: Final = 0xFFFFFFFF


def validator_hash(data: bytes) -> bytes:
    whole = len(data) & ~63
    tail = data[whole:] + b"\x80"
    bits = struct.pack("<I", len(data) << 3 & _WORD)
    if len(tail) <= 56:
        last = (bits + tail).ljust(60, b"\0")
    else:
        last = tail.ljust(64, b"\0") + bits.ljust(60, b"\0")
    padded = data[:whole] + last + struct.pack("<I", (len(data) << 1 | 1) & _WORD)
    words: list[int] = list(struct.unpack(f"<{len(padded) // 4}I", padded))
    state = [0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476]
    for start in range(0, len(words), 16):
        _compress(state, words, start)
    return struct.pack("<4I", *state)


def _step(mixed: int, shift: int, previous: int) -> int:
    mixed &= _WORD
    return previous + (mixed << shift | mixed >> 32 - shift) & _WORD


def _compress(state: list[int], words: list[int], at: int) -> None:
    a, b, c, d = state[0], state[1], state[2], state[3]
    sines = _SINES
    for i in range(0, 16, 4):
        a = _step(a + (d ^ b & (c ^ d)) + words[at + i] + sines[i], 7, b)
        d = _step(d + (c ^ a & (b ^ c)) + words[at + i + 1] + sines[i + 1], 12, a)
        c = _step(c + (b ^ d & (a ^ b)) + words[at + i + 2] + sines[i + 2], 17, d)
        b = _step(b + (a ^ c & (d ^ a)) + words[at + i + 3] + sines[i + 3], 22, c)
    for i in range(16, 32, 4):
        a = _step(a + (c ^ d & (b ^ c)) + words[at + (5 * i + 1 & 15)] + sines[i], 5, b)
        d = _step(d + (b ^ c & (a ^ b)) + words[at + (5 * i + 6 & 15)] + sines[i + 1], 9, a)
        c = _step(c + (a ^ b & (d ^ a)) + words[at + (5 * i + 11 & 15)] + sines[i + 2], 14, d)
        b = _step(b + (d ^ a & (c ^ d)) + words[at + (5 * i & 15)] + sines[i + 3], 20, c)
    for i in range(32, 48, 4):
        a = _step(a + (b ^ c ^ d) + words[at + (3 * i + 5 & 15)] + sines[i], 4, b)
        d = _step(d + (a ^ b ^ c) + words[at + (3 * i + 8 & 15)] + sines[i + 1], 11, a)
        c = _step(c + (d ^ a ^ b) + words[at + (3 * i + 11 & 15)] + sines[i + 2], 16, d)
        b = _step(b + (c ^ d ^ a) + words[at + (3 * i + 14 & 15)] + sines[i + 3], 23, c)
    for i in range(48, 64, 4):
        a = _step(a + (c ^ (b | d ^ _WORD)) + words[at + (7 * i & 15)] + sines[i], 6, b)
        d = _step(d + (b ^ (a | c ^ _WORD)) + words[at + (7 * i + 7 & 15)] + sines[i + 1], 10, a)
        c = _step(c + (a ^ (d | b ^ _WORD)) + words[at + (7 * i + 14 & 15)] + sines[i + 2], 15, d)
        b = _step(b + (d ^ (c | a ^ _WORD)) + words[at + (7 * i + 5 & 15)] + sines[i + 3], 21, c)
    state[0] = state[0] + a & _WORD
    state[1] = state[1] + b & _WORD
    state[2] = state[2] + c & _WORD
    state[3] = state[3] + d & _WORD
