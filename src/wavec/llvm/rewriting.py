"""Optimizing an LLVM module in place, one function at a time.

Only bodies change. Signatures, globals, declarations and the module's metadata stay as they are.
"""

from __future__ import annotations

from collections.abc import Callable

from wavec.ir import ops
from wavec.ir.editing import walk
from wavec.ir.module import Module
from wavec.ir.nodes import Call, Construct, Function, Op, Region, Value
from wavec.llvm import model
from wavec.llvm.reading.module import read_program
from wavec.llvm.reading.program import Program
from wavec.llvm.reading.storage import Storage
from wavec.llvm.writing.amdgcn import AmdgcnWriter


def rewrite_module(source: model.Module, transform: Callable[[Module], None]) -> None:
    """`transform` gets each function in turn as an entry point, with those that it calls."""
    storage = Storage(source)
    functions = {function.name: function for function in source.functions}
    programs = [read_program(storage, f, is_whole=False) for f in source.functions if f.blocks]
    for program in programs:
        before = _divisions(program.module.entry)
        transform(program.module)
        writer = _Rewriter(program)
        writer.functions = functions
        after = _divisions(program.module.entry)
        writer.safe_divisions = {op for op, region in after.items() if before.get(op) is region}
        writer.write()


def _divisions(function: Function) -> dict[Op, Region]:
    """Where each division is. One that no pass has moved runs only when its source did."""
    constructs = [op for op in walk(function.body) if isinstance(op, Construct)]
    return {
        op: region
        for construct in [function.body, *constructs]
        for region in construct.regions
        for op in region.ops
        if op.info.flags & ops.TRAPS
    }


class _Rewriter(AmdgcnWriter):
    def __init__(self, program: Program) -> None:
        super().__init__(program.source, program.module)
        self.program = program
        self.instances = {instance.function: instance for instance in program.instances}
        for source, variable in program.variables.items():
            if isinstance(source, model.Instruction):
                self.memory.stack_space = source.type.size
            else:
                self.addresses[variable] = source

    def write(self) -> None:
        function = self.program.entry
        self.instructions = self.prologue
        params: list[Value] = list(self.module.entry.params)
        for argument in function.arguments:
            if argument.type.kind != model.POINTER:
                for scalar in self.unpack(argument):
                    self.define(params.pop(0), scalar)
        function.metadata = [entry for entry in function.metadata if entry[0] != "dbg"]
        self.write_entry(function, True)

    def write_call(self, call: Call) -> None:
        instance = self.instances[call.callee]
        callee = instance.source
        scalars = [self.value(arg) for arg in call.args]
        bases = list(instance.bases)
        args: list[model.Value] = []
        for argument in callee.arguments:
            if argument.type.kind != model.POINTER:
                args.append(self.pack(argument.type, scalars))
                continue
            variable = bases.pop(0)
            base = self.addresses.get(variable) or self.memory.whole(variable)
            pointer = self.offset_pointer(base, scalars.pop(0), variable)
            same_space = pointer.type.size == argument.type.size
            opcode = "bitcast" if same_space else "addrspacecast"
            args.append(self.cast(opcode, pointer, argument.type))
        access = self.program.stand_ins.get(callee)
        if access is not None:
            written = self.emit(model.Instruction(access.opcode, access.type, args))
            written.flags, written.detail = access.flags, access.detail
            self.define_all(list(call.results), written)
            return
        written = self.emit(model.call(callee, args))
        detail = written.own_detail()
        detail.convention = callee.convention
        detail.attributes.result = callee.attributes.result
        detail.attributes.parameters = callee.attributes.parameters
        self.define_all(list(call.results), written)
