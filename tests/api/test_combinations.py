"""Options in combination, each held against a peer, a formula, or the same data given another way."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

import fairtrial
from fairtrial.core.seeds import generator

LONG = {"system": "system", "id": "id", "value": "judge"}


@pytest.fixture
def judged():
    rng, n = np.random.default_rng(1), 240
    of_items = {
        "id": range(n),
        "domain": rng.choice(["law", "news", "web"], n, p=[0.03, 0.5, 0.47]),
        "w": rng.integers(1, 5, n),
        "doc": np.arange(n) // 4,
    }
    labelled, tables = rng.random(n) < 0.4, []
    for system, level in (("old", 0.45), ("new", 0.55)):
        human = rng.normal(level, 0.12, n).clip(0, 1)
        judge, weak = ((human + rng.normal(0.05, sd, n)).clip(0, 1) for sd in (0.04, 0.2))
        scores = {"judge": judge, "weak": weak, "human": np.where(labelled, human, np.nan), "cost": rng.random(n)}
        tables.append(pd.DataFrame({"system": system, **of_items, **scores}))
    return pd.concat(tables, ignore_index=True)


def levels(result):
    return {part["name"]: part for part in result.to_dict()["by"]}


def first_pair(part):
    return part["metrics"][0]["pairs"][0]


def codes(result):
    return {notice.code for notice in result.warnings}


def assert_levels_are_as_alone(result, alone):
    """Each level has the numbers of its rows alone, and statsmodels' Holm over all the levels."""
    raw, adjusted = [], []
    for name, part in levels(result).items():
        for pair in part["metrics"][0]["pairs"]:
            expected = alone(name).pair(pair["a"], pair["b"])
            assert [pair[key] for key in ("diff", "low", "high", "p")] == pytest.approx(
                [expected.diff, expected.low, expected.high, expected.p]
            )
            raw.append(pair["p"])
            adjusted.append(pair["p_adjusted"])
    assert len(raw) > 1
    assert adjusted == pytest.approx(multipletests(raw, method="holm")[1])


@pytest.mark.parametrize(
    "options",
    [{"human": "human"}, {"human": "human", "unpaired": True}, {"unpaired": True, "test": "t"}, {"sequential": True}],
    ids=str,
)
def test_a_level_is_judged_as_its_rows_alone_are(judged, options):
    result = fairtrial.compare(judged, by="domain", **LONG, **options)
    assert_levels_are_as_alone(result, lambda name: fairtrial.compare(judged[judged.domain == name], **LONG, **options))
    too_few_labels = "human" in options
    assert ("law" not in levels(result), "small-level" in codes(result)) == (too_few_labels, too_few_labels)


def test_a_level_of_independent_samples_is_welch_s_test(judged):
    kept = judged.drop(index=range(100, 200))
    result = fairtrial.compare(kept, by="domain", unpaired=True, test="t", **LONG)
    news = [own.judge for _, own in kept[kept.domain == "news"].groupby("system")]
    assert first_pair(levels(result)["news"])["p"] == pytest.approx(stats.ttest_ind(*news, equal_var=False).pvalue)


def test_a_level_that_only_one_sample_has_gets_no_comparison(judged):
    kept = judged[(judged.system == "new") | (judged.domain != "law")]
    result = fairtrial.compare(kept, by="domain", unpaired=True, **LONG)
    assert list(levels(result)) == ["news", "web"]
    assert "small-level" in codes(result)


def test_with_every_item_labelled_a_weighted_estimate_is_the_weighted_mean(judged):
    table = judged.assign(human=judged.weak)
    result, new = fairtrial.compare(table, human="human", weight="w", **LONG), table[table.system == "new"]
    assert result.system("new").score == pytest.approx(np.average(new.human, weights=new.w))
    plain = fairtrial.compare(table, weight="w", **LONG | {"value": "human"})
    assert result.system("new").se == pytest.approx(plain.system("new").se)


