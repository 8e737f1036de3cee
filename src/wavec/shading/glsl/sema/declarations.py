"""Structs, function signatures, and the variables that the application never sees."""

from __future__ import annotations

from wavec.ir.module import COMPUTE, GROUP, Variable
from wavec.ir.nodes import Const, SpecConstant
from wavec.shading import syntax_tree as ast
from wavec.shading.core import packing, tree
from wavec.shading.core import types as core
from wavec.shading.core.flow import Recorder
from wavec.shading.core.memory import place_of
from wavec.shading.core.places import ValuePlace
from wavec.shading.core.types import Numeric
from wavec.shading.core.variables import constant_place, zeros
from wavec.shading.glsl import syntax
from wavec.shading.glsl.sema.constructors import initializer
from wavec.shading.glsl.sema.context import Context, allow_qualifiers, is_unsized, require_data
from wavec.shading.glsl.sema.layouts import FORMATS, Layout
from wavec.shading.glsl.sema.symbols import Member, Object, Overloads, Record, Routine, owner_of
from wavec.support.diagnostics import error_at, fatal_at
from wavec.support.limits import MAX_NESTING, MAX_VALUE_SCALARS


def record_of(ctx: Context, name: str, sources: list[ast.Variable]) -> Record:
    record = Record(name)
    for source in sources:
        location = source.location
        if source.name in record.positions:
            raise error_at(location, f"duplicate member '{source.name}'")
        type = ctx.declared_type(source.type)
        if type.depth >= MAX_NESTING:
            raise fatal_at(location, f"types nest deeper than the limit of {MAX_NESTING}")
        qualifiers = source.type.qualifiers
        record.add_member(Member(source.name, type, location, qualifiers, source.attributes))
        if record.written_out > MAX_VALUE_SCALARS:
            message = f"'{name}' nests more than the limit of {MAX_VALUE_SCALARS} members"
            raise fatal_at(location, message)
    return record


def declare_struct(ctx: Context, source: ast.Struct) -> None:
    members = [member for member in source.members or [] if isinstance(member, ast.Variable)]
    record = record_of(ctx, source.name, members)
    for member in record.members:
        allow_qualifiers(member.location, member.qualifiers, 0, "a member of a struct")
        Layout(ctx, member.layout, "", "a member of a struct")
        if is_unsized(member.type):
            raise error_at(member.location, f"the array '{member.name}' needs a size")
    ctx.define(source.location, source.name, record)


def declare_precision(ctx: Context, source: syntax.DefaultPrecision) -> None:
    type = ctx.find_type(source.location, source.name)
    if type is None or not (type.has_resources or source.name in ("int", "float")):
        raise error_at(source.location, f"'{source.name}' cannot have a default precision")
    ctx.has_float_precision |= source.name == "float"


def declare_plain(ctx: Context, source: ast.Variable, storage: int) -> tree.Declare | None:
    """A local or a global with no storage qualifier but `const`. A known constant needs no code."""
    qualifiers, location = source.type.qualifiers, source.location
    allow_qualifiers(location, qualifiers, syntax.CONST, f"the variable '{source.name}'")
    if source.attributes:
        Layout(ctx, source.attributes, "", "this variable")
    type = ctx.declared_type(source.type)
    value = None if source.initializer is None else initializer(ctx, source.initializer, type)
    if value is not None:
        type = value.type
    require_data(location, type, f"the variable '{source.name}'")
    var = ctx.declare(Object(source.name, type, location, qualifiers, storage))
    if var.is_const:
        if value is None:
            raise error_at(location, f"the constant '{var.name}' needs an initializer")
        values = None if type.is_specialized else ctx.fold(value)
        if values is not None:
            var.storage, var.traits = tree.BOUND, tree.CONSTANT
            var.place = constant_place(var, values)
            return None
        var.traits |= value.traits & tree.KNOWN
        if value.traits & tree.SPECIALIZED and not type.is_specialized:
            var.traits |= tree.SPECIALIZED
            var.place = ValuePlace(ctx.symbolic(value), type)  # until it is lowered
        elif storage == tree.STATIC:
            raise error_at(value.location, "a global constant needs a constant initializer")
    ctx.recorder.declare(var)
    return tree.Declare(var, value)


def declare_static(ctx: Context, source: ast.Variable) -> None:
    ctx.recorder = Recorder(tree.Footprint())
    declared = declare_plain(ctx, source, tree.STATIC)
    if declared is not None:
        declared.var.initializer = declared.initializer
        declared.var.footprint = ctx.recorder.footprint
        ctx.statics.append(declared.var)


