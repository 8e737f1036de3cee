"""Prints a module as LLVM text, in the dialect that its pointers belong to."""

from __future__ import annotations

from typing import Final

from wavec.llvm import model
from wavec.llvm.model import Block, Function, Global, Instruction, MetadataNode, Module, Value
from wavec.llvm.text.spelling import (
    quote,
    quote_bytes,
    spell_braces,
    spell_float,
    spell_name,
    spell_struct_body,
    spell_type,
)

_PREDECESSOR_COLUMN: Final = 50


def print_module(module: Module) -> str:
    return Printer(module).text()


def _joined(words: list[str]) -> str:
    return " ".join([word for word in words if word])


class Printer:
    """Names that clash get a suffix, so writers need not make theirs unique."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self._names: dict[Value, str] = {}
        self._groups: dict[tuple[str, ...], int] = {}
        self._nodes: dict[MetadataNode, int] = {}

    def comment(self, instruction: Instruction) -> str:
        """What a subclass has to say after an instruction."""
        return ""

    def text(self) -> str:
        module = self.module
        self._name([*module.variables, *module.functions], "@")
        for nodes in module.named_metadata.values():
            for node in nodes:
                self._number(node)
        for function in module.functions:
            self._group(function.attributes.function)
        settings = [
            ("source_filename", module.source_filename),
            ("target datalayout", module.data_layout),
            ("target triple", module.triple),
        ]
        sections = [
            [f"{key} = {quote(value)}" for key, value in settings if value],
            [f"{spell_type(t)} = type {spell_struct_body(t)}" for t in module.structs.values()],
            [self._variable(variable) for variable in module.variables],
        ]
        sections += [self._function(function) for function in module.functions]
        sections += [
            [f"attributes #{n} = {{ {' '.join(group)} }}" for group, n in self._groups.items()],
            [
                f"!{name} = !{{{', '.join([self.value(node) for node in nodes])}}}"
                for name, nodes in module.named_metadata.items()
            ],
            [f"!{number} = {self._node(node)}" for node, number in self._nodes.items()],
        ]
        return "\n\n".join(["\n".join(lines) for lines in sections if lines]) + "\n"

    def _name(self, values: list[Value], sigil: str) -> None:
        wanted = {value.name for value in values}
        suffixes: dict[str, int] = {}
        number = 0
        for value in values:
            name = value.name
            if not name:
                self._names[value] = f"{sigil}{number}"
                number += 1
                continue
            if name in suffixes:
                while name in wanted:
                    suffixes[value.name] += 1
                    name = f"{value.name}.{suffixes[value.name]}"
                wanted.add(name)
            else:
                suffixes[name] = 0
            self._names[value] = sigil + spell_name(name)

    def _group(self, attributes: tuple[str, ...]) -> str:
        return f"#{self._groups.setdefault(attributes, len(self._groups))}" if attributes else ""

    def _number(self, root: MetadataNode) -> int:
        stack = [root]
        while stack:
            node = stack.pop()
            if node not in self._nodes:
                self._nodes[node] = len(self._nodes)
                children: list[object] = [*node.operands, *[value for _, value in node.fields]]
                stack += [child for child in reversed(children) if isinstance(child, MetadataNode)]
        return self._nodes[root]

    def _node(self, node: MetadataNode) -> str:
        prefix = "distinct " if node.distinct else ""
        if not node.kind:
            return f"{prefix}!{{{', '.join([self._element(each) for each in node.operands])}}}"
        fields: list[str] = []
        for label, value in node.fields:
            if isinstance(value, model.MetadataString):
                text = quote(value.text)
            else:
                text = value if isinstance(value, str) else self._element(value)
            fields.append(f"{label}: {text}" if label else text)
        return f"{prefix}!{node.kind}({', '.join(fields)})"

    def _element(self, value: Value | None) -> str:
        if value is None:
            return "null"
        return self.value(value) if value.type is model.METADATA else self.typed(value)

    def typed(self, value: Value) -> str:
        return f"{spell_type(value.type)} {self.value(value)}"

    def _typed_list(self, values: list[Value]) -> str:
        return ", ".join([self.typed(value) for value in values])

    def value(self, value: Value) -> str:
        if isinstance(value, model.IntConstant):
            if value.type is model.I1:
                return "true" if value.value else "false"
            return str(value.signed())
        if isinstance(value, model.FloatConstant):
            return spell_float(value)
        if isinstance(value, model.KeywordConstant):
            return value.keyword
        if isinstance(value, model.AggregateConstant):
            return self._aggregate(value)
        if isinstance(value, model.ConstantExpression):
            made = value.instruction
            head = _joined([made.opcode, *made.flags, made.predicate])
            return f"{head} ({self._computation_operands(made, True)})"
        if isinstance(value, model.InlineAsm):
            return _joined(
                ["asm", *value.flags, f"{quote(value.text)}, {quote(value.constraints)}"]
            )
        if isinstance(value, model.MetadataString):
            return "!" + quote(value.text)
        if isinstance(value, MetadataNode):
            return f"!{self._number(value)}"
        if isinstance(value, model.MetadataOperand):
            return self.typed(value.value)
        return self._names.get(value, "<badref>")

    def _aggregate(self, value: model.AggregateConstant) -> str:
        type, elements = value.type, value.elements
        if type.kind == model.STRUCT:
            return spell_braces([self.typed(element) for element in elements], type.packed)
        if type.kind == model.VECTOR:
            return f"<{self._typed_list(elements)}>"
        if type.element is model.I8:
            data = [each.value for each in elements if isinstance(each, model.IntConstant)]
            if len(data) == len(elements):
                return "c" + quote_bytes(bytes(data))
        return f"[{self._typed_list(elements)}]"

    def _attachments(self, metadata: list[tuple[str, MetadataNode]]) -> list[str]:
        return [f"!{kind} {self.value(node)}" for kind, node in metadata]

    def _properties(self, owner: Global) -> list[str]:
        found = [f"section {quote(owner.section)}"] if owner.section else []
        if owner.align:
            found.append(f"align {owner.align}")
        return found + self._attachments(owner.metadata)

    def _variable(self, variable: model.GlobalVariable) -> str:
        initializer, space = variable.initializer, variable.type.size
        head = _joined([
            f"{self.value(variable)} =",
            variable.linkage or ("external" if initializer is None else ""),
            *[flag for flag in variable.flags if flag != "externally_initialized"],
            f"addrspace({space})" if space else "",
            *[flag for flag in variable.flags if flag == "externally_initialized"],
            "constant" if variable.constant else "global",
            spell_type(variable.value_type) if initializer is None else self.typed(initializer),
        ])  # fmt: skip
        return ", ".join([head, *self._properties(variable)])

    def _function(self, function: Function) -> list[str]:
        values: list[Value] = list(function.arguments)
        predecessors: dict[Block, list[Block]] = {}
        for block in function.blocks:
            values.append(block)
            for instruction in block.instructions:
                if instruction.type is not model.VOID:
                    values.append(instruction)
                else:
                    for target in instruction.targets:
                        predecessors.setdefault(target, []).append(block)
        self._name(values, "%")
        lines = self._function_head(function)
        for block in function.blocks:
            if block is not function.blocks[0]:
                lines += ["", self._label(block, predecessors.get(block, []))]
            elif block.name:
                lines.append(self.value(block)[1:] + ":")
            lines += ["  " + self.instruction(each) for each in block.instructions]
        return [*lines, "}"] if function.blocks else lines

    def _function_head(self, function: Function) -> list[str]:
        attributes, signature = function.attributes, function.value_type
        parameters: list[str] = []
        for index, argument in enumerate(function.arguments):
            named = function.blocks and (argument.name or not self.module.typed_pointers)
            words = [spell_type(argument.type), *attributes.parameters.get(index, ())]
            parameters.append(_joined([*words, self.value(argument) if named else ""]))
        parameters += ["..."] * signature.variadic
        head = _joined([
            "define" if function.blocks else "declare",
            function.linkage,
            *[flag for flag in function.flags if not flag.endswith("unnamed_addr")],
            function.convention,
            *attributes.result,
            spell_type(signature.inner()),
            f"{self.value(function)}({', '.join(parameters)})",
            *[flag for flag in function.flags if flag.endswith("unnamed_addr")],
            self._group(attributes.function),
            *self._properties(function),
            "{" if function.blocks else "",
        ])  # fmt: skip
        summary = [word for word in attributes.function if not word.startswith('"')]
        if summary and "".join(summary).isprintable():
            return [f"; Function Attrs: {' '.join(summary)}", head]
        return [head]

    def _label(self, block: Block, predecessors: list[Block]) -> str:
        name = self.value(block)[1:]
        label = f"; <label>:{name}" if self.module.typed_pointers and not block.name else name + ":"
        if not predecessors:
            return label
        sources = ", ".join([self.value(each) for each in reversed(predecessors)])
        return f"{label.ljust(_PREDECESSOR_COLUMN - 1)} ; preds = {sources}"

    def instruction(self, made: Instruction) -> str:
        parts = [self._operation(made)]
        if made.detail.align:
            parts.append(f"align {made.detail.align}")
        if made.opcode == "alloca" and made.type.size:
            parts.append(f"addrspace({made.type.size})")
        text = ", ".join(parts + self._attachments(made.detail.metadata)) + self.comment(made)
        return text if made.type is model.VOID else f"{self.value(made)} = {text}"

    def _operation(self, made: Instruction) -> str:
        opcode, operands = made.opcode, made.operands
        if opcode == "call":
            return self._call(made)
        if opcode == "switch":
            cases = [
                f"    {self.typed(case)}, {self.typed(target)}\n"
                for case, target in zip(operands[1:], made.targets[1:], strict=True)
            ]
            head = f"switch {self.typed(operands[0])}, {self.typed(made.targets[0])}"
            return f"{head} [\n{''.join(cases)}  ]"
        if opcode == "phi":
            edges = [
                f"[ {self.value(value)}, {self.value(block)} ]"
                for value, block in zip(operands, made.targets, strict=True)
            ]
            rest = f"{spell_type(made.type)} {', '.join(edges)}"
        elif opcode == "ret" and not operands:
            rest = "void"
        elif opcode == "br":
            rest = self._typed_list([*operands, *made.targets])
        elif opcode in ("load", "alloca"):
            stated = made.type if opcode == "load" else made.source_type
            rest = ", ".join([spell_type(stated), *[self.typed(each) for each in operands]])
        else:
            rest = self._computation_operands(made, False)
        orderings, scope = made.detail.orderings, made.detail.sync_scope
        if scope and not self.module.typed_pointers:
            scope = f"syncscope({quote(scope)})"
        atomic = "atomic" if orderings and opcode in ("load", "store") else ""
        return _joined([opcode, atomic, *made.flags, made.predicate, rest, scope, *orderings])

    def _computation_operands(self, made: Instruction, constant: bool) -> str:
        opcode, operands = made.opcode, made.operands
        if opcode in model.CAST_OPCODES:
            return f"{self.typed(operands[0])} to {spell_type(made.type)}"
        if not constant and (opcode in model.BINARY_OPCODES or opcode in ("icmp", "fcmp")):
            return f"{self.typed(operands[0])}, {self.value(operands[1])}"
        parts = [spell_type(made.source_type)] if opcode == "getelementptr" else []
        parts += [self.typed(operand) for operand in operands]
        return ", ".join(parts + [str(index) for index in made.indices])

    def _call(self, made: Instruction) -> str:
        assert made.callee is not None
        detail = made.detail
        arguments = [
            _joined([spell_type(v.type), *detail.attributes.parameters.get(i, ()), self.value(v)])
            for i, v in enumerate(made.operands)
        ]
        bundles = [f"{quote(tag)}({self._typed_list(values)})" for tag, values in detail.bundles]
        return _joined([
            *[flag for flag in made.flags if flag.endswith("tail")],
            "call",
            *[flag for flag in made.flags if not flag.endswith("tail")],
            detail.convention,
            *detail.attributes.result,
            spell_type(made.source_type if made.source_type.variadic else made.type),
            f"{self.value(made.callee)}({', '.join(arguments)})",
            self._group(detail.attributes.function),
            f"[ {', '.join(bundles)} ]" if bundles else "",
        ])  # fmt: skip
