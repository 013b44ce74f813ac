"""Small tables that are easily misread, each beside a made-up sibling with other names."""

import json
import unicodedata

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fairtrial
from tests.reading import metric, pair, scores, systems

ON_DATASETS = ("--system", "model", "--dataset", "dataset")


def grid(**levels):
    return pd.MultiIndex.from_product(list(levels.values()), names=list(levels)).to_frame(index=False)


def noise(table, sd=0.01):
    return np.random.default_rng(0).normal(0, sd, len(table))


def roles(result):
    return {entry["column"]: entry["role"] for entry in result["roles"]}


@pytest.fixture
def reading(cases):
    return cases / "reading"


def test_training_rows_are_never_averaged_with_test_rows(reading, asked):
    answers = asked("rank", reading / "train-and-test.csv", *ON_DATASETS, "--value", "accuracy")
    assert list(answers) == ["--where split=test", "--by split", "--ignore split"]
    assert [metric(answers[flags])["best"] for flags in ("--where split=test", "--ignore split")] == [
        ["sound"],
        ["overfit"],
    ]


@pytest.mark.parametrize("parts", [("fit", "holdout"), ("Train", "Valid", "Test")])
def test_nor_under_other_names(write, asked, parts):
    table = grid(net=["deep", "flat"], image=range(30), phase=parts)
    table["iou"] = 0.7 + noise(table) + np.where(table.net == "deep", np.where(table.phase == parts[0], 0.25, -0.05), 0)
    answers = asked("compare", write("t.csv", table), "--system", "net")
    assert metric(answers[f"--where phase={parts[-1]}"])["best"] == ["flat"]


@pytest.mark.parametrize("parts", [("dev", "test"), ("val_seen", "test_unseen")])
def test_nor_are_the_items_that_a_model_was_tuned_on(write, asked, parts):
    table = grid(id=range(200)).assign(
        part=np.repeat(parts, 100), old=[0] * 100 + [1, 1, 1, 0] * 25, new=[1] * 100 + [1, 0] * 50
    )
    answers = asked("compare", write("t.csv", table))
    assert next(iter(answers)) == f"--where part={parts[1]}"
    assert metric(answers[f"--where part={parts[1]}"])["best"] == ["old"]
    assert metric(answers["--by part"])["pairs"][0]["withheld"] == ["training-rows"]


def test_each_benchmark_may_have_its_own_split():
    table = grid(benchmark=["mmlu", "hellaswag"], id=range(40)).assign(old=[1, 0] * 40, new=[1, 1, 1, 0] * 20)
    table["split"] = np.where(table.benchmark == "mmlu", "test", "validation")
    assert fairtrial.compare(table, by="benchmark", average="benchmark").to_dict()["n"] == 80
    assert fairtrial.compare(table.assign(id=range(80)).rename(columns={"benchmark": "eval"})).to_dict()["n"] == 80
    for part in ("validation", "train"):
        table.loc[(table.benchmark == "mmlu") & (table.id < 5), "split"] = part
        with pytest.raises(fairtrial.InputError, match="No test row has hellaswag"):
            fairtrial.compare(table, by="benchmark", average="benchmark")


def test_one_system_s_test_is_not_paired_with_another_s_validation(write):
    table = grid(id=range(40)).assign(correct=[1, 0] * 20)
    files = [write(f"{name}.csv", table.assign(split=part)) for name, part in (("old", "test"), ("new", "dev"))]
    with pytest.raises(fairtrial.InputError, match="scored on different parts"):
        fairtrial.compare(files)


def test_splits_are_not_averaged_as_benchmarks_either():
    table = grid(model=["old", "new"], split=["dev", "devtest"]).assign(accuracy=[0.5, 0.7, 0.8, 0.68])
    (claim,) = fairtrial.compare(table, n=1000, by="split", claim="new > old").claims
    assert claim.withheld == ("training-rows",)


def test_a_melted_table_has_a_metric_for_each_name(reading, command):
    for arguments in (("rank", *ON_DATASETS, "--value", "value"), ("rank",), ("compare",)):
        result = command(arguments[0], reading / "melted.csv", *arguments[1:], "--json").json
        found = [(one["name"], one["higher_is_better"], one["best"]) for one in result["metrics"]]
        assert found == [("accuracy", True, ["good"]), ("log_loss", False, ["good"])]


