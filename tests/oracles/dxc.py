"""DXC's compiler, validator and disassembler, each call with a time limit."""

import sys

from oracles import dxc_library
from oracles.dxc_library import DxcLibrary
from oracles.isolation import isolated

TIMEOUT = 60


class Dxc:
    """Each method but `try_compile` and `validator_version` fails the test if DXC rejects."""

    # A command line that takes dxc's flags, with the source file last.
    command = (sys.executable, "-B", dxc_library.__file__, "compile")

    def try_compile(self, text, *flags, name="shader.hlsl"):
        """A result with `ok`, `output` and `messages`."""
        return isolated(lambda: DxcLibrary().compile(text.encode(), flags, str(name)), TIMEOUT)

    def compile(self, text, *flags, name="shader.hlsl"):
        return _accepted(self.try_compile(text, *flags, name=name))

    def validate(self, container):
        _accepted(isolated(lambda: DxcLibrary().validate(container), TIMEOUT))

    def disassemble(self, container):
        return _accepted(isolated(lambda: DxcLibrary().disassemble(container), TIMEOUT)).decode()

    def assemble(self, listing):
        return _accepted(isolated(lambda: DxcLibrary().assemble(listing.encode()), TIMEOUT))

    def validator_version(self):
        """As (major, minor). `validate` accepts only containers written for it, or older."""
        return isolated(lambda: DxcLibrary().versions()["validator"], TIMEOUT)


def _accepted(result):
    assert result.ok, f"DXC rejects it:\n{result.messages}"
    return result.output
