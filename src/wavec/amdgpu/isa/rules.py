"""What makes an instruction encodable, and a constructor that checks it."""

from __future__ import annotations

from wavec.amdgpu.isa import fields
from wavec.amdgpu.isa.constants import (
    FIELD_KINDS,
    LITERAL,
    constant_width,
    literal_word,
    source_code,
)
from wavec.amdgpu.isa.model import (
    EXEC,
    NULL,
    V0,
    VCC,
    Constant,
    Instruction,
    Operand,
    Register,
    Symbol,
)
from wavec.amdgpu.isa.targets import Opcode, Target
from wavec.support.diagnostics import error_at
from wavec.support.source import Location

_CACHE = ("glc", "slc", "dlc")
# In the order in which assembly writes them.
_MODIFIERS = {
    "e64": ("neg", "abs", "op_sel", "clamp", "omod"),
    "dpp": ("neg", "abs", "dpp_ctrl", "dpp8", "row_mask", "bank_mask", "bound_ctrl", "fi"),
    "sdwa": ("neg", "abs", "sext", "clamp", "omod", *fields.NAMED_VALUES),
    "VOP3P": ("neg", "abs", *fields.BIT_LISTS, "clamp"),
    "SMEM": ("offset", "glc", "dlc"),
    "DS": ("offset", "offset0", "offset1"),
    "FLAT": ("offset", *_CACHE),
    "MUBUF": ("idxen", "offen", "offset", *_CACHE),
}
_MODIFIER_BITS = {
    **dict.fromkeys(("neg", "abs", *fields.BIT_LISTS, *fields.NAMED_VALUES), 3),
    "op_sel": 4,
    "omod": 2,
    "sext": 2,
    "row_mask": 4,
    "bank_mask": 4,
    "dpp_ctrl": 9,
    "dpp8": 24,
    "offset0": 8,
    "offset1": 8,
}


def find_opcode(target: Target, name: str, location: Location | None = None) -> Opcode:
    if name not in target.opcodes:
        raise error_at(location, f"instruction '{name}' is not supported on {target.processor}")
    return target.opcodes[name]


def make(
    target: Target,
    name: str,
    *operands: Operand,
    location: Location | None = None,
    **modifiers: int,
) -> Instruction:
    """A checked instruction, in its shortest form."""
    instruction = Instruction(
        find_opcode(target, name, location), operands, modifiers, "", location
    )
    settle(instruction, target)
    return instruction


def settle(instruction: Instruction, target: Target) -> None:
    """Give a VALU instruction a form if it has none, and raise an error if it is not valid."""
    opcode = instruction.opcode
    if opcode.format == "VALU" and not instruction.form:
        if instruction.modifiers.keys() & {"dpp_ctrl", "dpp8"}:
            instruction.form = "dpp"
        elif instruction.modifiers.keys() & fields.NAMED_VALUES.keys():
            instruction.form = "sdwa"
        else:
            instruction.form = "e32"
            if opcode.short_format and not fault(instruction, target):
                return
            instruction.form = "e32" if opcode.is_short_only else "e64"
    problem = fault(instruction, target)
    if problem:
        raise error_at(instruction.location, f"{opcode.name}: {problem}")


def allowed_modifiers(instruction: Instruction) -> tuple[str, ...]:
    return _MODIFIERS.get(instruction.form or instruction.opcode.format, ())


def offset_range(opcode: Opcode, target: Target) -> range:
    """The immediate offsets that a memory instruction can hold."""
    if opcode.format == "FLAT":
        limit = 4096 if target.is_gfx9 else 2048
        return range(0 if opcode.name.startswith("flat") else -limit, limit)
    if opcode.format == "SMEM":
        return range(0 if "buffer" in opcode.name else -(1 << 20), 1 << 20)
    return range(1 << 16 if opcode.format == "DS" else 1 << 12)


def fault(instruction: Instruction, target: Target) -> str:
    """Why the instruction cannot be encoded in its form, or "" if it can."""
    kinds = instruction.kinds
    if len(instruction.operands) != len(kinds):
        return f"expected {len(kinds)} operands, not {len(instruction.operands)}"
    for index, kind in enumerate(kinds):
        problem = _operand_fault(instruction, index, kind, target)
        if problem:
            return f"operand {index + 1} {problem}"
    return (
        _modifier_fault(instruction, target)
        or _form_fault(instruction, target)
        or _scalar_source_fault(instruction, target)
    )


def _address_words(instruction: Instruction, kind: str) -> int:
    name, sources = instruction.opcode.name, instruction.sources
    if name.startswith("buffer"):
        return instruction.modifier("idxen") + instruction.modifier("offen")
    if name.startswith("global"):
        has_base = sources[-1] is not None
        return 2 * has_base if kind == "saddr" else 2 - has_base
    has_vector = sources[0] is not None
    return int(has_vector) if kind == "vaddr" else int(not has_vector and sources[-1] is not None)


