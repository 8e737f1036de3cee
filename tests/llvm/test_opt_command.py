"""`wavec opt`."""

import io

import pytest

MODULE = """\
target triple = "x86_64-unknown-linux-gnu"

@count = global i32 0

declare void @observe(<2 x float>)

define internal fastcc void @bump(ptr %cell, i7 %by) {
entry:
  %wide = zext i7 %by to i32
  %old = load i32, ptr %cell
  %new = add i32 %old, %wide
  store i32 %new, ptr %cell
  ret void
}

define i32 @sum(ptr noalias %items, i32 %n, <2 x float> %pair) nounwind {
entry:
  %slot = alloca i32
  store i32 %n, ptr %slot
  call fastcc void @bump(ptr %slot, i7 3)
  call fastcc void @bump(ptr @count, i7 1)
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %total = phi i32 [ 0, %entry ], [ %total.next, %loop ]
  %at = getelementptr i32, ptr %items, i32 %i
  %item = load i32, ptr %at
  %same = add i32 %item, 0
  %share = udiv i32 %same, %n
  %total.next = add i32 %total, %share
  call void @observe(<2 x float> %pair)
  %i.next = add i32 %i, 1
  %limit = load i32, ptr %slot
  %again = icmp ult i32 %i.next, %limit
  br i1 %again, label %loop, label %done

done:
  ret i32 %total.next
}
"""


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "sum.ll"
    path.write_text(MODULE)
    return path


def test_with_no_pass_names_signatures_and_instructions_stay(cli, source, tool):
    text = cli("opt", "-S", source).out
    for kept in (
        "define internal fastcc void @bump(ptr %cell, i7 %by)",
        "define i32 @sum(ptr noalias %items, i32 %n, <2 x float> %pair)",
        "%same = add i32 %item, 0",
        "%share = udiv i32 %same, %n",
        "call fastcc void @bump(ptr @count, i7 ",
        "br i1 %again, label %loop, label %done",
    ):
        assert kept in text
    assert "asm" not in text
    opt = tool("opt")
    assert opt("-passes=lcssa", "-S", input=text) == opt("-passes=verify", "-S", input=text)


def test_both_spellings_run_the_same_passes(cli, source):
    old = cli("opt", "-instcombine", "-dce", "-S", source).out
    assert "add i32 %item, 0" not in old
    assert cli("opt", "-passes=function(instcombine,dce),verify", "-S", source).out == old


@pytest.mark.parametrize("level", ["-O2", "-passes=default<O2>"])
def test_a_level_inlines_and_keeps_every_function(level, cli, source, tool):
    text = cli("opt", level, "-S", source).out
    assert "call fastcc" not in text
    assert "alloca" not in text
    assert ", ptr @count, align 4" in text
    assert tool("opt")("-passes=verify", "-S", input=text).count("define ") == 2


def test_typed_pointers_volatile_accesses_and_outside_calls_stay(cli, tmp_path, tool):
    path = tmp_path / "old.ll"
    path.write_text("""
declare void @change(i32*)
define i32 @f([4 x i32]* %array) {
  %second = getelementptr [4 x i32], [4 x i32]* %array, i32 0, i32 1
  store volatile i32 1, i32* %second
  store volatile i32 1, i32* %second
  %before = load i32, i32* %second
  call void @change(i32* %second)
  %after = load i32, i32* %second
  %difference = sub i32 %after, %before
  ret i32 %difference
}""")
    text = cli("opt", "-O2", "-S", path).out
    assert text.count("store volatile i32 1, i32* ") == text.count("load i32, i32* ") == 2
    assert "sub i32 %after, %before" in tool("opt")("-passes=verify", "-S", input=text)


def test_standard_input_may_be_either_text(cli, source, monkeypatch):
    wir = "; a comment\nwir 1\nmodule compute @f\nfunction @f() {\n%a: i32 = add 1, 2\nreturn\n}\n"
    for text, start in ((MODULE, "target triple"), (wir, "wir 1")):
        monkeypatch.setattr("sys.stdin", io.StringIO(text))
        assert cli("opt", "-dce", "-S").out.startswith(start)


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["-passes=indvar", "-S"], "did you mean 'indvars'"),
        (["-loop-vectorize", "-S"], "unknown flag"),
        (["-dce"], "pass -S"),
    ],
)
def test_what_it_cannot_do_is_bad_usage(flags, complaint, cli, source):
    done = cli("opt", *flags, source)
    assert (done.status, done.out) == (2, "")
    assert complaint in done.err


BEFORE = """
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) {
  %fixed = getelementptr i32, ptr addrspace(1) %p, i64 -1
  store i32 1, ptr addrspace(1) %fixed
  %moving = getelementptr i8, ptr addrspace(1) %p, i32 %n
  store i8 2, ptr addrspace(1) %moving
  ret void
}"""


@pytest.mark.parametrize("command", ["opt -O2 -S", "compile --to llvm"])
def test_offsets_from_a_pointer_argument_stay_signed(command, cli, tmp_path):
    (tmp_path / "before.ll").write_text(BEFORE)
    text = cli(*command.split(), tmp_path / "before.ll").out
    assert "getelementptr i8, ptr addrspace(1) %p, i32 -4" in text
    assert "getelementptr i8, ptr addrspace(1) %p, i32 %n" in text


@pytest.mark.parametrize(
    ("body", "kept"),
    [
        ("%r = freeze i32 %x", "%r = freeze i32 %x"),
        ("%r = atomicrmw add i32* %p, i32 %x seq_cst", "fence seq_cst"),
        (
            """%b = bitcast i32* %p to i8*
            call void @llvm.memset.p0i8.i32(i8* align 2 %b, i8 1, i32 4, i1 false)
            %r = add i32 %x, 1""",
            "store i16 257",
        ),
    ],
    ids=["freeze", "ordering", "alignment"],
)
def test_the_output_promises_no_more_than_the_input(body, kept, cli, tmp_path):
    (tmp_path / "f.ll").write_text(f"define i32 @f(i32* %p, i32 %x) {{\n{body}\nret i32 %r\n}}")
    assert kept in cli("opt", "-O2", "-S", tmp_path / "f.ll").out
