"""Declaring functions, methods and function templates."""

from __future__ import annotations

from wavec.shading import syntax_tree as syntax
from wavec.shading.core import tree
from wavec.shading.core import types as core
from wavec.shading.core.packing import is_resource
from wavec.shading.hlsl.sema import lookup, templates
from wavec.shading.hlsl.sema.attributes import refuse_inline_spirv
from wavec.shading.hlsl.sema.context import Context
from wavec.shading.hlsl.sema.conversions import initializer, natural_scalar
from wavec.shading.hlsl.sema.symbols import (
    Broken,
    Overloads,
    Qualified,
    Record,
    Routine,
    Scope,
    Symbol,
    Template,
)
from wavec.support.diagnostics import CompileError, FatalError, error_at, unsupported_at
from wavec.support.source import Location


def signature(ctx: Context, declaration: syntax.Function, owner: Record | None) -> Routine:
    """A function with its types resolved in the current scope, and no body yet."""
    refuse_inline_spirv(ctx, declaration.attributes)
    result = lookup.resolve_type(ctx, declaration.result)
    params: list[tree.Var] = []
    orders: list[int] = []
    for parameter in declaration.parameters:
        if parameter.type.qualifiers & syntax.OTHER_STAGE:
            raise unsupported_at(parameter.location, "a parameter of a geometry or mesh shader")
        refuse_inline_spirv(ctx, parameter.attributes)
        declared = lookup.resolve_type(ctx, parameter.type)
        if declared.type is core.VOID and len(declaration.parameters) == 1 and not parameter.name:
            break
        if declared.type is not owner and not is_resource(declared.type):
            lookup.require_storable(parameter.location, declared.type, "a parameter")
        param = tree.Var(parameter.name, declared.type, parameter.location)
        param.is_output = bool(declared.qualifiers & syntax.OUT)
        param.is_input = bool(declared.qualifiers & syntax.IN) or not param.is_output
        param.is_const = bool(declared.qualifiers & syntax.CONST) and not param.is_output
        param.is_precise = bool(declared.qualifiers & syntax.PRECISE)
        if declared.qualifiers & syntax.GROUPSHARED:
            if declared.qualifiers & (syntax.IN | syntax.OUT) or parameter.initializer is not None:
                message = "a groupshared parameter has no direction and no default"
                raise error_at(parameter.location, message)
            param.is_shared, param.traits = True, 0
        params.append(param)
        orders.append(ctx.order(declared.qualifiers))
    routine = Routine(declaration, result.type, params, ctx.at.scope, owner)
    routine.orders = [*orders, ctx.order(result.qualifiers)]
    routine.is_precise = bool(result.qualifiers & syntax.PRECISE)
    if owner is not None and not result.qualifiers & syntax.STATIC:
        routine.receiver = tree.Var("this", owner, declaration.location)
        routine.receiver.is_const = declaration.is_const
    _add_defaults(ctx, routine)
    return routine


def _add_defaults(ctx: Context, routine: Routine) -> None:
    for position, param in enumerate(routine.params):
        default = routine.declaration.parameters[position].initializer
        if default is not None:
            before = ctx.enter(ctx.at.scope, param.location)
            ctx.at.recorder.footprint = routine.footprint
            try:
                param.initializer = initializer(ctx, default, param.type)
            finally:
                ctx.at = before


def _overloads(scope: Scope, declaration: syntax.Declaration) -> Overloads:
    overloads = scope.names.get(declaration.name)
    if overloads is None or isinstance(overloads, Broken):
        overloads = scope.names[declaration.name] = Overloads()
    if not isinstance(overloads, Overloads):
        message = f"redefinition of '{declaration.name}' as a different kind of symbol"
        raise error_at(declaration.location, message)
    return overloads


def _same_parameters(a: Routine, b: Routine) -> bool:
    if a.name == "operator" and a.result is not b.result:
        return False
    if len(a.params) != len(b.params) or a.declaration.is_const != b.declaration.is_const:
        return False
    return all(_same_parameter(param, b.params[n]) for n, param in enumerate(a.params))


def _same_parameter(a: tree.Var, b: tree.Var) -> bool:
    return a.type is b.type and a.is_output == b.is_output and a.is_shared == b.is_shared


def declare_function(
    ctx: Context, declaration: syntax.Function, owner: Record | None, specializes: bool = False
) -> None:
    """One that `specializes` replaces the body of a method in an instance of a template."""
    outer = ctx.at.scope
    if declaration.scope is not None:
        named = lookup.find(ctx, declaration.scope)
        owner = (
            named.type if isinstance(named, Qualified) and isinstance(named.type, Record) else None
        )
        ctx.at.scope = lookup.scope_named(ctx, declaration.scope)
    try:
        routine = signature(ctx, declaration, owner)
        overloads = _overloads(ctx.at.scope, declaration)
    finally:
        ctx.at.scope = outer
    for earlier in overloads.routines:
        if earlier.owner is owner and _same_parameters(earlier, routine):
            _redeclare(earlier, routine, specializes and not earlier.is_analysed)
            routine = earlier
            break
    else:
        if declaration.scope is not None:
            message = f"'{declaration.name}' matches no declaration in its scope"
            raise error_at(declaration.location, message)
        overloads.routines.append(routine)
        ctx.routines.append(routine)
    if owner is None or owner.is_complete:  # a method may use members declared after it
        ctx.analyse_body(routine)


