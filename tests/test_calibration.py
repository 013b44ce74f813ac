"""A small seeded slice of benchmarks/calibration. The bounds leave room for its Monte Carlo error."""

import pytest

from benchmarks.calibration.on_preferences import AS_INDEPENDENT, JUDGE_ALONE, WIDTH
from benchmarks.calibration.on_streams import PEEKING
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


def test_medians_that_differ_in_kind_fool_the_plain_permutation_test_and_not_the_default():
    rates = measure("median, erratic against steady, 200 items", 200)
    assert holds_its_level(rates)
    assert rates["plain permutation test"]["false alarms"] > 0.25


@pytest.mark.parametrize(
    "cell",
    [
        "precision, cautious against eager, 2000 items",
        "mean, better on the large of 30 groups",
        "lucky seeds against a fixed rule, accuracy, 5000 rows",
        "lucky seeds against a fixed rule, accuracy, 20000 rows",
        ">=, unchanged but for rare failures, 100 items",
    ],
)
def test_other_equal_systems_that_differ_in_kind_raise_few_false_alarms(cell):
    assert holds_its_level(measure(cell, 200))


def test_a_sweep_does_not_mistake_its_luckiest_setting_for_the_best():
    assert holds_its_level(measure("sweep of ten equal 1-NN settings", 100))


@pytest.mark.parametrize("cell", ["mean, a rare failure, 300 items", "auc, some of 20 positives missed"])
def test_verdicts_that_a_rare_failure_could_undo_are_withheld(cell):
    rates = measure(cell, 300)["default"]
    assert rates["false alarms"] < 0.03 < rates["withheld"]


def test_a_stable_learner_is_decided_more_often_than_by_the_corrected_t():
    ours, corrected = (
        measure("linear, accuracy, 200 rows", 100, peers=False, test=test)["default"]
        for test in (None, "corrected-t:1.4")
    )
    assert ours["power"] > corrected["power"] + 0.04


@pytest.mark.parametrize("cell", ["McNemar, 100 items, 3%", "6 equal groups", "20 unequal groups"])
def test_an_experiment_detects_what_it_says(cell):
    assert 0.72 < measure(f"detects: {cell}", 400)["default"]["power at the figure"] < 0.9


@pytest.mark.parametrize(
    "cell", ["5 unequal folds: 1-NN, accuracy, 200 rows", "one group out: erratic against steady, 4 sites"]
)
def test_splits_of_the_user_s_raise_few_false_alarms(cell):
    assert holds_its_level(measure(cell, 150))


def test_an_unstable_learner_in_time_holds_its_level_with_nothing_withheld():
    rates = measure("in time, independent rows: 1-NN, mse, 300 rows", 300)["default"]
    assert rates["false alarms"] < 0.05
    assert rates["withheld"] == 0


@pytest.mark.parametrize(
    "cell", ["20 speakers", "3 raters with tastes", "forecasts 7 steps ahead", "a favoured side", "shared prompts"]
)
def test_structure_that_no_flag_names_raises_few_false_alarms(cell):
    assert holds_its_level(measure(f"no flag, {cell}", 100))


@pytest.mark.parametrize(
    ("cell", "practice"),
    [
        ("2 systems, 15 prompts with shared effects", AS_INDEPENDENT),
        ("30 labels, graded, a judge that flatters one system", JUDGE_ALONE),
        ("every item a look, steady against a rare failure", PEEKING),
    ],
)
def test_votes_judges_and_peeking_fool_the_common_practice_and_not_the_default(cell, practice):
    rates = measure(cell, 150)
    assert holds_its_level(rates)
    assert rates[practice]["false alarms"] > 0.15
    assert rates["default"].get(WIDTH, 0) < 0.65


@pytest.mark.parametrize(
    "cell",
    [
        "--human --weight --unpaired, a judge that errs on the heaviest 5%",
        "rank --by, 36 data sets in 3 levels, Nemenyi",
        "arena --weight, three win rates of 100 battles",
    ],
)
def test_options_in_combination_hold_their_level(cell):
    assert holds_its_level(measure(cell, 150))
