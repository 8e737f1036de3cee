"""A module made ready to run many times: values are numbered and access paths are worked out."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.access import path_indices, variable_of
from wavec.ir.folding import specialized, specialized_length
from wavec.ir.images import ImageOperands, image_operands
from wavec.ir.layout import (
    ArrayType,
    MatrixType,
    MemoryType,
    RawType,
    ScalarType,
    StructType,
    VectorType,
    element_type,
    scalar_types,
)
from wavec.ir.module import BOUND_SPACES, GROUP, IMAGE, PUSH, Module, Variable
from wavec.ir.nodes import (
    Call,
    Const,
    Construct,
    Function,
    Jump,
    Op,
    Region,
    SpecConstant,
    Undef,
    Value,
)
from wavec.ir.ops import OpInfo
from wavec.ir.types import REF
from wavec.run.dispatch import WAVE_SIZES
from wavec.run.resources import Buffer
from wavec.run.values import Lane, Undefined, byte_size, zero
from wavec.support.diagnostics import error_at
from wavec.support.limits import MAX_CALL_DEPTH, MAX_VALUE_SCALARS

# `Step.kind`: which part of the interpreter runs it.
ARITHMETIC: Final = 0
CONSTRUCT: Final = 1  # or a call
JUMP: Final = 2
MEMORY: Final = 3
TEXTURE: Final = 4
ACROSS_LANES: Final = 5
OTHER: Final = 6

UNSET: Final = "memory that was never set"

_MOST_THREADS: Final = 1 << 16  # above the targets' limit, as a specialized size may be
_PATH_OPS: Final = (
    ops.LOAD, ops.STORE, ops.ARRAY_LENGTH, ops.LOAD_STATUS, ops.ATOMIC, ops.ATOMIC_EXCHANGE,
    ops.ATOMIC_COMPARE_EXCHANGE, ops.INTERPOLATE_CENTROID, ops.INTERPOLATE_SAMPLE,
    ops.INTERPOLATE_OFFSET,
)  # fmt: skip
_IMAGE_OPS: Final = (
    ops.IMAGE_LOAD, ops.IMAGE_STORE, ops.SAMPLE, ops.SAMPLE_LOD, ops.GATHER, ops.QUERY_LOD,
)  # fmt: skip


class Index:
    """An index of a path that is not a constant within its bounds. A `bound` of 0 is none."""

    def __init__(self, slot: int, scale: int, bound: int) -> None:
        self.slot = slot
        self.scale = scale
        self.bound = bound


class Path:
    """Where an access leads: in bytes, or in scalars for a variable that is held as cells."""

    def __init__(self, variable: Variable) -> None:
        self.variable = variable
        self.in_cells = is_held_as_cells(variable)
        self.offset = 0
        self.indices: list[Index] = []
        self.spacing = 1  # of the scalars accessed
        self.type = variable.content  # at its end


class Step:
    """An op, with the numbers of the registers that it reads and writes."""

    def __init__(self, op: Op, kind: int, args: list[int], results: list[int]) -> None:
        self.op = op
        self.kind = kind
        self.args = args
        self.results = results
        self.path: Path | None = None
        self.image: ImageOperands | None = None
        # Constructs, calls and jumps.
        self.label = 0  # its own, or its target's
        self.regions: list[list[Step]] = []
        self.params: list[int] = []
        self.arms: dict[int, int] = {}  # of a switch, by selector


def is_held_as_cells(variable: Variable) -> bool:
    """Whether it is a list of scalars, since it need not have a layout in bytes."""
    if variable.space in BOUND_SPACES or variable.space == PUSH:
        return False
    return not isinstance(variable.content, RawType)


class Program:
    """A module with its specialization constants fixed. It holds no state of any run."""

    def __init__(self, module: Module, spec_constants: dict[int, int]) -> None:
        self.module = module
        self.spec_constants = dict(spec_constants)
        self.group_size = [specialized(size, spec_constants).bits for size in module.group_size]
        self.group_threads = self.group_size[0] * self.group_size[1] * self.group_size[2]
        if not 0 < self.group_threads <= _MOST_THREADS:
            where = module.entry.body.location
            raise error_at(where, f"cannot run a group of {self.group_threads} threads")
        self.registers: list[list[Lane]] = []  # a wave starts with these, which hold constants
        self.slots: dict[Value, int] = {}
        self.labels: dict[Construct, int] = {}
        self.used: dict[Variable, None] = {}  # an ordered set
        self._bodies: dict[Function, Step] = {}
        self._callers: list[Function] = []
        self._scalars: dict[MemoryType, list[ScalarType]] = {}
        self.entry = self._function(module.entry, module.entry.body)
        self.first_cells: dict[Variable, list[Lane]] = {}
        for variable in [*module.variables, *self.used]:
            if is_held_as_cells(variable) and variable not in self.first_cells:
                self.first_cells[variable] = self._first_cells(variable)

    def length(self, array: ArrayType) -> int:
        if array.spec_length is None:
            return array.length
        return specialized_length(array.spec_length, self.spec_constants)

    def scalars(self, type: MemoryType) -> list[ScalarType]:
        """As `scalar_types`, with specialized array lengths."""
        found = self._scalars.get(type)
        if found is not None:
            return found
        if isinstance(type, ArrayType):
            found = self.scalars(type.element)
            if len(found) * self.length(type) > MAX_VALUE_SCALARS:
                raise error_at(None, f"cannot run with an array of {self.length(type)} elements")
            found = found * self.length(type)
        elif isinstance(type, StructType):
            found = [scalar for member in type.members for scalar in self.scalars(member.type)]
        else:
            found = scalar_types(type)
        self._scalars[type] = found
        return found

    def first_bytes(self, variable: Variable) -> Buffer:
        """A fresh copy of a raw variable that is not a resource."""
        buffer = Buffer(bytearray(variable.content.size()))
        offset = 0
        for value in variable.initializer:
            buffer.write(value.type, offset, self._constant(value))
            offset += byte_size(value.type)
        unset = Undefined(UNSET, None, 0)
        for byte in range(offset, buffer.size):
            buffer.undefined[byte] = unset
        return buffer

    def _first_cells(self, variable: Variable) -> list[Lane]:
        scalars = self.scalars(variable.content)
        cells = [self._constant(value) for value in variable.initializer[: len(scalars)]]
        unset_integer, unset_float = Undefined(UNSET, None, 0), Undefined(UNSET, None, 0.0)
        for scalar in scalars[len(cells) :]:
            if variable.initializer and variable.space != GROUP:  # a lengthened null constant
                cells.append(zero(scalar.type))
            else:
                cells.append(unset_float if scalar.type.is_float else unset_integer)
        return cells

    def _constant(self, value: Value) -> Lane:
        if isinstance(value, Undef):
            return Undefined("a value that was never set", None, zero(value.type))
        return specialized(value, self.spec_constants).number()

    def _slot(self, value: Value) -> int:
        slot = self.slots.get(value, -1)
        if slot >= 0:
            return slot
        slot = self.slots[value] = len(self.registers)
        lanes: list[Lane] = []
        if isinstance(value, Variable):  # a ref holds the index of its resource
            self.used[value] = None
            lanes.append(0)
        elif isinstance(value, (Const, Undef, SpecConstant)):
            lanes.append(self._constant(value))
        self.registers.append(lanes * WAVE_SIZES[-1])
        return slot

    def _label(self, construct: Construct) -> int:
        return self.labels.setdefault(construct, len(self.labels))

    def _function(self, function: Function, caller: Op) -> Step:
        if function.is_declaration():
            raise error_at(caller.location, f"cannot run '{function.name}', which has no body")
        if function in self._callers or len(self._callers) > MAX_CALL_DEPTH:
            raise error_at(caller.location, f"the call of '{function.name}' nests without end")
        if function not in self._bodies:
            self._callers.append(function)
            self._bodies[function] = self._step(function.body)
            self._callers.pop()
        return self._bodies[function]

    def _region(self, region: Region) -> list[Step]:
        return [self._step(op) for op in region.ops]

    def _step(self, op: Op) -> Step:
        args = [self._slot(arg) for arg in op.args]
        step = Step(op, _kind(op), args, [self._slot(value) for value in op.values()])
        if isinstance(op, Construct):
            step.label = self._label(op)
            step.params = [self._slot(param) for param in op.params]
            step.regions = [self._region(region) for region in op.regions]
            for arm, selectors in enumerate(op.cases):
                for selector in selectors:
                    step.arms[selector] = arm
        elif isinstance(op, Jump):
            step.label = self._label(op.target)
        elif isinstance(op, Call):
            body = self._function(op.callee, op)
            step.label = body.label
            step.regions = body.regions
            step.params = [self._slot(param) for param in op.callee.params]
        elif step.kind == MEMORY:
            step.path = self._path(op)
        elif op.info in _IMAGE_OPS:
            step.image = image_operands(op)
        return step

    def _path(self, op: Op) -> Path:
        path = Path(variable_of(op.args[0]))
        matrix_spacing = 0
        for index in path_indices(op):
            type = path.type
            path.type = element_type(type, index)
            if isinstance(type, StructType):
                assert isinstance(index, Const)
                path.offset += self._member_offset(type, index.bits, path.in_cells)
                continue
            scale, bound = 1, 0
            if isinstance(type, ArrayType):
                scale, bound = type.stride, self.length(type)
            elif isinstance(type, MatrixType):
                scale, bound = type.vector_stride(), type.count
                matrix_spacing = type.component_stride()
            elif isinstance(type, VectorType):
                scale, bound = matrix_spacing or type.element.size(), type.count
            if path.in_cells:
                scale = len(self.scalars(path.type))
            if isinstance(index, Const) and (index.bits < bound or bound == 0):
                path.offset += index.bits * scale
            else:
                path.indices.append(Index(self._slot(index), scale, bound))
        if not path.in_cells and op.info is not ops.ARRAY_LENGTH:
            moved = op.results[0] if op.results else op.args[-1]
            in_matrix = matrix_spacing and isinstance(path.type, VectorType)
            path.spacing = matrix_spacing if in_matrix else byte_size(moved.type)
        return path

    def _member_offset(self, type: StructType, position: int, in_cells: bool) -> int:
        if not in_cells:
            return type.members[position].offset
        return sum([len(self.scalars(member.type)) for member in type.members[:position]])


def _kind(op: Op) -> int:
    info: OpInfo = op.info
    if info.evaluate is not None:
        return ARITHMETIC
    if isinstance(op, (Construct, Call)):
        return CONSTRUCT
    if isinstance(op, Jump):
        return JUMP
    if op.args and op.args[0].type is REF:
        if info.family in _PATH_OPS:
            return TEXTURE if variable_of(op.args[0]).space == IMAGE else MEMORY
        if info in _IMAGE_OPS or info in ops.IMAGE_QUERIES:
            return TEXTURE
    if info.flags & ops.CONVERGENT and not info.flags & ops.ORDERS and info is not ops.IS_HELPER:
        return ACROSS_LANES
    return OTHER