def _redeclare(earlier: Routine, later: Routine, replaces: bool) -> None:
    declaration = later.declaration
    if earlier.result is not later.result:
        message = "functions that differ only in their return type cannot be overloaded"
        raise error_at(declaration.location, message)
    earlier.attributes += later.attributes
    earlier.footprint.statics.update(later.footprint.statics)
    earlier.footprint.calls.update(later.footprint.calls)
    for position, param in enumerate(earlier.params):
        param.initializer = param.initializer or later.params[position].initializer
    if declaration.body is None:
        return
    if earlier.declaration.body is not None and not replaces:
        raise error_at(declaration.location, f"redefinition of '{declaration.name}'")
    earlier.declaration, earlier.location = declaration, declaration.location
    earlier.orders = later.orders
    for position, param in enumerate(earlier.params):
        param.is_const = later.params[position].is_const


def specializes_template(ctx: Context, declaration: syntax.Function) -> bool:
    """Whether `template<>` stands before a function template, unlike in `int S<int>::f()`."""
    if declaration.scope is None:
        return True
    overloads = lookup.scope_named(ctx, declaration.scope).names.get(declaration.name)
    return isinstance(overloads, Overloads) and bool(overloads.templates)


def declare_function_template(
    ctx: Context, source: syntax.Template, declaration: syntax.Function, owner: Record | None
) -> None:
    scope = ctx.at.scope
    if declaration.scope is not None:
        scope = lookup.scope_named(ctx, declaration.scope)
    overloads = _overloads(scope, declaration)
    if not source.parameters:
        _specialize(ctx, overloads, declaration)
        return
    for earlier in overloads.templates:
        if _is_prototype(earlier.source, source):
            earlier.source = source
            return
    overloads.templates.append(Template(source, scope, owner))


def _is_prototype(earlier: syntax.Template, later: syntax.Template) -> bool:
    a, b = earlier.declaration, later.declaration
    assert isinstance(a, syntax.Function) and isinstance(b, syntax.Function)
    shapes = [[parameter.type.name.text for parameter in f.parameters] for f in (a, b)]
    renamed = {
        p.name: later.parameters[n].name
        for n, p in enumerate(earlier.parameters[: len(later.parameters)])
    }
    same_shape = [renamed.get(text, text) for text in shapes[0]] == shapes[1]
    return a.body is None and len(earlier.parameters) == len(later.parameters) and same_shape


def _specialize(ctx: Context, overloads: Overloads, declaration: syntax.Function) -> None:
    name = syntax.Name(declaration.location, declaration.name, None, declaration.specialization)
    for template in overloads.templates:
        routine = signature(ctx, declaration, template.owner)
        instance = try_instance(ctx, template, name, [param.type for param in routine.params])
        if instance is not None and _same_parameters(instance, routine):
            instance.declaration, instance.scope = declaration, template.scope
            instance.template = None
            ctx.analyse_body(instance)
            return
    raise error_at(declaration.location, f"no template '{declaration.name}' matches this")


def try_instance(
    ctx: Context, template: Template, name: syntax.Name, types: list[core.Type]
) -> Routine | None:
    """The instance for arguments of these types, unless deduction or substitution fails."""
    declaration = template.source.declaration
    assert isinstance(declaration, syntax.Function)
    before = ctx.at
    try:
        given = templates.given_arguments(ctx, template, name)
        deduction = templates.Deduction(template.source, template.scope, given)
        literals: list[tuple[syntax.TypeName, core.Type]] = []
        for position, parameter in enumerate(declaration.parameters[: len(types)]):
            type = types[position]
            if isinstance(type, core.Numeric) and type.scalar.is_literal:
                literals.append((parameter.type, type.of(natural_scalar(type.scalar, []))))
            else:
                deduction.match(parameter.type, Qualified(type))
        if deduction.has_conflict:
            return None
        for pattern, type in literals:  # they decide only what no typed argument has
            deduction.match(pattern, Qualified(type))
        return _instance(ctx, name.location, template, declaration, deduction.found)
    except FatalError:
        raise
    except CompileError:
        return None
    finally:
        ctx.at = before


def _instance(
    ctx: Context,
    location: Location,
    template: Template,
    declaration: syntax.Function,
    found: dict[str, Symbol],
) -> Routine:
    scope, arguments = templates.bind(ctx, location, template, template.source, found)
    key = templates.key_of(arguments)
    known = template.instances.get(key)
    if not isinstance(known, Overloads):
        ctx.enter(scope, location)
        routine = signature(ctx, declaration, template.owner)
        routine.template, routine.arguments = template, arguments
        known = template.instances[key] = Overloads()
        known.routines.append(routine)
    return known.routines[0]


def find_definition(ctx: Context, routine: Routine) -> None:
    """Give an instance that has only a prototype the body that its template has by now."""
    owner = routine.owner
    if routine.template is not None:
        sources, arguments = [routine.template.source], routine.arguments
    elif owner is not None and owner.template is not None:
        sources, arguments = owner.template.outside_members, owner.arguments
    else:
        return
    for source in sources:
        function = source.declaration
        assert isinstance(function, syntax.Function)
        if function.body is None or function.name != routine.name:
            continue
        scope = Scope(routine.scope)
        for position, parameter in enumerate(source.parameters[: len(arguments)]):
            scope.names[parameter.name] = arguments[position]
        before = ctx.enter(scope, function.location)
        try:
            defined = signature(ctx, function, owner)
        finally:
            ctx.at = before
        if _same_parameters(defined, routine):
            routine.declaration, routine.scope = function, scope
            return
