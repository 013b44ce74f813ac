"""Scores against the range that they are said to lie in."""

import numpy as np

from fairtrial.core.arrays import Floats, Ints


def rows_outside(values: Floats, low: float, high: float) -> Ints:
    # A mean of samples may pass a bound by its rounding error.
    slack = 1e-12 * (high - low)
    return np.flatnonzero((values < low - slack) | (values > high + slack))
