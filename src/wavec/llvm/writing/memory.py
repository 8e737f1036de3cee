"""Private, constant and group variables, as flat arrays of one scalar type each.

That is the only shape DXIL allows. A variable that mixes types becomes one array for each, a
boolean is stored as a word, and raw memory is an array of words.
"""

from __future__ import annotations

from typing import Final

from wavec.ir import ops, types
from wavec.ir.access import byte_address, path_indices, path_operands, variable_of
from wavec.ir.layout import (
    ArrayType,
    MatrixType,
    MemoryType,
    RawType,
    ScalarType,
    StructType,
    VectorType,
    element_type,
    scalar_types,
)
from wavec.ir.module import CONSTANT, GROUP, PRIVATE, Variable
from wavec.ir.nodes import Const, Op, Value
from wavec.llvm import model
from wavec.llvm.intrinsics import COMBINERS
from wavec.llvm.model import Instruction
from wavec.llvm.writing.instructions import TYPES, InstructionWriter
from wavec.support.diagnostics import error_at

LOCAL_SPACES: Final = (PRIVATE, CONSTANT, GROUP)

_ATOMIC_OPERATIONS: Final = {combiner: name for name, combiner in COMBINERS.items()}


def _stored(type: types.Type) -> types.Type:
    return types.I32 if type is types.BOOL else type


def _count(type: MemoryType, wanted: types.Type) -> int:
    """How many of its scalars are stored as `wanted`."""
    if isinstance(type, ScalarType):
        return int(_stored(type.type) is wanted)
    if isinstance(type, VectorType):
        return type.count * _count(type.element, wanted)
    if isinstance(type, MatrixType):
        return type.count * _count(type.vector, wanted)
    if isinstance(type, ArrayType):
        return type.length * _count(type.element, wanted)
    if isinstance(type, StructType):
        return sum([_count(member.type, wanted) for member in type.members])
    return (type.size() + 3) // 4


