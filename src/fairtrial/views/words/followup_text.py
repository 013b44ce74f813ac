"""The answers of `curve`, `sweep`, `power` and `synth`, and the oracles, in words and tables."""

from collections.abc import Iterator, Mapping
from typing import Any

from fairtrial.core.record import Record
from fairtrial.core.wording import counted, listing
from fairtrial.views.words.account import TEST_NAMES, settings_words
from fairtrial.views.words.number_format import decimals, level, number, span

TextRows = list[list[str]]

_ORACLES = {
    "tuned-on-test": "tuned on the test rows",
    "trained-on-test": "trained on the test rows",
    "best-per-item": "the best system for each item",
    "gold-input": "with gold inputs",
}


def curve_answer(record: Record) -> Iterator[str]:
    metric, unit, relations = record.metrics[0], record.plan["over"], record.relations
    sizes, places = [point["size"] for point in record.curves[0]["points"]], decimals(metric)
    for curve in record.curves:
        if curve.get("needed") and record.plan["learners"][curve["name"]]["use"] != "baseline":
            yield _needed(curve["name"], curve["needed"], record)
        elif scored := [point for point in curve["points"] if point["score"] is not None]:
            best = (max if metric.higher_is_better else min)(scored, key=lambda point: point["score"])
            if unit == "steps":
                yield (
                    f"{curve['name']} is at its best after {counted(best['size'], 'step')} and "
                    f"{best['fit_time']:.2g} s: {metric.name} {number(best['score'], places)}."
                )
    for crossing in relations.get("crossings", []):
        sure = "" if crossing["established"] else " That is not established: it takes a shown lead on each side."
        yield f"{crossing['a']} overtakes {crossing['b']} at about {crossing['size']:,} {unit}.{sure}"
    for lead in relations.get("leads", []):
        where = "every size" if lead["sizes"] == sizes else f"{listing(f'{size:,}' for size in lead['sizes'])} {unit}"
        yield f"{lead['a']} is better than {lead['b']} at {where}."
    if metric.pairs and not relations.get("leads"):
        yield "No lead is established at any size."
    for found in relations.get("efficiency", []):
        yield (
            f"{found['a']} needs {'at most' if found['at_most'] else 'about'} {found['ratio']:.2g} of "
            f"{found['b']}'s {unit} for {metric.name} {number(found['score'], places)}."
        )
    if unit == "rows" and len(sizes) < 3:
        yield "To extrapolate, a curve needs three sizes or more."


def _needed(name: str, needed: Mapping[str, Any], record: Record) -> str:
    metric = record.metrics[0]
    plateau = number(needed["plateau"], decimals(metric))
    if not needed["reachable"]:
        hope = "" if needed["low"] is None else f" The interval does not rule it out, from {needed['low']:,} rows on."
        goal = f"{metric.name} {needed['goal']:g}" if needed["goal"] is not None else "its plateau"
        return (
            f"For {name}, {goal} is not reachable: the fitted curve levels off at {plateau} (an extrapolation).{hope}"
        )
    aim = (
        f"reach {metric.name} {needed['goal']:g}"
        if needed["goal"] is not None
        else f"come within {needed['margin']:g} of its plateau, {metric.name} {plateau}"
    )
    ends = f"{needed['low']:,} to {'never' if needed['high'] is None else format(needed['high'], ',')}"
    return (
        f"{name} needs about {needed['size']:,} rows to {aim} ({level(record.alpha)} interval "
        f"{ends}{'; an extrapolation' * needed['extrapolated']})."
    )


def curve_rows(record: Record) -> TextRows:
    places = decimals(record.metrics[0])
    rows = [["", record.plan["over"], record.metrics[0].name, "on training", "fit s"]]
    for curve in record.curves:
        for at, (point, part) in enumerate(zip(curve["points"], record.by, strict=True)):
            mark = " *" * (curve["name"] in part.metrics[0].best and len(record.curves) > 1)
            training = "" if point["train_score"] is None else number(point["train_score"], places)
            rows.append(
                [
                    curve["name"] * (at == 0),
                    f"{point['size']:,}",
                    _with_interval(point, places) + mark,
                    training,
                    f"{point['fit_time']:.2g}",
                ]
            )
    return rows if any(row[3] for row in rows[1:]) else [[*row[:3], row[4]] for row in rows]


def _with_interval(point: Mapping[str, Any], places: int) -> str:
    interval = span(point["low"], point["high"], places)
    return number(point["score"], places) + f" ({interval})" * bool(interval)


def sweep_answer(record: Record) -> Iterator[str]:
    (curve,), metric = record.curves, record.metrics[0]
    places, points = decimals(metric), curve["points"]
    good = [at for at, point in enumerate(points) if point["best"]]
    if len(curve["robust"]) == 1 and len(good) > 2 and good[-1] - good[0] < len(good):
        where = (
            f"{settings_words(points[good[0]]['params'])} to "
            f"{settings_words(points[good[-1]]['params']).partition('=')[2]}"
        )
    else:
        where = listing((settings_words(points[at]["params"]) for at in good), 6)
    yield (
        f"{curve['name']} does best at {settings_words(curve['best_params'])}. "
        f"{len(good)} of the {len(points)} settings are not shown to be worse: {where}."
    )
    yield (
        f"The best swept {metric.name} is {number(curve['best_score'], places)}, picked with hindsight. "
        "Report the nested one, "
        f"{number(curve['nested_score'], places)}: the optimism is {number(curve['optimism'], places + 1, '+')}."
    )


def sweep_rows(record: Record) -> TextRows:
    places = decimals(record.metrics[0])
    points = record.curves[0]["points"]
    return [
        ["", record.metrics[0].name],
        *([settings_words(point["params"]), _with_interval(point, places) + " *" * point["best"]] for point in points),
    ]


def power_answer(record: Record) -> Iterator[str]:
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
    shared = f", which is what {record.alpha:g} leaves for each of {data['comparisons']} comparisons" * (
        data["level"] < record.alpha
    )
    yield (
        f"This is for the two-sided {TEST_NAMES[data['test'].partition(':')[0]]} at level {data['level']:.3g}{shared}."
    )


def synth_answer(record: Record) -> Iterator[str]:
    data = record.data
    where = f"Wrote {data['path']}" if data["path"] else "Made a table"
    yield (
        f'{where}: {counted(record.n, "row")} of a {data["kind"]} problem, {data["task"]} of "y".'
        + " Use --group group with it." * bool(record.groups)
    )
    yield (
        "The best possible scores are "
        f"{listing(f'{name} {score:.4g}' for name, score in record.truth['best'].items())}."
    )


def floor_words(record: Record) -> Iterator[str]:
    if best := record.truth.get("best"):
        yield (
            "The floor: no method can do better on average than "
            f"{listing(f'{name} {score:.4g}' for name, score in best.items())}."
        )


def oracle_rows(record: Record) -> TextRows:
    places = decimals(next(metric for metric in record.metrics if metric.name == record.oracles[0]["metric"]))
    return [
        ["", record.oracles[0]["metric"], "gain"],
        *(
            [
                ", ".join(filter(None, [own["name"], _ORACLES[own["oracle"]]])),
                number(own["score"], places),
                number(own["gain"], places, "+"),
            ]
            for own in record.oracles
        ),
    ]
