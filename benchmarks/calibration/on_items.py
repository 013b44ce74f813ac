"""Cells for `compare`, for the adjustments, for equivalence and for the set of the best."""

import functools
import types

import numpy as np
from scipy import special

from benchmarks.calibration.cells import ALPHA, DATA, DEFAULT, Cell, alarms, decided, verdicts
from fairtrial.analysis.designs.items import PairedItems
from fairtrial.api.keywords import parsed
from fairtrial.core.judging import Judging
from fairtrial.core.options import CompareOptions
from fairtrial.core.predictions import Items
from fairtrial.inputs.outputs import observe, system_outputs
from fairtrial.inputs.panel import Panel, Sampling
from fairtrial.inputs.roles.settle import settle_roles
from fairtrial.inputs.systems import open_inputs
from fairtrial.metrics.metric import MetricOptions
from fairtrial.metrics.registry import find_metric

RESAMPLES = 999
"""A permutation test holds its level with any number; this keeps the study short."""


def judged(metric, systems, rng, sampling=None, **options):
    judging = Judging(resamples=RESAMPLES, seed=int(rng.integers(2**31)), **options)
    found = verdicts(Panel(metric, systems, sampling or Sampling()), PairedItems(), judging)
    return found.metrics[0], found.warnings


def power_trial(metric, a, b, rng, groups=None):
    """`a` is the better system."""
    comparison, _ = judged(metric, {"a": a, "b": b}, rng, Sampling(groups))
    return {(DEFAULT, "power"): comparison.best == ("a",)}


def null_trial(metric, a, b, truth, rng, groups=None):
    """`a` and `b` are lists of runs of two systems that are equally good."""
    comparison, notices = judged(metric, {"a": a, "b": b}, rng, Sampling(groups))
    first, (pair,) = next(system for system in comparison.systems if system.name == "a"), comparison.pairs
    found = alarms([pair], notices) | {
        (DEFAULT, "score covered"): (first.low, first.high, truth),
        (DEFAULT, "difference covered"): (pair.low, pair.high, 0),
    }
    if groups is not None and metric.from_sums and len(groups) < 1000:
        weights = rng.multinomial(len(groups), np.full(len(groups), 1 / len(groups)), 200)
        low, high = np.quantile(metric.from_sums(weights @ a[0]) - metric.from_sums(weights @ b[0]), [0.025, 0.975])
        found["bootstrap over items, groups ignored", "false alarms"] = low > 0 or high < 0
    return found


@functools.cache
def real_outputs(name, rival="ONLINE-W"):
    if name == "wer":
        folder, files = DATA / "outputs/librispeech", ("systems/wfst.tsv", "systems/db-rnnt.tsv")
        options = {"reference": folder / "ref.tsv", "group": folder / "utt2spk"}
    else:
        folder, files = DATA / "outputs/wmt24-en-de", ("systems/ONLINE-B.txt", f"systems/{rival}.txt")
        options = {"reference": folder / "refA.txt", "group": f"{folder}/docs.tsv:2"}
    options, wanted = parsed(CompareOptions, options), {name: None}
    inputs = open_inputs([folder / file for file in files], options.outputs)
    found = observe(settle_roles(inputs, options.outputs, wanted, None))
    (panel,) = system_outputs(found, wanted, options).compared.panels
    ((a,), (b,)), groups = panel.statistics.values(), panel.sampling.groups
    return panel.metric, a, b, [np.flatnonzero(groups == group) for group in np.unique(groups)]


def swapped_trial(name, count, rng, *, grouped=True, peers=True):
    """Documents or speakers are drawn from the whole set, and the two systems change places in half of them."""
    metric, a, b, members = real_outputs(name)
    drawn = (
        [members[at] for at in rng.integers(len(members), size=count)]
        if grouped
        else rng.integers(len(a), size=(count, 1))
    )
    rows, groups = np.concatenate(drawn), np.repeat(np.arange(count), list(map(len, drawn)))
    swap = (rng.random(count) < 0.5)[groups, None]
    first, second = np.where(swap, b[rows], a[rows]), np.where(swap, a[rows], b[rows])
    found = null_trial(
        metric, [first], [second], metric.score_rows(np.vstack([a, b])), rng, groups if grouped else None
    )
    if peers and name == "bleu" and (count == 30 or not grouped):
        found["sacreBLEU's paired bootstrap", "false alarms"] = _sacrebleu_p(first, second, rng) < ALPHA
    better, worse = sorted(real_outputs(name, "Aya23")[1:3], key=metric.score_rows, reverse=metric.higher_is_better)
    return found | power_trial(metric, [better[rows]], [worse[rows]], rng, groups if grouped else None)


