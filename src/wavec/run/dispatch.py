"""What an engine is asked to run, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from wavec.ir.module import Module, Variable
from wavec.ir.nodes import Op
from wavec.ir.types import Number
from wavec.run.resources import Resource
from wavec.run.values import Lane, Undefined
from wavec.support.diagnostics import ERROR, NOTE, WARNING, Diagnostic

WAVE_SIZES: Final = (4, 8, 16, 32, 64, 128)
DEFAULT_WAVE_SIZE: Final = 32
DEFAULT_BUDGET: Final = 2_000_000
QUAD: Final = 4
ONE_GROUP: Final = (1, 1, 1)

# `Dispatch.schedule`: the order of groups, waves, a branch's arms, and lanes that access memory.
# Any larger number seeds a shuffle, in which waves also interrupt each other.
FORWARD: Final = 0
BACKWARD: Final = 1

# `Finding.kind`, for those after which a run goes on.
OUT_OF_BOUNDS: Final = "out-of-bounds"  # of an array or a resource; or there is no such resource
MISALIGNED: Final = "misaligned"
UNDEFINED_ADDRESS: Final = "undefined-address"
UNDEFINED_BRANCH: Final = "undefined-branch"
UNDEFINED_OUTPUT: Final = "undefined-output"  # was written to a buffer or an image
DIVERGENT_INDEX: Final = "divergent-index"  # of a resource, and not marked as non-uniform
# And for those that end it, in a `RunError`.
DIVERGENT_BARRIER: Final = "divergent-barrier"
OVER_BUDGET: Final = "over-budget"
REACHED_UNREACHABLE: Final = "unreachable"
MACHINE_FAULT: Final = "machine-fault"  # machine code broke a rule of the hardware


class Dispatch:
    """One dispatch of a compute shader, or one batch of vertices or pixels."""

    def __init__(self, wave_size: int = DEFAULT_WAVE_SIZE) -> None:
        self.wave_size = wave_size
        self.groups = ONE_GROUP
        # By flattened index in an array of resources or a heap. Push constants are a buffer.
        self.resources: dict[Variable, dict[int, Resource]] = {}
        self.spec_constants: dict[int, int] = {}  # bits, by id

        # Vertex and pixel shaders. Each four pixels are a quad.
        self.invocations = 0
        self.inputs: dict[Variable, list[list[Number]]] = {}  # each invocation's scalars
        self.helpers: set[int] = set()  # the pixels that the primitive does not cover

        self.budget = DEFAULT_BUDGET  # operations that the waves of one group may run in all
        self.schedule = FORWARD
        # Whether 32-bit arithmetic takes denormals as zero, as most GPUs do. Either is allowed.
        self.flushes_denormals = False
        self.on_print: Callable[[str], object] | None = None  # gets each `printf`'s text

    def bind(self, variable: Variable, resource: Resource, index: int = 0) -> None:
        self.resources.setdefault(variable, {})[index] = resource


class Finding:
    """Something doubtful that a thread did at `op`."""

    def __init__(self, kind: str, op: Op, message: str) -> None:
        self.kind = kind
        self.op = op
        self.message = message
        self.variable: Variable | None = None
        self.cause: Undefined | None = None
        self.descriptor = 0  # which resource of an array
        # Past the end of a buffer or typed buffer: the bytes that it would need. Otherwise 0.
        self.size_needed = 0
        self.is_past_declared_end = False  # of an array, so that no binding could make it right
        self.is_defined = False  # the module is robust, and so this has a meaning

    def diagnostic(self, severity: str = WARNING) -> Diagnostic:
        diagnostic = Diagnostic(severity, self.message, self.op.location)
        cause = self.cause
        if cause is not None:
            where = None if cause.op is None else cause.op.location
            diagnostic.notes.append(Diagnostic(NOTE, f"it comes from {cause.reason}", where))
        return diagnostic


class RunError(Exception):
    """The shader could not be run to its end."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding = finding
        self.steps = 0  # taken until then

    def __str__(self) -> str:
        return str(self.finding.diagnostic(ERROR))


class Outcome:
    """What a run gives besides its changes to the resources."""

    def __init__(self) -> None:
        self.outputs: dict[Variable, list[list[Lane]]] = {}  # each invocation's scalars
        self.discarded: set[int] = set()  # pixels whose outputs mean nothing, helpers included
        self.findings: list[Finding] = []  # the first of each kind at each op
        self.steps = 0

    def warnings(self) -> list[Diagnostic]:
        """The undefined behaviour, once for each kind and place in the source."""
        distinct: dict[str, Diagnostic] = {}
        for finding in self.findings:
            key = f"{finding.kind} {finding.op.location}"
            if not finding.is_defined and key not in distinct:
                distinct[key] = finding.diagnostic()
        return list(distinct.values())


def allowed_wave_sizes(module: Module) -> list[int]:
    """The wave sizes that a shader's `[WaveSize]` allows."""
    asked = module.wave_sizes
    if not asked:
        return list(WAVE_SIZES)
    most = asked[1] if len(asked) > 1 and asked[1] else asked[0]
    return [size for size in WAVE_SIZES if asked[0] <= size <= most]


def default_wave_size(module: Module, wanted: int = DEFAULT_WAVE_SIZE) -> int:
    """The size that the shader prefers, or else the allowed one nearest to `wanted`."""
    if len(module.wave_sizes) > 2 and module.wave_sizes[2]:
        return module.wave_sizes[2]
    allowed = allowed_wave_sizes(module)
    return min(max(wanted, allowed[0]), allowed[-1]) if allowed else wanted
