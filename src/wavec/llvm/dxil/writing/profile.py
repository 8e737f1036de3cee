"""What is being written for, and the flags that the shader has turned out to need."""

from __future__ import annotations

from typing import Final

from wavec.ir.module import COMPUTE, Module
from wavec.ir.nodes import Const
from wavec.llvm.dxil import features
from wavec.llvm.dxil.options import DxilOptions
from wavec.support.diagnostics import error_at
from wavec.support.limits import MAX_GROUP_DEPTH, MAX_GROUP_THREADS
from wavec.support.source import Location

_NEWEST_MINOR: Final = 8
_MAX_GROUP_SIZE: Final = (MAX_GROUP_THREADS, MAX_GROUP_THREADS, MAX_GROUP_DEPTH)


class Profile:
    def __init__(self, module: Module, options: DxilOptions) -> None:
        self.stage = module.stage
        self.major, self.minor = module.shader_model
        self.validator = options.validator_version[1]  # the minor version
        self.entry = module.entry.name or "main"
        self.location = module.entry.body.location
        self.wave_sizes = module.wave_sizes
        if len(set(self.wave_sizes)) == 1:  # a range of one size is written as that size
            self.wave_sizes = self.wave_sizes[:1]
        self.group_size = [0, 0, 0]
        self.flags = 0
        if self.major != 6 or self.minor > _NEWEST_MINOR:
            message = f"shader model {self.major}.{self.minor} is not supported for DXIL"
            raise error_at(None, f"{message}; use 6.0 to 6.{_NEWEST_MINOR}")
        if self.minor > self.validator:
            message = f"shader model 6.{self.minor} needs validator version 1.{self.minor} or later"
            raise error_at(None, message)
        if module.stage == COMPUTE:
            self._take_group_size(module)
        if module.native_16bit:
            self.require(2, "a 16-bit type", self.location)
            self.flags |= features.NATIVE_16BIT
        if module.early_depth:
            self.flags |= features.EARLY_DEPTH
        if options.optimizations_disabled:
            self.flags |= features.OPTIMIZATIONS_DISABLED
        if options.all_resources_bound:
            self.flags |= features.ALL_RESOURCES_BOUND

    def require(self, minor: int, feature: str, location: Location | None) -> None:
        if self.minor < minor:
            message = f"{feature} needs shader model 6.{minor} or later, not 6.{self.minor}"
            raise error_at(location, message)

    def _take_group_size(self, module: Module) -> None:
        threads = 1
        for axis, size in enumerate(module.group_size):
            if not isinstance(size, Const):
                raise error_at(self.location, "DXIL needs a constant group size")
            if not 0 < size.bits <= _MAX_GROUP_SIZE[axis]:
                limit = f"1 to {_MAX_GROUP_SIZE[axis]}"
                raise error_at(self.location, f"the group's {'xyz'[axis]} size must be {limit}")
            self.group_size[axis] = size.bits
            threads *= size.bits
        if threads > MAX_GROUP_THREADS:
            message = f"a group of {threads} threads is more than Direct3D's {MAX_GROUP_THREADS}"
            raise error_at(self.location, message)
        if len(self.wave_sizes) > 1:
            self.require(8, "a range of wave sizes", self.location)
        elif self.wave_sizes:
            self.require(6, "a fixed wave size", self.location)
