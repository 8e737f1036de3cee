"""indvars: merges equal induction variables, and works out the values with which a loop ends.

Legality: an exit value is rewritten only to a constant, or to a value that is already defined
outside the loop. Hoisting is left to `licm`, and dead code to `dce`.
"""

from __future__ import annotations

from collections.abc import Callable

from wavec.analysis.induction import ExitTest, Inductions
from wavec.ir import ops
from wavec.ir.editing import apply_replacements, replace, resolve, walk
from wavec.ir.module import Module
from wavec.ir.nodes import Construct, Op, Result, Value
from wavec.passes.gvn import Key, identity
from wavec.passes.simplifycfg import remove_replaced

Rule = Callable[[Value, Construct], bool]


def may_be_exit_value(value: Value, loop: Construct) -> bool:
    definition = value.op if isinstance(value, Result) else value
    return not isinstance(definition, Op) or not (definition is loop or definition in walk(loop))


def indvars(module: Module, rule: Rule = may_be_exit_value) -> None:
    for function in module.functions:
        changed = False
        for op in reversed(walk(function.body)):
            if isinstance(op, Construct) and op.info is ops.LOOP:
                inductions = Inductions(op)
                changed = _rewrite_exits(inductions, rule) or changed
                changed = _merge_equal(inductions) or changed
        if changed:
            apply_replacements(function.body)


def _final_value(value: Value, test: ExitTest, inductions: Inductions) -> Value | None:
    induction = inductions.of(value)
    iteration = -1 if induction is None else inductions.last_iteration(test)
    known = None if induction is None or iteration < 0 else induction.at(iteration)
    if known is not None:
        return known
    compare = test.condition
    is_equal = isinstance(compare, Op) and compare.info is (ops.EQ if test.truth else ops.NE)
    if induction is not None and isinstance(compare, Op) and is_equal and value in compare.args:
        return resolve(compare.args[1 - compare.args.index(value)])
    return None


def _rewrite_exits(inductions: Inductions, rule: Rule) -> bool:
    loop, exits = inductions.loop, inductions.exits
    changed = False
    for test in inductions.exit_tests() if loop.results else []:
        args = test.jump.args
        for index, value in enumerate(args):
            final = _final_value(value, test, inductions)
            if final is not None and rule(final, loop):
                args[index] = final
                if len(exits) == 1:
                    replace(loop.results[index], final)
                    changed = True
    if changed:
        loop.results = remove_replaced(loop.results, [exits[0].args])
    return changed


def _merge_equal(inductions: Inductions) -> bool:
    loop = inductions.loop
    distinct: dict[Key, Value] = {}
    for param, induction in inductions.params.items():
        key = (param.type, identity(induction.start), induction.step)
        first = distinct.setdefault(key, param)
        if first is not param:
            replace(param, first)
    if len(distinct) == len(inductions.params):
        return False
    rows = [loop.args, *[jump.args for jump in inductions.continues]]
    loop.params = remove_replaced(loop.params, rows)
    return True
