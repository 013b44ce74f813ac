"""Metrics of ranked lists, as trec_eval defines them.

An item is a topic: its truth maps documents to relevance, and its output lists documents, best first.
"""

import math
from collections.abc import Iterable, Mapping, Sequence

from fairtrial.core.errors import InputError
from fairtrial.metrics.metric import Factory, Metric, MetricOptions, mean_of


def _hits(ranking: Sequence[str], relevance: Mapping[str, int]) -> list[int]:
    return [rank for rank, document in enumerate(ranking, 1) if relevance.get(document, 0) > 0]


def _average_precision(ranking: Sequence[str], relevance: Mapping[str, int]) -> float:
    relevant = sum(grade > 0 for grade in relevance.values())
    return sum(found / rank for found, rank in enumerate(_hits(ranking, relevance), 1)) / max(relevant, 1)


def _reciprocal_rank(ranking: Sequence[str], relevance: Mapping[str, int]) -> float:
    return 1 / min(_hits(ranking, relevance), default=math.inf)


def whole_list(name: str, options: MetricOptions) -> Metric:
    per_topic = _average_precision if name == "map" else _reciprocal_rank
    return mean_of(name, lambda items: list(map(per_topic, items.predicted, items.truth)))


def _depth(name: str) -> int:
    kind, _, cut = name.partition("@")
    if not cut.isdecimal() or int(cut) < 1:
        raise InputError(f"--metric {name} needs a depth, as in {kind.partition(':')[0]}@10.")
    return int(cut)


def at_a_depth(name: str, options: MetricOptions) -> Metric:
    """Precision is divided by the depth, even where fewer documents were retrieved."""
    depth, kind = _depth(name), name.partition("@")[0]

    def per_topic(ranking: Sequence[str], relevance: Mapping[str, int]) -> float:
        if kind == "mrr":
            return _reciprocal_rank(ranking[:depth], relevance)
        relevant = sum(grade > 0 for grade in relevance.values())
        return len(_hits(ranking[:depth], relevance)) / (depth if kind == "precision" else max(relevant, 1))

    return mean_of(name, lambda items: list(map(per_topic, items.predicted, items.truth)))


def ndcg(name: str, options: MetricOptions) -> Metric:
    depth = _depth(name)

    def gain(grades: Iterable[int]) -> float:
        return sum(max(grade, 0) / math.log2(rank + 1) for rank, grade in enumerate(grades, 1))

    def per_topic(ranking: Sequence[str], relevance: Mapping[str, int]) -> float:
        ideal = gain(sorted(relevance.values(), reverse=True)[:depth])
        return gain(relevance.get(document, 0) for document in ranking[:depth]) / ideal if ideal else 0

    return mean_of(name, lambda items: list(map(per_topic, items.predicted, items.truth)))


METRICS: dict[str, Factory] = {
    "map": whole_list,
    "ndcg@10": ndcg,
    "mrr": whole_list,
    "mrr@10": at_a_depth,
    "recall@10": at_a_depth,
    "precision@10": at_a_depth,
}
