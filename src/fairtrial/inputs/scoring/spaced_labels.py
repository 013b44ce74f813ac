"""Whether the spaces in a reference part its labels. The names of classes and sentences have spaces too."""

from collections import Counter
from collections.abc import Collection, Sequence

from fairtrial.core.errors import InputError
from fairtrial.core.warning_codes import WHOLE_LABELS
from fairtrial.files.values.cells import Cells
from fairtrial.files.values.lists import width_of
from fairtrial.inputs.scoring.as_label_sets import recur, seldom_repeat
from fairtrial.metrics.registry import families_of

_HEAD, _OFTEN_REORDERED = 5000, 0.05
_QUALIFIERS = {"not", "no", "non", "very", "strongly", "slightly", "somewhat", "mostly", "partially", "extremely"}
"""Unless it also stands alone, such a word is no label, so "not spam" is a class. Any other gets the question."""
_Words = Sequence[Sequence[str]]


def are_parted_by_spaces(truth: Cells, outputs: Sequence[Cells], metrics: Collection[str], *, asked: bool) -> bool:
    """True where that is evident. Where it may be so, and would change one of the `metrics`, the user is asked.

    `asked`: one of them is for sets alone, which answers that question.
    """
    homes = {name: families_of(name) for name in metrics}
    of_sets = [name for name in metrics if "label sets" in homes[name]]
    if (metrics and not of_sets) or (["labels"] in homes.values() and not asked):
        return False
    lists = _words(truth)
    several = [at for at, own in enumerate(lists) if len(own) > 1]
    if not several or not (asked or seldom_repeat(lists)):
        return False
    sets = set(map(frozenset, filter(None, lists)))
    if len(sets) in map(width_of, outputs):
        return False  # There is a probability for each class.
    joined, combine, free = _are_mostly_joined(sets), _combine(sets), _combine_freely(sets, lists)
    if free and (joined or all(list(own) == sorted(own) for own in lists)):
        return True
    reordered = any(_reordered(lists, _words(output)) > _OFTEN_REORDERED * len(several) for output in outputs)
    # The accuracy of whole sets is that of their combinations.
    of_each_label = any(name != "accuracy" for name in of_sets)
    hardly_recur = len(sets) > len(lists) / 2
    may_be_sets = joined or combine or hardly_recur or _share_words(sets)
    if reordered or (free and not metrics) or (of_each_label and may_be_sets):
        if asked:
            return True
        raise InputError(
            f'{truth.place(several[0])} has "{truth.values[several[0]]}", which may be several labels parted by '
            "spaces, or one class or text. To part them, add f1-samples to --metric. To keep each cell whole, pass "
            f"--accept {WHOLE_LABELS}."
        )
    return False


def may_be_parted_by_spaces(truth: Cells) -> bool:
    """Of a target, which has no outputs to tell by. Classes such as "north east" and "medium high" join less freely."""
    lists = _words(truth)
    sets = set(map(frozenset, filter(None, lists)))
    if all(len(own) == 1 for own in sets) or not seldom_repeat(lists):
        return False
    in_any_order = len(set(map(tuple, filter(None, lists)))) > len(sets)
    many_join = len(sets) > 2 * len(set().union(*sets))
    return _combine_freely(sets, lists) or (_are_mostly_joined(sets) and (many_join or in_any_order))


def _combine(sets: Collection[frozenset[str]]) -> bool:
    return len(sets) >= 2 * len(set().union(*sets))


def _combine_freely(sets: Collection[frozenset[str]], lists: _Words) -> bool:
    return _combine(sets) and recur(lists) and len(set(map(len, sets))) >= 3


def _words(cells: Cells) -> _Words:
    return [value.split() if isinstance(value, str) else [] for value in cells.values[:_HEAD]]


def _are_mostly_joined(sets: Collection[frozenset[str]]) -> bool:
    """Whether those of several words have only words that also stand alone, which "very positive" has not."""
    alone = {word for own in sets if len(own) == 1 for word in own}
    joined = [own <= alone for own in sets if len(own) > 1]
    return sum(joined) >= max(2, len(joined) / 2)


def _share_words(sets: Collection[frozenset[str]]) -> bool:
    """Whether one has no word of its own, as "cat" beside "cat dog". "Data science" and "social science" each have."""
    qualifiers = _QUALIFIERS - {word.casefold() for own in sets if len(own) == 1 for word in own}
    unqualified = [own for own in sets if qualifiers.isdisjoint(map(str.casefold, own))]
    uses = Counter(word for own in unqualified for word in own)
    return any(all(uses[word] > 1 for word in own) for own in unqualified)


def _reordered(truth: _Words, output: _Words) -> int:
    return sum(true != own and sorted(true) == sorted(own) for true, own in zip(truth, output, strict=False))
