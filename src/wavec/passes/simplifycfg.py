"""simplifycfg: removes constructs that do nothing, and turns small branches into selects.

Legality: each op that is left must be reached by the same lanes as before, together, unless it
is speculatable. So a join goes only when one jump leads to it, or when no code lies between it
and the next. A branch that constants decide goes whole, with all that only it reached.
"""

from __future__ import annotations

from typing import Final

from wavec.analysis.effects import is_speculatable
from wavec.ir import ops
from wavec.ir.editing import replace, resolve
from wavec.ir.folding import chosen_arm
from wavec.ir.nodes import (
    DONT_FLATTEN,
    FLATTEN,
    NO_HINT,
    TRUE,
    Const,
    Construct,
    Jump,
    Op,
    Result,
    Undef,
    Value,
    same_value,
    word,
)
from wavec.ir.types import BOOL
from wavec.passes.rewriter import Rewriter

SPECULATION_BUDGET: Final = 8  # for both arms together
_COST_OF_INEXACT: Final = 3  # divisions and transcendental functions


def make_block(construct: Construct) -> None:
    """Turn a construct that has one region left, and no parameters, into a block."""
    construct.info = ops.BLOCK
    construct.args = []
    construct.cases = []
    construct.hint = NO_HINT
    construct.imm = 0


def decide_branch(branch: Construct) -> None:
    """Keep only the arm that a constant selects, and take a `not` off a condition."""
    selector = branch.args[0]
    if isinstance(selector, (Const, Undef)) or len(branch.regions) == 1:
        known = selector if isinstance(selector, Const) else word(0)
        branch.regions = [branch.regions[chosen_arm(branch, known)]]
        make_block(branch)
    elif isinstance(selector, Op) and selector.info is ops.XOR and selector.args[1] is TRUE:
        branch.args[0] = selector.args[0]
        branch.regions.reverse()


def remove_replaced(merged: list[Result], rows: list[list[Value]]) -> list[Result]:
    """Drop each replaced result or parameter, with its operand in each row."""
    for row in rows:
        row[:] = [value for index, value in enumerate(row) if merged[index].replacement is None]
    return [result for result in merged if result.replacement is None]


def drop_steady_params(loop: Construct, continues: list[Jump]) -> bool:
    """Replace each parameter that no iteration changes by its first value."""
    dropped = False
    for index, param in enumerate(loop.params):
        first = loop.args[index]
        steady = True
        for jump in continues:
            value = resolve(jump.args[index])
            steady = steady and (value is param or same_value(value, first))
        if steady:
            replace(param, first)
            dropped = True
    if dropped:
        loop.params = remove_replaced(loop.params, [loop.args, *[j.args for j in continues]])
    return dropped


def drop_agreed_results(construct: Construct, rewriter: Rewriter) -> None:
    """Replace each result for which all exits give one value from outside."""
    exits = rewriter.exits[construct]
    dropped = False
    for index, result in enumerate(construct.results):
        agreed: Value | None = exits[0].args[index]
        for jump in exits:
            value = jump.args[index]
            if isinstance(agreed, Undef):
                agreed = value
            elif agreed is not None and not isinstance(value, Undef):
                agreed = agreed if same_value(value, agreed) else None
        if agreed is not None and rewriter.is_outside(agreed, construct):
            replace(result, agreed)
            dropped = True
    if dropped:
        construct.results = remove_replaced(construct.results, [jump.args for jump in exits])


def lift_only_way_out(construct: Construct, arm: int, rewriter: Rewriter, out: list[Op]) -> bool:
    """If the one exit of a block or an `if` ends this arm, place the arm's code after it."""
    exits = rewriter.exits[construct]
    body = construct.regions[arm].ops
    if len(exits) != 1 or exits[0] is not body[-1]:
        return False
    for index, result in enumerate(construct.results):
        replace(result, exits[0].args[index])
    if construct.info is ops.IF:
        construct.results = []
        exits[0].args = []
        construct.regions[arm].ops = [exits[0]]
        out.append(construct)
    out += body[:-1]
    return True


def _guarded_arm(op: Op, rewriter: Rewriter) -> int:
    """The arm that leaves, if the op is a guard: an `if` whose other arm is its one bare exit."""
    if isinstance(op, Construct) and op.info is ops.IF and not op.results:
        exits = rewriter.exits[op]
        for arm in range(2):
            if len(exits) == 1 and op.regions[arm].ops[0] is exits[0]:
                return 1 - arm
    return -1


