"""The semantics of lanes, memory, undefined values and pixels."""

import numpy as np
import pytest
from running import kinds, module_of, run, variable

from wavec.ir import ops
from wavec.ir.text.parser import parse_module
from wavec.run.dispatch import BACKWARD, FORWARD, RunError
from wavec.run.observer import Observer
from wavec.run.resources import Buffer
from wavec.support.source import Source

STORE = "store @Out[%t], %r"
ODD = "%bit: i32 = and %t, 1\n%odd: bool = ne %bit, 0\n"
MASK = "%r: i32, %m1: i32, %m2: i32, %m3: i32"
PIXEL = "pixel @main"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("%r: i32 = wave_reduce.add %t", [0, 9, 0, 9, 0, 9]),
        ("%r: i32 = wave_prefix.mul %t", [0, 1, 0, 1, 0, 3]),
        ("%r: i32 = wave_prefix.umin %t", [0, 0xFFFFFFFF, 0, 1, 0, 1]),
        ("%r: i32 = wave_inclusive.add %t", [0, 1, 0, 4, 0, 9]),
        ("%r: i32 = wave_cluster.add %t, 4", [0, 4, 0, 4, 0, 5]),
        ("%r: i32 = wave_multi_prefix.add %t, 56, 0, 0, 0", [0, 0, 0, 0, 0, 3]),
        ("%r: i32 = wave_read_first %t", [0, 1, 0, 1, 0, 1]),
        ("%r: i32 = wave_read_lane %t, 3", [0, 3, 0, 3, 0, 3]),
        ("%r: i32 = wave_count_bits true", [0, 3, 0, 3, 0, 3]),
        ("%r: i32 = wave_prefix_count_bits true", [0, 0, 0, 1, 0, 2]),
        (f"{MASK} = wave_ballot true", [0, 42, 0, 42, 0, 42]),
        (f"%k: i32 = and %t, 2\n{MASK} = wave_match %k", [0, 34, 0, 8, 0, 34]),
        ("%r: i32 = wave_size", [0, 8, 0, 8, 0, 8]),
    ],
)
def test_wave_operation_sees_the_active_lanes_of_a_partial_wave(line, expected):
    module = module_of(
        f"{ODD}if %odd {{\n{line}\n{STORE}\nexit\n}}", header="compute @main group_size=(6, 1, 1)"
    )
    values, outcome = run(module, 6)
    assert (values, kinds(outcome)) == (expected, [])


def test_ballot_of_128_lanes_fills_four_words():
    module = module_of(
        f"%c: bool = eq %t, 127\n{MASK} = wave_ballot %c\nstore @Out[0], %m3",
        header="compute @main group_size=(128, 1, 1)",
    )
    assert run(module, 1, wave_size=128)[0] == [1 << 31]


WATERFALL = """
    %key: i32 = urem %t, 3
    %r: i32 = loop ^again () {
      %first: i32 = wave_read_first %key
      %mine: bool = eq %first, %key
      if %mine {
        %peers: i32 = wave_count_bits true
        exit ^again %peers
      }
      continue
    }
    store @Out[%t], %r
"""


@pytest.mark.parametrize("schedule", [FORWARD, BACKWARD, 7])
def test_lanes_leave_a_loop_on_their_own_iteration(schedule):
    assert run(module_of(WATERFALL), schedule=schedule)[0] == [3, 3, 2, 3, 3, 2, 3, 3]


def test_loop_parameters_change_all_at_once():
    body = """%r: i32 = loop ^l (%a: i32 = 1, %b: i32 = 2, %i: i32 = 0) {
        %done: bool = eq %i, %t
        if %done {
          exit ^l %a
        }
        %next: i32 = add %i, 1
        continue %b, %a, %next
      }\n"""
    assert run(module_of(body + STORE))[0] == [1, 2] * 4


def test_lanes_rejoin_after_returning_early_from_a_call():
    callee = f"""function @f(%t: i32) -> (%0: i32) {{
        {ODD}if %odd {{
          return 10
        }}
        %n: i32 = wave_count_bits true
        return %n
      }}"""
    module = module_of(f"%v: i32 = call @f(%t)\n%r: i32 = wave_reduce.add %v\n{STORE}", callee)
    assert run(module)[0] == [56] * 8


REVERSE = "store @tile[%t], %t\n{}\n%i: i32 = sub 7, %t\n%r: i32 = load @tile[%i]\n" + STORE
TILE = "group @tile: array<u32, 8>"


