"""An SSA builder that knows source scalars and resource values."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.layout import BOOLEAN, ArrayType, ScalarType
from wavec.ir.module import COMPUTE, PIXEL, PRIVATE, Module, Variable
from wavec.ir.nodes import (
    NON_UNIFORM,
    TRUE,
    Const,
    Op,
    Result,
    Undef,
    Value,
    const_bits,
    constant,
    word,
)
from wavec.ir.ssa import SsaBuilder
from wavec.ir.types import BOOL, REF
from wavec.shading.core.types import Resource, Scalar
from wavec.support.diagnostics import error_at

_NON_UNIFORM_SEARCH_DEPTH: Final = 6
_FREE_COPY: Final = 64  # scalars


class ShaderBuilder(SsaBuilder):
    def __init__(self, module: Module) -> None:
        super().__init__([])
        self.module = module
        # By a resource value's first word. None has the number 0, which `(S)0` gives.
        self.resources: dict[int, tuple[Variable, Resource]] = {}
        self.choices: dict[Op, Resource] = {}  # handles whose variable is not known yet
        self.non_uniform: set[Value] = set()
        self.precise: list[Value] = []
        self._checks_indices = False

    def keep_doubts(self) -> None:
        """For the checker: keep what shows that a result is inexact or undefined."""
        self._checks_indices = True
        self.unfolded = ops.INEXACT

    def check_index(self, index: Value, count: int) -> None:
        """Selects hide an index that is out of range, so index some memory with it too."""
        if self._checks_indices:
            flags = Variable(
                "vector or matrix", PRIVATE, ArrayType(ScalarType(BOOL, BOOLEAN), count)
            )
            self.module.variables.append(flags)
            self.store(flags, [index], [TRUE])

    def count_copy(self, scalars: int) -> None:
        """Copying a large value may emit nothing, but it takes time and memory like ops do."""
        if scalars > _FREE_COPY:
            self.op_count += scalars >> 3
            self.check_size()

    def real(self, like: Value, number: float) -> Value:
        """A constant of the same float type as `like`."""
        return constant(like.type, number)

    def cast(self, value: Value, source: Scalar, target: Scalar) -> Value:
        type = target.ir
        if type is source.ir:
            return value
        if isinstance(value, Undef):
            return Undef(type)
        if type is BOOL:
            test = ops.FNE if source.is_float else ops.NE
            return self.compare(test, value, const_bits(value.type, 0))
        if target.is_float:
            info = ops.FCONVERT if source.is_float else ops.S2F if source.is_signed else ops.U2F
            return self.op(info, type, [value])
        if source.is_float:
            return self.op(ops.F2S if target.is_signed else ops.F2U, type, [value])
        return self.resize(value, type, source.is_signed)

    def cast_all(self, values: list[Value], source: Scalar, target: Scalar) -> list[Value]:
        if source.ir is target.ir:
            return values
        return [self.cast(value, source, target) for value in values]

    def declare_resource(self, variable: Variable, type: Resource) -> Value:
        """Number a resource variable, for use as a value."""
        number = len(self.resources) + 1
        self.resources[number] = variable, type
        self.module.variables.append(variable)
        return word(number)

    def resource_variable(self, number: int, type: Resource) -> Variable | None:
        found = self.resources.get(number)
        return found[0] if found is not None and found[1] is type else None

    def reference(self, resource: list[Value], type: Resource) -> Value:
        """The ref for a resource value. `resource_choice` resolves those that are not constant."""
        number, index = resource[0], resource[1]
        base = number
        if isinstance(number, (Const, Undef)):
            variable = self.resource_variable(number.bits if isinstance(number, Const) else 0, type)
            if variable is None:
                raise error_at(self.location, "use of a resource that was never initialized")
            if not variable.shape:
                return variable
            base = variable
        handle = self.emit(ops.HANDLE, REF, [base, index])
        if base is number:
            self.choices[handle] = type
        if self.non_uniform and self._is_non_uniform(index, _NON_UNIFORM_SEARCH_DEPTH):
            handle.flags |= NON_UNIFORM
        return handle

    def _is_non_uniform(self, index: Value, depth: int) -> bool:
        """Whether the index may come from one that the source marked. If in doubt, it does."""
        if isinstance(index, Const):
            return False
        if index in self.non_uniform or depth == 0:
            return True
        if isinstance(index, Result):
            origin = index.op
            if origin.info is not ops.LOAD:
                return True
            base = origin.args[0]
            if isinstance(base, Variable) and base.is_writable() and not base.is_resource():
                return True
            index = origin
        if isinstance(index, Op):
            if index.info is ops.SELECT:
                return True
            for arg in index.args:
                if self._is_non_uniform(arg, depth - 1):
                    return True
        return False

    def require_stage(self, what: str, *stages: str) -> None:
        if self.module.stage not in stages:
            message = f"{what} is not available in a {self.module.stage} shader"
            raise error_at(self.location, message)

    def require_quads(self, what: str) -> None:
        self.require_stage(what, PIXEL, COMPUTE)
