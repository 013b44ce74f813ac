"""Columns of numbers that stand among the scores of systems, and are none: spreads, counts, codes and summaries.

A name alone is not enough, since SE-ResNet, N-BEATS and VAR are systems. The values must agree with it.
"""

import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.factor import Factor, renumbered
from fairtrial.core.notices import Notice
from fairtrial.core.wording import listing
from fairtrial.files.values.column_names import (
    counted_by,
    marks_a_part,
    named_like_time,
    names_a_unit_of_time,
    phrase_of,
    statistic_named,
    without_part,
    words_of,
)
from fairtrial.files.values.parsing import are_dates_in_digits
from fairtrial.inputs.roles.account import UNUSED, Account
from fairtrial.metrics.score_names import (
    is_of_training,
    metrics_within,
    qualities_within,
    shared_name,
    stated_way,
    way_of,
)

_SPREAD = re.compile(r"\b(std|stdev|stddev|stderr|(st|standard) (dev|deviation|err|error)|variance|iqr)\b")
_SHORT_SPREAD = re.compile(r"\b(sd|se|sem|var|err|dev|sigma|mad|pm|ci|ci\d\d|moe|range)\b")
_NOT_A_SCORE = re.compile(r"(.* )?(ci ?(\d\d )?(low|lower|lo|high|upper|hi)|(lower|upper) (ci|bound)|p ?val(ue)?)")
_FACT = re.compile(
    r"(nr|num|number|#) \D+|[n#]|size|count|length|len|tokens|words|year|rows|columns|cols|instances|inst|samples"
    r"|examples|cases|support|classes|labels|features|feats?|attributes|attrs?|variables|dims?|dimensions?"
    r"|dimensionality|imbalance( ratio)?|ir|missing|(# )?param(s|eters)( [bm])?|(model )?size [bm]"
)
_PERHAPS_FACT = re.compile(
    r"(n|no) \D+|\D+ (count|size|length|len|tokens|samples|instances|examples|classes|features)"
    r"|[dpk]|shots|train|test|rank|wins"
)
_KEY = re.compile(
    r"((random|rng|cv|outer|inner) )?"
    r"(seed|state|fold|split|run|trial|epoch|step|iter|iteration|rep|repeat|replicate|sample|attempt|batch|shard|item"
    r"|question|prompt|problem|task|example|instance|doc|document|seg|segment|sentence|topic|query|turn|subject|patient"
    r"|participant|user|worker|rater|annotator|session|group|cluster|site|timestamp|horizon)"
    r"( (no|nr|num|number|idx|index))?"
)
_ALSO_SYSTEMS = {"updated", "created", "ts", "stamp", "frame"}
_TRIVIAL = re.compile(r"\b(baseline|random|chance|dummy|majority|oracle|perfect|zero ?r)\b")
_SETTING = re.compile(
    r"version|temperature|temp|(n |num )?(few ?)?shots?|const(ant)?|k|weight|lr|learning rate|top p|dropout|threshold"
)
_COMPARES = re.compile(r"best|diff|difference|delta|gain|gap|change|improvement|\u03b4( .*)?|")
"""A name that has no words is a sign such as the increment."""
_A_FACT, _CONSTANT = "a count or a fact about the row", "constant"
_MANY_CODES, _FAR = 12, 20


def is_a_size(name: str, labels: Iterable[str]) -> bool:
    """Whole numbers under a name such as `length`. Two rows of one size have not come from one source."""
    phrase = phrase_of(name)
    is_named = len(phrase) > 1 and phrase != "year" and bool(_FACT.fullmatch(phrase) or _PERHAPS_FACT.fullmatch(phrase))
    return is_named and all(label.isdecimal() for label in labels)


