"""The formats that wavec reads and writes, and how an input's format is found.

Each has a module of its name in this package, imported on first use. That module defines
whichever of these the format has:

    read(file: Input, compilation: Compilation) -> Module
    write(module: Module, compilation: Compilation) -> bytes | str    (str for a text format)
    preprocess(file: Input, compilation: Compilation) -> Preprocessed (a shading language)
    listing(data: bytes) -> str                                       (a binary, for people)
"""

from __future__ import annotations

import os
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any, Final

from wavec.driver.streams import STANDARD_STREAM, STDIN_NAME, read_bytes
from wavec.support.diagnostics import UsageError
from wavec.support.files import decode_text
from wavec.support.source import Source

if TYPE_CHECKING:
    from wavec.driver.compilation import Compilation
    from wavec.ir.module import Module
    from wavec.shading.preprocessor import Preprocessed


class Format:
    """One row of the table of formats.

    `magic` holds what a file of a binary format may start with. `for_vulkan` says how source text
    is read when this is the target; None leaves that to `-spirv`. Without `specializable`, the
    format has no specialization constants, so they take their defaults. Only with `for_kernels`
    may an entry point have parameters or results.
    """

    def __init__(
        self,
        name: str,
        extensions: str,
        magic: tuple[bytes, ...] = (),
        for_vulkan: bool | None = None,
        specializable: bool = True,
        for_kernels: bool = False,
        readable: bool = True,
    ) -> None:
        self.name = name
        self.extensions = extensions.split()
        self.magic = magic
        self.for_vulkan = for_vulkan
        self.specializable = specializable
        self.for_kernels = for_kernels
        self.readable = readable

    def reader(self) -> Callable[[Input, Compilation], Module]:
        return self._function("read", "read")

    def writer(self) -> Callable[[Module, Compilation], bytes | str]:
        return self._function("write", "write")

    def preprocessor(self) -> Callable[[Input, Compilation], Preprocessed]:
        return self._function("preprocess", "preprocess")

    def has_macros(self) -> bool:
        return hasattr(import_module(f"{__name__}.{self.name}"), "preprocess")

    def listing(self, data: bytes) -> str:
        text: str = self._function("listing", "disassemble")(data)
        return text

    def _function(self, name: str, verb: str) -> Callable[..., Any]:
        module = import_module(f"{__name__}.{self.name}")
        function: Callable[..., Any] | None = getattr(module, name, None)
        if function is None:
            raise UsageError(f"wavec does not {verb} the format '{self.name}'")
        return function


FORMATS: Final = {
    row.name: row
    for row in (
        Format("hlsl", ".hlsl .hlsli .fx"),
        Format("glsl", ".glsl .comp .vert .frag", for_vulkan=True),
        Format("msl", ".metal", for_vulkan=True, readable=False),
        Format("spirv", ".spv", (b"\x03\x02\x23\x07", b"\x07\x23\x02\x03"), for_vulkan=True),
        Format(
            "dxil", ".dxil .cso", (b"DXBC", b"BC\xc0\xde"), for_vulkan=False, specializable=False
        ),
        Format("llvm", ".ll", specializable=False, for_kernels=True),
        Format("amdgpu", ".s", specializable=False, for_kernels=True),
        Format(
            "hsaco", ".hsaco", (b"\x7fELF",), specializable=False, for_kernels=True, readable=False
        ),
        Format("wir", ".wir", for_kernels=True),
    )
}


class Input:
    """A shader in any format, not yet read into the IR."""

    def __init__(self, path: str, data: bytes, format: Format) -> None:
        self.path = path
        self.data = data
        self.format = format

    def source(self) -> Source:
        return Source(self.path, decode_text(self.data))


def format_named(name: str) -> Format:
    if name not in FORMATS:
        raise UsageError(f"unknown format '{name}'; the formats are {', '.join(FORMATS)}")
    return FORMATS[name]


def format_of_path(path: str) -> Format | None:
    extension = os.path.splitext(path)[1].lower()
    return next((row for row in FORMATS.values() if extension in row.extensions), None)


def identify(path: str, data: bytes, format_name: str = "", fallback: str = "") -> Input:
    """Find the format by `format_name`, else by content, else by extension, else `fallback`."""
    if format_name:
        return Input(path, data, format_named(format_name))
    for row in FORMATS.values():
        if data.startswith(row.magic):
            return Input(path, data, row)
    found = format_of_path(path) or FORMATS.get(fallback)
    if found is None:
        raise UsageError(f"cannot tell the format of '{path}'; name it with --from")
    return Input(path, data, found)


def open_input(path: str, format_name: str = "", fallback: str = "") -> Input:
    """Load a file, or standard input for `-`, and find its format as `identify` does."""
    name = STDIN_NAME if path == STANDARD_STREAM else path
    return identify(name, read_bytes(path), format_name, fallback)
