"""Programs that a careless writer gets wrong, run after another compiler has read the text."""

import numpy as np
import pytest
from metal_host import run_kernel
from oracles.offload_format import Buffer, Pipeline, Resource

import wavec

HEAD = """wir 1
module compute @main group_size=(4, 1, 1)
input @id: u32 builtin=local_index
storage @A: array<u32 stride=4> writable binding=(0, 0) register=(0, 0)
storage @B: array<u32 stride=4> writable binding=(0, 1) register=(0, 1)
group @tile: array<u32, 4>
function @main() {
  %id: i32 = load @id
"""
CLEAR = "function @clear(%at: i32) {\n  store @A[%at], 0\n  return\n}\n"
A = [1, 2, 3, 4]

# Each program, and then what A and B hold. B starts as zeros.
PROGRAMS = {
    "load_then_store": (
        """%0: i32 = load @A[%id]
        store @A[%id], 9
        store @B[%id], %0""",
        [9, 9, 9, 9],
        A,
    ),
    "load_inside_an_expression_then_store": (
        """%0: i32 = load @A[%id]
        %1: i32 = mul %0, 3
        store @A[%id], 9
        store @B[%id], %1""",
        [9, 9, 9, 9],
        [3, 6, 9, 12],
    ),
    "load_then_loop_of_stores": (
        """%0: i32 = load @A[%id]
        loop ^l (%i: i32 = 0) {
          %1: bool = ult %id, %i
          if %1 {
            exit ^l
          }
          store @A[%id], %i
          %2: i32 = add %i, 1
          continue %2
        }
        store @B[%id], %0""",
        [0, 1, 2, 3],
        A,
    ),
    "load_then_atomic": (
        """%0: i32 = load @A[%id]
        %1: i32 = atomic.add @A[%id], 10
        store @B[%id], %0""",
        [11, 12, 13, 14],
        A,
    ),
    "load_then_barrier": (
        """store @tile[%id], %id
        barrier group_memory
        %0: i32 = xor %id, 3
        %1: i32 = load @tile[%0]
        barrier group_memory
        store @tile[%id], 7
        barrier group_memory
        store @B[%id], %1""",
        A,
        [3, 2, 1, 0],
    ),
    "load_then_call": (
        """%0: i32 = load @A[%id]
        call @clear(%id)
        store @B[%id], %0""",
        [0, 0, 0, 0],
        A,
    ),
    "swapped_copies": (
        """%x: i32, %y: i32 = loop ^l (%a: i32 = 5, %b: i32 = 6, %i: i32 = 0) {
          %0: bool = eq %i, %id
          if %0 {
            exit ^l %a, %b
          }
          %1: i32 = add %i, 1
          continue %b, %a, %1
        }
        store @A[%id], %x
        store @B[%id], %y""",
        [5, 6, 5, 6],
        [6, 5, 6, 5],
    ),
    "copies_that_read_each_other": (
        """%x: i32, %y: i32 = loop ^l (%a: i32 = 1, %b: i32 = 2, %i: i32 = 0) {
          %0: bool = eq %i, %id
          if %0 {
            exit ^l %b, %a
          }
          %1: i32 = add %a, %b
          %2: i32 = mul %a, %b
          %3: i32 = add %i, 1
          continue %1, %2, %3
        }
        store @A[%id], %x
        store @B[%id], %y""",
        [2, 2, 6, 30],
        [1, 3, 5, 11],
    ),
    "lost_copy": (
        """%old: i32, %new: i32 = loop ^l (%i: i32 = 1) {
          %next: i32 = mul %i, 2
          %0: bool = ule %next, %id
          if %0 {
            continue ^l %next
          }
          exit ^l %i, %next
        }
        store @A[%id], %old
        store @B[%id], %new""",
        [1, 1, 2, 2],
        [2, 2, 4, 4],
    ),
    "continue_in_switch": (
        """%r: i32 = loop ^l (%sum: i32 = 0, %i: i32 = 0) {
          %0: bool = ult %id, %i
          if %0 {
            exit ^l %sum
          }
          %next: i32 = add %i, 1
          switch %i {
            case 1 {
              continue ^l %sum, %next
            }
            case 3 {
              exit ^l 77
            }
            default {
              exit
            }
          }
          %1: i32 = add %sum, 10
          continue %1, %next
        }
        store @B[%id], %r""",
        A,
        [10, 10, 20, 77],
    ),
    "continue_in_a_block_that_needs_a_break": (
        """%r: i32 = loop ^l (%sum: i32 = 0, %i: i32 = 0) {
          %0: bool = ult %id, %i
          if %0 {
            exit ^l %sum
          }
          %next: i32 = add %i, 1
          block ^b {
            %1: bool = ne %i, 0
            if %1 {
              %2: bool = eq %i, 1
              if %2 {
                continue ^l %sum, %next
              }
              store @A[%id], 8
              %3: bool = eq %i, 2
              if %3 {
                exit ^b
              }
              exit
            }
            store @A[%id], %i
            exit
          }
          %4: i32 = add %sum, 10
          continue %4, %next
        }
        store @B[%id], %r""",
        [0, 0, 8, 3],
        [10, 10, 20, 30],
    ),
    "switch_on_64_bits": (
        """%0: i64 = zext %id
        %1: i64 = shl %0, 32:i64
        switch %1 {
          case 4294967296 {
            store @B[%id], 5
            exit
          }
          default {
            exit
          }
        }""",
        A,
        [0, 5, 0, 0],
    ),
    "signed_minimum_of_unsigned_memory": (
        """%0: i32 = sub %id, 2
        %1: i32 = atomic.smin @A[%id], %0
        store @B[%id], %1""",
        [2**32 - 2, 2**32 - 1, 0, 1],
        A,
    ),
}

