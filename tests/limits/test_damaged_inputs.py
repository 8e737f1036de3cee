"""Every reader, given a valid input with a few edits, ends with a result or with a message.

WAVEC_EXAMPLES sets how many inputs each reader gets, and makes them differ from run to run.
"""

import os

import damage
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from readers import READERS, is_clean, outcome

EXAMPLES = int(os.environ.get("WAVEC_EXAMPLES", "0"))

_number = st.integers(0, 2**32)
EDITS = st.lists(
    st.tuples(st.integers(0, damage.KINDS - 1), _number, _number), min_size=1, max_size=3
)


@pytest.mark.parametrize("name", READERS)
def test_damage_gives_a_result_or_a_message(name, tmp_path, monkeypatch):
    monkeypatch.setenv("WAVEC_TRACEBACK", "1")
    extension, damaged, commands, inputs = READERS[name]
    inputs = inputs()
    for valid in inputs:
        assert outcome(commands[0], extension, damaged(valid, []), tmp_path)[0] == 0

    @settings(
        max_examples=EXAMPLES or 60,
        derandomize=not EXAMPLES,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.sampled_from(range(len(inputs))), EDITS, st.sampled_from(commands))
    def holds(index, edits, command):
        status, messages = outcome(command, extension, damaged(inputs[index], edits), tmp_path)
        assert is_clean(status, messages), messages

    holds()
