"""`wavec reflect`: a shader's interface, as JSON."""

from __future__ import annotations

import json
from typing import Final

from wavec.driver import status
from wavec.driver.flags import Arguments, Flag, FlagTable
from wavec.driver.reflection import reflect
from wavec.driver.source_flags import FROM, SOURCE_FLAGS, compilation_from, input_from
from wavec.driver.streams import STANDARD_STREAM, protect_inputs, write_output

FLAGS: Final = FlagTable(
    "IN [FLAGS]",
    [
        Flag("-o --output", "FILE", "where to write; the default, `-`, is standard output"),
        FROM,
        *SOURCE_FLAGS,
    ],
)


def run(arguments: Arguments) -> int:
    path = arguments.only_input()
    output = arguments.value("-o", STANDARD_STREAM)
    protect_inputs([path], [output])
    module = compilation_from(arguments).read(input_from(arguments, path))
    write_output(output, json.dumps(reflect(module), indent=2) + "\n")
    return status.DONE
