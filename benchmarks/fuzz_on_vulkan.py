"""Judges the programs of `wavec fuzz` by a Vulkan driver, and not by wavec's own reader.

    python benchmarks/fuzz_on_vulkan.py FIRST_SEED COUNT

Each is compiled to SPIR-V, validated by spirv-val, and run on the driver that VK_DRIVER_FILES
names. Its buffers must equal the interpreter's for the source. It needs tests/oracles/install.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from oracles.isolation import OracleFailure
from oracles.offload_format import Buffer, Pipeline, Resource
from oracles.tools import Tool
from oracles.vulkan_runner import describe_device, execute

from wavec.check.fuzzing.programs import DEFAULT_SIZE, LANGUAGES
from wavec.driver.fuzzing.campaign import Plan
from wavec.driver.fuzzing.faults import side_of
from wavec.driver.fuzzing.targets import Target
from wavec.driver.runtime import deep_recursion

LEVELS = ("3", "3", "0")
VARIANT = 1


def pipeline_of(program):
    buffers, resources = {}, []
    for data, content in zip(program.resources, program.buffers(VARIANT), strict=True):
        extent = {"width": data.words_per_thread, "height": program.threads, "depth": 1}
        buffers[data.name] = Buffer(data.name, "UInt32", [content], **extent)
        resources.append(Resource(data.name, data.kind, 0, len(resources)))
    return Pipeline("main", buffers, resources)


def problem(seed, wave_size):
    """How the driver disagrees about one program, or ""."""
    target = Target("spirv", level=LEVELS[seed % len(LEVELS)])
    plan = Plan((target,), LANGUAGES, DEFAULT_SIZE)
    program = plan.program(seed)
    subject = plan.subject(program)
    spirv = target.output(subject).data
    validation = Tool("spirv-val").run("--target-env", "vulkan1.3", "-", input=spirv)
    if validation.returncode:
        return validation.stderr.decode().splitlines()[0]
    try:
        results = execute(spirv, pipeline_of(program))
    except OracleFailure as failure:
        return str(failure)
    side = side_of(subject, for_vulkan=True)
    expected = side.run(program.case(side.module, VARIANT, wave_size)).buffers
    for (variable, _), buffer in expected.items():
        name = program.resources[variable.binding.index].name
        if results[name].blocks[0] != bytes(buffer.data):
            return f"{name} differs at -O{target.level}"
    return ""


def main(first, count):
    device, tried, failed = describe_device(), 0, 0
    try:
        for seed in range(first, first + count):
            with deep_recursion:
                text = problem(seed, device.subgroup_size)
            tried, failed = tried + 1, failed + bool(text)
            if text:
                print(f"seed {seed}: {text}", flush=True)
    finally:
        print(f"{tried} programs on {device.name}: {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
