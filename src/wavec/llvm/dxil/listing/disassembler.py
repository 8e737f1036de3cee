"""The listing: tables that describe the container, as comments, and then the module."""

from __future__ import annotations

from typing import Final

from wavec.llvm.bitcode.reader import read_bitcode
from wavec.llvm.bitcode.span import Span
from wavec.llvm.dxil import container, enums, features
from wavec.llvm.dxil.fields import Fields, entry_of, named, numbers_in, one_line
from wavec.llvm.dxil.listing.calls import CommentingPrinter
from wavec.llvm.dxil.listing.layouts import Layouts
from wavec.llvm.model import Module

_SYSTEM_VALUES: Final = {
    system.container_code: system.abbreviation
    for system in [enums.TARGET, *enums.SYSTEM_VALUES.values()]
}
_SPECIAL_REGISTERS: Final = {
    "DEPTH": "oDepth", "DEPTHGE": "oDepthGE", "DEPTHLE": "oDepthLE", "COVERAGE": "oMask",
    "STENCILREF": "    oStencilRef", "PRIMID": "primID",
}  # fmt: skip
_FORMATS: Final = (
    "unknown", "uint", "int", "float", "uint16", "int16", "fp16", "uint64", "int64", "double",
)  # fmt: skip
_INTERPOLATIONS: Final = (
    "", "nointerpolation", "linear", "centroid", "noperspective", "noperspective centroid",
    "sample", "noperspective sample",
)  # fmt: skip
_TEXEL_FORMATS: Final = (
    "invalid", "i1", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "f32", "f64", "snorm_f16",
    "unorm_f16", "snorm_f32", "unorm_f32", "snorm_f64", "unorm_f64",
)  # fmt: skip
_DIMENSIONS: Final = (
    "invalid", "1d", "2d", "2dMS", "3d", "cube", "1darray", "2darray", "2darrayMS", "cubearray",
    "buf", "rawbuf", "structbuf", "cbuffer", "sampler", "tbuffer",
)  # fmt: skip
_GROUPS: Final = (
    (enums.CBV, "cbuffer", "cb"), (enums.SAMPLERS, "sampler", "s"), (enums.SRV, "texture", "t"),
    (enums.UAV, "UAV", "u"),
)  # fmt: skip
_MAX_SCALARS: Final = 128


def disassemble(data: bytes, path: str = "<input>") -> str:
    """List a container, or bare bitcode."""
    lines: list[str] = []
    if data.startswith(container.MAGIC):
        parts = container.read_container(data, path)
        module = reflected = read_bitcode(container.main_bitcode(parts, path))
        if "STAT" in parts:
            reflected = read_bitcode(container.program_bitcode(parts["STAT"]))
        lines += _container_tables(parts)
    else:
        module = reflected = read_bitcode(Span(data, path))
    signatures = named(module, "dx.entryPoints").at(2)
    lines += _interpolation_table("Input", signatures.at(0))
    lines += _interpolation_table("Output", signatures.at(1))
    lines += ["", "Buffer Definitions:", "", *Layouts(reflected).describe()]
    lines += _binding_table(reflected) + _view_state(module)
    comments = "".join([f"; {line}\n" if line else ";\n" for line in lines])
    return comments + CommentingPrinter(module).text()


def _container_tables(parts: dict[str, Span]) -> list[str]:
    lines: list[str] = []
    bits = int.from_bytes(parts["SFI0"].take(0, 8), "little") if "SFI0" in parts else 0
    if bits:
        lines += ["", "Note: shader requires additional functionality:"]
        for position, (_, name) in enumerate(features.FEATURES):
            lines += [f"      {name}"] * (bits >> position & 1)
        lines.append("")
    for title, name in (("Input", "ISG1"), ("Output", "OSG1")):
        if name in parts:
            lines += _signature_table(title, parts[name])
    if "HASH" in parts:
        lines.append(f"shader hash: {parts['HASH'].take(4, 16).hex()}")
    if "PSV0" in parts:
        lines += ["", "Pipeline Runtime Information: ", "", *_runtime_info(parts["PSV0"]), ""]
    return lines


def _mask(bits: int) -> str:
    return "".join([letter if bits >> index & 1 else " " for index, letter in enumerate("xyzw")])


