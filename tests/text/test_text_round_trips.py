"""Random programs with wave operations give the same results once written and read back."""

import pytest
from random_programs import random_module, results

from wavec.driver.compilation import Compilation
from wavec.driver.formats import FORMATS, Input


@pytest.mark.parametrize("level", "03")
@pytest.mark.parametrize("language", ["hlsl", "glsl"])
def test_random_programs(language, level):
    for seed in range(8):
        module = random_module(seed)
        expected = results(module, seed)
        writing = Compilation()
        writing.level = level
        writing.optimize(module)
        text = writing.write(module, FORMATS[language])
        reading = Compilation()
        reading.source.stage = module.stage
        again = reading.read(Input(f"seed {seed}", text.encode(), FORMATS[language]))
        assert results(again, seed) == expected, f"seed {seed}:\n{text}"
