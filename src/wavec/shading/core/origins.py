"""Following a value back through constructs and private memory."""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.access import path_operands
from wavec.ir.editing import walk
from wavec.ir.module import CONSTANT, PRIVATE, Variable
from wavec.ir.nodes import Construct, Jump, Op, Result, Value


class Origins:
    def __init__(self, body: Construct) -> None:
        self._jumps: dict[Construct, list[Jump]] = {}
        self._stores: dict[Value, list[Op]] = {}
        for op in walk(body):
            if isinstance(op, Jump):
                self._jumps.setdefault(op.target, []).append(op)
            elif op.info is ops.STORE:
                self._stores.setdefault(op.args[0], []).append(op)

    def of(self, result: Result) -> list[Value]:
        """The values that a construct's result or parameter, or a private load, can be."""
        op = result.op
        if isinstance(op, Construct):
            is_param = result in op.params
            position = (op.params if is_param else op.results).index(result)
            wanted = ops.CONTINUE if is_param else ops.EXIT
            sources = [j.args[position] for j in self._jumps.get(op, []) if j.info is wanted]
            return [op.args[position], *sources] if is_param else sources
        variable = op.args[0] if op.info is ops.LOAD else None
        if not isinstance(variable, Variable) or variable.space not in (PRIVATE, CONSTANT):
            return []
        stores = self._stores.get(variable, [])
        return variable.initializer + [value for store in stores for value in path_operands(store)]
