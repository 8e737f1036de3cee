"""Seeded random structured programs with wave operations, and a way to run them.

Every program ends, is free of races, and has no undefined result, so any transformation must
leave `results(module)` as it was.
"""

import random
import struct

from wavec.ir import ops
from wavec.ir.layout import UNSIGNED, ArrayType, ScalarType
from wavec.ir.module import (
    COMPUTE,
    INPUT,
    PRIVATE,
    STORAGE,
    WRITABLE,
    Binding,
    Module,
    Variable,
    Varying,
)
from wavec.ir.nodes import FALSE, TRUE, UNROLL, Call, Function, Parameter, word
from wavec.ir.ssa import SsaBuilder
from wavec.ir.types import BOOL, I32
from wavec.run.dispatch import Dispatch
from wavec.run.interpreter.launch import execute
from wavec.run.resources import Buffer

THREADS = 12
CELLS = 8  # words of output a thread

_WORD = ScalarType(I32, UNSIGNED)
_ARITHMETIC = [ops.ADD, ops.ADD, ops.SUB, ops.MUL, ops.AND, ops.OR, ops.XOR, ops.UMIN, ops.SMAX]
_COMPARISONS = [ops.EQ, ops.NE, ops.ULT, ops.ULE, ops.SLT, ops.SLE]
_ACROSS_LANES = [
    ops.WAVE_READ_FIRST,
    ops.WAVE_REDUCE.variants[ops.ADD],
    ops.WAVE_REDUCE.variants[ops.OR],
    ops.WAVE_PREFIX.variants[ops.ADD],
]


def random_module(seed, calls=True, private_memory=True):
    """A compute shader that reads the buffer `In` and writes `Out`."""
    rng = random.Random(seed)
    module = Module(COMPUTE, Function("main"))
    module.group_size[0] = word(THREADS)
    thread = Variable("thread", INPUT, _WORD)
    thread.varying = Varying("local_index")
    source = Variable("In", STORAGE, ArrayType(_WORD, 0, 4))
    output = Variable("Out", STORAGE, ArrayType(ArrayType(_WORD, CELLS, 4), 0, 4 * CELLS))
    output.traits = WRITABLE
    for index, buffer in enumerate([source, output]):
        buffer.binding, buffer.register = Binding(0, index), Binding(0, index)
    module.variables = [thread, source, output]
    if private_memory:
        module.variables.append(Variable("local", PRIVATE, ArrayType(_WORD, 4)))
    if calls and rng.random() < 0.3:
        helper = Function("helper")
        helper.params = [Parameter(I32, "argument")]
        helper.body.add_result(I32)
        _Writer(rng, module, helper).write(4)
        module.functions.append(helper)
    _Writer(rng, module, module.entry).write(rng.randint(10, 30))
    return module


def results(module, seed=0, wave_size=8):
    """The words of `Out` after a run on small random inputs."""
    rng = random.Random(seed)
    inputs = struct.pack(f"<{THREADS + 1}I", *[rng.randrange(6) for _ in range(THREADS + 1)])
    output = bytearray(4 * THREADS * CELLS)
    dispatch = Dispatch(wave_size)
    for variable in module.variables:
        if variable.is_resource():
            dispatch.bind(variable, Buffer(output if variable.is_writable() else bytearray(inputs)))
    findings = execute(module, dispatch).findings
    assert not findings, findings[0].message
    return struct.unpack(f"<{THREADS * CELLS}I", output)


