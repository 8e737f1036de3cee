"""The dxc drop-in."""

import re
from pathlib import Path

import pytest

from wavec.driver.flags import IGNORED, REFUSED
from wavec.driver.flags.dxc import DXC_FLAGS

SHADER = """#include "size.h"
RWStructuredBuffer<uint> Out;
[numthreads(SIZE, 1, 1)] void main(uint i : SV_GroupIndex) { Out[i] = WaveActiveSum(i); }
"""
COMPILE = ("dxc", "-T", "cs_6_6", "a.hlsl")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("size.h").write_text("#define SIZE 48\n")
    Path("a.hlsl").write_text(SHADER)


def spellings(treatment):
    flags = [flag for flag in DXC_FLAGS if flag.treatment == treatment]
    return [[name, *["x"] * flag.value_count] for flag in flags for name in flag.names]


def test_refused_flags_are_named(cli):
    for words in spellings(REFUSED):
        result = cli(*COMPILE, *words)
        assert result.status == 2
        assert f"{words[0]} is not supported" in result.err


@pytest.mark.parametrize("target", [[], ["-spirv"]])
def test_ignored_flags_change_nothing(cli, target):
    ignored = [word for words in spellings(IGNORED) for word in words]
    assert cli(*COMPILE, *target, "-Fo", "plain").status == 0
    assert cli(*COMPILE, *target, "-Fo", "other", *ignored).status == 0
    assert Path("plain").read_bytes() == Path("other").read_bytes()


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("a.hlsl", "no target profile"),
        ("-T cs_6_0 -enable-16bit-types a.hlsl", "needs shader model 6.2"),
        ("-T cs_6_6 -validator-version 1.2 a.hlsl", "1.6, 1.7, 1.8, 1.9"),
        ("-T cs_6_6 a.hlsl -Fo a.hlsl", "would be overwritten"),
    ],
)
def test_bad_usage(cli, words, said):
    result = cli("dxc", *words.split())
    assert result.status == 2
    assert said in result.err


@pytest.mark.parametrize(
    ("words", "output"),
    [("-P a.hlsl", "a.i"), ("/P /Fi b.txt a.hlsl", "b.txt"), ("a.hlsl -P c.txt", "c.txt")],
)
def test_preprocessing(cli, words, output):
    assert cli("dxc", *words.split()).status == 0
    assert re.search(r"numthreads\( ?48", Path(output).read_text())
    assert Path("a.hlsl").read_text() == SHADER


def test_listing_dependencies_does_not_compile(cli):
    assert re.fullmatch(r"o: a.hlsl \\\n  (\./)?size.h\n", cli(*COMPILE, "-M", "-Fo", "o").out)
    assert not Path("o").exists()


@pytest.mark.parametrize(("flags", "depfile"), [("-MD", "a.d"), ("-MD -MF deps", "deps")])
def test_a_depfile_comes_with_the_binary(cli, flags, depfile):
    assert cli(*COMPILE, "-spirv", "-Fo", "o", *flags.split()).status == 0
    assert Path("o").exists()
    assert "size.h" in Path(depfile).read_text()


@pytest.mark.parametrize(
    ("target", "instruction"), [([], "dx.op.waveActiveOp"), (["-spirv"], "OpGroupNonUniformIAdd")]
)
def test_every_output_shows_one_binary(cli, target, instruction):
    listing = cli(*COMPILE, *target).out
    assert instruction in listing
    assert cli(*COMPILE, *target, "-Foo", "-Fcc", "-Fhh", "-Vn", "g_code").out == ""
    assert Path("c").read_text() == listing == cli("dxc", "-dumpbin", "o").out
    declaration, _, array = Path("h").read_text().partition("=")
    assert declaration == "const unsigned char g_code[] "
    assert bytes.fromhex("".join(re.findall("0x(..)", array))) == Path("o").read_bytes()


def test_dumpbin_refuses_source_text(cli):
    assert cli("dxc", "-dumpbin", "a.hlsl").status == 1


def test_maximal_reconvergence_is_declared_only_when_asked(cli):
    assert "Maximally" not in cli(*COMPILE, "-spirv").out
    assert "Maximally" in cli(*COMPILE, "-spirv", "-fspv-enable-maximal-reconvergence").out


def test_warnings(cli):
    Path("size.h").write_text("#define SIZE 1\n#warning careful\n")
    warned, silent, strict = (cli("dxc", "-P", "a.hlsl", f) for f in ("-Vd", "-no-warnings", "-WX"))
    assert (warned.status, silent.status, strict.status) == (0, 0, 1)
    assert (warned.err.count("warning: "), silent.err, strict.err.count("error: ")) == (1, "", 1)
    assert cli("dxc", "-P", "a.hlsl", "-Fe", "log").err == ""
    assert Path("log").read_text() == warned.err
    assert cli("dxc", "-P", "a.hlsl", "-Fe", "log", "-WX").status == 1
    assert Path("log").read_text() == strict.err


def test_missing_debug_information_warns_but_does_not_fail(cli):
    result = cli(*COMPILE, "-Zi", "-WX", "-Fo", "o")
    assert result.status == 0
    assert "no debug information" in result.err
