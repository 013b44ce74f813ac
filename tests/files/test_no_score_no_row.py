"""Summaries and notes are no rows, spreads and counts are no scores, and a header may be numbers."""

import numpy as np
import pandas as pd
import pytest

import fairtrial
from fairtrial.files.values.column_names import statistic_named, statistics_among
from tests.reading import scores, systems, warned

QUICK = {"learners": "baseline,ridge:lambda=1", "plan": 3, "jobs": 1}


def facts(source, target="cost", **options):
    result = fairtrial.run(source, target, **QUICK | options).to_dict()
    return result["data"], warned(result)


@pytest.fixture
def ranks():
    rng = np.random.default_rng(0)
    names = ["wine", "Total-Text", "iris", "ALL", "glass", "mean streets", "sonar", "vote"]
    return pd.DataFrame({"dataset": names} | {name: rng.uniform(0.6, 0.9, 8).round(3) for name in ("svm", "rf", "knn")})


@pytest.fixture
def items():
    rng = np.random.default_rng(0)
    return pd.DataFrame({"id": [f"q{at}" for at in range(30)]} | {name: rng.random(30).round(3) for name in "ab"})


@pytest.fixture
def costs(visits):
    return visits.drop(columns="relapse").assign(cost=(100 + 20 * visits.marker).round(1))


def with_row(frame, at, *cells):
    row = pd.DataFrame([cells], columns=frame.columns)
    return pd.concat([frame[:at], row, frame[at:]], ignore_index=True)


@pytest.mark.parametrize("name", ["scores-average-wins.csv", "scores-grand-total.csv"])
def test_summaries_are_no_data_sets(cases, command, name):
    plain, result = (command("rank", cases / "files" / file, "--json").json for file in ("scores.csv", name))
    assert result["metrics"] == plain["metrics"]
    assert "summary-row" in warned(result)


@pytest.mark.slow
@pytest.mark.parametrize("at", [0, 4, 8])
@pytest.mark.parametrize("label", ["Avg. (8 sets)", "MEAN", "All", "vision average", ""])
def test_a_mean_is_no_data_set_wherever_it_stands(ranks, write, at, label):
    result = fairtrial.rank(write("t.csv", with_row(ranks, at, label, *ranks.iloc[:, 1:].mean().round(3))))
    assert scores(result) == scores(fairtrial.rank(ranks))
    assert f"line {at + 2}" in warned(result)["summary-row"]


def test_ranks_and_wins_below_percentages_are_borne_out_by_the_scores(ranks):
    table = ranks.assign(**(100 * ranks.iloc[:, 1:]))
    places = table.iloc[:, 1:].rank(axis=1, ascending=False)
    summed = with_row(with_row(table, 8, "Avg. rank", *places.mean()), 9, "Wins", *(places == 1).sum())
    assert fairtrial.rank(summed).metrics == fairtrial.rank(table).metrics
    with pytest.raises(fairtrial.InputError, match="do not sum up"):
        fairtrial.rank(with_row(table, 8, "Wins", 70, 80, 75))


def test_data_sets_with_such_names_stay(ranks):
    result = fairtrial.rank(ranks).to_dict()
    assert (result["n"], "summary-row" in warned(result)) == (8, False)


def test_summaries_in_a_long_table_of_data_sets(ranks):
    long = (
        with_row(ranks, 3, "Average", *ranks.iloc[:, 1:].mean().round(3))
        .rename(columns={"knn": "mean"})
        .melt("dataset")
    )
    result = fairtrial.rank(long, system="variable", dataset="dataset", value="value")
    assert (result.to_dict()["n"], set(systems(result))) == (8, {"svm", "rf", "mean"})


def test_summaries_are_no_items(items, write):
    plain = scores(fairtrial.compare(items))
    wide = with_row(items, 11, "mean", items.a.mean(), items.b.mean())
    indexed = items.set_index("id")
    indexed.loc["mean"], indexed.loc["std"] = indexed.mean(), indexed.std()
    long = write("long.csv", wide.melt("id"))
    for result in (
        fairtrial.compare(write("wide.csv", wide)),
        fairtrial.compare(indexed),
        fairtrial.compare(long, system="variable", id="id", value="value"),
    ):
        assert scores(result) == pytest.approx(plain)
        assert "summary-row" in warned(result)


@pytest.mark.parametrize(
    ("name", "code"), [("total", "summary-row"), ("bare-total", "summary-row"), ("footer", "skipped-lines")]
)
def test_totals_and_footers_are_no_visits(cases, name, code):
    data, warnings = facts(cases / f"files/visits-{name}.csv")
    assert (data["rows"], data["target_mean"]) == (100, pytest.approx(149.73))
    assert code in warnings


def test_subtotals_and_a_grand_total(costs, write):
    blocks = [
        with_row(block, len(block), None, None, f"{site} total", block.cost.sum())
        for site, block in costs.groupby("site")
    ]
    table = with_row(pd.concat(blocks), 0, None, None, "Grand total", costs.cost.sum())
    data, warnings = facts(write("t.csv", table))
    assert (data["rows"], data["target_mean"]) == (120, pytest.approx(costs.cost.mean()))
    assert "4 rows" in warnings["summary-row"]


