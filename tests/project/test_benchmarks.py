"""Each benchmark runs to its end on a tiny job. Its figures are not judged."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

# For each script: its arguments, and the fixtures of the outside tools that it needs.
TINY = {
    "amdgpu_code": ("examples/kernel.ll --repeats 1 --llc {llc}", []),
    "build_time": ("--permutations 2", []),
    "compile_time": ("--repeats 1", ["dxc"]),
    "fuzz_on_vulkan": ("0 1", ["lavapipe"]),
    "run_time": ("--help", ["lavapipe"]),  # its kernels have one size, a million threads
    "scaling": ("--scale 0.02", []),
    "summary": ("--help", []),
}


@pytest.mark.skipif(sys.platform == "win32", reason="the benchmarks use Unix's resource accounting")
@pytest.mark.parametrize("script", sorted(ROOT.glob("benchmarks/*.py")), ids=lambda path: path.stem)
def test_it_runs(script, tool, request):
    arguments, fixtures = TINY[script.stem]
    for name in fixtures:
        request.getfixturevalue(name)
    words = [tool(word[1:-1]) if word[0] == "{" else word for word in arguments.split()]
    command = [sys.executable, script, *words]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout
