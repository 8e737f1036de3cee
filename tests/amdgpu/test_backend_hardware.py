"""What hardware and LLVM's tools demand of a kernel, but a run on the emulator does not show."""

import math
import os
import struct
from itertools import groupby

import numpy as np
import pytest
from amdgpu_tools import (
    GFX900,
    GFX1010,
    GFX1030,
    TARGETS,
    TRIPLE,
    assemble,
    compile_opencl,
    every_target,
    flags,
    kernel_source,
    parse,
)
from backend_tools import agree, compiled, emulated, instruction_names, wir

from wavec.amdgpu import far_branches
from wavec.amdgpu.isa.layout import lay_out
from wavec.amdgpu.isa.model import Constant, Instruction, Label, Program, Register, Symbol
from wavec.amdgpu.isa.printer import format_program
from wavec.amdgpu.isa.rules import make
from wavec.run.emulator import arithmetic
from wavec.run.emulator.decoding import decode
from wavec.support.diagnostics import CompileError


def kernel(body, declarations="", threads=32):
    return wir(f"""module compute @main group_size=({threads}, 1, 1)
    storage @Data: raw writable binding=(0, 0) register=(0, 0)
    input @id: u32 builtin=local_index
    {declarations}
    function @main() {{
      %t: i32 = load @id
      {body}
      return
    }}""")


def decoded(program):
    return [decode(item, program.target) for item in program.code if isinstance(item, Instruction)]


@every_target
def test_a_store_waits_for_a_scalar_load_that_it_could_overtake(target):
    module = kernel("%old: i32 = load @Data[0]\nstore @Data[0], 1\nstore @Data[4], %old")
    names = instruction_names(compiled(module, target))
    assert "s_waitcnt" in names[names.index("s_load_dword") : names.index("global_store_dword")]


def test_gfx900_has_no_access_under_way_at_a_barrier():
    text = format_program(compiled(kernel("store @Data[0], %t\nbarrier", threads=128), GFX900))
    assert "s_waitcnt vmcnt(0) lgkmcnt(0)\n\ts_barrier" in text


def unreplayable(program):
    """The runs of memory instructions that overwrite what they read."""

    def unit(each):
        is_clause = each.opcode.format == "SMEM" or (each.is_vmem and program.target.is_gfx9)
        return is_clause and 1 + each.is_vmem

    runs = [list(run) for kind, run in groupby(decoded(program), unit) if kind]
    return [
        [each.name for each in run]
        for run in runs
        if len(run) > 1 and any(a.writes & b.reads for a in run for b in run)
    ]


@pytest.mark.parametrize("target", [GFX900, GFX1010], ids=lambda target: target.processor)
def test_memory_instructions_can_be_replayed_as_llc_s_can(target):
    assert unreplayable(parse(compile_opencl(kernel_source("features.cl"), target))) == []
    body = """%at: i32 = shl %t, 4
        %a: i32 = load @Data[%at]
        %b: i32 = load @More[%at]
        %c: i32 = load @More[0]
        store @Data[0], %a, %b, %c"""
    module = kernel(body, "storage @More: raw binding=(0, 1) register=(0, 1)")
    program = compiled(module, target)
    assert unreplayable(program) == []
    assert not any(d.writes & d.reads for d in decoded(program) if d.opcode.format == "SMEM")


def test_the_first_half_of_a_wave_of_64_overwrites_no_scalar_that_the_second_reads():
    body = """%x: i32 = load @Data[0]
        %y: i32 = load @Data[4]
        %low: bool = ult %t, %x
        %high: bool = ult %y, %t
        %both: bool = and %low, %high
        %r: i32 = zext %both
        store @Data[8], %r"""
    tests = [d for d in decoded(compiled(kernel(body), TARGETS[-1])) if d.name.startswith("v_cmp")]
    assert [each.writes & each.reads for each in tests] == [set(), set()]


@pytest.mark.parametrize("error", [-1, 0, 1])
@pytest.mark.parametrize("real", [np.float32, np.float64])
def test_a_precise_root_corrects_the_hardware_s_estimate(monkeypatch, real, error):
    """An instruction may be off by one place of a single, at either width."""
    limits, size = np.finfo(real), np.dtype(real).itemsize

    def estimate(x):
        root = np.sqrt(x).astype(real)
        shifted = root.view(f"i{size}") + error * (1 << limits.nmant - 23)
        return np.where(np.isfinite(root) & (root != 0), shifted.view(real), root).astype(float)

    monkeypatch.setitem(arithmetic._ANY_WIDTH, "sqrt", estimate)
    hard = [0.0, -0.0, math.inf, -1.0, limits.smallest_subnormal, 3 * limits.tiny, limits.max / 2]
    values = np.array([*hard, -math.inf, *np.random.default_rng(0).random(24) * 9], real)
    body = f"""%at: i32 = mul %t, {size}
        %x: f{8 * size} = load @Data[%at]
        %root: f{8 * size} = sqrt %x precise
        store @Data[%at], %root"""
    found = emulated(compiled(kernel(body), GFX1030), Data=values.tobytes())["Data"]
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(np.frombuffer(found, real), np.sqrt(values))