def test_items_of_weight_0_are_as_if_absent_from_a_corrected_score(judged):
    table = judged.assign(w=(judged.id % 3 > 0) * 2)
    weighted, fewer = (
        fairtrial.compare(table, human="human", weight="w", **LONG),
        fairtrial.compare(table[table.w > 0], human="human", **LONG),
    )
    assert weighted.pair("new", "old").diff == pytest.approx(fewer.pair("new", "old").diff, rel=1e-3)
    assert weighted.system("new").labelled == fewer.system("new").labelled


def test_corrected_independent_samples_add_their_variances(judged):
    result = fairtrial.compare(judged, human="human", unpaired=True, **LONG)
    alone = [fairtrial.compare(own, human="human", **LONG).system(name) for name, own in judged.groupby("system")]
    assert result.pair("new", "old").diff == pytest.approx(alone[0].score - alone[1].score)
    assert result.pair("new", "old").se == pytest.approx(np.hypot(alone[0].se, alone[1].se))


def test_each_judge_is_corrected_and_a_cost_is_not(judged):
    result = fairtrial.compare(judged, human="human", **LONG | {"value": ["judge", "weak", "cost"]})
    alone = fairtrial.compare(judged, human="human", **LONG | {"value": "weak"})
    assert [metric.name for metric in result.metrics] == ["judge", "human-from-weak", "cost"]
    assert result.pair("new", "old", metric="human-from-weak").diff == pytest.approx(alone.pair("new", "old").diff)
    assert result.system("new", metric="cost").score == pytest.approx(judged[judged.system == "new"].cost.mean())
    assert 'taken for a judge of "human"' in " ".join(result.to_text().split())


def test_a_length_is_no_judge_whatever_it_is_called(judged):
    table = judged.assign(n_words=(200 * judged.judge).round(), spend=judged.cost)
    result = fairtrial.compare(table, human="human", **LONG | {"value": ["judge", "n_words", "spend"]})
    means = table[table.system == "new"][["n_words", "spend"]].mean()
    assert [result.system("new", metric=name).score for name in means.index] == pytest.approx(list(means))
    with pytest.raises(fairtrial.InputError, match="Put the judge first"):
        fairtrial.compare(table, human="human", **LONG | {"value": ["cost", "judge"]})


def test_labels_that_are_not_random_within_a_level_are_named(judged):
    easy = judged.id.map(judged.groupby("id").judge.mean()) > 0.55
    chosen = np.where(judged.domain == "news", easy, ~easy & (judged.id % 2 == 0))
    result = fairtrial.compare(judged.assign(human=judged.judge.where(chosen)), human="human", by="domain", **LONG)
    assert any(one.code == "labels-not-random" and '"news"' in one.message for one in result.warnings)


def test_independent_samples_are_never_averaged_over_different_tasks(judged):
    kept = judged[(judged.system == "new") | (judged.domain != "law")]
    with pytest.raises(fairtrial.InputError, match='old has no item of "law"'):
        fairtrial.compare(kept, by="domain", unpaired=True, average="task", **LONG)


def test_each_column_of_scores_may_have_labels_of_its_own(judged):
    table = judged.assign(stars=(5 * judged.weak).round().where(judged.id < 60))
    result = fairtrial.compare(table, human=["human", "stars"], **LONG | {"value": ["judge", "weak"]})
    alone = fairtrial.compare(table, human="stars", **LONG | {"value": "weak"})
    assert result.system("new", metric="weak").score == pytest.approx(alone.system("new").score)
    turned = fairtrial.compare(
        table, human=["human", "stars"], metrics=["weak", "judge"], **LONG | {"value": ["judge", "weak"]}
    )
    assert turned.system("new").score == pytest.approx(alone.system("new").score)
    with pytest.raises(fairtrial.InputError, match="one for each"):
        fairtrial.compare(table, human=["human", "stars"], **LONG)


def test_the_agreement_of_raters_does_not_depend_on_pairing():
    rng = np.random.default_rng(0)
    index = pd.MultiIndex.from_product([["a", "b"], range(30), range(3)], names=["system", "id", "rater"])
    table = pd.DataFrame({"score": (rng.normal(size=(60, 1)) + rng.normal(size=(60, 3))).ravel()}, index).reset_index()
    paired, apart = (fairtrial.compare(table, system="system", rater="rater", unpaired=flag) for flag in (False, True))
    assert apart.to_dict()["agreement"]["alpha"] == pytest.approx(paired.to_dict()["agreement"]["alpha"])


