"""Columns of numbers that stand among the scores of systems, and are none: spreads, counts, codes and summaries.

A name alone is not enough, since SE-ResNet, N-BEATS and VAR are systems. The values must agree with it.
"""

import re
from collections.abc import Sequence

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.factor import Factor
from fairtrial.core.notices import Notice
from fairtrial.core.wording import listing
from fairtrial.files.table import Table
from fairtrial.files.values.cells import in_column
from fairtrial.files.values.column_names import counted_by, phrase_of, statistic_named, words_of

_SPREAD = re.compile(r"\b(std|stdev|stddev|stderr|(st|standard) (dev|deviation|err|error)|variance|iqr)\b")
_SHORT_SPREAD = re.compile(r"\b(sd|se|sem|var|err|dev|sigma|mad|pm|ci|ci\d\d|moe|range)\b")
_NOT_A_SCORE = re.compile(r"(.* )?(ci ?(\d\d )?(low|lower|lo|high|upper|hi)|(lower|upper) (ci|bound)|p ?val(ue)?)")
_FACT = re.compile(
    r"(nr|num|number|#) \D+|[n#]|size|count|length|len|tokens|words|year|rows|columns|cols|instances|inst|samples"
    r"|examples|cases|support|classes|labels|features|feats?|attributes|attrs?|variables|dims?|dimensions?"
    r"|dimensionality|imbalance( ratio)?|ir|missing"
)
_PERHAPS_FACT = re.compile(
    r"(n|no) \D+|\D+ (count|size|length|len|tokens|samples|instances|examples|classes|features)"
    r"|[dpk]|train|test|rank|wins"
)
_KEY = re.compile(
    r"((random|rng|cv|outer|inner) )?"
    r"(seed|state|fold|split|run|trial|epoch|step|iter|iteration|rep|repeat|replicate|sample|attempt|batch|shard|item"
    r"|question|prompt|problem|task|example|instance|doc|document|seg|segment|sentence|topic|query|turn|subject|patient"
    r"|participant|user|worker|rater|annotator|session|group|cluster|site|timestamp)( (no|nr|num|number|idx|index))?"
)
_MANY_CODES = 12


def without_odd_columns(table: Table, names: Sequence[str], *, scores: bool = True) -> tuple[list[str], list[Notice]]:
    """Those of `names` that may be systems. Without `scores` they hold predictions, which can be of any size."""
    numbers = {name: cells.parsed() for name in names if (cells := in_column(table, name)).numeric_share() > 0.5}
    numbers = {name: values for name, values in numbers.items() if values.ndim == 1}
    labels = [name for name in table.names if scores and name not in names]
    odd = {name: "an id or a counter" for name, values in numbers.items() if _is_key(name, values, scores=scores)}
    odd |= {name: f'a code for "{label}"' for name in numbers if (label := _coded(table, numbers[name], labels))}
    for test, what in _TESTS if scores else _TESTS[:1]:
        rest = {name: values for name, values in numbers.items() if name not in odd}
        found = [name for name in rest if test(name, rest)]
        # If all are alike, as the counts of tokens of several systems are, they are what is being compared.
        if len(found) < len(rest):
            odd |= dict.fromkeys(found, what)
    kept = [name for name in names if name not in odd]
    notices = []
    if odd:
        described = listing(f'"{name}" ({odd[name]})' for name in names if name in odd)
        message = (
            f"{table.name}: left out, since they seem to hold no scores: {described}. "
            "If one is a system, give a long table with --system and --value."
        )
        notices.append(Notice("odd-column", message))
    rest = {name: numbers[name] for name in kept if scores and name in numbers}
    highests = {name: float(np.nanmax(np.abs(values))) for name, values in rest.items()}
    if apart := [f'"{name}"' for name in rest if _stands_apart(name, rest, highests)]:
        message = (
            f"{table.name}: taken as systems, though they are far above the other scores: "
            f"{listing(apart)}. If they are counts, times or ids, leave them out with --ignore."
        )
        notices.append(Notice("odd-column", message))
    return kept, notices


def _whole(values: Floats) -> bool:
    present = values[np.isfinite(values)]
    return bool((present == present.round()).all())


def _level(values: Floats) -> float:
    return float(np.abs(values[np.isfinite(values)]).mean())


def _is_count(values: Floats) -> bool:
    return _whole(values) and bool(np.nanmedian(values) > 1)


