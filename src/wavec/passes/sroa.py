"""sroa and mem2reg: keep private memory in SSA values.

`mem2reg` takes the variables that only constant paths reach. `sroa` also takes such parts of
the others, and turns a variable that only ever holds one set of constants into a table.

Legality: one function, which runs once, must make all of a variable's accesses. A store of an
undefined value starts a new lifetime, so nothing is carried round a loop for a variable that is
declared in its body.
"""

from __future__ import annotations

from wavec.analysis.aliasing import is_in_bounds
from wavec.analysis.effects import effects_of
from wavec.ir import ops
from wavec.ir.access import moved_values, path_indices, path_operands, scalar_address
from wavec.ir.editing import replace, update_operands, walk
from wavec.ir.layout import (
    ArrayType,
    MemoryType,
    RawType,
    StructType,
    element_type,
    scalar_types,
)
from wavec.ir.module import CONSTANT, PRIVATE, Module, Variable
from wavec.ir.nodes import (
    Call,
    Const,
    Construct,
    Function,
    Jump,
    Op,
    Undef,
    Value,
    const_bits,
    same_value,
)
from wavec.ir.ssa import Frame, Slot, SsaBuilder
from wavec.ir.types import Type

Cell = tuple[Value, int]  # a variable, and a scalar's position or byte offset in it


def sroa(module: Module) -> bool:
    """Returns whether anything changed."""
    return _promote(module, True)


def mem2reg(module: Module) -> bool:
    return _promote(module, False)


class _Accesses:
    """Those of one private variable."""

    def __init__(self, function: Function) -> None:
        self.function: Function | None = function  # None if there are several
        self.ops: list[Op] = []


def _promote(module: Module, in_part: bool) -> bool:
    found: dict[Variable, _Accesses] = {}
    called: set[Function] = set()
    for function in module.functions:
        for op in walk(function.body):
            if isinstance(op, Call):
                called.add(op.callee)
            elif op.args:
                ref = op.args[0]
                if isinstance(ref, Variable) and ref.space == PRIVATE:
                    if ref not in found:
                        found[ref] = _Accesses(function)
                    if found[ref].function is not function:
                        found[ref].function = None
                    found[ref].ops.append(op)
    changed = False
    for function in module.functions:
        promoter = _Promoter()
        for variable, accesses in found.items():
            if accesses.function is not function or not _is_plain(variable, accesses.ops):
                continue
            if function not in called or _is_set_on_entry(function, variable):
                promoter.choose(variable, accesses.ops, in_part)
        if promoter.cells:
            promoter.function(function)
            changed = True
    return changed


def _has_spec_length(type: MemoryType) -> bool:
    if isinstance(type, ArrayType):
        return type.spec_length is not None or _has_spec_length(type.element)
    return isinstance(type, StructType) and any(_has_spec_length(m.type) for m in type.members)


def _is_plain(variable: Variable, accesses: list[Op]) -> bool:
    only_moves = all(op.info is ops.LOAD or op.info is ops.STORE for op in accesses)
    return only_moves and not _has_spec_length(variable.content)


def _is_set_on_entry(function: Function, variable: Variable) -> bool:
    """Whether a scalar variable carries nothing from one call to the next."""
    for op in function.body.regions[0].ops:
        if isinstance(op, Construct):
            break
        if op.args and op.args[0] is variable:
            return op.info is ops.STORE and len(moved_values(op)) == variable.content.scalar_count()
    return False


def _is_constant(access: Op) -> bool:
    return all(isinstance(index, Const) for index in path_indices(access))


def _reach(variable: Variable, access: Op) -> range:
    """The scalars that an access may touch, as far as the constants that start its path tell."""
    type, start = variable.content, 0
    for index in path_indices(access):
        if not isinstance(index, Const):
            break
        if isinstance(type, StructType):
            start += sum([member.type.scalar_count() for member in type.members[: index.bits]])
        else:
            start += index.bits * element_type(type, index).scalar_count()
        type = element_type(type, index)
    return range(start, start + type.scalar_count())


def _table_of(variable: Variable, stores: list[Op]) -> list[Value] | None:
    """The contents, if each scalar is only ever undefined or one constant."""
    types = [scalar.type for scalar in scalar_types(variable.content)]
    table = list(variable.initializer) or [Undef(type) for type in types]
    for store in stores:
        if not is_in_bounds(store):
            return None
        for position, value in enumerate(path_operands(store), scalar_address(store).offset):
            if isinstance(value, Const) and isinstance(table[position], Undef):
                table[position] = value
            elif not isinstance(value, Undef) and not same_value(value, table[position]):
                return None
    return [const_bits(value.type, 0) if isinstance(value, Undef) else value for value in table]


