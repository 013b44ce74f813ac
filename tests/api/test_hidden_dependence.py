"""Finished results whose groups, times, raters or runs have no column of the usual kind. The systems are equal."""

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import KFold, RepeatedKFold, cross_val_predict, cross_val_score

import fairtrial
from fairtrial.files.values.id_parts import parts_of_ids
from fairtrial.files.values.labels import captured


def pair_of(result):
    return result.metrics[0].pairs[0]


def by_speaker(spread=1.0, lead=0.0):
    """The effects of the 15 speakers add up to a lead that is clear if they are ignored."""
    rng, speaker = np.random.default_rng(0), np.repeat(np.arange(15), 30)
    effects = spread * (np.linspace(-2, 2, 15)[rng.permutation(15)] + 0.4)
    return speaker, {"old": rng.normal(5, 1, 450), "new": rng.normal(5 + lead, 1, 450) + effects[speaker]}


IDS = {
    "a prefix": lambda speaker, at: f"{1272 + 37 * speaker}-{at % 2}-{at:04}",
    "a folder": lambda speaker, at: f"scans\\patient{speaker}\\slice{at % 30:03}.png",
    "the middle": lambda speaker, at: f"{at % 10}_spk{speaker}_{at % 30 // 10}.wav",
    "the end": lambda speaker, at: f"{at}_P{speaker}",
}


@pytest.mark.parametrize("spelling", IDS)
def test_groups_inside_ids_withhold_and_the_printed_pattern_finds_them(spelling):
    speaker, scores = by_speaker()
    table = pd.DataFrame({"id": [IDS[spelling](one, at) for at, one in enumerate(speaker)], **scores})
    result = fairtrial.compare(table)
    assert pair_of(result).withheld == ("groups-suspected",)
    pattern = next(pattern for pattern, parts in parts_of_ids(table.id.tolist()) if len(set(parts)) == 15)
    assert any(pattern in notice.message for notice in result.warnings)
    grouped = fairtrial.compare(table, group="id", group_pattern=pattern)
    assert (grouped.to_dict()["groups"], pair_of(grouped).outcome) == (15, "undecided")
    assert pair_of(fairtrial.compare(table, accept="groups-suspected")).differs


@pytest.mark.parametrize("spelling", IDS)
def test_harmless_parts_of_ids_take_no_verdict(spelling):
    speaker, scores = by_speaker(spread=0, lead=0.4)
    ids = [IDS[spelling](one, at) for at, one in enumerate(speaker)]
    result = fairtrial.compare(pd.DataFrame({"id": ids, **scores}))
    assert (pair_of(result).verdict, result.warnings) == ("better", ())
    assert all(captured(ids, pattern, str) == parts for pattern, parts in parts_of_ids(ids))


def test_one_odd_id_hides_no_groups():
    speaker, scores = by_speaker()
    table = pd.DataFrame(
        {"id": ["one that was added later", *(f"s{one}_{at}" for at, one in enumerate(speaker[1:]))], **scores}
    )
    assert pair_of(fairtrial.compare(table)).withheld == ("groups-suspected",)
    (pattern, _), *_ = parts_of_ids(table.id.tolist())
    assert fairtrial.compare(table, group="id", group_pattern=pattern).to_dict()["groups"] == 16


def test_the_benchmarks_in_an_id_and_the_right_answers_are_no_sample():
    rng, kind = np.random.default_rng(0), np.arange(900) % 7
    scores = {"old": rng.normal(0, 1, 900), "new": rng.normal(0, 1, 900) + 2.5 * (kind == 0)}
    ids = [f"{['mmlu', 'gsm', 'arc', 'drop', 'piqa', 'race', 'boolq'][one]}_{at}" for at, one in enumerate(kind)]
    for columns in ({"id": ids}, {"id": range(900), "answer": np.array(list("ABCDEFG"))[kind]}):
        assert pair_of(fairtrial.compare(pd.DataFrame({**columns, **scores}))).verdict == "better"


