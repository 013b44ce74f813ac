import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import special, stats
from sklearn.linear_model import LogisticRegression

import fairtrial
from fairtrial.stats.bradley_terry import schedule_sway


@pytest.fixture(scope="module")
def llmfao(data):
    folder = data / "evals/llmfao"
    return folder, json.loads((folder / "expected.json").read_text())


def votes(n=600, strengths=(0.8, 0.0, -0.3, -0.5), first=0.0, longer=0.0, seed=0):
    rng = np.random.default_rng(seed)
    left = rng.integers(len(strengths), size=n)
    right = (left + rng.integers(1, len(strengths), size=n)) % len(strengths)
    lengths = rng.integers(50, 400, (2, n)) + 60 * np.array([left, right])
    lead = np.take(strengths, left) - np.take(strengths, right) + first + longer * (lengths[0] - lengths[1])
    winner = np.where(rng.random(n) < special.expit(lead), "left", "right")
    names = np.array(["ant", "bee", "cat", "dog"])
    columns = {"left": names[left], "right": names[right], "winner": winner}
    return pd.DataFrame(columns | {"length_a": lengths[0], "length_b": lengths[1]})


def duel(wins, losses, ties=0):
    winners = ["new"] * wins + ["old"] * losses + ["tie"] * ties
    sides = [("new", "old") if at % 2 else ("old", "new") for at in range(len(winners))]
    return pd.DataFrame(sides, columns=["left", "right"]).assign(winner=winners)


PLAIN = ("--accept", "groups-suspected", "--accept", "position-bias")


def codes(result):
    return {notice.code for notice in result.warnings}


def design(table):
    """Against the last system."""
    return pd.get_dummies(table.left, dtype=float).sub(pd.get_dummies(table.right, dtype=float)).iloc[:, :-1]


def test_llmfao_gives_the_published_strengths_and_errors(llmfao, command):
    folder, expected = llmfao
    found = command("arena", folder / "crowd-comparisons.csv", *PLAIN, "--json").json
    (metric,) = found["metrics"]
    assert (found["kind"], found["n"], metric["name"]) == ("arena", 8931, "bradley-terry")
    assert len(metric["systems"]) == 59
    for system in metric["systems"]:
        listed = expected["systems"][system["name"]]
        assert system["score"] == pytest.approx(listed["bt_published"], abs=1e-6)
        assert system["se"] == pytest.approx(listed["se_independent_HC0"], rel=0.1)
        assert system["elo"] == pytest.approx(1000 + 400 * np.log10(np.exp(system["score"])))


@pytest.mark.parametrize(("group", "key"), [("prompt", "se_clustered_by_prompt"), ("id", "se_clustered_by_pair_id")])
def test_llmfao_s_clustered_errors_are_not_too_small(llmfao, group, key):
    folder, expected = llmfao
    result = fairtrial.arena(folder / "crowd-comparisons.csv", group=group, accept=PLAIN[1::2])
    ratios = [system.se / expected["systems"][system.name][key] for system in result.metrics[0].systems]
    assert min(ratios) > 0.9
    assert np.median(ratios) < 1.15


@pytest.mark.parametrize(
    "cell", ["GPTInst/ChatGPT-0301/CoT", "GPTInst/ChatGPT-0301/Metrics", "GPTInst/ChatGPT-0301/Reference"]
)
def test_llmbar_s_judges_prefer_the_side_shown_first(data, cell):
    table = pd.read_csv(data / "evals/llmbar/judgments.csv.gz")
    table = table[table.subset + "/" + table.judge + "/" + table.prompt == cell]
    battles = table.assign(left=1 + table.swapped, right=2 - table.swapped)
    result = fairtrial.arena(battles, group="item", missing="drop")
    expected = json.loads((data / "evals/llmbar/expected.json").read_text())["cells"][cell]["first_shown_chosen"]
    position = result.to_dict()["position"]
    assert position["share"] == pytest.approx(expected)
    assert 0.5 < position["low"] < expected < position["high"]
    assert "position-bias" in codes(result)


