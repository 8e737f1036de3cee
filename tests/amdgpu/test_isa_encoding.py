"""Every table entry, in each of its forms, encodes as llvm-mc encodes it."""

import pytest
from amdgpu_tools import GFX900, GFX1010, GFX1030, encodings, every_target

from wavec.amdgpu.isa.constants import FIELD_KINDS
from wavec.amdgpu.isa.encoder import encode
from wavec.amdgpu.isa.instruction_parser import parse_instruction
from wavec.amdgpu.isa.model import NULL, V0, VCC, Constant, Instruction, Register
from wavec.amdgpu.isa.printer import format_instruction
from wavec.amdgpu.isa.rules import fault, has_two_addresses, make
from wavec.run.emulator.decoding import decode
from wavec.support.diagnostics import CompileError


def vgpr(index, count=1):
    return Register(V0 + index, count)


def variants(opcode, target):
    """Forms and modifiers to try."""
    name = opcode.name
    if opcode.format == "VALU":
        yield "e32", {}
        yield "e64", {}
        is_float = all(kind[0] == "f" for kind in opcode.sources) and "div_scale" not in name
        if is_float:
            yield "e64", {"neg": 1, "abs": 1}
        if opcode.short_format and "movrel" not in name:
            if opcode.short_format != "VOPC":
                yield "dpp", {"dpp_ctrl": 0x113, "row_mask": 5, "bank_mask": 9, "bound_ctrl": 1}
            if "mac_" not in name and (name, target.is_gfx9) != ("v_cvt_pkrtz_f16_f32", False):
                yield "sdwa", {"src0_sel": 5}
    elif not opcode.sources:
        yield "", {}
    elif opcode.format == "VOP3P":
        yield "", {}
        has_halves = not name.startswith(("v_dot4", "v_dot8"))
        yield "", {"op_sel": 1, "op_sel_hi": 2, "clamp": 1} if has_halves else {"clamp": 1}
    elif opcode.format == "DS":
        yield "", {"offset0": 3, "offset1": 200} if has_two_addresses(opcode) else {"offset": 260}
    elif opcode.format == "FLAT":
        yield "", {"offset": 12, "glc": 1}
        yield "", {"slc": 1}
    elif opcode.format == "MUBUF":
        yield "", {"offen": 1, "offset": 4095, "glc": 1, "slc": 1}
    else:
        yield "", {}


def sample_operand(instruction, index, kind, target):
    name = instruction.opcode.name
    if kind in FIELD_KINDS or kind[0] == "k":
        return Constant(0x1234 if kind[0] == "k" else 1)
    if name == "s_waitcnt_vscnt":
        return Register(NULL)
    if kind == "mask":
        return Register(VCC if instruction.form in ("e32", "dpp") else 40, target.words(kind))
    if kind == "saddr":
        return Register(6, 2) if name.startswith("global") else None
    if kind == "s32" and name == "v_writelane_b32":
        return Register(7) if index == 1 else Constant(9)
    words = target.words(kind) or 1
    return Register(16 * index + 4, words) if kind[0] == "s" else vgpr(50 * index + 3, words)


def samples(target):
    for opcode in target.opcodes.values():
        if opcode.sources == ("label",):
            continue
        for form, modifiers in variants(opcode, target):
            instruction = Instruction(opcode, (), modifiers, form)
            kinds = enumerate(instruction.kinds)
            instruction.operands = tuple(sample_operand(instruction, *k, target) for k in kinds)
            if not fault(instruction, target):
                yield instruction


@every_target
def test_every_entry_encodes_as_llvm_does_and_reads_back(target):
    instructions = list(samples(target))
    untried = target.opcodes.keys() - {instruction.opcode.name for instruction in instructions}
    assert [name for name in untried if "branch" not in name] == []
    expected = encodings([format_instruction(i, target) for i in instructions], target)
    wrong = [
        text
        for instruction, (text, data) in zip(instructions, expected, strict=True)
        if not data
        == encode(instruction, target)
        == encode(parse_instruction(text, target), target)
    ]
    assert wrong == []


@every_target
def test_every_branch_encodes_as_llvm_does(target):
    branches = [opcode for opcode in target.opcodes.values() if opcode.sources == ("label",)]
    ours = [encode(parse_instruction(f"{b.name} there", target), target, -3) for b in branches]
    assert ours == [data for _, data in encodings([f"{b.name} -3" for b in branches], target)]


