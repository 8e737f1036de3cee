"""The IR's own text form."""

from __future__ import annotations

from wavec.driver.compilation import Compilation
from wavec.driver.formats import Input
from wavec.ir.module import Module
from wavec.ir.text.parser import parse_module
from wavec.ir.text.printer import print_module
from wavec.ir.validator import validate


def read(file: Input, compilation: Compilation) -> Module:
    module = parse_module(file.source())
    validate(module)
    return module


def write(module: Module, compilation: Compilation) -> str:
    return print_module(module)
