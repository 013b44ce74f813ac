"""A table and a plan to a dataset with its splits. `run` and `split` share this, so they give the same folds."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from fairtrial.analysis.significance import StatisticalTest, Variance
from fairtrial.core.dataset import Dataset
from fairtrial.core.errors import InputError
from fairtrial.core.options import TableOptions
from fairtrial.core.plan import Schedule, plan_argument
from fairtrial.inputs.dataset.load import load_dataset
from fairtrial.inputs.given_splits import given_schedule, is_given
from fairtrial.splits.splitter import splitter_for


def loaded(source: Any, table: TableOptions, plan: Any, extras: Mapping[str, Any] | None = None) -> Dataset:
    return load_dataset(source, table, extras, plan_argument(plan, "column"))


def scheduled(
    dataset: Dataset, source: Any, plan: Any, seed: int, test: StatisticalTest | None = None
) -> tuple[Dataset, Schedule]:
    """The dataset gains the order in time that given splits show, so that tuning follows it too."""
    layout, halves = dataset.layout, test is not None and test.variance is Variance.HALVES
    if dataset.has_named_parts:
        plan = None
    if not is_given(plan):
        if plan is None and test and test.plan and layout.test is None:
            plan = str(test.plan)
        return dataset, splitter_for(plan, halves=halves)(layout, seed, dataset.name)
    if test and halves:
        raise InputError(f"--test {test.name} makes its own splits, and --plan gives yours. Leave one out.")
    schedule = given_schedule(plan, dataset, source, seed)
    if schedule.found_order is None:
        return dataset, schedule
    if dataset.extras:
        raise InputError("These splits run in time, and the extra rows have no place in it. Add --time COLUMN.")
    return dataclasses.replace(dataset, layout=schedule.found_order), schedule
