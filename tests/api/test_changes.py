"""The items behind a verdict, the slices in which it differs, and the brief report."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import sacrebleu
from markdown_it import MarkdownIt
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeRegressor

import fairtrial
from fairtrial.analysis.followups import changes as stored
from fairtrial.analysis.item_parts import pseudo_values
from fairtrial.analysis.resampling.units import item_parts
from fairtrial.metrics.metric import Metric
from tests.logs import harness_lines

SECRET = "the patient is Mr Example"
HOSTILE = (
    "@octocat see https://example.com www.example.com a@example.com #12 <img src=x> [a](b) |\n# x </details> \x1b[2J"
)


def changes(result):
    return result.to_dict()["changes"]


def counts(found):
    return found["better"], found["worse"], found["same"]


def answers(size=40, **more):
    """`new` mends the first 12 items and breaks the next 3."""
    old, new = ["no"] * 12 + ["yes"] * (size - 12), ["yes"] * 12 + ["no"] * 3 + ["yes"] * (size - 15)
    questions = [f"{SECRET}, number {at}" for at in range(size)]
    return pd.DataFrame({"id": range(size), "question": questions, "gold": "yes", "old": old, "new": new} | more)


def topics(gap, size=1000, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"id": range(size), "topic": np.array(["law", "art", "war", "math"])[np.arange(size) % 4]})
    return table.assign(old=rng.normal(size=size), new=rng.normal(size=size) + gap * (table["topic"] == "law"))


def test_the_real_suite_has_the_expected_counts_and_shows_questions_and_choices(data):
    folder = data / "evals/lm-eval-suite"
    expected = json.loads((folder / "expected.json").read_text())
    result = fairtrial.compare(folder, filter="flexible-extract", baseline=expected["base"], changes=True)
    assert (changes(result)["a"], changes(result)["b"]) == (expected["instruct"], expected["base"])
    metrics = {one["name"]: one["metric"] for one in result.to_dict()["data"]["benchmarks"]}
    for found in changes(result)["by"]:
        theirs = (expected["tasks"] | expected["groups"])[found["name"]][metrics[found["name"]]]
        assert counts(found) == (
            theirs["fixed"],
            theirs["broken"],
            theirs["items"] - theirs["fixed"] - theirs["broken"],
        )
    frame = result.to_frame("changes").query("benchmark in ('mmlu', 'arc_easy')").set_index("id")
    assert frame.loc["arc_easy/0", "input"].startswith("Which statement best explains why photosynthesis")
    for side in "ab":
        assert ((frame[f"output_{side}"] == frame["reference"]) == (frame[f"score_{side}"] == 1)).all()
    assert frame[frame["change"] < 0]["input"].iloc[0].split("\n")[0][:40] in " ".join(str(result).split())


def test_the_items_parts_add_up_to_the_difference_in_bleu(data):
    folder = data / "outputs/wmt24-en-de"
    files = [folder / f"systems/{name}.txt" for name in ("GPT-4", "ONLINE-B")]
    frame = fairtrial.compare(files, reference=folder / "refA.txt", metrics="bleu", changes=True).to_frame("changes")
    first, second = (
        sacrebleu.corpus_bleu(list(frame[side]), [list(frame["reference"])]) for side in ("output_a", "output_b")
    )
    assert frame["change"].sum() == pytest.approx(first.score - second.score, rel=0.01)
    assert not frame["change"][frame["output_a"] == frame["output_b"]].any()


def test_the_parts_add_up_to_the_difference_in_auc():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=200)
    scores = {"new": truth + rng.normal(size=200), "old": truth + 3 * rng.normal(size=200)}
    frame = fairtrial.compare(scores, reference=truth, metrics="auc", changes=True).to_frame("changes")
    assert frame["change"].sum() == pytest.approx(
        roc_auc_score(truth, scores["new"]) - roc_auc_score(truth, scores["old"])
    )


@pytest.mark.parametrize(
    ("options", "pair"),
    [
        ({}, ("best", "second")),
        ({"baseline": "third"}, ("best", "third")),
        ({"claim": "second < third"}, ("third", "second")),
    ],
)
def test_the_pair_is_that_of_the_claim_or_the_leader_s(options, pair):
    scores = {"third": [0, 0, 0, 1], "best": [1, 1, 1, 1], "second": [0, 1, 1, 1]}
    found = changes(fairtrial.compare(scores, changes=True, **options))
    assert (found["a"], found["b"]) == pair
    assert found["better"] - found["worse"] == sum(scores[pair[0]]) - sum(scores[pair[1]])


def test_for_a_loss_the_lower_score_is_the_better_and_without_a_direction_neither_is():
    table = pd.DataFrame({"old_rmse": [3.5, 2.5, 1.5, 1.25], "new_rmse": [1.5, 1.25, 2.5, 1.25]})
    result = fairtrial.compare(table, changes=True)
    assert counts(changes(result)) == (2, 1, 1)
    assert list(result.to_frame("changes")["outcome"]) == ["better", "better", "worse", "same"]
    unknown = fairtrial.compare(table.rename(columns=lambda name: name.replace("rmse", "hd95")), changes=True)
    assert "scores higher on 2 items, lower on 1" in str(unknown)


def test_a_table_gives_the_input_the_reference_and_both_outputs():
    result = fairtrial.compare(answers(), reference="gold", changes=True)
    assert counts(changes(result)) == (12, 3, 25)
    shown = {
        "id": "12",
        "change": -1,
        "input": f"{SECRET}, number 12",
        "reference": "yes",
        "output_a": "no",
        "output_b": "yes",
    }
    assert result.to_frame("changes").iloc[12][list(shown)].to_dict() == shown
    long = answers().melt(["id", "question", "gold"], var_name="model", value_name="response")
    long = long.assign(correct=(long["response"] == long["gold"]) * 1).rename(columns={"gold": "expected"})
    frame = fairtrial.compare(long, value="correct", changes=True).to_frame("changes")
    assert frame.iloc[12][list(shown)].to_dict() == shown


@pytest.mark.parametrize("flag", ["run", "samples"])
def test_a_change_that_another_attempt_could_undo_is_marked(flag):
    attempts = {"old": [[0, 0, 0, 0], [1, 0, 1, 0], [1, 1, 1, 1]], "new": [[1, 1, 1, 1], [1, 1, 1, 0], [1, 1, 1, 1]]}
    rows = [
        (name, f"q{at}", k, one)
        for name, own in attempts.items()
        for at, each in enumerate(own)
        for k, one in enumerate(each)
    ]
    table = pd.DataFrame(rows, columns=["model", "id", "seed" if flag == "run" else "sample", "score"])
    result = fairtrial.compare(table, changes=True, **{flag: "seed" if flag == "run" else True})
    frame = result.to_frame("changes")
    assert (list(frame["change"]), list(frame["within_variation"])) == ([1, 0.25, 0], [False, True, False])
    assert changes(result)["items"]["systems"]["old"]["errors"][1] == pytest.approx(stats.sem([1, 0, 1, 0]))


def test_a_slice_is_named_once_with_the_p_value_of_a_t_test_and_equal_slices_are_not():
    table = topics(0.6)
    found = changes(fairtrial.compare(table, by="topic", changes=True))
    gaps, inside = table["new"] - table["old"], table["topic"] == "law"
    (named,) = found["slices"]
    assert (named["field"], named["value"], named["n"], found["searched"]) == ("topic", "law", 250, {"topic": 4})
    assert (named["diff"], named["rest"]) == pytest.approx((gaps[inside].mean(), gaps[~inside].mean()))
    z = stats.t.isf(named["p_adjusted"] / 4 / 2, 249)
    assert z == pytest.approx(stats.ttest_ind(gaps[inside], gaps[~inside]).statistic, rel=0.05)
    assert "No slice is shown to differ from the rest, among 4" in str(fairtrial.compare(topics(0), changes=True))


def test_long_inputs_are_a_slice_and_a_system_s_own_column_is_none():
    table = topics(0).assign(question=[f"Why {at} {'x' * (at % 100)}" for at in range(1000)])
    table["new"] += 1.0 * (table["question"].str.len() > 80)
    table = table.assign(old_verdict=table["old"].gt(0).map(str), new_verdict=table["new"].gt(0).map(str))
    found = changes(fairtrial.compare(table, changes=True, ignore=["old_verdict", "new_verdict"]))
    assert [one["field"] for one in found["slices"]] == ["length of the input"]


def test_run_shows_its_rows_and_where_a_learner_does_better(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.uniform(-1, 1, 300), "site": rng.choice(["flat", "steep"], 300, p=[0.7, 0.3])})
    table["y"] = np.where(table["site"] == "steep", 5 * table["x"], 0) + rng.normal(0, 0.2, 300)
    learners = {"line": LinearRegression(), "tree": DecisionTreeRegressor(max_depth=5, random_state=0)}
    result = fairtrial.run(table, target="y", learners=learners, metrics="mae", jobs=1, changes=True, out=tmp_path)
    frame, rows = result.to_frame("changes").set_index("id"), result.to_frame("predictions")
    errors = (rows["prediction"] - rows["truth"]).abs().groupby([rows["learner"], rows["row"]]).mean()
    assert frame["score_a"].sort_index(key=lambda ids: ids.astype(int)).tolist() == pytest.approx(
        errors["tree"].tolist()
    )
    assert frame.loc["1", "input"].endswith(f"site: {table['site'][0]}")
    assert (changes(result)["slices"][0]["field"], changes(result)["slices"][0]["value"]) == ("site", "steep")
    assert counts(changes(fairtrial.compare(tmp_path / "predictions.csv", changes=True))) == counts(changes(result))


def test_items_are_stored_only_when_asked_for_and_then_show_without_their_files(tmp_path, command):
    (folder := tmp_path / "inputs").mkdir()
    answers().replace("yes", SECRET).to_csv(folder / "answers.csv", index=False)
    plain = command(
        "compare",
        folder / "answers.csv",
        "--ref",
        "gold",
        "--metric",
        "exact-match",
        "--details",
        "--out",
        tmp_path / "plain",
    )
    assert SECRET not in plain.out + "".join(file.read_text() for file in (tmp_path / "plain").iterdir())
    shown = command("compare", folder / "answers.csv", "--ref", "gold", "--changes", "--out", tmp_path / "shown")
    shutil.rmtree(folder)
    assert SECRET in shown.out
    assert command("report", tmp_path / "shown").out.strip() in shown.out
    assert len(fairtrial.load(tmp_path / "shown").to_frame("changes")) == 40
    with pytest.raises(fairtrial.InputError, match="holds no items"):
        fairtrial.load(tmp_path / "plain").to_frame("changes")


def test_a_sealed_file_is_refused_before_a_look_is_spent(tmp_path, command):
    answers(x=np.arange(40) % 7).to_csv(file := tmp_path / "test.csv", index=False)
    assert command("blind", "seal", file).status == 0
    ledger = (tmp_path / "test.csv.ledger.jsonl").read_text()
    for arguments in (("compare", file, "--ref", "gold"), ("run", file, "--target", "new", "--ignore", "question")):
        outcome = command(*arguments, "--changes")
        assert (outcome.status, outcome.out) == (2, "")
        assert "is sealed" in outcome.err
    assert (tmp_path / "test.csv.ledger.jsonl").read_text() == ledger


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"unpaired": True}, "both systems' results"),
        ({"folds": 5}, "whole runs or folds"),
        ({"ignore": "old"}, "there is one"),
    ],
)
def test_what_has_no_changes_is_refused(options, cause):
    with pytest.raises(fairtrial.InputError, match=cause):
        fairtrial.compare({"old": np.linspace(0, 1, 10), "new": np.linspace(1, 0.1, 10)}, changes=True, **options)


def test_past_the_limit_the_largest_changes_are_kept_and_all_are_counted(monkeypatch):
    monkeypatch.setattr(stored, "MOST_ITEMS", 20)
    result = fairtrial.compare({"old": np.zeros(100), "new": np.arange(100) - 5.5}, changes=True)
    assert (counts(changes(result)), list(result.to_frame("changes")["id"])) == (
        (94, 6, 0),
        list(map(str, range(81, 101))),
    )
    assert "Only the 20 that changed most" in " ".join(str(result).split())


def test_the_brief_report_of_a_large_suite_has_40_lines_and_keeps_what_fell(write, tmp_path, command):
    for model in ("old", "new"):
        for task in range(60):
            scores = [0] * 30 if (model, task) == ("new", 57) else [at % 4 > 0 for at in range(30)]
            lines = harness_lines([scores], topic=f"question {task}.")
            logs = write(f"logs/{model}/samples_task{task}.jsonl", lines).parents[1]
    gate = command("compare", logs, "--claim", "new >= old", "--margin", "0.1", "--changes", "--out", tmp_path / "gate")
    assert gate.status == 1
    assert command("report", tmp_path / "gate", "--brief", "--out", tmp_path / "comment.md").status == 0
    text = (tmp_path / "comment.md").read_text()
    assert len(text.splitlines()) <= 40
    assert text.startswith(command("report", tmp_path / "gate", "--brief").out)
    shown, folded = text.split("<details>")
    assert all(part in shown for part in ("not established", "| task57 |", "| Average |", "more rows"))
    assert folded.count("task57/") == 5
    assert "bibtex" not in text
    assert "Methods" not in text


def test_users_text_stays_text_in_markdown_and_in_the_terminal(tmp_path):
    table = answers(question=[f"{HOSTILE} {at}" for at in range(40)]).rename(columns={"new": "@octocat"})
    result = fairtrial.compare(table, reference="gold", changes=True)
    assert "\x1b" not in str(result)
    for brief in (True, False):
        text = fairtrial.report(result, out=tmp_path / f"{brief}.md", brief=brief).read_text()
        page = MarkdownIt("commonmark").enable("table").render(text).split("<h2>Methods")[0]
        assert "&lt;img src=x&gt;" in page
        for alive in ("<img", "<a ", "<h1", "@octocat", "@example", "://", "www.", "#12"):
            assert alive not in page
        assert page.count("</details>") == brief


def test_a_seal_holds_inside_a_folder_and_through_a_run_s_predictions(tmp_path, write, command):
    for model, scores in {"old": [0, 1, 0, 1], "new": [1, 1, 0, 1]}.items():
        log = write(f"logs/{model}/samples_arc.jsonl", harness_lines([scores]))
    assert command("blind", "seal", log).status == 0
    assert "is sealed" in command("compare", log.parents[1], "--changes").err
    assert fairtrial.compare(log.parents[1]).to_dict()["blind"]["looks"] == 1
    for name, start in (("train", 0), ("test", 60)):
        pd.DataFrame({"x": np.sin(np.arange(60) + start), "y": ["a", "b"] * 30}).to_csv(
            tmp_path / f"{name}.csv", index=False
        )
    assert command("blind", "seal", tmp_path / "test.csv").status == 0
    options = {"target": "y", "learners": "baseline,linear", "jobs": 1, "out": tmp_path / "run"}
    fairtrial.run(tmp_path / "train.csv", test_data=tmp_path / "test.csv", **options)
    assert "is sealed" in command("compare", tmp_path / "run/predictions.csv", "--changes").err


def test_what_the_systems_did_is_no_slice(data):
    table = topics(0, 400)
    failed = np.where(table["new"] < 0, "timeout", "")
    wide = table.assign(new_failure=failed, status=np.where(table["new"] > table["old"], "fixed", "broken"))
    own = {
        name: table[["id", "topic"]].assign(score=table[name], why=np.where(table[name] < 0, "x", ""))
        for name in ("old", "new")
    }
    long = pd.concat([one.assign(model=name) for name, one in own.items()], ignore_index=True)
    for given in (wide, long):
        assert changes(fairtrial.compare(given, changes=True))["searched"] == {"topic": 4}
    logged = changes(fairtrial.compare(data / "evals/terminal-bench", changes=True))
    assert {"is_resolved", "failure_mode"}.isdisjoint(logged["items"].get("fields", {}))


def test_an_item_that_the_first_system_lacks_keeps_its_input():
    long = answers().melt(["id", "question", "gold"], var_name="model", value_name="answer")
    long = long.assign(score=(long["answer"] == "yes") * 1.0).drop(columns="gold").iloc[5:]
    frame = fairtrial.compare(long, missing="zero", changes=True).to_frame("changes").set_index("id")
    assert (frame.loc["0", "input"], frame.loc["0", "output_a"]) == (f"{SECRET}, number 0", "yes")
    assert "reference" not in frame


def test_a_wide_table_s_answers_go_with_their_systems():
    table = answers().drop(columns="gold").rename(columns={"old": "old_answer", "new": "answer_new"})
    table = table.assign(old_correct=(table["old_answer"] == "yes") * 1, new_correct=(table["answer_new"] == "yes") * 1)
    frame = fairtrial.compare(table, changes=True).to_frame("changes")
    assert (list(frame["output_a"]), list(frame["output_b"])) == (list(table["answer_new"]), list(table["old_answer"]))
    assert "reference" not in frame


def test_the_slopes_of_many_items_give_the_jackknife_s_values():
    rng = np.random.default_rng(0)
    rows, weights = (
        np.column_stack([rng.poisson(2, 5001), rng.integers(5, 30, 5001)]).astype(float),
        rng.random(5001) + 0.5,
    )
    metric = Metric("rate", lambda items: rows, lambda sums: np.sqrt(sums[:, 0] / sums[:, 1]))
    score = metric.score_rows(rows, weights)
    by_jackknife = score + item_parts(metric, rows, weights, score) / (weights / weights.sum())
    assert pseudo_values(metric, rows, weights) == pytest.approx(by_jackknife, abs=2e-3)
