"""Thread ids, wave operations and barriers, as `llvm.amdgcn.*` intrinsics."""

from __future__ import annotations

from typing import Final

from wavec.analysis.uniformity import Uniformity
from wavec.cfg.flatten import flatten
from wavec.cfg.guards import find_guards
from wavec.ir import ops
from wavec.ir.access import path_indices
from wavec.ir.editing import walk
from wavec.ir.folding import specialized
from wavec.ir.module import INPUT, Module, Variable
from wavec.ir.nodes import Const, Function, Op
from wavec.ir.types import I32
from wavec.llvm import model
from wavec.llvm.intrinsics import COMBINERS
from wavec.llvm.model import Instruction
from wavec.llvm.writing.current import EXPANSIONS, CurrentWriter
from wavec.llvm.writing.instructions import TYPES
from wavec.passes import expand_waves
from wavec.passes.expand_ops import ExpansionTable, always, expand_ops, quad_vote, wave_match
from wavec.support.diagnostics import error_at

# LLVM 22 folds a reduction of a constant to that constant, which is wrong for a sum or an xor.
_REDUCTION_NAMES: Final = {
    combiner: name for name, combiner in COMBINERS.items() if name not in ("add", "xor")
}
_LANE_READS: Final = (ops.WAVE_READ_FIRST, ops.WAVE_READ_LANE, ops.QUAD_READ_LANE)
_SYNCHRONIZERS: Final = (ops.FENCE, ops.BARRIER, ops.WAVE_BARRIER)


def _has_no_intrinsic(reduction: Op) -> bool:
    return reduction.type is not I32 or reduction.info.combiner not in _REDUCTION_NAMES


def _wave_expansions(function: Function, uniformity: Uniformity) -> ExpansionTable:
    table: ExpansionTable = {
        ops.WAVE_REDUCE: (_has_no_intrinsic, expand_waves.lane_by_lane),
        ops.WAVE_MATCH: (always, wave_match),
    }
    for expansion, infos in (
        (quad_vote, [ops.QUAD_ANY, ops.QUAD_ALL]),
        (expand_waves.derivative, [ops.DDX_COARSE, ops.DDY_COARSE, ops.DDX_FINE, ops.DDY_FINE]),
        (expand_waves.by_ballot, [ops.WAVE_IS_FIRST, ops.WAVE_ANY, ops.WAVE_ALL]),
        (expand_waves.by_ballot, [ops.WAVE_ALL_EQUAL, ops.WAVE_COUNT_BITS]),
        (expand_waves.by_ballot, [ops.WAVE_PREFIX_COUNT_BITS]),
        (expand_waves.lane_by_lane, [ops.WAVE_PREFIX, ops.WAVE_INCLUSIVE, ops.WAVE_CLUSTER]),
        (expand_waves.lane_by_lane, [ops.WAVE_MULTI_PREFIX]),
    ):
        for info in infos:
            table[info] = (always, expansion)
    # `readlane` takes one lane for the whole wave.
    reads = [op for op in walk(function.body) if op.info is ops.WAVE_READ_LANE]
    differing = {op for op in reads if uniformity.is_divergent(op.args[1])}
    table[ops.WAVE_READ_LANE] = (lambda op: op in differing, expand_waves.lane_by_lane)
    return table


