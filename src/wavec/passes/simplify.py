"""One forward walk that applies the rules of several passes at once.

Each op is simplified once, after its operands and before its uses, so one rule feeds the next
without another walk. The passes of those names are this walk with only their own part on.
Constants are always folded.
"""

from __future__ import annotations

from typing import Final

from wavec.analysis.aliasing import is_in_bounds
from wavec.analysis.effects import effects_of
from wavec.analysis.lane_sets import LaneSets
from wavec.ir import ops
from wavec.ir.access import scalar_address
from wavec.ir.editing import apply_replacements, replace, update_operands
from wavec.ir.folding import fold
from wavec.ir.layout import RawType
from wavec.ir.module import CONSTANT, Module, Variable
from wavec.ir.nodes import Construct, Function, Jump, Op, Region, SpecExpression, Value, same_value
from wavec.ir.types import VOID
from wavec.passes import simplifycfg as cfg
from wavec.passes.gvn import ValueTable
from wavec.passes.instcombine import combine, settle_undefined
from wavec.passes.load_forwarding import Memory
from wavec.passes.loop_unroll import planned_iterations, unroll
from wavec.passes.rewriter import Rewriter
from wavec.support.limits import MAX_OPS, MAX_REGION_DEPTH

# The parts of the walk.
COMBINE: Final = 1
NUMBER: Final = 2
FORWARD: Final = 4
PRUNE: Final = 8  # the half of simplifycfg that only removes
RESHAPE: Final = 16  # and the half that moves code
UNROLL: Final = 32  # needs PRUNE
LANES: Final = 64  # analyse lane sets first, so that NUMBER can merge convergent ops
ALL: Final = COMBINE | NUMBER | FORWARD | PRUNE | RESHAPE | UNROLL

# What the walk saw, which tells a pipeline the passes that are worth running.
SAW_LOOP: Final = 1
SAW_BRANCH: Final = 2
SAW_FLAG: Final = 4
SAW_OVERWRITE: Final = 8
SAW_CONVERGENT_TWINS: Final = 16
SAW_MORE_TO_DO: Final = 32

NO_GROWTH: Final = -1  # unroll only what must be


