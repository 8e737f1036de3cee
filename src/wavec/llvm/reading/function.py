"""A function's blocks, phis and calls, read into a graph that is then structurized."""

from __future__ import annotations

from typing import Final

from wavec.cfg import graph
from wavec.cfg.graph import BasicBlock, Phi
from wavec.cfg.loops import reverse_postorder
from wavec.cfg.structurize import structurize
from wavec.ir.builder import Builder
from wavec.ir.module import STORAGE, Variable
from wavec.ir.nodes import Call, Const, Function, Value
from wavec.ir.types import I32
from wavec.llvm import model
from wavec.llvm.model import Instruction
from wavec.llvm.reading import arithmetic, intrinsics
from wavec.llvm.reading.instructions import InstructionReader
from wavec.llvm.reading.layout import element_of, has_odd_width
from wavec.llvm.reading.memory import Pointer
from wavec.llvm.reading.memory_intrinsics import read_block_move, start_lifetime
from wavec.llvm.reading.program import Instance, Program
from wavec.llvm.reading.storage import is_block_move
from wavec.support.limits import MAX_OPS

_WITHOUT_EFFECT: Final = (
    "dbg.", "assume", "donothing", "experimental.noalias.", "experimental.convergence.",
    "invariant.end", "lifetime.end",
)  # fmt: skip


def _needs_stand_in(instruction: Instruction) -> bool:
    if instruction.opcode == "load" or instruction.opcode == "store":
        return "volatile" in instruction.flags or bool(instruction.detail.orderings)
    return instruction.opcode == "freeze" and instruction.type.kind != model.POINTER


