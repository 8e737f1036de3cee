"""Which variable of B is which of A, and carrying data from one to the other."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Final, TypeVar

from wavec.check.fields import Field, Layout, layout_of
from wavec.check.sides import (
    Execution,
    Slot,
    buffer_of,
    settings_of,
    views_by_variable,
    with_buffer,
    with_data,
)
from wavec.ir.access import used_variables
from wavec.ir.editing import walk
from wavec.ir.layout import (
    BUFFER,
    ArrayType,
    ImageType,
    MatrixType,
    MemoryType,
    ScalarType,
    StructType,
    VectorType,
    scalar_types,
)
from wavec.ir.module import (
    HEAP,
    IMAGE,
    INPUT,
    OUTPUT,
    PUSH,
    SAMPLER,
    STORAGE,
    UNIFORM,
    Binding,
    Module,
    Variable,
)
from wavec.run.dispatch import Dispatch
from wavec.run.interface import bindable_variables, plain_element
from wavec.run.resources import Buffer, Image, Resource, Sampler

_Key = Callable[[Variable], Hashable | None]

_Item = TypeVar("_Item")

_REQUEST: Final = "request"
_ELIMINATION: Final = "elimination"
# DXC's SPIR-V drops a buffer that is only counted, and leaves its counter as a buffer of this name.
_LONE_COUNTER: Final = "counter.var."


class Unpairable(Exception):
    """The interfaces differ so that one input cannot serve both."""


@dataclass
class Pair:
    a: Variable
    b: Variable
    by: str
    layouts: tuple[Layout, Layout] | None = None  # where the bytes differ, and members are matched
    order: list[int] | None = None  # of an input or output: for each scalar of B, which of A's


def _kind(variable: Variable) -> str:
    """Variables of one kind can hold the same data."""
    type = variable.content
    if isinstance(type, ImageType) and type.dimension != BUFFER:
        return f"{type.dimension} {type.arrayed} {type.multisampled}"
    return {PUSH: UNIFORM, IMAGE: STORAGE}.get(variable.space, variable.space)


def _place(binding: Binding | None, *more: str) -> Hashable | None:
    return None if binding is None else (binding.space, binding.index, *more)


def _builtin(variable: Variable) -> str | None:
    builtin = variable.varying.builtin if variable.varying else ""
    return "depth" if builtin.startswith("depth") else builtin or None


def _semantic(variable: Variable) -> Hashable | None:
    varying = variable.varying
    if varying is None or not varying.semantic:
        return None
    return varying.semantic.upper(), varying.semantic_index


def _location(variable: Variable) -> Hashable | None:
    varying = variable.varying
    if varying is None or varying.builtin or varying.location < 0:
        return None
    return varying.location, varying.component, varying.blend_index


_RULES: Final[list[tuple[str, _Key]]] = [
    ("builtin", _builtin),
    ("semantic", _semantic),
    ("name", lambda v: None if v.name.lstrip("_").isdigit() else v.name or None),
    ("register", lambda v: _place(v.register, v.register_class())),
    ("binding", lambda v: _place(v.binding)),
    ("location", _location),
    (_ELIMINATION, lambda v: None if v.space == SAMPLER or v.varying else v.is_writable()),
]


def interface_of(module: Module) -> list[Variable]:
    varyings = [v for v in module.variables if v.space in (INPUT, OUTPUT)]
    return bindable_variables(module) + varyings


class Pairing:
    """Raises Unpairable. `doubts` are reasons not to trust a difference, should one be found."""

    def __init__(self, a: Module, b: Module, requested: list[tuple[Variable, Variable]]) -> None:
        self.a, self.b = a, b
        self.pairs = [Pair(first, second, _REQUEST) for first, second in requested]
        self.doubts: list[str] = []
        if a.stage != b.stage:
            raise Unpairable(f"A is a {a.stage} shader, and B is a {b.stage} shader")
        for pair in self.pairs:
            if _kind(pair.a) != _kind(pair.b):
                raise Unpairable(f"'{pair.a.name}' and '{pair.b.name}' are of different kinds")
        if _has_minimum_precision(a) != _has_minimum_precision(b):
            self.doubts.append("minimum-precision types have 16 bits in one and 32 in the other")
        self._used = used_variables(a) | used_variables(b)
        self._views = views_by_variable(a.variables) | views_by_variable(b.variables)
        self._pair_heaps()
        for name, key in _RULES:
            if name == _ELIMINATION:
                self._pair_views()
            self._pair_by(name, key)
        left_in_a, self.only_in_b = self._unpaired()
        served = {view for pair in self.pairs for view in self._views[pair.a]}
        self.only_in_a = [variable for variable in left_in_a if variable not in served]
        self._refuse_strays()
        for pair in self.pairs:
            if pair.a.name.startswith(_LONE_COUNTER) != pair.b.name.startswith(_LONE_COUNTER):
                self.doubts.append("one has the counter of a buffer, and not the buffer")
            self._match_layouts(pair)
        order = {variable: position for position, variable in enumerate(a.variables)}
        self.pairs.sort(key=lambda pair: order[pair.a])

    def is_plain(self) -> bool:
        """Whether a pipeline file for A serves B as it is."""
        return not any(v.space == SAMPLER for v in self.only_in_b) and all(
            pair.layouts is None
            and pair.order is None
            and (pair.a.name == pair.b.name or pair.by in ("builtin", "semantic"))
            for pair in self.pairs
        )

    def has_stray_samplers(self) -> bool:
        return any(v.space == SAMPLER for v in (*self.only_in_a, *self.only_in_b))

    def to_b(self, case: Dispatch) -> Dispatch:
        """B's form of an input. It may share buffers with `case`."""
        new = settings_of(case)
        for pair in self.pairs:
            if pair.a in case.inputs:
                new.inputs[pair.b] = _reordered(case.inputs[pair.a], pair.order)
            for index, resource in case.resources.get(pair.a, {}).items():
                new.bind(pair.b, _converted(pair, resource), index)
        sampler = next(_samplers(case), Sampler())
        for variable in self.only_in_b:
            for index in range(variable.resource_count() if variable.space == SAMPLER else 0):
                new.bind(variable, sampler, index)
        return new

    def to_a(self, execution: Execution, buffers: dict[Slot, Buffer]) -> Execution:
        """A run of B, in A's terms. `buffers` are the input's, which stand for those B lacks."""
        new = replace(execution, buffers=dict(buffers), outputs={})
        pairs: dict[Variable, list[Pair]] = {}
        for pair in self.pairs:
            pairs.setdefault(pair.b, []).append(pair)
            if pair.b in execution.outputs:
                back = pair.order and _inverse(pair.order)
                new.outputs[pair.a] = _reordered(execution.outputs[pair.b], back)
        for (variable, index), buffer in execution.buffers.items():
            for pair in pairs[variable]:
                if (before := buffers.get((pair.a, index))) is None:
                    continue
                if pair.layouts is None:
                    new.buffers[pair.a, index] = buffer
                elif pair.a.is_writable():
                    moved = new.buffers[pair.a, index] = with_data(buffer, before.data)
                    _move(buffer, pair.layouts[1], moved, pair.layouts[0])
        results = {buffers[s]: now for s, now in new.buffers.items() if now is not buffers[s]}
        for slot, before in buffers.items():  # an alias that B lacks sees B's writes too
            if new.buffers[slot] is before:
                new.buffers[slot] = results.get(before, before)
        return new

    def _unpaired(self) -> tuple[list[Variable], list[Variable]]:
        taken = {variable for pair in self.pairs for variable in (pair.a, pair.b)}
        in_a, in_b = ([v for v in interface_of(m) if v not in taken] for m in (self.a, self.b))
        return in_a, in_b

    def _pair_heaps(self) -> None:
        """Compilers divide a heap into views differently, so each sees all that fit it."""
        in_a, in_b = ([v for v in each if v.traits & HEAP] for each in self._unpaired())
        self.pairs += [Pair(a, b, "heap") for a in in_a for b in in_b if _kind(a) == _kind(b)]

    def _pair_views(self) -> None:
        """Several views of one binding are one buffer, so any of A's serves each of B's."""
        partners = {view: pair.a for pair in self.pairs for view in self._views[pair.b]}
        by_binding = {
            (_place(v.binding), v.is_writable()): v for v in self.a.variables if v.space == STORAGE
        }
        for b in self._unpaired()[1]:
            a = partners.get(b) or by_binding.get((_place(b.binding), b.is_writable()))
            if a is not None and b.space == STORAGE and self._has_views(a, b):
                self.pairs.append(Pair(a, b, "binding"))

    def _has_views(self, a: Variable, b: Variable) -> bool:
        return len(self._views[a]) > 1 or len(self._views[b]) > 1

    def _pair_by(self, name: str, key: _Key) -> None:
        """Only a key that one variable has on each side pairs them. Used ones get first choice."""
        for only_used in (True,) if name == _ELIMINATION else (True, False):
            groups: dict[Hashable, tuple[list[Variable], list[Variable]]] = {}
            for side, variables in enumerate(self._unpaired()):
                for variable in variables:
                    value = key(variable)
                    if value is not None and (variable in self._used or not only_used):
                        groups.setdefault((_kind(variable), value), ([], []))[side].append(variable)
            for in_a, in_b in groups.values():
                if len(in_a) == len(in_b) == 1:
                    self.pairs.append(Pair(in_a[0], in_b[0], name))

    def _refuse_strays(self) -> None:
        lost_output = any(v.space == OUTPUT and v in self._used for v in self.only_in_a)
        for variable in self.only_in_b:
            if variable not in self._used or variable.space == SAMPLER:
                continue
            if variable.space == INPUT and _builtin(variable):
                continue
            if variable.space != OUTPUT or lost_output:
                raise Unpairable(f"B uses '{variable.name}', which pairs with nothing in A")

    def _match_matrix(self, pair: Pair) -> None:
        """DXIL has a matrix as an array of the vectors that it is stored by."""
        in_a = _has_matrix(pair.a.content)
        with_matrix, without = (self.a, self.b) if in_a else (self.b, self.a)
        if with_matrix.robust and without.robust:
            order = _stored_order((pair.a if in_a else pair.b).content)
            pair.order = order if in_a else _inverse(order)
        elif without.robust:
            self.doubts.append(_unknown_layout(pair.a))

    def _match_layouts(self, pair: Pair) -> None:
        a, b = pair.a, pair.b
        if a not in self._used or b not in self._used or a.traits & HEAP:
            return
        if a.varying is not None:
            if not _builtin(a) and _scalar_kinds(a) != _scalar_kinds(b):
                self.doubts.append(f"'{a.name}' has another type in B")
            elif _has_matrix(a.content) != _has_matrix(b.content):
                self._match_matrix(pair)
            return
        if _kind(a) not in (UNIFORM, STORAGE) or IMAGE in (a.space, b.space):
            return
        if self._has_views(a, b):  # whose types differ on purpose
            return
        first, second = layout_of(a), layout_of(b)
        if first.is_raw or second.is_raw:
            has_gap = _has_gap(a.content) or _has_gap(b.content)
            if self.a.robust != self.b.robust and a.space != STORAGE and has_gap:
                self.doubts.append(_unknown_layout(a))
        elif _offsets(first) != _offsets(second):
            if _sizes(first) == _sizes(second):
                pair.layouts = first, second
            elif first.stride != second.stride and first.stride and second.stride:
                self.doubts.append(_unknown_layout(a))


