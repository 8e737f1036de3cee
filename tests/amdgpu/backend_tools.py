"""Compiling modules with the back end, and running the result on the emulator."""

from wavec.amdgpu.backend import Options, compile_module
from wavec.ir.text.parser import parse_module
from wavec.run.dispatch import Dispatch
from wavec.run.emulator.kernels import kernel_module
from wavec.run.engines import run_dispatch
from wavec.run.resources import Buffer
from wavec.support.source import Source


def wir(text):
    return parse_module(Source("test.wir", "wir 1\n" + text))


def compiled(module, target, **options):
    settings = Options(target.processor, target.wave_size, verifies=True, **options)
    return compile_module(module, settings)


def run_module(module, wave_size, **contents):
    """The bytes of each buffer afterwards. A list is an array of buffers."""
    dispatch, results = Dispatch(wave_size), {}
    for variable in module.variables:
        if variable.name in contents:
            given = contents[variable.name]
            copies = [bytearray(data) for data in (given if isinstance(given, list) else [given])]
            results[variable.name] = copies if isinstance(given, list) else copies[0]
            for index, copy in enumerate(copies):
                dispatch.bind(variable, Buffer(copy), index)
    run_dispatch(module, dispatch)
    return results


def emulated(program, **contents):
    return run_module(kernel_module(program, "", None), program.target.wave_size, **contents)


def agree(module, target, options=None, **contents):
    """Require the machine code to leave what the interpreter does. Gives the program."""
    expected = run_module(module, target.wave_size, **contents)
    program = compiled(module, target, **(options or {}))
    assert emulated(program, **contents) == expected
    return program


def instruction_names(program):
    return [item.opcode.name for item in program.code if hasattr(item, "opcode")]
