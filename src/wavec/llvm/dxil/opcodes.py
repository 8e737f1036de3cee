"""The `dx.op` operations of compute, vertex and pixel shaders.

A call of `dx.op.FAMILY.OVERLOAD` passes the opcode, then the operands. In a signature, the
result comes before the colon:

    T the overload   b i1   c i8   i i32   h half   f float   d double   v void
    H a handle   R four T and a status   C a row of a constant buffer   V four T
    2, 4 that many i32   D dimensions   P a sample position   S the halves of a double
    K a sum and its carry   B a binding   A resource properties
"""

from __future__ import annotations

from typing import Final

# What a declaration's attributes say of an operation.
PURE: Final = ("nounwind", "readnone")
READS: Final = ("nounwind", "readonly")
WRITES: Final = ("nounwind",)
WAITS: Final = ("noduplicate", "nounwind")


class DxOp:
    def __init__(
        self, code: int, name: str, family: str, signature: str, attributes: tuple[str, ...]
    ) -> None:
        self.code = code
        self.name = name
        self.family = family
        self.result = signature[0]
        self.operands = signature[2:]
        self.attributes = attributes
        self.overloads = ""  # of "bcwilhfd", where w is i16 and l is i64; empty if it has none
        self.shader_model = (6, 0)  # the first to have it


BY_CODE: Final[dict[int, DxOp]] = {}
BY_NAME: Final[dict[str, DxOp]] = {}


def _ops(
    first: int,
    names: str,
    signature: str,
    overloads: str = "",
    attributes: tuple[str, ...] = PURE,
    family: str = "",
    minor: int = 0,
) -> None:
    """Operations with consecutive opcodes. One with no `family` is a family of its own."""
    for code, name in enumerate(names.split(), first):
        op = DxOp(code, name, family or name[0].lower() + name[1:], signature, attributes)
        op.overloads = overloads
        op.shader_model = (6, minor)
        BY_CODE[code] = BY_NAME[name] = op


_SAMPLE: Final = "R:HHffffiii"
_ANY: Final = "bcwilhfd"

