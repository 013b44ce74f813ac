import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairtrial import FairtrialError
from fairtrial.core.plan import Layout
from fairtrial.splits.splitter import splitter_for
from fairtrial.splits.stratified import deal_folds


def splits_of(plan, rows, seed=0, **layout):
    return splitter_for(plan)(
        Layout(np.arange(rows), class_names=("a", "b", "c") * ("classes" in layout), **layout), seed, "t"
    ).splits


@given(st.lists(st.integers(7, 40), min_size=3, max_size=3), st.integers(2, 7), st.integers(0, 99))
def test_folds_test_each_row_once_and_keep_classes_in_proportion(counts, folds, seed):
    classes = np.repeat(range(3), counts)
    splits = splits_of(folds, len(classes), seed, classes=classes)
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(len(classes)))
    held = np.array([np.bincount(classes[split.test], minlength=3) for split in splits])
    assert np.ptp(held, axis=0).max() <= 1
    assert np.ptp(held.sum(axis=1)) <= 1


@given(
    st.lists(st.integers(1, 30), min_size=6, max_size=30),
    st.sampled_from(["3x4", "loo", "subsample:4:0.3"]),
    st.integers(0, 99),
)
def test_groups_stay_whole_and_no_part_is_empty(sizes, plan, seed):
    groups = np.repeat(range(len(sizes)), sizes)
    for split in splits_of(plan, len(groups), seed, groups=groups, classes=groups % 3):
        assert len(split.train)
        assert len(split.test)
        assert len(split.train) + len(split.test) == len(groups)
        assert not set(groups[split.train]) & set(groups[split.test])


def test_grouped_stratified_repeats_are_different_partitions_of_like_folds():
    groups = np.repeat(range(60), np.arange(60) + 1)
    classes = (groups % 4 == 0).astype(int) + 2 * (groups % 4 == 1)
    splits = splits_of("5x5", len(groups), groups=groups, classes=classes)
    assert len({split.test.tobytes() for split in splits}) == 25
    assert all(abs(len(split.test) / len(groups) - 0.2) < 0.05 for split in splits)
    assert all(abs((classes[split.test] == 1).mean() - (classes == 1).mean()) < 0.1 for split in splits)


def test_a_partition_that_cannot_differ_is_not_repeated():
    planned = splitter_for("5x5")(Layout(np.arange(50), groups=np.arange(50) % 5), 0, "t")
    assert len(planned.splits) == 5
    assert [notice.code for notice in planned.notices] == ["fewer-splits"]


def large(rows=20_000, *, rarer=None, group_size=None, in_time=False):
    each = np.arange(rows)
    classes, names = (None, ()) if rarer is None else ((each < rarer).astype(int), ("a", "b"))
    return Layout(each, classes, names, group_size and each // group_size, each if in_time else None)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("layout", "asked", "plan"),
    [
        (large(), None, "2x5"),
        (large(19_999), None, "5x5"),
        (large(rarer=1000), None, "2x5"),
        (large(rarer=999), None, "5x5"),
        (dataclasses.replace(large(), form="labels", rarest_labels=large(rarer=999).classes), None, "5x5"),
        (large(39_998, group_size=2), None, "5x5"),
        (large(40_000, group_size=2, rarer=2000), None, "2x5"),
        (large(40_000, group_size=2, rarer=1998), None, "5x5"),
        (large(in_time=True), None, "6"),
        (large(), "5x5", "5x5"),
        (large(), "2x5", "2x5"),
    ],
)
def test_the_default_has_fewer_repeats_where_every_class_is_large_and_says_so(layout, asked, plan):
    schedule = splitter_for(asked)(layout, 0, "t")
    assert str(schedule.plan) == plan
    assert [notice.code for notice in schedule.notices] == (["fewer-repeats"] if (asked, plan) == (None, "2x5") else [])


def test_more_repeats_go_on_from_the_splits_of_fewer_so_that_stored_fits_serve():
    fewer, more = ([split.test.tolist() for split in splits_of(plan, 50)] for plan in ("2x5", "5x5"))
    assert fewer == more[:10]


@given(st.lists(st.sampled_from([1, 1, 1, 2, 3, 40]), min_size=7, max_size=90), st.integers(2, 7), st.integers(0, 99))
def test_groups_without_classes_are_dealt_as_those_of_one_class(sizes, folds, seed):
    groups = np.repeat(range(len(sizes)), sizes)
    rows = np.arange(len(groups))
    quick, plain = (
        deal_folds(Layout(rows, classes, groups=groups), rows, folds, np.random.default_rng(seed))
        for classes in (None, np.zeros_like(rows))
    )
    assert quick.tolist() == plain.tolist()


def test_a_holdout_has_its_share_of_each_class():
    classes = np.repeat(range(3), [100, 60, 40])
    (split,) = splits_of("holdout:0.25", 200, classes=classes)
    assert np.bincount(classes[split.test]).tolist() == [25, 15, 10]


@pytest.mark.parametrize(
    ("plan", "count"), [(None, 6), ("5x5", 5), ("holdout:0.2", 1), ("subsample:100:0.1", 8), ("loo", 72)]
)
def test_a_plan_in_time_makes_one_pass_and_trains_on_all_of_the_past(plan, count):
    times = np.random.default_rng(0).permutation(180) // 2
    splits = splits_of(plan, 180, times=times)
    tested = np.concatenate([split.test for split in splits])
    assert (len(splits), len(set(tested))) == (count, len(tested))
    for split in splits:
        assert set(split.train) == set(np.flatnonzero(times < times[split.test].min()))


@pytest.mark.parametrize("plan", ["1", "0x5", "holdout:1.5", "subsample:0:0.1", "five"])
def test_a_plan_that_makes_no_sense_is_refused(plan):
    with pytest.raises(FairtrialError, match=plan):
        splits_of(plan, 100)
