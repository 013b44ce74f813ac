"""Small statistics on which other tools have gone wrong."""

import dataclasses
import math

import numpy as np
import pandas as pd
import pytest

import fairtrial
from fairtrial import stats
from fairtrial.stats.inference import t_quantile
from tests.reading import metric, pair, scores, systems, warned


def test_five_folds_under_the_corrected_and_the_plain_t(command, write):
    table = write("t.csv", pd.DataFrame({"fold": range(1, 6), "a": [0.82, 0.84, 0.8, 0.83, 0.81], "b": 0.8}))
    corrected, plain = (
        command("compare", table, "--folds", "5", "--test", test, "--json").json for test in ("corrected-t", "t")
    )
    assert [pair(corrected)[key] for key in ("statistic", "p", "low", "high")] == pytest.approx(
        [1.886, 0.132, -0.009, 0.049], abs=5e-4
    )
    assert pair(plain)["p"] == pytest.approx(0.047, abs=5e-4)
    assert "eager-test" in warned(plain).keys() - warned(corrected).keys()


def test_three_against_three_unpaired(command, write):
    assert pair(command("compare", write("a", [4, 5, 6]), write("b", [1, 2, 3]), "--unpaired", "--json").json)[
        "p"
    ] == pytest.approx(0.1)


@pytest.mark.parametrize(
    "test",
    [
        stats.paired_t,
        stats.sign_test,
        stats.wilcoxon,
        stats.permutation_test,
        lambda a, b: stats.corrected_t(a, b, test_share=0.2),
    ],
)
@pytest.mark.parametrize(("n", "gap", "p"), [(4, 1, 0.125), (10, 1, 2 / 1024), (10, 0, 1)])
def test_a_constant_difference_gets_the_exact_answer(test, n, gap, p):
    b = np.arange(n) / 10
    found = test(b + gap, b)
    assert found.p == pytest.approx(p)
    assert all(value is None or math.isfinite(value) for value in dataclasses.astuple(found))


@pytest.mark.parametrize("options", [{}, {"test": "t"}, {"folds": 5}, {"folds": 2, "test": "5x2"}, {"unpaired": True}])
def test_a_constant_difference_gives_strict_json(options):
    result = fairtrial.compare({"a": [3.0] * 10, "b": [2.0] * 10}, **options)
    assert 0 < pair(result)["p"] < 0.07
    assert "nan" not in (result.to_json() + str(result)).lower()


def test_no_difference_at_all_is_equivalent_in_the_bayesian_test():
    result = fairtrial.rank({"a": np.linspace(0, 1, 12), "b": np.linspace(0, 1, 12)}, margin=0.01)
    assert pair(result)["bayes"]["equivalent"] > 0.99


def test_complete_agreement_has_an_infinite_f(command, write):
    table = write("t.csv", ["dataset,a,b,c", *(f"d{at},0.9{at},0.8,0.7" for at in range(10))])
    omnibus = metric(command("rank", table, "--json").json)["omnibus"]
    assert (omnibus["chi2"], omnibus["f"], omnibus["p"]) == (20, None, pytest.approx(6.0**-9))


def test_an_empty_cell_is_named(refused, command, write):
    table = write("t.csv", ["dataset,a,b", "iris,0.9,0.8", "wine,,0.7", "glass,0.6,0.5"])
    assert '"a" on "wine"' in refused("rank", table)
    dropped = command("rank", table, "--drop-incomplete", "--json").json
    assert (dropped["n"], "wine" in warned(dropped)["incomplete-datasets"]) == (2, True)


@pytest.mark.slow
@pytest.mark.parametrize("test", ["wilcoxon", "sign", "nemenyi"])
def test_errors_rank_as_accuracies_do(test):
    accuracy = pd.DataFrame(
        np.random.default_rng(0).normal([0.8, 0.75, 0.7], 0.04, (20, 3)).round(2), columns=list("abc")
    )
    higher, lower = (
        fairtrial.rank(accuracy, test=test, margin=0.015),
        fairtrial.rank(1 - accuracy, test=test, margin=0.015, lower_is_better=True),
    )
    assert [system["rank"] for system in systems(higher).values()] == [
        system["rank"] for system in systems(lower).values()
    ]
    for first, second in zip(metric(higher)["pairs"], metric(lower)["pairs"], strict=True):
        assert [first[key] for key in ("a", "p", "verdict", "wins", "ties")] == [
            second[key] for key in ("a", "p", "verdict", "wins", "ties")
        ]
        assert first["bayes"] == pytest.approx(second["bayes"], abs=0.015)


def test_t_quantiles():
    assert [t_quantile(0.975, df) for df in (1, 10, 30)] == pytest.approx([12.706, 2.228, 2.042], abs=5e-4)


def test_five_folds_of_twenty():
    assert scores(fairtrial.compare({"a": np.array([11, 17, 16, 13, 16]) / 20}, folds=5)) == {"a": pytest.approx(0.73)}
