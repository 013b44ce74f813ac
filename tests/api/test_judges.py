import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fairtrial


def judged(items=400, labels=40, bias=0.5, gap=0.0, seed=0):
    """The judge correlates 0.9 with people, and flatters a."""
    rng = np.random.default_rng(seed)
    human = rng.normal(size=(2, items)) + [[0], [gap]]
    judge = human + rng.normal(0, 0.484, (2, items)) + [[bias], [0]]
    human[:, labels:] = np.nan
    columns = {"system": np.repeat(["a", "b"], items), "item": np.tile(np.arange(items), 2)}
    return pd.DataFrame(columns | {"judge": judge.ravel(), "human": human.ravel()})


def corrected(table, **options):
    return fairtrial.compare(table, system="system", id="item", value="judge", human="human", **options)


def codes(result):
    return {notice.code for notice in result.warnings}


def doubts(result):
    return {notice.code for notice in result.warnings if notice.kind == "withhold"}


def words(result):
    return " ".join(str(result).split())


def test_hanna_gives_the_estimates_of_ppi_python(data):
    expected = json.loads((data / "evals/hanna/expected.json").read_text())
    result = fairtrial.compare(data / "evals/hanna/coherence_30_labelled.csv", system="system", human="human")
    for name, listed in expected["systems"].items():
        system = result.system(name)
        assert (system.score, system.judge_score) == pytest.approx((listed["ppi_tuned"], listed["judge_only"]))
        assert (system.human_score, system.labelled) == pytest.approx((np.mean(listed["classical_ci"]), 30))
        assert 1 < (system.high - system.low) / np.ptp(listed["ppi_tuned_ci"]) < 1.4
    for names, listed in expected["differences"].items():
        assert result.pair(*names.split(" - ")).diff == pytest.approx(listed["ppi_tuned"])


def test_a_judge_that_has_two_of_hanna_s_systems_the_wrong_way_is_overruled(data):
    table = pd.read_csv(data / "evals/hanna/coherence_full.csv").query("system in ['HINT', 'XLNet']")
    result = corrected(table.assign(judge=table.chatgpt_prompt1, human=table.human.where(table.item % 2 == 0)))
    assert result.best == ("XLNet",)
    assert "The judge alone would have" in words(result)
    assert result.to_dict()["judge"]["leader"] == "HINT"


def test_a_judge_s_bias_gives_no_verdict_and_is_told():
    result = corrected(judged())
    assert result.pair("a", "b").verdict == "undecided"
    assert "would have named a the winner" in words(result)
    assert "random choice" in words(result)


def test_a_good_judge_narrows_the_interval_and_is_worth_that_many_labels():
    table = judged(2000, 200)
    result, labels = corrected(table), table.dropna().pivot(index="item", columns="system", values="human")
    pair, alone = result.pair("a", "b"), stats.ttest_rel(labels.a, labels.b).confidence_interval()
    narrowing = (pair.high - pair.low) / (alone.high - alone.low)
    assert narrowing < 0.65
    assert result.to_dict()["judge"]["worth"] == pytest.approx(200 / narrowing**2 - 200, rel=0.15)


@pytest.mark.parametrize("scale", [0.01, -1])
def test_a_judge_on_another_scale_helps_as_much(scale):
    table = judged(gap=0.6, bias=0)
    plain, scaled = corrected(table), corrected(table.assign(judge=table.judge * scale))
    assert scaled.pair("a", "b").diff == pytest.approx(plain.pair("a", "b").diff)
    assert scaled.to_dict()["judge"]["leader"] == "b"


def test_a_constant_judge_leaves_the_labels_alone():
    result = corrected(judged().assign(judge=0.1))
    assert result.system("a").score == pytest.approx(result.system("a").human_score)
    assert result.to_dict()["judge"]["worth"] == 0
    assert "would have" not in words(corrected(judged(gap=1).assign(judge=0.1)))