class LocalMemory:
    """Writes the accesses of one function. The attributes are a dialect's choices."""

    def __init__(self, out: InstructionWriter) -> None:
        self.out = out
        self.stack_space = 0
        self.constant_space = 0
        self.private_globals = True  # a global can be private to a lane, as in DXIL
        self.ordering = "seq_cst"
        self.sync_scope = ""
        # Functions of one module must share the entries that are globals.
        self.arrays: dict[tuple[Variable, types.Type], model.Value] = {}

    def write(self, op: Op) -> None:
        """A load, a store or an atomic."""
        variable = variable_of(op.args[0])
        if op.info is ops.LOAD:
            values: list[Value] = list(op.results)
        else:
            values = path_operands(op)
        if isinstance(variable.content, RawType):
            self._write_raw(op, variable, values)
            return
        stored = _stored(values[0].type)
        terms: list[tuple[Value, int]] = []
        offset = self._locate(op, variable.content, stored, terms)
        start = self.out.scaled_sum(terms, offset)
        if op.info is not ops.LOAD and op.info is not ops.STORE:
            self.out.define(op, self.atomic(op, self._element(variable, stored, start, 0)))
            return
        for step, value in enumerate(values):
            if op.info is ops.LOAD and not self.out.is_needed(value):
                continue
            pointer = self._element(variable, stored, start, step)
            if op.info is ops.STORE:
                self.store(pointer, self.out.cast("zext", self.out.value(value), TYPES[stored]))
            else:
                loaded: model.Value = self.load(pointer, TYPES[stored])
                if value.type is types.BOOL:
                    loaded = self.out.compare("ne", loaded, self.out.target.i32(0))
                self.out.define(value, loaded)

    def _locate(
        self, op: Op, type: MemoryType, stored: types.Type, terms: list[tuple[Value, int]]
    ) -> int:
        """The path's place among the scalars of one type: the result, plus `terms`."""
        offset = 0
        for index in path_indices(op):
            inner = element_type(type, index)
            if not isinstance(index, Const):
                terms.append((index, _count(inner, stored)))
            elif isinstance(type, StructType):
                for member in type.members[: index.bits]:
                    offset += _count(member.type, stored)
            else:
                offset += index.bits * _count(inner, stored)
            type = inner
        return offset

    def _write_raw(self, op: Op, variable: Variable, values: list[Value]) -> None:
        out = self.out
        type = TYPES[values[0].type]
        moves = op.info is ops.LOAD or op.info is ops.STORE
        if type.size < 32 or (not moves and type is not model.I32):
            message = f"this {type.name} access to the untyped '{variable.name}' is not supported"
            raise error_at(op.location, message)
        address = byte_address(op)
        start: model.Value = out.target.i32(address.offset >> 2)
        if address.terms:
            start = out.binary_bits("lshr", out.scaled_sum(address.terms, 0), 2)
        if not moves:
            out.define(op, self.atomic(op, self._element(variable, types.I32, start, 0)))
            return
        words = type.size // 32
        integer = out.target.integer_type(type.size)
        for step, value in enumerate(values):
            low = self._element(variable, types.I32, start, step * words)
            high = self._element(variable, types.I32, start, step * 2 + 1) if words == 2 else None
            if op.info is ops.STORE:
                bits = out.cast("bitcast", out.value(value), integer)
                self.store(low, out.resize(bits, model.I32))
                if high is not None:
                    self.store(high, out.resize(out.binary_bits("lshr", bits, 32), model.I32))
            else:
                bits = out.resize(self.load(low, model.I32), integer)
                if high is not None:
                    upper = out.resize(self.load(high, model.I32), integer)
                    bits = out.binary("or", bits, out.binary_bits("shl", upper, 32))
                out.define(value, out.cast("bitcast", bits, type))

    def load(self, pointer: model.Value, type: model.Type) -> Instruction:
        instruction = self.out.emit(Instruction("load", type, [pointer]))
        instruction.own_detail().align = type.size // 8
        return instruction

    def store(self, pointer: model.Value, value: model.Value) -> Instruction:
        instruction = self.out.emit(Instruction("store", model.VOID, [value, pointer]))
        instruction.own_detail().align = value.type.size // 8
        return instruction

    def atomic(self, op: Op, pointer: model.Value) -> model.Value:
        """The old value."""
        out = self.out
        operands = [pointer, *[out.value(value) for value in path_operands(op)]]
        type = operands[1].type
        compares = op.info is ops.ATOMIC_COMPARE_EXCHANGE
        if type.kind == model.FLOATING and (compares or out.target.typed_pointers):
            if op.info.combiner is not None:
                raise error_at(op.location, f"'{op.info.name}' is not supported in this format")
            integer = out.target.integer_type(type.size)
            operands = [
                out.cast("bitcast", pointer, out.target.pointer_type(integer, pointer.type.size)),
                *[out.cast("bitcast", operand, integer) for operand in operands[1:]],
            ]
        if compares:
            pair = out.target.literal_struct([operands[1].type, model.I1])
            instruction = out.emit(Instruction("cmpxchg", pair, operands))
            instruction.own_detail().orderings = (self.ordering, self.ordering)
            instruction.detail.sync_scope = self.sync_scope
            return out.cast("bitcast", out.extract(instruction, 0), type)
        combiner = op.info.combiner
        operation = "xchg" if combiner is None else _ATOMIC_OPERATIONS[combiner]
        return out.cast(
            "bitcast", self.read_modify_write(operation, operands[0], operands[1]), type
        )

    def read_modify_write(
        self, operation: str, pointer: model.Value, value: model.Value
    ) -> Instruction:
        instruction = self.out.emit(Instruction("atomicrmw", value.type, [pointer, value]))
        instruction.predicate = operation
        instruction.own_detail().orderings = (self.ordering,)
        instruction.detail.sync_scope = self.sync_scope
        return instruction

    def whole(self, variable: Variable) -> model.Value:
        """The address of a variable whose scalars have one type."""
        return self._array(variable, _stored(scalar_types(variable.content)[0].type))

    def _array(self, variable: Variable, stored: types.Type) -> model.Value:
        array = self.arrays.get((variable, stored))
        if array is None:
            array = self.arrays[variable, stored] = self._declare(variable, stored)
        return array

    def _element(
        self, variable: Variable, stored: types.Type, start: model.Value, step: int
    ) -> model.Value:
        out = self.out
        array = self._array(variable, stored)
        if isinstance(variable.content, ScalarType) and not out.target.typed_pointers:
            return array
        index = start
        if isinstance(start, model.IntConstant):
            index = out.target.i32(start.value + step)
        elif step:
            index = out.binary_bits("add", start, step)
        type = out.target.pointer_type(TYPES[stored], array.type.size)
        address = Instruction("getelementptr", type, [array, out.target.i32(0), index])
        if isinstance(array, model.GlobalVariable):
            address.source_type = array.value_type
            if isinstance(index, model.IntConstant):
                address.flags = ("inbounds",)
                return model.ConstantExpression(address)
        elif isinstance(array, Instruction):
            address.source_type = array.source_type
        return out.address(address)

    def _declare(self, variable: Variable, stored: types.Type) -> model.Value:
        target = self.out.target
        count = _count(variable.content, stored)
        type = target.array_type(TYPES[stored], count)
        name = variable.name or variable.space
        initializer = self._initializer(variable, stored, type)
        if isinstance(variable.content, ScalarType) and not target.typed_pointers:
            type = TYPES[stored]
            if isinstance(initializer, model.AggregateConstant):
                initializer = initializer.elements[0]
            elif initializer is not None:
                initializer = target.zero(type)
        if variable.space == PRIVATE and (initializer is None or not self.private_globals):
            pointer = target.pointer_type(type, self.stack_space)
            alloca = Instruction("alloca", pointer, [])
            alloca.source_type = type
            alloca.own_detail().align = stored.bits // 8
            alloca.name = name if self.out.keeps_names else ""
            self.out.prologue.insert(0, alloca)
            if initializer is not None:
                self.out.prologue.append(Instruction("store", model.VOID, [initializer, alloca]))
            return alloca
        if variable.space == GROUP and initializer is not None:
            message = f"an initializer of the group's variable '{name}' is not supported"
            raise error_at(variable.location, message)
        taken = {other.name for other in target.variables} | {f.name for f in target.functions}
        while name in taken:
            name = f"{name}.{len(target.variables)}"
        space = self.constant_space if variable.space == CONSTANT else 0
        if variable.space == GROUP:
            space = model.GROUP_SPACE
        array = target.add_variable(name, type, space)
        array.align = stored.bits // 8
        array.constant = variable.space == CONSTANT
        if variable.space != GROUP or not target.typed_pointers:
            array.linkage = "internal"
            array.initializer = target.undef(type) if initializer is None else initializer
        return array

    def _initializer(
        self, variable: Variable, stored: types.Type, type: model.Type
    ) -> model.Value | None:
        if not variable.initializer:
            return None
        values = variable.initializer
        if not isinstance(variable.content, RawType):
            scalars = scalar_types(variable.content)
            values = [v for i, v in enumerate(values) if _stored(scalars[i].type) is stored]
        elements: list[model.Value] = []
        all_zero = True
        for value in values:
            element = self.out.value(value)
            if isinstance(element, model.IntConstant):
                element = self.out.target.scalar(TYPES[stored], element.value)
            elif not isinstance(element, model.FloatConstant):
                element = self.out.target.zero(TYPES[stored])
            all_zero = all_zero and element is self.out.target.zero(TYPES[stored])
            elements.append(element)
        return self.out.target.zero(type) if all_zero else model.AggregateConstant(type, elements)
