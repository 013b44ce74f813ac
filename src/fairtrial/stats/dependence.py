"""Whether values cluster in groups or follow each other in time, and the variance of their sum if they do."""

import math

import numpy as np
from scipy import special

from fairtrial.core.arrays import Floats


def clustering_p(between: Floats, total: Floats, groups_df: float, error_df: float) -> Floats:
    """Of an analysis of variance, from its sums of squares. Values with no spread do not cluster."""
    if min(groups_df, error_df) <= 0:
        return np.ones_like(total)
    explained = np.divide(between, total, out=np.zeros_like(total), where=total > 0)
    return np.asarray(special.betainc(error_df / 2, groups_df / 2, (1 - explained).clip(0, 1)))


def persistence_p(lagged: Floats, total: Floats, length: int) -> Floats:
    """That neighbours in a centred series are more alike than chance, from their sum of products and of squares."""
    correlation = np.divide(lagged, total, out=np.full_like(total, -1.0), where=total > 0)
    return np.asarray(special.ndtr(-(correlation + 1 / length) * math.sqrt(length)))


def cosine_count(length: int) -> int:
    """How many terms the equal-weighted cosine test takes (Lazarus, Lewis, Stock and Watson 2018)."""
    return min(max(math.floor(0.4 * length ** (2 / 3)), 1), length - 1)


def cosine_terms(series: Floats) -> Floats:
    """For each row, its slowest waves. The mean of their squares is the variance of the row's sum."""
    from scipy import fft

    terms: Floats = fft.dct(series, axis=-1)[..., 1 : cosine_count(series.shape[-1]) + 1]
    return terms / math.sqrt(2)
