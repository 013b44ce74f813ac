"""Held-out predictions of several learners to comparisons, by the method that suits the plan."""

import dataclasses
import itertools
import math
from collections.abc import Mapping, Sequence

import numpy as np

from fairtrial.analysis.cautions import FEW_GROUPS, few_groups, short_blocks
from fairtrial.analysis.designs.on_folds import FEW_SPLITS, MOST_BLOCKS, Folds, Measure, compare_folds, too_eager
from fairtrial.analysis.designs.on_items import compare_items, evidence_of
from fairtrial.analysis.designs.stratification import class_share_influence
from fairtrial.analysis.drafts import Contrast, Draft, best_first, contrast, identical, pairs_of, unscored, untested
from fairtrial.analysis.resampling.units import Sampling
from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.dataset import Dataset
from fairtrial.core.errors import InputError
from fairtrial.core.judging import Judging
from fairtrial.core.predictions import Fit, Items
from fairtrial.core.record import Comparison, Notice, System
from fairtrial.metrics.metric import Metric, UndefinedScoreError
from fairtrial.splits.checked_plan import Schedule
from fairtrial.splits.in_time import blocks
from fairtrial.splits.outer_inner import unit_count
from fairtrial.stats.inference import student
from fairtrial.stats.proportions import wilson
from fairtrial.stats.samples import differences, variance

Fits = Mapping[str, Sequence[Fit]]

_HOLDOUT_BLOCKS = 8


