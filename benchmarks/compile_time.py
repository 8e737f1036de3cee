"""Time wavec and DXC on the same shaders, both in process, to SPIR-V and to DXIL.

Each figure is the best of several compiles, from reading the source to writing the binary. A macro
differs each time, so that no cached result can serve. tests/oracles/install gets DXC.
"""

import argparse
import contextlib
import io
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

import wavec

ROOT = Path(__file__).resolve().parents[1]
TARGETS = {"spirv": ["-spirv", "-fspv-target-env=vulkan1.3"], "dxil": []}

SHADER_FLAGS = argparse.ArgumentParser(add_help=False)
SHADER_FLAGS.add_argument(
    "--list",
    type=Path,
    default=ROOT / "examples" / "shaders.txt",
    help="a file with a line for each shader: its path from that file, then its dxc flags",
)
SHADER_FLAGS.add_argument("--repeats", type=int, default=5, help="times to measure each")


def load_dxc():
    sys.path.insert(0, str(ROOT / "tests"))
    from oracles.dxc_library import DxcLibrary

    try:
        return DxcLibrary()
    except OSError as error:
        sys.exit(f"cannot load DXC ({error}); run tests/oracles/install, or set DXCOMPILER")


def listed_shaders(listing):
    rows = [line.split() for line in listing.read_text().splitlines() if line.strip()]
    return [(listing.parent / name, flags) for name, *flags in rows]


def time_shader(dxc, path, flags, output, repeats):
    """Seconds for wavec and for DXC, or the name of a compiler that fails."""

    def with_wavec(arguments):
        with contextlib.redirect_stderr(io.StringIO()):
            return wavec.main(["dxc", *arguments, "-Fo", output, path]) == 0

    def with_dxc(arguments):
        result = dxc.compile(path.read_bytes(), arguments, str(path))
        output.write_bytes(result.output)
        return result.ok

    times = {"wavec": [], "DXC": []}
    for attempt in range(repeats):
        for name, compile in (("wavec", with_wavec), ("DXC", with_dxc)):
            start = time.perf_counter()
            if not compile([*flags, "-D", f"BENCHMARK_ATTEMPT={attempt}"]):
                return name
            times[name].append(time.perf_counter() - start)
    return min(times["wavec"]), min(times["DXC"])


def report(dxc, target, shaders, output, repeats, verbose=False):
    pairs = []
    for path, flags in shaders:
        result = time_shader(dxc, path, [*TARGETS[target], *flags], output, repeats)
        if isinstance(result, str):
            print(f"  {path.name}: left out, as {result} does not compile it")
            continue
        pairs.append(result)
        if verbose:
            print(f"  {path.name}: wavec {result[0] * 1e3:.2f} ms, DXC {result[1] * 1e3:.2f} ms")
    print(f"{target}: {len(pairs)} of {len(shaders)} shaders")
    for label, combine in (("geometric mean", geometric_mean), ("total", sum)) if pairs else ():
        ours, theirs = (combine(column) * 1e3 for column in zip(*pairs, strict=True))
        print(f"  {label:15} wavec {ours:8.2f} ms   DXC {theirs:8.2f} ms   {ours / theirs:.2f} x")
    return pairs


def main():
    parser = argparse.ArgumentParser(description=__doc__, parents=[SHADER_FLAGS])
    parser.add_argument("--target", choices=TARGETS, action="append", help="default: both")
    parser.add_argument("-v", "--verbose", action="store_true", help="print every shader's times")
    args = parser.parse_args()
    if args.repeats < 1:
        parser.error("--repeats must be at least 1")
    dxc, shaders = load_dxc(), listed_shaders(args.list)
    wavec.main(["--version"])
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "shader.bin")
        measured = [
            report(dxc, target, shaders, output, args.repeats, args.verbose)
            for target in args.target or TARGETS
        ]
    return 0 if all(measured) else 1


if __name__ == "__main__":
    sys.exit(main())
