"""Mask lowering, the machine passes and register allocation."""

import random
import struct

import pytest
from amdgpu_tools import GFX900, GFX1010, GFX1030, TARGETS, every_target
from backend_tools import agree, compiled, instruction_names, wir
from random_programs import CELLS, THREADS, random_module

from wavec.amdgpu import backend, masks, motion
from wavec.amdgpu.machine import COPY, Instr
from wavec.passes.pipelines import optimize
from wavec.support.diagnostics import CompileError


def kernel(body):
    return f"""module compute @main group_size=(64, 1, 1)
    storage @In: array<u32 stride=4> binding=(0, 0) register=(0, 0)
    storage @Out: array<u32 stride=4> writable binding=(0, 1) register=(0, 1)
    input @id: u32 builtin=local_index
    function @main() {{
      %t: i32 = load @id
      %x: i32 = load @In[%t]
      {body}
      store @Out[%t], %r
      return
    }}"""


def words(count, below, seed=0):
    rng = random.Random(seed)
    return struct.pack(f"<{count}I", *[rng.randrange(below) for _ in range(count)])


SHAPES = {
    # `%stop` is also true in lanes that are waiting outside, and in those that skip the inner `if`.
    "an exit whose condition is not yet masked": """
      %stop: bool = ult %x, 3
      %r: i32 = loop ^outer (%i: i32 = 0) {
        %next: i32 = add %i, 1
        %odd: bool = ult %x, %next
        if %odd {
          if %stop {
            %n: i32 = wave_count_bits true
            exit ^outer %n
          }
          exit
        }
        %done: bool = eq %next, 6
        if %done {
          exit ^outer 100
        }
        continue %next
      }""",
    "a break through two loops": """
      %r: i32 = loop ^outer (%i: i32 = 0, %rounds: i32 = 0) {
        %round: i32 = add %rounds, 16
        %k: i32 = loop ^inner (%j: i32 = %i) {
          %over: bool = ule %x, %j
          if %over {
            %sum: i32 = add %round, %j
            exit ^outer %sum
          }
          %next: i32 = add %j, 1
          %bits: i32 = and %next, %t
          %again: bool = eq %bits, 0
          if %again {
            exit ^inner %next
          }
          continue %next
        }
        continue %k, %round
      }""",
    "nested ifs that end together": """
      %a: bool = ult %x, 5
      %b: bool = ult %t, 20
      %v: i32, %flag: bool = if %a {
        %w: i32, %f: bool = if %b {
          %n: i32 = wave_count_bits true
          exit %n, true
        } else {
          exit 1, %a
        }
        exit %w, %f
      } else {
        exit 2, %b
      }
      %all: i32 = wave_count_bits %flag
      %r: i32 = add %v, %all""",
    # Every operand of the sum is the same in each iteration, but its lanes are not.
    "a whole-wave operation that must not be hoisted": """
      %r: i32 = loop ^next (%i: i32 = 0, %total: i32 = 0) {
        %sum: i32 = wave_reduce.add %x
        %first: i32 = wave_read_first %t
        %both: i32 = add %sum, %first
        %more: i32 = add %total, %both
        %done: bool = ule %x, %i
        if %done {
          exit ^next %more
        }
        %j: i32 = add %i, 1
        continue %j, %more
      }""",
    "lanes that continue early, with a uniform counter": """
      %r: i32 = loop ^next (%i: i32 = 0, %total: i32 = 0, %seen: bool = false) {
        %done: bool = eq %i, 8
        if %done {
          %answer: i32 = select %seen, %total, 0
          exit ^next %answer
        }
        %j: i32 = add %i, 1
        %skip: bool = eq %x, %i
        if %skip {
          continue ^next %j, %total, true
        }
        %more: i32 = add %total, %i
        continue %j, %more, %seen
      }""",
}
VOTE_FOR_ONE_ARM = """
      %small: bool = ult %x, 5
      %count: i32 = wave_count_bits %small
      %low: bool = ult %t, 9
      %r: i32 = if %low {
        %v: i32 = wave_prefix.add %count
        exit %v
      } else {
        exit 0
      }"""


@every_target
@pytest.mark.parametrize("shape", SHAPES)
def test_a_shape_of_control_flow(target, shape):
    agree(wir(kernel(SHAPES[shape])), target, In=words(64, 8), Out=bytes(256))


