"""Cells for tables whose structure no flag names: groups, copies, time, folds, raters, prompts and sides.

Each goes through the public function with no flag about that structure. A verdict that is withheld is no alarm. The
cells called "weak" have dependence at about the strength that a check most often misses.
"""

import functools

import numpy as np
import pandas as pd
from scipy import special

import fairtrial
from benchmarks.calibration.cells import DEFAULT, Cell, decided

RESAMPLES = 999
QUICK_RUN = {"learners": "baseline,knn:k=1", "jobs": 1, "plan": "2x5"}
FITTED = 400
"""The trials of a cell that fits scikit-learn's learners."""
PLAIN = "with the column left out"


def alarm(result):
    return {(DEFAULT, "false alarms"): any(map(decided, result.metrics[0].pairs))}


def days(count):
    return pd.date_range("2024-01-01", periods=count).astype(str)


def patients_trial(column, spread, agreement, rng, patients=40, visits=4):
    """The features know the patient and nothing else. A visit has its patient's label with the chance `agreement`."""
    owner = np.repeat(np.arange(patients), visits)
    features = rng.normal(0, 1, (patients, 4))[owner] + rng.normal(0, spread, (len(owner), 4))
    sick = np.where(
        rng.random(len(owner)) < agreement, (rng.permutation(patients) % 2)[owner], rng.integers(0, 2, len(owner))
    )
    table = pd.DataFrame(features.round(3), columns=list("abcd"))
    table = table.assign(**{column: [f"P{at:02}" for at in owner]}, sick=np.where(sick, "yes", "no"))
    return alarm(fairtrial.run(table, target="sick", metrics="accuracy", **QUICK_RUN))


def copies_trial(copied, times, rng, rows=150):
    """So many rows of noise stand so many times."""
    table = pd.DataFrame(rng.normal(0, 1, (rows, 5)).round(3), columns=list("abcde"))
    table["sick"] = np.where(np.arange(rows) % 2, "yes", "no")
    table = pd.concat([table, *[table[:copied]] * (times - 1)]).sample(frac=1, random_state=rng).reset_index(drop=True)
    return alarm(fairtrial.run(table, target="sick", metrics="accuracy", **QUICK_RUN))


def walks_trial(rng, rows=200):
    """Two learners each read random walks of their own, which say nothing of the target's."""
    table = pd.DataFrame(rng.normal(0, 1, (rows, 5)).cumsum(axis=0).round(3), columns=[*"abcd", "price"])
    learners = {"one": {"use": "knn:k=1", "only": ["a", "b"]}, "other": {"use": "knn:k=1", "only": ["c", "d"]}}
    return alarm(fairtrial.run(table.assign(date=days(rows)), target="price", metrics="mse", learners=learners, jobs=1))


WORDS = ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heath", "inlet"]