def test_a_label_of_groups_is_no_right_answer():
    speaker, scores = by_speaker()
    table = pd.DataFrame({"id": range(450), "cluster_label": [f"c{one}" for one in speaker], **scores})[:300]
    table["new"] += 0.3 - (table.new - table.old).mean()
    assert pair_of(fairtrial.compare(table)).withheld == ("groups-suspected",)


def test_a_race_on_dated_scores_withholds_what_spells_could_undo():
    spell, _ = by_speaker()
    lead = np.linspace(-0.8, 1, 15)[np.random.default_rng(0).permutation(15)][spell] / 2
    table = pd.DataFrame({"date": pd.date_range("2024-01-01", periods=450), "old": 0.4, "new": 0.4 + lead})
    assert pair_of(fairtrial.race(table, bounds=(0, 1))).withheld == ("time-order",)
    assert pair_of(fairtrial.race(table, bounds=(0, 1), accept="time-order")).differs


def test_families_inside_the_names_of_data_sets_withhold():
    family, scores = by_speaker()
    names = [f"source{one}_noise{at % 30}" for at, one in enumerate(family)]
    result = fairtrial.rank(pd.DataFrame({"dataset": names, **scores})[::5].round(2))
    assert pair_of(result).withheld == ("groups-suspected",)
    assert "--group-pattern" not in result.warnings[-1].message


def battles_by(column, labels):
    speaker, scores = by_speaker()
    sides = np.where(np.arange(450)[:, None] % 2, ["old", "new"], ["new", "old"])
    winner = np.where(scores["new"] > scores["old"], "new", "old")
    return pd.DataFrame({column: labels(speaker), "model_a": sides[:, 0], "model_b": sides[:, 1], "winner": winner})


@pytest.mark.parametrize(
    ("column", "labels", "code"),
    [
        ("battle_id", lambda prompt: [f"q{one}_{at}" for at, one in enumerate(prompt)], "groups-suspected"),
        ("tstamp", lambda _: 1.7e9 + 60.3 * np.arange(450), "time-order"),
        ("when", lambda _: pd.date_range("2025-01-01", periods=450, freq="h").astype(str), "time-order"),
    ],
)
def test_an_arena_finds_prompts_in_ids_and_spells_in_time(column, labels, code):
    table = battles_by(column, labels)
    assert pair_of(fairtrial.arena(table)).withheld == (code,)
    assert pair_of(fairtrial.arena(table, accept=code)).differs


def forecasts(**times):
    rng = np.random.default_rng(3)
    actual = rng.normal(100, 10, 300)
    errors = {name: np.convolve(rng.normal(size=319), np.ones(20), "valid") for name in ("old", "new")}
    return pd.DataFrame({**times, "actual": actual, **{name: actual + own for name, own in errors.items()}})


STEPS, MONTHS = np.arange(300), pd.date_range("2000-01-01", periods=300, freq="MS")
PERIODS = {
    "quarter": pd.period_range("1950", periods=300, freq="Q").astype(str),
    "week": pd.date_range("2018-01-01", periods=300, freq="W").strftime("%G-W%V"),
}


@pytest.mark.parametrize(
    "times",
    [
        *({name: labels} for name, labels in PERIODS.items()),
        {"ts": 1_700_000_000 + 86_400 * STEPS},
        {"created_at": 1.7e9 + 86_400.37 * STEPS},
        {"time_s": 0.04 * STEPS + 0.01},
        {"frame": STEPS},
        {"month": MONTHS.strftime("%b-%y")},
        {"time": pd.date_range("2024-03-25", periods=300, freq="min").strftime("%H:%M:%S")},
        {"year": MONTHS.year, "month": MONTHS.month},
    ],
    ids=" ".join,
)
def test_each_spelling_of_the_time_gives_the_test_of_dates(times):
    dated, found = (
        fairtrial.compare(forecasts(**own), reference="actual", metrics="mae") for own in ({"d": MONTHS}, times)
    )
    assert [system.name for system in found.metrics[0].systems] == [system.name for system in dated.metrics[0].systems]
    assert pair_of(found).se == pytest.approx(pair_of(dated).se)
    assert pair_of(found).se > 2 * pair_of(fairtrial.compare(forecasts(), reference="actual", metrics="mae")).se


