"""A verdict on an average does not rest on a guess at which benchmarks share a scale."""

import numpy as np
import pandas as pd
import pytest

import fairtrial


def totals(**benchmarks):
    """From each benchmark's scores of a and b, and their standard error."""
    rows = [(name, f"{a} ± {se}", f"{b} ± {se}") for name, (a, b, se) in benchmarks.items()]
    return pd.DataFrame(rows, columns=["benchmark", "a", "b"])


def judged(table, **flags):
    result = fairtrial.compare(table, se="a", claim="b > a", **flags)
    return result.claims[0].established, result.pair("b", "a").withheld


REGRESSION = {"Boston": (2.97, 2.71, 0.05), "Concrete": (5.23, 4.91, 0.05), "Power": (4.02, 3.9, 0.03)}
CONTROL = {"Hopper return": (3001.5, 3201.5, 30), "Walker return": (4001.5, 4201.5, 30)}


@pytest.mark.parametrize(
    ("benchmarks", "flags"),
    [
        (REGRESSION | {"Energy": (1.66, 2.61, 0.4)}, {"lower_is_better": True}),
        (REGRESSION | {"Kin8nm": (0.11, 0.98, 0.4)}, {"lower_is_better": True}),
        (CONTROL | {"Ant reward": (5001.5, 4301.5, 300)}, {"higher": "score"}),
    ],
)
def test_a_benchmark_that_a_guess_leaves_out_cannot_undo_a_verdict(benchmarks, flags):
    table = totals(**benchmarks)
    established, withheld = judged(table, **flags)
    assert not established
    assert "guessed-scale" in withheld
    assert judged(table, accept="guessed-scale", **flags) == (True, ())
    every = fairtrial.compare(table, se="a", accept="one-scale", **flags)
    assert every.system("b").score == pytest.approx(np.mean([b for _, b, _ in benchmarks.values()]))
    assert every.pair("b", "a").verdict == "undecided"


def test_a_verdict_stands_if_the_benchmark_that_was_left_out_agrees():
    assert judged(totals(**REGRESSION, Energy=(2.61, 1.66, 0.05)), lower_is_better=True) == (True, ())


@pytest.mark.parametrize(
    "benchmarks",
    [
        {"MMLU": (70.1, 69.2, 1), "GSM8K": (55.2, 54.1, 1), "points": (31.5, 80.5, 1)},
        {"MMLU": (0.701, 0.651, 0.01), "GSM8K": (0.552, 0.501, 0.01), "Reward ↑": (0.201, 0.901, 0.01)},
    ],
)
def test_one_benchmark_of_an_unknown_scale_cannot_carry_a_verdict_against_all_others(benchmarks):
    assert judged(totals(**benchmarks)) == (False, ("guessed-scale",))
    assert judged(totals(**benchmarks), accept="one-scale") == (True, ())


@pytest.mark.parametrize(
    "benchmarks",
    [
        {"MMLU": (70.1, 69.2, 1), "GSM8K": (55.2, 54.1, 1), "tickets (%)": (31.5, 80.5, 1)},
        {"MMLU": (70.1, 69.2, 1), "GSM8K": (55.2, 54.1, 1), "AIME24": (31.5, 80.5, 1)},
        {"MMLU": (70.1, 72.2, 1), "GSM8K": (55.2, 57.1, 1), "tickets": (31.5, 39.5, 1)},
    ],
)
def test_a_large_gain_stands_if_its_scale_is_known_or_the_other_benchmarks_agree(benchmarks):
    assert judged(totals(**benchmarks)) == (True, ())


def test_right_and_wrong_answers_leave_no_doubt_of_the_scale():
    right = {"x": (60, 55), "y": (60, 55), "z": (10, 90)}
    rows = [(name, f"{name}{at}", int(at < a), int(at < b)) for name, (a, b) in right.items() for at in range(100)]
    table = pd.DataFrame(rows, columns=["benchmark", "id", "a", "b"])
    assert fairtrial.compare(table, by="benchmark", average="benchmark").pair("b", "a").verdict == "better"


SPEECH = {"Libri WER ↓": (5.2, 6.1, 0.1), "TED WER ↓": (8.5, 9.3, 0.1)}


@pytest.mark.parametrize(
    ("third", "average"), [({"MCD ↓": (9.1, 5.2, 0.1)}, 7.7), ({"AMI WER ↓": (90.1, 104.6, 2)}, 40)]
)
def test_error_rates_of_any_size_are_averaged_with_each_other_alone(third, average):
    assert fairtrial.compare(totals(**SPEECH, **third), se="a").system("b").score == pytest.approx(average)