def test_covariates_are_those_of_a_logistic_regression():
    table = votes(2000, first=0.5, longer=0.004)
    terms = design(table).assign(position=1.0, length=table.length_a - table.length_b)
    peer = sm.Logit(table.winner == "left", terms).fit(disp=0, cov_type="HC0")
    result = fairtrial.arena(table, covariate=["position", "length"])
    assert result.pair("ant", "dog").diff == pytest.approx(peer.params["ant"], abs=1e-7)
    assert result.pair("ant", "dog").se == pytest.approx(peer.bse["ant"], rel=0.02)
    for effect in result.to_dict()["covariates"]:
        assert effect["effect"] == pytest.approx(peer.params[effect["name"]], rel=1e-6)
        assert [effect["low"], effect["high"]] == pytest.approx(peer.conf_int().loc[effect["name"]].tolist(), rel=0.01)
    assert "position-bias" not in codes(result)


def test_two_columns_of_text_count_by_their_length():
    table = votes(longer=0.004)
    texts = table.assign(answer_a=["x" * n for n in table.length_a], answer_b=["y" * n for n in table.length_b])
    assert fairtrial.arena(texts, covariate="answer").metrics == fairtrial.arena(table, covariate="length").metrics


def test_clustered_errors_are_those_of_refitting_without_each_group():
    table = votes(1200).assign(prompt=np.arange(1200) ** 2 // 130_000)
    leads = np.array(
        [
            sm.Logit(rest.winner == "left", design(rest)).fit(disp=0).params["ant"]
            for rest in (table[table.prompt != prompt] for prompt in table.prompt.unique())
        ]
    )
    by_refitting = np.sqrt((len(leads) - 1) * leads.var())
    assert fairtrial.arena(table, group="prompt").pair("ant", "dog").se == pytest.approx(by_refitting, rel=0.03)


def test_the_sway_of_a_schedule_is_that_of_refitting_with_each_pair_s_odds_moved():
    rng, pairs = np.random.default_rng(0), np.triu_indices(5, 1)
    strengths, counts = rng.normal(size=5), rng.integers(1, 20, 10) ** 2 * (np.arange(10) != 3)
    design = (np.eye(5)[pairs[0]] - np.eye(5)[pairs[1]])[:, 1:]

    def leads(misfit, weights):
        shares = special.expit(strengths[pairs[0]] - strengths[pairs[1]] + misfit)
        model = LogisticRegression(C=np.inf, fit_intercept=False, solver="newton-cholesky", tol=1e-12)
        model.fit(np.vstack([design, design]), np.repeat([1, 0], 10), np.r_[weights * shares, weights * (1 - shares)])
        return design @ model.coef_[0]

    slopes = np.array([leads(step, counts) - leads(step, np.ones(10)) for step in 1e-4 * np.eye(10)]) / 1e-4
    meetings = np.zeros((5, 5))
    meetings[pairs] = counts
    assert schedule_sway(strengths, meetings + meetings.T)[pairs] == pytest.approx(np.linalg.norm(slopes, axis=0), 1e-3)
    assert schedule_sway(strengths, 7 - 7 * np.eye(5)) == pytest.approx(0, abs=1e-6)


def test_light_groups_need_no_solving(monkeypatch):
    table = votes(3000).assign(prompt=np.arange(3000) // 20)
    quick = fairtrial.arena(table, group="prompt").pair("ant", "bee").se
    monkeypatch.setattr("fairtrial.stats.bradley_terry._LIGHT", 0)
    assert quick == pytest.approx(fairtrial.arena(table, group="prompt").pair("ant", "bee").se, rel=0.01)


def test_the_stronger_system_s_being_first_is_no_position_bias():
    table = duel(300, 100).sample(frac=1, random_state=0).assign(left=["new"] * 360 + ["old"] * 40)
    result = fairtrial.arena(table.assign(right=np.where(table.left == "new", "old", "new")))
    assert result.to_dict()["position"]["low"] > 0.6
    assert "position-bias" not in codes(result)


def test_a_biased_judge_fools_the_plain_model_and_not_the_one_with_position():
    rng, left = np.random.default_rng(0), np.array(["a1"] * 800 + ["b1"] * 200)
    table = pd.DataFrame({"left": left, "right": np.where(left == "a1", "b1", "a1"), "winner": rng.random(1000) < 0.3})
    assert fairtrial.arena(table, accept="position-bias").pair("a1", "b1").verdict == "better"
    unasked = fairtrial.arena(table)
    assert (unasked.pair("a1", "b1").verdict, codes(unasked)) == ("undecided", {"position-bias"})
    assert unasked.metrics == fairtrial.arena(table, covariate="position").metrics


def test_sides_that_never_change_are_named():
    table = duel(30, 10).assign(left="new", right="old")
    assert codes(fairtrial.arena(table)) == {"fixed-sides"}
    with pytest.raises(fairtrial.InputError, match="cannot be told from the strengths"):
        fairtrial.arena(table, covariate="position")


@pytest.mark.parametrize(("wins", "losses", "ties"), [(9, 1, 0), (60, 40, 0), (30, 12, 25), (4, 0, 16), (12, 0, 0)])
def test_two_systems_get_the_exact_test_against_a_half(wins, losses, ties):
    result, p = fairtrial.arena(duel(wins, losses, ties)), stats.binomtest(wins, wins + losses).pvalue
    pair = result.pair("new", "old")
    assert pair.p == pytest.approx(p)
    assert pair.verdict == ("better" if p < 0.05 else "undecided")
    assert "win rate" in " ".join(str(result).split())
    if losses or ties:
        assert pair.chance == pytest.approx((wins + ties / 2) / (wins + losses + ties))
        assert result.pair("old", "new").chance_high == pytest.approx(1 - pair.chance_low)


def test_only_ties_decide_nothing():
    table = votes(60).assign(winner="tie")
    assert {(pair.verdict, pair.chance) for pair in fairtrial.arena(table).metrics[0].pairs} == {("undecided", 0.5)}


def test_a_margin_is_in_log_odds_even_after_a_clean_sweep():
    assert not fairtrial.arena(duel(40, 0), claim="old >= new", margin=1.5).claims[0].established
    assert fairtrial.arena(duel(1000, 1000), claim="old ~ new", margin=0.2).claims[0].established


SPELLINGS = {
    "LMArena": ("model_a", "model_b", "model_a", "model_b", "tie (bothbad)"),
    "letters": ("System A", "System B", "A", "b", "Tie"),
    "numbered": ("model_1", "model_2", "model_1", "model_2", "draw"),
    "numbers": ("left", "right", 0, 1, 0.5),
    "Evalica": ("item_x", "item_y", "x", "y", "tie"),
}


@pytest.mark.parametrize("spelling", [*SPELLINGS, "names", "flags"])
def test_every_spelling_of_the_winner_gives_one_result(spelling, write):
    table = votes(200)[["left", "right", "winner"]]
    table.loc[::7, "winner"] = "tie"
    if spelling == "names":
        other = table.assign(
            winner=table.left.where(table.winner == "left", table.right).mask(table.winner == "tie", "tie")
        )
    elif spelling == "flags":
        flags = {f"winner_{side}": (table.winner == side).astype(int) for side in ("left", "right", "tie")}
        other = table.drop(columns="winner").assign(**flags)
    else:
        left, right, *words = SPELLINGS[spelling]
        winner = table.winner.map(dict(zip(("left", "right", "tie"), words, strict=True)))
        other = pd.DataFrame({left: table.left, right: table.right, "winner": winner})
    for given in (other, write("votes.csv", other), write("votes.jsonl", other.to_json(orient="records", lines=True))):
        assert fairtrial.arena(given).metrics[0].systems == fairtrial.arena(table).metrics[0].systems


@pytest.mark.parametrize(
    ("sides", "winners"),
    [
        (("model_b", "model_a"), lambda won: {"winner_model_a": 1 - won, "winner_model_b": won}),
        (("model_b", "model_a"), lambda won: {"winner": won.map({1: "B", 0: "A"})}),
        (("home", "away"), lambda won: {"home_win": won}),
        (("home", "away"), lambda won: {"away_win": 1 - won}),
        (("model_a", "model_b"), lambda won: {"model1_win": won}),
    ],
)
def test_a_winner_follows_the_names_of_the_sides(sides, winners):
    table = votes(200)
    columns = winners((table.winner == "left").astype(int))
    other = pd.DataFrame({sides[0]: table.left, sides[1]: table.right, **columns})
    found = fairtrial.arena(other, left=sides[0], right=sides[1], winner=next(iter(columns)))
    assert found.metrics[0].systems == fairtrial.arena(table).metrics[0].systems


def test_many_ties_do_not_carry_a_claim_or_a_warning():
    assert stats.binom.cdf(1, 30, np.tanh(0.1)) > 0.05 > stats.binom.cdf(1, 90, np.tanh(0.1))
    assert not fairtrial.arena(duel(0, 1, 29), claim="new >= old", margin=0.2).claims[0].established
    assert fairtrial.arena(duel(0, 1, 89), claim="new >= old", margin=0.2).claims[0].established
    assert fairtrial.arena(duel(0, 0, 3)).pair("new", "old").chance_high > 0.8
    assert not codes(fairtrial.arena(duel(0, 0, 34).assign(winner=["right"] * 4 + ["tie"] * 30)))


def test_a_column_of_counts_is_not_passed_over():
    with pytest.raises(fairtrial.InputError, match='weight="count"'):
        fairtrial.arena(votes(100).assign(count=3))


def test_systems_named_like_sides_are_read_by_name_with_a_warning():
    result = fairtrial.arena(duel(30, 10).replace({"new": "A", "old": "B"}))
    assert (result.pair("A", "B").chance, codes(result)) == (pytest.approx(0.75), {"winner-guessed"})


def plus(*rows):
    return pd.concat([votes(100).iloc[:, :3], pd.DataFrame(rows, columns=["left", "right", "winner"])])


@pytest.mark.parametrize(
    ("table", "flags", "message"),
    [
        (plus(*[("ace", "ant", "left")] * 9), (), '"ace" never loses against the others, not even a tie in 9 battles'),
        (plus(*[("dud", "ant", "right")] * 9), (), "pass --ignore dud"),
        (plus(("x", "y", "left"), ("x", "y", "right")), (), '"x", "y" never meet "ant"'),
        (plus(("x", "ant", "tie")), (), 'a single battle links "x"'),
        (plus(("ant", "bee", "up")), (), 'line 102, column "winner" has the winner "up"'),
        (plus(("ant", "bee", "cat")), (), "in a battle of ant against bee"),
        (plus(("ant", "bee", "2")), (), "--votes LEFT,RIGHT,TIE"),
        (plus(("ant", "bee", "")), (), "line 102 has no winner"),
        (plus(("ant", "", "left")), (), 'line 102, column "right" has no system'),
        (plus().assign(b_beats_a=1), ("--winner", "b_beats_a"), "both sides"),
        (plus().assign(position=1), ("--covariate", "position"), "also has a column"),
        (plus(("ANT", "bee", "left")), (), 'both "ANT" and "ant"'),
        (plus(), ("--claim", "ant > 0.5"), "only relative"),
        (plus(), ("--covariate", "positon"), 'Did you mean "position"'),
        (plus().assign(prompt=1), ("--group", "prompt"), "one group"),
        (plus(*[("x", "ant", "tie")] * 5).assign(g=np.arange(105) // 5), ("--group", "g"), 'a single "g" links "x"'),
        (plus().drop(columns="left"), (), "--left COLUMN --right COLUMN"),
    ],
)
def test_what_cannot_be_ranked_gets_a_plain_message(refused, write, table, flags, message):
    assert message in refused("arena", write("votes.csv", table), *flags)


def test_battles_that_are_left_out_are_counted():
    table = plus(("ace", "ant", "junk"), ("ant", "ant", "left"), ("ant", "bee", None))
    result = fairtrial.arena(table, ignore="ace", missing="drop")
    assert result.metrics == fairtrial.arena(plus()).metrics
    assert [notice.code for notice in result.warnings] == ["dropped-items"] * 2


@pytest.mark.slow
def test_reports_and_claims(command, write, tmp_path):
    file, out = write("votes.csv", votes()), tmp_path / "out"
    assert command("arena", file, "--claim", "ant > dog", "--out", out, "--adjust", "romano-wolf").status == 0
    assert command("arena", file, "--claim", "dog > ant", "--details").status == 1
    for ending in ("md", "tex", "csv", "bib", "svg"):
        assert command("report", out, "--out", tmp_path / f"r.{ending}").status == 0
    for text in ((tmp_path / "r.md").read_text(), (out / "report.html").read_text()):
        assert all(words in text for words in ("Elo", "Chance of a win", "Bradley and Terry, 1952"))
