"""Template arguments: given, deduced and defaulted; and instances of what is not a function."""

from __future__ import annotations

from wavec.ir.nodes import Const
from wavec.shading import syntax_tree as syntax
from wavec.shading.core import types as core
from wavec.shading.core.operators import splat
from wavec.shading.core.types import Array, Numeric, Resource, Type
from wavec.shading.hlsl.sema import lookup
from wavec.shading.hlsl.sema.context import Context
from wavec.shading.hlsl.sema.conversions import integer_constant
from wavec.shading.hlsl.sema.structs import define_record
from wavec.shading.hlsl.sema.symbols import Known, Qualified, Record, Scope, Symbol, Template
from wavec.support.diagnostics import CompileError, FatalError, error_at, fatal_at
from wavec.support.limits import MAX_TEMPLATE_USES, MAX_TYPE_NAME
from wavec.support.source import Location


def key_of(arguments: list[Symbol]) -> tuple[object, ...]:
    """Equal for the arguments of one instance."""
    return tuple([_identity(argument) for argument in arguments])


def _identity(argument: Symbol) -> object:
    if isinstance(argument, Qualified):
        return (argument.type,) if argument.qualifiers & syntax.CONST else argument.type
    assert isinstance(argument, Known)
    value, type = argument.value.values[0], argument.value.type
    assert isinstance(value, Const) and isinstance(type, Numeric)
    return value.signed() if type.scalar.is_signed else value.bits


def _spelled(argument: Symbol) -> str:
    if not isinstance(argument, Qualified):
        return str(_identity(argument))
    return f"const {argument.type}" if argument.qualifiers & syntax.CONST else argument.type.name


def _number(location: Location, number: int) -> Known:
    return Known(splat(core.INT64.type, location, number))


def given_argument(ctx: Context, parameter: syntax.TemplateParameter, node: syntax.Node) -> Symbol:
    if parameter.type is None:
        argument = lookup.type_argument(ctx, node)
        return argument.keeping(lookup.TYPE_QUALIFIERS)
    number = integer_constant(ctx, lookup.value_argument(node), "a template argument")
    return _number(node.location, number)


def given_arguments(ctx: Context, template: Template, name: syntax.Name) -> dict[str, Symbol]:
    parameters, nodes = template.source.parameters, name.arguments or []
    if len(nodes) > len(parameters):
        raise error_at(name.location, f"too many template arguments for '{name.text}'")
    return {
        parameters[n].name or str(n): given_argument(ctx, parameters[n], node)
        for n, node in enumerate(nodes)
    }


def bind(
    ctx: Context,
    location: Location,
    template: Template,
    source: syntax.Template,
    found: dict[str, Symbol],
) -> tuple[Scope, list[Symbol]]:
    """A scope in which each parameter of `source` is its argument, and those in order."""
    ctx.template_uses += 1
    if ctx.template_uses > MAX_TEMPLATE_USES:
        raise fatal_at(location, f"templates exceed the limit of {MAX_TEMPLATE_USES} uses")
    scope = Scope(template.scope)
    arguments: list[Symbol] = []
    before = ctx.enter(scope, location)
    try:
        for position, parameter in enumerate(source.parameters):
            argument = found.get(parameter.name or str(position))
            if argument is None:
                default = template.defaults[position] if source is template.source else None
                if default is None:
                    message = f"no argument for the template parameter '{parameter.name}'"
                    raise error_at(location, message)
                argument = given_argument(ctx, parameter, default)
            if parameter.type is not None:
                argument = _typed_value(ctx, parameter.type, argument)
            scope.names[parameter.name] = argument
            arguments.append(argument)
    finally:
        ctx.at = before
    return scope, arguments


def _typed_value(ctx: Context, node: syntax.TypeName, argument: Symbol) -> Known:
    type, number = lookup.resolve_type(ctx, node).type, _identity(argument)
    if not isinstance(type, Numeric) or type.count > 1 or type.scalar.is_float:
        raise error_at(node.location, "a template's value parameter must be an integer")
    if not isinstance(number, int):
        raise error_at(node.location, "this template argument must be a value")
    number = int(number != 0) if type.scalar is core.BOOL else number
    return Known(splat(type, node.location, number))


