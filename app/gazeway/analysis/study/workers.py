"""Runs a job for each session or stimulus, on all cores, with the results in order."""

import gc
import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, wait
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any, Self, TypeVar

# Unlike multiprocessing, this does not run the caller's script again in each worker, and can stop mid-job.
from loky import ProcessPoolExecutor, cpu_count, process_executor  # type: ignore[import-untyped]

from gazeway.catalog.threads import one_thread
from gazeway.core.errors import GazewayError
from gazeway.core.processes import collect_garbage_seldom, give_way

if TYPE_CHECKING:
    # A worker imports this module before it has been told to collect garbage seldom.
    from gazeway.analysis.cache.slots import Slot

Result = TypeVar("Result")
Job = tuple[Path, Callable[[], Result]]

_MOST_WORKERS = 32
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# loky would switch faulthandler on, which fails in a program with no console, as on Windows.
_NO_CONSOLE = {"PYTHONFAULTHANDLER": ""}


@dataclass(frozen=True)
class Fault:
    """A file that could not be used."""

    path: Path
    message: str


class CancelledError(GazewayError):
    def __init__(self) -> None:
        super().__init__("The analysis was cancelled.")


class Workers:
    """Runs jobs in processes, by default one for each core. With a count of 1, they run in this one."""

    def __init__(self, count: int | None, most_jobs: int, cancel: Event | None = None) -> None:
        if count is not None and count < 1:
            raise GazewayError(f"{count} workers cannot analyse a study. Give 1 or more.")
        self.count = min(count or cpu_count(only_physical_cores=False), most_jobs, _MOST_WORKERS)
        self._cancel = cancel or Event()
        self._pool: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def check(self) -> None:
        if self._cancel.is_set():
            raise CancelledError

    def run(self, jobs: Sequence[Job[Result]], slots: Sequence["Slot"] = ()) -> Iterator[Result | Fault]:
        """Give the jobs' results in order. A job whose slot is filled only reads it, and runs here."""
        filled = [slot.is_filled for slot in slots] or [False] * len(jobs)
        others = self._run([job for job, is_filled in zip(jobs, filled, strict=True) if not is_filled])
        for job, is_filled in zip(jobs, filled, strict=True):
            self.check()
            yield _attempt(job) if is_filled else next(others)

    def _run(self, jobs: Sequence[Job[Result]]) -> Iterator[Result | Fault]:
        """Workers keep only a little ahead of the reader, so that results do not pile up."""
        running: deque[Future[Result | Fault]] = deque()
        for index, job in enumerate(jobs):
            if self.count <= 1:
                yield _attempt(job)
                continue
            try:
                running.extend(map(self._submit, jobs[index + len(running) : index + 2 * self.count]))
                yield self._result(running.popleft())
            except BrokenExecutor:
                running.clear()
                yield self._alone(job)

    def _alone(self, job: Job[Result]) -> Result | Fault:
        """A worker died, on this job or on another."""
        self._stop()
        try:
            return self._result(self._submit(job))
        except BrokenExecutor:
            self._stop()
            return Fault(job[0], "Its analysis crashed or ran out of memory. Try it with fewer workers.")

    def _submit(self, job: Job[Result]) -> "Future[Result | Fault]":
        self._pool = self._pool or ProcessPoolExecutor(
            self.count, initializer=_keep_worker, env=_ONE_THREAD | _NO_CONSOLE
        )
        future: Future[Result | Fault] = self._pool.submit(_attempt_in_worker, job)
        return future

    def _result(self, future: "Future[Result]") -> Result:
        while not wait([future], 0.1).done:
            self.check()
        return future.result()

    def _stop(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)
        self._pool = None


def _keep_worker() -> None:
    """loky would take the prepared maps for a leak, and collect all garbage or start the worker again."""
    process_executor._MEMORY_LEAK_CHECK_DELAY = math.inf
    collect_garbage_seldom()
    give_way()


def _attempt_in_worker(job: Job[Result]) -> Result | Fault:
    gc.collect(1)  # the last job's session, whose few objects hold much memory
    return _attempt(job)


def _attempt(job: Job[Result]) -> Result | Fault:
    path, work = job
    try:
        with one_thread():
            return work()
    except GazewayError as error:
        return Fault(path, str(error))
    except Exception as error:  # whatever is wrong with one file, the others' results are wanted
        return Fault(path, f"Gazeway failed on it ({type(error).__name__}: {error}). Please report this.")