def _is_key(name: str, values: Floats, *, scores: bool) -> bool:
    # A system that is called "prompt" or "sample" may well score 0 or 1 on each item, or predict classes.
    if not ((_KEY.fullmatch(phrase_of(name)) or counted_by(name)) and _whole(values)):
        return False
    counts = np.unique(values, return_counts=True)[1]
    if (counts == counts[0]).all():
        return True
    # Marks from 0 to 10 may be such a system's too.
    in_order = bool((np.diff(values) >= 0).all())
    return bool(scores and _KEY.fullmatch(phrase_of(name)) and len(counts) > 2 and (len(counts) > 11 or in_order))


def _coded(table: Table, values: Floats, labels: Sequence[str]) -> str | None:
    """The column of labels for which these numbers stand, one for one."""
    distinct = len(np.unique(values)) if _whole(values) else 0
    if not _MANY_CODES <= distinct <= len(values) / 4:
        return None
    for label in labels:
        codes = Factor.of(map(str, table.column(label))).codes
        if np.array_equal(codes, Factor.of(map(str, values)).codes):
            return label
    return None


def _is_spread(name: str, columns: dict[str, Floats]) -> bool:
    words, level = phrase_of(name), _level(columns[name])
    if _NOT_A_SCORE.fullmatch(words) or "±" in name or "+/-" in name:
        return True
    stem = set(_SHORT_SPREAD.sub("", _SPREAD.sub("", words)).split())
    marked = _SPREAD.search(words) or _SHORT_SPREAD.search(words)
    if marked and any(set(words_of(other)) ^ stem in ({"mean"}, {"avg"}) for other in columns):
        return True
    if _SPREAD.search(words):
        # "svm_std" may be an SVM on standardised features, whose scores are like the others.
        others = [_level(values) for other, values in columns.items() if not _SPREAD.search(phrase_of(other))]
        return level < 0.8 * min(others, default=np.inf)
    siblings = [values for other, values in columns.items() if stem and stem <= set(words_of(other))]
    return bool(marked) and any(level < _level(values) / 2 for values in siblings)


def _named_like_fact(name: str) -> bool:
    return bool(_FACT.fullmatch(phrase_of(name)) or _PERHAPS_FACT.fullmatch(phrase_of(name)))


def _is_fact(name: str, columns: dict[str, Floats]) -> bool:
    values, words = columns[name], phrase_of(name)
    if not (_FACT.fullmatch(words) or _is_count(values)):
        return False
    others = [column for other, column in columns.items() if not _named_like_fact(other)]
    alike = [column for column in others if _level(column) / 3 <= _level(values) <= 3 * _level(column)]
    if _FACT.fullmatch(words):
        return _is_count(values) or not (alike or _whole(values))
    if _PERHAPS_FACT.fullmatch(words):
        # Beside "a", "b" and "c" with marks from 1 to 5, "d" is one more system.
        return not any(map(_whole, alike))
    measured = [column for column in columns.values() if not _is_count(column)]
    if len(measured) < 2:
        return False
    # The others are shares or percentages, which this cannot be.
    highest = max(np.nanmax(np.abs(column)) for column in measured)
    return bool(highest <= 1 or highest <= 100 < np.nanmedian(values) / 2)


def _is_summary(name: str, columns: dict[str, Floats]) -> bool:
    if not (statistic_named(name) or phrase_of(name) in ("best", "diff", "difference", "delta", "gain", "gap")):
        return False
    others = np.array([values for other, values in columns.items() if other != name and not statistic_named(other)])
    if len(others) < 2:
        return False
    if any(np.array_equal(columns[name], pick(others, axis=0), equal_nan=True) for pick in (np.max, np.min)):
        return True
    summaries = [formula(others, axis=0) for formula in (np.mean, np.sum, np.median)]
    summaries += [others[0] - others[1], others[1] - others[0]]
    # Only rounding may part them: a real system can be within a hair of the others.
    decimals = next((places for places in range(9) if _whole(np.round(columns[name] * 10**places, 6))), 9)
    slack = min(1.01 * 10**-decimals, 0.01 * _level(others))
    return any(np.allclose(columns[name], summary, atol=slack, rtol=0, equal_nan=True) for summary in summaries)


def _stands_apart(name: str, columns: dict[str, Floats], highests: dict[str, float]) -> bool:
    others = [highest for other, highest in highests.items() if other != name]
    median = np.nanmedian(columns[name])
    # Most others are shares, or percentages, which this cannot be.
    if any(
        sum(highest <= top for highest in others) > max(1, len(others) / 2) and median > 1.5 * top for top in (1, 100)
    ):
        return True
    if not _is_count(columns[name]):
        return False
    fractional = [_level(values) for values in columns.values() if not _whole(values)]
    return bool(fractional) and _level(columns[name]) > 5 * max(fractional)


_TESTS = (
    (_is_spread, "a spread"),
    (_is_fact, "a count or a fact about the row"),
    (_is_summary, "made from the others"),
)
