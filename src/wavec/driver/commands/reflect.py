"""`wavec reflect`: a shader's interface, as JSON."""

from __future__ import annotations

import json
from typing import Final

from wavec.driver import status
from wavec.driver.flags import OUTPUT_FILE, Arguments, FlagTable
from wavec.driver.flags.source import FROM, SOURCE_FLAGS, compilation_from, input_from
from wavec.driver.reflection import reflect
from wavec.driver.streams import STANDARD_STREAM, write_outputs

FLAGS: Final = FlagTable("IN [FLAGS]", [OUTPUT_FILE, FROM, *SOURCE_FLAGS])


def run(arguments: Arguments) -> int:
    path = arguments.only_input()
    compilation = compilation_from(arguments)
    text = json.dumps(reflect(compilation.read(input_from(arguments, path))), indent=2) + "\n"
    output = arguments.value("-o", STANDARD_STREAM)
    write_outputs([(output, text)], [path, *compilation.dependencies])
    return status.DONE
