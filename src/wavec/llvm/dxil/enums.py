"""The numbers that DXIL's metadata and `dx.op` operands use."""

from __future__ import annotations

from typing import Final

from wavec.ir import layout, module, ops

SHADER_KINDS: Final = {module.PIXEL: 0, module.VERTEX: 1, module.COMPUTE: 5}
PROFILES: Final = {module.PIXEL: "ps", module.VERTEX: "vs", module.COMPUTE: "cs"}

# Classes of resource, in the order of `dx.resources`, and the letter of their registers.
SRV: Final = 0
UAV: Final = 1
CBV: Final = 2
SAMPLERS: Final = 3
REGISTER_LETTERS: Final = "tubs"
UNBOUNDED: Final = 0xFFFFFFFF

# Kinds of resource. An image's goes by its dimension, and whether it is arrayed and multisampled.
IMAGE_KINDS: Final = {
    (layout.IMAGE_1D, False, False): 1,
    (layout.IMAGE_2D, False, False): 2,
    (layout.IMAGE_2D, False, True): 3,
    (layout.IMAGE_3D, False, False): 4,
    (layout.CUBE, False, False): 5,
    (layout.IMAGE_1D, True, False): 6,
    (layout.IMAGE_2D, True, False): 7,
    (layout.IMAGE_2D, True, True): 8,
    (layout.CUBE, True, False): 9,
    (layout.BUFFER, False, False): 10,
}
TYPED_BUFFER: Final = 10
RAW_BUFFER: Final = 11
STRUCTURED_BUFFER: Final = 12
CONSTANT_BUFFER: Final = 13
SAMPLER: Final = 14
TEXTURE_BUFFER: Final = 15
ROW_BYTES: Final = 16  # of a constant or texture buffer

# The first word of `annotateHandle`'s properties is the kind, with these bits.
IS_UAV: Final = 1 << 12
IS_ORDERED: Final = 1 << 13
IS_COHERENT: Final = 1 << 14
COUNTS_OR_COMPARES: Final = 1 << 15

# Component types, by a scalar's kind and bits.
COMPONENT_TYPES: Final = {
    (layout.BOOLEAN, 32): 1,
    (layout.SIGNED, 16): 2,
    (layout.UNSIGNED, 16): 3,
    (layout.SIGNED, 32): 4,
    (layout.UNSIGNED, 32): 5,
    (layout.SIGNED, 64): 6,
    (layout.UNSIGNED, 64): 7,
    (layout.FLOAT, 16): 8,
    (layout.FLOAT, 32): 9,
    (layout.FLOAT, 64): 10,
    (layout.SNORM, 16): 11,
    (layout.UNORM, 16): 12,
    (layout.SNORM, 32): 13,
    (layout.UNORM, 32): 14,
    (layout.SNORM, 64): 15,
    (layout.UNORM, 64): 16,
}
COMPONENT_U32: Final = 5
# ISG1, OSG1 and PSV0 number them differently.
SIGNATURE_TYPES: Final = {
    1: 1, 5: 1, 4: 2, 9: 3, 13: 3, 14: 3, 3: 4, 2: 5, 8: 6, 11: 6, 12: 6,
}  # fmt: skip


class SystemValue:
    def __init__(self, name: str, kind: int, container_code: int, abbreviation: str) -> None:
        self.name = name
        self.kind = kind  # in metadata and PSV0
        self.container_code = container_code  # in ISG1 and OSG1
        self.abbreviation = abbreviation  # in a listing


ARBITRARY: Final = SystemValue("", 0, 0, "NONE")
TARGET: Final = SystemValue("SV_Target", 16, 64, "TARGET")
POSITION: Final = SystemValue("SV_Position", 3, 1, "POS")
# Those that a signature lists, by the IR's builtin.
SYSTEM_VALUES: Final = {
    "vertex_index": SystemValue("SV_VertexID", 1, 6, "VERTID"),
    "instance_index": SystemValue("SV_InstanceID", 2, 8, "INSTID"),
    "position": POSITION,
    "frag_coord": POSITION,
    "layer": SystemValue("SV_RenderTargetArrayIndex", 4, 4, "RTINDEX"),
    "viewport_index": SystemValue("SV_ViewportArrayIndex", 5, 5, "VPINDEX"),
    "clip_distance": SystemValue("SV_ClipDistance", 6, 2, "CLIPDST"),
    "cull_distance": SystemValue("SV_CullDistance", 7, 3, "CULLDST"),
    "primitive_id": SystemValue("SV_PrimitiveID", 10, 7, "PRIMID"),
    "sample_index": SystemValue("SV_SampleIndex", 12, 10, "SAMPLE"),
    "front_facing": SystemValue("SV_IsFrontFace", 13, 9, "FFACE"),
    "sample_mask": SystemValue("SV_Coverage", 14, 66, "COVERAGE"),
    "depth": SystemValue("SV_Depth", 17, 65, "DEPTH"),
    "depth_less": SystemValue("SV_DepthLessEqual", 18, 68, "DEPTHLE"),
    "depth_greater": SystemValue("SV_DepthGreaterEqual", 19, 67, "DEPTHGE"),
    "stencil_ref": SystemValue("SV_StencilRef", 20, 69, "STENCILREF"),
    "barycentrics": SystemValue("SV_Barycentrics", 28, 23, "BARYCEN"),
    "shading_rate": SystemValue("SV_ShadingRate", 29, 24, "SHDINGRATE"),
}
DISTANCES: Final = ("clip_distance", "cull_distance")
SIGNATURE_ROWS: Final = 32
# The inputs that an operation gives instead.
INPUT_OPERATIONS: Final = {
    "thread_id": "ThreadId",
    "group_id": "GroupId",
    "local_id": "ThreadIdInGroup",
    "local_index": "FlattenedThreadIdInGroup",
    "sample_index": "SampleIndex",
    "sample_mask": "Coverage",
    "fully_covered": "InnerCoverage",
    "view_index": "ViewID",
    "base_vertex": "StartVertexLocation",
    "base_instance": "StartInstanceLocation",
}