def test_so_has_one_whose_column_only_its_values_give_away():
    table = grid(approach=["p", "q"], seed=range(5), what=["train_loss", "val_mae", "hd95"])
    table["x"] = 1 + noise(table) + 0.2 * (table.approach == "q")
    result = fairtrial.compare(table.rename(columns={"x": "result"}))
    assert [(one.name, one.higher_is_better) for one in result.metrics] == [
        ("val_mae", False),
        ("hd95", None),
        ("train_loss", False),
    ]
    assert result.system("q", metric="hd95").score == pytest.approx(
        table.query("approach == 'q' and what == 'hd95'").x.mean()
    )
    assert [one.name for one in fairtrial.compare(table.rename(columns={"x": "result"}), metrics="hd95").metrics] == [
        "hd95"
    ]


def test_each_data_set_may_have_its_own_metric(reading, command, asked):
    file = reading / "metric-by-task.csv"
    found = pair(
        command("rank", file, "--system", "framework", "--dataset", "task", "--value", "result", "--json").json
    )
    assert (found["a"], found["verdict"], found["wins"]) == ("good", "better", 12)
    assert list(asked("compare", file)) == ["--where metric=auc", "--where metric=logloss"]


def test_one_whose_direction_is_unknown_is_a_question(write, asked):
    table = grid(corpus=range(8), tool=["p", "q"]).assign(measure=lambda rows: np.where(rows.corpus % 2, "f1", "igd"))
    table["score"] = 0.5 + noise(table) + np.where(table.measure == "f1", 0.1, -0.1) * (table.tool == "q")
    answers = asked("rank", write("t.csv", table), "--system", "tool")
    assert [(pair(answers[flags])["wins"]) for flags in ("--lower igd", "--higher igd")] == [8, 4]


def test_epochs_are_no_items(reading, compare, command, tmp_path):
    arguments = (reading / "epochs.csv", "--system", "optimizer", "--value", "val_acc", "--run", "seed")
    for flags in ((), ("--step", "epoch")):
        result = compare(*arguments, *flags)
        assert (metric(result)["best"], result["n"]) == (["sgd"], 5)
        assert scores(result) == pytest.approx({"sgd": 0.919, "adam": 0.901}, abs=5e-4)
    curve = pd.read_csv(arguments[0]).query("optimizer == 'adam'").groupby("epoch").val_acc
    assert result["details"]["steps"]["adam"]["score"] == pytest.approx(list(curve.mean()))
    assert command("compare", *arguments, "--plot", tmp_path / "curves.svg").status == 0
    assert all(word in (tmp_path / "curves.svg").read_text() for word in (">epoch<", ">val_acc<", ">sgd<"))


def test_nor_are_steps_under_any_name_and_of_any_length(write, asked):
    table = grid(algo=["fast", "slow"], seed=range(4), frames=range(0, 3000, 100))
    table = table[table.frames < 2500 + 100 * table.seed]
    table["reward"] = np.where(table.algo == "fast", 1 - np.exp(-table.frames / 200), table.frames / 2000) + noise(
        table
    )
    table.loc[table.frames % 200 > 0, "reward"] = np.nan
    result = next(iter(asked("compare", write("t.csv", table)).values()))
    assert roles(result)["frames"] == "step"
    assert scores(result) == pytest.approx(
        dict(table.dropna().groupby(["algo", "seed"]).reward.last().groupby("algo").mean())
    )


def test_a_sample_of_one_group_is_refused():
    table = grid(model=["a", "b"], doc=range(3), line=range(2)).query("model == 'a' or doc == 0")
    with pytest.raises(fairtrial.InputError, match="one group"):
        fairtrial.compare(table.assign(score=noise(table)), unpaired=True, group="doc", ignore="line")


@pytest.mark.parametrize("name", ["five-seeds.csv", "three-seeds.csv"])
def test_a_few_seeds_get_student_s_t(cases, command, name):
    file = cases / "sentences" / name
    wide = pd.read_csv(file).pivot(index="seed", columns="model", values="acc")
    for flags in ((), ("--system", "model", "--value", "acc", "--run", "seed")):
        result = command("compare", file, *flags, "--json").json
        assert (pair(result)["verdict"], result["warnings"]) == ("better", [])
        assert pair(result)["p"] == pytest.approx(stats.ttest_rel(wide.ours, wide.base).pvalue)
    assert "vary normally" in command("compare", file).words


@pytest.mark.slow
def test_five_seeds_decide_a_gap_of_three_standard_deviations():
    rng = np.random.default_rng(0)

    def decided(gap):
        table = pd.DataFrame({"seed": range(5), "a": rng.normal(gap, 1, 5), "b": rng.normal(0, 1, 5)})
        return fairtrial.compare(table).pair("a", "b").verdict != "undecided"

    assert np.mean([decided(3) for _ in range(300)]) >= 0.9
    assert np.mean([decided(0) for _ in range(600)]) <= 0.065


