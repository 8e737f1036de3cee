"""Reads the numbered tables of a bitcode module: types, attributes, constants and metadata."""

from __future__ import annotations

from typing import Final

from wavec.llvm import model
from wavec.llvm.bitcode import codes
from wavec.llvm.bitcode.bitstream import Record
from wavec.llvm.model import Attributes, Instruction, MetadataNode, Module, Type, Value
from wavec.llvm.text.spelling import quote
from wavec.support.limits import MAX_NESTING

_SIMPLE_TYPES: Final = {
    codes.SIMPLE_TYPES[type.name]: type
    for type in (model.VOID, model.FLOAT, model.DOUBLE, model.LABEL, model.HALF, model.METADATA)
}
_MAX_TYPE_SIZE: Final = 1 << 16  # of its spelling, which can be exponential in its records


def records(block: Record) -> list[Record]:
    return [record for record in block.children or [] if record.children is None]


def keyword(record: Record, number: int, keywords: tuple[str, ...], what: str) -> str:
    word = keywords[number] if 0 <= number < len(keywords) else ""
    if not word:
        raise record.error(f"there is no {what} number {number}")
    return word


def unzigzag(number: int) -> int:
    if number == 1:
        return -(1 << 63)
    return -(number >> 1) if number & 1 else number >> 1


def alignment(number: int) -> int:
    return (1 << (number & 31)) >> 1


def require_type(record: Record, value: Value, type: Type) -> Value:
    if value.type is not type:
        raise record.error("a value has the wrong type")
    return value


