"""What is said of battles, of a judge beside people, and of raters."""

import itertools
from collections.abc import Iterator

from fairtrial.analysis.lookup import beats_in
from fairtrial.core.results.comparison import Pair
from fairtrial.core.results.judged import ArenaRecord, CompareRecord
from fairtrial.core.wording import counted
from fairtrial.views.words.number_format import joined, level, p_statement, roughly, span


def chance_words(pair: Pair) -> str:
    return "" if pair.chance is None else percent(pair.chance)


def chance_span(pair: Pair) -> str:
    if pair.chance_low is None or pair.chance_high is None:
        return ""
    return f"{percent(pair.chance_low)} to {percent(pair.chance_high)}"


def percent(share: float) -> str:
    """It rounds neither to a half nor to certainty."""
    return next((text for places in range(4) if float((text := f"{share:.{places}%}")[:-1]) % 50), f"{share:.0%}")


def battle_words(record: ArenaRecord) -> str:
    data = record.data
    grouped = f' in {counted(record.groups, "group")} by "{data["group"]}"' if record.groups else ""
    ties = f"; {counted(data['ties'], 'tie')}, as half a win each" if data["ties"] else ""
    ignored = f"; without {joined(data['ignored'])}" if "ignored" in data else ""
    return f"{counted(record.n, 'battle')}{grouped}{ties}{ignored}."


def arena_remarks(record: ArenaRecord) -> Iterator[str]:
    interval = f"{level(record.alpha)} interval"
    if record.primary.systems[0].elo is None:
        yield f"{record.primary.systems[0].name} never loses, so no finite strength fits, and these are win rates."
    if (position := record.position) and position.p is not None:
        yield (
            f"The side shown first takes {percent(position.share)} of the wins "
            f"({interval} {percent(position.low)} to {percent(position.high)})."
        )
    for effect in record.covariates:
        what = "Being shown first" if effect.name.casefold() == "position" else f'Each unit of "{effect.name}"'
        yield (
            f"{what} adds {effect.effect:.3g} to the log odds ({interval} {effect.low:.3g} to {effect.high:.3g}, "
            f"{p_statement(effect.p, record.alpha)}). The strengths allow for it."
        )


def judge_answer(record: CompareRecord) -> Iterator[str]:
    if record.judge is None:
        return
    metric, judge = record.primary, record.judge
    merit = _judge_merits(record)
    if merit[judge.leader] > merit[metric.systems[0].name] and len(judge.best) > 1:
        yield f"The judge alone would have put {judge.leader} first."
    elif len(judge.best) == 1 and judge.best != metric.best:
        yield f"The judge alone would have named {judge.best[0]} the winner."
    elif overturned := _overturned(record):
        winner, loser = overturned[0]
        more = f", and likewise in {counted(len(overturned) - 1, 'more pair')}" if overturned[1:] else ""
        yield f"The judge alone would have put {loser} above {winner}, which is shown to be wrong{more}."
    yield "These are estimates of people's scores. They hold only if the labelled items were a random choice."


def _judge_merits(record: CompareRecord) -> dict[str, float]:
    sign = 1 if record.judge and record.primary.higher_is_better != record.judge.reversed else -1
    return {system.name: sign * float(f"{system.judge_score:.12g}") for system in record.primary.systems}


def _overturned(record: CompareRecord) -> list[tuple[str, str]]:
    merit, beats = _judge_merits(record), beats_in(record.primary.pairs)
    return [(a, b) for a, b in itertools.permutations(merit, 2) if (a, b) in beats and merit[a] < merit[b]]


def judge_remarks(record: CompareRecord) -> Iterator[str]:
    if judge := record.judge:
        if judge.worth:
            yield f"The judge was worth about {counted(roughly(judge.worth), 'more label')} for each system."
        else:
            yield "The judge was worth no more labels: people's alone give intervals as narrow."
        if judge.reversed:
            yield "Its scores were taken to fall where people's rise."
    if found := record.agreement:
        interval = "" if found.low is None else f" ({level(record.alpha)} interval {span(found.low, found.high, 2)})"
        yield f"The raters' agreement is {found.alpha:.2f}{interval} by Krippendorff's alpha, where 0 is chance."


def labelled_words(record: CompareRecord) -> str:
    counts = sorted({system.labelled or 0 for system in record.primary.systems})
    return f"{counts[0]:,}{f' to {counts[-1]:,}' if counts[1:] else ''} labelled by people"