def test_runs_that_were_sorted_by_their_scores_are_not_paired():
    rng = np.random.default_rng(3)
    each = {name: np.sort(rng.normal(size=12)) for name in "ab"}
    result = fairtrial.compare(pd.DataFrame(each).melt(var_name="model", value_name="acc"), test="t")
    assert result.pair("a", "b").p == pytest.approx(stats.ttest_ind(*each.values(), equal_var=False).pvalue)


def test_models_in_rows(reading, command):
    for flags in ((), ("--system", "Model")):
        result = command("rank", reading / "models-in-rows.csv", *flags, "--json").json
        assert (len(systems(result)), result["n"], next(iter(systems(result)))) == (12, 4, "model-12")


def test_rows_that_may_be_models_are_a_question(write, asked):
    table = pd.DataFrame(
        {"LLM": list("abcdefg")}
        | {name: level + np.arange(7.0) / 3 for name, level in {"arc": 60, "bbh": 41, "math": 12}.items()}
    )
    answers = asked("rank", write("t.csv", table.assign(arc=table.arc + noise(table))))
    assert (list(answers), len(systems(answers["--system LLM"]))) == (["--system LLM", "--dataset LLM"], 7)


def test_a_reference_is_never_a_system(reading, asked):
    answers = asked("compare", reading / "predictions-without-ref.csv", "--claim", "new > old")
    table, result = pd.read_csv(reading / "predictions-without-ref.csv"), answers["--ref y_true"]
    assert scores(result)["old"] == pytest.approx(np.sqrt(((table.old - table.y_true) ** 2).mean()))


@pytest.mark.parametrize(
    ("name", "value", "higher"),
    [
        ("hd95.csv", "hd95", "swin"),
        ("attack-success.csv", "attack_success", "new"),
        ("pass-fail.csv", "pass_fail", "old"),
    ],
)
def test_an_unknown_metric_passes_no_gate(reading, compare, asked, name, value, higher):
    result = compare(reading / name, "--value", value)
    assert (pair(result)["a"], pair(result)["verdict"], metric(result)["best"]) == (higher, "higher", [])
    answers = asked("compare", reading / name, "--value", value, "--claim", f"{higher} > {pair(result)['b']}")
    assert {flags: one["claims"][0]["established"] for flags, one in answers.items()} == {
        f"--higher {value}": True,
        f"--lower {value}": False,
    }


def test_penalties_by_raters(data, compare):
    result = compare(data / "evals/mqm/wmt23_ende_3ratings.csv", "--value", "mqm", "--test", "t")
    assert {one["verdict"] for one in metric(result)["pairs"]} == {"higher", "undecided"}
    assert (result["n"], roles(result)["rater"], metric(result)["higher_is_better"]) == (104, "rater", None)


def test_a_judge_who_saw_both_orders(reading, command, write):
    assert pair(command("arena", reading / "both-orders.jsonl", "--json").json)["chance"] == pytest.approx(
        0.53, abs=0.005
    )
    table = pd.DataFrame(
        {"system_a": "p", "system_b": "q", "winner_round_1": ["p"] * 20, "winner_round_2": ["q"] * 15 + ["p"] * 5}
    )
    assert pair(command("arena", write("t.csv", table), "--json").json)["chance"] == pytest.approx(25 / 40)


def test_a_1_may_be_either_side_s_win(reading, asked, write):
    answers = asked(
        "arena", reading / "model-opponent-win.csv", "--left", "model", "--right", "opponent", "--winner", "win"
    )
    assert {flags: metric(one)["best"] for flags, one in answers.items()} == {
        "--votes 1,0": ["good"],
        "--votes 0,1": ["bad"],
    }
    games = pd.DataFrame({"white": ["p", "q"] * 20, "black": ["q", "p"] * 20, "result": [1, 0] * 15 + [0.5, 1] * 5})
    assert pair(asked("arena", write("t.csv", games))["--votes 1,0"])["chance"] == pytest.approx(32.5 / 40)


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("votes-012.csv", ("--votes", "0,2,1")),
        ("votes-arena-hard.csv", ()),
        ("votes-counted.csv", ("--weight", "weight")),
    ],
)
def test_votes_in_any_spelling(reading, command, asked, name, flags):
    result = command("arena", reading / name, *flags, "--json").json
    assert scores(result) == pytest.approx({"oak": 0.334, "elm": 0.059, "ash": -0.393}, abs=5e-4)
    assert not flags or scores(asked("arena", reading / name)[" ".join(flags)]) == scores(result)


