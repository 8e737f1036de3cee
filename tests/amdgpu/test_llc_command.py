"""`wavec llc`, the `.s` and `.hsaco` formats, and running and checking assembly."""

import re

import numpy as np
import pytest
from amdgpu_tools import GFX900, GFX1030, TRIPLE, assemble, every_target, flags, parse, run

SCALARS = """
define amdgpu_kernel void @k(i32 %n, ptr addrspace(1) %out, i16 %h, <2 x i32> %pair, i1 %b) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %wide = zext i16 %h to i32
  %second = extractelement <2 x i32> %pair, i32 1
  %chosen = select i1 %b, i32 %wide, i32 %second
  %scaled = mul i32 %n, %t
  %v = add i32 %scaled, %chosen
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %p
  ret void
}
"""
COUNTING_LOOP = """
define amdgpu_kernel void @k(ptr addrspace(1) %data) "amdgpu-flat-work-group-size"="64,64" {
entry:
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %data, i32 %t
  %x = load i32, ptr addrspace(1) %p
  %limit = and i32 %x, 3
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %t)
  %next = add i32 %i, 1
  %more = icmp ult i32 %i, %limit
  br i1 %more, label %loop, label %done
done:
  store i32 %first, ptr addrspace(1) %p
  ret void
}
"""
# Lanes 0 to 2 are inactive, so they count as 100 in a sum of each lane and the one below.
WHOLE_WAVE = """
define amdgpu_kernel void @k(ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="8,8" {
entry:
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %in = icmp ugt i32 %t, 2
  br i1 %in, label %some, label %done
some:
  %all = call i32 @llvm.amdgcn.set.inactive.i32(i32 %t, i32 100)
  %below = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %all, i32 273, i32 15, i32 15, i1 false)
  %sum = add i32 %all, %below
  %v = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %sum)
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %p
  br label %done
done:
  ret void
}
"""


@pytest.fixture
def llc(cli, tmp_path):
    def compile_text(text, *more):
        (tmp_path / "k.ll").write_text(text)
        return cli("llc", tmp_path / "k.ll", "-verify-machineinstrs", "-o", "-", *more)

    return compile_text


@every_target
def test_arguments_lie_where_llc_puts_them(llc, tool, target):
    ours, theirs = (
        llc(SCALARS, *flags(target)).out,
        tool("llc")(f"-mtriple={TRIPLE}", *flags(target), input=SCALARS),
    )
    assemble(ours, target)
    layouts = [
        [(a[".offset"], a[".size"]) for a in parse(text).kernel_metadata("k")[".args"][:5]]
        for text in (ours, theirs)
    ]
    assert layouts[0] == layouts[1]
    for flag, added in ((1, 7), (0, 9)):
        pair = np.array([8, 9], np.uint32).tobytes()
        (out,) = run(ours, 3, np.zeros(4, np.uint32), 7, pair, flag, group_size=(4, 1, 1))
        assert out.tolist() == [3 * t + added for t in range(4)]


def test_a_kernel_of_no_stated_size_takes_groups_of_any_shape(llc):
    text = SCALARS.replace("id.x", "id.y")
    (out,) = run(llc(text).out, 1, np.zeros(40, np.uint32), 0, bytes(8), 0, group_size=(4, 40, 1))
    assert out.tolist() == list(range(40))


@every_target
def test_whole_wave_intrinsics_see_inactive_lanes(llc, target):
    (out,) = run(llc(WHOLE_WAVE, *flags(target)).out, np.zeros(8, np.uint32))
    assert out.tolist() == [0, 0, 0, 103, 7, 9, 11, 13]


def test_a_shader_takes_its_arguments_in_registers(llc):
    text = """define amdgpu_cs void @s(i32 inreg %n, ptr addrspace(1) inreg %in, i32 %x,
                                       ptr addrspace(1) %out) {
      %loaded = load i32, ptr addrspace(1) %in
      %part = add i32 %loaded, %n
      %v = mul i32 %part, %x
      store i32 %v, ptr addrspace(1) %out
      ret void
    }"""
    code = llc(text, "-mcpu=gfx900").out
    assemble(code, GFX900)
    assert ".amdhsa_kernel" not in code
    setup = """s_mov_b32 s0, 5; s_mov_b32 s1, s4; s_mov_b32 s2, s5
        v_lshl_add_u32 v1, v0, 2, s6; v_mov_b32 v2, s7"""
    assert call_shader(code, setup, [2], [0] * 4) == [0, 7, 14, 21]