CONTINUE_IN_DO = """
RWStructuredBuffer<uint> A : register(u0), B : register(u1);
[numthreads(4, 1, 1)] void main(uint id : SV_GroupIndex) {
    uint i = 0, sum = 0;
    do {
        if (i % 2 == 1) continue;
        sum += A[id];
    } while (i++ < id);
    B[id] = sum;
}
"""


@pytest.fixture(params=["hlsl", "glsl", "msl"])
def language(request):
    return request.param


@pytest.fixture
def run_text(request, language, tool, tmp_path):
    """Run the text with its language's outside compiler, and give back A and B."""

    def run(text):
        data = {"A": np.array(A, np.uint32).tobytes(), "B": bytes(16)}
        if language == "msl":
            data = {name: bytearray(block) for name, block in data.items()}
            run_kernel(tool("clang-22"), text, data, tmp_path)
            return [np.frombuffer(data[name], np.uint32).tolist() for name in "AB"]
        if language == "hlsl":
            spirv = request.getfixturevalue("dxc").compile(text, "-T", "cs_6_0", "-spirv")
        else:
            spirv = tool("glslc")("-fshader-stage=compute", "-", "-o", "-", input=text.encode())
        buffers = {name: Buffer(name, "UInt32", [block]) for name, block in data.items()}
        resources = [Resource(name, "RWStructuredBuffer", 0, n) for n, name in enumerate("AB")]
        pipeline = Pipeline("main", buffers, resources)
        after = request.getfixturevalue("lavapipe").execute(spirv, pipeline)
        return [np.frombuffer(after[name].blocks[0], np.uint32).tolist() for name in "AB"]

    return run


def written(body, language):
    source = f"{HEAD}{body}\n  return\n}}\n{CLEAR}"
    return wavec.loads(source, format="wir").compile(language, optimize=0)


@pytest.mark.parametrize("name", PROGRAMS)
def test_results(name, language, run_text):
    body, *expected = PROGRAMS[name]
    assert run_text(written(body, language)) == expected