def _signature_table(title: str, part: Span) -> list[str]:
    lines = [
        "", f"{title} signature:", "",
        "Name                 Index   Mask Register SysValue  Format   Used",
        "-------------------- ----- ------ -------- -------- ------- ------",
    ]  # fmt: skip
    count, start = part.words(0, 2)
    if count > _MAX_SCALARS * 4:
        raise part.error(0, f"{count} elements are too many")
    for row in range(count):
        _, name, index, code, type, register, masks = part.words(start + 32 * row, 7)
        system = _SYSTEM_VALUES.get(code, "NONE")
        used = (masks >> 8 if title == "Input" else ~masks >> 8) & 15
        if register == enums.UNBOUNDED:
            place = f"    N/A{_SPECIAL_REGISTERS.get(system, 'special'):>9}"
            usage = "YES" if used else "NO"
        else:
            place, usage = f"   {_mask(masks)} {register:8}", _mask(used)
        head = f"{one_line(part.string(name)):20} {index:5}{place}"
        lines.append(f"{head}{system:>9}{entry_of(_FORMATS, type):>8}{usage:>7}")
    return [*lines, "" if count else "no parameters"]


def _runtime_info(part: Span) -> list[str]:
    size = part.word(0)
    info = part.take(4, size)
    stage = info[24] if size > 24 else -1
    if stage == 0:
        return ["Pixel Shader", f"DepthOutput={info[0]}", f"SampleFrequency={info[1]}"]
    if stage == 1:
        return ["Vertex Shader", f"OutputPositionPresent={info[0]}"]
    if stage == 5 and size >= 48:
        return ["Compute Shader", f"NumThreads=({','.join(map(str, part.words(40, 3)))})"]
    return []


def _interpolation_table(title: str, signature: Fields) -> list[str]:
    if not signature.operands:
        return []
    lines = [
        "", f"{title} signature:", "",
        "Name                 Index             InterpMode DynIdx",
        "-------------------- ----- ---------------------- ------",
    ]  # fmt: skip
    for element in signature.each():
        mode = entry_of(_INTERPOLATIONS, element.number(5))
        indexed = _mask(element.at(10).tag(enums.INDEXED_MASK_TAG).own_number()).replace(" ", "")
        name, index = element.at(1).own_text(), element.at(4).number(0)
        lines.append(f"{name:20} {index:5} {mode:>22} {indexed:>6}")
    return lines


def _binding_table(module: Module) -> list[str]:
    lines = [
        "", "Resource Bindings:", "",
        f"{'Name':31}      Type  Format         Dim      ID      HLSL Bind  Count",
        f"{'-' * 30} ---------- ------- ----------- ------- -------------- ------",
    ]  # fmt: skip
    for group, title, letters in _GROUPS:
        for record in named(module, "dx.resources").at(group).each():
            format, dimension = _resource_form(group, record)
            space, count = record.number(3), record.number(5)
            bind = f"{letters}{record.number(4)}{f',space{space}' if space else ''}"
            name, id = record.at(2).own_text(), f"{letters.upper()}{record.number(0)}"
            lines.append(
                f"{name:31}{title:>10}{format:>8}{dimension:>12}{id:>8}{bind:>15}"
                f"{'unbounded' if count == enums.UNBOUNDED else count:>6}"
            )
    return [*lines, ""]


def _resource_form(group: int, record: Fields) -> tuple[str, str]:
    if group in (enums.CBV, enums.SAMPLERS):
        return "NA", "NA"
    kind = record.number(6)
    if kind in (enums.RAW_BUFFER, enums.STRUCTURED_BUFFER):
        access = "r/o" if group == enums.SRV else "r/w+cnt" if record.number(8) else "r/w"
        return "byte" if kind == enums.RAW_BUFFER else "struct", access
    texel = record.at(8 if group == enums.SRV else 10).tag(enums.ELEMENT_TYPE_TAG).own_number()
    samples = record.number(7) if group == enums.SRV else 0
    return entry_of(_TEXEL_FORMATS, texel), f"{entry_of(_DIMENSIONS, kind)}{samples or ''}"


def _view_state(module: Module) -> list[str]:
    state = named(module, "dx.viewIdState")
    numbers = numbers_in(state.at(0).value)
    inputs, outputs = [*numbers, 0, 0][:2]
    words = numbers[2:]
    if not state.operands or max(inputs, outputs) > _MAX_SCALARS:
        return []
    width = (outputs + 31) // 32
    masks = [
        sum([word << 32 * index for index, word in enumerate(words[start : start + width])])
        for start in range(0, len(words), width or 1)
    ]
    on_view = masks.pop(0) if len(masks) > inputs else 0
    lines = [
        "", "ViewId state:", "", f"Number of inputs: {inputs}, outputs: {outputs}",
        f"Outputs dependent on ViewId: {_set([n for n in range(outputs) if on_view >> n & 1])}",
        "Inputs contributing to computation of Outputs:",
    ]  # fmt: skip
    for output in range(outputs):
        sources = [index for index, mask in enumerate(masks) if mask >> output & 1]
        if sources:
            lines.append(f"  output {output} depends on inputs: {_set(sources)}")
    return [*lines, ""]


def _set(numbers: list[int]) -> str:
    return "{ " + ", ".join(map(str, numbers)) + " }"
