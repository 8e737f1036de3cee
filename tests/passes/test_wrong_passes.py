"""For each legality rule, a pass that breaks it, which verification must catch and name."""

import pytest

from wavec.analysis.lane_sets import LaneSets
from wavec.analysis.uniformity import Uniformity
from wavec.check.verify import PassChangedResult, Verifier
from wavec.ir import ops
from wavec.ir.editing import Cloner, walk
from wavec.ir.nodes import TRUE, Op, word
from wavec.ir.text.parser import parse_module
from wavec.ir.types import I32
from wavec.passes import simplify
from wavec.passes.indvars import indvars
from wavec.passes.jump_threading import jump_threading
from wavec.passes.licm import licm
from wavec.passes.manager import FUSED, PASSES, run_pass
from wavec.passes.sink import sink
from wavec.support.source import Source

PRELUDE = """wir 1
module compute @main group_size=(16, 1, 1)
input @thread: u32 builtin=local_index
storage @In: array<u32 stride=4> binding=(0, 0) register=(0, 0)
storage @Out: array<u32 stride=4> writable binding=(0, 1) register=(0, 0)
storage @Tables: array<u32 stride=4> shape=(4) binding=(0, 2) register=(0, 1)
function @main() {
  %t: i32 = load @thread
  %word: i32 = load @In[%t]
  %x: i32 = and %word, 3
  %c: bool = ult %x, 2
"""

SUM_TWICE = """
  %all: i32 = wave_reduce.add %t
  store @Out[%t], %all
  if %c {
    %some: i32 = wave_reduce.add %t
    store @Out[%t], %some
    exit
  }
"""
SUM_FOR_ONE_ARM = """
  %all: i32 = wave_reduce.add %t
  if %c {
    store @Out[%t], %all
    exit
  }
"""
SUM_IN_LOOP = """
  loop ^each (%i: i32 = 0) {
    %done: bool = ule %x, %i
    if %done { exit ^each }
    %sum: i32 = wave_reduce.add %t
    store @Out[%t], %sum
    %next: i32 = add %i, 1
    continue %next
  }
"""
SUM_AFTER_LOOP = """
  %trips: i32 = loop ^each (%i: i32 = 0) {
    %done: bool = ule %x, %i
    if %done { exit ^each %i }
    %next: i32 = add %i, 1
    continue %next
  }
  %few: bool = ult %trips, 2
""" + SUM_TWICE.replace("%c", "%few")
WATERFALL_WITH_FLAG = """
  loop ^lanes {
    %first: i32 = wave_read_first %x
    %mine: bool = eq %first, %x
    %not_done: bool = if %mine {
      %bit: i32 = shl 1, %t
      %mask: i32 = wave_reduce.or %bit
      %leads: bool = wave_is_first
      if %leads {
        %old: i32 = atomic.or @Out[%first], %mask
        exit
      }
      exit false
    } else { exit true }
    if %not_done { continue ^lanes }
    exit
  }
"""
WATERFALL_WITH_BREAK = """
  loop ^lanes {
    %first: i32 = wave_read_first %x
    %mine: bool = eq %first, %x
    if %mine {
      %table: ref = handle @Tables, %first
      %entry: i32 = load %table[0]
      %peers: i32 = wave_count_bits true
      %sum: i32 = add %entry, %peers
      store @Out[%t], %sum
      exit ^lanes
    }
    continue
  }
"""
WATERFALL_THAT_COUNTS = WATERFALL_WITH_BREAK.replace("@Tables, %first", "@Tables, 0")
BOUND_IN_LOOP = """
  %last: i32 = loop ^each (%i: i32 = 0) {
    %bound: i32 = add %x, 3
    %done: bool = eq %i, %bound
    if %done { exit ^each %i }
    %next: i32 = add %i, 1
    continue %next
  }
  store @Out[%t], %last
"""
LOAD_AFTER_STORE = """
  %before: i32 = load @Out[%t]
  %same: i32 = umin %t, 99
  store @Out[%same], %word
  %after: i32 = load @Out[%t]
  %sum: i32 = add %before, %after
  store @Out[%t], %sum
"""