def test_a_constant_struct_whose_members_are_out_of_order(language, run_text):
    table = """struct $Pair {
          late: u32 offset=4
          early: u32
        }
        constant @T: array<$Pair, 4 stride=8> initializer=(1, 2, 3, 4, 5, 6, 7, 8)
        """
    head = HEAD.replace("function", f"{table}function")
    source = f"{head}%0: i32 = load @T[%id, 0]\nstore @B[%id], %0\nreturn\n}}"
    text = wavec.loads(source, format="wir").compile(language, optimize=0)
    assert run_text(text) == [A, [1, 3, 5, 7]]


def test_continue_in_do(language, run_text):
    assert run_text(wavec.loads(CONTINUE_IN_DO).compile(language)) == [A, [1, 2, 6, 8]]


ALIASING = """%0: i32 = load @A[%id]
    store @B[%id], 9
    %1: i32 = add %id, 4
    store @B[%1], %0"""


def test_a_load_stays_before_a_store_to_another_binding(language, tool, tmp_path):
    text = written(ALIASING, language)
    memory = np.array([*A, 0, 0, 0, 0], np.uint32)
    if language == "msl":
        run_kernel(tool("clang-22"), text, dict.fromkeys("AB", memory.data.cast("B")), tmp_path)
    else:
        wavec.loads(text, format=language).run({"A": memory, "B": memory})
    assert memory.tolist() == [9, 9, 9, 9, *A]


def test_a_wave_operation_is_not_folded_where_lanes_may_skip_it(language):
    body = """%0: bool = ult %id, 2
        %1: i32 = wave_reduce.add %id
        %2: i32 = select %0, %1, 0
        store @B[%id], %2"""
    lines = written(body, language).splitlines()
    (choice,) = [line for line in lines if "?" in line]
    assert choice.endswith("? v1 : 0u;")


def test_a_wave_operation_on_the_way_out_of_a_loop_precedes_a_break(language):
    body = """loop ^l {
          %0: i32 = wave_read_first %id
          %1: bool = eq %0, %id
          if %1 {
            %2: i32 = wave_reduce.add %id
            store @B[%id], %2
            exit ^l
          }
          continue
        }"""
    lines = [line.strip() for line in written(body, language).splitlines()]
    start = lines.index("while (true) {")
    assert lines[start + 1].startswith("if (")
    assert lines[start + 2].startswith("B")
    assert lines[start + 3] == "break;"


def test_dxc_reads_the_entries_of_a_heap(dxc):
    source = wavec.loads("""struct Pair { uint a, b; };
        [numthreads(4, 1, 1)] void main(uint t : SV_GroupIndex) {
            StructuredBuffer<Pair> pairs = ResourceDescriptorHeap[NonUniformResourceIndex(t & 1)];
            Texture2D<float4> image = ResourceDescriptorHeap[2];
            SamplerState filter = SamplerDescriptorHeap[0];
            globallycoherent RWStructuredBuffer<float> result = ResourceDescriptorHeap[3];
            result[t] = pairs[t].b % 8 + image.SampleLevel(filter, 0.5, 0).x;
        }""")
    dxil = dxc.compile(source.compile("hlsl"), "-T", "cs_6_6", "-HV", "2021")
    assert wavec.check(source, wavec.loads(dxil))
    assert "coherent" in wavec.loads(dxil).compile("wir")


def test_glslc_reads_a_length_whose_default_is_zero(tool, tmp_path):
    source = wavec.loads(
        """#version 450
        layout(local_size_x = 1) in;
        layout(constant_id = 0) const uint count = 2;
        layout(binding = 0) buffer Data { uint data[]; };
        shared uint tile[count / 4];
        void main() { tile[data[0] % tile.length()] = 1u; data[1] = tile.length(); }""",
        "glsl",
    )
    (tmp_path / "tile.comp").write_text(source.compile("glsl"))
    tool("glslc")(tmp_path / "tile.comp", "-o", tmp_path / "tile.spv")
    assert wavec.check(source, wavec.load(tmp_path / "tile.spv"))
