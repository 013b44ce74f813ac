"""A paper's table has a row for each model, and the shape of a table of items."""

import itertools
import uuid

import numpy as np
import pandas as pd
import pytest

import fairtrial

MODELS = ["GPT-4o", "Llama-3-8B", "Qwen2.5-7B", "Mistral-7B", "Gemma-2", "Phi-3", "Ours"]
UNKNOWN = ["oak", "elm", "ash", "fir", "yew", "box", "bay"]
LANGUAGES = ["de", "fr", "es", "it", "ja", "zh", "ru"]


def table(header, rows, columns):
    scores = np.random.default_rng(0).normal(60 + 2 * np.arange(len(columns)), 2, (len(rows), len(columns)))
    return pd.DataFrame(scores.round(1), columns=columns).assign(**{header: rows})[[header, *columns]]


@pytest.mark.parametrize(
    ("header", "rows", "columns"),
    [
        ("Name", UNKNOWN, ["MMLU", "GSM8K", "ARC"]),
        ("who", UNKNOWN, ["MMLU (5-shot)", "tickets", "refunds"]),
        ("who", MODELS, ["tickets", "refunds", "routing"]),
        ("who", MODELS, ["Chat", "Chat Hard", "Safety", "Reasoning"]),
        ("repo_id", MODELS, ["MMLU", "GSM8K"]),
        ("name", [f"ckpt-{at}000" for at in range(15)], ["MMLU", "GSM8K", "tickets"]),
        ("who", UNKNOWN, ["tickets", "refunds"]),
        ("id", MODELS, ["tickets", "refunds"]),
        ("Variant", UNKNOWN, ["tickets", "refunds"]),
        ("Unnamed: 0", UNKNOWN, ["tickets", "refunds", "routing"]),
        (
            "Name",
            [f"{one}-{other}" for one in ["alder", *UNKNOWN] for other in UNKNOWN],
            ["tickets", "refunds", "routing"],
        ),
        ("Name", [f"{one}-{size}00m" for one in UNKNOWN for size in range(1, 13, 2)], ["tickets", "refunds"]),
        ("Name", [f"steps_{at}000" for at in range(1, 6)], ["tickets", "refunds"]),
        ("Name", [f"run_{at * 7919**2:08x}" for at in range(1, 40)], ["tickets", "refunds"]),
        ("name", [f"{one}/{other}" for one in UNKNOWN for other in UNKNOWN], ["Chat", "Chat Hard", "Safety"]),
        (
            "name",
            [f"lr{lr}_bs{size}_wd0" for lr in range(6) for size in range(6)],
            ["tickets", "refunds", "knowledge_base"],
        ),
        ("Codename", [f"{one}{other}.pt" for one in UNKNOWN for other in UNKNOWN], ["current_events", "main_idea"]),
        ("Name", [f"config_{at}" for at in range(40)], ["tickets", "refunds"]),
        ("Name", [f"cand_{at:02}" for at in range(12)], ["tickets", "refunds"]),
        ("Name", [f"{one}-{at}" for one in UNKNOWN[:3] for at in range(20)], ["MMLU", "refunds"]),
        ("Name", [str(uuid.uuid5(uuid.NAMESPACE_OID, str(at))) for at in range(40)], ["tickets", "refunds"]),
        ("Name", UNKNOWN, ["knowledge_base", "refunds"]),
        ("Name", UNKNOWN, ["tickets_acc", "refunds_acc"]),
        ("submission_id", UNKNOWN, ["tickets", "refunds"]),
        ("Name", MODELS, ["Base", "New"]),
        ("Name", UNKNOWN, ["Base", "New", "HM"]),
        ("Name", [f"2024-01-0{day}" for day in range(1, 8)], ["tickets", "refunds"]),
        ("model_path", UNKNOWN, ["tickets", "refunds"]),
        ("run_id", UNKNOWN, ["tickets", "refunds"]),
        ("Team", UNKNOWN, ["testA", "testB"]),
        ("Name", UNKNOWN, ["P", "A", "C"]),
        ("prompt", UNKNOWN, ["tickets", "refunds"]),
        ("prompt", UNKNOWN, ["MMLU", "GSM8K"]),
    ],
)
def test_rows_that_may_be_systems_are_asked_about_and_both_answers_work(header, rows, columns):
    given = table(header, rows, columns)
    with pytest.raises(fairtrial.InputError, match="holds systems or test items"):
        fairtrial.compare(given)
    assert {one.name for one in fairtrial.compare(given, id=header).metrics[0].systems} == set(columns)
    suite = fairtrial.compare(given, system=header, average="benchmark", n=1000)
    assert suite.system(rows[0]).score == pytest.approx(given[columns].iloc[0].mean())


