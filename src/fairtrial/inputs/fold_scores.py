"""Scores that scikit-learn has computed, with their directions and the way that their splits overlap."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError, choose
from fairtrial.core.hashing import digest
from fairtrial.core.notices import Notice
from fairtrial.core.options import Directions, Scoring, names
from fairtrial.files.outputs.from_sklearn import Splitting, read_split_scores
from fairtrial.inputs.evaluation.folded import SURELY_ONE_PASS
from fairtrial.inputs.same_splits import check_same_splits
from fairtrial.metrics.direction import Direction, Subject, all_negative, directions_of
from fairtrial.metrics.metric import Measure
from fairtrial.metrics.name_words import way_of


@dataclass(frozen=True)
class Resampling:
    folds: int
    test_share: float
    in_time: bool = False
    notices: tuple[Notice, ...] = ()


@dataclass(frozen=True, eq=False)
class MetricScores:
    measure: Measure
    systems: dict[str, Floats]


@dataclass(frozen=True, eq=False)
class FoldScores:
    metrics: list[MetricScores]
    splits: int
    resampling: Resampling
    digest: str
    notices: list[Notice]


def fold_scores(given: Any, scoring: Scoring, folds: int | None) -> FoldScores:
    """From fitted searches or results of `cross_validate`."""
    read = read_split_scores(given)
    every_system = {system for systems in read.scores.values() for system in systems}
    common = {metric: systems for metric, systems in read.scores.items() if len(systems) == len(every_system)}
    if not common:
        raise InputError("The results have no metric in common. Give them all the same scoring.")
    counts = {len(scores) for systems in common.values() for scores in systems.values()}
    if len(counts) != 1:
        raise InputError(
            f"The results have {sorted(counts)} scores. All must come from the same splits: use one cv for all."
        )
    splits = counts.pop()
    check_same_splits(read.splittings)
    telling = max(read.splittings, key=lambda one: one.from_search or one.indices is not None)
    resampling = _resampling(telling, splits) if folds is None else Resampling(folds, 1 / folds)
    asked = [choose(name, common, "The results have no metric") for name in names(scoring.metrics)] or list(common)
    said = scoring.directions
    subjects = [_subject(name, common[name], declared=name in read.scorers) for name in asked]
    directions = directions_of(subjects, said)
    metrics = [
        _directed(name, common[name], direction, said) for name, direction in zip(asked, directions, strict=True)
    ]
    notices = [*resampling.notices, *(notice for direction in directions for notice in direction.notices)]
    return FoldScores(metrics, splits, resampling, digest(*common[asked[0]].values()), notices)


def _subject(name: str, systems: dict[str, Floats], *, declared: bool) -> Subject:
    """scikit-learn's own scorers are all better when higher, and it calls a lone metric just "score"."""
    if name.startswith("neg_"):
        return Subject((name.removeprefix("neg_"), name), declared=False)
    negative = all_negative(systems.values())
    if declared or (negative and way_of(name) == "lower"):
        return Subject((name,), declared=True)
    return Subject((name,), negative=negative, nameless=name == "score")


def _directed(name: str, systems: dict[str, Floats], direction: Direction, said: Directions) -> MetricScores:
    """scikit-learn negates its losses, and we never do."""
    called_a_loss = not direction.higher_is_better and bool(said.lower or said.lower_is_better)
    if name.startswith("neg_") or (called_a_loss and all((scores <= 0).all() for scores in systems.values())):
        systems = {system: -scores for system, scores in systems.items()}
    return MetricScores(direction.of(Measure(name.removeprefix("neg_"), True)), systems)


def _resampling(splitting: Splitting, splits: int) -> Resampling:
    if splitting.from_search:
        return _from_splitter(splitting.cv, splits)
    if splitting.indices is not None:
        return _from_indices(splitting.indices, splits)
    if splits > SURELY_ONE_PASS:
        raise InputError(
            f"cross_validate does not say whether its {splits} scores are repeats. "
            "Pass folds=K, or call it with return_indices=True."
        )
    message = (
        f"The {splits} scores were taken as one pass of {splits}-fold cross-validation on shared splits. "
        "If it was repeated, pass folds=K."
    )
    return Resampling(splits, 1 / splits, notices=(Notice("folds-assumed", message),))


def _from_splitter(cv: Any, splits: int) -> Resampling:
    kind = type(cv).__name__
    if cv is None or isinstance(cv, int) or "KFold" in kind or kind.startswith("LeaveOne") or kind == "TimeSeriesSplit":
        folds = splits // getattr(cv, "n_repeats", 1)
        return Resampling(folds, 1 / folds, in_time=kind == "TimeSeriesSplit")
    if "ShuffleSplit" in kind and all(isinstance(size, float | None) for size in (cv.test_size, cv.train_size)):
        test = _shuffled_test_size(cv)
        return Resampling(1, test / (test + (cv.train_size or 1 - test)))
    if isinstance(cv, list | tuple):
        train, test = zip(*cv, strict=True)
        return _from_indices({"train": train, "test": test}, splits)
    raise InputError(f"How much of the data {kind} tests on is not known. Pass folds=K, where 1/K is that share.")


def _shuffled_test_size(cv: Any) -> Any:
    from sklearn.model_selection import GroupShuffleSplit

    if cv.test_size:
        return cv.test_size
    if cv.train_size:
        return 1 - cv.train_size
    # The defaults that scikit-learn documents.
    return 0.2 if isinstance(cv, GroupShuffleSplit) else 0.1


def _from_indices(indices: Mapping[str, Any], splits: int) -> Resampling:
    train, test = (sum(map(len, indices[part])) for part in ("train", "test"))
    folds = round((train + test) / test)
    return Resampling(folds if splits % folds == 0 else 1, test / (train + test))
