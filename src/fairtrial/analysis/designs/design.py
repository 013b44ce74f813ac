"""What every design provides, and the one place in which systems are ordered and paired."""

import dataclasses
import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import ClassVar, Generic

import numpy as np

from fairtrial.analysis.cautions import wide_margin
from fairtrial.analysis.drafts import Contrast, Draft, best_first, untested, with_unseen_failures, within_range
from fairtrial.analysis.significance_tests import NO_TEST
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.results.comparison import Comparison, System
from fairtrial.core.results.judged import Part
from fairtrial.core.wording import listing
from fairtrial.inputs.compared import Judgeable
from fairtrial.inputs.panel import Level
from fairtrial.metrics.metric import UNBOUNDED, Measure
from fairtrial.metrics.score_names import usual_range


class Analysis(ABC):
    """One design, applied to one panel."""

    def __init__(self, measure: Measure, judging: Judging, names: Iterable[str]) -> None:
        self.measure, self.judging, self.names = measure, judging, list(names)

    @abstractmethod
    def score(self, name: str) -> System:
        """A system's score, with its interval."""

    @abstractmethod
    def leads(self, pairs: Sequence[tuple[str, str]]) -> Iterable[Contrast]:
        """The first of each pair against the second. They come together, since many tests share their work."""

    @abstractmethod
    def draft(self, systems: tuple[System, ...], contrasts: list[Contrast]) -> Draft:
        """These, with the names of the methods, their warnings, and what a claim needs."""

    def comparison(
        self, systems: tuple[System, ...], test: str, interval: str | None = None, resamples: int | None = None
    ) -> Comparison:
        measure = self.measure
        higher = None if measure.certainty == "unknown" else measure.higher_is_better
        found = Comparison(measure.name, higher, test, systems, (), (), interval, resamples)
        return dataclasses.replace(found, label=measure.label, nameless=measure.certainty == "assumed" or None)


class Amended(Analysis):
    """Another analysis, whose finished draft is then changed."""

    def __init__(self, inner: Analysis, amend: Callable[[Draft], Draft]) -> None:
        super().__init__(inner.measure, inner.judging, inner.names)
        self._inner, self._amend = inner, amend

    def score(self, name: str) -> System:
        return self._inner.score(name)

    def leads(self, pairs: Sequence[tuple[str, str]]) -> Iterable[Contrast]:
        return self._inner.leads(pairs)

    def draft(self, systems: tuple[System, ...], contrasts: list[Contrast]) -> Draft:
        return self._amend(self._inner.draft(systems, contrasts))


class Untested(Analysis):
    """Scores that show no uncertainty, as those of a single item do."""

    def __init__(
        self, measure: Measure, judging: Judging, systems: Sequence[System], notices: Sequence[Notice], why: str
    ) -> None:
        self._systems, self._notices, self._why = {system.name: system for system in systems}, notices, why
        super().__init__(measure, judging, self._systems)

    def score(self, name: str) -> System:
        return self._systems[name]

    def leads(self, pairs: Sequence[tuple[str, str]]) -> Iterator[Contrast]:
        for a, b in pairs:
            yield untested(a, b, (self._systems[a].score or 0) - (self._systems[b].score or 0), self._why)

    def draft(self, systems: tuple[System, ...], contrasts: list[Contrast]) -> Draft:
        if all(system.score is None for system in systems):
            systems = tuple(self._systems.values())
        return Draft(self.comparison(systems, NO_TEST.label), contrasts, self._notices)


def drafted(analysis: Analysis) -> Draft:
    """The systems in order, and each pair. The better placed comes first in it, but a baseline always second."""
    baseline = analysis.judging.baseline
    with np.errstate(all="ignore"):
        systems = best_first(map(analysis.score, analysis.names), analysis.measure.higher_is_better)
        names = [system.name for system in systems if system.score is not None]
        if baseline is None:
            pairs = list(itertools.combinations(names, 2))
        else:
            pairs = [(name, baseline) for name in names if name != baseline and baseline in names]
        return analysis.draft(systems, list(analysis.leads(pairs)))


