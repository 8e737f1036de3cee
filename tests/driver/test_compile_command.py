"""`wavec compile` and `wavec reflect`."""

import io
import json
import os
import re
import sys
from pathlib import Path

import pytest

from wavec.driver.formats import FORMATS

HISTOGRAM = Path(__file__).parents[2] / "examples" / "histogram.hlsl"
WIR = """wir 1
spec @n: i32 = -4 id=7 signed
spec @twice: i32 = mul @n, -2
module compute @main group_size=(@twice, 2, 1)
storage @out: array<u32 stride=4> writable binding=(0, 1) register=(2, 3)
sampler @idle: sampler binding=(0, 5)

function @main() {
  store @out[0], 7
  return
}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.wir").write_text(WIR)


def test_standard_input_to_standard_output(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO(WIR))
    result = cli("compile", "-", "--from", "wir", "--to", "wir")
    assert result.status == 0
    assert "store @out[0], 7" in result.out


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        ("a.wir", 2, "name an output file"),
        ("a.wir -o a.xyz", 2, "cannot tell the format of 'a.xyz'"),
        ("a.wir --to jpeg", 2, "unknown format 'jpeg'"),
        ("a.wir b.wir -o c.wir", 2, "expected one input"),
        ("a.wir -o ./a.wir", 2, "would be overwritten"),
        ("a.wir -o b.wir --depfile ./b.wir", 2, "named for two outputs"),
        ("a.wir -O7 -o b.wir", 2, "-O takes one of"),
        ("a.wir --print-after nothing -o b.wir", 2, "--print-after takes one of"),
        ("absent.wir -o b.wir", 1, "absent.wir: No such file"),
        ("a.wir -o absent/b.wir", 1, "absent/b.wir: No such file"),
    ],
)
def test_mistakes(cli, words, status, said):
    result = cli("compile", *words.split())
    assert result.status == status
    assert said in result.err
    assert [path.name for path in Path().iterdir()] == ["a.wir"]


@pytest.mark.parametrize(
    "words", ["compile -o", "reflect -o", "cfg --to dot -o", "dxc -Tcs_6_0 -Fh", "dxc -P -Fe"]
)
def test_an_included_file_is_never_overwritten(cli, words):
    Path("size.hlsli").write_text("#define N 2")
    Path("a.hlsl").write_text('#include "size.hlsli"\n[numthreads(N, 1, 1)] void main() {}')
    result = cli(*words.split(), "size.hlsli", "a.hlsl")
    assert (result.status, Path("size.hlsli").read_text()) == (2, "#define N 2")
    assert "would be overwritten" in result.err


def test_a_device_takes_several_outputs(cli):
    assert cli("dxc", "-Tcs_6_0", HISTOGRAM, "-Fo", os.devnull, "-Fc", os.devnull).status == 0


@pytest.mark.parametrize("target", FORMATS.values(), ids=FORMATS)
def test_only_a_kernel_has_parameters(cli, target):
    text = "define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) {\n"
    Path("k.ll").write_text(text + "store i32 %n, ptr addrspace(1) %p\nret void\n}")
    result = cli("compile", "k.ll", "--to", target.name, "-o", "out")
    assert result.status == (0 if target.name in ("llvm", "amdgpu", "hsaco", "wir") else 1)
    assert not result.status or re.match(r"k.ll:1:.* parameters or results", result.err)


def test_llc_passes_over_clangs_copy_of_an_opencl_kernel(cli):
    copy = "define void @__clang_ocl_kern_imp_k() {\nret void\n}\n"
    Path("k.ll").write_text(copy + "define amdgpu_kernel void @k() {\nret void\n}")
    assert re.findall(r"\.amdhsa_kernel (\w+)", cli("llc", "k.ll", "-o", "-").out) == ["k"]


def test_help_lists_the_formats_that_are_read(cli):
    listed = re.search("the input's format: (.*)", cli("compile", "--help").out)[1].split(", ")
    refusals = {name: cli("reflect", "a.wir", "--from", name).err for name in FORMATS}
    assert listed == [name for name, said in refusals.items() if "does not read" not in said]


def test_glslc_goes_on_after_a_missing_input(cli):
    result = cli("glslc", "-c", "absent.comp", HISTOGRAM.with_name("blur.comp"))
    assert (result.status, Path("blur.comp.spv").exists()) == (1, True)
    assert "absent.comp: No such file" in result.err


def test_a_failed_compile_keeps_the_old_output(cli):
    Path("bad.wir").write_text(WIR.replace("store", "stroe"))
    result = cli("compile", "bad.wir", "-o", "a.wir")
    assert result.status == 1
    assert "bad.wir:9:" in result.err
    assert Path("a.wir").read_text() == WIR


def test_watching_the_passes(cli):
    result = cli("compile", "a.wir", "-o", "b.wir", "--print-after-all", "--time-passes")
    first = result.err.split()[2]
    assert result.err.startswith("; after ")
    assert result.err.splitlines()[-1].startswith("total")
    one = cli("compile", "a.wir", "-o", "b.wir", "--print-after", first).err
    assert {line for line in one.splitlines() if line.startswith("; after")} == {f"; after {first}"}


def test_verify_passes_a_right_compile(cli):
    assert cli("compile", "--verify", HISTOGRAM, "-o", "b.wir").status == 0
    assert Path("b.wir").exists()


def test_a_binary_is_known_by_its_content(cli):
    assert cli("compile", HISTOGRAM, "--to", "spirv", "-o", "misnamed.hlsl").status == 0
    assert json.loads(cli("reflect", "misnamed.hlsl").out)["group_size"] == [64, 1, 1]


def test_maximal_reconvergence_can_be_left_out(cli, spirv_val):
    for flags, declared in (([], True), (["--no-maximal-reconvergence"], False)):
        assert cli("compile", HISTOGRAM, "-o", "a.spv", *flags).status == 0
        module = Path("a.spv").read_bytes()
        spirv_val(module)
        assert (b"SPV_KHR_maximal_reconvergence" in module) == declared


def test_depfile(cli):
    Path("my $et.h").write_text("#define N 2\n")
    Path("a.hlsl").write_text('#include "my $et.h"\n[numthreads(N, 1, 1)] void main() {}')
    assert cli("compile", "a.hlsl", "-o", "b.wir", "--depfile", "b.d").status == 0
    rule = Path("b.d").read_text()
    assert rule.startswith("b.wir: a.hlsl \\\n")
    assert rule.endswith("my\\ $$et.h\n")


def test_reflect(cli):
    found = json.loads(cli("reflect", "a.wir").out)
    assert (found["version"], found["stage"], found["group_size"]) == (1, "compute", [8, 2, 1])
    assert [(each["id"], each["default"]) for each in found["spec_constants"]] == [(7, -4)]
    buffer, sampler = found["resources"]
    assert buffer == {
        "name": "out",
        "kind": "structured_buffer",
        "writable": True,
        "shape": [],
        "binding": {"set": 0, "binding": 1},
        "counter": None,
        "register": {"class": "u", "space": 2, "index": 3},
        "traits": [],
        "used": True,
        "type": {
            "kind": "array",
            "length": 0,
            "stride": 4,
            "element": {"kind": "scalar", "scalar": "uint", "bits": 32},
        },
    }
    assert (sampler["kind"], sampler["used"]) == ("sampler", False)
