"""The same fits on a Dask cluster. Each worker is sent the data once; only the client stores results."""

import contextlib
import logging
import multiprocessing
import threading
import time
import uuid
from collections.abc import Collection, Iterator
from concurrent.futures import CancelledError
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.core.notices import Failure
from fairtrial.core.predictions import Fit
from fairtrial.core.wording import described
from fairtrial.experiment.execution.worker_main import Payload
from fairtrial.experiment.execution.workers import GRACE, LocalWorkers, WorkerDiedError
from fairtrial.experiment.fit_context import too_slow
from fairtrial.experiment.job import Job

try:
    import distributed
except ImportError:
    raise InputError("--scheduler needs Dask. Install fairtrial with its extra: pip install '.[dask]'") from None

_CONNECT_SECONDS = 5
# A fit sets the process's random state and thread limits, so a worker's threads take turns.
_ONE_AT_A_TIME = threading.Lock()


@contextlib.contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """A client of the user's own is left open."""
    if isinstance(scheduler, distributed.Client):
        yield scheduler
        return
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"--scheduler {scheduler} cannot be reached ({described(error)}). "
            "Start it with `dask scheduler`, and check the address."
        ) from None
    try:
        yield client
    finally:
        client.close(timeout=_CONNECT_SECONDS)


class _Plugin(Payload, distributed.WorkerPlugin):  # type: ignore[misc]
    """As a plugin it also reaches workers that join later, and outlives those that die."""


class _TimedPlugin(distributed.WorkerPlugin):  # type: ignore[misc]
    """Fits in a child process. Nothing can stop a thread of Dask's, so a slow fit there would hold up all others."""

    def __init__(self, packed_data: bytes, timeout: float) -> None:
        self._child, self._timeout = LocalWorkers(packed_data, 1), timeout

    def carry_out(self, job: Job) -> Fit | Failure:
        # Dask's nanny starts a worker as a daemon, which may have no children. Ours ends with its parent.
        multiprocessing.current_process().daemon = False
        try:
            self._child.warm_up()
            ticket = self._child.submit(job)
            if self._child.finished([ticket], self._timeout + GRACE):
                return self._child.outcome(ticket)
        except WorkerDiedError:
            self._child.close()
            raise
        self._child.close()
        return Failure(job.learner, job.number + 1, too_slow(self._timeout))

    def teardown(self, worker: Any) -> None:
        self._child.close()


def _work(name: str, job: Job) -> Fit | Failure:
    with _ONE_AT_A_TIME:
        plugin: _Plugin | _TimedPlugin = distributed.get_worker().plugins[name]
        return plugin.carry_out(job)


class ClusterWorkers:
    def __init__(self, client: Any, packed_data: bytes, timeout: float | None) -> None:
        self._client = client
        self._name = f"fairtrial-{uuid.uuid4().hex}"
        plugin = _Plugin(packed_data) if timeout is None else _TimedPlugin(packed_data, timeout)
        with self._reaching():
            client.register_plugin(plugin, name=self._name)
            if not client.nthreads():
                logging.getLogger("fairtrial").info("The scheduler has no worker yet. Waiting for one.")
                client.wait_for_workers(1)

    @property
    def capacity(self) -> int:
        with self._reaching():
            return max(1, len(self._client.nthreads()))

    def submit(self, job: Job) -> Any:
        with self._reaching():
            return self._client.submit(_work, self._name, job, pure=False)

    def finished(self, tickets: Collection[Any], seconds: float | None) -> Collection[Any]:
        # Dask's own wait needs a global client. Waking now and then also puts workers that have just joined to use.
        until = time.monotonic() + min(seconds or 5, 5)
        while time.monotonic() < until and not any(ticket.done() for ticket in tickets):
            time.sleep(0.01)
        return [ticket for ticket in tickets if ticket.done()]

    def outcome(self, ticket: Any) -> Fit | Failure:
        with self._reaching():
            try:
                found: Fit | Failure = ticket.result()
            except distributed.KilledWorker as error:
                raise WorkerDiedError from error
        return found

    def abandon(self, tickets: Collection[Any]) -> None:
        with contextlib.suppress(InputError), self._reaching():
            self._client.cancel(list(tickets))

    def close(self) -> None:
        with contextlib.suppress(InputError), self._reaching():
            self._client.unregister_worker_plugin(self._name)

    @contextlib.contextmanager
    def _reaching(self) -> Iterator[None]:
        lost = "The Dask scheduler is no longer there. Start it again; with --out, the same command goes on from here."
        if self._client.status != "running":
            raise InputError(lost)
        try:
            yield
        except ModuleNotFoundError as error:
            raise InputError(
                f"The cluster lacks a module: {error}. Install fairtrial on the scheduler and all workers."
            ) from error
        except (OSError, CancelledError) as error:
            raise InputError(lost) from error
