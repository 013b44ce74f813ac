"""Metrics of tagged sequences. An item is a sentence, given as its tags."""

import dataclasses
import functools
import itertools
import operator
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError, choose
from fairtrial.core.predictions import Items
from fairtrial.core.spelling import is_span_tag
from fairtrial.metrics.classification import from_hits
from fairtrial.metrics.metric import UNIT, Factory, Metric, MetricOptions, ratio

Span = tuple[int, int, str]

_AS_BIOES = {"L": "E", "U": "S", "M": "I"}


def _role(tag: str) -> str:
    return _AS_BIOES.get(tag[0], tag[0])


def _spans(tags: Sequence[str]) -> Iterator[Span]:
    """As conlleval reads them: any tag that cannot go on with a span opens one."""
    start, kind, closed = 0, None, True
    for position, tag in enumerate([*tags, "O"]):
        if closed or tag[0] == "O" or _role(tag) in "BS" or tag[2:] != kind:
            if kind is not None:
                yield start, position, kind
            start = position
            kind = None if tag[0] == "O" else tag[2:]
        closed = _role(tag) in "OES"


def _follows_its_kind(tags: Sequence[str], span: Span) -> bool:
    start, _, kind = span
    return start > 0 and tags[start - 1][0] != "O" and tags[start - 1][2:] == kind


def _well_formed(tags: Sequence[str], span: Span, scheme: str) -> bool:
    first, last = _role(tags[span[0]]), _role(tags[span[1] - 1])
    if scheme == "BIOES":
        return first + last in ("SS", "BE")
    return first == ("B" if scheme == "IOB2" or _follows_its_kind(tags, span) else "I")


def _scheme(gold: Sequence[Sequence[str]]) -> str:
    if {_role(tag) for tags in gold for tag in tags} & {"E", "S"}:
        return "BIOES"
    spans = [(tags, span) for tags in gold for span in _spans(tags)]
    return max(("IOB2", "IOB1"), key=lambda scheme: sum(_well_formed(*span, scheme) for span in spans))


def _counts_by_type(items: Items, name: str, *, strict: bool) -> dict[str, Floats]:
    """For each type of entity: each sentence's right, predicted and true spans, as three rows."""
    for tag in sorted(set(itertools.chain(*items.truth, *items.predicted))):
        if not is_span_tag(tag):
            raise InputError(
                f'{name} needs tags such as B-PER, I-PER and O, but there is a tag "{tag}". '
                "For other tags use --metric accuracy."
            )
    scheme = _scheme(items.truth) if strict else None

    def found(tags: Sequence[str]) -> set[Span]:
        return {span for span in _spans(tags) if scheme is None or _well_formed(tags, span, scheme)}

    counts = defaultdict[str, Floats](lambda: np.zeros((3, len(items.truth))))
    for at, (given, true) in enumerate(zip(map(found, items.predicted), map(found, items.truth), strict=True)):
        for row, spans in enumerate((given & true, given, true)):
            for _, _, entity in spans:
                counts[entity][row, at] += 1
    return dict(sorted(counts.items()))


def span_metric(name: str, options: MetricOptions) -> Metric:
    """Of all spans, or of those of one type, as in span-f1:PER."""
    kind, of_one_type, entity = name.partition(":")
    by_type = functools.partial(_counts_by_type, name=name, strict=kind == "span-f1-strict")

    def hits(items: Items) -> Floats:
        counts = by_type(items)
        if not of_one_type:
            return sum(counts.values(), np.zeros((3, len(items.truth))))
        true = [known for known, rows in counts.items() if rows[2].any()]
        return counts[choose(entity, true, f"--metric {name}: the gold tags have no type")]

    metric = from_hits(name, kind if kind in ("precision", "recall") else "f1", hits, "span")
    return dataclasses.replace(metric, counts_by_type=by_type)


def token_accuracy(name: str, options: MetricOptions) -> Metric:
    def statistics(items: Items) -> Floats:
        pairs = zip(items.predicted, items.truth, strict=True)
        return np.array([(sum(map(operator.eq, given, true)), len(true)) for given, true in pairs], dtype=float)

    return Metric(name, statistics, ratio, bounds=UNIT)


METRICS: dict[str, Factory] = {
    "span-f1": span_metric,
    "span-f1-strict": span_metric,
    "precision": span_metric,
    "recall": span_metric,
    "span-f1:TYPE": span_metric,
    "span-f1-strict:TYPE": span_metric,
    "precision:TYPE": span_metric,
    "recall:TYPE": span_metric,
    "accuracy": token_accuracy,
}
