"""Compare `wavec llc` with `llc -O2` on the same LLVM IR: instructions, VGPRs and CPU time.

HLSL files and the shaders of `.test` files are first written as LLVM IR. wavec is timed in process
and llc as a process, so llc's time on an empty module is shown too, and a ratio without it.
"""

import argparse
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

import wavec

ROOT = Path(__file__).resolve().parents[1]
INSTRUCTION = re.compile(r"^\s+(?!s_code_end)[a-z]+_\w+(?: |$)(?!.*:$)", re.MULTILINE)


def as_llvm(path, folder):
    if path.suffix == ".ll":
        return path
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".test":
        text = re.split(r"^(?:#|//)--- .*\n", text, flags=re.MULTILINE)[1]
    written = folder / f"{path.stem}.ll"
    written.write_text(wavec.loads(text, name=str(path)).compile("llvm"), encoding="utf-8")
    return written


def cpu_time():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def best_time(work, repeats):
    times = []
    for _ in range(repeats):
        start = cpu_time()
        work()
        times.append(cpu_time() - start)
    return min(times)


def measure(compile_with, kernel, output, options):
    flags = ["-mtriple=amdgcn-amd-amdhsa", f"-mcpu={options.mcpu}", "-O2", str(kernel)]
    seconds = best_time(lambda: compile_with([*flags, "-o", str(output)]), options.repeats)
    code, _, rest = output.read_text(encoding="utf-8").partition(".amdhsa_kernel")
    vgprs = re.search(r"\.amdhsa_next_free_vgpr (\d+)", rest)
    return len(INSTRUCTION.findall(code)), int(vgprs[1]) if vgprs else 0, seconds


def with_wavec(flags):
    if wavec.main(["llc", *flags]):
        sys.exit("wavec llc failed")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", type=Path, help="the default is tests/cases")
    parser.add_argument("--llc", default="llc")
    parser.add_argument("--mcpu", default="gfx1030")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()

    def with_llc(flags):
        subprocess.run([options.llc, *flags], check=True)

    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        empty, output = folder / "empty.ll", folder / "out.s"
        empty.touch()
        start_up = measure(with_llc, empty, output, options)[2]
        print(f"{'wavec / llc':32}{'instructions':>14}{'VGPRs':>10}{'ms':>16}")
        for path in options.kernels or sorted(ROOT.glob("tests/cases/*.test")):
            kernel = as_llvm(path, folder)
            ours, theirs = (
                measure(each, kernel, output, options) for each in (with_wavec, with_llc)
            )
            rows.append((ours, theirs))
            counts = f"{ours[0]:8} /{theirs[0]:4}{ours[1]:5} /{theirs[1]:3}"
            print(f"{path.stem:32}{counts}{ours[2] * 1e3:9.1f} /{theirs[2] * 1e3:5.1f}")
    for index, label in enumerate(["instructions", "VGPRs", "time"]):
        print(f"{label}: {geometric_mean(a[index] / b[index] for a, b in rows):.2f} x llc's")
    net = geometric_mean(a[2] / max(b[2] - start_up, 1e-4) for a, b in rows)
    print(f"time, without the {start_up * 1e3:.0f} ms in which llc starts: {net:.2f} x llc's")


if __name__ == "__main__":
    main()
