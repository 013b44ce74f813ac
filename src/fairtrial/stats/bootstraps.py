"""The bootstrap of any statistic."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fairtrial.core.errors import InputError, choose
from fairtrial.core.judging import DEFAULT_RESAMPLES, check_alpha, check_whole
from fairtrial.core.seeds import generator
from fairtrial.stats.inference import Interval


def bootstrap(
    data: ArrayLike,
    statistic: Callable[[Any], Any] = np.mean,
    *,
    method: str = "percentile",
    resamples: int = DEFAULT_RESAMPLES,
    alpha: float = 0.05,
    seed: int = 0,
) -> Interval:
    """The standard error and a "percentile" or "bca" interval of `statistic(data)`.

    Rows are resampled whole, so paired columns stay together.

    >>> round(bootstrap([94, 197, 16, 38, 99, 141, 23], np.median).se)
    38
    """
    from scipy import stats

    check_alpha(alpha)
    check_whole("resamples", resamples, 2)
    method = choose(method, ("percentile", "bca"), "There is no method")
    rows = np.asarray(data)
    if rows.ndim == 0 or len(rows) < 2:
        raise InputError("data has fewer than 2 rows, so there is nothing to resample.")
    estimate = float(statistic(rows))
    with warnings.catch_warnings():
        # What SciPy warns of here is refused below, with a remedy.
        warnings.simplefilter("ignore", RuntimeWarning)
        found = stats.bootstrap(
            (np.arange(len(rows)),),
            lambda drawn: float(statistic(rows[drawn])),
            vectorized=False,
            n_resamples=resamples,
            batch=max(1, 2**20 // len(rows)),
            confidence_level=1 - alpha,
            method=method,
            rng=generator(seed, "bootstrap"),
        )
    draws = found.bootstrap_distribution
    if not (np.isfinite(estimate) and np.isfinite(draws).all()):
        raise InputError(
            f"The statistic is undefined on {int((~np.isfinite(draws)).sum())} of {resamples} resamples. "
            "Remove missing values, or use a statistic that is defined on repeated rows."
        )
    if np.ptp(draws) == 0:
        return Interval(estimate, 0.0, estimate, estimate)
    low, high = map(float, found.confidence_interval)
    if not np.isfinite([low, high]).all():
        raise InputError('BCa is undefined here: leaving out a row never moves the statistic. Use method="percentile".')
    return Interval(estimate, float(found.standard_error), low, high)