@pytest.mark.parametrize("schedule", [FORWARD, BACKWARD, 3])
def test_barrier_orders_the_waves(schedule):
    module = module_of(REVERSE.format("barrier group_memory"), TILE)
    assert run(module, wave_size=4, schedule=schedule)[0] == [7, 6, 5, 4, 3, 2, 1, 0]


def test_unset_group_memory_is_blamed_on_its_load():
    _, outcome = run(module_of(REVERSE.format(""), TILE), wave_size=4)
    (finding,) = outcome.findings
    assert (finding.kind, finding.cause.op.info) == ("undefined-output", ops.LOAD)
    assert "'tile' that was never set" in str(outcome.warnings()[0])


@pytest.mark.parametrize("condition", ["ult %t, 4", "ne %t, 2"])
def test_barrier_that_some_threads_miss_is_a_located_error(condition):
    module = module_of(f"%c: bool = {condition}\nif %c {{\nbarrier\nexit\n}}")
    with pytest.raises(RunError, match=r"shader.wir:\d+:\d+: error: only . of the group's 8"):
        run(module, wave_size=4)


def test_budget_ends_an_endless_loop():
    body = "%c: bool = eq %t, 5\nif %c {\nloop () {\ncontinue\n}\n}"
    with pytest.raises(RunError, match=r"500 steps; thread 5 was in iteration \d+ of this loop"):
        run(module_of(body), budget=500)


def test_a_wave_can_spin_until_another_one_acts():
    body = """%last: bool = eq %t, 7
      if %last {
        store @Out[0], 1
        exit
      }
      loop ^l () {
        %v: i32 = atomic.add @Out[0], 0
        %set: bool = ne %v, 0
        if %set {
          exit ^l
        }
        continue
      }"""
    assert run(module_of(body), 1, wave_size=4)[0] == [1]


def test_schedule_decides_the_order_of_atomics():
    module = module_of("%r: i32 = atomic.add @Out[8], 1\n" + STORE)
    assert run(module, 9, wave_size=4)[0] == [0, 1, 2, 3, 4, 5, 6, 7, 8]
    assert run(module, 9, wave_size=4, schedule=BACKWARD)[0] == [7, 6, 5, 4, 3, 2, 1, 0, 8]
    assert run(module, 9, schedule=5)[0] == run(module, 9, schedule=5)[0] != run(module, 9)[0]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("%r: i32 = udiv 1, %t", ["undefined-output"]),
        ("%q: i32 = udiv 1, %t\n%z: bool = eq %t, 0\n%r: i32 = select %z, 0, %q", []),
        ("%a: i32 = and undef:i32, 240\n%b: i32 = or %a, %t\n%r: i32 = and %b, 15", []),
        ("%a: i32 = and undef:i32, 240\n%r: i32 = lshr %a, 4", ["undefined-output"]),
        ("%r: i32 = wave_read_lane %t, 9", ["undefined-output"]),
        ("%r: i32 = load @Out[undef:i32]", ["undefined-address"]),
        ("%r: i32 = add %t, 0\nif undef:bool {\nexit\n}", ["undefined-branch"]),
    ],
)
def test_undefined_value_is_reported_only_where_it_matters(body, expected):
    assert kinds(run(module_of(f"{body}\n{STORE}"))[1]) == expected


def test_buffer_remembers_which_bytes_are_undefined():
    out = Buffer(bytearray(32))
    run(module_of(f"%r: i32 = udiv 1, %t\n{STORE}"), resources={"Out": out})
    assert sorted(out.undefined) == [0, 1, 2, 3]


@pytest.mark.parametrize(("robust", "warnings"), [("robust", 0), ("", 2)])
def test_out_of_bounds_follows_the_module(robust, warnings):
    body = "%v: i32 = load @Out[100]\n%r: i32 = add %v, 5\n" + STORE
    values, outcome = run(module_of(body, header=f"compute @main {robust}"), 1)
    assert (values, len(outcome.warnings())) == ([5], warnings)
    assert outcome.findings[0].size_needed == 404


def test_nan_keeps_its_payload_through_memory():
    module = module_of("%v: f32 = load @In[0]\nstore @Out[%t], %v", "storage @In: raw", out="f32")
    signalling = Buffer((0x7FA00001).to_bytes(4, "little"))
    assert run(module, resources={"In": signalling})[0] == [0x7FA00001] * 8


