"""`wavec run`: run a shader on the CPU."""

from __future__ import annotations

import io
import json
import os
import re
import sys
from math import gcd, prod
from textwrap import indent
from typing import Any, Final

import numpy as np

from wavec.driver import status
from wavec.driver.flags import Arguments, Flag, FlagTable, parse_integer
from wavec.driver.flags.running import BUDGET, ENGINE, WAVE_SIZE, budget_of, engine_of, wave_size_of
from wavec.driver.flags.source import FROM, SOURCE_FLAGS, compilation_from, input_from
from wavec.driver.pipeline_files import open_pipeline
from wavec.driver.running import runner_for
from wavec.driver.streams import write_output
from wavec.ir.layout import (
    BUFFER,
    UNSIGNED,
    ArrayType,
    ImageType,
    MemoryType,
    ScalarType,
    StructType,
    scalar_types,
)
from wavec.ir.module import COMPUTE, IMAGE, STORAGE, Module
from wavec.ir.types import I32, INTEGERS
from wavec.run.array_resources import Array, dtype_of, numbers_from
from wavec.run.arrays import ArrayBinding, MissingData, output_arrays, print_text
from wavec.run.dispatch import Dispatch, Outcome, RunError
from wavec.run.engines import REFERENCE, choose_wave_size, group_counts
from wavec.run.interface import plain_element
from wavec.run.interpreter.launch import execute
from wavec.run.pipeline.binding import bind_pipeline
from wavec.run.pipeline.model import Pipeline, elements
from wavec.run.pipeline.results import broken_rules, dump_data
from wavec.run.trace import Tracer
from wavec.support.diagnostics import UsageError, error_at
from wavec.support.source import RecordedLocation

FLAGS: Final = FlagTable(
    "[FLAGS] INPUT",
    [
        Flag("--buffer", "NAME=FILE.npy", "the contents of a buffer, a texture or a stage input"),
        Flag("--zeros", "NAME=SIZE", "a buffer of SIZE zeroed elements, or a texture as in 64x48"),
        Flag("--set", "NAME=JSON", "a constant or a buffer, as 0.5 or [1,2,3]; or a sampler"),
        Flag("--pipeline", "FILE.yaml", "take all data from this file, and check its Results"),
        Flag("--groups", "X[,Y[,Z]]", "how many groups to dispatch (default 1)"),
        Flag("--invocations", "N", "how many vertices or pixels (default: the inputs' rows)"),
        WAVE_SIZE,
        ENGINE,
        BUDGET,
        Flag("--trace", "", "print the line, lanes and values of each wave operation"),
        Flag("-o --output", "FOLDER", "save what the shader writes as NAME.npy; do not print it"),
        FROM,
        *SOURCE_FLAGS,
    ],
    slashes=True,
)

_ARRAY_FLAGS: Final = ("--buffer", "--zeros", "--set", "--invocations")


def run(arguments: Arguments) -> int:
    path = arguments.only_input()
    if arguments.has("--trace") and engine_of(arguments) not in (None, REFERENCE):
        raise UsageError(f"--trace needs the {REFERENCE} engine")
    pipeline = _pipeline(arguments)
    file, compilation = input_from(arguments, path), compilation_from(arguments)
    if pipeline is not None and file.format.name == "hlsl":
        compilation.source.stage = compilation.source.stage or pipeline.stage
        compilation.source.entry = compilation.source.entry or pipeline.entry
    module = compilation.read_to_run(file)
    try:
        if pipeline is None:
            return _run_on_arrays(arguments, module)
        return _run_pipeline(arguments, module, pipeline, compilation.is_for_vulkan(file))
    except MissingData as error:
        raise UsageError(f"{error}; use --buffer, --zeros or --set, or --pipeline") from None
    except RunError as error:
        print(error, file=sys.stderr)
        return status.FAILED


def _pipeline(arguments: Arguments) -> Pipeline | None:
    if not arguments.has("--pipeline"):
        return None
    if other := arguments.last_of(*_ARRAY_FLAGS):
        raise UsageError(f"{other} and --pipeline cannot be used together")
    return open_pipeline(arguments.value("--pipeline"))


def _execute(arguments: Arguments, module: Module, dispatch: Dispatch) -> Outcome:
    if arguments.has("--groups"):
        if module.stage != COMPUTE:
            raise UsageError(f"a {module.stage} shader takes --invocations, not --groups")
        words = arguments.value("--groups").split(",")
        dispatch.groups = group_counts([parse_integer("--groups", word) for word in words])
    dispatch.budget = budget_of(arguments)
    dispatch.on_print = print_text
    if arguments.has("--trace"):
        if module.machine_code is not None:
            raise UsageError("--trace is not supported for machine code")
        outcome = execute(module, dispatch, Tracer(print))
    else:
        outcome = runner_for(module).run(dispatch, engine_of(arguments))
    for warning in [] if arguments.has("-no-warnings") else outcome.warnings():
        print(warning, file=sys.stderr)
    return outcome


