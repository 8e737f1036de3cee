"""Running one shader on both engines."""

import warnings

import numpy as np

import wavec


def on_both(source, buffers, format="hlsl", profile=None, flags=(), **options):
    """Asserts that the engines agree, and gives the JIT's buffers and outputs by name."""
    shader = wavec.loads(source, format, profile=profile, flags=flags)
    seen = []
    for engine in ("reference", "jit"):
        own = {name: _copied(value) for name, value in buffers.items()}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)
            seen.append(own | shader.run(own, engine=engine, **options))
    expected, found = seen
    for name, value in expected.items():
        if isinstance(value, np.ma.MaskedArray):
            assert found[name].tolist() == value.tolist(), name
        else:
            np.testing.assert_equal(found[name], value, err_msg=name)
    return found


def _copied(value):
    if isinstance(value, list):
        return [_copied(element) for element in value]
    return value.copy() if isinstance(value, np.ndarray) else value


def words(count, below=1 << 32, seed=0):
    return np.random.default_rng(seed).integers(0, below, count, dtype=np.uint32)


def zeros(count):
    return np.zeros(count, np.uint32)
