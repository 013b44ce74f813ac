"""`compare` where an item has several labels or numbers."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, special
from sklearn import metrics as peer

from fairtrial import InputError, compare

RNG = np.random.default_rng(0)
LABELS = ["red", "green", "blue", "dark grey"]
TRUE = (RNG.random((60, 4)) < 0.4).astype(int)
LOGITS = {name: (2 * TRUE - 1) * skill + RNG.normal(size=TRUE.shape) for name, skill in (("old", 0.3), ("new", 1.2))}
MARKS = {name: (logits > 0).astype(int) for name, logits in LOGITS.items()}
OF_MARKS = {
    "f1-micro": lambda *both: peer.f1_score(*both, average="micro"),
    "f1-macro": lambda *both: peer.f1_score(*both, average="macro", zero_division=0),
    "f1-samples": lambda *both: peer.f1_score(*both, average="samples", zero_division=0),
    "hamming-loss": peer.hamming_loss,
    "accuracy": peer.accuracy_score,
    "precision": lambda *both: peer.precision_score(*both, average="micro"),
    "recall": lambda *both: peer.recall_score(*both, average="micro"),
}
QUICK = {"resamples": 100}


def scores(result):
    return {one.name: {system.name: system.score for system in one.systems} for one in result.metrics}


def expected(functions, truth=TRUE, systems=MARKS):
    return {
        name: pytest.approx({system: function(truth, given) for system, given in systems.items()})
        for name, function in functions.items()
    }


def listed(marks):
    return [[label for label, mark in zip(LABELS, row, strict=True) if mark] for row in marks]


FORMS = {
    "arrays": lambda marks: marks,
    "booleans": lambda marks: marks == 1,
    "lists of marks": lambda marks: marks.tolist(),
    "sparse": sparse.csr_matrix,
    "frames": lambda marks: pd.DataFrame(marks, columns=LABELS),
    "sets": lambda marks: list(map(set, listed(marks))),
    "lists": listed,
    "positions": lambda marks: [np.flatnonzero(row).tolist() for row in marks],
    "by id": lambda marks: dict(enumerate(listed(marks))),
    "text": lambda marks: ["; ".join(own) for own in listed(marks)],
    "text with commas": lambda marks: [",".join(own[::-1]) for own in listed(marks)],
    "saved lists": lambda marks: list(map(str, listed(marks))),
    "saved arrays": lambda marks: list(map(str, marks)),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_labels_in_any_form_get_scikit_learn_s_scores(form):
    systems = {name: form(marks) for name, marks in MARKS.items()}
    assert scores(compare(systems, reference=form(TRUE), metrics=list(OF_MARKS), **QUICK)) == expected(OF_MARKS)
    assert list(scores(compare(systems, reference=form(TRUE), **QUICK))) == ["f1-micro", "f1-macro", "hamming-loss"]


@pytest.mark.parametrize("truth", ["frames", "sets", "lists", "text", "saved lists"])
@pytest.mark.parametrize("given", ["frames", "sets", "text with commas", "saved lists"])
def test_the_reference_and_the_outputs_may_differ_in_their_form(truth, given):
    systems = {name: FORMS[given](marks) for name, marks in MARKS.items()}
    result = compare(systems, reference=FORMS[truth](TRUE), metrics="f1-micro,hamming-loss", **QUICK)
    assert scores(result) == expected({name: OF_MARKS[name] for name in ("f1-micro", "hamming-loss")})


@pytest.mark.parametrize(
    ("truth", "given"),
    [
        (FORMS["frames"](TRUE), pd.DataFrame(TRUE, columns=["Red", "GREEN", "Blue", "dark_grey"]).iloc[:, ::-1]),
        (pd.DataFrame(TRUE), pd.DataFrame(TRUE).iloc[:, ::-1]),
        (FORMS["text"](TRUE), TRUE[:, np.argsort(LABELS)] * 0.8 + 0.1),
        (FORMS["positions"](TRUE[:, :2]), TRUE[:, :2]),
        (FORMS["saved lists"](TRUE), [own[0] if len(own) == 1 else str(own) for own in listed(TRUE)]),
        (listed(TRUE), FORMS["text"](TRUE)),
        (TRUE, TRUE * 0.9 - 1e-9),
        (TRUE[:, :2], [np.column_stack([0.9 - 0.8 * own, 0.1 + 0.8 * own]) for own in TRUE.T[:2]]),
    ],
    ids=[
        "case",
        "numbered columns",
        "no names",
        "two labels",
        "some bare",
        "lists and text",
        "rounding",
        "an array a label",
    ],
)
def test_a_perfect_system_is_read_as_perfect(truth, given):
    assert scores(compare({"it": given}, reference=truth))["f1-micro"] == {"it": 1}


@pytest.mark.parametrize("form", ["saved lists", "text"])
def test_text_whose_order_may_count_is_asked_about(form):
    truth = FORMS[form](TRUE)
    systems = {"reversed": [str(own[::-1]) if "[" in truth[0] else "; ".join(own[::-1]) for own in listed(TRUE)]}
    for metrics in (None, "accuracy"):
        with pytest.raises(InputError, match="in another order"):
            compare(systems, reference=truth, metrics=metrics)
    assert scores(compare(systems, reference=truth, metrics="accuracy,f1-micro"))["accuracy"] == {"reversed": 1}


@pytest.mark.parametrize(
    ("truth", "given", "said"),
    [
        (FORMS["saved lists"](TRUE), [str(own + own[:1]) for own in listed(TRUE)], "another order or number"),
        ([[str(10**at + at) for at in range(3) if row[at]] + ["2"] for row in TRUE], TRUE, "as numbers or as text"),
        (2 * TRUE - 1, LOGITS["old"], "write them as 0 and 1"),
    ],
    ids=["repeats", "numbers as text", "-1 and 1"],
)
def test_what_has_two_readings_is_refused(truth, given, said):
    with pytest.raises(InputError, match=said):
        compare({"it": given}, reference=truth)


def test_several_right_answers_are_no_set_of_labels():
    answers = [f"({letter})" for letter in "AB" * 10]
    assert scores(compare({"it": answers}, reference=[[own, own[1]] for own in answers]))["exact-match"] == {"it": 1}


def test_named_columns_are_matched_by_name_and_an_array_follows_the_reference():
    systems = {
        "old": pd.DataFrame(MARKS["old"], columns=[f"p_{one}" for one in LABELS]).iloc[:, ::-1],
        "new": MARKS["new"],
    }
    result = compare(systems, reference=pd.DataFrame(TRUE, columns=LABELS), metrics=["f1-micro", "f1:blue"], **QUICK)
    blue = {"f1:blue": lambda true, given: peer.f1_score(true[:, 2], given[:, 2])}
    assert scores(result) == expected({"f1-micro": OF_MARKS["f1-micro"]} | blue)


@pytest.mark.parametrize("form", [np.asarray, special.expit], ids=["logits", "probabilities"])
def test_each_label_may_have_a_probability_or_a_logit(form):
    systems = {name: form(logits) for name, logits in LOGITS.items()}
    result = compare(systems, reference=TRUE, metrics=["f1-macro", "auc", "average-precision", "brier"], **QUICK)
    of_chances = {"auc": peer.roc_auc_score, "average-precision": peer.average_precision_score}
    of_chances["brier"] = lambda true, chances: peer.brier_score_loss(true.ravel(), chances.ravel())
    chances = {name: special.expit(logits) for name, logits in LOGITS.items()}
    assert scores(result) == expected({"f1-macro": OF_MARKS["f1-macro"]}) | expected(of_chances, systems=chances)
    assert ("read as logits" in " ".join(str(result).split())) == (form is np.asarray)


def test_a_label_that_a_system_invents_is_a_mistake_and_changes_no_other_score():
    systems = {"old": [[*own, "pink"] for own in listed(MARKS["old"])], "new": listed(MARKS["new"])}
    found, plain = scores(compare(systems, reference=listed(TRUE), **QUICK)), expected(OF_MARKS)
    assert found["f1-macro"] == plain["f1-macro"]
    assert found["hamming-loss"]["new"] == pytest.approx(peer.hamming_loss(TRUE, MARKS["new"]))
    assert found["hamming-loss"]["old"] == pytest.approx(peer.hamming_loss(TRUE, MARKS["old"]) + 1 / 4)


@pytest.mark.parametrize(
    "classes",
    [
        ["Food, drink", "Cars, bikes", "News"],
        ["sport|tennis", "sport|golf", "sport"],
        ["Yes", "No", "Yes, partly", "No, never"],
        ["Paris, France", "France"],
        ["very negative", "negative", "neutral", "positive", "very positive"],
        ["strongly agree", "agree", "somewhat agree", "neither agree nor disagree", "disagree", "strongly disagree"],
        [f"{colour} {shape}" for colour in ("red", "green", "blue", "grey") for shape in ("a", "b", "c", "d", "e")],
        ["pop", "rock", "pop rock", "hip hop", "jazz"],
        ["[0.5, 1.5]", "[1.5, 2.5]"],
    ],
)
def test_classes_whose_names_hold_a_separator_stay_classes(classes):
    truth = classes * 10
    assert list(scores(compare({"old": truth[::-1], "new": truth}, reference=truth))) == ["accuracy"]


WORDS = ["red", "green", "blue", "grey"]


def spaced(marks, names=WORDS):
    return [" ".join(itertools.compress(names, row)) for row in marks]


@pytest.mark.parametrize("names", [WORDS, ["16", "0", "125", "300"]], ids=["words", "numbers"])
@pytest.mark.parametrize("metrics", [None, "f1-micro"])
def test_labels_may_be_parted_by_spaces(names, metrics, tmp_path):
    columns = {name: spaced(marks, names) for name, marks in (MARKS | {"true": TRUE}).items()}
    pd.DataFrame(columns).to_csv(tmp_path / "tags.csv", index_label="id")
    result = compare(tmp_path / "tags.csv", reference="true", metrics=metrics, **QUICK)
    assert scores(result)["f1-micro"] == expected(OF_MARKS)["f1-micro"]
    assert "parted by spaces" in " ".join(str(result).split())


def test_an_output_may_part_the_reference_s_labels_by_spaces():
    truth = [text.replace(" ", ";") for text in spaced(TRUE)]
    assert scores(compare({"it": spaced(TRUE)}, reference=truth))["f1-micro"] == {"it": 1}


@pytest.mark.parametrize("mark", [" ", ";"])
def test_a_label_that_is_typed_twice_or_composed_otherwise_changes_nothing(mark):
    def written(marks, accented):
        return [text.replace(" ", mark) for text in spaced(marks, [accented, *WORDS[1:]])]

    truth, given = written(TRUE, "ros\u00e9"), written(MARKS["old"], "rose\u0301")
    truth[0] = mark.join([truth[0], truth[0]])
    found = scores(compare({"old": given}, reference=truth, metrics="f1-micro"))["f1-micro"]
    assert found == {"old": pytest.approx(peer.f1_score(TRUE, MARKS["old"], average="micro"))}


@pytest.mark.parametrize("opening", ["```json", "# exported", "// exported"])
def test_a_line_above_json_is_named(opening, tmp_path):
    (tmp_path / "sets.jsonl").write_text(opening + '\n{"true": ["a"], "old": ["a", "b"]}' * 3)
    with pytest.raises(InputError, match="line 1 is not valid JSON"):
        compare(tmp_path / "sets.jsonl", reference="true")


def test_words_that_never_stand_alone_are_labels_if_they_are_sorted_and_else_asked_about():
    true, given = np.random.default_rng(1).random((2, 200, 6)) < [1, 0.5, 0.5, 0.5, 0.5, 0.5]
    right = {"it": pytest.approx(peer.f1_score(true, given, average="micro"))}
    assert scores(compare({"it": spaced(given, "abcdef")}, reference=spaced(true, "abcdef")))["f1-micro"] == right
    systems, truth = {"it": spaced(given, "fbcdea")}, spaced(true, "fbcdea")
    for metrics in (None, "f1-micro"):
        with pytest.raises(InputError, match="parted by spaces, or one class"):
            compare(systems, reference=truth, metrics=metrics)
    assert scores(compare(systems, reference=truth, metrics="f1-micro,f1-samples"))["f1-micro"] == right
    same = {"it": pytest.approx((true == given).all(axis=1).mean())}
    assert scores(compare(systems, reference=truth, metrics="exact-match"))["exact-match"] == same


def test_classes_that_could_be_joined_labels_are_asked_about_where_that_changes_the_score():
    classes = ["high", "low", "medium", "medium high", "medium low"]
    truth, given = np.random.default_rng(0).choice(classes, (2, 100)).tolist()
    right = {"it": pytest.approx(peer.f1_score(truth, given, average="macro"))}
    assert list(scores(compare({"it": given}, reference=truth))) == ["accuracy"]
    with pytest.raises(InputError, match=r"(?s)f1-samples.*whole-labels"):
        compare({"it": given}, reference=truth, metrics="f1-macro")
    for options in ({"accept": "whole-labels", "metrics": "f1-macro"}, {"metrics": "f1-macro,mcc"}):
        assert scores(compare({"it": given}, reference=truth, **options))["f1-macro"] == right
    chances = np.equal.outer(given, classes) * 0.5 + 0.1
    assert scores(compare({"it": chances}, reference=truth, metrics="f1-macro"))["f1-macro"] == right


@pytest.mark.parametrize("cells", [("cat", "dog", "cat dog"), ("news", "news art", "news law"), ("a b", "b c", "a c")])
def test_a_few_labels_parted_by_spaces_are_not_taken_for_classes(cells):
    truth, given = np.random.default_rng(0).choice(cells, (2, 100)).tolist()
    with pytest.raises(InputError, match="parted by spaces"):
        compare({"it": given}, reference=truth, metrics="f1-micro")
    words = sorted(set(" ".join(cells).split()))
    marks = [[[word in cell.split() for word in words] for cell in own] for own in (truth, given)]
    found = scores(compare({"it": given}, reference=truth, metrics="f1-micro,f1-samples"))["f1-micro"]
    assert found == {"it": pytest.approx(peer.f1_score(*marks, average="micro"))}


@pytest.mark.parametrize("classes", [("spam", "not spam"), ("very bad", "bad", "good", "very good")])
def test_a_negation_or_a_degree_is_no_label(classes):
    truth, given = np.random.default_rng(0).choice(classes, (2, 100)).tolist()
    found = scores(compare({"it": given}, reference=truth, metrics="f1-macro"))["f1-macro"]
    assert found == {"it": pytest.approx(peer.f1_score(truth, given, average="macro"))}


def test_a_negation_that_stands_alone_may_be_a_label():
    truth, given = np.random.default_rng(0).choice(["CO", "NO", "CO NO"], (2, 100)).tolist()
    with pytest.raises(InputError, match="parted by spaces"):
        compare({"it": given}, reference=truth, metrics="f1-macro")


def test_labels_that_always_come_in_pairs_are_parted_for_a_metric_of_sets():
    pairs = list(itertools.combinations("abcdef", 2)) * 3
    systems, truth = {"first": [one for one, _ in pairs]}, list(map(" ".join, pairs))
    with pytest.raises(InputError, match="parted by spaces"):
        compare(systems, reference=truth, metrics="f1-micro")
    assert scores(compare(systems, reference=truth, metrics="f1-samples"))["f1-samples"] == {
        "first": pytest.approx(2 / 3)
    }


def test_a_metric_of_sets_leaves_the_names_of_plain_classes_whole():
    truth, given = np.random.default_rng(0).choice(["data science", "art history", "social science"], (2, 60)).tolist()
    found = scores(compare({"it": given}, reference=truth, metrics="f1-samples"))["f1-samples"]
    assert found == {"it": pytest.approx(peer.accuracy_score(truth, given))}


def test_a_separator_of_labels_in_every_row_is_not_that_of_the_cells(tmp_path):
    (tmp_path / "sets.csv").write_text("true,old\n" + "x,x;y\ny,y;z\nz,x;z\n" * 40)
    found = scores(compare(tmp_path / "sets.csv", reference="true", metrics="f1-samples"))["f1-samples"]
    assert found == {"old": pytest.approx(2 / 3)}


def test_many_rare_tags_in_another_order_do_not_lose_as_text():
    rng = np.random.default_rng(0)
    tags = [[f"t{at}" for at in rng.choice(1000, 3, replace=False)] for _ in range(100)]
    systems, truth = {"it": [" ".join(sorted(own)) for own in tags]}, list(map(" ".join, tags))
    for metrics in (None, "f1-micro"):
        with pytest.raises(InputError, match="parted by spaces"):
            compare(systems, reference=truth, metrics=metrics)
    assert scores(compare(systems, reference=truth, metrics="f1-micro,f1-samples"))["f1-micro"] == {"it": 1}


def test_lists_whose_order_counts_are_not_taken_for_sets():
    truth = [str(RNG.permutation(3).tolist()) for _ in range(30)]
    result = compare({"old": ["[0, 1, 2]"] * 30, "new": truth}, reference=truth, metrics="accuracy")
    assert result.system("old").score == truth.count("[0, 1, 2]") / 30


@pytest.mark.parametrize(
    ("given", "said"),
    [
        (MARKS["old"][:, :3], r'"old", item 1 has 3 numbers, and needs 4: one for each label'),
        (MARKS["old"].T, r'"old" has 4 items.* 60'),
        ([*MARKS["old"][:59].tolist(), [1, 0, 1]], r'"old", item 60 has 3 numbers, and needs 4'),
        (MARKS["old"] * 50.5, r'"old", item \d has numbers that are no marks'),
        (special.log_expit(LOGITS["old"]), "not plainly logits"),
        (MARKS["old"] * 0.9 - 0.01, "not plainly logits"),
        (listed(MARKS["old"]), r'"old", item \d has .* the reference has a row of 4 marks'),
    ],
)
def test_shapes_that_disagree_name_the_item(given, said):
    with pytest.raises(InputError, match=said):
        compare({"old": given, "new": MARKS["new"]}, reference=TRUE)


@pytest.mark.parametrize("form", ["arrays", "lists"])
def test_a_missing_item_is_dropped_or_counts_as_wrong(form):
    systems = {name: dict(enumerate(FORMS[form](marks))) for name, marks in MARKS.items()}
    del systems["new"][0]
    options = {"reference": dict(enumerate(FORMS[form](TRUE))), "metrics": "hamming-loss"}
    dropped = compare(systems, missing="drop", **options)
    assert dropped.system("new").score == pytest.approx(peer.hamming_loss(TRUE[1:], MARKS["new"][1:]))
    assert dropped.pair("new", "old").verdict == "better"
    filled = np.vstack([1 - TRUE[0] if form == "arrays" else 0 * TRUE[0], MARKS["new"][1:]])
    assert compare(systems, missing="zero", **options).system("new").score == pytest.approx(
        peer.hamming_loss(TRUE, filled)
    )


def test_lists_as_pandas_saves_them_may_hold_apostrophes(tmp_path):
    def spelt(marks):
        return [[label.replace("red", "children's") for label in own] for own in listed(marks)]

    pd.DataFrame({name: spelt(marks) for name, marks in {"true": TRUE, **MARKS}.items()}).to_csv(tmp_path / "all.csv")
    found = scores(compare(tmp_path / "all.csv", reference="true", **QUICK))
    assert found["f1-micro"] == expected(OF_MARKS)["f1-micro"]


def test_a_file_for_each_system_is_asked_which_columns_go_together(tmp_path, command):
    for name, marks in {"gold": TRUE, **MARKS}.items():
        frame = pd.DataFrame(marks, columns=list("abcd")).rename_axis("id")
        frame.iloc[:, :: -1 if name == "old" else 1].to_csv(tmp_path / f"{name}.csv")
    arguments = ["compare", tmp_path / "new.csv", tmp_path / "old.csv", "--ref", tmp_path / "gold.csv"]
    assert "--value a,b,c,d" in command(*arguments).err
    found = command(*arguments, "--value", "a,b,c,d", "--metric", "hamming-loss", "--json").json["metrics"][0]
    assert {one["name"]: one["score"] for one in found["systems"]} == expected(OF_MARKS)["hamming-loss"]


NUMBERS = RNG.normal(size=(40, 3)) * [1, 10, 100] + 300
FORECASTS = {name: NUMBERS + RNG.normal(size=NUMBERS.shape) * noise for name, noise in (("old", 3), ("new", 1))}


def test_several_numbers_get_the_mean_over_the_targets():
    functions = {
        "rmse": peer.root_mean_squared_error,
        "mae": peer.mean_absolute_error,
        "r2": peer.r2_score,
        "median-ae": peer.median_absolute_error,
        "mape": peer.mean_absolute_percentage_error,
        "pinball:0.8": lambda *both: peer.mean_pinball_loss(*both, alpha=0.8),
    }
    result = compare(FORECASTS, reference=NUMBERS, metrics=list(functions), **QUICK)
    assert scores(result) == expected(functions, NUMBERS, FORECASTS)
    assert list(scores(compare(FORECASTS, reference=NUMBERS, **QUICK))) == ["rmse", "mae", "r2"]


@pytest.mark.parametrize("reference", ["y", "u_y,v_y,w_y"])
def test_the_columns_of_a_long_table_are_gathered_by_their_names(reference):
    parts = [
        pd.DataFrame(
            np.hstack([NUMBERS, given]), columns=[f"{one}_{side}" for side in ("y", "pred") for one in "uvw"]
        ).assign(model=name, id=range(len(given)))
        for name, given in FORECASTS.items()
    ]
    result = compare(pd.concat(parts, ignore_index=True), reference=reference, metrics="mae")
    assert scores(result) == expected({"mae": peer.mean_absolute_error}, NUMBERS, FORECASTS)


@pytest.mark.slow
@pytest.mark.parametrize(("systems", "truth"), [(MARKS, TRUE), (FORECASTS, NUMBERS)], ids=["labels", "numbers"])
def test_levels_folds_changes_and_the_report_work_on_several_targets(systems, truth, tmp_path):
    halves = np.arange(len(truth)) % 2
    result = compare(systems, reference=truth, by=halves, changes=True, out=tmp_path / "out", **QUICK)
    assert len(result.to_dict()["by"]) == 2
    assert result.to_dict()["changes"]["better"] > result.to_dict()["changes"]["worse"]
    assert (tmp_path / "out" / "report.html").exists()
    frame = pd.DataFrame({name: list(rows) for name, rows in {"true": truth, **systems}.items()})
    in_folds = compare(frame.assign(fold=np.arange(len(truth)) % 5), reference="true")
    assert in_folds.to_dict()["data"]["folds"] == 5
    assert in_folds.pair("new", "old").verdict == "better"
    best = compare(systems, reference=truth, metrics="hamming-loss" if truth is TRUE else "mae", oracles=True)
    assert best.to_dict()["oracles"][0]["score"] <= best.system("new").score


@pytest.mark.parametrize("source", ["python", "predictions.csv", "predictions-sets.csv"])
def test_emotions(data, source):
    folder = data / "structured" / "emotions"
    known = json.loads((folder / "expected.json").read_text())
    names = {"subset_accuracy": "accuracy"} | {
        key: key.replace("_", "-") for key in ("f1_micro", "f1_macro", "f1_samples", "hamming_loss")
    }
    metrics = [*names.values(), *(f"f1:{label}" for label in known["labels"])]
    if source == "python":
        table = pd.read_csv(folder / "predictions.csv")
        frames = {
            name: table.filter(like=f"{name}:").set_axis(known["labels"], axis=1) for name in ("true", *known["models"])
        }
        truth = frames.pop("true")
        result = compare(frames, reference=truth, metrics=metrics, **QUICK)
    else:
        with pytest.raises(InputError, match=r"reference=.true."):
            compare(folder / source)
        result = compare(folder / source, reference="true", metrics=metrics, **QUICK)
    for model, figures in known["models"].items():
        wanted = {ours: figures[theirs] for theirs, ours in names.items()}
        wanted |= {f"f1:{label}": score for label, score in figures["f1_by_label"].items()}
        assert {name: own[model] for name, own in scores(result).items()} == pytest.approx(wanted, abs=1e-9)
    assert result.pair("knn", "logistic").p == pytest.approx(known["subset_accuracy_pair"]["p"])
