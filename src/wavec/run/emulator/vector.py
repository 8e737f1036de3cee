"""Vector instructions: decoding their sources and encoding their results, with all modifiers."""

from __future__ import annotations

import numpy as np

from wavec.amdgpu.isa.constants import LITERAL, source_code
from wavec.amdgpu.isa.model import VCC, Constant, Instruction, Register
from wavec.amdgpu.isa.targets import Target, bit_width
from wavec.run.emulator import floats
from wavec.run.emulator.arithmetic import extend, operation, stem_of
from wavec.run.emulator.crosslane import apply_dpp
from wavec.run.emulator.faults import Unsupported
from wavec.run.emulator.memory import Array
from wavec.run.emulator.wave import Wave

_SELECTED = ((0, 8), (8, 8), (16, 8), (24, 8), (0, 16), (16, 16), (0, 32))  # first bit, width
_PAD, _SIGN_EXTEND, _PRESERVE = range(3)
_OUTPUT_FACTORS = (1.0, 2.0, 4.0, 0.5)
_NO_DENORMALS = ("mad", "mac", "madak", "madmk")
_NO_SINGLE_DENORMALS = ("rcp", "rcp_iflag", "rsq", "sqrt", "exp", "log")
_CLAMP_NAN = 1 << 8  # in MODE


def accumulates(name: str) -> bool:
    """Whether the result register is also the last source."""
    return name.startswith(("v_mac_", "v_fmac_", "v_dot2c_", "v_dot4c_"))


def _takes_whole_words(dot: Instruction) -> bool:
    """Whether its factors are words as they stand. An inline constant may be only a half."""
    constants = [source for source in dot.sources[:2] if isinstance(source, Constant)]
    has_inline_float = any(240 <= source_code(c.bits, "u32", 32) < LITERAL for c in constants)
    return not has_inline_float and dot.modifiers.keys() <= {"clamp"}


