"""Long, deep and self-multiplying programs neither overflow the stack nor run for ever."""

import pytest

from wavec.ir import ops
from wavec.ir.editing import walk
from wavec.ir.text.parser import parse_module
from wavec.ir.validator import validate
from wavec.passes.pipelines import optimize
from wavec.support.diagnostics import CompileError
from wavec.support.limits import MAX_REGION_DEPTH
from wavec.support.source import Source

PRELUDE = "wir 1\nstorage @out: array<u32 stride=4> writable\n"


def optimized(text):
    module = parse_module(Source("big.wir", PRELUDE + text))
    optimize(module, "3")
    validate(module)
    return [op.info for op in walk(module.entry.body)]


def counted_loop(bound, body, state=""):
    return f"""loop ^each (%i: i32 = 0{state}) unroll {{
      %done: bool = eq %i, {bound}
      %next: i32 = add %i, 1
      {body}
    }}"""


def test_a_rewrite_does_not_recurse_down_a_long_chain():
    body = """if %done {
        %zero: bool = eq %hash, 0
        return %zero
      }
      %sum: i32 = add %hash, 7
      %mixed: i32 = xor %sum, 5
      continue %next, %mixed"""
    loop = counted_loop(600, body, ", %hash: i32 = %x")
    assert ops.LOOP not in optimized(f"function @main(%x: i32) -> (bool) {{\n{loop}\n}}")


def test_a_loop_too_long_to_unroll_stays():
    loop = counted_loop(1 << 30, "if %done { return }\n store @out[%i], 0\n continue %next")
    assert ops.LOOP in optimized(f"function @main() {{\n{loop}\n}}")


def nest(depth, innermost):
    opening = "".join(f"%c{n}: bool = ult %x, {n + 2}\n if %c{n} {{\n" for n in range(depth))
    return f"{opening}{innermost}\n" + "exit }\n" * depth


def test_the_deepest_nest_is_optimized(deep_stack):
    body = nest(MAX_REGION_DEPTH - 1, "store @out[0], 1")
    assert ops.STORE in optimized(f"function @main(%x: i32) {{\n{body} return\n}}")


def test_inlining_past_the_deepest_nest_is_refused(deep_stack):
    caller = f"function @main(%x: i32) {{\n{nest(300, 'call @inner(%x)')} return\n}}\n"
    callee = f"function @inner(%x: i32) {{\n{nest(300, 'store @out[0], 1')} return\n}}\n"
    with pytest.raises(CompileError, match=r"big\.wir:\d+:\d+: error: control flow nests deeper"):
        optimized(caller + callee)
