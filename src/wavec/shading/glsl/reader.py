"""Reading GLSL: preprocess, parse, analyse, and lower `main`."""

from __future__ import annotations

from typing import Final

from wavec.ir.access import variable_of
from wavec.ir.editing import walk
from wavec.ir.module import COMPUTE, GROUP, Module, Variable
from wavec.ir.nodes import PRECISE
from wavec.ir.types import REF
from wavec.shading.core.lowering import Lowering
from wavec.shading.glsl.dialect import Dialect
from wavec.shading.glsl.parser import parse
from wavec.shading.glsl.sema.analyzer import Analyzer
from wavec.shading.glsl.sema.symbols import Overloads, Routine
from wavec.shading.glsl.stages import find_stage, pragmas_of
from wavec.shading.options import SourceOptions
from wavec.shading.tokens import Directive
from wavec.support.diagnostics import Diagnostics, error_at
from wavec.support.source import Location, RecordedLocation, Source

_RECONVERGENCE: Final = ("maximally_reconverges", "subgroup_uniform_control_flow")


def read_glsl(
    source: Source, options: SourceOptions, diagnostics: Diagnostics, dependencies: list[str]
) -> tuple[Module, bool]:
    """The module, and whether `main` asks for maximal reconvergence.

    Add the paths of included files to `dependencies`.
    """
    file, dialect = RecordedLocation(source.path), Dialect(options, diagnostics)
    text = dialect.preprocess(source)
    dependencies.extend(text.files)
    diagnostics.raise_if_failed()
    first = text.tokens[0]
    if not options.glsl_version and not (isinstance(first, Directive) and first.text == "version"):
        raise error_at(first, "a shader must start with a line like '#version 450'")
    pragmas = pragmas_of(text.tokens)
    stage = find_stage(options.stage, file, text.tokens, pragmas)
    declarations = parse(text.tokens, dialect, diagnostics)
    diagnostics.raise_if_failed()
    analyzer = Analyzer(stage, dialect, options, diagnostics)
    analyzer.analyse(declarations)
    diagnostics.raise_if_failed()
    main = _find_main(analyzer, file)
    _lower(analyzer, main, "STDGLinvariant(all)" in pragmas)
    diagnostics.raise_if_failed()
    return analyzer.module, any(a.name in _RECONVERGENCE for a in main.attributes)


def _find_main(ctx: Analyzer, file: Location) -> Routine:
    found = ctx.scopes[0].get("main")
    if not isinstance(found, Overloads) or found.routines[0].body is None:
        raise error_at(file, "the function 'main' is not defined")
    if ctx.options.entry not in ("", "main"):
        raise error_at(file, f"a GLSL shader's entry point is 'main', not '{ctx.options.entry}'")
    return found.routines[0]


def _lower(ctx: Analyzer, main: Routine, all_invariant: bool) -> None:
    b, module = ctx.builder, ctx.module
    module.entry.body.location = main.location
    module.native_16bit = ctx.dialect.has("float16") or ctx.dialect.has("int16")
    if ctx.options.shader_model != (0, 0):
        module.shader_model = ctx.options.shader_model
    if ctx.stage == COMPUTE:
        ctx.modes.settle()
    ctx.varyings.map_locations()
    b.flags = PRECISE if ctx.options.strict_floats else 0
    lowering = Lowering(b)
    lowering.begin(main, ctx.statics, False)
    ctx.varyings.list_builtins(ctx.modes.has_post_depth_coverage)
    lowering.invoke(main, [])
    ctx.varyings.store_outputs(all_invariant)
    lowering.finish()
    used: set[Variable] = set()
    for op in walk(module.entry.body):
        used.update([variable_of(arg) for arg in op.args[:2] if arg.type is REF])
    ctx.resources.finish(used)
    module.variables = [v for v in module.variables if v in used or v.space != GROUP]
