"""Writing the IR as `.wir` text. docs/ir.md describes the form."""

from __future__ import annotations

import re

from wavec.ir import ops
from wavec.ir.access import path_indices, path_operands
from wavec.ir.images import PART_NAMES, image_operands
from wavec.ir.layout import (
    ArrayType,
    ImageType,
    MatrixType,
    MemoryType,
    RawType,
    SamplerType,
    ScalarType,
    StructType,
    VectorType,
)
from wavec.ir.module import Binding, Module, Variable, Varying
from wavec.ir.nodes import (
    Call,
    Const,
    Construct,
    Function,
    Jump,
    Op,
    Print,
    Region,
    SpecConstant,
    SpecExpression,
    Undef,
    Value,
)
from wavec.ir.signatures import takes_image, takes_path
from wavec.ir.text import spelling
from wavec.ir.text.spelling import TextLocation, constant_text, quoted
from wavec.ir.types import BOOL
from wavec.support.source import Location


def print_module(module: Module, locations: bool = True) -> str:
    printer = Printer(locations)
    printer.module(module)
    return "\n".join(printer.lines) + "\n"


def _name_text(name: str) -> str:
    return name if re.fullmatch(spelling.PLAIN_NAME, name) else quoted(name)


def _words(table: dict[str, int], bits: int) -> list[str]:
    return [word for word, bit in table.items() if bits & bit]


def _switches(settings: list[tuple[str, bool]]) -> list[str]:
    return [word for word, is_on in settings if is_on]


def _setting(word: str, number: int, default: int = 0) -> list[str]:
    return [] if number == default else [f"{word}={number}"]


def _numbers(word: str, numbers: list[int]) -> list[str]:
    return [f"{word}=({', '.join([str(number) for number in numbers])})"] if numbers else []


def _binding(word: str, binding: Binding | None) -> list[str]:
    return [] if binding is None else _numbers(word, [binding.space, binding.index])


def _scalar_text(scalar: ScalarType) -> str:
    if scalar.type is BOOL:
        return "bool"
    prefix = "min_" if scalar.min_precision else ""
    return f"{prefix}{spelling.SCALAR_PREFIXES[scalar.kind]}{scalar.type.bits}"


def _varying_words(varying: Varying) -> list[str]:
    words = [f"builtin={varying.builtin}"] if varying.builtin else []
    if varying.semantic:
        words.append(f"semantic={_name_text(varying.semantic)}")
    words += _setting("semantic_index", varying.semantic_index)
    words += _setting("location", varying.location, -1)
    words += _setting("component", varying.component)
    words += _setting("blend_index", varying.blend_index)
    return words + _words(spelling.QUALIFIERS, varying.qualifiers)


class _Names:
    """Unique spellings under one sigil: `%x`, `%x#1`, and `%0` for a thing with no name."""

    def __init__(self, sigil: str) -> None:
        self.sigil = sigil
        self.spellings: dict[object, str] = {}
        self.counts: dict[str, int] = {}

    def of(self, thing: object, name: str) -> str:
        text = self.spellings.get(thing)
        if text is None:
            count = self.counts.get(name, 0)
            self.counts[name] = count + 1
            text = _name_text(name) + (f"#{count}" if count else "") if name else str(count)
            text = self.spellings[thing] = self.sigil + text
        return text


