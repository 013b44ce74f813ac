"""Cells for options in combination: levels, labels, samples, folds with holes, groups in a race, counted battles.

Each goes through the public function. A verdict in the whole and one in any level are two families, each at alpha, so
a cell with levels counts the levels' verdicts.
"""

import functools
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

import fairtrial
from benchmarks.calibration.cells import DEFAULT, Cell, decided
from benchmarks.calibration.on_preferences import erratic, graded, marks
from benchmarks.calibration.on_streams import tempting
from fairtrial.core.results.comparison import AHEAD, BEHIND

RESAMPLES = 999


def in_whole(result):
    return {(DEFAULT, "false alarms"): any(map(decided, result.metrics[0].pairs))}


def in_levels(result):
    pairs = [pair for part in result.to_dict().get("by", ()) for pair in part["metrics"][0]["pairs"]]
    return {(DEFAULT, "false alarms"): any(pair["verdict"] in (*AHEAD, *BEHIND) for pair in pairs)}


def long_table(columns, **of_items):
    """Each of `columns` has a row for a and one for b."""
    n = next(iter(columns.values())).shape[1]
    own = ({name: values[at] for name, values in columns.items()} for at in range(2))
    return pd.concat(
        pd.DataFrame({"system": system, "id": range(n), **values, **of_items})
        for system, values in zip("ab", own, strict=True)
    )


def judged_table(draw, n, labels, rng, **of_items):
    human, judge, _ = draw(rng, n)
    chosen = rng.permutation(n) < labels
    return long_table({"judge": judge, "human": np.where(chosen, human, np.nan)}, **of_items)


def labels_by_trial(draw, rng):
    table = judged_table(draw, 1000, 120, rng, domain=rng.choice(4, 1000, p=[0.4, 0.3, 0.2, 0.1]))
    return in_levels(fairtrial.compare(table, system="system", value="judge", human="human", by="domain"))


def weighted_labels_trial(draw, labels, spread, rng):
    table = judged_table(draw, 600, labels, rng, w=rng.lognormal(0, spread, 600))
    return in_whole(fairtrial.compare(table, system="system", value="judge", human="human", weight="w"))


def weights_that_matter_trial(rng):
    """a is better on the light items and worse on the heavy ones, so the two are equal only by weight."""
    heavy = rng.random(600) < 0.25
    human = rng.normal(size=(2, 600)) + [np.where(heavy, -0.5, 0.5), np.zeros(600)]
    judge = human + rng.normal(0, 0.5, (2, 600)) + [[0.5], [0]]
    columns = {"judge": judge, "human": np.where(rng.permutation(600) < 60, human, np.nan)}
    table = long_table(columns, w=np.where(heavy, 3, 1))
    return in_whole(fairtrial.compare(table, system="system", value="judge", human="human", weight="w"))


def heavy_items_trial(share, weight, unpaired, rng):
    """On a few heavy items, which the labels may all miss, the judge passes a and fails b whatever they do."""
    heavy, human = rng.random(1000) < share, (rng.random((2, 1000)) < 0.5) * 1.0
    judge = np.where(heavy, [[1], [0]], np.where(rng.random((2, 1000)) < 0.95, human, 1 - human))
    columns = {"judge": judge, "human": np.where(rng.permutation(1000) < 50, human, np.nan)}
    table = long_table(columns, w=np.where(heavy, weight, 1))
    options = {"system": "system", "value": "judge", "human": "human", "weight": "w"}
    return in_whole(fairtrial.compare(table, unpaired=unpaired, **options))


def unpaired_labels_trial(draw, labels, rng):
    tables = [judged_table(draw, 10 * count, count, rng) for count in labels]
    table = pd.concat(own[own.system == system] for system, own in zip("ab", tables, strict=True))
    return in_whole(fairtrial.compare(table, system="system", value="judge", human="human", unpaired=True))


def second_judge_trial(rng):
    """The second judge is weaker, and flatters the other system."""
    human, judge, _ = graded(rng, 300)
    second = human + rng.normal(0, 1.2, human.shape) + [[0], [1]]
    table = long_table({"one": judge, "two": second, "human": np.where(np.arange(300) < 30, human, np.nan)})
    result = fairtrial.compare(table, system="system", value=["one", "two"], human="human")
    return {(DEFAULT, "false alarms"): decided(result.pair("a", "b", metric=result.metrics[1].name))}


def unpaired_by_trial(of_marks, rng):
    """The samples differ in size and in their mix of levels, and the levels in difficulty."""
    tables = []
    for system, n, mix, sd in (("a", 120, [0.5, 0.3, 0.15, 0.05], 2), ("b", 400, [0.25] * 4, 0.5)):
        level = rng.choice(4, n, p=mix)
        score = (rng.random(n) < 0.3 + 0.15 * level) * 1.0 if of_marks else level + rng.normal(0, sd, n)
        tables.append(pd.DataFrame({"system": system, "score": score, "domain": level}))
    options = {"system": "system", "value": "score", "resamples": RESAMPLES}
    return in_levels(fairtrial.compare(pd.concat(tables), unpaired=True, by="domain", **options))


