"""Limits on runs with very many classes, where models and predictions hold a number for each row and class."""

from fairtrial.core.dataset import Dataset
from fairtrial.core.limits import check_limit
from fairtrial.experiment.job import Job
from fairtrial.experiment.learners.learner import Learner

_FEW_CLASSES = 100
"""Up to so many, the probabilities of a row are no larger than its features may be."""


def check_classes(dataset: Dataset) -> None:
    count = len(dataset.layout.class_names)
    place = f'{dataset.name}, with {count:,} classes in column "{dataset.facts["target"]}",'
    check_limit("classes", count, place, "Check --target, merge rare classes")


def check_probabilities(dataset: Dataset, rows: int) -> None:
    count = len(dataset.layout.class_names)
    if count > _FEW_CLASSES:
        place = f"{dataset.name}, with {count:,} classes for each of {rows:,} predictions,"
        check_limit("probabilities", count * rows, place, "Use fewer --learners, fewer repeats in --plan")


def predicted_rows(job: Job, learner: Learner) -> int:
    tested = len(job.split.test)
    if job.kind == "with-training":
        return tested + len(job.split.pool)
    if job.kind == "with-candidates" and learner.is_tuned:
        return tested * (1 + len(learner.candidates))
    return tested * max(len(job.steps), 1)
