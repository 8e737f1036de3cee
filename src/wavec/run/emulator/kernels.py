"""A kernel of machine code, seen as a module that a dispatch can be bound to.

Its interface comes from the metadata. A pointer is a raw buffer, bound at its position unless
wavec recorded more. The arguments `NAME.size`, `NAME.counter` and `groups.x` to `groups.z` are
filled in from the buffer `NAME` and from the dispatch.
"""

from __future__ import annotations

import struct
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Final

from wavec.amdgpu.isa.model import Program
from wavec.ir import arguments, ops
from wavec.ir.arguments import Argument
from wavec.ir.folding import specialized
from wavec.ir.layout import RawType
from wavec.ir.module import COMPUTE, PUSH, STORAGE, UNIFORM, WRITABLE, Binding, Module, Variable
from wavec.ir.nodes import Function, Op, word
from wavec.ir.ssa import SsaBuilder
from wavec.ir.types import I32, REF, VOID
from wavec.run.dispatch import MACHINE_FAULT, OVER_BUDGET, Dispatch, Finding, Outcome, RunError
from wavec.run.emulator.dispatch import run_kernel
from wavec.run.emulator.faults import BudgetExceeded, KernelFault
from wavec.run.emulator.launch import Argument as Value
from wavec.run.emulator.launch import Triple, checked_group_size
from wavec.run.resources import Buffer, Image
from wavec.support.diagnostics import UsageError, error_at
from wavec.support.source import Location

_VERSION: Final = 1
_GROUP_COUNTS: Final = ("groups.x", "groups.y", "groups.z")
_ANY_SIZE: Final = 1024  # the limit of a kernel that states none
_USUAL_SIZE: Final = (64, 1, 1)
_MAX_TABLE: Final = 1 << 16
_BUDGET_SHARE: Final = 10  # a dispatch's budget is for all the waves of a group, on a faster engine


@dataclass
class MachineCode:
    program: Program
    name: str
    arguments: list[Argument]
    sizes: list[int]  # of each, in bytes


def kernel_module(program: Program, name: str, at: Location) -> Module:
    """The kernel of that name, or the only one for ""."""
    if not name and len(program.kernels) == 1:
        (name,) = program.kernels
    if name not in program.kernels:
        listed = ", ".join(program.kernels)
        raise error_at(at, f"choose a kernel with -E: {listed}" if listed else "there is no kernel")
    metadata = program.kernel_metadata(name)
    if metadata.get(".wavec_version", _VERSION) != _VERSION:
        raise error_at(at, f"only version {_VERSION} of wavec's metadata is supported")
    module = Module(COMPUTE, Function(name, at))
    extents = checked_group_size(None, metadata)
    if extents[0] == _ANY_SIZE and ".reqd_workgroup_size" not in metadata:
        extents = _USUAL_SIZE
    module.group_size = [word(extent) for extent in extents]
    module.root_signature = str(metadata.get(".wavec_root_signature", ""))
    module.wave_sizes = [program.target.wave_size]
    slots = [s for s in metadata.get(".args", []) if not s[".value_kind"].startswith("hidden_")]
    code = module.machine_code = MachineCode(program, name, [], [slot[".size"] for slot in slots])
    positions: dict[str, int] = {}
    for position, slot in enumerate(slots):
        label = str(slot.get(".name", f"arg{position}"))
        owner, _, role = label.rpartition(".")
        if owner in positions and role in (arguments.SIZE, arguments.COUNTER):
            code.arguments.append(Argument(role, positions[owner]))
        elif label in _GROUP_COUNTS:
            code.arguments.append(Argument(arguments.GROUP_COUNT, _GROUP_COUNTS.index(label)))
        else:
            positions[label] = position
            module.variables.append(_variable(slot, label, position, at))
            role = arguments.PARAMETER if slot[".value_kind"] == "by_value" else arguments.BUFFER
            code.arguments.append(Argument(role, 0, module.variables[-1]))
    _mention_variables(module)
    return module


def _variable(slot: dict[str, Any], name: str, position: int, at: Location) -> Variable:
    def numbers(key: str, count: int = 0) -> list[int]:
        found = slot.get(f".wavec_{key}", [])
        is_list = isinstance(found, list) and all(
            type(n) is int and 0 <= n < 1 << 32 for n in found
        )
        if not is_list or (count and len(found) not in (0, count)):
            raise error_at(at, f"the metadata's '.wavec_{key}' of '{name}' is not valid")
        return list(found)

    is_value = slot[".value_kind"] == "by_value"
    space = slot.get(".wavec_space", UNIFORM if is_value else STORAGE)
    traits = slot.get(".wavec_traits", 0 if is_value else WRITABLE)
    if space not in (STORAGE, UNIFORM, PUSH) or type(traits) is not int:
        raise error_at(at, f"the metadata of '{name}' is not valid")
    variable = Variable(name, space, RawType(slot[".size"] * is_value), at)
    variable.traits, variable.shape = traits, numbers("shape")
    places = [numbers(key, 2) for key in ("binding", "register", "counter")]
    if ".wavec_space" not in slot:
        places[:2] = [[0, position]] * 2
    variable.binding, variable.register, variable.counter = (
        Binding(*place) if place else None for place in places
    )
    return variable


