"""Writes a module with typed pointers as LLVM 3.7 bitcode.

It covers what DXIL allows. Local names and debug information are not written.
"""

from __future__ import annotations

from typing import Final

from wavec.llvm import model
from wavec.llvm.bitcode import codes
from wavec.llvm.bitcode.bitstream import BitWriter
from wavec.llvm.bitcode.numbering import Numbering, is_plain_data
from wavec.llvm.model import Function, Instruction, Module, Type, Value

_BINARIES: Final = codes.numbered(codes.INTEGER_BINARIES) | codes.numbered(codes.FLOAT_BINARIES)
_CASTS: Final = codes.numbered(codes.CASTS)
_FLOAT_PREDICATES: Final = codes.numbered(model.FLOAT_PREDICATES)
_INTEGER_PREDICATES: Final = codes.numbered(model.INTEGER_PREDICATES, codes.FIRST_INTEGER_PREDICATE)
_RECORDS: Final = (
    dict.fromkeys(_BINARIES, codes.BINARY)
    | dict.fromkeys(_CASTS, codes.CAST)
    | {
        "icmp": codes.COMPARE, "fcmp": codes.COMPARE, "select": codes.SELECT, "phi": codes.PHI,
        "extractvalue": codes.EXTRACT_VALUE, "getelementptr": codes.ADDRESS, "load": codes.LOAD,
        "store": codes.STORE, "alloca": codes.ALLOCA, "atomicrmw": codes.ATOMIC,
        "cmpxchg": codes.COMPARE_EXCHANGE, "ret": codes.RETURN, "br": codes.BRANCH,
        "switch": codes.SWITCH, "unreachable": codes.UNREACHABLE,
    }
)  # fmt: skip
_ACROSS_THREADS: Final = 1


def write_bitcode(module: Module) -> bytes:
    numbering = Numbering(module)
    data = _Writer(module, numbering).write()
    numbering.release()
    return data


def _signed(value: int) -> int:
    """The sign goes in the lowest bit. The most negative 64-bit number is written as -0."""
    return value << 1 if value >= 0 else (-value << 1 | 1) & 0xFFFFFFFFFFFFFFFF


def _flag_bits(made: Instruction) -> int:
    bits = 0
    for flag in made.flags:
        bits |= codes.FLAG_BITS[flag]
    return bits


def _scalar_bits(constant: Value) -> int:
    if isinstance(constant, model.FloatConstant):
        return constant.bits
    assert isinstance(constant, model.IntConstant)
    return constant.value


