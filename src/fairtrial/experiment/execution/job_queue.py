"""The fits of an experiment so far, and what is left to do."""

import logging
import math
from collections import Counter, deque
from collections.abc import Callable, Sequence

from fairtrial.core.edits import EditError
from fairtrial.core.notices import Failure
from fairtrial.core.options import Execution
from fairtrial.core.predictions import Fit
from fairtrial.core.progress import Pace
from fairtrial.experiment.fit_one import Spoilage
from fairtrial.experiment.job import Job

_LONG = 60.0


class JobQueue:
    """After a learner's first failure, its other jobs are dropped."""

    def __init__(self, jobs: Sequence[Job], execution: Execution) -> None:
        self.fits: dict[Job, Fit] = {}
        self.failures: dict[str, Failure] = {}
        self.waiting, self.total = deque(jobs), len(jobs)
        self._jobs, self._execution = jobs, execution
        self._keep: Callable[[Job, Fit], None] | None = None
        self._seconds: dict[str, float] = {}
        self._warned = False
        self._count_anew()

    def go_on_from(self, found: dict[Job, Fit], keep: Callable[[Job, Fit], None]) -> None:
        """`keep` is given each new fit."""
        self.fits |= found
        self.waiting, self._keep = deque(job for job in self.waiting if job not in found), keep
        self._count_anew()

    def start_again(self, learner: str) -> None:
        del self.failures[learner]
        self.fits = {job: fit for job, fit in self.fits.items() if job.learner != learner}
        self.waiting.extend(job for job in self._jobs if job.learner == learner)
        self._count_anew()

    def _count_anew(self) -> None:
        self._left = Counter(job.learner for job in self.waiting)
        self._pace, self._at_start = Pace(), len(self.waiting)

    def next_job(self) -> Job | None:
        while self.waiting:
            job = self.waiting.popleft()
            if job.learner not in self.failures and job not in self.fits:
                return job
        return None

    def longest_first(self) -> None:
        """By each learner's latest fit. One that has none yet may be the longest of all."""
        self.waiting = deque(sorted(self.waiting, key=lambda job: -self._seconds.get(job.learner, math.inf)))

    def record(self, job: Job, outcome: Fit | Failure) -> None:
        if isinstance(outcome, Spoilage):
            raise EditError(outcome.error)
        if isinstance(outcome, Fit):
            if self._keep:
                self._keep(job, outcome)
            self.fits[job] = outcome
            self._seconds[job.learner] = outcome.resources.get("fit-time", 0.0)
            self._left[job.learner] = max(self._left[job.learner] - 1, 0)
        else:
            self.failures[job.learner] = min(
                self.failures.get(job.learner, outcome), outcome, key=lambda failure: failure.split
            )
            self._left[job.learner] = 0
        self.report()
        left = self._left.total()
        if self._pace.spent > 8 and self._pace.seconds_left(self._at_start - left, left) > _LONG:
            self.warn_of_length()

    def warn_of_length(self) -> None:
        if not self._warned:
            self._warned = True
            fragile = "" if self._execution.out else " Without --out FOLDER it cannot be resumed if it is interrupted."
            logging.getLogger("fairtrial").info(
                "This run will take minutes or longer. Fewer splits (--plan 5) or fewer --learners would shorten it.%s",
                fragile,
            )

    def report(self) -> None:
        if self._execution.progress:
            self._execution.progress(self.total - self._left.total(), self.total)