def _sacrebleu_p(first, second, rng):
    """sacreBLEU's own test, fed the segments' statistics so that no text is tokenised again."""
    from sacrebleu import BLEU, significance

    bleu = BLEU()
    theirs = [np.column_stack([rows[:, 4], rows[:, 8], rows[:, :8]]).astype(int).tolist() for rows in (first, second)]
    bleu._extract_corpus_statistics = lambda *_: theirs[1]
    baseline = {"bleu": (theirs[0], types.SimpleNamespace(score=bleu._aggregate_and_compute(theirs[0]).score))}
    significance.sacrelogger.disabled = True
    return significance._paired_bs_test(baseline, "", second, None, {"bleu": bleu}, 300, -1, int(rng.integers(2**31)))[
        1
    ]["bleu"].p_value


def latent(rng, n, systems=2, groups=None):
    """Standard normal abilities: half of the variance is the item's, and groups hold 30% of each part."""

    def part(*shape):
        draws = rng.normal(size=(*shape, n))
        return (
            draws
            if groups is None
            else np.sqrt(0.7) * draws + np.sqrt(0.3) * rng.normal(size=(*shape, groups.max() + 1))[..., groups]
        )

    return np.sqrt(0.5) * (part() + part(systems))


SHAPES = {
    "normal": (lambda z: z, 0, 0),
    "lognormal": (np.exp, np.exp(0.5), 1),
    "Student 3": (lambda z: special.stdtrit(3, special.ndtr(z)), 0, 0),
    **{
        f"right {share:.0%}": (lambda z, share=share: (z < special.ndtri(share)).astype(float), share, None)
        for share in (0.03, 0.5, 0.97)
    },
}
"""From an ability to a score, with the true mean and median."""


def summary(name):
    return find_metric(name, "scores", MetricOptions())


def rows_of(metric, values):
    return metric.statistics(Items(None, values))


def scores_trial(shape, n, rng, *, name="mean", group_count=None):
    groups = None
    if group_count:
        groups = np.repeat(
            np.arange(group_count), np.ceil(rng.lognormal(np.log(n / group_count) - 0.32, 0.8, group_count)).astype(int)
        )
    to_score, mean, median = SHAPES[shape]
    metric = summary(name)
    z = latent(rng, n if groups is None else len(groups), 2, groups)
    a, b = (rows_of(metric, draws) for draws in to_score(z))
    # Leads that keep power away from 0 and 1. An item is right below a threshold, which shows less than a score does.
    lead = np.sqrt(1 / n + (0.4 / group_count if group_count else 0)) * (-4.5 if median is None else 2.6)
    return null_trial(metric, [a], [b], mean if name == "mean" else median, rng, groups) | power_trial(
        metric, [rows_of(metric, to_score(z[0] + lead))], [b], rng, groups
    )


def runs_trial(count, rng):
    """Seeds move a run's mean twice as far as the draw of 500 items does."""
    values = latent(rng, 500, 2 * count) + rng.normal(0, 0.09, (2 * count, 1))
    runs = [rows_of(summary("mean"), draws) for draws in values]
    first_runs = judged(summary("mean"), {"a": runs[:1], "b": runs[-1:]}, rng, test="t")[0]
    found = null_trial(summary("mean"), runs[:count], runs[count:], 0, rng)
    found["one run each, seeds ignored", "false alarms"] = decided(first_runs.pairs[0])
    ahead = [rows_of(summary("mean"), draws + 0.4 / np.sqrt(count)) for draws in values[:count]]
    return found | power_trial(summary("mean"), ahead, runs[count:], rng)


def labels_trial(name, n, rng):
    metric = find_metric(name, "labels", MetricOptions(("0", "1"), 1))
    truth = (rng.random(n) < 0.3).astype(int)
    if not 2 <= truth.sum() <= n - 2:
        return labels_trial(name, n, rng)
    scores = latent(rng, n) + 1.5 * truth
    a, b, weak = (
        metric.statistics(Items(truth, (score > 0.75).astype(int), None, score))
        for score in [*scores, scores[1] - 7 / np.sqrt(n) * (truth - 0.5)]
    )
    right = special.ndtr(0.75)
    f1 = np.mean([2 * share * right / (2 * share * right + 1 - right) for share in (0.3, 0.7)])
    found = null_trial(metric, [a], [b], special.ndtr(1.5 / np.sqrt(2)) if name == "auc" else f1, rng)
    return found | power_trial(metric, [a], [weak], rng)


