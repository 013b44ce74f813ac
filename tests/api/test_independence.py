"""Repeated ids, seeds, folds and trials are never taken for more items in silence."""

import gzip
import random

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import fairtrial

LONG = ("--system", "model", "--id", "id", "--value", "p", "--ref", "y")


def codes(result):
    return [warning.code for warning in result.warnings]


def message(result, code):
    return next(warning.message for warning in result.warnings if warning.code == code)


def attempts(items=40, each=5, item="task_id", counter=None, seed=0):
    """Two systems' scores, in a wide table."""
    rng = np.random.default_rng(seed)
    skill = np.repeat(rng.uniform(size=(items, 2)), each, axis=0)
    table = pd.DataFrame((rng.uniform(size=skill.shape) < skill).astype(int), columns=["a", "b"])
    table.insert(0, item, np.repeat(np.arange(items), each))
    return table if counter is None else table.assign(**{counter: np.tile(np.arange(each), items)})


def by_hand(table, item="task_id"):
    means = table.groupby(item)[["a", "b"]].mean()
    return stats.ttest_rel(means.a, means.b).pvalue


def corrected_p(gaps, folds, strength=1.4):
    """Nadeau and Bengio's formula."""
    se = np.std(gaps, ddof=1) * np.sqrt(1 / len(gaps) + strength / (folds - 1))
    return 2 * stats.t.sf(abs(np.mean(gaps)) / se, len(gaps) - 1)


def test_ten_samples_of_a_problem_are_one_item(data, tmp_path):
    files = [data / f"evals/cruxeval/samples/codellama-{size}.jsonl.gz" for size in ("34b", "13b")]
    result = fairtrial.compare(files)
    best = result.metrics[0].systems[0]
    assert result.to_dict()["n"] == 800
    assert (best.score, best.low, best.high) == pytest.approx((0.393, 0.365, 0.422), abs=6e-4)
    assert "--samples" in message(result, "repeated-items")
    assert fairtrial.compare(files, samples=True).warnings == ()

    lines = gzip.decompress(files[1].read_bytes()).splitlines()
    random.Random(0).shuffle(lines)
    (tmp_path / "shuffled.jsonl").write_bytes(b"\n".join(lines))
    shuffled, in_order = (
        fairtrial.compare([files[0], other], group="task_id") for other in (tmp_path / "shuffled.jsonl", files[1])
    )
    assert shuffled.metrics[0].pairs[0].p == in_order.metrics[0].pairs[0].p < 0.001


@pytest.mark.slow
@pytest.mark.parametrize("item", ["task_id", "problem", "question_id", "id"])
@pytest.mark.parametrize("counter", [None, "trial", "epoch", "sample_id"])
def test_samples_in_every_layout(item, counter, write):
    wide = attempts(item=item, counter=counter)
    keys = [item] if counter is None else [counter, item]
    long = wide.melt(keys, var_name="model", value_name="passed")
    files = [write(f"{name}.csv", part.drop(columns="model")) for name, part in long.groupby("model")]
    indexed = wide.set_index(keys)
    for given, roles in (
        (wide, {}),
        (indexed, {}),
        (files, {}),
        ({"a": indexed.a, "b": indexed.b.sample(frac=1, random_state=0)}, {}),
        (long, {"system": "model"}),
        (long, {"system": "model", "id": keys}),
    ):
        result = fairtrial.compare(given, test="t", **roles)
        assert (result.to_dict()["n"], result.pair("a", "b").p) == (40, pytest.approx(by_hand(wide, item))), roles
        assert "repeated-items" in codes(result)
        assert "repeated-items" not in codes(fairtrial.compare(given, test="t", samples=True, **roles))


def test_with_unequal_samples_each_item_counts_the_same(write):
    wide = attempts()
    kept = {"a": wide[["task_id", "a"]].iloc[3:], "b": wide[["task_id", "b"]].iloc[:-2]}
    result = fairtrial.compare([write(f"{name}.csv", part) for name, part in kept.items()], samples=True, test="t")
    a, b = (part.groupby("task_id")[name].mean() for name, part in kept.items())
    assert result.pair("a", "b").p == pytest.approx(stats.ttest_rel(a, b).pvalue)


def test_rows_that_only_share_an_id_keep_their_score_and_are_tested_as_groups():
    wide = attempts(item="patient_id").iloc[3:]
    unasked, asked = (fairtrial.compare(wide, test="t", group=group) for group in (None, "patient_id"))
    assert unasked.metrics == asked.metrics
    assert unasked.system("a").score == pytest.approx(wide.a.mean())
    assert (codes(unasked), codes(asked)) == (["repeated-items"], [])