class Tables:
    def __init__(self) -> None:
        self.module = Module(typed_pointers=True)
        self.types: list[Type] = []
        self.values: list[Value] = []
        self.attribute_lists = [Attributes()]
        self.metadata: list[Value] = []
        self.attachment_kinds: dict[int, str] = {}
        self._groups: dict[int, tuple[int, tuple[str, ...]]] = {}
        self._file_steps: dict[int, int] = {}
        self._measures: dict[Type, tuple[int, int]] = {}
        # The constant block being read. A constant can use one that comes later.
        self._unread: dict[int, Record] = {}
        self._expression_sizes: dict[Value, int] = {}

    def type(self, record: Record) -> Type:
        return self.types[record.index(record.next(), len(self.types), "type")]

    def attributes(self, record: Record) -> Attributes:
        lists = self.attribute_lists
        return lists[record.index(record.next(), len(lists), "attribute list")]

    def read_types(self, block: Record) -> None:
        name = ""
        for record in records(block):
            if record.code == codes.TYPE_NAME:
                name = record.text()
            elif record.code != codes.TYPE_COUNT:
                type = self._type_definition(record, name)
                name = ""
                parts = type.members + ([] if type.element is None else [type.element])
                depth = 1 + max([0, *[self._measures[part][0] for part in parts]])
                size = 1 + sum([self._measures[part][1] for part in parts])
                if depth > MAX_NESTING or size > _MAX_TYPE_SIZE:
                    raise record.error("a type is too complex")
                self._measures[type] = (depth, 1 if type.name else size)
                self.types.append(type)

    def _type_list(self, record: Record) -> list[Type]:
        return [self.type(record) for _ in range(record.left())]

    def _type_definition(self, record: Record, name: str) -> Type:
        module, code = self.module, record.code
        if code in _SIMPLE_TYPES:
            return _SIMPLE_TYPES[code]
        if code == codes.TYPE_POINTER:
            return module.pointer_type(self.type(record), record.optional())
        first = record.next()
        if code == codes.TYPE_INTEGER and 0 < first <= 64:
            return module.integer_type(first)
        if code == codes.TYPE_ARRAY and first < 1 << 32:
            return module.array_type(self.type(record), first)
        if code == codes.TYPE_VECTOR and 0 < first < 1 << 16:
            return module.vector_type(self.type(record), first)
        if code == codes.TYPE_FUNCTION:
            return module.function_type(self.type(record), self._type_list(record), bool(first))
        if code == codes.TYPE_LITERAL_STRUCT:
            return module.literal_struct(self._type_list(record), bool(first))
        if code not in (codes.TYPE_NAMED_STRUCT, codes.TYPE_OPAQUE):
            raise record.error(f"a type with code {code} is invalid or not supported")
        name = name or str(len(self.types))
        if name in module.structs:
            raise record.error("two types have one name")
        struct = module.named_struct(name, self._type_list(record))
        struct.packed = bool(first)
        struct.opaque = code == codes.TYPE_OPAQUE
        return struct

    def read_attribute_groups(self, block: Record) -> None:
        for record in records(block):
            number, owner = record.next(), record.next()
            found: list[str] = []
            while record.left():
                found.append(_attribute(record))
            self._groups[number] = (owner, tuple(found))

    def read_attribute_lists(self, block: Record) -> None:
        for record in records(block):
            attributes = Attributes()
            for number in record.rest():
                if number not in self._groups:
                    raise record.error(f"there is no attribute group number {number}")
                owner, found = self._groups[number]
                if owner == codes.OF_FUNCTION:
                    attributes.function = found
                elif owner == 0:
                    attributes.result = found
                else:
                    attributes.parameters[owner - 1] = found
            self.attribute_lists.append(attributes)

    def read_constants(self, block: Record) -> None:
        first = len(self.values)
        type = model.I32
        for record in records(block):
            if record.code == codes.CONSTANT_TYPE:
                type = self.type(record)
            else:
                self._unread[len(self.values)] = record
                self.values.append(Value(type))
        for number in range(first, len(self.values)):
            self.constant(block, number)

    def constant(self, user: Record, number: int, depth: int = 0) -> Value:
        value = self.values[user.index(number, len(self.values), "value")]
        record = self._unread.pop(number, None)
        if record is not None and depth < MAX_NESTING:
            made = self._constant(record, value.type, depth + 1)
            self._check_size(record, made)
            value = self.values[number] = require_type(record, made, value.type)
        if not isinstance(value, model.Constant):
            raise user.error(f"value {number} is not a constant, or is made of itself")
        return value

    def _check_size(self, record: Record, made: Value) -> None:
        """Expressions that share operands would be exponential to walk, so they stay small."""
        if isinstance(made, model.ConstantExpression):
            size = 1 + sum([self._expression_sizes.get(v, 0) for v in made.instruction.operands])
            if size > MAX_NESTING:
                raise record.error("a constant expression is too complex")
            self._expression_sizes[made] = size

    def _constant(self, record: Record, type: Type, depth: int) -> Value:
        module, code = self.module, record.code
        if code == codes.CONSTANT_ZERO:
            return module.zero(type)
        if code == codes.CONSTANT_UNDEF:
            return module.undef(type)
        if code == codes.CONSTANT_INTEGER and type.kind == model.INTEGER:
            return module.scalar(type, unzigzag(record.next()))
        if code == codes.CONSTANT_FLOAT and type.kind == model.FLOATING:
            return module.scalar(type, record.next())
        elements: list[Value]
        if code == codes.CONSTANT_AGGREGATE:
            elements = [self.constant(record, number, depth) for number in record.rest()]
        elif code in (codes.CONSTANT_DATA, codes.CONSTANT_STRING, codes.CONSTANT_C_STRING):
            element = type.element or type
            if element.kind not in (model.INTEGER, model.FLOATING):
                raise record.error("a data constant does not hold numbers")
            numbers = record.rest() + [0] * (code == codes.CONSTANT_C_STRING)
            elements = [module.scalar(element, number) for number in numbers]
        else:
            return model.ConstantExpression(self._expression(record, type, depth))
        wanted = len(type.members) if type.kind == model.STRUCT else type.size
        if len(elements) != wanted or type.kind not in (model.STRUCT, model.ARRAY, model.VECTOR):
            raise record.error("a constant has the wrong number of elements")
        for index, value in enumerate(elements):
            require_type(record, value, type.member(index) or type)
        return model.AggregateConstant(type, elements)

    def _typed_constant(self, record: Record, depth: int) -> Value:
        type = self.type(record)
        return require_type(record, self.constant(record, record.next(), depth), type)

    def _expression(self, record: Record, type: Type, depth: int) -> Instruction:
        code = record.code
        if code == codes.CONSTANT_CAST:
            opcode = keyword(record, record.next(), codes.CASTS, "cast")
            return Instruction(opcode, type, [self._typed_constant(record, depth)])
        if code == codes.CONSTANT_BINARY:
            opcode = binary_opcode(record, type)
            operands = [self.constant(record, record.next(), depth) for _ in range(2)]
            return self.typed(record, Instruction(opcode, type, operands))
        if code not in (codes.CONSTANT_ADDRESS, codes.CONSTANT_INBOUNDS_ADDRESS):
            raise record.error(f"a constant with code {code} is invalid or not supported")
        if record.left() % 2:
            self.type(record)
        made = Instruction("getelementptr", type, [self._typed_constant(record, depth)])
        while record.left():
            made.operands.append(self._typed_constant(record, depth))
        made.source_type = pointee(record, made.operands[0])
        made.flags = ("inbounds",) if code == codes.CONSTANT_INBOUNDS_ADDRESS else ()
        return self.typed(record, made)

    def typed(self, record: Record, made: Instruction) -> Instruction:
        """Give an operation the type that its operands imply."""
        type = self.module.result_type(made)
        if type is None:
            raise record.error(f"invalid operands for '{made.opcode}'")
        made.type = type
        return made

    def read_metadata(self, block: Record) -> None:
        """Debug records become empty nodes; only the way to their file's name is kept."""
        later: list[tuple[Record, MetadataNode]] = []
        named: list[tuple[Record, str]] = []
        name = ""
        for record in records(block):
            code = record.code
            if code == codes.METADATA_STRING:
                self.metadata.append(model.MetadataString(record.text()))
            elif code == codes.METADATA_VALUE:
                self.metadata.append(self._typed_constant(record, 0))
            elif code == codes.METADATA_NAME:
                name = record.text()
            elif code == codes.METADATA_NAMED_NODE:
                named.append((record, name))
            elif code == codes.METADATA_KIND:
                number = record.next()
                self.attachment_kinds[number] = record.text()
            else:
                node = MetadataNode([])
                node.distinct = code == codes.METADATA_DISTINCT_NODE
                if node.distinct or code == codes.METADATA_NODE:
                    later.append((record, node))
                elif code in codes.FILE_FIELDS and codes.FILE_FIELDS[code] < record.left():
                    step = record.numbers[codes.FILE_FIELDS[code]] - 1
                    self._file_steps[len(self.metadata)] = step
                self.metadata.append(node)
        for record, node in later:
            node.operands = [self._item(record, n - 1) if n else None for n in record.rest()]
        for record, name in named:
            self.module.named_metadata[name] = [self.node(record, n) for n in record.rest()]

    def _item(self, record: Record, number: int) -> Value:
        return self.metadata[record.index(number, len(self.metadata), "metadata")]

    def node(self, record: Record, number: int) -> MetadataNode:
        node = self._item(record, number)
        if not isinstance(node, MetadataNode):
            raise record.error(f"metadata {number} is not a node")
        return node

    def file_of_scope(self, scope: int) -> str:
        name = self._file_steps.get(self._file_steps.get(scope, -1), -1)
        item = self.metadata[name] if 0 <= name < len(self.metadata) else None
        return item.text if isinstance(item, model.MetadataString) else ""


def binary_opcode(record: Record, type: Type) -> str:
    is_float = (type.element or type).kind == model.FLOATING
    names = codes.FLOAT_BINARIES if is_float else codes.INTEGER_BINARIES
    return keyword(record, record.next(), names, "operator")


def pointee(record: Record, pointer: Value) -> Type:
    if pointer.type.kind != model.POINTER:
        raise record.error("a pointer is needed")
    return pointer.type.inner()


def _attribute(record: Record) -> str:
    form = record.next()
    if form > codes.ATTRIBUTE_NUMBER:
        key = _quoted(record)
        return f"{key}={_quoted(record)}" if form == codes.ATTRIBUTE_KEY_VALUE else key
    name = keyword(record, record.next(), codes.ATTRIBUTES, "attribute")
    if form == codes.ATTRIBUTE_KEYWORD:
        return name
    return f"align {record.next()}" if name == "align" else f"{name}({record.next()})"


def _quoted(record: Record) -> str:
    characters: list[int] = []
    while character := record.next():
        characters.append(character)
    return quote(record.decode(characters))
