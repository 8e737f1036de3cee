"""The parser and printer of LLVM text, judged by LLVM."""

import random

import pytest

from wavec.llvm.text.parser import parse_module
from wavec.llvm.text.printer import print_module
from wavec.support.diagnostics import CompileError

EVERYTHING = r"""
source_filename = "a \22quoted\22 name"
%pair = type { i32, %"odd name" }
%"odd name" = type <{ half, <2 x float> }>
@table = internal unnamed_addr addrspace(4) constant [2 x i64] [i64 -1, i64 9], align 8
@text = private constant [3 x i8] c"a\0A\00"
@second = global ptr addrspace(4) getelementptr inbounds (i8, ptr addrspace(4) @table, i32 8)
@shared = external addrspace(3) global %pair

define amdgpu_kernel void @main(ptr addrspace(1) noalias align 4 %out, i32 %0) #0 !kind !1 {
  %token = call token @llvm.experimental.convergence.entry()
  %first = tail call i32 @first(i32 noundef %0) [ "convergencectrl"(token %token) ]
  %slot = alloca [4 x float], align 4, addrspace(5)
  br label %"loop head"
"loop head":
  %i = phi i32 [ 0, %1 ], [ %next, %latch ]
  %flag = call i32 asm sideeffect "", "=v,0"(i32 %i) #1
  switch i32 %flag, label %latch [ i32 -1, label %done  i32 7, label %latch ]
latch:
  %next = add nuw nsw i32 %i, %0
  %old = atomicrmw volatile umax ptr addrspace(1) %out, i32 1 syncscope("agent") monotonic
  %pair = cmpxchg weak ptr addrspace(1) %out, i32 %old, i32 2 acq_rel acquire, align 4
  %won = extractvalue { i32, i1 } %pair, 1
  fence syncscope("workgroup") release
  br i1 %won, label %"loop head", label %done, !llvm.loop !0
done:
  %v = insertelement <2 x float> splat (float 0x7FF8000020000000), float 0x3FB99999A0000000, i32 0
  %w = shufflevector <2 x float> %v, <2 x float> poison, <2 x i32> <i32 1, i32 0>
  %less = fcmp nnan olt <2 x float> %v, %w
  %least = select <2 x i1> %less, <2 x float> %v, <2 x float> zeroinitializer
  %negated = fneg half 0xH3C00
  store <2 x float> %least, ptr addrspace(5) %slot, align 8
  %seen = load atomic i32, ptr addrspace(3) @shared seq_cst, align 4
  ret void
}
declare token @llvm.experimental.convergence.entry()
declare i32 @first(i32) convergent memory(none)
attributes #0 = { convergent "amdgpu-flat-work-group-size"="64,64" }
attributes #1 = { nounwind }
!names = !{!1}
!0 = distinct !{!0, !{!"llvm.loop.unroll.disable"}}
!1 = !{null, i32 3, double -0.0, ptr @main}
"""


def test_llvm_reads_the_same_module_from_what_is_printed(tool):
    printed = print_module(parse_module(EVERYTHING))
    assert tool("opt")("-S", input=printed) == tool("opt")("-S", input=EVERYTHING)


def test_typed_pointers_are_kept():
    text = "define void @f(float addrspace(3)**) {\n  br label %2\n\n; <label>:2"
    printed = print_module(parse_module(text + "\n  ret void\n}"))
    assert printed.startswith(text)


def test_names_that_clash_are_printed_apart():
    module = parse_module("define i32 @f(i32 %a, i32 %a.1) { %b = add i32 %a, 1  ret i32 %b }")
    module.functions[0].blocks[0].instructions[0].name = "a"
    assert "%a.2 = add i32 %a, 1\n  ret i32 %a.2" in print_module(module)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("define i32 @f() {\n  ret i32 %x\n}", "2:11: error: use of undefined value '%x'"),
        ("define i32 @f(i8 %x) {\n  ret i32 %x\n}", "2:11: error: the value has type i8, not i32"),
        (
            "define void @f() {\n  invoke void @f()\n}",
            "2:3: error: the instruction 'invoke' is not",
        ),
        (
            "define void @f(i8 %x) {\n  %y = fadd i8 %x, %x",
            "2:8: error: invalid operands for 'fadd'",
        ),
        ("%a = type { %b }\n%b = type { [1 x %a] }", "1:1: error: the type contains itself"),
        ("@g = global [2 x i8] [i8 1]", "1:22: error: wrong number of elements"),
        ("@g = global " + "[1 x " * 1000, "nested more than 256 deep"),
        ("float4 main() {}", "1:1: error: expected a definition"),
    ],
    ids=lambda text: text[-24:],
)
def test_errors_are_located(text, message, deep_stack):
    with pytest.raises(CompileError) as raised:
        parse_module(text, "a.ll")
    assert message in str(raised.value)


def test_random_edits_are_accepted_or_refused_cleanly():
    choose = random.Random(1)
    words = EVERYTHING.replace(",", " ,").replace("\n", " \n ").split(" ")
    refused = 0
    for _ in range(300):
        edited = list(words)
        edited[choose.randrange(len(words))] = choose.choice([*words, ""])
        try:
            print_module(parse_module(" ".join(edited)))
        except CompileError:
            refused += 1
    assert refused > 150
