"""Reads the instructions of one function from bitcode."""

from __future__ import annotations

from typing import Final

from wavec.llvm import model
from wavec.llvm.bitcode import codes
from wavec.llvm.bitcode.bitstream import Record
from wavec.llvm.bitcode.tables import (
    Tables,
    alignment,
    binary_opcode,
    keyword,
    pointee,
    records,
    require_type,
    unzigzag,
)
from wavec.llvm.model import Block, Function, Instruction, Type, Value
from wavec.support.source import Location, RecordedLocation

_MEMORY_OPCODES: Final = {
    codes.LOAD: "load", codes.ATOMIC_LOAD: "load", codes.STORE: "store",
    codes.ATOMIC_STORE: "store", codes.ATOMIC: "atomicrmw", codes.COMPARE_EXCHANGE: "cmpxchg",
}  # fmt: skip
_TERMINATORS: Final = (codes.RETURN, codes.BRANCH, codes.SWITCH, codes.UNREACHABLE)


def _flags(made: Instruction, bits: int) -> tuple[str, ...]:
    names: tuple[str, ...] = ("exact",)
    if made.opcode.startswith("f"):
        names = ("fast",) if bits & 1 else codes.FLOAT_FLAGS
    elif made.opcode in ("add", "sub", "mul", "shl"):
        names = codes.WRAP_FLAGS
    return tuple([name for position, name in enumerate(names) if bits >> position & 1])


def _is_debug_call(made: Instruction) -> bool:
    return made.callee is not None and model.METADATA in made.source_type.members


