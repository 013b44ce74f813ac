"""What a result says of its splits and learners."""

import math

import numpy as np

from fairtrial.core.held_out import HeldOut
from fairtrial.core.results.facts import PlanFacts
from fairtrial.experiment.split_data import SplitData
from fairtrial.splits.outer_inner import INNER_FOLDS, unit_count


def plan_facts(held_out: HeldOut, split_data: SplitData) -> PlanFacts:
    dataset, schedule, layout = split_data.dataset, held_out.schedule, held_out.layout
    plan, tested = schedule.plan, np.unique(held_out.tested_rows())
    tried = {name: max(fit.tried for fit in fits) for name, fits in held_out.fits.items()}
    facts = PlanFacts(
        name=str(plan),
        kind=plan.kind,
        repeats=plan.repeats,
        folds=plan.folds,
        test_share=plan.test_share,
        splits=len(schedule.splits),
        tested=(len(tested), None if layout.groups is None else unit_count(layout, tested)),
        inner_folds=INNER_FOLDS,
        tuned_on=split_data.objectives[0].name,
        learners={name: one.description(dataset, tried.get(name, 0)) for name, one in split_data.learners.items()},
    )
    if plan.given:
        facts["given"] = True
    if schedule.found_order is not None:
        facts["in_time"] = True
    elif layout.clock is not None:
        if layout.clock.gap:
            facts["gap"] = layout.clock.gap
        if math.isfinite(layout.clock.window):
            facts["window"] = layout.clock.window
    if (decision := split_data.decision) is not None:
        facts["threshold"] = decision.as_asked
        if decision.tuned_on is not None:
            facts["threshold_on"] = decision.tuned_on.name
    if names := _groups_left_out(held_out):
        facts["held_out"] = names
    return facts


def _groups_left_out(held_out: HeldOut) -> list[str]:
    """Where each split tests a group of its own, and has a score of its own."""
    layout, schedule = held_out.layout, held_out.schedule
    if layout.groups is None or schedule.leaves_one_out or not held_out.about_method:
        return []
    each = [np.unique(layout.groups[split.test]) for split in schedule.splits]
    groups = [int(found[0]) for found in each if len(found) == 1]
    return [layout.group_names[group] for group in groups] if len(set(groups)) == len(each) else []
