"""Writes the entry point's body: constructs as merge blocks and phis, and each op in turn.

A block is a switch with only a default. A loop's continue construct holds nothing but phis and
the back edge, so no convergent code ever moves there.
"""

from __future__ import annotations

from typing import Final

from wavec.ir import nodes, ops
from wavec.ir.nodes import Construct, Jump, Op, Print, Region, Result, Undef
from wavec.ir.types import VOID
from wavec.spirv import enums as e
from wavec.spirv import opcodes as o
from wavec.spirv.vocabulary import INTERPOLATIONS
from wavec.spirv.writing import images, memory, waves
from wavec.spirv.writing.arithmetic import emit_arithmetic
from wavec.spirv.writing.assembler import V1_6, literal_words
from wavec.spirv.writing.emitter import Emitter
from wavec.support.diagnostics import error_at
from wavec.support.source import Location

_SELECTION_CONTROLS: Final = {
    nodes.FLATTEN: e.SelectionControlFlatten,
    nodes.DONT_FLATTEN: e.SelectionControlDontFlatten,
}
_LOOP_CONTROLS: Final = {
    nodes.UNROLL: e.LoopControlUnroll,
    nodes.DONT_UNROLL: e.LoopControlDontUnroll,
}
_DEBUG_PRINTF: Final = 1


class _Join:
    """A block that jumps lead to, with the values that each brings."""

    def __init__(self, label: int) -> None:
        self.label = label
        self.sources: list[int] = []
        self.values: list[list[int]] = []


class BodyWriter:
    def __init__(self, out: Emitter, interlocked: bool) -> None:
        self.out = out
        self.assembler = out.assembler
        self.interlocked = interlocked
        self.debug = out.assembler.options.debug_lines
        self.label = 0  # of the open block
        self.line: Location | None = None  # of its last OpLine
        self.merges: dict[Construct, _Join] = {}
        self.continues: dict[Construct, _Join] = {}

    def write(self, body: Construct) -> None:
        asm = self.assembler
        self._start(asm.new_id())
        asm.code.extend(self.out.interface.locals)
        if self.interlocked:
            asm.statement(o.BeginInvocationInterlockEXT, [])
        self._region(body.regions[0])

    def _start(self, label: int) -> None:
        self.assembler.statement(o.Label, [label])
        self.label = label
        self.line = None

    def _region(self, region: Region) -> None:
        asm = self.assembler
        for op in region.ops:
            asm.location = op.location
            if self.debug:
                self._mark_line(op.location)
            if op.info.flags & ops.CONTROL:
                self._control(op)
            elif op.type is VOID:
                _emit_statement(self.out, op)
            else:
                first_new_id = asm.bound
                result = self.out.ids[op] = _emit_value(self.out, op)
                if self.debug and result >= first_new_id:
                    asm.name(result, op.name)

    def _mark_line(self, location: Location | None) -> None:
        if location is not None and location is not self.line and location.line():
            asm = self.assembler
            asm.statement(o.Line, [asm.string(location.path()), location.line(), location.column()])
            self.line = location

    def _control(self, op: Op) -> None:
        asm = self.assembler
        if isinstance(op, Construct):
            merge = self.merges[op] = _Join(asm.new_id())
            if op.info is ops.IF:
                self._if(op, merge)
            elif op.info is ops.LOOP:
                self._loop(op, merge)
            else:
                self._switch(op, merge)
            self._start(merge.label)
            if not merge.sources:
                asm.statement(o.Unreachable, [])
                return
            for index, result in enumerate(op.results):
                self.out.ids[result] = self._joined(merge, index, result)
        elif not isinstance(op, Jump):
            ending = o.TerminateInvocation if asm.version >= V1_6 else o.Kill
            asm.statement(ending if op.info is ops.TERMINATE else o.Unreachable, [])
        elif op.target in self.merges:
            asm.statement(o.Branch, [self._arrive(op)])
        else:
            if self.interlocked:
                asm.statement(o.EndInvocationInterlockEXT, [])
            asm.statement(o.Return, [])

    def _arrive(self, jump: Jump) -> int:
        """Record a jump from the open block, and return the label to branch to."""
        join = self.merges[jump.target] if jump.info is ops.EXIT else self.continues[jump.target]
        join.sources.append(self.label)
        join.values.append(self.out.ids_of(jump.args))
        return join.label

    def _joined(self, join: _Join, index: int, value: Result) -> int:
        asm = self.assembler
        if len(join.sources) == 1:
            return join.values[0][index]
        operands = [asm.scalar(value.type), asm.new_id()]
        for position, source in enumerate(join.sources):
            operands.append(join.values[position][index])
            operands.append(source)
        asm.statement(o.Phi, operands)
        if self.debug:
            asm.name(operands[1], value.name)
        return operands[1]

    def _if(self, construct: Construct, merge: _Join) -> None:
        asm = self.assembler
        # One arm that only jumps needs no block. Two might branch to one label, which is invalid.
        bare: Region | None = None
        labels: list[int] = []
        for region in construct.regions:
            first = region.ops[0]
            if bare is None and isinstance(first, Jump) and first.target is construct:
                bare = region
                labels.append(self._arrive(first))
            else:
                labels.append(asm.new_id())
        condition = self.out.id(construct.args[0])
        asm.statement(o.SelectionMerge, [merge.label, _SELECTION_CONTROLS.get(construct.hint, 0)])
        asm.statement(o.BranchConditional, [condition, *labels])
        for index, region in enumerate(construct.regions):
            if region is not bare:
                self._start(labels[index])
                self._region(region)

    def _switch(self, construct: Construct, merge: _Join) -> None:
        asm = self.assembler
        selector = construct.args[0] if construct.args else nodes.word(0)
        labels = [asm.new_id() for _ in construct.regions]
        operands = [self.out.id(selector), labels[-1]]
        for index, cases in enumerate(construct.cases):
            for bits in cases:
                operands += literal_words(selector.type, bits)
                operands.append(labels[index])
        asm.statement(o.SelectionMerge, [merge.label, _SELECTION_CONTROLS.get(construct.hint, 0)])
        asm.statement(o.Switch, operands)
        for index, region in enumerate(construct.regions):
            self._start(labels[index])
            self._region(region)

    def _loop(self, construct: Construct, merge: _Join) -> None:
        asm, out = self.assembler, self.out
        header, body, before = asm.new_id(), asm.new_id(), self.label
        latch = self.continues[construct] = _Join(asm.new_id())
        initial = out.ids_of(construct.args)
        asm.statement(o.Branch, [header])
        self._start(header)
        holes: list[int] = []  # where each phi's value from the back edge goes
        for index, param in enumerate(construct.params):
            phi = asm.op(o.Phi, asm.scalar(param.type), [initial[index], before, 0, latch.label])
            holes.append(len(asm.code) - 2)
            out.ids[param] = phi
            if self.debug:
                asm.name(phi, param.name)
        asm.statement(
            o.LoopMerge, [merge.label, latch.label, _LOOP_CONTROLS.get(construct.hint, 0)]
        )
        asm.statement(o.Branch, [body])
        self._start(body)
        self._region(construct.regions[0])
        self._start(latch.label)
        for index, param in enumerate(construct.params):
            repeated = (
                self._joined(latch, index, param) if latch.sources else out.id(Undef(param.type))
            )
            asm.code[holes[index]] = repeated
        asm.statement(o.Branch, [header])