def unpaired_raters_trial(rng):
    index = pd.MultiIndex.from_product([["a", "b"], range(30), range(3)], names=["system", "id", "rater"])
    scores = rng.normal(size=(2, 30, 1)) + rng.normal(size=(2, 30, 3))
    table = pd.DataFrame({"score": scores.ravel()}, index).reset_index()
    result = fairtrial.compare(table, system="system", rater="rater", unpaired=True, resamples=RESAMPLES)
    agreement = result.to_dict()["agreement"]
    return in_whole(result) | {(DEFAULT, "agreement covered"): (agreement["low"], agreement["high"], 0.5)}


def sequential_by_trial(rng, n=4000):
    """It is looked at whenever any one level is at its most tempting."""
    level = rng.integers(4, size=n)
    a, b = np.full(n, 0.5), (rng.random(n) < 0.5) * 1.0
    rows = [np.flatnonzero(level == at) for at in range(4)]
    looks = [max(int(own[tempting(a[own], b[own]) - 1]) + 1, 8) for own in rows]
    results = (fairtrial.compare({"a": a[:end], "b": b[:end]}, by=level[:end], sequential=True) for end in looks)
    return {(DEFAULT, "false alarms"): any(in_levels(result)[DEFAULT, "false alarms"] for result in results)}


def nearest_neighbours(rng, n, repeats):
    """5-fold predictions of 1-NN on each of two features that are equally good."""
    truth, site = rng.random(n) < 0.5, rng.choice(4, n, p=[0.5, 0.3, 0.17, 0.03])
    features, tables = rng.normal(size=(2, n)) + truth, []
    for repeat in range(repeats):
        fold = rng.permutation(n) % 5
        for learner, x in zip("ab", features, strict=True):
            distance = np.where(fold[:, None] == fold, np.inf, np.abs(x[:, None] - x))
            columns = {"split": 5 * repeat + fold + 1, "repeat": repeat + 1, "fold": fold + 1, "row": np.arange(n) + 1}
            guess = truth[distance.argmin(axis=1)]
            tables.append(
                pd.DataFrame({"learner": learner, **columns, "truth": truth, "prediction": guess, "site": site})
            )
    return pd.concat(tables, ignore_index=True)


FOLDED = {"system": "learner", "id": "row", "fold": "fold", "repeat": "repeat", "resamples": RESAMPLES}


def stored_by_trial(rng):
    with tempfile.TemporaryDirectory() as folder:
        nearest_neighbours(rng, 200, 5).to_csv(file := Path(folder, "predictions.csv"), index=False)
        return in_levels(fairtrial.compare(file, by="site", metrics="accuracy", resamples=RESAMPLES))


def small_level_trial(rng):
    table = nearest_neighbours(rng, 200, 3)
    table["score"] = (table.truth == table.prediction) * 1
    return in_levels(fairtrial.compare(table, value="score", by="site", **FOLDED))


def folds_with_holes_trial(rng):
    table = nearest_neighbours(rng, 200, 3)
    table = table[rng.random(len(table)) > np.where(table.learner == "a", 0.01, 0.05)]
    return in_whole(fairtrial.compare(table, value="prediction", reference="truth", missing="drop", **FOLDED))


def failed_folds_trial(repeats, failed, rng):
    table = nearest_neighbours(rng, 200, repeats).assign(score=lambda rows: rows.truth == rows.prediction)
    scores = table.groupby(["learner", "repeat", "fold"], as_index=False).score.mean()
    scores.loc[rng.choice(5 * repeats, failed, replace=False), "score"] = np.nan
    return in_whole(fairtrial.compare(scores, system="learner", fold="fold", repeat="repeat", missing="drop"))


def rank_by_trial(test, rng):
    """One system is erratic, and the levels have 15, 12 and 9 data sets."""
    scores = rng.uniform(0.6, 0.9, (36, 1)) + rng.normal(size=(36, 3)) * [0.03, 0.01, 0.01]
    table = pd.DataFrame(scores.round(3), columns=list("abc"))
    table = table.assign(dataset=[f"d{at}" for at in range(36)], kind=np.repeat(list("xyz"), [15, 12, 9]))
    return in_levels(fairtrial.rank(table, by="kind", test=test))


def battles(systems, prompts, each, rng):
    """Each system has its own luck on each prompt, if a prompt has several battles. The first has the most."""
    prompt = np.repeat(np.arange(prompts), each)
    luck = rng.normal(size=(prompts, systems)) * (each > 1) * [1.5, *[0.5] * (systems - 1)]
    left = rng.integers(systems, size=len(prompt))
    right = (left + rng.integers(1, systems, size=len(prompt))) % systems
    won = rng.random(len(prompt)) < special.expit(luck[prompt, left] - luck[prompt, right])
    winner = np.where(rng.random(len(prompt)) < 0.2, "tie", np.where(won, "left", "right"))
    names = np.array([f"s{at}" for at in range(systems)])
    return pd.DataFrame({"left": names[left], "right": names[right], "winner": winner, "prompt": prompt})


