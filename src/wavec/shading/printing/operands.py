"""An op's operands in the groups that are printed as one scalar or vector each."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.access import path_operands
from wavec.ir.images import image_operands
from wavec.ir.nodes import Construct, Op, Result, Value
from wavec.ir.types import REF

INTERPOLATIONS: Final = (ops.INTERPOLATE_CENTROID, ops.INTERPOLATE_SAMPLE, ops.INTERPOLATE_OFFSET)


class Bundle(Op):
    """One scalar operation on each component. `args` has one operand's components after another."""


def is_image_access(op: Op) -> bool:
    return op.info.signature.startswith("image")


def wants_status(op: Op) -> bool:
    return is_image_access(op) and image_operands(op).wants_status


def four_channels(texel: list[Value]) -> list[Value]:
    """For a language that stores four, whatever the image has."""
    return texel + [texel[-1]] * (4 - len(texel))


def operand_packs(op: Op) -> list[list[Value]]:
    """A handle is written out at each access, so its index stands in for it."""
    args, info = op.args, op.info
    if isinstance(op, Bundle) or info is ops.DOT:
        width = len(op.results) or len(args) // 2
        return [args[start : start + width] for start in range(0, len(args), width)]
    if not args or args[0].type is not REF:
        return [[arg] for arg in args]
    if info is ops.HANDLE:
        return []
    if is_image_access(op):
        packs = [[args[0]], *[part for part in image_operands(op).parts() if part]]
    elif info is ops.STORE:
        packs = [*[[arg] for arg in args[: 1 + op.imm]], path_operands(op)]
    else:
        packs = [[arg] for arg in args]
    for pack in packs:
        first = pack[0]
        if isinstance(first, Op) and first.info is ops.HANDLE:
            pack[0] = first.args[1]
    return packs


def source_of(value: Value) -> Value:
    """The op whose vector the value is a component of, or else the value itself."""
    if not isinstance(value, Result) or isinstance(value.op, Construct):
        return value
    op = value.op
    return value if value is op.results[-1] and wants_status(op) else op


def runs_of(pack: list[Value]) -> list[list[Value]]:
    """Split a pack into swizzles of one vector and lone scalars. A splat is one run."""
    if len(pack) == 1 or all(value is pack[0] for value in pack):
        return [pack]
    runs: list[list[Value]] = []
    previous: Value | None = None
    for value in pack:
        source = source_of(value)
        if source is previous and source is not value:
            runs[-1].append(value)
        else:
            runs.append([value])
        previous = source
    return runs


def printed_sources(op: Op) -> list[Value]:
    """What the op's text mentions, once for each mention."""
    return [source_of(run[0]) for pack in operand_packs(op) for run in runs_of(pack)]
