"""Checking that a module obeys the rules of the IR. Each fault is a located CompileError."""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.layout import ImageType, RawType, SamplerType, scalar_types
from wavec.ir.module import (
    BUILTINS,
    CONSTANT,
    GROUP,
    IMAGE,
    INPUT,
    OUTPUT,
    PRIVATE,
    SAMPLER,
    STAGES,
    Module,
    Variable,
)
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
from wavec.ir.signatures import check_signature, require
from wavec.ir.types import I32, REF, VOID
from wavec.support.diagnostics import error_at
from wavec.support.limits import MAX_CALL_DEPTH, MAX_REGION_DEPTH, MAX_VALUE_SCALARS
from wavec.support.source import Location


def validate(module: Module) -> None:
    at = module.entry.body.location
    _expect(at, module.stage in STAGES, f"there is no stage '{module.stage}'")
    _expect(at, module.entry in module.functions, "the entry point is not listed")
    major, minor = module.shader_model
    _expect(at, max(major, minor) < 16, f"there is no shader model {major}.{minor}")
    _expect(at, len(module.group_size) == 3, "a group size has three extents")
    for extent in module.group_size:
        is_static = isinstance(extent, (Const, SpecConstant, SpecExpression))
        _expect(at, is_static and extent.type is I32, "a group's extent must be an i32 constant")
    for variable in module.variables:
        _check_variable(variable)
    calls: dict[Function, list[Call]] = {}
    for function in module.functions:
        checker = _Checker(module)
        checker.function(function)
        calls[function] = checker.calls
    heights: dict[Function, int] = {}
    for function in module.functions:
        _call_height(function, calls, heights, [])


def _expect(location: Location | None, holds: bool, complaint: str) -> None:
    if not holds:
        raise error_at(location, f"invalid IR: {complaint}")


def _check_variable(variable: Variable) -> None:
    at, name, space, content = variable.location, variable.name, variable.space, variable.content
    for opaque, home in ((ImageType, IMAGE), (SamplerType, SAMPLER)):
        at_home = isinstance(content, opaque) == (space == home)
        _expect(at, at_home, f"'{name}' has a type that does not belong in space '{space}'")
    _expect(at, variable.is_resource() or not variable.shape, f"'{name}' is no array of resources")
    if space in (INPUT, OUTPUT):
        varying = variable.varying
        _expect(at, varying is not None, f"'{name}' does not say how it meets other stages")
        if varying is not None and varying.builtin:
            _expect(at, varying.builtin in BUILTINS, f"there is no builtin '{varying.builtin}'")
    if space in (PRIVATE, CONSTANT, GROUP, INPUT, OUTPUT) or variable.initializer:
        count = content.size() // 8 if isinstance(content, RawType) else content.scalar_count()
        _expect(at, count <= MAX_VALUE_SCALARS, f"'{name}' exceeds {MAX_VALUE_SCALARS} scalars")
    for value in variable.initializer:
        is_static = isinstance(value, (Const, Undef, SpecConstant, SpecExpression))
        _expect(at, is_static, f"the initializer of '{name}' is not constant")
    if (variable.initializer or space == CONSTANT) and not isinstance(content, RawType):
        expected = [scalar.type for scalar in scalar_types(content)]
        fits = [value.type for value in variable.initializer] == expected
        _expect(at, fits, f"the initializer of '{name}' does not match its type")


def _call_height(
    function: Function,
    calls: dict[Function, list[Call]],
    heights: dict[Function, int],
    callers: list[Function],
) -> int:
    """The longest chain of calls from `function`."""
    if function not in heights:
        height = 0
        chain = [*callers, function]
        too_deep = f"nests deeper than the limit of {MAX_CALL_DEPTH}"
        for call in calls[function]:
            require(call, call.callee not in chain, f"of '{call.callee.name}' is recursive")
            require(call, len(chain) <= MAX_CALL_DEPTH, too_deep)
            height = max(height, 1 + _call_height(call.callee, calls, heights, chain))
            require(call, height <= MAX_CALL_DEPTH, too_deep)
        heights[function] = height
    return heights[function]


def _same_types(values: list[Value], expected: list[Value]) -> bool:
    return [value.type for value in values] == [value.type for value in expected]