@pytest.mark.parametrize(
    ("header", "rows", "columns"),
    [
        ("language", LANGUAGES, ["oak", "elm"]),
        ("name", LANGUAGES, ["old", "new"]),
        ("name", LANGUAGES, ["XLM-R", "mBERT"]),
        ("name", [f"scan_{at}.png" for at in range(9)], ["oak", "elm"]),
        ("name", ["MMLU", "GSM8K", "ARC", "PIQA", "BoolQ", "tickets"], ["oak", "elm"]),
        ("name", [f"chat_{at}" for at in range(40)], ["prod", "candidate"]),
        ("name", [f"video_{at}" for at in range(40)], ["oak", "elm"]),
        ("name", [f"Is {one} taller than {other} is?" for one in UNKNOWN for other in UNKNOWN], ["oak", "elm"]),
        ("name", [f"{one}_{other}.png" for one in ["alder", *UNKNOWN] for other in UNKNOWN], ["oak", "elm"]),
        (
            "name",
            [one + other for one in ["alder", *UNKNOWN] for other in UNKNOWN],
            ["MLP", "ResNet", "oak", "elm", "ash"],
        ),
        ("keyword", list(map("".join, itertools.product(UNKNOWN, repeat=3))), ["oak", "elm"]),
        ("name", [f"q_{at:02}" for at in range(12)], ["oak", "elm"]),
        ("name", [f"HumanEval/{at}" for at in range(164)], ["oak", "elm"]),
        ("name", UNKNOWN, ["score_a", "score_b"]),
        ("id", [f"chat_{at}" for at in range(40)], ["oak", "elm"]),
        ("video_id", UNKNOWN, ["fast", "careful"]),
        ("file_name", UNKNOWN, ["fast", "careful"]),
        ("id", UNKNOWN, ["oak", "elm"]),
        ("language", LANGUAGES, ["imagenet", "scratch"]),
        ("keyword", UNKNOWN, ["baseline", "reranked"]),
        ("question", UNKNOWN, ["base", "code", "math"]),
    ],
)
def test_a_table_of_items_is_not_asked_about(header, rows, columns):
    assert fairtrial.compare(table(header, rows, columns)).to_dict()["n"] == len(rows)


@pytest.mark.parametrize("rows", [MODELS, UNKNOWN])
def test_marks_with_a_column_for_each_item_are_asked_about(rows):
    marks = pd.DataFrame(np.random.default_rng(0).integers(2, size=(7, 30))).add_prefix("q")
    with pytest.raises(fairtrial.InputError, match="give the table with a row for each item"):
        fairtrial.compare(marks.assign(name=rows))
    assert len(fairtrial.compare(marks.set_axis(rows).T).metrics[0].systems) == 7


@pytest.mark.parametrize(("key", "text"), [("id", "answer"), ("query_id", "name"), ("patient", "name")])
def test_a_text_beside_the_id_of_an_item_is_not_asked_about(key, text):
    assert fairtrial.compare(table(text, UNKNOWN, ["dense", "hybrid"]).assign(**{key: LANGUAGES})).to_dict()["n"] == 7


@pytest.mark.parametrize("numbers", [range(995, 1002), range(1, 20)])
def test_codes_that_begin_like_a_metric_are_items(numbers):
    given = table("accession", [f"ACC{at}" for at in numbers], ["old", "new"])
    assert fairtrial.compare(given).system("new").score == pytest.approx(given["new"].mean())


def test_rank_goes_by_the_names_too():
    with pytest.raises(fairtrial.InputError, match="They may be the data sets"):
        fairtrial.rank(table("Name", MODELS, ["MMLU", "GSM8K", "ARC"]))
