"""LLVM's code for varied kernels gives, on the emulator, what Python models give."""

import numpy as np
from amdgpu_tools import TRIPLE, compile_opencl, every_target, flags, kernel_source, run

RANDOM = np.random.default_rng(7).integers(-(2**31), 2**31, 320, np.int32)


def features(target):
    return compile_opencl(kernel_source("features.cl"), target)


@every_target
def test_divergent_loop(target):
    def steps(n):
        return 0 if n == 1 else 1 + steps(3 * n + 1 if n & 1 else n // 2)

    (out,) = run(features(target), np.arange(1, 65, dtype=np.uint32), kernel="collatz")
    assert out.tolist() == [steps(n) for n in range(1, 65)]


@every_target
def test_barriers_and_lds_in_groups_with_a_partial_wave(target):
    data = RANDOM.astype(np.int64).reshape(2, 160)
    (out,) = run(features(target), data, kernel="scan", groups=(2, 1, 1))
    assert (out == data.cumsum(axis=1)).all()


@every_target
def test_atomics(target):
    data = RANDOM[:128]
    blanks = np.zeros(139, np.int32), np.zeros(1, np.int64), np.zeros(1, np.float32)
    _, out, wide, real = run(features(target), data, *blanks, kernel="atomics")
    assert out[:11].tolist() == [
        *np.bincount(data & 7),
        data.min(),
        np.bitwise_xor.reduce(data),
        128,
    ]
    assert sorted(out[11:]) == sorted(data)
    assert (wide[0], real[0]) == (sum(data.tolist()) << 20, (data & 15).sum())


@every_target
def test_private_arrays_indexed_registers_and_constants(target):
    def model(x):
        small = [7 if i == 3 else x ^ i for i in range(16)]
        prime = (2, 3, 5, 7, 11, 13, 17, -19)[x & 7]
        return (x * (x % 80) + (x + x % 50) % 256 + small[x & 15] + small[4] + prime) % 2**32

    data = RANDOM[:64].view(np.uint32)
    (out,) = run(features(target), data, 3, kernel="arrays")
    assert out.tolist() == [model(x) for x in data.tolist()]


@every_target
def test_calls_and_flat_pointers(target):
    (out,) = run(features(target), np.full(64, 1000, np.uint32), kernel="pointers")
    assert out.tolist() == [(1103 + 3 * i, 1301 + i, 3101 + i)[i % 3] for i in range(64)]


@every_target
def test_lane_operations(target):
    data, size = RANDOM[:64].tolist(), target.wave_size
    _, out = run(features(target), RANDOM[:64], np.zeros((6, 64), np.int32), kernel="lanes")
    for i in range(64):
        first = i // size * size
        odd = [x for x in data[first : i + 1] if x & 1]
        moved = [data[first + 5], data[i ^ 9], data[i ^ 1], data[i - 2] if i % 16 >= 2 else -1]
        assert out[:, i].tolist() == moved + ([odd[0], len(odd) - 1] if data[i] & 1 else [0, 0])


@every_target
def test_ids_and_sizes(target):
    options = {"kernel": "ids", "groups": (1, 2, 1), "group_size": (5, 3, 7)}
    (out,) = run(features(target), np.zeros((7, 6, 5), np.uint32), **options)
    z, y, x = np.indices(out.shape)
    assert (out == z << 16 | y << 8 | x).all()


SCAN = """
define amdgpu_kernel void @scan(ptr addrspace(1) %data, ptr addrspace(1) %total) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %data, i32 %item
  %x = load i32, ptr addrspace(1) %at
  %odd = trunc i32 %x to i1
  br i1 %odd, label %add, label %end
add:
  %before = atomicrmw add ptr addrspace(1) %total, i32 %x syncscope("agent") monotonic
  %slot = alloca [40 x i32], addrspace(5)
  %index = and i32 %x, 31
  %cell = getelementptr i32, ptr addrspace(5) %slot, i32 %index
  store volatile i32 %before, ptr addrspace(5) %cell
  %again = load volatile i32, ptr addrspace(5) %cell
  store i32 %again, ptr addrspace(1) %at
  br label %end
end:
  ret void
}
"""


@every_target
def test_whole_wave_scan_through_dpp_and_flat_scratch(target, tool):
    options = ["-amdgpu-atomic-optimizer-strategy=DPP", "-mattr=+enable-flat-scratch"]
    text = tool("llc")(f"-mtriple={TRIPLE}", *flags(target), *options, input=SCAN)
    assert "_dpp" in text and "scratch_load" in text
    data = RANDOM[:64] >> 8
    out, total = run(text, data, np.zeros(1, np.int32), group_size=(64, 1, 1))
    odd = data * (data & 1)
    assert (out == np.where(data & 1, odd.cumsum() - odd, data)).all()
    assert total[0] == odd.sum()


@every_target
def test_conversions_mixed_precision_and_transcendentals(target):
    x = (RANDOM[:64] / 2**28).astype(np.float32)
    halves, whole = x.astype(np.float16), RANDOM[:64].astype(np.int64) * 12345
    blank = np.zeros((12, 64))
    *_, out = run(features(target), x, halves, whole, blank, kernel="reals")
    wide = x.astype(np.float64)
    exact = [
        whole.astype(np.float32),
        np.trunc(x * np.float32(2**30)),
        (whole >> 8 & 255).astype(np.float32),
        (halves.astype(np.float64) * wide + 1).astype(np.float32),
        np.clip(x, 0, 1),
        np.frexp(x)[1],
        np.ldexp(x, (whole & 7).astype(np.int32)),
        (wide * wide).astype(np.float16),
    ]
    np.testing.assert_array_equal(out[:8], np.array(exact, np.float64))
    near = [np.exp(wide), np.log(np.abs(wide)), np.sin(wide), np.abs(wide) ** -0.5]
    np.testing.assert_allclose(out[8:], near, rtol=1e-6, atol=1e-6)


@every_target
def test_a_buffer_resource_drops_what_is_out_of_range(target):
    data = RANDOM[:64]
    _, out = run(features(target), data, np.full(64, -1, np.int32), kernel="resources")
    assert out.tolist() == [*data[1:40], *[0] * 11, *[-1] * 14]
