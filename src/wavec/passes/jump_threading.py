"""jump-threading: sends a jump straight on, where its operands decide the branch that follows.

This takes the "done" flag out of a loop. The code that set the flag then leads only out of the
loop, so it is moved after it, and runs once instead of in each iteration that a lane leaves.

Legality: a threaded lane skips joins. So there may be no convergent op, atomic or fence in the
code that is copied, nor in the constructs whose joins are skipped, unless all their lanes go the
same way. Without that rule, the wave operations of a waterfall loop end up after the loop.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from wavec.analysis.aliasing import is_volatile
from wavec.analysis.effects import flags_of
from wavec.analysis.uniformity import Uniformity
from wavec.ir import ops
from wavec.ir.access import variable_of
from wavec.ir.editing import Cloner, apply_replacements, replace, truncate_dead_tails, walk
from wavec.ir.folding import chosen_arm, fold
from wavec.ir.module import GROUP, Module
from wavec.ir.nodes import FALSE, TRUE, Const, Construct, Function, Jump, Op, Region, Value
from wavec.ir.types import REF
from wavec.passes.simplifycfg import is_flag

_MOST_COPIES: Final = 4
_MOST_STEPS: Final = 24


class Thread:
    """The way from a jump to the first jump after a branch that it decides.

    If `flag` is not -1, it is the way of the lanes in which that operand of a `continue` has
    changed from the constant with which the loop began.
    """

    def __init__(self, region: Region, start: Jump, flag: int = -1) -> None:
        self.region = region  # which `start` ends
        self.flag = flag
        self.jumps = [start]
        self.copies: list[Op] = []  # take the place of `start`
        self.skipped = start.target  # the outermost construct whose join is skipped

    def first_operands(self) -> list[Value]:
        args = list(self.jumps[0].args)
        if self.flag >= 0:
            args[self.flag] = FALSE if self.jumps[0].target.args[self.flag] is TRUE else TRUE
        return args

    def install(self) -> None:
        start, outer = self.jumps[0], self.region.ops
        if self.flag < 0:
            outer[-1:] = self.copies
            return
        first = start.target.args[self.flag]
        test = Construct(ops.IF, [start.args[self.flag]], start.location)
        self.region, other = Region(), Region()
        self.region.ops = list(self.copies)
        other.ops = [Jump(ops.EXIT, test, [], start.location)]
        test.regions = [other, self.region] if first is TRUE else [self.region, other]
        start.args[self.flag] = first
        outer.insert(-1, test)


def _needs_company(op: Op) -> bool:
    """Writes that other lanes may be watching count: a lane that holds a lock must not be made
    to wait for those that want it."""
    flags = flags_of(op)
    if op.info is ops.CALL:
        return bool(flags & ops.CONVERGENT)
    if flags & ops.WRITES:
        return bool(flags & ops.READS) or is_volatile(op) or variable_of(op.args[0]).space == GROUP
    return bool(flags & (ops.CONVERGENT | ops.ORDERS | ops.DEMOTES))


class Legality:
    def __init__(self, function: Function) -> None:
        self._function = function
        self._uniformity: Uniformity | None = None
        self._sensitive: dict[Construct, bool] = {}

    def allows(self, thread: Thread) -> bool:
        skipped = thread.skipped
        if skipped not in self._sensitive:
            self._sensitive[skipped] = any(_needs_company(op) for op in walk(skipped))
        if not self._sensitive[skipped] and not any(_needs_company(op) for op in thread.copies):
            return True
        if self._uniformity is None:
            self._uniformity = Uniformity(self._function)
        uniformity = self._uniformity
        return not any(uniformity.is_partial(jump) for jump in thread.jumps)


def may_thread(thread: Thread, legality: Legality) -> bool:
    return legality.allows(thread)


def jump_threading(module: Module, rule: Callable[[Thread, Legality], bool] = may_thread) -> bool:
    """Returns whether anything changed."""
    changed = False
    for function in module.functions:
        finder = _Finder(function)
        legality = Legality(function)
        threads = [thread for thread in finder.threads() if rule(thread, legality)]
        if threads:
            for thread in threads:
                thread.install()
            truncate_dead_tails(function.body)
            exits = {t.jumps[-1].target: t for t in threads if t.jumps[-1].info is ops.EXIT}
            for thread in exits.values():
                _move_out_of_loop(thread, finder)
            apply_replacements(function.body)
            changed = True
    return changed


class _Finder:
    def __init__(self, function: Function) -> None:
        self.places: dict[Construct, tuple[Region, int]] = {}
        self.starts: list[tuple[Region, Jump]] = []
        self.survey(function.body)

    def survey(self, construct: Construct) -> None:
        for region in construct.regions:
            for index, op in enumerate(region.ops):
                if isinstance(op, Construct):
                    self.places[op] = (region, index)
                    self.survey(op)
                elif isinstance(op, Jump) and op.args:
                    self.starts.append((region, op))

    def threads(self) -> list[Thread]:
        found: list[Thread] = []
        for region, jump in self.starts:
            flags = [-1] if any(isinstance(arg, Const) for arg in jump.args) else []
            for flag in flags + _changed_flags(jump):
                thread = Thread(region, jump, flag)
                if self.follow(thread):
                    found.append(thread)
                    break
        return found

    def follow(self, thread: Thread) -> bool:
        """Run on from the thread's start, copying what does not fold."""
        cloner = Cloner()
        entered: set[Construct] = set()
        decided = went_round = False
        chosen: list[Op] = []  # the last arm that was decided
        body: list[Op] = [thread.jumps[0]]
        index = 0
        for step in range(_MOST_STEPS):
            op = body[index]
            index += 1
            args = [cloner.value(arg) for arg in op.args] if step else thread.first_operands()
            if isinstance(op, Jump):
                target, is_exit = op.target, op.info is ops.EXIT
                thread.jumps.append(op)
                if (went_round and not is_exit) or not (decided or target in self.places):
                    break
                if target not in entered:
                    if decided:
                        thread.copies.append(Jump(op.info, target, args, op.location))
                        ends_loop = is_exit and target.info is ops.LOOP
                        return ends_loop or (body is chosen and not went_round)
                    thread.skipped = target
                for position, value in enumerate(target.results if is_exit else target.params):
                    cloner.values[value] = args[position]
                if is_exit:
                    region, index = self.places[target]
                    body, index = region.ops, index + 1
                else:
                    body, index, went_round = target.regions[0].ops, 0, True
            elif isinstance(op, Construct) and op.info is not ops.LOOP:
                arm = 0
                if args:
                    selector = args[0]
                    if not isinstance(selector, Const):
                        break
                    arm, decided = chosen_arm(op, selector), True
                    chosen = op.regions[arm].ops
                entered.add(op)
                body, index = op.regions[arm].ops, 0
            elif op.info.flags & ops.CONTROL or not _copy(op, args, cloner, thread.copies):
                break
        return False


