"""Changes to a stage's inputs and outputs that more than one language needs."""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.access import accessed_variable
from wavec.ir.builder import Builder
from wavec.ir.editing import walk
from wavec.ir.layout import (
    SIGNED,
    UNSIGNED,
    ArrayType,
    MatrixType,
    MemoryType,
    ScalarType,
    VectorType,
    scalar_types,
)
from wavec.ir.module import (
    FLAT,
    INPUT,
    INVARIANT,
    OUTPUT,
    PRIVATE,
    VERTEX,
    Module,
    Variable,
    Varying,
)
from wavec.ir.nodes import Const, Construct, Jump, Op, Value, constant, word
from wavec.ir.types import F32, I32
from wavec.passes.pipelines import optimize
from wavec.shading.printing.options import TextOptions
from wavec.support.diagnostics import error_at


def varying_of(variable: Variable) -> Varying:
    assert variable.varying is not None
    return variable.varying


def varyings_in(module: Module, space: str) -> list[Variable]:
    return [variable for variable in module.variables if variable.space == space]


def with_builtin(module: Module, space: str, builtin: str) -> list[Variable]:
    return [x for x in varyings_in(module, space) if varying_of(x).builtin == builtin]


def plain_name(variable: Variable) -> str:
    """Its name in the source; HLSL's varyings have only a semantic."""
    builtin = varying_of(variable).builtin
    if variable.name.startswith(("in.var.", "out.var.")):
        return builtin or variable.name.partition(".var.")[2]
    return builtin if builtin and variable.name.startswith("gl_") else variable.name


def is_interpolated(module: Module, variable: Variable) -> bool:
    """Whether it passes from a vertex shader to a pixel shader."""
    return (variable.space == OUTPUT) == (module.stage == VERTEX)


def qualifiers_of(module: Module, variable: Variable) -> int:
    """Those that hold: only floats of up to 32 bits are interpolated, and only between stages."""
    qualifiers = varying_of(variable).qualifiers
    if not is_interpolated(module, variable):
        return 0
    scalar = scalar_types(variable.content)[0].type
    return qualifiers if scalar.is_float and scalar.bits <= 32 else FLAT | qualifiers & INVARIANT


def set_sign(builtin: Variable, signed: bool) -> None:
    """Give an integer builtin the type that the language has for it."""
    if scalar_types(builtin.content)[0].type is I32:
        element = ScalarType(I32, SIGNED if signed else UNSIGNED)
        count = builtin.content.scalar_count()
        builtin.content = VectorType(element, count) if count > 1 else element


def part_of(variable: Variable, content: MemoryType, index: int) -> Variable:
    """A varying for one piece of another, `index` locations on."""
    whole = varying_of(variable)
    part = Variable(f"{plain_name(variable)}_{index}", variable.space, content, variable.location)
    varying = part.varying = Varying(whole.builtin)
    varying.semantic, varying.semantic_index = whole.semantic, whole.semantic_index + index
    varying.location = whole.location + index if whole.location >= 0 else -1
    varying.component, varying.qualifiers = whole.component, whole.qualifiers
    return part


def leaves_of(type: MemoryType) -> list[tuple[list[int], MemoryType]]:
    """The path to each scalar or vector of an array or a matrix, and its type."""
    if isinstance(type, MatrixType):
        return [([index], type.vector) for index in range(type.count)]
    if not isinstance(type, ArrayType):
        return [([], type)]
    inner = leaves_of(type.element)
    return [([index, *path], leaf) for index in range(type.length) for path, leaf in inner]


def split(module: Module, variable: Variable) -> None:
    """Give each scalar or vector of an array or a matrix a varying of its own."""
    leaves = leaves_of(variable.content)
    stage_through(module, variable, [part_of(variable, x[1], n) for n, x in enumerate(leaves)])


def stage_through(module: Module, variable: Variable, parts: list[Variable]) -> None:
    """Make a varying a private copy of `parts`, which have the same scalars in other shapes."""
    for op in walk(module.entry.body):
        if accessed_variable(op) is variable and not op.info.flags & (ops.READS | ops.WRITES):
            raise error_at(op.location, "interpolating an array or a matrix is not supported")
    if variable.space == INPUT:
        module.entry.body.regions[0].ops[:0] = _copy(parts, [variable])
    else:
        for ops_before in _before_returns(module):
            ops_before[-1:-1] = _copy([variable], parts)
    position = module.variables.index(variable)
    module.variables[position:position] = parts
    variable.name, variable.space, variable.varying = plain_name(variable), PRIVATE, None


def _copy(sources: list[Variable], targets: list[Variable]) -> list[Op]:
    b = Builder([])
    scalars: list[Value] = []
    for source in sources:
        for path, leaf in leaves_of(source.content):
            type = scalar_types(leaf)[0].type
            scalars += b.load(source, [word(n) for n in path], type, leaf.scalar_count())
    for target in targets:
        for path, leaf in leaves_of(target.content):
            b.store(target, [word(n) for n in path], scalars[: leaf.scalar_count()])
            del scalars[: leaf.scalar_count()]
    return b.ops


def _before_returns(module: Module) -> list[list[Op]]:
    """The lists of ops that end in a return."""
    body = module.entry.body
    constructs = [body, *[op for op in walk(body) if isinstance(op, Construct)]]
    found: list[list[Op]] = []
    for construct in constructs:
        for region in construct.regions:
            last = region.ops[-1]
            if isinstance(last, Jump) and last.target is body:
                found.append(region.ops)
    return found


def rows_of(variable: Variable) -> list[Variable]:
    """Varyings of up to four components that hold an array of scalars."""
    scalars = scalar_types(variable.content)
    rows: list[Variable] = []
    for start in range(0, len(scalars), 4):
        count = min(4, len(scalars) - start)
        content = VectorType(scalars[0], count) if count > 1 else scalars[0]
        rows.append(part_of(variable, content, start // 4))
    return rows


def reads_component(module: Module, variable: Variable, component: int) -> bool:
    everything = walk(module.entry.body)
    used = {arg for op in everything for arg in op.args}
    for op in everything:
        if not op.args or op.args[0] is not variable:
            continue
        index = op.args[-1]
        if not op.imm:
            if op.results[component] in used:
                return True
        elif not isinstance(index, Const) or index.bits == component:
            return True
    return False


def adjust_position(module: Module, options: TextOptions, to_opengl: bool) -> None:
    """Apply `flip_y` and `convert_depth` as the shader returns."""
    if not (options.flip_y or options.convert_depth):
        return
    for position in with_builtin(module, OUTPUT, "position"):
        for ops_before in _before_returns(module):
            b = Builder([])
            x, y, z, w = b.load(position, [], F32, 4)
            if options.flip_y:
                y = b.unary(ops.FNEG, y)
            if options.convert_depth and to_opengl:
                z = b.binary(ops.FSUB, b.binary(ops.FMUL, z, constant(F32, 2)), w)
            elif options.convert_depth:
                z = b.binary(ops.FMUL, b.binary(ops.FADD, z, w), constant(F32, 0.5))
            b.store(position, [], [x, y, z, w])
            ops_before[-1:-1] = b.ops
        optimize(module, "1")