def absorb_branch(block: Construct, rewriter: Rewriter, out: list[Op]) -> None:
    """Turn `block { a; if c { b; exit }; d }` into `a; if c { b } else { d }`.

    Likewise a block that ends with the construct that holds its exits becomes that construct.
    """
    body = block.regions[0].ops
    first_exit = rewriter.positions[rewriter.exits[block][0]]
    index = len(body) - 1
    while not (isinstance(body[index], Construct) and rewriter.positions[body[index]] < first_exit):
        index -= 1
    inner = body[index]
    assert isinstance(inner, Construct)
    leaving = _guarded_arm(inner, rewriter)
    if leaving >= 0:
        inner.regions[1 - leaving].ops = body[index + 1 :]
    elif index < len(body) - 1:
        return
    out += body[:index]
    block.info, block.args, block.regions = inner.info, inner.args, inner.regions
    block.params, block.cases, block.location = inner.params, inner.cases, inner.location
    block.hint, block.imm = inner.hint, inner.imm
    for param in block.params:
        param.op = block
    for jump in rewriter.continues.get(inner, []):
        jump.target = block
    rewriter.positions[block] = rewriter.positions[inner]


def _is_cheap(branch: Construct, first: list[Op], second: list[Op]) -> bool:
    """Whether the code before the jumps that end two paths may as well always run."""
    if branch.hint == DONT_FLATTEN and len(first) + len(second) > 2:
        return False
    cost = 0
    for path in (first, second):
        for index in range(len(path) - 1):
            op = path[index]
            cost += _COST_OF_INEXACT if op.info.flags & ops.INEXACT else 1
            if not is_speculatable(op) or (cost > SPECULATION_BUDGET and branch.hint != FLATTEN):
                return False
    return True


def _merge_paths(
    branch: Construct, then: list[Op], otherwise: list[Op], rewriter: Rewriter, out: list[Op]
) -> None:
    """Run both paths, and leave the selects of their jumps' operands in the second jump."""
    for op in then[:-1] + otherwise[:-1]:
        rewriter.add(op, out)
    merged = otherwise[-1].args
    for index, value in enumerate(then[-1].args):
        choices = [branch.args[0], value, merged[index]]
        merged[index] = rewriter.build(ops.SELECT, value.type, choices, branch, out)


def _go_together(first: Op, second: Op) -> bool:
    if not (isinstance(first, Jump) and isinstance(second, Jump)):
        return False
    return first.target is second.target and first.info is second.info


def convert_to_selects(branch: Construct, rewriter: Rewriter, out: list[Op]) -> bool:
    """Place the code of a small `if` without the `if`. If both arms leave, that ends `out`."""
    then, otherwise = branch.regions[0].ops, branch.regions[1].ops
    dropped, kept = then[-1], otherwise[-1]
    if not _go_together(dropped, kept) or not _is_cheap(branch, then, otherwise):
        return False
    assert isinstance(dropped, Jump) and isinstance(kept, Jump)
    _merge_paths(branch, then, otherwise, rewriter, out)
    if kept.target is branch:
        for index, result in enumerate(branch.results):
            replace(result, kept.args[index])
    else:
        rewriter.jumps_like(dropped).remove(dropped)
        rewriter.place(kept, out)
    return True


def last_guard(out: list[Op], rewriter: Rewriter) -> int:
    """Where a finished region has a guard that jumps where the region's end does, and there is
    little to skip; or -1."""
    index = len(out) - 2
    while index >= 0 and not isinstance(out[index], Construct):
        index -= 1
    if index < 0 or len(out) - index > SPECULATION_BUDGET + 2:
        return -1
    guard = out[index]
    leaving = _guarded_arm(guard, rewriter)
    if leaving < 0:
        return -1
    assert isinstance(guard, Construct)
    path = guard.regions[leaving].ops
    fits = _go_together(path[-1], out[-1]) and _is_cheap(guard, path, out[index + 1 :])
    return index if fits else -1


def merge_last_guard(index: int, rewriter: Rewriter, out: list[Op]) -> None:
    """Turn `if c { a; jump }; b; jump` into `a; b; jump`, with selects."""
    guard = out[index]
    assert isinstance(guard, Construct)
    guard.regions[1 - _guarded_arm(guard, rewriter)].ops = out[index + 1 :]
    del out[index:]
    convert_to_selects(guard, rewriter, out)


def is_flag(value: Value) -> bool:
    """Whether a jump's operand looks like a note of the way that control came."""
    return value.type is BOOL and isinstance(value, Const)