@pytest.mark.parametrize(
    ("flushes", "expected"), [(False, [2, 0x80000001]), (True, [0, 0x80000001])]
)
def test_denormals_are_flushed_on_request_and_only_by_arithmetic(flushes, expected):
    body = """%v: f32 = bitcast 1
        %a: f32 = fadd %v, %v
        %b: f32 = fneg %v
        store @Out[0], %a
        store @Out[1], %b"""
    assert run(module_of(body, out="f32"), 2, flushes_denormals=flushes)[0] == expected


def test_specialization_sets_group_size_and_array_length():
    text = """wir 1
        spec @n: i32 = 2 id=3
        module compute @main group_size=(@n, 1, 1)
        input @t: u32 builtin=local_index
        storage @Out: array<u32 stride=4> writable
        private @own: array<u32, 2 length=@n>
        function @main() {
          %t: i32 = load @t
          store @own[%t], @n
          %r: i32 = load @own[%t]
          store @Out[%t], %r
          return
        }"""
    values, outcome = run(parse_module(Source("s.wir", text)), 5, spec_constants={3: 4})
    assert (values, kinds(outcome)) == ([4, 4, 4, 4, 0], [])


def test_compute_quads_can_be_squares():
    header = "compute @main group_size=(4, 2, 1) quad_grid"
    module = module_of("%r: i32 = quad_swap_y %t\n" + STORE, header=header)
    assert run(module)[0] == [4, 5, 6, 7, 0, 1, 2, 3]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("ddx_fine", [1, 1, 5, 5]), ("ddy_fine", [4, 8, 4, 8]), ("ddy_coarse", [4, 4, 4, 4])],
)
def test_derivatives(name, expected):
    body = f"%s: i32 = mul %t, %t\n%f: f32 = u2f %s\n%r: f32 = {name} %f\n{STORE}"
    assert run(module_of(body, header=PIXEL, out="f32"), 4, dtype=np.float32)[0] == expected


def test_helpers_serve_quads_but_not_waves_and_store_nothing():
    body = "%n: i32 = wave_count_bits true\n%o: i32 = quad_swap_x %t\n%r: i32 = add %n, %o\n"
    values, outcome = run(module_of(body + STORE, header=PIXEL), 4, helpers={1})
    assert (values, outcome.discarded, kinds(outcome)) == ([4, 0, 6, 5], {1}, [])


@pytest.mark.parametrize(
    ("end", "found"), [("demote\nexit", []), ("terminate", ["undefined-output"])]
)
def test_demoted_lanes_still_help_and_terminated_ones_do_not(end, found):
    body = f"{ODD}if %odd {{\n{end}\n}}\n%r: i32 = quad_swap_x %t\n{STORE}"
    _, outcome = run(module_of(body, header=PIXEL), 4)
    assert (outcome.discarded, kinds(outcome)) == ({1, 3}, found)


def test_helper_retires_from_a_waterfall_loop():
    assert run(module_of(WATERFALL, header=PIXEL), 4, helpers={0})[0] == [0, 1, 1, 1]


def test_vertex_outputs():
    declarations = "input @i: u32 builtin=vertex_index\noutput @o: u32 location=0"
    module = module_of("%i: i32 = load @i\nstore @o, %i", declarations, "vertex @main")
    _, outcome = run(module, 6, wave_size=4, schedule=BACKWARD)
    assert outcome.outputs[variable(module, "o")] == [[0], [1], [2], [3], [4], [5]]


def test_printf_prints_once_a_lane():
    printed = []
    body = '%n: i32 = sub 0, %t\nprint "%d %04x%% %.1v2f", %n, %t, 0.5, 2.0'
    run(module_of(body), on_print=printed.append)
    assert (len(printed), printed[3]) == (8, "-3 0003% 0.5, 2.0")


def test_observer_is_told_of_lanes_and_accesses():
    events = []

    class Recorder(Observer):
        def wave_operation(self, wave, op, lanes, operands, results):
            if op.info is ops.WAVE_COUNT_BITS:
                events.append((lanes, results[0][lanes[0]]))

        def iteration(self, wave, loop, number, lanes):
            events.append(number)

        def access(self, wave, access):
            if access.lane == 7:
                events.append((access.variable.name, access.offset, access.written))

    run(module_of(WATERFALL), observer=Recorder())
    assert events == [0, ([0, 3, 6], 3), 1, ([1, 4, 7], 3), 2, ([2, 5], 2), ("Out", 28, 3)]
