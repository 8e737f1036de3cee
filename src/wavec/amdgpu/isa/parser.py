"""Reads assembly files as llc prints them for the amdhsa target."""

from __future__ import annotations

import re

from wavec.amdgpu.isa.descriptor import directive_limits
from wavec.amdgpu.isa.instruction_parser import NAME, parse_instruction
from wavec.amdgpu.isa.metadata import parse_metadata
from wavec.amdgpu.isa.model import CODE_END, NOP, Align, Instruction, Label, Program
from wavec.amdgpu.isa.rules import make
from wavec.amdgpu.isa.targets import PROCESSORS, Target
from wavec.support.diagnostics import error_at
from wavec.support.limits import MAX_SOURCE_BYTES
from wavec.support.source import Location, Source

_CODE = re.compile(r'(?:"(?:[^"\\]|\\.)*"|[^;/]|/(?!/))*')
_LABEL = re.compile(rf"\s*({NAME}):")
_TARGET = re.compile(r'^[ \t]*\.amdgcn_target\s+"[\w-]*--(\w+)', re.MULTILINE)
_WAVE32 = re.compile(r"^[ \t]*\.amdhsa_wavefront_size32\s+(\d)", re.MULTILINE)
_END_OF_METADATA = re.compile(r"^[ \t]*\.end_amdgpu_metadata", re.MULTILINE)
_INTEGER_SIZES = {".byte": 1, ".short": 2, ".long": 4, ".quad": 8}
_NO_EFFECT = (
    ".amdgcn_target", ".globl", ".global", ".protected", ".hidden", ".weak", ".local", ".type",
    ".size", ".set", ".ident", ".file", ".loc", ".addrsig", ".addrsig_sym",
)  # fmt: skip
_MAX_ALIGNMENT = 12  # as a power of two


def parse_program(source: Source, target: Target | None = None) -> Program:
    """The program in `source`, for `target` or else the one that its directives name."""
    return _Parser(source, target or _find_target(source)).parse()


def _find_target(source: Source) -> Target:
    match = _TARGET.search(source.text)
    if match is None:
        raise error_at(Location(source, 0), "no '.amdgcn_target' directive names the processor")
    if match[1] not in PROCESSORS:
        message = f"processor '{match[1]}' is not supported; use {', '.join(PROCESSORS)}"
        raise error_at(Location(source, match.start(1)), message)
    wave32 = _WAVE32.search(source.text)
    is_wave64 = match[1] == "gfx900" or (wave32 is not None and wave32[1] == "0")
    return Target(match[1], 64 if is_wave64 else 32)


