"""Cells for `arena`, for a judge that people's labels correct, and for the raters' agreement."""

import functools
import itertools

import numpy as np
import pandas as pd
from scipy import special, stats

import fairtrial
from benchmarks.calibration.cells import ALPHA, DEFAULT, Cell, decided
from benchmarks.calibration.on_repeats import outcome

AS_INDEPENDENT, JUDGE_ALONE = "battles as independent, prompts ignored", "a biased judge taken at its word"
WIDTH = "width against the labels alone"


def arena_trial(systems, prompts, rng, *, each=20, ties=0.2, erratic=False, unequal=False, first=0.0):
    """Each system has its own luck on each prompt, which all of its battles there share.

    An `erratic` system has all of that luck. With `first`, the left side has an advantage, and s0 is mostly there.
    """
    sizes = np.ceil(each * rng.lognormal(-0.5, 1, prompts)).astype(int) if unequal else np.full(prompts, each)
    prompt = np.repeat(np.arange(prompts), sizes)
    luck = rng.normal(size=(prompts, systems)) * (each > 1) * ([2, *[0] * (systems - 1)] if erratic else 0.7)
    left = rng.integers(systems, size=len(prompt))
    right = (left + rng.integers(1, systems, size=len(prompt))) % systems
    swapped = (right == 0) & (rng.random(len(prompt)) < 0.7 * bool(first))
    left, right = np.where(swapped, [right, left], [left, right])
    won = rng.random(len(prompt)) < special.expit(luck[prompt, left] - luck[prompt, right] + first)
    winner = np.where(rng.random(len(prompt)) < ties, "tie", np.where(won, "left", "right"))
    names = np.array([f"s{at}" for at in range(systems)])
    table = pd.DataFrame({"left": names[left], "right": names[right], "winner": winner, "prompt": prompt})
    options = {"group": "prompt" if each > 1 else None, "covariate": "position" if first else None}
    try:
        result = fairtrial.arena(table, **options)
    except fairtrial.InputError:  # On few battles, a system may never lose.
        return {(DEFAULT, "false alarms"): False}
    pair, one = result.pair("s0", "s1"), result.system("s0")
    found = {
        (DEFAULT, "false alarms"): any(map(decided, result.metrics[0].pairs)),
        (DEFAULT, "difference covered"): (pair.low, pair.high, 0),
        (DEFAULT, "position-bias"): "position-bias" in {notice.code for notice in result.warnings},
    }
    if one.elo is not None:
        found[DEFAULT, "score covered"] = (one.low, one.high, 0)
    if each > 1 and not first:
        plain = fairtrial.arena(table, accept=["groups-suspected", "position-bias"])
        found[AS_INDEPENDENT, "false alarms"] = any(map(decided, plain.metrics[0].pairs))
    return found


def tied_claim_trial(systems, each, rng, margin=0.2):
    """s0 is worse than the others by exactly the margin: it ties, or now and then loses."""
    pairs = np.repeat(list(itertools.combinations(range(systems), 2)), each, axis=0)
    lost = (pairs[:, 0] == 0) & (rng.random(len(pairs)) < np.tanh(margin / 2))
    table = pd.DataFrame(np.char.add("s", pairs.astype(str)), columns=["left", "right"])
    result = fairtrial.arena(table.assign(winner=np.where(lost, "right", "tie")), claim="s0 >= s1", margin=margin)
    return {(DEFAULT, "false alarms"): result.claims[0].established}


def penalties_trial(labels, rng):
    """Most outputs have no error, and a few a grave one."""
    human = rng.choice([0, 0.1, 1, 5, 25], (2, 1000), p=[0.7, 0.08, 0.12, 0.07, 0.03])
    judge = np.minimum(human, 5) + rng.normal(0, 2, human.shape) + [[1], [0]]
    given = np.where(np.arange(1000) < np.array(labels)[:, None], human, np.nan)
    return outcome(fairtrial.compare(dict(zip("ab", judge, strict=True)), human=dict(zip("ab", given, strict=True))))


def graded(rng, n):
    """The judge correlates 0.9 with people, and gives a half a standard deviation more."""
    human = rng.normal(size=(2, n))
    return human, human + rng.normal(0, 0.484, (2, n)) + [[0.5], [0]], 0


def erratic(rng, n):
    human = rng.normal(size=(2, n)) * [[2], [0.3]]
    return human, np.tanh(human) + rng.normal(0, 0.3, (2, n)) + [[0.5], [0]], 0


def marks(rng, n, lenient=0.3):
    """The judge passes some of a's wrong answers, and is otherwise right."""
    human = (rng.random((2, n)) < rng.beta(2, 2, n)).astype(float)
    return human, np.maximum(human, rng.random((2, n)) < [[lenient], [0]]), 0.5


def stars(rng, n):
    human = rng.binomial(4, rng.beta(6, 2, n), (2, n)) + 1.0
    return human, np.clip(human + rng.integers(-1, 2, (2, n)) + [[1], [0]], 1, 5), 4


