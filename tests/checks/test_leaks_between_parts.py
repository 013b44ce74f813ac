"""Equal rows, shared groups and time order, between each two of training, dev, extra and test data."""

import itertools

import numpy as np
import pandas as pd
import pytest

import fairtrial

QUICK = {"target": "y", "learners": "knn:k=1", "metrics": "accuracy", "resamples": 50, "jobs": 1}


def noise(seed, rows=40, **more):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 4)).round(4), columns=list("abcd"))
    return frame.assign(y=rng.permutation(["p", "q"] * (rows // 2)), **more)


def said(result, code):
    return " ".join(notice.message for notice in result.warnings if notice.code == code)


@pytest.mark.parametrize(
    "question",
    ["run --learners baseline,knn:k=1", "curve --learners knn:k=1 --sizes 20,40", "sweep --learner knn --vary k=1,3"],
)
def test_a_dev_file_that_is_the_test_file(command, cases, question):
    folder = cases / "meaning" / "dev-is-test"
    parts = [folder / "train.csv", "--dev-data", folder / "dev.csv", "--test-data", folder / "test.csv"]
    found = command(*question.split(), *parts, "--target", "y", "--jobs", 1, "--resamples", 50, "--json").json
    (message,) = (warning["message"] for warning in found["warnings"] if warning["code"] == "test-overlap")
    assert "100 of the 100 test rows are also trained on" in message


def test_parts_that_share_nothing_get_no_warning():
    learners = {"more": {"use": "knn", "extra": noise(3)}}
    result = fairtrial.run(noise(0), dev_data=noise(1), test_data=noise(2), **QUICK | {"learners": learners})
    assert not result.warnings


def test_dev_rows_that_the_training_data_has():
    dev = pd.concat([noise(1), noise(0).head(7)])
    result = fairtrial.run(noise(0), dev_data=dev, test_data=noise(2), **QUICK)
    assert "7 of the 47 dev items are in the training data" in said(result, "test-overlap")


def test_extra_rows_that_the_dev_data_has():
    learners = {"more": {"use": "knn", "extra": noise(1).head(9)}}
    result = fairtrial.run(noise(0), dev_data=noise(1), test_data=noise(2), **QUICK | {"learners": learners})
    assert "9 extra rows of more copy a dev row" in said(result, "test-overlap")


def test_extra_rows_that_cross_validation_tests_on_are_kept_out():
    learners = {"more": {"use": "knn:k=1", "extra": noise(0)}}
    result = fairtrial.run(noise(0), plan=2, **QUICK | {"learners": learners})
    assert result.system("more").score < 0.8
    assert "kept out" in said(result, "test-overlap")


def test_extra_texts_that_are_test_texts_in_other_case():
    rng = np.random.default_rng(0)
    texts = [" ".join(f"word{number}" for number in rng.integers(90, size=9)) for _ in range(40)]
    table = pd.DataFrame({"text": texts, "y": ["p", "q"] * 20})
    learners = {"more": {"use": "knn:k=1", "extra": table.assign(text=table["text"].str.upper())}}
    result = fairtrial.run(table, plan=2, **QUICK | {"learners": learners})
    assert "40 of the 40 test items are in the extra data of more" in said(result, "test-overlap")


def test_extra_rows_that_are_the_test_rows_beside_a_table_of_repeats():
    learners = {"more": {"use": "knn:k=1", "extra": noise(2)}}
    result = fairtrial.run(pd.concat([noise(0)] * 3), test_data=noise(2), **QUICK | {"learners": learners})
    assert "40 of the 40 test items are in the extra data of more" in said(result, "test-overlap")


def test_among_few_possible_rows_only_more_than_chance_is_a_leak():
    rng = np.random.default_rng(0)
    possible = pd.DataFrame(itertools.product("uvwx", repeat=4), columns=list("abcd"))

    def drawn():
        return possible.sample(60, replace=True, random_state=rng).assign(y=["p", "q"] * 30)

    train, dev, test = drawn(), drawn(), drawn()
    assert not said(fairtrial.run(train, dev_data=dev, test_data=test, **QUICK), "test-overlap")
    assert "60 of the 60" in said(fairtrial.run(train, dev_data=test[::-1], test_data=test, **QUICK), "test-overlap")


@pytest.mark.parametrize(
    ("role", "starts", "code", "words"),
    [
        ("group", (0, 30, 100), "group-overlap", "10 training rows share a group with dev rows"),
        ("group", (0, 70, 100), "group-overlap", "10 dev rows share a group with test rows"),
        ("time", (0, 30, 100), "time-order", "10 training rows are not earlier than the dev rows"),
        ("time", (0, 70, 100), "time-order", "10 dev rows are not earlier than the test rows"),
    ],
)
def test_groups_and_times_that_dev_data_shares(role, starts, code, words):
    train, dev, test = (noise(start, place=start + np.arange(40)) for start in starts)
    result = fairtrial.run(train, dev_data=dev, test_data=test, **QUICK, **{role: "place"})
    assert words in said(result, code)


def test_groups_that_nobody_named_are_found_between_dev_and_test():
    def visits(seed, first):
        patients = first + np.arange(60) // 6
        return noise(seed, 60, patient=[f"p{n}" for n in patients]).assign(y=np.where(patients % 2, "p", "q"))

    apart = fairtrial.run(visits(0, 0), dev_data=visits(1, 10), test_data=visits(2, 20), **QUICK)
    shared = fairtrial.run(visits(0, 0), dev_data=visits(1, 20), test_data=visits(2, 20), **QUICK)
    assert [(notice.code, notice.kind) for notice in apart.warnings] == [("possible-groups", "remedy")]
    assert "60 test rows share a group" in said(shared, "possible-groups")
