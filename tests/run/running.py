"""Small shaders in the IR's text, run on the interpreter."""

import numpy as np

from wavec.ir.text.parser import parse_module
from wavec.run.dispatch import Dispatch
from wavec.run.interpreter.launch import execute
from wavec.run.resources import Buffer
from wavec.support.source import Source


def module_of(body, declarations="", header="compute @main group_size=(8, 1, 1)", out="u32"):
    """A shader in which %t is the thread's index, with a buffer @Out of type `out`."""
    builtin = "local_index" if header.startswith("compute") else "primitive_id"
    text = f"""wir 1
        module {header}
        input @t: u32 builtin={builtin}
        storage @Out: array<{out} stride=4> writable binding=(0, 0) register=(0, 0)
        {declarations}
        function @main() {{
          %t: i32 = load @t
          {body}
          return
        }}
    """
    return parse_module(Source("shader.wir", text))


def variable(module, name):
    return next(found for found in module.variables if found.name == name)


def run(module, count=8, wave_size=8, observer=None, resources=None, dtype=np.uint32, **settings):
    """Gives the elements of @Out, and the outcome."""
    out = np.zeros(count, dtype)
    dispatch = Dispatch(wave_size)
    for name, resource in {"Out": Buffer(out.data), **(resources or {})}.items():
        dispatch.bind(variable(module, name), resource)
    if module.stage != "compute":
        dispatch.invocations = count
        dispatch.inputs[variable(module, "t")] = [[index] for index in range(count)]
    for name, value in settings.items():
        setattr(dispatch, name, value)
    outcome = execute(module, dispatch, observer)
    return out.tolist(), outcome


def kinds(outcome):
    return [finding.kind for finding in outcome.findings]
