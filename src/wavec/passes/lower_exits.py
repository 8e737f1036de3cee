"""Turns jumps that cross several constructs into those that C-like targets have.

Afterwards a jump is one of:

- an exit of the function;
- an exit of the `if` whose arm it ends;
- a break: an exit of the innermost block, switch or loop;
- a `continue` of the innermost loop, or an exit of it, from inside a block or a switch only
  where `JumpRules` allows that.

Any other jump breaks, and leaves a selector that is tested after the merge:

    loop A { loop B { exit A(x) } }   =>   loop A { (s, y) = loop B { exit B(true, x) }
                                                    if (s) { exit A(y) } }

The lanes that rejoin at such a merge part again before they run anything, so no convergent
operation can tell. Every block that remains is a target of breaks: write it as a switch with
only a default.
"""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.builder import Builder
from wavec.ir.editing import apply_replacements, replace
from wavec.ir.nodes import (
    NO_RESULTS,
    Construct,
    Function,
    Jump,
    Op,
    Region,
    Undef,
    Value,
    const_bits,
)
from wavec.ir.types import BOOL, I32


class JumpRules:
    """Which jumps of a loop the target can make from inside a switch."""

    def __init__(self, exit_crosses_switch: bool, continue_crosses_switch: bool) -> None:
        self.exit_crosses_switch = exit_crosses_switch
        self.continue_crosses_switch = continue_crosses_switch


def lower_exits(function: Function, rules: JumpRules) -> None:
    broken_out_of: set[Construct] = set()
    _find_breaks(function.body, function.body, broken_out_of)
    _ExitLowering(function.body, rules, broken_out_of).run()


def _find_breaks(construct: Construct, ending: Construct | None, found: set[Construct]) -> None:
    """Collect what is exited other than by running off its end. `ending` is the construct that
    ends where these regions do."""
    for region in construct.regions:
        last = region.ops[-1]
        for op in region.ops:
            if not isinstance(op, Construct):
                continue
            if op.info is ops.LOOP or op.info is ops.SWITCH:
                found.add(op)
                _find_breaks(op, None, found)
            else:
                _find_breaks(op, ending if op is last else op, found)
        if isinstance(last, Jump) and last.target is not ending:
            found.add(last.target)


class _Scope:
    """A construct that the walk is inside."""

    def __init__(self, construct: Construct, outer: _Scope | None, breakable: bool) -> None:
        self.construct = construct
        self.breakable: _Scope = self if breakable or outer is None else outer.breakable
        self.loop: _Scope = self if construct.info is ops.LOOP or outer is None else outer.loop
        self.exits: list[Jump] = []
        # The jumps that will stop here on their way out, grouped by where they are going.
        self.escapes: list[list[Jump]] = []

    def intercept(self, jump: Jump) -> None:
        for group in self.escapes:
            if group[0].target is jump.target and group[0].info is jump.info:
                group.append(jump)
                return
        self.escapes.append([jump])


class _ExitLowering:
    def __init__(self, body: Construct, rules: JumpRules, broken_out_of: set[Construct]) -> None:
        self.body = body
        self.rules = rules
        self.broken_out_of = broken_out_of
        self.scopes: dict[Construct, _Scope] = {}
        self.replaced = False

    def run(self) -> None:
        self._regions(_Scope(self.body, None, False))
        if self.replaced:
            apply_replacements(self.body)

    def _regions(self, scope: _Scope) -> None:
        for region in scope.construct.regions:
            out: list[Op] = []
            for op in region.ops:
                if isinstance(op, Construct):
                    self._construct(op, scope, out)
                else:
                    out.append(op)
                    if isinstance(op, Jump):
                        self._route(op, scope)
            region.ops = out

    def _construct(self, original: Construct, outer: _Scope, out: list[Op]) -> None:
        construct = original
        breakable = original in self.broken_out_of
        if breakable and original.info is ops.IF:
            self.broken_out_of.remove(original)
            construct = _wrap_in_block(original)
        scope = _Scope(construct, outer, breakable)
        self.scopes.setdefault(original, scope)
        self._regions(scope)

        onward = _redirect_escapes(scope)
        if construct.info is ops.BLOCK and not breakable:
            self._splice(scope, out)
        else:
            out.append(construct)
        for index, jump in enumerate(onward):
            if scope.exits or index < len(onward) - 1:
                self._guard(jump, construct.results[-1], index + 1, outer, out)
            else:
                out.append(jump)
                self._route(jump, outer)

    def _route(self, jump: Jump, scope: _Scope) -> None:
        if jump.target is self.body:
            return
        target = self.scopes[jump.target]
        repeats = jump.info is ops.CONTINUE
        if target.breakable is not target:
            stop = scope
        elif target is scope.loop and (
            self.rules.continue_crosses_switch if repeats else self.rules.exit_crosses_switch
        ):
            stop = target
        else:
            stop = scope.breakable
        if stop is not target:
            stop.intercept(jump)
        elif not repeats:
            jump.target = target.construct
            target.exits.append(jump)

    def _guard(
        self, jump: Jump, selector: Value, number: int, outer: _Scope, out: list[Op]
    ) -> None:
        builder = Builder(out)
        builder.location = jump.location
        taken = selector
        if selector.type is not BOOL:
            taken = builder.compare(ops.EQ, selector, const_bits(I32, number))
        guard = Construct(ops.IF, [taken], jump.location)
        for ending in (jump, Jump(ops.EXIT, guard, [], jump.location)):
            region = Region()
            region.ops.append(ending)
            guard.regions.append(region)
        out.append(guard)
        self._route(jump, _Scope(guard, outer, False))

    def _splice(self, scope: _Scope, out: list[Op]) -> None:
        """Put a block's contents in its place: only its last op can exit it."""
        block = scope.construct
        out += block.regions[0].ops
        last = out[-1]
        if isinstance(last, Jump) and last.target is block:
            out.pop()
            for index, result in enumerate(block.results):
                replace(result, last.args[index])
                self.replaced = True


def _wrap_in_block(construct: Construct) -> Construct:
    block = Construct(ops.BLOCK, [], construct.location)
    block.name = construct.name
    block.regions.append(Region())
    block.regions[0].ops.append(construct)
    block.results = construct.results
    construct.results = NO_RESULTS
    for result in block.results:
        result.op = block
    return block


def _redirect_escapes(scope: _Scope) -> list[Jump]:
    """Make the intercepted jumps exit the construct, and return the jumps that take them on.

    Their values become results. So does a selector, last, if there are several ways out: it is 0
    for the construct's own exits, and counts the returned jumps from 1.
    """
    onward: list[Jump] = []
    if not scope.escapes:
        return onward
    construct = scope.construct
    starts = [0]
    for group in scope.escapes:
        first = group[0]
        starts.append(len(construct.results))
        values: list[Value] = [construct.add_result(arg.type) for arg in first.args]
        onward.append(Jump(first.info, first.target, values, first.location))
    ways = len(onward) + int(bool(scope.exits))
    if ways > 1:
        construct.add_result(BOOL if ways == 2 else I32, "escape")
    for number, group in enumerate([scope.exits, *scope.escapes]):
        for jump in group:
            args: list[Value] = [Undef(result.type) for result in construct.results]
            args[starts[number] : starts[number] + len(jump.args)] = jump.args
            if ways > 1:
                args[-1] = (
                    const_bits(BOOL, int(number == 1)) if ways == 2 else const_bits(I32, number)
                )
            jump.info = ops.EXIT
            jump.target = construct
            jump.args = args
    return onward