_ops(4, "LoadInput", "T:iici", "wihf")
_ops(5, "StoreOutput", "v:iicT", "wihf", WRITES)
_ops(6, "FAbs Saturate", "T:T", "hfd", family="unary")
_ops(8, "IsNaN IsInf IsFinite IsNormal", "b:T", "f", family="isSpecialFloat")  # half: 6.9
_ops(12, "Cos Sin Tan Acos Asin Atan Hcos Hsin Htan Exp Frc Log", "T:T", "hf", family="unary")
_ops(24, "Sqrt Rsqrt Round_ne Round_ni Round_pi Round_z", "T:T", "hf", family="unary")
_ops(30, "Bfrev", "T:T", "wil", family="unary")
_ops(31, "Countbits FirstbitLo FirstbitHi FirstbitSHi", "i:T", "wil", family="unaryBits")
_ops(35, "FMax FMin", "T:TT", "hfd", family="binary")
_ops(37, "IMax IMin UMax UMin", "T:TT", "wil", family="binary")
_ops(41, "IMul UMul UDiv", "2:TT", "i", family="binaryWithTwoOuts")
_ops(44, "UAddc USubb", "K:TT", "i", family="binaryWithCarryOrBorrow")
_ops(46, "FMad", "T:TTT", "hfd", family="tertiary")
_ops(47, "Fma", "T:TTT", "d", family="tertiary")
_ops(48, "IMad UMad", "T:TTT", "wil", family="tertiary")
_ops(50, "Msad Ibfe Ubfe", "T:TTT", "i", family="tertiary")
_ops(53, "Bfi", "T:TTTT", "i", family="quaternary")
_ops(54, "Dot2", "T:TTTT", "hf")
_ops(55, "Dot3", "T:TTTTTT", "hf")
_ops(56, "Dot4", "T:TTTTTTTT", "hf")
_ops(57, "CreateHandle", "H:ciib", "", READS)
_ops(58, "CBufferLoad", "T:Hii", "cwilhfd", READS, "cbufferLoad")
_ops(59, "CBufferLoadLegacy", "C:Hi", "wilhfd", READS, "cbufferLoadLegacy")
_ops(60, "Sample", _SAMPLE + "f", "wihf", READS)
_ops(61, "SampleBias", _SAMPLE + "ff", "wihf", READS)
_ops(62, "SampleLevel", _SAMPLE + "f", "wihf", READS)
_ops(63, "SampleGrad", _SAMPLE + "fffffff", "wihf", READS)
_ops(64, "SampleCmp", _SAMPLE + "ff", "hf", READS)
_ops(65, "SampleCmpLevelZero", _SAMPLE + "f", "hf", READS)
_ops(66, "TextureLoad", "R:Hiiiiiii", "wihf", READS)
_ops(67, "TextureStore", "v:HiiiTTTTc", "wihf", WRITES)
_ops(68, "BufferLoad", "R:Hii", "wihf", READS)
_ops(69, "BufferStore", "v:HiiTTTTc", "wihf", WRITES)
_ops(70, "BufferUpdateCounter", "i:Hc", "", WRITES)
_ops(71, "CheckAccessFullyMapped", "b:T", "i", READS)
_ops(72, "GetDimensions", "D:Hi", "", READS)
_ops(73, "TextureGather", _SAMPLE, "wihf", READS)
_ops(74, "TextureGatherCmp", _SAMPLE + "f", "wihf", READS)
_ops(75, "Texture2DMSGetSamplePosition", "P:Hi", "", READS)
_ops(76, "RenderTargetGetSamplePosition", "P:i", "", READS)
_ops(77, "RenderTargetGetSampleCount", "i:", "", READS)
_ops(78, "AtomicBinOp", "T:HiiiiT", "il", WRITES)
_ops(79, "AtomicCompareExchange", "T:HiiiTT", "il", WRITES)
_ops(80, "Barrier", "v:i", "", WAITS)
_ops(81, "CalculateLOD", "f:HHTTTb", "f", READS)
_ops(82, "Discard", "v:b", "", WRITES)
_ops(83, "DerivCoarseX DerivCoarseY DerivFineX DerivFineY", "T:T", "hf", family="unary")
_ops(87, "EvalSnapped", "T:iicii", "hf")
_ops(88, "EvalSampleIndex", "T:iici", "hf")
_ops(89, "EvalCentroid", "T:iic", "hf")
_ops(90, "SampleIndex Coverage InnerCoverage", "T:", "i")
_ops(93, "ThreadId GroupId ThreadIdInGroup", "T:i", "i")
_ops(96, "FlattenedThreadIdInGroup", "T:", "i")
_ops(101, "MakeDouble", "T:ii", "d")
_ops(102, "SplitDouble", "S:T", "d")
_ops(110, "WaveIsFirstLane", "b:", "", WRITES)
_ops(111, "WaveGetLaneIndex", "i:", "", READS)
_ops(112, "WaveGetLaneCount", "i:")
_ops(113, "WaveAnyTrue WaveAllTrue", "b:b", "", WRITES)
_ops(115, "WaveActiveAllEqual", "b:T", _ANY, WRITES)
_ops(116, "WaveActiveBallot", "4:b", "", WRITES)
_ops(117, "WaveReadLaneAt", "T:Ti", _ANY, WRITES)
_ops(118, "WaveReadLaneFirst", "T:T", _ANY, WRITES)
_ops(119, "WaveActiveOp", "T:Tcc", _ANY, WRITES)
_ops(120, "WaveActiveBit", "T:Tc", "cwil", WRITES)
_ops(121, "WavePrefixOp", "T:Tcc", "cwilhfd", WRITES)
_ops(122, "QuadReadLaneAt", "T:Ti", _ANY, WRITES)
_ops(123, "QuadOp", "T:Tc", "cwilhfd", WRITES)
_ops(126, "BitcastI32toF32", "f:i")
_ops(127, "BitcastF32toI32", "i:f")
_ops(130, "LegacyF32ToF16", "i:f")
_ops(131, "LegacyF16ToF32", "f:i")
_ops(132, "LegacyDoubleToFloat", "f:d")
_ops(133, "LegacyDoubleToSInt32 LegacyDoubleToUInt32", "i:d")
_ops(135, "WaveAllBitCount", "i:b", "", WRITES, "waveAllOp")
_ops(136, "WavePrefixBitCount", "i:b", "", WRITES, "wavePrefixOp")
_ops(137, "AttributeAtVertex", "T:iicc", "wihf", minor=1)
_ops(138, "ViewID", "T:", "i", minor=1)
_ops(139, "RawBufferLoad", "R:Hiici", "wilhfd", READS, minor=2)
_ops(140, "RawBufferStore", "v:HiiTTTTci", "wilhfd", WRITES, minor=2)
_ops(162, "Dot2AddHalf", "T:Thhhh", "f", minor=4)
_ops(163, "Dot4AddI8Packed Dot4AddU8Packed", "T:Tii", "i", family="dot4AddPacked", minor=4)
_ops(165, "WaveMatch", "4:T", "cwilhfd", WRITES, minor=5)
_ops(166, "WaveMultiPrefixOp", "T:Tiiiicc", "cwilhfd", WRITES, minor=5)
_ops(167, "WaveMultiPrefixBitCount", "i:biiii", "", WRITES, minor=5)
_ops(216, "AnnotateHandle", "H:HA", minor=6)
_ops(217, "CreateHandleFromBinding", "H:Bib", minor=6)
_ops(218, "CreateHandleFromHeap", "H:ibb", minor=6)
_ops(219, "Unpack4x8", "V:ci", "wi", minor=6)
_ops(220, "Pack4x8", "i:cTTTT", "wi", minor=6)
_ops(221, "IsHelperLane", "T:", "b", READS, minor=6)
_ops(222, "QuadVote", "b:bc", "b", WRITES, minor=7)
_ops(223, "TextureGatherRaw", "R:HHffffii", "wil", READS, minor=7)
_ops(224, "SampleCmpLevel", _SAMPLE + "ff", "hf", READS, minor=7)
_ops(225, "TextureStoreSample", "v:HiiiTTTTci", "wihf", WRITES, minor=7)
_ops(244, "BarrierByMemoryType", "v:ii", "", WAITS, minor=8)
_ops(245, "BarrierByMemoryHandle", "v:Hi", "", WAITS, minor=8)
_ops(254, "SampleCmpGrad", _SAMPLE + "ffffffff", "hf", READS, minor=8)
_ops(255, "SampleCmpBias", _SAMPLE + "fff", "hf", READS, minor=8)
_ops(256, "StartVertexLocation StartInstanceLocation", "T:", "i", minor=8)