@pytest.mark.parametrize(
    ("spelt", "votes"),
    [(("[[A>>B]]", "[[A<B]]", "[[A=B]]"), None), (("up", "down", "level"), "up,down,level"), ((-1, 1, 0), [-1, 1, 0])],
)
def test_and_in_spellings_of_one_s_own(spelt, votes):
    table = pd.DataFrame({"model_a": "p", "model_b": "q", "winner": np.repeat(spelt, [20, 6, 4]), "lang": "en"})
    other = table.assign(lang="de", winner=spelt[1])
    found = fairtrial.arena(pd.concat([table, other]), votes=votes, where={"lang": "en"}).pair("p", "q")
    assert (found.wins, found.losses, found.ties) == (20, 6, 4)


@pytest.mark.parametrize("words", [{}, {"pass": "Yes", "fail": "no"}, {"pass": "correct", "fail": "incorrect"}])
def test_labels_in_words(reading, compare, write, words):
    table, flags = pd.read_csv(reading / "labels-in-words.csv"), ("--value", "judge", "--human", "human")
    numbers = table.assign(**{name: table[name].map({"pass": 1, "fail": 0}) for name in ("judge", "human")})
    spelt, plain = (
        compare(write(name, one), *flags) for name, one in (("a.csv", table.replace(words)), ("b.csv", numbers))
    )
    assert metric(spelt)["systems"] == metric(plain)["systems"]


def test_one_name_in_two_unicode_forms_is_one_system(reading, compare):
    assert len(systems(compare(reading / "two-unicode-forms.csv"))) == 2
    table = grid(dataset=["Zürich", *"bcdefg"], model=["naïve", "b"]).assign(acc=lambda rows: 0.5 + noise(rows))
    mixed = table.map(lambda cell: unicodedata.normalize("NFD", cell) if isinstance(cell, str) else cell)
    mixed = pd.concat([mixed[:1], table[1:5], mixed[5:]])
    assert fairtrial.rank(mixed).metrics == fairtrial.rank(table).metrics


def test_a_point_may_mark_thousands(reading, refused, command, write, compare):
    arguments = ("arena", reading / "thousands-points.csv", "--covariate", "length")
    assert "--decimal" in refused(*arguments)
    assert command(*arguments, "--decimal", ",").status == command(*arguments[:2]).status == 0
    file = write("t.csv", ["id;old;new", "a;1.204;998", "b;870;1.011", "c;12.500;9.340"])
    assert "--decimal" in refused("compare", file)
    assert scores(compare(file, "--decimal", ","))["old"] == pytest.approx((1204 + 870 + 12500) / 3)


def test_files_in_different_encodings(reading, refused, compare, write):
    old, new, reference = (reading / "encodings" / f"{name}.txt" for name in ("old", "new", "ref"))
    assert "--encoding" in refused("compare", old, new, "--ref", reference, "--metric", "wer")
    result = compare(old, new, "--ref", reference, "--metric", "wer", "--encoding", "iso-8859-2")
    assert scores(result)["old"] == pytest.approx(0.056, abs=5e-4)

    lines = "\n".join(["жизнь идёт", "тихий вечер"])
    files = write("a.txt", lines.encode("cp1251")), "--ref", write("ref.txt", lines)
    assert "--encoding" in refused("compare", *files)
    assert scores(compare(*files, "--encoding", "cp1251")) == {"a": 1}


@pytest.mark.parametrize("form", ["lists", "items", "fields", "records"])
def test_nested_json(write, compare, form):
    each = {"old": [0.1, 0.5, 0.3, 0.4, 0.2, 0.6], "new": [0.3, 0.6, 0.5, 0.5, 0.25, 0.9]}
    nested = {
        "lists": each,
        "items": {name: {f"q{at}": one for at, one in enumerate(own)} for name, own in each.items()},
        "fields": {
            name: {f"q{at}": {"f1": one, "ok": "x"} for at, one in enumerate(own)} for name, own in each.items()
        },
        "records": {
            name: [{"qid": at, "f1": one} for at, one in enumerate(own)][:: 1 if name == "old" else -1]
            for name, own in each.items()
        },
    }[form]
    result = compare(write("t.json", json.dumps(nested, indent=1)), "--test", "t")
    assert pair(result)["p"] == pytest.approx(stats.ttest_rel(*each.values()).pvalue)


def test_nested_json_that_may_be_either_way_round_is_a_question(write, asked):
    nested = {f"q{at}": {"old": at / 20, "new": at / 18 + 0.01} for at in range(10)}
    assert set(systems(asked("compare", write("t.json", json.dumps(nested)))["--system 'inner key'"])) == {"old", "new"}


