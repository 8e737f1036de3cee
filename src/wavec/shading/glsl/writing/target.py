"""The GLSL printer's base: its version, its extensions and its types."""

from __future__ import annotations

from typing import Final

from wavec.ir.layout import MatrixType, MemoryType
from wavec.ir.module import Module
from wavec.ir.types import F32, F64, I32, INTEGERS, Type
from wavec.shading.glsl.writing import vocabulary
from wavec.shading.glsl.writing.vocabulary import NEVER, TYPE_EXTENSIONS, TYPES
from wavec.shading.printing.expressions import Printer
from wavec.shading.printing.options import TextOptions
from wavec.shading.printing.signs import SignRules
from wavec.shading.printing.syntax import SIGNED, Expr, call
from wavec.support.diagnostics import Diagnostics, UsageError, error_at

_DESKTOP_VERSIONS: Final = (330, 400, 410, 420, 430, 440, 450, 460)
_ES_VERSIONS: Final = (300, 310, 320)


class Target(Printer):
    def __init__(self, module: Module, options: TextOptions, diagnostics: Diagnostics) -> None:
        rules = SignRules(True, SIGNED, vocabulary.SIGNED_RESULTS)
        super().__init__(module, options, diagnostics, "GLSL", _reserved(options.es), rules)
        self.functions = vocabulary.FUNCTIONS
        self.suffixes = vocabulary.SUFFIXES
        self.es = options.es
        self.vulkan = options.vulkan
        self.version = options.glsl_version or (310 if self.es else 450)
        self.extensions: set[str] = set()
        if self.version not in (_ES_VERSIONS if self.es else _DESKTOP_VERSIONS):
            known = "300, 310 or 320 for ES" if self.es else "330, or 400 to 460"
            raise UsageError(f"wavec writes GLSL {known}, not {self.version}")
        if self.vulkan:
            self.require_version(450, 310, "Vulkan")

    def has_version(self, desktop: int, es: int) -> bool:
        return self.version >= (es if self.es else desktop)

    def require_version(self, desktop: int, es: int, what: str) -> None:
        if self.has_version(desktop, es):
            return
        if self.es and es == NEVER:
            raise error_at(self.location, f"{what} cannot be written in GLSL ES")
        needed = f"ES {es}" if self.es else str(desktop)
        raise error_at(self.location, f"{what} needs GLSL {needed}")

    def require_vulkan(self, what: str) -> None:
        if not self.vulkan:
            raise error_at(self.location, f"{what} cannot be written in GLSL for OpenGL")

    def type_name(self, type: Type, sign: int, count: int = 1) -> str:
        if type is F64:
            self.require_version(400, NEVER, "a double")
        elif type in TYPE_EXTENSIONS:
            self.require_version(450, 310, f"the type {type.name}")
            self.extensions.add(f"GL_EXT_shader_explicit_arithmetic_types_{TYPE_EXTENSIONS[type]}")
        row, column = TYPES[type], 0 if sign == SIGNED else 2
        return f"{row[column + 1]}vec{count}" if count > 1 else row[column]

    def matrix_name(self, matrix: MatrixType) -> str:
        name = self.memory_name(matrix.vector).partition("vec")[0] + f"mat{matrix.count}"
        return name if matrix.count == matrix.vector.count else f"{name}x{matrix.vector.count}"

    def aggregate(self, type: MemoryType, parts: list[str]) -> str:
        return call(self.declaration(type, ""), parts)

    def bitcast(self, value: Expr, type: Type, sign: int) -> Expr:
        real, integer_sign = (type, value.sign) if type.is_float else (value.type, sign)
        self.type_name(INTEGERS[real.bits], integer_sign)  # for its extension
        integer = ("int" if integer_sign == SIGNED else "uint") + _width(INTEGERS[real.bits])
        floating = "double" if real is F64 else "float" + _width(real)
        source, result = (integer, floating) if type.is_float else (floating, integer)
        return Expr(f"{source}BitsTo{result.capitalize()}({value.text})", type, sign, value.count)


def _reserved(es: bool) -> frozenset[str]:
    """In ES, no global may have the name of a built-in function, even of one that is not used."""
    if not es:
        return vocabulary.RESERVED
    from wavec.shading.glsl.builtins.table import FUNCTIONS

    return vocabulary.RESERVED.union(FUNCTIONS, ["transpose", "outerProduct"])


def _width(type: Type) -> str:
    return "" if type is I32 or type is F32 else str(type.bits)
