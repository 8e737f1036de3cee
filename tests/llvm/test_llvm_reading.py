"""What LLVM IR means to the reader: loops, memory, calls, and what is refused."""

import pytest
from llvm_kernels import kernel, read, run

from wavec.ir.editing import walk
from wavec.ir.nodes import Construct
from wavec.llvm.rewriting import rewrite_module
from wavec.llvm.text.parser import parse_module
from wavec.passes.pipelines import optimize
from wavec.support.diagnostics import CompileError

# Lanes with equal t / 2 leave together, and then count who is with them.
WATERFALL = """
  {anchor}
  %key = lshr i32 %t, 1
  br label %loop
loop:
  {heart}
  %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %key) {bundle}
  %mine = icmp eq i32 %first, %key
  br i1 %mine, label %serve, label %loop
serve:
  %r = call i32 @llvm.amdgcn.wave.reduce.add.i32(i32 1, i32 0) {bundle}
  {guard}
"""
PLAIN = {"anchor": "", "heart": "", "bundle": "", "guard": ""}


def test_an_exit_block_runs_after_its_loop():
    assert run(kernel(WATERFALL.format(**PLAIN))) == [8] * 8


def test_a_convergence_token_keeps_it_inside():
    body = WATERFALL.format(
        anchor="%outer = call token @llvm.experimental.convergence.entry()",
        heart="%inner = call token @llvm.experimental.convergence.loop()"
        ' [ "convergencectrl"(token %outer) ]',
        bundle='[ "convergencectrl"(token %inner) ]',
        guard="",
    )
    tokens = (
        "declare token @llvm.experimental.convergence.entry()\n"
        "declare token @llvm.experimental.convergence.loop()"
    )
    assert run(kernel(body, tokens)) == [2] * 8


def test_a_guard_keeps_it_inside_and_is_then_dropped():
    guard = """%hidden = call i32 asm sideeffect "", "=r,0"(i32 1)
  %never = icmp eq i32 %hidden, 0
  br i1 %never, label %loop, label %done
done:"""
    text = kernel(WATERFALL.format(**{**PLAIN, "guard": guard}))
    assert run(text) == [2] * 8
    assert [op.info.name for op in walk(read(text).entry.body)].count("continue") == 1


WHOLE_WAVE = """
declare i32 @llvm.amdgcn.set.inactive.i32(i32, i32)
declare i32 @llvm.amdgcn.update.dpp.i32(i32, i32, i32, i32, i32, i1)
declare i32 @llvm.amdgcn.strict.wwm.i32(i32)
"""


def in_odd_lanes(code):
    return f"""
  %odd = trunc i32 %t to i1
  br i1 %odd, label %some, label %all
some:
{code}
  br label %all
all:
  %r = phi i32 [ 0, %entry ], [ %v, %some ]"""


def shifted(name, source, count):
    operands = f"i32 0, i32 {source}, i32 {0x110 + count}, i32 15, i32 15, i1 false"
    return f"  {name} = call i32 @llvm.amdgcn.update.dpp.i32({operands})\n"


def test_a_whole_wave_scan_goes_through_inactive_lanes():
    code = "  %s0 = call i32 @llvm.amdgcn.set.inactive.i32(i32 %t, i32 100)\n"
    for step in range(3):
        code += shifted(f"%m{step}", f"%s{step}", 1 << step)
        code += f"  %s{step + 1} = add i32 %s{step}, %m{step}\n"
    code += "  %v = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %s3)"
    assert run(kernel(in_odd_lanes(code), WHOLE_WAVE)) == [0, 101, 0, 204, 0, 309, 0, 416]


def test_otherwise_an_inactive_lane_gives_the_old_value():
    code = shifted("%a", "%t", 1) + shifted("%b", "%t", 2) + "  %v = add i32 %a, %b"
    assert run(kernel(in_odd_lanes(code), WHOLE_WAVE)) == [0, 0, 0, 1, 0, 3, 0, 5]


