"""Numbers all that a module reaches, in the order in which bitcode must define it."""

from __future__ import annotations

from typing import Final

from wavec.llvm import model
from wavec.llvm.bitcode import codes
from wavec.llvm.model import Constant, Function, MetadataNode, Module, Type, Value

_SEEN: Final = -2


def is_plain_data(constant: model.AggregateConstant) -> bool:
    """Whether its elements are stored in its own record."""
    if constant.type.kind == model.STRUCT or constant.type.inner().size not in (8, 16, 32, 64):
        return False
    return all(
        isinstance(each, (model.IntConstant, model.FloatConstant)) for each in constant.elements
    )


class Numbering:
    """A value's number is its `slot`. Every constant is numbered at the module's level."""

    def __init__(self, module: Module) -> None:
        self.types: dict[Type, int] = {}
        self.constants: list[Value] = []
        self.metadata: dict[Value, int] = {}
        self.attachment_kinds: dict[str, int] = {}
        self._module = module
        self._scalars: dict[Type, list[Value]] = {}  # grouped: a change of type costs a record
        self._compounds: list[Value] = []
        self._open_nodes: set[Value] = set()
        for variable in module.variables:
            self._type(variable.type)
            if variable.initializer is not None:
                self._constant(variable.initializer)
        for function in module.functions:
            self._type(function.type)
            self._body(function)
        for nodes in module.named_metadata.values():
            for node in nodes:
                self._metadata(node)
        for type, scalars in self._scalars.items():
            self._type(type)
            self.constants += scalars
        self.constants += self._compounds
        self.count = 0
        values: list[Value] = [*module.variables, *module.functions, *self.constants]
        for value in values:
            value.slot = self.count
            self.count += 1

    def release(self) -> None:
        """Let the module be numbered again."""
        for constant in self.constants:
            constant.slot = -1

    def _type(self, type: Type) -> None:
        if type not in self.types:
            if type.element is not None:
                self._type(type.element)
            for member in type.members:
                self._type(member)
            self.types[type] = len(self.types)

    def _constant(self, constant: Value) -> None:
        if constant.slot != -1 or isinstance(constant, model.Global):
            return
        constant.slot = _SEEN
        if isinstance(constant, model.AggregateConstant):
            parts = [] if is_plain_data(constant) else constant.elements
        elif isinstance(constant, model.ConstantExpression):
            parts = constant.instruction.operands
        else:
            group = self._scalars.get(constant.type)
            if group is None:
                self._scalars[constant.type] = [constant]
            else:
                group.append(constant)
            return
        for part in parts:
            self._constant(part)
        self._type(constant.type)
        self._compounds.append(constant)

    def _body(self, function: Function) -> None:
        last = model.VOID
        for block in function.blocks:
            for made in block.instructions:
                for operand in made.operands:
                    if operand.slot == -1 and isinstance(operand, Constant):
                        self._constant(operand)
                if made.callee is None and made.type is not last:
                    last = made.type
                    self._type(last)
                    if not made.operands and made.opcode == "alloca":
                        self._constant(self._module.i32(1))
                if made.detail is not model.NO_DETAIL:
                    for kind, node in made.detail.metadata:
                        self._attachment_kind(kind)
                        self._metadata(node)

    def _attachment_kind(self, kind: str) -> None:
        if kind in codes.METADATA_KINDS:
            self.attachment_kinds[kind] = codes.METADATA_KINDS.index(kind)
        elif kind not in self.attachment_kinds:
            self.attachment_kinds[kind] = len(codes.METADATA_KINDS) + len(self.attachment_kinds)

    def _metadata(self, item: Value) -> None:
        if item in self.metadata:
            return
        if isinstance(item, MetadataNode):
            if item in self._open_nodes:  # a loop's node refers to itself
                return
            self._open_nodes.add(item)
            for operand in item.operands:
                if operand is not None:
                    self._metadata(operand)
        elif isinstance(item, Constant):
            self._constant(item)
        self.metadata[item] = len(self.metadata)
