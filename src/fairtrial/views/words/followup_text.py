"""The answers of `sweep`, `power` and `synth`, and the oracles, in words and tables."""

from collections.abc import Iterator

from fairtrial.analysis.tests.registry import stored_test
from fairtrial.core.results.curve import SweepRecord
from fairtrial.core.results.judged import Fitted, Truth
from fairtrial.core.results.power import PowerRecord
from fairtrial.core.results.synth import SynthRecord
from fairtrial.core.wording import counted, listing
from fairtrial.views.words.account import setting_words, settings_words
from fairtrial.views.words.number_format import decimals, number


def sweep_answer(record: SweepRecord) -> Iterator[str]:
    (curve,), metric = record.curves, record.metrics[0]
    places, points = decimals(metric), curve.points
    good = [at for at, point in enumerate(points) if point.best]
    if len(curve.robust) == 1 and len(good) > 2 and good[-1] - good[0] < len(good):
        (last,) = points[good[-1]].params.values()
        where = f"{settings_words(points[good[0]].params)} to {setting_words(last)}"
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