def test_a_judge_that_is_right_on_every_label_is_not_taken_to_be_flawless():
    rng = np.random.default_rng(0)
    marks = (rng.random((2, 6000)) < 0.5).astype(float)
    marks[1] = rng.permutation(marks[0])
    labels = np.where(np.arange(6000) < 30, marks, np.nan)
    marks[0, 30:500] = 1
    result = fairtrial.compare(dict(zip("ab", marks, strict=True)), human=dict(zip("ab", labels, strict=True)))
    assert result.to_dict()["judge"]["best"] == ["a"]
    assert result.pair("a", "b").verdict == "undecided"


def test_labels_may_come_in_any_order_in_files_or_from_python(write):
    table = judged()
    each = {name: part.drop(columns="system") for name, part in table.groupby("system")}
    files = {name: write(f"{name}.csv", part.sample(frac=1, random_state=ord(name))) for name, part in each.items()}
    scores = {name: part.judge.tolist() for name, part in each.items()}
    results = [
        fairtrial.compare(files, id="item", human="human"),
        fairtrial.compare(scores, human={name: part.human.tolist() for name, part in each.items()}),
        fairtrial.compare(scores, human={name: dict(enumerate(part.human.dropna())) for name, part in each.items()}),
    ]
    assert [result.pair("a", "b").low for result in results] == pytest.approx([corrected(table).pair("a", "b").low] * 3)


def test_copies_of_an_item_in_one_group_add_nothing():
    table = judged()
    copies = pd.concat(table.assign(doc=table.item, item=table.item + 1000 * copy) for copy in range(4))
    assert corrected(copies, group="doc").pair("a", "b").se == pytest.approx(
        corrected(table).pair("a", "b").se, rel=0.01
    )


def test_labels_on_different_items_are_handled():
    table = judged()
    table.loc[table.system == "b", "item"] = np.roll(np.arange(400), 100)
    result = corrected(table)
    assert result.pair("a", "b").diff == pytest.approx(result.system("a").score - result.system("b").score)
    assert codes(result) == {"unpaired-labels"}


def test_labels_on_the_judge_s_worst_items_are_noticed():
    table = judged(labels=400)
    assert "labels-not-random" in codes(corrected(table.assign(human=table.human.where(table.judge < -1))))


def test_missing_items_can_be_dropped_but_not_zeroed():
    table = judged().drop(index=[400, 401])
    result = corrected(table, missing="drop")
    assert (result.system("a").labelled, codes(result)) == (38, {"dropped-items"})
    with pytest.raises(fairtrial.InputError, match="no label could have fallen"):
        corrected(table, missing="zero")


def test_labels_that_are_all_the_same_show_no_certainty():
    table = judged(labels=10).assign(human=lambda table: table.human * 0 + 1)
    assert corrected(table).system("a").low < 0.75
    with pytest.raises(fairtrial.InputError, match="Every label is 5"):
        corrected(table.assign(human=5 * table.human))
    assert corrected(table.assign(human=5 * table.human), bounds=(1, 5)).system("a").low < 4


def test_a_weak_judge_runs_the_way_that_its_own_column_says():
    table = judged(gap=1, bias=0, labels=12)
    noise = np.random.default_rng(5).normal(0, 5, len(table))
    table = table.assign(human=-table.human, judge=table.judge + noise)
    assert corrected(table, lower="human").to_dict()["judge"]["leader"] == "b"
    assert corrected(table, lower=["human", "judge"]).to_dict()["judge"]["leader"] == "a"


def test_people_s_column_says_which_way_is_better():
    table = judged(gap=1).rename(columns={"human": "errors"})
    assert fairtrial.compare(table, system="system", value="judge", human="errors", lower="errors").best == ("a",)