def without_odd_columns(
    account: Account, names: Sequence[str], kept: Sequence[str], *, scores: bool = True, of_a_suite: bool = False
) -> list[str]:
    """Those of `names` that may be systems or data sets. Without `scores` they hold predictions, of any size.

    The benchmarks of a suite may be on any scale, so no column of one is left out for its size alone.
    """
    numbers = {name: values for name in names if (values := account.numbers(name)) is not None}
    suspects = [name for name in numbers if name not in kept]
    labels = [name for name in account.rows.columns if scores and name not in names]
    # These stay free, since they may say what a row is.
    keys = [name for name in suspects if _is_key(name, numbers[name], scores=scores) and not _is_a_rival(name, numbers)]
    odd = {name: f'a code for "{label}"' for name in suspects if (label := _coded(account, numbers[name], labels))}
    for test, what in _TESTS if scores else _TESTS[:1]:
        rest = {name: values for name, values in numbers.items() if name not in odd and name not in keys}
        found = [name for name in rest if name in suspects and test(name, rest)]
        # If all are alike, as the counts of tokens of several systems are, they are what is being compared.
        if len(found) < len(rest):
            odd |= dict.fromkeys(found, what)
    left = [name for name in names if name not in keys]
    odd |= dict.fromkeys(set(_among_facts(left, odd)).difference(kept), _A_FACT)
    if of_a_suite:
        by_size = [name for name in odd if not (_named_like_fact(name) or named_like_setting(name))]
        odd = {name: what for name, what in odd.items() if name not in by_size or what not in (_A_FACT, _CONSTANT)}
    for name, what in odd.items():
        if what != _A_FACT:
            account.give(name, UNUSED, note=what)
    if described := [f'"{name}" ({odd[name]})' for name in names if odd.get(name, _CONSTANT) != _CONSTANT]:
        message = (
            f"{account.name}: left out, since they seem to hold no scores: {listing(described, 4)}. "
            "If one does, name it with --keep."
        )
        account.notices.append(Notice("odd-column", message))
    return [name for name in left if name not in odd]


def _among_facts(names: Sequence[str], odd: dict[str, str]) -> list[str]:
    """Columns that several facts part from one long block of all the other scores."""
    blocks = [
        list(block) for is_fact, block in itertools.groupby(names, lambda name: odd.get(name) == _A_FACT) if not is_fact
    ]
    main = max(blocks, key=len, default=[])
    strays = [name for block in blocks if block is not main for name in block if name not in odd]
    facts = sum(what == _A_FACT for what in odd.values())
    return strays if facts > 1 and len(main) > max(4, 3 * len(strays)) else []


def unlike_columns(account: Account, names: Sequence[str], kept: Sequence[str]) -> list[str]:
    """Those that cannot be one quantity with the others: by being named for a metric, or by their range or type."""
    numbers = {name: values for name in names if (values := account.numbers(name)) is not None}
    opposed = {"lower", "higher"} <= set(map(stated_way, numbers))
    metrics = [name for name in numbers if way_of(name) or (opposed and stated_way(name))]
    if trained := _of_training_rows(list(numbers)):
        return [name for name in numbers if name in (*trained, *metrics) and name not in kept]
    if len(numbers) < 2 or (shared_name(list(numbers), of_columns=False) and not metrics):
        return []
    within = {name: words for name in numbers if (words := metrics_within(name))}
    # Beside "random", "uncertainty" and "diversity" are strategies.
    if not any(_TRIVIAL.search(phrase_of(name)) for name in numbers):
        within = {name: words for name in numbers if (words := qualities_within(name))} | within
    if len(set(within.values())) > 1 and len(within) >= len(numbers) / 2:
        metrics = [name for name in numbers if name in within or name in metrics]
    if len(metrics) == 1 and len(numbers) > 3:
        metrics = []  # A system may be called MAE or EM.
    sizes = {name: _Size.of(values) for name, values in numbers.items()}
    unlike = [name for name in numbers if name in metrics or _stands_apart(name, sizes)]
    return [name for name in unlike if name not in kept]


def _of_training_rows(names: Sequence[str]) -> list[str]:
    """As train_score is beside test_score. Alone, self_training is a system."""
    others = [name for name in names if not is_of_training(name)]
    held_out = {without_part(name) for name in others if without_part(name) != phrase_of(name)}
    return [name for name in names if name not in others and without_part(name) in held_out]


