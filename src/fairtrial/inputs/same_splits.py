"""Whether results that scikit-learn has computed can be paired, split by split."""

import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.core.hashing import digest
from fairtrial.files.outputs.from_sklearn import Splitting

_REMEDY = "Use one cv with a fixed whole number as its random_state."


def check_same_splits(splittings: Sequence[Splitting]) -> None:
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