def _unknown_layout(variable: Variable) -> str:
    return f"the two may lay out '{variable.name}' differently, and its members cannot be matched"


def _has_matrix(type: MemoryType) -> bool:
    return (
        _has_matrix(type.element) if isinstance(type, ArrayType) else isinstance(type, MatrixType)
    )


def _stored_order(type: MemoryType) -> list[int]:
    if isinstance(type, ArrayType):
        inner = _stored_order(type.element)
        return [i * len(inner) + position for i in range(type.length) for position in inner]
    if isinstance(type, MatrixType) and type.transposed:
        width = type.vector.count
        return [i * width + j for j in range(width) for i in range(type.count)]
    return list(range(type.scalar_count()))


def _inverse(order: list[int]) -> list[int]:
    return sorted(range(len(order)), key=order.__getitem__)


def _reordered(rows: list[list[_Item]], order: list[int] | None) -> list[list[_Item]]:
    return [[row[position] for position in order] for row in rows] if order else rows


def _has_minimum_precision(module: Module) -> bool:
    """Whether it is DXIL whose 16-bit values stand for those of at least 16 bits."""
    types = (x.type for each in module.functions for op in walk(each.body) for x in op.values())
    return module.robust and not module.native_16bit and any(type.bits == 16 for type in types)


def _scalar_kinds(variable: Variable) -> list[bool]:
    return [scalar.type.is_float for scalar in scalar_types(variable.content)]


