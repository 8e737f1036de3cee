"""Loads, stores and atomics, each checked against its bounds.

An access is scalar where the lanes agree on its address. Where they step evenly and are all in
bounds it moves whole vectors, and otherwise it goes lane by lane.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Final

from wavec.ir import ops
from wavec.ir.access import moved_values, path_operands, variable_of
from wavec.ir.layout import ArrayType, RawType
from wavec.ir.module import CONSTANT, GROUP, PRIVATE, Variable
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
from wavec.support.limits import MAX_BUFFER_BYTES

_MOST_SKIPPED: Final = 4  # a load reads whole vectors if its lanes are up to so many scalars apart
_READ_MODIFY_WRITE: Final = {ops.SMIN: "min", ops.SMAX: "max", None: "xchg"}


def access_memory(wave: WaveCode, op: Op, path: Path) -> list[Operand]:
    if op.info is ops.ARRAY_LENGTH:
        return [_Access(wave, op, path, "i32").length()]
    is_store = op.info is ops.STORE
    moved = moved_values(op)
    element = element_of(moved[0].type)
    if op.info.flags & ops.WRITES and not is_store:
        return [_Access(wave, op, path, element).atomic()]
    # The end of a lane's own raw memory may come after any scalar, with the next lane's beyond it.
    is_own_raw = path.variable.space == PRIVATE and isinstance(path.type, RawType)
    count = 1 if is_own_raw else len(moved)
    loaded = []
    for first in range(0, len(moved), count):
        access = _Access(wave, op, path, element, first, count)
        if is_store:
            access.store([wave.operand(value) for value in moved[first : first + count]])
        else:
            loaded += access.load()
    return loaded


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


@dataclass(frozen=True, slots=True)
class _Runs:
    starts: list[Operand]
    step: int  # from one lane to the next, in scalars
    valid: Operand  # whether the lanes do step so, and all that they span is in bounds
    is_likely: bool


class _Access:
    """`count` of an op's scalars, from its `first`.

    The address is `offset` plus each of `indices` times its scale, in bytes.
    """

    def __init__(
        self, wave: WaveCode, op: Op, path: Path, element: str, first: int = 0, count: int = 1
    ) -> None:
        self.wave = wave
        self.code = wave.code
        self.op = op
        self.path = path
        self.element = element
        self.size = size_of(element)
        self.count = count
        self.place = wave.layout.places.get(path.variable)
        unit = 1 if self.place is None else self.place.scale
        self.offset = min((path.offset + first * path.spacing) * unit, MAX_BUFFER_BYTES)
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
        last_start = self.lane_stride - self.size & -self.alignment
        room = last_start + self.alignment - self.offset
        if self.path.indices:
            self.bounds[0] = max(room, 1)
        if room <= 0:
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

    def _reach(self) -> int:
        """The largest offset that the indices with bounds can give."""
        pairs = zip(self.bounds, self.scales, strict=True)
        return self.offset + sum((bound - 1) * scale for bound, scale in pairs if bound)

    def _is_kept_inside_by_its_bounds(self) -> bool:
        if self.place is None or not all(self.bounds):
            return False
        return self._reach() + (self.count - 1) * self.spacing + self.size <= self.place.size

    def _fits(self, offset: Operand, length: int, limit: Operand) -> Operand:
        if self._is_kept_inside_by_its_bounds():
            return TRUE
        starts_inside = self.code.compare("ult", offset, limit)
        room = self.code.binary("sub", limit, offset)
        return self.code.binary("and", starts_inside, self.code.compare("uge", room, length))

    def _addresses(self, ref: Operand, indices: list[Operand]) -> list[tuple[Operand, Operand]]:
        """For each scalar, an address that is safe to use, and whether it is the one asked for."""
        code = self.code
        base, limit = self._memory(ref)
        first, in_arrays = self._offset(indices, [0] * len(indices))
        addresses = []
        for position in range(self.count):
            offset = code.binary("add", first, position * self.spacing)
            valid = code.binary("and", in_arrays, self._fits(offset, self.size, limit))
            address = code.select(valid, code.offset(base, offset), self.wave.field(fields.SINK))
            addresses.append((address, valid))
        return addresses

    def _load_one(self, ref: Operand, *indices: Operand) -> list[Operand]:
        places = self._addresses(ref, list(indices))
        return [self.code.select(ok, self.code.load(self.element, at), 0) for at, ok in places]

    def _store_one(self, ref: Operand, *operands: Operand) -> list[Operand]:
        indices, values = list(operands[: len(self.indices)]), operands[len(self.indices) :]
        places = self._addresses(ref, indices)
        for value, (address, _) in zip(values, places, strict=True):
            self.code.store(value, address)
        return []

    # Whole runs.

    def _ramps(self) -> tuple[list[Ramp], Operand] | None:
        """The indices as ramps, and whether they are. A vector is guessed to count up by one."""
        wave, code, count = self.wave, self.code, self.count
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

    def _runs(self, suits: Callable[[int], bool]) -> _Runs | None:
        """The lanes' addresses as runs, if the step between them `suits`."""
        wave, code, count = self.wave, self.code, self.count
        found = None if self.ref.lanes or self.spacing % self.size else self._ramps()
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
        return _Runs(starts, stride // self.size, valid, all(map(wave.as_ramp, self.indices)))

    def _load_run(self, start: Operand, step: int) -> Operand:
        code, length = self.code, self.wave.run_length
        if not step:
            return code.splat(code.load(self.element, start), length)
        span = code.load(self.element, start, (length - 1) * step + 1)
        return span if step == 1 else code.shuffle(span, span, range(0, span.lanes, step))

    def _store_run(self, vector: Operand, start: Operand, flags: Operand) -> None:
        code = self.code
        if flags.bits:
            # Trying to merge an array's stores would take LLVM quadratic time.
            code.store(vector, start, stays=self.lane_stride > 0)
        elif self.place is not None:  # no other thread can see that this rewrites the rest
            code.store(
                code.select(flags, vector, code.load(self.element, start, vector.lanes)), start
            )
        else:
            code.emit(f"call void @llvm.masked.store({vector}, {start}, {flags})")

    # Any lanes.

    def _gather(self) -> list[Operand]:
        """For offsets that fit in 32 bits, as long as an index with no bound is given one."""
        wave, code = self.wave, self.code
        base, limit = self._memory(self.ref)
        first, valid = literal("i32", self.offset), TRUE
        room = MAX_BUFFER_BYTES - self._reach()
        for index, scale, bound in zip(self._operands(), self.scales, self.bounds, strict=True):
            end = bound or min(room // max(scale, 1) + 1, MAX_BUFFER_BYTES)
            valid = code.binary("and", valid, code.compare("ult", index, end))
            first = code.binary("add", first, code.binary("mul", index, scale))
        first = code.binary("and", first, -self.alignment)
        results = []
        for position in range(self.count):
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

    # Whole accesses.

    def _load_runs(self, runs: _Runs) -> list[Operand]:
        code, vectors = self.code, []
        for position in range(self.count):
            starts = [code.offset(start, position * self.spacing) for start in runs.starts]
            vectors.append(code.concatenate([self._load_run(at, runs.step) for at in starts]))
        return vectors

    def _load_scattered(self, is_rare: bool) -> list[Operand]:
        may_wrap = self._reach() >= MAX_BUFFER_BYTES or self.bounds.count(0) > 1
        if not (self.ref.lanes or is_rare or may_wrap):
            return self._gather()
        operands, elements = [self.ref, *self._operands()], [self.element] * self.count
        return _by_lane(self.wave, self.wave.mask, operands, elements, self._load_one)

    def _store_runs(self, runs: _Runs, values: list[Operand], mask: Operand) -> list[Operand]:
        wave, code = self.wave, self.code
        vectors, flags = [code.splat(value, wave.size) for value in values], wave.flags(mask)
        for run, start in enumerate(runs.starts):
            lanes = range(run * wave.run_length, (run + 1) * wave.run_length)
            for first in range(0, self.count, runs.step):
                woven = _weave(code, vectors[first : first + runs.step], lanes)
                enabled = flags if flags.bits else _weave(code, [flags] * runs.step, lanes)
                self._store_run(woven, code.offset(start, first * self.spacing), enabled)
        return []

    def _either(
        self,
        runs: _Runs | None,
        by_runs: Callable[[_Runs], list[Operand]],
        scattered: Callable[[], list[Operand]],
    ) -> list[Operand]:
        """Write the first way where the runs are valid, and the second where they are not."""
        if runs is None:
            return scattered()
        if runs.valid.bits:
            return by_runs(runs)
        code = self.code
        otherwise, after = code.label(), code.label()
        code.require(runs.valid, otherwise, runs.is_likely)
        results = [code.variable(vector) for vector in by_runs(runs)]
        code.jump(after)
        code.start(otherwise)
        for slot, vector in zip(results, scattered(), strict=True):
            code.set(slot, vector)
        code.fall_into(after)
        return [code.get(slot) for slot in results]

    def load(self) -> list[Operand]:
        if self._is_uniform():
            return self._load_one(self.ref, *self._operands())
        runs = self._runs(lambda step: step <= _MOST_SKIPPED)
        is_rare = runs is not None and runs.is_likely
        return self._either(runs, self._load_runs, lambda: self._load_scattered(is_rare))

    def store(self, values: list[Operand]) -> None:
        wave, mask = self.wave, self._writing_lanes()
        if self._is_uniform() and mask is wave.mask and not any(v.lanes for v in values):
            self._store_one(self.ref, *self._operands(), *values)
            return

        def scattered() -> list[Operand]:
            return _by_lane(wave, mask, [self.ref, *self._operands(), *values], [], self._store_one)

        # Either the scalars of a lane are adjacent and fill its step, or each has its own vector.
        together = self.count if self.spacing == self.size else 1
        runs = self._runs(lambda step: step == together)
        self._either(runs, lambda runs: self._store_runs(runs, values, mask), scattered)

    def atomic(self) -> Operand:
        def update(ref: Operand, *operands: Operand) -> list[Operand]:
            indices, values = list(operands[: len(self.indices)]), operands[len(self.indices) :]
            ((address, valid),) = self._addresses(ref, indices)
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
