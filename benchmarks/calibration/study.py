"""Trials of the cells, and the rates that they add up to."""

import numpy as np

from benchmarks.calibration import on_datasets, on_items, on_repeats, on_tables, rival_learners, rival_outputs
from benchmarks.calibration.cells import DEFAULT
from fairtrial.core.seeds import generator

_MODULES = (on_tables, rival_learners, on_items, on_repeats, rival_outputs, on_datasets)
CELLS = {cell.name: cell for module in _MODULES for cell in module.CELLS}
MOST_FALSE_ALARMS, LEAST_COVERAGE = 0.065, 0.92
FRESH_TRIALS = 5000


def measure(name, trials, *, fresh=False, **options):
    """{method: {measure: rate}}. `fresh` draws other data sets than the first round did."""
    values = {}
    for number in range(trials):
        for key, value in CELLS[name].trial(generator(0, name, int(fresh), number), **options).items():
            values.setdefault(key, []).append(value)
    rates = {}
    for (method, what), outcomes in values.items():
        if isinstance(outcomes[0], tuple):
            low, high, truth = np.array(outcomes, dtype=float).T
            outcomes = (low - 1e-12 <= truth.mean()) & (truth.mean() <= high + 1e-12)
        rates.setdefault(method, {})[what] = float(np.mean(outcomes))
    return rates


def error(rate, trials):
    return np.sqrt(rate * (1 - rate) / trials)


def excesses(rates):
    """By how much each of the default's rates is on the wrong side of its line."""
    return {
        what: rate - MOST_FALSE_ALARMS if what == "false alarms" else LEAST_COVERAGE - rate
        for what, rate in rates.get(DEFAULT, {}).items()
        if what == "false alarms" or "covered" in what
    }


def near_the_line(rates, trials):
    """Within one standard error of it on the good side, or three on the bad."""
    return any(-1 < excess / error(0.07, trials) < 3 for excess in excesses(rates).values())
