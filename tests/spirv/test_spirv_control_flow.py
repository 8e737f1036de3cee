"""Multi-level jumps keep their values, and their lanes, through lowering, writing and reading."""

import random

import numpy as np
import pytest
from spirv_support import LANES, interpreted, on_driver, parsed, read, written

from wavec.ir import ops
from wavec.ir.nodes import Construct, Jump, word
from wavec.ir.ssa import SsaBuilder
from wavec.ir.types import I32
from wavec.ir.validator import validate
from wavec.passes.lower_exits import JumpRules, lower_exits
from wavec.support.diagnostics import Diagnostics

EMPTY = f"""
module compute @main group_size=({LANES}, 1, 1)
input @id: u32 builtin=local_index
storage @Out: array<u32 stride=4> writable binding=(0, 0)
function @main() {{
  return
}}
"""
ZEROS = np.zeros(LANES, "u4")


class RandomProgram:
    """Each lane hashes its path, and the lanes that it met on the way."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.module = parsed(EMPTY)
        self.module.entry.body.regions.clear()
        b = self.builder = SsaBuilder([])
        body = b.open_function(self.module.entry)
        self.id = b.load(self.module.variables[0], [], I32)[0]
        self.hash = b.slot(self.id)
        self.statements(4, 5)
        b.close(body)

    def bits(self, mask):
        b = self.builder
        return b.binary_bits(ops.AND, b.binary_bits(ops.LSHR, self.hash.value, 9), mask)

    def condition(self):
        return self.builder.compare(ops.EQ, self.bits(1), word(0))

    def mix(self):
        b = self.builder
        lanes = b.unary(ops.WAVE_REDUCE.variants[ops.OR], b.binary(ops.SHL, word(1), self.id))
        mixed = b.binary_bits(
            ops.MUL, b.binary(ops.ADD, self.hash.value, lanes), self.random.getrandbits(32) | 1
        )
        b.write(self.hash, mixed)
        b.store(self.module.variables[1], [self.id], [mixed])

    def statements(self, depth, count=2):
        b = self.builder
        for _ in range(self.random.randint(count // 2, count)):
            if b.reachable and self.random.random() < 0.7:
                self.mix()
            if b.reachable and depth:
                self.construct(depth - 1)
        if b.reachable and len(b.frames) > 1 and self.random.random() < 0.4:
            target = self.random.choice(b.frames[int(self.random.random() < 0.8) :])
            repeats = target.construct.info is ops.LOOP and self.random.random() < 0.5
            (b.repeat if repeats else b.exit)(target)

    def construct(self, depth):
        b = self.builder
        kind = self.random.choice(["if", "if", "block", "switch", "loop", "none"])
        if kind == "none":
            return
        arms = 1
        if kind == "if":
            frame, arms = b.open_if(self.condition()), 2
        elif kind == "switch":
            frame, arms = b.open_switch(self.bits(7), [[0, 5], [2]]), 3
        elif kind == "block":
            frame = b.open_block()
        else:
            trips = b.slot(self.bits(1))
            frame = b.open_loop([self.hash, trips])
            done = b.open_if(b.compare(ops.EQ, trips.value, word(3)))
            b.exit(frame)
            b.close(done)
            b.write(trips, b.binary_bits(ops.ADD, trips.value, 1))
        for arm in range(arms):
            if arm:
                b.next_arm(frame)
            self.statements(depth)
        b.close(frame)


def check_jumps(path, rules):
    """`path` is the constructs from the function's body inwards."""
    for region in path[-1].regions:
        for op in region.ops:
            if isinstance(op, Construct):
                check_jumps([*path, op], rules)
            elif isinstance(op, Jump) and op.target is not path[0]:
                crossed = {inner.info for inner in path[path.index(op.target) + 1 :]}
                allowed = set() if op.target.info is ops.IF else {ops.IF}
                repeats = op.info is ops.CONTINUE
                crosses = rules.continue_crosses_switch if repeats else rules.exit_crosses_switch
                if op.target.info is ops.LOOP and crosses:
                    allowed |= {ops.SWITCH, ops.BLOCK}
                assert crossed <= allowed


@pytest.mark.parametrize("exits", [False, True])
@pytest.mark.parametrize("continues", [False, True])
def test_lowered_jumps_obey_the_rules_and_change_nothing(exits, continues):
    rules = JumpRules(exits, continues)
    for seed in range(30):
        module = RandomProgram(seed).module
        expected = interpreted(module, ZEROS)
        lower_exits(module.entry, rules)
        validate(module)
        check_jumps([module.entry.body], rules)
        np.testing.assert_equal(interpreted(module, ZEROS), expected, f"seed {seed}")


@pytest.mark.parametrize("seed", range(8))
def test_driver_and_reader_agree_with_the_interpreter(lavapipe, seed):
    module = RandomProgram(seed).module
    expected = interpreted(module, ZEROS)
    spirv = written(module)
    np.testing.assert_equal(on_driver(lavapipe, spirv, ZEROS), expected)
    np.testing.assert_equal(interpreted(read(spirv), ZEROS), expected)


def test_cases_are_right_on_the_driver(lavapipe, case_file):
    lavapipe.check(case_file)


WATERFALL = EMPTY.replace(
    "  return",
    """  %id: i32 = load @id
  loop ^next () {
    %first: i32 = wave_read_first %id
    %mine: bool = eq %first, %id
    if %mine {
      %count: i32 = wave_count_bits true
      store @Out[%id], %count
      exit ^next
    }
    continue
  }
  return""",
)


@pytest.mark.parametrize("declared", [False, True])
def test_a_wave_op_on_an_exit_path_needs_the_extension_or_a_warning(declared):
    diagnostics = Diagnostics()
    spirv = written(WATERFALL, diagnostics, maximal_reconvergence=declared)
    assert (b"SPV_KHR_maximal_reconvergence" in spirv) == declared
    assert len(diagnostics.messages) == int(not declared)