def whole(value):
    return f"  %v = call i32 @llvm.amdgcn.strict.wwm.i32(i32 {value})"


LANE = "  %lane = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)\n"
SET = "  %set = call i32 @llvm.amdgcn.set.inactive.i32(i32 %t, i32 100)\n"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (LANE + shifted("%m", "%lane", 1) + whole("%m"), [0, 2, 4, 6]),
        (
            LANE + SET.replace("100", "%lane") + shifted("%m", "%set", 1) + whole("%m"),
            [0, 2, 4, 6],
        ),
        (
            SET + shifted("%m", "%set", 1) + "%s = add i32 %m, %t\n" + whole("%s"),
            [101, 103, 105, 107],
        ),
        (SET + shifted("%v", "%set", 1), [0, 0, 0, 0]),
        ("%v = call i32 @llvm.amdgcn.ds.bpermute(i32 8, i32 7)", [0, 0, 0, 0]),
        ("%m = call i32 @llvm.amdgcn.ds.bpermute(i32 8, i32 7)\n" + whole("%m"), [7, 7, 7, 7]),
    ],
    ids=["lane numbers", "varying filler", "own value", "no wwm", "permute", "whole permute"],
)  # fmt: skip
def test_inactive_lanes_take_part_exactly_under_wwm(code, expected):
    assert run(kernel(in_odd_lanes(code), WHOLE_WAVE))[1::2] == expected


@pytest.mark.parametrize(
    ("before", "code", "complaint"),
    [
        ("", shifted("%m", "%t", 1), "'workitem.id.x' of other lanes without set.inactive"),
        ("", SET + "%s = add i32 %set, %t\n" + shifted("%m", "%s", 1), "without set.inactive"),
        (SET, shifted("%m", "%set", 1), "'set.inactive' in another block"),
        ("", "%m = call i32 @llvm.amdgcn.ballot.i32(i1 true)\n", "'ballot' is not"),
        ("", SET + "%m = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %set)\n", "'readfirstlane'"),
    ],
)
def test_what_needs_inactive_lanes_to_run_is_refused(before, code, complaint):
    with pytest.raises(CompileError, match=f"under strict.wwm, .*{complaint}"):
        read(kernel(before + in_odd_lanes(code + whole("%m")), WHOLE_WAVE))


def test_unreachable_blocks_are_dropped_unread():
    body = """
  br label %end
dead:
  %x = add i32 %x, 1
  br i1 true, label %dead, label %end
end:
  %r = phi i32 [ %t, %entry ], [ %x, %dead ]"""
    assert run(kernel(body)) == list(range(8))


def depth_of(construct):
    inner = [op for region in construct.regions for op in region.ops if isinstance(op, Construct)]
    return 1 + max(map(depth_of, inner), default=0)


def test_a_long_chain_stays_shallow():
    count = 1500
    body = "  br label %test0\n"
    for i in range(count):
        body += f"test{i}:\n  %is{i} = icmp eq i32 %t, {i}\n"
        body += f"  br i1 %is{i}, label %arm{i}, label %test{i + 1}\narm{i}:\n  br label %end\n"
    incoming = "".join(f", [ {3 * i}, %arm{i} ]" for i in range(count))
    body += f"test{count}:\n  br label %end\nend:\n  %r = phi i32 [ 0, %test{count} ]{incoming}"
    assert depth_of(read(kernel(body)).entry.body) < 10
    assert run(kernel(body)) == [3 * t for t in range(8)]


