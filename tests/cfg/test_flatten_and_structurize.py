"""Flattening, guards and structurizing, against each other and against the interpreter."""

import pytest
from random_programs import random_module, results

from wavec.cfg import graph
from wavec.cfg.flatten import flatten
from wavec.cfg.guards import find_guards
from wavec.cfg.loops import find_loops
from wavec.cfg.structurize import structurize
from wavec.ir import ops
from wavec.ir.text.parser import parse_module
from wavec.ir.validator import validate
from wavec.support.source import Source

SEEDS = range(120)


def round_trip(module, guarded=True, every_exit=False, faithful=False):
    for function in module.functions:
        guards = find_guards(function.body, every_exit) if guarded else {}
        flat = flatten(function, guards, faithful)
        for result, value in flat.aliases.items():
            result.replacement = value
        structurize(flat.blocks[0], function)
    validate(module)
    return module


def function_of(body):
    text = f"wir 1\nmodule compute @f\nfunction @f(%a: bool, %b: bool) {{\n{body}\nreturn\n}}\n"
    return parse_module(Source("test.wir", text)).entry


@pytest.mark.parametrize(
    "options", [{}, {"every_exit": True}, {"faithful": True}], ids=["few", "every", "faithful"]
)
def test_a_round_trip_keeps_results(options):
    for seed in SEEDS:
        again = round_trip(random_module(seed), **options)
        assert results(again, seed) == results(random_module(seed), seed), seed


def test_without_guards_it_does_not():
    assert any(
        results(round_trip(random_module(seed), guarded=False), seed)
        != results(random_module(seed), seed)
        for seed in SEEDS
    )


def test_each_convergent_op_stays_in_as_many_natural_loops():
    for seed in SEEDS:
        function = random_module(seed).entry
        depths = []
        for faithful_blocks in (False, True):
            flat = flatten(function, find_guards(function.body, faithful_blocks), faithful_blocks)
            forest = find_loops(flat.blocks[0])
            depths.append({})
            for block in flat.blocks:
                depth, header = 0, forest.innermost.get(block)
                while header is not None:
                    depth, header = depth + 1, forest.parents.get(header)
                depths[-1] |= {op: depth for op in block.ops if op.info.flags & ops.CONVERGENT}
        assert depths[0] == depths[1], seed


def test_no_block_holds_only_a_jump():
    function = function_of("""
        block ^outer {
          if %a {
            if %b {
              barrier
              exit ^outer
            }
            exit
          }
          exit
        }""")
    blocks = flatten(function, {}).blocks
    assert len(blocks) == 4
    assert all(block.ops or block.ending != graph.GOTO for block in blocks)


def test_a_loop_has_one_back_edge():
    function = function_of("""
        loop ^l {
          if %a {
            fence
            continue ^l
          }
          if %b {
            exit ^l
          }
          continue
        }""")
    blocks = flatten(function, {}).blocks
    assert [len(block.predecessors) for block in blocks if block.index == 1] == [2]
    assert sum(block.latch_of is not None for block in blocks) == 1


@pytest.mark.parametrize(
    ("before", "leaving", "guards"),
    [("", "barrier", 1), ("barrier", "", 0), ("", "fence", 0)],
)
def test_only_a_convergent_op_on_the_way_out_needs_a_guard(before, leaving, guards):
    function = function_of(f"loop ^l {{\n{before}\nif %a {{\n{leaving}\nexit ^l\n}}\ncontinue\n}}")
    assert len(find_guards(function.body)) == guards