@pytest.fixture(scope="module")
def kept_run(tmp_path_factory):
    """Site C has four rows, so that some folds lack it."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("run")
    x = rng.normal(size=120).round(3)
    table = pd.DataFrame({"x": x, "site": rng.permutation(np.repeat(list("ABC"), [70, 46, 4]))})
    table.assign(y=np.where(x + rng.normal(size=120) > 0, "yes", "no")).to_csv(folder / "table.csv", index=False)
    options = {"learners": "baseline,knn:k=5", "plan": "3x5", "metrics": "accuracy", "jobs": 1}
    return folder, table, fairtrial.run(folder / "table.csv", target="y", by="site", out=folder / "out", **options)


def pairs_by_level(result):
    return {
        name: [part["n"], *(first_pair(part)[key] for key in ("diff", "se", "p"))]
        for name, part in levels(result).items()
    }


@pytest.mark.slow
@pytest.mark.parametrize("route", ["the run's table", "a named table", "values", "an added column", "--fold"])
def test_the_same_predictions_get_the_same_levels_by_every_route(kept_run, route):
    folder, table, run = kept_run
    file = folder / "out/predictions.csv"
    with_site = pd.read_csv(file).assign(site=lambda rows: table.site.to_numpy()[rows.row - 1])
    folded = {"system": "learner", "id": "row", "value": "prediction", "reference": "truth"}
    given, options = {
        "the run's table": (file, {"by": "site"}),
        "a named table": (file, {"by": f"{folder / 'table.csv'}:site"}),
        "values": (file, {"by": table.site}),
        "an added column": (with_site, {"by": "site"}),
        "--fold": (with_site, {"by": "site", "fold": "fold", "repeat": "repeat", **folded}),
    }[route]
    found, expected = pairs_by_level(fairtrial.compare(given, metrics="accuracy", **options)), pairs_by_level(run)
    assert list(found) == ["A", "B", "C"]
    assert found == {name: pytest.approx(numbers) for name, numbers in expected.items()}


@pytest.mark.slow
def test_levels_are_never_taken_from_a_table_in_another_order(kept_run, tmp_path):
    folder = kept_run[0]
    pd.read_csv(folder / "table.csv").sort_values("site").to_csv(tmp_path / "sorted.csv", index=False)
    with pytest.raises(fairtrial.InputError, match="not the table that was tested"):
        fairtrial.compare(folder / "out/predictions.csv", by=f"{tmp_path / 'sorted.csv'}:site")
    with pytest.raises(fairtrial.InputError, match="differs between the predictions for one row"):
        fairtrial.compare(folder / "out/predictions.csv", by="fold")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["format", "fold"])
def test_a_column_of_the_table_wins_over_one_that_the_run_wrote(kept_run, tmp_path, name):
    pd.read_csv(kept_run[0] / "table.csv").rename(columns={"site": name}).to_csv(tmp_path / "table.csv", index=False)
    fairtrial.run(tmp_path / "table.csv", target="y", learners="baseline", plan="2x2", jobs=1, out=tmp_path / "out")
    assert {"A", "B"} <= set(levels(fairtrial.compare(tmp_path / "out/predictions.csv", by=name)))


FOLDED = {"system": "learner", "value": "prediction", "reference": "truth", "fold": "fold", "repeat": "repeat"}


@pytest.mark.slow
def test_an_item_that_one_repeat_lacks_is_left_out_of_all(kept_run):
    rows = pd.read_csv(kept_run[0] / "out/predictions.csv")
    holed = rows[~((rows.learner == "baseline") & (rows.repeat == 2) & rows.row.isin([3, 50]))]
    dropped = fairtrial.compare(holed, id="row", missing="drop", **FOLDED)
    without = fairtrial.compare(rows[~rows.row.isin([3, 50])], id="row", **FOLDED)
    assert dropped.metrics[0].pairs == without.metrics[0].pairs
    assert dropped.to_dict()["data"]["missing_items"] == {"items": 2, "of": 120, "systems": {"baseline": 2}}


@pytest.mark.slow
def test_rows_of_a_fold_without_ids_are_never_shifted_to_close_a_hole(kept_run):
    rows = pd.read_csv(kept_run[0] / "out/predictions.csv")[["learner", "repeat", "fold", "truth", "prediction"]]
    with pytest.raises(fairtrial.InputError, match="nothing says which"):
        fairtrial.compare(rows.drop(index=5), missing="drop", **FOLDED)


def test_a_failed_fold_leaves_the_corrected_t_test_of_the_others():
    a, b = np.array([0.8, 0.82, 0.79, 0.85, np.nan]), np.array([0.7, 0.76, 0.71, 0.72, 0.7])
    pair = fairtrial.compare(pd.DataFrame({"fold": range(5), "a": a, "b": b}), fold="fold", missing="drop").pair(
        "a", "b"
    )
    gaps = (a - b)[:4]
    assert pair.se == pytest.approx(gaps.std(ddof=1) * np.sqrt(1 / 4 + 1 / 3))  # Nadeau and Bengio, for four folds
    assert pair.df == 3


def test_a_race_of_groups_is_one_on_their_means_and_counts_every_call():
    rng = np.random.default_rng(0)
    group = np.repeat(np.arange(300), rng.integers(1, 8, 300))
    scores = pd.DataFrame({"old": rng.random(len(group)) < 0.3, "new": rng.random(len(group)) < 0.7}) * 1.0
    result = fairtrial.race(scores, group=group)
    found, order = result.to_dict(), generator(0, "race").permutation(300)
    reached = order[: found["groups"]]
    assert result.best == ("new",)
    assert result.system("new").score == pytest.approx(scores.new.groupby(group).mean()[reached].mean())
    assert (
        found["calls"] == 2 * found["n"] == 2 * np.isin(group, reached).sum() == 2 * len(group) - found["calls_saved"]
    )
    assert fairtrial.race(scores, group=group, budget=51).to_dict()["calls"] in range(38, 52)


def test_a_replay_says_when_its_missing_items_could_turn_it():
    old, new = np.zeros(400), np.where(np.arange(400) % 4, np.nan, 0.6)
    assert "missing-matters" in codes(fairtrial.race({"old": old + 0.3, "new": new}, missing="drop"))


@pytest.fixture
def votes():
    rng, n, names = np.random.default_rng(0), 600, np.array(["x", "y", "z"])
    left = rng.integers(3, size=n)
    right = (left + rng.integers(1, 3, n)) % 3
    winner = np.where(rng.random(n) < 0.5 + 0.12 * (left - right), "left", "right")
    topic = rng.permutation(np.repeat(["code", "math", "poems"], [300, 298, 2]))
    return pd.DataFrame({"left": names[left], "right": names[right], "winner": winner, "topic": topic})


def test_a_level_of_an_arena_is_judged_as_its_battles_alone_are(votes):
    result = fairtrial.arena(votes, by="topic")
    assert_levels_are_as_alone(result, lambda name: fairtrial.arena(votes[votes.topic == name]))
    assert (list(levels(result)), codes(result)) == (["code", "math"], {"small-level"})


def test_counted_battles_are_as_many_rows(votes):
    counts = votes.groupby(["left", "right", "winner"]).size().rename("n").reset_index()
    counted, each = fairtrial.arena(counts, weight="n"), fairtrial.arena(votes)
    assert (counted.to_dict()["n"], counted.warnings) == (600, ())
    assert [pair.p for pair in counted.metrics[0].pairs] == pytest.approx([pair.p for pair in each.metrics[0].pairs])


def test_a_counted_win_rate_is_wins_and_losses():
    pair = fairtrial.arena({"left": ["a"], "right": ["b"], "winner": [0.42], "n": [100]}, weight="n").pair("a", "b")
    assert (pair.wins, pair.ties, pair.losses) == (58, 0, 42)
    assert pair.p == pytest.approx(stats.binomtest(58, 100).pvalue)


@pytest.mark.parametrize(("half", "expected"), [(0.5, (50, 0, 50)), ("tie", (0, 100, 0))])
def test_a_counted_half_is_a_win_rate_where_it_is_all_that_two_systems_have(half, expected):
    table = {"left": ["a"], "right": ["b"], "winner": [half], "n": [100]}
    pair = fairtrial.arena(table, weight="n").pair("a", "b")
    assert (pair.wins, pair.ties, pair.losses) == expected


def test_a_counted_half_beside_wins_is_ties():
    table = {"left": ["a"] * 3, "right": ["b"] * 3, "winner": [0, 0.5, 1], "n": [30, 50, 20]}
    pair = fairtrial.arena(table, weight="n").pair("a", "b")
    assert (pair.wins, pair.ties, pair.losses) == (30, 50, 20)


def test_a_level_that_one_of_two_systems_has_swept_is_shown():
    table = pd.DataFrame({"winner": list("aab"), "n": [40, 20, 20], "topic": list("xyy")}).assign(left="a", right="b")
    result = fairtrial.arena(table, weight="n", by="topic", accept="fixed-sides")
    assert {name: first_pair(part)["verdict"] for name, part in levels(result).items()} == {
        "x": "better",
        "y": "undecided",
    }
    assert "on win-rate in each part" in result.to_text()


@pytest.mark.parametrize(("count", "cause"), [(0.5, "whole numbers"), (-1, "0 or more"), (1e12, "past the limit")])
def test_counts_that_are_none_are_refused(votes, count, cause):
    with pytest.raises(fairtrial.InputError, match=cause):
        fairtrial.arena(votes.assign(n=count), weight="n")


def test_a_level_of_a_ranking_is_wilcoxon_s_test_on_its_data_sets():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal([0.8, 0.75, 0.7], 0.05, (21, 3)), columns=list("abc"))
    table = table.assign(dataset=[f"d{at}" for at in range(21)], kind=["text"] * 11 + ["image"] * 9 + ["audio"])
    result = fairtrial.rank(table, by="kind")
    assert_levels_are_as_alone(result, lambda name: fairtrial.rank(table[table.kind == name].drop(columns="kind")))
    pair, text = first_pair(levels(result)["text"]), table[table.kind == "text"]
    assert pair["p"] == pytest.approx(stats.wilcoxon(text[pair["a"]], text[pair["b"]]).pvalue)
    assert result.metrics == fairtrial.rank(table.drop(columns="kind")).metrics
    assert codes(result) == {"small-level"}


def test_nemenyi_s_test_is_adjusted_across_the_levels_and_too_few_data_sets_are_named():
    table = pd.DataFrame(np.random.default_rng(0).normal([1, 0, 0], size=(20, 3)), columns=list("abc"))
    table = table.assign(dataset=[f"d{at}" for at in range(20)], kind=list("wxyz") * 5)
    pairs = list(map(first_pair, levels(fairtrial.rank(table, by="kind", test="nemenyi")).values()))
    assert [pair["p_adjusted"] for pair in pairs] == pytest.approx([min(4 * pair["p"], 1) for pair in pairs])
    assert "few-datasets" in codes(fairtrial.rank(table, by="kind"))


def test_a_data_set_may_have_scores_in_several_levels():
    index = pd.MultiIndex.from_product([range(8), ["a", "b"], ["dev", "test"]], names=["dataset", "system", "part"])
    table = pd.DataFrame({"score": np.random.default_rng(0).random(32)}, index).reset_index()
    options = {"system": "system", "dataset": "dataset", "value": "score"}
    result = fairtrial.rank(table, by="part", **options)
    assert_levels_are_as_alone(result, lambda name: fairtrial.rank(table[table.part == name], **options))
    assert result.to_dict()["n"] == levels(result)["dev"]["n"] == 8


def test_shuffled_tables_are_refused_also_beside_a_table_of_references(write):
    rows = pd.DataFrame({"speaker": [f"s{at // 2}" for at in range(12)], "prediction": list("xy") * 6})
    files = [write("a.csv", rows), write("b.csv", rows[::-1])]
    with pytest.raises(fairtrial.InputError, match="list their ids differently"):
        fairtrial.compare(files, reference=write("ref.csv", pd.DataFrame({"gold": list("xy") * 6})))