class BodyReader:
    """Calls of debug intrinsics are dropped. Debug locations become source locations."""

    def __init__(self, tables: Tables, function: Function, path: str) -> None:
        self.tables = tables
        self.function = function
        self.values = tables.values
        self.instructions: list[Instruction] = []
        self.early: dict[int, tuple[Value, Record]] = {}
        self.whole_file = RecordedLocation(path)
        self.last_location: Location = self.whole_file

    def read(self, body: Record) -> None:
        first_local = len(self.values)
        self.values.extend(self.function.arguments)
        blocks = self.function.blocks
        finished = 0
        for record in body.children or []:
            if record.children is not None:
                self._inner_block(record)
            elif record.code == codes.BLOCK_COUNT:
                count = record.next()
                if blocks or count > len(body.children or []):
                    raise record.error("the number of blocks is wrong")
                blocks += [Block() for _ in range(count)]
            elif record.code in (codes.LOCATION, codes.SAME_LOCATION):
                self._location(record)
            else:
                made = self._instruction(record)
                made.location = self.whole_file
                self.instructions.append(made)
                if not _is_debug_call(made):
                    blocks[record.index(finished, len(blocks), "block")].instructions.append(made)
                    finished += made.opcode in model.TERMINATORS
                if made.type is not model.VOID:
                    self.values.append(made)
        if not blocks or finished != len(blocks):
            raise body.error("a function ends in the middle of a block")
        definitions: dict[Value, Value] = {}
        for number, (stand_in, record) in self.early.items():
            value = self.values[record.index(number, len(self.values), "value")]
            definitions[stand_in] = require_type(record, value, stand_in.type)
        model.replace_operands(self.function, definitions)
        del self.values[first_local:]

    def _location(self, record: Record) -> None:
        if record.code == codes.LOCATION:
            line, column = record.next(), record.next()
            path = self.tables.file_of_scope(record.next() - 1)
            self.last_location = RecordedLocation(path, line, column) if path else self.whole_file
        if self.instructions:
            self.instructions[-1].location = self.last_location

    def _inner_block(self, block: Record) -> None:
        if block.code == codes.CONSTANT_BLOCK:
            self.tables.read_constants(block)
        elif block.code == codes.SYMBOL_BLOCK:
            for record in records(block):
                named: Value
                if record.code == codes.SYMBOL_BLOCK_LABEL:
                    named = self._block(record)
                else:
                    named = self.values[record.index(record.next(), len(self.values), "value")]
                if not isinstance(named, model.Constant):
                    named.name = record.text()
        elif block.code == codes.ATTACHMENT_BLOCK:
            for record in records(block):
                if record.left() % 2:  # otherwise it is the function's own
                    self._attach(record)

    def _attach(self, record: Record) -> None:
        made = self.instructions[record.index(record.next(), len(self.instructions), "instruction")]
        while record.left():
            kind = self.tables.attachment_kinds.get(record.next())
            if kind is None:
                raise record.error("an attachment's kind is not defined")
            made.own_detail().metadata.append((kind, self.tables.node(record, record.next())))

    def _block(self, record: Record) -> Block:
        blocks = self.function.blocks
        return blocks[record.index(record.next(), len(blocks), "block")]

    def _numbered(self, record: Record, number: int, type: Type) -> Value:
        if 0 <= number < len(self.values):
            return require_type(record, self.values[number], type)
        if number not in self.early:
            self.early[number] = (Value(type), record)
        return require_type(record, self.early[number][0], type)

    def _number(self, record: Record) -> int:
        return len(self.values) - record.next() & 0xFFFFFFFF

    def _value(self, record: Record, type: Type) -> Value:
        return self._numbered(record, self._number(record), type)

    def _typed_value(self, record: Record) -> Value:
        number = self._number(record)
        if number < len(self.values):
            return self.values[number]
        return self._numbered(record, number, self.tables.type(record))

    def _instruction(self, record: Record) -> Instruction:
        code, tables = record.code, self.tables
        if code == codes.CALL:
            return self._call(record)
        if code in _MEMORY_OPCODES:
            return self._memory_access(record)
        if code in _TERMINATORS:
            return self._terminator(record)
        if code == codes.CAST:
            operands = [self._typed_value(record)]
            type = tables.type(record)
            return Instruction(keyword(record, record.next(), codes.CASTS, "cast"), type, operands)
        if code == codes.PHI:
            made = Instruction("phi", tables.type(record), [])
            made.targets = []
            while record.left():
                number = len(self.values) - unzigzag(record.next())
                made.operands.append(self._numbered(record, number, made.type))
                made.targets.append(self._block(record))
            return made
        if code == codes.ALLOCA:
            return self._alloca(record)
        if code == codes.FENCE:
            made = Instruction("fence", model.VOID, [])
            self._ordering(record, made)
            return made
        return tables.typed(record, self._computation(record))

    def _computation(self, record: Record) -> Instruction:
        code = record.code
        made = Instruction("getelementptr", model.VOID, [])
        operands = made.operands
        if code == codes.ADDRESS:
            made.flags = ("inbounds",) if record.next() else ()
            made.source_type = self.tables.type(record)
            while not operands or record.left():
                operands.append(self._typed_value(record))
            if pointee(record, operands[0]) is not made.source_type:
                raise record.error("an address is computed through the wrong type")
            return made
        operands.append(self._typed_value(record))
        type = operands[0].type
        if code == codes.BINARY:
            operands.append(self._value(record, type))
            made.opcode = binary_opcode(record, type)
            made.flags = _flags(made, record.optional())
        elif code == codes.COMPARE:
            operands.append(self._value(record, type))
            number = record.next()
            if number < codes.FIRST_INTEGER_PREDICATE:
                made.opcode = "fcmp"
                made.predicate = keyword(record, number, model.FLOAT_PREDICATES, "predicate")
                made.flags = _flags(made, record.optional())
            else:
                number -= codes.FIRST_INTEGER_PREDICATE
                made.opcode = "icmp"
                made.predicate = keyword(record, number, model.INTEGER_PREDICATES, "predicate")
        elif code == codes.SELECT:
            made.opcode = "select"
            operands.append(self._value(record, type))
            operands.insert(0, self._typed_value(record))
        elif code in (codes.EXTRACT_VALUE, codes.INSERT_VALUE):
            made.opcode = "extractvalue"
            if code == codes.INSERT_VALUE:
                made.opcode = "insertvalue"
                operands.append(self._typed_value(record))
            made.indices = tuple(record.rest())
        elif code == codes.EXTRACT_ELEMENT:
            made.opcode = "extractelement"
            operands.append(self._typed_value(record))
        elif code in (codes.INSERT_ELEMENT, codes.SHUFFLE):
            made.opcode = "shufflevector" if code == codes.SHUFFLE else "insertelement"
            second = type if code == codes.SHUFFLE else type.element or type
            operands += [self._value(record, second), self._typed_value(record)]
        else:
            raise record.error(f"an instruction with code {code} is invalid or not supported")
        return made

    def _terminator(self, record: Record) -> Instruction:
        if record.code == codes.UNREACHABLE:
            return Instruction("unreachable", model.VOID, [])
        if record.code == codes.RETURN:
            return Instruction(
                "ret", model.VOID, [self._typed_value(record)] if record.left() else []
            )
        if record.code == codes.BRANCH:
            made = Instruction("br", model.VOID, [])
            made.targets = [self._block(record)]
            if record.left():
                made.targets.append(self._block(record))
                made.operands.append(self._value(record, model.I1))
            return made
        type = self.tables.type(record)
        made = Instruction("switch", model.VOID, [self._value(record, type)])
        made.targets = [self._block(record)]
        while record.left():
            case = self._numbered(record, record.next(), type)
            if not isinstance(case, model.IntConstant):
                raise record.error("a case is not an integer constant")
            made.operands.append(case)
            made.targets.append(self._block(record))
        return made

    def _alloca(self, record: Record) -> Instruction:
        module = self.tables.module
        allocated = self.tables.type(record)
        count_type = self.tables.type(record)
        count = self._numbered(record, record.next(), count_type)
        align = record.next()
        if not align & codes.ALLOCA_HAS_TYPE:
            allocated = pointee(record, Value(allocated))
        operands = [] if count is module.i32(1) else [count]
        made = Instruction("alloca", module.pointer_type(allocated), operands)
        made.source_type = allocated
        made.own_detail().align = alignment(align)
        return made

    def _ordering(self, record: Record, made: Instruction) -> None:
        detail = made.own_detail()
        detail.orderings = (keyword(record, record.next(), codes.ORDERINGS, "ordering"),)
        detail.sync_scope = "" if record.next() else "singlethread"

    def _memory_access(self, record: Record) -> Instruction:
        code = record.code
        pointer = self._typed_value(record)
        type = pointee(record, pointer)
        made = Instruction(_MEMORY_OPCODES[code], type, [pointer])
        if code == codes.ATOMIC:
            made.operands.append(self._value(record, type))
            made.predicate = keyword(record, record.next(), codes.ATOMICS, "atomic operation")
        elif code == codes.COMPARE_EXCHANGE:
            made.operands.append(require_type(record, self._typed_value(record), type))
            made.operands.append(self._value(record, type))
            made.type = self.tables.module.literal_struct([type, model.I1])
        else:
            if made.opcode == "store":
                made.operands.insert(0, require_type(record, self._typed_value(record), type))
                made.type = model.VOID
            elif record.left() % 2:
                require_type(record, made, self.tables.type(record))
            made.own_detail().align = alignment(record.next())
        made.flags = ("volatile",) if record.next() else ()
        if code not in (codes.LOAD, codes.STORE):
            self._ordering(record, made)
        if code == codes.COMPARE_EXCHANGE:
            made.detail.orderings += (keyword(record, record.next(), codes.ORDERINGS, "ordering"),)
            made.flags = ("weak", *made.flags) if record.optional() else made.flags
        return made

    def _call(self, record: Record) -> Instruction:
        attributes = self.tables.attributes(record)
        convention = record.next()
        if convention & codes.CALL_HAS_TYPE:
            self.tables.type(record)
        callee = self._typed_value(record)
        signature = pointee(record, callee)
        if signature.kind != model.FUNCTION:
            raise record.error("what is called is not a function")
        made = Instruction("call", signature.inner(), [])
        made.callee = callee
        made.source_type = signature
        made.flags = ("tail",) if convention & 1 else ()
        if attributes is not self.tables.attribute_lists[0]:
            made.own_detail().attributes = attributes
        if _is_debug_call(made):
            if made.type is not model.VOID:
                raise record.error("a call that takes metadata has a result")
            return made
        made.operands = [self._value(record, type) for type in signature.members]
        while signature.variadic and record.left():
            made.operands.append(self._typed_value(record))
        return made
