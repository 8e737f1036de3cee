"""Time `wavec build` on many permutations: on one core, on two, and with nothing changed."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SHADER = Path(__file__).resolve().parents[1] / "examples" / "histogram.hlsl"


def timed(*words):
    """The seconds that a command takes, and the peak MiB of its largest process."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "wavec", *words], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"wavec {words[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss / (
        1 << (20 if sys.platform == "darwin" else 10)
    )


def build(folder, count, jobs):
    manifest = Path(folder, f"{count}-{jobs}.toml")
    manifest.write_text(
        f"output = '{manifest.stem}'\ntargets = ['dxil']\n[[shader]]\nsource = '{SHADER}'\n"
        f"profile = 'cs_6_6'\nmatrix = {{ BINS = {list(range(3, count + 3))} }}\n"
    )
    return timed("build", manifest, "-j", str(jobs))


def report(count):
    with tempfile.TemporaryDirectory() as folder:
        _, few_memory = build(folder, max(1, count // 10), 2)
        alone, _ = build(folder, count, 1)
        paired, memory = build(folder, count, 2)
        unchanged, _ = build(folder, count, 2)
    print(f"build of {count} different permutations")
    print(f"  one core {alone:.1f} s, two cores {paired:.1f} s: {alone / paired:.2f} x")
    print(f"  nothing changed {unchanged:.2f} s")
    print(f"  peak memory {memory:.0f} MiB; for a tenth as many {few_memory:.0f} MiB")


def report_start_up(repeats):
    def bare():
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", "pass"], check=True)
        return time.perf_counter() - start

    with tempfile.TemporaryDirectory() as folder:
        words = ["dxc", "-T", "cs_6_6", "-Fo", Path(folder, "out.dxil"), SHADER]
        pairs = [(timed(*words)[0], bare()) for _ in range(repeats)]
    ours, python = (min(column) * 1e3 for column in zip(*pairs, strict=True))
    print(f"start-up: a small compile {ours:.0f} ms, bare Python {python:.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--permutations", type=int, default=10_000)
    report(parser.parse_args().permutations)
    report_start_up(20)