def speakers_trial(speakers, effect, rng, *, in_kind=False, column="speaker", names=None, others=0):
    """With `in_kind`, one system is the same for all speakers, and the other suits a few of them much better.

    `others` is the number of harmless columns beside theirs.
    """
    owner = np.repeat(np.arange(speakers), rng.integers(5, 25, speakers) * 20 // speakers)
    effects = rng.normal(0, effect, (2, speakers))
    if in_kind:
        effects = np.array([np.zeros(speakers), effect * (rng.gamma(4, 0.5, speakers) - 2)])
    scores = 0.6 + effects[:, owner] + rng.normal(0, 0.1, (2, len(owner)))
    labels = [names[at] if names else f"s{at}" for at in owner]
    table = pd.DataFrame({"id": range(len(owner)), column: labels, "a": scores[0], "b": scores[1]})
    for at in range(others):
        table[f"kind_{at}"] = rng.choice(WORDS[: 3 + 2 * at], len(owner))
    return alarm(fairtrial.compare(table, resamples=RESAMPLES))


def crossed_trial(rng, prompts=30, voices=20):
    prompt, voice = np.divmod(np.arange(prompts * voices), voices)
    scores = rng.normal(0, 0.03, (2, prompts))[:, prompt] + rng.normal(0, 0.03, (2, voices))[:, voice]
    scores += rng.normal(0.6, 0.1, scores.shape)
    table = pd.DataFrame({"id": range(len(prompt)), "prompt": prompt, "voice": voice, "a": scores[0], "b": scores[1]})
    return alarm(fairtrial.compare(table, group=["prompt", "voice"], resamples=RESAMPLES))


def cross_validated(repeats, folds, rng, rows=200):
    """Whether two 1-NN learners, each on useful features of its own, are right on each row in each repeat."""
    truth, parts = rng.integers(0, 2, rows), []
    points = rng.normal(0, 1, (2, rows, 3)) + 0.7 * truth[:, None]
    distances = ((points[:, :, None] - points[:, None]) ** 2).sum(axis=3)
    for repeat in range(repeats):
        fold = rng.permutation(rows) % folds
        a, b = (truth[np.where(fold[:, None] == fold, np.inf, distances).argmin(axis=2)] == truth).astype(int)
        parts.append(pd.DataFrame({"id": range(rows), "repeat": repeat, "fold": fold, "a": a, "b": b}))
    return pd.concat(parts, ignore_index=True)


def fold_scores_trial(repeats, folds, rng):
    scores = cross_validated(repeats, folds, rng).groupby(["repeat", "fold"], as_index=False)[["a", "b"]].mean()
    return alarm(fairtrial.compare(scores if repeats > 1 else scores.drop(columns="repeat")))


def fold_of_each_item_trial(rng):
    return alarm(fairtrial.compare(cross_validated(1, 5, rng).drop(columns="repeat")))


def seeds_on_folds_trial(rng, *, anew):
    """Each seed deals the folds `anew`, or all have the same ones."""
    table = cross_validated(3, 5, rng) if anew else pd.concat([cross_validated(1, 5, rng)] * 3, ignore_index=True)
    return alarm(fairtrial.compare(table.drop(columns="repeat").assign(seed=table.index // 200), resamples=RESAMPLES))


def raters_trial(pool, each, taste, rng, *, batch=1, items=100, systems="ab", judge=fairtrial.compare, **options):
    """So many raters of the pool score each output. They are dealt to batches of items, for each system anew."""
    strictness, difficulty, parts = rng.normal(0, 0.4, pool), rng.normal(0, 0.5, items), []
    for system in systems:
        who = np.repeat(np.argsort(rng.random((items // batch, pool)), axis=1)[:, :each], batch, axis=0)
        quality, leaning = difficulty + rng.normal(0, 0.5, items), strictness + rng.normal(0, taste, pool)
        marks = (3 + quality[:, None] + leaning[who] + rng.normal(0, 0.6, who.shape)).round().clip(1, 5)
        columns = {
            "item": np.repeat(range(items), each),
            "rater": [f"r{at}" for at in who.ravel()],
            "rating": marks.ravel(),
        }
        parts.append(pd.DataFrame({"system": system, **columns}))
    table = pd.concat(parts, ignore_index=True)
    return alarm(
        judge(table, **(options or {"rater": "rater", "resamples": RESAMPLES}), system="system", value="rating")
    )


def raters_and_a_judge_trial(rng, items=150, raters=3):
    quality = rng.normal(3, 1, (2, items, 1))
    human = quality + rng.normal(0, 0.3, (2, 1, raters)) + rng.normal(0, 0.5, (2, items, raters))
    human[:, 50:] = np.nan
    judge = np.repeat(quality + rng.normal(0, 0.4, quality.shape), raters)
    index = pd.MultiIndex.from_product([["a", "b"], range(items), range(raters)], names=["system", "item", "rater"])
    table = index.to_frame(index=False).assign(judge=judge, human=human.ravel())
    return alarm(fairtrial.compare(table, value="judge", human="human", rater="rater"))


def resamples_trial(rng, items=200):
    """The accuracies on 100 bootstrap samples of one test set."""
    right = rng.random((2, items)) < 0.8
    a, b = right[:, rng.integers(0, items, (100, items))].mean(axis=2)
    return alarm(fairtrial.compare(pd.DataFrame({"bootstrap": range(100), "a": a, "b": b})))


def attempts_table(trials, spread, rng, *, lead=0.0, items=300):
    """Each system's trials differ as runs do. Items differ in difficulty, and a little in whom they suit."""
    ease = rng.normal(0, 1.5, items) + rng.normal(0, 0.5, (2, 1, items)) + rng.normal(0, spread, (2, trials, 1))
    right = rng.random(ease.shape) < special.expit(ease + np.array([lead, 0])[:, None, None])
    index = pd.MultiIndex.from_product([["a", "b"], range(trials), range(items)], names=["model", "trial", "item"])
    return index.to_frame(index=False).assign(correct=right.ravel() * 1)


def attempts_trial(trials, spread, rng):
    return alarm(fairtrial.compare(attempts_table(trials, spread, rng), resamples=RESAMPLES))


def harmless_attempts_trial(rng):
    table = attempts_table(3, 0, rng, lead=0.345)
    return power(functools.partial(fairtrial.compare, resamples=RESAMPLES), table, "trial")


def ids_trial(speakers, effect, rng, each=20):
    owner = np.repeat(np.arange(speakers), each)
    a, b = 0.6 + rng.normal(0, effect, (2, speakers))[:, owner] + rng.normal(0, 0.1, (2, len(owner)))
    ids = [f"{1272 + 37 * speaker}-{at % 2}-{at:04}" for at, speaker in enumerate(owner)]
    return alarm(fairtrial.compare(pd.DataFrame({"id": ids, "a": a, "b": b}), resamples=RESAMPLES))


def spells_trial(length, spread, rng, count=800):
    """Each spell of so many battles favours a system of its own."""
    odds = rng.normal(0, spread, count // length + 1)[(np.arange(count) + rng.integers(length)) // length]
    table = pd.DataFrame({"tstamp": 1.7e9 + rng.exponential(60, count).cumsum(), "model_a": "a", "model_b": "b"})
    table["winner"] = np.where(rng.random(count) < special.expit(odds), "a", "b")
    table.loc[rng.random(count) < 0.5, ["model_a", "model_b"]] = ["b", "a"]
    return alarm(fairtrial.arena(table))


def forecasts_trial(length, ahead, rng, *, in_kind=False):
    """Errors of forecasts so many steps ahead. With `in_kind`, the second's are as large, and independent."""
    shocks = rng.normal(0, 1, (2, length + ahead - 1))
    errors = np.array([np.convolve(own, np.ones(ahead) / np.sqrt(ahead), "valid") for own in shocks])
    if in_kind:
        errors[1] = rng.normal(0, 1, length)
    actual = 100 + rng.normal(0, 1, length).cumsum()
    table = pd.DataFrame({"date": days(length), "actual": actual, "a": actual + errors[0], "b": actual + errors[1]})
    return alarm(fairtrial.compare(table, reference="actual", metrics="mae", resamples=RESAMPLES))


def drifting_scores_trial(memory, rng, length=300):
    noise = rng.normal(0, 1, (2, length + 50))
    for at in range(1, noise.shape[1]):
        noise[:, at] += memory * noise[:, at - 1]
    table = pd.DataFrame({"date": days(length), "a": noise[0, 50:], "b": noise[1, 50:]})
    return alarm(fairtrial.compare(table, resamples=RESAMPLES))


def battles(rng, systems=4, count=600, side=0.0, first=0.0, lead=0.0, **groupings):
    """Each grouping is a number of groups, and how much a system's strength varies between them."""
    left = rng.integers(0, systems, count)
    right = (left + rng.integers(1, systems, count)) % systems
    turned = (right == 0) & (rng.random(count) < first)
    left, right = np.where(turned, right, left), np.where(turned, left, right)
    odds, columns = side + lead * ((left == 0) * 1.0 - (right == 0)), {}
    for name, (groups, spread) in groupings.items():
        columns[name], strengths = rng.integers(0, groups, count), rng.normal(0, spread, (groups, systems))
        odds = odds + strengths[columns[name], left] - strengths[columns[name], right]
    names, won = np.array(list("abcdef")), rng.random(count) < special.expit(odds)
    sides = {"model_a": names[left], "model_b": names[right], "winner": np.where(won, "model_a", "model_b")}
    return pd.DataFrame({**columns, **sides})


def arena_trial(rng, **design):
    return alarm(fairtrial.arena(battles(rng, **design)))


def families_trial(rng, families=12, each=4, effect=0.02):
    owner = np.repeat(np.arange(families), each)
    a, b = 0.8 + rng.normal(0, effect, (2, families))[:, owner] + rng.normal(0, 0.01, (2, len(owner)))
    table = pd.DataFrame({"dataset": [f"d{at}" for at in range(len(owner))], "source": [f"f{at}" for at in owner]})
    return alarm(fairtrial.rank(table.assign(a=a, b=b)))


def lone_run_trial(rng, items=500):
    difficulty = rng.normal(0, 3, items)

    def run():
        return (rng.random(items) < special.expit(2 + difficulty + rng.normal(0, 0.4))).astype(int)

    return alarm(fairtrial.compare({"a": [run() for _ in range(5)], "b": run()}))


def power(judge, table, column):
    """With a harmless column, and without it."""
    each = {DEFAULT: judge(table), PLAIN: judge(table.drop(columns=column))}
    return {(method, "power"): decided(result.metrics[0].pairs[0]) for method, result in each.items()}


def harmless_trial(column, rng, items=300):
    """The gap has a power of 80%."""
    labels = days(items) if column == "date" else [f"t{at}" for at in rng.integers(0, 20, items)]
    gap = 2.81 * np.sqrt(2 / items)
    table = pd.DataFrame(
        {"id": range(items), column: labels, "a": rng.normal(gap, 1, items), "b": rng.normal(0, 1, items)}
    )
    return power(functools.partial(fairtrial.compare, resamples=RESAMPLES), table, column)


def harmless_prompts_trial(rng):
    return power(fairtrial.arena, battles(rng, systems=2, count=300, lead=0.33, prompt=(20, 0)), "prompt")


def cell(part, name, trial, *arguments, in_kind=False, rare=False, **options):
    trial = functools.partial(trial, *arguments, **options, **({"in_kind": True} if in_kind else {}))
    return Cell(part, f"no flag, {name}", trial, in_kind=in_kind, known=True, rare=rare)


def against_a_constant(name, trial, *arguments):
    return Cell("run", f"no flag, {name}", functools.partial(trial, *arguments), FITTED, in_kind=True, known=True)


CELLS = [
    against_a_constant("a patient column", patients_trial, "patient", 0.3, 1),
    against_a_constant("patients in a column of another name", patients_trial, "k7", 0.3, 1),
    against_a_constant("weak: visits agree little with their patient", patients_trial, "patient", 0.3, 0.45),
    against_a_constant("weak: likewise in a column of another name", patients_trial, "k7", 0.3, 0.6),
    against_a_constant("a third of the rows thrice", copies_trial, 50, 3),
    against_a_constant("weak: three rows twice", copies_trial, 3, 2),
    Cell("run", "no flag, dated random walks", walks_trial, FITTED, known=True),
    cell("compare", "20 speakers", speakers_trial, 20, 0.05),
    cell("compare", "20 speakers, even against uneven", speakers_trial, 20, 0.07, in_kind=True),
    cell("compare", "weak: 20 speakers", speakers_trial, 20, 0.022),
    cell("compare", "6 speakers", speakers_trial, 6, 0.05),
    cell("compare", "weak: 6 speakers", speakers_trial, 6, 0.02),
    cell("compare", "weak: 12 speakers", speakers_trial, 12, 0.022),
    *(cell("compare", f"weak: {count} speakers", speakers_trial, count, 0.018) for count in (3, 4, 5)),
    *(
        cell("compare", f"weak: {count} speakers under another header", speakers_trial, count, 0.018, column="c")
        for count in (3, 5)
    ),
    *(
        cell("compare", f"weak: {count} speakers beside 4 other columns", speakers_trial, count, 0.022, others=4)
        for count in (4, 8, 20)
    ),
    cell(
        "compare", "weak: 8 named speakers among 5 columns", speakers_trial, 8, 0.022, column="c", names=WORDS, others=4
    ),
    cell(
        "compare",
        "weak: 4 speakers that neither header nor values show to be a sample",
        speakers_trial,
        4,
        0.018,
        column="c",
        names=WORDS,
        rare=True,
    ),
    cell("compare", "columns of 5 repeats and 5 folds", fold_scores_trial, 5, 5),
    cell("compare", "a column of 10 folds", fold_scores_trial, 1, 10),
    cell("compare", "the fold of each item", fold_of_each_item_trial),
    cell("compare", "3 seeds on the same folds of items", seeds_on_folds_trial, anew=False),
    cell("compare", "3 seeds with folds of their own", seeds_on_folds_trial, anew=True),
    cell("compare", "3 raters with tastes", raters_trial, 3, 3, 0.25),
    cell("compare", "2 raters with tastes", raters_trial, 2, 2, 0.25),
    cell("compare", "2 raters with strong tastes", raters_trial, 2, 2, 0.4),
    cell("compare", "3 raters with tastes, 5 systems", raters_trial, 3, 3, 0.4, systems="abcde"),
    cell("compare", "weak: 6 raters with tastes", raters_trial, 6, 6, 0.1),
    cell("compare", "2 of 6 raters, dealt in batches", raters_trial, 6, 2, 0, batch=10),
    cell("compare", "3 of 12 raters with tastes", raters_trial, 12, 3, 0.4, resamples=RESAMPLES),
    cell("compare", "1 of 20 raters with tastes", raters_trial, 20, 1, 0.4),
    cell("compare", "3 raters with tastes, median", raters_trial, 3, 3, 0.4, metrics="median", resamples=RESAMPLES),
    cell("race", "3 raters with tastes, in a race", raters_trial, 3, 3, 0.6, judge=fairtrial.race, bounds=(1, 5)),
    cell("compare", "20 speakers inside the ids", ids_trial, 20, 0.05),
    cell("compare", "weak: 12 speakers inside the ids", ids_trial, 12, 0.022),
    cell("compare", "3 trials that are runs", attempts_trial, 3, 0.5),
    *(cell("compare", f"weak: {count} trials that are runs", attempts_trial, count, 0.2) for count in (2, 3, 5)),
    cell("arena", "spells of 40 battles", spells_trial, 40, 1),
    cell("arena", "weak: spells of 20 battles", spells_trial, 20, 0.35),
    cell("judge", "3 raters with tastes beside a judge", raters_and_a_judge_trial),
    cell("compare", "bootstrap samples of one test set", resamples_trial),
    cell("compare", "forecasts 7 steps ahead", forecasts_trial, 365, 7),
    cell("compare", "forecasts 7 steps ahead against 1", forecasts_trial, 365, 7, in_kind=True),
    cell("compare", "100 forecasts 7 steps ahead", forecasts_trial, 100, 7),
    cell("compare", "weak: dated scores that correlate 0.1", drifting_scores_trial, 0.1),
    cell("compare", "one run beside five", lone_run_trial),
    Cell("compare", "two crossed groupings", crossed_trial, known=True),
    cell("rank", "12 families of data sets", families_trial),
    cell("rank", "weak: 8 families of data sets", families_trial, families=8, each=5, effect=0.006),
    cell("rank", "weak: 4 families of data sets", families_trial, families=4, each=10, effect=0.005),
    cell("arena", "shared prompts", arena_trial, prompt=(30, 0.7)),
    cell("arena", "weak: shared prompts", arena_trial, prompt=(30, 0.25)),
    cell("arena", "weak: 4 voters", arena_trial, systems=2, count=400, voter=(4, 0.2)),
    cell("arena", "weak: 4 prompts", arena_trial, systems=2, count=400, prompt=(4, 0.25)),
    cell("arena", "weak: 10 prompts", arena_trial, systems=2, count=400, prompt=(10, 0.25)),
    cell("arena", "weak: 20 prompts, 2 systems", arena_trial, systems=2, count=400, prompt=(20, 0.3)),
    cell("arena", "a favoured side", arena_trial, systems=2, count=400, side=0.5, first=0.6),
    cell("arena", "weak: a favoured side", arena_trial, systems=2, count=400, side=0.2, first=0.6),
    cell("arena", "voters crossed with prompts", arena_trial, count=1200, prompt=(40, 0.7), voter=(20, 0.2)),
    cell("arena", "voters and prompts that matter alike", arena_trial, count=1200, prompt=(40, 0.5), voter=(30, 0.5)),
    cell("power", "a harmless column of 20 values", harmless_trial, "topic"),
    cell("power", "a harmless date", harmless_trial, "date"),
    cell("power", "3 trials that are attempts", harmless_attempts_trial),
    cell("power", "20 harmless prompts", harmless_prompts_trial),
]