def judge_trial(draw, labels, rng, *, times=10, groups=None, whole_groups=False, apart=False):
    n = times * labels
    human, judge, truth = draw(rng, n)
    group, chosen = None, [np.arange(n) < labels] * 2
    if groups:
        group = np.arange(n) * groups // n if whole_groups else rng.integers(groups, size=n)
        shared = rng.normal(0, 0.7, (2, groups))[:, group]
        human, judge = human + shared, judge + shared + rng.normal(0, 0.3, (2, groups))[:, group]
    if apart:
        chosen = list(map(rng.permutation, chosen))
    given = np.where(chosen, human, np.nan)
    result = fairtrial.compare(
        dict(zip("ab", judge, strict=True)), human=dict(zip("ab", given, strict=True)), group=group
    )
    found = outcome(result, truth) | {(JUDGE_ALONE, "false alarms"): stats.ttest_rel(*judge).pvalue < ALPHA}
    if not groups and not apart:
        pair, alone = result.pair("a", "b"), stats.ttest_rel(*human[:, :labels]).confidence_interval()
        found[DEFAULT, WIDTH] = (pair.high - pair.low) / (alone.high - alone.low)
    return found


def rater_trial(items, rng):
    """Half of the variance is the raters' own, so alpha is a half."""
    quality = np.sqrt(0.5) * (rng.normal(size=(1, items, 1)) + rng.normal(size=(2, items, 1)))
    index = pd.MultiIndex.from_product([["a", "b"], range(items), range(3)], names=["system", "id", "rater"])
    table = pd.DataFrame({"score": (quality + rng.normal(size=(2, items, 3))).ravel()}, index).reset_index()
    result = fairtrial.compare(table, system="system", rater="rater", resamples=999)
    agreement = result.to_dict()["agreement"]
    return outcome(result, 0) | {(DEFAULT, "agreement covered"): (agreement["low"], agreement["high"], 0.5)}


def arena_cell(name, systems, prompts, *, in_kind=False, **options):
    return Cell("arena", name, functools.partial(arena_trial, systems, prompts, **options), in_kind=in_kind)


def judge_cell(name, draw, labels, **options):
    trial = functools.partial(judge_trial, draw, labels, **options)
    return Cell("judge", f"{labels} labels, {name}", trial, in_kind=True)


CELLS = [
    *(
        arena_cell(f"{systems} systems, {prompts} prompts with shared effects", systems, prompts)
        for systems in (2, 6)
        for prompts in (15, 100)
    ),
    arena_cell("20 systems, 15 prompts with shared effects", 20, 15, each=150),
    arena_cell("2 systems, 15 unequal prompts", 2, 15, unequal=True),
    arena_cell("6 systems, 15 unequal prompts", 6, 15, unequal=True),
    arena_cell("4 systems, 6 prompts", 4, 6, each=50),
    arena_cell("one erratic system among 4, 15 prompts", 4, 15, erratic=True, in_kind=True),
    arena_cell("2 systems, 30 independent battles", 2, 30, each=1),
    arena_cell("8 systems, 80 independent battles, most of them ties", 8, 80, each=1, ties=0.7),
    arena_cell("5 systems, 2000 independent battles", 5, 2000, each=1),
    arena_cell("one of 3 mostly shown first, allowed for", 3, 600, each=1, ties=0, first=1.0, in_kind=True),
    *(
        Cell(
            "arena",
            f">= at its edge, mostly ties, {systems} systems, {each} battles a pair",
            functools.partial(tied_claim_trial, systems, each),
            known=True,
        )
        for systems, each in ((2, 30), (3, 30), (3, 60), (2, 300))
    ),
    *(
        Cell(
            "judge",
            f"{a} labels against {b}, rare grave errors",
            functools.partial(penalties_trial, (a, b)),
            known=True,
        )
        for a, b in ((30, 30), (30, 200), (10, 100))
    ),
    *(judge_cell("graded, a judge that flatters one system", graded, labels) for labels in (10, 30, 200)),
    *(judge_cell("right or wrong, a lenient judge", marks, labels) for labels in (30, 200)),
    judge_cell("right or wrong, a judge that is seldom wrong", functools.partial(marks, lenient=0.15), 30, times=100),
    judge_cell("right or wrong, a lenient judge on 3,000 items", marks, 30, times=100),
    judge_cell("one to five stars, a judge that flatters one system", stars, 30),
    judge_cell("erratic against steady", erratic, 30),
    judge_cell("on other items for each system", graded, 30, apart=True),
    judge_cell("spread over 15 groups", graded, 60, groups=15),
    judge_cell("on 10 whole groups of 100", graded, 60, groups=100, whole_groups=True),
    *(Cell("compare", f"3 raters of {items} items", functools.partial(rater_trial, items)) for items in (20, 100)),
]