@pytest.mark.parametrize("name", PERIODS)
def test_quarters_and_weeks_are_put_in_order(name):
    table = forecasts(when=PERIODS[name])
    in_order, shuffled = (
        fairtrial.compare(rows, reference="actual", time="when", metrics="mae")
        for rows in (table, table.sample(frac=1, random_state=0))
    )
    assert pair_of(shuffled).se == pytest.approx(pair_of(in_order).se)


def test_how_long_an_item_took_is_not_its_time():
    rng = np.random.default_rng(0)
    took = rng.lognormal(size=300)
    table = pd.DataFrame({"id": range(300), "time": took, "a": rng.normal(size=300), "b": np.log(took)})
    long = table.melt(["id", "time"], var_name="model", value_name="score")
    assert "time" not in fairtrial.compare(long, value="score").to_dict()["data"]
    assert "time" not in fairtrial.compare(long.assign(time=long.time.map("{:.2f}s".format))).to_dict()["data"]
    by_time = long.assign(time_s=rng.lognormal(size=600)).sort_values("time_s")[["model", "id", "time_s"]]
    assert fairtrial.compare(by_time).metrics[0].higher_is_better is False


def ratings(column="rater", *, one_each=False):
    """Two of five raters favour B so much that it seems to lead."""
    rng, taste = np.random.default_rng(0), np.array([-0.6, -0.4, 0.1, 1.1, 1.3])
    index = pd.MultiIndex.from_product([rng.permutation(300), ["A", "B"], range(5)], names=["item", "system", column])
    table = index.to_frame(index=False)
    table["rating"] = (rng.normal(3, 0.5, len(table)) + taste[table[column]] * (table.system == "B")).clip(1, 5)
    if one_each:
        table = table.iloc[np.arange(0, len(table), 5) + rng.integers(5, size=600)]
    return table.assign(**{column: "R" + table[column].astype(str)})


@pytest.mark.parametrize(
    "judge",
    [
        lambda table, **more: fairtrial.compare(table, metrics="median", resamples=999, **more),
        lambda table, **more: fairtrial.compare(table, metrics="trimmed-mean:0.1", resamples=999, **more),
        lambda table, **more: fairtrial.compare(table, sequential=True, bounds=(1, 5), **more),
        lambda table, **more: fairtrial.race(table, bounds=(1, 5), **more),
    ],
    ids=["median", "trimmed", "sequential", "race"],
)
def test_raters_are_allowed_for_whatever_the_metric_or_the_design(judge):
    assert pair_of(judge(ratings(), accept="raters-differ")).differs
    result = judge(ratings())
    assert not pair_of(result).differs
    assert "can stop" not in str(result)


@pytest.mark.parametrize("column", ["judge", "evaluator", "listener_id", "participant", "annotator_name"])
def test_one_rating_of_each_output_finds_its_raters_under_other_names(column):
    found, named = (fairtrial.compare(ratings(name, one_each=True)) for name in (column, "rater"))
    assert (found.to_dict()["data"]["raters"], pair_of(found).se) == (5, pair_of(named).se)
    assert not pair_of(found).differs


@pytest.mark.parametrize(
    "labels",
    [
        {"grader": np.random.default_rng(1).choice(["exact", "llm"], 600)},
        {"judge": np.random.default_rng(1).choice(["main", "second", "third"], 600, p=[0.9, 0.05, 0.05])},
        {"participant": [f"P{at}" for at in range(600)]},
        {"evaluator": ["v1"] * 300 + ["v2"] * 300},
        {"reviewer": np.random.default_rng(1).choice(["ann", "bo", "cy", "di"], 600)},
    ],
    ids=" ".join,
)
def test_a_column_that_only_sounds_like_raters_changes_nothing(labels):
    scores = np.random.default_rng(0).normal(np.repeat([0.3, 0], 300))
    table = pd.DataFrame({"model": np.repeat(["a", "b"], 300), "id": np.tile(range(300), 2), "score": scores})
    assert pair_of(fairtrial.compare(table.assign(**labels))) == pair_of(fairtrial.compare(table))


