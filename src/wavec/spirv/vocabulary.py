"""What the IR and SPIR-V both have, under different names. The reader inverts these tables."""

from __future__ import annotations

from typing import Final

from wavec.ir import layout, module, ops
from wavec.spirv import enums as e
from wavec.spirv import glsl_std as g
from wavec.spirv import opcodes as o

# `ImageType.format` of an image that has none, and must not be given one from its element type.
UNKNOWN_FORMAT: Final = "unknown"

# fmt: off

# Operations whose operands and result are the instruction's.
INSTRUCTIONS: Final = {
    ops.ADD: o.IAdd, ops.SUB: o.ISub, ops.MUL: o.IMul, ops.UDIV: o.UDiv, ops.UREM: o.UMod,
    ops.SDIV: o.SDiv, ops.SREM: o.SRem, ops.AND: o.BitwiseAnd, ops.OR: o.BitwiseOr,
    ops.XOR: o.BitwiseXor, ops.SHL: o.ShiftLeftLogical, ops.LSHR: o.ShiftRightLogical,
    ops.ASHR: o.ShiftRightArithmetic, ops.BIT_REVERSE: o.BitReverse, ops.BIT_COUNT: o.BitCount,
    ops.EQ: o.IEqual, ops.NE: o.INotEqual, ops.ULT: o.ULessThan, ops.ULE: o.ULessThanEqual,
    ops.SLT: o.SLessThan, ops.SLE: o.SLessThanEqual,
    ops.FADD: o.FAdd, ops.FSUB: o.FSub, ops.FMUL: o.FMul, ops.FDIV: o.FDiv, ops.FREM: o.FRem,
    ops.FNEG: o.FNegate, ops.FEQ: o.FOrdEqual, ops.FNE: o.FUnordNotEqual, ops.FLT: o.FOrdLessThan,
    ops.FLE: o.FOrdLessThanEqual, ops.IS_NAN: o.IsNan, ops.IS_INF: o.IsInf,
    ops.TRUNC: o.UConvert, ops.ZEXT: o.UConvert, ops.SEXT: o.SConvert, ops.FCONVERT: o.FConvert,
    ops.U2F: o.ConvertUToF, ops.S2F: o.ConvertSToF, ops.F2U: o.ConvertFToU, ops.F2S: o.ConvertFToS,
    ops.BITCAST: o.Bitcast, ops.SELECT: o.Select,
}
BOOLEAN_INSTRUCTIONS: Final = {
    ops.AND: o.LogicalAnd, ops.OR: o.LogicalOr, ops.XOR: o.LogicalNotEqual,
    ops.EQ: o.LogicalEqual, ops.NE: o.LogicalNotEqual,
}
GLSL_INSTRUCTIONS: Final = {
    ops.UMIN: g.UMin, ops.UMAX: g.UMax, ops.SMIN: g.SMin, ops.SMAX: g.SMax,
    ops.FIND_LSB: g.FindILsb, ops.FIND_UMSB: g.FindUMsb, ops.FIND_SMSB: g.FindSMsb,
    ops.FMIN: g.NMin, ops.FMAX: g.NMax, ops.FABS: g.FAbs, ops.FMA: g.Fma, ops.FMAD: g.Fma,
    ops.FLOOR: g.Floor, ops.CEIL: g.Ceil, ops.FTRUNC: g.Trunc, ops.ROUND: g.RoundEven,
    ops.FRACT: g.Fract, ops.SQRT: g.Sqrt, ops.RSQRT: g.InverseSqrt, ops.EXP: g.Exp,
    ops.EXP2: g.Exp2, ops.LOG: g.Log, ops.LOG2: g.Log2, ops.POW: g.Pow, ops.SIN: g.Sin,
    ops.COS: g.Cos, ops.TAN: g.Tan, ops.ASIN: g.Asin, ops.ACOS: g.Acos, ops.ATAN: g.Atan,
    ops.ATAN2: g.Atan2, ops.SINH: g.Sinh, ops.COSH: g.Cosh, ops.TANH: g.Tanh,
}
DERIVATIVES: Final = {
    ops.DDX_COARSE: o.DPdxCoarse, ops.DDY_COARSE: o.DPdyCoarse,
    ops.DDX_FINE: o.DPdxFine, ops.DDY_FINE: o.DPdyFine,
}
INTERPOLATIONS: Final = {
    ops.INTERPOLATE_CENTROID: g.InterpolateAtCentroid,
    ops.INTERPOLATE_SAMPLE: g.InterpolateAtSample,
    ops.INTERPOLATE_OFFSET: g.InterpolateAtOffset,
}

