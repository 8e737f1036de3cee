"""The instructions inside a block. Vectors and aggregates become lists of scalars."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.builder import Builder
from wavec.ir.module import STORAGE, Variable
from wavec.ir.nodes import PRECISE, Const, Op, Result, Undef, Value, const_bits, word
from wavec.ir.types import INTEGERS, VOID
from wavec.llvm import model
from wavec.llvm.model import Instruction
from wavec.llvm.reading import arithmetic, memory
from wavec.llvm.reading.layout import element_of, has_odd_width, scalar_type
from wavec.llvm.reading.memory import Pointer
from wavec.llvm.reading.program import Program
from wavec.llvm.reading.storage import roots_of
from wavec.support.diagnostics import CompileError, error_at

_OFFSET_LIMIT: Final = 1 << 31
_NARROW_SCOPES: Final = ("singlethread", "wavefront", "workgroup")


class InstructionReader:
    """Knows what each LLVM value became. A dialect overrides `read_call`."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.layout = program.layout
        self.b = Builder([], folds=False)
        self.values: dict[model.Value, list[Value]] = {}
        self.pointers: dict[model.Value, Pointer] = {}

    def error(self, message: str) -> CompileError:
        return error_at(self.b.location, message)

    def scalars(self, value: model.Value) -> list[Value]:
        known = self.values.get(value)
        if known is not None:
            return known
        at = self.b.location
        if isinstance(value, model.IntConstant):
            return [const_bits(scalar_type(value.type, at), value.value)]
        if isinstance(value, model.FloatConstant):
            return [Const(scalar_type(value.type, at), value.bits)]
        if isinstance(value, model.AggregateConstant):
            return [scalar for element in value.elements for scalar in self.scalars(element)]
        types = self.layout.scalar_types(value.type, at)
        if isinstance(value, model.KeywordConstant):
            if value.keyword == "zeroinitializer":
                return [const_bits(type, 0) for type in types]
            return [Undef(type) for type in types]
        if isinstance(value, model.ConstantExpression):
            self.read(value.instruction)
            return self.values[value.instruction]
        raise self._undefined(value)

    def scalar(self, value: model.Value) -> Value:
        scalars = self.scalars(value)
        if len(scalars) != 1:
            raise self.error("an operand must be a scalar here")
        return scalars[0]

    def pointer(self, value: model.Value) -> Pointer:
        known = self.pointers.get(value)
        if known is not None:
            return known
        if isinstance(value, model.GlobalVariable):
            return Pointer(self.program.global_variable(value))
        if isinstance(value, model.ConstantExpression) and value.type.kind == model.POINTER:
            self._read_pointer(value.instruction)
            return self.pointers[value.instruction]
        is_undefined = isinstance(value, model.KeywordConstant) and value.keyword != "null"
        if is_undefined and value.type.kind == model.POINTER and self.program.is_whole:
            return Pointer(self.program.nowhere())
        if isinstance(value, model.Constant) or value.type.kind != model.POINTER:
            raise self.error("a pointer that leads into no variable is not supported")
        raise self._undefined(value)

    def _undefined(self, value: model.Value) -> CompileError:
        what = f"'%{value.name}'" if value.name else "a value"
        return self.error(f"{what} is used where its definition may not have run")

    def define(self, instruction: Instruction, values: list[Value]) -> None:
        expected = self.layout.scalar_types(instruction.type, self.b.location)
        if [value.type for value in values] != expected:
            raise self.error(f"the result of this '{instruction.opcode}' has the wrong type")
        self.values[instruction] = values
        if instruction.name:
            for value in values:
                if isinstance(value, (Op, Result)) and not value.name:
                    value.name = instruction.name

    def is_precise(self, instruction: Instruction) -> bool:
        flags = instruction.flags
        if "fast" in flags:
            return False
        loose = "reassoc" in flags and "contract" in flags and "nsz" in flags
        return not (loose and self.program.is_whole)

    def read(self, instruction: Instruction) -> None:
        opcode, operands = instruction.opcode, instruction.operands
        floats = element_of(instruction.type).kind == model.FLOATING and opcode != "load"
        if opcode == "fcmp" or (opcode == "call" and operands):
            floats = floats or element_of(operands[-1].type).kind == model.FLOATING
        self.b.flags = PRECISE if floats and self.is_precise(instruction) else 0
        if opcode == "call":
            self.read_call(instruction)
        elif instruction.type.kind == model.POINTER:
            self._read_pointer(instruction)
        elif opcode == "store":
            self._store(instruction)
        elif opcode == "fence":
            self._fence(instruction)
        elif opcode == "load":
            self.define(instruction, self._load(instruction))
        elif opcode == "atomicrmw" or opcode == "cmpxchg":
            self.define(instruction, self._atomic(instruction))
        elif opcode.endswith(("value", "element", "vector")):
            self.define(instruction, self._rearrange(instruction))
        else:
            self.define(instruction, self._compute(instruction))

    def read_call(self, call: Instruction) -> None:
        raise NotImplementedError

    def _compute(self, instruction: Instruction) -> list[Value]:
        b, opcode, operands = self.b, instruction.opcode, instruction.operands
        source = element_of(operands[0].type)
        if source.kind == model.POINTER:
            return [self._compare_pointers(instruction)]
        first = self.scalars(operands[0])
        if opcode == "select":
            arms = self._pairs(operands[1], operands[2])
            return [b.select(first[i % len(first)], x, y) for i, (x, y) in enumerate(arms)]
        if opcode == "freeze":
            return [const_bits(x.type, 0) if isinstance(x, Undef) else x for x in first]
        if opcode == "fneg":
            return [b.unary(ops.FNEG, x) for x in first]
        if opcode == "bitcast":
            for type in (operands[0].type, instruction.type):
                if type.kind == model.VECTOR and has_odd_width(type):
                    raise self.error(
                        f"a bitcast of a vector of {type.inner().name} is not supported"
                    )
            types = self.layout.scalar_types(instruction.type, b.location)
            return arithmetic.regroup(b, first, types)
        if opcode in model.CAST_OPCODES:
            target = element_of(instruction.type)
            return [arithmetic.cast(b, opcode, source, target, x) for x in first]
        if opcode != "icmp" and opcode != "fcmp" and opcode not in model.BINARY_OPCODES:
            raise self.error(f"this '{opcode}' is not supported")
        pairs = self._pairs(operands[0], operands[1])
        predicate = instruction.predicate
        if opcode == "icmp":
            return [arithmetic.compare_integers(b, predicate, source.size, x, y) for x, y in pairs]
        if opcode == "fcmp":
            return [arithmetic.compare_floats(b, predicate, x, y) for x, y in pairs]
        negates = opcode == "fsub" and isinstance(first[0], Const) and len(first) == 1
        if negates and isinstance(first[0], Const) and first[0].bits == first[0].type.sign_bit:
            return [b.unary(ops.FNEG, pairs[0][1])]  # how LLVM 3.7 spells `fneg`
        return [arithmetic.binary(b, opcode, source, x, y) for x, y in pairs]

    def _pairs(self, first: model.Value, second: model.Value) -> list[tuple[Value, Value]]:
        if first.type is not second.type:
            raise self.error("the operands differ in type")
        return list(zip(self.scalars(first), self.scalars(second), strict=True))

    def _rearrange(self, instruction: Instruction) -> list[Value]:
        b, opcode, operands = self.b, instruction.opcode, instruction.operands
        whole = self.scalars(operands[0])
        if opcode == "extractvalue" or opcode == "insertvalue":
            start = self.layout.first_leaf(operands[0].type, instruction.indices, b.location)
            if opcode == "extractvalue":
                return whole[start : start + self.layout.shape(instruction.type, b.location).count]
            part = self.scalars(operands[1])
            return [*whole[:start], *part, *whole[start + len(part) :]]
        if not whole:
            raise self.error("a vector has no elements")
        unknown = Undef(whole[0].type)
        if opcode == "shufflevector":
            pool = whole + self.scalars(operands[1])
            return [
                pool[pick.bits] if isinstance(pick, Const) and pick.bits < len(pool) else unknown
                for pick in self.scalars(operands[2])
            ]
        index = self.scalar(operands[-1])
        if opcode == "insertelement":
            new = self.scalar(operands[1])
            return [self._if_equal(index, i, new, old) for i, old in enumerate(whole)]
        picked = whole[0]
        for position in range(1, len(whole)):
            picked = self._if_equal(index, position, whole[position], picked)
        return [picked]

    def _if_equal(self, index: Value, position: int, then: Value, otherwise: Value) -> Value:
        if isinstance(index, Const):
            return then if index.bits == position else otherwise
        equal = self.b.compare(ops.EQ, index, const_bits(index.type, position))
        return self.b.select(equal, then, otherwise)

    def _read_pointer(self, instruction: Instruction) -> None:
        b, opcode, operands = self.b, instruction.opcode, instruction.operands
        if opcode == "alloca":
            pointer = Pointer(self.program.stack_variable(instruction))
        elif opcode == "getelementptr":
            pointer = self._address(instruction)
        elif opcode in ("bitcast", "addrspacecast", "freeze"):
            pointer = self.pointer(operands[0])
        elif opcode == "select":
            x, y = self.pointer(operands[1]), self.pointer(operands[2])
            condition = self.scalar(operands[0])
            offset = b.select(condition, x.index(b), y.index(b))
            if x.same_memory(y):
                pointer = x.at(offset)
            else:
                pointer = self.merged(instruction, x, offset)
                pointer.chosen = b.select(condition, self.chosen(x), self.chosen(y))
        elif opcode == "load" and self._is_table(self.pointer(operands[0])):
            table = self.pointer(operands[0])
            pointer = Pointer(table.variable)
            pointer.element = table.index(b, 8)
        else:
            raise self.error(f"a pointer that comes from '{opcode}' is not supported")
        self.pointers[instruction] = pointer

    def _is_table(self, pointer: Pointer) -> bool:
        """Whether it leads into the pointers to an array's resources."""
        return bool(pointer.variable.shape) and pointer.element is None

    def merged(self, merge: Instruction, first: Pointer, offset: Value) -> Pointer:
        """The pointer that a phi or a select gives, with its choices but not the one chosen."""
        variables: list[Variable] = []
        for root in roots_of(merge):
            if isinstance(root, Instruction) and root.opcode == "alloca":
                variables.append(self.program.stack_variable(root))
            elif isinstance(root, model.GlobalVariable) or root in self.pointers:
                variables.append(self.pointer(root).variable)
        choices = {self.program.number_of(variable): variable for variable in variables}
        pointer = first.at(offset)
        pointer.choices = choices if len(choices) > 1 else {}
        if variables and self.program.is_nowhere(first.variable):
            pointer.variable = variables[0]
        return pointer

    def chosen(self, pointer: Pointer) -> Value:
        if pointer.element is not None or pointer.is_counter:
            raise self.error(
                f"choosing this pointer into '{pointer.variable.name}' is not supported"
            )
        return pointer.chosen if pointer.choices else word(self.program.number_of(pointer.variable))

    def require_same_memory(self, x: Pointer, y: Pointer) -> None:
        if not x.same_memory(y):
            names = f"'{x.variable.name}' and '{y.variable.name}'"
            raise self.error(f"mixing pointers into {names} is not supported")

    def _compare_pointers(self, instruction: Instruction) -> Value:
        if instruction.opcode != "icmp":
            raise self.error(f"'{instruction.opcode}' of a pointer is not supported")
        b = self.b
        x, y = self.pointer(instruction.operands[0]), self.pointer(instruction.operands[1])
        self.require_same_memory(x, y)
        predicate = instruction.predicate.replace("u", "s")  # a lower address has a lower offset
        return arithmetic.compare_integers(b, predicate, 32, x.index(b), y.index(b))

    def _address(self, instruction: Instruction) -> Pointer:
        at = self.b.location
        pointer = self.pointer(instruction.operands[0]).moved(0)
        type = instruction.source_type
        for position, operand in enumerate(instruction.operands[1:]):
            index = self.scalar(operand)
            if has_odd_width(operand.type):
                index = arithmetic.widened(self.b, index, element_of(operand.type).size, True)
            if position:
                member = type.member(index.bits if isinstance(index, Const) else -1)
                if member is None:
                    raise self.error("the indices do not fit the type")
                if type.kind == model.STRUCT and isinstance(index, Const):
                    pointer.offset += self.layout.offset_of(type, index.bits, at)
                else:
                    pointer.advance(self.b, index, self.layout.offset_of(type, 1, at))
                type = member
            else:
                pointer.advance(self.b, index, self.layout.shape(type, at).size)
        farthest = max([abs(pointer.offset), *[scale for _, scale in pointer.terms]])
        if farthest >= _OFFSET_LIMIT and pointer.variable.space == STORAGE:
            name = pointer.variable.name
            raise self.error(f"an offset of 2 GiB or more from '{name}' is not supported")
        return pointer

    def _runs(self, type: model.Type) -> list[tuple[int, model.Type, int]]:
        """A value in memory, as the offset, type and count of each run of scalars."""
        at = self.b.location
        leaves = self.layout.leaves(type, at)
        for leaf in leaves:
            if leaf.size not in INTEGERS:
                raise self.error(f"an {leaf.name} in memory is not supported")
        offsets = self.layout.leaf_offsets(type, at)
        if type.kind == model.VECTOR:
            return [(0, type.inner(), type.size)]
        return [(offset, leaves[index], 1) for index, offset in enumerate(offsets)]

    def _load(self, load: Instruction) -> list[Value]:
        self._order(load, ("seq_cst",))
        pointer = self.pointer(load.operands[0])
        values: list[Value] = []
        for offset, leaf, count in self._runs(load.type):
            type = scalar_type(leaf, self.b.location)
            values += memory.load(self.b, pointer.moved(offset), type, load.detail.align, count)
        if "volatile" in load.flags or load.detail.orderings:
            self._fence(load)
        return values

    def _store(self, store: Instruction) -> None:
        self._order(store, ("release", "seq_cst"))
        pointer = self.pointer(store.operands[1])
        values = self.scalars(store.operands[0])
        start = 0
        for offset, _, count in self._runs(store.operands[0].type):
            run = values[start : start + count]
            memory.store(self.b, pointer.moved(offset), run, store.detail.align)
            start += count
        if "volatile" in store.flags or store.detail.orderings:
            self._fence(store)

    def _order(self, access: Instruction, orderings: tuple[str, ...]) -> None:
        """The IR's atomics are relaxed, so an ordering is a fence. DXIL's say `seq_cst` in vain."""
        stated = access.detail.orderings
        if stated and stated[0] in orderings and not self.program.source.is_dxil():
            self._fence(access)

    def _fence(self, instruction: Instruction) -> None:
        narrow = instruction.detail.sync_scope.removesuffix("-one-as") in _NARROW_SCOPES
        scope = ops.DEVICE_MEMORY_IN_GROUP if narrow else ops.DEVICE_MEMORY
        self.b.emit(ops.FENCE, VOID, [], ops.GROUP_MEMORY | scope)

    def _atomic(self, instruction: Instruction) -> list[Value]:
        b, operation = self.b, instruction.predicate
        pointer = self.pointer(instruction.operands[0])
        values = [self.scalar(operand) for operand in instruction.operands[1:]]
        self._order(instruction, ("release", "acq_rel", "seq_cst"))
        if instruction.opcode == "cmpxchg":
            old = memory.atomic(b, ops.ATOMIC_COMPARE_EXCHANGE, pointer, values)
            results = [old, b.compare(ops.EQ, old, values[0])]
        else:
            result = memory.read_modify_write(b, operation, pointer, values[0])
            if result is None:
                raise self.error(f"'atomicrmw {operation}' is not supported")
            results = [result]
        self._order(instruction, ("acquire", "acq_rel", "seq_cst"))
        return results