def arena_by_trial(systems, prompts, each, rng):
    table = battles(systems, prompts, each, rng)
    table["topic"] = rng.choice(3, prompts, p=[0.5, 0.35, 0.15])[table.prompt]
    return in_levels(fairtrial.arena(table, by="topic", group="prompt" if each > 1 else None))


def counted_battles_trial(rng):
    table = battles(4, 600, 1, rng).groupby(["left", "right", "winner"]).size().rename("votes").reset_index()
    return in_whole(fairtrial.arena(table, weight="votes"))


def win_rates_trial(rng):
    table = pd.DataFrame({"left": list("aab"), "right": list("bcc"), "winner": rng.binomial(100, 0.5, 3) / 100})
    return in_whole(fairtrial.arena(table.assign(votes=100), weight="votes"))


def grouped_race_trial(rng, groups=400):
    """Groups of 2 to 20 items, within which a system is mostly right or mostly wrong."""
    group = np.repeat(np.arange(groups), rng.integers(2, 21, groups))
    scores = (rng.random((3, len(group))) < rng.beta(0.3, 0.3, (3, groups))[:, group]) * 1.0
    result = fairtrial.race(dict(zip("abc", scores, strict=True)), group=group)
    alarm = "a" not in result.best or len(result.best) == 1 or any(map(decided, result.metrics[0].pairs))
    return {(DEFAULT, "false alarms"): alarm}


def cell(part, name, trial, *arguments, in_kind=True):
    prompted_a_method = trial in (heavy_items_trial, win_rates_trial) or "nemenyi" in arguments
    return Cell(part, name, functools.partial(trial, *arguments), in_kind=in_kind, known=prompted_a_method)


CELLS = [
    cell("judge", "--human --by, 120 labels in 4 levels, graded", labels_by_trial, graded),
    cell("judge", "--human --by, 120 labels in 4 levels, right or wrong", labels_by_trial, marks),
    cell("judge", "--human --weight, 30 labels, graded", weighted_labels_trial, graded, 30, 0.5),
    cell("judge", "--human --weight, 60 labels, very uneven weights", weighted_labels_trial, erratic, 60, 1.2),
    cell("judge", "--human --weight, 30 labels, right or wrong", weighted_labels_trial, marks, 30, 1),
    cell("judge", "--human --weight, equal only by weight", weights_that_matter_trial),
    cell("judge", "--human --weight, a judge that errs on the heaviest 2%", heavy_items_trial, 0.02, 50, False),
    cell(
        "judge", "--human --weight --unpaired, a judge that errs on the heaviest 5%", heavy_items_trial, 0.05, 10, True
    ),
    cell("judge", "--human --unpaired, 20 erratic labels against 100", unpaired_labels_trial, erratic, (20, 100)),
    cell("judge", "--human --unpaired, 30 labels each, right or wrong", unpaired_labels_trial, marks, (30, 30)),
    cell("judge", "--human with a second, weak judge", second_judge_trial),
    cell("compare", "--unpaired --by, erratic against steady in 4 levels", unpaired_by_trial, False),
    cell("compare", "--unpaired --by, right or wrong in 4 levels", unpaired_by_trial, True),
    cell("compare", "--unpaired --rater, 3 raters of 30 items", unpaired_raters_trial, in_kind=False),
    cell("sequential", "--sequential --by, steady against all or nothing in 4 levels", sequential_by_trial),
    cell("compare", "stored predictions of 1-NN --by, 4 levels", stored_by_trial, in_kind=False),
    cell("compare", "--fold --by, 1-NN, a level that some folds lack", small_level_trial, in_kind=False),
    cell("compare", "--fold --missing drop, 1-NN, 1% and 5% of the rows", folds_with_holes_trial),
    cell("compare", "--fold --missing drop, 1-NN, 1 of 5 folds failed", failed_folds_trial, 1, 1, in_kind=False),
    cell("compare", "--fold --missing drop, 1-NN, 3 of 25 folds failed", failed_folds_trial, 5, 3, in_kind=False),
    cell("rank", "rank --by, 36 data sets in 3 levels, one erratic system", rank_by_trial, None),
    cell("rank", "rank --by, 36 data sets in 3 levels, Nemenyi", rank_by_trial, "nemenyi"),
    cell("arena", "arena --by, 4 systems, 60 prompts in 3 levels", arena_by_trial, 4, 60, 15),
    cell("arena", "arena --by, 2 systems, 200 battles in 3 levels", arena_by_trial, 2, 200, 1, in_kind=False),
    cell("arena", "arena --weight, 600 battles as counts", counted_battles_trial, in_kind=False),
    cell("arena", "arena --weight, three win rates of 100 battles", win_rates_trial, in_kind=False),
    cell("race", "a replayed race of 3 equal systems in 400 groups", grouped_race_trial, in_kind=False),
]
