"""Loads, stores and atomics, each checked against its bounds.

An access is scalar where the lanes agree on its address. Where they step evenly and are all in
bounds it moves whole vectors, and otherwise it goes lane by lane.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from wavec.ir import ops
from wavec.ir.access import path_operands, variable_of
from wavec.ir.layout import ArrayType, RawType
from wavec.ir.module import CONSTANT, GROUP, Variable
from wavec.ir.nodes import Op
from wavec.run.interpreter.program import Path
from wavec.run.jit import workspace as fields
from wavec.run.jit.arithmetic import compute
from wavec.run.jit.code import TRUE, Code, Operand, element_of, literal, type_text
from wavec.run.jit.wave import (
    CONSTANTS,
    DESCRIPTORS,
    FRAME,
    GROUP_MEMORY,
    Ramp,
    WaveCode,
    size_of,
)
from wavec.run.jit.workspace import DESCRIPTOR_FIELDS, WORD

MAX_BUFFER_BYTES: Final = (1 << 32) - 1  # as on GPUs; so vectors of offsets are 32 bits wide
_MOST_SKIPPED: Final = 4  # a load reads whole vectors if its lanes are up to so many scalars apart
_READ_MODIFY_WRITE: Final = {ops.SMIN: "min", ops.SMAX: "max", None: "xchg"}


def access_memory(wave: WaveCode, op: Op, path: Path) -> list[Operand]:
    if op.info is ops.ARRAY_LENGTH:
        return [_Access(wave, op, path, "i32").length()]
    if op.info is ops.STORE:
        values = [wave.operand(arg) for arg in path_operands(op)]
        _Access(wave, op, path, values[0].element).store(values)
        return []
    access = _Access(wave, op, path, element_of(op.values()[0].type))
    return [access.atomic()] if op.info.flags & ops.WRITES else access.load()


def add_to_counter(wave: WaveCode, op: Op) -> Operand:
    def add(ref: Operand, amount: Operand) -> list[Operand]:
        descriptor = _descriptor(wave, variable_of(op.args[0]), ref)
        counter = wave.code.load("ptr", wave.field(fields.COUNTER, descriptor))
        return [wave.code.value("i32", 0, f"atomicrmw add {counter}, {amount} monotonic")]

    operands = [wave.operand(arg) for arg in op.args]
    return _by_lane(wave, wave.real_lanes(), operands, ["i32"], add)[0]


def gather(wave: WaveCode, element: str, base: Operand, offsets: Operand) -> Operand:
    """Load from offsets that are all valid. Inline, these would take most of LLVM's time."""
    if element == "i1":
        return wave.code.cast("trunc", gather(wave, "i8", base, offsets), "i1")
    name, type = f"@gather.{element}", type_text(element, wave.size)
    if name not in wave.code.globals:
        code = Code(wave.code.globals)
        start, vector = Operand("ptr", "%base"), Operand("i32", "%offsets", wave.size)
        result = Operand(element, "poison", wave.size)
        for lane in range(wave.size):
            scalar = code.load(element, code.offset(start, code.extract(vector, lane)))
            result = code.value(element, wave.size, f"insertelement {result}, {scalar}, i32 {lane}")
        code.emit(f"ret {result}")
        header = f"internal {type} {name}(ptr nocapture %base, {vector})"
        code.globals[name] = code.function(f"{header} noinline nounwind memory(argmem: read)")
    return wave.code.call(element, wave.size, name, base, offsets)


def _descriptor(wave: WaveCode, variable: Variable, ref: Operand) -> Operand:
    """An array's table ends with an empty descriptor, for every index that is not bound."""
    code = wave.code
    own = wave.field(wave.layout.descriptors[variable] * DESCRIPTOR_FIELDS, DESCRIPTORS)
    if not variable.shape:
        return own
    length = code.load("i64", wave.field(fields.SIZE, own))
    index = code.intrinsic("umin", code.resize(ref, "i64"), length)
    return code.offset(code.load("ptr", own), code.binary("mul", index, DESCRIPTOR_FIELDS * WORD))