@pytest.mark.parametrize("seed", range(40))
def test_a_random_program(seed):
    module = random_module(seed)
    module.robust = seed % 2 == 0
    if seed % 3:
        optimize(module, "3")
    options = {"register_limit": 16 * (seed % 5 == 0), "optimizes": seed % 7 != 0}
    data = {"In": words(THREADS + 1, 6, seed), "Out": bytes(4 * THREADS * CELLS)}
    agree(module, TARGETS[seed // 2 % len(TARGETS)], options, **data)


def test_check_catches_sinking_that_ignores_exec(cli, tmp_path, monkeypatch):
    source, code = tmp_path / "vote.wir", tmp_path / "vote.s"
    source.write_text("wir 1\n" + kernel(VOTE_FOR_ONE_ARM))
    assert cli("compile", source, "-o", code).status == 0
    assert cli("check", source, code).status == 0
    monkeypatch.setattr(motion, "depends_on_exec", lambda instr: False)
    assert cli("compile", source, "-o", code).status == 0
    assert cli("check", source, code).status == 1


def test_arithmetic_sinks_into_the_arm_that_uses_it():
    body = VOTE_FOR_ONE_ARM.replace("wave_count_bits %small", "mul %x, %x")
    names = instruction_names(compiled(wir(kernel(body)), GFX1030))
    assert names.index("s_and_saveexec_b32") < names.index("v_mul_lo_u32")


def test_a_uniform_loop_is_scalar_and_its_invariants_are_hoisted():
    body = """%r: i32 = loop ^next (%i: i32 = 0, %total: i32 = 0) {
        %done: bool = eq %i, 5
        if %done {
          exit ^next %total
        }
        %square: i32 = mul %x, %x
        %again: i32 = mul %x, %x
        %part: i32 = sub %total, %square
        %more: i32 = xor %part, %again
        %j: i32 = add %i, 1
        continue %j, %more
      }"""
    program = agree(wir(kernel(body)), GFX1030, In=words(64, 99), Out=bytes(256))
    names = instruction_names(program)
    assert names.count("v_mul_lo_u32") == 1
    assert names.index("v_mul_lo_u32") < names.index("s_cmp_eq_u32") < names.index("s_add_i32")
    assert not any("exec" in name for name in names)


@pytest.mark.parametrize("target", [GFX900, GFX1010], ids=lambda target: target.processor)
def test_both_banks_spill(target):
    count = 40
    lines = [
        f"%v{i}: i32 = mul %x, {i + 101}\n%s{i}: i32 = wave_read_first %v{i}" for i in range(count)
    ]
    lines += ["%low: bool = ult %t, 9", "%r: i32 = loop ^once (%a0: i32 = 0) {"]
    lines += [
        f"%b{i}: i32 = sub %a{i}, %v{i}\n%a{i + 1}: i32 = xor %b{i}, %s{i}" for i in range(count)
    ]
    lines += [f"exit %a{count}", "}"]
    module = wir(kernel("\n".join(lines)))
    program = agree(module, target, {"register_limit": 24}, In=words(64, 999), Out=bytes(256))
    used = program.kernel_metadata("main")
    assert used[".sgpr_spill_count"] > 0
    assert used[".vgpr_spill_count"] > 0
    assert used[".vgpr_count"] <= 24


@every_target
def test_lanes_take_turns_with_an_array_of_buffers(target):
    module = wir("""module compute @main group_size=(64, 1, 1) robust
    storage @Out: array<u32 stride=4> writable shape=(3) binding=(0, 0) register=(0, 0)
    input @id: u32 builtin=local_index
    function @main() {
      %t: i32 = load @id
      %which: i32 = urem %t, 3
      %buffer: ref = handle @Out, %which non_uniform
      %length: i32 = array_length %buffer
      %old: i32 = atomic.add %buffer[%t], %length
      return
    }""")
    agree(module, target, Out=[words(64, 9), words(10, 9), words(30, 9)])


def test_an_index_that_would_wrap_stays_out_of_bounds():
    module = wir(kernel("%far: i32 = shl %t, 30\n%r: i32 = load @In[%far]"))
    module.robust = True
    agree(module, GFX1030, In=words(64, 999, 1), Out=bytes(256))


def drop_a_definition(function):
    block = function.blocks[0]
    block.instrs = [instr for instr in block.instrs if not instr.name.startswith("s_load")]


def forget_exec(function):
    next(instr for instr in function.instrs() if instr.name == masks.SAVE).uses = []


def copy_a_vector_to_a_scalar(function):
    block = function.blocks[0]
    vector, scalar = (function.new(bank, 1, block.scope) for bank in "vs")
    block.instrs[1:1] = [Instr(COPY, [vector], [0]), Instr(COPY, [scalar], [vector])]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (drop_a_definition, "can be read before it is written"),
        (forget_exec, "it must name exec"),
        (copy_a_vector_to_a_scalar, "a vector cannot be copied to a scalar"),
    ],
)
def test_the_verifier_names_the_phase_that_did_damage(monkeypatch, damage, message):
    monkeypatch.setattr(backend.motion, "hoist", damage)
    with pytest.raises(CompileError, match=f"after machine-licm: .*{message}"):
        compiled(wir(kernel(VOTE_FOR_ONE_ARM)), GFX1030)