@pytest.mark.parametrize("name", ["updated", "TS", "STAMP", "labeler", "frame"])
@pytest.mark.parametrize(
    "draw", [lambda rng: rng.integers(0, 2, 60), lambda rng: rng.integers(2, 6, 60), lambda rng: rng.random(60)]
)
def test_a_system_may_be_named_like_a_time_or_a_rater(name, draw):
    rng = np.random.default_rng(0)
    result = fairtrial.compare(pd.DataFrame({"id": range(60), **{one: draw(rng) for one in ("a", "b", name)}}))
    assert {system.name for system in result.metrics[0].systems} == {"a", "b", name}


def test_raters_widen_a_metric_of_ones_own_in_its_own_units():
    def share(scores):
        return np.mean(np.asarray(scores) > 60)

    table = ratings(one_each=True)
    small, large = (
        pair_of(fairtrial.compare(table.assign(rating=times * (table.rating - 3) + 60), metrics=share, resamples=200))
        for times in (1, 20)
    )
    assert large.se == pytest.approx(small.se)
    assert 0.05 < large.se < 0.3


@pytest.mark.parametrize("runs", [1, 2])
def test_several_raters_who_were_drawn_for_each_output_are_found(runs):
    rng, taste = np.random.default_rng(0), np.linspace(-1, 1.6, 12)
    rows = [
        (system, seed, item, f"R{rater}", rng.normal(3 + taste[rater] * (system == "B")))
        for system in "AB"
        for seed in range(runs)
        for item in range(100)
        for rater in rng.choice(12, 3, replace=False)
    ]
    table = pd.DataFrame(rows, columns=["system", "seed", "item", "rater", "score"])
    assert pair_of(fairtrial.compare(table)) == pair_of(fairtrial.compare(table, rater="rater", run="seed"))
    assert not pair_of(fairtrial.compare(table)).differs


def test_a_system_called_updated_stays_one_in_a_file_that_is_sorted_by_it():
    scores = pd.DataFrame(np.random.default_rng(0).integers(0, 100, (60, 3)), columns=["baseline", "updated", "other"])
    for table in (scores.sort_values("updated"), scores + 2 * 10**7):
        assert len(fairtrial.compare(table.reset_index(drop=True)).metrics[0].systems) == 3


def test_the_annotators_of_a_few_labels_are_raters():
    table = ratings("annotator")
    table = table[table.annotator == "R" + (table.item % 5).astype(str)]
    table = table.assign(judge=np.random.default_rng(0).normal(3, 1, 600))
    table.loc[table.item >= 150, ["annotator", "rating"]] = None
    options = {"value": "judge", "human": "rating"}
    assert pair_of(fairtrial.compare(table, **options, accept="raters-differ")).differs
    assert not pair_of(fairtrial.compare(table, **options)).differs


def trials(new):
    """`new` has the log odds that each of its trials adds."""
    rng = np.random.default_rng(0)
    ease = rng.normal(0, 1.5, 600) + np.array([[0, 0, 0], new])[:, :, None]
    index = pd.MultiIndex.from_product([["old", "new"], range(3), range(600)], names=["model", "trial", "item"])
    return index.to_frame(index=False).assign(correct=(rng.random(ease.shape) < special.expit(ease)).ravel() * 1)


def as_outputs(table):
    truth = table.item % 2
    return table.assign(truth=truth, correct=np.where(table.correct, truth, 1 - truth)).rename(
        columns={"correct": "pred"}
    )


@pytest.mark.parametrize(
    ("shape", "options"), [(lambda table: table, {}), (as_outputs, {"reference": "truth", "value": "pred"})]
)
def test_trials_that_differ_as_runs_do_withhold_until_a_flag_says_what_they_are(shape, options):
    table = shape(trials([-0.6, 0.3, 1.5]))
    assert pair_of(fairtrial.compare(table, **options)).withheld == ("groups-suspected",)
    assert pair_of(fairtrial.compare(table, **options, samples=True)).verdict == "better"
    assert pair_of(fairtrial.compare(table, **options, run="trial")).outcome == "undecided"
    assert pair_of(fairtrial.compare(shape(trials([0.5] * 3)), **options)).verdict == "better"


