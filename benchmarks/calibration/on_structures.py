"""Cells for `compare` on several labels for each item, and on times to an event."""

import functools

import numpy as np
from scipy import special

import fairtrial
from benchmarks.calibration.cells import Cell, alarms
from benchmarks.calibration.on_items import latent, null_trial, power_trial
from fairtrial.core.predictions import Items
from fairtrial.metrics.metric import MetricOptions
from fairtrial.metrics.registry import find_metric

F1 = 0.7
SHARES = {"6 labels": np.linspace(0.15, 0.45, 6), "20 labels, some rare": np.geomspace(0.02, 0.3, 20)}


def _marks(truth, shares, ability, recall, f1=F1):
    """Each label has this recall, and as many false alarms as give it this F1. So have all labels, pooled."""
    alarms = shares * (2 * recall / f1 - 1 - recall) / (1 - shares)
    chance = special.ndtr(ability)
    return np.where(truth, chance < recall, chance > 1 - alarms)


def labels_trial(name, labels, n, recalls, rng):
    """An item that is hard is so for all its labels, and for both systems."""
    shares = SHARES[labels]
    metric = find_metric(name, "label sets", MetricOptions(tuple(map(str, range(len(shares))))))
    truth = special.ndtr(latent(rng, n, len(shares)).T) < shares
    abilities = latent(rng, n, 2 * len(shares)).T
    first, second = np.split(abilities, 2, axis=1)
    a, b, better = (
        [metric.statistics(Items(truth, _marks(truth, shares, *system)))]
        for system in ((first, recalls[0]), (second, recalls[1]), (first, 0.77, 0.77))
    )
    return null_trial(metric, a, b, F1, rng) | power_trial(metric, better, b, rng)


def areas_trial(labels, n, rng):
    """Both have an AUC of 0.8 on each label. One is far surer of some positives than of others."""
    shares = SHARES[labels]
    metric = find_metric("auc", "label sets", MetricOptions(tuple(map(str, range(len(shares))))))
    truth = special.ndtr(latent(rng, n, len(shares)).T) < shares
    truth[: 2 * len(shares)] |= np.tile(np.eye(len(shares), dtype=bool), (2, 1))
    first, second = np.split(latent(rng, n, 2 * len(shares)).T, 2, axis=1)

    def system(noise, spread, area=0.8):
        scores = np.where(truth, special.ndtri(area) * np.hypot(1, spread) + spread * noise, noise)
        return [metric.statistics(Items(truth, truth, special.expit(scores), scores))]

    b = system(second, 3)
    return null_trial(metric, system(first, 1), b, 0.8, rng) | power_trial(metric, system(first, 1, 0.86), b, rng)


C_INDEX = find_metric("c-index", "risks", MetricOptions())
FOLLOW_UP = {"30%": 3.8, "80%": 0.35}
"""The longest time for which a patient is followed, by the share that it censors."""
AS_GOOD_AS_TWO_BANDS = {"30%": 0.964, "80%": 1.069}
"""The noise that gives a continuous risk the C-index of one that is only high or low, found on 1,000,000 patients."""


def _patients(rng, n, censored, groups=None):
    """The hazard is proportional. Beside it come two systems' own errors."""
    hazard, *errors = (latent(rng, n, 1, groups)[0] for _ in range(3))
    time, end = rng.exponential(np.exp(-hazard)), rng.uniform(0, FOLLOW_UP[censored], n)
    return np.column_stack([np.minimum(time, end), time <= end]), hazard, errors


@functools.cache
def _true_c_index(censored, noise):
    truth, hazard, errors = _patients(np.random.default_rng(0), 50_000, censored)
    return C_INDEX.score(Items(truth, hazard + noise * errors[0]))


def survival_trial(n, censored, rng, *, in_kind=False, group_count=None):
    groups = None if group_count is None else np.arange(n) % group_count
    truth, hazard, errors = _patients(rng, n, censored, groups)
    noise = AS_GOOD_AS_TWO_BANDS[censored] if in_kind else 1
    risks = hazard + noise * errors[0], (hazard > 0) * 1.0 if in_kind else hazard + errors[1], hazard + errors[0] / 4
    a, b, better = ([C_INDEX.statistics(Items(truth, risk))] for risk in risks)
    found = null_trial(C_INDEX, a, b, _true_c_index(censored, noise), rng, groups)
    return found | power_trial(C_INDEX, better, b, rng, groups)


