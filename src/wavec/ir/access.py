"""Reading the operands of a memory access."""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.editing import walk
from wavec.ir.layout import (
    BUFFER,
    SUBPASS,
    ArrayType,
    ImageType,
    MatrixType,
    MemoryType,
    RawType,
    StructType,
    VectorType,
    element_type,
)
from wavec.ir.module import Module, Variable
from wavec.ir.nodes import Const, Op, Value
from wavec.ir.types import REF


def variable_of(ref: Value) -> Variable:
    """The variable behind a ref, which is a variable or a `handle` of one."""
    if isinstance(ref, Op) and ref.info is ops.HANDLE:
        ref = ref.args[0]
    assert isinstance(ref, Variable), "refs are resolved before a reader returns"
    return ref


def accessed_variable(op: Op) -> Variable | None:
    """The variable that an op reads, writes or asks about, if it has one."""
    if op.info is ops.HANDLE or not op.args or op.args[0].type is not REF:
        return None
    return variable_of(op.args[0])


def used_variables(module: Module) -> set[Variable]:
    return {
        arg
        for function in module.functions
        for op in walk(function.body)
        for arg in op.args
        if isinstance(arg, Variable)
    }


def image_of(ref: Value) -> ImageType:
    content = variable_of(ref).content
    assert isinstance(content, ImageType)
    return content


def has_levels(ref: Value) -> bool:
    image = image_of(ref)
    is_flat = image.multisampled or image.dimension in (BUFFER, SUBPASS)
    return not (is_flat or variable_of(ref).is_writable())


def path_indices(op: Op) -> list[Value]:
    return op.args[1 : 1 + op.imm]


def path_operands(op: Op) -> list[Value]:
    """What follows the path: the values of a store or of an atomic."""
    return op.args[1 + op.imm :]


def moved_values(op: Op) -> list[Value]:
    """What an access gives or, if it gives nothing, what it stores."""
    return op.values() or path_operands(op)


def accessed_type(op: Op) -> MemoryType:
    type = variable_of(op.args[0]).content
    for index in path_indices(op):
        type = element_type(type, index)
    return type


class Address:
    """Where a path leads: `offset` plus the sum of `index * scale` over `terms`.

    The scalars accessed are `step` apart. `bounds` has each term's array length, or 0.
    """

    def __init__(self) -> None:
        self.offset = 0
        self.terms: list[tuple[Value, int]] = []
        self.bounds: list[int] = []
        self.step = 1

    def advance(self, index: Value, scale: int, bound: int) -> None:
        if isinstance(index, Const):
            self.offset += index.bits * scale
        else:
            self.terms.append((index, scale))
            self.bounds.append(bound)


def byte_address(op: Op) -> Address:
    """The address in bytes, for memory with a layout."""
    address = Address()
    type = variable_of(op.args[0]).content
    matrix_step = 0
    for index in path_indices(op):
        if isinstance(type, ArrayType):
            address.advance(index, type.stride, type.length)
        elif isinstance(type, StructType):
            assert isinstance(index, Const)
            address.offset += type.members[index.bits].offset
        elif isinstance(type, MatrixType):
            address.advance(index, type.vector_stride(), type.count)
            matrix_step = type.component_stride()
        elif isinstance(type, VectorType):
            address.advance(index, matrix_step or type.element.size(), type.count)
        else:
            address.advance(index, 1, type.size())
        type = element_type(type, index)
    if isinstance(type, VectorType):
        address.step = matrix_step or type.element.size()
    elif isinstance(type, RawType):
        moved = op.results[0] if op.results else op.args[-1]
        address.step = moved.type.bits // 8
    else:
        address.step = type.size()
    return address


def scalar_address(op: Op) -> Address:
    """The address as a position among the variable's scalars, in the order of `scalar_types`."""
    address = Address()
    type = variable_of(op.args[0]).content
    for index in path_indices(op):
        inner = element_type(type, index)
        if isinstance(type, StructType):
            assert isinstance(index, Const)
            for member in type.members[: index.bits]:
                address.offset += member.type.scalar_count()
        elif isinstance(type, ArrayType):
            address.advance(index, inner.scalar_count(), type.length)
        else:
            assert isinstance(type, (MatrixType, VectorType)), "raw memory has only byte addresses"
            address.advance(index, inner.scalar_count(), type.count)
        type = inner
    return address