def _by_lane(
    wave: WaveCode,
    mask: Operand,
    operands: list[Operand],
    elements: list[str],
    work: Callable[..., list[Operand]],
) -> list[Operand]:
    """Do scalar `work` for each lane in turn, and give its results as vectors."""
    code = wave.code
    rows = [code.row(literal(element, 0, wave.size)) for element in elements]
    with wave.each_lane(mask, operands) as (lane, scalars):
        for row, result in zip(rows, work(*scalars), strict=False):
            code.store(result, wave.in_row(row, result.element, lane))
    return [code.load(element, row, wave.size) for element, row in zip(elements, rows, strict=True)]


class _Access:
    """The address is `offset` plus each of `indices` times its scale, in bytes."""

    def __init__(self, wave: WaveCode, op: Op, path: Path, element: str) -> None:
        self.wave = wave
        self.code = wave.code
        self.op = op
        self.path = path
        self.element = element
        self.size = size_of(element)
        self.place = wave.layout.places.get(path.variable)
        unit = 1 if self.place is None else self.place.scale
        self.offset = min(path.offset * unit, MAX_BUFFER_BYTES)
        self.spacing = path.spacing * unit
        self.ref = wave.operand(op.args[0])
        self.indices = [wave.lanes(wave.values_by_slot[index.slot]) for index in path.indices]
        self.scales = [min(index.scale * unit, MAX_BUFFER_BYTES) for index in path.indices]
        self.bounds = [index.bound for index in path.indices]
        self.lane_stride = 0 if self.place is None else self.place.lane_stride
        self.is_raw = isinstance(path.type, RawType)
        self.alignment = min(path.spacing, 4) if self.is_raw else 1
        if self.lane_stride:
            self.indices.append(wave.counting_ramp(literal("i32", 0)))
            self.scales.append(self.lane_stride)
            self.bounds.append(wave.size)
            if self.is_raw:
                self._keep_within_own_copy()

    def _keep_within_own_copy(self) -> None:
        """Lanes' copies of raw memory lie end to end, so each has a bound of its own."""
        room = self.lane_stride - self.size + self.alignment
        if self.path.indices:
            self.bounds[0] = max(room, 1)
        elif self.offset >= room:
            self.offset = MAX_BUFFER_BYTES

    def _memory(self, ref: Operand, size_field: int = fields.MAPPED) -> tuple[Operand, Operand]:
        """Where the variable starts, and its size."""
        wave, code, variable = self.wave, self.code, self.path.variable
        if self.place is not None:
            block = {CONSTANT: CONSTANTS, GROUP: GROUP_MEMORY}.get(variable.space, FRAME)
            return code.offset(block, self.place.offset), literal("i64", self.place.size)
        descriptor = _descriptor(wave, variable, ref)
        return code.load("ptr", descriptor), code.load("i64", wave.field(size_field, descriptor))

    def _operands(self) -> list[Operand]:
        return [self.wave.operand_of(index) for index in self.indices]

    def _is_uniform(self) -> bool:
        return all(isinstance(i, Operand) and not i.lanes for i in [self.ref, *self.indices])

    def _writing_lanes(self) -> Operand:
        return self.wave.real_lanes() if self.path.variable.is_resource() else self.wave.mask

    # One lane.

    def _offset(self, indices: list[Operand], spans: list[int]) -> tuple[Operand, Operand]:
        """A 64-bit offset, and whether each index is within its array for `spans` more."""
        code, offset, valid = self.code, literal("i64", self.offset), TRUE
        for index, scale, bound, span in zip(indices, self.scales, self.bounds, spans, strict=True):
            if bound or span:
                fits = code.compare("ult", index, max((bound or 1 << 32) - span, 0))
                valid = code.binary("and", valid, fits)
            offset = code.binary(
                "add", offset, code.binary("mul", code.resize(index, "i64"), scale)
            )
        return code.binary("and", offset, -self.alignment), valid

    def _is_kept_inside_by_its_bounds(self) -> bool:
        if self.place is None or not all(self.bounds):
            return False
        last = sum(
            (bound - 1) * scale for bound, scale in zip(self.bounds, self.scales, strict=True)
        )
        count = max(
            len(self.op.results), len(path_operands(self.op)) * (self.op.info is ops.STORE), 1
        )
        return self.offset + last + (count - 1) * self.spacing + self.size <= self.place.size

    def _fits(self, offset: Operand, length: int, limit: Operand) -> Operand:
        if self._is_kept_inside_by_its_bounds():
            return TRUE
        starts_inside = self.code.compare("ult", offset, limit)
        room = self.code.binary("sub", limit, offset)
        return self.code.binary("and", starts_inside, self.code.compare("uge", room, length))

    def _addresses(
        self, ref: Operand, indices: list[Operand], count: int
    ) -> list[tuple[Operand, Operand]]:
        """For each scalar, an address that is safe to use, and whether it is the one asked for."""
        code = self.code
        base, limit = self._memory(ref)
        first, in_arrays = self._offset(indices, [0] * len(indices))
        addresses = []
        for position in range(count):
            offset = code.binary("add", first, position * self.spacing)
            valid = code.binary("and", in_arrays, self._fits(offset, self.size, limit))
            address = code.select(valid, code.offset(base, offset), self.wave.field(fields.SINK))
            addresses.append((address, valid))
        return addresses

    def _load_one(self, ref: Operand, *indices: Operand) -> list[Operand]:
        places = self._addresses(ref, list(indices), len(self.op.results))
        return [self.code.select(ok, self.code.load(self.element, at), 0) for at, ok in places]

    def _store_one(self, ref: Operand, *operands: Operand) -> list[Operand]:
        indices, values = list(operands[: len(self.indices)]), operands[len(self.indices) :]
        places = self._addresses(ref, indices, len(values))
        for value, (address, _) in zip(values, places, strict=True):
            self.code.store(value, address)
        return []

    # Whole runs.

    def _ramps(self, count: int) -> tuple[list[Ramp], Operand] | None:
        """The indices as ramps, and whether they are. A vector is guessed to count up by one."""
        wave, code = self.wave, self.code
        ramps, holds = [], TRUE
        for index, scale in zip(self.indices, self.scales, strict=True):
            ramp = wave.as_ramp(index)
            if ramp is None:
                assert isinstance(index, Operand)
                if holds is not TRUE or not (self.is_raw or scale == self.size * count):
                    return None
                firsts = range(0, wave.size, wave.run_length)
                starts = tuple(code.extract(index, lane) for lane in firsts)
                ramp = Ramp(starts, self.size * count // scale)
                misses = code.ballot(code.compare("ne", index, wave.operand_of(ramp)))
                holds = code.compare("eq", misses, 0)
            ramps.append(ramp)
        return ramps, holds

    def _runs(
        self, count: int, suits: Callable[[int], bool], otherwise: str
    ) -> tuple[list[Operand], int] | None:
        """Where each run of lanes starts, and by how many scalars they step, if that `suits`.

        The code goes on only if all that they span is in bounds.
        """
        wave, code = self.wave, self.code
        found = None if self.ref.lanes or self.spacing % self.size else self._ramps(count)
        if found is None:
            return None
        ramps, valid = found
        stride = sum(ramp.stride * scale for ramp, scale in zip(ramps, self.scales, strict=True))
        if stride % self.size or not suits(stride // self.size):
            return None
        last = wave.run_length - 1
        length = last * stride + (count - 1) * self.spacing + self.size
        base, limit = self._memory(self.ref)
        starts = []
        for run in range(wave.runs):
            indices = [ramp.starts[run] for ramp in ramps]
            offset, in_arrays = self._offset(indices, [last * ramp.stride for ramp in ramps])
            valid = code.binary("and", valid, in_arrays)
            valid = code.binary("and", valid, self._fits(offset, length, limit))
            starts.append(code.offset(base, offset))
        code.require(valid, otherwise, likely=all(map(wave.as_ramp, self.indices)))
        return starts, stride // self.size

    def _load_run(self, start: Operand, step: int) -> Operand:
        code, length = self.code, self.wave.run_length
        if not step:
            return code.splat(code.load(self.element, start), length)
        span = code.load(self.element, start, (length - 1) * step + 1)
        return span if step == 1 else code.shuffle(span, span, range(0, span.lanes, step))

    def _store_run(self, vector: Operand, start: Operand, flags: Operand) -> None:
        code = self.code
        if flags.bits:
            code.store(vector, start)
        elif self.place is not None:  # no other thread can see that this rewrites the rest
            code.store(
                code.select(flags, vector, code.load(self.element, start, vector.lanes)), start
            )
        else:
            code.emit(f"call void @llvm.masked.store({vector}, {start}, {flags})")

    # Any lanes.

    def _gather(self) -> list[Operand]:
        wave, code = self.wave, self.code
        base, limit = self._memory(self.ref)
        first, valid = literal("i32", self.offset), TRUE
        # A check that offsets do not wrap leaves room for all that the other indices can add.
        reach = self.offset + sum(s * b for s, b in zip(self.scales, self.bounds, strict=True))
        for index, scale, bound in zip(self._operands(), self.scales, self.bounds, strict=True):
            end = bound or max(MAX_BUFFER_BYTES - reach, 0) // max(scale, 1)
            valid = code.binary("and", valid, code.compare("ult", index, end))
            first = code.binary("add", first, code.binary("mul", index, scale))
        first = code.binary("and", first, -self.alignment)
        results = []
        for position in range(len(self.op.results)):
            skipped = position * self.spacing
            end_offset = code.intrinsic("usub.sat", limit, skipped + self.size - 1)
            fits = code.binary(
                "and", valid, code.compare("ult", first, code.resize(end_offset, "i32"))
            )
            is_empty = code.compare("eq", end_offset, 0)
            start = code.select(is_empty, wave.field(fields.SINK), code.offset(base, skipped))
            loaded = gather(wave, self.element, start, code.select(fits, first, 0))
            results.append(code.select(fits, loaded, 0))
        return results

    def load(self) -> list[Operand]:
        wave, code, count = self.wave, self.code, len(self.op.results)
        if self._is_uniform():
            return self._load_one(self.ref, *self._operands())
        results = [code.slot(self.element, wave.size) for _ in range(count)]
        scattered, after = code.label(), code.label()
        runs = self._runs(count, lambda step: step <= _MOST_SKIPPED, scattered)
        if runs is not None:
            for position, slot in enumerate(results):
                starts = [code.offset(start, position * self.spacing) for start in runs[0]]
                code.set(slot, code.concatenate([self._load_run(at, runs[1]) for at in starts]))
            code.jump(after)
            code.start(scattered)
        is_rare = runs is not None and all(map(wave.as_ramp, self.indices))
        if self.ref.lanes or is_rare:
            operands = [self.ref, *self._operands()]
            loaded = _by_lane(wave, wave.mask, operands, [self.element] * count, self._load_one)
        else:
            loaded = self._gather()
        for slot, vector in zip(results, loaded, strict=True):
            code.set(slot, vector)
        code.fall_into(after)
        return [code.get(slot) for slot in results]

    def store(self, values: list[Operand]) -> None:
        wave, code, count = self.wave, self.code, len(values)
        mask = self._writing_lanes()
        if self._is_uniform() and mask is wave.mask and not any(v.lanes for v in values):
            self._store_one(self.ref, *self._operands(), *values)
            return
        # Either the scalars of a lane are adjacent and fill its step, or each has its own vector.
        together = count if self.spacing == self.size else 1
        scattered, after = code.label(), code.label()
        runs = self._runs(count, lambda step: step == together, scattered)
        if runs is not None:
            vectors = [code.splat(value, wave.size) for value in values]
            flags = wave.flags(mask)
            for run, start in enumerate(runs[0]):
                lanes = range(run * wave.run_length, (run + 1) * wave.run_length)
                for first in range(0, count, together):
                    woven = _weave(code, vectors[first : first + together], lanes)
                    enabled = flags if flags.bits else _weave(code, [flags] * together, lanes)
                    self._store_run(woven, code.offset(start, first * self.spacing), enabled)
            code.jump(after)
            code.start(scattered)
        _by_lane(wave, mask, [self.ref, *self._operands(), *values], [], self._store_one)
        code.fall_into(after)

    def atomic(self) -> Operand:
        def update(ref: Operand, *operands: Operand) -> list[Operand]:
            indices, values = list(operands[: len(self.indices)]), operands[len(self.indices) :]
            ((address, valid),) = self._addresses(ref, indices, 1)
            return [self.code.select(valid, self._update(address, list(values)), 0)]

        values = [self.wave.operand(arg) for arg in path_operands(self.op)]
        operands = [self.ref, *self._operands(), *values]
        return _by_lane(self.wave, self._writing_lanes(), operands, [self.element], update)[0]

    def _updated(self, old: Operand, values: list[Operand]) -> Operand:
        code, info = self.code, self.op.info
        if info.combiner is not None:
            return compute(code, info.combiner, [old, values[0]])
        if info is ops.ATOMIC_EXCHANGE:
            return values[0]
        is_equal = code.compare("eq", code.bits_of(old), code.bits_of(values[0]))
        return code.select(is_equal, values[1], old)

    def _update(self, address: Operand, values: list[Operand]) -> Operand:
        """A group runs on one thread, so only buffers need the processor's atomics. Those can
        fault on a misaligned address."""
        code = self.code
        old, plain, after = code.slot(self.element), code.label(), code.label()
        if self.place is None:
            excess = code.binary("and", code.cast("ptrtoint", address, "i64"), self.size - 1)
            code.require(code.compare("eq", excess, 0), plain, likely=True)
            code.set(old, self._update_atomically(address, values))
            code.jump(after)
            code.start(plain)
        code.set(old, code.load(self.element, address))
        code.store(self._updated(code.get(old), values), address)
        code.fall_into(after)
        return code.get(old)

    def _update_atomically(self, address: Operand, values: list[Operand]) -> Operand:
        code, combiner = self.code, self.op.info.combiner
        if len(values) == 1 and not self.op.type.is_float:
            name = _READ_MODIFY_WRITE.get(combiner) or str(combiner)
            return code.value(self.element, 0, f"atomicrmw {name} {address}, {values[0]} acq_rel")
        retry, word = code.label(), f"i{8 * self.size}"
        code.fall_into(retry)
        seen = code.value(word, 0, f"load atomic {word}, {address} acquire, align {self.size}")
        old = code.cast("bitcast", seen, self.element)
        new = code.bits_of(self._updated(old, values))
        pair = code.value(f"{{{word}, i1}}", 0, f"cmpxchg {address}, {seen}, {new} acq_rel acquire")
        code.require(code.value("i1", 0, f"extractvalue {pair}, 1"), retry, likely=True)
        return old

    def length(self) -> Operand:
        wave, code, type = self.wave, self.code, self.path.type
        if isinstance(type, ArrayType) and wave.program.length(type):
            return literal("i32", wave.program.length(type))
        if self.place is not None:
            return literal("i32", type.size())

        def measure(ref: Operand, *indices: Operand) -> list[Operand]:
            offset = self._offset(list(indices), [0] * len(indices))[0]
            room = code.intrinsic("usub.sat", self._memory(ref, fields.SIZE)[1], offset)
            each = max(type.stride, 1) if isinstance(type, ArrayType) else 1
            return [code.resize(code.binary("udiv", room, each), "i32")]

        operands = [self.ref, *self._operands()]
        if self._is_uniform():
            return measure(*operands)[0]
        return _by_lane(wave, wave.mask, operands, ["i32"], measure)[0]


def _weave(code: Code, vectors: list[Operand], lanes: range) -> Operand:
    """Those lanes of up to four vectors, each lane's scalars together."""
    padded = vectors + vectors[:1] * (len(vectors) == 3)
    whole = code.concatenate(padded)
    picks = [part * vectors[0].lanes + lane for lane in lanes for part in range(len(vectors))]
    return code.shuffle(whole, whole, picks)
