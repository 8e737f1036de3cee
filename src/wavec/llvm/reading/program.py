"""What the functions of one LLVM module share while they are read."""

from __future__ import annotations

from typing import Final

from wavec.ir import types
from wavec.ir.layout import MemoryType, RawType, VectorType
from wavec.ir.module import (
    BUILTINS,
    CONSTANT,
    GROUP,
    INPUT,
    INTERIOR,
    PRIVATE,
    STORAGE,
    WRITABLE,
    Binding,
    Module,
    Variable,
    Varying,
)
from wavec.ir.nodes import Function, Parameter
from wavec.llvm import model
from wavec.llvm.reading.memory import plain_scalar
from wavec.llvm.reading.storage import Storage
from wavec.support.diagnostics import error_at
from wavec.support.limits import MAX_FUNCTIONS
from wavec.support.source import Location

_BUILTIN_SCALARS: Final = {"i32": types.I32, "f32": types.F32, "bool": types.BOOL}


def _is_convergent(function: model.Function) -> bool:
    """DXC marks nothing, and not every producer marks a definition that calls others."""
    calls = [i for block in function.blocks for i in block.instructions if i.opcode == "call"]
    marked = "convergent" in function.attributes.function
    return marked or bool(calls) or function.name.startswith("dx.")


class Instance:
    """A function, for one choice of the variables that its pointer arguments point into.

    In the IR, each of those arguments is a byte offset.
    """

    def __init__(self, source: model.Function, function: Function, bases: list[Variable]) -> None:
        self.source = source
        self.function = function
        self.bases = bases


class Program:
    """With `is_whole`, the entry is all that runs. Otherwise others may see the globals."""

    def __init__(
        self, storage: Storage, entry: model.Function, stage: str, is_whole: bool = True
    ) -> None:
        self.source = storage.module
        self.entry = entry
        self.is_whole = is_whole
        self.module = Module(stage, Function(entry.name, entry.location))
        self.layout = storage.layout
        self.storage = storage
        self.variables: dict[model.Value, Variable] = {}
        self.instances: list[Instance] = []  # of the functions that are called
        self._instances: dict[tuple[model.Function, tuple[Variable, ...]], Instance] = {}
        self._numbers: dict[Variable, int] = {}
        self.stand_ins: dict[model.Function, model.Instruction] = {}
        self.builtins: dict[str, Variable] = {}
        self._nowhere: Variable | None = None

    def add(self, variable: Variable) -> Variable:
        self.module.variables.append(variable)
        return variable

    def number_of(self, variable: Variable) -> int:
        return self._numbers.setdefault(variable, len(self._numbers))

    def add_buffer(self, name: str, index: int, is_address: bool, at: Location | None) -> Variable:
        """With `is_address`, it is given by a plain pointer and not by a resource."""
        variable = self.add(Variable(name, STORAGE, RawType(), at))
        variable.traits = WRITABLE | INTERIOR if is_address else WRITABLE
        variable.binding = Binding(0, index)
        variable.register = Binding(0, index)
        return variable

    def nowhere(self) -> Variable:
        """What an undefined pointer leads into. An access is undefined, so any memory will do."""
        if self._nowhere is None:
            self._nowhere = self.add(Variable("nowhere", GROUP, RawType(64), self.entry.location))
        return self._nowhere

    def is_nowhere(self, variable: Variable) -> bool:
        return variable is self._nowhere

    def builtin(self, name: str) -> Variable:
        """The input for a builtin that is a scalar or a vector."""
        variable = self.builtins.get(name)
        if variable is None:
            scalar, _, count = BUILTINS[name].partition("x")
            element = plain_scalar(_BUILTIN_SCALARS[scalar])
            content: MemoryType = VectorType(element, int(count)) if count else element
            variable = self.builtins[name] = self.add(Variable(name, INPUT, content))
            variable.varying = Varying(name)
        return variable

    def stack_variable(self, alloca: model.Instruction) -> Variable:
        if alloca not in self.variables:
            count = alloca.operands[0] if alloca.operands else self.source.i32(1)
            if not isinstance(count, model.IntConstant):
                raise error_at(alloca.location, "an alloca of a variable size is not supported")
            self.variables[alloca] = self.add(
                self.storage.declare(
                    alloca, alloca.source_type, count.value, PRIVATE, alloca.location
                )
            )
        return self.variables[alloca]

    def global_variable(self, source: model.GlobalVariable) -> Variable:
        if source not in self.variables:
            at = source.location or self.entry.location
            space = self._space_of(source, at)
            if space == STORAGE:
                index = len(self.entry.arguments) + self.source.variables.index(source)
                self.variables[source] = self.add_buffer(source.name, index, True, at)
            else:
                variable = self.storage.declare(source, source.value_type, 1, space, at)
                self.variables[source] = self.add(variable)
        return self.variables[source]

    def _space_of(self, source: model.GlobalVariable, at: Location | None) -> str:
        if source.constant and source.initializer is not None:
            return CONSTANT
        if not self.is_whole:
            return STORAGE
        if source.type.size == model.GROUP_SPACE:
            return GROUP
        if self.source.is_dxil() and not source.type.size:
            return PRIVATE
        if source.initializer is None:
            return STORAGE
        if self.entry.convention.startswith("amdgpu"):
            raise error_at(at, f"'@{source.name}' is shared by all groups, which is not supported")
        return PRIVATE

    def stand_in(self, access: model.Instruction) -> model.Function:
        """A declaration, in no module, that takes and gives what the instruction does."""
        signature = self.source.function_type(access.type, [x.type for x in access.operands])
        name = "freeze" if access.opcode == "freeze" else f"volatile or atomic {access.opcode}"
        function = model.Function(self.source.pointer_type(signature), name, signature)
        function.location = access.location
        self.stand_ins[function] = access
        return function

    def instance(self, source: model.Function, bases: list[Variable]) -> Instance:
        key = (source, tuple(bases))
        instance = self._instances.get(key)
        if instance is None:
            at = source.location
            if len(self.instances) >= MAX_FUNCTIONS:
                raise error_at(at, f"the module exceeds the limit of {MAX_FUNCTIONS} functions")
            function = Function(source.name, at)
            function.convergent = _is_convergent(source)
            for argument in source.arguments:
                if argument.type.kind == model.POINTER:
                    function.params.append(Parameter(types.I32, argument.name))
                else:
                    function.params += self.parameters(argument, at)
            self.add_results(source, function)
            self.module.functions.append(function)
            instance = self._instances[key] = Instance(source, function, bases)
            self.instances.append(instance)
        return instance

    def parameters(self, argument: model.Argument, at: Location | None) -> list[Parameter]:
        scalars = self.layout.scalar_types(argument.type, at)
        return [Parameter(type, argument.name) for type in scalars]

    def add_results(self, source: model.Function, function: Function) -> None:
        result = source.value_type.inner()
        if result.kind == model.POINTER:
            raise error_at(source.location, "a function that returns a pointer is not supported")
        for type in self.layout.scalar_types(result, source.location):
            function.body.add_result(type)
