"""Other people's tables of results, under the first command that their authors would type."""

import json

import pandas as pd
import pytest

from tests.reading import metric, scores, systems


@pytest.fixture
def wild(data):
    """For a file's name, its first command and what is known of it."""
    known = {entry["file"]: entry for entry in json.loads((data / "wild/expected.json").read_text())["files"]}

    def call(name):
        entry = known[name]
        return [data / "wild" / name if word == "FILE" else word for word in entry["command"]], entry

    return call


def assert_right(result, expected):
    assert (next(iter(systems(result))), result["n"]) == (expected["leader"], expected["units"]["n"])
    assert set(systems(result)) == set(expected["systems"])
    assert metric(result)["higher_is_better"] is not expected["lower_is_better"]


@pytest.mark.parametrize(
    "name",
    [
        *("cd-diagram-long.csv", "tsc-mean-std.csv", "fev-tasks.csv", "anomaly-wide.csv", "breast-dice-cases.csv"),
        *("arena-hard-board.csv", "solver-timings.csv", "trec-topics.csv"),
    ],
)
def test_a_table_that_needs_nothing_is_right_at_once(wild, command, name):
    arguments, expected = wild(name)
    quick = ["--test", "t"] * (name == "trec-topics.csv")
    assert_right(command(*arguments, *quick, "--json").json, expected)


@pytest.mark.parametrize(
    ("name", "flags", "more"),
    [
        ("pykeen-trials.tsv", "--system entity_margin --system relation_margin --system threshold", []),
        ("phoneme-error-board.tsv", "--system options", ["--lower-is-better"]),
        ("marl-seeds.csv", "--where env=cleanup", []),
        ("polishing-factorial.tsv", "--id Model", ["--higher", "Qscore"]),
        ("landcover-generations.csv", "--step gen", []),
    ],
)
def test_any_other_asks_and_one_of_its_answers_is_right(wild, asked, command, name, flags, more):
    arguments, expected = wild(name)
    assert flags in asked(*arguments)
    assert_right(command(*arguments, *flags.split(), *more, "--json").json, expected)


def test_label_budgets_are_separate_questions(wild, asked):
    arguments, expected = wild("chest-mean-std.csv")
    result = asked(*arguments)["--where Subset=10pct"]
    assert (scores(result)[expected["leader"]], metric(result)["test"]) == (0.8481, "none")
    assert {"column": "Macro_F1", "role": "value", "source": "given", "note": "without its ±"} in result["roles"]


def test_each_environment_gets_its_own_verdict_on_its_seeds(wild, asked):
    arguments, _ = wild("marl-seeds.csv")
    result = asked(*arguments)["--by env"]
    means = pd.read_csv(arguments[1]).groupby(["env", "iml_enabled"]).eval_return_mean.mean()
    for part in result["by"]:
        assert scores(part) == pytest.approx({str(key): mean for key, mean in means[part["name"]].items()})
    assert (result["groups"], [part["n"] for part in result["by"]]) == (5, [5, 5])


def test_failed_runs_and_a_metric_for_each_task(wild, asked):
    arguments, expected = wild("agent-runs.csv")
    assert_right(asked(*arguments)["--ignore budget_time_seconds --failed-last"], expected)


def test_votes_whose_systems_no_column_names(wild, asked):
    arguments, _ = wild("guanaco-judge-votes.jsonl")
    result = asked(*arguments)["--left first --right second --winner score --votes 1,2,3"]
    votes = pd.read_json(arguments[1], lines=True).score
    (pair,) = metric(result)["pairs"]
    assert (pair["a"], pair["wins"], pair["ties"]) == ("first", (votes == 1).sum(), (votes == 3).sum())


def test_a_long_list_prints_its_top(wild, command):
    arguments, _ = wild("arena-hard-board.csv")
    short, full = command(*arguments).out, command(*arguments, "--details").out
    assert "40 more follow" in short
    assert ("gemma-2b-it" in short, "gemma-2b-it" in full, "more follow" in full) == (False, True, False)
    assert "gemma-2b-it" in command(*arguments, "--claim", "gemma-2b-it > gemma-7b-it").out.partition("more follow")[0]


def test_the_benchmark_of_automl_frameworks(data, asked):
    folder = data / "published/amlb"
    expected = json.loads((folder / "expected.json").read_text())["results.csv.gz"]["only_tasks_with_no_failure"]
    answers = asked(
        "rank", folder / "results.csv.gz", "--system", "framework", "--dataset", "task", "--value", "result"
    )
    result = answers["--ignore autosklearn2 --drop-incomplete"]
    assert result["n"] == expected["tasks"]
    assert {name: one["rank"] for name, one in systems(result).items()} == pytest.approx(expected["mean_rank"])

    table = pd.read_csv(folder / "results.csv.gz").query("framework != 'autosklearn2'")
    folds = table.groupby(["task", "framework"]).result
    ranks = (
        folds.mean().where(folds.count() == folds.size()).unstack().rank(axis=1, ascending=False, na_option="bottom")
    )
    last = systems(answers["--ignore autosklearn2 --failed-last"])
    assert {name: one["rank"] for name, one in last.items()} == pytest.approx(dict(ranks.mean()))