class Design(ABC, Generic[Judgeable]):
    """A way from one structure of evidence to scores, intervals and p-values."""

    flags: ClassVar[tuple[str, ...]] = ()
    """Those of `compare` that ask for it."""
    refuses: ClassVar[Mapping[str, str]] = {}
    """The options that it has no method for, each with the reason."""
    reads_bounds: ClassVar[bool] = False
    """It needs `--bounds` even without a claim."""
    scores_carry_over: ClassVar[bool] = True
    """The leader is the one with the best score, and that score says what to expect of it on new items."""
    too_small: ClassVar[str] = "one item or group shows no uncertainty"
    """Why a level may get no comparison."""
    passed_on: ClassVar[tuple[str, ...]] = ()
    """The codes of a level's own warnings that the result repeats, since the whole may not have them."""
    levels_warn_first: ClassVar[bool] = True
    """Whether the warnings about levels come before those about the whole."""

    @abstractmethod
    def analysis(self, panel: Judgeable, judging: Judging, parts: int = 1) -> Analysis:
        """`parts` says how many such comparisons will be adjusted together."""

    @abstractmethod
    def within(self, panel: Judgeable, level: Level) -> Judgeable | None:
        """The evidence of one level, or None where that cannot be judged."""

    def draft(self, panel: Judgeable, judging: Judging, parts: int = 1) -> Draft:
        analysis = self.analysis(panel, judging, parts)
        draft, measure = drafted(analysis), analysis.measure
        if judging.margin is not None:
            draft = with_unseen_failures(draft, judging.margin)
        if measure.ideal is not None:
            draft = _around_an_ideal(draft, measure.ideal)
        comparison = dataclasses.replace(draft.comparison, note=measure.note)
        notices = [*draft.notices, *wide_margin(measure, comparison, judging.margin)]
        return within_range(dataclasses.replace(draft, comparison=comparison, notices=notices), _range(draft, measure))

    def part(self, level: Level, panels: Sequence[Judgeable], metrics: tuple[Comparison, ...]) -> Part:
        """What a result holds of a level, whose evidence was `panels`."""
        return Part(level.name, level.n, level.groups, metrics)

    def about_levels(
        self, levels: Sequence[Level], parts: Sequence[Part], lacking: Sequence[tuple[Judgeable, list[str]]]
    ) -> Iterator[Notice]:
        """`lacking` has each panel with the levels that it could not be judged in."""
        names = {name for _, names in lacking for name in names}
        yield from small_levels([level.name for level in levels if level.name in names], self.too_small)


def small_levels(names: Sequence[str], why: str) -> Iterator[Notice]:
    if names:
        quoted = listing(f'"{name}"' for name in names)
        yield Notice("small-level", f"--by has no comparison for {quoted}: {why}. It still counts in the whole.")


def _around_an_ideal(draft: Draft, ideal: float) -> Draft:
    """A higher score is then no better one, so a test of the difference could give no verdict."""
    why = f"{ideal:g} is best, so neither a higher nor a lower {draft.comparison.name} is better"
    systems = sorted(
        draft.comparison.systems, key=lambda one: math.inf if one.score is None else abs(one.score - ideal)
    )
    return dataclasses.replace(
        draft,
        comparison=dataclasses.replace(draft.comparison, systems=tuple(systems), ideal=ideal),
        contrasts=[untested(one.pair.a, one.pair.b, one.pair.diff, why) for one in draft.contrasts],
    )


def _range(draft: Draft, measure: Measure) -> tuple[float, float]:
    if known := draft.sure_range:
        return known.low, known.high
    if measure.bounds != UNBOUNDED:
        return measure.bounds
    scores = [score for system in draft.comparison.systems for score in (system.score, *system.split_scores)]
    return usual_range(measure.name, [score for score in scores if score is not None])
