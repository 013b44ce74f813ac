"""Getting all fits done: from the store, here while that is quick, and on all cores or a cluster once it is not."""

import contextlib
import dataclasses
import logging
import time
from collections import deque
from collections.abc import Sequence
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.core.options import Execution
from fairtrial.core.pace import Pace
from fairtrial.core.predictions import Fit
from fairtrial.core.record import Failure
from fairtrial.experiment.cache.fit_key import FitKeys
from fairtrial.experiment.execution.fit_context import too_slow
from fairtrial.experiment.execution.job_queue import JobQueue
from fairtrial.experiment.execution.local import LocalWorkers, WorkerDiedError, Workers, packed
from fairtrial.experiment.execution.worker_main import NotPortableError
from fairtrial.experiment.fit_one import Job, carry_out
from fairtrial.experiment.function_learners import apply_rule
from fairtrial.experiment.split_data import SplitData
from fairtrial.experiment.tuning.ridge_loo import leave_one_out_ridge
from fairtrial.store.fits import FitStore

_WORTH_WORKERS = 6.0
"""Seconds of work left. Workers need about two to start."""
_LARGE_TABLE = 50_000
_LONG_RUN = 300_000
"""Training rows over all jobs of tuned learners, from which a run is sure to take a while."""
_LAST_JOBS = 6
"""For each worker. These go longest first, so that no worker is left with a long one while the others idle."""
_GRACE = 10.0
"""Seconds past the timeout, for a worker to start and to stop the fit by itself."""


def carry_out_all(bench: SplitData, jobs: Sequence[Job], execution: Execution) -> JobQueue:
    sized = bench.measure_size
    # A stored fit has every resource, so that a further metric needs no new one.
    bench = dataclasses.replace(bench, timeout=execution.timeout, measure_size=sized or execution.out is not None)
    with contextlib.ExitStack() as stack:
        if execution.out is None:
            queue = JobQueue(jobs, execution, {}, None)
        else:
            store, key = stack.enter_context(contextlib.closing(FitStore(execution.out))), FitKeys(bench)
            found = {job: fit for job in jobs if (fit := store.get(key(job)))}
            if found:
                logging.getLogger("fairtrial").info(
                    "%d of %d fits are already in %s.", len(found), len(jobs), execution.out
                )
            queue = JobQueue(jobs, execution, found, lambda job, fit: store.put(key(job), fit))
        _at_once(bench, queue, shortcuts=not bench.timed)
        queue.waiting = deque(
            job for job in queue.waiting if job not in queue.fits and job.learner not in queue.failures
        )
        if (
            sum(len(job.split.pool) for job in queue.waiting if len(bench.learners[job.learner].candidates) > 1)
            > _LONG_RUN
        ):
            queue.warn_of_length()
        if queue.waiting:
            _distribute(bench, queue, execution, stack)
    return queue


def _at_once(bench: SplitData, queue: JobQueue, *, shortcuts: bool) -> None:
    """The learners whose jobs are all one computation."""
    for learner in bench.learners.values():
        if own := [job for job in queue.waiting if job.learner == learner.name]:
            fits = (
                apply_rule(bench, learner, own)
                if learner.rule
                else leave_one_out_ridge(bench, learner, own)
                if shortcuts
                else None
            )
            outcomes: Sequence[Fit | Failure] = [fits] if isinstance(fits, Failure) else fits or []
            for job, outcome in zip(own, outcomes, strict=False):
                queue.record(job, outcome)


def _distribute(bench: SplitData, queue: JobQueue, execution: Execution, stack: contextlib.ExitStack) -> None:
    from joblib import cpu_count

    jobs, count = list(queue.waiting), min(execution.jobs or cpu_count(), cpu_count(), len(queue.waiting))
    asked = bool(execution.scheduler or execution.timeout or (execution.jobs or 0) > 1)
    if not asked and count > 1 and len(bench.dataset.target) * len(bench.dataset.features) < _LARGE_TABLE:
        _work_here(bench, queue, until_worth_workers=True)
    try:
        if execution.scheduler is not None:
            from fairtrial.experiment.execution.dask import ClusterWorkers, connected

            client = stack.enter_context(connected(execution.scheduler))
            _work_there(ClusterWorkers(client, packed(bench, with_code=True)), queue, execution.timeout)
        elif queue.waiting and (count > 1 or asked):
            _work_there(LocalWorkers(packed(bench), count), queue, execution.timeout)
    except NotPortableError as error:
        if execution.scheduler or (execution.jobs or 0) > 1:
            raise InputError(
                f"A learner or metric cannot be sent to workers: {error}. Make it importable there, or pass --jobs 1."
            ) from error
        queue.waiting = deque(jobs)
    _work_here(bench, queue, until_worth_workers=False)


def _work_here(bench: SplitData, queue: JobQueue, *, until_worth_workers: bool) -> None:
    pace, done = Pace(), 0
    while job := queue.next_job():
        queue.record(job, carry_out(bench, job))
        done += 1
        if until_worth_workers and pace.spent > 0.5 and pace.seconds_left(done, len(queue.waiting)) > _WORTH_WORKERS:
            return


def _work_there(workers: Workers, queue: JobQueue, timeout: float | None) -> None:
    running: dict[Any, tuple[Job, float]] = {}
    # When a worker dies, all jobs under way are lost with it. Each is tried again alone, to find the culprit.
    suspects: deque[Job] = deque()
    try:
        while True:
            room = workers.capacity
            if len(queue.waiting) <= _LAST_JOBS * room:
                queue.longest_first()
            # A job in the queue keeps a worker busy while a result is stored, but would be timed while it waits.
            room = 1 if suspects else room + (timeout is None)
            while len(running) < room and (job := suspects[0] if suspects else queue.next_job()):
                running[workers.submit(job)] = job, time.monotonic()
            if not running:
                return
            try:
                for ticket in workers.finished(running, None if timeout is None else 1.0):
                    outcome = workers.outcome(ticket)
                    queue.record(running.pop(ticket)[0], outcome)
                    if suspects:
                        suspects.popleft()
            except WorkerDiedError:
                if suspects:
                    job = suspects.popleft()
                    queue.record(
                        job,
                        Failure(
                            job.learner,
                            job.number + 1,
                            "its worker died twice, as when memory runs out. Try fewer --jobs",
                        ),
                    )
                else:
                    suspects.extend(job for job, _ in running.values())
                workers.abandon(running)
                running.clear()
            if timeout and (
                late := [job for job, since in running.values() if time.monotonic() - since > timeout + _GRACE]
            ):
                queue.record(late[0], Failure(late[0].learner, late[0].number + 1, too_slow(timeout)))
                queue.waiting.extendleft([*suspects, *(job for job, _ in running.values())])
                workers.abandon(running)
                running.clear()
                suspects.clear()
    finally:
        workers.abandon(running)
        workers.close()
