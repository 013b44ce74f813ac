"""Published tables, through the command line where there is a command."""

import json

import numpy as np
import pandas as pd
import pytest

from fairtrial import stats
from tests.reading import metric, pair, scores, systems


@pytest.fixture
def published(data):
    def open_set(name):
        folder = data / "published" / name
        expected = json.loads((folder / "expected.json").read_text())
        return folder, expected.get("published"), expected["computed"]

    return open_set


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("demsar2006", ""),
        ("garcia-herrera2008", ""),
        ("ucr128", "--system classifier_name --dataset dataset_name --value accuracy"),
    ],
)
def test_friedman_and_wilcoxon(published, command, name, flags):
    folder, paper, expected = published(name)
    result = command("rank", next(folder.glob("*.csv")), *flags.split(), "--json").json
    omnibus, pairs = metric(result)["omnibus"], metric(result)["pairs"]
    assert result["n"] == expected["data sets"]
    assert {key: system["rank"] for key, system in systems(result).items()} == pytest.approx(
        expected["mean ranks"], abs=1e-5
    )
    keys = {
        "chi2": "chi2",
        "f": "f",
        "chi2_ties": "chi2, corrected for ties",
        "critical_difference": "critical difference",
    }
    assert [omnibus[key] for key in keys] == pytest.approx([expected[key] for key in keys.values()], rel=1e-5)
    if paper:
        assert (omnibus["chi2"], omnibus["f"]) == pytest.approx((paper["chi2"], paper["f"]), abs=5e-3)
    if "R+" in expected:
        assert pair(result, "C4.5+m", "C4.5")["statistic"] == expected["R+"]
    else:
        assert (
            f"{sum(entry['verdict'] != 'undecided' for entry in pairs)} of {len(pairs)}"
            == expected["pairs decided, Wilcoxon with Holm"]
        )


def test_bayesian_signed_rank(published, command):
    folder, paper, expected = published("benavoli2017")
    flags = "--system classifier --dataset dataset --value accuracy --margin 1 --baseline aode --json"
    result = command("rank", folder / "accuracy.csv", *flags.split()).json
    found = list(pair(result, "nbc", "aode")["bayes"].values())
    assert result["n"] == expected["data sets"]
    assert found == pytest.approx(list(next(iter(paper.values())).values()), abs=expected["tolerance"])
    assert found == pytest.approx(expected["baycomp, same test"], abs=0.01)


def test_delong(published, command):
    folder, paper, expected = published("asah")
    result = command("compare", folder / "markers.csv", "--ref", "outcome", "--json").json
    assert (result["n"], result["data"]["positive"]) == (expected["rows"], expected["positive"])
    assert scores(result, "auc") == pytest.approx(expected["auc"], abs=1e-6)
    table, wanted = pd.read_csv(folder / "markers.csv"), tuple(paper["DeLong, wfns against s100b"].values())
    found, direct = pair(result, "wfns", "s100b"), stats.delong(table.outcome == "Poor", table.wfns, table.s100b)
    assert (found["statistic"], found["p"]) == (direct.statistic, direct.p) == pytest.approx(wanted, abs=1e-6)


def test_false_discovery_rate(published):
    folder, _, expected = published("benjamini-hochberg1995")
    p = np.loadtxt(folder / "p-values.txt")
    assert {method: (stats.adjust(p, method) <= 0.05).sum() for method in expected} == expected


def test_bootstrap(published, command):
    folder, _, expected = published("efron-tibshirani")
    mice = command(
        "compare", folder / "treatment.txt", folder / "control.txt", "--unpaired", "--metric", "mean,median", "--json"
    ).json
    assert list(scores(mice).values()) == pytest.approx(expected["means"], abs=1e-4)
    errors = stats.bootstrap(np.loadtxt(folder / "treatment.txt")).se, systems(mice, "median")["treatment"]["se"]
    assert errors == pytest.approx(expected["se of mean and median, over all resamples"], rel=0.02)
    law = systems(command("compare", folder / "law.csv", "--ref", "lsat", "--metric", "pearson", "--json").json)["gpa"]
    assert law["score"] == pytest.approx(expected["law correlation"], abs=1e-6)
    assert law["se"] == pytest.approx(expected["its bootstrap se, 400,000 resamples"], abs=0.003)
