"""Programs as assembly text that llvm-mc accepts."""

from __future__ import annotations

from itertools import takewhile

from wavec.amdgpu.isa import fields
from wavec.amdgpu.isa.constants import LITERAL, constant_width, signed, source_code
from wavec.amdgpu.isa.metadata import format_metadata
from wavec.amdgpu.isa.model import (
    CODE_END,
    NOP,
    V0,
    Align,
    Constant,
    Instruction,
    Label,
    Program,
    Register,
)
from wavec.amdgpu.isa.rules import allowed_modifiers
from wavec.amdgpu.isa.targets import Target

_INLINE_FLOATS = ("0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494")


def format_program(program: Program) -> str:
    target = program.target
    lines = [
        f'\t.amdgcn_target "amdgcn-amd-amdhsa--{target.processor}"',
        f"\t.amdhsa_code_object_version {program.code_object_version}",
        "\t.text",
    ]
    padding = len(list(takewhile(_is_padding, reversed(program.code))))
    for item in program.code[: len(program.code) - padding]:
        if isinstance(item, Label) and item.name in (*program.kernels, *program.shaders):
            name = _name(item.name)
            lines += [f"\t.protected {name}", f"\t.globl {name}", f"\t.type {name},@function"]
        lines.append(_item(item, target))
    lines += [f"\t.fill {padding}, 4, {CODE_END:#x}"] if padding else []
    lines.append('\t.section .rodata,"a",@progbits')
    for name, directives in program.kernels.items():
        lines += ["\t.p2align 6", f"\t.amdhsa_kernel {_name(name)}"]
        lines += [f"\t\t.amdhsa_{key} {value}" for key, value in directives.items()]
        lines += ["\t.end_amdhsa_kernel", f"; {_usage(directives)}"]
    lines += [_item(datum, target) for datum in program.data]
    if program.metadata:
        lines += ["\t.amdgpu_metadata", *format_metadata(program.metadata)]
        lines.append("\t.end_amdgpu_metadata")
    return "\n".join(lines) + "\n"


def _usage(directives: dict[str, int]) -> str:
    lds, private = (
        directives.get(f"{name}_segment_fixed_size", 0) for name in ("group", "private")
    )
    registers = f"{directives['next_free_vgpr']} VGPRs, {directives['next_free_sgpr']} SGPRs"
    return f"{registers}, {lds} bytes of LDS, {private} bytes of private memory a lane"


def _is_padding(item: Instruction | Label | Align) -> bool:
    return isinstance(item, Instruction) and item.opcode.name == "s_code_end"


def _name(name: str) -> str:
    is_plain = name.isascii() and name.replace(".", "_").replace("$", "_").isidentifier()
    return name if is_plain else f'"{name}"'


def _item(item: Instruction | Label | Align | bytes, target: Target) -> str:
    if isinstance(item, Label):
        return f"{_name(item.name)}:"
    if isinstance(item, Align):
        power = item.size.bit_length() - 1
        return f"\t.p2align {power}" if item.fill == NOP else f"\t.p2alignl {power}, {item.fill:#x}"
    if isinstance(item, bytes):
        rows = (item[start : start + 16] for start in range(0, len(item), 16))
        return "\n".join("\t.byte " + ", ".join(map(str, row)) for row in rows)
    return "\t" + format_instruction(item, target)


def format_instruction(instruction: Instruction, target: Target) -> str:
    opcode = instruction.opcode
    name = opcode.name
    if opcode.short_format and not opcode.is_short_only:
        name += f"_{instruction.form}"
    operands = [_operand(instruction, index, target) for index in range(len(instruction.operands))]
    if not instruction.modifiers:
        return f"{name} {', '.join(operands)}".rstrip()
    modifiers = [
        _modifier(instruction, key, target)
        for key in allowed_modifiers(instruction)
        if key in instruction.modifiers and key not in ("neg", "abs", "sext")
    ]
    return " ".join(filter(None, [name, ", ".join(operands), *modifiers]))


def format_register(register: Register, target: Target) -> str:
    if name := fields.register_name(register, target):
        return name
    file, first = ("v", register.number - V0) if register.is_vector else ("s", register.number)
    last = first + register.count - 1
    return f"{file}{first}" if first == last else f"{file}[{first}:{last}]"


def _operand(instruction: Instruction, index: int, target: Target) -> str:
    operand = instruction.operands[index]
    if operand is None:
        return "off"
    if isinstance(operand, Register):
        text = format_register(operand, target)
    elif isinstance(operand, Constant):
        text = _constant(instruction, operand.bits, instruction.kinds[index], target)
    else:
        suffix = f"@rel32@{operand.part}{operand.addend:+}" if operand.part else ""
        return _name(operand.name) + suffix
    if not instruction.modifiers:
        return text
    source = 1 << index >> len(instruction.result_kinds)
    if instruction.modifier("abs") & source:
        text = f"|{text}|"
    if instruction.modifier("neg") & source:
        text = f"-{text}" if isinstance(operand, Register) else f"neg({text})"
    return f"sext({text})" if instruction.modifier("sext") & source else text


def _constant(instruction: Instruction, bits: int, kind: str, target: Target) -> str:
    if kind == "counters":
        counts, limits = fields.unpack_counters(target, bits), fields.counter_limits(target)
        waits = [f"{name}({count})" for name, count in counts.items() if count != limits[name]]
        return (
            " ".join(waits)
            if waits and fields.pack_counters(target, **counts) == bits
            else hex(bits)
        )
    if kind == "hwreg":
        return "hwreg({}, {}, {})".format(*fields.unpack_hardware_register(bits))
    if kind in ("imm", "depctr", "indexing"):
        return str(bits) if bits <= 64 else hex(bits)
    if instruction.opcode.format == "SMEM":
        return hex(signed(bits, 32))
    width = constant_width(instruction, kind, target)
    code = source_code(bits, kind, width)
    if code == LITERAL:
        return hex(bits >> 32 if kind == "f64" else bits)
    if code == 248 and width == 64:
        return "0.15915494309189532"
    return _INLINE_FLOATS[code - 240] if code >= 240 else str(signed(bits, width))


def select_positions(instruction: Instruction, name: str) -> list[int]:
    """The bit that each element of a list such as `op_sel:[0,1,0]` sets."""
    if instruction.opcode.name.startswith("v_permlane"):
        return [0, 1]
    sources = list(range(len(instruction.opcode.sources)))
    return [*sources, 3] if name == "op_sel" and instruction.opcode.format == "VALU" else sources


def _modifier(instruction: Instruction, name: str, target: Target) -> str:
    value = instruction.modifiers[name]
    if name in fields.FLAGS or name in ("bound_ctrl", "fi"):
        return "" if not value else name if name in fields.FLAGS else f"{name}:1"
    if name == "omod":
        return fields.OUTPUT_MULTIPLIERS[value]
    if name == "dpp_ctrl":
        return next(text for text, code in fields.dpp_patterns(target).items() if code == value)
    if name == "dpp8":
        return f"dpp8:[{','.join(str(value >> 3 * lane & 7) for lane in range(8))}]"
    if name in fields.BIT_LISTS:
        bits = (str(value >> position & 1) for position in select_positions(instruction, name))
        return f"{name}:[{','.join(bits)}]"
    if name in fields.NAMED_VALUES:
        return f"{name}:{fields.NAMED_VALUES[name][value]}"
    return f"{name}:{hex(value) if name.endswith('_mask') else value}"
