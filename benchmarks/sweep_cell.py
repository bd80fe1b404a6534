"""The process in which sweep.py's cells run. Linux only."""

import ctypes
import gc
import io
import os
import pickle
import re
import signal
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import sweep_jobs as jobs
from numba.core import event

import plainly


class Cost(NamedTuple):
    wall: float
    processor: float
    megabytes: float


class _Compiling(event.Listener):
    """Lifts the cap, or a kernel that only some tables need would never reach the cache."""

    happened = False

    def on_start(self, _: object) -> None:
        self.happened = True
        signal.setitimer(signal.ITIMER_PROF, 0)

    def on_end(self, _: object) -> None:
        pass


def _megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6


def _timed(work: Callable[[], object], cap: float) -> Cost:
    """At the cap, SIGPROF ends the process. The memory is the peak above what was held before."""
    ctypes.CDLL(None).malloc_trim(0)  # gives back what earlier cells freed
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    held, compiling = _megabytes("VmRSS"), _Compiling()
    with event.install_listener("numba:compile", compiling):
        signal.setitimer(signal.ITIMER_PROF, cap)
        wall, processor = time.perf_counter(), time.process_time()
        try:
            work()
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    cost = Cost(time.perf_counter() - wall, time.process_time() - processor, _megabytes("VmHWM") - held)
    return _timed(work, cap) if compiling.happened else cost


def _command(job: str) -> None:
    from plainly.cli.app import run

    with io.TextIOWrapper(io.BytesIO()) as out, redirect_stdout(out), redirect_stderr(io.StringIO()) as notes:
        status = run(jobs.arguments(job))
    if status and (job, status) != ("monitor", 1):
        raise RuntimeError(notes.getvalue().strip().rpartition("\n")[2])


@lru_cache(2)
def _inputs(folder: Path) -> jobs.Inputs:
    inputs = pickle.loads((folder / "inputs.pickle").read_bytes())
    inputs.model = plainly.parse(inputs.model_text)  # before the clock starts, as a peer's model is
    return inputs


def _work(job: str, way: str, folder: Path) -> Callable[[], object]:
    os.chdir(folder)
    if way == "cli":
        return partial(_command, job)
    return partial(jobs.function if way == "function" else jobs.estimator, job, _inputs(folder))


@cache
def _warm_up(job: str, way: str, folder: Path) -> None:
    _work(job, way, folder)()
    gc.freeze()  # or some cell would pay for a walk through every library


def measure(job: str, way: str, folder: Path, warm_up_folder: Path, cap: float) -> Cost | str:
    """The cost, or why there is none."""
    warnings.simplefilter("ignore", plainly.PlainlyWarning)
    try:
        _warm_up(job, way, warm_up_folder)
        return _timed(_work(job, way, folder), cap)
    except Exception as error:
        return f"failed: {error!r}"


def start_up(folder: Path) -> float:
    """The wall seconds of a whole `learn` command, in a process of its own."""
    command = [sys.executable, "-m", "plainly", *jobs.arguments("rules")]
    began = time.perf_counter()
    subprocess.run(command, cwd=folder, capture_output=True, check=True)
    return time.perf_counter() - began
