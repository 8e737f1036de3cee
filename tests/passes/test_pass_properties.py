"""Random programs with wave operations give the same results after any passes."""

import random

import pytest
from random_programs import random_module, results

from wavec.ir.text.parser import parse_module
from wavec.ir.text.printer import print_module
from wavec.ir.validator import validate
from wavec.passes.manager import PASSES, run_passes
from wavec.passes.pipelines import optimize
from wavec.support.source import Source


class SameResults:
    def __init__(self, seed):
        self.seed = seed
        self.expected = None

    def before(self, name, module):
        if self.expected is None:
            self.expected = results(module, self.seed)

    def after(self, name, module):
        validate(module)
        assert results(module, self.seed) == self.expected, f"{name}, on seed {self.seed}"


@pytest.mark.parametrize("name", PASSES)
def test_each_pass_alone(name):
    for seed in range(25):
        run_passes(random_module(seed), [name], SameResults(seed))


@pytest.mark.parametrize("level", "0123s")
def test_each_pipeline(level):
    for seed in range(100, 115):
        optimize(random_module(seed), level, SameResults(seed))


def test_passes_in_any_order():
    for seed in range(200, 240):
        names = random.Random(seed).choices(list(PASSES), k=8)
        run_passes(random_module(seed), names, SameResults(seed))


def test_text_round_trips():
    for seed in range(20):
        module = random_module(seed)
        text = print_module(module)
        parsed = parse_module(Source("random.wir", text))
        assert print_module(parsed) == text
        assert results(parsed) == results(module)