def test_sampled_predictions_are_scored_against_one_reference_for_each_item(write):
    wide = attempts(item="id")
    gold = write("gold.csv", pd.DataFrame({"id": range(40), "label": [1, 0] * 20}).iloc[::-1])
    files = [write(f"{name}.csv", wide[["id", name]]) for name in "ab"]
    result = fairtrial.compare(files, reference=gold, samples=True, test="t")
    right = wide.assign(**{name: wide[name] == 1 - wide.id % 2 for name in "ab"})
    assert (result.to_dict()["n"], result.warnings) == (40, ())
    assert result.pair("a", "b").p == pytest.approx(by_hand(right, "id"))


def test_one_stray_repeat_is_refused_with_the_flag(write, refused):
    files = [write(f"{name}.csv", ["id,score", *(f"{at % 9},{at}" for at in range(10))]) for name in "ab"]
    assert "--samples" in refused("compare", *files)


def test_a_few_subjects_with_many_rows_stay_items():
    result = fairtrial.compare(attempts(items=4, each=50, item="task").assign(task=np.repeat(list("wxyz"), 50)))
    assert result.to_dict()["n"] == 200


def test_a_row_number_does_not_hide_the_item():
    wide = attempts()
    wide.insert(0, "id", range(200))
    assert "--group task_id" in message(
        fairtrial.compare(wide.assign(a=wide.a - wide.a.mean() + wide.b.mean() + 0.12), test="t"), "groups-suspected"
    )
    assert fairtrial.compare(wide, samples=True, test="t").pair("a", "b").p == pytest.approx(by_hand(wide))


def test_seeds_are_runs_and_not_patients(cases, command):
    file = cases / "meaning/seeds-and-folds.csv"
    runs = command("compare", file, *LONG, "--run", "seed", "--resamples", 200, "--json").json
    assert (runs["n"], runs["data"]["runs"]) == (569, {"small": 3, "big": 3})
    for flags in ((), ("--id", "seed")):
        found = command("compare", file, *LONG, *flags, "--resamples", 200, "--json").json
        assert (found["n"], found["metrics"]) == (569, runs["metrics"])


@pytest.mark.parametrize("counter", ["seed", "template", "run_id"])
def test_a_column_of_runs_is_the_same_as_a_list_of_them(counter):
    wide = attempts(counter=counter)
    listed = fairtrial.compare({name: [part[name].tolist() for _, part in wide.groupby(counter)] for name in "ab"})
    asked, unasked = fairtrial.compare(wide, run=counter), fairtrial.compare(wide)
    assert asked.metrics == unasked.metrics == listed.metrics
    assert asked.warnings == unasked.warnings == ()


def test_one_score_for_each_seed_speaks_of_one_test_set():
    table = pd.DataFrame({"seed": range(5), "a": [0.8, 0.82, 0.81, 0.79, 0.83], "b": [0.7, 0.75, 0.74, 0.72, 0.71]})
    result = fairtrial.compare(table, run="seed")
    assert (result.metrics, ()) == ((unasked := fairtrial.compare(table)).metrics, unasked.warnings)
    assert result.pair("a", "b").p == pytest.approx(stats.ttest_rel(table.a, table.b).pvalue)
    assert "this one test set" in " ".join(str(result).split())

    long = table.melt("seed", var_name="model", value_name="score").assign(seed=range(10))
    apart = fairtrial.compare(long, system="model", run="seed")
    assert apart.pair("a", "b").p == pytest.approx(stats.ttest_ind(table.a, table.b, equal_var=False).pvalue)
    with pytest.raises(fairtrial.InputError, match='step="epoch"'):
        fairtrial.compare(table.rename(columns={"seed": "epoch"}))


def test_scores_of_folds(cases):
    file, roles = cases / "meaning/fold-scores.csv", {"system": "model", "value": "auc"}
    unasked = fairtrial.compare(file, id=["seed", "fold"], **roles)
    assert "--fold fold --run seed" in message(unasked, "folds-suspected")
    assert "folds-suspected" in str(unasked).partition("\n\n")[0]

    scores = pd.read_csv(file).pivot_table("auc", ["seed", "fold"], "model")
    for flags in ({"run": "seed"}, {"repeat": "seed"}, {"run": "seed", "id": ["seed", "fold"]}, {}):
        result = fairtrial.compare(file, fold="fold", **roles, **flags)
        assert result.pair("big", "small").p == pytest.approx(corrected_p(scores.big - scores.small, 5, 2))
        assert (result.to_dict()["about"], result.to_dict()["n"]) == ("method", 15)
        assert codes(result) == []