def always(*_):
    return True


def first(module, info):
    return next(op for op in walk(module.entry.body) if op.info is info)


def gvn_with(module, **rules):
    simplifier = simplify.Simplifier(module, FUSED["gvn"])
    for name, rule in rules.items():
        setattr(simplifier.memory if name == "may_clobber" else simplifier.table, name, rule)
    simplifier.run()


def gvn_that_trusts_counters(module):
    """Takes a value that is uniform in its loop to be uniform after it."""
    uniformity = Uniformity(module.entry)
    counter = first(module, ops.LOOP).results[0]
    tests = [op for op in walk(module.entry.body) if counter in op.args]
    uniformity.divergent.difference_update([counter, *tests])
    lanes = LaneSets(module.entry, uniformity)
    gvn_with(module, may_merge=lambda a, b, _: lanes.same(a, b))


def gvn_that_puts_x_for_first(module):
    """The handle no longer depends on the iteration, so it can be made before the loop."""
    leader, handle = first(module, ops.WAVE_READ_FIRST), first(module, ops.HANDLE)
    gvn_with(module, may_substitute=lambda old, new: old is leader)
    assert handle.args[1] is leader.args[0]
    first(module, ops.IF).regions[0].ops.remove(handle)
    module.entry.body.regions[0].ops.insert(-2, handle)


def dce_that_keeps_only_the_last_iteration(module):
    """The earlier ones do nothing but wait."""
    first(module, ops.IF).args[0] = TRUE
    PASSES["simplifycfg"](module)


def unroll_with_a_remainder(module):
    """Pairs of iterations in one loop, and the odd one in another."""
    loop, bound = first(module, ops.LOOP), first(module, ops.AND)
    even = Op(ops.AND, I32, [bound, word(~1)], None)
    cloner = Cloner()
    cloner.values[bound] = even
    module.entry.body.regions[0].ops[-2:-2] = [even, cloner.op(loop)]
    loop.args[0] = even


CASES = {
    "cse by dominance": ("gvn", SUM_TWICE, lambda m: gvn_with(m, may_merge=always)),
    "hoisting": ("licm", SUM_IN_LOOP, lambda m: licm(m, always)),
    "sinking": ("sink", SUM_FOR_ONE_ARM, lambda m: sink(m, always)),
    "waterfall": ("jump-threading", WATERFALL_WITH_FLAG, lambda m: jump_threading(m, always)),
    "dead-looking loop": ("dce", WATERFALL_THAT_COUNTS, dce_that_keeps_only_the_last_iteration),
    "remainder loop": ("loop-unroll", SUM_IN_LOOP, unroll_with_a_remainder),
    "divergent result": ("gvn", SUM_AFTER_LOOP, gvn_that_trusts_counters),
    "x for readfirst": ("gvn", WATERFALL_WITH_BREAK, gvn_that_puts_x_for_first),
    "exit value": ("indvars", BOUND_IN_LOOP, lambda m: indvars(m, always)),
    "aliasing": ("gvn", LOAD_AFTER_STORE, lambda m: gvn_with(m, may_clobber=lambda *_: False)),
}


def verify(name, body, work):
    module = parse_module(Source("case.wir", f"{PRELUDE}{body}  return\n}}\n"))
    verifier = Verifier()
    run_pass(module, name, work, verifier)
    return verifier


@pytest.mark.parametrize("case", CASES)
def test_the_wrong_pass_is_caught_and_named(case):
    name, body, wrong = CASES[case]
    with pytest.raises(PassChangedResult) as caught:
        verify(name, body, wrong)
    fault = "left invalid IR" if case == "exit value" else "changed a result"
    assert str(caught.value).startswith(f"the pass '{name}' {fault}")


@pytest.mark.parametrize("case", CASES)
def test_the_real_pass_is_verified(case):
    name, body, _ = CASES[case]
    assert not verify(name, body, PASSES[name]).inconclusive