def test_memory_of_mixed_types_through_a_call_and_a_pointer_phi():
    rest = """
@table = addrspace(4) constant { i16, i16, [2 x float] }
  { i16 1, i16 2, [2 x float] [float 3.0, float 4.0] }
declare void @llvm.memcpy.p5.p4.i32(ptr addrspace(5), ptr addrspace(4), i32, i1)
declare void @llvm.lifetime.start.p5(ptr addrspace(5))
define { i32, <2 x i16> } @sum(ptr addrspace(5) %words) {
entry:
  %halves = load <2 x i16>, ptr addrspace(5) %words
  %end = getelementptr i32, ptr addrspace(5) %words, i32 2
  br label %loop
loop:
  %at = phi ptr addrspace(5) [ %words, %entry ], [ %next, %loop ]
  %total = phi float [ 0.0, %entry ], [ %more, %loop ]
  %next = getelementptr i8, ptr addrspace(5) %at, i64 4
  %value = load float, ptr addrspace(5) %next
  %more = fadd float %total, %value
  %again = icmp ne ptr addrspace(5) %next, %end
  br i1 %again, label %loop, label %done
done:
  %whole = fptoui float %more to i32
  %one = insertvalue { i32, <2 x i16> } poison, i32 %whole, 0
  %both = insertvalue { i32, <2 x i16> } %one, <2 x i16> %halves, 1
  ret { i32, <2 x i16> } %both
}"""
    body = """
  %copy = alloca [3 x i32], addrspace(5)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %copy)
  call void @llvm.memcpy.p5.p4.i32(ptr addrspace(5) %copy, ptr addrspace(4) @table, i32 12, i1 0)
  %pair = call { i32, <2 x i16> } @sum(ptr addrspace(5) %copy)
  %total = extractvalue { i32, <2 x i16> } %pair, 0
  %halves = extractvalue { i32, <2 x i16> } %pair, 1
  %swapped = shufflevector <2 x i16> %halves, <2 x i16> poison, <2 x i32> <i32 1, i32 0>
  %word = bitcast <2 x i16> %swapped to i32
  %r = add i32 %word, %total"""
    assert run(kernel(body, rest)) == [0x10002 + 7] * 8


def test_a_pointer_may_lead_into_one_of_several_variables():
    tables = (
        "@a = addrspace(4) constant i32 10\n@b = addrspace(4) constant [2 x i32] [i32 1, i32 2]"
    )
    body = """
  %odd = trunc i32 %t to i1
  %low = icmp ult i32 %t, 4
  %second = getelementptr i32, ptr addrspace(4) @b, i32 1
  %either = select i1 %odd, ptr addrspace(4) @a, ptr addrspace(4) %second
  br i1 %low, label %other, label %join
other:
  br label %join
join:
  %any = phi ptr addrspace(4) [ @b, %other ], [ %either, %entry ]
  %r = load i32, ptr addrspace(4) %any"""
    assert run(kernel(body, tables)) == [1, 1, 1, 1, 2, 10, 2, 10]


@pytest.mark.parametrize(
    "merge",
    [
        "%p = select i1 false, ptr addrspace(4) poison, ptr addrspace(4) @a",
        "br i1 false, label %j, label %k\nk:\nbr label %j\n"
        "j:\n%p = phi ptr addrspace(4) [ poison, %entry ], [ @a, %k ]",
    ],
    ids=["select", "phi"],
)
def test_a_pointer_may_be_merged_with_poison(merge):
    body = merge + "\n%r = load i32, ptr addrspace(4) %p"
    assert run(kernel(body, "@a = addrspace(4) constant i32 10")) == [10] * 8


def test_a_pointer_before_its_variable_compares_lower():
    body = """
  %before = getelementptr i32, ptr addrspace(1) %out, i64 -2
  %at = getelementptr i32, ptr addrspace(1) %before, i32 %t
  %lower = icmp ult ptr addrspace(1) %at, %out
  %r = zext i1 %lower to i32"""
    assert run(kernel(body)) == [1, 1, 0, 0, 0, 0, 0, 0]


@pytest.mark.parametrize(
    "access",
    [
        "%r = load i32, ptr addrspace(4) %at, align 1",
        """%copy = alloca i32, addrspace(5)
        call void @llvm.memcpy.p5.p4.i32(ptr addrspace(5) align 4 %copy, ptr addrspace(4) %at,
            i32 4, i1 false)
        %r = load i32, ptr addrspace(5) %copy""",
    ],
    ids=["load", "memcpy"],
)
def test_an_access_may_start_between_a_variables_elements(access):
    table = "@a = addrspace(4) constant [3 x i32] [i32 50462976, i32 117835012, i32 185207048]"
    body = "%at = getelementptr i8, ptr addrspace(4) @a, i32 %t\n" + access
    assert run(kernel(body, table)) == [0x03020100 + 0x01010101 * t for t in range(8)]