def _emit_value(out: Emitter, op: Op) -> int:
    info = op.info
    if info.evaluate is not None:
        return emit_arithmetic(out, op)
    if info is ops.HANDLE:
        return memory.emit_handle(out, op)
    if info.flags & ops.WRITES:
        return memory.emit_atomic(out, op)
    if info is ops.ARRAY_LENGTH:
        return memory.emit_array_length(out, op)
    if info is ops.IMAGE_LEVELS or info is ops.IMAGE_SAMPLES:
        return images.emit_image_count(out, op)
    if info is ops.LOAD_STATUS:
        raise error_at(op.location, "SPIR-V has no status for a load from a buffer")
    if info is ops.IS_RESIDENT:
        return images.emit_is_resident(out, op)
    return waves.emit_wave_op(out, op)


def _emit_statement(out: Emitter, op: Op) -> None:
    """An op with no result, or with several."""
    info = op.info
    if info is ops.LOAD:
        memory.emit_load(out, op)
    elif info is ops.STORE:
        memory.emit_store(out, op)
    elif info is ops.SAMPLE or info is ops.SAMPLE_LOD or info is ops.GATHER:
        images.emit_sample(out, op)
    elif info is ops.IMAGE_LOAD:
        images.emit_image_load(out, op)
    elif info is ops.IMAGE_STORE:
        images.emit_image_store(out, op)
    elif info is ops.IMAGE_SIZE:
        images.emit_image_size(out, op)
    elif info is ops.QUERY_LOD:
        images.emit_query_lod(out, op)
    elif info is ops.WAVE_BALLOT:
        waves.emit_ballot(out, op)
    elif info is ops.DEMOTE:
        waves.emit_demote(out)
    elif info in INTERPOLATIONS:
        memory.emit_interpolation(out, op)
    elif isinstance(op, Print):
        asm = out.assembler
        asm.extension("SPV_KHR_non_semantic_info", V1_6)
        operands = [asm.imported("NonSemantic.DebugPrintf"), _DEBUG_PRINTF, asm.string(op.format)]
        asm.op(o.ExtInst, asm.declare(o.TypeVoid, 0, []), operands + out.ids_of(op.args))
    elif info is ops.CALL:
        raise error_at(op.location, "a shader for Vulkan cannot call a function that has no body")
    else:
        assert info is ops.FENCE or info is ops.BARRIER or info is ops.WAVE_BARRIER, info.name
        memory.emit_barrier(out, op)
