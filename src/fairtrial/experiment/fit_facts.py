"""What a result says of its splits and learners, and its warnings on how they were fitted."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from fairtrial.core.dataset import Dataset
from fairtrial.core.factor import distinct
from fairtrial.core.held_out import Fits, HeldOut
from fairtrial.core.notices import Notice, unused_option
from fairtrial.core.plan import Split
from fairtrial.core.predictions import Fit
from fairtrial.core.results.facts import LearnerFacts, PlanFacts
from fairtrial.core.wording import counted, listing
from fairtrial.experiment.decision import DecisionRule
from fairtrial.experiment.fitting.own_folds import CROSSES, splitting_on_their_own
from fairtrial.experiment.fitting.train_test import configured
from fairtrial.experiment.learners.learner import Learner
from fairtrial.experiment.split_data import SplitData, allowed_extra, extra_rows
from fairtrial.splits.outer_inner import INNER_FOLDS, unit_count


def plan_facts(held_out: HeldOut, split_data: SplitData) -> PlanFacts:
    dataset, schedule, layout = split_data.dataset, held_out.schedule, held_out.layout
    plan, tested = schedule.plan, distinct(held_out.tested_rows())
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
    for name, fits in held_out.fits.items():
        most = max(fit.coefficients for fit in fits)
        if most and dataset.task == "regression" and not split_data.learners[name].is_tuned:
            facts["learners"][name]["coefficients"] = most
    if plan.given:
        facts["given"] = True
    if held_out.shared_past:
        facts["shared_past"] = {name: dict(rivals) for name, rivals in held_out.shared_past.items()}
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
    each = [distinct(layout.groups[split.test]) for split in schedule.splits]
    groups = [int(found[0]) for found in each if len(found) == 1]
    return [layout.group_names[group] for group in groups] if len(set(groups)) == len(each) else []


def fitting_notices(
    dataset: Dataset, learner: Learner, splits: Sequence[Split], fits: Sequence[Fit]
) -> Iterator[Notice]:
    name, total = learner.name, counted(len(fits), "split")
    for (setting, side), count in Counter(edge for fit in fits for edge in fit.edges.items()).items():
        if count > len(fits) / 2:
            value = next(fit.chosen[setting] for fit in fits if fit.edges.get(setting) == side)
            beyond = "higher" if side == "highest" else "lower"
            message = (
                f"{name} chose {setting}={value:g}, the {side} in its grid, on {count} of {total}. "
                f"A {beyond} value may do better: give it a wider grid."
            )
            yield Notice("grid-edge", message)
    for remark, count in Counter(remark for fit in fits for remark in fit.remarks).items():
        if remark == CROSSES:
            message = (
                f"The cv of {name} {remark}, so it may choose settings that do not carry over. Its score is still "
                "honest. Give it a number of folds, GroupKFold or TimeSeriesSplit."
            )
            yield Notice("inner-overlap", message)
        else:
            yield Notice("fit-remark", f"On {count} of {total}, {name} {remark}.")
    yield from _splits_on_its_own(dataset, learner)

    extra = extra_rows(dataset, name)
    if not len(extra):
        return
    if withheld := max(len(extra) - len(allowed_extra(dataset, extra, split.test)) for split in splits):
        message = (
            f"Up to {withheld:,} of the {len(extra):,} extra rows of {name} copy a test row, share its group or "
            "come after it. They were kept out of that split's training."
        )
        yield Notice("test-overlap", message, kind="note")
    if (dev := dataset.layout.dev) is not None and learner.is_tuned:
        extra = allowed_extra(dataset, extra, splits[0].test)
        if withheld := len(extra) - len(allowed_extra(dataset, extra, np.intersect1d(dev, splits[0].train))):
            message = (
                f"{counted(withheld, 'extra row')} of {name} copy a dev row, share its group or come after it. "
                "They were left out while tuning."
            )
            yield Notice("test-overlap", message, kind="note")


def _splits_on_its_own(dataset: Dataset, learner: Learner) -> Iterator[Notice]:
    layout = dataset.layout
    if (layout.groups is None and layout.times is None) or learner.rule:
        return
    model = configured(learner.recipe.estimator, learner.parameters(learner.candidates[0], len(layout.rows)))
    if unreached := splitting_on_their_own(model, in_time=layout.times is not None)[1]:
        message = (
            f"The {type(unreached[0]).__name__} of {learner.name} splits its training rows with no regard to "
            f"{'time' if layout.groups is None else 'groups'}, so what it learns from that may not carry over. "
            "Its score is still honest. Settings that fairtrial.Tuned chooses respect both."
        )
        yield Notice("inner-overlap", message)


def without_threshold(decision: DecisionRule | None, fits: Fits) -> Iterator[Notice]:
    def was_cut(fit: Fit) -> bool:
        assert decision is not None
        return fit.items.probabilities is not None if decision.tuned_on is None else "threshold" in fit.chosen

    if decision is not None and (names := [name for name, each in fits.items() if not all(map(was_cut, each))]):
        why = "gives no probabilities" if decision.tuned_on is None else "has no held-out beliefs to tune it on"
        remedy = " --threshold tuned also works on scores." if decision.tuned_on is None else ""
        yield Notice("no-threshold", f"The threshold does not apply to {listing(names)}, which {why}.{remedy}")


def unequal_budgets(budget: int | None, learners: Mapping[str, LearnerFacts]) -> Iterator[Notice]:
    tried = {name: facts["candidates"] for name, facts in learners.items() if "candidates" in facts}
    if budget is not None and not tried:
        yield unused_option(["--budget"], "no learner is tuned")
    elif budget is not None and (others := [f"{name} {count}" for name, count in tried.items() if count != budget]):
        message = (
            f"The budget is {counted(budget, 'candidate')}, but a grid has its own size: {listing(others)}. "
            "For an equal effort, give distributions to fairtrial.Tuned."
        )
        yield Notice("unequal-budget", message)
