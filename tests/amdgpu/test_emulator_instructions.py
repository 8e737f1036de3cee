"""Instructions that LLVM seldom selects, with results worked out from the ISA's definitions."""

import numpy as np
import pytest
from amdgpu_tools import run, small_kernel


def lanes(body, processor="gfx1030", count=1):
    """What `body` leaves in v1, given each lane's number in v7."""
    start = "v_mbcnt_lo_u32_b32 v7, -1, 0; v_mbcnt_hi_u32_b32 v7, -1, v7; s_nop 1"
    store = "v_lshlrev_b32 v0, 2, v7; global_store_dword v0, v1, s[2:3]"
    text = small_kernel(processor, f"{start}; {body}; {store}")
    return run(text, np.zeros(count, np.uint32), group_size=(count, 1, 1))[0].tolist()


@pytest.mark.parametrize(
    ("body", "value", "scc"),
    [
        ("s_absdiff_i32 s4, -3, 4", 7, 1),
        ("s_mov_b32 s4, 0x7fffffff; s_addk_i32 s4, 1", 0x80000000, 1),
        ("s_mov_b32 s4, 3; s_mulk_i32 s4, 0xfffe", 0xFFFFFFFA, 0),
        ("s_sub_u32 s4, 0, 1; s_subb_u32 s4, 5, 2", 2, 0),
        ("s_bcnt0_i32_b64 s4, 7", 61, 1),
        ("s_bfm_b32 s4, 3, 4", 0x70, 0),
        ("s_bfe_i32 s4, 48, 0x20004", 0xFFFFFFFF, 1),
        ("s_mov_b32 s4, 1; s_bitset1_b32 s4, 36; s_bitset0_b32 s4, 0", 16, 0),
        ("s_mov_b32 s4, 9; s_cmov_b32 s4, 1", 9, 0),
        ("s_mov_b32 s4, 0xffff; s_cmpk_eq_u32 s4, 0xffff; s_cmovk_i32 s4, 5", 5, 1),
        ("s_ff0_i32_b32 s4, 7", 3, 0),
        ("s_flbit_i32 s4, -2", 31, 0),
        ("s_lshl2_add_u32 s4, 0x40000001, 1", 5, 1),
        ("s_nand_b32 s4, -1, -1", 0, 0),
        ("s_orn2_b32 s4, 1, -5", 5, 1),
        ("s_xnor_b32 s4, 5, -2", 4, 1),
        ("s_pack_hh_b32_b16 s4, 0x12345678, -1", 0xFFFF1234, 0),
        ("s_wqm_b32 s4, 0x201", 0xF0F, 1),
        ("s_xor_saveexec_b32 s5, 3; s_mov_b32 s4, exec_lo; s_mov_b32 exec_lo, s5", 2, 1),
        ("s_andn1_saveexec_b32 s5, 1; s_mov_b32 s4, exec_lo; s_mov_b32 exec_lo, s5", 0, 0),
        ("s_mov_b32 m0, 2; s_movreld_b32 s2, 11", 11, 0),
        ("s_denorm_mode 6; s_getreg_b32 s4, hwreg(HW_REG_MODE, 4, 4)", 6, 0),
        ("s_mov_b32 s4, 1; s_mov_b32 vcc_lo, 0; s_cbranch_vccz l; s_mov_b32 s4, 2; l:", 1, 0),
        ("s_mov_b32 s4, 1; s_cbranch_scc0 l; s_mov_b32 s4, 2; l:", 1, 0),
    ],
)
def test_scalar(body, value, scc):
    assert lanes(f"{body}; v_mov_b32 v1, s4") == [value]
    assert lanes(f"{body}; v_mov_b32 v1, src_scc") == [scc]