# By combiner.
ATOMICS: Final = {
    ops.ADD: o.AtomicIAdd, ops.AND: o.AtomicAnd, ops.OR: o.AtomicOr, ops.XOR: o.AtomicXor,
    ops.UMIN: o.AtomicUMin, ops.UMAX: o.AtomicUMax, ops.SMIN: o.AtomicSMin, ops.SMAX: o.AtomicSMax,
    ops.FADD: o.AtomicFAddEXT, ops.FMIN: o.AtomicFMinEXT, ops.FMAX: o.AtomicFMaxEXT,
}
SCANS: Final = {
    ops.ADD: o.GroupNonUniformIAdd, ops.MUL: o.GroupNonUniformIMul,
    ops.FADD: o.GroupNonUniformFAdd, ops.FMUL: o.GroupNonUniformFMul,
    ops.UMIN: o.GroupNonUniformUMin, ops.UMAX: o.GroupNonUniformUMax,
    ops.SMIN: o.GroupNonUniformSMin, ops.SMAX: o.GroupNonUniformSMax,
    ops.FMIN: o.GroupNonUniformFMin, ops.FMAX: o.GroupNonUniformFMax,
    ops.AND: o.GroupNonUniformBitwiseAnd, ops.OR: o.GroupNonUniformBitwiseOr,
    ops.XOR: o.GroupNonUniformBitwiseXor,
}
BOOLEAN_SCANS: Final = {
    ops.AND: o.GroupNonUniformLogicalAnd, ops.OR: o.GroupNonUniformLogicalOr,
    ops.XOR: o.GroupNonUniformLogicalXor,
}
# By family.
GROUP_OPERATIONS: Final = {
    ops.WAVE_REDUCE: e.GroupOperationReduce, ops.WAVE_PREFIX: e.GroupOperationExclusiveScan,
    ops.WAVE_INCLUSIVE: e.GroupOperationInclusiveScan,
    ops.WAVE_CLUSTER: e.GroupOperationClusteredReduce,
}
QUAD_SWAPS: Final = [ops.QUAD_SWAP_X, ops.QUAD_SWAP_Y, ops.QUAD_SWAP_DIAGONAL]  # by direction

EXECUTION_MODELS: Final = {
    module.COMPUTE: e.ExecutionModelGLCompute, module.VERTEX: e.ExecutionModelVertex,
    module.PIXEL: e.ExecutionModelFragment,
}
# Where names share a builtin, the reader takes the last unless an execution mode says otherwise.
BUILTINS: Final = {
    "thread_id": e.BuiltInGlobalInvocationId, "group_id": e.BuiltInWorkgroupId,
    "local_id": e.BuiltInLocalInvocationId, "local_index": e.BuiltInLocalInvocationIndex,
    "group_count": e.BuiltInNumWorkgroups, "wave_index": e.BuiltInSubgroupId,
    "wave_count": e.BuiltInNumSubgroups, "vertex_index": e.BuiltInVertexIndex,
    "instance_index": e.BuiltInInstanceIndex, "base_vertex": e.BuiltInBaseVertex,
    "base_instance": e.BuiltInBaseInstance, "draw_index": e.BuiltInDrawIndex,
    "device_index": e.BuiltInDeviceIndex, "view_index": e.BuiltInViewIndex,
    "position": e.BuiltInPosition, "point_size": e.BuiltInPointSize,
    "clip_distance": e.BuiltInClipDistance, "cull_distance": e.BuiltInCullDistance,
    "layer": e.BuiltInLayer, "viewport_index": e.BuiltInViewportIndex,
    "shading_rate": e.BuiltInShadingRateKHR, "frag_coord": e.BuiltInFragCoord,
    "point_coord": e.BuiltInPointCoord, "front_facing": e.BuiltInFrontFacing,
    "primitive_id": e.BuiltInPrimitiveId, "sample_index": e.BuiltInSampleId,
    "sample_position": e.BuiltInSamplePosition,
    "post_depth_coverage": e.BuiltInSampleMask, "sample_mask": e.BuiltInSampleMask,
    "fully_covered": e.BuiltInFullyCoveredEXT, "barycentrics": e.BuiltInBaryCoordKHR,
    "depth_greater": e.BuiltInFragDepth, "depth_less": e.BuiltInFragDepth,
    "depth": e.BuiltInFragDepth, "stencil_ref": e.BuiltInFragStencilRefEXT,
}
QUALIFIERS: Final = {
    module.FLAT: e.DecorationFlat, module.NO_PERSPECTIVE: e.DecorationNoPerspective,
    module.CENTROID: e.DecorationCentroid, module.PER_SAMPLE: e.DecorationSample,
    module.INVARIANT: e.DecorationInvariant,
}
COUNTER_PREFIX: Final = "counter.var."  # as DXC names the counter of a buffer
ACCESS_PROMISES: Final = {
    module.READ_ONLY: e.DecorationNonWritable, module.WRITE_ONLY: e.DecorationNonReadable,
    module.RESTRICT: e.DecorationRestrict,
}
DIMENSIONS: Final = {
    layout.IMAGE_1D: e.Dim1D, layout.IMAGE_2D: e.Dim2D, layout.IMAGE_3D: e.Dim3D,
    layout.CUBE: e.DimCube, layout.BUFFER: e.DimBuffer, layout.SUBPASS: e.DimSubpassData,
}
# In the order of SPIR-V's numbers.
IMAGE_FORMATS: Final = [
    UNKNOWN_FORMAT, "rgba32f", "rgba16f", "r32f", "rgba8", "rgba8_snorm", "rg32f", "rg16f",
    "r11f_g11f_b10f", "r16f", "rgba16", "rgb10_a2", "rg16", "rg8", "r16", "r8", "rgba16_snorm",
    "rg16_snorm", "rg8_snorm", "r16_snorm", "r8_snorm", "rgba32i", "rgba16i", "rgba8i", "r32i",
    "rg32i", "rg16i", "rg8i", "r16i", "r8i", "rgba32ui", "rgba16ui", "rgba8ui", "r32ui",
    "rgb10_a2ui", "rg32ui", "rg16ui", "rg8ui", "r16ui", "r8ui", "r64ui", "r64i",
]
