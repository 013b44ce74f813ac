"""Getting all fits done: from the store, here while that is quick, and on all cores or a cluster once it is not."""

import contextlib
import dataclasses
import time
from collections import deque
from collections.abc import Sequence
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.core.notices import Failure
from fairtrial.core.options import Execution
from fairtrial.core.predictions import Fit
from fairtrial.core.progress import Pace
from fairtrial.experiment.execution.job_queue import JobQueue
from fairtrial.experiment.execution.resuming import resume
from fairtrial.experiment.execution.worker_main import NotPortableError
from fairtrial.experiment.execution.workers import GRACE, LocalWorkers, WorkerDiedError, Workers, packed
from fairtrial.experiment.fit_context import named_in_a_crash, too_slow
from fairtrial.experiment.fit_one import Rejection, apply_rule, carry_out
from fairtrial.experiment.job import Job
from fairtrial.experiment.learners.learner import Learner
from fairtrial.experiment.split_data import SplitData
from fairtrial.experiment.tuning.ridge_loo import leave_one_out_ridge
from fairtrial.store.fits import FitStore

_WORTH_WORKERS = 6.0
"""Seconds of work left. Workers need about two to start."""
_LARGE_TABLE = 50_000
_LONG_RUN = 1_500_000
"""Training rows over all jobs of tuned learners, from which a run is sure to take a while."""
_LAST_JOBS = 6
"""For each worker. These go longest first, so that no worker is left with a long one while the others idle."""


def carry_out_all(split_data: SplitData, jobs: Sequence[Job], execution: Execution) -> JobQueue:
    """Do all jobs, and return the queue with their fits and failures.

    A learner that rejects its columns is given them in its next form, which then stands in `split_data.learners`.
    """
    # A stored fit has every resource, so that a further metric needs no new one.
    stored = execution.out is not None
    measure_size = split_data.measure_size or stored
    split_data = dataclasses.replace(split_data, timeout=execution.timeout, measure_size=measure_size, stored=stored)
    with contextlib.ExitStack() as stack:
        store = None if execution.out is None else stack.enter_context(contextlib.closing(FitStore(execution.out)))
        queue, first_failures = JobQueue(jobs, execution), dict[str, Failure]()
        while queue.waiting:
            if store is not None:
                resume(split_data, queue, execution, store, _work_off)
            queue.report()
            _work_off(split_data, queue, execution)
            for name, failure in list(queue.failures.items()):
                if _has_further_form(split_data, name, failure):
                    first_failures.setdefault(name, failure)
                    split_data.learners[name] = split_data.learners[name].in_next_form()
                    queue.start_again(name)
    for name, last in queue.failures.items():
        queue.failures[name] = _told_together(first_failures.get(name, last), last, split_data.learners[name])
    return queue


def _told_together(first: Failure, last: Failure, learner: Learner) -> Failure:
    error = last.error
    if first.error != error:
        form = "prepared columns" if learner.input.is_prepared else "its columns as they are"
        error = f"{first.error.rstrip('.')}. Given {form}, it failed too: {error}"
    return Failure(last.learner, last.split, error)


def _has_further_form(split_data: SplitData, name: str, failure: Failure) -> bool:
    return isinstance(failure, Rejection) and bool(split_data.learners[name].further_inputs)


def _work_off(split_data: SplitData, queue: JobQueue, execution: Execution) -> None:
    _at_once(split_data, queue)
    queue.waiting = deque(job for job in queue.waiting if job not in queue.fits and job.learner not in queue.failures)
    tuned_rows = sum(len(job.split.pool) for job in queue.waiting if split_data.learners[job.learner].is_tuned)
    if tuned_rows > _LONG_RUN:
        queue.warn_of_length()
    if queue.waiting:
        with contextlib.ExitStack() as stack:
            _distribute(split_data, queue, execution, stack)


def _at_once(split_data: SplitData, queue: JobQueue) -> None:
    """Do the jobs of plain functions and of leave-one-out ridge, for which all splits are one computation."""
    for learner in split_data.learners.values():
        jobs = [job for job in queue.waiting if job.learner == learner.name]
        if not jobs:
            continue
        fits: list[Fit] | Failure | None = None
        if learner.rule:
            fits = named_in_a_crash(learner.name, apply_rule, split_data, learner, jobs)
        elif not split_data.timed:
            fits = leave_one_out_ridge(split_data, learner, jobs)
        if isinstance(fits, Failure):
            queue.record(jobs[0], fits)
        elif fits is not None:
            for job, fit in zip(jobs, fits, strict=True):
                queue.record(job, fit)


def _distribute(split_data: SplitData, queue: JobQueue, execution: Execution, stack: contextlib.ExitStack) -> None:
    from joblib import cpu_count

    jobs = list(queue.waiting)
    count = min(execution.jobs or cpu_count(), cpu_count(), len(queue.waiting))
    asked = bool(execution.scheduler or execution.timeout or (execution.jobs or 0) > 1)
    if not asked and count > 1 and len(split_data.dataset.target) * len(split_data.dataset.features) < _LARGE_TABLE:
        _work_here(split_data, queue, until_worth_workers=True)
    try:
        if execution.scheduler is not None:
            from fairtrial.experiment.execution.dask import ClusterWorkers, connected

            client = stack.enter_context(connected(execution.scheduler))
            # There each worker keeps the time, since only it knows when a fit starts.
            _work_there(ClusterWorkers(client, packed(split_data, with_code=True), execution.timeout), queue, None)
        elif queue.waiting and (count > 1 or asked):
            _work_there(LocalWorkers(packed(split_data), count), queue, execution.timeout)
    except NotPortableError as error:
        if execution.scheduler or (execution.jobs or 0) > 1:
            raise InputError(
                f"A learner or metric cannot be sent to workers: {error}. Make it importable there, or pass --jobs 1."
            ) from error
        queue.waiting = deque(jobs)
    _work_here(split_data, queue, until_worth_workers=False)


def _work_here(split_data: SplitData, queue: JobQueue, *, until_worth_workers: bool) -> None:
    pace, done = Pace(), 0
    while job := queue.next_job():
        queue.record(job, named_in_a_crash(job.learner, carry_out, split_data, job))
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
            if suspects:
                room = 1
            elif timeout is None:
                # A job in the queue keeps a worker busy while a result is stored, but would be timed while it waits.
                room += 1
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
                    cause = "its worker died twice, as when compiled code crashes or memory runs out. Try fewer --jobs"
                    queue.record(job, Failure(job.learner, job.number + 1, cause))
                else:
                    suspects.extend(job for job, _ in running.values())
                workers.abandon(running)
                running.clear()
            if not timeout:
                continue
            if late := [job for job, since in running.values() if time.monotonic() - since > timeout + GRACE]:
                queue.record(late[0], Failure(late[0].learner, late[0].number + 1, too_slow(timeout)))
                queue.waiting.extendleft([*suspects, *(job for job, _ in running.values())])
                workers.abandon(running)
                running.clear()
                suspects.clear()
    finally:
        workers.abandon(running)
        workers.close()