def _mention_variables(module: Module) -> None:
    """The code may use any of them, and others learn what is used from the entry's ops."""
    b = SsaBuilder([])
    frame = b.open_function(module.entry)
    for variable in module.variables:
        ref = b.emit(ops.HANDLE, REF, [variable, word(0)]) if variable.shape else variable
        b.emit(ops.ARRAY_LENGTH, I32, [ref])
    b.close(frame)


def follow_group_size(module: Module, source: Module) -> None:
    """Run a kernel of machine code in groups like its source's, if it allows them."""
    code = module.machine_code
    assert isinstance(code, MachineCode)
    with suppress(UsageError):
        checked_group_size(_group_size(source), code.program.kernel_metadata(code.name))
        module.group_size = [word(extent) for extent in _group_size(source)]


def _group_size(module: Module) -> Triple:
    x, y, z = (specialized(extent, {}).bits for extent in module.group_size)
    return x, y, z


def emulate(module: Module, dispatch: Dispatch) -> Outcome:
    """Run a module that `kernel_module` made."""
    code = module.machine_code
    assert isinstance(code, MachineCode)
    marshal = _Marshal(code, dispatch)
    values = [marshal.value(index) for index in range(len(code.arguments))]
    outcome = Outcome()
    budget = max(dispatch.budget // _BUDGET_SHARE, 1)
    try:
        outcome.steps = run_kernel(
            code.program, values, dispatch.groups, _group_size(module), budget, code.name
        )
    except (BudgetExceeded, KernelFault) as fault:
        first = fault.diagnostics[0]
        kind = OVER_BUDGET if isinstance(fault, BudgetExceeded) else MACHINE_FAULT
        at = Op(ops.UNREACHABLE, VOID, [], first.location)
        error = RunError(Finding(kind, at, first.message))
        error.steps = budget if kind == OVER_BUDGET else 0
        raise error from None
    marshal.write_back()
    return outcome


class _Marshal:
    def __init__(self, code: MachineCode, dispatch: Dispatch) -> None:
        self.code = code
        self.dispatch = dispatch
        self.copies: dict[Buffer, bytearray] = {}
        self.counters: list[tuple[list[Buffer], bytearray]] = []

    def _buffers(self, argument: Argument) -> list[Buffer]:
        """Every element of an array, with an empty buffer for one that is not bound."""
        assert argument.variable is not None
        bound = self.dispatch.resources.get(argument.variable, {})
        count = max([argument.variable.resource_count(), 1, *(index + 1 for index in bound)])
        if count > _MAX_TABLE:
            raise error_at(None, f"an array of over {_MAX_TABLE} buffers is not supported")
        found = [bound.get(index) for index in range(count)]
        found = [each.buffer if isinstance(each, Image) else each for each in found]
        return [each if isinstance(each, Buffer) else Buffer(bytearray()) for each in found]

    def value(self, index: int) -> Value:
        argument = self.code.arguments[index]
        if argument.role == arguments.GROUP_COUNT:
            return self.dispatch.groups[argument.number]
        owner = argument if argument.variable else self.code.arguments[argument.number]
        buffers = self._buffers(owner)
        is_array = owner.variable is not None and bool(owner.variable.shape)
        if argument.role == arguments.PARAMETER:
            return bytes(buffers[0].data).ljust(self.code.sizes[index], b"\0")[
                : self.code.sizes[index]
            ]
        if argument.role == arguments.BUFFER:
            copies = [self.copies.setdefault(each, bytearray(each.data)) for each in buffers]
            return copies if is_array else copies[0]
        if argument.role == arguments.SIZE:
            sizes = [each.mapped for each in buffers]
            return _words(sizes) if is_array else sizes[0]
        self.counters.append((buffers, _words([each.counter for each in buffers])))
        return self.counters[-1][1]

    def write_back(self) -> None:
        for buffer, copy in self.copies.items():
            if buffer.data != copy:
                buffer.data[:] = copy
        for buffers, words in self.counters:
            for buffer, (count,) in zip(buffers, struct.iter_unpack("<I", words), strict=True):
                buffer.counter = count


def _words(numbers: list[int]) -> bytearray:
    return bytearray(struct.pack(f"<{len(numbers)}I", *(number % (1 << 32) for number in numbers)))
