"""Writing modules from the IR's text, and running them on a driver and on the interpreter.

A shader under test has storage buffers at bindings 0, 1 and so on, of set 0.
"""

import numpy as np
from oracles import offload_format as offload

from wavec.ir.text.parser import parse_module
from wavec.ir.validator import validate
from wavec.run.dispatch import Dispatch
from wavec.run.interpreter.launch import execute
from wavec.run.resources import Buffer
from wavec.spirv.options import SpirvOptions
from wavec.spirv.reader import read_spirv
from wavec.spirv.writer import write_spirv
from wavec.support.diagnostics import Diagnostics
from wavec.support.source import Source

LANES = 8  # lavapipe's wave size


def parsed(text):
    return parse_module(Source("test.wir", "wir 1\n" + text))


def written(module, diagnostics=None, **settings):
    """`module` may be the IR's text. The target is Vulkan 1.3 unless `settings` say otherwise."""
    options = SpirvOptions()
    options.vulkan_version = (1, 3)
    for name, value in settings.items():
        setattr(options, name, value)
    module = parsed(module) if isinstance(module, str) else module
    spirv = write_spirv(module, options, diagnostics or Diagnostics())
    validate(module)  # the lowerings leave valid IR
    return spirv


def read(spirv, **choice):
    module = read_spirv(spirv, "test.spv", Diagnostics(), **choice)
    validate(module)
    return module


def on_driver(lavapipe, spirv, *arrays, kinds=(), specialization=None):
    """The arrays as they are after one group has run."""
    buffers, resources = {}, []
    for binding, array in enumerate(arrays):
        kind = kinds[binding] if kinds else "RWStructuredBuffer"
        buffers[str(binding)] = offload.Buffer(str(binding), "UInt32", [array.tobytes()])
        resources.append(offload.Resource(str(binding), kind, 0, binding))
    pipeline = offload.Pipeline("main", buffers, resources, spec_constants=specialization or {})
    after = lavapipe.execute(spirv, pipeline)
    return [
        np.frombuffer(after[str(binding)].blocks[0], array.dtype).reshape(array.shape)
        for binding, array in enumerate(arrays)
    ]


def interpreted(module, *arrays, specialization=None):
    copies = [array.copy() for array in arrays]
    dispatch = Dispatch(LANES)
    dispatch.spec_constants = specialization or {}
    for variable in module.variables:
        if variable.binding is not None:
            dispatch.bind(variable, Buffer(copies[variable.binding.index].data))
    execute(module, dispatch)
    return copies
