"""`layout(...) in;`: the size of a group, and how a stage runs."""

from __future__ import annotations

from typing import Final

from wavec.ir.module import COMPUTE, PIXEL
from wavec.ir.nodes import Const, SpecConstant, Value, word
from wavec.shading.core import tree
from wavec.shading.core import types as core
from wavec.shading.core.places import ValuePlace
from wavec.shading.glsl import syntax
from wavec.shading.glsl.sema.context import Context
from wavec.shading.glsl.sema.layouts import Layout
from wavec.shading.glsl.sema.symbols import Object
from wavec.support.diagnostics import error_at
from wavec.support.limits import MAX_GROUP_DEPTH, MAX_GROUP_THREADS
from wavec.support.source import Location

_LARGEST: Final = {"x": MAX_GROUP_THREADS, "y": MAX_GROUP_THREADS, "z": MAX_GROUP_DEPTH}
_QUADS: Final = "derivative_group_quadsnv derivative_group_quadskhr"
_DERIVATIVES: Final = f"{_QUADS} derivative_group_linearnv derivative_group_linearkhr"
# Each is read as the first, which promises all that the others do.
_INTERLOCKS: Final = (
    "pixel_interlock_ordered pixel_interlock_unordered "
    "sample_interlock_ordered sample_interlock_unordered"
)
_ALLOWED: Final = {
    COMPUTE: " ".join([_DERIVATIVES, *[f"local_size_{a}= local_size_{a}_id=" for a in _LARGEST]]),
    PIXEL: f"early_fragment_tests post_depth_coverage {_INTERLOCKS}",
}


class Modes:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._numbers: dict[str, int] = {}
        self._is_size_used = False
        self.has_post_depth_coverage = False

    def declare(self, source: syntax.Qualification) -> None:
        ctx, location = self._ctx, source.location
        allowed = _ALLOWED.get(ctx.stage, "") if source.qualifiers == syntax.IN else ""
        layout = Layout(ctx, source.layout, allowed, f"this statement of a {ctx.stage} shader")
        ctx.module.early_depth |= layout.has("early_fragment_tests")
        ctx.module.quad_grid |= bool(layout.choice(_QUADS))
        ctx.has_derivatives |= bool(layout.choice(_DERIVATIVES))
        if layout.has("post_depth_coverage"):
            ctx.dialect.require("post_depth", location, "post-depth coverage")
            ctx.module.early_depth = self.has_post_depth_coverage = True
        if layout.choice(_INTERLOCKS):
            ctx.dialect.require("interlock", location, "an interlock")
            ctx.is_interlocked = True
        for axis, largest in _LARGEST.items():
            name = f"local_size_{axis}"
            if not 0 < layout.number(name, 1) <= largest:
                raise error_at(location, f"'{name}' must be from 1 to {largest}")
            self._set(location, name, layout.number(name))
            self._set(location, f"{name}_id", layout.number(f"{name}_id"))

    def _set(self, location: Location, name: str, number: int) -> None:
        if number < 0 or self._numbers.get(name) == number:
            return
        if name in self._numbers:
            raise error_at(location, f"'{name}' differs from its earlier value")
        if self._is_size_used:
            raise error_at(location, f"'{name}' must be set before 'gl_WorkGroupSize' is used")
        self._numbers[name] = number

    def settle(self) -> list[Value]:
        """The size of a group, which cannot change from now on."""
        module = self._ctx.module
        if not self._is_size_used:
            self._is_size_used = True
            module.group_size = [self._extent(f"local_size_{axis}") for axis in _LARGEST]
        return list(module.group_size)

    def _extent(self, name: str) -> Value:
        default = word(self._numbers.get(name, 1))
        if f"{name}_id" not in self._numbers:
            return default
        constant = SpecConstant(name, self._numbers[f"{name}_id"], default)
        self._ctx.module.spec_constants.append(constant)
        return constant

    def group_size(self, location: Location) -> tree.Expr:
        if self._ctx.stage != COMPUTE:
            raise error_at(location, "'gl_WorkGroupSize' needs a compute shader")
        sizes, type = self.settle(), core.UINT.vector(3)
        if all(isinstance(size, Const) for size in sizes):
            return tree.Constant(type, location, sizes)
        var = Object("gl_WorkGroupSize", type, location, syntax.CONST, tree.BOUND)
        var.place, var.traits = ValuePlace(sizes, type), tree.HARMLESS | tree.SPECIALIZED
        return tree.VarRef(var, location)
