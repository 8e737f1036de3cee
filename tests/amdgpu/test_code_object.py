"""Code objects hold what llvm-mc and ld.lld make of the same assembly."""

import re

import pytest
from amdgpu_tools import GFX1010, assemble, compile_opencl, every_target, kernel_source, parse

from wavec.amdgpu.code_object import write_code_object
from wavec.amdgpu.isa.layout import lay_out
from wavec.amdgpu.isa.printer import format_program


@pytest.fixture
def link(tool, tmp_path):
    def link(text, target, name):
        assemble(text, target, "-filetype=obj", "-o", tmp_path / "kernel.o")
        tool("ld.lld-22")("-shared", tmp_path / "kernel.o", "-o", tmp_path / name)
        return tmp_path / name

    return link


def summary(tool, path):
    """What a loader and the hardware read, apart from addresses."""
    header = tool("llvm-readobj")("--file-headers", "--notes", path)
    symbols = tool("llvm-objdump")("--dynamic-syms", path)
    kernels = sorted(re.findall(r"(\w+\.kd)$", symbols, re.MULTILINE))
    code = tool("llvm-objdump")("-d", path)
    # The distance from code to constants depends on where the linker puts them.
    code = re.sub(r"(s_getpc_b64.*\n).*\n.*\n", r"\1", code)
    descriptors = [
        tool("llvm-objdump")(f"--disassemble-symbols={name}", "-D", path).partition(
            ".amdhsa_kernel"
        )[2]
        for name in kernels[:3]
    ]
    return {
        "header": re.findall(r"(?:Class|OS/ABI|ABIVersion|  Type|Machine): .*|EF_AMDGPU.*", header),
        "metadata": header.partition("amdhsa.kernels")[2].partition("...")[0],
        "kernels": kernels,
        "code": re.findall(r"// [0-9A-F]+: ([0-9A-F ]+[0-9A-F])", code),
        "descriptors": descriptors,
    }


@every_target
def test_contents_equal_llvms(target, tool, link, tmp_path):
    text = compile_opencl(kernel_source("features.cl"), target)
    ours = tmp_path / "ours.hsaco"
    ours.write_bytes(write_code_object(parse(text)))
    assert tool("llvm-readobj").run("--all", "--hash-table", ours).stderr == ""
    expected = summary(tool, link(text, target, "theirs.hsaco"))
    assert all(expected.values()) and all(expected["descriptors"])
    assert summary(tool, ours) == expected
    assert summary(tool, link(format_program(parse(text)), target, "printed.hsaco")) == expected


def test_descriptors_point_at_their_kernels(tool, tmp_path):
    image = write_code_object(parse(compile_opencl(kernel_source("features.cl"), GFX1010)))
    (tmp_path / "ours.hsaco").write_bytes(image)
    listing = tool("llvm-objdump")("--dynamic-syms", tmp_path / "ours.hsaco")
    at = {
        name: int(n, 16) for n, name in re.findall(r"^(\w{16}) g.* (\S+)$", listing, re.MULTILINE)
    }
    for name in ("collatz", "ids"):
        descriptor = at[f"{name}.kd"]
        assert descriptor + int.from_bytes(image[descriptor + 16 :][:8], "little") == at[name]


def test_gfx1010_never_branches_over_63_words():
    text = '.amdgcn_target "amdgcn-amd-amdhsa--gfx1010"\ns_branch end\n' + "v_nop\n" * 63 + "end:\n"
    assert lay_out(parse(text)).code[:8] == bytes.fromhex("400082bf000080bf")