@pytest.mark.parametrize(
    ("body", "value"),
    [
        ("v_add_lshl_u32 v1, 1, 2, 4", 48),
        ("v_alignbyte_b32 v1, 1, 0x22334455, 1", 0x01223344),
        ("v_bfm_b32 v1, 3, 4", 0x70),
        ("v_sad_u32 v1, 3, 10, 1", 8),
        ("v_xad_u32 v1, 3, 1, 5", 7),
        ("v_xor3_b32 v1, 1, 3, 6", 4),
        ("v_max3_i32 v1, -1, 3, 2", 3),
        ("v_mul_hi_i32_i24 v1, 0x800000, 0x800000", 0x4000),
        ("v_subrev_co_u32 v2, s4, 2, 1; v_cndmask_b32 v1, 7, 8, s4", 8),
        ("v_mov_b32 v2, 4; v_swap_b32 v1, v2", 4),
        ("v_cvt_pk_i16_i32 v1, -1, 0x12345", 0x7FFFFFFF),
        ("v_cvt_pkrtz_f16_f32 v1, 1.0, 70000.0", 0x7BFF3C00),
        ("v_cvt_flr_i32_f32 v1, -0.5", 0xFFFFFFFF),
        ("v_cvt_rpi_i32_f32 v1, 2.5", 3),
        ("v_cvt_f32_ubyte3 v1, 0x02000000", 0x40000000),
        ("v_ceil_f32 v1, -0.5", 0x80000000),
        ("v_cos_f32 v1, 0.5", 0xBF800000),
        ("v_fract_f32 v1, -1.0e-30", 0x3F7FFFFF),
        ("v_frexp_mant_f32 v1, 4.0", 0x3F000000),
        ("v_mul_legacy_f32 v1, 0, 0x7f800000", 0),
        ("v_min_f32 v1, 0, 0x80000000", 0x80000000),
        ("v_add_f32 v1, 1, 1", 0),
        ("s_denorm_mode 15; v_add_f32 v1, 1, 1", 2),
        ("v_mov_b32 v2, 4.0; v_fmaak_f32 v1, 2.0, v2, 8.0", 0x41800000),
        ("v_mov_b32 v2, 4.0; v_fmamk_f32 v1, 0.5, 8.0, v2", 0x41000000),
        ("v_mov_b32 v2, 2.0; v_fma_mixhi_f16 v1, v2, v2, v2", 0x4600BEEF),
        ("v_add_f16 v1, 1.0, 1.0", 0xDEAD4000),
        ("v_mov_b32 v1, 9; v_mov_b32 v2, 0x0100ff02; v_dot4c_i32_i8 v1, 0x05070304, v2", 19),
        ("v_mov_b32 v2, 0xff02; v_dot4_u32_u8 v1, v2, 0x0304, 1", 774),
        ("v_dot2_i32_i16 v1, 0x7fff7fff, 0x7fff7fff, 0x7fff7fff clamp", 0x7FFFFFFF),
        ("v_dot8_i32_i4 v1, 0xf0000021, 0xf0000021, 0", 6),
        ("v_mov_b32 v1, 1.0; v_mov_b32 v2, 0xbc004000; v_dot2c_f32_f16 v1, v2, v2", 0x40C00000),
    ],
)
def test_vector(body, value):
    assert lanes(body) == [value]


def test_gfx9_clears_the_upper_half_and_rounds_mad_twice():
    assert lanes("v_add_f16 v1, 1.0, 1.0", "gfx900") == [0x4000]
    square = "v_mov_b32 v2, 0x3f800800; v_mov_b32 v3, 0xbf801000; v_{}_f32 v1, v2, v2, v3"
    assert lanes(square.format("mad"), "gfx900") == [0]
    assert lanes(square.format("fma"), "gfx900") == [0x33800000]


@pytest.mark.parametrize(
    ("processor", "pattern", "model"),
    [
        ("gfx900", "quad_perm:[3,2,1,0]", lambda i: i ^ 3),
        ("gfx900", "row_shl:2", lambda i: i + 2 if i % 16 < 14 else 99),
        ("gfx900", "row_shl:2 bound_ctrl:1", lambda i: i + 2 if i % 16 < 14 else 0),
        ("gfx900", "row_ror:1", lambda i: i - 1 if i % 16 else i + 15),
        ("gfx900", "row_mirror bank_mask:0x1", lambda i: i ^ 15 if i % 16 < 4 else 99),
        ("gfx900", "wave_rol:1", lambda i: (i + 1) % 64),
        ("gfx1030", "row_share:3", lambda i: i // 16 * 16 + 3),
        ("gfx1030", "dpp8:[1,1,1,1,0,0,0,0]", lambda i: i // 8 * 8 + (i % 8 < 4)),
    ],
)
def test_dpp(processor, pattern, model):
    count = 64 if processor == "gfx900" else 32
    body = f"v_mov_b32 v1, 99; v_mov_b32_dpp v1, v7 {pattern}"
    assert lanes(body, processor, count) == [model(i) for i in range(count)]
