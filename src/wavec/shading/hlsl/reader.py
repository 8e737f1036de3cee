"""Reading HLSL: preprocess, parse, analyse, and lower the entry point."""

from __future__ import annotations

from wavec.ir.module import Module
from wavec.shading.hlsl.interface import entry
from wavec.shading.hlsl.parser import parse
from wavec.shading.hlsl.predefined import predefined_macros
from wavec.shading.hlsl.sema.analyzer import Analyzer
from wavec.shading.options import SourceOptions
from wavec.shading.preprocessor import preprocess
from wavec.support.diagnostics import Diagnostics, error_at
from wavec.support.source import RecordedLocation, Source


def read_hlsl(
    source: Source, options: SourceOptions, diagnostics: Diagnostics, dependencies: list[str]
) -> Module:
    """Add the paths of included files to `dependencies`."""
    file = RecordedLocation(source.path)
    text = preprocess(source, options, predefined_macros(options), diagnostics)
    dependencies.extend(text.files)
    diagnostics.raise_if_failed()
    declarations = parse(text.tokens, options, diagnostics)
    diagnostics.raise_if_failed()
    analyzer = Analyzer(options, diagnostics)
    analyzer.analyse(declarations)
    diagnostics.raise_if_failed()
    function = entry.find_entry(analyzer, file)
    entry.describe(analyzer, function)
    module = entry.lower(analyzer, function)
    macro = options.root_signature_macro
    if macro:
        module.root_signature = text.macro_text(macro) or ""
        if not module.root_signature:
            raise error_at(file, f"the root signature macro '{macro}' is not defined")
    diagnostics.raise_if_failed()
    return module