def test_the_costs_of_coding_agents(data, compare):
    file = data / "evals/swe-bench-costs/info_for_leaderboard.json"
    solved = {
        name: np.mean([one["resolved"] for one in own.values()]) for name, own in json.loads(file.read_text()).items()
    }
    assert scores(compare(file)) == pytest.approx(solved)


def test_variants_of_a_system_are_not_pooled(write, asked):
    table = grid(dataset=list("stuvwxyz"), trial=range(3), k=[1, 5, None]).assign(
        model=lambda rows: np.where(rows.k.isna(), "tree", "knn")
    )
    table["auc"] = 0.7 + noise(table) + table.k.fillna(3) / 50
    answers = asked("rank", write("t.csv", table), "--system", "model", "--value", "auc")
    assert list(systems(answers["--system k"])) == ["knn k=5", "tree", "knn k=1"]


@pytest.mark.parametrize("higher", [True, False])
def test_a_failure_ranks_last_or_takes_its_data_set_with_it(higher):
    table = pd.DataFrame({"dataset": list("stuvwxyz"), "a": 0.9, "b": 0.8, "c": 0.7}).assign(a=[0.9] * 6 + [None] * 2)
    table[list("abc")] = (table[list("abc")] + np.arange(8)[:, None] / 100) * (1 if higher else -1) + 1
    last, dropped = (
        fairtrial.rank(table, lower_is_better=not higher, **{flag: True}) for flag in ("failed_last", "drop_incomplete")
    )
    assert ([last.system(name).rank for name in "abc"], last.metrics[0].test) == ([1.5, 1.75, 2.75], "sign")
    assert [dropped.system(name).rank for name in "abc"] == [1, 2, 3]


def test_rows_are_chosen_by_their_values_however_spelt(write, compare, refused):
    table = grid(model=["a", "b", "c"], lr=[0.001, 0.01], lang=["de", "en", "fr"], seed=range(3))
    table["acc"] = noise(table)
    file, flags = write("t.csv", table), ("--value", "acc", "--where", "LR=1e-3", "--ignore", "c")
    kept = table.query("lr == 0.001 and model != 'c'")
    assert scores(compare(file, *flags, "--where", "lang=DE")) == pytest.approx(
        dict(kept[kept.lang == "de"].groupby("model").acc.mean())
    )
    two = [
        compare(file, *flags, *more, "--by", "lang")
        for more in (("--where", "lang!=fr"), ("--where", "lang=de", "--where", "lang=en"))
    ]
    assert two[0]["by"] == two[1]["by"]
    assert 'differ in "lang"' in refused("compare", file, *flags, "--where", "lang!=fr")
    assert 'has "es" in "lang"' in refused("compare", file, *flags, "--where", "lang=es")
    assert 'no column or system "d"' in refused("compare", file, *flags, "--ignore", "d")


@pytest.mark.parametrize(
    "columns", [("AUPRC", "F1-score"), ("dice", "hd95"), ("train_acc", "val_acc"), ("gsm8k_acc", "judge_latency")]
)
def test_columns_that_are_named_for_metrics_are_no_systems(write, asked, columns):
    table = grid(backbone=["p", "q"], seed=range(4))
    table = table.assign(**{name: 0.5 + at / 10 + noise(table) for at, name in enumerate(columns)})
    assert set(systems(next(iter(asked("compare", write("t.csv", table)).values())))) == {"p", "q"}


def test_each_system_may_have_a_column_for_each_metric():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((20, 4)), columns=["old_acc", "old_val_loss", "new_acc", "new_val_loss"])
    result = fairtrial.compare(table, test="t")
    assert result.pair("old", "new", metric="val_loss").p == pytest.approx(
        stats.ttest_rel(table.old_val_loss, table.new_val_loss).pvalue
    )


def test_the_answer_says_how_each_column_was_read(write, command):
    table = grid(model=["a", "b"], case=range(8), trial=range(2)).assign(dice=lambda rows: 0.5 + noise(rows), gpu="x")
    file = write("t.csv", table)
    outcome = command("compare", file, "--value", "dice")
    assert 'Columns: system "model"; item "case"; attempts "trial"; value "dice"; not used "gpu".' in outcome.words
    assert "undecided on dice" in outcome.words
    result = command("compare", file, "--value", "dice", "--json").json
    assert (metric(result)["name"], [one["source"] for one in result["roles"]]) == (
        "mean",
        ["found"] * 3 + ["given", "found"],
    )
