"""Reads LLVM 3.7 bitcode into a module. Damage is reported with its offset."""

from __future__ import annotations

from typing import Final

from wavec.llvm import model
from wavec.llvm.bitcode import codes
from wavec.llvm.bitcode.bitstream import Record, read_blocks
from wavec.llvm.bitcode.bodies import BodyReader
from wavec.llvm.bitcode.span import Span
from wavec.llvm.bitcode.tables import Tables, alignment, records, require_type
from wavec.llvm.model import Function, GlobalVariable, Module
from wavec.support.source import RecordedLocation

_MAX_PARAMETERS: Final = 256


def read_bitcode(span: Span) -> Module:
    blocks = read_blocks(span)
    if not blocks or blocks[0].code != codes.MODULE_BLOCK:
        raise span.error(4, "there is no LLVM 3.7 module here; later bitcode is not supported")
    return _ModuleReader(span.path).read(blocks[0])


def _linkage(record: Record) -> str:
    return codes.LINKAGES[record.index(record.next(), len(codes.LINKAGES), "linkage")]


class _ModuleReader:
    def __init__(self, path: str) -> None:
        self.path = path
        self.tables = Tables()
        self.module = self.tables.module
        self.initializers: list[tuple[GlobalVariable, int, Record]] = []
        self.defined: list[Function] = []

    def read(self, block: Record) -> Module:
        bodies: list[Record] = []
        for record in block.children or []:
            if record.children is None:
                self._record(record)
            elif record.code == codes.FUNCTION_BLOCK:
                bodies.append(record)
            else:
                self._table(record)
        for variable, number, record in self.initializers:
            initializer = self.tables.constant(record, number)
            variable.initializer = require_type(record, initializer, variable.value_type)
        if len(bodies) != len(self.defined):
            raise block.error(f"{len(self.defined)} functions have {len(bodies)} bodies")
        for function, body in zip(self.defined, bodies, strict=True):
            BodyReader(self.tables, function, self.path).read(body)
        return self.module

    def _table(self, block: Record) -> None:
        tables, code = self.tables, block.code
        if code == codes.TYPE_BLOCK:
            tables.read_types(block)
        elif code == codes.ATTRIBUTE_GROUP_BLOCK:
            tables.read_attribute_groups(block)
        elif code == codes.ATTRIBUTE_LIST_BLOCK:
            tables.read_attribute_lists(block)
        elif code == codes.CONSTANT_BLOCK:
            tables.read_constants(block)
        elif code == codes.METADATA_BLOCK:
            tables.read_metadata(block)
        elif code == codes.SYMBOL_BLOCK:
            for record in records(block):
                value = tables.values[record.index(record.next(), len(tables.values), "value")]
                if isinstance(value, model.Global):
                    value.name = record.text()

    def _record(self, record: Record) -> None:
        code = record.code
        if code == codes.MODULE_VERSION and record.next() != 1:
            raise record.error("this is not LLVM 3.7 bitcode")
        if code in codes.MODULE_ALIASES:
            raise record.error("aliases are not supported")
        if code == codes.MODULE_TRIPLE:
            self.module.triple = record.text()
        elif code == codes.MODULE_DATA_LAYOUT:
            self.module.data_layout = record.text()
        elif code in (codes.MODULE_VARIABLE, codes.MODULE_FUNCTION):
            made = (
                self._variable(record) if code == codes.MODULE_VARIABLE else self._function(record)
            )
            made.location = RecordedLocation(self.path)
            self.tables.values.append(made)

    def _variable(self, record: Record) -> model.Global:
        type = self.tables.type(record)
        traits = record.next()
        if traits & codes.VARIABLE_HAS_TYPE:
            variable = self.module.add_variable("", type, traits >> 2)
        elif type.kind == model.POINTER:
            variable = self.module.add_variable("", type.inner(), type.size)
        else:
            raise record.error("a variable's type is not a pointer")
        variable.constant = bool(traits & 1)
        if initializer := record.next():
            self.initializers.append((variable, initializer - 1, record))
        variable.linkage = _linkage(record)
        variable.align = alignment(record.next())
        if any(record.rest()[3:4]):  # after the section, visibility and thread locality
            variable.flags = ("unnamed_addr",)
        return variable

    def _function(self, record: Record) -> model.Global:
        type = self.tables.type(record)
        signature = type.inner() if type.kind == model.POINTER else type
        if signature.kind != model.FUNCTION or len(signature.members) > _MAX_PARAMETERS:
            raise record.error("a function's type is invalid")
        function = self.module.add_function("", signature)
        record.next()  # calling convention
        if not record.next():
            self.defined.append(function)
        function.linkage = _linkage(record)
        function.attributes = self.tables.attributes(record)
        return function
