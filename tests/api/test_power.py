import numpy as np
import pytest
from scipy import stats as peer
from statsmodels.stats.power import TTestPower

import fairtrial
from benchmarks.calibration.on_items import judged, real_outputs
from fairtrial import stats
from tests.reading import pair


def test_the_paired_t_test_needs_34(command):
    assert command("power", "--effect", "0.5", "--sd", "1", "--json").json["n"] == 34
    found = fairtrial.power(n=50, sd=2, comparisons=5, power=0.9).to_dict()["effect"]
    assert found == pytest.approx(2 * TTestPower().solve_power(nobs=50, alpha=0.01, power=0.9), rel=1e-4)


def test_at_the_advised_n_mcnemar_has_the_power_asked_for():
    n = fairtrial.power(accuracies="0.8,0.86", disagreement=0.14).to_dict()["n"]
    counts = np.random.default_rng(0).multinomial(n, [0.10, 0.04, 0.86], 4000)
    assert np.mean(2 * peer.binom.cdf(counts[:, 1], counts[:, :2].sum(axis=1), 0.5) < 0.05) == pytest.approx(
        0.8, abs=0.02
    )
    assert stats.mcnemar([1] * 30 + [0] * 12, [0] * 30 + [1] * 12).p == pytest.approx(2 * peer.binom.cdf(12, 42, 0.5))


def test_at_the_advised_n_bleu_has_the_power_asked_for(data):
    folder = data / "outputs/wmt24-en-de"
    pilot = fairtrial.compare(
        [folder / "systems/ONLINE-B.txt", folder / "systems/ONLINE-W.txt"],
        reference=folder / "refA.txt",
        metrics="bleu",
    )
    n = fairtrial.power(pilot, effect=pair(pilot)["diff"]).to_dict()["n"]
    (bleu, a, b, _), rng = real_outputs("bleu"), np.random.default_rng(0)
    verdicts = [
        judged(bleu, {"a": [a[rows]], "b": [b[rows]]}, rng)[0].best == ("a",)
        for rows in rng.integers(len(a), size=(400, n))
    ]
    assert np.mean(verdicts) == pytest.approx(0.8, abs=0.05)


def test_a_pilot_gives_its_variance_and_never_its_effect():
    a, b = np.random.default_rng(0).normal(size=(2, 100))
    sizes = {
        fairtrial.power(fairtrial.compare({"a": a + shift, "b": b}), effect=0.2).to_dict()["n"] for shift in (0, 3)
    }
    assert sizes == {fairtrial.power(sd=(a - b).std(ddof=1), effect=0.2).to_dict()["n"]}
    assert fairtrial.power(fairtrial.compare({"a": a, "b": b})).to_dict()["data"]["solved"] == "effect"


def test_a_grouped_pilot_of_three_counts_groups_at_the_adjusted_level():
    values = np.random.default_rng(0).normal(size=(3, 40))
    pilot = fairtrial.compare(dict(zip("abc", values.repeat(5, axis=1), strict=True)), group=np.arange(200) // 5)
    with pytest.raises(fairtrial.FairtrialError, match="Pick one: claim="):
        fairtrial.power(pilot, effect=0.5)
    planned = fairtrial.power(pilot, effect=0.5, claim="a > b")
    groups = fairtrial.power(sd=(values[0] - values[1]).std(ddof=1), effect=0.5, alpha=0.05 / 3).to_dict()["n"]
    assert (planned.to_dict()["groups"], planned.to_dict()["n"]) == (groups, 5 * groups)
    assert "not more data" in str(planned)


@pytest.mark.parametrize(
    "flags",
    [
        "--effect 1",
        "--sd 1",
        "--sd 0 --effect 1",
        "--sd 1 --effect 0",
        "--sd 1 --n 9 --power 2",
        "--accuracies 0.8,0.9 --disagreement 0.05",
        "--accuracies 80,90 --disagreement 0.2",
    ],
)
def test_a_question_with_no_answer_is_refused(refused, flags):
    assert "--" in refused("power", *flags.split())
