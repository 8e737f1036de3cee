"""`wavec cfg`: draw a shader's control flow."""

from __future__ import annotations

import os
from typing import Final

from wavec.cfg.drawing import draw
from wavec.driver import status
from wavec.driver.compilation import LEVELS
from wavec.driver.flags import OUTPUT_FILE, Arguments, Flag, FlagTable
from wavec.driver.flags.source import FROM, SOURCE_FLAGS, compilation_from, input_from
from wavec.driver.streams import STANDARD_STREAM, write_outputs
from wavec.support.diagnostics import UsageError, error_at

_PICTURES: Final = ("dot", "svg")

FLAGS: Final = FlagTable(
    "IN [-o OUT.svg | -o OUT.dot] [FLAGS]",
    [
        OUTPUT_FILE,
        FROM,
        Flag("--to", "FORMAT", "dot or svg, where the extension does not tell; the default is dot"),
        Flag("-O", "LEVEL", "optimize first: 0 to 3, or s; by default the input is drawn as it is"),
        Flag("--all-ops", "", "leave out none of a block's arithmetic"),
        *SOURCE_FLAGS,
    ],
)


def run(arguments: Arguments) -> int:
    path = arguments.only_input()
    output = arguments.value("-o", STANDARD_STREAM)
    extension = "dot" if output == STANDARD_STREAM else os.path.splitext(output)[1][1:].lower()
    picture = arguments.choice("--to", _PICTURES, extension)
    if picture not in _PICTURES:
        raise UsageError(
            f"cannot tell the format of '{output}'; end it in .svg or .dot, or use --to"
        )
    compilation = compilation_from(arguments)
    compilation.level = arguments.choice("-O", LEVELS)
    module = compilation.read(input_from(arguments, path))
    if compilation.level:
        compilation.optimize(module)
    dot = compilation.step(lambda: draw(module, arguments.has("--all-ops")))
    drawing = dot if picture == "dot" else render_svg(dot)
    write_outputs([(output, drawing)], [path, *compilation.dependencies])
    return status.DONE


def render_svg(dot: str) -> str:
    import graphviz

    try:
        svg: str = graphviz.pipe_string("dot", "svg", dot, encoding="utf-8", quiet=True)
    except graphviz.ExecutableNotFound:
        message = (
            "SVG needs Graphviz's `dot`, which is not on PATH; install it, or write a .dot file"
        )
        raise error_at(None, message) from None
    except graphviz.CalledProcessError as failure:
        raise error_at(None, f"Graphviz's `dot` failed: {failure.stderr}".strip()) from None
    return svg
