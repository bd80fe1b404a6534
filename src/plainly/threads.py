"""Runs jobs side by side: on threads, since the kernels release the GIL, or on the user's Dask cluster."""

import os
import sys
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import copy_context
from functools import cache
from queue import Empty, SimpleQueue
from threading import Lock, Thread
from typing import Any, TypeVar

Job = TypeVar("Job")
Done = TypeVar("Done")
Progress = Callable[[int, int], None]

# A wait is not woken by a signal on Windows, nor elsewhere by one that another thread receives.
_SECONDS_BETWEEN_LOOKS = 0.1


def run_all(
    work: Callable[[Job], Done],
    jobs: Sequence[Job],
    threads: int | None = None,
    progress: Progress | None = None,
) -> list[Done]:
    """The results in the jobs' order. Jobs see the caller's context variables.

    `progress(done, total)` is called on the caller's thread.
    """
    waiting = deque(enumerate(jobs))
    results: dict[int, Done] = {}
    finished: SimpleQueue[BaseException | None] = SimpleQueue()

    def serve() -> None:
        while True:
            try:
                position, job = waiting.popleft()
            except IndexError:
                return
            try:
                results[position] = work(job)
                finished.put(None)
            except BaseException as error:
                waiting.clear()
                finished.put(error)

    try:
        # Daemons, unlike an executor's threads, do not hold up the exit after Ctrl-C.
        for _ in range(min(len(jobs), threads or cores())):
            Thread(target=copy_context().run, args=[serve], daemon=True).start()
        for done in range(len(jobs) + 1):
            if done and (error := _next(finished)) is not None:
                raise error
            if progress:
                progress(done, len(jobs))
    finally:
        waiting.clear()
    return [results[position] for position in range(len(jobs))]


def run_both(one: Callable[[], Job], other: Callable[[], Done]) -> tuple[Job, Done]:
    works: list[Callable[[], Any]] = [one, other]
    first, second = run_all(lambda work: work(), works)
    return first, second


def _next(queue: SimpleQueue[Done]) -> Done:
    while True:
        with suppress(Empty):
            return queue.get(timeout=_SECONDS_BETWEEN_LOOKS)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _thread_pools() -> Any:
    """Finding them takes milliseconds. Only NumPy's is used here, and it is loaded before any product."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class _OneBlasThread:
    """On small products BLAS's own threads mostly wait for each other, and fight with ours.

    The limit is the whole process's, so it is lifted only when the last of its users leaves.
    """

    def __init__(self) -> None:
        self._lock, self._users = Lock(), 0
        self._limit: Any = None

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit = _thread_pools().limit(limits=1, user_api="blas")
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.restore_original_limits()


ONE_BLAS_THREAD = _OneBlasThread()


def cluster_threads() -> int:
    """How many jobs the active Dask back end runs at once, or 0 if there is none."""
    if "joblib" not in sys.modules or "distributed" not in sys.modules:
        return 0
    from joblib.parallel import get_active_backend

    backend = get_active_backend()[0]
    return max(1, backend.effective_n_jobs(-1)) if type(backend).__name__ == "DaskDistributedBackend" else 0


def on_cluster(work: Callable[[int], Done], folds: Sequence[int], seconds: float | None = None) -> list[Done]:
    """The results in order. Raises TimeoutError after waiting `seconds` for one."""
    import multiprocessing

    from joblib import Parallel, delayed

    try:
        return list(Parallel(n_jobs=-1, batch_size=1, timeout=seconds)(delayed(work)(fold) for fold in folds))
    except multiprocessing.TimeoutError:
        raise TimeoutError from None
