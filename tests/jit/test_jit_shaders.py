"""Memory, waves, barriers, images and pixels on the JIT, and how its runs end."""

import _thread
import signal
import threading

import numpy as np
import pytest
from both_engines import on_both, words, zeros

import wavec
from wavec.driver.running import runner_for
from wavec.ir.text.parser import parse_module
from wavec.ir.text.printer import print_module
from wavec.run.dispatch import Dispatch
from wavec.run.engines import Runner
from wavec.run.resources import Buffer
from wavec.support.source import Source

BUFFERS = "StructuredBuffer<uint> In; RWStructuredBuffer<uint> Out;"


def compute(body, declarations="", size="32, 1, 1"):
    return f"""{BUFFERS} {declarations}
        [numthreads({size})]
        void main(uint3 id : SV_DispatchThreadID, uint3 at : SV_GroupThreadID,
                  uint i : SV_GroupIndex, uint3 group : SV_GroupID) {{
          uint t = id.x;
          {body}
        }}"""


@pytest.mark.parametrize(
    "index",
    ["t", "t - 5", "t + 0xfffffff0", "3 * t + 1", "60 - t", "t * 0x40000001", "In[t]", "In[0]",
     "In[t] & 63", "t + (In[t] >> 31) * 100", "t & 63"],
)  # fmt: skip
def test_accesses_stay_within_their_buffers(index):
    memory = np.full(200, 7, np.uint32)
    source = compute(f"Got[t] = In[{index}]; Out[{index}] = 9;", "RWStructuredBuffer<uint> Got;")
    buffers = {"In": words(50), "Out": zeros(50), "Got": zeros(64)}
    on_both(source, buffers, groups=2, wave_size=8)
    wavec.loads(source).run(buffers | {"Out": memory[75:125]}, groups=2, engine="jit")
    assert (np.delete(memory, range(75, 125)) == 7).all()


def test_empty_buffers():
    source = compute("Got[t] = In[t] + In[t * t] + In[0] + Out[t]++ + 1;", "RWBuffer<uint> Got;")
    assert on_both(source, {"In": zeros(0), "Out": zeros(0), "Got": zeros(32)})["Got"].all()


@pytest.mark.parametrize("wave_size", [4, 32])
def test_vectors_structs_and_raw_bytes(wave_size):
    declarations = """struct S { float3 p; uint k; }; RWStructuredBuffer<S> Items;
        RWByteAddressBuffer Raw; RWStructuredBuffer<uint3> Triples;"""
    body = """Triples[t] = Raw.Load3(12 * t) + Raw.Load3(1000 + 4 * (In[t] & 31));
        if (In[t] & 1) { Items[t].p += Items[t].k; Raw.Store3(12 * t, Triples[t] + 1); }"""
    buffers = {"In": words(64), "Raw": words(270), "Triples": zeros(190)}
    buffers["Items"] = np.arange(250, dtype=np.float32)
    on_both(compute(body, declarations), buffers, groups=2, wave_size=wave_size)


@pytest.mark.parametrize(
    "size", ["16, 4, 1", "8, 2, 3", "5, 3, 2", "2, 2, 1", "1, 7, 1", "64, 2, 1"]
)
def test_thread_positions(size):
    body = """uint flat = ((group.z * 3 + group.y) * 2 + group.x) * 128 + i;
        Out[flat] = In[at.y * 9 + at.x] + dot(id, uint3(1, 300, 90000)) + at[In[i] % 3];"""
    on_both(compute(body, size=size), {"In": words(128), "Out": zeros(1536)}, groups=(2, 3, 2))


@pytest.mark.parametrize("size", ["64, 1, 1", "44, 1, 1", "8, 4, 1"])
def test_arithmetic_on_positions(size):
    terms = ["@ >> 2", "@ >> 4", "@ & 15", "@ & 3", "@ & 48", "@ / 16", "@ / 12", "@ % 32"]
    terms += ["@ < 16", "@ < 20", "(@ + 1) / 16", "@ * 3 - at.y", "@ << 2"]
    body = "".join(f"sum = sum * 3 + In[{term.replace('@', v)}];" for term in terms for v in "ti")
    source = compute(f"uint sum = 0; {body} Out[group.x * 64 + i] = sum;", size=size)
    on_both(source, {"In": words(256), "Out": zeros(128)}, groups=2, wave_size=16)


