"""Cells for the slices that `--changes` names: none where all are alike, and one that was planted."""

import functools

import numpy as np
import pandas as pd
from scipy import special
from sklearn.linear_model import LinearRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import fairtrial
from benchmarks.calibration.cells import DEFAULT, Cell, alarms

FOUND = "planted slice found"
RESAMPLES = 199
_DOUBTS = ("groups-suspected", "skewed-differences")


def items(rng, count=1000, topics=10):
    """Topics of equal size, two further fields, and questions of many lengths."""
    return pd.DataFrame(
        {
            "id": np.arange(count),
            "question": [f"{at} {'why ' * size}" for at, size in enumerate(rng.integers(5, 60, count))],
            "topic": [f"topic {chr(97 + at % 26)}{chr(97 + at // 26)}" for at in np.arange(count) % topics],
            "level": rng.choice(["easy", "medium", "hard"], count),
            "language": rng.choice(["en", "de"], count, p=[0.8, 0.2]),
        }
    )


def answered(table, old, new, rng, alike=0.5):
    """`old` and `new` are the chances of a right answer, and `alike` of the variance is the items' difficulty."""
    noise = np.sqrt(alike) * rng.normal(size=len(table)) + np.sqrt(1 - alike) * rng.normal(size=(2, len(table)))
    return table.assign(old=(noise[0] < special.ndtri(old)) * 1.0, new=(noise[1] < special.ndtri(new)) * 1.0)


def slices_of(table, **options):
    """No doubt may keep the search from being made."""
    result = fairtrial.compare(table, changes=True, resamples=RESAMPLES, accept=_DOUBTS, **options)
    return result.to_dict()["changes"].get("slices", [])


def named(table, **options):
    return alarms([], [], bool(slices_of(table, **options)))


def equal_trial(rng):
    return named(answered(items(rng), 0.7, 0.65, rng))


def unequal_trial(rng):
    """Small topics, in which the two disagree on anything from 2% to half of the items."""
    table = items(rng, 1000, 50)
    shares = np.linspace(0.5, 0.99, 50)[np.arange(1000) % 50]
    return named(answered(table, shares, shares, rng, alike=0))


def one_noisy_trial(rng):
    """One small topic is all guesswork, and elsewhere the two hardly ever disagree."""
    table = items(rng, 1000, 40)
    shares = np.where(table["topic"] == "topic aa", 0.5, 0.98)
    return named(answered(table, shares, shares, rng))


def skewed_trial(rng):
    """An erratic system against a steady one."""
    table = items(rng, 600, 20)
    return named(table.assign(old=rng.lognormal(0, 1.2, 600), new=rng.normal(2, 0.2, 600)))


def grouped_trial(rng):
    """The items of a document share a topic, and each system's luck."""
    table = items(rng, 1000, 5).assign(document=np.arange(1000) % 100)
    luck = rng.normal(size=(2, 100))[:, table["document"]] + rng.normal(size=(2, 1000))
    return named(table.assign(old=luck[0], new=luck[1]), group="document")


def runs_trial(rng):
    """Each run is lucky on some topics."""
    table, each = items(rng, 500, 5), []
    for name in ("old", "new"):
        for seed in range(3):
            scores = rng.normal(0, 0.3, 5)[np.arange(500) % 5] + rng.normal(size=500)
            each.append(table.assign(model=name, seed=seed, score=scores))
    return named(pd.concat(each, ignore_index=True), run="seed")


def corpus_trial(rng):
    """One system makes more word errors, at one rate in short sentences and in long ones."""
    table = items(rng, 400, 4)
    references = [[f"w{word}" for word in rng.integers(500, size=size)] for size in rng.integers(3, 40, 400)]
    outputs = {
        name: [" ".join("x" if rng.random() < rate else word for word in words) for words in references]
        for name, rate in (("old", 0.1), ("new", 0.2))
    }
    table = table.assign(gold=list(map(" ".join, references)), **outputs).drop(columns="question")
    return named(table, reference="gold", metrics="wer", ignore=["topic", "level", "language"])


def learners_trial(rng, other):
    """No feature tells anything of the target, so no learner is better anywhere."""
    table = pd.DataFrame(rng.normal(size=(300, 3)), columns=list("abc")).assign(kind=rng.choice(list("wxyz"), 300))
    table["y"] = rng.permutation(np.arange(300) % 2)
    learners = {"bayes": GaussianNB(), "other": other}
    result = fairtrial.run(table, target="y", learners=learners, metrics="accuracy", jobs=1, changes=True)
    found = result.to_dict()["changes"].get("slices", [])
    return alarms([], [], bool(found))


def sites_trial(rng):
    """Both learners use the site, and what they get from it is the same at each."""
    site, x = rng.integers(4, size=400), rng.normal(size=(400, 2))
    table = pd.DataFrame({"site": np.array(list("wxyz"))[site], "a": x[:, 0], "b": x[:, 1]})
    table["y"] = np.where(site % 2, 1, -1) * x[:, 0] + x[:, 1] + rng.normal(size=400)
    learners = {"line": LinearRegression(), "tree": DecisionTreeRegressor(max_depth=5, random_state=0)}
    result = fairtrial.run(table, target="y", learners=learners, metrics="mae", plan="2x5", jobs=1, changes=True)
    return alarms([], [], any(one["field"] == "site" for one in result.to_dict()["changes"].get("slices", [])))


def planted_trial(rng, alike):
    """100 of the 1,000 items are 25 points worse."""
    table = items(rng)
    table = answered(table, 0.7, np.where(table["topic"] == "topic da", 0.45, 0.7), rng, alike)
    return {(DEFAULT, FOUND): any((one["field"], one["value"]) == ("topic", "topic da") for one in slices_of(table))}


CELLS = [
    Cell("compare", "slices: 18 equal ones of 1000 items", equal_trial),
    Cell("compare", "slices: 50 topics of 20 items that differ in spread", unequal_trial, in_kind=True),
    Cell("compare", "slices: one noisy topic among 40 quiet ones", one_noisy_trial, in_kind=True),
    Cell("compare", "slices: erratic against steady", skewed_trial, in_kind=True),
    Cell("compare", "slices: topics of whole documents", grouped_trial),
    Cell("compare", "slices: 3 runs that are lucky on some topics", runs_trial),
    Cell("compare", "slices: wer on short and long sentences", corpus_trial, in_kind=True),
    *(
        Cell(
            "run",
            f"slices: naive Bayes against {name}, on noise",
            functools.partial(learners_trial, other=other),
            trials=500,
            in_kind=True,
        )
        for name, other in (
            ("a tree", DecisionTreeClassifier(max_depth=4, random_state=0)),
            ("1-NN", KNeighborsClassifier(1)),
        )
    ),
    Cell("run", "slices: a line against a tree, on sites that are alike", sites_trial, trials=500, in_kind=True),
    Cell(
        "compare", "a planted slice, where the systems' results correlate", functools.partial(planted_trial, alike=0.5)
    ),
    Cell("compare", "a planted slice, where they are independent", functools.partial(planted_trial, alike=0)),
]
