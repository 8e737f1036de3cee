"""Layouts, raw memory and specialization, judged on a driver."""

import numpy as np
import pytest
from spirv_support import LANES, interpreted, on_driver, parsed, read, written

HEADER = f"""
module compute @main group_size=({LANES}, 1, 1)
input @id: u32 builtin=local_index
"""


def shader(declarations, code):
    return f"{HEADER}{declarations}\nfunction @main() {{\n%id: i32 = load @id\n{code}\nreturn\n}}"


def test_narrow_stores_leave_their_neighbours_alone(lavapipe):
    text = shader(
        "storage @bytes: raw writable binding=(0, 0)",
        """%byte: i8 = trunc %id
        %at: i32 = add %id, 1
        store @bytes[%at], %byte
        %twice: i32 = shl %id, 1
        %from: i32 = add %twice, 32
        %half: i16 = load @bytes[%from]
        %to: i32 = add %twice, 10
        store @bytes[%to], %half""",
    )
    before = np.arange(100, 148, dtype="u1")
    expected = before.copy()
    expected[1:9], expected[10:26] = range(8), before[32:]
    np.testing.assert_equal(on_driver(lavapipe, written(text), before)[0], expected)


def test_wide_atomics_and_accesses_share_a_raw_buffer(lavapipe):
    text = shader(
        "storage @bytes: raw writable binding=(0, 0)",
        """%old: i64 = atomic.add @bytes[8], 0xffffffff:i64
        %a: f64, %b: f64 = load @bytes[16]
        store @bytes[32], %b, %a
        %size: i32 = array_length @bytes
        store @bytes[0], %size""",
    )
    (after,) = on_driver(lavapipe, written(text), np.array([0, 5, 1 << 60, 3 << 59, 0, 0], "u8"))
    assert after.tolist() == [48, 5 + LANES * 0xFFFFFFFF, 1 << 60, 3 << 59, 3 << 59, 1 << 60]


def test_floats_are_compared_and_exchanged_as_bits(lavapipe):
    text = shader(
        """storage @bytes: raw writable binding=(0, 0)
        storage @reals: array<f32 stride=4> writable binding=(0, 1)
        group @tile: array<f32, 8>""",
        """%at: i32 = shl %id, 2
        %old: f32 = atomic_compare_exchange @bytes[%at], 0.0, 2.0
        store @tile[%id], %old
        %kept: f32 = atomic_compare_exchange @tile[%id], -0.0, 3.0
        %new: f32 = load @tile[%id]
        %last: f32 = atomic_compare_exchange @reals[%id], 9.0, %new""",
    )
    arrays = np.array([0.0, -0.0, 1.0, 4.0] * 2, "f4"), np.full(LANES, 9, "f4")
    raw, reals = on_driver(lavapipe, written(text), *arrays)
    assert (raw.tolist(), reals.tolist()) == ([2, 0, 1, 4] * 2, [0, 3, 1, 4] * 2)


MATRIX = """%row: i32 = and %id, 1
%a: T, %b: T, %c: T = load @In[0, %row]
%d: T = load @In[1]
store @Out[%id], %a, %b, %c, %d"""


@pytest.mark.parametrize(
    ("members", "code", "first_two"),
    [
        (
            "m: matrix<f32x3, 2 stride=16>\nx: f32 offset=28",
            MATRIX.replace("T", "f32"),
            [[0, 1, 2, 7], [4, 5, 6, 7]],
        ),
        (
            "m: matrix<u32x3, 2 stride=16 transposed>\nx: u32 offset=40",
            MATRIX.replace("T", "i32"),
            [[0, 4, 8, 10], [1, 5, 9, 10]],
        ),
        # The last member lies in the padding of a struct that is aligned for doubles.
        (
            "s: array<$Wide, 2 stride=32>\nx: u32 offset=52",
            MATRIX.replace("T", "i32").replace("%row]", "%row, 1]"),
            [[2, 3, 4, 13], [10, 11, 12, 13]],
        ),
    ],
    ids=["matrix-tail", "integer-matrix", "struct-tail"],
)
def test_direct3d_packing(lavapipe, members, code, first_two):
    element = "f32" if "f32" in code else "u32"
    declarations = f"""struct $Wide {{\nd: f64\nv: u32x3 offset=8\n}}
    struct $Block {{\n{members}\n}}
    uniform @In: $Block binding=(0, 0)
    storage @Out: array<{element}x4 stride=16> writable binding=(0, 1)"""
    arrays = np.arange(16, dtype=f"{element[0]}4"), np.zeros((LANES, 4), f"{element[0]}4")
    kinds = ["ConstantBuffer", "RWStructuredBuffer"]
    _, out = on_driver(lavapipe, written(shader(declarations, code)), *arrays, kinds=kinds)
    assert out[:2].tolist() == first_two


SPECIALIZED = """
spec @n: i32 = 2 id=3 signed
spec @flip: bool = false id=4
spec @size: i32 = mul @n, 2
module compute @main group_size=(@size, 1, 1)
input @id: u32 builtin=local_index
group @tile: array<s32, 4 length=@size>
constant @table: array<s32, 2> initializer=(@n, -1)
storage @Out: array<u32 stride=4> writable binding=(0, 0)
function @main() {
  %id: i32 = load @id
  %row: i32 = zext @flip
  %step: i32 = load @table[%row]
  %value: i32 = mul %id, %step
  store @tile[%id], %value
  barrier group_memory
  %size: i32 = array_length @tile
  %next: i32 = add %id, 1
  %from: i32 = urem %next, %size
  %other: i32 = load @tile[%from]
  store @Out[%id], %other
  return
}
"""


@pytest.mark.parametrize("minor", [0, 1, 3])
def test_specialization_reaches_values_lengths_and_group_sizes(lavapipe, spirv_val, minor):
    spirv = written(SPECIALIZED, vulkan_version=(1, minor))
    spirv_val(spirv, f"vulkan1.{minor}")
    zeros, expected = np.zeros(8, "u4"), [3, 6, 9, 12, 15, 0, 0, 0]
    three = {3: (3).to_bytes(4, "little")}
    assert on_driver(lavapipe, spirv, zeros, specialization=three)[0].tolist() == expected
    for module in (parsed(SPECIALIZED), read(spirv)):
        assert interpreted(module, zeros, specialization={3: 3})[0].tolist() == expected
