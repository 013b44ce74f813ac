"""The counts and rates that the README and docs/calibration.md take from docs/calibration.csv."""

import csv
import statistics
from dataclasses import dataclass

import pytest

from benchmarks.calibration.cells import BIAS, DEFAULT, ERROR_RATIO, POWER_AT_THE_FIGURE, Cell
from benchmarks.calibration.on_large_tables import ALL_REPEATS, POWER_CELLS
from benchmarks.calibration.on_preferences import WIDTH
from benchmarks.calibration.on_slices import FOUND
from benchmarks.calibration.rival_learners import DEEP_TREE
from benchmarks.calibration.study import CELLS, error, excesses
from tests.generated import ROOT, assert_in_page, table

PAGE = "docs/calibration.md"
ALARMS = "false alarms"


@dataclass(frozen=True)
class Measured:
    """The rates of the default in one situation."""

    cell: Cell
    trials: int
    rates: dict

    @property
    def name(self):
        return self.cell.name + (" †" if self.cell.held_out else "")

    def misses(self, measure):
        return excesses(self.cell, {DEFAULT: self.rates}).get(measure, 0) > 0

    def percent(self, measure):
        text = f"{100 * self.rates[measure]:.1f} ± {100 * error(self.rates[measure], self.trials):.1f}"
        return f"**{text}**" if self.misses(measure) else text


@pytest.fixture(scope="module")
def measured():
    """A situation near the bar was measured again on more data sets, and those later rows count."""
    found = {}
    with (ROOT / "docs/calibration.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            name, trials = row["cell"], int(row["data sets"])
            if row["method"] == DEFAULT:
                if name not in found or found[name].trials != trials:
                    found[name] = Measured(CELLS[name], trials, {})
                found[name].rates[row["measure"]] = float(row["rate"])
    return list(found.values())


@pytest.fixture(scope="module")
def usual(measured):
    """The situations whose cause a sample can show."""
    return [one for one in measured if ALARMS in one.rates and not one.cell.rare]


def summary(situations):
    worst = max(situations, key=lambda one: one.rates[ALARMS])
    mean = statistics.mean(one.rates[ALARMS] for one in situations)
    return [len(situations), f"{100 * mean:.1f}", worst.percent(ALARMS)]


def span(rates):
    return f"{100 * min(rates):.0f} to {100 * max(rates):.0f}%"


def test_the_summary_by_family(usual):
    families = dict.fromkeys(one.cell.part for one in usual)
    rows = [[family, *summary([one for one in usual if one.cell.part == family])] for family in families]
    assert_in_page(PAGE, "families", table(["Family", "Situations", "Mean false alarms, %", "Most, %"], rows))


def test_the_summary_by_half(usual):
    rows = [
        [half, kind, *summary([one for one in usual if (one.cell.held_out, one.cell.in_kind) == (held_out, in_kind)])]
        for held_out, half in [(False, "chosen on"), (True, "held out †")]
        for in_kind, kind in [(False, "exchangeable, or at the edge of a claim"), (True, "different in kind")]
    ]
    header = ["Half", "The systems are", "Situations", "Mean false alarms, %", "Most, %"]
    assert_in_page(PAGE, "halves", table(header, rows))


def test_every_situation_that_misses_a_bar_is_named(usual):
    assert [one.name for one in usual if one.misses(ALARMS)] == []
    narrow = [
        [one.cell.part, one.name, one.percent("score covered"), f"{one.rates['warned']:.0%}"]
        for one in usual
        if one.misses("score covered")
    ]
    assert_in_page(PAGE, "narrow", table(["Family", "Situation", "Score covered, %", "Recognised"], narrow))
    assert [one.name for one in usual if one.misses("difference covered")] == []


def test_what_a_judge_adds_and_what_an_experiment_detects(measured):
    assert_in_page(PAGE, "narrower", span([1 - one.rates[WIDTH] for one in measured if WIDTH in one.rates]))
    powers = [one.rates[POWER_AT_THE_FIGURE] for one in measured if POWER_AT_THE_FIGURE in one.rates]
    assert_in_page(PAGE, "power at the figure", span(powers))


def test_the_headline_of_the_readme(measured):
    every = [one for one in measured if ALARMS in one.rates]
    assert_in_page("README.md", "held", f"{sum(one.rates[ALARMS] <= 0.065 for one in every)} of {len(every)}")
    assert_in_page("README.md", "in kind", str(sum(one.cell.in_kind for one in every)))
    missed = [one for one in every if one.misses(ALARMS)]
    for cause, one in zip(("wild", "5 scores alone", "neither header"), missed, strict=True):
        assert cause in one.name
        assert_in_page("README.md", f"limit: {cause}", f"{one.rates[ALARMS]:.0%}")


def test_deep_trees_the_leader_and_a_lenient_judge(measured):
    rates = {one.cell.name: one.rates for one in measured}
    assert_in_page(PAGE, "deep tree", f"{rates[DEEP_TREE]['power']:.0%}")
    assert_in_page(PAGE, "lenient judge", span([own[ERROR_RATIO] for own in rates.values() if ERROR_RATIO in own]))
    assert min(own["picked covered"] for own in rates.values() if BIAS in own) >= 0.92
    for name in ("200 equal systems", "50 spread systems", "one clear winner among 20"):
        assert abs(rates[name][BIAS]) < 0.25


def test_what_fewer_repeats_cost():
    with (ROOT / "docs/calibration.csv").open(encoding="utf-8", newline="") as file:
        rates = {(row["cell"], row["method"]): float(row["rate"]) for row in csv.DictReader(file)}
    for marker, plan in (("two repeats", DEFAULT), ("five repeats", ALL_REPEATS)):
        assert_in_page(
            PAGE, marker, "{:.0%}, {:.0%} and {:.0%}".format(*(rates[one.name, plan] for one in POWER_CELLS))
        )


def test_what_a_harmless_column_costs():
    with (ROOT / "docs/calibration.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if "harmless" in row["cell"]]
    costs = {}
    for row in rows:
        name, sign = row["cell"].removeprefix("no flag, "), -1 if row["method"] == DEFAULT else 1
        costs[name] = costs.get(name, 0) + sign * 100 * float(row["rate"])
    assert max(costs.values()) <= 5
    assert_in_page(PAGE, "harmless", "; ".join(f"{cost:.1f} points for {name}" for name, cost in costs.items()))


def test_what_trials_that_are_attempts_cost():
    with (ROOT / "docs/calibration.csv").open(encoding="utf-8", newline="") as file:
        checked, plain = (float(row["rate"]) for row in csv.DictReader(file) if "that are attempts" in row["cell"])
    assert_in_page(PAGE, "attempts", f"from {plain:.0%} to {checked:.0%}")


def test_how_often_a_planted_slice_is_found(measured):
    correlated, independent = (one.rates[FOUND] for one in measured if FOUND in one.rates)
    assert correlated >= 0.8
    text = (
        f"{correlated:.0%} of the trials where half of the variance is the items' shared difficulty, "
        f"and in {independent:.0%} where the systems' results are independent"
    )
    assert_in_page(PAGE, "planted", text)
