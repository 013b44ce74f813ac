"""Trials of the cells, and the rates that they add up to."""

import numpy as np

from benchmarks.calibration import (
    on_claims,
    on_class_shares,
    on_combinations,
    on_datasets,
    on_doubts,
    on_evaluations,
    on_items,
    on_large_tables,
    on_layouts,
    on_own_designs,
    on_preferences,
    on_repeats,
    on_runs,
    on_sentences,
    on_slices,
    on_streams,
    on_structures,
    on_suites,
    on_tables,
    on_targets,
    rival_learners,
    rival_outputs,
)
from benchmarks.calibration.cells import DEFAULT, POWER_AT_THE_FIGURE
from fairtrial.core.seeds import generator

_MODULES = (
    on_tables,
    on_targets,
    rival_learners,
    on_large_tables,
    on_class_shares,
    on_own_designs,
    on_items,
    on_repeats,
    on_evaluations,
    rival_outputs,
    on_datasets,
    on_runs,
    on_claims,
    on_preferences,
    on_streams,
    on_combinations,
    on_doubts,
    on_layouts,
    on_sentences,
    on_slices,
    on_suites,
    on_structures,
)
CELLS = {cell.name: cell for module in _MODULES for cell in module.CELLS}
LEAST_COVERAGE = 0.92
LEAST_POWER, MOST_POWER = 0.75, 0.88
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


def excesses(cell, rates):
    """By how much each of the default's rates is on the wrong side of its line."""
    found = {}
    for what, rate in rates.get(DEFAULT, {}).items():
        if what == "false alarms":
            found[what] = rate - cell.bar
        elif what == POWER_AT_THE_FIGURE:
            found[what] = max(LEAST_POWER - rate, rate - MOST_POWER)
        elif "covered" in what and not cell.rare:
            found[what] = LEAST_COVERAGE - rate
    return found


def near_the_line(cell, rates):
    """Within one standard error of it on the good side, or three on the bad."""
    return any(-1 < excess / error(0.07, cell.trials) < 3 for excess in excesses(cell, rates).values())
