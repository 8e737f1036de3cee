"""Running a kernel: threads take groups in order, while the caller waits and can be interrupted."""

from __future__ import annotations

import ctypes
import math
import threading
import time
from typing import Final

import numpy as np

from wavec.ir import ops
from wavec.ir.module import INPUT, OUTPUT
from wavec.run.dispatch import (
    DIVERGENT_BARRIER,
    OVER_BUDGET,
    REACHED_UNREACHABLE,
    Dispatch,
    Finding,
    Outcome,
    RunError,
)
from wavec.run.interpreter.program import Step
from wavec.run.interpreter.stages import collect_outputs, draw_wave
from wavec.run.interpreter.state import Run, Wave
from wavec.run.jit import workspace as fields
from wavec.run.jit.descriptors import Descriptors
from wavec.run.jit.host import interpret, lanes_in
from wavec.run.jit.kernel import Kernel
from wavec.run.jit.workspace import ALIGNMENT, WORD, aligned

_HOST: Final = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_int32)
_TANK: Final = 1 << 16  # iterations between two looks at the budget and at Ctrl-C
_BATCHES: Final = 64  # for each worker, so that they end at about the same time
_NO_GROUP: Final = 1 << 62  # more groups than can ever be run
_WAKE_SECONDS: Final = 0.1  # on Windows, Ctrl-C does not interrupt a wait


def launch(kernel: Kernel, dispatch: Dispatch, most_threads: int) -> Outcome:
    """Change the dispatch's resources in place. Raises RunError."""
    job = _Job(kernel, dispatch, most_threads)
    threads = [threading.Thread(target=worker.work) for worker in job.workers]
    try:
        for thread in threads:
            thread.start()
        for worker in job.workers:
            while not worker.has_ended.wait(_WAKE_SECONDS):
                pass
    finally:
        job.stop()
        for thread in threads:
            if thread.is_alive():
                thread.join()
        job.descriptors.store_counters()
    if job.errors:
        raise job.errors[min(job.errors)]
    job.run.outcome.findings.clear()  # only some ops were looked at
    return job.run.outcome


def _zeros(size: int) -> np.ndarray:
    """Bytes that start on a cache line."""
    block = np.zeros(aligned(size) + ALIGNMENT, np.uint8)
    return block[-block.ctypes.data % ALIGNMENT :][: aligned(size)]


class _Job:
    """What the workers of one dispatch share."""

    def __init__(self, kernel: Kernel, dispatch: Dispatch, most_threads: int) -> None:
        layout = kernel.layout
        self.kernel = kernel
        self.run = Run(kernel.program, dispatch, None)
        self.descriptors = Descriptors(layout, dispatch)
        self.constants = np.frombuffer(layout.constant + layout.group + layout.private, np.uint8)
        self.errors: dict[int, BaseException] = {}  # by group
        self.is_stopped = False
        groups = dispatch.groups if layout.is_compute else (1, 1, 1)
        count = min(math.prod(groups), _NO_GROUP)
        # The interpreter's ops would only contend for Python, and print out of order.
        workers = 1 if kernel.needs_interpreter else max(min(most_threads, count), 1)
        self.fields = _zeros(fields.LAUNCH_FIELDS * WORD).view(np.int64)
        self.fields[fields.END_GROUP] = count
        # A group may wait for the one before, which must then have been started.
        self.fields[fields.BATCH] = 1 if kernel.may_spin else count // (workers * _BATCHES) + 1
        self.fields[fields.FIRST_FUEL] = min(max(dispatch.budget, 0), _TANK)
        self.fields[fields.GROUP_COUNT : fields.GROUP_COUNT + 3] = groups
        self.workers = [_Worker(self) for _ in range(workers)]

    def stop(self) -> None:
        self.is_stopped = True
        self.fields[fields.END_GROUP] = 0


