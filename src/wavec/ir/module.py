"""A shader: its functions, its variables and what the pipeline must know about it."""

from __future__ import annotations

from typing import Final

from wavec.ir.layout import MemoryType
from wavec.ir.nodes import Function, SpecConstant, Value, word
from wavec.ir.types import REF
from wavec.support.source import Location

COMPUTE: Final = "compute"
VERTEX: Final = "vertex"
PIXEL: Final = "pixel"
STAGES: Final = (COMPUTE, VERTEX, PIXEL)

# `Variable.space`.
PRIVATE: Final = "private"  # one copy a lane, for the whole run
CONSTANT: Final = "constant"  # a table that never differs from its initializer
GROUP: Final = "group"
INPUT: Final = "input"
OUTPUT: Final = "output"
PUSH: Final = "push"
UNIFORM: Final = "uniform"  # a constant buffer
STORAGE: Final = "storage"  # a structured, raw or texture buffer
IMAGE: Final = "image"
SAMPLER: Final = "sampler"
BOUND_SPACES: Final = (UNIFORM, STORAGE, IMAGE, SAMPLER)

# `Variable.traits`.
WRITABLE: Final = 1  # a UAV or a storage image, even if the source promises only to read it
COHERENT: Final = 2  # other groups see its writes during the dispatch
ORDERED: Final = 4  # rasterizer ordered
ANONYMOUS: Final = 8  # the source names the block's members directly, as in a `cbuffer`
APPEND: Final = 16
CONSUME: Final = 32
HEAP: Final = 64  # a descriptor heap, as an unbounded array of one type of resource
INTERIOR: Final = 128  # it is only an address, with memory before it too, so offsets are signed
# The source's promises. Nothing relies on them, and a writer repeats those that still hold.
READ_ONLY: Final = 256  # of a storage image
WRITE_ONLY: Final = 512
RESTRICT: Final = 1024  # no other variable reaches its memory

# `Varying.qualifiers`.
FLAT: Final = 1
NO_PERSPECTIVE: Final = 2
CENTROID: Final = 4
PER_SAMPLE: Final = 8
INVARIANT: Final = 16

# `Varying.builtin`, and the type of each.
BUILTINS: Final = {
    "thread_id": "i32x3",  # in the dispatch
    "group_id": "i32x3",
    "local_id": "i32x3",
    "local_index": "i32",
    "group_count": "i32x3",
    "wave_index": "i32",
    "wave_count": "i32",
    "vertex_index": "i32",  # Vulkan's counts from the draw's first vertex; Direct3D's from 0
    "instance_index": "i32",
    "base_vertex": "i32",
    "base_instance": "i32",
    "draw_index": "i32",
    "device_index": "i32",
    "view_index": "i32",
    "position": "f32x4",
    "point_size": "f32",
    "clip_distance": "f32[]",
    "cull_distance": "f32[]",
    "layer": "i32",
    "viewport_index": "i32",
    "shading_rate": "i32",
    "frag_coord": "f32x4",  # its w is 1/w on Vulkan and w on Direct3D, as each delivers it
    "point_coord": "f32x2",
    "front_facing": "bool",
    "primitive_id": "i32",
    "sample_index": "i32",
    "sample_position": "f32x2",
    "sample_mask": "i32",
    "post_depth_coverage": "i32",  # the sample mask, less the samples that failed the early tests
    "fully_covered": "bool",
    "barycentrics": "f32x3",
    "depth": "f32",
    "depth_greater": "f32",
    "depth_less": "f32",
    "stencil_ref": "i32",
}


class Binding:
    """A Vulkan set and binding, or a Direct3D space and register."""

    def __init__(self, space: int, index: int) -> None:
        self.space = space
        self.index = index


class Varying:
    """How an input or output meets the other stages. A pixel shader's outputs that are no
    builtin are render targets, numbered by `location`."""

    def __init__(self, builtin: str = "") -> None:
        self.builtin = builtin
        self.semantic = ""  # HLSL's, without its number; "" if the source has none
        self.semantic_index = 0
        self.location = -1
        self.component = 0
        self.blend_index = 0  # for dual-source blending
        self.qualifiers = 0


class Variable(Value):
    """Memory or a resource. As a value it is a ref; an array of resources needs a `handle`.

    A structured buffer's content is a runtime array; a block's is a struct.
    """

    def __init__(
        self, name: str, space: str, content: MemoryType, location: Location | None = None
    ) -> None:
        super().__init__(REF, name)
        self.space = space
        self.content = content
        self.location = location
        self.traits = 0
        self.initializer: list[Value] = []  # one a scalar; without it, memory starts undefined
        self.varying: Varying | None = None

        # Resources only. A reader fills in both bindings, so that any target can be written.
        self.shape: list[int] = []  # of an array of resources; a first 0 is unbounded
        self.binding: Binding | None = None
        self.register: Binding | None = None
        self.counter: Binding | None = None  # Vulkan's binding of the counter, if there is one
        self.attachment = -1  # of a subpass input

    def is_resource(self) -> bool:
        return self.space in BOUND_SPACES

    def is_writable(self) -> bool:
        return self.space in (PRIVATE, GROUP, OUTPUT) or bool(self.traits & WRITABLE)

    def resource_count(self) -> int:
        """How many descriptors it has, or 0 if unbounded."""
        count = 1
        for extent in self.shape:
            count *= extent
        return count

    def register_class(self) -> str:
        if self.space == SAMPLER:
            return "s"
        if self.space in (UNIFORM, PUSH):
            return "b"
        return "u" if self.traits & WRITABLE else "t"


class Module:
    """One entry point. Inputs, outputs and resources stay listed even when nothing uses them."""

    def __init__(self, stage: str, entry: Function) -> None:
        self.stage = stage
        self.entry = entry
        self.functions = [entry]
        self.variables: list[Variable] = []
        self.spec_constants: list[SpecConstant] = []
        self.shader_model = (6, 6)
        self.native_16bit = False  # the source was read with 16-bit types on
        # Out of bounds, a buffer reads zero and drops writes. Otherwise that is undefined.
        self.robust = False

        self.group_size: list[Value] = [word(1), word(1), word(1)]
        self.wave_sizes: list[int] = []  # as `[WaveSize]`: one size; or least, most and preferred
        self.quad_grid = False  # compute quads are 2x2 threads, not four consecutive ones
        self.early_depth = False
        self.helpers_in_waves = False  # wave operations include helper lanes
        self.root_signature = ""

        # A kernel that was read as machine code, for the emulator. The entry is then only a stub.
        self.machine_code: object | None = None
