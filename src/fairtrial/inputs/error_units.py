"""Whether standard errors were left as shares, as a tool gave them, beside scores that were turned into percent."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.core.arrays import Bools, Floats
from fairtrial.core.benchmark_names import is_known_benchmark
from fairtrial.core.questions import Question, advice
from fairtrial.core.warning_codes import SMALL_ERRORS
from fairtrial.metrics.registry import families_of
from fairtrial.metrics.score_names import BEST_RATING, is_nameless, names_a_share

_MOST_RUNS, _MOST_ITEMS = 30, 2e5
_ROUNDING = 0.018
"""Of a count of up to 30 items that is worked out from a percentage with one decimal."""
_FAR_MORE = 1000
"""Than the other benchmarks. An error that was left as a share makes it 10,000 times as many items."""
_MOST_WITH_PARTIAL_CREDIT = 3e6
"""A score such as BLEU varies less than right and wrong do, so its true error looks like that of more items."""


@dataclass(frozen=True, eq=False)
class Percentages:
    rows: Bools
    most_items: float
    """Errors that would take more are not believed."""


def kinds_of_percentages(metric: str, called: Sequence[str], highest: Floats, may_be_share: Bools) -> list[Percentages]:
    """Each kind is judged by itself, so that rows of which we know little cannot outvote the others."""
    is_text = np.array(["text" in families_of(own.casefold()) for own in called])
    known = ~is_text & [names_a_share(own, highest.tolist()) or is_known_benchmark(own) for own in called]
    others = ~is_text & ~known & may_be_share & (highest > BEST_RATING)
    return [
        Percentages(known, _MOST_ITEMS),
        Percentages(is_text, _MOST_WITH_PARTIAL_CREDIT),
        Percentages(others, _MOST_ITEMS if is_nameless(metric) else _MOST_WITH_PARTIAL_CREDIT),
    ]


def check_not_shares(
    errors: Floats, shares: Floats, sizes: Floats, kinds: Sequence[Percentages], place: Callable[[int], str]
) -> None:
    with np.errstate(all="ignore"):
        items = shares * (1 - shares) / (errors / 100) ** 2
    for kind in kinds:
        rows = np.flatnonzero(kind.rows & np.isfinite(items) & ((sizes == 0) | (sizes > _MOST_RUNS)))
        most = np.where(sizes > 0, 1000 * sizes, kind.most_items)
        if not len(rows):
            continue
        at = rows[(items / most)[rows].argmax()]
        most_are = np.median((items / most)[rows]) > 1 and np.median(errors[rows]) < 0.1
        one_is = items[at] > max(most[at], _FAR_MORE * np.median(items[rows[rows != at]] if rows[1:].size else np.inf))
        if most_are or one_is or _are_those_of_counts(errors[rows], shares[rows]):
            raise Question(
                f"{place(at)} has {100 * shares[at]:g} with the error {errors[at]:g}, which for a percentage would "
                f"take {items[at]:,.0f} items. If the errors are of shares from 0 to 1, multiply them by 100. If they "
                "are of a few runs, give their number as --n.",
                [advice("takes them as they stand", ("accept", SMALL_ERRORS))],
            )


def _are_those_of_counts(errors: Floats, shares: Floats) -> bool:
    """On 20 items the error of a share is as large as many a true one in percent. But its digits give it away."""
    implied = shares * (1 - shares) / errors**2
    sizes = implied.round() + np.array([[0], [1]])  # Some tools divide by n - 1.
    fits = np.isclose(sizes * shares, (sizes * shares).round(), rtol=0, atol=_ROUNDING).any(axis=0)
    is_exact = np.isclose(implied, implied.round(), rtol=0.005) & (implied > 4)
    return bool((fits & is_exact).all() and (errors.round(3) != errors).any())