def twelve_trial(adjust, lead, rng):
    """The first system leads by `lead` standard errors of a difference; the other eleven are equal."""
    values = latent(rng, 200, 12)
    values[0] += lead / np.sqrt(200)
    systems = {str(at): [rows_of(summary("mean"), scores)] for at, scores in enumerate(values)}
    comparison, _ = judged(summary("mean"), systems, rng, adjust=adjust, test="t")
    if lead:
        return {(DEFAULT, "false alarms"): "0" not in comparison.best}
    return {(DEFAULT if adjust != "none" else "no adjustment", "false alarms"): any(map(decided, comparison.pairs))}


def edge_trial(shape, n, margin, rng):
    """The true difference is the margin itself, so "equivalent" is false."""
    z = latent(rng, n)
    values = z + [[margin], [0]] if shape == "normal" else (z < special.ndtri([[0.9 + margin], [0.9]])).astype(float)
    comparison, _ = judged(
        summary("mean"),
        {name: [rows_of(summary("mean"), scores)] for name, scores in zip("ab", values, strict=True)},
        rng,
        margin=margin,
    )
    return {(DEFAULT, "false alarms"): comparison.pairs[0].p_equivalence < ALPHA}


def just_normal_trial(kind, rng, n=1001):
    """The fewest items, and about the fewest that carry a difference, for which no swaps are drawn."""
    if kind == "ratings":
        a = rng.integers(2, 5, n).astype(float)
        b = a + rng.choice([-1, 0, 1], n, p=[0.11, 0.78, 0.11])
    else:
        a, b = rng.normal(3, 0.2, n), 2 + rng.gamma(4, 1 / 4, n)
    return null_trial(summary("mean"), [rows_of(summary("mean"), a)], [rows_of(summary("mean"), b)], 3, rng)


def cell(part, name, trial, /, *arguments, real=False, **options):
    return Cell(part, name, lambda rng, **more: trial(*arguments, rng, **options, **more), real=real, dear_peers=real)


CELLS = [
    *(
        cell("compare", f"WMT24 {name}, {count} documents", swapped_trial, name, count, real=True)
        for name, count in [("bleu", 5), ("bleu", 12), ("bleu", 30), ("bleu", 171), ("chrf", 60)]
    ),
    cell("compare", "WMT24 bleu, 100 segments", swapped_trial, "bleu", 100, grouped=False, real=True),
    *(
        cell("compare", f"LibriSpeech wer, {count} speakers", swapped_trial, "wer", count, real=True)
        for count in (5, 12, 33)
    ),
    *(
        cell("compare", f"{shape}, {n} items", scores_trial, shape, n)
        for shape, sizes in {
            "right 3%": (20, 200, 5000),
            "right 50%": (20, 200),
            "right 97%": (50, 1000),
            "normal": (20, 1001),
            "lognormal": (20, 200, 1001, 5000),
            "Student 3": (50,),
        }.items()
        for n in sizes
    ),
    *(
        cell("compare", f"{shape}, {count} unequal groups", scores_trial, shape, n, group_count=count)
        for shape, n, count in [
            ("normal", 200, 5),
            ("right 50%", 200, 10),
            ("normal", 400, 20),
            ("right 97%", 500, 50),
            ("right 50%", 1000, 200),
        ]
    ),
    *(
        cell("compare", f"median of lognormal, {n} items", scores_trial, "lognormal", n, name="median")
        for n in (20, 200)
    ),
    *(
        Cell("compare", f"{kind}, 1001 items", functools.partial(just_normal_trial, kind), 5000, in_kind=True)
        for kind in ("ratings", "steady against skewed")
    ),
    cell("compare", "median of normal, 15 unequal groups", scores_trial, "normal", 150, name="median", group_count=15),
    *(cell("compare", f"{count} runs a system", runs_trial, count) for count in (2, 3, 10)),
    *(
        cell("compare", f"{name}, {n} items", labels_trial, name, n)
        for name, n in [("auc", 50), ("auc", 500), ("f1-macro", 50)]
    ),
    *(
        cell("adjustments", f"12 equal systems, {adjust}", twelve_trial, adjust, 0)
        for adjust in ("holm", "bonferroni", "bh", "by", "romano-wolf", "none")
    ),
    cell("best", "the true best of 12 is left out of the set", twelve_trial, "holm", 0.2),
    *(
        cell("equivalence", f"{shape}, {n} items, margin {margin}", edge_trial, shape, n, margin)
        for shape, n, margin in [("normal", 30, 0.6), ("right 90%", 300, 0.05), ("right 90%", 3000, 0.02)]
    ),
]
