"""Uniformity against the interpreter's own lanes, trip counts against counting, and warnings."""

import itertools

import pytest
from random_programs import random_module, results

from wavec.analysis.aliasing import may_clobber
from wavec.analysis.induction import Inductions
from wavec.analysis.trip_counts import most_iterations
from wavec.analysis.uniformity import Uniformity
from wavec.analysis.warnings import warn_about_divergence
from wavec.ir import ops
from wavec.ir.editing import walk
from wavec.ir.nodes import Construct, Op
from wavec.ir.ssa import SsaBuilder
from wavec.ir.text.parser import parse_module
from wavec.ir.types import BOOL, I8
from wavec.support.diagnostics import Diagnostics
from wavec.support.source import Source

PRELUDE = """wir 1
input @thread: u32 builtin=local_index
module compute @main group_size=(8, 1, 1)
input @id: u32x3 builtin=thread_id
uniform @count: u32
image @images: image<2d, f32, 4> shape=(4)
image @attachment: image<subpass, f32, 4>
storage @bytes: raw writable
function @main() {
  %t: i32 = load @thread
  %n: i32 = load @count
  %x: i32, %y: i32, %z: i32 = load @id
  %divergent: bool = ult %t, 2
  %uniform: bool = ult %n, 2
"""


def parse(body):
    return parse_module(Source("test.wir", f"{PRELUDE}{body}\n  return\n}}\n"))


def counted_loop(bound, inside=""):
    return f"""%r: i32 = loop ^each (%i: i32 = 0) {{
      %done: bool = ule {bound}, %i
      if %done {{ exit ^each %i }}
      {inside}
      %next: i32 = add %i, 1
      continue %next
    }}"""


@pytest.mark.parametrize(("bound", "after"), [("%n", False), ("%t", True)])
def test_a_counter_is_uniform_in_its_loop_but_maybe_not_after(bound, after):
    function = parse(counted_loop(bound)).entry
    loop = next(op for op in walk(function.body) if op.info is ops.LOOP)
    uniformity = Uniformity(function)
    assert not uniformity.is_divergent(loop.params[0])
    assert uniformity.is_divergent(loop.results[0]) == after == uniformity.splits(loop)


def test_a_subpass_load_differs_between_pixels():
    function = parse(
        "%r: f32, %g: f32, %b: f32, %a: f32 = image_load @attachment coordinates(0, 0)"
    ).entry
    (load,) = [op for op in walk(function.body) if op.info is ops.IMAGE_LOAD]
    assert Uniformity(function).is_divergent(load.results[0])


@pytest.mark.parametrize(
    ("offset", "overlaps"), [(-4, False), (-2, True), (0, True), (1, True), (2, False)]
)
def test_raw_accesses_overlap_even_where_offsets_wrap(offset, overlaps):
    function = parse(f"store @bytes[{offset}], 7\n store @bytes[0], 7:i16").entry
    word, half = [op for op in walk(function.body) if op.info is ops.STORE]
    assert may_clobber(word, half) == may_clobber(half, word) == overlaps


def assert_uniform(value):
    """Ops that reach `unreachable` unless the value is the same in all active lanes."""
    agrees = Op(ops.WAVE_ALL_EQUAL, BOOL, [value], None)
    return [agrees, trap_unless(agrees)]


def trap_unless(condition):
    builder = SsaBuilder([])
    frame = builder.open_if(condition)
    builder.next_arm(frame)
    builder.stop(ops.UNREACHABLE)
    builder.close(frame)
    return frame.construct


def test_values_called_uniform_are_so_when_run():
    checked = 0
    for seed in range(150):
        module = random_module(seed, calls=False)
        expected, uniformity = results(module, seed), Uniformity(module.entry)
        constructs = [op for op in walk(module.entry.body) if isinstance(op, Construct)]
        for construct in constructs:
            for region in construct.regions:
                params = [p for p in construct.params if not uniformity.is_divergent(p)]
                region.ops[:0] = [op for param in params for op in assert_uniform(param)]
        for region in [r for c in [module.entry.body, *constructs] for r in c.regions]:
            body = []
            for op in region.ops:
                merged = op.results if op in constructs and op is not region.ops[-1] else []
                uniform = [value for value in merged if not uniformity.is_divergent(value)]
                body += [op, *(check for value in uniform for check in assert_uniform(value))]
                checked += len(uniform)
            region.ops = body
        assert results(module, seed) == expected
    assert checked > 50


@pytest.mark.parametrize("compare", [ops.ULT, ops.ULE, ops.SLT, ops.SLE, ops.EQ, ops.NE], ids=str)
def test_trip_counts_agree_with_counting(compare):
    solved = 0
    edges = [0, 6, 120, 255]
    for start, bound, step, leaves, flip in itertools.product(
        edges, edges, [1, 3, -2], *["01"] * 2
    ):
        order = slice(None, None, -1 if flip == "1" else 1)
        arms = ["{ exit }", "{ exit ^each }"][:: -1 if leaves == "1" else 1]
        module = parse(f"""loop ^each (%i: i8 = {start}:i8) {{
          %test: bool = {compare.name} {", ".join(["%i", f"{bound}:i8"][order])}
          if %test {arms[0]} else {arms[1]}
          %next: i8 = add %i, {step}:i8
          continue %next
        }}""")
        tests = [compare.evaluate(I8, *[start + step * n & 255, bound][order]) for n in range(256)]
        last = tests.index(int(leaves)) if int(leaves) in tests else -1
        loop = next(op for op in walk(module.entry.body) if op.info is ops.LOOP)
        assert most_iterations(loop, 10) == (last + 1 if last < 10 else 0)
        inductions = Inductions(loop)
        closed_form = inductions.last_iteration(inductions.exit_tests()[0])
        assert closed_form in (last, -1)
        solved += closed_form > 1
    assert solved > 10


WATERFALL = """loop ^lanes {
  %first: i32 = wave_read_first %t
  %mine: bool = eq %first, %t
  if %mine {
    %image: ref = handle @images, INDEX
    exit ^lanes
  }
  continue
}"""


@pytest.mark.parametrize(
    ("body", "warning"),
    [
        ("if %divergent {\n barrier\n exit }", "barrier"),
        ("if %divergent { return }\n barrier", "barrier"),
        (counted_loop("%t", "barrier"), "barrier"),
        ("%image: ref = handle @images, %t", "non-uniform"),
        ("if %uniform {\n barrier\n exit }", None),
        ("if %divergent { exit }\n barrier", None),
        (counted_loop("%n", "barrier"), None),
        (counted_loop("%x", "barrier"), "barrier"),
        (counted_loop("%y", "barrier"), None),
        ("%image: ref = handle @images, %t non_uniform", None),
        ("%image: ref = handle @images, %n", None),
        (WATERFALL.replace("INDEX", "%first"), None),
        (WATERFALL.replace("INDEX", "%t"), None),
    ],
    ids=itertools.count(),
)
def test_warnings(body, warning):
    diagnostics = Diagnostics()
    warn_about_divergence(parse(body), diagnostics)
    assert [warning in found.message for found in diagnostics.messages] == [True] * bool(warning)
