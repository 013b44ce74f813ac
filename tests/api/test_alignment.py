"""Values beside a frame meet its rows by index, and further tables meet its columns by name."""

import numpy as np
import pandas as pd
import pytest

import fairtrial
from tests.reading import scores, warned

QUICK = {"learners": "baseline,naive-bayes", "jobs": 1, "metrics": "accuracy"}


@pytest.fixture
def patients(visits):
    order = np.random.default_rng(1).permutation(len(visits))
    return visits.assign(ward=np.arange(120) // 6, day=order, share=order % 5 + 1.0).set_axis(
        [f"p{at}" for at in order]
    )


def features(patients):
    return patients[["marker", "age"]]


def shuffled(values):
    return values.sample(frac=1, random_state=2)


@pytest.mark.slow
def test_y_is_aligned_by_its_index(patients):
    plain = fairtrial.run(features(patients), patients.relapse, plan=3, **QUICK)
    for y in (shuffled(patients.relapse), shuffled(patients[["relapse"]])):
        result = fairtrial.run(features(patients), y, plan=3, **QUICK)
        assert scores(result) == scores(plain)
        assert "paired-by-position" not in warned(result)
    assert max(scores(plain).values()) > 0.7


@pytest.mark.slow
@pytest.mark.parametrize(("role", "column"), [("group", "ward"), ("weight", "share"), ("time", "day")])
def test_groups_weights_and_times_are_aligned_too(patients, role, column):
    plain, other = (
        fairtrial.run(
            features(patients), patients.relapse, **{role: values}, plan=None if role == "time" else 3, **QUICK
        ).to_dict()
        for values in (patients[column], shuffled(patients[column]))
    )
    assert other["data"]["digest"] == plain["data"]["digest"]


def test_a_shuffled_column_of_the_frame_is_still_that_column(patients):
    result = fairtrial.run(patients[["marker", "relapse"]], shuffled(patients.relapse), plan=3, **QUICK)
    assert result.to_dict()["data"]["features"] == ["marker"]


@pytest.mark.slow
@pytest.mark.parametrize("counted", ["X", "y"])
def test_beside_a_default_index_they_are_paired_by_position_with_a_warning(patients, counted):
    given = {"X": features(patients), "y": patients.relapse}
    plain = fairtrial.run(*given.values(), plan=3, **QUICK)
    given[counted] = given[counted].reset_index(drop=True)
    result = fairtrial.run(*given.values(), plan=3, **QUICK)
    assert scores(result) == scores(plain)
    assert "by position" in warned(result)["paired-by-position"]


def test_an_array_has_no_index_to_warn_of(patients):
    assert "paired-by-position" not in warned(
        fairtrial.run(features(patients).to_numpy(), patients.relapse, plan=3, **QUICK)
    )


def test_indexes_that_disagree_are_refused(patients):
    with pytest.raises(ValueError, match='has "p7", and that of y does not'):
        fairtrial.run(features(patients), patients.relapse.rename({"p7": "p700"}), **QUICK)
    by_ward = patients.set_index(patients.ward + 1)
    with pytest.raises(ValueError, match="repeats"):
        fairtrial.run(features(by_ward), shuffled(by_ward.relapse), **QUICK)


def test_test_data_is_matched_by_index_and_by_column_name(patients):
    train, test = patients[:80], patients[80:]
    plain, other = (
        fairtrial.run(features(train), train.relapse, test_data=pair, **QUICK)
        for pair in ((features(test), test.relapse), (test[["age", "marker"]], shuffled(test.relapse)))
    )
    assert scores(other) == scores(plain)


def test_a_level_of_the_index_can_be_named(patients):
    frame = patients[["marker", "relapse", "ward"]].set_index("ward")
    assert fairtrial.run(frame, "relapse", group="ward", plan=3, **QUICK).to_dict()["groups"] == 20


def test_a_second_column_of_reruns_beside_the_named_one_is_averaged_within_it():
    rng = np.random.default_rng(0)
    index = pd.MultiIndex.from_product([range(3), range(2), range(40)], names=["template", "seed", "id"])
    table = pd.DataFrame(rng.random((240, 2)), index, ["a", "b"]).reset_index()
    assert fairtrial.compare(table, run="template").to_dict()["data"]["runs"] == {"a": 3, "b": 3}


def test_samples_under_id_meet_items_under_another_name(write):
    scores = np.random.default_rng(0).random(24)
    a = write("a.csv", pd.DataFrame({"id": np.repeat(range(12), 2), "score": scores}))
    b = write("b.csv", pd.DataFrame({"qid": range(12), "score": scores.reshape(12, 2).mean(axis=1) - 0.1})[::-1])
    pair = fairtrial.compare([a, b], samples=True).pair("a", "b")
    assert (pair.diff, pair.wins) == (pytest.approx(0.1), 12)


def test_true_and_1_are_two_ids():
    table = pd.DataFrame({"id": pd.Series([True, 1, 2, 3], dtype=object), "a": [1, 0, 1, 1], "b": [0, 0, 1, 0]})
    assert fairtrial.compare(table, id="id").to_dict()["n"] == 4


def test_groups_may_be_an_array_where_ids_repeat():
    index = pd.MultiIndex.from_product([range(2), range(24)], names=["seed", "id"])
    table = pd.DataFrame(np.random.default_rng(0).random((48, 2)), index, ["a", "b"]).reset_index()
    assert fairtrial.compare(table, group=table.id // 2).to_dict()["groups"] == 12


def test_a_growing_run_with_no_judged_topic_is_told_so():
    runs = {"a": {"q1": {"d": 1.0}}, "b": {"q9": {"d": 1.0}}}
    with pytest.raises(fairtrial.InputError, match="none of the items"):
        fairtrial.compare(runs, reference={"q1": {"d": 1}}, sequential=True)