# Interpolation modes, by a varying's qualifiers. Mode 0 is for what is not interpolated.
INTERPOLATIONS: Final = {
    module.FLAT: 1,
    0: 2,
    module.CENTROID: 3,
    module.NO_PERSPECTIVE: 4,
    module.NO_PERSPECTIVE | module.CENTROID: 5,
    module.PER_SAMPLE: 6,
    module.NO_PERSPECTIVE | module.PER_SAMPLE: 7,
}

# Tags in lists of properties: of an entry point, a resource, a signature element, a field.
FLAGS_TAG: Final = 0
GROUP_SIZE_TAG: Final = 4
WAVE_SIZE_TAG: Final = 11
WAVE_RANGE_TAG: Final = 23
ELEMENT_TYPE_TAG: Final = 0
STRIDE_TAG: Final = 1
ATOMIC_64_TAG: Final = 3
INDEXED_MASK_TAG: Final = 2
USED_MASK_TAG: Final = 3
MATRIX_TAG: Final = 2
OFFSET_TAG: Final = 3
NAME_TAG: Final = 6
COMPONENT_TAG: Final = 7
USED_TAG: Final = 9
ROW_MAJOR: Final = 1
COLUMN_MAJOR: Final = 2

# Members of the results of `dx.op` calls.
LEVELS_OR_SAMPLES: Final = 3  # of GetDimensions
STATUS: Final = 4  # of a load

# Operands of `dx.op` calls.
SNAP_STEPS: Final = 16.0  # of EvalSnapped, in a pixel
ATOMIC_OPERATIONS: Final = {
    ops.ADD: 0, ops.AND: 1, ops.OR: 2, ops.XOR: 3, ops.SMIN: 4, ops.SMAX: 5, ops.UMIN: 6,
    ops.UMAX: 7,
}  # fmt: skip
ATOMIC_EXCHANGE: Final = 8
WAVE_OPERATIONS: Final = {
    ops.ADD: 0, ops.FADD: 0, ops.MUL: 1, ops.FMUL: 1, ops.SMIN: 2, ops.UMIN: 2, ops.FMIN: 2,
    ops.SMAX: 3, ops.UMAX: 3, ops.FMAX: 3,
}  # fmt: skip
WAVE_BIT_OPERATIONS: Final = {ops.AND: 0, ops.OR: 1, ops.XOR: 2}
MULTI_PREFIX_OPERATIONS: Final = {
    ops.ADD: 0, ops.FADD: 0, ops.AND: 1, ops.OR: 2, ops.XOR: 3, ops.MUL: 4, ops.FMUL: 4,
}  # fmt: skip
QUAD_SWAPS: Final = (ops.QUAD_SWAP_X, ops.QUAD_SWAP_Y, ops.QUAD_SWAP_DIAGONAL)
SYNC_GROUP: Final = 1
FENCE_DEVICE: Final = 2
FENCE_DEVICE_IN_GROUP: Final = 4
FENCE_GROUP: Final = 8

# The operations that are exactly one op of the IR.
ARITHMETIC_OPERATIONS: Final = {
    ops.UMIN: "UMin", ops.UMAX: "UMax", ops.SMIN: "IMin", ops.SMAX: "IMax",
    ops.BIT_REVERSE: "Bfrev", ops.BIT_COUNT: "Countbits", ops.FIND_LSB: "FirstbitLo",
    ops.FMIN: "FMin", ops.FMAX: "FMax", ops.FABS: "FAbs", ops.SATURATE: "Saturate",
    ops.FMAD: "FMad", ops.FLOOR: "Round_ni", ops.CEIL: "Round_pi", ops.FTRUNC: "Round_z",
    ops.ROUND: "Round_ne", ops.FRACT: "Frc", ops.SQRT: "Sqrt", ops.RSQRT: "Rsqrt", ops.EXP2: "Exp",
    ops.LOG2: "Log", ops.SIN: "Sin", ops.COS: "Cos", ops.TAN: "Tan", ops.ASIN: "Asin",
    ops.ACOS: "Acos", ops.ATAN: "Atan", ops.SINH: "Hsin", ops.COSH: "Hcos", ops.TANH: "Htan",
    ops.PACK_HALF: "LegacyF32ToF16", ops.UNPACK_HALF: "LegacyF16ToF32",
}  # fmt: skip
LANE_OPERATIONS: Final = {
    ops.LANE_INDEX: "WaveGetLaneIndex", ops.WAVE_SIZE: "WaveGetLaneCount",
    ops.WAVE_IS_FIRST: "WaveIsFirstLane", ops.WAVE_ANY: "WaveAnyTrue", ops.WAVE_ALL: "WaveAllTrue",
    ops.WAVE_ALL_EQUAL: "WaveActiveAllEqual", ops.WAVE_COUNT_BITS: "WaveAllBitCount",
    ops.WAVE_PREFIX_COUNT_BITS: "WavePrefixBitCount", ops.WAVE_READ_FIRST: "WaveReadLaneFirst",
    ops.WAVE_READ_LANE: "WaveReadLaneAt", ops.QUAD_READ_LANE: "QuadReadLaneAt",
}  # fmt: skip
DERIVATIVES: Final = {
    ops.DDX_COARSE: "DerivCoarseX", ops.DDY_COARSE: "DerivCoarseY",
    ops.DDX_FINE: "DerivFineX", ops.DDY_FINE: "DerivFineY",
}  # fmt: skip
