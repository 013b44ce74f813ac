"""The answers of `curve`, `sweep`, `power` and `synth`, and the oracles, in words and tables."""

from collections.abc import Iterator

from fairtrial.analysis.tests.registry import stored_test
from fairtrial.core.results.curve import CurveRecord, RowCurve, RowsNeeded, SweepRecord
from fairtrial.core.results.judged import CompareRecord, Fitted, RunRecord, Truth
from fairtrial.core.results.power import PowerRecord
from fairtrial.core.results.synth import SynthRecord
from fairtrial.core.wording import counted, listing
from fairtrial.views.words.account import settings_words
from fairtrial.views.words.number_format import decimals, level, number, score_with_interval, standing_mark, starred

TextRows = list[list[str]]

_ORACLES = {
    "tuned-on-test": "tuned on the test rows",
    "trained-on-test": "trained on the test rows",
    "best-per-item": "the best system for each item",
    "gold-input": "with gold inputs",
}


def curve_answer(record: CurveRecord) -> Iterator[str]:
    metric, unit, relations = record.metrics[0], record.plan["over"], record.relations
    sizes, places = tuple(point.size for point in record.curves[0].points), decimals(metric)
    sign = 1 if metric.higher_is_better else -1
    for curve in record.curves:
        if isinstance(curve, RowCurve) and curve.needed and record.plan["learners"][curve.name]["use"] != "baseline":
            yield _needed(curve.name, curve.needed, record)
        elif unit == "steps" and (merits := {p: sign * p.score for p in curve.points if p.score is not None}):
            best = max(merits, key=merits.__getitem__)
            yield (
                f"{curve.name} is at its best after {counted(best.size, 'step')} and "
                f"{best.fit_time:.2g} s: {metric.name} {number(best.score, places)}."
            )
    for crossing in relations.crossings:
        sure = "" if crossing.established else " That is not established: it takes a shown lead on each side."
        yield f"{crossing.a} overtakes {crossing.b} at about {crossing.size:,} {unit}.{sure}"
    for lead in relations.leads:
        where = "every size" if lead.sizes == sizes else f"{listing(f'{size:,}' for size in lead.sizes)} {unit}"
        yield f"{lead.a} is better than {lead.b} at {where}."
    if metric.pairs and not relations.leads:
        yield "No lead is established at any size."
    for found in relations.efficiency:
        yield (
            f"{found.a} needs {'at most' if found.at_most else 'about'} {found.ratio:.2g} of "
            f"{found.b}'s {unit} for {metric.name} {number(found.score, places)}."
        )
    if unit == "rows" and len(sizes) < 3:
        yield "To extrapolate, a curve needs three sizes or more."


def _needed(name: str, needed: RowsNeeded, record: CurveRecord) -> str:
    metric = record.metrics[0]
    plateau = number(needed.plateau, decimals(metric))
    if not needed.reachable:
        hope = "" if needed.low is None else f" The interval does not rule it out, from {needed.low:,} rows on."
        goal = "its plateau" if needed.goal is None else f"{metric.name} {needed.goal:g}"
        return (
            f"For {name}, {goal} is not reachable: the fitted curve levels off at {plateau} (an extrapolation).{hope}"
        )
    if needed.goal is None:
        aim = f"come within {needed.margin:g} of its plateau, {metric.name} {plateau}"
    else:
        aim = f"reach {metric.name} {needed.goal:g}"
    ends = f"{needed.low:,} to {'never' if needed.high is None else format(needed.high, ',')}"
    if needed.extrapolated:
        ends += "; an extrapolation"
    return f"{name} needs about {needed.size:,} rows to {aim} ({level(record.alpha)} interval {ends})."


