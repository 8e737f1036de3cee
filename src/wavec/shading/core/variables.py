"""Giving a variable its place: slots where possible, memory where it is indexed at run time."""

from __future__ import annotations

from typing import Final

from wavec.ir.module import CONSTANT, PRIVATE, Variable
from wavec.ir.nodes import Const, Value, const_bits
from wavec.shading.core import packing
from wavec.shading.core.builder import ShaderBuilder
from wavec.shading.core.memory import TablePlace, place_of
from wavec.shading.core.places import Place, SlotPlace, ValuePlace, give_name, undefined
from wavec.shading.core.tree import Var
from wavec.shading.core.types import MAX_SHORT, Array, Numeric, Struct, Type

_MAX_FORGOTTEN: Final = 64  # scalars; past it, marking memory as fresh costs more than it saves


def zeros(type: Type) -> list[Value]:
    return [const_bits(scalar.ir, 0) for scalar in type.scalars()]


def all_constant(values: list[Value]) -> bool:
    return all(isinstance(value, Const) for value in values)


def scalar_names(name: str, type: Type) -> list[str]:
    """A name for each scalar, such as `light.color.x`."""
    if isinstance(type, Numeric):
        if type.count == 1:
            return [name]
        if type.columns > MAX_SHORT:
            return [f"{name}.{n}" for n in range(type.count)]
        if not type.rows:
            return [f"{name}.{letter}" for letter in "xyzw"[: type.count]]
        return [f"{name}.m{n // type.columns}{n % type.columns}" for n in range(type.count)]
    if isinstance(type, Struct):
        return [each for f in type.fields for each in scalar_names(f"{name}.{f.name}", f.type)]
    if isinstance(type, Array):
        elements = range(type.length)
        return [each for n in elements for each in scalar_names(f"{name}.{n}", type.element)]
    return [name] * type.count


def constant_place(var: Var, values: list[Value]) -> Place:
    """The place of a variable that always has these constant values."""
    if isinstance(var.type, Numeric):
        return ValuePlace(values, var.type)
    table = _memory_for(var, CONSTANT)
    table.initializer = values
    return TablePlace(values, place_of(table, var.type))


def allocate(b: ShaderBuilder, var: Var, values: list[Value] | None) -> Place:
    """A fresh instance of a variable, holding `values` or nothing yet."""
    b.count_copy(var.type.weight if values is not None or not var.is_indexed else 0)
    if var.is_precise and values is not None:
        b.precise += values
    changes = var.is_written or var.is_output
    if var.is_indexed:
        if values is not None and not changes and all_constant(values):
            return constant_place(var, values)
        return _allocate_memory(b, var, values)
    if not var.slot_names:
        var.slot_names = scalar_names(var.name, var.type)
    names = var.slot_names
    if values is None:
        values = undefined(var.type)
    for position, value in enumerate(values):
        give_name(value, names[position])
    if not changes:
        return ValuePlace(values, var.type)
    return SlotPlace([b.slot(value, names[n]) for n, value in enumerate(values)], var.type)


def _memory_for(var: Var, space: str) -> Variable:
    return Variable(var.name, space, packing.pack(var.type, packing.NO_LAYOUT).memory, var.location)


def _allocate_memory(b: ShaderBuilder, var: Var, values: list[Value] | None) -> Place:
    variable = _memory_for(var, PRIVATE)
    b.module.variables.append(variable)
    place = place_of(variable, var.type)
    in_loop = any(frame.construct.params for frame in b.frames)
    if values is not None:
        place.store(b, values)
    elif in_loop and var.type.count <= _MAX_FORGOTTEN and not var.type.is_specialized:
        place.store(b, undefined(var.type))  # the last iteration's contents are dead
    return place
