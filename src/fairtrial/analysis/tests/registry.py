"""The tests by name, and which of them a situation gets."""

import dataclasses
import re
from collections.abc import Sequence

from fairtrial.analysis.tests import on_means, on_ranks, on_swaps
from fairtrial.analysis.tests.entry import Situation, StatisticalTest, Variance
from fairtrial.core.errors import InputError, choose
from fairtrial.core.judging import Judging

TESTS = (
    on_means.INSTABILITY,
    on_means.CORRECTED_T,
    on_means.CONSERVATIVE,
    on_means.T,
    on_means.FIVE_BY_TWO,
    on_swaps.PERMUTATION,
    on_swaps.MCNEMAR,
    on_means.DELONG,
    on_ranks.WILCOXON,
    on_ranks.SIGN,
    on_ranks.NEMENYI,
    on_means.JACKKNIFE,
    on_means.WIN_RATE,
    on_means.PREDICTION_POWERED,
    on_means.BETTING,
)
NO_TEST = StatisticalTest(name="none", words="no test")


def asked_test(judging: Judging) -> StatisticalTest | None:
    """The test that the user named, if any."""
    return None if judging.test is None else _named(str(judging.test))


def stored_test(label: str) -> StatisticalTest:
    """The test that a result names."""
    return NO_TEST if label == NO_TEST.label else _named(label)


def _named(text: str) -> StatisticalTest:
    by_name = {test.name: test for test in TESTS}
    name, _, strength = text.partition(":")
    if name in by_name and by_name[name].variance is Variance.OVERLAP and re.fullmatch(r"[1-9]\d?(\.\d+)?", strength):
        return dataclasses.replace(by_name[name], strength=strength)
    return by_name[choose(text, by_name, "There is no test")]


def suiting(situations: Sequence[Situation]) -> list[StatisticalTest]:
    """The default comes first. `situations` all hold, and the most particular one is first."""
    defaults = [test for situation in situations for test in TESTS if situation in test.default_for]
    others = [test for test in TESTS if not set(situations).isdisjoint(test.suits)]
    return list(dict.fromkeys([*defaults, *others]))


def choose_test(judging: Judging, situations: Sequence[Situation], words: str) -> StatisticalTest:
    """The test that was asked for, or else the default. `words` describe the situations for an error."""
    allowed, asked = suiting(situations), asked_test(judging)
    names = [test.name for test in allowed]
    if asked is not None and asked.name not in names:
        needs = f" It needs {asked.needs}." if asked.needs else ""
        raise InputError(f"--test {asked.label} does not suit {words}.{needs} Use {' or '.join(names)}.")
    return asked or allowed[0]
