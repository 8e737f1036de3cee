"""Giving each resource its Direct3D register and its Vulkan binding, by DXC's rules."""

from __future__ import annotations

from typing import Final

from wavec.ir import module
from wavec.ir.module import Binding, Variable
from wavec.shading.options import ALL_SPACES, SourceOptions
from wavec.support.diagnostics import error_at

_UNBOUNDED: Final = 1 << 32


class Request:
    """What a declaration says about where its resource goes."""

    def __init__(self, variable: Variable) -> None:
        self.variable = variable
        self.register: Binding | None = None
        self.letter = variable.register_class()
        self.space = -1  # `register(space1)` gives one without a register
        self.binding: Binding | None = None
        self.counter = -1


class _Ranges:
    """The numbers that are taken in one space."""

    def __init__(self) -> None:
        self.taken: list[tuple[int, int, Variable]] = []

    def holder(self, start: int, count: int) -> Variable | None:
        for low, high, variable in self.taken:
            if low < start + count and start < high:
                return variable
        return None

    def take(self, start: int, count: int, variable: Variable) -> int:
        self.taken.append((start, start + count, variable))
        return start

    def take_next(self, count: int, variable: Variable, least: int = 0) -> int:
        start = least
        self.taken.sort(key=lambda entry: entry[0])
        for low, high, _ in self.taken:
            if start + count <= low:
                break
            start = max(start, high)
        if start >= _UNBOUNDED:
            message = f"no register is free for '{variable.name}' after an unbounded array"
            raise error_at(variable.location, message)
        return self.take(start, count, variable)


def assign_registers(requests: list[Request], used: set[Variable], options: SourceOptions) -> None:
    """Only resources that are used take room. Those that are not get what is left."""
    spaces: dict[tuple[str, int], _Ranges] = {}
    bound = [request for request in requests if not request.variable.traits & module.HEAP]
    for request in bound:
        variable, register = request.variable, request.register
        variable.register = register
        if register is None or variable not in used:
            continue
        ranges = spaces.setdefault((request.letter, register.space), _Ranges())
        count = variable.resource_count() or _UNBOUNDED
        other = ranges.holder(register.index, count)
        if other is not None and not options.for_vulkan:
            message = f"the registers of '{variable.name}' overlap those of '{other.name}'"
            raise error_at(variable.location, message)
        ranges.take(register.index, count, variable)
    waiting = [request for request in bound if request.register is None]
    waiting.sort(key=lambda r: (r.variable not in used, r.variable.name != "$Globals"))
    for request in waiting:
        variable = request.variable
        space = request.space if request.space >= 0 else options.auto_binding_space
        count = variable.resource_count() or _UNBOUNDED
        if options.for_vulkan or variable not in used:  # only a suggestion, so it must not fail
            while spaces.setdefault((request.letter, space), _Ranges()).holder(_UNBOUNDED - 1, 1):
                space += 1
        ranges = spaces.setdefault((request.letter, space), _Ranges())
        variable.register = Binding(space, ranges.take_next(count, variable))


def assign_bindings(
    requests: list[Request], used: set[Variable], counted: set[Variable], options: SourceOptions
) -> None:
    """Explicit bindings first, then those from registers, then the rest in order, heaps last."""
    vulkan = options.vulkan
    sets: dict[int, _Ranges] = {}
    requests = [request for request in requests if request.variable.is_resource()]
    bound = [request for request in requests if not request.variable.traits & module.HEAP]
    for request in bound:
        variable = request.variable
        variable.binding = binding = request.binding or _from_register(request, options)
        if binding is not None:
            ranges = sets.setdefault(binding.space, _Ranges())
            ranges.take(binding.index, _binding_count(variable, options), variable)
            if request.counter >= 0 and _has_counter(variable, counted):
                variable.counter = Binding(binding.space, ranges.take(request.counter, 1, variable))
    for request in bound:
        variable = request.variable
        if variable.binding is None:
            space = request.space if request.space >= 0 else options.auto_binding_space
            least = _shift(request.letter, space, options) if vulkan.auto_shift_bindings else 0
            count = _binding_count(variable, options)
            index = sets.setdefault(space, _Ranges()).take_next(count, variable, least)
            variable.binding = Binding(space, index)
        if variable.traits & (module.APPEND | module.CONSUME):
            _add_counter(request, sets)
    for request in bound:
        if request.variable in counted:
            _add_counter(request, sets)
    heaps = [r.variable for r in requests if r.variable.traits & module.HEAP and r.variable in used]
    _bind_heaps(heaps, counted, sets.setdefault(0, _Ranges()), options)


def _has_counter(variable: Variable, counted: set[Variable]) -> bool:
    return variable in counted or bool(variable.traits & (module.APPEND | module.CONSUME))


def _add_counter(request: Request, sets: dict[int, _Ranges]) -> None:
    variable = request.variable
    if variable.counter is None and variable.binding is not None:
        space = variable.binding.space
        index = request.counter if request.counter >= 0 else sets[space].take_next(1, variable)
        variable.counter = Binding(space, index)


def _binding_count(variable: Variable, options: SourceOptions) -> int:
    return variable.resource_count() or 1 if options.vulkan.flatten_resource_arrays else 1


def _shift(letter: str, space: int, options: SourceOptions) -> int:
    shifts = options.vulkan.shifts
    return shifts.get((letter, space), shifts.get((letter, ALL_SPACES), 0))


def _from_register(request: Request, options: SourceOptions) -> Binding | None:
    register, variable = request.register, request.variable
    if options.vulkan.bound_registers and variable.name != "$Globals":
        key = None if register is None else (request.letter, register.index, register.space)
        if key is None or key not in options.vulkan.bound_registers:
            raise error_at(
                variable.location, f"no -fvk-bind-register is given for '{variable.name}'"
            )
        space, index = options.vulkan.bound_registers[key]
        return Binding(space, index)
    if register is None:
        return None
    return Binding(register.space, register.index + _shift(request.letter, register.space, options))


def _bind_heaps(
    heaps: list[Variable], counted: set[Variable], ranges: _Ranges, options: SourceOptions
) -> None:
    """The views of one heap alias each other in one binding."""
    vulkan = options.vulkan
    resources = [heap for heap in heaps if heap.space != module.SAMPLER]
    samplers = [heap for heap in heaps if heap.space == module.SAMPLER]
    counters = [heap for heap in heaps if _has_counter(heap, counted)]
    for views, chosen in (
        (resources, vulkan.resource_heap_binding),
        (samplers, vulkan.sampler_heap_binding),
        (counters, vulkan.counter_heap_binding),
    ):
        if not views:
            continue
        space, index = chosen or (0, ranges.take_next(1, views[0]))
        for view in views:
            if views is counters:
                view.counter = Binding(space, index)
            else:
                view.binding = Binding(space, index)