def _changed_flags(jump: Jump) -> list[int]:
    """The operands of a `continue` that compute a boolean which began as a constant."""
    loop = jump.target
    return [
        index
        for index, arg in enumerate(jump.args if jump.info is ops.CONTINUE else [])
        if is_flag(loop.args[index]) and isinstance(arg, Op)
    ]


def _copy(op: Op, args: list[Value], cloner: Cloner, copies: list[Op]) -> bool:
    known = fold(op.info, op.type, args)
    if known is None:
        copies.append(cloner.op(op))
    else:
        cloner.values[op] = known
    return len(copies) <= _MOST_COPIES


def _move_out_of_loop(thread: Thread, finder: _Finder) -> None:
    """If the thread is now its loop's only exit, move the code before it to after the loop."""
    jump, region = thread.copies[-1], thread.region
    assert isinstance(jump, Jump)
    loop = jump.target
    if loop.info is not ops.LOOP or region is loop.regions[0]:
        return
    apply_replacements(loop)
    inside = walk(loop)
    exits = [op for op in inside if isinstance(op, Jump) and op.target is loop]
    outer = finder.places[loop][0].ops
    if [op for op in exits if op.info is ops.EXIT] != [jump] or loop not in outer:
        return
    moved: list[Op] = []
    for op in region.ops[:-1]:
        moved += [op, *walk(op)] if isinstance(op, Construct) else [op]
    leaving = set(moved)
    if not moved or any(isinstance(op, Jump) and op.target not in leaving for op in moved):
        return
    staying = {value for op in [loop, *inside] if op not in leaving for value in _defined_by(op)}
    needed = list({arg: None for op in [*moved, jump] for arg in op.args if arg in staying})
    if any(value.type is REF for value in needed):
        return
    results, loop.results = loop.results, []
    carried: dict[Value, Value] = {v: loop.add_result(v.type, v.name) for v in needed}
    for op in moved:
        op.args = [carried.get(arg, arg) for arg in op.args]
    for index, result in enumerate(results):
        replace(result, carried.get(jump.args[index], jump.args[index]))
    jump.args = needed
    after = outer.index(loop) + 1
    outer[after:after] = region.ops[:-1]
    region.ops = [jump]


def _defined_by(op: Op) -> list[Value]:
    return [*op.values(), *op.params] if isinstance(op, Construct) else op.values()
