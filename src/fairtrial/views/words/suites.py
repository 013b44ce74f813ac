"""What the answer adds for a suite: the benchmarks that go against the average, and those that it leaves out."""

from collections.abc import Iterator

from fairtrial.analysis.lookup import beats_in
from fairtrial.core.results.comparison import Comparison
from fairtrial.core.results.judged import CompareRecord
from fairtrial.core.wording import listing
from fairtrial.views.words.answer import behind_words
from fairtrial.views.words.number_format import joined
from fairtrial.views.words.open_questions import pairs_in_view

_MOST_CLAUSES = 3


def on_benchmarks(record: CompareRecord) -> dict[str, Comparison]:
    """Each benchmark that could be judged, on its main metric."""
    names = {benchmark["name"] for benchmark in record.data.get("benchmarks", ())}
    return {part.name: part.metrics[0] for part in record.by if part.name in names}


def suite_answer(record: CompareRecord) -> Iterator[str]:
    yield from _the_other_way(record)
    yield from left_out_words(record)


def left_out_words(record: CompareRecord) -> Iterator[str]:
    apart: dict[str, list[str]] = {}
    for benchmark in record.data.get("benchmarks", ()):
        if "not_averaged" in benchmark:
            apart.setdefault(benchmark["not_averaged"], []).append(benchmark["name"])
    if apart:
        reasons = "; and ".join(f"{listing(names, 6)}, since {why}" for why, names in apart.items())
        yield f"The average leaves out {reasons}."


def _the_other_way(record: CompareRecord) -> Iterator[str]:
    """Where the average of two systems decides nothing, either way is news."""
    average, ahead = record.primary, beats_in(record.primary.pairs)
    # Without a direction, a benchmark goes neither with the average nor against it.
    metrics = {
        name: metric
        for name, metric in on_benchmarks(record).items()
        if (metric.higher_is_better is None) == (average.higher_is_better is None)
    }
    beats = {name: beats_in(metric.pairs) for name, metric in metrics.items()}
    clauses, further = list[str](), dict[str, None]()
    for pair in pairs_in_view(record):
        for loser, winner in ((pair.a, pair.b), (pair.b, pair.a)):
            leads = (pair.diff if winner == pair.a else -pair.diff) * (-1 if average.lower_is_better else 1) > 0
            if leads and (ahead or len(average.systems) > 2):
                continue
            names = [name for name in metrics if (winner, loser) in beats[name]]
            if len(clauses) >= _MOST_CLAUSES:
                further |= dict.fromkeys(names)
                continue
            for words in dict.fromkeys(behind_words(metrics[name]) for name in names):
                those = [name for name in names if behind_words(metrics[name]) == words]
                clauses.append(f"{loser} {words} than {winner} on {joined(those)}")
    if clauses:
        more = f" Further pairs differ on {listing(further, 30)}." if further else ""
        yield f"{'But' if ahead else 'On single benchmarks,'} {'; '.join(clauses)}.{more}"