@pytest.mark.parametrize(
    ("operation", "x", "kept", "flushed"),
    [
        ("fmul %x, 0.5", 2.0**-126, 2.0**-127, 0.0),
        ("log2 %x precise", 2.0**-140, -140.0, -math.inf),
        ("exp2 %x precise", -140.0, 2.0**-140, 0.0),
        ("sqrt %x precise", 2.0**-140, 2.0**-70, 0.0),
        ("fdiv %x, 3.0 precise", 1e-30, *[np.float32(1e-30) / np.float32(3)] * 2),
    ],
)
def test_denormals_are_kept_or_flushed(operation, x, kept, flushed):
    body = f"%x: f32 = load @Data[0]\n%r: f32 = {operation}\nstore @Data[0], %r"
    for flushes, expected in ((False, kept), (True, flushed)):
        program = compiled(kernel(body, threads=1), GFX900, flushes_denormals=flushes)
        assert emulated(program, Data=struct.pack("<f", x))["Data"] == struct.pack("<f", expected)


@every_target
def test_the_metadata_counts_the_reserved_registers_as_llc_s_does(cli, tool, tmp_path, target):
    source = tmp_path / "k.ll"
    source.write_text("""define amdgpu_kernel void @k(ptr addrspace(1) %p) {
      %x = load volatile i64, ptr addrspace(1) %p
      %y = add i64 %x, 1
      store i64 %y, ptr addrspace(1) %p
      ret void
    }""")
    theirs = tool("llc")(f"-mtriple={TRIPLE}", *flags(target), source, "-o", "-")
    programs = [parse(text) for text in (cli("llc", *flags(target), source, "-o", "-").out, theirs)]
    ours, expected = (
        each.kernel_metadata("k")[".sgpr_count"] - each.kernels["k"]["next_free_sgpr"]
        for each in programs
    )
    assert ours == expected


def test_any_name_of_an_argument_survives_llvm_mc(tool, tmp_path):
    names = ["n", "Y", "off", "nan", "1", "0x1", 'a"; b\\', "é\n", ".end_amdgpu_metadata", "a: #b"]
    buffers = [f"storage @B{n}: raw binding=(1, {n}) register=(1, {n})" for n in range(len(names))]
    module = kernel("", "\n".join(buffers))
    for variable, name in zip(module.variables[2:], names, strict=True):
        variable.name = name
    text = format_program(compiled(module, GFX1030))
    assert [row[".name"] for row in parse(text).kernel_metadata("main")[".args"][1:]] == names
    assemble(text, GFX1030, "-filetype=obj", "-o", tmp_path / "k.o")
    note = (tmp_path / "k.o").read_bytes()
    for name in map(str.encode, names):
        assert b".name" + bytes([0xA0 + len(name)]) + name in note  # as a MessagePack string


def test_a_kernel_that_cannot_be_named_or_launched_is_refused():
    with pytest.raises(CompileError, match="a group of 2048 threads is not supported"):
        compiled(kernel("", threads=2048), GFX1030)
    module = kernel("")
    module.entry.name = 'k":\ns_trap 2'
    with pytest.raises(CompileError, match="the kernel name"):
        compiled(module, GFX1030)


def long_loop(steps):
    """Each step has two constants of its own, which no register should have to hold."""
    chain = "\n".join(
        f"%m{n}: i32 = xor %v{n}, {1000 + n}\n%v{n + 1}: i32 = add %m{n}, {3000 + n}"
        for n in range(steps)
    )
    return kernel(
        f"""%at: i32 = shl %t, 2
        %last: i32 = loop ^again (%v0: i32 = %t, %i: i32 = 0) {{
          %done: bool = ult %t, %i
          if %done {{ exit ^again %v0 }}
          {chain}
          %next: i32 = add %i, 1
          continue %v{steps}, %next
        }}
        store @Data[%at], %last""",
        threads=3,
    )


def test_a_loop_of_many_constants_does_not_fill_the_registers():
    assert "v_writelane_b32" not in instruction_names(compiled(long_loop(300), GFX1030))


@every_target
def test_branches_hop_both_ways_through_islands(target, monkeypatch):
    monkeypatch.setattr(far_branches, "STRETCH", 10)
    text = format_program(agree(long_loop(30), target, Data=bytes(12)))
    assert text.count("s_branch .Lmain.past.") >= 2
    assemble(text, target, "-filetype=null")


def test_llvm_assembles_a_branch_that_its_field_could_not_hold():
    back = make(GFX1030, "s_cbranch_scc0", Symbol("top"))
    filler = [make(GFX1030, "s_mov_b32", Register(0), Constant(1000))] * 20_000
    program = Program(GFX1030)
    program.code += far_branches.bridge_far_branches([Label("top"), *filler, back], GFX1030, ".L")
    assert len(lay_out(program).code) > 1 << 17
    assemble(format_program(program), GFX1030, "-filetype=obj", "-o", os.devnull)
