"""Time wavec's JIT and lavapipe on five kernels, with a million threads each.

Each figure is the best of several dispatches on all cores, after one that absorbs compilation.
lavapipe runs DXC's SPIR-V, and the results must be equal. tests/oracles/install gets both.
"""

import argparse
import os
import sys
import time
from math import prod
from statistics import geometric_mean

import numpy as np
from compile_time import ROOT, TARGETS, load_dxc

import wavec

KERNELS = [*sorted(ROOT.glob("benchmarks/kernels/*.hlsl")), ROOT / "examples" / "scan.hlsl"]
THREADS = 1 << 20
WAVE_SIZES = (8, 32)  # lavapipe's own, and the default


def time_lavapipe(spirv, data, groups, repeats):
    """Seconds, and the bytes that one dispatch leaves in Out."""
    from oracles.offload_format import Buffer, Pipeline, Resource
    from oracles.tools import HOME
    from oracles.vulkan_runner import execute, time_dispatches

    for driver in HOME.glob("conda/share/vulkan/icd.d/lvp_icd.*.json"):
        os.environ.setdefault("VK_DRIVER_FILES", str(driver))
    buffers = {
        "In": Buffer("In", "UInt32", [data.tobytes()], stride=4),
        "Out": Buffer("Out", "UInt32", [bytes(data.nbytes)], stride=4),
    }
    bound = [Resource("In", "StructuredBuffer", 0, 0), Resource("Out", "RWStructuredBuffer", 0, 1)]
    pipeline = Pipeline("main", buffers, bound, groups=(groups, 1, 1))
    return min(time_dispatches(spirv, pipeline, repeats)), execute(spirv, pipeline)["Out"].blocks[0]


def time_wavec(shader, data, groups, wave_size, repeats):
    buffers = {"In": data, "Out": np.zeros_like(data)}

    def dispatch():
        start = time.perf_counter()
        shader.run(buffers, groups=groups, wave_size=wave_size)
        return time.perf_counter() - start

    dispatch()
    result = buffers["Out"].tobytes()
    return min(dispatch() for _ in range(repeats)), result


def measure(repeats=5):
    """For each kernel: lavapipe's seconds, and wavec's by wave size."""
    dxc, times = load_dxc(), {}
    data = np.random.default_rng(1).integers(0, 1 << 32, THREADS, dtype=np.uint32)
    for path in KERNELS:
        shader = wavec.load(path, profile="cs_6_5")
        groups = THREADS // prod(shader.reflect()["group_size"])
        spirv = dxc.compile(
            path.read_bytes(), [*TARGETS["spirv"], "-T", "cs_6_5"], str(path)
        ).output
        theirs, expected = time_lavapipe(spirv, data, groups, repeats)
        ours = {}
        for size in WAVE_SIZES:
            ours[size], result = time_wavec(shader, data, groups, size, repeats)
            if result != expected:
                sys.exit(f"{path.name} at {size} lanes differs from lavapipe")
        times[path.stem] = (theirs, ours)
    return times


def ratios(times=None):
    """wavec's speed over lavapipe's by wave size: the geometric mean over the kernels."""
    pairs = (times or measure()).values()
    return {n: geometric_mean(theirs / ours[n] for theirs, ours in pairs) for n in WAVE_SIZES}


def report(times):
    for name, (theirs, ours) in times.items():
        cells = [f"{n} lanes {t * 1e3:.1f} ms ({theirs / t:.2f}x)" for n, t in ours.items()]
        print(f"  {name}: lavapipe {theirs * 1e3:.1f} ms, {', '.join(cells)}")
    for size, ratio in ratios(times).items():
        print(f"{size} lanes: {ratio:.2f} times lavapipe's speed")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5, help="timed dispatches of each kernel")
    report(measure(parser.parse_args().repeats))


if __name__ == "__main__":
    main()