def _operand_fault(instruction: Instruction, index: int, kind: str, target: Target) -> str:
    operand, encoding = instruction.operands[index], instruction.opcode.format
    is_result = index < len(instruction.result_kinds)
    if kind == "label":
        return "" if isinstance(operand, Symbol) and not operand.part else "must be a label"
    if kind in FIELD_KINDS or kind[0] == "k":
        width = 4 if kind == "indexing" else constant_width(instruction, kind, target)
        fits = isinstance(operand, Constant) and not operand.bits >> width
        return "" if fits else f"must be a {width}-bit constant"
    words = _address_words(instruction, kind) if kind.endswith("addr") else target.words(kind)
    if not words:
        return "" if operand is None else "must be 'off'"
    vector = kind[0] == "v" or (is_result and kind[0] in "iuf")
    scalar = kind[0] in "sm"
    if isinstance(operand, Register):
        if operand.count != words and operand.number != NULL:
            return f"must be {32 * words} bits wide"
        if (vector and not operand.is_vector) or (scalar and operand.is_vector):
            return f"must be a {'vector' if vector else 'scalar'} register"
        return _register_fault(operand, is_result or encoding == "SOPK", target)
    takes_constant = kind == "s32" or encoding not in ("SMEM", "MUBUF", "FLAT")
    if operand is None or is_result or vector or encoding == "SOPK" or not takes_constant:
        return "must be a register"
    if isinstance(operand, Symbol):
        is_known = operand.part and encoding in ("SOP1", "SOP2")
        return "" if is_known else "cannot be this kind of symbol"
    if operand.bits >> constant_width(instruction, kind, target):
        return "is too wide"
    is_inline = not _is_literal(instruction, operand, kind, target)
    return "" if is_inline or literal_word(operand.bits, kind) is not None else "needs over 32 bits"


def _register_fault(register: Register, must_be_stored: bool, target: Target) -> str:
    if register.is_vector:
        return "" if register.number + register.count <= V0 + 256 else "is out of range"
    if fields.register_name(register, target):
        return "cannot be this register" if must_be_stored and register.number > EXEC + 1 else ""
    if register.numbers.stop > target.sgpr_count:
        return "is out of range"
    return "is not aligned" if register.number % min(register.count, 4) else ""


def _modifier_fault(instruction: Instruction, target: Target) -> str:
    opcode = instruction.opcode
    allowed = allowed_modifiers(instruction)
    for name, value in instruction.modifiers.items():
        if name not in allowed or (target.is_gfx9 and name in ("dlc", "fi", "dpp8")):
            return f"modifier '{name}' is not supported here"
        if name.startswith("offset") and (name != "offset") != has_two_addresses(opcode):
            return f"modifier '{name}' is not supported here"
        if name == "offset":
            valid = offset_range(opcode, target)
        else:
            valid = range(
                len(fields.NAMED_VALUES.get(name, ())) or 1 << _MODIFIER_BITS.get(name, 1)
            )
        if value not in valid:
            return f"'{name}' is out of range"
    offset = instruction.operands[-1] if instruction.operands else None
    if opcode.format == "SMEM" and isinstance(offset, Constant):
        if "offset" in instruction.modifiers:
            return "only one offset can be a constant"
        if (offset.bits ^ 1 << 31) - (1 << 31) not in offset_range(opcode, target):
            return "the offset is out of range"
    return ""


def has_two_addresses(opcode: Opcode) -> bool:
    return opcode.name.startswith(("ds_read2", "ds_write2"))


def _form_fault(instruction: Instruction, target: Target) -> str:
    opcode, form = instruction.opcode, instruction.form
    if form in ("", "e64"):
        lacks_form = form and (opcode.format != "VALU" or opcode.is_short_only)
        return "there is no e64 form" if lacks_form else ""
    is_wide = any(kind.endswith("64") for kind in instruction.kinds)
    if not opcode.short_format or (form != "e32" and (is_wide or opcode.is_short_only)):
        return f"there is no {form} form"
    pattern = instruction.modifiers.get("dpp_ctrl")
    needs_pattern = form == "dpp" and "dpp8" not in instruction.modifiers
    if needs_pattern and pattern not in fields.dpp_patterns(target).values():
        return "a lane pattern is missing"
    for kind, operand in zip(instruction.kinds, instruction.operands, strict=True):
        is_free = form == "sdwa" and opcode.short_format == "VOPC"
        if kind == "mask" and not is_free and operand != Register(VCC, target.words(kind)):
            return f"the {form} form takes its mask in vcc"
    values = [
        operand
        for kind, operand in zip(opcode.sources, instruction.sources, strict=True)
        if kind[0] not in "mk"
    ]
    for operand in [] if form == "sdwa" else values[form == "e32" :]:
        if not (isinstance(operand, Register) and operand.is_vector):
            return f"the {form} form needs a vector register as that source"
    return ""


def _is_literal(instruction: Instruction, operand: Operand, kind: str, target: Target) -> bool:
    if isinstance(operand, Constant) and kind not in FIELD_KINDS:
        return source_code(operand.bits, kind, constant_width(instruction, kind, target)) == LITERAL
    return isinstance(operand, Symbol) and kind != "label"


def _scalar_source_fault(instruction: Instruction, target: Target) -> str:
    opcode = instruction.opcode
    if opcode.format == "SMEM":
        return ""
    sources = list(zip(instruction.sources, opcode.sources, strict=True))
    literals = {
        literal_word(operand.bits, kind) if isinstance(operand, Constant) else operand
        for operand, kind in sources
        if _is_literal(instruction, operand, kind, target)
    }
    is_long = instruction.form == "e64" or opcode.format == "VOP3P"
    room = opcode.is_salu or instruction.form == "e32" or (is_long and not target.is_gfx9)
    if len(literals) > room:
        return "only one literal fits" if room else "a literal does not fit in this form"
    if not opcode.is_valu or opcode.name == "v_writelane_b32":
        return ""
    scalars = {
        operand
        for operand in instruction.sources
        if isinstance(operand, Register) and not operand.is_vector and operand.number != NULL
    }
    is_wide_shift = opcode.name.endswith(("rev_b64", "rev_i64"))
    limit = 1 if target.is_gfx9 or is_wide_shift else 2
    used = len(scalars) + len(literals) + opcode.name.startswith("v_div_fmas")
    return f"it can read only {limit} scalar registers or literals" if used > limit else ""
