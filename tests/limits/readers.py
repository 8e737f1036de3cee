"""Each reader of wavec: valid inputs for it, how to damage them, and commands that read them."""

import contextlib
import io
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import damage

import wavec

ROOT = Path(__file__).parents[2]
CASE = (ROOT / "tests/cases/wave_ballot_reuse.test").read_bytes()
CASE_SHADER, CASE_PIPELINE = re.split(rb"(?:#|//)--- .*\n", CASE)[1:3]
SHADERS = ("examples/scan.hlsl", "examples/tally.hlsl", "examples/blur.comp")

MACROS = rb"""#pragma once
#define JOIN(a, ...) a ## __VA_ARGS__
#define QUOTE(a) #a \
    "!"
#if defined(A) || __has_include("none.h") && (3 << 2) / 4 % 'a' ? 0 : -1 < 0x10u
#include "none.h"
#elif !defined A
#line 7 "other.hlsl"
JOIN(x, 1) QUOTE(JOIN(,)) _Pragma("pack_matrix(row_major)") __LINE__ /* a */ // b
#undef JOIN
#else
#error no
#endif
"""
TEMPLATES = b"""namespace n { enum class E : uint { A = 1, B }; typedef row_major float2x3 M; }
struct Base { uint low : 4; int high : 5; };
template<typename T, int N = 2> struct Box : Base {
    T v[N]; static const int size = N;
    T operator[](int i) { return v[i]; }
    template<class U> U as() { return (U)v[0]; }
};
cbuffer C : register(b1, space2) { n::M m : packoffset(c1); }
RWByteAddressBuffer Out; groupshared int sum[4];
void twice(inout float2 x, out int y, bool z = true) { x.yx *= 2; y = sizeof(x); }
[numthreads(4, 1, 1)] void main(uint id : SV_GroupIndex) {
    Box<float> box = { 1, 2, 3.5, 4 }; float2 p = m._m00_m11; int k;
    twice(p, k);
    switch (id) { case 0: k++; case (uint)n::E::B: break; default: InterlockedAdd(sum[1], k); }
    Out.Store<float2>(id * 8, select(p > 0, box[id], box.as<half>() + Box<int, 3>::size));
}
"""

# A reader may accept what no front end makes, so all that consumes its IR takes a turn.
CONSUMERS = (
    *(f"compile FILE -o OUT.{to}" for to in ("spv", "dxil", "hlsl", "comp", "metal", "ll", "s")),
    "compile FILE -O0 -o OUT.spv",
    "compile FILE -O0 -o OUT.dxil",
    "compile FILE -O0 -o OUT.wir",
    "reflect FILE",
    "cfg FILE -o OUT.dot",
)
RUN = "run FILE --pipeline IN.yaml --budget 9999"


class Reader(NamedTuple):
    extension: str
    damaged: Callable
    commands: tuple
    inputs: Callable


def files(*patterns):
    return lambda: [path.read_bytes() for each in patterns for path in sorted(ROOT.glob(each))]


def compiled(format, *paths):
    return lambda: [_as_bytes(wavec.load(ROOT / path).compile(format)) for path in paths]


def _as_bytes(output):
    return output.encode() if isinstance(output, str) else output


def _hlsl():
    return [TEMPLATES, *files("examples/*.hlsl")()]


def _assembly():
    return [_as_bytes(wavec.loads(CASE_SHADER).compile("amdgpu"))]


_glsl = files("examples/*.comp", "tests/glsl/stages/*.comp")
_spirv = compiled("spirv", *SHADERS, "tests/glsl/stages/pixel.frag")
_dxil = files("examples/*.dxil", "tests/dxil/signed/*6_0.dxil")
_llvm = files("examples/*.ll")
READERS = {
    "preprocessor": Reader("hlsl", damage.text, ("dxc -P -Fi OUT.i FILE",), lambda: [MACROS]),
    "hlsl": Reader("hlsl", damage.text, CONSUMERS, _hlsl),
    "glsl": Reader("comp", damage.text, CONSUMERS, _glsl),
    "spirv-words": Reader("spv", damage.words, CONSUMERS, _spirv),
    "spirv": Reader("spv", damage.instructions, CONSUMERS, _spirv),
    "container": Reader("dxil", damage.words, CONSUMERS, _dxil),
    "bitcode": Reader("dxil", damage.records, CONSUMERS, _dxil),
    "llvm": Reader("ll", damage.text, ("opt FILE -O2 -o OUT.ll", *CONSUMERS), _llvm),
    "wir": Reader("wir", damage.text, CONSUMERS, compiled("wir", *SHADERS)),
    "assembly": Reader("s", damage.text, (RUN,), _assembly),
    "test": Reader("test", damage.text, ("test FILE --budget 9999",), lambda: [CASE]),
    "pipeline": Reader(
        "yaml", damage.text, ("run IN.hlsl --pipeline FILE --budget 9999",), lambda: [CASE_PIPELINE]
    ),
}


def outcome(command, extension, data, folder):
    """The exit status and the messages."""
    (folder / "IN.hlsl").write_bytes(CASE_SHADER)
    (folder / "IN.yaml").write_bytes(CASE_PIPELINE)
    (folder / f"IN.{extension}").write_bytes(data)
    words = command.replace("FILE", f"IN.{extension}").split()
    words = [folder / word if word.startswith(("IN.", "OUT.")) else word for word in words]
    messages = io.StringIO()
    with contextlib.redirect_stdout(messages), contextlib.redirect_stderr(messages):
        return wavec.main(words), messages.getvalue()


def is_clean(status, messages):
    """Whether a command ended with a result or with a message. It needs WAVEC_TRACEBACK=1."""
    crashed = "Traceback" in messages or "internal error" in messages
    return status in (0, 1, 2) and bool(messages or not status) and not crashed
