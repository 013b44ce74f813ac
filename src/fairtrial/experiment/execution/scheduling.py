"""Getting all fits done: from the store, here while that is quick, and on all cores or a cluster once it is not."""

import contextlib
import dataclasses
import logging
import time
from collections import deque
from collections.abc import Sequence
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.core.predictions import Fit
from fairtrial.core.record import Failure
from fairtrial.experiment.cache.fit_key import FitKeys
from fairtrial.experiment.execution.fit_context import too_slow
from fairtrial.experiment.execution.job_queue import Effort, Tally
from fairtrial.experiment.execution.local import LocalWorkers, WorkerDiedError, Workers, packed
from fairtrial.experiment.execution.worker_main import NotPortableError
from fairtrial.experiment.fit_one import Job, carry_out
from fairtrial.experiment.function_learners import apply_rule
from fairtrial.experiment.split_data import Bench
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


def carry_out_all(bench: Bench, jobs: Sequence[Job], effort: Effort) -> Tally:
    sized = bench.measure_size
    # A stored fit has every resource, so that a further metric needs no new one.
    bench = dataclasses.replace(bench, timeout=effort.timeout, measure_size=sized or effort.out is not None)
    with contextlib.ExitStack() as stack:
        if effort.out is None:
            tally = Tally(jobs, effort, {}, None)
        else:
            store, key = stack.enter_context(contextlib.closing(FitStore(effort.out))), FitKeys(bench)
            found = {job: fit for job in jobs if (fit := store.get(key(job)))}
            if found:
                logging.getLogger("fairtrial").info(
                    "%d of %d fits are already in %s.", len(found), len(jobs), effort.out
                )
            tally = Tally(jobs, effort, found, lambda job, fit: store.put(key(job), fit))
        _at_once(bench, tally, shortcuts=not bench.timed)
        tally.waiting = deque(
            job for job in tally.waiting if job not in tally.fits and job.learner not in tally.failures
        )
        if (
            sum(len(job.split.pool) for job in tally.waiting if len(bench.learners[job.learner].candidates) > 1)
            > _LONG_RUN
        ):
            tally.warn_of_length()
        if tally.waiting:
            _distribute(bench, tally, effort, stack)
    return tally


def _at_once(bench: Bench, tally: Tally, *, shortcuts: bool) -> None:
    """The learners whose jobs are all one computation."""
    for learner in bench.learners.values():
        if own := [job for job in tally.waiting if job.learner == learner.name]:
            fits = (
                apply_rule(bench, learner, own)
                if learner.rule
                else leave_one_out_ridge(bench, learner, own)
                if shortcuts
                else None
            )
            outcomes: Sequence[Fit | Failure] = [fits] if isinstance(fits, Failure) else fits or []
            for job, outcome in zip(own, outcomes, strict=False):
                tally.record(job, outcome)


def _distribute(bench: Bench, tally: Tally, effort: Effort, stack: contextlib.ExitStack) -> None:
    from joblib import cpu_count

    jobs, count = list(tally.waiting), min(effort.jobs or cpu_count(), cpu_count(), len(tally.waiting))
    asked = bool(effort.scheduler or effort.timeout or (effort.jobs or 0) > 1)
    if not asked and count > 1 and len(bench.dataset.target) * len(bench.dataset.features) < _LARGE_TABLE:
        _work_here(bench, tally, until_worth_workers=True)
    try:
        if effort.scheduler is not None:
            from fairtrial.experiment.execution.dask import ClusterWorkers, connected

            client = stack.enter_context(connected(effort.scheduler))
            _work_there(ClusterWorkers(client, packed(bench, with_code=True)), tally, effort.timeout)
        elif tally.waiting and (count > 1 or asked):
            _work_there(LocalWorkers(packed(bench), count), tally, effort.timeout)
    except NotPortableError as error:
        if effort.scheduler or (effort.jobs or 0) > 1:
            raise InputError(
                f"A learner or metric cannot be sent to workers: {error}. Make it importable there, or pass --jobs 1."
            ) from error
        tally.waiting = deque(jobs)
    _work_here(bench, tally, until_worth_workers=False)


def _work_here(bench: Bench, tally: Tally, *, until_worth_workers: bool) -> None:
    start, done = time.perf_counter(), 0
    while job := tally.next_job():
        tally.record(job, carry_out(bench, job))
        spent, done = time.perf_counter() - start, done + 1
        if until_worth_workers and spent > 0.5 and spent / done * len(tally.waiting) > _WORTH_WORKERS:
            return


def _work_there(workers: Workers, tally: Tally, timeout: float | None) -> None:
    running: dict[Any, tuple[Job, float]] = {}
    # When a worker dies, all jobs under way are lost with it. Each is tried again alone, to find the culprit.
    suspects: deque[Job] = deque()
    try:
        while True:
            room = workers.capacity
            if len(tally.waiting) <= _LAST_JOBS * room:
                tally.longest_first()
            # A job in the queue keeps a worker busy while a result is stored, but would be timed while it waits.
            room = 1 if suspects else room + (timeout is None)
            while len(running) < room and (job := suspects[0] if suspects else tally.next_job()):
                running[workers.submit(job)] = job, time.monotonic()
            if not running:
                return
            try:
                for ticket in workers.finished(running, None if timeout is None else 1.0):
                    outcome = workers.outcome(ticket)
                    tally.record(running.pop(ticket)[0], outcome)
                    if suspects:
                        suspects.popleft()
            except WorkerDiedError:
                if suspects:
                    job = suspects.popleft()
                    tally.record(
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
                tally.record(late[0], Failure(late[0].learner, late[0].number + 1, too_slow(timeout)))
                tally.waiting.extendleft([*suspects, *(job for job, _ in running.values())])
                workers.abandon(running)
                running.clear()
                suspects.clear()
    finally:
        workers.abandon(running)
        workers.close()