def call_shader(code, setup, *buffers):
    """Run `@s` in four lanes. `setup` finds two addresses in s[4:7]. Gives the second buffer."""
    caller = f""".text
        k: s_load_dwordx4 s[4:7], s[0:1], 0
        s_waitcnt lgkmcnt(0)
        {setup}
        s_branch s
        .amdhsa_kernel k
        .amdhsa_user_sgpr_kernarg_segment_ptr 1
        .amdhsa_next_free_vgpr 8
        .amdhsa_next_free_sgpr 16
        .end_amdhsa_kernel"""
    arrays = [np.array(words, np.uint32) for words in buffers]
    return run(code + caller.replace("; ", "\n"), *arrays, group_size=(4, 1, 1))[1].tolist()


@pytest.mark.parametrize(("type", "stem"), [("<4 x i32>", "raw"), ("ptr addrspace(8)", "raw.ptr")])
def test_a_buffer_resource_checks_its_bounds(llc, type, stem):
    name, rest = f"@llvm.amdgcn.{stem}.buffer", f"{type} %buffer, i32 %at, i32 0, i32 0"
    text = f"""define amdgpu_cs void @s({type} inreg %buffer, i32 %t) {{
      %at = shl i32 %t, 2
      %old = call i32 {name}.atomic.sub.i32(i32 1, {rest})
      %new = call i32 {name}.load.i32({rest})
      %v = mul i32 %old, %new
      call void {name}.store.i32(i32 %v, {rest})
      ret void
    }}"""
    setup = "s_mov_b64 s[0:1], s[6:7]; s_mov_b32 s2, 12; s_mov_b32 s3, 0x27fac"
    assert call_shader(llc(text, "-mcpu=gfx900").out, setup, [0], [3, 4, 5, 6]) == [6, 12, 20, 6]


@pytest.mark.parametrize("place", ["inreg", ""], ids=["uniform", "per lane"])
def test_an_offset_from_a_pointer_may_be_negative(llc, place):
    text = f"""define amdgpu_cs void @s(ptr addrspace(1) inreg %in, i32 inreg %n, i32 %t,
                                        ptr addrspace(1) {place} %out) {{
      %p = getelementptr i32, ptr addrspace(1) %in, i32 %n
      %q = getelementptr i32, ptr addrspace(1) %in, i32 -1
      %a = load i32, ptr addrspace(1) %p
      %b = load i32, ptr addrspace(1) %q
      %sum = add i32 %a, %b
      %v = add i32 %sum, %t
      %back = sub i32 -1, %t
      %r = getelementptr i32, ptr addrspace(1) %out, i32 %back
      store i32 %v, ptr addrspace(1) %r
      ret void
    }}"""
    setup = """s_add_u32 s0, s4, 12; s_mov_b32 s1, s5; s_mov_b32 s2, -3
        s_add_u32 s3, s6, 16; s_mov_b32 s4, s7; v_mov_b32 v1, s3; v_mov_b32 v2, s4"""
    assert call_shader(llc(text).out, setup, [100, 0, 20], [0] * 4) == [123, 122, 121, 120]


def test_an_access_through_an_undefined_pointer_compiles(llc):
    code = llc(SCALARS.replace("ptr addrspace(1) %p", "ptr addrspace(1) poison")).out
    assert "s_endpgm" in assemble(code, GFX1030)


def test_stop_after_shows_the_pseudos_and_then_their_arithmetic(llc):
    assert re.search(r"exec_lo = p_keep exec_lo, %s\d+", llc(COUNTING_LOOP, "-stop-after=isel").out)
    lowered = llc(COUNTING_LOOP, "-stop-after=lower-masks").out
    assert "p_keep" not in lowered
    assert re.search(r"exec_lo = s_and(n2)?_b32 exec_lo", lowered)


