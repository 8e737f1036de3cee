"""The RTS0 part: a root signature in version 1.1, checked against the shader that carries it."""

from __future__ import annotations

from typing import Final

from wavec.ir.root_signature import Clause, parse_root_signature
from wavec.llvm import model
from wavec.llvm.bitcode.span import pack_words
from wavec.llvm.dxil import enums, features
from wavec.llvm.dxil import root_keywords as keywords
from wavec.llvm.dxil.writing.interface import Interface
from wavec.llvm.dxil.writing.resources import Resource
from wavec.support.diagnostics import CompileError, error_at
from wavec.support.source import Location

_HEADER_WORDS: Final = 6
_RESERVED_SPACES: Final = 0xFFFFFFF0
_APPEND: Final = enums.UNBOUNDED
_ANY_DATA: Final = 14


def root_signature_part(text: str, interface: Interface) -> bytes:
    location = interface.profile.location
    signature = _RootSignature(location)
    for clause in parse_root_signature(text, location):
        signature.add(_Arguments(clause, location))
    signature.check_overlap()
    signature.check_shader(interface)
    return signature.serialize()


class _Arguments:
    """Each argument of a clause is taken once; `finish` refuses those that are left."""

    def __init__(self, clause: Clause, location: Location | None) -> None:
        self.clause = clause
        self.location = location

    def error(self, message: str) -> CompileError:
        return error_at(self.location, f"in the root signature's {self.clause.name}: {message}")

    def finish(self) -> None:
        clause = self.clause
        for left in [*clause.words, *clause.settings, *[child.name for child in clause.children]]:
            raise self.error(f"unexpected '{left}'")

    def _integer(self, text: str) -> int:
        text = text.removeprefix("+")
        if not (text.isascii() and text.isdigit()) or len(text) > 10 or int(text) > enums.UNBOUNDED:
            raise self.error(f"'{text}' is not a 32-bit number")
        return int(text)

    def register(self, group: int) -> int:
        letter = enums.REGISTER_LETTERS[group]
        if not self.clause.words or not self.clause.words[0].startswith(letter):
            raise self.error(f"a '{letter}' register is needed")
        return self._integer(self.clause.words.pop(0)[1:])

    def number(self, name: str, default: str, all_ones: str = "") -> int:
        if not default and name not in self.clause.settings:
            raise self.error(f"'{name}' is needed")
        text = self.clause.settings.pop(name, default)
        return enums.UNBOUNDED if text and text == all_ones else self._integer(text)

    def real(self, name: str, default: str) -> int:
        text = self.clause.settings.pop(name, default)
        try:
            return model.float_bits(model.FLOAT, float(text.removesuffix("f")))
        except ValueError:
            raise self.error(f"'{text}' is not a number") from None

    def keyword(self, name: str, known: dict[str, int], default: str) -> int:
        return self.flags(self.clause.settings.pop(name, default), known, False)

    def flags(self, text: str, known: dict[str, int], several: bool = True) -> int:
        bits = 0
        for word in text.split("|") if several else [text]:
            if word not in known and not (several and word == "0"):
                raise self.error(f"unexpected '{word}'")
            bits |= known.get(word, 0)
        return bits

    def data_flags(self, known: dict[str, int]) -> int:
        bits = self.flags(self.clause.settings.pop("flags", "0"), known)
        data = bits & _ANY_DATA
        if data & data - 1 or (bits & 1 and bits & ~7):
            raise self.error("its flags contradict each other")
        return bits

    def visibility(self) -> int:
        return self.keyword("visibility", keywords.VISIBILITIES, "shader_visibility_all")


class _Range:
    def __init__(self, group: int, first: int, count: int, space: int, visibility: int) -> None:
        self.group = group
        self.first = first
        self.last = count if count == enums.UNBOUNDED else first + count - 1
        self.space = space
        self.visibility = visibility
        self.is_root_view = False

    def covers(self, resource: Resource) -> bool:
        same_file = self.group == resource.group and self.space == resource.space
        return same_file and self.first <= resource.first <= self.last


