import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairtrial import FairtrialError
from fairtrial.core.plan import Layout
from fairtrial.splits.splitter import splitter_for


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