def damage_trial(n, damaging, rng, *, shared=1, timeouts=0.0, flips=0.0, accuracy=0.7, then_pass=False):
    """Both are right as often. Some outputs of one spoil the store that `shared` items in a row are scored on.

    Those are wrong ones, after which all fail. With `then_pass` they are right ones, after which all pass.
    """
    right, spoilt = latent(rng, n, 2) < special.ndtri(accuracy), set()
    spoils = (right[0] == then_pass) & (rng.random(n) < damaging / (accuracy if then_pass else 1 - accuracy))

    @fairtrial.per_item
    def correct(output):
        at, kind = output["at"], output["kind"]
        if kind == "spoil":
            spoilt.add(at // shared)
        is_right = (then_pass if at // shared in spoilt else kind == "right") and rng.random() >= timeouts
        return is_right != (rng.random() < flips)

    kinds = np.where(right, "right", "wrong")
    systems = {"old": np.where(spoils, "spoil", kinds[0]), "new": kinds[1]}
    outputs = {name: [{"at": at, "kind": str(kind)} for at, kind in enumerate(own)] for name, own in systems.items()}
    result = fairtrial.compare(outputs, metrics=correct, resamples=999)
    return alarms(result.metrics[0].pairs, result.warnings)


DAMAGE = {
    "2% of 200 outputs spoil their item": functools.partial(damage_trial, 200, 0.02),
    "10% of 200 outputs spoil their item": functools.partial(damage_trial, 200, 0.1),
    "1% of 3000 outputs spoil their item": functools.partial(damage_trial, 3000, 0.01),
    "1% of 500 outputs spoil a store of 50 items": functools.partial(damage_trial, 500, 0.01, shared=50),
    "10% of 200 outputs spoil their item, and 2% time out": functools.partial(damage_trial, 200, 0.1, timeouts=0.02),
    "1% of 500 outputs spoil a store, and 5% of scores are random": functools.partial(
        damage_trial, 500, 0.01, shared=50, flips=0.05
    ),
    "30% of 200 outputs spoil their item, and 5% of scores are random": functools.partial(
        damage_trial, 200, 0.3, flips=0.05
    ),
    "20% of 600 outputs spoil their item, 30% are right, and 10% of scores are random": functools.partial(
        damage_trial, 600, 0.2, flips=0.1, accuracy=0.3
    ),
    "20% of 600 outputs spoil a store of 2 items, and 10% of scores are random": functools.partial(
        damage_trial, 600, 0.2, shared=2, flips=0.1
    ),
    "20% of 600 outputs let all pass their item, and 10% of scores are random": functools.partial(
        damage_trial, 600, 0.2, flips=0.1, then_pass=True
    ),
}


def equals_out_of_order(kind, count, moved, strength, rng, n=200):
    """Two equal systems and their reference. The first `moved` columns of one are each a place too far."""
    signals = rng.normal(size=(2, n, count))
    if kind == "targets":
        outputs = strength / 2 * signals
        truth = outputs.sum(axis=0) + rng.normal(size=(n, count))
    elif kind == "sets":
        marks = (rng.random((n, count)) < 0.3) | np.eye(n, count, dtype=bool)
        outputs = signals + strength * (marks - 0.5)
        truth = [{f"label {at:02}" for at in np.flatnonzero(row)} for row in marks]
    else:
        truth = np.r_[:count, rng.integers(count, size=n - count)]
        outputs = signals + strength * np.eye(count)[truth]
        truth = [f"class {at:02}" for at in truth] if kind == "names" else truth
    return {"sound": outputs[0], "moved": outputs[1][:, np.r_[1:moved, 0, moved:count]]}, truth


def order_trial(kind, count, moved, strength, rng):
    systems, truth = equals_out_of_order(kind, count, moved, strength, rng)
    result = fairtrial.compare(systems, reference=truth, resamples=499)
    return alarms(result.metrics[0].pairs, result.warnings)


OUT_OF_ORDER = {
    "2 targets, swapped": ("targets", 2, 2, 0.3),
    "2 numbered classes, swapped": ("classes", 2, 2, 0.15),
    "10 numbered classes, all moved": ("classes", 10, 10, 0.5),
    "30 named classes, half of them moved": ("names", 30, 15, 1),
    "30 named labels, half of them moved": ("sets", 30, 15, 0.3),
}

CELLS = [
    *(
        Cell(
            "compare",
            f"a weak model's columns for {name}",
            functools.partial(order_trial, *how),
            in_kind=True,
            known=True,
        )
        for name, how in OUT_OF_ORDER.items()
    ),
    *(Cell("compare", f"own metric: {name}", trial, in_kind=True, known=True) for name, trial in DAMAGE.items()),
    *(
        Cell(
            "compare",
            f"{name} of {labels}, {n} items{', precise against thorough' if in_kind else ''}",
            functools.partial(labels_trial, name, labels, n, (0.55, 0.95) if in_kind else (F1, F1)),
            in_kind=in_kind,
            known=True,
        )
        for name in ("f1-micro", "f1-macro")
        for labels, n in (("6 labels", 50), ("20 labels, some rare", 200))
        for in_kind in (False, True)
    ),
    *(
        Cell(
            "compare",
            f"auc of {labels}, {n} items",
            functools.partial(areas_trial, labels, n),
            in_kind=True,
            known=True,
        )
        for labels, n in (("6 labels", 50), ("20 labels, some rare", 200))
    ),
    *(
        Cell(
            "compare",
            f"C-index, {n} patients, {censored} censored{', two bands against a continuous risk' if in_kind else ''}",
            functools.partial(survival_trial, n, censored, in_kind=in_kind),
            in_kind=in_kind,
        )
        for n, censored in ((40, "30%"), (100, "80%"), (500, "80%"))
        for in_kind in (False, True)
    ),
    Cell(
        "compare",
        "C-index, 300 patients in 12 hospitals, 30% censored",
        functools.partial(survival_trial, 300, "30%", group_count=12),
    ),
]
