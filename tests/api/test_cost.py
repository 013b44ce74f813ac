"""Several columns of scores, and quality against cost."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fairtrial
from fairtrial import InputError
from tests.reading import metric, scores

N = 300
rng = np.random.default_rng(0)
HARDNESS = rng.normal(size=N)
MODELS = {"large": (7.0, 10), "wasteful": (6.5, 12), "medium": (6.97, 3), "small": (6.8, 1), "tiny": (5, 0.2)}


def noise():
    values = rng.normal(0, 0.5, N)
    return values - values.mean()


TABLE = pd.concat(
    pd.DataFrame(
        {
            "model": name,
            "id": range(N),
            "quality": HARDNESS + quality + noise(),
            "cost": cost * rng.uniform(0.5, 1.5, N),
        }
    )
    for name, (quality, cost) in MODELS.items()
)


def compare(table=TABLE, **options):
    return fairtrial.compare(table, **{"system": "model", "value": ["quality", "cost"], "test": "t"} | options)


def words(result):
    return " ".join(result.to_text().split())


def test_each_column_is_a_metric_with_its_own_direction():
    result = compare()
    assert [(one.name, one.higher_is_better) for one in result.metrics] == [("quality", True), ("cost", False)]
    for name in ("quality", "cost"):
        assert scores(result, name) == pytest.approx(TABLE.groupby("model")[name].mean().to_dict())
        assert metric(result, name)["pairs"] == metric(compare(value=name))["pairs"]


def test_the_answer_names_the_cheapest_that_is_not_shown_to_be_worse(tmp_path):
    result = compare()
    frontier = result.to_dict()["frontier"]
    assert (frontier["cheapest"], frontier["efficient"]) == ("medium", ["tiny", "small", "medium", "large"])
    assert "medium is the cheapest that is not shown to be worse on quality" in words(result)
    assert f"up to {result.pair('large', 'medium').high:.2f} behind" in words(result)
    assert fairtrial.load(result.save(tmp_path / "kept")).to_text() == result.to_text()
    assert compare(value=["cost", "quality"]).to_dict()["frontier"] == frontier


@pytest.mark.parametrize("margin", [0.02, 0.1, 0.15, 0.25, 0.35, 3])
def test_with_a_margin_it_must_be_shown_to_be_no_worse_than_each_other(margin):
    wide = TABLE.pivot(index="id", columns="model", values="quality")
    p = {
        name: max(
            stats.ttest_1samp(wide[name] - wide[other], -margin, alternative="greater").pvalue
            for other in MODELS
            if other != name
        )
        for name in MODELS
        if name != "large"
    }
    enough = ["large", *(name for name in p if 4 * p[name] < 0.05)]
    found = compare(margin=margin, adjust="bonferroni").to_dict()["frontier"]
    assert (found["cheapest"], found["margin"]) == (min(enough, key=lambda name: MODELS[name][1]), margin)


def test_a_baseline_is_the_standard():
    assert "small is the cheapest that is not shown to be worse than wasteful" in words(compare(baseline="wasteful"))
    assert "Nothing cheaper than large" in words(compare(baseline="large", margin=0.02))


def test_a_loss_is_no_cost_unless_it_is_said_to_be_one():
    def has_frontier(name, **options):
        return "frontier" in compare(TABLE.rename(columns={"cost": name}), value=["quality", name], **options).to_dict()

    assert [has_frontier(name) for name in ("latency_ms", "output_tokens", "toxicity", "spend")] == [
        True,
        True,
        False,
        False,
    ]
    assert has_frontier("spend", lower="spend")
    assert not has_frontier("accepted_tokens")


def test_a_cost_that_is_missing_makes_no_system_the_cheapest():
    table = TABLE.assign(cost=TABLE.cost.mask((TABLE.model == "large") & (TABLE.id > 10)))
    assert "frontier" not in compare(table, missing="zero").to_dict()


@pytest.mark.slow
def test_the_main_figure_draws_the_frontier_with_both_intervals():
    result = compare()
    axes = result.plot()
    lines = [np.array(line.get_xydata()) for line in axes.lines]
    quality, cost = result.system("medium"), result.system("medium", metric="cost")
    for wanted in (
        [[cost.score, quality.low], [cost.score, quality.high]],
        [[cost.low, quality.score], [cost.high, quality.score]],
    ):
        assert any(line.tolist() == wanted for line in lines)
    assert (axes.get_xlabel(), axes.get_ylabel(), len(lines[0])) == ("cost", "quality", 4)


def test_several_columns_of_outputs_are_refused():
    with pytest.raises(InputError, match="column of scores"):
        compare(reference="id")
