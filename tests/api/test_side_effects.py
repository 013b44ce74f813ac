"""Metrics that change what they rely on, where no look at the items can show it."""

import collections
import contextlib
import itertools
import sqlite3

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.metrics import make_scorer

import fairtrial
from fairtrial import compare, per_item

N = 60


def answers(base, query):
    with contextlib.suppress(sqlite3.Error):
        return base.execute(query).fetchall() == [(1,)]
    return False


def of_all(function):
    return lambda *both: np.mean(list(map(function, *both)))


FORMS = pytest.mark.parametrize("form", [per_item, of_all], ids=["of one item", "of all"])


def doubted(result):
    return "side-effects" in [warning.code for warning in result.warnings]


@pytest.fixture
def base():
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        for at in range(N):
            connection.executescript(f"create table t{at}(x); insert into t{at} values (1)")
        yield connection


@FORMS
@pytest.mark.parametrize("order", [1, -1])
def test_outputs_that_drop_the_tables_of_their_items_win_nothing(form, order, tmp_path):
    """Each system is right on half. Scored first, `old` would leave nothing for `new` to be right on."""

    def runs(path, query):
        with contextlib.closing(sqlite3.connect(path)) as base:
            return answers(base, query)

    paths = [str(tmp_path / f"{at}.db") for at in range(N)]
    for path in paths:
        with contextlib.closing(sqlite3.connect(path)) as base:
            base.executescript("pragma synchronous=off; create table t(x); insert into t values (1)")
    systems = [("old", ["drop table t", "select x from t"]), ("new", ["select x from t", "select 0"])][::order]
    systems = {name: queries * (N // 2) for name, queries in systems}
    flags = {"metrics": {"correct": form(runs)}, "claim": "old > new", "resamples": 99}
    result = compare(systems, reference=paths, **flags)
    assert doubted(result)
    assert (result.pair("old", "new").verdict, result.claims[0].established) == ("undecided", False)


@FORMS
def test_one_output_that_empties_a_global_database_passes_no_gate(form, base):
    queries = ["select x from t0"] * N
    systems = {"old": queries, "new": [*queries[:3], "delete from t0", *["select 0"] * (N - 4)]}
    metric = {"correct": form(lambda query: answers(base, query))}
    result = compare(systems, metrics=metric, claim="new >= old", margin=0.3, resamples=99)
    assert doubted(result)
    assert not result.claims[0].established


@FORMS
def test_an_empty_table_that_makes_every_answer_right_is_found(form, base):
    def same_rows(gold, query):
        return base.execute(query).fetchall() == base.execute(gold).fetchall()

    gold = [f"select x + {at} from t0" for at in range(N)]
    systems = {"old": ["delete from t0", *gold[1:]], "new": ["delete from t0", *gold[:-1]]}
    assert doubted(compare(systems, reference=gold, metrics={"correct": form(same_rows)}, resamples=20))


@pytest.mark.parametrize("at", [0, 1, 20])
def test_a_table_that_the_first_outputs_drop_is_found(at, base):
    gold = ["select x from t0"] * N
    systems = {"old": gold, "new": [*gold[:at], "drop table t0", *gold[at + 1 :]]}
    assert doubted(compare(systems, reference=gold, metrics=per_item(lambda _, query: answers(base, query))))


def test_a_cache_that_goes_by_the_output_and_rounds_is_left_true():
    cache = {}

    @per_item
    def near(truth, output):
        if output["id"] in cache:
            return round(cache[output["id"]], 3)
        return cache.setdefault(output["id"], 1 / (3 + abs(truth - output["value"])))

    systems = {name: [{"id": (name, at), "value": at} for at in range(N)] for name in ("old", "new")}
    result = compare(systems, reference=list(range(N)), metrics=near)
    assert (result.system("old").score, doubted(result)) == (pytest.approx(1 / 3), False)


def test_damage_is_found_behind_a_random_judge():
    rng, spoilt = np.random.default_rng(0), set()

    @per_item
    def correct(output):
        spoilt.update([output["at"]] if output["spoils"] else [])
        return (output["at"] not in spoilt) != (rng.random() < 0.1)

    systems = {name: [{"at": at, "spoils": name == "new" and at % 2} for at in range(400)] for name in ("old", "new")}
    assert doubted(compare(systems, metrics=correct))


def behind_a_random_judge(seed, old, new, spoils, shared=1, **options):
    rng, spoilt = np.random.default_rng(seed), set()

    @per_item
    def correct(output):
        spoilt.update([output["at"] // shared] if output["spoils"] else [])
        return (output["right"] and output["at"] // shared not in spoilt) != (rng.random() < 0.1)

    systems = {
        name: [{"at": at, "right": bool(own[at]), "spoils": name == "old" and spoils[at]} for at in range(len(own))]
        for name, own in {"old": old, "new": new}.items()
    }
    return compare(systems, metrics=correct, resamples=999, **options)


@pytest.mark.parametrize("shared", [1, 2])
def test_equal_systems_are_seldom_told_apart_by_damage_behind_a_random_judge(shared):
    old = np.random.default_rng(0).random(600) < 0.7
    new = np.random.default_rng(1).permutation(old)
    results = [behind_a_random_judge(seed, old, new, (~old).tolist(), shared) for seed in range(10)]
    assert [one.pair("old", "new").verdict for one in results] == ["undecided"] * 10


def test_nor_within_a_level_where_the_leader_is_damaged():
    at = np.arange(900)
    tied = at < 300
    old, new = np.where(tied, at % 3 > 0, at % 3 == 0), np.where(tied, at % 3 < 2, at % 9 > 0)
    for seed in range(5):
        result = behind_a_random_judge(seed, old, new, (tied & ~old).tolist(), by=np.where(tied, "tied", "ahead"))
        (part,) = (one for one in result.to_dict()["by"] if one["name"] == "tied")
        assert part["metrics"][0]["pairs"][0]["verdict"] == "undecided"


def test_nor_is_a_claim_against_a_number_made_by_it():
    at = np.arange(600)
    old, new = at % 10 == 9, at % 10 < 7
    results = [behind_a_random_judge(seed, old, new, (at % 7 == 0).tolist(), claim="new < 0.66") for seed in range(40)]
    assert sum(one.claims[0].established for one in results) <= 2


def test_a_timing_that_comes_in_waves_keeps_a_clear_verdict():
    def verdict(seed):
        rng, calls = np.random.default_rng(seed), itertools.count(seed * 100)
        seconds = per_item(lambda job: job["size"] * (1 + 0.15 * np.sin(next(calls) / 200)) * rng.lognormal(0, 0.15))
        systems = {"old": [{"size": 1.3}] * 300, "new": [{"size": 1.0}] * 300}
        return compare(systems, metrics={"seconds": seconds}, resamples=199).pair("new", "old").verdict

    assert [verdict(seed) for seed in range(20)].count("better") >= 18


def test_a_judge_that_is_seldom_random_is_seldom_doubted_on_few_items():
    rng = np.random.default_rng(0)
    judge = per_item(lambda output: (output == "good") != (rng.random() < 0.02))
    systems = {"old": ["good", "bad", "bad"] * 10, "new": ["good"] * 30}
    assert sum(doubted(compare(systems, metrics={"correct": judge})) for _ in range(50)) <= 2


@FORMS
def test_a_running_mean_that_is_never_reset_is_found(form):
    seen = []

    def accuracy(truth, given):
        seen.append(truth == given)
        return np.mean(seen[:5000])

    systems = {"old": ["a", "b"] * 15, "new": ["a", "a", "b"] * 10}
    assert doubted(compare(systems, reference=["a"] * 30, metrics={"correct": form(accuracy)}, resamples=20))


def test_a_scorer_of_one_s_own_function_is_watched_too(base):
    gold = [f"select x from t{at}" for at in range(N)]
    systems = {"old": [f"drop table t{at}" for at in range(N)], "new": gold}
    scorer = make_scorer(of_all(lambda _, query: answers(base, query)))
    assert doubted(compare(systems, reference=gold, metrics={"correct": scorer}, resamples=20))


def test_a_random_judge_that_stops_answering_is_found():
    rng, calls = np.random.default_rng(0), itertools.count()
    judge = per_item(lambda _: rng.random() + (next(calls) < 300))
    assert doubted(compare({"old": ["a"] * 200, "new": ["b"] * 200}, metrics={"correct": judge}))


def test_a_judge_that_tires_favours_no_system():
    calls = itertools.count()
    judge = per_item(lambda _: -next(calls))
    result = compare({"old": ["a"] * 200, "new": ["b"] * 200}, metrics={"correct": judge}, accept="side-effects")
    assert result.pair("old", "new").verdict == "undecided"


@pytest.mark.parametrize("flips", [0, 0.03, 0.3])
@pytest.mark.parametrize("seed", range(5))
def test_a_judge_that_is_only_random_keeps_its_verdict(flips, seed):
    rng = np.random.default_rng(seed)
    judge = per_item(lambda output: (output == "good") != (rng.random() < flips))
    result = compare({"old": ["good", "bad", "bad"] * 100, "new": ["good"] * 300}, metrics={"correct": judge})
    assert result.pair("new", "old").verdict == "better"


def test_few_calls_are_repeated():
    calls = collections.Counter()

    @per_item
    def judge(output):
        calls[output] += 1
        return output.endswith(("1", "old"))

    result = compare({name: [f"{at} {name}" for at in range(2500)] for name in ("old", "new")}, metrics=judge)
    assert (result.system("old").score, result.system("new").score) == (1, 0)
    assert (len(calls), max(calls.values())) == (5000, 2)
    assert calls.total() <= 5000 + 105


def test_a_system_without_a_score_leaves_the_others_theirs():
    length = per_item(lambda output: len(output) or np.nan)
    result = compare({"old": ["a"] * 20, "new": ["ab"] * 12 + [""] + ["ab"] * 7}, metrics=length)
    assert (result.system("old").score, result.system("new").score) == (1, None)
    assert "item 13" in str(result)


class Writer(BaseEstimator):
    def __init__(self, template="select x from t{}"):
        self.template = template

    def fit(self, X, y):
        return self

    def predict(self, X):
        return [{"sql": self.template.format(int(at))} for at in np.asarray(X)[:, 0]]


@pytest.mark.parametrize(("template", "is_doubted"), [("drop table t{}", True), ("select 0", False)])
@pytest.mark.parametrize("tuned", [False, True])
def test_learners_are_watched_too(template, is_doubted, tuned, base):
    X = np.random.default_rng(0).permutation(N)[:, None] + np.array([[0.5, 0.25]])
    first = fairtrial.Tuned(Writer(), {"template": [template, "select 2"]}) if tuned else Writer(template)
    result = fairtrial.run(
        X,
        Writer().predict(X),
        learners={"first": first, "second": Writer()},
        metrics={"correct": per_item(lambda _, output: answers(base, output["sql"]))},
        plan="2x3",
        jobs=1,
    )
    assert doubted(result) == is_doubted
