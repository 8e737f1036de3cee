"""Read, optimize, write: the path that every command takes."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Final, TypeVar

from wavec.driver.formats import Format, Input
from wavec.driver.runtime import collector_paused, deep_recursion
from wavec.llvm.dxil.options import DxilOptions
from wavec.shading.options import SourceOptions
from wavec.shading.printing.options import TextOptions
from wavec.spirv.options import SpirvOptions
from wavec.support.diagnostics import CompileError, Diagnostic, Diagnostics, UsageError, error_at

if TYPE_CHECKING:
    from wavec.ir.module import Module
    from wavec.passes.manager import PassObserver
    from wavec.shading.preprocessor import Preprocessed

LEVELS: Final = ("0", "1", "2", "3", "s")
DEFAULT_LEVEL: Final = "3"

_Result = TypeVar("_Result")


def print_warning(warning: Diagnostic) -> None:
    print(warning, file=sys.stderr)


class Compilation:
    """The settings and the messages of compiling one input.

    Each step passes its warnings to `on_warning`, or raises CompileError with all its messages.
    """

    def __init__(self) -> None:
        self.source = SourceOptions()
        self.level = DEFAULT_LEVEL
        self.observer: PassObserver | None = None
        self.warn_about_divergence = False  # of barriers and resource indices
        self.spirv = SpirvOptions()
        self.dxil = DxilOptions()
        self.text = TextOptions()
        self.mcpu = ""  # the AMD GPU; "" leaves it to the format
        self.wave_size = 0  # of AMDGPU code; 0 leaves it to the shader and the GPU
        self.diagnostics = Diagnostics()
        self.on_warning: Callable[[Diagnostic], None] = print_warning
        self.dependencies: list[str] = []  # the files that the input included
        self._messages_delivered = 0

    def compile(self, file: Input, target: Format) -> bytes | str:
        target.writer()  # a format that cannot be written is refused before any work
        with self._collector_setting():
            module = self.read(file, target)
            if module.spec_constants and not target.specializable:
                from wavec.passes.specialize import specialize

                self.step(lambda: specialize(module))  # first, so that their values fold
            self.optimize(module)
            return self.write(module, target)

    def read(self, file: Input, target: Format | None = None) -> Module:
        """Read without optimizing. Layouts and `__spirv__` in source text follow `target`."""
        self._aim_at(target)
        self.text.from_vulkan = self.is_for_vulkan(file)
        return self.step(lambda: file.format.reader()(file, self))

    def preprocess(self, file: Input, target: Format | None = None) -> Preprocessed:
        """The tokens that `read` would parse, of a file in a shading language."""
        self._aim_at(target)
        text = self.step(lambda: file.format.preprocessor()(file, self))
        self.dependencies += text.files
        return text

    def is_for_vulkan(self, file: Input) -> bool:
        """Whether the input is read with Vulkan's layouts and bindings."""
        fixed = file.format.for_vulkan
        return self.source.for_vulkan if fixed is None else fixed

    def read_to_run(self, file: Input) -> Module:
        """Read for an engine, which takes a kernel's scalar arguments from constant buffers."""
        from wavec.ir.arguments import parameters_as_buffers

        module = self.read(file)
        parameters_as_buffers(module)
        return module

    def optimize(self, module: Module) -> None:
        from wavec.passes.pipelines import optimize

        self.step(lambda: optimize(module, self.level, self.observer))
        if self.warn_about_divergence:
            from wavec.analysis.warnings import warn_about_divergence

            self.step(lambda: warn_about_divergence(module, self.diagnostics))

    def write(self, module: Module, target: Format) -> bytes | str:
        """Write an optimized module, which the writer may change."""
        if module.machine_code is not None:
            raise UsageError("machine code can be run and checked, but not compiled")
        entry = module.entry
        if (entry.params or entry.body.results) and not target.for_kernels:
            message = f"an entry point with parameters or results is not supported in {target.name}"
            raise error_at(entry.body.location, message)
        return self.step(lambda: target.writer()(module, self))

    def step(self, work: Callable[[], _Result]) -> _Result:
        """Do a part of the compile, and deliver what it reported."""
        try:
            with deep_recursion, self._collector_setting():
                result = work()
        except CompileError as error:
            self.diagnostics.record(error)
            raise CompileError(self._take_messages()) from None
        messages = self._take_messages()
        if self.diagnostics.error_count:
            raise CompileError(messages)
        for warning in messages:
            self.on_warning(warning)
        return result

    def _aim_at(self, target: Format | None) -> None:
        if target is not None and target.for_vulkan is not None:
            self.source.for_vulkan = target.for_vulkan

    def _collector_setting(self) -> AbstractContextManager[None]:
        """An observer may run the shader many times, and leave garbage without bound."""
        return collector_paused if self.observer is None else nullcontext()

    def _take_messages(self) -> list[Diagnostic]:
        messages = self.diagnostics.messages[self._messages_delivered :]
        self._messages_delivered += len(messages)
        return messages