class _Writer:
    def __init__(self, module: Module, numbering: Numbering) -> None:
        self.module = module
        self.numbering = numbering
        self.types = numbering.types
        self.out = BitWriter()
        self.attribute_lists: dict[tuple[str, ...], int] = {}
        self.next_slot = 0

    def write(self) -> bytes:
        out, module = self.out, self.module
        out.enter(codes.MODULE_BLOCK)
        out.record(codes.MODULE_VERSION, [1])
        self._attributes()
        self._types()
        out.define_text()
        out.text(codes.MODULE_TRIPLE, module.triple)
        out.text(codes.MODULE_DATA_LAYOUT, module.data_layout)
        self._globals()
        self._constants()
        self._metadata()
        out.enter(codes.SYMBOL_BLOCK)
        out.define_text()
        named: list[Value] = [*module.variables, *module.functions]
        for value in named:
            if value.name:
                out.text(codes.SYMBOL_VALUE, value.name, value.slot)
        out.leave()
        for function in module.functions:
            if function.blocks:
                self._body(function)
        out.leave()
        return out.finish()

    def _attributes(self) -> None:
        out, lists = self.out, self.attribute_lists
        for function in self.module.functions:
            if function.attributes.function:
                lists.setdefault(function.attributes.function, len(lists) + 1)
        if not lists:
            return
        out.enter(codes.ATTRIBUTE_GROUP_BLOCK)
        for attributes, number in lists.items():
            numbers = [number, codes.OF_FUNCTION]
            for attribute in attributes:
                if attribute.startswith('"'):
                    texts = attribute[1:-1].split('"="', 1)
                    numbers.append(codes.ATTRIBUTE_KEY + len(texts) - 1)
                    for text in texts:
                        numbers += [*text.encode(), 0]
                else:
                    numbers += [codes.ATTRIBUTE_KEYWORD, codes.ATTRIBUTES.index(attribute)]
            out.record(codes.ATTRIBUTE_GROUP, numbers)
        out.leave()
        out.enter(codes.ATTRIBUTE_LIST_BLOCK)
        for number in lists.values():
            out.record(codes.ATTRIBUTE_LIST, [number])
        out.leave()

    def _types(self) -> None:
        out, types = self.out, self.types
        out.enter(codes.TYPE_BLOCK)
        out.define_text()
        out.record(codes.TYPE_COUNT, [len(types)])
        for type in types:
            kind = type.kind
            if kind == model.INTEGER:
                out.record(codes.TYPE_INTEGER, [type.size])
            elif kind == model.POINTER:
                out.record(codes.TYPE_POINTER, [types[type.inner()], type.size])
            elif kind in (model.ARRAY, model.VECTOR):
                code = codes.TYPE_ARRAY if kind == model.ARRAY else codes.TYPE_VECTOR
                out.record(code, [type.size, types[type.inner()]])
            elif kind == model.FUNCTION:
                head = [int(type.variadic), types[type.inner()]]
                out.record(codes.TYPE_FUNCTION, head + [types[each] for each in type.members])
            elif kind == model.STRUCT:
                self._struct(type)
            else:
                out.begin(codes.SIMPLE_TYPES[type.name], 0)
        out.leave()

    def _struct(self, type: Type) -> None:
        code = codes.TYPE_LITERAL_STRUCT
        if type.name:
            self.out.text(codes.TYPE_NAME, type.name)
            code = codes.TYPE_OPAQUE if type.opaque else codes.TYPE_NAMED_STRUCT
        self.out.record(code, [int(type.packed)] + [self.types[each] for each in type.members])

    def _globals(self) -> None:
        for variable in self.module.variables:
            self.out.record(codes.MODULE_VARIABLE, [
                self.types[variable.value_type],
                variable.type.size << 2 | codes.VARIABLE_HAS_TYPE | int(variable.constant),
                0 if variable.initializer is None else variable.initializer.slot + 1,
                codes.LINKAGES.index(variable.linkage),
                variable.align.bit_length(),
                0, 0, 0,  # section, visibility, thread locality
                int("unnamed_addr" in variable.flags),
                0, 0, 0,
            ])  # fmt: skip
        for function in self.module.functions:
            self.out.record(codes.MODULE_FUNCTION, [
                self.types[function.value_type],
                0,  # calling convention
                int(not function.blocks),
                codes.LINKAGES.index(function.linkage),
                self.attribute_lists.get(function.attributes.function, 0),
                0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
            ])  # fmt: skip

    def _constants(self) -> None:
        out = self.out
        out.enter(codes.CONSTANT_BLOCK)
        type = model.VOID
        for constant in self.numbering.constants:
            if constant.type is not type:
                type = constant.type
                out.begin(codes.CONSTANT_TYPE, 1)
                out.number(self.types[type])
            if isinstance(constant, model.IntConstant):
                out.begin(codes.CONSTANT_INTEGER, 1)
                out.number(_signed(constant.signed()))
            elif isinstance(constant, model.FloatConstant):
                out.begin(codes.CONSTANT_FLOAT, 1)
                out.number(constant.bits)
            elif isinstance(constant, model.KeywordConstant):
                undefined = constant.keyword in ("undef", "poison")
                out.begin(codes.CONSTANT_UNDEF if undefined else codes.CONSTANT_ZERO, 0)
            elif isinstance(constant, model.AggregateConstant):
                if is_plain_data(constant):
                    out.record(codes.CONSTANT_DATA, [_scalar_bits(e) for e in constant.elements])
                else:
                    out.record(codes.CONSTANT_AGGREGATE, [e.slot for e in constant.elements])
            else:
                assert isinstance(constant, model.ConstantExpression)
                self._constant_expression(constant.instruction)
        out.leave()

    def _constant_expression(self, made: Instruction) -> None:
        operands: list[int] = []
        for operand in made.operands:
            operands += [self.types[operand.type], operand.slot]
        if made.opcode == "getelementptr":
            code = codes.CONSTANT_INBOUNDS_ADDRESS if made.flags else codes.CONSTANT_ADDRESS
            self.out.record(code, [self.types[made.source_type], *operands])
        else:
            self.out.record(codes.CONSTANT_CAST, [_CASTS[made.opcode], *operands])

    def _metadata(self) -> None:
        out, numbers = self.out, self.numbering.metadata
        out.enter(codes.METADATA_BLOCK)
        out.define_text()
        for item in numbers:
            if isinstance(item, model.MetadataNode):
                code = codes.METADATA_DISTINCT_NODE if item.distinct else codes.METADATA_NODE
                out.begin(code, len(item.operands))
                for operand in item.operands:
                    out.number(0 if operand is None else numbers[operand] + 1)
            elif isinstance(item, model.MetadataString):
                out.text(codes.METADATA_STRING, item.text)
            else:
                out.begin(codes.METADATA_VALUE, 2)
                out.number(self.types[item.type])
                out.number(item.slot)
        for name, nodes in self.module.named_metadata.items():
            out.text(codes.METADATA_NAME, name)
            out.record(codes.METADATA_NAMED_NODE, [numbers[node] for node in nodes])
        out.leave()
        if self.numbering.attachment_kinds:
            out.enter(codes.METADATA_BLOCK)
            out.define_text()
            for name, number in self.numbering.attachment_kinds.items():
                out.text(codes.METADATA_KIND, name, number)
            out.leave()

    def _body(self, function: Function) -> None:
        out = self.out
        slot = self.numbering.count
        for argument in function.arguments:
            argument.slot = slot
            slot += 1
        self.next_slot = slot
        for position, block in enumerate(function.blocks):
            block.slot = position
            for made in block.instructions:
                if made.type is not model.VOID:
                    made.slot = slot
                    slot += 1
        out.enter(codes.FUNCTION_BLOCK)
        out.record(codes.BLOCK_COUNT, [len(function.blocks)])
        attachments: list[list[int]] = []
        position = 0
        for block in function.blocks:
            for made in block.instructions:
                self._instruction(made)
                if made.type is not model.VOID:
                    self.next_slot += 1
                if made.detail.metadata:
                    attachments.append(self._attachments(position, made))
                position += 1
        if attachments:
            out.enter(codes.ATTACHMENT_BLOCK)
            for numbers in attachments:
                out.record(codes.METADATA_ATTACHMENT, numbers)
            out.leave()
        out.leave()

    def _attachments(self, position: int, made: Instruction) -> list[int]:
        numbers = [position]
        for kind, node in made.detail.metadata:
            numbers += [self.numbering.attachment_kinds[kind], self.numbering.metadata[node]]
        return numbers

    def _relative(self, value: Value) -> int:
        return self.next_slot - value.slot & 0xFFFFFFFF

    def _typed(self, value: Value) -> list[int]:
        """A value that is not defined yet is followed by its type."""
        if value.slot < self.next_slot:
            return [self.next_slot - value.slot]
        return [self._relative(value), self.types[value.type]]

    def _begin_with(self, code: int, first: Value, others: int) -> None:
        """`begin`, then `_typed(first)`, without making a list for the commonest records."""
        if first.slot < self.next_slot:
            self.out.begin(code, others + 1)
            self.out.number(self.next_slot - first.slot)
        else:
            self.out.begin(code, others + 2)
            self.out.number(self._relative(first))
            self.out.number(self.types[first.type])

    def _instruction(self, made: Instruction) -> None:
        out, operands, callee = self.out, made.operands, made.callee
        if callee is not None:
            out.begin(codes.CALL, 4 + len(operands))
            out.number(0)  # the call has no attributes of its own
            out.number(codes.CALL_HAS_TYPE)
            out.number(self.types[made.source_type])
            out.number(self._relative(callee))
            for operand in operands:
                out.number(self._relative(operand))
            return
        code = _RECORDS[made.opcode]
        if code in (codes.BINARY, codes.COMPARE):
            flags = _flag_bits(made)
            self._begin_with(code, operands[0], 3 if flags else 2)
            out.number(self._relative(operands[1]))
            if code == codes.BINARY:
                out.number(_BINARIES[made.opcode])
            else:
                known = _INTEGER_PREDICATES if made.opcode == "icmp" else _FLOAT_PREDICATES
                out.number(known[made.predicate])
            if flags:
                out.number(flags)
        elif code == codes.EXTRACT_VALUE:
            self._begin_with(code, operands[0], len(made.indices))
            for index in made.indices:
                out.number(index)
        elif code == codes.CAST:
            self._begin_with(code, operands[0], 2)
            out.number(self.types[made.type])
            out.number(_CASTS[made.opcode])
        elif code == codes.PHI:
            out.begin(code, 1 + 2 * len(operands))
            out.number(self.types[made.type])
            for index, operand in enumerate(operands):
                out.number(_signed(self.next_slot - operand.slot))
                out.number(made.targets[index].slot)
        else:
            out.record(code, self._numbers(code, made))

    def _numbers(self, code: int, made: Instruction) -> list[int]:
        operands, types = made.operands, self.types
        if code == codes.BRANCH:
            return [block.slot for block in made.targets] + [self._relative(v) for v in operands]
        if code == codes.SELECT:
            chosen = [*self._typed(operands[1]), self._relative(operands[2])]
            return chosen + self._typed(operands[0])
        if code == codes.SWITCH:
            numbers = [types[operands[0].type], self._relative(operands[0]), made.targets[0].slot]
            for index in range(1, len(operands)):
                numbers += [operands[index].slot, made.targets[index].slot]
            return numbers
        align = made.detail.align.bit_length()
        if code == codes.ALLOCA:
            count = operands[0] if operands else self.module.i32(1)
            align |= codes.ALLOCA_HAS_TYPE
            return [types[made.source_type], types[count.type], count.slot, align]
        volatile = int("volatile" in made.flags)
        if code == codes.LOAD:
            return [*self._typed(operands[0]), types[made.type], align, volatile]
        if code == codes.STORE:
            return [*self._typed(operands[1]), *self._typed(operands[0]), align, volatile]
        if code in (codes.ATOMIC, codes.COMPARE_EXCHANGE):
            return self._atomic(made, volatile)
        numbers = [len(made.flags), types[made.source_type]] if code == codes.ADDRESS else []
        for operand in operands:
            numbers += self._typed(operand)
        return numbers

    def _atomic(self, made: Instruction, volatile: int) -> list[int]:
        operands = made.operands
        orderings = [codes.ORDERINGS.index(ordering) for ordering in made.detail.orderings]
        ordered = [volatile, orderings[0], _ACROSS_THREADS]
        numbers = self._typed(operands[0])
        if made.predicate:
            operation = codes.ATOMICS.index(made.predicate)
            return [*numbers, self._relative(operands[1]), operation, *ordered]
        numbers += [*self._typed(operands[1]), self._relative(operands[2])]
        return [*numbers, *ordered, orderings[1], int("weak" in made.flags)]