class Simplifier(Rewriter):
    def __init__(self, module: Module, parts: int, growth: int = NO_GROWTH) -> None:
        super().__init__()
        self.module = module
        self.parts = parts
        self.growth = growth
        self.seen = 0
        self.depth = 0
        self.table = ValueTable()
        self.memory = Memory(module, self.table, self)

    def run(self) -> int:
        """Simplify every function, and say what was seen."""
        for function in self.module.functions:
            if not function.is_declaration():
                self.function(function)
        if self.table.wants_lanes:
            self.seen |= SAW_CONVERGENT_TWINS
        return self.seen | (SAW_OVERWRITE if self.memory.saw_overwrite else 0)

    def function(self, function: Function) -> None:
        self.table.lanes = LaneSets(function) if self.parts & LANES else None
        self.exits[function.body] = []
        self.table.clear()
        self.region(function.body.regions[0])

    def region(self, region: Region) -> None:
        """Whatever follows a construct that is no longer exited is dropped, all of it."""
        out: list[Op] = []
        self.depth += 1
        for op in region.ops:
            if isinstance(op, Construct):
                if not self.construct(op, out):
                    break
            elif isinstance(op, Jump):
                self.jump(op, out)
            else:
                self.add(op, out)
        self.depth -= 1
        region.ops = out

    def add(self, op: Op, out: list[Op]) -> None:
        update_operands(op)
        if self.table.facts:
            self.table.apply_facts(op)
        flags = op.info.flags
        if op.info.evaluate is not None:
            value = self.arithmetic(op, out)
            if value is not None:
                replace(op, value)
                return
        values: list[Value] | None = None
        if flags & ops.SIDE_EFFECTS:
            if flags & (ops.WRITES | ops.ORDERS) and self.parts & FORWARD:
                self.memory.write(op)
        elif flags & ops.READS:
            values = _constant_load(op)
            if values is None and self.parts & FORWARD:
                values = self.memory.read(op)
        elif self.parts & NUMBER:
            earlier = self.table.number(op)
            values = None if earlier is None else earlier.values()
        if values is None:
            self.place(op, out)
        elif op.type is not VOID:
            replace(op, values[0])
        else:
            for index, result in enumerate(op.results):
                replace(result, values[index])

    def arithmetic(self, op: Op, out: list[Op]) -> Value | None:
        if not self.parts & COMBINE:
            return fold(op.info, op.type, op.args)
        value = settle_undefined(op)
        if value is None:
            value = fold(op.info, op.type, op.args)
        return combine(op, self, out) if value is None else value

    def jump(self, jump: Jump, out: list[Op]) -> None:
        update_operands(jump)
        for index, value in enumerate(jump.args):
            if cfg.is_flag(value):
                self.seen |= SAW_FLAG
            elif jump.info is ops.CONTINUE:
                known = self.table.facts.get(value)
                if known is not None and same_value(known, jump.target.args[index]):
                    jump.args[index] = known
        self.jumps_like(jump).append(jump)
        self.place(jump, out)

    def construct(self, construct: Construct, out: list[Op]) -> bool:
        """Place what is left of a construct. Returns whether control goes on after it."""
        update_operands(construct)
        if construct.info is ops.LOOP:
            self.prepare_loop(construct)
        elif construct.args and self.parts & PRUNE:
            self.table.apply_facts(construct)
            cfg.decide_branch(construct)
        self.stamp(construct)
        exits: list[Jump] = []
        self.exits[construct] = exits
        last = self.arms(construct)
        if construct.info is ops.LOOP:
            self.finish_loop(construct)
        part = PRUNE if construct.info is ops.BLOCK else RESHAPE if construct.info is ops.IF else 0
        lifted = self.parts & part != 0 and cfg.lift_only_way_out(construct, last, self, out)
        self.table.close_scope(keep=lifted)
        if not lifted:
            self.finish(construct, out)
        elif construct.info is ops.IF:
            self.seen |= SAW_BRANCH
        return bool(exits)

    def arms(self, construct: Construct) -> int:
        """Walk the regions. The scope of the last, whose index is returned, is left open: it is
        the one most likely to be the only way out."""
        order = list(range(len(construct.regions)))
        if construct.info is ops.IF:
            end = construct.regions[1].ops[-1]
            if not (isinstance(end, Jump) and end.target is construct):
                order.reverse()
        for arm in order:
            self.table.open_scope()
            if self.parts & NUMBER:
                self.table.enter_arm(construct, arm)
            region = construct.regions[arm]
            self.region(region)
            if self.parts & RESHAPE:
                self.merge_guards(region.ops)
            if arm != order[-1]:
                self.table.close_scope()
        return order[-1]

    def merge_guards(self, out: list[Op]) -> None:
        index = cfg.last_guard(out, self)
        while index >= 0:
            # What was learnt after the guard does not hold for the code that is merged.
            self.table.close_scope()
            self.table.open_scope()
            cfg.merge_last_guard(index, self, out)
            index = cfg.last_guard(out, self)

    def finish(self, construct: Construct, out: list[Op]) -> None:
        exits = self.exits[construct]
        if self.parts & PRUNE:
            if exits:
                cfg.drop_agreed_results(construct, self)
            elif construct.info is ops.BLOCK:
                out += construct.regions[0].ops
                return
        if self.parts & RESHAPE:
            if construct.info is ops.BLOCK:
                cfg.absorb_branch(construct, self, out)
            if construct.info is ops.IF and cfg.convert_to_selects(construct, self, out):
                return
        self.seen |= SAW_LOOP if construct.info is ops.LOOP else SAW_BRANCH
        out.append(construct)

    def prepare_loop(self, loop: Construct) -> None:
        self.continues[loop] = []
        if any(cfg.is_flag(value) for value in loop.args):
            self.seen |= SAW_FLAG
        effects = effects_of(loop)
        if self.parts & PRUNE:
            cfg.drop_steady_params(loop, effects.jumps_to(loop, ops.CONTINUE))
        if self.parts & UNROLL and self.depth < MAX_REGION_DEPTH // 2:
            iterations = planned_iterations(loop, effects, self.growth, MAX_OPS // 8 - self.clock)
            if iterations:
                unroll(loop, effects, iterations)
                return
        for write in effects.writes:
            update_operands(write)
            self.memory.expect(write)

    def finish_loop(self, loop: Construct) -> None:
        if self.parts & PRUNE:
            continues = self.continues[loop]
            if cfg.drop_steady_params(loop, continues):
                apply_replacements(loop)
                self.seen |= SAW_MORE_TO_DO
            if not continues:
                cfg.make_block(loop)


def _constant_load(op: Op) -> list[Value] | None:
    table = op.args[0]
    if not (isinstance(table, Variable) and table.space == CONSTANT):
        return None
    if isinstance(table.content, RawType) or not is_in_bounds(op):
        return None
    start = scalar_address(op).offset
    values = table.initializer[start : start + len(op.results)]
    return None if any(isinstance(value, SpecExpression) for value in values) else values