class Deduction:
    """Matches types as written against actual ones. The first match of a parameter stands."""

    def __init__(self, source: syntax.Template, scope: Scope, given: dict[str, Symbol]) -> None:
        self._open = {p.name for p in source.parameters if p.name not in given}
        self._scope = scope
        self.found = given
        self.has_conflict = False  # a later match of some parameter differed

    def match(self, pattern: syntax.Node, actual: Symbol) -> None:
        if isinstance(pattern, syntax.TypeName) and isinstance(actual, Qualified):
            element = actual.keeping(~(pattern.qualifiers & syntax.CONST))
            for size in pattern.dimensions:
                array = element.type
                if not isinstance(array, Array):
                    return
                if size is not None:
                    self.match(size, _number(size.location, array.length))
                element.type = array.element
            self.match(pattern.name, element)
        elif isinstance(pattern, syntax.TypeName):
            self.match(pattern.name, actual)
        elif isinstance(pattern, syntax.Name):
            if pattern.arguments is not None and isinstance(actual, Qualified):
                actuals = self._arguments_of(pattern, actual.type)
                for position, inner in enumerate(pattern.arguments[: len(actuals)]):
                    self.match(inner, actuals[position])
            elif pattern.scope is None and pattern.text in self._open:
                first = self.found.setdefault(pattern.text, actual)
                self.has_conflict |= _identity(first) != _identity(actual)

    def _arguments_of(self, name: syntax.Name, type: Type) -> list[Symbol]:
        """The template arguments with which `name` would spell `type`."""
        alias = self._scope.find(name.text)
        if isinstance(alias, Template) and alias.source.parameters:
            meaning = alias.source.declaration
            if isinstance(meaning, syntax.Typedef):
                # With no scope, so one alias is seen through and none can lead back to itself.
                inner = Deduction(alias.source, Scope(None), {})
                inner.match(meaning.type, Qualified(type))
                names = [parameter.name for parameter in alias.source.parameters]
                return [inner.found[n] for n in names] if len(inner.found) == len(names) else []
        if isinstance(type, Numeric):
            sizes = [size for size in (type.rows, type.columns) if size]
            if name.text != ("", "vector", "matrix")[len(sizes)]:
                return []
            return [Qualified(type.scalar.type), *[_number(name.location, n) for n in sizes]]
        if isinstance(type, Resource):
            return [Qualified(type.element)] if type.name.startswith(f"{name.text}<") else []
        return _instance_arguments(name.text, type)


def _instance_arguments(name: str, type: Type) -> list[Symbol]:
    """Those of a struct, or of a base class of it, that is an instance of this template."""
    if not isinstance(type, Record):
        return []
    if type.template is not None and type.template.source.name == name:
        return type.arguments
    for index in type.bases:
        arguments = _instance_arguments(name, type.fields[index].type)
        if arguments:
            return arguments
    return []


def _generality(special: syntax.Template) -> tuple[int, int]:
    """Of two specializations that match, that with fewer parameters wins, or else the deeper."""
    depths = [syntax.depth_of(pattern) for pattern in special.specialization() or []]
    return len(special.parameters), -sum(depths)


def instantiate(ctx: Context, template: Template, name: syntax.Name) -> Symbol:
    location = name.location
    given = given_arguments(ctx, template, name)
    scope, arguments = bind(ctx, location, template, template.source, given)
    key = key_of(arguments)
    if key in template.instances:
        return template.instances[key]
    declaration = template.source.declaration
    for special in sorted(template.specializations, key=_generality):
        special_scope = _specialized_scope(ctx, location, template, special, arguments)
        if special_scope is not None:
            scope, declaration = special_scope, special.declaration
            break
    before = ctx.enter(Scope(scope), location)
    try:
        if isinstance(declaration, syntax.Struct):
            if declaration.members is None:
                raise error_at(location, f"the template '{name.text}' is not defined for these")
            spelling = ", ".join([_spelled(argument) for argument in arguments])
            if len(spelling) > MAX_TYPE_NAME:
                message = f"a type's name exceeds the limit of {MAX_TYPE_NAME} characters"
                raise fatal_at(location, message)
            record = Record(f"{name.text}<{spelling}>", scope)
            record.template, record.arguments = template, arguments
            template.instances[key] = record.scope.names[name.text] = Qualified(record)
            define_record(ctx, record, declaration)
        else:
            ctx.declare(declaration, template.owner)
            template.instances[key] = ctx.at.scope.names[declaration.name]
    finally:
        ctx.at = before
    return template.instances[key]


def _specialized_scope(
    ctx: Context,
    location: Location,
    template: Template,
    special: syntax.Template,
    arguments: list[Symbol],
) -> Scope | None:
    """The scope of a specialization's parameters, if it is for these arguments."""
    patterns = special.specialization() or []
    deduction = Deduction(special, template.scope, {})
    for position, pattern in enumerate(patterns[: len(arguments)]):
        deduction.match(pattern, arguments[position])
    before = ctx.at
    try:
        scope, _ = bind(ctx, location, template, special, deduction.found)
        ctx.enter(scope, location)
        given = given_arguments(ctx, template, syntax.Name(location, special.name, None, patterns))
        _, spelled = bind(ctx, location, template, template.source, given)
    except FatalError:
        raise
    except CompileError:  # a substitution that fails is no error
        return None
    finally:
        ctx.at = before
    return scope if key_of(spelled) == key_of(arguments) else None
