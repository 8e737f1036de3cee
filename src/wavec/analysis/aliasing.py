"""Which accesses can touch the same memory.

Distinct bindings may alias, so all buffers and images are one memory. Two paths are told apart
only by constants, which makes each answer hold between lanes as well as within one.
"""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.access import moved_values, variable_of
from wavec.ir.layout import (
    ArrayType,
    ImageType,
    MatrixType,
    MemoryType,
    RawType,
    VectorType,
    element_type,
)
from wavec.ir.module import COHERENT, GROUP, IMAGE, OUTPUT, PRIVATE, STORAGE, Variable
from wavec.ir.nodes import Const, Op
from wavec.ir.types import I32

DEVICE: Final = Variable("device memory", STORAGE, RawType())


def memory_of(op: Op) -> Variable | None:
    """The variable that an access touches, or DEVICE; None if that memory never changes."""
    variable = variable_of(op.args[0])
    space = variable.space
    if space in (STORAGE, IMAGE):
        return DEVICE
    return variable if space in (PRIVATE, GROUP, OUTPUT) else None


def is_shared(memory: Variable) -> bool:
    """Whether other threads can write it."""
    return memory is DEVICE or memory.space == GROUP


def reads_changing_memory(op: Op) -> bool:
    if not op.info.flags & ops.READS:
        return False
    return op.info is ops.CALL or memory_of(op) is not None


def is_volatile(access: Op) -> bool:
    """Whether other groups may change or watch the memory at any time."""
    return bool(variable_of(access.args[0]).traits & COHERENT)


def may_clobber(write: Op, access: Op) -> bool:
    """Whether `write`, which writes or orders memory, can matter to what `access` touches."""
    memory = memory_of(access)
    if memory is None:
        return False
    if write.info is ops.CALL:
        return True
    if write.info.flags & ops.ORDERS:
        return is_shared(memory)
    if write.info.flags & ops.READS and is_shared(memory):
        return True  # an atomic is how threads hand each other data
    return memory_of(write) is memory and not _are_apart(write, access)


def _are_apart(a: Op, b: Op) -> bool:
    if a.args[0] is not b.args[0]:
        return False
    content = variable_of(a.args[0]).content
    if isinstance(content, ImageType):
        return False
    for position in range(1, 1 + min(a.imm, b.imm)):
        first, second = a.args[position], b.args[position]
        if isinstance(first, Const) and isinstance(second, Const) and first.bits != second.bits:
            if isinstance(content, RawType):
                gap = second.bits - first.bits & I32.mask  # offsets wrap
                return _bytes(a) <= gap and _bytes(b) <= -gap & I32.mask
            return True
    return False


def _bytes(access: Op) -> int:
    moved = moved_values(access)
    return len(moved) * moved[0].type.bits // 8


def is_in_bounds(access: Op) -> bool:
    """Whether the path is constant, and inside memory whose size is known."""
    type: MemoryType = variable_of(access.args[0]).content
    for position in range(1, 1 + access.imm):
        index = access.args[position]
        if not isinstance(index, Const):
            return False
        if isinstance(type, ArrayType):
            if index.bits >= type.length or type.spec_length is not None:
                return False
        elif isinstance(type, (VectorType, MatrixType)):
            if index.bits >= type.count:
                return False
        elif isinstance(type, RawType) and index.bits + _bytes(access) > type.length:
            return False
        type = element_type(type, index)
    return True