class _Worker:
    def __init__(self, job: _Job) -> None:
        kernel, layout = job.kernel, job.kernel.layout
        self.job = job
        self.memory = _zeros(layout.size(kernel.suspends))
        self.fields = self.memory.view(np.int64)
        self.fields[fields.GROUP_NUMBER] = _NO_GROUP
        self.wave = Wave(job.run, (0, 0, 0), 0, list(range(layout.wave_size)))
        self.has_ended = threading.Event()
        self._spent = (-1, 0)  # which group has used up how much of its budget

    def work(self) -> None:
        try:
            if self.job.kernel.layout.is_compute:
                self._run_groups()
            else:
                self._draw()
        except Exception as error:
            self._fail(error)
        finally:
            self.fields[fields.GROUP_NUMBER] = _NO_GROUP
            self.has_ended.set()

    def _group(self) -> int:
        return int(self.fields[fields.GROUP_NUMBER])

    def _fail(self, error: BaseException) -> None:
        self.job.errors[self._group()] = error
        self.job.stop()

    def _run_groups(self) -> None:
        job = self.job
        blocks = [block.ctypes.data for block in (job.fields, self.memory)]
        host = _HOST(self._serve)
        job.kernel.run_groups(*blocks, job.descriptors.address, job.constants.ctypes.data, host)

    def _draw(self) -> None:
        """Each wave is a group, whose inputs and outputs pass through a wave of the interpreter."""
        job, layout = self.job, self.job.kernel.layout
        first_bytes = job.constants.data[len(layout.constant) + len(layout.group) :]
        frame = self.memory.data[layout.frames_offset() :]
        helpers = self.memory[fields.HELPERS * WORD :].view(np.int32)[: layout.wave_size]
        for index in range(-(-job.run.dispatch.invocations // layout.wave_size)):
            wave = self.wave = draw_wave(job.run, index)
            for variable in layout.places:
                if variable.space == INPUT:
                    layout.write_cells(first_bytes, variable, wave.cells[variable])
            helpers[:] = [-(lane in wave.helpers) for lane in range(layout.wave_size)]
            self.fields[fields.LANE_COUNT] = wave.width
            job.fields[fields.NEXT_GROUP], self._spent = 0, (-1, 0)
            self._run_groups()
            if job.is_stopped:
                return
            wave.helpers = set(lanes_in(self.memory.data, fields.HELPERS * WORD, wave.width))
            for variable in layout.places:
                if variable.space == OUTPUT:
                    wave.cells[variable] = layout.read_cells(frame, variable, wave.width)
            collect_outputs(wave)

    def _serve(self, site: int) -> int:
        """Native code calls this, and returns at once unless it gives 0."""
        try:
            self._do(self.job.kernel.sites[site])
        except BaseException as error:
            self._fail(error)
        return int(self.job.is_stopped)

    def _do(self, step: Step) -> None:
        op, kernel = step.op, self.job.kernel
        if op.info is ops.LOOP:
            self._refuel(step)
        elif op.info is ops.BARRIER:
            threads = kernel.program.group_threads
            message = f"not all {threads} threads of {self._name()} reach this barrier"
            raise RunError(Finding(DIVERGENT_BARRIER, op, message))
        elif op.info is ops.UNREACHABLE:
            message = f"{self._name()} reaches code that is marked as unreachable"
            raise RunError(Finding(REACHED_UNREACHABLE, op, message))
        else:
            interpret(step, self.wave, kernel.layout, self.memory.data)

    def _name(self) -> str:
        if not self.job.kernel.layout.is_compute:
            return f"wave {self.wave.index}"
        return f"group {tuple(self.fields[fields.GROUP_ID : fields.GROUP_ID + 3].tolist())}"

    def _refuel(self, loop: Step) -> None:
        """Time spent waiting for an earlier group is not charged: it depends on the machine."""
        job, group, budget = self.job, self._group(), self.job.run.dispatch.budget
        spent = self._spent[1] if self._spent[0] == group else int(job.fields[fields.FIRST_FUEL])
        if job.kernel.may_spin and any(other._group() < group for other in job.workers):
            fuel = _TANK
            time.sleep(0)
        else:
            fuel = min(budget - spent, _TANK)
            self._spent = (group, spent + fuel)
        if fuel <= 0:
            message = (
                f"the shader did not finish in {budget} steps; {self._name()} was in this loop"
            )
            raise RunError(Finding(OVER_BUDGET, loop.op, message))
        self.fields[fields.FUEL] = fuel - 1
