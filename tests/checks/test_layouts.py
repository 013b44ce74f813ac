"""Groups, time and copies in the layouts that tables come in, and tables that only look as if they had some."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

import fairtrial

DAYS = pd.date_range("2024-01-01", periods=200)
WORDS = "amber birch cedar delta ember fjord grove heath inlet jetty knoll ledge".split()  # noqa: SIM905
GROUPS, TIME, COPIES, LEAK = "possible-groups", "time-order", "duplicate-rows", "target-leak"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def run(table, **flags):
    return fairtrial.run(table, **{"target": "y", "learners": "baseline", "plan": 3, "jobs": 1} | flags).to_dict()


def doubts(result):
    return {one["code"]: one["kind"] for one in result["warnings"] if one["code"] in (GROUPS, TIME, COPIES, LEAK)}


def features(values):
    return pd.DataFrame(values.round(3)).add_prefix("x")


def individuals(rng, sizes, label, noise=0):
    """Each has features and a class of its own. So many more features are `noise`."""
    owner = np.repeat(np.arange(len(sizes)), sizes)
    own = rng.normal(size=(len(sizes), 4))[owner] + rng.normal(0, 0.15, (len(owner), 4))
    table = features(np.hstack([own, rng.normal(size=(len(owner), noise))]))
    return table.assign(k=list(map(label, owner, itertools.count())), y=(rng.permutation(len(sizes)) % 2)[owner])


def walks(rng, length=200, **columns):
    return features(rng.normal(size=(length, 5)).cumsum(axis=0)).rename(columns={"x4": "y"}).assign(**columns)


def panel(rng, name, times, shops=5):
    """Each shop goes its own way."""
    return pd.concat([walks(rng, len(times), shop=shop, **{name: times}) for shop in WORDS[:shops]], ignore_index=True)


def shuffled(table):
    return table.sample(frac=1, random_state=0).reset_index(drop=True)


def sound(rng, rows=400):
    table = features(rng.normal(size=(rows, 1)) + rng.normal(0, 0.5, (rows, 4)))
    return table.assign(y=table.x0 + table.x1 + rng.normal(0, 0.5, rows))


INDIVIDUALS = {
    "most seen once": ([2] * 160 + [1] * 240, lambda who, _: f"P{who:04}"),
    "a few seen often": ([10] * 15 + [1] * 285, lambda who, _: who),
    "twelve mice": ([20] * 12, lambda who, _: f"M{who:03}"),
    "twelve with names": ([20] * 12, lambda who, _: WORDS[who]),
    "twenty long numbers": ([60] * 20, lambda who, _: 1000 + who),
    "amid a file name": ([6] * 40, lambda who, row: f"{row % 6}_spk{who:02}_0.wav"),
    "above visits in a file name": ([6] * 40, lambda who, row: f"img_p{who:03}_visit{row % 6 // 2}_{row % 2}.png"),
}


@pytest.mark.parametrize("ignore", [(), "k"])
@pytest.mark.parametrize("layout", INDIVIDUALS)
def test_individuals_are_groups_even_if_their_column_is_ignored(rng, layout, ignore):
    sizes, label = INDIVIDUALS[layout]
    result = run(individuals(rng, sizes, label).assign(id=range(sum(sizes))), ignore=ignore)
    assert (doubts(result), result["groups"]) == ({GROUPS: "remedy"}, len(sizes))


def test_a_few_telling_features_among_noise_show_individuals(rng):
    assert run(individuals(rng, [6] * 40, lambda who, _: f"vid{who:03}", noise=8))["groups"] == 40


def test_the_flags_that_an_audit_advises_give_its_groups(rng):
    table = individuals(rng, *INDIVIDUALS["amid a file name"])
    (message,) = (one.message for one in fairtrial.audit(table, target="y").warnings if one.code == GROUPS)
    assert run(table, group="k", group_pattern=message.split("'")[1])["groups"] == 40


def test_accepted_groups_are_split_by_row_and_their_blocks_are_no_time(rng):
    table = individuals(rng, *INDIVIDUALS["twelve mice"]).assign(id=range(240))
    result = run(table, ignore="k", accept=GROUPS)
    assert (doubts(result), result.get("groups")) == ({}, None)


def test_a_column_that_no_learner_reads_still_shows_groups(rng):
    table = individuals(rng, *INDIVIDUALS["twelve mice"])
    assert run(table, learners={"near": {"use": "knn:k=1", "only": ["x0", "x1"]}})["groups"] == 12


def test_an_ignored_column_may_be_unreadable_or_absent_from_the_test_file(rng):
    table = sound(rng).assign(broken=[*range(399), "oops"], extra=rng.choice(WORDS, 400))
    assert not doubts(run(table, ignore="broken"))
    flags = {"ignore": ["broken", "extra"], "plan": None}
    assert not doubts(run(table[:300], test_data=table[300:].drop(columns="extra"), **flags))


def test_a_leak_that_may_be_groups_names_both_ways_out(rng):
    owner = np.repeat(np.arange(12), 20)
    table = sound(rng, 240).assign(mouse=[f"M{who}" for who in owner], y=owner % 2, ward=np.where(owner % 2, "a", "b"))
    mouse, ward = (one["message"] for one in run(table)["warnings"] if one["code"] == LEAK)
    assert ('--group "mouse"' in mouse, '--ignore "mouse"' in mouse, "--group" in ward) == (True, True, False)


def test_the_classes_are_no_groups_in_an_id_or_under_other_names(rng):
    digit = np.repeat(np.arange(12), 20)
    table = features(rng.normal(size=(12, 4))[digit] + rng.normal(0, 0.1, (240, 4))).assign(y=np.array(WORDS)[digit])
    table = table.assign(file=[f"{one}_{at}.wav" for at, one in enumerate(digit)], code=[f"S{one}" for one in digit])
    assert not doubts(run(table, ignore="code"))


def test_categories_that_predict_the_target_or_place_a_row_stay_features(rng):
    town = rng.integers(0, 12, 600)
    table = sound(rng, 600).assign(town=98001 + town, kind=np.array(WORDS)[town])
    table[["latitude", "longitude"]] = rng.normal(size=(12, 2))[town]
    assert not doubts(run(table.assign(y=table.y + 3 * rng.normal(size=12)[town])))


def test_an_amount_in_copied_rows_is_not_their_group(rng):
    table = sound(rng).assign(income=rng.integers(0, 10**6, 400))
    assert doubts(run(pd.concat([table, table[:60]], ignore_index=True))) == {COPIES: "remedy"}


TIMES = {
    "shop by shop": lambda rng: panel(rng, "date", DAYS[:60]),
    "day by day": lambda rng: panel(rng, "date", DAYS[:60]).sort_values(["date", "shop"]).reset_index(drop=True),
    "a shuffled panel": lambda rng: shuffled(panel(rng, "date", DAYS[:60])),
    "fifteen years of each country": lambda rng: panel(rng, "year", range(2000, 2015), shops=9),
    "dates in digits": lambda rng: walks(rng, date=DAYS.strftime("%Y%m%d").astype(int)),
    "years that look like ids": lambda rng: walks(rng, year=range(1820, 2020)),
    "year and month": lambda rng: walks(rng, month=np.arange(200) % 12 + 1, year=2005 + np.arange(200) // 12),
    "shuffled seconds": lambda rng: shuffled(walks(rng, timestamp=1_700_000_000 + 86_400 * np.arange(200))),
    "a counter of any name": lambda rng: walks(rng, k=range(200)),
    "labels in their order": lambda rng: walks(rng, k=[f"w{at:03}" for at in range(200)]),
    "labels that several rows share": lambda rng: shared(walks(rng, 80, k=[f"w{at:03}" for at in range(80)]), rng),
}


def shared(table, rng):
    table = table.loc[table.index.repeat(4)].reset_index(drop=True)
    return table.assign(**{name: table[name] + rng.normal(0, 0.2, len(table)) for name in table.columns[:5]})


@pytest.mark.parametrize("layout", TIMES)
def test_time_is_followed(rng, layout):
    table = TIMES[layout](rng)
    assert doubts(run(table)) == {TIME: "remedy"}
    assert TIME in {one.code for one in fairtrial.audit(table, target="y").warnings if one.leak}
    assert TIME not in doubts(run(table, accept=TIME))


def test_an_ignored_date_gives_the_splits_of_its_flag(rng):
    table = walks(rng, date=DAYS)
    assert run(table, ignore="date")["metrics"] == run(table, time="date")["metrics"]


def test_patients_stay_groups_beside_a_clock_of_their_own(rng):
    table = individuals(rng, [25] * 20, lambda who, _: f"P{who}").assign(time=np.arange(500) % 25)
    result = run(table.assign(y=3 * table.y + table.time / 5 + rng.normal(0, 0.1, 500)))
    assert (doubts(result), result["groups"]) == ({GROUPS: "remedy"}, 20)


def grid(rng):
    table = features(np.array(list(itertools.product(range(4), range(5), range(20))), dtype=float))
    return table.assign(y=np.exp(table.x2 / 8) + table.x0 * table.x1 + rng.normal(0, 0.01, 400))


def in_blocks(rng):
    kind = np.repeat(np.arange(9), 30)
    return (sound(rng, 270) + 3 * rng.normal(size=(9, 5))[kind]).assign(kind=np.array(WORDS)[kind])


NO_TIMES = {
    "sorted by the target": lambda rng: sound(rng).sort_values("y"),
    "sorted by a feature": lambda rng: sound(rng).sort_values("x0"),
    "sorted by a category": in_blocks,
    "sorted by a whole number": lambda rng: sound(rng).eval("age = (x0 * 10) // 1").sort_values("age"),
    "a grid of settings": grid,
    "a duration": lambda rng: sound(rng).eval("time = exp(x0)"),
    "the year of a car": lambda rng: sound(rng).eval("year = 2005 + (y * 2) // 1"),
    "the hour of each day": lambda rng: sound(rng).assign(hour=np.arange(400) % 24).eval("y = y + 9 * sin(hour / 4)"),
    "a panel of sound rows": lambda rng: sound(rng).assign(shop=np.repeat(WORDS[:8], 50), date=np.tile(DAYS[:50], 8)),
}


@pytest.mark.parametrize("layout", NO_TIMES)
def test_an_order_alone_is_no_time(rng, layout):
    table = NO_TIMES[layout](rng).reset_index(drop=True)
    assert not doubts(run(table.assign(id=range(len(table)))))


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "diabetes"])
def test_bundled_tables_that_are_sorted_and_numbered_show_nothing(name):
    table = getattr(datasets, f"load_{name}")(as_frame=True).frame
    table = table.sort_values(["target", table.columns[2]]).reset_index(drop=True)
    assert not doubts(run(table.assign(k=range(len(table))), target="target"))


def answers(rng, rows=100):
    return features(rng.integers(1, 6, (rows, 12))).assign(y=rng.permutation(rows) % 2)


@pytest.mark.parametrize("make", [answers, lambda rng: sound(rng, 100)])
@pytest.mark.parametrize("tags", ["aaaa", "abcd"])
def test_copies_are_found_among_few_values_and_under_a_tag(rng, make, tags):
    table = make(rng)
    result = run(pd.concat([table.assign(export=tag) for tag in tags], ignore_index=True))
    assert (doubts(result), result["groups"]) == ({COPIES: "remedy"}, 100)


def test_a_test_row_is_a_copy_under_another_tag(rng):
    table = sound(rng)
    found = fairtrial.audit(table[:300].assign(part="a"), table[270:].assign(part="b"), target="y").to_dict()
    assert [one["count"] for one in found["warnings"] if one["code"] == "test-overlap"] == [30]


def test_a_setting_that_changes_the_target_is_no_tag(rng):
    table = sound(rng, 100)
    tried = [table.assign(dose=dose, y=table.y + dose * rng.normal(size=100)) for dose in range(3)]
    assert not doubts(run(pd.concat(tried, ignore_index=True)))


def test_answers_that_go_together_are_equal_by_chance(rng):
    table = features((rng.normal(3, 1.2, (600, 1)) + rng.normal(0, 0.3, (600, 12))).round().clip(1, 5))
    assert table.duplicated().sum() > 100
    assert not doubts(run(table.assign(y=table.sum(axis=1) > 36)))


def test_few_categories_are_equal_by_chance_when_spread_over_columns(rng):
    table = pd.DataFrame(rng.choice(WORDS[:4], (500, 3)), columns=list("abc"))
    assert not doubts(run(pd.get_dummies(table).assign(y=table.a == table.b)))


@pytest.mark.slow
def test_parkinsons_is_split_by_patient_without_its_names(data):
    assert run(data / "tables/parkinsons/parkinsons.data", target="status", ignore="name")["groups"] == 32
