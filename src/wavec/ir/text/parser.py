"""Reading `.wir` text. docs/ir.md describes the form."""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.images import PART_NAMES, ImageOperands
from wavec.ir.module import COMPUTE, STAGES, Module
from wavec.ir.nodes import Call, Construct, Function, Jump, Op, Parameter, Print, Region, Value
from wavec.ir.signatures import takes_image, takes_path
from wavec.ir.text import spelling
from wavec.ir.text.declarations import SPACES, Declarations
from wavec.ir.text.tokens import END, STRING, Token, Tokens
from wavec.ir.types import VOID, Type
from wavec.ir.validator import validate
from wavec.support.diagnostics import error_at
from wavec.support.limits import MAX_REGION_DEPTH
from wavec.support.source import Source


def parse_module(source: Source) -> Module:
    """A valid module, or a located CompileError."""
    module = _Parser(source).parse()
    validate(module)
    return module


class _Parser:
    def __init__(self, source: Source) -> None:
        self.tokens = Tokens(source)
        self.module = Module(COMPUTE, Function(""))
        self.scope = Declarations(self.tokens, self.module)
        self.functions: dict[str, Function] = {}
        self.undefined: dict[Function, Token] = {}  # named, but not yet defined
        self.enclosing: list[Construct] = []
        self.labels: dict[str, Construct] = {}

    def parse(self) -> Module:
        tokens, module = self.tokens, self.module
        module.functions = []
        tokens.skip_blank_lines()
        tokens.expect("wir")
        at = tokens.peek()
        if tokens.integer() != spelling.VERSION:
            raise error_at(at, f"this wavec reads version {spelling.VERSION} of the IR's text")
        tokens.end_line()
        entry: Function | None = None
        while tokens.peek().kind != END:
            if entry is None and tokens.accept("module"):
                module.stage = tokens.one_of(list(STAGES), "a stage")
                entry = self.function_named(tokens.name("@"))
                self.scope.settings()
            elif tokens.accept("spec"):
                self.scope.spec()
            elif tokens.accept("struct"):
                self.scope.struct()
            elif tokens.accept("function"):
                self.function()
            else:
                self.scope.variable(tokens.one_of(list(SPACES), "a declaration"))
            tokens.end_line()
        for name in self.undefined.values():
            raise error_at(name, f"there is no function {name.text}")
        if not module.functions:
            raise tokens.unexpected("a function")
        module.entry = module.functions[0] if entry is None else entry
        return module

    def function_named(self, name: Token) -> Function:
        if name.text not in self.functions:
            function = self.functions[name.text] = Function(name.hint())
            self.undefined[function] = name
        return self.functions[name.text]

    def definitions(self) -> list[tuple[Token, Type]]:
        found: list[tuple[Token, Type]] = []
        while self.tokens.accept(",") if found else self.tokens.sees_name("%"):
            found.append(self.definition())
        return found

    def definition(self) -> tuple[Token, Type]:
        name = self.tokens.name("%")
        self.tokens.expect(":")
        return name, self.tokens.value_type()

    def function(self) -> None:
        tokens = self.tokens
        name = tokens.name("@")
        function = self.function_named(name)
        if self.undefined.pop(function, None) is None:
            raise error_at(name, f"{name.text} is defined twice")
        self.module.functions.append(function)
        outer = len(self.scope.values)
        tokens.expect("(")
        for param, type in self.definitions():
            function.params.append(Parameter(type, param.hint()))
            self.scope.define(param, function.params[-1])
        tokens.expect(")")
        body = function.body
        if tokens.accept("->"):
            tokens.expect("(")
            while not tokens.accept(")"):
                if body.results:
                    tokens.expect(",")
                if tokens.sees_name("%"):
                    result, type = self.definition()
                    body.add_result(type, result.hint())
                else:
                    body.add_result(tokens.value_type())
        function.convergent = not tokens.accept("not_convergent")
        if tokens.sees_name("^"):
            body.name = tokens.take().hint()
        body.location = tokens.origin(name)
        if not tokens.sees("\n"):
            self.region(body)
        self.leave_scope(outer)

    def leave_scope(self, size: int) -> None:
        while len(self.scope.values) > size:
            self.scope.values.popitem()

    def region(self, owner: Construct) -> None:
        tokens = self.tokens
        if len(self.enclosing) >= MAX_REGION_DEPTH:
            message = f"control flow nests deeper than the limit of {MAX_REGION_DEPTH}"
            raise error_at(tokens.peek(), message)
        region = Region(tokens.string() if tokens.peek().kind == STRING else "")
        owner.regions.append(region)
        tokens.expect("{")
        tokens.skip_blank_lines()
        outer = len(self.scope.values)
        self.enclosing.append(owner)
        while not tokens.accept("}"):
            region.ops.append(self.statement())
            tokens.end_line()
        self.enclosing.pop()
        self.leave_scope(outer)

    def statement(self) -> Op:
        tokens = self.tokens
        defined = self.definitions()
        if defined:
            tokens.expect("=")
        at = tokens.peek()
        info = ops.EXIT if at.text == "return" else ops.TABLE.get(at.text)
        if info is None:
            raise tokens.unexpected("an operation")
        tokens.take()
        if info.flags & ops.CONTROL and not info.flags & ops.TERMINATOR:
            op: Op = self.construct(info, at)
        else:
            op = self.operation(info, at)
            self.attributes(op, at)
        for name, type in defined:
            if info.flags & ops.MULTI or len(defined) > 1:
                self.scope.define(name, op.add_result(type, name.hint()))
            else:
                op.type, op.name = type, name.hint()
                self.scope.define(name, op)
        return op

    def attributes(self, op: Op, at: Token) -> None:
        tokens = self.tokens
        while True:
            start = tokens.position
            op.flags |= tokens.flag(spelling.OP_FLAGS)
            if isinstance(op, Construct):
                op.hint = tokens.flag(spelling.HINTS) or op.hint
            if op.info.flags & ops.ORDERS:
                op.imm |= tokens.flag(spelling.MEMORIES)
            elif not takes_path(op.info) and not takes_image(op.info) and tokens.setting("imm"):
                op.imm = tokens.integer()
            if tokens.position == start:
                break
        op.location = tokens.origin(at)

    def operation(self, info: ops.OpInfo, at: Token) -> Op:
        tokens, scope = self.tokens, self.scope
        if info is ops.EXIT or info is ops.CONTINUE:
            return Jump(info, self.jump_target(at), scope.value_list(), at)
        if info is ops.CALL:
            return Call(self.function_named(tokens.name("@")), scope.bracketed_values(), at)
        if info is ops.PRINT:
            return Print(tokens.string(), self.further_values(), at)
        op = Op(info, VOID, [], at)
        if takes_path(info):
            ref = scope.value()
            indices = scope.bracketed_values("[", "]") if tokens.sees("[") else []
            op.args, op.imm = [ref, *indices, *self.further_values()], len(indices)
        elif takes_image(info):
            operands = self.image_operands()
            op.args, op.imm = operands.args(), operands.imm()
        else:
            op.args = scope.value_list()
        return op

    def further_values(self) -> list[Value]:
        values: list[Value] = []
        while self.tokens.accept(","):
            values.append(self.scope.value())
        return values

    def image_operands(self) -> ImageOperands:
        operands = ImageOperands(self.scope.value())
        while self.tokens.peek().text in PART_NAMES:
            name = self.tokens.take()
            part = operands.parts()[PART_NAMES.index(name.text)]
            part += self.scope.bracketed_values()
            if len(part) > 4:
                raise error_at(name, f"'{name.text}' has at most four values")
        operands.wants_status = self.tokens.accept("status")
        return operands

    def jump_target(self, at: Token) -> Construct:
        if at.text == "return":
            return self.enclosing[0]
        if not self.tokens.sees_name("^"):
            return self.enclosing[-1]
        label = self.tokens.take()
        if label.text not in self.labels:
            raise error_at(label, f"no construct around this is labelled {label.text}")
        return self.labels[label.text]

    def construct(self, info: ops.OpInfo, at: Token) -> Construct:
        tokens = self.tokens
        construct = Construct(info, [], at)
        label = tokens.take() if tokens.sees_name("^") else None
        if label is not None:
            if label.text in self.labels:
                raise error_at(label, f"{label.text} is defined twice")
            construct.name = label.hint()
            self.labels[label.text] = construct
        outer = len(self.scope.values)
        if info is not ops.LOOP:
            construct.args = self.scope.value_list()
        elif tokens.accept("("):
            self.loop_parameters(construct)
        self.attributes(construct, at)
        if info is ops.SWITCH:
            self.arms(construct)
        else:
            self.region(construct)
        if info is ops.IF:
            if tokens.accept("else"):
                self.region(construct)
            else:
                construct.regions.append(Region())
                construct.regions[1].ops.append(Jump(ops.EXIT, construct, [], construct.location))
        self.leave_scope(outer)
        if label is not None:
            del self.labels[label.text]
        return construct

    def loop_parameters(self, loop: Construct) -> None:
        names: list[Token] = []
        while not self.tokens.accept(")"):
            if names:
                self.tokens.expect(",")
            name, type = self.definition()
            self.tokens.expect("=")
            loop.add_param(self.scope.value(), name.hint()).type = type
            names.append(name)
        for name, param in zip(names, loop.params, strict=True):
            self.scope.define(name, param)

    def arms(self, switch: Construct) -> None:
        tokens = self.tokens
        if len(switch.args) != 1:
            raise error_at(switch.location, "a switch has one selector")
        type = switch.args[0].type
        tokens.expect("{")
        tokens.skip_blank_lines()
        while tokens.accept("case"):
            case: list[int] = []
            while not case or tokens.accept(","):
                case.append(tokens.integer(-type.sign_bit, type.mask) & type.mask)
            switch.cases.append(case)
            self.region(switch)
            tokens.skip_blank_lines()
        tokens.expect("default")
        self.region(switch)
        tokens.skip_blank_lines()
        tokens.expect("}")