def test_an_index_of_an_odd_width_is_signed():
    body = """
  %index = trunc i32 %t to i3
  %middle = getelementptr i8, ptr addrspace(4) @a, i32 4
  %at = getelementptr i8, ptr addrspace(4) %middle, i3 %index
  %byte = load i8, ptr addrspace(4) %at
  %r = zext i8 %byte to i32"""
    assert (
        bytes(run(kernel(body, '@a = addrspace(4) constant [8 x i8] c"abcdefgh"'))) == b"efghabcd"
    )


def test_typed_pointers():
    text = """
define amdgpu_cs void @main(i32 addrspace(1)* inreg %out) "amdgpu-flat-work-group-size"="1,1" {
  %cell = alloca float
  store float 1.0, float* %cell
  %bits = bitcast float* %cell to i32*
  %word = load i32, i32* %bits
  store i32 %word, i32 addrspace(1)* %out
  ret void
}"""
    assert run(text)[0] == 0x3F800000


INTEGERS = ["0", "1", "-1", "7", "-2147483648", "2147483647", "305419896"]
FLOATS = ["0.0", "-0.0", "2.5", "-0.5", "1.0e10", "0x7FF0000000000000", "0x7FF8000000000000"]


def call(name, result, *operands):
    """A declaration, and a call whose result is `%v`."""
    types = ", ".join(operand.split()[0] for operand in operands)
    return f"declare {result} @llvm.{name}({types})", (
        f"%v = call {result} @llvm.{name}({', '.join(operands)})"
    )


def computations():
    """Declarations and code from `{a}` and `{b}` to `%r`, with the operands to try."""
    word = "%r = add i32 %v, 0"
    for name in ("umax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat", "scmp.i32", "ucmp.i32"):
        declaration, code = call(f"{name}.i32", "i32", "i32 {a}", "i32 {b}")
        yield declaration, f"{code}\n{word}", INTEGERS
    for name, operands in [
        ("ctlz", ["i1 false"]), ("cttz", ["i1 false"]), ("abs", ["i1 false"]), ("ctpop", []),
        ("bswap", []), ("bitreverse", []), ("fshl", ["i32 99", "i32 {b}"]),
        ("fshr", ["i32 99", "i32 {b}"]),
    ]:  # fmt: skip
        declaration, code = call(f"{name}.i32", "i32", "i32 {a}", *operands)
        yield declaration, f"{code}\n{word}", INTEGERS
    for name in ("uadd", "usub", "umul", "sadd", "ssub", "smul"):
        pair = "{{ i32, i1 }}"
        declaration, code = call(f"{name}.with.overflow.i32", pair, "i32 {a}", "i32 {b}")
        flag = f"%o = extractvalue {pair} %v, 1\n%r = zext i1 %o to i32"
        yield declaration.format(), f"{code}\n{flag}", INTEGERS
    for bits in (1, 3, 24):
        narrow = f"%x = trunc i32 {{a}} to i{bits}\n%y = trunc i32 {{b}} to i{bits}\n"
        for opcode in ("add", "mul", "sub"):
            yield "", f"{narrow}%v = {opcode} i{bits} %x, %y\n%r = sext i{bits} %v to i32", INTEGERS
        yield "", f"{narrow}%v = icmp sgt i{bits} %x, %y\n%r = zext i1 %v to i32", INTEGERS
    for name in ("add", "mul", "umin", "umax", "smin", "smax"):
        bits = "%x = trunc i32 {a} to i2\n%bits = bitcast i2 %x to <2 x i1>\n"
        code = f"%v = call i1 @llvm.vector.reduce.{name}.v2i1(<2 x i1> %bits)"
        yield "", f"{bits}{code}\n%r = zext i1 %v to i32", ["0", "1", "2", "3"]
    for predicate in ("one", "ueq", "ogt", "uge", "ult", "ord", "uno"):
        yield "", f"%v = fcmp {predicate} float {{a}}, {{b}}\n%r = zext i1 %v to i32", FLOATS
    for name in ("fptosi.sat", "fptoui.sat"):
        declaration, code = call(f"{name}.i32.f32", "i32", "float {a}")
        yield declaration, f"{code}\n{word}", FLOATS
    for name, operands in (("round", []), ("copysign", ["float {b}"])):
        declaration, code = call(f"{name}.f32", "float", "float {a}", *operands)
        yield declaration, f"{code}\n%r = bitcast float %v to i32", FLOATS[:-1]
    for classes in (0x003, 0x0F0, 0x204, 0x108):
        declaration, code = call("is.fpclass.f32", "i1", "float {a}", f"i32 {classes}")
        yield declaration, f"{code}\n%r = zext i1 %v to i32", FLOATS


