"""Cells for groups, time and copies in layouts that hide them, and for sound tables that look alike."""

import functools

import numpy as np
import pandas as pd

import fairtrial
from benchmarks.calibration.cells import DEFAULT, Cell, decided
from benchmarks.calibration.on_doubts import FITTED, QUICK_RUN, WORDS, against_a_constant, alarm, days

WAIVED = "with the checks waived"
CHECKS = ["possible-groups", "time-order", "duplicate-rows"]


def individuals_trial(sizes, label, agreement, rng, **flags):
    """The features know the individual and nothing else. A row has its owner's label with the chance `agreement`."""
    owner = np.repeat(np.arange(len(sizes)), sizes)
    features = rng.normal(0, 1, (len(sizes), 4))[owner] + rng.normal(0, 0.15, (len(owner), 4))
    own = (rng.permutation(len(sizes)) % 2)[owner]
    sick = np.where(rng.random(len(owner)) < agreement, own, rng.integers(0, 2, len(owner)))
    table = pd.DataFrame(features.round(3), columns=list("abcd"))
    table = table.assign(k7=[label.format(who=who, row=row) for row, who in enumerate(owner)], sick=sick)
    return alarm(fairtrial.run(table, target="sick", metrics="accuracy", **QUICK_RUN, **flags))


def walks(rng, rows):
    return pd.DataFrame(rng.normal(0, 1, (rows, 5)).cumsum(axis=0).round(3), columns=[*"abcd", "price"])


def shops(rng):
    return pd.concat([walks(rng, 60).assign(shop=shop, date=days(60)) for shop in WORDS[:5]], ignore_index=True)


def counted_walks(rng):
    return walks(rng, 200).assign(k7=range(200))


def months(rng):
    return walks(rng, 180).assign(year=2005 + np.arange(180) // 12, month=np.arange(180) % 12 + 1)


def walks_trial(make, rng):
    """Two learners each read random walks of their own, which say nothing of the target's."""
    learners = {"one": {"use": "knn:k=1", "only": ["a", "b"]}, "other": {"use": "knn:k=1", "only": ["c", "d"]}}
    return alarm(fairtrial.run(make(rng), target="price", metrics="mse", learners=learners, jobs=1))


def answers_trial(tags, rng, rows=80):
    """Random answers on a scale of five, once under each tag."""
    table = pd.DataFrame(rng.integers(1, 6, (rows, 12))).add_prefix("q").assign(sick=np.arange(rows) % 2)
    table = pd.concat([table.assign(export=tag) for tag in tags], ignore_index=True)
    return alarm(fairtrial.run(table, target="sick", metrics="accuracy", **QUICK_RUN))


def sorted_and_numbered(table, rng):
    return table.sort_values(rng.choice(["y", "a"])).reset_index(drop=True).assign(k7=range(len(table)))


def coded_kinds(table, rng):
    """Twelve kinds bear on the target, and set one feature."""
    kind = rng.integers(0, 12, len(table))
    effect, trait = rng.normal(0, 1, (2, 12))[:, kind]
    return table.assign(k7=[f"M{at:03}" for at in kind], e=trait.round(3), y=table.y + effect)


def dated_shops(table, rng):
    shop, day = np.divmod(np.arange(len(table)), 40)
    return table.assign(shop=np.array(WORDS)[shop], date=days(40)[day], y=table.y + rng.normal(0, 1, 9)[shop])


def like_answers(table, rng):
    answers = (3 + table[["a"]].to_numpy() + rng.normal(0, 0.3, (len(table), 12))).round().clip(1, 5)
    return pd.DataFrame(answers).add_prefix("q").assign(y=table.y)


def harmless_trial(layout, rng, rows=200):
    """With the checks, and with all of them waived."""
    table = pd.DataFrame((rng.normal(0, 1, (rows, 1)) + rng.normal(0, 0.5, (rows, 4))).round(3), columns=list("abcd"))
    table = layout(table.assign(y=0.5 * table.a + rng.normal(0, 1, rows)), rng)
    options = {"target": "y", "learners": "baseline,knn:k=25", "metrics": "mse", "jobs": 1, "plan": 5}
    checked, plain = fairtrial.run(table, **options), fairtrial.run(table, accept=CHECKS, **options)
    return {
        (DEFAULT, "power"): decided(checked.metrics[0].pairs[0]),
        (DEFAULT, "needless remedies"): any(one.code in CHECKS for one in checked.warnings),
        (WAIVED, "power"): decided(plain.metrics[0].pairs[0]),
    }


def in_time(name, make):
    return Cell("run", f"no flag, {name}", functools.partial(walks_trial, make), FITTED, known=True)


def harmless(name, layout):
    return Cell("power", f"no flag, {name}", functools.partial(harmless_trial, layout), FITTED, known=True)


CELLS = [
    against_a_constant("most patients seen once", individuals_trial, [2] * 60 + [1] * 140, "P{who:03}", 1),
    against_a_constant("12 mice of 20 rows", individuals_trial, [20] * 12, "M{who:03}", 0.7),
    against_a_constant("weak: 12 mice of 20 rows", individuals_trial, [20] * 12, "M{who:03}", 0.4),
    against_a_constant(
        "12 mice in an ignored column", functools.partial(individuals_trial, ignore="k7"), [20] * 12, "M{who:03}", 1
    ),
    against_a_constant("speakers amid a file name", individuals_trial, [5] * 40, "{row}_spk{who:02}_0.wav", 1),
    against_a_constant("copies of Likert answers", answers_trial, "aaa"),
    against_a_constant("copies that differ in a tag", answers_trial, "abc"),
    in_time("random walks of 5 shops, shop by shop", shops),
    in_time("random walks along a counter", counted_walks),
    in_time("random walks by year and month", months),
    harmless("a sorted table with row numbers", sorted_and_numbered),
    harmless("12 kinds that look like ids", coded_kinds),
    harmless("a panel of independent rows", dated_shops),
    harmless("Likert answers that go together", like_answers),
]