class _RootSignature:
    def __init__(self, location: Location | None) -> None:
        self.location = location
        self.flags = 0
        self.parameters: list[tuple[int, int, list[int]]] = []  # type, visibility, content
        self.samplers: list[list[int]] = []
        self.ranges: list[_Range] = []

    def add(self, given: _Arguments) -> None:
        name = given.clause.name
        if name == "rootflags":
            if given.clause.words:
                self.flags |= given.flags(given.clause.words.pop(0), keywords.ROOT_FLAGS)
        elif name == "descriptortable":
            self._table(given)
        elif name == "staticsampler":
            self._sampler(given)
        elif name in keywords.PARAMETERS:
            bound = self._bind(given, keywords.RANGES.get(name, enums.CBV), 1, given.visibility())
            bound.is_root_view = name in ("srv", "uav")
            if name == "rootconstants":
                last = given.number("num32bitconstants", "")
            else:
                last = given.data_flags(keywords.DATA_FLAGS)
            content = [bound.first, bound.space, last]
            self.parameters.append((keywords.PARAMETERS[name], bound.visibility, content))
        else:
            raise given.error("there is no such clause")
        given.finish()

    def _bind(self, given: _Arguments, group: int, count: int, visibility: int) -> _Range:
        bound = _Range(group, given.register(group), count, given.number("space", "0"), visibility)
        if not count or bound.last > enums.UNBOUNDED or bound.space >= _RESERVED_SPACES:
            raise given.error("its registers or its space are out of range")
        self.ranges.append(bound)
        return bound

    def _table(self, table: _Arguments) -> None:
        visibility = table.visibility()
        content: list[int] = []
        kinds: set[bool] = set()
        is_open_ended = False
        while table.clause.children:
            given = _Arguments(table.clause.children.pop(0), self.location)
            if given.clause.name not in keywords.RANGES:
                raise table.error(f"unexpected '{given.clause.name}'")
            group = keywords.RANGES[given.clause.name]
            count = given.number("numdescriptors", "1", "unbounded")
            bound = self._bind(given, group, count, visibility)
            flags = given.data_flags(keywords.RANGE_FLAGS)
            offset = given.number("offset", str(_APPEND), "descriptor_range_offset_append")
            given.finish()
            kinds.add(group == enums.SAMPLERS)
            if len(kinds) > 1 or (group == enums.SAMPLERS and flags & _ANY_DATA):
                raise table.error("samplers need a table of their own, and have no data flags")
            if is_open_ended and offset == _APPEND:
                raise table.error("nothing can be appended to an unbounded range")
            is_open_ended = count == enums.UNBOUNDED
            content += [group, count, bound.first, bound.space, flags, offset]
        self.parameters.append((keywords.TABLE, visibility, content))

    def _sampler(self, given: _Arguments) -> None:
        bound = self._bind(given, enums.SAMPLERS, 1, given.visibility())
        wrap = "texture_address_wrap"
        anisotropy = given.number("maxanisotropy", "16")
        if anisotropy > 16:
            raise given.error("maxAnisotropy is at most 16")
        self.samplers.append([
            given.keyword("filter", keywords.FILTERS, "filter_anisotropic"),
            *[given.keyword(f"address{axis}", keywords.ADDRESS_MODES, wrap) for axis in "uvw"],
            given.real("miplodbias", "0"),
            anisotropy,
            given.keyword("comparisonfunc", keywords.COMPARISONS, "comparison_less_equal"),
            given.keyword("bordercolor", keywords.BORDERS, "static_border_color_opaque_white"),
            given.real("minlod", "0"),
            given.real("maxlod", "3.402823466e38"),
            bound.first, bound.space, bound.visibility,
        ])  # fmt: skip

    def check_overlap(self) -> None:
        for index, a in enumerate(self.ranges):
            for b in self.ranges[:index]:
                seen_together = a.visibility == b.visibility or not (a.visibility and b.visibility)
                same_file = a.group == b.group and a.space == b.space
                if seen_together and same_file and a.first <= b.last and b.first <= a.last:
                    register = f"{enums.REGISTER_LETTERS[a.group]}{max(a.first, b.first)}"
                    raise self._error(f"binds {register} of space {a.space} twice")

    def _error(self, message: str) -> CompileError:
        return error_at(self.location, f"the root signature {message}")

    def check_shader(self, interface: Interface) -> None:
        profile = interface.profile
        own = keywords.VISIBILITIES.get(f"shader_visibility_{profile.stage}", 0)
        visible = [bound for bound in self.ranges if bound.visibility in (0, own)]
        denied = self.flags & keywords.ROOT_FLAGS.get(f"deny_{profile.stage}_shader_root_access", 0)
        for resource in interface.resources.in_pipeline_order():
            named = f"'{resource.name}' ({resource.register_name()})"
            found = [bound for bound in visible if bound.covers(resource)]
            if denied or not found or found[0].last < resource.last():
                raise self._error(f"does not give {named} to this {profile.stage} shader")
            is_plain = resource.kind in (enums.RAW_BUFFER, enums.STRUCTURED_BUFFER)
            if found[0].is_root_view and (resource.has_counter or not is_plain):
                raise self._error(f"must put {named} in a descriptor table")
        for flag, name in (
            (features.RESOURCE_HEAP, "cbv_srv_uav_heap_directly_indexed"),
            (features.SAMPLER_HEAP, "sampler_heap_directly_indexed"),
        ):
            if profile.flags & flag and not self.flags & keywords.ROOT_FLAGS[name]:
                raise self._error(f"needs the flag {name.upper()}")

    def serialize(self) -> bytes:
        heads: list[int] = []
        contents: list[int] = []
        start = _HEADER_WORDS + 3 * len(self.parameters)
        for type, visibility, content in self.parameters:
            at = 4 * (start + len(contents))
            heads += [type, visibility, at]
            if type == keywords.TABLE:
                contents += [len(content) // 6, at + 8]
            contents += content
        header = [keywords.VERSION_1_1, len(self.parameters), 4 * _HEADER_WORDS]
        header += [len(self.samplers), 4 * (start + len(contents)), self.flags]
        samplers = [word for sampler in self.samplers for word in sampler]
        return pack_words(header + heads + contents + samplers)
