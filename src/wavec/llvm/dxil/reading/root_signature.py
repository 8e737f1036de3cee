"""The RTS0 part, back in the language of `[RootSignature]`."""

from __future__ import annotations

from typing import Final

from wavec.ir.numerics import float_from_bits
from wavec.ir.types import F32
from wavec.llvm.bitcode.span import Span
from wavec.llvm.dxil import enums
from wavec.llvm.dxil import root_keywords as keywords

_VERSION_1_0: Final = 1
_SAMPLER_WORDS: Final = 13
_MOST_ENTRIES: Final = 4096
# Version 1.0 has no flags, and means these.
_VOLATILE_DATA: Final = 2
_VOLATILE_DESCRIPTORS: Final = 1


def root_signature_text(part: Span) -> str:
    version, count, start, samplers, samplers_start, flags = part.words(0, 6)
    if version not in (_VERSION_1_0, keywords.VERSION_1_1):
        raise part.error(0, f"root signature version {version} is not supported")
    if max(count, samplers) > _MOST_ENTRIES:
        raise part.error(4, "the root signature has too many entries")
    clauses = [f"RootFlags({_flags(keywords.ROOT_FLAGS, flags)})"]
    for index in range(count):
        clauses.append(_parameter(part, start + 12 * index, version != _VERSION_1_0))
    for index in range(samplers):
        clauses.append(_sampler(part, samplers_start + 4 * _SAMPLER_WORDS * index))
    return ", ".join(clauses)


def _flags(known: dict[str, int], bits: int) -> str:
    return "|".join([name for name, bit in known.items() if bits & bit]) or "0"


def _keyword(part: Span, at: int, known: dict[str, int]) -> str:
    number = part.word(at)
    for name, code in known.items():
        if code == number:
            return name
    raise part.error(at, f"the value {number} means nothing here")


def _parameter(part: Span, at: int, has_flags: bool) -> str:
    visibility = f"visibility={_keyword(part, at + 4, keywords.VISIBILITIES)}"
    content = part.word(at + 8)
    if part.word(at) == keywords.TABLE:
        count, start = part.words(content, 2)
        if count > _MOST_ENTRIES:
            raise part.error(content, "the table has too many ranges")
        size = 24 if has_flags else 20
        ranges = [_range(part, start + size * index, has_flags) for index in range(count)]
        return f"DescriptorTable({', '.join([*ranges, visibility])})"
    name = _keyword(part, at, keywords.PARAMETERS)
    register, space = part.words(content, 2)
    if name == "rootconstants":
        last = f"num32BitConstants={part.word(content + 8)}"
    else:
        flags = part.word(content + 8) if has_flags else _VOLATILE_DATA
        last = f"flags={_flags(keywords.DATA_FLAGS, flags)}"
    letter = enums.REGISTER_LETTERS[keywords.RANGES.get(name, enums.CBV)]
    return f"{name}({letter}{register}, space={space}, {last}, {visibility})"


def _range(part: Span, at: int, has_flags: bool) -> str:
    name = _keyword(part, at, keywords.RANGES)
    group, count, register, space = part.words(at, 4)
    flags = _VOLATILE_DESCRIPTORS | (0 if group == enums.SAMPLERS else _VOLATILE_DATA)
    settings = [
        f"{enums.REGISTER_LETTERS[group]}{register}",
        f"numDescriptors={'unbounded' if count == enums.UNBOUNDED else count}",
        f"space={space}",
        f"flags={_flags(keywords.RANGE_FLAGS, part.word(at + 16) if has_flags else flags)}",
        f"offset={part.word(at + (20 if has_flags else 16))}",
    ]
    return f"{name}({', '.join(settings)})"


def _sampler(part: Span, at: int) -> str:
    fields = part.words(at, _SAMPLER_WORDS)
    settings = [f"s{fields[10]}", f"space={fields[11]}", f"maxAnisotropy={fields[5]}"]
    for name, index, known in (
        ("filter", 0, keywords.FILTERS),
        ("addressU", 1, keywords.ADDRESS_MODES),
        ("addressV", 2, keywords.ADDRESS_MODES),
        ("addressW", 3, keywords.ADDRESS_MODES),
        ("comparisonFunc", 6, keywords.COMPARISONS),
        ("borderColor", 7, keywords.BORDERS),
        ("visibility", 12, keywords.VISIBILITIES),
    ):
        settings.append(f"{name}={_keyword(part, at + 4 * index, known)}")
    for name, index in (("mipLODBias", 4), ("minLOD", 8), ("maxLOD", 9)):
        settings.append(f"{name}={float_from_bits(F32, fields[index])!r}")
    return f"StaticSampler({', '.join(settings)})"
