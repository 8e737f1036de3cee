"""Wrong code and bad text get located errors, and their corrected twins run."""

import numpy as np
import pytest
from amdgpu_tools import parse, run, small_kernel

from wavec.run.emulator import BudgetExceeded, KernelFault
from wavec.support.diagnostics import CompileError, UsageError


def attempt(processor, body):
    return run(
        small_kernel(processor, body),
        np.arange(4, dtype=np.uint32),
        group_size=(2, 1, 1),
        budget=99,
    )


LOAD = "global_load_dword v1, v0, s[2:3]"
STORE = "global_store_dword v0, v0, s[2:3]"
SCALAR_LOAD = "s_load_dword s4, s[2:3], 0"
DPP = "v_mov_b32_dpp v2, v1 row_shr:1"
USE = "v_mov_b32 v3, v1"


@pytest.mark.parametrize(
    ("processor", "before", "too_little", "enough", "last"),
    [
        ("gfx900", LOAD, "s_waitcnt lgkmcnt(0)", "s_waitcnt vmcnt(0)", USE),
        ("gfx900", f"{LOAD}; {STORE}", "s_waitcnt vmcnt(2)", "s_waitcnt vmcnt(1)", USE),
        ("gfx1030", f"{LOAD}; {STORE}", "s_waitcnt vmcnt(1)", "s_waitcnt vmcnt(0)", USE),
        ("gfx1030", "ds_read_b32 v1, v0", "", "s_waitcnt lgkmcnt(0)", "v_mov_b32 v1, 0"),
        (
            "gfx1030",
            f"{SCALAR_LOAD}; s_load_dword s5, s[2:3], 0",
            "s_waitcnt lgkmcnt(1)",
            "s_waitcnt lgkmcnt(0)",
            "s_mov_b32 s6, s4",
        ),
        ("gfx900", "v_mov_b32 v1, 0", "s_nop 0", "s_nop 1", DPP),
        ("gfx900", "v_cmpx_eq_u32 vcc, 0, v0", "s_nop 3", "s_nop 4", DPP),
        ("gfx900", "v_mov_b32 v1, s2; v_readfirstlane_b32 s2, v1", "s_nop 3", "s_nop 4", LOAD),
        ("gfx900", "v_readfirstlane_b32 s4, v0", "s_nop 2", "s_nop 3", "v_readlane_b32 s5, v0, s4"),
        (
            "gfx900",
            "v_cmp_eq_u32 vcc, 0, v0",
            "s_nop 2",
            "s_nop 3",
            "v_div_fmas_f32 v1, v0, v0, v0",
        ),
        ("gfx900", "s_mov_b32 m0, 0", "", "s_nop 0", "s_movrels_b32 s4, s2"),
        ("gfx900", "global_store_dwordx4 v0, v[4:7], s[2:3]", "", "s_nop 0", "v_mov_b32 v5, 0"),
        ("gfx1010", STORE, "s_nop 7", "s_waitcnt_depctr 0xffe3", "s_mov_b32 s2, 0"),
        ("gfx1010", SCALAR_LOAD, "s_nop 7", "s_mov_b32 null, 0", "v_readfirstlane_b32 s2, v0"),
        ("gfx1010", "s_mov_b32 s4, exec_lo", "", "s_waitcnt_depctr 0xfffe", "v_cmpx_eq_u32 0, v0"),
        ("gfx1010", "v_cmpx_eq_u32 0, v0", "v_nop", USE, "v_permlane16_b32 v1, v0, 0, 0"),
        ("gfx1010", "ds_write_b32 v0, v0; s_branch l; l:", "", "s_waitcnt_vscnt null, 0", STORE),
    ],
)
def test_a_missing_wait_is_a_located_fault(processor, before, too_little, enough, last):
    attempt(processor, f"{before}; {enough}; {last}")
    with pytest.raises(KernelFault) as caught:
        attempt(processor, f"{before}; {too_little}; {last}")
    (diagnostic,) = caught.value.diagnostics
    assert diagnostic.location.line_text() == last
    assert diagnostic.notes[0].location.line_text() in before


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (f"{LOAD} offset:13", "byte 16 is outside argument 0, which has 16 bytes"),
        (f"{STORE} offset:-4", "byte -4 is outside argument 0"),
        ("global_store_dword v0, v0, s[0:1]", "the kernel's arguments cannot be written"),
        ("global_load_dword v1, v[2:3], off", "is in no buffer"),
        ("ds_write_b32 v0, v0 offset:16", "outside LDS"),
        ("v_mov_b32 v8, 0", "only 8 VGPRs"),
        ("s_setpc_b64 s[2:3]", "there is no instruction at"),
        ("s_trap 2", "trapped"),
    ],
)
def test_other_faults(body, message):
    with pytest.raises(KernelFault, match=f"kernel.s:5:1: error: .*{message}"):
        attempt("gfx1030", body)


def test_gfx9_has_only_the_sgprs_that_it_asks_for():
    with pytest.raises(KernelFault, match="only 8 SGPRs"):
        attempt("gfx900", "s_mov_b32 s8, 0")


def test_a_loop_that_never_ends_exceeds_the_budget():
    with pytest.raises(BudgetExceeded, match="after 99 instructions"):
        attempt("gfx900", "again: s_cbranch_execnz again")


def test_arguments_must_match_the_metadata():
    pointer = "{.offset: 0, .size: 8, .value_kind: global_buffer}"
    metadata = f"amdhsa.kernels: [{{.symbol: k.kd, .args: [{pointer}]}}]"
    text = f"{small_kernel('gfx900', '')}\n.amdgpu_metadata\n{metadata}\n.end_amdgpu_metadata\n"
    with pytest.raises(UsageError, match="takes 1 arguments, not 0"):
        run(text)
    with pytest.raises(UsageError, match="argument 0 must be a buffer"):
        run(text, 5)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("  image_load v0, v1, s[0:7]", "5:3: error: instruction 'image_load' is not supported"),
        ("v_fmac_f32 v0, v1, v2", "'v_fmac_f32' is not supported on gfx900"),
        ("v_mov_b32 v0, v[9", "5:15: error: invalid or unsupported operand"),
        ("v_mov_b32 v0, v1 row_shr:99", "modifier 'row_shr' is not supported"),
        ("v_mov_b32 v0", "expected 2 operands, not 1"),
        ("s_mov_b32 s0, v1", "operand 2 must be a scalar register"),
        ("s_mov_b64 s[1:2], 0", "operand 1 is not aligned"),
        ("v_fma_f32 v0, v1, v2, 0x1234", "a literal does not fit"),
        (f"{LOAD} offset:4096", "'offset' is out of range"),
        ("s_branch nowhere", "5:1: error: 'nowhere' is not defined"),
        ("k:", "'k' is already defined"),
        (".rept 9", "directive '.rept' is not supported"),
        (".p2align 99", "operand of '.p2align'"),
        (".amdgpu_metadata; - [; .end_amdgpu_metadata", "not valid YAML"),
    ],
)
def test_bad_text_is_refused_with_its_place(line, message):
    with pytest.raises(CompileError) as caught:
        attempt("gfx900", line)
    assert message in str(caught.value)


def test_other_processors_are_refused_by_name():
    with pytest.raises(CompileError, match="processor 'gfx1100' is not supported"):
        parse(small_kernel("gfx1100", ""))