def test_folds_are_paired_by_name_in_any_order():
    rng = np.random.default_rng(1)
    wide = pd.DataFrame({"rep": np.repeat([1, 2], 4), "cv_fold": list("wxyz") * 2} | {n: rng.random(8) for n in "ab"})
    long = wide.melt(["rep", "cv_fold"], var_name="model", value_name="score").sample(frac=1, random_state=0)
    result = fairtrial.compare(long, system="model", fold="cv_fold", repeat="rep")
    assert result.pair("a", "b").p == pytest.approx(corrected_p(wide.a - wide.b, 4, 2))
    assert fairtrial.compare(wide).pair("a", "b").p == pytest.approx(result.pair("a", "b").p)
    with pytest.raises(fairtrial.InputError, match="from 3 to 4 folds"):
        fairtrial.compare(wide.iloc[1:], fold="cv_fold", repeat="rep")


def test_predictions_on_folds(cases, command):
    file = cases / "meaning/seeds-and-folds.csv"
    found = command("compare", file, *LONG, "--fold", "fold", "--repeat", "seed", "--json").json
    published = command("compare", file, *LONG, "--fold", "fold", "--repeat", "seed", "--test", "corrected-t", "--json")
    auc = pd.read_csv(file).groupby(["model", "seed", "fold"])[["y", "p"]].apply(lambda f: roc_auc_score(f.y, f.p))
    assert (found["n"], found["about"], found["warnings"]) == (569, "method", [])
    # The seeds share their folds, and differ far more than the folds do.
    assert found["metrics"][0]["pairs"][0]["se"] > stats.sem((auc["big"] - auc["small"]).groupby("seed").mean())
    assert published.json["metrics"][0]["pairs"][0]["p"] == pytest.approx(corrected_p(auc["big"] - auc["small"], 5, 1))


@pytest.fixture
def predicted(visits):
    result = fairtrial.run(visits, target="relapse", learners="baseline,tree:leaf=5", plan="2x3", jobs=1)
    table = result.to_frame("predictions")[["learner", "repeat", "fold", "row", "truth", "prediction"]]
    roles = {"system": "learner", "id": "row", "value": "prediction", "reference": "truth", "fold": "fold"}
    return result, table, roles | {"repeat": "repeat"}


def test_predictions_from_elsewhere_get_the_verdict_of_a_run(predicted):
    result, table, roles = predicted
    again = fairtrial.compare(table.sample(frac=1, random_state=0), **roles)
    assert again.metrics[0].pairs[0].p == pytest.approx(result.metrics[0].pairs[0].p)


def test_predictions_on_other_folds_are_refused(predicted):
    _, table, roles = predicted
    moved = table.assign(fold=np.where(table.learner == "baseline", table.row % 3 + 1, table.fold))
    with pytest.raises(fairtrial.InputError, match="differ in the fold"):
        fairtrial.compare(moved, **roles)
    with pytest.raises(fairtrial.InputError, match=r"second fold.*repeat="):
        fairtrial.compare(table.drop(columns="repeat"), **roles | {"repeat": None})
    assert "group-overlap" in codes(fairtrial.compare(table.assign(ward=table.row % 12), group="ward", **roles))


def test_text_on_folds_is_scored_fold_by_fold():
    rng = np.random.default_rng(2)
    table = pd.DataFrame({"fold": np.arange(60) % 4, "ref": [f"answer number {at}" for at in range(60)]})
    right = {name: rng.random(60) < share for name, share in (("a", 0.8), ("b", 0.5))}
    table = table.assign(**{name: np.where(hits, table.ref, "no idea") for name, hits in right.items()})
    result = fairtrial.compare(table, reference="ref", fold="fold", metrics="exact-match")
    gaps = pd.Series(right["a"] * 1.0 - right["b"]).groupby(table.fold).mean()
    assert result.pair("a", "b").p == pytest.approx(corrected_p(gaps, 4, 1))


@pytest.mark.parametrize("count", [5, 10, 25])
def test_a_few_bare_scores_may_be_folds(count):
    scores = {name: np.random.default_rng(seed).random(count) for seed, name in enumerate("ab")}
    assert "--folds" in message(fairtrial.compare(scores, test="t"), "folds-suspected")
    assert fairtrial.compare(scores, folds=5).warnings == ()


@pytest.mark.parametrize(
    ("flags", "said"),
    [({"repeat": "trial"}, "fold="), ({"run": "trail"}, 'mean "trial"'), ({"fold": "a?"}, "no column")],
)
def test_a_flag_that_cannot_be_followed_is_refused(flags, said):
    with pytest.raises(fairtrial.InputError, match=said):
        fairtrial.compare(attempts(counter="trial"), **flags)


