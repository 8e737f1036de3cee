"""Running a shader on NumPy arrays, by the names of its resources."""

from __future__ import annotations

import operator
import sys
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Final

import numpy as np

from wavec.ir.access import used_variables
from wavec.ir.layout import SIGNED, UNSIGNED, ScalarType, StructType, scalar_types
from wavec.ir.module import COMPUTE, HEAP, IMAGE, INPUT, PUSH, SAMPLER, UNIFORM, Module, Variable
from wavec.run.array_resources import (
    Array,
    Buffers,
    buffer_from,
    checked_array,
    dtype_of,
    image_from,
    numbers_from,
    sampler_from,
)
from wavec.run.dispatch import DEFAULT_BUDGET, Dispatch, Outcome
from wavec.run.engines import Runner, choose_wave_size, group_counts
from wavec.run.interface import bindable_variables, input_rows, names_of, outer_name
from wavec.run.resources import Buffer, Resource, Sampler
from wavec.run.values import bits_of
from wavec.support.diagnostics import UsageError

RESOURCE_HEAP: Final = "ResourceDescriptorHeap"
SAMPLER_HEAP: Final = "SamplerDescriptorHeap"
COUNTER_SUFFIX: Final = ".counter"


class MissingData(UsageError):
    """The shader uses a resource that the caller did not give."""


def run_with_arrays(
    runner: Runner,
    buffers: Mapping[str, Any],
    *,
    groups: int | Sequence[int] = (1, 1, 1),
    wave_size: int | None = None,
    invocations: int | None = None,
    engine: str | None = None,
    budget: int = DEFAULT_BUDGET,
) -> dict[str, Array]:
    """Run in place, and give the outputs of a vertex or pixel shader by name.

    Undefined behaviour is reported as a RuntimeWarning. Raises UsageError or RunError.
    """
    try:
        counts = [operator.index(count) for count in np.ravel(np.array(groups, object))]
        budget = operator.index(budget)
        invocations = None if invocations is None else operator.index(invocations)
    except TypeError:
        raise UsageError("groups, invocations and budget take whole numbers") from None
    module = runner.module
    binding = ArrayBinding(module, buffers, choose_wave_size(module, wave_size), invocations)
    dispatch = binding.dispatch
    dispatch.groups = group_counts(counts)
    dispatch.budget = budget
    dispatch.on_print = print_text
    outcome = runner.run(dispatch, engine)
    binding.store_counters()
    for warning in outcome.warnings():
        warnings.warn(str(warning), RuntimeWarning, stacklevel=3)
    return output_arrays(outcome)


def print_text(text: str) -> None:
    """Each `printf` ends a line, so that lanes do not run into each other."""
    sys.stdout.write(text if text.endswith("\n") else text + "\n")


def output_arrays(outcome: Outcome) -> dict[str, Array]:
    """A row for each vertex or pixel, masked where a pixel was discarded."""
    arrays: dict[str, Array] = {}
    for variable, rows in outcome.outputs.items():
        scalars = scalar_types(variable.content)
        bits = [[bits_of(s.type, v) for s, v in zip(scalars, row, strict=False)] for row in rows]
        values = np.array(bits, f"<u{scalars[0].size()}").view(dtype_of(scalars[0]))
        mask = [[index in outcome.discarded] * len(scalars) for index in range(len(rows))]
        arrays[outer_name(variable)] = np.ma.masked_array(values, mask)
    return arrays


def _name_of(variable: Variable) -> str:
    if variable.traits & HEAP:
        return SAMPLER_HEAP if variable.space == SAMPLER else RESOURCE_HEAP
    return variable.name


def _wanted_name(variable: Variable) -> str:
    """For a message: a block of constants may be known only by its members."""
    type = variable.content
    if variable.space in (UNIFORM, PUSH) and isinstance(type, StructType):
        return f"'{_name_of(variable)}' ({', '.join(member.name for member in type.members)})"
    return f"'{_name_of(variable)}'"


