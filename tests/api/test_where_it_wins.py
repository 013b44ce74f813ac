"""`run --by`, `--ablate`, and scores for each class."""

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import precision_recall_fscore_support
from statsmodels.stats.multitest import multipletests

import fairtrial
from fairtrial import InputError
from tests.reading import metric, warned

rng = np.random.default_rng(0)
TABLE = pd.DataFrame(rng.normal(size=(300, 3)), columns=["u", "v", "noise"]).assign(
    region=rng.choice(["east", "west", "north"], 300), patient=np.arange(300) // 5
)
TABLE["y"] = np.where(TABLE.region == "east", 3 * TABLE.u, 0) + TABLE.v + rng.normal(0, 0.3, 300)


def run(table=TABLE, **options):
    usual = {"learners": "a=ridge:lambda=0.001:only=u+v,b=ridge:lambda=0.001:only=v", "metrics": "mae", "plan": "2x4"}
    return fairtrial.run(table, target="y", jobs=1, **usual | options)


def parts(result):
    return {part["name"]: part for part in result.to_dict()["by"]}


def test_levels_are_scored_from_the_same_fits_and_adjusted_together():
    result = run(by="region")
    assert metric(result) == metric(run())
    rows = result.to_frame("predictions").query("learner == 'a'")
    rows = rows.assign(error=(rows.truth - rows.prediction).abs(), region=TABLE.region.to_numpy()[rows.row - 1])
    expected = rows.groupby(["region", "split"]).error.mean().groupby("region").mean()
    found = {name: part["metrics"][0] for name, part in parts(result).items()}
    scores = {name: next(s["score"] for s in one["systems"] if s["name"] == "a") for name, one in found.items()}
    assert scores == pytest.approx(dict(expected))
    assert {name: one["best"] for name, one in found.items()} == {"east": ["a"], "north": ["b"], "west": ["b"]}
    pairs = [one["pairs"][0] for one in found.values()]
    adjusted = multipletests([pair["p"] for pair in pairs], method="holm")[1]
    assert [pair["p_adjusted"] for pair in pairs] == pytest.approx(adjusted, abs=0)
    assert {part["about"] for part in parts(result).values()} == {"method"}


def test_the_column_of_levels_stays_a_feature_and_values_do_not_become_one():
    assert "region" in run(by="region", learners="ridge").to_dict()["data"]["features"]
    assert "by" not in run(by=list(TABLE.region), learners="ridge").to_dict()["data"]["features"]


def test_a_level_of_one_group_is_counted_once_and_speaks_of_the_models():
    table = TABLE.head(60)
    found = parts(run(table, by="patient", group="patient"))
    assert {part["about"] for part in found.values()} == {"models"}
    assert max(part["metrics"][0]["pairs"][0]["df"] for part in found.values()) <= 4


def test_a_level_that_cannot_be_scored_is_named_and_a_missing_one_is_a_level():
    table = TABLE.assign(y=TABLE.y > 0, region=np.where(TABLE.y > 3, "all positive", None))
    result = run(table, by="region", learners="linear,baseline", metrics=["accuracy", "auc"])
    assert {name: len(part["metrics"]) for name, part in parts(result).items()} == {"(missing)": 2, "all positive": 1}
    assert 'no auc for "all positive"' in warned(result)["small-level"]


@pytest.mark.parametrize(
    "options", [{"plan": "loo"}, {"plan": "holdout"}, {"plan": 4, "time": "patient"}, {"test": "5x2", "plan": None}]
)
def test_levels_work_under_every_plan_and_open_again(options, tmp_path):
    result = run(TABLE[:120], by="region", **options)
    assert parts(result)["east"]["metrics"][0]["systems"][0]["name"] == "a"
    stored = tmp_path / "result.json"
    stored.write_text(result.to_json())
    assert fairtrial.load(stored).to_text(details=True) == result.to_text(details=True)


def test_a_column_of_many_values_is_refused():
    with pytest.raises(InputError, match="300 different values"):
        run(by="u")


def test_an_ablation_is_the_learner_without_each_column_against_the_whole():
    options = {"ignore": "patient", "metrics": "rmse"}
    result = run(learners="ridge", ablate="u,noise,V+region", **options)
    by_hand = "ridge,ridge:without=u,ridge:without=noise,ridge:without=v+region"
    assert metric(result) == metric(run(learners=by_hand, baseline="ridge", **options))
    text = result.to_text()
    assert text.startswith("For the rmse of ridge, ")
    verdicts = {line.split()[0]: line.split() for line in text.splitlines() if line.endswith(("helps", "undecided"))}
    assert {name: cells[-1] for name, cells in verdicts.items()} == {
        "u": "helps",
        "v+region": "helps",
        "noise": "undecided",
    }
    assert float(verdicts["u"][2]) == pytest.approx(result.pair("ridge:without=u", "ridge").diff, abs=0.01)
    assert len(run(learners="ridge", ablate="all", **options).metrics[0].pairs) == 4
    assert len(run(learners="ridge", ablate="u+noise,noise+u,u+u,u", **options).metrics[0].pairs) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ablate": "u"}, "from one learner, and there are 2"),
        ({"ablate": "y", "learners": "ridge"}, 'learns from no column "y"'),
        ({"ablate": "u", "learners": "ridge:only=u"}, "no column left"),
        ({"ablate": "u", "learners": "baseline"}, "reads none"),
    ],
)
def test_an_ablation_that_cannot_be_made_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        run(**options)


def test_scores_for_each_class_are_scikit_learn_s():
    result = run(
        TABLE.assign(y=np.digitize(TABLE.y, [-1, 1])), learners="ridge", metrics=["recall:2"], weight="patient"
    )
    rows = result.to_frame("predictions")
    expected = precision_recall_fscore_support(rows.truth, rows.prediction, sample_weight=rows.weight)[:3]
    found = result.to_frame("classes")
    assert pytest.approx(np.array(expected)) == found[["precision", "recall", "f1"]].to_numpy().T
    assert found.n.sum() == 300
    assert result.system("ridge").score == pytest.approx(expected[1][2], abs=0.02)
    assert "ridge on each class" in result.to_text(details=True)


@pytest.mark.slow
def test_the_calibration_plot_draws_scikit_learn_s_curve():
    result = run(TABLE.assign(y=TABLE.y > 0.5), learners="linear", metrics="brier")
    rows = result.to_frame("predictions")
    observed, predicted = calibration_curve(rows.truth, rows["probability:True"], n_bins=10, strategy="quantile")
    drawn = result.plot(figure="calibration").lines[1].get_xydata().T
    np.testing.assert_allclose(drawn, [predicted, observed], atol=1e-4)


def test_one_patient_is_no_evidence_for_a_level_and_a_few_are_warned_of():
    ward = np.select([TABLE.patient == 0, TABLE.patient < 9], ["one", "few"], "many")
    result = run(
        TABLE.assign(ward=ward, y=3 * TABLE.u + TABLE.noise / 9), by="ward", group="patient", accept="target-leak"
    )
    assert set(parts(result)) == {"few", "many"}
    assert '"one"' in warned(result)["small-level"]
    assert 'within "few" rest' in warned(result)["few-groups"]
