"""Going on from the fits in a result folder, as far as they can be vouched for."""

import dataclasses
import logging
from collections.abc import Callable

from fairtrial.core.options import Execution
from fairtrial.experiment.cache.fit_key import FitKeys
from fairtrial.experiment.cache.spot_check import Finding, SpotCheck
from fairtrial.experiment.execution.job_queue import JobQueue
from fairtrial.experiment.job import Job
from fairtrial.experiment.learners.learner import Learner
from fairtrial.experiment.split_data import SplitData
from fairtrial.store.fits import FitStore

WorkOff = Callable[[SplitData, JobQueue, Execution], None]
"""Carries out the jobs of a queue. A check is fitted as any other job is, on workers and under the timeout."""


def resume(split_data: SplitData, queue: JobQueue, execution: Execution, store: FitStore, work_off: WorkOff) -> None:
    """The queue gets the fits that the store has, and adds each new one to it."""
    for name, job in {job.learner: job for job in reversed(queue.waiting)}.items():
        split_data.learners[name] = _in_stored_form(split_data, job, store)
    log, keys = logging.getLogger("fairtrial"), FitKeys(split_data)
    wanted = {keys(job): job for job in queue.waiting}
    found = {wanted[key]: fit for key in store.oldest_first(wanted) if (fit := store.get(key))}
    checks = {
        name: SpotCheck.of({job: fit for job, fit in found.items() if job.learner == name})
        for name in dict.fromkeys(job.learner for job in found if job.learner not in keys.vouched)
    }
    findings = _findings(split_data, checks, execution, work_off)
    for name in checks:
        if findings.get(name) == "alike":
            log.warning("%s answers at random. New fits are like its stored ones, so those are used.", name)
        elif findings.get(name) == "changed":
            log.warning("%s no longer gives what is stored in %s, and is fitted anew.", name, execution.out)
            store.forget([keys(job) for job in found if job.learner == name])
        if findings.get(name) not in ("same", "alike"):
            found = {job: fit for job, fit in found.items() if job.learner != name}
    if found:
        log.info("%d of %d fits are already in %s.", len(queue.fits) + len(found), queue.total, execution.out)
    queue.go_on_from(found, lambda job, fit: store.put(keys(job), fit))


def _in_stored_form(split_data: SplitData, job: Job, store: FitStore) -> Learner:
    """An earlier run has found out which form of its columns a learner takes."""
    forms = [split_data.learners[job.learner]]
    while forms[-1].further_inputs:
        forms.append(forms[-1].in_next_form())
    for learner in reversed(forms[1:]):
        if store.get(FitKeys(dataclasses.replace(split_data, learners={job.learner: learner}))(job)):
            return learner
    return forms[0]


def _findings(
    split_data: SplitData, checks: dict[str, SpotCheck], execution: Execution, work_off: WorkOff
) -> dict[str, Finding]:
    """A learner that fails now has none."""
    findings, open_checks = {}, dict(checks)
    while open_checks:
        jobs = [job for check in open_checks.values() for job in check.stored]
        queue = JobQueue(jobs, dataclasses.replace(execution, progress=None))
        work_off(split_data, queue, execution)
        for name, check in open_checks.items():
            if name not in queue.failures and (finding := check.finding(queue.fits)):
                findings[name] = finding
        open_checks = {name: check for name, check in open_checks.items() if name not in {*findings, *queue.failures}}
    return findings
