"""Whether a higher or a lower score is better.

A flag decides first, then what a file or a library declares, then the words of the metric's name.
If none of them does, higher is better.
"""

import dataclasses
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError, suggestion
from fairtrial.core.notices import Notice
from fairtrial.core.options import Directions
from fairtrial.core.wording import better_way, direction_note
from fairtrial.metrics.custom import function_name, is_gain, is_scorer, scorer_name
from fairtrial.metrics.metric import Measure, Metric
from fairtrial.metrics.score_names import way_of

Directed = TypeVar("Directed", bound=Metric | Measure)

_LOSS_ENDINGS = ("_error", "_loss", "_deviance")


@dataclass(frozen=True)
class Subject:
    """What is known of one metric's direction before the user has a say."""

    names: tuple[str, ...]
    """The metric's names, with the one most likely to show its direction first. A flag may use any of them."""
    declared: bool | None = None
    """Whether higher is better, where a file, a library or our own metric says so."""
    built_in: bool = False
    negative: bool = False
    """No score is above 0."""
    nameless: bool = False
    """Nothing names these scores, so a flag may call them anything."""


@dataclass(frozen=True)
class Direction:
    higher_is_better: bool
    note: str | None = None
    """The sentence that the answer adds where the direction was assumed."""
    notices: tuple[Notice, ...] = ()

    def of(self, metric: Directed) -> Directed:
        """Return the metric with this direction, and with this note after any of its own."""
        note = " ".join(filter(None, [metric.note, self.note])) or None
        return dataclasses.replace(metric, higher_is_better=self.higher_is_better, note=note)


def directions_of(subjects: Sequence[Subject], said: Directions) -> list[Direction]:
    """Return the direction of each metric of a comparison. A flag that names none of them is refused."""
    known = [name for subject in subjects for name in subject.names]
    stray = [
        (flag, name)
        for flag, names in (("--lower", said.lower), ("--higher", said.higher))
        for name in names
        if not _among([name], known)
    ]
    if len(stray) == 1 and any(subject.nameless for subject in subjects):
        subjects = [
            dataclasses.replace(subject, names=(*subject.names, stray[0][1])) if subject.nameless else subject
            for subject in subjects
        ]
    elif stray:
        flag, name = stray[0]
        raise InputError(f'{flag} "{name}" is none of the metrics here. {suggestion(name, known)}')
    return [_direction(subject, said) for subject in subjects]


def _direction(subject: Subject, said: Directions) -> Direction:
    name = subject.names[0]
    lower, higher = _among(subject.names, said.lower), _among(subject.names, said.higher)
    if lower and higher:
        raise InputError(f'--lower and --higher both name "{name}". Leave one out.')
    if lower or higher:
        return Direction(higher)
    if said.lower_is_better and not subject.built_in:
        return Direction(False)
    if subject.declared is not None:
        return Direction(subject.declared)
    if said.lower_is_better is False:
        return Direction(True)

    for telling in subject.names:
        way = way_of(telling, negative=subject.negative)
        if way == "lower":
            message = f'"{telling}" was taken for a loss by its name. If it is none, pass --higher {_typed(telling)}.'
            return Direction(False, direction_note(telling, False), (Notice("direction-guessed", message),))
        if way == "higher" and way_of(telling) == "lower":
            message = (
                f'No "{telling}" is above 0, so it was taken for a negated loss, as scikit-learn gives them. '
                f"If it is none, pass --lower {_typed(telling)}."
            )
            return Direction(True, direction_note(telling, True), (Notice("direction-guessed", message),))
        if way == "higher":
            return Direction(True, direction_note(telling, True))
    if subject.nameless:
        return Direction(True, f"{better_way(True)}, unless you pass --lower-is-better.")
    return Direction(True, f"{better_way(True)} for {name}, unless you pass --lower {_typed(name)}.")


def built_in(metric: Metric) -> Subject:
    return Subject((metric.name,), metric.higher_is_better, built_in=True)


def of_function(name: str, function: Callable[..., Any]) -> Subject:
    """Describe a user's function or scorer.

    By scikit-learn's naming rule, a name such as `mean_squared_error` declares a loss, and any other function of that
    library is a gain.
    """
    if is_scorer(function):
        return Subject(tuple(dict.fromkeys([name, scorer_name(function)])), is_gain(function))
    python_name = function_name(function)
    declared = None
    if python_name.endswith(_LOSS_ENDINGS):
        declared = False
    elif str(getattr(getattr(function, "func", function), "__module__", "")).startswith("sklearn."):
        declared = True
    return Subject(tuple(dict.fromkeys([name, python_name])), declared)


def all_negative(scores: Iterable[Floats]) -> bool:
    every = np.concatenate([np.ravel(part) for part in scores])
    return bool((every < 0).any() and not (every > 0).any())


def _among(names: Iterable[str], others: Iterable[str]) -> bool:
    def plain(name: str) -> str:
        return re.sub(r"[-_ ]+", " ", name.strip().casefold())

    return not set(map(plain, names)).isdisjoint(map(plain, others))


def _typed(name: str) -> str:
    return name if re.fullmatch(r"[\w.,:@+/-]+", name) else f"'{name}'"
