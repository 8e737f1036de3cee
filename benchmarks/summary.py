"""Every figure of docs/performance.md, and its plot. Run it on an idle machine."""

import argparse
import tempfile
from pathlib import Path
from statistics import geometric_mean

import build_time
import compile_time
import run_time
import scaling

import wavec


def compile_times(listing, repeats):
    """For each target, wavec's and DXC's seconds on each shader that both compile."""
    dxc, shaders = compile_time.load_dxc(), compile_time.listed_shaders(listing)
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "shader.bin")
        return {
            target: compile_time.report(dxc, target, shaders, output, repeats)
            for target in compile_time.TARGETS
        }


def plot(path, compiles, runs):
    from matplotlib import pyplot, ticker

    figure, (left, right) = pyplot.subplots(1, 2, figsize=(10, 4), layout="constrained")
    for target, pairs in compiles.items():
        ours, theirs = (
            [seconds * 1e3 for seconds in column] for column in zip(*pairs, strict=True)
        )
        ratio = geometric_mean(ours) / geometric_mean(theirs)
        name = {"spirv": "SPIR-V", "dxil": "DXIL"}[target]
        left.scatter(theirs, ours, s=12, alpha=0.6, label=f"{name}: {ratio:.2f} of DXC's time")
    left.axline((1, 1), (10, 10), color="gray", linewidth=1, label="as fast as DXC")
    left.set(xscale="log", yscale="log", xlabel="DXC, ms", ylabel="wavec, ms")
    left.set_title("Compile time of each shader (lower is better)")
    for axis in (left.xaxis, left.yaxis):
        axis.set_major_formatter(ticker.FormatStrFormatter("%g"))
    left.legend()
    for shift, size in zip((-0.2, 0.2), run_time.WAVE_SIZES, strict=True):
        speeds = [theirs / ours[size] for theirs, ours in runs.values()]
        right.bar([n + shift for n in range(len(runs))], speeds, 0.4, label=f"{size} lanes")
    right.axhline(1, color="gray", linewidth=1, label="as fast as lavapipe")
    right.set_xticks(range(len(runs)), list(runs))
    right.set(ylabel="times lavapipe's speed", title="Run speed of each kernel (higher is better)")
    right.legend()
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__, parents=[compile_time.SHADER_FLAGS])
    parser.add_argument("--permutations", type=int, default=10_000)
    parser.add_argument("--plot", type=Path, metavar="FILE.png", help="needs matplotlib")
    args = parser.parse_args()
    wavec.main(["--version"])
    build_time.report_start_up(20)
    build_time.report(args.permutations)  # first: a child's peak memory starts at its parent's
    runs = run_time.measure(args.repeats)
    run_time.report(runs)
    compiles = compile_times(args.list, args.repeats)
    scaling.report()
    if args.plot:
        plot(args.plot, compiles, runs)


if __name__ == "__main__":
    main()
