"""Leave-one-out for ridge without a fit for each row."""

import time
from collections.abc import Sequence

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.predictions import Fit, Items
from fairtrial.core.record import plain
from fairtrial.experiment.fit_one import Job
from fairtrial.experiment.learners.resolve import Learner
from fairtrial.experiment.split_data import SplitData
from fairtrial.experiment.train_test import configured, plain_numbers
from fairtrial.experiment.tuning.one_fit_paths import is_plain_ridge
from fairtrial.stats.resampling import block_ranges

_WIDEST = 200


def leave_one_out_ridge(bench: SplitData, learner: Learner, jobs: Sequence[Job]) -> list[Fit] | None:
    """None unless the jobs are such that the closed form is exact."""
    dataset, rows = bench.dataset, jobs[0].split.pool
    single = all(job.kind == "nested" and job.split.pool is rows and len(job.split.test) == 1 for job in jobs)
    untuned = type(learner.recipe.estimator).__name__ == "Ridge" and len(learner.candidates) == 1
    if not (
        single
        and untuned
        and len(rows) > 2
        and learner.name not in dataset.extras
        and learner.intake.form in ("scaled", "raw")
    ):
        return None
    encoder, encoded = bench.encoded(learner.intake.columns)
    # Medians and word weights move in ways that no downdate follows.
    if (
        encoder.vocabularies
        or encoder.width > _WIDEST
        or np.isnan(encoded.numbers).any()
        or not np.isin([job.split.test[0] for job in jobs], rows).all()
    ):
        return None
    model = configured(learner.recipe.estimator, learner.parameters(learner.candidates[0], len(rows) - 1))
    start = time.perf_counter()
    x = plain_numbers(bench.trial(learner, rows, rows[:1], beliefs=False).train)
    if x is None or not is_plain_ridge(model) or not isinstance(model.alpha, int | float) or not model.alpha:
        return None
    predicted = np.zeros(len(dataset.target))
    predicted[rows] = _predictions(
        x, dataset.target[rows], model.alpha, encoded.numbers.shape[1] * (learner.intake.form == "scaled")
    )
    resources = {"fit-time": (time.perf_counter() - start) / len(rows)}
    return [
        Fit(Items(dataset.target[job.split.test], predicted[job.split.test]), resources, plain(learner.candidates[0]))
        for job in jobs
    ]


def _predictions(x: Floats, y: Floats, alpha: float, scaled: int) -> Floats:
    """Each row is taken out of the scatter matrix. Scaling a column is the same as penalising it by its
    variance, so the first `scaled` columns get the variance of the rows that remain."""
    n, width = x.shape
    x, level = x - x.mean(axis=0), y.mean()
    scatter, cross, grown = x.T @ x, x.T @ (y - level), n / (n - 1)
    predicted = np.empty(n)
    for block in block_ranges(n, width**2):
        own, residual = x[block], y[block] - level
        rest = scatter - grown * own[:, :, None] * own[:, None]
        spread = np.einsum("ijj->ij", rest) / (n - 1)
        penalty = np.where((np.arange(width) < scaled) & (spread > 1e-12), spread, 1) * alpha
        weights = np.linalg.solve(
            rest + penalty[:, None] * np.eye(width), (cross - grown * own * residual[:, None])[..., None]
        )
        predicted[block] = level - residual / (n - 1) + grown * (own * weights[..., 0]).sum(axis=1)
    return predicted