class Printer:
    def __init__(self, locations: bool) -> None:
        self.locations = locations
        self.lines: list[str] = []
        self.globals = _Names("@")
        self.structs = _Names("$")
        self.locals = _Names("%")
        self.labels = _Names("^")
        self.labelled: set[Construct] = set()
        self.body: Construct | None = None
        self.path: str | None = None  # of the last location printed

    def module(self, module: Module) -> None:
        self.lines.append(f"wir {spelling.VERSION}")
        for function in module.functions:
            self.globals.of(function, function.name)
        for constant in module.spec_constants:
            default = constant_text(constant.default)
            sign = " signed" if constant.signed else ""
            head = f"spec {self.value(constant)}: {constant.type.name}"
            self.lines.append(f"{head} = {default} id={constant.spec_id}{sign}")
        self.lines.append(self.header(module))
        for variable in module.variables:
            self.lines.append(self.variable(variable))
        for function in module.functions:
            self.lines.append("")
            self.function(function)

    def header(self, module: Module) -> str:
        words = ["module", module.stage, self.globals.of(module.entry, module.entry.name)]
        words += _numbers("shader_model", list(module.shader_model))
        words.append(f"group_size=({self.values(module.group_size)})")
        words += _numbers("wave_sizes", module.wave_sizes)
        words += _switches(
            [
                ("native_16bit", module.native_16bit),
                ("robust", module.robust),
                ("quad_grid", module.quad_grid),
                ("early_depth", module.early_depth),
                ("helpers_in_waves", module.helpers_in_waves),
            ]
        )
        if module.root_signature:
            words.append(f"root_signature={quoted(module.root_signature)}")
        return " ".join(words)

    def variable(self, variable: Variable) -> str:
        words = [variable.space, f"{self.value(variable)}:", self.memory_type(variable.content)]
        words += _words(spelling.TRAITS, variable.traits)
        words += _numbers("shape", variable.shape)
        words += _binding("binding", variable.binding)
        words += _binding("register", variable.register)
        words += _binding("counter", variable.counter)
        words += _setting("attachment", variable.attachment, -1)
        if variable.varying is not None:
            words += _varying_words(variable.varying)
        if variable.initializer:
            words.append(f"initializer=({self.values(variable.initializer)})")
        return " ".join(words + self.location(variable.location))

    def memory_type(self, type: MemoryType) -> str:
        """The type's spelling. A struct is declared on its own line when it is first met."""
        if isinstance(type, ScalarType):
            return _scalar_text(type)
        if isinstance(type, VectorType):
            return f"{_scalar_text(type.element)}x{type.count}"
        if isinstance(type, StructType):
            return self.struct(type)
        if isinstance(type, RawType):
            return f"raw<{type.length}>" if type.length else "raw"
        if isinstance(type, SamplerType):
            return "comparison_sampler" if type.comparison else "sampler"
        if isinstance(type, MatrixType):
            words = [f"{self.memory_type(type.vector)}, {type.count}"]
            words += _setting("stride", type.stride) + _switches([("transposed", type.transposed)])
            return f"matrix<{' '.join(words)}>"
        if isinstance(type, ArrayType):
            words = [self.memory_type(type.element) + (f", {type.length}" if type.length else "")]
            words += _setting("stride", type.stride)
            if type.spec_length is not None:
                words.append(f"length={self.value(type.spec_length)}")
            return f"array<{' '.join(words)}>"
        assert isinstance(type, ImageType)
        words = [f"{type.dimension}, {_scalar_text(type.element)}, {type.components}"]
        words += _switches([("arrayed", type.arrayed), ("multisampled", type.multisampled)])
        words += _switches([("combined", type.combined), ("depth", type.depth)])
        if type.format:
            words.append(f"format={_name_text(type.format)}")
        return f"image<{' '.join(words)}>"

    def struct(self, type: StructType) -> str:
        if type not in self.structs.spellings:
            members = [
                " ".join([f"  {_name_text(member.name)}:", self.memory_type(member.type)])
                + (f" offset={member.offset}" if member.offset else "")
                for member in type.members
            ]
            self.lines += [f"struct {self.structs.of(type, type.name)} {{", *members, "}"]
        return self.structs.of(type, type.name)

    def value(self, value: Value) -> str:
        if isinstance(value, Const):
            return constant_text(value)
        if isinstance(value, Undef):
            return f"undef:{value.type.name}"
        if isinstance(value, SpecExpression) and value not in self.globals.spellings:
            operands = self.values(value.args)
            head = f"spec {self.globals.of(value, value.name)}: {value.type.name}"
            self.lines.append(f"{head} = {value.info.name} {operands}")
        if isinstance(value, (Variable, SpecConstant, SpecExpression)):
            return self.globals.of(value, value.name)
        return self.locals.of(value, value.name)

    def values(self, values: list[Value]) -> str:
        return ", ".join([self.value(value) for value in values])

    def definitions(self, values: list[Value]) -> str:
        return ", ".join([f"{self.value(value)}: {value.type.name}" for value in values])

    def shows(self, location: Location | None) -> bool:
        return self.locations and location is not None and not isinstance(location, TextLocation)

    def location(self, location: Location | None) -> list[str]:
        if location is None or not self.shows(location):
            return []
        position = f"{location.line()}:{location.column()}"
        if location.path() == self.path:
            return ["at", position]
        self.path = location.path()
        return ["at", f"{quoted(location.path())}:{position}"]

    def function(self, function: Function) -> None:
        body = self.body = function.body
        self.locals = _Names("%")
        self.labels = _Names("^")
        self.find_labels(body)
        name = self.globals.of(function, function.name)
        words = [f"function {name}({self.definitions(list(function.params))})"]
        if body.results:
            words.append(f"-> ({self.definitions(body.values())})")
        words += _switches([("not_convergent", not function.convergent)])
        if body.name:
            words.append(self.labels.of(body, body.name))
        words += self.location(body.location)
        if function.is_declaration():
            self.lines.append(" ".join(words))
        else:
            self.region(" ".join(words), body.regions[0], body, "")
            self.lines.append("}")

    def find_labels(self, construct: Construct) -> None:
        """A construct needs a label if it has a name, or is a target from further in."""
        if construct.name:
            self.labelled.add(construct)
        for region in construct.regions:
            for op in region.ops:
                if isinstance(op, Construct):
                    self.find_labels(op)
                elif isinstance(op, Jump) and op.target is not construct:
                    self.labelled.add(op.target)

    def region(self, opening: str, region: Region, owner: Construct, indent: str) -> None:
        name = f" {quoted(region.name)}" if region.name else ""
        self.lines.append(f"{indent}{opening}{name} {{")
        for op in region.ops:
            self.op(op, owner, indent + "  ")

    def line(self, op: Op, owner: Construct) -> str:
        """An op without its regions."""
        words = [self.definitions(op.values()), "="] if op.values() else []
        words += [word for word in self.operation(op, owner) if word]
        words += _words(spelling.OP_FLAGS, op.flags)
        if op.info.flags & ops.ORDERS:
            words += _words(spelling.MEMORIES, op.imm)
        elif not takes_path(op.info) and not takes_image(op.info):
            words += _setting("imm", op.imm)
        if isinstance(op, Construct):
            words += [word for word, hint in spelling.HINTS.items() if hint == op.hint]
        return " ".join(words + self.location(op.location))

    def op(self, op: Op, owner: Construct, indent: str) -> None:
        line = self.line(op, owner)
        if isinstance(op, Construct):
            self.regions(line, op, indent)
        else:
            self.lines.append(indent + line)

    def operation(self, op: Op, owner: Construct) -> list[str]:
        name = op.info.name
        if isinstance(op, Construct):
            label = self.labels.of(op, op.name) if op in self.labelled else ""
            if not op.params:
                return [name, label, self.values(op.args)]
            pairs = zip(op.params, op.args, strict=False)
            starts = [f"{self.definitions([param])} = {self.value(arg)}" for param, arg in pairs]
            return [name, label, f"({', '.join(starts)})"]
        if isinstance(op, Jump):
            if op.target is self.body:
                return ["return", self.values(op.args)]
            label = "" if op.target is owner else self.labels.of(op.target, op.target.name)
            return [name, label, self.values(op.args)]
        if isinstance(op, Call):
            return [name, f"{self.globals.of(op.callee, op.callee.name)}({self.values(op.args)})"]
        if isinstance(op, Print):
            return [name, ", ".join([quoted(op.format), *[self.value(arg) for arg in op.args]])]
        if takes_path(op.info):
            path = self.value(op.args[0]) + (f"[{self.values(path_indices(op))}]" if op.imm else "")
            return [name, ", ".join([path, *[self.value(arg) for arg in path_operands(op)]])]
        if takes_image(op.info):
            operands = image_operands(op)
            words = [name, self.value(operands.image)]
            for part_name, part in zip(PART_NAMES, operands.parts(), strict=True):
                if part:
                    words.append(f"{part_name}({self.values(part)})")
            return words + _switches([("status", operands.wants_status)])
        return [name, self.values(op.args)]

    def regions(self, line: str, construct: Construct, indent: str) -> None:
        if construct.info is ops.SWITCH:
            self.lines.append(f"{indent}{line} {{")
            for index, region in enumerate(construct.regions):
                opening = "default"
                if index < len(construct.cases):
                    opening = "case " + ", ".join([str(bits) for bits in construct.cases[index]])
                self.region(opening, region, construct, indent + "  ")
                self.lines.append(indent + "  }")
        else:
            for index, region in enumerate(construct.regions):
                if index == 0 or not self.is_implied(region, construct):
                    self.region("} else" if index else line, region, construct, indent)
        self.lines.append(indent + "}")

    def is_implied(self, region: Region, owner: Construct) -> bool:
        """Whether an `else` is just what the parser makes where there is none."""
        if region.name or len(region.ops) != 1:
            return False
        op = region.ops[0]
        if not isinstance(op, Jump) or op.target is not owner or op.args or op.flags:
            return False
        return self.origin(op) == self.origin(owner)

    def origin(self, op: Op) -> str:
        return str(op.location) if self.shows(op.location) else ""