class VectorStep:
    """A VALU instruction, ready to run."""

    def __init__(self, instruction: Instruction, target: Target) -> None:
        opcode = instruction.opcode
        self.instruction = instruction
        self.get = instruction.modifier
        self.stem = stem_of(opcode)
        self.compute = operation(opcode)
        self.is_packed = opcode.name.startswith("v_pk_")
        self.is_mixed = "_mix" in opcode.name
        self.inputs = [
            (operand, kind.replace("k", "f") if kind[0] == "k" else kind)
            for operand, kind in zip(instruction.sources, opcode.sources, strict=True)
        ]
        if accumulates(opcode.name):
            self.inputs.append((instruction.operands[0], opcode.results[0]))
        if self.stem == "div_fmas":
            self.inputs.append((Register(VCC, target.words("mask")), "mask"))
        # The 16-bit instructions that gfx9 inherited clear the upper half of their result.
        is_inherited = bool(opcode.short_format) or "legacy" in opcode.name
        self.clears_upper_half = target.is_gfx9 and is_inherited and self.stem != "mac"

    def __call__(self, wave: Wave) -> None:
        instruction, active = self.instruction, wave.active
        if self.stem.startswith("dot") and not _takes_whole_words(instruction):
            raise Unsupported("source modifiers and inline floats are not supported here")
        raw = [wave.read_lanes(operand) for operand, _ in self.inputs]
        if instruction.form == "dpp":
            raw[0], enabled = apply_dpp(wave, instruction, raw[0])
            active = active & enabled
        value = self._evaluate(wave, raw, "op_sel", "neg_lo")
        if self.stem.startswith("cmp"):
            for result in instruction.results:
                wave.write_mask(result, value & active)
            if self.stem.startswith("cmpx"):
                wave.write_mask(wave.exec_register, value & active)
            return
        if isinstance(value, tuple):
            value, carry = value
            wave.write_mask(instruction.operands[1], carry & active)
        bits = self._encode(wave, value)
        if self.is_packed:
            high = self._encode(wave, self._evaluate(wave, raw, "op_sel_hi", "neg_hi"))
            bits = bits & 0xFFFF | high << 16
        else:
            bits = self._merge(wave, bits)
        wave.write_lanes(instruction.operands[0], bits, active)

    def _evaluate(self, wave: Wave, raw: list[Array], halves: str, negations: str) -> Array:
        upper, negated = self.get(halves), self.get("neg") | self.get(negations)
        values = [
            self._decode(wave, index, bits, upper >> index & 1, negated >> index & 1)
            for index, bits in enumerate(raw)
        ]
        result: Array = self.compute(*values)
        return result

    def _decode(self, wave: Wave, index: int, bits: Array, upper: int, negated: int) -> Array:
        operand, kind = self.inputs[index]
        if kind == "mask":
            return wave.read_mask(operand)
        width = bit_width(kind)
        if self.is_mixed and not self.get("op_sel_hi") >> index & 1:
            width = 32
            if (
                isinstance(operand, Constant)
                and 240 <= source_code(operand.bits, kind, 32) < LITERAL
            ):
                bits = floats.to_bits(floats.from_bits(bits, 16), 32)
        if self.instruction.form == "sdwa" and index < 2:
            first, size = _SELECTED[self.get(f"src{index}_sel")]
            bits = extend(bits >> first, size, bool(self.get("sext") >> index & 1))
        elif upper and width == 16:
            bits = bits >> 16
        if self.get("abs") >> index & 1:
            bits = bits & (1 << width - 1) - 1
        if negated:
            bits = bits ^ -1 << width - 1
        if kind[0] == "f" and not self.stem.endswith("class"):
            return self._flush(wave, floats.from_bits(bits, width), width, 1)
        if width == 64:
            return bits.view(np.uint64) if kind[0] == "u" else bits
        return extend(bits, width, kind[0] == "i")

    def _flush(self, wave: Wave, value: Array, width: int, mode_bit: int) -> Array:
        """Zero denormals unless MODE keeps them: its bit 1 for sources, or 2 for results."""
        keeps = wave.mode >> (4 if width == 32 else 6) & mode_bit
        never = self.stem in _NO_DENORMALS or (width == 32 and self.stem in _NO_SINGLE_DENORMALS)
        return value if keeps and not never else floats.flushed(value, width)

    def _encode(self, wave: Wave, value: Array) -> Array:
        kind = self.instruction.opcode.results[0]
        width = bit_width(kind)
        if kind[0] != "f":
            if self.get("clamp"):
                if width == 64:
                    raise Unsupported("clamping a 64-bit integer is not supported")
                limits = np.iinfo(f"{kind[0]}{width // 8}")
                value = np.clip(value, limits.min, limits.max)
            return value.astype(np.int64)
        if wave.mode >> (0 if width == 32 else 2) & 3:
            raise Unsupported("only rounding to nearest is supported")
        if self.is_mixed:
            value = floats.rounded(value, 32)
        value = floats.rounded(value, width) * _OUTPUT_FACTORS[self.get("omod")]
        if self.get("clamp"):
            lowest = 0.0 if wave.mode & _CLAMP_NAN else np.where(value != value, value, 0.0)
            value = np.where(value > 0, np.minimum(value, 1.0), lowest)
        return floats.to_bits(self._flush(wave, value, width, 2), width)

    def _merge(self, wave: Wave, bits: Array) -> Array:
        """Put a result that is narrower than a register in its place."""
        instruction = self.instruction
        is_half = bit_width(instruction.opcode.results[0]) == 16
        if instruction.form == "sdwa":
            (first, size), rest = _SELECTED[self.get("dst_sel")], self.get("dst_unused")
            bits = bits & 0xFFFF if is_half else bits
        elif is_half:
            is_upper = self.get("op_sel") & 8 or "mixhi" in instruction.opcode.name
            first, size, rest = (
                16 * bool(is_upper),
                16,
                _PAD if self.clears_upper_half else _PRESERVE,
            )
        else:
            return bits
        bits = extend(bits, size, rest == _SIGN_EXTEND) << first
        if rest == _PRESERVE:
            bits |= wave.read_lanes(instruction.operands[0]) & ~((1 << size) - 1 << first)
        return bits
