"""Making a module ready to run: as it is for the interpreter, and optimized for the JIT."""

from __future__ import annotations

from wavec.driver.compilation import Compilation
from wavec.driver.workers import usable_cores
from wavec.ir import ops
from wavec.ir.editing import Cloner, apply_replacements, replace, walk
from wavec.ir.module import PRIVATE, Module, Variable
from wavec.ir.nodes import Call, Construct, Function, Parameter, word
from wavec.run.engines import Runner


def runner_for(module: Module) -> Runner:
    return Runner(module, _optimized_copy, usable_cores())


def _optimized_copy(module: Module, wave_size: int) -> Module:
    """It shares the variables that a dispatch names, none of which the optimizer changes."""
    cloner = Cloner()
    variables = [_own_copy(variable, cloner) for variable in module.variables]
    functions = {function: _function_copy(function, cloner) for function in module.functions}
    for function in functions.values():
        for op in walk(function.body):
            if isinstance(op, Call):
                op.callee = functions[op.callee]
            elif op.info is ops.WAVE_SIZE:
                replace(op, word(wave_size))
        apply_replacements(function.body)
    copy = Module(module.stage, functions[module.entry])
    copy.functions, copy.variables = list(functions.values()), variables
    copy.spec_constants, copy.group_size = module.spec_constants, module.group_size
    copy.robust, copy.quad_grid = module.robust, module.quad_grid
    copy.helpers_in_waves = module.helpers_in_waves
    Compilation().optimize(copy)
    return copy


def _own_copy(variable: Variable, cloner: Cloner) -> Variable:
    if variable.space != PRIVATE:
        return variable
    copy = Variable(variable.name, PRIVATE, variable.content, variable.location)
    copy.initializer = list(variable.initializer)
    cloner.values[variable] = copy
    return copy


def _function_copy(function: Function, cloner: Cloner) -> Function:
    copy = Function(function.name)
    copy.convergent = function.convergent
    copy.params = [Parameter(param.type, param.name) for param in function.params]
    cloner.values.update(zip(function.params, copy.params, strict=True))
    body = cloner.op(function.body)
    assert isinstance(body, Construct)
    copy.body = body
    return copy