@dataclass(frozen=True)
class _Size:
    least: float
    median: float
    most: float
    distinct: int
    rows: int

    @classmethod
    def of(cls, values: Floats) -> "_Size":
        sizes = np.abs(values[np.isfinite(values)])
        return cls(sizes.min(), float(np.median(sizes)), sizes.max(), len(np.unique(sizes[:2000])), len(sizes[:2000]))

    @property
    def is_a_share(self) -> bool:
        return 0.95 < self.most <= 1 and self.median > 0.5 and self.distinct >= 10

    def is_far_from(self, other: "_Size") -> bool:
        low, high = sorted((self, other), key=lambda size: size.median)
        return _FAR / 4 * low.most < high.least and 0 < _FAR * low.median < high.median and low.rows > 3


def _stands_apart(name: str, sizes: dict[str, _Size]) -> bool:
    own, others = sizes[name], [size for other, size in sizes.items() if other != name]

    def most(test: Callable[[_Size], bool]) -> bool:
        return sum(map(test, others)) > max(1, len(others) / 2)

    # Most others are shares, or percentages, which this cannot be.
    if (own.median > 1.5 and most(lambda size: size.most <= 1)) or (
        own.median > 150 and most(lambda size: size.most <= 100)
    ):
        return True
    # Shares that crowd toward 1 and never pass it are another quantity than amounts that mostly do.
    if own.is_a_share and all(size.median > 1.5 for size in others):
        return True
    # A setting takes a few values, where a score of the same rows takes many.
    if 1 < own.distinct <= min(own.rows / 4, 4) and all(size.distinct > 0.9 * size.rows for size in others):
        return True
    # Among many systems, a constant one is most often the yardstick of their scores.
    if own.distinct == 1 and 1 < len(others) < 6 and not _TRIVIAL.search(phrase_of(name)):
        return all(size.distinct > max(size.rows / 2, 4) for size in others)
    return sum(map(own.is_far_from, others)) > len(others) / 2


def _whole(values: Floats) -> bool:
    present = values[np.isfinite(values)]
    return bool((present == present.round()).all())


def _level(values: Floats) -> float:
    return float(np.abs(values[np.isfinite(values)]).mean())


def _is_count(values: Floats) -> bool:
    return _whole(values) and bool(np.nanmedian(values) > 1)


def _is_key(name: str, values: Floats, *, scores: bool) -> bool:
    # A system that is called "prompt" or "sample" may well score 0 or 1 on each item, or predict classes.
    if scores and len(values) >= 10 and values[0] in (0, 1) and (np.diff(values) == 1).all():
        return True  # It numbers or ranks the rows.
    if named_like_time(name) and _run_as_times_do(name, values):
        return True
    is_named = bool(_KEY.fullmatch(phrase_of(name)))
    if not ((is_named or counted_by(name)) and _whole(values)):
        return False
    counts = np.unique(values, return_counts=True)[1]
    if (counts == counts[0]).all():
        return True
    # Marks from 0 to 10 may be such a system's too, but no system is called "rater".
    is_sure = len(counts) > 11 or phrase_of(name) in ("rater", "annotator") or bool((np.diff(values) >= 0).all())
    return scores and is_named and len(counts) > 2 and is_sure


def _is_a_rival(name: str, columns: dict[str, Floats]) -> bool:
    """A system may be called "updated" or "TS", and then has scores like those of another, in no even steps."""
    if phrase_of(name) not in _ALSO_SYSTEMS or _in_even_steps(columns[name]):
        return False
    level = _level(columns[name])
    return any(level / 3 <= _level(own) <= 3 * level for other, own in columns.items() if not named_like_time(other))


def _in_even_steps(values: Floats) -> bool:
    steps = np.diff(values)
    steps = steps[np.abs(steps) > 0]
    return len(steps) > 0 and bool(np.isclose(steps, np.median(steps), 0.01, 0).mean() > 0.7)


def _run_as_times_do(name: str, values: Floats) -> bool:
    """In even steps, as months do, or in order. How long something took may be sorted too, but is seldom whole."""
    steps = np.diff(values)
    steps = steps[np.abs(steps) > 0]
    if len(steps) < 10 or len(np.unique(values)) < 3:
        return False
    in_order = _whole(values) and not np.ptp(np.sign(steps)) and not names_a_unit_of_time(name)
    return in_order or _in_even_steps(values) or are_dates_in_digits(float(np.nanmin(values)), float(np.nanmax(values)))