def test_the_margin_of_other_scores_does_not_cover_an_error_rate():
    table = totals(**{"Libri WER ↓": (5.2, 5.8, 0.1), "PESQ ↑": (3.11, 3.31, 0.01), "UTMOS ↑": (4.11, 4.31, 0.01)})
    assert fairtrial.compare(table, se="a", claim="b >= a", margin=1).claims[0].fails_on == ("Libri WER ↓",)


def test_two_benchmarks_that_a_guess_parts_can_be_said_to_share_a_scale():
    table = totals(Boston=(2.97, 2.71, 0.05), Energy=(1.66, 1.41, 0.05))
    with pytest.raises(fairtrial.InputError, match='accept="one-scale"'):
        judged(table, lower_is_better=True)
    assert judged(table, lower_is_better=True, accept="one-scale") == (True, ())


def test_a_loss_that_is_named_as_a_rate_is_a_percentage():
    table = totals(**{"Hallucination rate ↓": (12.2, 28.4, 0.5), "Refusal rate ↓": (15.2, 8.2, 0.5)})
    assert fairtrial.compare(table, se="a").system("b").score == pytest.approx(18.3)
    table = totals(MMLU=(65.2, 66.1, 0.3), GSM8K=(25.2, 29.1, 0.3), **{"Hallucination rate ↓": (12.2, 13.3, 0.1)})
    assert fairtrial.compare(table, se="a", claim="b >= a", margin=3).claims[0].established


TUNED = {"benchmark": ["MMLU", "GPQA", "tickets"], "a": [50.1, 30.2, 55.2], "b": [50.0, 30.1, 82.1]}


def test_shares_with_their_own_numbers_of_items_leave_no_doubt_of_the_scale():
    table = pd.DataFrame(TUNED | {"n": [14042, 448, 1319]})
    assert fairtrial.compare(table, n="n").pair("b", "a").verdict == "better"


def test_the_doubt_about_one_pair_leaves_the_other_verdicts_and_claims():
    result = fairtrial.compare(pd.DataFrame(TUNED | {"c": [59.1, 40.3, 92.3]}), n=1000, claim="c > 55")
    assert result.pair("b", "a").withheld == ("guessed-scale",)
    assert (result.pair("c", "a").verdict, result.claims[0].established) == ("better", True)


def test_bounds_are_not_held_against_a_benchmark_that_was_left_out():
    rng = np.random.default_rng(0)
    sizes = np.repeat([3, 5, 300], 40)
    scores = {name: sizes * rng.normal(mean, 0.03, 120) for name, mean in (("a", 1), ("b", 0.9))}
    table = pd.DataFrame({"benchmark": np.repeat(["Boston", "Concrete", "latency"], 40), "id": range(120), **scores})
    result = fairtrial.compare(table, by="benchmark", average="benchmark", lower_is_better=True, bounds=(0, 10))
    assert result.pair("b", "a").verdict == "better"


@pytest.mark.parametrize("adjust", ["holm", "romano-wolf"])
def test_items_of_an_unknown_scale_cannot_carry_a_verdict_against_all_others(adjust):
    rng = np.random.default_rng(0)
    means = {"a": (50, 60, 30), "b": (48, 58, 70), "c": (58, 68, 80)}
    scores = {name: rng.normal(np.repeat(own, 40), 2) for name, own in means.items()}
    table = pd.DataFrame({"benchmark": np.repeat(["x", "y", "z"], 40), "id": range(120), **scores})
    result = fairtrial.compare(table, by="benchmark", average="benchmark", adjust=adjust)
    assert (result.pair("b", "a").withheld, result.pair("c", "a").verdict) == (("guessed-scale",), "better")


@pytest.mark.parametrize(
    "rest", [{"GSM8K": (55.2, 54.9, 1)}, {"GSM8K": (55.2, 56.9, 1)}, {}, {"MATH words": (30.1, 70.2, 1)}]
)
def test_columns_of_unknown_names_cannot_carry_a_verdict_by_their_wide_gaps(rest):
    assert judged(totals(MMLU=(70.1, 70.3, 1), points=(31.5, 80.5, 1), **rest)) == (False, ("guessed-scale",))


def test_such_a_column_cannot_make_up_for_losses_within_the_margin():
    table = totals(MMLU=(70.1, 68.3, 1), GSM8K=(55.2, 53.3, 1), points=(31.5, 80.5, 1))
    assert fairtrial.compare(table, se="a", claim="b >= a", margin=2).claims[0].withheld == ("guessed-scale",)


def test_one_kind_of_error_rate_cannot_carry_a_verdict_against_others():
    table = totals(**{"Libri WER ↓": (5.2, 5.3, 0.2), "TED ECE ↓": (3.1, 3.2, 0.2), "WMT TER ↓": (61.5, 52.5, 0.5)})
    assert judged(table) == (False, ("guessed-scale",))
