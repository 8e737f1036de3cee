"""The steps and the declarations that the three writers have in common."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.access import used_variables
from wavec.ir.editing import walk
from wavec.ir.layout import ArrayType, MemoryType, StructType
from wavec.ir.module import (
    CONSTANT,
    GROUP,
    PRIVATE,
    PUSH,
    STORAGE,
    UNIFORM,
    Module,
    Variable,
)
from wavec.ir.nodes import Call, Construct, Op, SpecConstant, SpecExpression, Value, same_value
from wavec.passes.dce import dce
from wavec.passes.expand_ops import ExpansionTable, expand_ops
from wavec.passes.lower_exits import JumpRules, lower_exits
from wavec.passes.lower_matrices import has_integer_matrix, lower_matrices
from wavec.passes.lower_switches import number_arms, switch_on_arm_numbers
from wavec.shading.printing.expressions import Printer
from wavec.shading.printing.nesting import nest_early_exits
from wavec.shading.printing.statements import INDENT
from wavec.support.diagnostics import error_at

_WIDTH: Final = 100


def buffers_of(module: Module) -> list[Variable]:
    return [variable for variable in module.variables if variable.space in (UNIFORM, STORAGE, PUSH)]


def drop_unused_resources(module: Module) -> None:
    used = used_variables(module)
    module.variables = [
        x for x in module.variables if x in used or not (x.is_resource() or x.space == PUSH)
    ]


def has_wave_operations(module: Module) -> bool:
    ignored = ops.DERIVATIVE | ops.ORDERS
    return any(
        op.info.flags & ops.CONVERGENT and not op.info.flags & ignored
        for op in walk(module.entry.body)
        if op.info is not ops.IS_HELPER
    )


def legalize(module: Module, expansions: ExpansionTable, continue_crosses_switch: bool) -> None:
    """The last changes to the code. Afterwards each jump is one statement."""
    entry = module.entry
    for op in walk(entry.body):
        if isinstance(op, Call):
            raise error_at(op.location, f"the function '{op.callee.name}' has no body")
    own = [x for x in module.variables if x.space in (PRIVATE, CONSTANT, GROUP)]
    lower_matrices(module, [x for x in own if has_integer_matrix(x.content)])
    expand_ops(module, expansions)
    dce(module)
    if has_wave_operations(module):
        switch_on_arm_numbers(entry)
    _narrow_switches(entry.body)
    nest_early_exits(entry)
    lower_exits(entry, JumpRules(False, continue_crosses_switch))


def _narrow_switches(construct: Construct) -> None:
    """The languages switch on at most 32 bits."""
    for region in construct.regions:
        kept: list[Op] = []
        for op in region.ops:
            if isinstance(op, Construct):
                _narrow_switches(op)
                if op.info is ops.SWITCH and op.args[0].type.bits > 32:
                    kept += number_arms(op)
            kept.append(op)
        region.ops = kept


def name_globals(p: Printer) -> None:
    """What the application sees is named first, so that it keeps its name."""
    for variable in p.module.variables:
        if variable.is_resource() or variable.space == PUSH:
            p.roots[variable] = p.names.claim(variable.name or "resource")
    for constant in p.module.spec_constants:
        p.roots[constant] = p.names.claim(constant.name or f"constant{constant.spec_id}")


def own_memory(p: Printer, space: str, qualifier: str) -> list[str]:
    """Declare the private, constant or group variables."""
    lines: list[str] = []
    used = used_variables(p.module)
    for variable in p.module.variables:
        if variable.space != space or variable not in used:
            continue
        p.location = variable.location
        name = p.roots[variable] = p.names.claim(variable.name or "table")
        head = qualifier + p.declaration(variable.content, name)
        if not variable.initializer:
            lines.append(f"{head};")
        elif space == GROUP:
            raise p.unsupported("group memory with an initializer")
        else:
            lines += _wrapped(f"{head} = {p.initializer(variable.content, variable.initializer)};")
    return lines


def _wrapped(text: str) -> list[str]:
    """Break a long list between its items."""
    lines = [""]
    for item in text.split(", "):
        if lines[-1] and len(lines[-1]) + len(item) + 3 > _WIDTH:
            lines[-1] += ","
            lines.append(INDENT + item)
        else:
            lines[-1] += f", {item}" if lines[-1] else item
    return lines


def sizing_constants(module: Module) -> set[Value]:
    """The specialization constants that array lengths or the group size depend on."""
    found: set[Value] = set()
    for extent in module.group_size:
        _collect(extent, found)
    for variable in module.variables:
        _collect_lengths(variable.content, found)
    return found


def _collect(value: Value, found: set[Value]) -> None:
    if value not in found and isinstance(value, (SpecConstant, SpecExpression)):
        found.add(value)
        for arg in value.args if isinstance(value, SpecExpression) else []:
            _collect(arg, found)


def _collect_lengths(type: MemoryType, found: set[Value]) -> None:
    if isinstance(type, ArrayType):
        if type.spec_length is not None:
            _collect(type.spec_length, found)
        _collect_lengths(type.element, found)
    elif isinstance(type, StructType):
        for member in type.members:
            _collect_lengths(member.type, found)


def constant_parts(p: Printer, constant: SpecConstant) -> tuple[str, str]:
    """Its type and name, and its default."""
    default = p.value(constant.default, p.signs.of(constant))
    return f"{p.type_name(default.type, default.sign)} {p.roots[constant]}", default.text


def first_with_id(p: Printer, constant: SpecConstant, seen: dict[int, SpecConstant]) -> str:
    """The value of an earlier constant with this one's id, or "". An id is declared only once."""
    first = seen.setdefault(constant.spec_id, constant)
    if first is constant:
        return ""
    if not same_value(first.default, constant.default):
        raise p.unsupported("specialization constants with one id and two defaults")
    return p.text([first], p.signs.of(constant))


def macro_of(constant: SpecConstant) -> str:
    """SPIRV-Cross's name, which is what applications already define."""
    return f"SPIRV_CROSS_CONSTANT_ID_{constant.spec_id}"


def constant_by_macro(p: Printer, constant: SpecConstant, qualifier: str) -> list[str]:
    """A specialization constant that is set when the text is compiled."""
    declaration, default = constant_parts(p, constant)
    macro = macro_of(constant)
    definition = f"{qualifier}{declaration} = {macro};"
    return [f"#ifndef {macro}", f"#define {macro} {default}", "#endif", definition]


def warn_of_fixed_constant(p: Printer, constant: SpecConstant) -> None:
    message = f"'{p.roots[constant]}' gives a size, so in {p.language} only its macro can set it"
    p.diagnostics.warning(p.module.entry.body.location, message)


def struct_lines(head: str, members: list[str], tail: str = "") -> list[str]:
    return [f"{head} {{", *[f"{INDENT}{member};" for member in members], f"}}{tail};"]


def signature_lines(head: str, parameters: list[str]) -> list[str]:
    line = f"{head}({', '.join(parameters)}) {{"
    if len(line) <= _WIDTH or not parameters:
        return [line]
    listed = [f"{INDENT}{parameter}," for parameter in parameters]
    return [f"{head}(", *listed[:-1], listed[-1][:-1], ") {"]


def joined(sections: list[list[str]]) -> str:
    """The whole text, with a blank line between sections."""
    return "\n\n".join(["\n".join(lines) for lines in sections if lines]) + "\n"
