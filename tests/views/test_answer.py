"""What the terminal shows."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import fairtrial
from fairtrial.views.words.number_format import number, span
from tests.reading import metric


def words(result):
    return " ".join(str(result).split())


def opening(result):
    return " ".join(str(result).partition("\n\n")[0].split())


def spaced(means, n=60, seed=0):
    """Scores whose sample means are exactly these, with independent noise of SD 1."""
    noise = np.random.default_rng(seed).normal(size=(len(means), n))
    noise = (noise - noise.mean(axis=1, keepdims=True)) / noise.std(axis=1, ddof=1, keepdims=True)
    return {name: mean + row for (name, mean), row in zip(means.items(), noise, strict=True)}


def wmt24(data):
    folder = data / "outputs/wmt24-en-de"
    return ["compare", *sorted(folder.glob("systems/*.txt")), "--ref", folder / "refA.txt"]


SCREENS = {
    "demo": lambda data: ["demo"],
    "credit-g": lambda data: ["run", data / "tables/credit-g/credit-g.arff", "--target", "class"],
    "wmt24": wmt24,
    "wmt24-documents": lambda data: [*wmt24(data), "--group", f"{data}/outputs/wmt24-en-de/docs.tsv:2"],
    "demsar": lambda data: ["rank", data / "published/demsar2006/auc.csv"],
}


@pytest.mark.parametrize("name", SCREENS)
def test_the_answer_fits_one_screen(command, data, snapshot, name):
    shown = command(*SCREENS[name](data)).out
    assert shown == snapshot(f"{name}.txt", shown)
    lines = re.sub(r"(?m)^note .*\n(  .*\n)*", "", shown).splitlines()
    assert len(lines) - (8 if name.startswith("wmt24") else 0) <= 20
    assert max(map(len, shown.splitlines())) <= 80


@pytest.mark.parametrize(
    ("means", "options", "sentence"),
    [
        ({"a": 4, "b": 2, "c": 0}, {}, "a is the best on score."),
        ({"a": 2.1, "b": 2, "c": 0}, {}, "a is better than c on score, but is not shown to beat b."),
        ({"a": 0.1, "b": 0.05, "c": 0}, {}, "None of the 3 is shown to beat another on score."),
        ({"a": 2.1, "b": 2, "c": 0}, {"margin": 1}, "a is better than c, and is equivalent to b within 1 on score."),
        (
            {"a": 4, "b": 2.1, "c": 2, "d": 0},
            {"baseline": "c"},
            "a is better than c on score; d is worse; b is undecided.",
        ),
        ({"a": 2, "b": 0}, {"baseline": "a"}, "b is worse than a on score: the difference is -2.00 (95% interval -"),
        ({"a": 2, "b": 0}, {"lower_is_better": True}, "b is better than a on score: the difference is -2.00"),
    ],
)
def test_the_first_sentence_says_what_is_established(means, options, sentence):
    assert opening(fairtrial.compare(spaced(means), test="t", **{"lower_is_better": False} | options)).startswith(
        sentence
    )


def on_two_metrics(first, second, file):
    quality, style = (fairtrial.compare(spaced(means), test="t", higher="score").to_dict() for means in (first, second))
    metrics = [metric(quality) | {"label": "quality"}, metric(style) | {"name": "style", "label": None}]
    file.write_text(json.dumps(quality | {"metrics": metrics}))
    return fairtrial.load(file)


@pytest.mark.parametrize(
    ("first", "second", "sentences"),
    [
        ((4, 2, 0), (4, 2, 0), "a is the best on quality, and also on style."),
        ((4, 2, 0), (0, 2, 4), "a is the best on quality. On style, c is the best."),
        ((4, 2, 0), (0.1, 0, 0), "a is the best on quality."),
        ((0.1, 0.05, 0), (0, 2, 2.1), "On style, c and b are better than a. None of the 3 is shown to beat another"),
    ],
)
def test_another_metric_is_named_where_it_decides_more_or_otherwise(first, second, sentences, tmp_path):
    result = on_two_metrics(*(dict(zip("abc", means, strict=True)) for means in (first, second)), tmp_path / "r.json")
    assert opening(result).startswith(sentences)


def test_a_claim_on_a_pair_outside_the_table_gets_its_numbers():
    result = fairtrial.compare(spaced({"a": 4, "b": 2, "c": 0}), claim="c < b", test="t")
    assert "b scores higher than c: score +2.00 (95% interval" in opening(result)


def test_a_pair_that_only_the_adjustment_holds_back_is_explained():
    systems = spaced({"a": 0.43, "b": 0.3, "c": 0.2, "d": 0})
    raw = stats.ttest_rel(systems["a"], systems["d"]).pvalue
    assert 0.05 / 6 < raw < 0.05 / 3
    text = words(fairtrial.compare(systems, test="t"))
    assert f"Only the adjustment for 6 pairs leaves a against d (raw p = {raw:.3f}) undecided. --baseline would" in text
    assert fairtrial.compare(systems, test="t", baseline="d").pair("a", "d").verdict == "better"
    assert "adjustment" not in words(fairtrial.compare(systems, test="t", adjust="none"))


def needed(result, unit):
    return int(
        re.search(rf"a new test on about ([\d,]+) {unit}s? (?:each )?would settle", words(result))[1].replace(",", "")
    )


@pytest.mark.parametrize(("gap", "n"), [(0.2, 60), (0.1, 200), (0.6, 10)])
def test_the_items_that_would_settle_a_mean_give_about_80_percent_power(gap, n):
    from statsmodels.stats.power import TTestPower

    systems = spaced({"a": gap, "b": 0}, n)
    size = needed(fairtrial.compare(systems, test="t"), "item")
    assert 0.78 < TTestPower().power(gap / np.std(systems["a"] - systems["b"], ddof=1), size, 0.05) < 0.87


@pytest.mark.parametrize(("only_a", "only_b", "n"), [(8, 3, 100), (60, 45, 1000), (3, 0, 50)])
def test_the_items_that_would_settle_right_or_wrong_give_about_80_percent_power(only_a, only_b, n):
    a, b = np.zeros((2, n), dtype=int)
    a[:only_a], b[only_a : only_a + only_b] = 1, 1
    size = needed(fairtrial.compare({"a": a, "b": b}), "item")
    shares = [only_a / n, only_b / n, 1 - (only_a + only_b) / n]
    wins, losses, _ = np.random.default_rng(0).multinomial(size, shares, 4000).T
    assert 0.76 < np.mean(2 * stats.binom.cdf(losses, wins + losses, 0.5) < 0.05) < 0.95


@pytest.mark.slow
def test_the_data_sets_that_would_settle_a_ranking_give_about_80_percent_power():
    systems = spaced({"a": 0.4, "b": 0}, 25)
    size = needed(fairtrial.rank(pd.DataFrame(systems)), "data set")
    drawn = np.random.default_rng(0).choice(systems["a"] - systems["b"], (1000, size))
    assert 0.7 < np.mean(stats.wilcoxon(drawn, axis=1, method="approx").pvalue < 0.05) < 0.92


@pytest.mark.parametrize("claim", ["a >= b", "a ~ b"])
def test_the_items_that_would_settle_a_claim_with_a_margin(claim):
    systems = spaced({"a": 0, "b": 0.05})
    size = needed(fairtrial.compare(systems, claim=claim, margin=0.2, test="t"), "item")
    drawn = np.random.default_rng(0).normal(-0.05, np.std(systems["a"] - systems["b"], ddof=1), (1000, size))
    p = stats.ttest_1samp(drawn, -0.2, axis=1, alternative="greater").pvalue
    if "~" in claim:
        p = np.maximum(p, stats.ttest_1samp(drawn, 0.2, axis=1, alternative="less").pvalue)
    assert 0.76 < np.mean(p < 0.05) < 0.88


@pytest.mark.slow
def test_few_items_that_would_settle_a_permutation_test():
    old, new = np.array([[7, 5, 8, 6, 4, 7], [9, 6, 8, 9, 6, 8]])
    result = fairtrial.compare({"old": old, "new": new})
    assert opening(result).startswith("new and old are undecided: the difference is +1.5. ")
    drawn = np.random.default_rng(0).choice(new - old, (300, needed(result, "item")))
    p = stats.permutation_test([drawn], np.mean, permutation_type="samples", axis=1).pvalue
    assert np.mean(p < 0.05) > 0.75


def test_a_system_that_has_won_every_time_needs_enough_wins_and_twice_the_items():
    assert needed(fairtrial.compare({"a": [1] * 5, "b": [0] * 5}), "item") == 10
    assert needed(fairtrial.rank(pd.DataFrame({"a": [0.9, 0.8], "b": [0.5, 0.3]})), "data set") == 6
    assert stats.binomtest(6, 6).pvalue < 0.05 < stats.binomtest(5, 5).pvalue


def test_more_data_is_not_advised_for_a_claim_that_the_gap_speaks_against():
    text = words(fairtrial.compare(spaced({"old": 0.2, "new": 0}), claim="new > old"))
    assert "The gap points the other way: old is ahead of new." in text
    assert "would settle" not in text


def test_with_samples_of_their_own_only_the_two_systems_are_counted():
    two = spaced({"a": 0.25, "b": 0})
    counts = [
        needed(fairtrial.compare(systems, unpaired=True, test="t", adjust="none"), "item")
        for systems in (two, two | spaced({"c": -5, "d": -9}))
    ]
    # Two samples of 260 detect 0.25 standard deviations.
    assert counts == pytest.approx([260, 260], abs=15)


def test_a_second_metric_is_named_where_only_one_system_has_the_first():
    truth = [1, 0] * 20
    result = fairtrial.compare({"a": [0] * 40, "b": truth}, reference=truth, metrics="precision,accuracy", positive=1)
    assert "On accuracy, b is better than a." in opening(result)


def test_groups_are_what_is_counted_where_there_are_groups():
    assert needed(fairtrial.compare(spaced({"a": 0.2, "b": 0}), group=np.arange(60) // 3), "group") > 40


def test_a_gap_near_nothing_gets_no_count():
    text = words(fairtrial.compare(spaced({"a": 0.001, "b": 0})))
    assert "too small to settle with 100 times the items" in text
    assert "new test" not in text


def test_a_doubt_comes_before_the_table_a_note_after_it_and_a_detail_only_when_asked():
    systems = spaced({"a": 2, "b": 0})
    result = fairtrial.compare({**systems, "c": systems["b"]}, group=np.arange(60) // 10)
    assert str(result).index("(95% interval)") < str(result).index("note (identical-systems)")
    assert "--details has notes on: few-groups" in str(result)
    assert "note (few-groups)" in result.to_text(details=True)
    votes = {"left": ["a"] * 40, "right": ["b"] * 40, "winner": ["a", "a", "a", "b"] * 10}
    shown = str(fairtrial.arena(votes))
    assert shown.index("withheld (fixed-sides)") < shown.index("(95% interval)")


def numbers_in(text, title):
    rows = text.partition(title)[2].partition("\n\n")[0].splitlines()[2:]
    return [[float(cell) for cell in re.findall(r"(?<= )[-+]?\d[\d.e-]*", row)] for row in rows]


@pytest.mark.slow
def test_a_student_can_check_a_paired_t_test_from_the_details(command, tmp_path):
    fairtrial.synth("linear", rows=100, out=tmp_path / "toy.csv")
    arguments = ["run", tmp_path / "toy.csv", "--target", "y", "--learners", "ridge,knn", "--plan", 5, "--test", "t"]
    text = command(*arguments, "--jobs", 1, "--details").out
    ridge, knn = np.array(numbers_in(text, "rmse on each split:")).T
    by_hand = stats.ttest_rel(ridge, knn)
    gaps = ridge - knn
    expected = [gaps.mean(), stats.sem(gaps), by_hand.statistic, 4, by_hand.pvalue, by_hand.pvalue]
    assert numbers_in(text, "Tests on rmse (t-test):")[0] == pytest.approx(expected, rel=0.01)
    assert len(re.findall(r"(?m)^\d +lambda=\S+ +k=\d+$", text)) == 5
    assert "lambda=" not in command(*arguments, "--jobs", 1).out


def test_the_details_have_every_pair_in_80_columns():
    result = fairtrial.compare(spaced({f"system-{at}": at / 5 for at in range(7)}), margin=0.1, test="t")
    text = result.to_text(details=True).partition("Signature")[0]
    assert all(f"{pair.a} vs {pair.b}" in text for pair in result.metrics[0].pairs)
    assert max(map(len, text.splitlines())) <= 80


def test_a_stored_result_is_printed_again(command, refused, tmp_path):
    result = fairtrial.compare(spaced({"a": 0, "b": 1}), claim="a > b", out=tmp_path / "kept")
    assert command("report", tmp_path / "kept", "--details").out == result.to_text(details=True) + "\n"
    assert command("report", tmp_path / "kept").status == 0
    assert "--out" in refused("report", tmp_path / "kept", "--figure", "scores")
    assert "cannot hold them" in refused("report", tmp_path / "kept", "--out", tmp_path / "f.svg", "--details")


def test_one_system_gets_an_interval_in_each_level():
    right, levels = np.arange(100) % 5 < 3, np.repeat(["first", "second"], [40, 60])
    right[:10] = True
    shown = str(fairtrial.compare({"only": right}, by=levels))
    for level in ("first", "second"):
        wilson = stats.binomtest(right[levels == level].sum(), (levels == level).sum()).proportion_ci(method="wilson")
        low, high = re.search(rf"{level} .*\((\S+) to (\S+)\)", shown).groups()
        assert (float(low), float(high)) == pytest.approx(wilson, abs=0.0051)


@given(st.floats(-1, 1), st.integers(0, 12), st.sampled_from(["", "+"]))
def test_what_rounds_to_zero_has_no_sign(value, places, sign):
    text = number(value, places, sign)
    assert float(text) != 0 or text[0] == "0"


def test_an_interval_that_excludes_zero_does_not_seem_to_reach_it():
    assert span(0.0004, 0.05, 3, "+") == "+0.0004 to +0.0500"


NEAR_THE_ENDS = {"a": [1, 1, 0.99, 0.2], "b": [0, 0.01, 0, 0.9]}
FOLDS = pd.DataFrame(NEAR_THE_ENDS).reset_index(names="fold").melt("fold", var_name="model", value_name="test_accuracy")


@pytest.mark.parametrize(
    ("make", "most"),
    [
        (lambda: fairtrial.compare({"a": [1, 1, 1, 1, 1, 0], "b": [0, 0, 0, 0, 1, 1]}, group=[1, 1, 2, 2, 3, 3]), 1),
        (lambda: fairtrial.compare(NEAR_THE_ENDS, bounds=(0, 1)), 1),
        (lambda: fairtrial.compare(FOLDS, system="model", value="test_accuracy", fold="fold"), 1),
        (lambda: fairtrial.rank(pd.DataFrame(NEAR_THE_ENDS), metrics="accuracy"), 1),
        (lambda: fairtrial.rank(100 * pd.DataFrame(NEAR_THE_ENDS), metrics="test_auc"), 100),
    ],
)
def test_no_interval_leaves_the_range_of_its_metric(make, most):
    found = metric(make())
    assert (min(one["low"] for one in found["systems"]), max(one["high"] for one in found["systems"])) == (0, most)
    assert all(-most <= pair["low"] < pair["high"] == most >= pair.get("detectable", 0) for pair in found["pairs"])


def test_scores_of_no_known_range_keep_their_whole_interval():
    low, high = stats.ttest_1samp(NEAR_THE_ENDS["a"], 0).confidence_interval()
    found = fairtrial.rank(pd.DataFrame(NEAR_THE_ENDS)).system("a")
    assert (found.low, found.high) == pytest.approx((low, high))


def test_rows_that_a_curve_cannot_pin_down_get_no_number(command, data):
    arguments = ["--target", "class", "--learners", "ridge,knn", "--plan", 5, "--jobs", 1]
    text = command("curve", data / "tables/credit-g/credit-g.arff", *arguments).words
    assert "The rows that ridge and knn would need to level off cannot be estimated" in text
    assert "never" not in text


def test_metrics_whose_names_show_a_gain_share_one_sentence(command, write):
    scores = spaced({"accuracy": 5, "recall": 6, "latency": 7})
    files = [write(f"{name}.csv", pd.DataFrame(scores) + gap) for name, gap in (("old", 0), ("new", 1))]
    said = command("compare", *files, *(part for name in scores for part in ("--value", name))).words
    assert "Lower is better for latency. Higher is better for accuracy and recall." in said
    assert said.count("Higher is better") == said.count("Lower is better") == 1
