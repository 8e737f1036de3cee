"""LLVM's AMDGPU tools, as the tests use them."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from oracles.tools import Tool

from wavec.amdgpu.isa.parser import parse_program
from wavec.amdgpu.isa.targets import Target
from wavec.run.emulator import run_kernel
from wavec.support.source import Source

TRIPLE = "amdgcn-amd-amdhsa"
GFX900, GFX1010, GFX1030 = Target("gfx900", 64), Target("gfx1010", 32), Target("gfx1030", 32)
TARGETS = [GFX900, GFX1010, GFX1030, Target("gfx1030", 64)]
every_target = pytest.mark.parametrize(
    "target", TARGETS, ids=lambda target: f"{target.processor}-wave{target.wave_size}"
)


def flags(target):
    return [f"-mcpu={target.processor}", f"-mattr=+wavefrontsize{target.wave_size}"]


def assemble(text, target, *more):
    return Tool("llvm-mc")(f"-triple={TRIPLE}", *flags(target), *more, input=text)


def encodings(lines, target):
    """What llvm-mc prints for each line, and its bytes."""
    listing = assemble("\n".join(lines), target, "-show-encoding")
    found = re.findall(r"^\s*(.*?)\s*; encoding: \[(.*)\]", listing, re.MULTILINE)
    return [(text, bytes(int(byte, 16) for byte in data.split(","))) for text, data in found]


@cache
def compile_opencl(source, target, level="-O2"):
    options = ["-x", "cl", "-cl-std=CL2.0", "-nogpulib", "-ffp-contract=off", "-fvisibility=hidden"]
    options += ["-cl-fp32-correctly-rounded-divide-sqrt", f"-mcpu={target.processor}", level]
    options += ["-mwavefrontsize64"] * (target.wave_size == 64)
    return Tool("clang-22")(f"--target={TRIPLE}", *options, "-S", "-o", "-", "-", input=source)


def kernel_source(name):
    return (Path(__file__).parent / "kernels" / name).read_text(encoding="utf-8")


@cache
def parse(text):
    return parse_program(Source("kernel.s", text))


def run(text, *arguments, **options):
    """Run a kernel on copies of the arrays, and give what they hold afterwards."""
    given = [bytearray(a.tobytes()) if isinstance(a, np.ndarray) else a for a in arguments]
    run_kernel(parse(text), given, **options)
    pairs = zip(given, arguments, strict=True)
    return [
        np.frombuffer(b, a.dtype).reshape(a.shape) for b, a in pairs if isinstance(b, bytearray)
    ]


def small_kernel(processor, body):
    """`body` starts on line 5, with a buffer's address in s[2:3] and zero in v0."""
    return "\n".join(
        [
            f'.amdgcn_target "amdgcn-amd-amdhsa--{processor}"',
            "k: s_load_dwordx2 s[2:3], s[0:1], 0",
            "s_waitcnt lgkmcnt(0)",
            "v_mov_b32 v0, 0",
            *body.split("; "),
            "s_endpgm",
            ".amdhsa_kernel k",
            ".amdhsa_user_sgpr_kernarg_segment_ptr 1",
            ".amdhsa_group_segment_fixed_size 16",
            ".amdhsa_next_free_vgpr 8",
            ".amdhsa_next_free_sgpr 8",
            ".end_amdhsa_kernel",
        ]
    )