def test_rank_does_not_take_folds_or_seeds_for_data_sets_in_silence(cases):
    long = fairtrial.rank(cases / "meaning/errors-by-fold.csv", system="model", dataset="fold", value="rmse")
    assert "compare with --fold fold" in message(long, "folds-suspected")
    wide = pd.DataFrame({"seed": range(8), "a": np.linspace(0.5, 0.6, 8), "b": np.linspace(0.4, 0.7, 8)})
    with pytest.raises(fairtrial.InputError, match="use compare"):
        fairtrial.rank(wide)
    assert "compare with --run seed" in message(fairtrial.rank(wide, dataset="seed"), "repeated-items")
    assert "repeated-items" not in codes(fairtrial.rank(wide.assign(dataset=list("wwxxyyzz"))))


def test_groups_and_a_file_of_references_do_not_hide_the_seeds(write):
    wide = attempts(item="id", counter="seed").assign(doc=lambda table: table.id // 2)
    runs = fairtrial.compare(wide, run="seed", group="doc")
    for ids in (None, ["id", "seed"]):
        assert fairtrial.compare(wide, id=ids, group="doc").metrics == runs.metrics
    assert fairtrial.compare(wide.drop(columns="doc"), group="id").to_dict()["data"]["runs"] == {"a": 5, "b": 5}

    files = [write(f"{name}.csv", wide[["id", "seed", name]]) for name in "ab"]
    for gold in (wide[["id"]].drop_duplicates(), wide[["id", "seed"]]):
        reference = write("gold.csv", gold.assign(label=gold.id % 2))
        unasked, asked = (fairtrial.compare(files, reference=reference, run=run) for run in (None, "seed"))
        assert unasked.metrics == asked.metrics


def test_unpaired_samples_have_runs_too():
    table = attempts(counter="seed").drop(columns="task_id")
    assert fairtrial.compare(table, unpaired=True, test="t").to_dict()["data"]["runs"] == {"a": 5, "b": 5}


def test_folds_as_caret_names_them():
    rng = np.random.default_rng(3)
    names = [f"Fold{fold}.Rep{repeat}" for fold in range(1, 5) for repeat in range(1, 4)]
    table = pd.DataFrame({"Resample": names, "a": rng.random(12), "b": rng.random(12)})
    result = fairtrial.compare(table, fold="Resample")
    assert fairtrial.compare(table).metrics == result.metrics
    assert (result.pair("a", "b").p, result.warnings) == (pytest.approx(corrected_p(table.a - table.b, 4, 2)), ())


def test_items_that_repeat_under_any_name(write):
    wide = attempts().assign(task_id=lambda table: "q" + table.task_id.astype(str))
    indexed = fairtrial.compare(wide.set_index("task_id").rename_axis(None), test="t")
    assert indexed.pair("a", "b").p == pytest.approx(by_hand(wide))
    files = [write(f"{name}.csv", wide[["task_id", name]].set_axis(["image", "score"], axis=1)) for name in "ab"]
    assert fairtrial.compare(files, test="t").pair("a", "b").p == pytest.approx(by_hand(wide))


def test_ids_that_count_anew_get_the_flags_that_complete_them():
    table = attempts(item="id").assign(subject=list("vwxyz") * 40)
    with pytest.raises(fairtrial.InputError, match=r'id=\["id", "subject"\]'):
        fairtrial.compare(table)
    assert fairtrial.compare(table, id=["subject", "id"]).to_dict()["n"] == 200


@pytest.mark.parametrize(("column", "values"), [("fold", range(5)), ("image", range(1000, 1040, 2))])
def test_numbers_in_another_order_pair_the_rows(write, compare, column, values):
    table = pd.DataFrame({column: values, "score": np.linspace(0.1, 0.9, len(values))}).sample(frac=1, random_state=0)
    (pair,) = compare(write("a.csv", table), write("b.csv", table[::-1]), "--folds", 5)["metrics"][0]["pairs"]
    assert (pair["diff"], pair["se"]) == (0, 0)


@pytest.mark.parametrize("name", ["template", "prompt", "generation"])
def test_a_system_with_marks_may_be_called_like_a_counter(name):
    marks = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (50, 2)), columns=[name, "other"])
    assert len(fairtrial.compare(marks, test="t").metrics[0].systems) == 2


def test_a_truth_that_differs_between_trials_is_found_by_the_whole_id(write):
    table = attempts(item="id", each=12, counter="trial")
    gold = write("gold.csv", table[["id", "trial"]].assign(label=table.a).sample(frac=1, random_state=0))
    files = [write(f"{name}.csv", table[["id", "trial", name]].sample(frac=1, random_state=1)) for name in "ab"]
    result = fairtrial.compare(files, reference=gold, id=["id", "trial"], group="id", test="t")
    assert (result.system("a").score, result.system("b").score) == (1, pytest.approx((table.a == table.b).mean()))