class _Checker:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.visible: set[Value] = set(module.variables)
        self.visible.update(module.spec_constants)
        self.seen: set[Op] = set()
        self.enclosing: set[Construct] = set()
        self.exited: set[Construct] = set()
        self.calls: list[Call] = []

    def function(self, function: Function) -> None:
        for param in function.params:
            is_scalar = param.type is not REF and param.type is not VOID
            _expect(function.body.location, is_scalar, f"'{function.name}' must take scalars")
            self.visible.add(param)
        if not function.is_declaration():
            self.op(function.body)

    def region(self, region: Region, owner: Construct) -> None:
        require(owner, bool(region.ops), "has an empty region")
        defined: list[Value] = []
        for op in region.ops:
            self.op(op)
            defined += op.values()
            self.visible.update(op.values())
            ends = bool(op.info.flags & ops.TERMINATOR) or (
                isinstance(op, Construct) and op not in self.exited
            )
            if op is region.ops[-1]:
                require(op, ends, "is last in its region, but control goes on after it")
            else:
                require(op, not ends, "never lets control go on, but code follows it")
        self.visible.difference_update(defined)

    def op(self, op: Op) -> None:
        require(op, op not in self.seen, "appears twice")
        self.seen.add(op)
        for operand in op.args:
            self.operand(op, operand)
        for result in op.results:
            require(op, result.op is op, "has a result of another operation")
        check_signature(op)
        if isinstance(op, Construct):
            self.construct(op)
        elif isinstance(op, Jump):
            self.jump(op)
        elif isinstance(op, Call):
            self.call(op)
        elif not isinstance(op, Print):
            plain = not op.info.signature.count("any*") or op.info.signature.startswith("image")
            require(op, plain, "is not of the class that its kind needs")

    def operand(self, op: Op, value: Value) -> None:
        if value.replacement is not None:
            require(op, False, f"uses '{value.name}', which was replaced")
        if isinstance(value, (Const, Undef)):
            require(op, value.type is not REF, "uses a constant as a ref")
        elif value not in self.visible:
            what = f"'{value.name}'" if value.name else "a value"
            require(op, False, f"uses {what}, which is not visible there")

    def construct(self, construct: Construct) -> None:
        too_deep = f"nests deeper than the limit of {MAX_REGION_DEPTH}"
        require(construct, len(self.enclosing) < MAX_REGION_DEPTH, too_deep)
        arms = 2 if construct.info is ops.IF else len(construct.cases) + 1
        require(construct, len(construct.regions) == arms, f"needs {arms} regions")
        params: list[Value] = list(construct.params)
        if construct.info is ops.LOOP:
            require(construct, _same_types(construct.args, params), "mistypes its parameters")
            for param in construct.params:
                require(construct, param.op is construct, "has a parameter of another loop")
        else:
            require(construct, not params, "takes no parameters")
        if construct.cases:
            self.cases(construct)
        self.enclosing.add(construct)
        self.visible.update(params)
        for region in construct.regions:
            self.region(region, construct)
        self.visible.difference_update(params)
        self.enclosing.remove(construct)

    def cases(self, switch: Construct) -> None:
        require(switch, switch.info is ops.SWITCH, "takes no cases")
        labels = [bits for case in switch.cases for bits in case]
        require(switch, all(switch.cases), "has an arm that no case selects")
        require(switch, len(set(labels)) == len(labels), "repeats a case")
        fit = min(labels) >= 0 and max(labels) <= switch.args[0].type.mask
        require(switch, fit, "has a case outside its selector's type")

    def jump(self, jump: Jump) -> None:
        target = jump.target
        require(jump, target in self.enclosing, "is not inside its target")
        if jump.info is ops.EXIT:
            require(jump, _same_types(jump.args, target.values()), "mistypes its target's results")
            self.exited.add(target)
        else:
            require(jump, target.info is ops.LOOP, "needs a loop as its target")
            require(jump, _same_types(jump.args, target.args), "mistypes its loop's parameters")

    def call(self, call: Call) -> None:
        callee = call.callee
        listed = callee in self.module.functions
        require(call, listed, f"names '{callee.name}', which is not listed")
        fits = _same_types(call.args, list(callee.params))
        fits = fits and _same_types(call.values(), callee.body.values())
        require(call, fits, f"does not match the signature of '{callee.name}'")
        self.calls.append(call)