class _Promoter:
    """Builds a function again, with a slot for each chosen cell."""

    def __init__(self) -> None:
        self.cells: dict[Op, list[Cell]] = {}  # of each access that goes; none if it does nothing
        self.first_values: dict[Cell, Value] = {}
        self.slots: dict[Cell, Slot] = {}
        self.frames: dict[Construct, Frame] = {}
        self.builder = SsaBuilder([])

    def choose(self, variable: Variable, accesses: list[Op], in_part: bool) -> None:
        dynamic = [op for op in accesses if not _is_constant(op)]
        if isinstance(variable.content, RawType):
            if not dynamic and not variable.initializer:
                self.choose_raw(variable, accesses)
        elif not dynamic or (in_part and not self.choose_table(variable, accesses)):
            pinned: set[int] = set()
            for reach in {_reach(variable, op) for op in dynamic}:
                pinned.update(reach)
            self.choose_scalars(variable, [op for op in accesses if _is_constant(op)], pinned)

    def choose_table(self, variable: Variable, accesses: list[Op]) -> bool:
        stores = [op for op in accesses if op.info is ops.STORE]
        table = _table_of(variable, stores)
        if table is None:
            return False
        variable.space, variable.initializer = CONSTANT, table
        for store in stores:
            self.cells[store] = []
        return True

    def choose_scalars(self, variable: Variable, accesses: list[Op], pinned: set[int]) -> None:
        """A vector is pinned whole or not at all, so no access is split."""
        for op in accesses:
            if not is_in_bounds(op):
                self.cells[op] = []
                continue
            start = scalar_address(op).offset
            if start not in pinned:
                self.cells[op] = []
                for position, value in enumerate(moved_values(op), start):
                    initial = variable.initializer
                    first = initial[position] if initial else Undef(value.type)
                    self.first_values[variable, position] = first
                    self.cells[op].append((variable, position))

    def choose_raw(self, variable: Variable, accesses: list[Op]) -> None:
        """Raw memory is taken if its scalars never overlap, nor change type."""
        cells: dict[Op, list[Cell]] = {}
        types: dict[int, Type] = {}
        for op in accesses:
            start, type = op.args[1], moved_values(op)[0].type
            assert isinstance(start, Const)
            offsets = [
                start.bits + index * type.bits // 8 for index in range(len(moved_values(op)))
            ]
            if any(types.setdefault(offset, type) is not type for offset in offsets):
                return
            cells[op] = [(variable, offset) for offset in offsets]
        end = 0
        for offset in sorted(types):
            if offset < end:
                return
            end = offset + types[offset].bits // 8
        self.cells.update(cells)
        for offset, type in types.items():
            self.first_values[variable, offset] = Undef(type)

    def function(self, function: Function) -> None:
        old = function.body.regions.pop()
        frame = self.frames[function.body] = self.builder.open_function(function)
        for cell, value in self.first_values.items():
            self.slots[cell] = self.builder.slot(value, cell[0].name)
        function.body.regions[0].name = old.name
        self.region(old.ops)
        self.builder.close(frame)

    def region(self, body: list[Op]) -> None:
        builder = self.builder
        for op in body:
            update_operands(op)
            builder.location = op.location
            if isinstance(op, Construct):
                self.construct(op)
            elif isinstance(op, Jump):
                if op.info is ops.EXIT:
                    builder.exit(self.frames[op.target], op.args)
                else:
                    builder.repeat(self.frames[op.target])
                    builder.ops[-1].args[:0] = op.args
            elif op.info.flags & ops.TERMINATOR:
                builder.stop(op.info)
            elif op in self.cells:
                self.access(op, self.cells[op])
            else:
                builder.append(op)

    def access(self, op: Op, cells: list[Cell]) -> None:
        if op.info is ops.STORE:
            for index, cell in enumerate(cells):
                self.builder.write(self.slots[cell], op.args[1 + op.imm + index])
        for index, result in enumerate(op.results):
            replace(result, self.slots[cells[index]].value if cells else Undef(result.type))

    def construct(self, old: Construct) -> None:
        builder = self.builder
        if old.info is ops.LOOP:
            written = [cell for op in effects_of(old).writes for cell in self.cells.get(op, [])]
            frame = builder.open_loop([self.slots[cell] for cell in dict.fromkeys(written)])
        else:
            frame = builder.open_block()
        self.frames[old] = frame
        new = frame.construct
        new.info, new.cases, new.name = old.info, old.cases, old.name
        new.hint, new.imm, new.flags = old.hint, old.imm, old.flags
        new.args[:0] = old.args
        new.params[:0] = old.params
        new.results = list(old.results)
        for result in old.params + old.results:
            result.op = new
        for index, region in enumerate(old.regions):
            if index:
                builder.next_arm(frame)
            new.regions[index].name = region.name
            self.region(region.ops)
        builder.close(frame)
