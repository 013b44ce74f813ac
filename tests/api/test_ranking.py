import numpy as np
import pandas as pd
import pytest
from scipy import stats as peer
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, RepeatedKFold, ShuffleSplit, cross_validate

import fairtrial
from fairtrial import FairtrialError, stats
from tests.reading import metric, pair, scores, systems, warned

TABLE = pd.DataFrame(
    np.random.default_rng(0).normal([0.8, 0.78, 0.7], 0.04, (12, 3)).round(3),
    [f"d{at}" for at in range(12)],
    list("abc"),
)
QUICK = ("--learners", "baseline,ridge:lambda=0.01,knn:k=3", "--plan", "3", "--jobs", "1")


def test_the_order_of_rows_and_columns_changes_nothing():
    one, other = (fairtrial.rank(table, margin=0.02).to_dict() for table in (TABLE, TABLE.iloc[::-1, ::-1]))
    assert one | {"roles": None} == other | {"roles": None}


@pytest.mark.slow
@pytest.mark.parametrize(
    "content",
    [
        TABLE.to_csv(sep=";", decimal=","),
        TABLE.map("{:.1%}".format).to_csv(),
        TABLE.map("{} ± 0.02".format).to_csv(),
        TABLE.map("**{}** (0.01)".format).to_csv(sep="\t"),
        TABLE.assign(remarks="none so far").to_csv(),
        TABLE.to_csv() + "Average,0.8,0.78,0.7\n",
        TABLE.rename_axis("dataset").reset_index().to_csv(),
    ],
)
def test_a_table_as_a_paper_prints_it(write, content):
    found, clean = fairtrial.rank(write("t.csv", content)), fairtrial.rank(TABLE)
    assert found.to_dict()["n"] == 12
    assert scores(found) == pytest.approx(scores(clean))
    assert [entry["p"] for entry in metric(found)["pairs"]] == [entry["p"] for entry in metric(clean)["pairs"]]


def test_rounding_noise_is_a_tie():
    result = fairtrial.rank({"a": [0.1 + 0.2, 0.7, 0.9], "b": [0.3, 0.6, 0.8]})
    assert (pair(result)["wins"], pair(result)["ties"], systems(result)["a"]["rank"]) == (2, 1, pytest.approx(3.5 / 3))


def test_the_verdict_follows_the_ranks_and_not_the_mean():
    found = pair(fairtrial.rank({"a": [*np.linspace(0.6, 0.7, 19), -9], "b": [0.5] * 20}))
    assert (found["a"], found["verdict"], found["diff"] < 0) == ("a", "better", True)


def test_nemenyi_decides_the_pairs_beyond_the_critical_difference():
    result = fairtrial.rank(TABLE, test="nemenyi")
    ranks = {name: system["rank"] for name, system in systems(result).items()}
    for entry in metric(result)["pairs"]:
        gap = ranks[entry["b"]] - ranks[entry["a"]]
        assert entry["p_adjusted"] == pytest.approx(
            peer.studentized_range.sf(gap / np.sqrt(3 * 4 / 12 / 12), 3, np.inf)
        )
        assert (entry["verdict"] == "better") == (gap > metric(result)["omnibus"]["critical_difference"])
    assert metric(result)["cliques"] == [["a", "b"]]


@pytest.mark.parametrize(("systems_count", "test"), [(2, "wilcoxon"), (4, "wilcoxon"), (3, "sign"), (4, "nemenyi")])
def test_the_number_of_data_sets_needed_is_the_least_that_can_decide(systems_count, test):
    def ranked(n):
        return fairtrial.rank(
            pd.DataFrame(np.outer(1 + np.arange(n) / 10, range(1, systems_count + 1))).add_prefix("s"), test=test
        )

    needed = int(warned(ranked(2))["few-datasets"].rstrip(".").split()[-1])
    assert len(metric(ranked(needed - 1))["best"]) == systems_count > len(metric(ranked(needed))["best"])
    assert "few-datasets" not in warned(ranked(needed))