def test_instructions_and_intrinsics_give_what_llvm_folds_them_to(tool):
    declarations, functions = {}, []
    for declaration, code, operands in computations():
        declarations[declaration] = None
        for a in operands:
            for b in operands if "{b}" in code else [""]:
                text = code.format(a=a, b=b)
                functions.append(f"define i32 @f{len(functions)}() {{\n{text}\nret i32 %r\n}}")
    text = "\n".join([*declarations, *functions])
    folded = tool("opt")("-passes=instsimplify", "-S", input=text)
    ours, theirs = parse_module(text, "ours.ll"), parse_module(folded, "theirs.ll")
    rewrite_module(ours, lambda module: optimize(module, "1"))
    returned = [
        [f.blocks[-1].instructions[-1].operands[0].value for f in module.functions if f.blocks]
        for module in (ours, theirs)
    ]
    for source, got, expected in zip(functions, *returned, strict=True):
        assert got == expected, source


@pytest.mark.parametrize(
    ("body", "line", "complaint"),
    [
        (
            "br i1 true, label %a, label %b\na:\nbr label %b\nb:\nbr i1 true, label %a, label %c\n"
            "c:\n%r = add i32 0, 0",
            14,
            "irreducible control flow",
        ),
        ("%r = add i32 %r, 1", 10, "'%r' is used where its definition may not have run"),
        (
            "br i1 true, label %a, label %b\na:\n%r = add i32 0, 0\nbr label %b\nb:",
            16,
            "may not have run",
        ),
        ("br label %a\na:\n%r = phi i32 [ 0, %a ]", 12, "lacks a value"),
        ("%r = ptrtoint ptr addrspace(1) %out to i32", 10, "'ptrtoint' of a pointer"),
        ('%r = call i32 asm "v_mov_b32 $0, 1", "=v"()', 10, "inline assembly"),
        ("%r = bitcast <8 x i4> zeroinitializer to i32", 10, "a vector of i4"),
        (
            "%x = call i24 @llvm.fptosi.sat.i24.f32(float 1.0e10)\n%r = sext i24 %x to i32",
            10,
            "to an i24",
        ),
        (
            "%far = getelementptr i32, ptr addrspace(1) %out, i64 1073741824\n%r = add i32 0, 0",
            10,
            "an offset of 2 GiB or more from 'out'",
        ),
        ("%x = add i128 1, 2\n%r = trunc i128 %x to i32", 10, "the type i128"),
    ],
)
def test_what_cannot_be_read_is_refused_where_it_stands(body, line, complaint):
    with pytest.raises(CompileError) as caught:
        read(kernel(body))
    assert complaint in str(caught.value)
    assert str(caught.value).startswith(f"test.ll:{line}:")


def test_a_kernel_argument_in_a_groups_memory_is_not_taken_for_a_buffer():
    with pytest.raises(CompileError, match="'%tile' points to a group's or a lane's own memory"):
        read("define amdgpu_kernel void @k(ptr addrspace(3) %tile) { ret void }")
