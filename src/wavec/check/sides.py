"""A side of a check: an interface, and something that runs it."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Final

from wavec.check.blur import blur
from wavec.ir import ops
from wavec.ir.access import moved_values
from wavec.ir.editing import walk
from wavec.ir.module import COMPUTE, HEAP, STORAGE, Module, Variable
from wavec.ir.nodes import Op, Value
from wavec.ir.types import BOOL
from wavec.run.dispatch import Dispatch, Finding, Outcome, RunError
from wavec.run.engines import run_dispatch
from wavec.run.interpreter.launch import execute_program
from wavec.run.interpreter.program import Program
from wavec.run.observer import Observer
from wavec.run.resources import Buffer, Image, Resource
from wavec.run.values import Lane, byte_size

# Effort is counted in lane-steps and never in seconds, so that a seed decides the verdict.
_RUN_COST: Final = 3000
_STEP_COST: Final = 8  # besides its lanes

# One resource: a variable, and the index in its array.
Slot = tuple[Variable, int]


@dataclass
class Execution:
    """What one run left behind. `error` says why it did not end."""

    buffers: dict[Slot, Buffer]
    outputs: dict[Variable, list[list[Lane]]] = field(default_factory=dict)
    discarded: set[int] = field(default_factory=set)
    findings: list[Finding] = field(default_factory=list)
    error: Finding | None = None
    steps: int = 0


class Side:
    """A module, and how it is executed. The checker runs shaders only through `execute`.

    Machine code runs on the emulator, which tells an observer nothing, so it can only be B.
    """

    def __init__(self, name: str, module: Module) -> None:
        self.name = name
        self.module = module
        self.is_observable = module.machine_code is None
        self.effort = 0
        self._programs: dict[tuple[object, ...], Program] = {}

    def execute(self, dispatch: Dispatch, observer: Observer | None) -> Outcome:
        """Change the dispatch's resources in place, or raise RunError."""
        if not self.is_observable:
            return run_dispatch(self.module, dispatch)
        return execute_program(self.program(dispatch.spec_constants), dispatch, observer)

    def run(self, case: Dispatch, observer: Observer | None = None) -> Execution:
        """Run on a copy of `case`."""
        dispatch = copy_case(case)
        execution = Execution(buffers_of(dispatch))
        try:
            outcome = self.execute(dispatch, observer)
        except RunError as error:
            execution.error, execution.steps = error.finding, error.steps
        else:
            execution.outputs, execution.discarded = outcome.outputs, outcome.discarded
            execution.findings, execution.steps = outcome.findings, outcome.steps
        self.effort += _RUN_COST + execution.steps * self.step_cost(case)
        return execution

    def program(self, spec_constants: dict[int, int]) -> Program:
        key = tuple(sorted(spec_constants.items()))
        if key not in self._programs:
            self._programs[key] = Program(self.module, spec_constants)
        return self._programs[key]

    def step_cost(self, case: Dispatch) -> int:
        is_compute = self.module.stage == COMPUTE
        threads = self.program({}).group_threads if is_compute else case.invocations
        return _STEP_COST + min(case.wave_size, threads)

    @cached_property
    def ops(self) -> list[Op]:
        return [op for function in self.module.functions for op in walk(function.body)]

    @cached_property
    def operands(self) -> set[Value]:
        return {arg for op in self.ops for arg in op.args}

    @cached_property
    def narrowest_access(self) -> int:
        """In bytes, and at most a word."""
        moved = [moved_values(op)[0] for op in self.ops if op.info in (ops.LOAD, ops.STORE)]
        return min([4, *(byte_size(value.type) for value in moved if value.type is not BOOL)])


class BlurredSide(Side):
    """A side as some other right compiler might compute its floats. Each seed is another one."""

    def __init__(self, side: Side, seed: int) -> None:
        super().__init__(side.name, side.module)
        self._seed = seed

    def execute(self, dispatch: Dispatch, observer: Observer | None) -> Outcome:
        program = Program(self.module, dispatch.spec_constants)
        blur(program, self._seed)
        dispatch.flushes_denormals = self._seed % 2 == 1
        return execute_program(program, dispatch, observer)


def views_by_variable(variables: list[Variable]) -> dict[Variable, list[Variable]]:
    """For each, all that are declared on its binding and so are the same bytes, itself included.

    Registers must agree too, since HLSL's `t0` and `u0` have one binding and mean two buffers.
    """
    groups: dict[object, list[Variable]] = {}
    for variable in variables:
        groups.setdefault(_slot_key(variable), []).append(variable)
    return {variable: group for group in groups.values() for variable in group}


def _slot_key(variable: Variable) -> object:
    binding, register = variable.binding, variable.register
    if variable.space != STORAGE or variable.traits & HEAP or binding is None or register is None:
        return variable
    return binding.space, binding.index, register.space, register.index, variable.is_writable()


def buffer_of(resource: Resource) -> Buffer | None:
    if isinstance(resource, Image):
        return resource.buffer
    return resource if isinstance(resource, Buffer) else None


def buffers_of(dispatch: Dispatch) -> dict[Slot, Buffer]:
    return {
        (variable, index): buffer
        for variable, resources in dispatch.resources.items()
        for index, resource in resources.items()
        if (buffer := buffer_of(resource)) is not None
    }


def with_data(buffer: Buffer, data: bytes | bytearray | memoryview) -> Buffer:
    """A new buffer like `buffer`, that holds a copy of `data`."""
    new = Buffer(bytearray(data))
    new.counter = buffer.counter
    if buffer.mapped < buffer.size:
        new.mapped = min(buffer.mapped, new.size)
    return new


def with_buffer(image: Image, buffer: Buffer) -> Image:
    new = Image(buffer, image.element, image.channels, image.width, image.height)
    new.depth, new.layers, new.levels = image.depth, image.layers, image.levels
    new.samples, new.sampler = image.samples, image.sampler
    return new


def settings_of(case: Dispatch) -> Dispatch:
    """A dispatch like `case`, with no resources and no inputs."""
    new = Dispatch(case.wave_size)
    new.groups, new.invocations, new.helpers = case.groups, case.invocations, set(case.helpers)
    new.spec_constants = dict(case.spec_constants)
    new.budget, new.schedule = case.budget, case.schedule
    new.flushes_denormals = case.flushes_denormals
    return new


def copy_case(case: Dispatch, replaced: dict[Buffer, Buffer] | None = None) -> Dispatch:
    """A copy in which what aliased still aliases. `replaced` gives some buffers' stand-ins."""
    new = settings_of(case)
    new.inputs = dict(case.inputs)
    copies = dict(replaced or {})
    for variable, resources in case.resources.items():
        for index, resource in resources.items():
            if (buffer := buffer_of(resource)) is not None:
                if buffer not in copies:
                    copies[buffer] = with_data(buffer, buffer.data)
                copy = copies[buffer]
                resource = with_buffer(resource, copy) if isinstance(resource, Image) else copy
            new.bind(variable, resource, index)
    return new