@pytest.mark.parametrize("unit", [0.001, 1000])
def test_trials_are_weighed_in_the_units_of_a_metric_of_ones_own(unit):
    def rescaled(scores):
        return unit * np.mean(scores)

    uneven, even = (
        pair_of(fairtrial.compare(trials(new), metrics=rescaled, resamples=200))
        for new in ([-0.6, 0.3, 1.5], [0.5] * 3)
    )
    assert (uneven.withheld, even.differs) == (("groups-suspected",), True)


def test_rows_that_all_stand_five_times_count_once():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"old": rng.normal(0, 1, 80), "new": rng.normal(0.42, 1, 80)})
    assert pair_of(fairtrial.compare(table)).outcome == "undecided"
    assert pair_of(fairtrial.compare(pd.concat([table] * 5, ignore_index=True)[:-1])).withheld == ("groups-suspected",)
    marks = pd.concat([table.round()] * 5, ignore_index=True)
    assert not pair_of(fairtrial.compare(marks)).withheld


# Cross-validation that was done elsewhere


def two_probes(width, seed):
    """Two sets of features that say the same of the target."""
    rng = np.random.default_rng(seed)
    y = rng.normal(size=100)
    return y, dict(zip("ab", rng.normal(size=(2, 100, width)) + 0.5 * (np.arange(width) < 4) * y[:, None], strict=True))


def test_fits_that_nearly_interpolate_are_seen_in_the_scores_of_repeats():
    folds, (y, sets) = RepeatedKFold(n_splits=5, n_repeats=5, random_state=0), two_probes(100, 1)
    scores = {
        name: -cross_val_score(Ridge(), x, y, cv=folds, scoring="neg_mean_squared_error") for name, x in sets.items()
    }
    table = pd.DataFrame(scores).melt(var_name="model", value_name="mse")
    assert pair_of(fairtrial.compare(table, folds=5)).withheld == ("near-interpolation",)
    assert pair_of(fairtrial.compare(table, folds=5, accept="near-interpolation")).differs
    assert pair_of(fairtrial.compare(table.assign(accuracy=table.pop("mse") / 10), folds=5)).differs


