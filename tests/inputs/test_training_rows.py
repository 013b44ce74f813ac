"""Scores on training rows never decide a verdict unasked, however a table marks them."""

import numpy as np
import pandas as pd
import pytest

import fairtrial
from tests.inputs.test_reading_cases import grid, noise


def overfitted(column, trained, *held_out):
    """Each item lies in one part. overfit leads on the whole, and trails wherever it was not trained."""
    table = grid(id=range(120), model=["overfit", "sound"])
    table[column] = np.array([trained, *held_out], dtype=object)[table.id % (1 + len(held_out))]
    lead = np.where(table[column] == trained, 0.25, -0.05) * (table.model == "overfit")
    return table.assign(acc=0.7 + lead + noise(table) / 10)


@pytest.mark.parametrize(
    ("column", "parts"),
    [
        ("split", ["train", "test_ood"]),
        ("cohort", ["Training", "external"]),
        ("k7", ["train", "test_id", "external"]),
        ("is_train", [True, False]),
        ("in_test_set", [0, 1]),
    ],
)
def test_it_asks_and_its_first_advice_leaves_the_training_rows_out(column, parts):
    table = overfitted(column, *parts)
    with pytest.raises(fairtrial.InputError, match="training rows") as asked:
        fairtrial.compare(table)
    ((flag, value),) = asked.value.readings[0].flags
    assert fairtrial.compare(table, **{flag: value}).best == ("sound",)


@pytest.mark.parametrize(("column", "labels"), [("domain", ["train", "hotel", "taxi"]), ("is_valid", [True, False])])
def test_other_columns_are_no_parts(column, labels):
    table = grid(id=range(60), model=["a", "b"])
    table = table.assign(acc=0.7 + 0.1 * (table.model == "a") + noise(table))
    table[column] = np.array(labels, dtype=object)[table.id % len(labels)]
    assert fairtrial.compare(table).best == ("a",)


@pytest.mark.parametrize("pattern", ["{}_{}_acc", "{}_{}"])
def test_the_held_out_columns_of_a_wide_table_decide_a_claim(pattern):
    rng = np.random.default_rng(0)
    levels = {("rf", "train"): 0.97, ("rf", "test"): 0.75, ("lr", "train"): 0.82, ("lr", "test"): 0.8}
    table = pd.DataFrame({pattern.format(*key): rng.normal(level, 0.01, 12) for key, level in levels.items()})
    result = fairtrial.compare(table, claim="rf > lr")
    assert (result.best, result.claims[0].established) == (("lr",), False)


def test_training_and_test_scores_are_no_two_systems():
    table = pd.DataFrame(np.random.default_rng(0).uniform(0.8, 1, (10, 2)), columns=["test_score", "train_score"])
    with pytest.raises(fairtrial.InputError, match="not all one quantity"):
        fairtrial.compare(table)
    assert len(fairtrial.compare(table.set_axis(["plain", "self_training"], axis=1)).metrics[0].systems) == 2


@pytest.mark.parametrize("judge", [fairtrial.compare, fairtrial.rank])
def test_training_rows_as_a_level_decide_nothing_about_the_whole(judge):
    table = grid(dataset=list("qrstuvwxyz"), model=["overfit", "sound"], part=["Train", "Test"])
    lead = np.where(table.part == "Train", 0.25, -0.05) * (table.model == "overfit")
    table = table.assign(acc=0.7 + lead + noise(table) / 10)
    options = {"by": "part", "claim": "overfit > sound"} | ({"id": "dataset"} if judge is fairtrial.compare else {})
    result = judge(table, **options)
    assert (result.pair("overfit", "sound").verdict, result.claims[0].withheld) == ("undecided", ("training-rows",))
    best = {part["name"]: part["metrics"][0]["best"] for part in result.to_dict()["by"]}
    assert best == {"Train": ["overfit"], "Test": ["sound"]}
    assert judge(table, accept="training-rows", **options).claims[0].established
