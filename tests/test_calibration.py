"""A small seeded slice of benchmarks/calibration. The bounds leave room for its Monte Carlo error."""

import pytest

from benchmarks.calibration.study import measure

pytestmark = pytest.mark.slow

UNSTABLE = "1-NN, accuracy, 50 rows"


def holds_its_level(rates):
    return rates["default"]["false alarms"] <= 0.085


def test_the_default_of_run_holds_its_level_and_is_not_timid():
    rates = measure(UNSTABLE, 250, peers=False)
    assert holds_its_level(rates)
    assert rates["default"]["power"] > 0.18
    assert min(rates["default"]["score covered"], rates["default"]["difference covered"]) > 0.9


def test_the_slice_fails_with_the_plain_t_test():
    assert not holds_its_level(measure(UNSTABLE, 250, peers=False, test="t"))


def test_the_conservative_test_holds_its_level():
    assert holds_its_level(measure(UNSTABLE, 60, peers=False, test="conservative"))


def test_samples_of_one_item_raise_no_more_false_alarms():
    rates = measure("10 samples of 200 items, alike", 250)
    assert holds_its_level(rates)
    assert rates["samples taken as items"]["false alarms"] > 0.2


@pytest.mark.parametrize("cell", ["right 50%, 10 unequal groups", "3 runs a system", "10 data sets, 2 systems"])
def test_the_defaults_of_compare_and_rank_hold_their_level(cell):
    rates = measure(cell, 250)
    assert holds_its_level(rates)
    assert rates["default"]["difference covered"] > 0.9
