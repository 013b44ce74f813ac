"""Scores that scikit-learn has computed, with their directions and the way that their splits overlap."""

import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError, choose
from fairtrial.core.hashing import digest
from fairtrial.core.notices import Notice
from fairtrial.core.options import CompareOptions, Directions, names
from fairtrial.core.results.facts import OutputFacts
from fairtrial.files.outputs.from_sklearn import Splitting, read_split_scores
from fairtrial.inputs.compared import Compared
from fairtrial.inputs.folds import SURELY_ONE_PASS, Folding
from fairtrial.inputs.panel import Panel
from fairtrial.inputs.unused_flags import all_but
from fairtrial.metrics.direction import Direction, Subject, all_negative, directions_of
from fairtrial.metrics.metric import Measure
from fairtrial.metrics.score_names import way_of

_REMEDY = "Use one cv with a fixed whole number as its random_state."


def fold_scores(given: Any, options: CompareOptions) -> tuple[Compared[Panel], OutputFacts]:
    """From fitted searches or results of `cross_validate`."""
    read, said = read_split_scores(given), options.scoring.directions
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
    _check_same_splits(read.splittings)
    folding, notices = _folding(read.splittings, splits, options.folds)
    asked = [choose(name, common, "The results have no metric") for name in names(options.scoring.metrics)]
    asked = asked or list(common)
    directions = directions_of([_subject(name, common[name], declared=name in read.scorers) for name in asked], said)
    panels = [
        Panel.of_scores(*_directed(name, common[name], direction, said), folding=folding)
        for name, direction in zip(asked, directions, strict=True)
    ]
    notices += [notice for direction in directions for notice in direction.notices]
    notices += all_but(options, ["--folds"], "scikit-learn has already scored the folds")
    fixed_by = {"data": digest(*common[asked[0]].values()), "test_share": f"{folding.test_share:.4g}"}
    data = OutputFacts(format="scikit-learn", references=0, folds=folding.folds, test_share=folding.test_share)
    return Compared(panels, "compare", "method", splits, None, fixed_by, notices), data


def _subject(name: str, systems: dict[str, Floats], *, declared: bool) -> Subject:
    """scikit-learn's own scorers are all better when higher, and it calls a lone metric just "score"."""
    if name.startswith("neg_"):
        return Subject((name.removeprefix("neg_"), name), declared=False)
    negative = all_negative(systems.values())
    if declared or (negative and way_of(name) == "lower"):
        return Subject((name,), declared=True)
    return Subject((name,), negative=negative)


def _directed(
    name: str, systems: dict[str, Floats], direction: Direction, said: Directions
) -> tuple[Measure, dict[str, Floats]]:
    """scikit-learn negates its losses, and we never do."""
    called_a_loss = not direction.higher_is_better and bool(said.lower or said.lower_is_better)
    if name.startswith("neg_") or (called_a_loss and all((scores <= 0).all() for scores in systems.values())):
        systems = {system: -scores for system, scores in systems.items()}
    return direction.of(Measure(name.removeprefix("neg_"), True)), systems


def _folding(splittings: Sequence[Splitting], splits: int, folds: int | None) -> tuple[Folding, list[Notice]]:
    if folds is not None:
        return Folding(folds, 1 / folds), []
    splitting = max(splittings, key=lambda one: one.from_search or one.indices is not None)
    if splitting.from_search:
        return _from_splitter(splitting.cv, splits), []
    if splitting.indices is not None:
        return _from_indices(splitting.indices, splits), []
    if splits > SURELY_ONE_PASS:
        raise InputError(
            f"cross_validate does not say whether its {splits} scores are repeats. "
            "Pass folds=K, or call it with return_indices=True."
        )
    message = (
        f"The {splits} scores were taken as one pass of {splits}-fold cross-validation on shared splits. "
        "If it was repeated, pass folds=K."
    )
    return Folding(splits, 1 / splits), [Notice("folds-assumed", message)]


def _from_splitter(cv: Any, splits: int) -> Folding:
    kind = type(cv).__name__
    if cv is None or isinstance(cv, int) or "KFold" in kind or kind.startswith("LeaveOne") or kind == "TimeSeriesSplit":
        folds = splits // getattr(cv, "n_repeats", 1)
        return Folding(folds, 1 / folds, in_time=kind == "TimeSeriesSplit")
    if "ShuffleSplit" in kind and all(isinstance(size, float | None) for size in (cv.test_size, cv.train_size)):
        test = _shuffled_test_size(cv)
        return Folding(1, test / (test + (cv.train_size or 1 - test)))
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


def _from_indices(indices: Mapping[str, Any], splits: int) -> Folding:
    train, test = (sum(map(len, indices[part])) for part in ("train", "test"))
    folds = round((train + test) / test)
    return Folding(folds if splits % folds == 0 else 1, test / (train + test))


def _check_same_splits(splittings: Sequence[Splitting]) -> None:
    """Those that say nothing of their splits are taken on trust."""
    telling = [one for one in splittings if one.from_search or one.indices is not None]
    if len(telling) < 2:
        return
    listed = [tests for one in telling if (tests := _listed_tests(one)) is not None]
    splitters = [_splitter(one) for one in telling if _listed_tests(one) is None]
    if any(map(_shuffles_anew, splitters)):
        raise InputError(f"The cv of a search shuffles anew each time, so the results cannot be paired. {_REMEDY}")
    plans = {(type(splitter), digest(repr(sorted(_settings(splitter).items())))) for splitter in splitters}
    differ = len(plans) > 1 or len({digest(*map(np.sort, tests)) for tests in listed}) > 1
    if differ or (listed and splitters and not _could_give(splitters[0], listed[0])):
        raise InputError(f"The results come from different splits, so they cannot be paired. {_REMEDY}")


def _listed_tests(splitting: Splitting) -> list[Any] | None:
    if splitting.indices is not None:
        return [np.asarray(test, dtype=np.intp) for test in splitting.indices["test"]]
    if isinstance(splitting.cv, list | tuple):
        return [np.asarray(test, dtype=np.intp) for _, test in splitting.cv]
    return None


def _splitter(splitting: Splitting) -> Any:
    """What the search made of its `cv`: a number of folds is stratified for a classifier."""
    from sklearn.model_selection import KFold, StratifiedKFold

    if splitting.cv is None or isinstance(splitting.cv, numbers.Integral):
        return (StratifiedKFold if splitting.of_classes else KFold)(splitting.cv or 5)
    return splitting.cv


def _shuffles_anew(splitter: Any) -> bool:
    """A generator of random numbers moves on with each use."""
    seed = getattr(splitter, "random_state", 0)
    return bool(getattr(splitter, "shuffle", True)) and not isinstance(seed, numbers.Integral)


def _settings(splitter: Any) -> dict[str, Any]:
    """In full: the repr of an array leaves out its middle."""
    found = getattr(splitter, "__dict__", {})
    return {key: digest(value) if isinstance(value, np.ndarray) else value for key, value in found.items()}


def _could_give(splitter: Any, tests: list[Any]) -> bool:
    """Only a splitter that needs neither classes nor groups can be run again here."""
    from sklearn.model_selection import KFold, RepeatedKFold

    if type(splitter) not in (KFold, RepeatedKFold):
        return True
    rows = np.arange(max(test.max() for test in tests) + 1)
    return all(
        np.array_equal(np.sort(test), again) for test, (_, again) in zip(tests, splitter.split(rows), strict=True)
    )
