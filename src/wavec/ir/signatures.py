"""Checking an operation's operands and results against its row of the op table."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.access import moved_values, path_indices, path_operands, variable_of
from wavec.ir.images import PART_NAMES, ImageOperands, image_operands
from wavec.ir.layout import (
    BUFFER,
    SUBPASS,
    ArrayType,
    ImageType,
    MatrixType,
    MemoryType,
    RawType,
    SamplerType,
    ScalarType,
    StructType,
    VectorType,
    element_type,
)
from wavec.ir.module import INPUT, STORAGE, Variable
from wavec.ir.nodes import Const, Op, Value
from wavec.ir.types import BOOL, F32, I32, REF, VOID, Type
from wavec.support.diagnostics import error_at

_CLASSES: Final = ("int", "bits", "float", "number", "any")


class _Signature:
    def __init__(self, text: str) -> None:
        self.text = text
        self.type_class, _, rest = text.rpartition(": ")
        operands, _, results = rest.partition("->")
        self.operands = operands.split()
        self.results = results.split()


_PARSED: Final[dict[str, _Signature]] = {}


def _signature(info: ops.OpInfo) -> _Signature:
    signature = _PARSED.get(info.signature)
    if signature is None:
        signature = _PARSED[info.signature] = _Signature(info.signature)
    return signature


def takes_path(info: ops.OpInfo) -> bool:
    return _signature(info).operands[:1] == ["path"]


def takes_image(info: ops.OpInfo) -> bool:
    return _signature(info).operands == ["image"]


def require(op: Op, holds: bool, complaint: str) -> None:
    if not holds:
        raise error_at(op.location, f"invalid IR: '{op.info.name}' {complaint}")


def check_signature(op: Op) -> None:
    """Raise CompileError unless the op is well typed."""
    info = op.info
    signature = _signature(info)
    require(op, not info.variants, "is a family, not an operation")
    if info.flags & ops.MULTI:
        require(op, op.type is VOID, "gives its values as results")
    else:
        require(op, not op.results, "has at most one value")
    patterns, operands = signature.operands, op.args
    if takes_path(info):
        _check_path(op)
        patterns, operands = patterns[1:], path_operands(op)
    elif takes_image(info):
        _check_image(op)
        patterns, operands = [], []
    elif patterns[:1] == ["ref"]:
        _check_resource(op)
    bound: list[Type] = []
    if not (
        _matches(patterns, operands, signature.type_class, bound)
        and _matches(signature.results, op.values(), signature.type_class, bound)
    ):
        found = " ".join([*[a.type.name for a in op.args], "->", *_type_names(op.values())])
        require(op, False, f"has types '{found}', but its signature is '{signature.text}'")
    if info.flags & ops.CONVERTS:
        _check_conversion(op)
    elif info is ops.DOT:
        require(op, len(op.args) in (4, 6, 8), "takes two vectors of 2 to 4 components")


def _type_names(values: list[Value]) -> list[str]:
    return [value.type.name for value in values]


def _in_class(type: Type, name: str) -> bool:
    if name not in _CLASSES:
        return type.name == name
    if type is REF or type is VOID:
        return False
    if name == "float":
        return type.is_float
    if name == "any" or name == "number":
        return name == "any" or type is not BOOL
    return not type.is_float and (name == "bits" or type is not BOOL)


def _matches(patterns: list[str], values: list[Value], type_class: str, bound: list[Type]) -> bool:
    """`bound` holds the type of `T` once it is known."""
    position = 0
    for pattern in patterns:
        name = pattern.rstrip("*?")
        left = len(values) - position
        count = left if pattern.endswith("*") else min(left, 1) if pattern.endswith("?") else 1
        if count > left:
            return False
        for value in values[position : position + count]:
            if name == "T":
                if not bound:
                    bound.append(value.type)
                if value.type is not bound[0] or not _in_class(value.type, type_class):
                    return False
            elif not _in_class(value.type, name):
                return False
        position += count
    return position == len(values)


def _check_conversion(op: Op) -> None:
    growth = op.type.bits - op.args[0].type.bits
    if op.info is ops.TRUNC:
        require(op, growth < 0, "must narrow")
    elif op.info is ops.ZEXT or op.info is ops.SEXT:
        require(op, growth > 0, "must widen")
    elif op.info is ops.BITCAST:
        require(op, growth == 0, "must keep the width")


def _resource(op: Op, ref: Value) -> Variable:
    """The variable behind an operand that must name one resource or one piece of memory."""
    require(op, ref.type is REF, "needs a variable or a handle")
    require(op, not (isinstance(ref, Variable) and ref.shape), "needs a handle into the array")
    variable = variable_of(ref)
    if op.info.flags & ops.WRITES and op.info is not ops.COUNTER_ADD:
        require(op, variable.is_writable(), f"writes '{variable.name}', which is read-only")
    return variable


def _check_resource(op: Op) -> None:
    require(op, bool(op.args), "needs a variable or a handle")
    ref = op.args[0]
    if op.info is ops.HANDLE:
        require(op, isinstance(ref, Variable) and bool(ref.shape), "needs an array of resources")
        return
    content = _resource(op, ref).content
    if op.info is not ops.COUNTER_ADD:
        require(op, isinstance(content, ImageType), "needs an image")
    if op.info is ops.IMAGE_SIZE and isinstance(content, ImageType):
        rank = content.size_rank()
        require(op, len(op.results) == rank, f"gives {rank} values for this image")


def _check_path(op: Op) -> None:
    require(op, 0 <= op.imm < len(op.args), "has no path")
    variable = _resource(op, op.args[0])
    indices = path_indices(op)
    for index in indices:
        require(op, index.type is I32, "has an index that is not an i32")
    type = variable.content
    moved = moved_values(op)
    if op.info is ops.LOAD_STATUS:
        require(op, variable.space == STORAGE, "needs a buffer")
        return
    if not op.info.flags & (ops.READS | ops.WRITES) and op.info is not ops.ARRAY_LENGTH:
        require(op, variable.space == INPUT, "needs an input")
    if isinstance(type, ImageType):
        require(op, op.type is not VOID and bool(op.info.flags & ops.WRITES), "cannot use an image")
        require(op, len(indices) >= type.size_rank(), "has too few coordinates")
    elif isinstance(type, RawType):
        if op.info is not ops.ARRAY_LENGTH:
            require(op, len(indices) == 1, "needs one byte offset into raw memory")
            require(op, 1 <= len(moved) <= 4, "moves one to four scalars")
            require(op, moved[0].type is not BOOL, "cannot keep a bool in raw memory")
    else:
        for index in indices:
            type = _step(op, type, index)
        _check_path_end(op, type, moved)


def _step(op: Op, type: MemoryType, index: Value) -> MemoryType:
    if isinstance(type, StructType):
        known = isinstance(index, Const) and index.bits < len(type.members)
        require(op, known, f"names no member of '{type.name}'")
    else:
        require(op, isinstance(type, (ArrayType, MatrixType, VectorType)), "has too many indices")
    return element_type(type, index)


def _check_path_end(op: Op, type: MemoryType, moved: list[Value]) -> None:
    if op.info is ops.ARRAY_LENGTH:
        require(op, isinstance(type, ArrayType), "needs a path to an array")
        return
    scalar = type.element if isinstance(type, VectorType) else type
    require(op, isinstance(scalar, ScalarType), "needs a path to a scalar or a vector")
    assert isinstance(scalar, ScalarType)
    expected = [scalar.type.name] * type.scalar_count()
    found = _type_names(moved)
    if found != expected:
        require(op, False, f"moves '{' '.join(found)}', but memory holds '{' '.join(expected)}'")


def _allowed_parts(op: Op) -> str:
    if op.info is ops.IMAGE_LOAD:
        return "coordinates lod offset sample"
    if op.info is ops.IMAGE_STORE:
        return "coordinates lod sample texel"
    if op.info is ops.SAMPLE:
        return "sampler coordinates compare bias offset min_lod"
    if op.info is ops.SAMPLE_LOD:
        return "sampler coordinates compare lod ddx ddy offset min_lod"
    if op.info is ops.GATHER:
        return "sampler coordinates compare offset component"
    return "sampler coordinates"


def _check_image(op: Op) -> None:
    require(op, bool(op.args), "needs an image")
    image = _resource(op, op.args[0]).content
    require(op, isinstance(image, ImageType), "needs an image")
    assert isinstance(image, ImageType)
    operands = image_operands(op)
    complete = operands.imm() == op.imm and len(operands.args()) == len(op.args)
    require(op, complete, "miscounts its operands")
    allowed = _allowed_parts(op).split()
    filtered = "sampler" in allowed
    is_plain = not image.multisampled and image.dimension not in (BUFFER, SUBPASS)
    require(op, is_plain or not filtered, "cannot filter this kind of image")
    for name, part in zip(PART_NAMES, operands.parts(), strict=True):
        if part:
            require(op, name in allowed, f"takes no '{name}'")
            _check_image_part(op, image, name, part, filtered)
    require(op, bool(operands.coordinates), "needs coordinates")
    require(op, not filtered or image.combined or bool(operands.sampler), "needs a sampler")
    require(op, len(operands.ddx) == len(operands.ddy), "needs both gradients")
    if op.info is ops.SAMPLE_LOD:
        require(op, bool(operands.lod) != bool(operands.ddx), "needs a level or gradients")
    if op.info is ops.IMAGE_STORE:
        require(op, bool(operands.texel), "needs a texel")
    elif op.info is not ops.QUERY_LOD:
        _check_image_results(op, operands)


def _check_image_part(
    op: Op, image: ImageType, name: str, part: list[Value], filtered: bool
) -> None:
    type, counts = F32, [1]
    if name == "sampler":
        is_sampler = isinstance(_resource(op, part[0]).content, SamplerType)
        require(op, is_sampler, "needs a sampler")
        type = REF
    elif name == "coordinates":
        type = F32 if filtered else I32
        counts = [image.spatial_rank() + int(image.arrayed)]
        if op.info is ops.QUERY_LOD or not filtered:  # no layer; or a cube's face counts as one
            counts.append(image.spatial_rank())
    elif name == "lod":
        type = F32 if filtered else I32
    elif name == "texel":
        type, counts = image.element.type, [image.components]
    elif name in ("ddx", "ddy", "offset"):
        type, counts = I32 if name == "offset" else F32, [image.spatial_rank()]
    elif name in ("sample", "component"):
        type = I32
    fits = len(part) in counts and all(value.type is type for value in part)
    require(op, fits, f"needs {counts[0]} of {type.name} as its '{name}'")


def _check_image_results(op: Op, operands: ImageOperands) -> None:
    count = 1 if operands.compare and op.info is not ops.GATHER else 4
    total = count + int(operands.wants_status)
    require(op, len(op.results) == total, f"gives {total} values")
    same = all(result.type is op.results[0].type for result in op.results[:count])
    require(op, same, "gives channels of one type")
    require(op, not operands.wants_status or op.results[-1].type is I32, "gives an i32 status")
