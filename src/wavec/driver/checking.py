"""`wavec.check`, and what it shares with the command: making sides of inputs."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Final

from wavec.check.exploring import Settings
from wavec.check.hazards import find_hazards
from wavec.check.pairing import interface_of
from wavec.check.refinement import compare
from wavec.check.sides import Side
from wavec.check.verdict import Verdict
from wavec.driver.compilation import Compilation
from wavec.driver.formats import Input
from wavec.driver.pipeline_files import open_pipeline
from wavec.driver.runtime import deep_recursion
from wavec.driver.shader import Shader, open_shader
from wavec.ir.access import used_variables
from wavec.ir.module import Variable
from wavec.run.dispatch import DEFAULT_WAVE_SIZE, Dispatch
from wavec.run.engines import check_wave_size
from wavec.run.interface import bindable_variables
from wavec.run.pipeline.binding import bind_pipeline
from wavec.run.pipeline.model import Pipeline
from wavec.support.diagnostics import UsageError

Opened = tuple[Input, Compilation]

# Formats whose stage and layouts come from flags, and so can follow the other side's.
_SOURCE_FORMATS: Final = ("hlsl", "glsl")


def check(
    a: Shader,
    b: Shader | None = None,
    *,
    wave_size: int | None = None,
    pipeline: str | os.PathLike[str] | None = None,
    seed: int = 0,
    pairs: Mapping[str, str] | None = None,
) -> Verdict:
    """Test that `b` behaves as `a` does; or, without `b`, look for hazards in `a`.

    Inputs are generated, unless `pipeline` is the path of a pipeline file. `pairs` maps names of
    resources in `a` to those in `b`. The verdict is true if nothing was found; see its `status`,
    `reason`, `witness` and `to_dict()`, or print it. Raises CompileError and UsageError.
    """
    shaders = [a] if b is None else [a, b]
    if not all(isinstance(shader, Shader) for shader in shaders):
        raise TypeError("check takes shaders, which wavec.load and wavec.loads make")
    if not isinstance(seed, Integral):
        raise UsageError(f"the seed is a whole number, not {seed!r}")
    if wave_size is not None:
        check_wave_size(wave_size)
    given = None if pipeline is None else os.fspath(pipeline)
    opened = [open_shader(shader) for shader in shaders]
    return check_inputs(opened, Settings(int(seed), wave_size), given, pairs or {})


def check_inputs(
    opened: list[Opened], settings: Settings, pipeline_path: str | None, pairs: Mapping[str, str]
) -> Verdict:
    """Each compilation's source options are left as its input was read."""
    if pairs and len(opened) == 1:
        raise UsageError("resources can be paired only between two shaders")
    pipeline = None if pipeline_path is None else open_pipeline(pipeline_path)
    with deep_recursion:
        sides = _sides(opened, pipeline)
        if pipeline is not None:
            file, compilation = opened[0]
            for_vulkan = compilation.is_for_vulkan(file)
            case = bind_pipeline(sides[0].module, pipeline, for_vulkan, DEFAULT_WAVE_SIZE)
            _require_bound(sides[0], case)
            wave_size = settings.wave_size or pipeline.wave_size
            settings = replace(settings, pipeline=case, wave_size=wave_size)
        if len(sides) == 1:
            return find_hazards(sides[0], settings)
        a, b = sides
        if b.module.machine_code is not None:
            from wavec.run.emulator.kernels import follow_group_size

            follow_group_size(b.module, a.module)
        return compare(a, b, settings, [(_named(a, x), _named(b, y)) for x, y in pairs.items()])


def _sides(opened: list[Opened], pipeline: Pipeline | None) -> list[Side]:
    """Source text is read last, for the stage and the API of what it is compared with."""
    sides: dict[int, Side] = {}
    order = sorted(range(len(opened)), key=lambda i: _reading_rank(opened[i][0]))
    for position in order:
        file, compilation = opened[position]
        options = compilation.source
        if file.format.name == "hlsl" and pipeline is not None:
            options.stage = options.stage or pipeline.stage
            options.entry = options.entry or pipeline.entry
        if file.format.name in _SOURCE_FORMATS and sides:
            (other, its_compilation), module = opened[order[0]], sides[order[0]].module
            options.stage = options.stage or module.stage
            options.for_vulkan = its_compilation.is_for_vulkan(other) and not module.robust
            if other.format.name not in _SOURCE_FORMATS:
                options.enable_16bit_types |= module.native_16bit and module.robust
        sides[position] = side_of(file, compilation)
    return [sides[position] for position in range(len(opened))]


def side_of(file: Input, compilation: Compilation) -> Side:
    """Nothing is optimized: a check must not depend on wavec's own passes."""
    compilation.source.for_checking = True
    return Side(file.path, compilation.read_to_run(file))


def _reading_rank(file: Input) -> int:
    return {"hlsl": 2, "glsl": 1}.get(file.format.name, 0)


def _require_bound(side: Side, case: Dispatch) -> None:
    """Otherwise all that depends on the resource is undefined, and would match anything."""
    used = used_variables(side.module)
    for variable in bindable_variables(side.module):
        if variable in used and variable not in case.resources:
            raise UsageError(f"the pipeline has nothing for '{variable.name}'")


def _named(side: Side, name: str) -> Variable:
    variables = interface_of(side.module)
    for variable in variables:
        if variable.name == name:
            return variable
    names = ", ".join(variable.name for variable in variables) or "none"
    raise UsageError(f"{side.name} has no resource '{name}'; it has: {names}")
