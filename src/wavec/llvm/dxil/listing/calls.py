"""The comment after each `dx.op` call, which names the operation and its operands."""

from __future__ import annotations

from typing import Final

from wavec.llvm import model
from wavec.llvm.dxil import enums, opcodes
from wavec.llvm.dxil.fields import entry_of, numbers_in
from wavec.llvm.text.printer import Printer

_SAMPLE: Final = "srv,sampler,coord0,coord1,coord2,coord3,offset0,offset1"
_GRADIENTS: Final = "ddx0,ddx1,ddx2,ddy0,ddy1,ddy2"
_VALUES: Final = "value0,value1,value2,value3,mask"
_INPUT: Final = "inputSigId,inputRowIndex,inputColIndex"
_OPERAND_NAMES: Final = {
    "loadInput": "inputSigId,rowIndex,colIndex,gsVertexAxis",
    "storeOutput": "outputSigId,rowIndex,colIndex,value", "binary": "a,b",
    "binaryWithTwoOuts": "a,b", "binaryWithCarryOrBorrow": "a,b", "tertiary": "a,b,c",
    "quaternary": "width,offset,value,replacedValue", "dot2": "ax,ay,bx,by",
    "dot3": "ax,ay,az,bx,by,bz", "dot4": "ax,ay,az,aw,bx,by,bz,bw",
    "createHandle": "resourceClass,rangeId,index,nonUniformIndex",
    "cbufferLoad": "handle,byteOffset,alignment", "cbufferLoadLegacy": "handle,regIndex",
    "sample": f"{_SAMPLE},offset2,clamp", "sampleBias": f"{_SAMPLE},offset2,bias,clamp",
    "sampleLevel": f"{_SAMPLE},offset2,LOD", "sampleGrad": f"{_SAMPLE},offset2,{_GRADIENTS},clamp",
    "sampleCmp": f"{_SAMPLE},offset2,compareValue,clamp",
    "sampleCmpLevelZero": f"{_SAMPLE},offset2,compareValue",
    "textureLoad": "srv,mipLevelOrSampleCount,coord0,coord1,coord2,offset0,offset1,offset2",
    "textureStore": f"srv,coord0,coord1,coord2,{_VALUES}", "bufferLoad": "srv,index,wot",
    "bufferStore": f"uav,coord0,coord1,{_VALUES}", "bufferUpdateCounter": "uav,inc",
    "checkAccessFullyMapped": "status", "getDimensions": "handle,mipLevel",
    "textureGather": f"{_SAMPLE},channel", "textureGatherCmp": f"{_SAMPLE},channel,compareValue",
    "texture2DMSGetSamplePosition": "srv,index", "renderTargetGetSamplePosition": "index",
    "atomicBinOp": "handle,atomicOp,offset0,offset1,offset2,newValue",
    "atomicCompareExchange": "handle,offset0,offset1,offset2,compareValue,newValue",
    "barrier": "barrierMode", "calculateLOD": "handle,sampler,coord0,coord1,coord2,clamped",
    "discard": "condition", "evalSnapped": f"{_INPUT},offsetX,offsetY",
    "evalSampleIndex": f"{_INPUT},sampleIndex", "evalCentroid": _INPUT, "threadId": "component",
    "groupId": "component", "threadIdInGroup": "component", "makeDouble": "lo,hi",
    "waveAnyTrue": "cond", "waveAllTrue": "cond", "waveActiveBallot": "cond",
    "waveReadLaneAt": "value,lane", "waveActiveOp": "value,op,sop", "waveActiveBit": "value,op",
    "wavePrefixOp": "value,op,sop", "quadReadLaneAt": "value,quadLane", "quadOp": "value,op",
    "attributeAtVertex": f"{_INPUT},VertexID",
    "rawBufferLoad": "srv,index,elementOffset,mask,alignment",
    "rawBufferStore": f"uav,index,elementOffset,{_VALUES},alignment",
    "dot2AddHalf": "acc,ax,ay,bx,by", "dot4AddPacked": "acc,a,b",
    "waveMultiPrefixOp": "value,mask0,mask1,mask2,mask3,op,sop",
    "waveMultiPrefixBitCount": "value,mask0,mask1,mask2,mask3", "annotateHandle": "res,props",
    "createHandleFromBinding": "bind,index,nonUniformIndex",
    "createHandleFromHeap": "index,samplerHeap,nonUniformIndex", "unpack4x8": "unpackMode,pk",
    "pack4x8": "packMode,x,y,z,w", "quadVote": "cond,op", "textureGatherRaw": _SAMPLE,
    "sampleCmpLevel": f"{_SAMPLE},offset2,compareValue,lod",
    "textureStoreSample": f"srv,coord0,coord1,coord2,{_VALUES},sampleIdx",
    "barrierByMemoryType": "MemoryTypeFlags,SemanticFlags",
    "barrierByMemoryHandle": "object,SemanticFlags",
    "sampleCmpGrad": f"{_SAMPLE},offset2,compareValue,{_GRADIENTS},clamp",
    "sampleCmpBias": f"{_SAMPLE},offset2,compareValue,bias,clamp",
}  # fmt: skip
_COMPONENT_NAMES: Final = (
    "<invalid>", "Bool(I1)", "I16", "U16", "I32", "U32", "I64", "U64", "F16", "F32", "F64",
    "SNormF16", "UNormF16", "SNormF32", "UNormF32", "SNormF64", "UNormF64",
)  # fmt: skip
_KIND_NAMES: Final = (
    "<invalid>", "Texture1D", "Texture2D", "Texture2DMS", "Texture3D", "TextureCube",
    "Texture1DArray", "Texture2DArray", "Texture2DMSArray", "TextureCubeArray", "TypedBuffer",
    "ByteAddressBuffer", "StructuredBuffer", "CBuffer", "SamplerState", "TBuffer",
)  # fmt: skip


class CommentingPrinter(Printer):
    def comment(self, instruction: model.Instruction) -> str:
        callee, operands = instruction.callee, instruction.operands
        if callee is None or not callee.name.startswith("dx.op.") or not operands:
            return ""
        code = operands[0]
        op = opcodes.BY_CODE.get(code.value) if isinstance(code, model.IntConstant) else None
        if op is None:
            return ""
        plain = "value" if op.operands else ""
        text = f"  ; {op.name}({_OPERAND_NAMES.get(op.family, plain)})"
        if op.name == "AnnotateHandle":
            basic, detail = [*numbers_in(operands[-1]), 0, 0][:2]
            text += f"  resource: {_resource_type(basic, detail)}"
        return text


def _resource_type(basic: int, detail: int) -> str:
    kind, marked = basic & 0xFF, basic & enums.COUNTS_OR_COMPARES
    name = entry_of(_KIND_NAMES, kind)
    if kind == enums.SAMPLER and marked:
        return "SamplerComparisonState"
    if basic & enums.IS_UAV:
        name = ("ROV" if basic & enums.IS_ORDERED else "RW") + name
        name = f"globallycoherent {name}" if basic & enums.IS_COHERENT else name
    if kind == enums.STRUCTURED_BUFFER:
        return f"{name}<stride={detail}{', counter' if marked else ''}>"
    if kind > enums.TYPED_BUFFER:
        return name
    count = detail >> 8 & 0xFF
    return f"{name}<{f'{count}x' if count > 1 else ''}{entry_of(_COMPONENT_NAMES, detail & 0xFF)}>"