def test_and_in_the_predictions_or_the_losses_of_one_pass():
    y, sets = two_probes(100, 1)
    rows = pd.DataFrame({"id": range(100), "fold": np.arange(100) // 20})
    predicted = {name: cross_val_predict(Ridge(), x, y, cv=KFold(5)) for name, x in sets.items()}
    outputs = fairtrial.compare(rows.assign(y=y, **predicted), reference="y", metrics="mse")
    losses = rows.assign(**{name: (own - y) ** 2 for name, own in predicted.items()})
    of_losses = fairtrial.compare(losses.melt(["id", "fold"], var_name="model", value_name="mse"))
    assert pair_of(outputs).withheld == pair_of(of_losses).withheld == ("near-interpolation",)


def test_seeds_on_the_same_folds_must_allow_for_their_overlap():
    rng = np.random.default_rng(0)
    gaps = rng.normal(size=200)
    once = pd.DataFrame({"id": range(200), "fold": np.arange(200) % 5, "a": gaps - gaps.mean() + 0.17, "b": 0.0})
    table = pd.concat([once.assign(seed=seed, b=rng.normal(0, 0.01, 200)) for seed in range(3)], ignore_index=True)
    assert pair_of(fairtrial.compare(table)).withheld == ("folds-suspected",)
    assert pair_of(fairtrial.compare(table, ignore="fold")).differs
    assert fairtrial.compare(table, fold="fold").to_dict()["about"] == "method"


def test_the_folds_of_each_repeat_are_found_beside_the_ids():
    y, sets = two_probes(5, 0)
    passes = [
        pd.DataFrame({"row": np.random.default_rng(at).permutation(100), "repeat": at, "fold": np.arange(100) // 20})
        for at in range(5)
    ]
    table = pd.concat(
        one.assign(
            y=y[one.row], **{name: cross_val_predict(Ridge(), x[one.row], y[one.row]) for name, x in sets.items()}
        )
        for one in passes
    ).reset_index(drop=True)
    found, told = (
        fairtrial.compare(table, reference="y", **flags) for flags in ({}, {"fold": "fold", "repeat": "repeat"})
    )
    assert (found.metrics[0].test, pair_of(found)) == ("instability", pair_of(told))


@pytest.mark.parametrize("column", ["closed", "band_id"])
def test_an_ignored_column_that_was_made_from_the_target_is_neither_time_nor_groups(column):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(300, 3)), columns=list("abc"))
    days = (200 + 30 * table.sum(axis=1) + rng.normal(0, 15, 300)).round()
    made = {
        "closed": pd.Timestamp("2024-01-01") + pd.to_timedelta(days + rng.integers(30, size=300), "D"),
        "band_id": pd.qcut(days, 12, labels=False),
    }
    options = {"target": "days", "learners": "baseline,linear", "plan": 5, "jobs": 1}
    found = fairtrial.run(table.assign(days=days, **{column: made[column]}), ignore=column, **options)
    assert not {"time", "group"} & set(found.to_dict()["data"])


def test_a_year_a_month_and_a_day_give_the_time_in_any_order_of_rows():
    rng, dates = np.random.default_rng(0), pd.date_range("2020-01-01", periods=400, freq="3D")
    table = pd.DataFrame(rng.normal(size=(400, 3)).cumsum(axis=0), columns=["a", "b", "y"])
    table = table.assign(year=dates.year, month=dates.month, day=dates.day).sample(frac=1, random_state=0)
    (found,) = (
        one for one in fairtrial.audit(table.reset_index(drop=True), target="y").warnings if one.code == "time-order"
    )
    assert '"year" and "month" and "day"' in found.message
    assert "Join them" in found.message


def test_regressions_that_share_their_noise_keep_a_close_verdict():
    rng = np.random.default_rng(0)
    signal = rng.normal(size=500)
    table = pd.DataFrame({"id": range(500), "fold": np.arange(500) % 5, "y": signal + rng.normal(size=500)})
    result = fairtrial.compare(table.assign(a=signal, b=signal + rng.normal(0, 0.5, 500)), reference="y", metrics="mse")
    assert pair_of(result).verdict == "better"
    assert pair_of(result).p > 0.002


def test_so_do_sound_regressions_with_unlike_biases():
    rng = np.random.default_rng(0)
    first, second, rest = rng.normal(size=(3, 300)) * [[1], [0.55], [2]]
    table = pd.DataFrame({"id": range(300), "fold": np.arange(300) % 5, "y": first + second + rest})
    result = fairtrial.compare(table.assign(a=first + rest, b=second + rest), reference="y", metrics="mse")
    assert pair_of(result).verdict == "better"
    assert pair_of(result).p > 0.002


@pytest.mark.parametrize(("column", "options"), [("time_ms", {}), ("time", {"ignore": "time"})])
def test_a_table_that_is_sorted_by_a_duration_is_not_in_time(column, options):
    rng = np.random.default_rng(0)
    took = np.sort(rng.lognormal(3, 0.5, 200)).round(1)
    table = pd.DataFrame(
        {column: took, "x": np.log(took) + rng.normal(size=200), "y": np.sort(np.log(took) + rng.normal(0, 0.01, 200))}
    )
    result = fairtrial.run(table, target="y", learners="baseline,linear", plan=5, jobs=1, **options)
    assert "time" not in result.to_dict()["data"]


def test_a_learner_that_never_finds_a_class_may_find_some_on_another_table():
    rng = np.random.default_rng(0)
    y = (np.arange(500) < 50) * 1
    learners = {"ridge": RidgeClassifier(), "constant": DummyClassifier()}
    result = fairtrial.run(
        rng.normal(size=(500, 2)) + 0.5 * y[:, None], y, learners=learners, metrics="balanced-accuracy", jobs=1
    )
    ridge, constant = result.system("ridge"), result.system("constant")
    assert (ridge.score, constant.low, constant.high) == (0.5, 0.5, 0.5)
    # Wilson's interval for 0 of 50 ends at 0.0713.
    assert ridge.high == pytest.approx((1 + 0.0713) / 2, abs=0.005)