def _run_pipeline(
    arguments: Arguments, module: Module, pipeline: Pipeline, for_vulkan: bool
) -> int:
    wave_size = choose_wave_size(module, wave_size_of(arguments) or pipeline.wave_size)
    outcome = _execute(arguments, module, bind_pipeline(module, pipeline, for_vulkan, wave_size))
    descriptors = [*pipeline.descriptors, *filter(None, pipeline.root_parameters)]
    names = {descriptor.name for descriptor in descriptors if descriptor.register_class() == "u"}
    written = [data for data in pipeline.data.values() if data.name in names]
    arrays = output_arrays(outcome)
    if arguments.has("-o"):
        for data in written:
            for index, block in enumerate(data.blocks):
                values = elements(data.format, block.data)
                name = f"{data.name}[{index}]" if len(data.blocks) > 1 else data.name
                arrays[name] = values.view("<f2") if data.format == "Float16" else values
    elif written:
        sys.stdout.write(dump_data(written))
    _deliver(arguments, arrays)
    faults = broken_rules(pipeline)
    for fault in faults:
        print(f"wavec: error: {fault}", file=sys.stderr)
    return status.FAILED if faults else status.DONE


def _run_on_arrays(arguments: Arguments, module: Module) -> int:
    values: dict[str, Any] = {}
    for flag in ("--buffer", "--zeros", "--set"):
        for assignment in arguments.values(flag):
            name, equals, text = assignment.partition("=")
            if not equals:
                raise UsageError(f"{flag} takes NAME=VALUE, not '{assignment}'")
            base, index = _split_index(name)
            if flag == "--zeros":
                value = _zeros(module, base, text)
            elif flag == "--buffer":
                value = _load(text)
            else:
                value = _as_array(module, base, _parse_json(name, text))
            place, key = (values, base) if index is None else (values.setdefault(base, {}), index)
            if not isinstance(place, dict) or key in place:
                raise UsageError(f"'{name}' is given twice")
            place[key] = value
    invocations = arguments.integer("--invocations", 0, minimum=1) or None
    wave_size = choose_wave_size(module, wave_size_of(arguments))
    binding = ArrayBinding(module, values, wave_size, invocations)
    outcome = _execute(arguments, module, binding.dispatch)
    binding.store_counters()
    _deliver(arguments, binding.written | output_arrays(outcome))
    return status.DONE


def _split_index(name: str) -> tuple[str, Any]:
    """`Out[2]` names one resource of an array."""
    match = re.fullmatch(r"(.+)\[(\d{1,9})\]", name)
    return (match[1], int(match[2])) if match else (name, None)


def _load(path: str) -> Array:
    with open(path, "rb") as stream:
        try:
            array = np.lib.format.read_array(stream, allow_pickle=False)
        except (ValueError, EOFError, SyntaxError) as error:
            raise error_at(RecordedLocation(path), f"not a .npy file of numbers: {error}") from None
    return np.ascontiguousarray(array, array.dtype.newbyteorder("<"))


def _parse_json(name: str, text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        raise UsageError(
            f"the value of '{name}' is not JSON, such as 0.5 or [1,2]: {text}"
        ) from None


def _content_of(module: Module, name: str) -> MemoryType | None:
    """Of the buffer or the image that has the name."""
    found = (v.content for v in module.variables if v.name == name and v.space in (STORAGE, IMAGE))
    return next(found, None)


def _element(type: MemoryType | None) -> tuple[ScalarType, int]:
    """An element as so many scalars. One of mixed types is words, or else smaller integers."""
    if isinstance(type, ImageType):
        return plain_element(type), type.channels()
    if isinstance(type, StructType) and len(type.members) == 1:
        type = type.members[0].type  # a block around one array, as GLSL has it
    if not isinstance(type, ArrayType):
        return ScalarType(I32, UNSIGNED), 1
    scalars = scalar_types(type.element)
    is_plain = len({dtype_of(scalar) for scalar in scalars}) == 1
    scalar = scalars[0] if is_plain else ScalarType(INTEGERS[8 * gcd(type.stride, 4)], UNSIGNED)
    return scalar, type.stride // scalar.size()


def _as_array(module: Module, name: str, value: Any) -> Any:
    """A list for a buffer or an image gets the shader's type. Other values stay as they are."""
    type = _content_of(module, name)
    if type is None or not isinstance(value, list):
        return value
    scalar, _ = _element(type)
    dtype, numbers = dtype_of(scalar), numbers_from(name, value, [scalar])
    held = np.array(numbers, dtype if scalar.type.is_float else f"<u{dtype.itemsize}")
    return held.view(dtype).reshape(np.shape(value))


def _zeros(module: Module, name: str, size: str) -> Array:
    shape = [parse_integer("--zeros", word, minimum=1) for word in size.split("x")][::-1]
    type = _content_of(module, name)
    if isinstance(type, ImageType) and type.dimension == BUFFER:
        shape = [prod(shape)]
    scalar, count = _element(type)
    try:
        return np.zeros([*shape, count] if count > 1 else shape, dtype_of(scalar))
    except ValueError:
        raise UsageError(f"'{name}' cannot be of size {size}") from None


def _deliver(arguments: Arguments, arrays: dict[str, Array]) -> None:
    for name, array in arrays.items():
        if arguments.has("-o"):
            stream = io.BytesIO()
            np.save(stream, np.ma.filled(array, 0))
            os.makedirs(arguments.value("-o"), exist_ok=True)
            file_name = re.sub(r"[^\w.\[\]$-]", "_", name) + ".npy"
            write_output(os.path.join(arguments.value("-o"), file_name), stream.getvalue())
        else:
            print(f"{name} = " + indent(str(array), " " * (len(name) + 3)).lstrip())
