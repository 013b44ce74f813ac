"""Outputs that look like another kind than they are."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, special
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, hamming_loss, log_loss, mean_absolute_error, top_k_accuracy_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import MultiLabelBinarizer

import fairtrial
from benchmarks.calibration.on_structures import equals_out_of_order
from fairtrial import InputError, compare

N = 400
NLI = np.array(["entailment", "neutral", "contradiction"])


def logits(shares, strength=3, n=N, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.choice(len(shares), n, p=shares)
    return truth, strength * np.eye(len(shares))[truth] + rng.normal(size=(n, len(shares))) + np.log(shares)


@pytest.mark.parametrize(
    ("names", "shares", "strength"),
    [
        (NLI, [1 / 3] * 3, 3),
        (np.array([f"LABEL_{at}" for at in range(12)]), [1 / 12] * 12, 3),
        (np.array(["normal", "abnormal"]), [0.85, 0.15], 0.8),
    ],
)
def test_columns_in_another_order_than_the_sorted_names_are_refused(names, shares, strength):
    truth, outputs = logits(shares, strength)
    with pytest.raises(InputError, match=rf"but fit {names[0]}, {names[1]}.* far better"):
        compare({"it": outputs}, reference=names[truth])
    named = compare({"it": pd.DataFrame(outputs, columns=names)}, reference=names[truth])
    assert named.system("it").score == pytest.approx(np.mean(outputs.argmax(axis=1) == truth))


@pytest.mark.parametrize(("classes", "n", "strength"), [(2, 30, 0), (3, 400, 0.3), (10, 100, 0), (200, 1000, 1)])
def test_a_weak_model_is_not_taken_for_one_in_another_order(classes, n, strength):
    for seed in range(10):
        truth, outputs = logits([1 / classes] * classes, strength, n - classes, seed)
        truth, outputs = np.r_[truth, :classes], np.vstack([outputs, np.eye(classes) - 0.5])
        result = compare({"it": outputs}, reference=[f"c{at:03}" for at in truth])
        assert "taken in the order c000" in " ".join(str(result).split())


def test_one_model_that_numbers_its_classes_otherwise_loses_no_comparison():
    truth, outputs = logits([1 / 3] * 3)
    result = compare({"old": outputs, "new": outputs[:, ::-1]}, reference=truth)
    assert result.pair("old", "new").withheld == ("class-order",)


def test_scikit_learn_s_own_functions_get_no_columns_in_another_order():
    truth, outputs = logits([1 / 3] * 3)
    given = {"it": special.softmax(outputs, axis=1)}
    with pytest.raises(InputError, match="far better"):
        compare(given, reference=NLI[truth], metrics=log_loss, resamples=20)
    accepted = compare(given, reference=NLI[truth], metrics=log_loss, resamples=20, accept="class-order")
    assert accepted.system("it").score == pytest.approx(log_loss(NLI[truth], given["it"]))


def test_scikit_learn_s_own_order_and_scores_of_any_sum_are_taken():
    truth, outputs = logits([0.25] * 4)
    names, scores = np.array(["1", "10", "2", "20"]), special.expit(outputs)
    result = compare({"it": scores}, reference=names[truth], metrics=top_k_accuracy_score, resamples=20)
    assert result.system("it").score == pytest.approx(top_k_accuracy_score(names[truth], scores))


def test_a_weak_model_in_another_order_loses_no_comparison():
    truth, outputs = logits([0.1] * 10, strength=1, n=2000)
    result = compare({"old": outputs, "new": np.roll(outputs, 1, axis=1)}, reference=truth)
    assert result.pair("old", "new").withheld == ("class-order",)


@pytest.mark.parametrize("classes", [2, 4, 40])
def test_a_weak_model_in_another_order_is_not_beaten_by_the_margin_that_this_makes(classes):
    truth, strong = logits([1 / classes] * classes, strength=6, n=4000)
    weak = np.random.default_rng(1).normal(size=strong.shape) + 0.7 * np.eye(classes)[truth]
    result = compare({"strong": strong, "weak": np.roll(weak, 1, axis=1)}, reference=truth)
    assert result.pair("strong", "weak").withheld == ("class-order",)
    assert compare({"strong": strong, "weak": weak}, reference=truth).pair("strong", "weak").verdict == "better"


def test_the_columns_of_several_labels_may_be_in_another_order_too():
    rng, labels = np.random.default_rng(0), np.array(["sport", "travel", "food", "arts"])
    marks = rng.random((N, 4)) < 0.3
    new, old = ((2 * marks - 1) * strength + rng.normal(size=marks.shape) for strength in (1.5, 0.7))
    sets, as_sets = ([set(labels[row].tolist()) for row in own] for own in (marks, old > 0))
    result = compare({"new": new, "old": as_sets}, reference=sets)
    assert result.pair("new", "old").withheld == ("class-order",)
    assert "fit sport, travel, food, arts far better" in " ".join(str(result).split())
    assert (
        compare({"new": new[:, labels.argsort()], "old": as_sets}, reference=sets).pair("new", "old").verdict
        == "better"
    )


def test_and_those_of_several_numbers():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(N, 2))
    new, old = (truth + rng.normal(0, noise, truth.shape) for noise in (0.2, 0.5))
    for swapped in (new[:, ::-1], pd.DataFrame(new[:, ::-1])):
        assert compare({"new": swapped, "old": old}, reference=truth).pair("new", "old").withheld == ("class-order",)


def test_even_where_the_numbers_go_closely_together():
    rng = np.random.default_rng(0)
    truth = 3 * rng.normal(size=(2000, 1)) + rng.normal(size=(2000, 2))
    new, old = (truth + rng.normal(0, noise, truth.shape) for noise in (1.6, 1.8))
    assert compare({"new": new[:, ::-1], "old": old}, reference=truth).pair("new", "old").withheld == ("class-order",)


def test_even_where_the_model_is_weak():
    rng = np.random.default_rng(0)
    signal = rng.normal(size=(4000, 2))
    truth, systems = signal / 4 + rng.normal(size=signal.shape), {"new": signal[:, ::-1] / 4, "old": signal / 10}
    assert compare(systems, reference=truth, metrics="rmse").pair("new", "old").withheld == ("class-order",)


@pytest.mark.parametrize(
    ("kind", "count", "moved", "strength"),
    [
        ("targets", 2, 2, 0.4),
        ("classes", 2, 2, 0.2),
        ("classes", 10, 10, 0.5),
        ("names", 30, 15, 1),
        ("sets", 30, 15, 0.3),
    ],
)
def test_a_model_that_is_too_weak_to_show_its_order_is_not_beaten_by_its_equal(kind, count, moved, strength):
    def beaten(seed, **flags):
        systems, truth = equals_out_of_order(kind, count, moved, strength, np.random.default_rng(seed))
        return compare(systems, reference=truth, resamples=199, **flags).pair("sound", "moved").verdict == "better"

    assert sum(beaten(seed, accept="class-order") for seed in range(12)) >= 6
    assert sum(map(beaten, range(12))) <= 1


@pytest.mark.parametrize("flags", [{}, {"sequential": True}, {"by": np.arange(N) % 2, "average": "benchmark"}])
def test_an_order_that_is_not_confirmed_takes_only_the_verdicts_that_need_it(flags):
    truth, strong = logits([0.05] * 20)
    rng = np.random.default_rng(1)
    noise, weak = (rng.normal(size=strong.shape) + strength * np.eye(20)[truth] for strength in (0, 0.9))
    result = compare({"strong": strong, "weak": weak, "noise": noise}, reference=truth, **flags)
    assert result.pair("strong", "noise").verdict == "better"
    assert result.pair("weak", "noise").withheld == ("class-order",)
    assert not compare({"strong": strong, "noise": noise}, reference=truth, **flags).warnings


@pytest.mark.parametrize("strength", [0, 0.1])
def test_the_shares_of_the_classes_show_an_order_that_the_model_is_too_weak_to(strength):
    truth, outputs = logits([0.7, 0.2, 0.1], strength=1)
    outputs = strength * outputs + np.log([0.7, 0.2, 0.1])
    result = compare({"it": outputs, "moved": np.roll(outputs, 1, axis=1)}, reference=np.array(list("abc"))[truth])
    assert result.pair("it", "moved").withheld == ("class-order",)


def test_predictions_in_folds_are_scored_in_the_other_order_too(tmp_path):
    systems, truth = equals_out_of_order("classes", 30, 30, 0.7, np.random.default_rng(0), n=600)
    table = pd.DataFrame({"id": range(600), "fold": np.arange(600) % 10, "label": truth})
    for name, own in systems.items():
        table.assign(output=own.tolist()).to_json(tmp_path / f"{name}.jsonl", orient="records", lines=True)
    result = compare(sorted(tmp_path.iterdir()), reference="label", value="output", fold="fold")
    assert (result.to_dict()["about"], result.pair("sound", "moved").withheld) == ("method", ("class-order",))
    assert any("does not confirm the order of the columns of moved" in one.message for one in result.warnings)


@pytest.mark.parametrize(
    "learner", [LogisticRegression(max_iter=1000), GaussianNB(), AdaBoostClassifier(n_estimators=20)]
)
def test_a_real_model_beats_the_prior_and_not_its_own_columns_in_another_order(learner):
    truth, features = logits([0.02, 0.04, 0.42, 0.4, 0.1, 0.02], strength=1.2, n=1500)
    chances, names = (
        cross_val_predict(learner, features, truth, method="predict_proba"),
        np.array(list("abcdef"))[truth],
    )
    prior = cross_val_predict(DummyClassifier(), features, truth, method="predict_proba")
    assert compare({"it": chances, "prior": prior}, reference=names).pair("it", "prior").verdict == "better"
    for order in map(np.random.default_rng(0).permutation, [6] * 8):
        assert (
            compare({"it": chances, "moved": chances[:, order]}, reference=names).pair("it", "moved").verdict
            == "undecided"
        )


def test_an_overconfident_model_does_not_beat_its_own_columns_on_log_loss(data):
    adult = pd.read_csv(data / "tables/adult/adult.data", header=None, skipinitialspace=True, nrows=2500)
    features, status = pd.get_dummies(adult[[0, 4, 9, 10, 12, 14]]).to_numpy(float), adult[5].to_numpy(str)
    chances = cross_val_predict(
        GaussianNB(), features, status, cv=KFold(5, shuffle=True, random_state=0), method="predict_proba"
    )
    systems = {"it": chances, "moved": chances[:, np.unique(status).searchsorted(pd.unique(status))]}
    assert compare(systems, reference=status, metrics="log-loss").pair("it", "moved").withheld == ("class-order",)


@pytest.mark.parametrize(
    ("targets", "headers"), [(None, None), (None, ["out0", "out1"]), (["price", "demand"], ["out0", "out1"])]
)
def test_headers_that_are_not_the_reference_s_do_not_vouch_for_the_order(targets, headers):
    def beaten(seed):
        systems, truth = equals_out_of_order("targets", 2, 2, 0.4, np.random.default_rng(seed))
        frames = {name: pd.DataFrame(own, columns=headers) for name, own in systems.items()}
        result = compare(frames, reference=pd.DataFrame(truth, columns=targets), resamples=199)
        return result.pair("sound", "moved").verdict == "better"

    assert sum(map(beaten, range(12))) <= 1


def test_names_release_a_verdict_against_a_model_at_chance():
    truth, weak = logits([0.05] * 20, strength=0.6)
    systems = {"weak": weak, "noise": np.random.default_rng(1).normal(size=weak.shape)}
    names = np.array([f"c{at:02}" for at in range(20)])
    assert compare(systems, reference=names[truth]).pair("weak", "noise").withheld == ("class-order",)
    named = {name: pd.DataFrame(own, columns=names) for name, own in systems.items()}
    assert compare(named, reference=names[truth]).pair("weak", "noise").verdict == "better"


def test_a_function_may_score_sparse_marks():
    marks = np.random.default_rng(0).random((2, 40, 4)) < 0.4
    truth, output = map(sparse.csr_matrix, marks * 1)
    result = compare({"it": output}, reference=truth, metrics=hamming_loss, resamples=20)
    assert result.system("it").score == pytest.approx(np.mean(marks[0] != marks[1]))


def test_a_class_of_one_item_does_not_take_the_column_of_a_common_one():
    for seed in range(10):
        truth, outputs = logits([0.45, 0.3, 0.2, 0.04, 0.005, 0.005], strength=1, n=1500, seed=seed)
        prior = np.tile(np.bincount(truth) / len(truth), (len(truth), 1))
        assert compare({"it": outputs, "prior": prior}, reference=truth + 3).pair("it", "prior").verdict == "better"


def test_scikit_learn_s_functions_get_no_targets_in_another_order():
    truth = np.random.default_rng(0).normal(size=(N, 2))
    result = compare(
        {"new": truth[:, ::-1], "old": truth / 2}, reference=truth, metrics=mean_absolute_error, resamples=99
    )
    assert result.pair("new", "old").withheld == ("class-order",)


def test_the_order_of_cosines_is_checked_although_they_hardly_vary():
    truth, outputs = logits([1 / 3] * 3)
    with pytest.raises(InputError, match="far better"):
        compare({"it": outputs / 100}, reference=NLI[truth])


def test_the_order_of_thousands_of_classes_is_not_guessed():
    truth, outputs = np.arange(2001), 9 * np.eye(2001) - 0.5
    with pytest.raises(InputError, match="too many to check their order"):
        compare({"it": outputs}, reference=[f"c{at}" for at in truth])
    assert compare({"it": outputs}, reference=truth).system("it").score == 1


def test_targets_that_vary_unequally_are_not_taken_for_a_forecast_that_lags():
    rng = np.random.default_rng(0)
    signal = rng.normal(size=(4000, 2))
    truth = signal + rng.normal(size=signal.shape) * [1, 4]
    result = compare({"it": signal[:, ::-1], "true": truth + 0.1}, reference=truth)
    assert result.pair("it", "true").withheld == ("class-order",)


@pytest.mark.parametrize("lag", [1, 6])
def test_a_forecast_that_lags_is_in_order(lag):
    rng = np.random.default_rng(0)
    series = np.convolve(rng.normal(size=6 * N + 40), np.hanning(30), "valid")
    truth, lagging = (series[start : start + 6 * N].reshape(N, 6) for start in (6, 6 - lag))
    result = compare({"model": truth + rng.normal(0, 0.2, truth.shape), "lagging": lagging}, reference=truth)
    assert (result.pair("model", "lagging").verdict, result.warnings) == ("better", ())


@pytest.mark.parametrize("seed", range(5))
def test_weak_forecasts_of_targets_that_go_together_are_in_order(seed):
    rng = np.random.default_rng(seed)
    truth = (rng.normal(size=(N, 1)) + rng.normal(size=(N, 8))).cumsum(axis=1)
    systems = {
        "shrunk": truth / 2,
        "naive": truth[:, [0] * 8],
        "noise": rng.normal(size=truth.shape),
        "zero": 0 * truth,
    }
    assert "class-order" not in [one.code for one in compare(systems, reference=truth).warnings]


def test_a_model_that_has_diverged_is_still_beaten():
    truth = np.random.default_rng(0).normal(size=(N, 3))
    result = compare({"sound": truth + 0.1, "diverged": truth * 1e80}, reference=truth)
    assert result.pair("sound", "diverged").verdict == "better"


def test_an_untrained_network_that_fits_some_order_by_chance_is_still_beaten():
    truth, outputs = logits([0.1] * 10, strength=4, n=2000)
    untrained = outputs @ np.random.default_rng(1).normal(size=(10, 10))
    assert compare({"it": outputs, "untrained": untrained}, reference=truth).pair("it", "untrained").verdict == "better"


def test_a_baseline_that_left_each_item_out_is_in_no_other_order():
    truth = np.arange(150) % 3
    result = compare({"prior": (50 - np.eye(3)[truth]) / 149, "it": np.eye(3)[truth] - 0.5}, reference=truth)
    assert result.pair("it", "prior").verdict == "better"


def test_a_class_may_be_called_id():
    truth, outputs = logits([1 / 3] * 3)
    names = np.array(["en", "id", "ms"])
    result = compare({"it": pd.DataFrame(outputs, columns=names)}, reference=names[truth])
    assert result.system("it").score == pytest.approx(np.mean(outputs.argmax(axis=1) == truth))


def test_a_confidence_is_not_chosen_over_the_label_beside_it(tmp_path):
    table = pd.DataFrame({"id": range(20), "label": [0, 1] * 10, "predicted_label": [0, 1] * 10, "prob": 0.9})
    for name in ("old", "new"):
        table.assign(prob=np.linspace(0.5, 1, 20)).to_csv(tmp_path / f"{name}.csv", index=False)
    with pytest.raises(InputError, match="Say which column"):
        compare([tmp_path / "old.csv", tmp_path / "new.csv"], reference="label")


def test_items_that_pytorch_would_ignore_are_refused():
    truth, outputs = logits([0.25] * 4)
    with pytest.raises(InputError, match="has -100, which marks"):
        compare({"it": outputs}, reference=np.where(truth == 3, -100, truth))
    with pytest.raises(InputError, match="has -100, which marks"):
        compare({"it": truth.reshape(-1, 8)}, reference=np.where(truth == 3, -100, truth).reshape(-1, 8))


def test_positive_rows_are_no_logits():
    truth, outputs = logits([1 / 3] * 3)
    chances = special.softmax(outputs, axis=1)
    summed = compare({"it": 5 * chances}, reference=truth, metrics="log-loss")
    assert summed.system("it").score == pytest.approx(log_loss(truth, chances))
    with pytest.raises(InputError, match="add up to 1, or logits"):
        compare({"it": 100 * special.expit(outputs)}, reference=truth, metrics="log-loss")


def test_a_column_of_ids_in_a_frame_joins_its_rows_and_is_no_target():
    rng = np.random.default_rng(0)
    truth = pd.DataFrame(rng.random((N, 3)) < 0.3, columns=["toxic", "insult", "threat"]).astype(int)
    marks = truth ^ (rng.random(truth.shape) < 0.1)
    shuffled = marks.reset_index(names="id").sample(frac=1, random_state=0, ignore_index=True)
    result = compare({"it": shuffled}, reference=truth.reset_index(names="id"))
    assert result.system("it").score == pytest.approx(f1_score(truth, marks, average="micro"))


def test_numbered_labels_with_commas_are_no_decimals(tmp_path):
    rng = np.random.default_rng(0)
    lists = [[sorted(rng.choice(12, 1 + (rng.random() < 0.2), replace=False)) for _ in range(N)] for _ in range(2)]
    table = pd.DataFrame({"true": lists[0], "it": lists[1]}).map(lambda own: ",".join(map(str, own)))
    table.to_csv(file := tmp_path / "emotions.tsv", sep="\t", index=False)
    expected = f1_score(*map(MultiLabelBinarizer(classes=range(12)).fit_transform, lists), average="micro")
    assert compare(file, reference="true").metrics[0].systems[0].score == pytest.approx(expected)


@pytest.mark.parametrize("step", [0.5, 0.25, 0.1])
def test_decimal_commas_stay_numbers(step, tmp_path):
    numbers = (np.random.default_rng(0).uniform(0, 9, (N, 2)) // step * step).round(2)
    table = pd.DataFrame(numbers, columns=["true", "it"]).map(lambda number: f"{number:g}".replace(".", ","))
    table.to_csv(file := tmp_path / "marks.tsv", sep="\t", index=False)
    assert compare(file, reference="true").metrics[0].name == "rmse"


def test_equally_many_numbered_labels_are_not_taken_for_quantities():
    rng = np.random.default_rng(0)
    truth = np.array([rng.choice(20, 3, replace=False) for _ in range(N)])
    with pytest.raises(InputError, match="If these are labels"):
        compare({"it": truth[:, ::-1].tolist()}, reference=truth.tolist())
    assert (
        compare({"it": truth[:, ::-1].tolist()}, reference=truth.tolist(), metrics="f1-micro").system("it").score == 1
    )
    counts = rng.integers(0, 20, (N, 3))
    assert compare({"it": counts + 1}, reference=counts).system("it").score == 1


def run_on(classes, **options):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.random(90), "tags": rng.choice(classes.split(","), 90)})
    return fairtrial.run(table, target="tags", learners="baseline", plan="1x3", **options).to_dict()


@pytest.mark.parametrize(
    "classes", ["sport,travel,sport;travel,art;sport,art", "a,b,c,a b,b a,a c", "a,b,c,a b,a c,b c,a b c"]
)
def test_run_does_not_take_lists_of_labels_for_classes(classes):
    with pytest.raises(InputError, match="list several labels"):
        run_on(classes)
    assert run_on(classes, task="classification")["n"] == 90


@pytest.mark.parametrize(
    "classes",
    [
        "spam,not spam",
        "good,very good,bad,very bad",
        "low,medium low,medium,medium high,high",
        "n,e,s,w,n e,n w,s e,s w",
    ],
)
def test_the_name_of_a_class_may_have_spaces(classes):
    assert run_on(classes)["n"] == 90


def test_the_labels_beside_logits_are_not_what_is_compared(tmp_path):
    truth, outputs = logits([1 / 3] * 3)
    files = [tmp_path / f"{name}.npz" for name in ("old", "new")]
    for file in files:
        np.savez(file, logits=outputs, label_ids=truth)
    with pytest.raises(InputError, match='reference="label_ids"'):
        compare(files)
    for file in files:
        np.savez(file, logits=outputs, ids=np.arange(N))
    assert compare(files, reference=truth).system("old").score == pytest.approx(
        np.mean(outputs.argmax(axis=1) == truth)
    )


def test_events_that_may_be_marked_otherwise_are_asked_about():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"time": rng.exponential(9, N), "OS": rng.integers(0, 2, N), "it": rng.normal(size=N)})
    with pytest.raises(InputError, match='event="OS"'):
        compare(table, reference="time")
    with pytest.raises(InputError, match="either an event or a censored time"):
        compare(table.rename(columns={"OS": "alive"}), reference="time", event="alive")
    with pytest.raises(InputError, match="without their sign"):
        compare(table.assign(time=table["time"] * (2 * table["OS"] - 1)), reference="time", event="OS")


def test_matrices_of_runs_may_come_in_one_archive(tmp_path):
    matrices = dict(zip(("old", "new"), np.random.default_rng(0).random((2, 5, 8)), strict=True))
    np.savez(file := tmp_path / "runs.npz", **matrices)
    assert fairtrial.rank(file, average="iqm").metrics == fairtrial.rank(matrices, average="iqm").metrics


def test_groups_that_are_only_suspected_add_to_the_dependence_in_time(data):
    file = data / "structured/forecasts/m3-quarterly-forecasts.csv.gz"
    flags = {"reference": "y", "metrics": "smape", "id": ["unique_id", "horizon"]}
    assert compare(file, group="unique_id", **flags).pair("THETA", "SINGLE").verdict == "undecided"
    assert compare(file, **flags).pair("THETA", "SINGLE").withheld == ("groups-suspected",)
