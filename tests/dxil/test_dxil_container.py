"""Containers and bitcode, against containers that DXC signed."""

import random
import re
from pathlib import Path

import pytest

from wavec.llvm.bitcode.bitstream import BitWriter, read_blocks
from wavec.llvm.bitcode.reader import read_bitcode
from wavec.llvm.bitcode.span import Span
from wavec.llvm.bitcode.writer import write_bitcode
from wavec.llvm.dxil.container import main_bitcode, read_container, write_container
from wavec.llvm.dxil.digest import validator_hash
from wavec.llvm.dxil.listing.disassembler import disassemble
from wavec.llvm.text.printer import print_module
from wavec.support.diagnostics import CompileError

SIGNED = sorted((Path(__file__).parent / "signed").glob("*.dxil"))
each_signed = pytest.mark.parametrize("path", SIGNED, ids=lambda path: path.stem)
LOCATED = r"broken\.dxil: error: (container header|header of part \d+|part ....), offset 0x\w+: "

# What DXC's ComputeHashRetail gives for bytes(range(size)), on each side of the padding's cases.
HASHES = {
    0: "140d60f6b775e2ba4e4abed401b2e9a1",
    55: "842e55534ba93daa93e94bd5af9b0c03",
    56: "00f9cc964ff2ec81959d4a3f092ce63f",
    63: "4400d428a41d0e75dc98b936693f7bfb",
    64: "f42eb06ca921c878e435e3b8d4f92b13",
    120: "882fce4f4c95194392e7adefd53fe343",
}


@pytest.mark.parametrize("size", HASHES)
def test_hash_pads_as_dxc_does(size):
    assert validator_hash(bytes(range(size))).hex() == HASHES[size]


@each_signed
def test_rebuilding_a_container_gives_its_bytes_and_signature(path):
    data = path.read_bytes()
    parts = [(name.encode(), part.data) for name, part in read_container(data).items()]
    assert write_container(parts) == data


@each_signed
def test_bitcode_survives_rewriting(path):
    module = read_bitcode(main_bitcode(read_container(path.read_bytes()), path.name))
    again = read_bitcode(Span(write_bitcode(module)))
    assert sorted(print_module(again).splitlines()) == sorted(print_module(module).splitlines())


def test_numbers_of_every_width_survive():
    numbers = [edge + step for bits in range(1, 64) for edge in [1 << bits] for step in (-1, 0)]
    out = BitWriter()
    out.enter(8)
    out.define_text()
    out.record(40, numbers)
    out.text(3, "naïve", 300)
    out.text(4, "naïve", 7)
    out.leave()
    records = read_blocks(Span(out.finish()))[0].children
    assert records[0].numbers == numbers
    assert [(each.next(), each.text()) for each in records[1:]] == [(300, "naïve"), (7, "naïve")]


def test_debug_information_becomes_source_locations(dxc):
    source = "RWBuffer<uint> b;\n[numthreads(1, 1, 1)] void main() {\n  b[0] = 1;\n}"
    parts = read_container(dxc.compile(source, "-T", "cs_6_0", "-Zi", "-Qembed_debug"))
    module = read_bitcode(main_bitcode({"DXIL": parts["ILDB"]}, "debug.dxil"))
    store = module.functions[0].blocks[0].instructions[-2]
    assert (store.callee.name, str(store.location)) == ("dx.op.bufferStore.i32", "shader.hlsl:3:8")


def test_every_truncation_is_located():
    data = SIGNED[-1].read_bytes()
    for size in range(4, len(data), 7):
        with pytest.raises(CompileError, match=LOCATED):
            disassemble(data[:size], "broken.dxil")


def test_a_truncated_part_is_named():
    data = SIGNED[0].read_bytes()
    with pytest.raises(CompileError, match=r"part DXIL, offset 0x\w+: \d+ bytes are needed"):
        disassemble(data[:-100])


def mutated(data, choose):
    data = bytearray(data)
    for _ in range(choose.choice([1, 1, 2, 8])):
        at = choose.randrange(4, len(data) - 4)
        if choose.random() < 0.7:
            data[at] ^= 1 << choose.randrange(8)
        else:
            data[at : at + 4] = choose.choice([b"\xff\xff\xff\xff", bytes(4), choose.randbytes(4)])
    return bytes(data)


@pytest.mark.parametrize("seed", range(4))
def test_random_damage_is_harmless_or_located(seed):
    choose = random.Random(seed)
    refused = 0
    for _ in range(60):
        try:
            disassemble(mutated(choose.choice(SIGNED).read_bytes(), choose), "broken.dxil")
        except CompileError as error:
            assert re.match(LOCATED, str(error))
            refused += 1
    assert refused > 20


def test_shader_model_5_is_refused_by_name():
    with pytest.raises(CompileError, match="shader model 5 bytecode"):
        disassemble(write_container([(b"SHEX", bytes(8))]))
