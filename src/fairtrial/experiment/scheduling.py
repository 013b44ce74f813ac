"""Getting all fits done: here while that is quick, and on all cores once it is not."""

import time
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.core.items import Fit
from fairtrial.core.judging import check_whole
from fairtrial.core.options import Progress
from fairtrial.core.record import Failure
from fairtrial.experiment.bench import Bench
from fairtrial.experiment.fitting import Job, carry_out
from fairtrial.experiment.rules import apply_rule
from fairtrial.experiment.workers import LocalWorkers, NotPortableError, WorkerDiedError, Workers, packed

_WORTH_WORKERS = 6.0
"""Seconds of work left. Workers need about two to start."""
_LARGE_TABLE = 50_000


@dataclass(frozen=True)
class Effort:
    jobs: int | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.jobs not in (None, -1):
            check_whole("--jobs", self.jobs, 1)


class Tally:
    """The fits so far. After a learner's first failure, its other jobs are dropped."""

    def __init__(self, jobs: Sequence[Job], effort: Effort) -> None:
        self.fits: dict[Job, Fit] = {}
        self.failures: dict[str, Failure] = {}
        self.waiting = deque(jobs)
        self._left, self._total, self._effort = Counter(job.learner for job in jobs), len(jobs), effort

    def next_job(self) -> Job | None:
        while self.waiting:
            job = self.waiting.popleft()
            if job.learner not in self.failures and job not in self.fits:
                return job
        return None

    def record(self, job: Job, outcome: Fit | Failure) -> None:
        if isinstance(outcome, Fit):
            self.fits[job] = outcome
            self._left[job.learner] = max(self._left[job.learner] - 1, 0)
        else:
            self.failures[job.learner] = min(
                self.failures.get(job.learner, outcome), outcome, key=lambda failure: failure.split
            )
            self._left[job.learner] = 0
        self.report()

    def report(self) -> None:
        if self._effort.progress:
            self._effort.progress(self._total - self._left.total(), self._total)


def carry_out_all(bench: Bench, jobs: Sequence[Job], effort: Effort) -> Tally:
    from joblib import cpu_count

    tally = Tally(jobs, effort)
    tally.report()
    for learner in bench.learners.values():
        if learner.rule is not None and (own := [job for job in jobs if job.learner == learner.name]):
            fits = apply_rule(bench, learner, own)
            outcomes: Sequence[Fit | Failure] = [fits] if isinstance(fits, Failure) else fits
            for job, outcome in zip(own, outcomes, strict=False):
                tally.record(job, outcome)

    chosen = effort.jobs not in (None, -1)
    count = min(effort.jobs if effort.jobs and chosen else cpu_count(), len(jobs))
    small = len(bench.dataset.target) * len(bench.dataset.features) < _LARGE_TABLE
    if count > 1 and not chosen and small:
        _work_here(bench, tally, until_worth_workers=True)
    if count > 1 and tally.waiting:
        try:
            _work_there(LocalWorkers(packed(bench), count), tally)
        except NotPortableError as error:
            if chosen:
                raise InputError(f"A learner or metric cannot be sent to workers: {error}. Pass --jobs 1.") from error
            tally.waiting = deque(jobs)
    _work_here(bench, tally, until_worth_workers=False)
    return tally


def _work_here(bench: Bench, tally: Tally, *, until_worth_workers: bool) -> None:
    start, done = time.perf_counter(), 0
    while job := tally.next_job():
        tally.record(job, carry_out(bench, job))
        spent, done = time.perf_counter() - start, done + 1
        if until_worth_workers and spent > 0.5 and spent / done * len(tally.waiting) > _WORTH_WORKERS:
            return


def _work_there(workers: Workers, tally: Tally) -> None:
    running: dict[Any, Job] = {}
    # When a worker dies, all jobs under way are lost with it. Each is tried again alone, to find the culprit.
    suspects: deque[Job] = deque()
    try:
        while True:
            alone = bool(suspects)
            if alone and not running:
                running[workers.submit(suspects[0])] = suspects[0]
            while not alone and len(running) < workers.capacity and (job := tally.next_job()):
                running[workers.submit(job)] = job
            if not running:
                return
            try:
                for ticket in workers.finished(running, None):
                    outcome = workers.outcome(ticket)
                    tally.record(running.pop(ticket), outcome)
            except WorkerDiedError:
                workers.reset()
                if alone:
                    cause = "its worker died twice, as when memory runs out. Try fewer --jobs"
                    tally.record(suspects[0], Failure(suspects[0].learner, suspects[0].number + 1, cause))
                else:
                    suspects.extend(running.values())
                running.clear()
            if alone:
                suspects.popleft()
    finally:
        workers.reset()
