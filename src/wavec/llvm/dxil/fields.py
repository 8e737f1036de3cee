"""Forgiving access to metadata, which may be damaged: its users check what they rely on."""

from __future__ import annotations

from wavec.llvm import model
from wavec.llvm.model import MetadataNode, Module, Value


def entry_of(names: tuple[str, ...], number: int) -> str:
    """The first name stands for every unknown number."""
    return names[number] if 0 <= number < len(names) else names[0]


def numbers_in(constant: Value | None) -> list[int]:
    if not isinstance(constant, model.AggregateConstant):
        return []
    return [Fields(each).own_number() for each in constant.elements]


class Fields:
    """A metadata operand. What is missing reads as 0, "" or no operands."""

    def __init__(self, value: Value | None) -> None:
        self.value = value
        self.operands: list[Value | None] = (
            value.operands if isinstance(value, MetadataNode) else []
        )

    def at(self, index: int) -> Fields:
        return Fields(self.operands[index] if index < len(self.operands) else None)

    def each(self) -> list[Fields]:
        return [Fields(operand) for operand in self.operands]

    def own_number(self) -> int:
        return self.value.value if isinstance(self.value, model.IntConstant) else 0

    def number(self, index: int) -> int:
        return self.at(index).own_number()

    def own_text(self) -> str:
        return one_line(self.value.text) if isinstance(self.value, model.MetadataString) else ""

    def tag(self, tag: int) -> Fields:
        """The value that follows `tag` in a list of pairs."""
        for index in range(0, len(self.operands), 2):
            if self.number(index) == tag:
                return self.at(index + 1)
        return Fields(None)


def named(module: Module, name: str) -> Fields:
    """The first node of a name."""
    nodes = module.named_metadata.get(name)
    return Fields(nodes[0] if nodes else None)


def one_line(text: str) -> str:
    """A name must not be able to end the comment that it is shown in."""
    return "".join([c if c.isprintable() else "?" for c in text])
