"""The fits of an experiment so far, and what is left to do."""

import logging
import math
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.core.judging import check_whole
from fairtrial.core.options import Location, Progress, RunOptions
from fairtrial.core.predictions import Fit
from fairtrial.core.record import Failure
from fairtrial.experiment.fit_one import Job

_LONG = 60.0


@dataclass(frozen=True)
class Effort:
    """How the fits are carried out. None of it changes a result."""

    jobs: int | None = None
    progress: Progress | None = None
    timeout: float | None = None
    scheduler: Any = None
    out: Location | None = None

    @classmethod
    def of(cls, options: RunOptions) -> "Effort":
        jobs, timeout = options.get("jobs"), options.get("timeout")
        if jobs not in (None, -1):
            check_whole("--jobs", jobs, 1)
        if timeout is not None and not (isinstance(timeout, int | float) and 0 < timeout < 1e7):
            raise InputError(f"--timeout is {timeout!r}. Give the seconds that one learner may take on one split.")
        return cls(
            None if jobs == -1 else jobs, options.get("progress"), timeout, options.get("scheduler"), options.get("out")
        )


class Tally:
    """After a learner's first failure, its other jobs are dropped."""

    def __init__(
        self, jobs: Sequence[Job], effort: Effort, found: dict[Job, Fit], keep: Callable[[Job, Fit], None] | None
    ) -> None:
        self.fits, self.failures = found, dict[str, Failure]()
        self.waiting = deque(job for job in jobs if job not in found)
        self._left, self._total = Counter(job.learner for job in self.waiting), len(jobs)
        self._effort, self._keep = effort, keep
        self._seconds: dict[str, float] = {}
        self._start, self._at_start, self._warned = time.monotonic(), len(self.waiting), False
        self._report()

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
        self._report()
        spent, left = time.monotonic() - self._start, self._left.total()
        if spent > 8 and spent * left > _LONG * (self._at_start - left):
            self.warn_of_length()

    def warn_of_length(self) -> None:
        if not self._warned:
            self._warned = True
            fragile = "" if self._keep else " Without --out FOLDER it cannot be resumed if it is interrupted."
            logging.getLogger("fairtrial").info(
                "This run will take minutes or longer. Fewer splits (--plan 5) or fewer --learners would shorten it.%s",
                fragile,
            )

    def _report(self) -> None:
        if self._effort.progress:
            self._effort.progress(self._total - self._left.total(), self._total)
