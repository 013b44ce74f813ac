"""What the scheduler asks of any pool of workers, and the pool of processes on this machine.

Each worker is sent the data once, and after that only row positions.
"""

import dataclasses
import os
import sys
import time
from collections.abc import Collection
from concurrent import futures
from typing import Any, Protocol

from fairtrial.core.notices import Failure
from fairtrial.core.predictions import Fit
from fairtrial.core.wording import described
from fairtrial.experiment.execution.worker_main import NotPortableError, Payload, start, unpack, work
from fairtrial.experiment.fingerprint import fingerprint
from fairtrial.experiment.job import Job
from fairtrial.experiment.split_data import SplitData

GRACE = 10.0
"""Seconds past the timeout, for a worker to start and to stop the fit by itself."""
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class WorkerDiedError(Exception):
    """A worker ended without an answer, as when it runs out of memory."""


def packed(split_data: SplitData, *, with_code: bool = False) -> bytes:
    """Pickle what a worker needs. `with_code` sends the user's own modules along, for workers on other machines."""
    import cloudpickle

    # Plain functions are applied in this process, and may hold what cannot travel, such as a connection.
    fitted = {name: learner for name, learner in split_data.learners.items() if learner.rule is None}
    names = fingerprint([fitted, split_data.objectives]).user_modules if with_code else frozenset[str]()
    modules = [
        sys.modules[name]
        for name in names - {"__main__", *cloudpickle.list_registry_pickle_by_value()}
        if name in sys.modules
    ]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(dataclasses.replace(split_data, learners=fitted)))
    except Exception as error:
        raise NotPortableError(described(error)) from error
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


class Workers(Protocol):
    @property
    def capacity(self) -> int:
        """How many jobs can be under way at once."""

    def submit(self, job: Job) -> Any: ...

    def finished(self, tickets: Collection[Any], seconds: float | None) -> Collection[Any]:
        """Wait for at least one of the tickets, or for so long."""

    def outcome(self, ticket: Any) -> Fit | Failure: ...

    def abandon(self, tickets: Collection[Any]) -> None:
        """Give up all jobs under way."""

    def close(self) -> None: ...


class LocalWorkers:
    def __init__(self, packed_data: bytes, count: int) -> None:
        self.capacity = count
        self._payload = Payload(packed_data)
        self._pool: Any = None
        self._latest: futures.Future[Any] | None = None

    def submit(self, job: Job) -> "futures.Future[Fit | Failure]":
        return self._submit(work, job)

    def warm_up(self) -> None:
        """Wait until a worker has started and unpacked the data."""
        self.outcome(self._submit(unpack))

    def _submit(self, *call: Any) -> "futures.Future[Any]":
        from joblib.externals.loky import ProcessPoolExecutor

        if self._pool is None:
            self._pool = ProcessPoolExecutor(
                self.capacity, initializer=start, initargs=(self._payload, os.getpid()), env=_ONE_THREAD
            )
        try:
            ticket: futures.Future[Any] = self._pool.submit(*call)
        except futures.BrokenExecutor as error:
            ticket = futures.Future()
            ticket.set_exception(error)
        self._latest = ticket
        return ticket

    def finished(self, tickets: Collection[Any], seconds: float | None) -> Collection[Any]:
        return futures.wait(tickets, seconds, futures.FIRST_COMPLETED).done

    def outcome(self, ticket: "futures.Future[Fit | Failure]") -> Fit | Failure:
        try:
            return ticket.result()
        except futures.BrokenExecutor as error:
            raise WorkerDiedError from error

    def abandon(self, tickets: Collection[Any]) -> None:
        self.close()

    def close(self) -> None:
        if self._pool is not None:
            # loky prints a traceback if it is shut down with a job that it has not yet handed on.
            deadline = time.monotonic() + 1
            while self._latest and not (self._latest.running() or self._latest.done()) and time.monotonic() < deadline:
                time.sleep(0.005)
            self._pool.shutdown(wait=True, kill_workers=True)
            self._pool = None
