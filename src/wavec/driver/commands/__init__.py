"""The commands.

Each has a module of its name in this package, imported on first use, which defines:

    FLAGS: FlagTable
    run(arguments: Arguments) -> int      (an exit status from `wavec.driver.status`)

`main` answers `--help`, and turns CompileError, UsageError and OSError into a message and a status.
"""

from __future__ import annotations

from typing import Final

from wavec.driver.status import BAD_USAGE, FAILED


class Command:
    """One row of the table. `error_status` is for input that cannot be read or compiled."""

    def __init__(self, name: str, summary: str, example: str, error_status: int = FAILED) -> None:
        self.name = name
        self.summary = summary
        self.example = f"wavec {name} {example}"
        self.error_status = error_status
        self.module = f"{__name__}.{name.replace('-', '_')}"


COMMANDS: Final = {
    row.name: row
    for row in (
        Command("compile", "Compile any input format to any output", "scan.hlsl -o scan.spv"),
        Command("run", "Run a shader on the CPU", "scan.hlsl --pipeline scan.yaml"),
        Command("test", "Run .test files, with no GPU", "tests/ --wave-size 64"),
        Command(
            "check",
            "Compare two shaders, or find the hazards in one",
            "scan.hlsl scan.dxil",
            error_status=BAD_USAGE,
        ),
        Command("cfg", "Draw a shader's control flow", "scan.hlsl -o scan.svg"),
        Command("reflect", "Describe a shader's interface as JSON", "scan.hlsl"),
        Command("build", "Build many shaders and permutations", "shaders.toml"),
        Command("fuzz", "Test a compiler on generated programs", "--compiler dxc"),
        Command("reduce", "Shrink a program that a compiler gets wrong", "bad.hlsl --compiler dxc"),
        Command("dxc", "Stand in for dxc", "-T cs_6_6 -Fo scan.dxil scan.hlsl"),
        Command("glslc", "Stand in for glslc", "-O scan.comp -o scan.spv"),
        Command("spirv-cross", "Stand in for spirv-cross", "scan.spv --hlsl --shader-model 60"),
        Command("opt", "Stand in for LLVM's opt", "-passes=indvars -S loop.ll"),
        Command("llc", "Stand in for LLVM's llc", "-mcpu=gfx1030 kernel.ll -o kernel.s"),
    )
}