def declare_specialization(ctx: Context, source: ast.Variable, taken: set[int]) -> None:
    location, what = source.location, "a specialization constant"
    allow_qualifiers(location, source.type.qualifiers, syntax.CONST, what)
    number = Layout(ctx, source.attributes, "constant_id=", what).number("constant_id")
    if number in taken:
        raise error_at(location, f"the constant_id {number} is used twice")
    taken.add(number)
    type, node = ctx.declared_type(source.type), source.initializer
    values = None if node is None else ctx.fold(initializer(ctx, node, type))
    default = None if values is None or not source.type.qualifiers & syntax.CONST else values[0]
    if not isinstance(type, Numeric) or type.count > 1 or not isinstance(default, Const):
        raise error_at(location, f"{what} must be a 'const' scalar with a constant initializer")
    constant = SpecConstant(source.name, number, default, type.scalar.is_signed)
    ctx.module.spec_constants.append(constant)
    var = ctx.declare(Object(source.name, type, location, syntax.CONST, tree.BOUND))
    var.place, var.traits = ValuePlace([constant], type), tree.HARMLESS | tree.SPECIALIZED


def declare_shared(ctx: Context, source: ast.Variable) -> None:
    location, qualifiers, node = source.location, source.type.qualifiers, source.initializer
    if ctx.stage != COMPUTE:
        raise error_at(location, "'shared' needs a compute shader")
    allow_qualifiers(location, qualifiers, syntax.SHARED | syntax.MEMORY, "a shared variable")
    Layout(ctx, source.attributes, "", "a shared variable")
    type = ctx.declared_type(source.type)
    require_data(location, type, f"the variable '{source.name}'")
    variable = Variable(source.name, GROUP, packing.pack(type, packing.NO_LAYOUT).memory, location)
    if node is not None:
        if not isinstance(node, ast.InitializerList) or node.items:
            raise error_at(node.location, "a shared variable can be initialized only with '{}'")
        variable.initializer = zeros(initializer(ctx, node, type).type)
    ctx.module.variables.append(variable)
    var = ctx.declare(Object(source.name, type, location, qualifiers, tree.BOUND))
    var.place, var.traits = place_of(variable, type), 0


def requalified(ctx: Context, source: syntax.Qualification) -> Object:
    """The variable of `precise x;` or `invariant x;`."""
    var = owner_of(ctx.expression(ast.Name(source.location, source.name)))
    if var is None:
        raise error_at(source.location, f"'{source.name}' is not a variable")
    return var


def _parameter(ctx: Context, source: ast.Variable) -> Object:
    location, qualifiers = source.location, source.type.qualifiers
    type = ctx.declared_type(source.type)
    allowed = syntax.IN | (syntax.MEMORY if type.has_resources else syntax.OUT)
    allowed |= 0 if qualifiers & syntax.OUT else syntax.CONST
    allow_qualifiers(location, qualifiers, allowed, "this parameter")
    if source.attributes:
        Layout(ctx, source.attributes, FORMATS, "a parameter")
    if not type.has_resources or is_unsized(type):
        require_data(location, type, "a parameter")
    param = Object(source.name, type, location, qualifiers, tree.LOCAL)
    param.is_output = bool(qualifiers & syntax.OUT)
    param.is_input = bool(qualifiers & syntax.IN) or not param.is_output
    return param


def declare_function(ctx: Context, source: ast.Function) -> Routine:
    """The function that this declares or defines, which an earlier prototype may have made."""
    location, name = source.location, source.name
    allow_qualifiers(location, source.result.qualifiers, 0, "a function's result")
    result = ctx.resolve(source.result)
    if result is not core.VOID:
        require_data(location, result, "a function's result")
    if result.is_specialized:
        raise error_at(location, "returning an array of specialized size is not supported")
    params: list[tree.Var] = [_parameter(ctx, parameter) for parameter in source.parameters]
    if name == "main" and (params or result is not core.VOID):
        raise error_at(location, "'main' takes no parameters and returns 'void'")
    overloads = ctx.scopes[0].get(name)
    if not isinstance(overloads, Overloads):
        overloads = Overloads()
        ctx.define(location, name, overloads)
        ctx.scopes[0].setdefault(name, overloads)
    types = [param.type for param in params]
    same = [r for r in overloads.routines if [param.type for param in r.params] == types]
    routine = same[0] if same else Routine(name, result, params, location)
    if not same:
        overloads.routines.append(routine)
    elif routine.result is not result or _directions(routine.params) != _directions(params):
        raise error_at(location, f"'{name}' differs from its earlier declaration")
    elif source.body is not None:
        if routine.body is not None:
            raise error_at(location, f"redefinition of '{name}'")
        routine.params = params
    routine.attributes += source.attributes
    routine.is_precise |= bool(source.result.qualifiers & syntax.PRECISE)
    return routine


def _directions(params: list[tree.Var]) -> list[tuple[bool, bool]]:
    return [(param.is_input, param.is_output) for param in params]
