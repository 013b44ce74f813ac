import itertools
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fairtrial
from fairtrial.stats.betting import Stream


def marks(n=600, gap=0.12, seed=0):
    rng = np.random.default_rng(seed)
    old, new = (rng.random((2, n)) < [[0.6], [0.6 + gap]]).astype(int).tolist()
    return {"old": old, "new": new}


def so_far(systems, **options):
    return fairtrial.compare(systems, sequential=True, **options)


def first(systems, n):
    return {name: scores[:n] for name, scores in systems.items()}


def codes(result):
    return {notice.code for notice in result.warnings}


@pytest.mark.parametrize(
    ("values", "chances"), [((1, -1), (0.5, 0.5)), ((0.25, -1), (0.8, 0.2)), ((1, -0.25), (0.2, 0.8))]
)
def test_over_all_sequences_the_e_value_averages_one_and_seldom_ever_grows(values, chances):
    mean = ever = 0
    for picks in itertools.product((0, 1), repeat=10):
        chance = math.prod(chances[pick] for pick in picks)
        course = np.exp(Stream(np.take(values, picks).astype(float), -1, 1).course(0, 1))
        mean, ever = mean + chance * course[-1], ever + chance * (course.max() >= 2)
    assert mean == pytest.approx(1)
    assert 0 < ever <= 1 / 2


@given(st.lists(st.sampled_from([1, 2.5, 4, 5]), min_size=1, max_size=60), st.floats(1.1, 4.9))
def test_the_interval_holds_the_values_that_the_course_has_not_ruled_out(values, value):
    stream = Stream(np.array(values, dtype=float), 1, 5)
    by_course = [min(1, math.exp(-stream.course(value, side)[-1])) for side in (1, -1)]
    assert list(stream.tails(value)) == pytest.approx(by_course)
    low, high = stream.interval(0.1)
    assert 1 <= low <= stream.mean <= high <= 5
    assert (low < value < high) == (stream.tails(value).two_sided > 0.1)


def test_it_says_when_it_was_decided_and_before_that_to_go_on():
    systems = marks()
    result = so_far(systems)
    after = result.to_dict()["sequential"]["after"]
    assert f"decided after {after} items" in str(result)
    verdicts = [so_far(first(systems, n)).pair("new", "old").verdict for n in range(1, after + 1)]
    assert verdicts == ["undecided"] * (after - 1) + ["better"]
    early = so_far(first(systems, after - 1))
    assert "go on" in str(early)
    assert early.to_dict()["sequential"] == {"decided": False, "after": None}


@pytest.mark.parametrize("form", ["lists", "series", "lines", "ids", "wide", "long", "outputs", "outputs with ids"])
def test_only_the_items_that_all_systems_have_count(form, write):
    systems, options = marks(), {}
    systems["new"] = systems["new"][:200]
    ids = [f"q{at}" for at in np.random.default_rng(0).permutation(600)]
    keyed = {name: dict(zip(ids, scores, strict=False)) for name, scores in systems.items()}
    given = systems
    if form == "series":
        given = {name: pd.Series(scores) for name, scores in systems.items()}
    elif form == "lines":
        given = {name: write(f"{name}.txt", scores) for name, scores in systems.items()}
    elif form == "ids":
        given = keyed
    elif form == "wide":
        given = write("wide.csv", pd.DataFrame(keyed).rename_axis("id").reset_index())
    elif form == "long":
        rows = [(name, key, score) for name, own in keyed.items() for key, score in own.items()]
        given, options = pd.DataFrame(rows, columns=["system", "id", "score"]), {"system": "system"}
    elif form == "outputs":
        given = {name: ["yes" if mark else "no" for mark in scores] for name, scores in systems.items()}
        options = {"reference": ["yes"] * 600}
    elif form == "outputs with ids":
        given = {name: {key: "yes" if mark else "no" for key, mark in own.items()} for name, own in keyed.items()}
        options = {"reference": dict.fromkeys(sorted(ids), "yes")}
    result, plain = so_far(given, **options), so_far(first(systems, 200))
    assert (result.to_dict()["n"], result.pair("new", "old")) == (200, plain.pair("new", "old"))
    assert result.to_dict()["sequential"] == plain.to_dict()["sequential"]
    assert "dropped-items" not in codes(result)


def test_absent_items_are_named_and_only_empty_ones_can_count_as_zero():
    systems = {name: dict(enumerate(scores)) for name, scores in marks(200).items()}
    had = {key: score for key, score in systems["new"].items() if key % 10 != 3 and key < 150}
    absent, empty = systems | {"new": had}, systems | {"new": dict.fromkeys(range(150)) | had}
    assert "dropped-items" in codes(so_far(absent)) & codes(so_far(empty))
    assert so_far(absent, missing="zero").system("new").score == pytest.approx(sum(had.values()) / 135)
    assert so_far(empty, missing="zero").system("new").score == pytest.approx(sum(had.values()) / 150)
    with pytest.raises(fairtrial.InputError, match="has no value"):
        so_far(empty, missing="refuse")