def test_private_and_constant_arrays():
    body = """uint own[5] = {1, 2, 3, 4, 5}; bool seen[3] = {true, false, true};
        for (uint k = 0; k < (In[t] & 7); k++) {
          own[k] += table[(t + k) % 4];
          seen[k % 3] = k & 1;
        }
        own[In[t] >> 29] = 77;
        Out[t] = own[t % 5] + own[In[0] % 5] + seen[t % 3];"""
    source = compute(body, "static const uint table[4] = {5, 50, 500, 5000};")
    on_both(source, {"In": words(32), "Out": zeros(32)}, wave_size=8)


def test_each_wave_starts_with_its_static_arrays_set():
    declarations = "static uint counts[4096]; static double2 pairs[2] = {1, 2, 3, 4};"
    body = """pairs[In[t] & 1].y += ++counts[In[t] & 3];
        Out[t] = counts[t & 3] + 10 * pairs[t & 1].x + 100 * pairs[1].y;"""
    on_both(compute(body, declarations), {"In": words(64), "Out": zeros(64)}, groups=2, wave_size=8)


def test_arrays_of_resources_and_counters():
    declarations = "RWStructuredBuffer<uint> Many[4]; AppendStructuredBuffer<uint> Log;"
    body = """uint k = In[t] & 3, length, stride;
        Many[NonUniformResourceIndex(k)][t] += t;
        Many[NonUniformResourceIndex(k)].GetDimensions(length, stride);
        Out[t] = length;
        if (k == 1) Log.Append(t);"""
    buffers = {"In": words(32), "Out": zeros(32), "Many": [words(n) for n in (32, 20, 9)]}
    found = on_both(
        compute(body, declarations), buffers | {"Log": zeros(32), "Log.counter": zeros(1)}
    )
    assert found["Log.counter"][0] == np.count_nonzero(words(32) & 3 == 1)


@pytest.mark.parametrize("wave_size", [4, 16, 64, 128])
def test_wave_operations_among_some_lanes(wave_size):
    body = """uint v = In[t]; float f = v * 1e-3;
        if (v & 0x300) {
          uint4 peers = WaveMatch(v & 3);
          Out[4 * t] = dot(peers + WaveActiveBallot(v & 8), 3) + WaveMultiPrefixSum(v, peers);
          Out[4 * t + 1] = asuint(WavePrefixSum(f)) ^ asuint(WaveActiveSum(f));
          Out[4 * t + 2] = WavePrefixProduct(v | 1) + WavePrefixCountBits(v & 4) + WaveActiveMin(v);
          Out[4 * t + 3] = WaveReadLaneAt(v, v >> 20 & 3) + QuadReadAcrossY(v) + WaveIsFirstLane();
        }"""
    buffers = {"In": words(140), "Out": zeros(560)}
    on_both(compute(body, size="140, 1, 1"), buffers, profile="cs_6_6", wave_size=wave_size)


@pytest.mark.parametrize("wave_size", [8, 32])
def test_values_survive_barriers_in_loops_and_branches(wave_size):
    body = """uint mine = In[t], total = 0;
        for (uint step = 1; step < 44; step *= 2) {
          cells[i] = mine + total;
          GroupMemoryBarrierWithGroupSync();
          if (i >= step) total += cells[i - step];
          if (cells[0] != 12345) { GroupMemoryBarrierWithGroupSync(); total ^= mine; }
        }
        Out[t] = total + mine;"""
    source = compute(body, "groupshared uint cells[44];", "44, 1, 1")
    on_both(source, {"In": words(220), "Out": zeros(220)}, groups=5, wave_size=wave_size)


def test_a_wave_may_wait_for_a_later_one():
    body = """if (i == 0) flag = 0;
        GroupMemoryBarrierWithGroupSync();
        uint seen = 0;
        if (i == 31) InterlockedAdd(flag, 5);
        while (seen == 0) InterlockedOr(flag, 0, seen);
        Out[t] = seen;"""
    found = on_both(compute(body, "groupshared uint flag;"), {"Out": zeros(32)}, wave_size=8)
    assert (found["Out"] == 5).all()