def _coded(account: Account, values: Floats, labels: Sequence[str]) -> str | None:
    """The column of labels for which these numbers stand, one for one."""
    distinct = len(np.unique(values)) if _whole(values) else 0
    if not _MANY_CODES <= distinct <= len(values) / 4:
        return None
    for label in labels:
        codes = renumbered(account.labels(label).codes)
        if np.array_equal(codes, Factor.of(map(str, values)).codes):
            return label
    return None


def _is_spread(name: str, columns: dict[str, Floats]) -> bool:
    words, level = phrase_of(name), _level(columns[name])
    if re.sub("__(MIN|MAX)$", "", name) in columns.keys() - {name}:
        return True  # As Weights & Biases exports a chart.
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
    if marks_a_part(name) or (re.match("(is|has) ", words) and not metrics_within(name)):
        return bool(np.isin(values[np.isfinite(values)], (0, 1)).all())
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
    if not (statistic_named(name) or _COMPARES.fullmatch(phrase_of(name))):
        return (_is_their_mean(name, columns) or _is_a_gap(name, columns)) and not _in_step(name, columns)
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


def _in_step(name: str, columns: dict[str, Floats]) -> bool:
    """Among columns that rise and fall exactly together, any one can be made from the others."""
    own = columns[name]
    others = [values for other, values in columns.items() if other != name and _varies(values)]
    return not _varies(own) or any(not abs(np.corrcoef(own, values)[0, 1]) < 0.9999 for values in others[:2])


def _is_their_mean(name: str, columns: dict[str, Floats]) -> bool:
    """Under any name, where that cannot be chance: in many rows, of three columns or more that differ widely."""
    head = np.array([values[:200] for other, values in columns.items() if other != name])
    if len(head) < 3 or head.shape[1] < 8 or not np.isfinite(head).all():
        return False
    return bool(np.abs(columns[name][:200] - head.mean(axis=0)).max() < 0.02 * np.median(head.std(axis=0)))


def _is_a_gap(name: str, columns: dict[str, Floats]) -> bool:
    """Under any name, the difference of two others, as it is or in percent, to the digit."""
    values = columns[name][:200]
    if not 3 <= len(columns) <= 12 or len(np.unique(values)) < 4:
        return False
    decimals = next((places for places in range(9) if _whole(np.round(values * 10**places, 6))), 9)
    with np.errstate(all="ignore"):
        for a, b in itertools.permutations((own[:200] for other, own in columns.items() if other != name), 2):
            # Any of three such columns is made from the other two. The gap is the small one.
            if _level(values) < min(_level(a), _level(b)) / 2 and np.allclose(values, a - b, 0, 1.01 * 10**-decimals):
                return True
            if any(np.allclose(values, 100 * (a - b) / base, rtol=0.03, atol=0) for base in (a, b)):
                return True
    return False


def names_a_spread(name: str) -> bool:
    words = phrase_of(name)
    return bool(
        _SPREAD.search(words) or _NOT_A_SCORE.fullmatch(words) or re.search(r"\b(sd|se|sem) \w| (sd|se|sem)$", words)
    )


def named_like_setting(name: str) -> bool:
    return _SETTING.fullmatch(phrase_of(name)) is not None


def _is_constant(name: str, columns: dict[str, Floats]) -> bool:
    """Beside two columns that vary. One that lies among their scores may be a system, unless its name says not."""
    value, varying = np.nanmin(columns[name]), [column for column in columns.values() if _varies(column)]
    if _varies(columns[name]) or np.isnan(columns[name]).any() or len(varying) < 2 or _TRIVIAL.search(phrase_of(name)):
        return False
    is_a_score = min(map(np.nanmin, varying)) <= value <= max(map(np.nanmax, varying))
    return not is_a_score or named_like_setting(name)


def _varies(values: Floats) -> bool:
    return bool(np.nanmin(values) < np.nanmax(values))


_TESTS = (
    (_is_spread, "a spread"),
    (_is_constant, _CONSTANT),
    (_is_fact, _A_FACT),
    (_is_summary, "made from the others"),
)
