"""What a label says about whether its row or column sums up the others."""

import re
from collections.abc import Collection

from fairtrial.files.values.column_names import words_of

_SPELLINGS = {
    "sum": "total totals subtotal subtotals sum overall summary gesamt summe totale итого 合计 总计 合計",
    "mean": "mean means average averages avg geomean mittelwert durchschnitt moyenne promedio среднее 平均",
    "median": "median medians",
    "std": "std stds stdev stddev sd deviation",
    "tally": "wins win losses ties rank ranks",
}
_DOUBTFUL = {
    "all": "sum",
    "min": "min",
    "minimum": "min",
    "max": "max",
    "maximum": "max",
    "count": "count",
    "best": "tally",
}
"""These are names of data sets and systems too: ALL is a leukaemia."""
_STATISTICS = {word: statistic for statistic, words in _SPELLINGS.items() for word in words.split()} | _DOUBTFUL
_FILLER = re.compile(
    r"grand|sub|macro|micro|(un)?weighted|geo(metric)?|harmonic|standard|dev|scores?|accuracy|acc|results?|ranking"
    r"|of|over|across|no|number|#|data|sets|datasets|tasks|tie|draw|loss|rate"
)
_TALLIES = {"w t l", "w l t", "w d l", "w l", "# best", "times best", "p value"}
_QUARTILES = ("25%", "50%", "75%")
_LONGEST = 60


def statistics_among(labels: Collection[str]) -> dict[str, str]:
    """The labels that may be a summary's. One look at all of them together passes over a large column of ids."""
    together = "\n".join(label for label in labels if len(label) <= _LONGEST).casefold()
    marks = [mark for mark in (*_STATISTICS, *_QUARTILES, "value") if mark in together]
    telling = re.compile("|".join([*marks, r"^[\W_]*w[\W_]"]))
    candidates = (label for label in labels if telling.search(label.casefold(), 0, 2 * _LONGEST))
    return {label: statistic for label in candidates if (statistic := statistic_named(label))}


def statistic_named(label: str) -> str | None:
    """What a label such as "Total" or "north average" would stand for, if it were a summary's."""
    if len(label) > _LONGEST:
        return None
    if label in _QUARTILES:
        return "quartile"
    words = words_of(label)
    if named_like_summary(label):
        return next((_STATISTICS[word] for word in words if word in _STATISTICS), "tally")
    return next((_STATISTICS[word] for word in (*words[:1], *words[-1:]) if word in _STATISTICS), None)


def named_like_summary(label: str) -> bool:
    """It can hardly mean anything else: "Grand Total", "Avg. rank" and "Mean (14 sets)", but not "Total-Text"."""
    words = words_of(label.partition("(")[0])
    if " ".join(words) in _TALLIES:
        return True
    return any(word in _STATISTICS and word not in _DOUBTFUL for word in words) and all(
        word in _STATISTICS or _FILLER.fullmatch(word) for word in words
    )