class _Writer:
    def __init__(self, rng, module, function):
        self.rng = rng
        self.function = function
        self.callees = module.functions[1:] if function is module.entry else []
        thread, self.source, self.output, *self.private = module.variables
        self.b = b = SsaBuilder([], folds=False)
        self.body = b.open_function(function)
        self.thread = b.load(thread, [], I32)[0]
        own = b.load(self.source, [self.thread], I32)[0]
        shared = b.load(self.source, [word(THREADS)], I32)[0]
        self.fixed = [self.thread, own, shared, shared, *function.params]
        self.words = [b.slot(value, "x") for value in (own, shared, word(1))]
        self.flags = [b.slot(FALSE, "flag"), b.slot(TRUE, "flag")]
        self.loops = []  # each open loop's frame and counter
        self.recipes = []  # the seeds of expressions, to repeat them
        self.indexes_freely = rng.random() < 0.5
        self.wave_share = rng.choice([0, 0.2, 0.5])

    def write(self, size):
        b = self.b
        self.budget = size
        if not self.function.params:
            for variable in self.private:
                for index in range(4):
                    b.store(variable, [word(index)], [word(index)])
        while self.budget > 0 and b.reachable:
            self.statement()
        if b.reachable:
            self.leave()
        b.close(self.body)

    def leave(self):
        b = self.b
        if self.function.params:
            b.exit(self.body, [self.number(self.rng, 1)])
            return
        for cell, slot in enumerate(self.words):
            b.store(self.output, [self.thread, word(cell)], [slot.value])
        b.exit(self.body)

    def index(self, rng, count):
        if self.indexes_freely and rng.random() < 0.4:
            return self.b.binary_bits(ops.AND, self.number(rng, 0), count - 1)
        return word(rng.randrange(count))

    def place(self, rng):
        if self.private and rng.random() < 0.5:
            return self.private[0], [self.index(rng, 4)]
        return self.output, [self.thread, self.index(rng, CELLS)]

    def number(self, rng, depth):
        b, roll = self.b, rng.random()
        if depth == 0 or roll < 0.15:
            counters = [counter for _, counter in self.loops]
            pool = [slot.value for slot in self.words + counters] + self.fixed
            return word(rng.randrange(5)) if rng.random() < 0.25 else rng.choice(pool)
        if rng.random() < self.wave_share:
            if roll < 0.4:
                return b.op(ops.WAVE_COUNT_BITS, I32, [self.test(rng, depth - 1)])
            return b.unary(rng.choice(_ACROSS_LANES), self.number(rng, depth - 1))
        if roll < 0.35:
            return b.load(*self.place(rng), I32)[0]
        if roll < 0.42:
            return b.select(self.test(rng, 0), self.number(rng, depth - 1), self.number(rng, 0))
        if roll < 0.5:
            divides = rng.choice([ops.SHL, ops.LSHR, ops.UDIV, ops.UREM])
            return b.binary_bits(divides, self.number(rng, depth - 1), rng.randint(1, 4))
        operands = [self.number(rng, depth - 1), self.number(rng, depth - 1)]
        return b.binary(rng.choice(_ARITHMETIC), *operands)

    def test(self, rng, depth):
        b, roll = self.b, rng.random()
        if roll < 0.3:
            return rng.choice(self.flags).value
        if depth and roll < 0.4:
            return b.binary(rng.choice([ops.AND, ops.OR]), self.test(rng, 0), self.test(rng, 0))
        if depth and roll < 0.5:
            return b.invert(self.test(rng, 0))
        if depth and rng.random() < self.wave_share:
            return b.op(ops.WAVE_ANY, BOOL, [self.test(rng, 0)])
        return b.compare(rng.choice(_COMPARISONS), self.number(rng, depth), self.number(rng, 0))

    def expression(self):
        if not self.recipes or self.rng.random() < 0.6:
            self.recipes.append(self.rng.random())
        return self.number(random.Random(self.rng.choice(self.recipes[-3:])), 2)

    def statements(self, may_jump=True):
        for _ in range(self.rng.randint(0, 3)):
            if self.b.reachable:
                self.statement()
        if self.b.reachable and may_jump and self.rng.random() < 0.3:
            self.jump()

    def statement(self):
        b, rng = self.b, self.rng
        self.budget -= 1
        roll = rng.random() * (1 if len(b.frames) < 6 and self.budget > 0 else 0.5)
        if roll < 0.1:
            b.write(rng.choice(self.words), self.expression())
        elif roll < 0.25:
            slot = rng.choice(self.words)
            b.write(
                slot, b.binary(ops.ADD, b.binary_bits(ops.MUL, slot.value, 3), self.expression())
            )
        elif roll < 0.35:
            b.write(rng.choice(self.flags), rng.choice([TRUE, FALSE, self.test(rng, 1)]))
        elif roll < 0.47 or (roll < 0.5 and not self.callees):
            b.store(*self.place(rng), [self.expression()])
        elif roll < 0.5:
            call = Call(self.callees[0], [self.expression()], None)
            b.append(call)
            b.write(rng.choice(self.words), call.add_result(I32))
        elif roll < 0.72:
            self.arms(b.open_if(self.test(rng, 1)), rng.randint(1, 2))
        elif roll < 0.77:
            selector = b.binary_bits(ops.AND, self.number(rng, 1), 3)
            self.arms(b.open_switch(selector, [[0], [1, 3]]), 3)
        elif roll < 0.82 or len(self.loops) == 2:
            self.arms(b.open_block(), 1)
        else:
            self.loop()

    def arms(self, frame, count):
        for arm in range(count):
            if arm:
                self.b.next_arm(frame)
            self.statements()
        self.b.close(frame)

    def jump(self):
        frame = self.rng.choice(self.b.frames[-3:])
        if frame is self.body:
            self.leave()
        elif frame.construct.info is ops.LOOP and self.rng.random() < 0.5:
            self.b.repeat(frame)
        else:
            self.b.exit(frame)

    def exit_if(self, condition, frame):
        guard = self.b.open_if(condition)
        if self.rng.random() < 0.2:
            self.b.write(self.words[0], self.expression())
        self.b.exit(frame)
        self.b.close(guard)

    def loop(self):
        b, rng = self.b, self.rng
        bound = word(rng.randrange(4))
        if rng.random() < 0.6:
            bound = b.binary_bits(ops.AND, rng.choice(self.fixed), 3)
        counter, done = b.slot(word(0), "i"), b.slot(FALSE, "done")
        has_flag = rng.random() < 0.3
        frame = b.open_loop([counter, done, *self.words, *self.flags])
        frame.construct.hint = rng.choice([0, UNROLL])
        self.loops.append((frame, counter))
        if has_flag:
            self.exit_if(done.value, frame)
        self.exit_if(b.compare(rng.choice([ops.ULE, ops.EQ]), bound, counter.value), frame)
        b.write(counter, b.binary_bits(ops.ADD, counter.value, 1))
        self.statements(may_jump=False)
        if has_flag and b.reachable:
            finishing = b.open_if(self.test(rng, 1))
            b.store(*self.place(rng), [self.expression()])
            b.write(done, TRUE)
            b.close(finishing)
            if rng.random() < 0.3:
                b.write(done, b.binary(ops.OR, done.value, self.test(rng, 1)))
        self.loops.pop()
        b.close(frame)
        if b.reachable and rng.random() < 0.4:
            b.write(rng.choice(self.words), counter.value)