def test_a_group_may_wait_for_the_one_before():
    body = """uint before = 1;
        if (t > 0) do InterlockedAdd(Out[t - 1], 0, before); while (before == 0);
        InterlockedAdd(Out[t], before + 1);"""
    out = zeros(500)
    wavec.loads(compute(body, size="1, 1, 1")).run({"Out": out}, groups=500, engine="jit")
    assert out.tolist() == list(range(2, 502))


def test_atomics_hold_across_cores():
    keys, out = words(1 << 18, 16), zeros(16)
    wavec.loads(compute("InterlockedAdd(Out[In[t]], 1);")).run(
        {"In": keys, "Out": out}, groups=8192
    )
    assert out.tolist() == np.bincount(keys).tolist()


def test_images_and_printf(capsys):
    declarations = "Texture2D<float> T; SamplerState S; RWTexture2D<float> Target;"
    body = """Target[id.xy] = T.SampleLevel(S, id.xy * 0.13, 0) + T[id.yx];
        if (i == 5) printf("%u in %u", i, group.x);"""
    texture = np.arange(30, dtype=np.float32).reshape(5, 6)
    buffers = {"T": texture, "Target": np.zeros((4, 7), np.float32)}
    on_both(compute(body, declarations, "4, 4, 1"), buffers, groups=2)
    assert capsys.readouterr().out == "5 in 0\n5 in 1\n" * 2


def test_pixels_with_helpers():
    source = """RWStructuredBuffer<uint> Out;
        float4 main(float2 uv : UV, nointerpolation uint key : KEY) : SV_Target {
          if (uv.x < 0.4) discard;
          float2 slope = float2(ddx_fine(uv.x), ddy(uv.y));
          InterlockedAdd(Out[0], 1);
          uint peers;
          while (true) if (WaveReadLaneFirst(key) == key) { peers = WaveActiveSum(1); break; }
          return float4(slope, peers, uv.y);
        }"""
    uv = np.random.default_rng(3).random((42, 2), np.float32)
    uv[8:12] = 0
    buffers = {"UV": uv, "KEY": words(42, 3), "Out": zeros(1)}
    found = on_both(source, buffers, profile="ps_6_6", wave_size=16)
    assert found["Out"][0] == np.count_nonzero(uv[:, 0] >= 0.4)


def test_vertices():
    source = """float4 main(float3 p : P, uint n : SV_VertexID) : SV_Position {
          return float4(p * n, 1);
        }"""
    found = on_both(source, {"P": np.ones((37, 3), np.float32)}, profile="vs_6_0")
    assert found["SV_Position0"][36].tolist() == [36, 36, 36, 1]


def test_each_specialization_has_its_own_code():
    source = """#version 450
        layout(local_size_x_id = 0) in; layout(constant_id = 1) const uint gain = 1;
        layout(binding = 0) buffer Out { uint cells[]; };
        void main() { cells[gl_LocalInvocationIndex] = gain; }"""
    shader, out = wavec.loads(source, "glsl", name="s.comp"), zeros(1)
    for gain in (3, 4, 3):
        shader.run({"Out": out, "gain": gain}, engine="jit")
        assert out[0] == gain


@pytest.mark.parametrize("condition", ["i != 3", "i < 8", "group.x == 0 || i >= 8"])
def test_a_barrier_that_some_threads_miss_is_an_error(condition):
    shader = wavec.loads(
        compute(f"if ({condition}) GroupMemoryBarrierWithGroupSync(); Out[t] = 1;")
    )
    with pytest.raises(wavec.RunError, match=r"not all 32 threads of group .* reach this barrier"):
        shader.run({"Out": zeros(64)}, groups=2, wave_size=8, engine="jit")


ENDLESS = compute("Out[0] = 1; while (In[t] == 0) Out[1 + t]++;")


def test_an_endless_loop_ends_by_budget():
    out = zeros(33)
    with pytest.raises(wavec.RunError, match=r"(?s)<string>:\d+:.*did not finish in 100000 steps"):
        wavec.loads(ENDLESS).run({"In": zeros(32), "Out": out}, budget=100_000, engine="jit")
    assert out[1] == 100_001