def test_outputs_of_unequal_length_without_ids_come_with_a_warning():
    gold = ["yes", "no"] * 100
    assert "paired-by-position" in codes(so_far({"a": gold, "b": gold[1:]}, reference=gold))


@pytest.mark.parametrize(
    ("name", "header", "row", "torn"),
    [("a.jsonl", "", '{{"id": {}, "score": 1}}\n', '{"id": 30, "sc'), ("a.csv", "id,score\n", "{},1\n", "30")],
)
def test_a_line_that_is_still_being_written_waits(write, name, header, row, torn):
    file = write(name, header + "".join(map(row.format, range(30))) + torn)
    assert so_far({"a": file}).to_dict()["n"] == 30


def test_an_item_whose_samples_are_still_coming_waits():
    samples = {item: [1, 0, 1] for item in range(20)}
    assert so_far({"a": samples, "b": samples | {19: [1]}}, metrics="pass@3").to_dict()["n"] == 19


def test_an_order_is_noticed_before_the_second_subject_is_reached(data):
    table = pd.DataFrame(marks()).assign(subject=np.repeat(["law", "maths", "art"], 200))
    assert "order-not-random" in codes(so_far(table.assign(new=table.new[:150])))
    assert "order-not-random" in codes(so_far(pd.read_csv(data / "outputs/swe-bench/resolved.csv").iloc[:, [0, 1, 13]]))


def test_groups_of_unequal_size_keep_a_verdict_that_holds_for_items_too():
    result = so_far(marks(), group=np.maximum(np.arange(600), 200))
    assert (result.pair("new", "old").verdict, codes(result)) == ("better", set())


@pytest.mark.parametrize(
    ("claim", "gap", "established", "decided"),
    [
        ("new > old", 0.1, True, True),
        ("new > old", -0.2, False, True),
        ("new >= old", 0, True, True),
        ("new >= old", -0.2, False, True),
        ("new >= old", -0.06, False, False),
        ("new ~ old", 0, True, True),
        ("new ~ old", 0.2, False, True),
        ("new > 0.5", 0, True, True),
        ("new > 0.6", 0, False, False),
    ],
)
def test_claims_are_established_ruled_out_or_open(claim, gap, established, decided):
    result = so_far(marks(5000, gap), claim=claim, margin=0.06)
    assert (result.claims[0].established, result.to_dict()["sequential"]["decided"]) == (established, decided)
    assert ("ruled out" in " ".join(str(result).split())) == (decided and not established)


def test_a_group_counts_once():
    systems = marks(200)
    copies = {name: np.repeat(scores, 3) for name, scores in systems.items()}
    result = so_far(copies, group=np.repeat(np.arange(300), 3))
    assert result.pair("new", "old") == so_far(systems).pair("new", "old")
    assert "groups" in str(result)
    assert "order-not-random" in codes(so_far(copies, group=np.arange(600) % 50))


def test_bounds_and_direction_only_rescale():
    systems = marks()
    errors = {name: [10 - 9 * mark for mark in scores] for name, scores in systems.items()}
    pair, plain = (
        so_far(errors, bounds=(1, 10), lower_is_better=True).pair("new", "old"),
        so_far(systems).pair("new", "old"),
    )
    assert (pair.verdict, pair.p, pair.high) == ("better", pytest.approx(plain.p), pytest.approx(-9 * plain.low))


def test_a_sorted_file_is_noticed_by_its_column_or_by_its_scores():
    table = pd.DataFrame(marks()).assign(subject=np.repeat(["law", "maths", "art"], 200))
    assert '"subject"' in next(one.message for one in so_far(table).warnings if one.code == "order-not-random")
    assert "order-not-random" not in codes(so_far(table.sample(frac=1, random_state=0).reset_index(drop=True)))
    drifting = {name: marks(300, 0.3)[name] + marks(300, -0.3)[name] for name in ("old", "new")}
    assert "order-not-random" in codes(so_far(drifting))
    assert sum("order-not-random" in codes(so_far(marks(300, seed=seed))) for seed in range(40)) == 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((), 'line 4, column "new": new scores 7, outside --bounds 0,1'),
        (("--bounds", "0,5"), "outside --bounds 0,5"),
        (("--metric", "median"), "median is none"),
        (("--unpaired",), "cannot go with --unpaired"),
        (("--adjust", "romano-wolf"), "one look alone"),
        (("--bounds", "0,9", "--test", "t"), "does not suit"),
    ],
)
def test_what_a_sequential_test_cannot_take_is_refused(refused, write, flags, message):
    assert message in refused("compare", write("s.csv", "old,new\n0,1\n1,1\n0,7\n1,0\n"), "--sequential", *flags)


@pytest.mark.slow
def test_the_report_names_the_method(tmp_path):
    so_far(marks(), out=tmp_path)
    assert "Waudby-Smith and Ramdas, 2024" in (tmp_path / "report.html").read_text()