class LearnerComparison:
    """With several splits the units are the splits. With one, or with leave-one-out, they are the test rows."""

    def __init__(self, dataset: Dataset, schedule: Schedule, constant: Sequence[str] = ()) -> None:
        """`constant` names the learners that predict one value for all rows."""
        self._dataset, self._splits, self._constant = dataset, schedule.splits, constant
        layout, plan = dataset.layout, schedule.plan
        self._in_time, self._leave_one_out = layout.times is not None, plan.kind == "loo"
        self._pooled = self._leave_one_out or len(self._splits) == 1
        self.about_method = len(self._splits) > 1
        tested = sum(len(split.test) for split in self._splits)
        self.groups = (
            None
            if layout.groups is None
            else unit_count(layout, layout.rows if layout.test is None else np.concatenate([layout.rows, layout.test]))
        )
        self._folds = Folds(
            plan.repeats,
            plan.folds,
            tested / len(self._splits) / len(layout.rows),
            self._in_time,
            self.groups,
            plan.kind == "halves",
        )

    def check(self, metric: Metric | Measure, judging: Judging) -> None:
        """Refuse, before any fit, a test that the plan cannot give."""
        if not self._pooled:
            self._folds.test(judging)
            return
        rows, sampling = self._held_out(range(len(self._splits)))
        if len(rows if sampling.groups is None else np.unique(sampling.groups)) < 2:
            raise InputError(
                f"{self._dataset.name}: the test part has only one row, group or time, so it cannot show any "
                "uncertainty. Test on more of the data."
            )
        if isinstance(metric, Metric) and judging.test and not metric.costly:
            truth, classes = self._dataset.truth[rows], self._dataset.classes
            perfect = Items(truth, truth, None if classes is None else np.eye(len(classes))[truth])
            self._on_rows(metric, {"": [perfect]}, sampling, dataclasses.replace(judging, resamples=20, baseline=None))

    def draft(self, metric: Metric | Measure, fits: Fits, judging: Judging) -> Draft:
        if isinstance(metric, Measure):
            draft = self._resource(metric, fits, judging)
        elif self._pooled:
            _, sampling = self._held_out(range(len(self._splits)))
            draft = self._on_rows(
                metric,
                {name: [Items.joined([fit.items for fit in own])] for name, own in fits.items()},
                sampling,
                judging,
            )
        else:
            draft = self._on_splits(metric, fits, judging)

        def with_choices(system: System) -> System:
            chosen = tuple(fit.chosen for fit in fits[system.name])
            only = (system.score,) if len(chosen) == 1 and system.score is not None else system.split_scores
            return dataclasses.replace(system, chosen=chosen if any(chosen) else (), split_scores=only)

        systems = tuple(map(with_choices, draft.comparison.systems))
        notices = [notice for notice in draft.notices if notice.code not in ("identical-systems", "few-groups")]
        return dataclasses.replace(
            draft, comparison=dataclasses.replace(draft.comparison, systems=systems), notices=notices
        )

    def notices(self, fits: Fits) -> list[Notice]:
        found = [
            identical(a, b, "test row") for a, b in itertools.combinations(fits, 2) if all(map(_same, fits[a], fits[b]))
        ]
        groups, times, rows = self._dataset.layout.groups, self._dataset.layout.times, self._dataset.layout.own_rows
        if times is not None:
            count = min(len(self._splits), MOST_BLOCKS) if self.about_method else _HOLDOUT_BLOCKS
            target = self._dataset.truth[rows[np.argsort(times[rows], kind="stable")]].astype(float)
            found += short_blocks(target, sum(len(split.test) for split in self._splits) / count)
        if groups is not None:
            tested = len(np.unique(groups[np.concatenate([split.test for split in self._splits])]))
            found += [few_groups(tested, permuted=not self.about_method)] * (tested < FEW_GROUPS)
        return found

    def _held_out(self, numbers: Sequence[int]) -> tuple[Ints, Sampling]:
        dataset, layout = self._dataset, self._dataset.layout
        rows = np.concatenate([self._splits[number].test for number in numbers])
        sampling = Sampling(layout.groups, dataset.weights, unit="row").take(rows)
        if layout.times is not None:
            return rows, dataclasses.replace(
                sampling, groups=blocks(layout.times[rows], MOST_BLOCKS if self._leave_one_out else _HOLDOUT_BLOCKS)
            )
        if self._leave_one_out:
            # The corrected t with J = n: (1/J + 1/(J - 1)) s² against the plain s²/J.
            return rows, dataclasses.replace(sampling, overlap=1 + len(numbers) / (len(numbers) - 1))
        return rows, sampling

    def _on_rows(
        self, metric: Metric, systems: Mapping[str, Sequence[Items]], sampling: Sampling, judging: Judging
    ) -> Draft:
        evidence = evidence_of(metric, systems)
        if not (self._in_time or self._leave_one_out):
            return compare_items(metric, evidence, sampling, judging)
        allowed = ("t", "permutation") if self._in_time else ("corrected-t", "t")
        test = judging.test_among(allowed, "a plan in time" if self._in_time else "leave-one-out")
        if ":" in test:
            raise InputError(f"--test {test} is for folds. With leave-one-out, use corrected-t.")
        eager = test == "t" and not self._in_time
        sampling = dataclasses.replace(sampling, overlap=1.0) if eager else sampling
        draft = compare_items(
            metric, evidence, sampling, dataclasses.replace(judging, test=test.removeprefix("corrected-"))
        )
        contrasts, notices = list(draft.contrasts), [*draft.notices, *[too_eager(test)] * eager]
        if not self._in_time and (self._dataset.task == "classification" or metric.bounds == (-1, 1)):
            why = "leaving a row out tips a constant prediction against that very row"
            barred = [c for c in contrasts if {c.pair.a, c.pair.b} & set(self._constant)]
            contrasts = [untested(c.pair.a, c.pair.b, c.pair.diff, why) if c in barred else c for c in contrasts]
            message = f"There is no verdict against {' or '.join(self._constant)}: {why}. Use --plan 5x5 for one."
            notices += [Notice("loo-baseline", message)] * bool(barred)
        return Draft(dataclasses.replace(draft.comparison, test=test), contrasts, notices)

    def _on_splits(self, metric: Metric, fits: Fits, judging: Judging) -> Draft:
        weights, scores, absent = self._dataset.weights, {}, []
        for name, own in fits.items():
            found: list[float] = []
            try:
                for fit, split in zip(own, self._splits, strict=True):
                    found.append(metric.score(fit.items, None if weights is None else weights[split.test]))
                scores[name] = np.array(found)
            except UndefinedScoreError as why:
                absent.append(unscored(name, metric.name, f"on split {len(found) + 1}, {why}" if found else str(why)))
        measure = Measure(metric.name, metric.higher_is_better, metric.bounds)
        draft = compare_folds(
            measure,
            scores,
            self._folds,
            judging,
            [system for system, _ in absent],
            self._hidden(metric, {name: fits[name] for name in scores}, judging),
        )
        systems = tuple(self._with_row_noise(system, metric, judging.alpha) for system in draft.comparison.systems)
        contrasts = [self._checked_by_rows(found, metric, fits, scores, judging) for found in draft.contrasts]
        return Draft(
            dataclasses.replace(draft.comparison, systems=systems),
            contrasts,
            [*draft.notices, *(notice for _, notice in absent)],
        )

    def _hidden(self, metric: Metric, fits: Fits, judging: Judging) -> dict[str, Floats] | None:
        """A published test that is asked for by name stays as published."""
        if (
            self._dataset.layout.classes is None
            or self._in_time
            or not (judging.test in (None, "conservative") or ":" in str(judging.test))
        ):
            return None
        numbers = self._one_pass()
        rows, sampling = self._held_out(numbers)
        # A subsample tests only some of the rows, while the class shares are those of all.
        scale = math.sqrt(len(rows) / len(self._dataset.layout.rows))
        return {
            name: scale * class_share_influence(metric, Items.joined([own[at].items for at in numbers]), sampling)
            for name, own in fits.items()
        }

    def _one_pass(self) -> list[int]:
        """The splits that test each row at most once."""
        return [number for number, split in enumerate(self._splits) if split.repeat == 0]

    def _with_row_noise(self, system: System, metric: Metric, alpha: float) -> System:
        """Stratified folds can give one accuracy on every split, though other rows would give another."""
        if metric.name not in ("accuracy", "f1-micro") or system.score is None or system.se is None:
            return system
        n = len(np.unique(np.concatenate([split.test for split in self._splits])))
        rows = wilson(round(system.score * n), n, alpha=alpha, poisson_edge=True)
        if system.se > rows.se / 2:
            return system
        return dataclasses.replace(
            system, se=rows.se, low=min(rows.low, system.score), high=max(rows.high, system.score)
        )

    def _checked_by_rows(
        self, found: Contrast, metric: Metric, fits: Fits, scores: Mapping[str, Floats], judging: Judging
    ) -> Contrast:
        """Counts of right answers can agree on every split by chance, and leave a t-test little to divide by.

        With the same gap on every split, the rows of one pass decide. With few splits, the default test's
        standard error is no less than that of those rows.
        """
        pair, numbers = found.pair, self._one_pass()
        constant = not variance(differences(scores[pair.a], scores[pair.b]))
        few = (
            len(self._splits) <= FEW_SPLITS
            and judging.test is None
            and self._dataset.classes is not None
            and metric.from_sums is not None
        )
        if not pair.diff or not (constant or few):
            return found
        systems = {name: [Items.joined([fits[name][number].items for number in numbers])] for name in (pair.a, pair.b)}
        asked = dataclasses.replace(
            judging, baseline=pair.b, test=None if constant else "t", resamples=judging.resamples if constant else 500
        )
        rows = compare_items(metric, evidence_of(metric, systems), self._held_out(numbers)[1], asked).contrasts
        exact = rows[0].pair if rows else None
        if exact is None or exact.low is None or exact.high is None:
            return found
        if constant and exact.diff * pair.diff > 0:
            shift, note = (
                pair.diff - exact.diff,
                "the difference is the same on every split, so the test rows of one pass decide",
            )
            return found.changed(
                p=exact.p,
                se=exact.se,
                df=exact.df,
                statistic=None,
                low=exact.low + shift,
                high=exact.high + shift,
                p_equivalence=exact.p_equivalence,
                bayes=None,
                note=note,
            )
        if (exact.se or 0) <= (pair.se or 0):
            return found
        wider = contrast(
            (pair.a, pair.b), student(pair.diff, exact.se or 0, df=pair.df or 1, alpha=judging.alpha), judging
        ).pair
        return found.changed(
            **{key: getattr(wider, key) for key in ("p", "se", "low", "high", "statistic", "p_equivalence")}, bayes=None
        )

    def _resource(self, measure: Measure, fits: Fits, judging: Judging) -> Draft:
        scores = {
            name: np.array([fit.resources.get(measure.name, math.nan) for fit in own]) for name, own in fits.items()
        }
        absent = [
            unscored(name, measure.name, "it is a plain function, or cannot be pickled")
            for name, own in scores.items()
            if np.isnan(own).any()
        ]
        scores = {name: own for name, own in scores.items() if not np.isnan(own).any()}
        lacking, notices = [system for system, _ in absent], [notice for _, notice in absent]
        if self.about_method:
            usual = dataclasses.replace(judging, test=None) if self._pooled else judging
            draft = compare_folds(measure, scores, self._folds, usual, lacking)
            return dataclasses.replace(draft, notices=[*draft.notices, *notices])
        systems = best_first(
            [*(System(name, float(own[0]), None, None, None) for name, own in scores.items()), *lacking], False
        )
        why = "one split gives one measurement, with no spread"
        contrasts = [
            untested(a, b, float(scores[a][0] - scores[b][0]), why) for a, b in pairs_of(systems, judging.baseline)
        ]
        return Draft(Comparison(measure.name, False, "none", systems, (), ()), contrasts, notices)


def _same(a: Fit, b: Fit) -> bool:
    first, second = a.items, b.items
    if (first.probabilities is None) != (second.probabilities is None):
        return False
    beliefs = (
        first.probabilities is None
        or second.probabilities is None
        or np.array_equal(first.probabilities, second.probabilities)
    )
    return beliefs and np.array_equal(first.predicted, second.predicted)