@pytest.mark.parametrize(("at", "statistic"), [(0, "sum"), (50, "sum"), (120, "mean")])
def test_a_total_among_nothing_but_numbers(costs, at, statistic):
    numbers = costs.drop(columns="site")
    assert facts(with_row(numbers, at, *numbers.agg(statistic)))[0]["rows"] == 120


@pytest.mark.slow
@pytest.mark.parametrize("rows", [[119], [0, 119], list(range(0, 120, 3))])
@pytest.mark.parametrize("word", ["average", "total"])
def test_a_category_with_such_a_name_stays(costs, rows, word):
    costs.loc[rows, "site"] = word
    data, warnings = facts(costs[["site", "marker", "age", "cost"]])
    assert (data["rows"], "summary-row" in warnings) == (120, False)


def test_a_class_called_average_stays_beside_a_total(costs):
    costs.loc[::3, "site"] = "average"
    assert facts(with_row(costs, 120, costs.marker.sum(), None, "Total", costs.cost.sum()))[0]["rows"] == 120
    labels = pd.DataFrame({"gold": ["good", "poor"] * 10 + ["average"], "a": "good", "b": "poor"})
    assert fairtrial.compare(labels, reference="gold").to_dict()["n"] == 21


@pytest.mark.parametrize(
    "footer", ["\nCompiled by hand\n", "Source: a survey, 2024\nAll in euros\n", "* estimated,,,\n", "(120 rows)\n"]
)
def test_footers_of_other_kinds(costs, write, footer):
    data, warnings = facts(write("t.csv", costs[["site", "marker", "age", "cost"]].to_csv(index=False) + footer))
    assert data["rows"] == 120
    assert "notes" in warnings["skipped-lines"]


def test_a_last_row_that_was_cut_short_is_no_footer(ranks, write, refused):
    assert "line 10 has 1 cell" in refused("rank", write("t.csv", ranks.to_csv(index=False) + "breast cancer"))


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_split_copies_no_summary_and_no_footer(costs, tmp_path, ending):
    table, path = with_row(costs, 0, None, None, "Total", costs.cost.sum()), tmp_path / f"t.{ending}"
    kind = {"xlsx": "excel"}.get(ending, ending)
    getattr(table, f"to_{kind}")(path, index=False)
    if ending == "csv":
        path.write_text(path.read_text() + "\nSource: records\n")
    fairtrial.split(path, out=tmp_path / "parts")
    read = {"csv": pd.read_csv, "parquet": pd.read_parquet, "xlsx": lambda part: pd.read_excel(part, engine="openpyxl")}
    parts = pd.concat(map(read[ending], (tmp_path / "parts").glob(f"*.{ending}")))
    assert sorted(parts.cost) == sorted(costs.cost)


def test_headers_that_are_numbers(cases, command):
    ranked = command("rank", cases / "files/scores-numeric-header.csv", "--json").json
    compared = command("compare", cases / "files/items-numeric-header.csv", "--json").json
    assert (set(systems(ranked)), ranked["n"]) == ({"1", "5", "10", "50"}, 14)
    assert (set(systems(compared)), compared["n"]) == ({"1000", "2000"}, 30)


def test_numbers_above_scores_with_no_telling_word(items, write):
    unlike = fairtrial.compare(write("a.csv", items[["a", "b"]].set_axis([100, 200], axis=1)))
    assert set(systems(unlike)) == {"100", "200"}
    alike = write("b.csv", items.set_axis(["Frage", 0.1, 0.5], axis=1))
    assert "header" in warned(fairtrial.compare(alike))["header-guessed"]
    assert "header-guessed" not in warned(fairtrial.compare(alike, header=False))


@pytest.mark.parametrize(
    ("name", "kept", "odd"),
    [("std", {"svm_mean", "rf_mean"}, "svm_std"), ("facts", {"C4.5", "C4.5+m", "C4.5+cf", "C4.5+m+cf"}, "Classes")],
)
def test_spreads_and_facts_are_not_ranked(cases, command, name, kept, odd):
    result = command("rank", cases / f"files/scores-with-{name}.csv", "--json").json
    assert set(systems(result)) == kept
    assert odd in warned(result)["odd-column"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("a_se", lambda frame: frame.a / 20),
        ("b (std)", lambda frame: frame.b / 9),
        ("a_ci_low", lambda frame: frame.a - 0.01),
        ("n_tokens", lambda frame: frame.index * 7 % 50 + 3),
        ("Zeilen", lambda frame: frame.index * 7 % 50 + 3),
        ("sample", lambda frame: frame.index % 2),
        ("random_seed", lambda frame: 42),
        ("mean", lambda frame: (frame.a + frame.b) / 2),
    ],
)
def test_other_numbers_beside_scores(items, name, values):
    result = fairtrial.compare(items.assign(**{name: values}))
    assert set(systems(result)) == {"a", "b"}
    assert result.to_dict()["roles"][-1].items() >= {"column": name, "role": "unused"}.items()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["SE-ResNet", "a_se", "a_std", "N-BEATS", "VAR", "prompt", "mean", "qwen-max"])