class AmdgcnWriter(CurrentWriter):
    def __init__(self, target: model.Module, module: Module) -> None:
        super().__init__(target)
        self.module = module
        self.group_size = [specialized(extent, {}).bits for extent in module.group_size]
        self.group_counts: list[model.Value] = []
        self.device_scope = ""
        self.result = model.VOID

    def write_entry(self, function: model.Function, faithful: bool) -> None:
        """The parameters and `addresses` are defined already."""
        entry = self.module.entry
        self.result = function.value_type.inner()
        uniformity = Uniformity(entry)
        guards = {  # a loop that all lanes leave together needs none, nor do those of expansions
            way_out: [loop for loop in loops if uniformity.splits(loop)]
            for way_out, loops in find_guards(entry.body, every_exit=True).items()
        }
        self.unpinned_loops = {loop for loops in guards.values() for loop in loops}
        expand_ops(self.module, {**EXPANSIONS, **_wave_expansions(entry, uniformity)})
        self.write_body(flatten(entry, guards, faithful), function)

    def write_return(self, values: list[model.Value]) -> Instruction:
        packed = [] if self.result is model.VOID else [self.pack(self.result, values)]
        return super().write_return(packed)

    def write_special(self, op: Op) -> None:
        info = op.info
        first = op.args[0] if op.args else None
        if info is ops.LOAD and isinstance(first, Variable) and first.space == INPUT:
            self._write_input(op, first)
        elif info in _SYNCHRONIZERS:
            self._write_barrier(op)
        elif info is ops.LANE_INDEX:
            self.define(op, self._lane())
        elif info is ops.WAVE_SIZE:
            self.define(op, self._amdgcn("wavefrontsize", []))
        elif info is ops.IS_HELPER:
            self.define(op, self.target.zero(model.I1))
        elif info is ops.WAVE_BALLOT:
            lanes = self.intrinsic("amdgcn.ballot.i64", model.I64, [self.value(op.args[0])])
            words = [*self._words(lanes), self.target.i32(0), self.target.i32(0)]
            for index, result in enumerate(op.results):
                self.define(result, words[index])
        elif info.family is ops.WAVE_REDUCE and info.combiner is not None:
            name = f"wave.reduce.{_REDUCTION_NAMES[info.combiner]}.i32"
            self.define(op, self._amdgcn(name, [self.value(op.args[0]), self.target.i32(0)]))
        elif info in _LANE_READS or info in ops.QUAD_SWAP_MASKS:
            self._write_lane_read(op)
        else:
            super().write_special(op)

    def _amdgcn(self, name: str, args: list[model.Value]) -> model.Value:
        return self.intrinsic(f"amdgcn.{name}", model.I32, args)

    def _lane(self) -> model.Value:
        everyone = self.target.i32(-1)
        low = self._amdgcn("mbcnt.lo", [everyone, self.target.i32(0)])
        return self._amdgcn("mbcnt.hi", [everyone, low])

    def _words(self, value: model.Value) -> list[model.Value]:
        bits = self.cast("bitcast", value, self.target.integer_type(value.type.size))
        words = [self.resize(bits, model.I32)]
        if bits.type is model.I64:
            words.append(self.resize(self.binary_bits("lshr", bits, 32), model.I32))
        return words

    def _write_lane_read(self, op: Op) -> None:
        info = op.info
        words = self._words(self.value(op.args[0]))
        if info is ops.WAVE_READ_FIRST:
            words = [self._amdgcn("readfirstlane.i32", [word]) for word in words]
        elif info is ops.WAVE_READ_LANE:
            words = [self._amdgcn("readlane.i32", [word, self.value(op.args[1])]) for word in words]
        elif self.module.quad_grid:
            raise error_at(op.location, "quads of 2x2 threads are not supported in this format")
        else:
            if info is ops.QUAD_READ_LANE:
                corner = self.binary_bits("and", self._lane(), -4)
                lane = self.binary("or", corner, self.value(op.args[1]))
            else:
                lane = self.binary_bits("xor", self._lane(), ops.QUAD_SWAP_MASKS[info])
            address = self.binary_bits("shl", lane, 2)
            words = [self._amdgcn("ds.bpermute", [address, word]) for word in words]
        bits = self.resize(words[0], self.target.integer_type(op.type.bits))
        if len(words) > 1:
            high = self.binary_bits("shl", self.resize(words[1], model.I64), 32)
            bits = self.binary("or", bits, high)
        self.define(op, self.cast("bitcast", bits, TYPES[op.type]))

    def _write_barrier(self, op: Op) -> None:
        if op.info is ops.FENCE:
            self._fence(op, "seq_cst")
            return
        self._fence(op, "release")
        name = "s.barrier" if op.info is ops.BARRIER else "wave.barrier"
        self.intrinsic(f"amdgcn.{name}", model.VOID, [])
        self._fence(op, "acquire")

    def _fence(self, op: Op, ordering: str) -> None:
        if op.imm:
            detail = self.emit(Instruction("fence", model.VOID, [])).own_detail()
            detail.orderings = (ordering,)
            detail.sync_scope = self.device_scope if op.imm & ops.DEVICE_MEMORY else "workgroup"

    def _write_input(self, load: Op, variable: Variable) -> None:
        builtin = "" if variable.varying is None else variable.varying.builtin
        indices = path_indices(load)
        if not indices:
            for axis, result in enumerate(load.results):
                self.define(result, self._builtin(load, builtin, axis))
            return
        index = indices[0]
        value = self._builtin(load, builtin, min(index.bits, 2) if isinstance(index, Const) else 0)
        if not isinstance(index, Const):
            for axis in (1, 2):
                chosen = self.compare("eq", self.value(index), self.target.i32(axis))
                value = self.select(chosen, self._builtin(load, builtin, axis), value)
        self.define(load.results[0], value)

    def _builtin(self, load: Op, name: str, axis: int) -> model.Value:
        if name == "local_id" or name == "group_id":
            family = "workitem" if name == "local_id" else "workgroup"
            return self._amdgcn(f"{family}.id.{'xyz'[axis]}", [])
        if name == "group_count":
            return self.group_counts[axis]
        if name == "thread_id":
            start = self.binary_bits(
                "mul", self._builtin(load, "group_id", axis), self.group_size[axis]
            )
            return self.binary("add", start, self._builtin(load, "local_id", axis))
        if name == "local_index":
            index = self._builtin(load, "local_id", 0)
            threads = self.group_size[0]
            for outer in (1, 2):
                if self.group_size[outer] > 1:
                    before = self.binary_bits(
                        "mul", self._builtin(load, "local_id", outer), threads
                    )
                    index = self.binary("add", index, before)
                    threads *= self.group_size[outer]
            return index
        if name != "wave_index" and name != "wave_count":
            raise error_at(load.location, f"the input '{name}' is not supported in this format")
        size = self._amdgcn("wavefrontsize", [])
        if name == "wave_index":
            return self.binary("udiv", self._builtin(load, "local_index", 0), size)
        last = self.target.i32(self.group_size[0] * self.group_size[1] * self.group_size[2] - 1)
        return self.binary_bits("add", self.binary("udiv", last, size), 1)
