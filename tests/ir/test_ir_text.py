"""The text form round-trips, and bad text or bad IR gets a located error."""

import contextlib
import random
from pathlib import Path

import pytest

from wavec.driver.runtime import deep_recursion
from wavec.ir.text.parser import parse_module
from wavec.ir.text.printer import print_module
from wavec.support.diagnostics import CompileError
from wavec.support.source import Source

EVERYTHING = Path(__file__).with_name("everything.wir").read_text()
PRELUDE = """wir 1
storage @out: array<u32x2 stride=8> writable
storage @in: raw
image @images: image<2d, f32, 4> shape=(4)
image @image: image<2d, f32, 4>
function @main(%x: i32, %c: bool) {
"""


def parse(text):
    with deep_recursion:
        return parse_module(Source("test.wir", text))


def test_everything_round_trips():
    assert print_module(parse(EVERYTHING)) == EVERYTHING


def test_the_documented_example_is_valid():
    page = (Path(__file__).parents[2] / "docs/ir.md").read_text()
    assert parse(page.split("```")[1]).entry.name == "main"


@pytest.mark.parametrize(
    ("statement", "complaint"),
    [
        ("%y: i32 = add %y, 1", "%y is not defined here"),
        ("%x: i32 = add 1, 1", "%x is defined twice"),
        ("%y: i32 = add %x, 1.0", "its signature is 'int: T T -> T'"),
        ("%y: i32 = add %x, 4294967296", "not a value of type i32"),
        ("%y: i32 = frobnicate %x", "expected an operation"),
        ("%y: i32 = wave_reduce %x", "is a family"),
        ("%y: i64 = trunc %x", "must narrow"),
        ("%y: ref = select %c, @in, @out", "its signature is"),
        ("%y: i32 = load @out[0]", "memory holds 'i32 i32'"),
        ("%y: i32 = load @out[0, 0, 0]", "too many indices"),
        ("%y: i32 = load @out", "a scalar or a vector"),
        ("store @in[0], 1", "read-only"),
        ("%y: i32 = image_levels @images", "needs a handle"),
        ("%y: f32 = sample @image coordinates(0.0, 0.0)", "needs a sampler"),
        ("%y: f32 = image_load @image coordinates(0)", "needs 2 of i32 as its 'coordinates'"),
        ("%y: f32 = image_load @image coordinates(0, 0)", "gives 4 values"),
        ("exit ^nowhere", "no construct around this"),
        ("continue", "needs a loop"),
        ("loop { continue }", "code follows it"),
        ("block { fence }", "control goes on"),
        ("block { }", "empty region"),
        ("%y: i32 = block { exit true }", "mistypes"),
        ("switch %x { case 1 { exit } case 1 { exit } default { exit } }", "repeats a case"),
        ("call @main(%x, %c)", "recursive"),
        ("call @missing()", "no function @missing"),
        ("block { " * 600, "nests deeper"),
    ],
    ids=lambda text: text[:30],
)
def test_a_fault_is_located(statement, complaint):
    with pytest.raises(CompileError) as caught:
        parse(f"{PRELUDE}  {statement}\n  return\n}}\n")
    assert str(caught.value).startswith("test.wir:7:")
    assert complaint in str(caught.value)


def test_a_value_cannot_leave_its_construct():
    with pytest.raises(CompileError, match="%y is not defined here"):
        parse(PRELUDE + "block {\n %y: i32 = add %x, 1\n exit\n}\n %z: i32 = add %y, 1\n return }")


def test_a_shader_model_must_fit_a_container():
    with pytest.raises(CompileError, match=r"no shader model 4294967292\.0"):
        parse("wir 1\nmodule compute @f shader_model=(4294967292, 0)\nfunction @f() { return }")


def test_a_multisampled_image_cannot_be_filtered():
    with pytest.raises(CompileError, match="cannot filter this kind of image"):
        parse("""wir 1
            image @t: image<2d, f32, 4 multisampled combined>
            function @f() {
              %r: f32, %g: f32, %b: f32, %a: f32 = sample @t coordinates(0.5, 0.5)
              return
            }""")


def test_a_later_version_is_refused():
    with pytest.raises(CompileError, match="reads version 1"):
        parse("wir 2\n")


def test_damaged_text_never_crashes():
    words = EVERYTHING.replace("\n", " \n ").split(" ")
    rng = random.Random(1)
    refused = 300
    for _ in range(refused):
        damaged = list(words)
        damaged[rng.randrange(len(words))] = rng.choice(words)
        with contextlib.suppress(CompileError):
            text = print_module(parse(" ".join(damaged)))
            assert print_module(parse(text)) == text
            refused -= 1
    assert 0 < refused < 300
