"""Whether a higher or a lower score is better.

A flag decides first, then what a file or a library declares or a trial of the function shows, then the metric's whole
name. If none of them does, the direction is unknown. Values that have no name at all are scores, better when higher.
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
from fairtrial.core.predictions import Items
from fairtrial.core.questions import Question, advice
from fairtrial.core.wording import better_way, direction_note
from fairtrial.metrics.custom import function_name, is_gain, is_of_sklearn, is_scorer, scorer_name
from fairtrial.metrics.metric import Certainty, Measure, Metric, UndefinedScoreError
from fairtrial.metrics.score_names import is_nameless, stated_way, way_of

Directed = TypeVar("Directed", bound=Metric | Measure)

_SHUFFLES, _TRIED_ITEMS = 3, 2000
_FEW_CALLS = 25
"""A function of one item may be a paid judge."""


@dataclass(frozen=True)
class Subject:
    """What is known of one metric's direction before the user has a say."""

    names: tuple[str, ...]
    """What the scores are called, with the name most likely to show their direction first."""
    declared: bool | None = None
    """Whether higher is better, where a file, a library or our own metric says so."""
    built_in: bool = False
    negative: bool = False
    """No score is above 0."""
    aliases: tuple[str, ...] = ()
    """Further names that a flag may use, and that say nothing of the direction."""

    trial: Callable[[], bool | None] | None = None
    """Finds out whether higher is better. It calls the user's function, so only where no flag says."""

    @property
    def nameless(self) -> bool:
        """Nothing says what these scores measure."""
        return self.declared is None and all(map(is_nameless, self.names))


@dataclass(frozen=True)
class Direction:
    higher_is_better: bool
    """Where that is unknown, it only puts the highest first."""
    note: str | None = None
    """The sentence that the answer adds where nobody stated the direction."""
    notices: tuple[Notice, ...] = ()
    certainty: Certainty = "known"

    def of(self, metric: Directed) -> Directed:
        """Return the metric with this direction, and with this note after any of its own."""
        note = " ".join(filter(None, [metric.note, self.note])) or None
        return dataclasses.replace(metric, higher_is_better=self.higher_is_better, note=note, certainty=self.certainty)


def directions_of(subjects: Sequence[Subject], said: Directions) -> list[Direction]:
    """Return the direction of each metric of a comparison. A flag that names none of them is refused."""
    known = [name for subject in subjects for name in (*subject.names, *subject.aliases)]
    stray = [
        (flag, name)
        for flag, names in (("--lower", said.lower), ("--higher", said.higher))
        for name in names
        if not _among([name], known)
    ]
    if len(stray) == 1 and any(subject.names == ("score",) for subject in subjects):
        # A flag may call scores anything where nothing else does.
        subjects = [
            dataclasses.replace(subject, aliases=(*subject.aliases, stray[0][1]))
            if subject.names == ("score",)
            else subject
            for subject in subjects
        ]
    elif stray:
        flag, name = stray[0]
        raise InputError(f'{flag} "{name}" is none of the metrics here. {suggestion(name, known)}')
    return [_direction(subject, said) for subject in subjects]


def _direction(subject: Subject, said: Directions) -> Direction:
    called = (*subject.names, *subject.aliases)
    lower, higher = _among(called, said.lower), _among(called, said.higher)
    if lower and higher:
        raise InputError(f'--lower and --higher both name "{called[0]}". Leave one out.')
    if lower or higher:
        return Direction(higher)
    if said.lower_is_better and not subject.built_in:
        return Direction(False)
    if subject.declared is not None:
        return Direction(subject.declared)
    if said.lower_is_better is False:
        return Direction(True)
    if subject.trial is not None and (higher_is_better := subject.trial()) is not None:
        return Direction(higher_is_better, direction_note(called[0], higher_is_better))
    for name in subject.names:
        if stated := stated_way(name):
            return Direction(stated == "higher")
        way = way_of(name, negative=subject.negative)
        if way == "higher" and way_of(name) == "lower":
            message = (
                f'No "{name}" is above 0, so it was taken for a negated loss, as scikit-learn gives them. '
                f"If it is none, pass --lower {_typed(name)}."
            )
            return Direction(True, direction_note(name, True), (Notice("direction-guessed", message),))
        if way is not None:
            return Direction(way == "higher", direction_note(name, way == "higher"))
    if subject.nameless:
        return Direction(True, f"{better_way(True)}, unless you pass --lower-is-better.", certainty="assumed")
    name = _typed(next(name for name in subject.names if not is_nameless(name)))
    note = f"To say which way is better, pass --higher {name} or --lower {name}."
    return Direction(True, note, certainty="unknown")


def require_direction(metric: Metric | Measure, purpose: str) -> None:
    """Ask, if it is unknown. `purpose` is what needs it, such as "A claim"."""
    if metric.certainty == "unknown":
        raise which_way(metric.label or metric.name, purpose)


def which_way(name: str, purpose: str) -> Question:
    return Question(
        f'{purpose} needs to know whether a higher or a lower "{name}" is better, and nothing says which.',
        [advice(f"takes a {way} {name} for better", (way, name)) for way in ("higher", "lower")],
    )


def built_in(metric: Metric) -> Subject:
    return Subject((metric.name,), metric.higher_is_better, built_in=True)


def of_function(
    name: str, function: Callable[..., Any], metric: Metric | None = None, perfect: Items | None = None
) -> Subject:
    """Describe a user's function or scorer. Given its `metric` and `perfect` predictions, it is tried on them."""
    if is_scorer(function):
        return Subject(tuple(dict.fromkeys([name, scorer_name(function)])), is_gain(function))
    python_name = function_name(function)
    names = tuple(dict.fromkeys([name, python_name.removeprefix("<lambda>")]))
    if is_of_sklearn(function):
        # scikit-learn names all its losses so.
        return Subject(names, not python_name.endswith(("_error", "_loss", "_deviance")))
    return Subject(names, trial=None if metric is None or perfect is None else lambda: _tried(metric, perfect))


def _tried(metric: Metric, perfect: Items) -> bool | None:
    """Whether the truth scores higher against itself than against itself shuffled, if every shuffle agrees."""
    rng, count = np.random.default_rng(0), len(perfect.truth)
    rows = np.sort(rng.permutation(count)[: _FEW_CALLS if metric.is_mean else _TRIED_ITEMS])

    def picked(values: Any, order: Any) -> Any:
        if values is None or isinstance(values, np.ndarray):
            return None if values is None else values[order]
        return [values[at] for at in order]

    def score(order: Any) -> float:
        given = picked(perfect.predicted, order), picked(perfect.probabilities, order)
        return metric.score(Items(picked(perfect.truth, rows), *given))

    try:
        best = score(rows)
        signs = {np.sign(best - score(rng.permutation(rows))) for _ in range(_SHUFFLES)} - {0}
    except (InputError, UndefinedScoreError):
        return None  # An output need not have the form of a reference.
    return bool(signs.pop() > 0) if len(signs) == 1 else None


def all_negative(scores: Iterable[Floats]) -> bool:
    every = np.concatenate([np.ravel(part) for part in scores])
    return bool((every < 0).any() and not (every > 0).any())


def _among(names: Iterable[str], others: Iterable[str]) -> bool:
    def plain(name: str) -> str:
        return re.sub(r"[-_ ]+", " ", name.strip().casefold())

    return not set(map(plain, names)).isdisjoint(map(plain, others))


def _typed(name: str) -> str:
    return name if re.fullmatch(r"[\w.,:@+/-]+", name) else f"'{name}'"
