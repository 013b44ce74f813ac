"""Whether standard errors were left as shares, as a tool gave them, beside scores that were turned into percent."""

from collections.abc import Callable, Sequence

import numpy as np

from fairtrial.core.arrays import Bools, Floats
from fairtrial.core.benchmark_names import is_known_benchmark
from fairtrial.core.questions import Question, advice
from fairtrial.core.warning_codes import SMALL_ERRORS
from fairtrial.metrics.registry import families_of
from fairtrial.metrics.score_names import names_a_rating, names_a_share

_LEFT_AS_A_SHARE = 100**2
"""Such an error looks like that of so many times the items, or of more where there is partial credit."""
_FEWEST_ITEMS, _FEW_RUNS = 3, 10
_FOR_ROUNDING = 5
"""An error that was rounded up, as from 0.005 to 0.01, looks like that of up to four times fewer items."""


def may_be_percentages(called: Sequence[str], highest: Floats, may_be_share: Bools) -> Bools:
    def may_be(name: str, may_be_share: bool) -> bool:
        if "text" in families_of(name.casefold()) or names_a_share(name, highest.tolist()) or is_known_benchmark(name):
            return True
        return may_be_share and not names_a_rating(name)

    return np.array(list(map(may_be, called, may_be_share)), dtype=bool)


def check_not_shares(errors: Floats, shares: Floats, sizes: Floats, rows: Bools, place: Callable[[int], str]) -> None:
    """Beside 55, an error of 0.11 may be a share's on 20 items, or that of five runs. Only their number tells."""
    with np.errstate(all="ignore"):
        items = shares * (1 - shares) / errors**2
    in_doubt = np.select(
        [sizes == 0, sizes > _FEW_RUNS],
        [items > _FEWEST_ITEMS, items > sizes / _FOR_ROUNDING],
        _are_those_of_counts(items, shares, sizes),
    )
    if len(found := np.flatnonzero(rows & np.isfinite(items) & in_doubt)):
        at = found[items[found].argmax()]
        otherwise = "" if sizes[at] else " Otherwise, give the number of items or of runs behind them as --n."
        raise Question(
            f"{place(at)} has {100 * shares[at]:g} with the error {errors[at]:g}, which for a percentage would take "
            f"{_LEFT_AS_A_SHARE * items[at]:,.0f} items. If the errors are of shares from 0 to 1, multiply them by "
            f"100.{otherwise}",
            [advice("takes them as they stand", ("accept", SMALL_ERRORS))],
        )


def _are_those_of_counts(items: Floats, shares: Floats, sizes: Floats) -> Bools:
    """Some tools divide by n, and some by n - 1."""
    is_a_count = np.isclose(sizes * shares, (sizes * shares).round(), rtol=0, atol=0.005)
    return np.asarray(is_a_count & (items > 0.9 * (sizes - 1)) & (items < 1.1 * sizes))
