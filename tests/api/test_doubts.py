"""Structure that no flag names is used, or else the verdicts that depend on it are withheld."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsClassifier

import fairtrial

QUICK = {"learners": "baseline,knn:k=1", "plan": "2x5", "jobs": 1}
NAMES = pytest.mark.parametrize("renamed", [False, True], ids=["as named", "renamed"])


@pytest.fixture
def case(cases):
    def read(name, renamed=False, **columns):
        table = pd.read_csv(cases / f"doubts/{name}.csv")
        return table.rename(columns=columns) if renamed else table

    return read


def kinds(result):
    return {notice.code: notice.kind for notice in result.warnings}


def verdicts(result):
    return [pair.verdict for pair in result.metrics[0].pairs if pair.verdict != "undecided"]


def withheld(result):
    return {code for pair in result.metrics[0].pairs for code in pair.withheld}


def only_pair(result):
    (pair,) = result.metrics[0].pairs
    return pair


def check_withheld(judge, code):
    """It has no verdict, says why at once, and gives one again when the doubt is accepted."""
    result = judge()
    assert (verdicts(result), withheld(result), kinds(result)[code]) == ([], {code}, "withhold")
    assert f"--accept {code}" in " ".join(str(result).partition("\n\n")[0].split())
    accepted = judge(accept=code)
    assert verdicts(accepted)
    assert (accepted.to_dict()["accepted"], kinds(accepted).get(code, "note")) == ([code], "note")


def noise(rows, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(rows, 4)), columns=list("abcd")).assign(sick=rng.choice(["yes", "no"], rows))


@pytest.mark.slow
def test_parkinsons_is_split_by_patient(data, command):
    file = data / "tables/parkinsons/parkinsons.data"
    flags = ("--target", "status", "--metric", "balanced-accuracy", "--learners", "knn,linear", "--jobs", 1, "--json")
    found = command("run", file, *flags, "--claim", "knn > linear")
    scores = {system["name"]: system["score"] for system in found.json["metrics"][0]["systems"]}
    assert (found.status, found.json["groups"], scores["knn"]) == (1, 32, pytest.approx(0.61, abs=0.01))


@NAMES
def test_a_patient_column_is_the_group(case, renamed):
    table = case("run-patient-column", renamed, patient="k7")
    unasked = fairtrial.run(table, target="sick", **QUICK)
    assert (verdicts(unasked), kinds(unasked)) == ([], {"possible-groups": "remedy"})
    assert unasked.metrics == fairtrial.run(table, target="sick", group=table.columns[4], **QUICK).metrics
    assert verdicts(fairtrial.run(table, target="sick", accept="possible-groups", **QUICK))


def test_patients_that_are_numbered_are_groups_and_a_quantity_is_none(case):
    table = case("run-patient-column")
    numbered = table.drop(columns="patient").assign(k7=table.patient.str[1:].astype(int) * 37 % 101)
    assert fairtrial.run(numbered, target="sick", **QUICK).to_dict()["groups"] == 40
    size = np.repeat(np.arange(40), 4)
    smooth = noise(160).assign(a=size + noise(160).a, b=noise(160).b - size, size=size, y=size + 3 * noise(160).c)
    assert kinds(fairtrial.run(smooth[["a", "b", "size", "y"]], target="y", task="regression", **QUICK)) == {}


@NAMES
def test_copies_stay_in_one_fold(case, renamed):
    table = case("run-duplicate-rows", renamed, a="p", b="q")
    result = fairtrial.run(table, target="sick", **QUICK)
    assert (verdicts(result), kinds(result)) == ([], {"duplicate-rows": "remedy"})
    tested = result.to_frame("predictions")
    folds = tested.groupby([tested.repeat, table.iloc[:, 0].to_numpy()[tested.row - 1], tested.group]).fold.nunique()
    assert (len(folds), folds.max()) == (2 * 150, 1)
    assert verdicts(fairtrial.run(table, target="sick", accept="duplicate-rows", **QUICK))


@NAMES
def test_dates_are_the_time(case, renamed):
    table, flags = case("run-date-column", renamed, date="k7"), {"target": "price", **QUICK, "plan": None}
    unasked = fairtrial.run(table.sample(frac=1, random_state=0).reset_index(drop=True), **flags)
    assert (verdicts(unasked), kinds(unasked)["time-order"]) == ([], "remedy")
    assert fairtrial.run(table, **flags).metrics == fairtrial.run(table, time=table.columns[4], **flags).metrics
    assert verdicts(fairtrial.run(table, accept="time-order", **flags))
    indexed = table.iloc[:, :4].set_index(pd.to_datetime(table.iloc[:, 4]))
    assert fairtrial.run(indexed, **flags).metrics == fairtrial.run(table, **flags).metrics


@pytest.mark.parametrize(
    ("name", "target", "code"),
    [
        ("run-patient-column", "sick", "possible-groups"),
        ("run-duplicate-rows", "sick", "duplicate-rows"),
        ("run-date-column", "price", "time-order"),
    ],
)
def test_splits_of_your_own_that_forbid_the_remedy_withhold(case, name, target, code):
    flags = QUICK | {"plan": KFold(5, shuffle=True, random_state=0), "target": target}
    check_withheld(lambda **more: fairtrial.run(case(name), **flags, **more), code)


def test_a_curve_a_sweep_and_a_file_of_folds_follow_the_same_groups(case, tmp_path):
    table = case("run-patient-column")
    assert fairtrial.curve(table, target="sick", sizes=[40, 100], **QUICK).to_dict()["groups"] == 40
    assert fairtrial.sweep(table, target="sick", learner="knn", vary="k=1,5", plan=3, jobs=1).to_dict()["groups"] == 40
    fairtrial.split(table, target="sick", plan=5, out=tmp_path / "parts")
    folds = pd.read_csv(tmp_path / "parts/folds.csv")
    assert folds.groupby(table.patient.to_numpy()[folds.row - 1]).fold.nunique().max() == 1


@NAMES
def test_a_leaked_target_is_withheld(case, renamed):
    table = case("target-leak", renamed, sick_code="k7")
    check_withheld(lambda **more: fairtrial.run(table, target="sick", **QUICK, **more), "target-leak")


def test_a_leak_is_withheld_in_whatever_is_made_of_the_run(case, tmp_path, command):
    table, flags = case("target-leak"), {"target": "sick", **QUICK}
    fairtrial.run(table, out=tmp_path / "run", **flags)
    gate = command("compare", tmp_path / "run/predictions.csv", "--claim", "knn:k=1 > baseline", "--json")
    assert (gate.status, gate.json["claims"][0]["withheld"]) == (1, ["target-leak"])
    curve = fairtrial.curve(table, sizes=[40, 100], **flags).to_dict()
    assert {pair["verdict"] for part in curve["by"] for pair in part["metrics"][0]["pairs"]} == {"undecided"}
    tables = [table.sample(150, random_state=seed).reset_index(drop=True) for seed in range(6)]
    runs = [fairtrial.run(one, **flags | {"plan": 3}) for one in tables]
    assert withheld(fairtrial.rank(runs)) == {"target-leak"}


def test_a_learner_that_came_fitted_loses_its_own_verdicts_alone():
    table = noise(200).assign(sick=lambda rows: np.where(rows.a + rows.b / 2 + noise(200, 1).c > 0, "yes", "no"))
    seen = FrozenEstimator(KNeighborsClassifier(1).fit(table[list("abcd")], table.sick))
    learners = {"seen": seen, "linear": "linear", "baseline": "baseline"}
    result = fairtrial.run(table, target="sick", learners=learners, plan=5, jobs=1)
    assert result.pair("seen", "baseline").withheld == ("prefitted",)
    assert result.pair("linear", "baseline").verdict == "better"


def test_test_rows_that_were_trained_on_are_left_out():
    train, fresh = noise(200), noise(60, seed=1)
    flags = {"target": "sick", "learners": "baseline,knn:k=1", "jobs": 1}
    mixed = pd.concat([train[:90], fresh], ignore_index=True)
    result = fairtrial.run(train, test_data=mixed, **flags)
    assert (result.metrics, kinds(result)) == (
        fairtrial.run(train, test_data=fresh, **flags).metrics,
        {"test-overlap": "remedy"},
    )
    assert verdicts(fairtrial.run(train, test_data=mixed, accept="test-overlap", **flags))
    check_withheld(lambda **more: fairtrial.run(train, test_data=train[:90], **flags, **more), "test-overlap")


@pytest.mark.slow
@pytest.mark.parametrize(("name", "target"), [("adult/adult.data", "last"), ("credit-g/credit-g.arff", "class")])
def test_real_categories_are_no_groups(data, name, target):
    file = data / "tables" / name
    result = fairtrial.run(file, target=target, learners="baseline", plan=2, jobs=1)
    assert (result.to_dict().get("groups"), set(kinds(result).values()) - {"note"}) == (None, set())


@NAMES
@pytest.mark.parametrize("shift", [0, -0.005, -0.015, 0.05])
def test_no_verdict_that_grouping_would_undo(case, renamed, shift):
    table = case("patient-id-beside-row-id", renamed, patient_id="k7").assign(new=lambda rows: rows.new + shift)
    assert verdicts(fairtrial.compare(table)) == verdicts(fairtrial.compare(table, group=table.columns[1]))


def test_a_column_by_which_the_differences_cluster_names_both_ways_out(case):
    table = case("patient-id-beside-row-id").assign(new=lambda rows: rows.new - 0.015)
    check_withheld(lambda **more: fairtrial.compare(table, **more), "groups-suspected")
    (message,) = (notice.message for notice in fairtrial.compare(table).warnings)
    assert "--group patient_id" in message
    assert "--by patient_id" in message
    for flags in ({"by": "patient_id"}, {"ignore": "patient_id"}):
        assert verdicts(fairtrial.compare(table, **flags)) == ["better"]
    long = table.melt(["id", "patient_id"], var_name="model", value_name="score")
    assert withheld(fairtrial.compare(long, metrics="median", resamples=500)) <= {"groups-suspected"}
    assert withheld(fairtrial.compare(long)) == {"groups-suspected"}


def test_what_a_system_said_is_no_group():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"id": range(300), "old": rng.random(300) < 0.5, "new": rng.random(300) < 0.65}).astype(int)
    won = np.select([table.old > table.new, table.old < table.new], ["old", "new"], "neither")
    assert verdicts(fairtrial.compare(table.assign(ahead=won))) == ["better"]
    long = table.melt("id", var_name="model", value_name="correct")
    assert verdicts(
        fairtrial.compare(long.assign(mistake=np.where(long.correct, "none", rng.choice(["x", "y"], 600))))
    ) == ["better"]


def test_folds_and_repeats_are_used(case):
    table = case("fold-column-5x5")
    assert fairtrial.compare(table).metrics == fairtrial.compare(table, fold="fold", repeat="repeat").metrics
    rng = np.random.default_rng(0)
    items = pd.DataFrame({"id": range(100), "fold": np.arange(100) % 5, "a": rng.random(100), "b": rng.random(100)})
    assert fairtrial.compare(items).metrics == fairtrial.compare(items, fold="fold").metrics


def test_scores_without_ids_may_be_folds_at_any_length(case):
    table = case("bare-scores-10x10")
    assert kinds(fairtrial.compare(table)) == {"folds-suspected": "note"}
    many = pd.DataFrame(np.random.default_rng(0).random((1000, 2)), columns=["a", "b"])
    for bare in (table, many):
        assert "--folds" in str(fairtrial.compare(bare, test="t"))
        assert "fold" not in str(fairtrial.compare(bare[:20].assign(id=range(20)), test="t"))


@NAMES
def test_the_dates_of_forecasts_are_used(case, renamed):
    table = case("forecast", renamed, date="k7")
    result = fairtrial.compare(table, reference="actual")
    assert (verdicts(result), kinds(result)) == ([], {"time-order": "remedy"})
    assert only_pair(result).p == pytest.approx(0.18, abs=0.015)
    shuffled = fairtrial.compare(table.sample(frac=1, random_state=0), reference="actual", time=table.columns[0])
    assert only_pair(shuffled).p == pytest.approx(only_pair(result).p)
    assert verdicts(fairtrial.compare(table, reference="actual", accept="time-order"))


def test_the_cosine_test_is_its_formula():
    rng, length = np.random.default_rng(0), 200
    gaps = np.convolve(rng.normal(size=length + 9), np.ones(10), "valid") + 1
    count = int(0.4 * length ** (2 / 3))
    waves = np.sqrt(2 / length) * np.cos(np.pi * np.outer(np.arange(1, count + 1), np.arange(length) + 0.5) / length)
    statistic = np.sqrt(length) * gaps.mean() / np.sqrt(np.mean((waves @ gaps) ** 2))
    pair = only_pair(fairtrial.compare({"a": gaps, "b": np.zeros(length)}, time=np.arange(length), test="t"))
    assert (pair.p, pair.df) == (pytest.approx(2 * stats.t.sf(abs(statistic), count)), count)


@pytest.mark.slow
def test_nord_pool_agrees_with_the_published_test(data):
    table = pd.read_csv(data / "structured/forecasts/nordpool.csv.gz")
    table = table[["time", "Real price", "DNN Ensemble", "LEAR Ensemble"]]
    assert only_pair(fairtrial.compare(table, reference="Real price", metrics="mae")).p == pytest.approx(
        0.005, abs=0.001
    )


def test_two_groupings_give_the_two_way_variance():
    rng = np.random.default_rng(0)
    prompt, voice = np.divmod(np.arange(1200), 30)
    gaps = 0.3 + rng.normal(size=40)[prompt] + rng.normal(size=30)[voice] + rng.normal(size=1200)
    table = pd.DataFrame(
        {"id": range(1200), "prompt": prompt, "voice": voice, "a": gaps, "b": rng.normal(0, 1e-6, 1200)}
    )
    fit = sm.OLS(gaps, np.ones(1200)).fit(cov_type="cluster", cov_kwds={"groups": np.column_stack([prompt, voice])})
    pair = only_pair(fairtrial.compare(table, group=["prompt", "voice"], keep=["a", "b"]))
    assert (pair.se, pair.df) == (pytest.approx(fit.bse[0], rel=1e-4), 29)


@NAMES
def test_an_arena_is_grouped_by_its_prompts(case, renamed):
    table = case("arena-prompt-column", renamed, prompt="k7")
    result = fairtrial.arena(table)
    assert (verdicts(result), kinds(result)) == ([], {"groups-suspected": "remedy"})
    asked = fairtrial.arena(table, group=table.columns[0])
    assert [pair.p for pair in result.metrics[0].pairs] == pytest.approx([pair.p for pair in asked.metrics[0].pairs])
    assert verdicts(fairtrial.arena(table, accept="groups-suspected"))


@pytest.mark.slow
def test_llmfao_is_grouped_by_its_prompts(data):
    result = fairtrial.arena(data / "evals/llmfao/crowd-comparisons.csv")
    assert (result.to_dict()["data"]["group"], verdicts(result)) == ("prompt", [])


def test_a_favoured_side_is_fitted(case):
    table = case("arena-mostly-first")
    result = fairtrial.arena(table)
    assert (verdicts(result), kinds(result)) == ([], {"position-bias": "remedy"})
    assert verdicts(fairtrial.arena(table, accept="position-bias"))


def test_sides_that_never_or_hardly_change_are_withheld(case):
    table = case("arena-always-first")
    check_withheld(lambda **more: fairtrial.arena(table, **more), "fixed-sides")
    table.loc[:3] = [["old", "new", side] for side in ("model_a", "model_b") * 2]
    check_withheld(lambda **more: fairtrial.arena(table, **more), "position-bias")


def test_a_file_that_lists_the_winner_first_has_no_sides():
    table = pd.DataFrame({"left": ["a"] * 40 + ["b"] * 10, "right": ["b"] * 40 + ["a"] * 10, "winner": "left"})
    result = fairtrial.arena(table)
    assert (verdicts(result), kinds(result)) == (["better"], {})


def test_a_verdict_in_an_arena_holds_by_voter_and_by_prompt(case):
    table = case("arena-crossed-as-advised")
    each = [fairtrial.arena(table, group=name, accept="groups-suspected") for name in ("voter", "prompt")]
    for result in (fairtrial.arena(table, group="voter"), fairtrial.arena(table, group=["prompt", "voter"])):
        for pair in result.metrics[0].pairs:
            assert pair.p >= max(one.pair(pair.a, pair.b).p for one in each) - 1e-9


def test_raters_vary_as_runs_do(case):
    table = case("raters-with-tastes")
    result = fairtrial.compare(table)
    assert (verdicts(result), kinds(result)) == ([], {"raters-differ": "remedy"})
    assert verdicts(fairtrial.compare(table, accept="raters-differ"))
    gaps = table.pivot_table("rating", "rater", "system").eval("new - old")
    items = table.pivot_table("rating", "item", "system").eval("new - old")
    assert only_pair(result).se == pytest.approx(np.hypot(gaps.sem(), items.sem()))


def test_two_raters_who_agree_by_luck_decide_little_more_than_their_own_t_test():
    rng = np.random.default_rng(0)
    table = pd.MultiIndex.from_product([range(100), range(2)], names=["item", "rater"]).to_frame(index=False)
    noise = np.repeat(rng.normal(0, 1, 100), 2)
    lead = noise - noise.mean() + np.tile([0.36, 0.44], 100)
    table = pd.concat([table.assign(system="old", rating=3.0), table.assign(system="new", rating=3 + lead)])
    alone = stats.ttest_1samp([0.36, 0.44], 0).pvalue
    assert alone / 1.25 > 0.05
    assert verdicts(fairtrial.compare(table, rater="rater")) == []
    assert verdicts(fairtrial.compare(table, rater="rater", accept="raters-differ")) == ["better"]


def test_raters_vary_beside_a_judge_too():
    rng = np.random.default_rng(0)
    table = pd.MultiIndex.from_product([["old", "new"], range(200), range(3)], names=["system", "item", "rater"])
    table = table.to_frame(index=False).assign(judge=np.repeat(rng.normal(3, 1, 400), 3))
    taste = np.array([1.3, 0.7, -0.2])
    people = table.judge + rng.normal(0, 0.05, 1200) + taste[table.rater] * (table.system == "new")
    table["human"] = people.where(table.item < 60)
    options = {"value": "judge", "human": "human", "rater": "rater"}
    result = fairtrial.compare(table, **options)
    assert verdicts(result) == []
    assert only_pair(result).se == pytest.approx(stats.sem(taste), rel=0.1)
    assert verdicts(fairtrial.compare(table, accept="raters-differ", **options)) == ["better"]


@pytest.mark.parametrize("flags", [{"time": "day", "ignore": "owner"}, {"group": "owner", "ignore": "day"}])
def test_a_test_file_that_leaves_little_to_train_on_gives_no_verdict(flags):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"day": range(400), "owner": rng.integers(0, 60, 400), "x": rng.normal(size=400)})
    table["y"] = table.x + rng.normal(0, 0.1, 400)
    tested = (rng.random(400) < 0.25) & (table.day > 30)
    options = {"target": "y", "test_data": table[tested], "learners": "baseline,linear", "metrics": "mae", "jobs": 1}
    assert only_pair(fairtrial.run(table[~tested], **options, **flags)).withheld == ("little-training",)
    assert verdicts(fairtrial.run(table[~tested], accept="little-training", **options, **flags)) == ["better"]


def test_raters_are_found_where_each_output_has_one():
    table = pd.MultiIndex.from_product([["old", "new"], range(80)], names=["system", "item"]).to_frame(index=False)
    table["rating"] = np.random.default_rng(0).normal(3, 0.5, 160) + (table.system == "new")
    apart = table.assign(annotator=np.where(table.system == "new", "lenient", "strict"))
    assert only_pair(fairtrial.compare(apart)).withheld == ("raters-differ",)
    assert verdicts(fairtrial.compare(table.assign(annotator=table.item % 2))) == ["better"]


def test_a_strict_rater_who_scored_both_systems_costs_no_verdict():
    rng = np.random.default_rng(0)
    table = pd.MultiIndex.from_product(
        [["old", "new"], range(100), range(3)], names=["system", "item", "rater"]
    ).to_frame(index=False)
    table["rating"] = table.rater + 0.5 * (table.system == "new") + rng.normal(0, 0.7, 600)
    assert verdicts(fairtrial.compare(table)) == ["better"]


@pytest.mark.parametrize(
    ("name", "flags", "code"),
    [
        ("raters-separate-pools", {}, "raters-differ"),
        ("labels-on-olds-failures", {"human": "human"}, "labels-not-random"),
        ("sequential-sorted", {"sequential": True}, "order-not-random"),
        ("missing-drop-own-failures", {"missing": "drop"}, "missing-matters"),
        ("unequal-groups", {"group": "doc", "sequential": True}, "unequal-groups"),
    ],
)
def test_a_doubt_without_a_remedy_withholds_the_verdict_and_the_claim(case, name, flags, code):
    check_withheld(lambda **more: fairtrial.compare(case(name), **flags, **more), code)
    gate = fairtrial.compare(case(name), claim="new > old", **flags)
    assert (gate.claims[0].established, gate.claims[0].withheld) == (False, (code,))
    assert "can stop" not in str(gate)
    with pytest.raises(fairtrial.ClaimError, match=code):
        gate.require()


def test_sorted_items_are_seen_under_any_name(case):
    assert withheld(fairtrial.compare(case("sequential-sorted", True, subject="k7"), sequential=True)) == {
        "order-not-random"
    }


def test_a_race_of_unequal_groups_names_no_opposite_winner(case):
    result = fairtrial.race(case("unequal-groups"), group="doc")
    assert (withheld(result), len(result.best)) == ({"unequal-groups"}, 2)


def test_failed_samples_that_are_absent():
    rng = np.random.default_rng(1)
    old, new = rng.random((2, 164, 10)) < rng.random(164)[:, None]
    kept = [[int(passed) for at, passed in enumerate(own) if passed or not at or rng.random() > 0.3] for own in new]
    given = {"old": dict(enumerate(old.astype(int).tolist())), "new": dict(enumerate(kept))}
    check_withheld(lambda **more: fairtrial.compare(given, metrics="pass@1", **more), "unequal-samples")


def test_rows_that_a_growing_file_skips():
    rng = np.random.default_rng(0)
    old, new = (dict(enumerate((rng.random(1500) < 0.6).astype(int).tolist())) for _ in range(2))
    given = {"old": old, "new": {item: score for item, score in new.items() if score or item % 2}}
    check_withheld(lambda **more: fairtrial.compare(given, sequential=True, **more), "missing-matters")


def test_a_zero_for_a_missing_loss_is_refused(cases, refused):
    assert "rewards a failure" in refused("compare", cases / "doubts/missing-zero-on-loss.csv", "--missing", "zero")


def families():
    rng, family = np.random.default_rng(1), np.repeat(np.arange(8), 5)
    a, b = 0.8 + rng.normal(0, 0.02, (2, 8))[:, family] + rng.normal(0, 0.003, (2, 40))
    return pd.DataFrame(
        {"dataset": [f"d{at}" for at in range(40)], "source": [f"f{at}" for at in family], "a": a + 0.005, "b": b}
    )


def test_related_data_sets_count_as_one():
    table = families()
    means = table.groupby("source")[["a", "b"]].mean()
    result = fairtrial.rank(table, group="source")
    assert (result.to_dict()["n"], only_pair(result).p) == (8, pytest.approx(stats.wilcoxon(means.a, means.b).pvalue))
    check_withheld(lambda **more: fairtrial.rank(table, **more), "groups-suspected")


def test_data_sets_that_a_system_lacks_may_be_its_failures():
    table = pd.DataFrame({"dataset": list("abcdefghijkl"), "old": np.linspace(0.5, 0.6, 12)})
    table["new"] = (table.old + np.linspace(0.01, 0.02, 12)).where(table.index < 7)
    check_withheld(lambda **more: fairtrial.rank(table, drop_incomplete=True, **more), "incomplete-datasets")


def test_a_test_that_is_too_eager_gives_only_what_the_corrected_one_gives(case):
    table = case("fold-column-5x5")
    check_withheld(lambda **more: fairtrial.compare(table, test="t", **more), "eager-test")
    assert verdicts(fairtrial.compare(table.assign(new=table.new + 0.5), test="t")) == ["better"]


def test_a_margin_in_points_passes_no_gate():
    scores = {"old": [1] * 80 + [0] * 20, "new": [1] * 50 + [0] * 50}
    (claim,) = fairtrial.compare(scores, claim="new >= old", margin=2).claims
    assert (claim.established, claim.withheld) == (False, ("wide-margin",))


def test_repeated_ids_can_be_taken_for_independent_items():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"task_id": np.repeat(range(20), 5), "a": rng.random(100), "b": rng.random(100)})
    accepted = fairtrial.compare(table, test="t", accept="repeated-items")
    assert only_pair(accepted).p == pytest.approx(stats.ttest_rel(table.a, table.b).pvalue)


def drifting():
    rng, days = np.random.default_rng(0), pd.date_range("2024-01-01", periods=240).astype(str)
    old, new = 5 + rng.normal(0, 0.4, (2, 240))
    return pd.DataFrame(
        {"id": range(240), "date": days, "old": old, "new": new + 0.3 + 1.3 * np.sin(np.arange(240) / 18)}
    )


@pytest.mark.parametrize("odd", [None, "unknown"])
def test_one_bad_date_does_not_hide_the_time(odd):
    table = drifting()
    table.loc[3, "date"] = odd
    assert kinds(fairtrial.compare(table)) == {"time-order": "remedy"}


def test_a_run_with_an_undated_row_is_withheld(case):
    table = case("run-date-column")
    table.loc[3, "date"] = None
    check_withheld(lambda **more: fairtrial.run(table, target="price", **QUICK, **more), "time-order")


def test_dates_as_an_index_and_dates_that_can_be_read_in_two_ways():
    table = drifting()
    indexed = table[["old", "new"]].set_index(pd.to_datetime(table.date).rename(None))
    spelt = table.assign(date=[f"{1 + at % 12:02}/{1 + at // 12 % 12:02}/{2023 + at // 144}" for at in range(240)])
    for given in (indexed, {name: indexed[name] for name in indexed}, spelt):
        assert kinds(fairtrial.compare(given)) == {"time-order": "remedy"}


def test_a_design_without_a_test_in_time_withholds():
    check_withheld(lambda **more: fairtrial.compare(drifting(), unpaired=True, **more), "time-order")


def test_speakers_in_the_second_file_alone_and_across_folds(write):
    table = drifting().drop(columns="date").assign(speaker=np.repeat(list("abcdefghijkl"), 20))
    old = write("A.csv", table[["id", "old"]].rename(columns={"old": "score"}))
    new = write("B.csv", table[["id", "speaker", "new"]].rename(columns={"new": "score"}))
    assert withheld(fairtrial.compare([old, new])) == withheld(fairtrial.compare([new, old])) == {"groups-suspected"}
    check_withheld(lambda **more: fairtrial.compare(table.assign(fold=table.id % 5), **more), "groups-suspected")


def test_groups_that_settle_every_item_cluster_most_of_all():
    table = pd.DataFrame({"speaker": list("uvwxyz"), "old": [0, 0, 0, 1, 1, 0], "new": [1, 1, 1, 0, 1, 0]})
    table = table.loc[table.index.repeat(40)].assign(id=range(240)).reset_index(drop=True)
    assert withheld(fairtrial.compare(table)) == {"groups-suspected"}


def test_one_battle_in_the_other_order_releases_nothing(case):
    table = case("arena-always-first")
    table.loc[0] = ["old", "new", "model_a"]
    check_withheld(lambda **more: fairtrial.arena(table, **more), "position-bias")


def test_patients_that_cross_the_given_groups(case):
    table = case("run-patient-column").assign(batch=np.arange(160) % 20)
    check_withheld(
        lambda **more: fairtrial.run(table, target="sick", group="batch", **QUICK, **more), "possible-groups"
    )


def test_what_is_left_of_a_test_file_must_be_like_the_whole(case):
    table = case("run-duplicate-rows").sample(frac=1, random_state=0)
    result = fairtrial.run(table[:149], target="sick", test_data=table[149:], learners="baseline,knn:k=1", jobs=1)
    assert (verdicts(result), kinds(result)["test-overlap"]) == ([], "withhold")


def test_the_arms_of_a_trial_are_a_feature_under_any_name():
    arm = np.arange(300) % 5
    table = noise(300)[["a"]].assign(group=np.array(list("ABCDE"))[arm], y=arm + noise(300).b)
    assert verdicts(fairtrial.run(table, target="y", learners="baseline,linear", plan=3, jobs=1)) == ["better"]


def test_the_parts_of_a_split_keep_patients_whole(case, tmp_path):
    def shared(name, **flags):
        fairtrial.split(case("run-patient-column"), target="sick", out=tmp_path / name, **flags)
        train, test = (pd.read_csv(tmp_path / name / f"{part}.csv") for part in ("train", "test"))
        return set(train.patient) & set(test.patient)

    assert not shared("whole")
    assert shared("by row", accept="possible-groups")


@pytest.mark.parametrize("time", [None, "date"])
def test_shops_that_last_through_the_time_are_forecast_and_not_held_out(time):
    rng, (day, shop) = np.random.default_rng(0), np.divmod(np.arange(1200), 10)
    sales = 0.1 * day + 1.5 * shop + rng.normal(size=1200)
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")
    table = pd.DataFrame(
        {"date": dates, "store_id": [f"s{at}" for at in shop], "x": rng.normal(size=1200), "sales": sales}
    )
    result = fairtrial.run(table, target="sales", time=time, learners="baseline,linear", jobs=1)
    assert (result.to_dict()["data"]["time"], result.to_dict().get("groups")) == ("date", None)
    assert verdicts(result) == ["better"]


def test_items_of_one_length_are_no_group():
    table = drifting().drop(columns="date").assign(length=np.arange(240) // 20)
    assert verdicts(fairtrial.compare(table)) == ["better"]


def test_dates_that_a_spreadsheet_saved_as_numbers(case):
    table = case("forecast")
    serials = fairtrial.compare(table.assign(date=46023 + table.index), reference="actual")
    assert serials.metrics == fairtrial.compare(table, reference="actual").metrics