class ArrayBinding:
    """A dispatch made from values by name. `written` has the arrays that it may change."""

    def __init__(
        self, module: Module, values: Mapping[str, Any], wave_size: int, invocations: int | None
    ) -> None:
        if not isinstance(values, Mapping):
            raise UsageError("the buffers must be a dict of arrays by name")
        self.dispatch = Dispatch(wave_size)
        self.written: dict[str, Array] = {}
        self._values = values
        self._known: dict[str, None] = {}  # the names that could have been given
        self._buffers = Buffers()
        self._counters: list[tuple[Buffer, Array, int]] = []
        for variable in bindable_variables(module):
            self._bind(variable)
        for constant in module.spec_constants:
            if (value := self._take(constant.name)) is not None:
                scalar = ScalarType(constant.type, SIGNED if constant.signed else UNSIGNED)
                numbers = numbers_from(constant.name, value, [scalar])
                if len(numbers) != 1:
                    raise UsageError(f"'{constant.name}' takes one number")
                self.dispatch.spec_constants[constant.spec_id] = bits_of(constant.type, numbers[0])
        if module.stage != COMPUTE:
            self._bind_inputs(module, invocations)
        self._refuse_unknown_names()
        self._refuse_missing(module)

    def store_counters(self) -> None:
        for buffer, array, index in self._counters:
            array.reshape(-1).view(np.uint32)[index] = buffer.counter

    def _take(self, name: str) -> Any:
        self._known[name] = None
        return self._values.get(name)

    def _bind(self, variable: Variable) -> None:
        name = _name_of(variable)
        value = self._take(name)
        type = variable.content
        is_block = variable.space in (UNIFORM, PUSH) and not variable.shape
        if value is None and is_block and isinstance(type, StructType):
            members = {member.name: self._take(member.name) for member in type.members}
            value = {key: given for key, given in members.items() if given is not None} or None
        if value is None:
            if variable.space == SAMPLER and not variable.shape:
                self.dispatch.bind(variable, Sampler())
        elif not variable.shape:
            self.dispatch.bind(variable, self._resource(name, variable, value))
        else:
            self._bind_array(name, variable, value)
        if variable.counter is not None:
            self._bind_counters(name + COUNTER_SUFFIX, variable)

    def _bind_array(self, name: str, variable: Variable, value: object) -> None:
        if not isinstance(value, (list, tuple, Mapping)):
            raise UsageError(f"'{name}' is an array of resources: give a list, or a dict by index")
        count = variable.resource_count()
        for index, element in value.items() if isinstance(value, Mapping) else enumerate(value):
            if not isinstance(index, int) or index < 0 or 0 < count <= index:
                raise UsageError(f"'{name}' has no element {index!r}")
            try:
                resource = self._resource(f"{name}[{index}]", variable, element)
            except UsageError:
                if not variable.traits & HEAP:  # which also holds resources of other types
                    raise
            else:
                self.dispatch.bind(variable, resource, index)

    def _resource(self, name: str, variable: Variable, value: Any) -> Resource:
        if variable.space == SAMPLER:
            return sampler_from(name, value)
        make = image_from if variable.space == IMAGE else buffer_from
        resource = make(name, variable, value, self._buffers)
        if variable.is_writable():
            self.written[name] = value
        return resource

    def _bind_counters(self, name: str, variable: Variable) -> None:
        value = self._take(name)
        if value is None:
            return
        array = self.written[name] = checked_array(name, value, is_written=True)
        for index, buffer in self.dispatch.resources.get(variable, {}).items():
            if array.dtype.kind not in "iu" or array.itemsize != 4 or index >= array.size:
                raise UsageError(f"'{name}' must have a uint32 for each buffer")
            assert isinstance(buffer, Buffer)
            buffer.counter = int(array.reshape(-1).view(np.uint32)[index])
            self._counters.append((buffer, array, index))

    def _bind_inputs(self, module: Module, invocations: int | None) -> None:
        for variable in [variable for variable in module.variables if variable.space == INPUT]:
            given = [name for name in names_of(variable) if self._take(name) is not None]
            if not given:
                continue
            name, scalars = given[0], scalar_types(variable.content)
            numbers = numbers_from(name, self._values[name], scalars)
            rows = len(np.atleast_1d(self._values[name]))
            invocations = rows if invocations is None else invocations
            if rows != invocations or not 0 < len(numbers) <= rows * len(scalars):
                shape = f"{invocations} rows of up to {len(scalars)}"
                raise UsageError(f"'{name}' must have {shape} numbers")
            self.dispatch.inputs[variable] = input_rows(variable, numbers, rows)
        if invocations is None or invocations < 1:
            raise UsageError(f"a {module.stage} shader needs inputs, or a number of invocations")
        self.dispatch.invocations = invocations

    def _refuse_unknown_names(self) -> None:
        for name in self._values:
            if name not in self._known:
                known = ", ".join(filter(None, self._known)) or "nothing"
                raise UsageError(f"the shader has no '{name}'; it takes {known}")

    def _refuse_missing(self, module: Module) -> None:
        used = used_variables(module)
        missing = [
            _wanted_name(variable)
            for variable in bindable_variables(module)
            if variable in used and variable not in self.dispatch.resources
        ]
        if missing:
            names = ", ".join(dict.fromkeys(missing))
            raise MissingData(f"the shader uses {names}, for which nothing suitable was given")
