"""Judging SPIR-V by running it on a Vulkan driver."""

import tempfile
from pathlib import Path

import wavec
from oracles.offload_format import TestFile, check_rule, dump_buffers
from oracles.tools import Tool
from oracles.vulkan_graphics import render
from oracles.vulkan_runner import describe_device, execute

VULKAN_FLAGS = ("-spirv", "-fspv-target-env=vulkan1.3")


def compile_with_wavec(source, flags):
    output = source.with_suffix(".spv")
    assert wavec.main(["dxc", *flags, "-Fo", output, source]) == 0
    return output.read_bytes()


class Judge:
    """A Vulkan device. Every module is validated before it runs."""

    def __init__(self, validate):
        self._validate = validate
        self.device = describe_device()

    def execute(self, spirv, pipeline):
        """Dispatch an `offload_format.Pipeline`, and return its buffers by name."""
        self._validate(spirv)
        return execute(spirv, pipeline)

    def render(self, vertex, pixel, draw):
        """Make a `vulkan_graphics.Draw` with two modules, and return its `Frame`."""
        self._validate(vertex)
        self._validate(pixel)
        return render(vertex, pixel, draw)

    def check(self, path, compiler=compile_with_wavec):
        """Require that a `.test` file passes. `compiler(source_path, dxc_flags)` gives SPIR-V."""
        problems = self.problems(path, compiler)
        assert not problems, "\n".join(problems)

    def problems(self, path, compiler=compile_with_wavec):
        """How the results of a `.test` file differ from those that it expects."""
        test = TestFile(Path(path))
        plan = test.plan(self.device.features)
        with tempfile.TemporaryDirectory() as folder:
            for name, text in test.parts.items():
                Path(folder, Path(name).name).write_text(text, encoding="utf-8")
            spirv = compiler(Path(folder, plan.source), [*VULKAN_FLAGS, *plan.flags])
        buffers = self.execute(spirv, plan.pipeline)
        problems = [text for rule in plan.pipeline.rules if (text := check_rule(rule, buffers))]
        if plan.filecheck is not None:
            done = Tool("FileCheck").run(path, *plan.filecheck, input=dump_buffers(buffers))
            problems += [done.stderr] if done.returncode else []
        return problems