def test_systems_with_such_names_stay(items, name):
    result = fairtrial.compare(items.assign(**{name: items.a[::-1].to_numpy()}))
    assert (name in systems(result), "odd-column" in warned(result)) == (True, False)


@pytest.mark.parametrize("name", ["crowd-comparisons.csv", "gpt4-crowd-comparisons.csv"])
def test_battles_hold_no_scores(data, refused, name):
    assert "no column of scores" in refused("compare", data / "evals/llmfao" / name)


def test_a_fourth_system_with_whole_marks_stays():
    marks = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (30, 4)), columns=list("abcd"))
    assert set(systems(fairtrial.compare(marks))) == set("abcd")


def test_a_wrong_answer_in_words_is_no_summary():
    sums = pd.DataFrame({"gold": list("123456789"), "a": [*"1234", "total", *"6789"], "b": list("123456789")})
    assert fairtrial.compare(sums, reference="gold", metrics="accuracy").to_dict()["n"] == 9


def test_small_counts_that_add_up_by_chance_stay():
    rng = np.random.default_rng(0)
    counts = pd.DataFrame(rng.poisson(1, (400, 6)), columns=[*"abcde", "cost"])
    table = counts.assign(site=rng.choice(["north", "south", None], 400, p=[0.4, 0.4, 0.2]))
    assert facts(table, task="regression")[0]["rows"] == 400


def test_a_footer_under_a_table_with_a_margin(costs, write):
    lines = [f",{line}" for line in costs.to_csv(index=False).splitlines()]
    assert facts(write("t.csv", [*lines, ",Source: records,,,"]))[0]["rows"] == 120


def test_what_pandas_adds_to_a_table(ranks, write):
    table = ranks.set_index("dataset")
    described = write("a.csv", pd.concat([table, table.describe()]).to_csv())
    two_levels = pd.concat(
        {name: pd.DataFrame({"mean": table[name], "std": table[name] / 40}) for name in table}, axis=1
    )
    assert scores(fairtrial.rank(described)) == scores(fairtrial.rank(ranks))
    assert set(systems(fairtrial.rank(write("b.csv", two_levels.to_csv())))) == {"svm mean", "rf mean", "knn mean"}


def test_a_row_of_accuracies_under_right_and_wrong_answers(items):
    marks = items.assign(a=items.a.round(), b=items.b.round())
    table = with_row(marks, 30, "Accuracy", round(marks.a.mean(), 2), round(marks.b.mean(), 2))
    assert fairtrial.compare(table).to_dict()["n"] == 30


@pytest.mark.parametrize(
    ("row", "counted"),
    [("1st place,1,3,2,8", 14), ("Friedman rank,3.14,2.00,2.89,1.96", 14), ("Gain,0,0.01,0,0.02", 15)],
)
def test_a_last_row_unlike_the_others_under_any_label(cases, write, row, counted):
    result = fairtrial.rank(write("more.csv", [*(cases / "files/scores.csv").read_text().splitlines(), row]))
    assert (result.to_dict()["n"], "line 16" in warned(result)["summary-row"]) == (counted, True)


def test_a_total_in_another_language_that_no_longer_adds_up(visits, write):
    file = write("visits.csv", visits[["site", "relapse", "marker", "age"]].to_csv(index=False) + "Ergebnis,,,9999\n")
    result = fairtrial.run(file, target="age", learners="baseline", plan=3, jobs=1)
    assert (result.to_dict()["n"], "summary-row" in warned(result)) == (120, True)


def test_tasks_may_be_called_like_statistics():
    tasks = pd.DataFrame({"task": ["sum", "mean", "median", *"abcdefg"], "a": [1] * 10, "b": [0, 1] * 5})
    assert fairtrial.compare(tasks, id="task").to_dict()["n"] == 10


@pytest.mark.parametrize("name", ["mean_pool", "best", "a_std"])
def test_a_system_just_above_the_others_is_no_summary_of_them(name):
    a = np.linspace(0.6, 0.9, 14).round(3)
    assert fairtrial.rank(pd.DataFrame({"a": a, "b": a + 0.001, name: a + 0.005})).best == (name,)


def test_a_fraction_far_above_the_scores_is_a_question(cases):
    table = pd.read_csv(cases / "files/scores.csv").assign(**{"Imb. ratio": np.linspace(1.1, 9.7, 14)})
    with pytest.raises(fairtrial.InputError, match=r'ignore="Imb\. ratio"'):
        fairtrial.rank(table)


def test_the_quick_look_at_labels_passes_over_no_summary():
    labels = ["Grand Total", "north average", "W/T/L", "w-l", "# best", "p-value", "25%", "MacroAvg", "合计", "Итого"]
    labels += ["Mean (14 sets)", "ALL", "q17", "iris", "consumer", "w8a", "x" * 70 + " total"]
    plain = {label: statistic for label in labels if (statistic := statistic_named(label))}
    assert len(plain) == 12
    assert statistics_among(labels) == plain
    for label in labels:
        assert statistics_among([label]).get(label) == plain.get(label)