@pytest.mark.parametrize(
    ("table", "flags", "message"),
    [
        (judged(labels=9), (), "a has 9 labels from people"),
        (judged(labels=0), (), "a has 0 labels from people"),
        (judged().assign(doc=lambda table: table.item // 20), ("--group", "doc"), "lie in 2 groups"),
        (judged().fillna({"human": 0}).replace({"human": {0: "good"}}), (), '"good", which is no finite number'),
        (judged(), ("--metric", "median"), "plain mean"),
        (judged(), ("--sequential",), "cannot go with --human"),
        (judged(), ("--test", "t"), "does not suit"),
        (judged().rename(columns={"human": "humans"}), (), 'Did you mean "humans"'),
    ],
)
def test_labels_that_cannot_be_used_are_refused(refused, write, table, flags, message):
    file = write("scores.csv", table)
    assert message in refused("compare", file, "--system", "system", "--value", "judge", "--human", "human", *flags)


def test_mqm_gives_its_means_and_its_alpha(data, compare):
    expected = json.loads((data / "evals/mqm/expected.json").read_text())
    flags = ("--system", "system", "--id", "doc", "--id", "seg", "--rater", "rater", "--lower", "mqm")
    found = compare(data / "evals/mqm/wmt23_ende_3ratings.csv", *flags)
    assert {one["name"]: one["score"] for one in found["metrics"][0]["systems"]} == pytest.approx(
        expected["wmt23_mean"]
    )
    assert found["agreement"]["alpha"] == pytest.approx(expected["wmt23_alpha"])
    assert 0.35 < found["agreement"]["low"] < expected["wmt23_alpha"] < found["agreement"]["high"] < 0.65
    assert found["n"] == 104


def test_the_raters_of_hanna_s_labels_are_averaged_beside_a_judge(data):
    expected = json.loads((data / "evals/hanna/expected.json").read_text())
    wide = pd.read_csv(data / "evals/hanna/coherence_full.csv").rename(columns={"beluga_prompt1": "judge"})
    table = wide.melt(["system", "item", "judge"], ["rater1", "rater2", "rater3"], "rater", "label")
    table = table.rename(columns={"label": "human"})
    assert corrected(table, rater="rater").to_dict()["agreement"]["alpha"] == pytest.approx(
        expected["krippendorff_alpha"]
    )
    few = table.assign(human=table.human.where(table.item.isin(expected["labelled_items"])))
    assert corrected(few, rater="rater").system("GPT").score == pytest.approx(expected["systems"]["GPT"]["ppi_tuned"])


def rated(rows):
    return fairtrial.compare(
        pd.DataFrame(rows, columns=["system", "id", "rater", "score"]), system="system", rater="rater"
    )


def test_alpha_is_that_of_krippendorff_s_own_example():
    """Four observers and twelve units, from "Computing Krippendorff's Alpha-Reliability" (2011)."""
    observers = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    rows = [
        ("a", unit, who, int(mark))
        for who, marks in enumerate(observers)
        for unit, mark in enumerate(marks)
        if mark != "."
    ]
    assert rated(rows).to_dict()["agreement"]["alpha"] == pytest.approx(0.849, abs=5e-4)


def test_raters_that_differ_by_system_are_noticed():
    rows = [(name, item, f"{name}{who}", item % 5 + who) for name in "ab" for item in range(40) for who in range(2)]
    assert "raters-differ" in doubts(rated(rows))
    assert "raters-differ" not in doubts(rated([(name, item, who[1], score) for name, item, who, score in rows]))


def test_two_pools_of_many_raters_are_noticed_and_one_pool_is_not():
    rng = np.random.default_rng(0)
    rows = [(name, item, who, item % 5) for name in "ab" for item in range(50) for who in rng.permutation(12)[:2]]
    assert "raters-differ" not in doubts(rated(rows))
    assert "raters-differ" in doubts(rated([(name, item, f"{name}{who}", score) for name, item, who, score in rows]))


def test_single_ratings_have_no_agreement_and_a_second_by_one_rater_is_refused():
    rows = [(name, item, "kim", item % 5 + (name == "a")) for name in "ab" for item in range(20)]
    assert "undefined-metric" in codes(rated(rows))
    with pytest.raises(fairtrial.InputError, match='second score by "kim" for the item "0"'):
        rated([*rows, rows[0]])


@pytest.mark.slow
def test_the_report_has_the_judge_s_own_figures_and_the_method(tmp_path):
    corrected(judged(), out=tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert all(text in page for text in ("Judge alone", "Labels alone", "prediction-powered inference", "angelopoulos"))