@pytest.mark.parametrize(
    ("text", "flag", "status", "message"),
    [
        (SCALARS, "-mcpu=gfx1100", 2, "processor 'gfx1100' is not supported"),
        (SCALARS, "-mtriple=x86_64-linux", 2, "triple 'x86_64-linux' is not supported"),
        (SCALARS, "-mattr=+xnack", 2, "feature '+xnack' is not supported"),
        (SCALARS, "-stop-after=nothing", 2, "nothing"),
        (SCALARS.replace("amdgpu_kernel", "amdgpu_ps"), "-O2", 1, "convention 'amdgpu_ps'"),
        (SCALARS.replace("amdgpu_kernel", "amdgpu_cs"), "-O2", 1, "pass it as an argument"),
        (SCALARS.replace("addrspace(1)", "addrspace(3)"), "-O2", 1, "the argument '%out'"),
    ],
)
def test_llc_refuses_by_name(llc, text, flag, status, message):
    result = llc(text, flag)
    assert (result.status, result.out) == (status, "")
    assert message in result.err


@pytest.mark.parametrize("text", [SCALARS, COUNTING_LOOP], ids=["scalars", "loop"])
def test_check_accepts_llc_s_code(cli, tool, tmp_path, text):
    source, code = tmp_path / "k.ll", tmp_path / "k.s"
    source.write_text(text)
    code.write_text(tool("llc")(f"-mtriple={TRIPLE}", *flags(GFX1030), input=text))
    assert cli("check", source, code).status == 0


def test_a_kernel_that_never_ends_differs(cli, llc, tmp_path):
    code = tmp_path / "k.s"
    code.write_text(re.sub(r"s_and(n2)?_b32 exec_lo.*", "s_nop 0", llc(COUNTING_LOOP).out))
    assert cli("check", tmp_path / "k.ll", code).status == 1


SHADER = """
RWStructuredBuffer<uint> Out;
groupshared uint shared_words[4];
static const uint table[4] = {2, 3, 5, 7};
[numthreads(4, 1, 1)] void main(uint t : SV_GroupIndex) {
  uint local[4] = {10, 20, 30, 40};
  local[t ^ 1] = 0;
  shared_words[t] = table[t];
  GroupMemoryBarrierWithGroupSync();
  Out[t] = shared_words[3 - t] + local[t / 2];
}
"""


def test_assembly_runs_and_reports_what_it_uses(cli, tmp_path):
    source, code = tmp_path / "s.hlsl", tmp_path / "s.s"
    source.write_text(SHADER)
    assert cli("compile", source, "-o", code, "--mcpu", "gfx900").status == 0
    assert re.search(r"; \d+ VGPRs, \d+ SGPRs, 16 bytes of LDS, 16 bytes of", code.read_text())
    assert cli("run", code, "--zeros", "Out=4").out == "Out = [17  5 23 22]\n"
    result = cli("compile", code, "-o", tmp_path / "s.spv")
    assert (result.status, "not compiled" in result.err) == (2, True)


def test_a_code_object_lists_its_arguments(cli, tool, tmp_path):
    source, code = tmp_path / "s.hlsl", tmp_path / "s.hsaco"
    source.write_text(SHADER)
    assert cli("compile", source, "-o", code, "--wave-size", "64").status == 0
    notes = tool("llvm-readelf")("--notes", code)
    assert re.findall(r"\.name: +(\S+)", notes) == ["Out", "Out.size", "main"]
    assert re.search(r"\.wavefront_size: +64", notes)


def test_a_texture_is_refused_by_name(cli, tmp_path):
    source = tmp_path / "s.hlsl"
    source.write_text("RWTexture2D<float> T; [numthreads(1,1,1)] void main() { T[int2(0,0)] = 1; }")
    result = cli("compile", source, "-o", tmp_path / "s.s")
    assert (result.status, "the texture 'T' is not supported" in result.err) == (1, True)