def curve_rows(record: CurveRecord) -> TextRows:
    places = decimals(record.metrics[0])
    rows = [["", record.plan["over"], record.metrics[0].name, "on training", "fit s"]]
    for curve in record.curves:
        for at, (point, part) in enumerate(zip(curve.points, record.by, strict=True)):
            rows.append(
                [
                    curve.name if at == 0 else "",
                    f"{point.size:,}",
                    score_with_interval(point, places) + standing_mark(curve.name, part.metrics[0]),
                    "" if point.train_score is None else number(point.train_score, places),
                    f"{point.fit_time:.2g}",
                ]
            )
    return rows if any(row[3] for row in rows[1:]) else [[*row[:3], row[4]] for row in rows]


def sweep_answer(record: SweepRecord) -> Iterator[str]:
    (curve,), metric = record.curves, record.metrics[0]
    places, points = decimals(metric), curve.points
    good = [at for at, point in enumerate(points) if point.best]
    if len(curve.robust) == 1 and len(good) > 2 and good[-1] - good[0] < len(good):
        where = (
            f"{settings_words(points[good[0]].params)} to {settings_words(points[good[-1]].params).partition('=')[2]}"
        )
    else:
        where = listing((settings_words(points[at].params) for at in good), 6)
    yield (
        f"{curve.name} does best at {settings_words(curve.best_params)}. "
        f"{len(good)} of the {len(points)} settings are not shown to be worse: {where}."
    )
    yield (
        f"The best swept {metric.name} is {number(curve.best_score, places)}, picked with hindsight. "
        "Report the nested one, "
        f"{number(curve.nested_score, places)}: the optimism is {number(curve.optimism, places + 1, '+')}."
    )


def sweep_rows(record: SweepRecord) -> TextRows:
    places = decimals(record.metrics[0])
    points = record.curves[0].points
    return [
        ["", record.metrics[0].name],
        *([settings_words(point.params), starred(score_with_interval(point, places), point.best)] for point in points),
    ]


def power_answer(record: PowerRecord) -> Iterator[str]:
    data = record.data
    size = counted(record.n, data["unit"]) + (f" in {counted(record.groups, 'group')}" if record.groups else "")
    effect = f"a difference of {record.effect:.3g}" + (f" in {data['metric']}" if "metric" in data else "")
    yield {
        "n": f"It takes {size} to detect {effect} with power {record.power:.0%}.",
        "effect": f"{size} detect {effect} or more with power {record.power:.0%}.",
        "power": f"{size} detect {effect} with power {record.power:.0%}.",
    }[data["solved"]]
    if "pilot_n" in data:
        more = record.n - data["pilot_n"]
        yield (
            f"The pilot had {data['pilot_n']:,}"
            + (f", so that is {more:,} more." if more > 0 else ".")
            + f" Only the variance of {data['a']} against {data['b']} was taken from it."
        )
        yield f"More repeats of the same {data['unit']}s are not more data: only new ones help."
    shared = ""
    if data["level"] < record.alpha:
        shared = f", which is what {record.alpha:g} leaves for each of {data['comparisons']} comparisons"
    yield (f"This is for the two-sided {stored_test(data['test']).words} at level {data['level']:.3g}{shared}.")


def synth_answer(record: SynthRecord) -> Iterator[str]:
    data = record.data
    where = f"Wrote {data.path}" if data.path else "Made a table"
    advice = " Use --group group with it." if record.groups else ""
    yield f'{where}: {counted(record.n, "row")} of a {data.kind} problem, {data.task} of "y".{advice}'
    yield f"The best possible scores are {_best_scores(record.truth)}."


def floor_words(record: Fitted) -> Iterator[str]:
    if record.truth:
        yield f"The floor: no method can do better on average than {_best_scores(record.truth)}."


def _best_scores(truth: Truth) -> str:
    return listing(f"{name} {score:.4g}" for name, score in truth.best.items())


def oracle_rows(record: RunRecord | CompareRecord) -> TextRows:
    metric = next(metric for metric in record.metrics if metric.name == record.oracles[0].metric)
    rows, places = [["", metric.name, "gain"]], decimals(metric)
    for oracle in record.oracles:
        title = ", ".join(filter(None, [oracle.name, _ORACLES[oracle.oracle]]))
        rows.append([title, number(oracle.score, places), number(oracle.gain, places, "+")])
    return rows