@every_target
def test_the_emulator_has_a_meaning_for_every_entry(target):
    assert all(callable(decode(instruction, target).run) for instruction in samples(target))


EVERYWHERE = """
s_mov_b64 s[2:3], -16
s_mov_b64 s[2:3], src_shared_base
s_add_u32 s0, 0x12345, 0x12345
s_movk_i32 s1, -2
s_waitcnt vmcnt(33) lgkmcnt(2)
s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 3
s_load_dword s1, s[2:3], -0x10
s_load_dword s1, s[2:3], s4 offset:0x10 glc
v_add_f64 v[0:1], -|v[2:3]|, 0.15915494309189532 clamp div:2
v_rcp_f64 v[0:1], 0x40590000
v_add_f16 v0, -4.0, v1
v_mul_f32 v0, 3.25, v1
v_mul_f32_e64 v0, neg(2.0), v1
v_add_u32_sdwa v0, sext(s1), 3 dst_sel:BYTE_2 dst_unused:UNUSED_SEXT src0_sel:BYTE_1 src1_sel:WORD_1
v_add_f32_dpp v0, -v1, |v2| quad_perm:[3,0,2,1] row_mask:0xf bank_mask:0xf
v_fma_f16 v0, v1, v2, v3 op_sel:[0,1,0,1]
v_pk_fma_f16 v0, v1, 2.0, v3 op_sel_hi:[1,0,1] neg_lo:[1,0,0] neg_hi:[0,0,1]
ds_swizzle_b32 v0, v1 offset:swizzle(BITMASK_PERM,"01pip")
ds_swizzle_b32 v0, v1 offset:swizzle(BROADCAST,8,3)
ds_swizzle_b32 v0, v1 offset:swizzle(QUAD_PERM,1,0,3,3)
ds_swizzle_b32 v0, v1 offset:swizzle(REVERSE,16)
global_load_dword v0, v[2:3], off offset:-2048
scratch_store_dword off, v1, s3 offset:8
buffer_load_dword v0, v[2:3], s[4:7], 0 idxen offen
buffer_store_dword v0, off, s[4:7], s9
"""
GFX10 = """
v_add_nc_u16 v0, v1, 0x1234 op_sel:[1,0,1]
v_mov_b32_dpp v0, v1 dpp8:[7,6,5,4,3,2,0,1] fi:1
v_mov_b32_dpp v0, v1 row_xmask:3 row_mask:0xf bank_mask:0xf fi:1
v_permlanex16_b32 v0, v1, -1, 0x76543210 op_sel:[1,0]
v_fma_mix_f32 v0, -v1, |v2|, v3 op_sel:[0,1,0] op_sel_hi:[1,1,0]
s_waitcnt_depctr depctr_vm_vsrc(0)
global_load_dword v0, v1, s[2:3] glc dlc
"""


@pytest.mark.parametrize("target", [GFX900, GFX1010, GFX1030], ids=lambda target: target.processor)
def test_constants_and_modifiers(target):
    text = EVERYWHERE if target.is_gfx9 else EVERYWHERE.replace("v_add_u32", "v_add_nc_u32") + GFX10
    lines = [line for line in text.splitlines() if line]
    instructions = [parse_instruction(line, target) for line in lines]
    ours = [encode(instruction, target) for instruction in instructions]
    for spelling in (lines, [format_instruction(i, target) for i in instructions]):
        theirs = [data for _, data in encodings(spelling, target)]
        assert dict(zip(lines, ours, strict=True)) == dict(zip(lines, theirs, strict=True))


def test_make_chooses_the_shortest_form_and_checks_it():
    assert make(GFX900, "v_add_f32", vgpr(0), Register(1), vgpr(2)).form == "e32"
    assert make(GFX900, "v_add_f32", vgpr(0), vgpr(2), Register(1)).form == "e64"
    assert make(GFX1030, "v_add_f32", vgpr(0), Register(2), Register(1)).form == "e64"
    with pytest.raises(CompileError, match="only 1 scalar"):
        make(GFX900, "v_add_f32", vgpr(0), Register(2), Register(1))
