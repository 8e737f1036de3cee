"""Finding which stage a GLSL source is for."""

from __future__ import annotations

import os
from typing import Final

from wavec.ir.module import COMPUTE, PIXEL, STAGES, VERTEX
from wavec.shading.tokens import Directive, Token
from wavec.support.diagnostics import error_at
from wavec.support.source import Location

# By the words of glslc's flag, of `#pragma shader_stage` and of a file's extension.
STAGE_NAMES: Final = {
    "compute": COMPUTE, "comp": COMPUTE, "vertex": VERTEX, "vert": VERTEX,
    "fragment": PIXEL, "frag": PIXEL, "geometry": "geometry", "geom": "geometry",
    "mesh": "mesh", "task": "task",
    **dict.fromkeys(["tesscontrol", "tesc", "tesseval", "tese"], "tessellation"),
    **dict.fromkeys(["rgen", "rahit", "rchit", "rmiss", "rint", "rcall"], "ray tracing"),
}  # fmt: skip
_TELLTALES: Final = {
    "local_size_x": COMPUTE, "local_size_x_id": COMPUTE, "gl_GlobalInvocationID": COMPUTE,
    "gl_Position": VERTEX, "gl_FragCoord": PIXEL, "gl_FragDepth": PIXEL, "discard": PIXEL,
}  # fmt: skip


def pragmas_of(tokens: list[Token]) -> dict[str, Location]:
    """The text of each `#pragma`, without spaces."""
    return {
        "".join([operand.text for operand in token.operands]): token
        for token in tokens
        if isinstance(token, Directive) and token.text == "pragma"
    }


def find_stage(
    given: str, file: Location, tokens: list[Token], pragmas: dict[str, Location]
) -> str:
    """A flag decides; or else a pragma, the file's extension, or the names that the source uses."""
    stage = given or _declared_stage(pragmas)
    for extension in reversed(os.path.basename(file.path()).lower().split(".")[1:][-2:]):
        stage = stage or STAGE_NAMES.get(extension, "")
    if not stage:
        seen = {_TELLTALES[token.text] for token in tokens if token.text in _TELLTALES}
        if len(seen) != 1:
            raise error_at(
                file, "cannot tell the stage; add a line like '#pragma shader_stage(vertex)'"
            )
        stage = seen.pop()
    if stage not in STAGES:
        raise error_at(file, f"{stage} shaders are not supported")
    return stage


def _declared_stage(pragmas: dict[str, Location]) -> str:
    stage = ""
    for text, location in pragmas.items():
        if text.startswith("shader_stage("):
            name = text.removeprefix("shader_stage(").removesuffix(")")
            if name not in STAGE_NAMES or stage not in ("", STAGE_NAMES[name]):
                raise error_at(location, f"the stage '{name}' is unknown, or differs from another")
            stage = STAGE_NAMES[name]
    return stage
