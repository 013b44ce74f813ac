"""The answers of `curve`, `sweep`, `power` and `synth`."""

from collections.abc import Iterator

from fairtrial.analysis.significance_tests import stored_test
from fairtrial.core.results.curve import CurveRecord, Efficiency, RowCurve, RowsNeeded, SweepRecord
from fairtrial.core.results.judged import Fitted, Truth
from fairtrial.core.results.power import PowerRecord
from fairtrial.core.results.synth import SynthRecord
from fairtrial.core.wording import counted, listing
from fairtrial.views.words.account import setting_words, settings_words
from fairtrial.views.words.number_format import decimals, joined, level, number, roughly

_WIDEST_RATIO = 30
"""The largest ratio between the ends of an extrapolated size's interval at which the size is still stated."""


def curve_answer(record: CurveRecord) -> Iterator[str]:
    """The leads and crossings that are established, and the rows that a goal takes."""
    metric, unit, relations = record.metrics[0], record.plan["over"], record.relations
    sizes = tuple(point.size for point in record.curves[0].points)
    beaten: dict[tuple[str, str], list[str]] = {}
    for lead in relations.leads:
        beaten.setdefault((lead.a, _where(lead.sizes, sizes, unit)), []).append(lead.b)
    if beaten:
        clauses = [f"{name} is better than {joined(others)} {where}" for (name, where), others in beaten.items()]
        yield f"On {metric.name}, {'; '.join(clauses)}."
    elif metric.pairs:
        yield f"No lead in {metric.name} is established at any size."
    else:
        (first, *_), last = record.curves[0].points, record.curves[0].points[-1]
        start, end = (f"{number(point.score, decimals(metric))} at {point.size:,}" for point in (first, last))
        change = end if first is last else f"{start} {unit}, and {end}"
        yield f"{record.curves[0].name} scores {metric.name} {change} {unit}."
    for crossing in relations.crossings:
        if crossing.established:
            yield f"{crossing.a} overtakes {crossing.b} at about {crossing.size:,} {unit}."
    if _has_a_goal(record):
        yield from _rows_needed(record)


def curve_remarks(record: CurveRecord) -> Iterator[str]:
    if not _has_a_goal(record):
        yield from _rows_needed(record)
    yield from (_efficiency(found, record) for found in record.relations.efficiency if _is_a_lead(found, record))
    if record.plan["over"] == "rows" and len(record.curves[0].points) < 3:
        yield "To extrapolate, a curve needs three sizes or more."


def _has_a_goal(record: CurveRecord) -> bool:
    return any(
        isinstance(curve, RowCurve) and curve.needed and curve.needed.goal is not None for curve in record.curves
    )


def _where(led_at: tuple[int, ...], sizes: tuple[int, ...], unit: str) -> str:
    if led_at == sizes:
        return "at every size"
    if len(led_at) > 2 and led_at == sizes[-len(led_at) :]:
        return f"from {led_at[0]:,} {unit} on"
    return f"at {joined([f'{size:,}' for size in led_at])} {unit}"


def _rows_needed(record: CurveRecord) -> Iterator[str]:
    metric, unit = record.metrics[0], record.plan["over"]
    sign, unknown = 1 if metric.higher_is_better else -1, dict[str, list[str]]()
    for curve in record.curves:
        if isinstance(curve, RowCurve) and curve.needed and record.plan["learners"][curve.name]["use"] != "baseline":
            if text := _needed(curve.name, curve.needed, record):
                yield text
            else:
                goal = curve.needed.goal
                unknown.setdefault("level off" if goal is None else f"reach {metric.name} {goal:g}", []).append(
                    curve.name
                )
        elif unit == "steps" and (merits := {p: sign * p.score for p in curve.points if p.score is not None}):
            best = max(merits, key=merits.__getitem__)
            yield (
                f"{curve.name} is at its best after {counted(best.size, 'step')} and "
                f"{best.fit_time:.2g} s: {metric.name} {number(best.score, decimals(metric))}."
            )
    for aim, names in unknown.items():
        yield f"The rows that {joined(names)} would need to {aim} cannot be estimated from these sizes."


def _needed(name: str, needed: RowsNeeded, record: CurveRecord) -> str:
    """Say how many rows a learner needs, or return "" where the curve does not pin that down."""
    metric, interval = record.metrics[0], f"{level(record.alpha)} interval"
    plateau = number(needed.plateau, decimals(metric))
    if needed.size is None or needed.low is None:
        if needed.goal is None or needed.low is not None:
            return ""
        return (
            f"For {name}, {metric.name} {needed.goal:g} is not reachable: "
            f"the fitted curve levels off at {plateau} (an extrapolation)."
        )
    aim = f"reach {metric.name} {needed.goal:g}" if needed.goal is not None else ""
    aim = aim or f"come within {needed.margin:g} of its plateau, {metric.name} {plateau}"
    size, low = f"{roughly(needed.size):,}", f"{roughly(needed.low):,}"
    if needed.high is not None and needed.high <= _WIDEST_RATIO * needed.low:
        ends = f"{low} to {roughly(needed.high):,}{'; an extrapolation' if needed.extrapolated else ''}"
        return f"{name} needs about {size} rows to {aim} ({interval} {ends})."
    if needed.goal is not None and not needed.extrapolated:
        return f"{name} seems to {aim} at about {size} rows, but the noise allows that it takes far more."
    smallest = record.curves[0].points[0].size
    if needed.goal is not None and needed.size < smallest:
        return f"{name} seems to {aim} already at the smallest size, {counted(smallest, 'row')}."
    return ""


def _is_a_lead(found: Efficiency, record: CurveRecord) -> bool:
    return any((lead.a, lead.b) == (found.a, found.b) for lead in record.relations.leads)


def _efficiency(found: Efficiency, record: CurveRecord) -> str:
    metric = record.metrics[0]
    return (
        f"{found.a} needs {'at most' if found.at_most else 'about'} {found.ratio:.2g} of "
        f"{found.b}'s {record.plan['over']} for {metric.name} {number(found.score, decimals(metric))}."
    )


def unestablished(record: CurveRecord) -> Iterator[str]:
    """What the curves seem to show, with no verdict behind it."""
    for crossing in record.relations.crossings:
        if not crossing.established:
            yield (
                f"{crossing.a} overtakes {crossing.b} at about {crossing.size:,} {record.plan['over']}. "
                "That is not established: it takes a shown lead on each side."
            )
    for found in record.relations.efficiency:
        if not _is_a_lead(found, record):
            yield f"{_efficiency(found, record)} Its lead is not established."


def sweep_answer(record: SweepRecord) -> Iterator[str]:
    (curve,), metric = record.curves, record.metrics[0]
    places, points = decimals(metric), curve.points
    good = [at for at, point in enumerate(points) if point.best]
    if len(curve.robust) == 1 and len(good) > 2 and good[-1] - good[0] < len(good):
        (last,) = points[good[-1]].params.values()
        where = f"{settings_words(points[good[0]].params)} to {setting_words(last)}"
    else:
        where = listing((settings_words(points[at].params) for at in good), 6)
    others = f"{len(good)} of the {len(points)} settings are not shown to be worse: {where}."
    if len(good) == len(points) and any(notice.kind == "withhold" for notice in record.warnings):
        others = "No verdict is given on the other settings."
    yield f"{curve.name} does best at {settings_words(curve.best_params)}. {others}"
    yield (
        f"The best swept {metric.name} is {number(curve.best_score, places)}, picked with hindsight. "
        "Report the nested one, "
        f"{number(curve.nested_score, places)}: the optimism is {number(curve.optimism, places + 1, '+')}."
    )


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