def test_tables_run_and_rank_in_one_command_and_saved_runs_rank_alike(data, command, refused, tmp_path):
    files = [path for path in sorted(data.glob("tables/weka-arff/*.arff")) if path.stem != "cpu"]
    result = command("run", *files, "--target", "last", *QUICK, "--out", tmp_path / "all", "--json").json
    assert [part["name"] for part in result["datasets"]] == [path.stem for path in files]
    assert (result["n"], metric(result)["systems"][-1]["name"], metric(result)["test"]) == (8, "baseline", "wilcoxon")
    assert set(fairtrial.load(tmp_path / "all").to_frame("predictions").dataset) == {path.stem for path in files}
    assert "accuracy on each data set" in str(fairtrial.load(tmp_path / "all"))

    for path in files:
        command("run", path, *QUICK, "--out", tmp_path / path.stem)
    for saved in ([tmp_path / path.stem for path in files], [tmp_path / "all"]):
        assert pair(command("rank", *saved, "--json").json) == pytest.approx(pair(result))
    assert "cpu.arff is a regression" in refused(
        "run", *files, files[0].with_name("cpu.arff"), "--target", "last", *QUICK
    )


@pytest.mark.slow
def test_an_experiment_file_gives_each_table_its_target(command, write, visits):
    write("one.csv", visits)
    write("two.csv", visits[:90])
    file = write(
        "e.toml",
        'learners = ["baseline", "knn:k=5"]\n[[data]]\npath = "one.csv"\ntarget = "relapse"\n[[data]]\npath '
        '= "two.csv"\ntarget = "site"\n',
    )
    result = command("run", file, "--json").json
    assert [part["data"]["target"] for part in result["datasets"]] == ["relapse", "site"]
    assert [entry["name"] for entry in result["metrics"]] == ["accuracy", "balanced-accuracy"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cv", "share"),
    [
        (4, 0.25),
        (RepeatedKFold(n_splits=5, n_repeats=3, random_state=0), 0.2),
        (ShuffleSplit(12, test_size=0.3, random_state=0), 0.3),
    ],
)
def test_a_grid_search_and_cross_validate_go_in_as_they_are(cv, share):
    X, y = load_diabetes(return_X_y=True)
    search = GridSearchCV(Ridge(), {"alpha": [0.1, 10]}, cv=cv, scoring="neg_mean_absolute_error").fit(X, y)
    results = {
        f"alpha={alpha}": cross_validate(
            Ridge(alpha), X, y, cv=cv, scoring=["neg_mean_absolute_error"], return_indices=True
        )
        for alpha in (0.1, 10)
    }
    expected = stats.corrected_t(
        *(-result_of_one["test_neg_mean_absolute_error"] for result_of_one in results.values()), test_share=share
    )
    for result in (fairtrial.compare(search, test="corrected-t"), fairtrial.compare(results, test="corrected-t")):
        assert (metric(result)["name"], metric(result)["best"]) == ("mean_absolute_error", ["alpha=0.1"])
        assert (pair(result)["diff"], pair(result)["se"]) == pytest.approx((expected.estimate, expected.se), rel=0.01)


def test_scores_that_may_be_repeats_need_their_number_of_folds():
    X, y = load_diabetes(return_X_y=True)
    results = {
        name: cross_validate(Ridge(alpha), X, y, cv=RepeatedKFold(n_repeats=3, random_state=0))
        for name, alpha in (("a", 0.1), ("b", 1))
    }
    with pytest.raises(FairtrialError, match="folds=K"):
        fairtrial.compare(results)
    assert pair(fairtrial.compare(results, folds=5))["df"] == 14


def test_overlapping_intervals_with_a_decided_pair_are_explained():
    shared = np.random.default_rng(0).normal(size=40)
    assert "pairing cancels shared noise" in str(fairtrial.compare({"a": shared + 0.05 + shared / 100, "b": shared}))
    assert "pairing" not in str(fairtrial.compare({"a": shared * 1.1 + 9, "b": shared}))