@pytest.fixture
def interruptible():
    """A shell starts a background job with SIGINT ignored, and Python then leaves it so."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_an_endless_loop_ends_by_an_interrupt(interruptible):
    out, threads = zeros(33), threading.active_count()

    def interrupt_once_running():
        while not out[0] and not over.wait(0.01):
            pass
        _thread.interrupt_main()

    over, watcher = threading.Event(), threading.Thread(target=interrupt_once_running)
    watcher.start()
    with pytest.raises(KeyboardInterrupt):
        try:
            wavec.loads(ENDLESS).run({"In": zeros(64), "Out": out}, budget=1 << 60, engine="jit")
        finally:
            over.set()
            watcher.join()
    assert threading.active_count() == threads


PRIVATE_TABLE = """wir 1
    module compute @main group_size=(64, 1, 1)
    private @table: array<u32, 2> initializer=(3, 4)
    storage @Out: array<u32 stride=4> writable binding=(0, 0) register=(0, 0)
    function @main() {
      %i: i32 = lane_index
      %v: i32 = load @table[%i]
      store @Out[%i], %v
      return
    }
"""


def left_by_both(declaration, body):
    """What a kernel of 8 threads leaves in `@Out`, which starts with each word's index."""
    module = parse_module(Source("test.wir", f"""wir 1
        module compute @main group_size=(8, 1, 1) robust
        storage @Out: array<u32 stride=4> writable binding=(0, 0) register=(0, 0)
        {declaration}
        function @main() {{
          %t: i32 = lane_index
          %x: i32 = load @Out[%t]
          {body}
          store @Out[%t], %r
          return
        }}"""))  # fmt: skip
    seen = []
    for engine in ("reference", "jit"):
        out, dispatch = np.arange(8, dtype=np.uint32), Dispatch(8)
        for variable in module.variables:
            if variable.is_resource():
                dispatch.bind(variable, Buffer(out.data))
        Runner(module).run(dispatch, engine)
        seen.append(out.tolist())
    assert seen[0] == seen[1]
    return seen[1]


@pytest.mark.parametrize(
    ("type", "path"),
    [
        ("array<array<u32, 8 stride=4> stride=32>", "0x8000000, %x"),
        ("array<u32, 8 stride=1073741825>", "%x"),
    ],
)
def test_an_offset_past_4_gib_does_not_wrap(type, path):
    declaration = f"storage @Far: {type} binding=(0, 1) register=(0, 1)"
    assert left_by_both(declaration, f"%r: i32 = load @Far[{path}]") == [0] * 8


def test_a_lane_stays_out_of_its_neighbour_s_raw_memory():
    body = """store @own[0], %x, 50
        %at: i32 = and %x, 4
        store @own[%at], 60, 70
        %a: i32, %b: i32 = load @own[4]
        %first: i32 = load @own[0]
        %sum: i32 = add %a, %b
        %r: i32 = add %sum, %first"""
    assert left_by_both("private @own: raw<8>", body) == [130] * 4 + [64, 65, 66, 67]


def test_variables_that_would_exhaust_memory_are_refused():
    text = PRIVATE_TABLE.replace("array<u32, 2> initializer=(3, 4)", "array<u32, 1048576>")
    text = text.replace("(64, 1, 1)", "(1024, 1, 1)").replace("store", "barrier\nstore")
    with pytest.raises(wavec.CompileError, match="exceed the JIT's"):
        Runner(parse_module(Source("table.wir", text))).run(Dispatch(), "jit")


def test_large_jobs_go_to_the_jit_which_leaves_the_module_as_it_was():
    module = parse_module(Source("table.wir", PRIVATE_TABLE))
    runner, dispatch, before = runner_for(module), Dispatch(), print_module(module)
    assert runner.engine_for(dispatch) == "reference"
    dispatch.groups = (100, 100, 1)
    assert runner.engine_for(dispatch) == "jit"
    runner.run(dispatch)
    assert print_module(module) == before


def test_cases_pass_on_the_jit(cli, case_file):
    assert cli("test", "--engine", "jit", case_file).status == 0
