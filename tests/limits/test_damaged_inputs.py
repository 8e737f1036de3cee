"""Every reader, given a valid input with a few edits, ends with a result or with a message.

WAVEC_EXAMPLES sets how many inputs each reader gets, and makes them differ from run to run.
"""

import contextlib
import io
import os
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import wavec

ROOT = Path(__file__).parents[2]
EXAMPLES = int(os.environ.get("WAVEC_EXAMPLES", "0"))
CASE = (ROOT / "tests/cases/wave_ballot_reuse.test").read_bytes()
CASE_SHADER, CASE_PIPELINE = re.split(rb"(?:#|//)--- .*\n", CASE)[1:3]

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
ODD_WORDS = [
    *b"0 -1 1 2 3 33 65 255 65537 2147483648 4294967295 99999999999999999999 1e999 0.5 0x".split(),
    *rb"""( ) [ ] { } < > , ; : = " ' # % ! @ & * \ void null true undef [] {}""".split(),
    *(b"", b"\n", b"\0", b"\xff", "\N{SUPERSCRIPT TWO}".encode()),
]
ODD_NUMBERS = [0, 1, 2, 3, 4, 5, 8, 16, 32, 64, 0xFFFF, 0x7FFFFFFF, 0xFFFFFFFF]

_number = st.integers(0, 2**32)
EDITS = st.lists(st.tuples(st.integers(0, 5), _number, _number), min_size=1, max_size=3)


def damaged_text(data, edits):
    for kind, where, what in edits:
        pattern = rb".*\n" if kind < 2 else rb"[\w.]+|\S"
        parts = list(re.finditer(pattern, data))
        part, other = parts[where % len(parts)], parts[what % len(parts)][0]
        alike = [each[0] for each in parts if each[0][:1].isalpha() == part[0][:1].isalpha()]
        odd, like = ODD_WORDS[what % len(ODD_WORDS)], alike[what % len(alike)]
        new = (b"", other + part[0], odd, like, like, other + b" " + part[0])[kind]
        data = data[: part.start()] + new + data[part.end() :]
    return data


def damaged_binary(data, edits):
    words = [int.from_bytes(data[at : at + 4], "little") for at in range(0, len(data), 4)]
    for kind, where, what in edits:
        at = where % len(words)
        odd, other = ODD_NUMBERS[what % len(ODD_NUMBERS)], words[what % len(words)]
        flipped = words[at] ^ 1 << what % 32
        words[at] = (flipped, flipped, odd, other, words[at] + 1, words[at] - 1)[kind] % 2**32
    return b"".join(word.to_bytes(4, "little") for word in words)


def files(*patterns):
    return [path.read_bytes() for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def compiled(format, *paths):
    return [_as_bytes(wavec.load(ROOT / path).compile(format)) for path in paths]


def assembly():
    return [_as_bytes(wavec.loads(CASE_SHADER).compile("amdgpu"))]


def _as_bytes(output):
    return output.encode() if isinstance(output, str) else output


SHADERS = ("examples/scan.hlsl", "examples/tally.hlsl", "examples/blur.comp")
TO_SPIRV = "compile FILE -o OUT.spv"
# The file's extension, the command, and how to get valid inputs.
READERS = {
    "preprocessor": ("hlsl", "dxc -P -Fi OUT.i FILE", lambda: [MACROS]),
    "hlsl": ("hlsl", "compile FILE -o OUT.dxil", lambda: [TEMPLATES, *files("examples/*.hlsl")]),
    "glsl": ("comp", TO_SPIRV, lambda: files("examples/*.comp", "tests/glsl/stages/*.comp")),
    "spirv": ("spv", TO_SPIRV, lambda: compiled("spirv", *SHADERS, "tests/glsl/stages/pixel.frag")),
    "bitcode": ("dxil", TO_SPIRV, lambda: files("examples/*.dxil", "tests/dxil/signed/*6_0.dxil")),
    "llvm": ("ll", "opt FILE -O2 -o OUT.ll", lambda: files("examples/*.ll")),
    "wir": ("wir", TO_SPIRV, lambda: compiled("wir", *SHADERS)),
    "assembly": ("s", "run FILE --pipeline IN.yaml --budget 9999", assembly),
    "test": ("test", "test FILE --budget 9999", lambda: [CASE]),
    "pipeline": ("yaml", "run IN.hlsl --pipeline FILE --budget 9999", lambda: [CASE_PIPELINE]),
}


def outcome(reader, data, folder):
    """The exit status and the messages."""
    extension, command, _ = READERS[reader]
    (folder / "IN.hlsl").write_bytes(CASE_SHADER)
    (folder / "IN.yaml").write_bytes(CASE_PIPELINE)
    (folder / f"IN.{extension}").write_bytes(data)
    words = command.replace("FILE", f"IN.{extension}").split()
    words = [folder / word if word.startswith(("IN.", "OUT.")) else word for word in words]
    messages = io.StringIO()
    with contextlib.redirect_stdout(messages), contextlib.redirect_stderr(messages):
        return wavec.main(words), messages.getvalue()


def damaged(reader, data, edits):
    return (damaged_binary if reader in ("spirv", "bitcode") else damaged_text)(data, edits)


@pytest.mark.parametrize("reader", READERS)
def test_damage_gives_a_result_or_a_message(reader, tmp_path, monkeypatch):
    monkeypatch.setenv("WAVEC_TRACEBACK", "1")
    inputs = READERS[reader][2]()
    assert {outcome(reader, valid, tmp_path)[0] for valid in inputs} == {0}

    @settings(
        max_examples=EXAMPLES or 40,
        derandomize=not EXAMPLES,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.sampled_from(range(len(inputs))), EDITS)
    def holds(index, edits):
        status, messages = outcome(reader, damaged(reader, inputs[index], edits), tmp_path)
        assert status in (0, 1, 2) and (messages or not status), messages
        assert "Traceback" not in messages and "internal error" not in messages

    holds()
