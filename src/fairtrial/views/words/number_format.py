"""Numbers as text, with as many digits as their uncertainty supports."""

import math
import statistics
from collections.abc import Sequence

from fairtrial.analysis.significance_tests import NO_TEST
from fairtrial.core.results.comparison import Comparison, Pair, System
from fairtrial.core.results.curve import SettingPoint, SizePoint
from fairtrial.core.wording import listing


def decimals(comparison: Comparison) -> int:
    errors = [system.se for system in comparison.systems if system.se]
    sizes = [abs(system.score) / 100 for system in comparison.systems if system.score]
    usual = _places(statistics.median(errors or sizes or [0.01]))
    # Paired scores can be told apart more finely than either is known.
    paired = comparison.median_pair_se
    return usual + (paired is not None and _places(paired) > usual)


def _places(se: float) -> int:
    return max(0, -math.floor(math.log10(se / 4)))


def number(value: float | None, places: int, sign: str = "") -> str:
    if value is None:
        return "n/a"
    form = ".3g" if places > 9 or abs(value) >= 1e12 else f".{places}f"
    text = f"{value:{sign}{form}}"
    # What rounds to 0 has no sign.
    return text if float(text) else text.lstrip("+-")


def roughly(count: int) -> int:
    """Round a count that is itself an estimate to two significant digits."""
    return int(float(f"{count:.2g}"))


def joined(names: Sequence[str], word: str = "and") -> str:
    return names[0] if len(names) == 1 else f"{listing(names[:-1], 100)} {word} {names[-1]}"


def span(low: float | None, high: float | None, places: int, sign: str = "") -> str:
    if low is None or high is None:
        return ""
    if sign and (low > 0 or high < 0):
        # An interval of a difference that excludes 0 does not read as if it reached it.
        nearest = min(abs(low), abs(high))
        places = next((more for more in range(places, places + 3) if round(nearest, more)), places)
    return f"{number(low, places, sign)} to {number(high, places, sign)}"


def interval_misleads(pair: Pair) -> bool:
    """Whether the interval excludes 0 although the pair is undecided. Side by side, that reads as a contradiction."""
    return pair.verdict == "undecided" and not (pair.low or 0) <= 0 <= (pair.high or 0)


def tally(pair: Pair | None) -> str:
    """Wins, ties and losses, where there is a pair and it has them."""
    return "" if pair is None or pair.wins is None else f"{pair.wins}/{pair.ties}/{pair.losses}"


def deciding_p(pair: Pair) -> tuple[float | None, bool]:
    """The p-value behind the verdict, and whether it is only a bound."""
    if pair.verdict == "equivalent":
        return pair.p_equivalence, False
    return pair.p_adjusted, bool(pair.p_is_bound)


def unbeaten(name: str, comparison: Comparison) -> bool:
    """Whether to mark a system as beaten by no other. With a baseline, too few pairs were tested to say."""
    judged = len(comparison.systems) > 1 and comparison.has_every_pair and comparison.ideal is None
    return judged and comparison.test != NO_TEST.label and name in comparison.best


def baseline_mark(name: str, comparison: Comparison) -> str:
    """A sign for how a system did against the baseline, where only the pairs with a baseline were tested."""
    if comparison.has_every_pair:
        return ""
    verdict = next((pair.verdict for pair in comparison.pairs if pair.a == name), "")
    return {"better": " +", "worse": " -", "higher": " +", "lower": " -"}.get(verdict, "")


def baseline_legend(comparison: Comparison, baseline: str | None) -> str:
    ahead, behind = ("Higher", "Lower") if comparison.higher_is_better is None else ("Better", "Worse")
    return "" if comparison.has_every_pair else f"+ {ahead} than {baseline}. - {behind}."


def shows_ranks(comparison: Comparison) -> bool:
    """Whether to show possible ranks. Among many systems, the pairs with the leader say little of the rest."""
    if comparison.test == NO_TEST.label:
        return False
    if any(system.dropped_at for system in comparison.systems):
        return False  # A race has stopped gathering evidence on the lower ranks.
    return len(comparison.systems) > 4 and comparison.has_every_pair and comparison.systems[0].rank_low is not None


def rank_span(system: System) -> str:
    if system.rank_low is None:
        return ""
    return str(system.rank_low) if system.rank_low == system.rank_high else f"{system.rank_low} to {system.rank_high}"


def items_reached(system: System) -> str:
    """How many items a system was given in a race, and whether it was then dropped."""
    return f"{system.n:,}{' dropped' if system.dropped_at else ''}"


def score_with_interval(scored: System | SizePoint | SettingPoint, places: int) -> str:
    interval = span(scored.low, scored.high, places)
    return number(scored.score, places) + (f" ({interval})" if interval else "")


def pair_decimals(pair: Pair, comparison: Comparison) -> int:
    usual = decimals(comparison)
    return max(usual, min(_places(pair.se), usual + 1)) if pair.se else usual


def p_value(p: float | None, alpha: float, *, bound: bool | None = None) -> str:
    """A p-value as text. `bound` says that it is only an upper bound."""
    if p is None:
        return "n/a"
    if p < min(0.001, alpha):
        return f"< {min(0.001, alpha):g}"
    if bound:
        above = (math.floor(p * 1000) + 1) / 1000
        return f"< {min(above, alpha if p < alpha else 1):g}"
    # Never round across the line: 0.0496 is not "0.05".
    texts = (f"{p:.{places}f}" for places in range(2 if p >= 0.1 else 3, 17))
    return next((text for text in texts if (float(text) < alpha) == (p < alpha) and float(text)), repr(p))


def p_statement(p: float | None, alpha: float, *, bound: bool | None = None) -> str:
    text = p_value(p, alpha, bound=bound)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def level(alpha: float) -> str:
    return f"{100 * (1 - alpha):g}%"


def chance_words(pair: Pair) -> str:
    return "" if pair.chance is None else percent(pair.chance)


def chance_span(pair: Pair) -> str:
    if pair.chance_low is None or pair.chance_high is None:
        return ""
    return f"{percent(pair.chance_low)} to {percent(pair.chance_high)}"


def percent(share: float) -> str:
    """A share in percent, with enough places that it is not rounded to 0, 50 or 100."""
    return next((text for places in range(4) if float((text := f"{share:.{places}%}")[:-1]) % 50), f"{share:.0%}")
