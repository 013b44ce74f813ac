"""Whether standard errors were left as shares, as a tool gave them, beside scores that were turned into percent."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from fairtrial.core.arrays import Bools, Floats
from fairtrial.core.benchmark_names import is_known_benchmark
from fairtrial.core.questions import Question, advice
from fairtrial.core.warning_codes import SMALL_ERRORS
from fairtrial.metrics.registry import families_of
from fairtrial.metrics.score_names import BEST_RATING, names_a_rating, names_a_share, names_an_error_rate

_WRONG = re.compile(r"(?i)((test|val\w*|top\W?\d|classification)[\W_]*)*err(or)?")
_FEW_RUNS = 10
_FEWEST_ITEMS, _FEWEST_IF_USUAL = 3, 30
"""An error that a share has on more items is asked about. Those of a few runs and of ratings are usually small."""
_LEEWAY, _LEEWAY_OF_RATINGS = 100, 3
"""Read as a share's, an error in percent gives a 10,000th of the items, and that of a rating about a tenth. A share's
own gives them all, or fewer where it was clustered or rounded."""


def may_be_percentages(called: Sequence[str], highest: Floats, may_be_share: Bools) -> tuple[Bools, Bools]:
    """The rows that may be, and those that may as well be ratings."""

    def by_its_name(name: str) -> bool:
        is_share = names_a_share(name, highest.tolist()) or names_an_error_rate(name) or _WRONG.fullmatch(name)
        return bool(is_share) or "text" in families_of(name.casefold()) or is_known_benchmark(name)

    named = np.array(list(map(by_its_name, called)))
    unnamed = ~named & may_be_share & ~np.array(list(map(names_a_rating, called)))
    return named | unnamed, unnamed & (highest <= BEST_RATING)


def check_not_shares(
    errors: Floats, shares: Floats, sizes: Floats, rows: Bools, may_be_ratings: Bools, place: Callable[[int], str]
) -> None:
    """Beside 55, an error of 0.11 may be a share's on 20 items, or that of five runs. Only their number tells."""
    with np.errstate(all="ignore"):
        items = shares * (1 - shares) / errors**2
    fewest = np.where(may_be_ratings | ((sizes > 0) & (sizes <= _FEW_RUNS)), _FEWEST_IF_USUAL, _FEWEST_ITEMS)
    fewest = np.maximum(fewest, sizes / np.where(may_be_ratings, _LEEWAY_OF_RATINGS, _LEEWAY))
    if len(found := np.flatnonzero(rows & np.isfinite(items) & (items > fewest))):
        at = found[items[found].argmax()]
        otherwise = "" if sizes[at] else " Otherwise the number of items or of runs may settle it: give that as --n."
        raise Question(
            f"{place(at)} has {100 * shares[at]:g} with the error {errors[at]:g}, which is as small as that of a share "
            f"from 0 to 1. If the scores are in percent and the errors are not, multiply these by 100.{otherwise}",
            [advice("takes them as they stand", ("accept", SMALL_ERRORS))],
        )