class _Parser:
    def __init__(self, source: Source, target: Target) -> None:
        self.source = source
        self.program = Program(target)
        self.section = ".text"
        self.kernel: dict[str, int] | None = None
        self.kernel_locations: dict[str, Location] = {}
        self.labels: set[str] = set()
        self.filled = 0
        self.at = Location(source, 0)
        self.next_line = 0

    def parse(self) -> Program:
        text = self.source.text
        while self.next_line < len(text):
            start, end = self.next_line, text.find("\n", self.next_line)
            end = len(text) if end < 0 else end
            self.next_line = end + 1
            code = _CODE.match(text, start, end)
            assert code is not None
            self._line(start, code.end())
        if self.kernel is not None:
            raise error_at(self.at, "'.end_amdhsa_kernel' is missing")
        code_labels = {item.name for item in self.program.code if isinstance(item, Label)}
        for name, location in self.kernel_locations.items():
            if name not in code_labels:
                raise error_at(location, f"kernel '{name}' has no code")
        return self.program

    def _line(self, start: int, end: int) -> None:
        text = self.source.text
        while label := _LABEL.match(text, start, end):
            self.at = Location(self.source, label.start(1))
            self._define(label[1].strip('"'))
            start = label.end()
        statement = text[start:end].strip()
        if not statement:
            return
        self.at = Location(self.source, text.index(statement, start))
        if statement.startswith("."):
            name, *rest = statement.split(maxsplit=1)
            try:
                self._directive(name, "".join(rest))
            except (ValueError, OverflowError):
                raise error_at(self.at, f"invalid or unsupported operand of '{name}'") from None
        elif self.section == ".text":
            self.program.code.append(parse_instruction(statement, self.program.target, self.at))
        else:
            raise error_at(self.at, "an instruction must be in a '.text' section")

    def _define(self, name: str) -> None:
        if name in self.labels:
            raise error_at(self.at, f"'{name}' is already defined")
        self.labels.add(name)
        self._place(Label(name))

    def _place(self, item: Label | Align) -> None:
        if self.section == ".text":
            self.program.code.append(item)
        elif self.section == ".rodata":
            self.program.data.append(item)

    def _directive(self, name: str, rest: str) -> None:
        arguments = [argument.strip() for argument in rest.split(",")]
        if self.kernel is not None:
            self._kernel_directive(self.kernel, name, rest)
        elif name in (".text", ".data", ".bss", ".section"):
            section = arguments[0].strip('"') if name == ".section" else name
            self.section = "." + section.removeprefix(".").partition(".")[0]
        elif name == ".amdhsa_kernel":
            self.kernel = self.program.kernels[rest.strip('"')] = {}
            self.kernel_locations[rest.strip('"')] = self.at
        elif name == ".amdhsa_code_object_version":
            if int(rest) not in (4, 5, 6):
                raise ValueError
            self.program.code_object_version = int(rest)
        elif name == ".amdgpu_metadata":
            self._metadata()
        elif name in _NO_EFFECT or name.startswith(".cfi_"):
            pass
        elif self.section in (".text", ".rodata"):
            self._contents(name, rest, arguments)

    def _contents(self, name: str, rest: str, arguments: list[str]) -> None:
        if name in (".p2align", ".p2alignl"):
            power = int(arguments[0], 0)
            is_end = [int(n, 0) for n in arguments[1:]] == [CODE_END]
            if not 0 <= power <= _MAX_ALIGNMENT:
                raise ValueError
            self._place(Align(1 << power, CODE_END if is_end else NOP))
        elif self.section == ".text":
            if name != ".fill" or [int(n, 0) for n in arguments[1:]] != [4, CODE_END]:
                raise error_at(self.at, f"directive '{name}' is not supported in code")
            count = self._reserve(int(arguments[0], 0), 1 << _MAX_ALIGNMENT)
            padding: list[Instruction] = [
                make(self.program.target, "s_code_end", location=self.at) for _ in range(count)
            ]
            self.program.code += padding
        elif name in _INTEGER_SIZES:
            size = _INTEGER_SIZES[name]
            values = (int(argument, 0) for argument in arguments)
            self.program.data += [n.to_bytes(size, "little", signed=n < 0) for n in values]
        elif name in (".zero", ".space"):
            self.program.data.append(bytes(self._reserve(int(rest, 0), MAX_SOURCE_BYTES)))
        elif name in (".ascii", ".asciz"):
            text = rest[1:-1].encode().decode("unicode_escape").encode("latin-1")
            self.program.data.append(text + bytes(name == ".asciz"))
        else:
            raise error_at(self.at, f"directive '{name}' is not supported")

    def _reserve(self, count: int, limit: int) -> int:
        self.filled += count
        if not 0 <= count <= limit or self.filled > MAX_SOURCE_BYTES:
            raise ValueError
        return count

    def _kernel_directive(self, kernel: dict[str, int], name: str, rest: str) -> None:
        target = self.program.target
        if name == ".end_amdhsa_kernel":
            for required in ("next_free_vgpr", "next_free_sgpr"):
                if required not in kernel:
                    raise error_at(self.at, f"'.amdhsa_{required}' is missing")
            self.kernel = None
            return
        key, limits = name.removeprefix(".amdhsa_"), directive_limits(target)
        if key not in limits:
            raise error_at(self.at, f"directive '{name}' is not supported on {target.processor}")
        kernel[key] = int(rest, 0)
        if not 0 <= kernel[key] <= limits[key]:
            raise error_at(self.at, f"'{name}' must be between 0 and {limits[key]}")
        if key == "wavefront_size32" and kernel[key] != (target.wave_size == 32):
            raise error_at(self.at, f"this file is read for waves of {target.wave_size} lanes")

    def _metadata(self) -> None:
        text = self.source.text
        end = _END_OF_METADATA.search(text, self.next_line)
        if end is None:
            raise error_at(self.at, "'.end_amdgpu_metadata' is missing")
        self.program.metadata = parse_metadata(text[self.next_line : end.start()], self.at)
        self.next_line = end.end()