def _has_gap(type: MemoryType) -> bool:
    """Whether there is room after an aggregate, which Direct3D fills and Vulkan does not."""
    if isinstance(type, ArrayType):
        return _has_gap(type.element)
    members = type.members if isinstance(type, StructType) else []
    return any(_has_gap(member.type) for member in members) or any(
        isinstance(after.type, (ScalarType, VectorType))
        and not isinstance(before.type, (ScalarType, VectorType))
        and before.type.size() % 16 != 0
        and after.offset % 16 == 0
        for before, after in pairwise(members)
    )


def _offsets(layout: Layout) -> tuple[object, ...]:
    head, element = ({each.offset for each in part} for part in (layout.head, layout.element))
    return head, element, layout.start, layout.stride


def _sizes(layout: Layout) -> list[list[int]]:
    return [[each.scalar.size() for each in part] for part in (layout.head, layout.element)]


def _samplers(case: Dispatch) -> Iterator[Sampler]:
    for variable, resources in case.resources.items():
        is_combined = isinstance(variable.content, ImageType) and variable.content.combined
        for resource in resources.values():
            if isinstance(resource, Sampler):
                yield resource
            elif isinstance(resource, Image) and is_combined:
                yield resource.sampler


def _converted(pair: Pair, resource: Resource) -> Resource:
    buffer, type = buffer_of(resource), pair.b.content
    if buffer is None:
        return resource
    if pair.layouts is not None:
        first, second = pair.layouts
        moved = with_data(buffer, bytes(second.size_for(first.elements_in(buffer.size))))
        _move(buffer, first, moved, second)
        return moved
    if not isinstance(type, ImageType):
        return buffer
    element = plain_element(type)
    if isinstance(resource, Image):
        image = with_buffer(resource, buffer)
        if (element.size() == 8) != (image.element.size() == 8):  # DXIL has pairs of words
            image.element, image.channels = element, max(image.texel_size() // element.size(), 1)
        return image
    return Image(buffer, element, type.channels(), buffer.size // element.size() // type.channels())


def _move(source: Buffer, layout: Layout, target: Buffer, target_layout: Layout) -> None:
    """Copy member by member. Where a side has only cells, both go in the order of their bytes."""
    fields: list[list[Field]] = [
        list(layout.fields(source.size)),
        list(target_layout.fields(target.size)),
    ]
    if not all(any("." in each.name for each in side[:64]) for side in fields):
        for side in fields:
            side.sort(key=lambda each: each.offset)
    for old, new in zip(*fields, strict=False):
        target.write(old.scalar.type, new.offset, source.read(old.scalar.type, old.offset))