class FunctionReader(InstructionReader):
    """A dialect overrides `read_external`, and adds to `guards` what it writes guards with."""

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self.guards: set[model.Value] = set()  # opaque values, and comparisons of them
        self._guard_is_true: dict[model.Value, bool] = {}
        self._blocks: dict[model.Block, BasicBlock] = {}
        self._homes: dict[model.Value, BasicBlock] = {}  # of convergence tokens

    def read_all(self) -> None:
        """Read the entry, whose arguments are defined already, and all that it calls."""
        program = self.program
        program.add_results(program.entry, program.module.entry)
        self._read_body(program.entry, program.module.entry)
        done = 0
        while done < len(program.instances):
            instance = program.instances[done]
            done += 1
            if instance.source.blocks:
                self._enter(instance)
                self._read_body(instance.source, instance.function)

    def _enter(self, instance: Instance) -> None:
        self.values, self.pointers = {}, {}
        params: list[Value] = list(instance.function.params)
        bases = list(instance.bases)
        for argument in instance.source.arguments:
            if argument.type.kind == model.POINTER:
                self.pointers[argument] = Pointer(bases.pop(0)).at(params.pop(0))
            else:
                count = len(self.layout.leaves(argument.type, instance.source.location))
                self.values[argument], params = params[:count], params[count:]

    def _read_body(self, source: model.Function, function: Function) -> None:
        self._blocks = {block: BasicBlock(block.name) for block in source.blocks}
        sources = {made: block for block, made in self._blocks.items()}
        entry = self._blocks[source.blocks[0]]
        for block, made in self._blocks.items():
            self._link(block, made, source)
            if entry in made.successors:
                raise self.error("nothing may branch to the entry block")
        order = reverse_postorder(entry)
        for made in order:
            for successor in made.successors:
                if successor.predecessors[-1:] != [made]:
                    successor.predecessors.append(made)
        self.b.ops = entry.ops
        self.b.location = source.location
        self.begin_function(source, function)
        for made in order:
            self._read_block(sources[made], made, source)
        for made in order:
            if made.phis:
                self._fill_phis(sources[made], made)
        structurize(entry, function)

    def begin_function(self, source: model.Function, function: Function) -> None:
        """Called where the first op of a function goes."""

    def _link(self, block: model.Block, made: BasicBlock, function: model.Function) -> None:
        self.b.location = block.location or function.location
        if not block.instructions or block.instructions[-1].opcode not in model.TERMINATORS:
            raise self.error("a block has no terminator")
        last = block.instructions[-1]
        made.location = self.b.location = last.location or self.b.location
        targets = [self._blocks[target] for target in last.targets]
        if last.opcode == "switch":
            arms: dict[BasicBlock, list[int]] = {}
            for index, case in enumerate(last.operands[1:], 1):
                if not isinstance(case, model.IntConstant):
                    raise self.error("a case must be an integer constant")
                if targets[index] is not targets[0]:
                    arms.setdefault(targets[index], []).append(case.value)
            made.cases = list(arms.values())
            made.successors = [*arms, targets[0]]
            made.ending = graph.SWITCH if arms else graph.GOTO
        elif last.opcode == "br":
            made.successors = targets
            made.ending = graph.BRANCH if last.operands else graph.GOTO
        else:
            made.ending = graph.RETURN if last.opcode == "ret" else graph.UNREACHABLE

    def _read_block(self, block: model.Block, made: BasicBlock, function: model.Function) -> None:
        b = self.b
        b.ops = made.ops
        for position, instruction in enumerate(block.instructions[:-1]):
            b.location = instruction.location or function.location
            if instruction.opcode == "phi":
                if position and block.instructions[position - 1].opcode != "phi":
                    raise self.error("phis must come first in their block")
                self._start_phi(instruction, made)
                continue
            if instruction.type is model.TOKEN:
                self._homes[instruction] = made
            for _, tokens in instruction.detail.bundles:
                made.anchors += [self._homes[token] for token in tokens if token in self._homes]
            self.read(instruction)
            if instruction.opcode == "icmp" and instruction.operands[0] in self.guards:
                self._note_guard(instruction)
            if b.op_count > MAX_OPS:
                raise self.error(f"the shader exceeds the limit of {MAX_OPS} operations")
        self._read_ending(block.instructions[-1], made, function)

    def _note_guard(self, compare: Instruction) -> None:
        x, y = self.scalar(compare.operands[0]), self.scalar(compare.operands[1])
        if isinstance(x, Const) and isinstance(y, Const):
            folder = Builder([])
            known = arithmetic.compare_integers(folder, compare.predicate, x.type.bits, x, y)
            if isinstance(known, Const):
                self.b.ops.pop()
                self.values[compare] = [known]
                self._guard_is_true[compare] = bool(known.bits)

    def _read_ending(self, last: Instruction, made: BasicBlock, function: model.Function) -> None:
        self.b.location = made.location
        if made.ending == graph.RETURN:
            returned = last.operands[0].type if last.operands else model.VOID
            if returned is not function.value_type.inner():
                raise self.error("the value does not match the function's result type")
            made.operands = list(self.scalars(last.operands[0])) if last.operands else []
        elif made.ending == graph.BRANCH and last.operands[0] in self._guard_is_true:
            made.ending = graph.GUARD
            if not self._guard_is_true[last.operands[0]]:
                made.successors.reverse()
        elif made.ending == graph.BRANCH or made.ending == graph.SWITCH:
            selector = self.scalar(last.operands[0])
            if made.ending == graph.SWITCH:
                selector = arithmetic.widened(self.b, selector, selector.type.bits, False)
            made.operands = [selector]

    def _start_phi(self, phi: Instruction, block: BasicBlock) -> None:
        """A pointer's phi is one of offsets, and one of choices if it has several variables."""
        if not block.predecessors:
            raise self.error("the entry block cannot have a phi")
        if phi.type.kind == model.POINTER:
            results = [Value(I32, phi.name)]
            first = self._incoming(phi).get(block.predecessors[0], phi)
            pointer = self.pointers[phi] = self.merged(phi, self.pointer(first), results[0])
            if pointer.choices:
                pointer.chosen = Value(I32)
                results.append(pointer.chosen)
        else:
            scalars = self.layout.scalar_types(phi.type, self.b.location)
            results = self.values[phi] = [Value(type, phi.name) for type in scalars]
        block.phis += [Phi(result, []) for result in results]

    def _incoming(self, phi: Instruction) -> dict[BasicBlock, model.Value]:
        return {self._blocks[source]: phi.operands[i] for i, source in enumerate(phi.targets)}

    def _fill_phis(self, block: model.Block, made: BasicBlock) -> None:
        start = 0
        for phi in block.instructions:
            if phi.opcode != "phi":
                break
            self.b.location = phi.location or made.location
            incoming = self._incoming(phi)
            count = 0
            for source in made.predecessors:
                if source not in incoming:
                    raise self.error("the phi lacks a value for one of its block's predecessors")
                self.b.ops = source.ops
                if phi.type.kind == model.POINTER:
                    pointer = self.pointer(incoming[source])
                    values = [pointer.index(self.b)]
                    if self.pointers[phi].choices:
                        values.append(self.chosen(pointer))
                    elif not self.program.is_nowhere(pointer.variable):
                        self.require_same_memory(self.pointers[phi], pointer)
                elif incoming[source].type is phi.type:
                    values = self.scalars(incoming[source])
                else:
                    raise self.error("a phi's value has the wrong type")
                count = len(values)
                for index, value in enumerate(values):
                    made.phis[start + index].values.append(value)
            start += count

    def read(self, instruction: Instruction) -> None:
        """The IR has no flag that keeps a pass from merging or dropping an access, and no
        `freeze`. So where they will be written back, they become calls of stand-ins."""
        if not self.program.is_whole and _needs_stand_in(instruction):
            self._call_function(instruction, self.program.stand_in(instruction))
        else:
            super().read(instruction)

    def read_call(self, call: Instruction) -> None:
        callee = call.callee
        if isinstance(callee, model.InlineAsm):
            self._read_assembly(call, callee)
        elif not isinstance(callee, model.Function):
            raise self.error("a call through a pointer is not supported")
        elif callee.blocks or not self.read_external(call, callee.name):
            self._call_function(call, callee)

    def _read_assembly(self, call: Instruction, assembly: model.InlineAsm) -> None:
        """Empty assembly only holds optimizers back. It may hand back its one operand."""
        if not (assembly.text.strip() or assembly.constraints) and call.type is model.VOID:
            return
        tied = assembly.constraints.split(",")[1:] == ["0"] and len(call.operands) == 1
        if assembly.text.strip() or not tied:
            raise self.error("inline assembly is not supported")
        self.define(call, self.scalars(call.operands[0]))
        self.guards.add(call)

    def _call_function(self, call: Instruction, callee: model.Function) -> None:
        if callee.value_type.variadic or len(call.operands) != len(callee.arguments):
            raise self.error(f"the variable arguments of '@{callee.name}' are not supported")
        args: list[Value] = []
        bases: list[Variable] = []
        for operand in call.operands:
            if operand.type.kind != model.POINTER:
                args += self.scalars(operand)
                continue
            pointer = self.pointer(operand)
            # What a declaration does to a buffer is allowed for, but a run needs to know it.
            unseen = self.program.is_whole or pointer.variable.space != STORAGE
            if (unseen and not callee.blocks) or not pointer.same_memory(Pointer(pointer.variable)):
                raise self.error(f"passing this pointer to '@{callee.name}' is not supported")
            bases.append(pointer.variable)
            args.append(pointer.index(self.b))
        for attributes in callee.attributes.parameters.values():
            if any(attribute.startswith("byval") for attribute in attributes):
                raise self.error(f"the 'byval' argument of '@{callee.name}' is not supported")
        function = self.program.instance(callee, bases).function
        made = Call(function, args, self.b.location)
        self.b.append(made)
        self.define(call, [made.add_result(result.type) for result in function.body.results])

    def read_external(self, call: Instruction, name: str) -> bool:
        """Read a call of a declaration, or say that it is an ordinary function."""
        if not name.startswith("llvm."):
            return False
        stem = intrinsics.stem_of(name)
        operands = call.operands
        if stem.startswith(_WITHOUT_EFFECT):
            return True
        if stem == "lifetime.start" and operands:
            start_lifetime(self, operands[-1])
        elif is_block_move(call):
            read_block_move(self, call, stem)
        elif stem.startswith("vector.reduce.") and not has_odd_width(call.type):
            values = [value for operand in operands for value in self.scalars(operand)]
            self.define(call, [intrinsics.reduce_vector(self.b, stem, values)])
        elif operands and intrinsics.operand_count(stem) == len(operands):
            self._read_elementwise(call, stem)
        else:
            raise self.error(f"the intrinsic '{name}' is not supported")
        return True

    def _read_elementwise(self, call: Instruction, stem: str) -> None:
        columns = [self.scalars(operand) for operand in call.operands]
        types = self.layout.scalar_types(call.type, self.b.location)
        source = element_of(call.operands[0].type)
        if not types or not all(columns) or source.kind not in (model.INTEGER, model.FLOATING):
            raise self.error(f"'llvm.{stem}' is declared with the wrong type")
        if has_odd_width(call.type) and element_of(call.type) is not source:
            raise self.error(f"'llvm.{stem}' to an {element_of(call.type).name} is not supported")
        rows = [
            intrinsics.elementwise(self.b, stem, source, types[0], [c[i % len(c)] for c in columns])
            for i in range(len(columns[0]))
        ]
        self.define(call, [row[part] for part in range(len(rows[0])) for row in rows])
