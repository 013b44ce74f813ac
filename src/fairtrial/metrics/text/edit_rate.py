"""The edits that TER counts: shifts of blocks, then insertions, deletions and substitutions (Snover and others 2006).

The limits and the order of preference are those of Tercom, which sacreBLEU follows, so the counts are equal to theirs.
Written by hand since they align every candidate shift in Python, where RapidFuzz can rank the candidates.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

_LONGEST_BLOCK, _FARTHEST_SHIFT, _MOST_CANDIDATES, _BEAM = 10, 50, 1000, 25
_FAR = 1 << 30

Words = list[int]
Shift = tuple[int, int, int]
"""A block's length, where it starts, and the place that it moves before."""


@dataclass(frozen=True)
class _Alignment:
    distance: int
    wrong: list[bool]
    """For each word of the output."""
    missed: list[bool]
    """For each word of the reference."""
    after: list[int]
    """For each count of the reference's words, how many of the output's are aligned up to there."""


def edit_count(output: Sequence[str], reference: Sequence[str]) -> int:
    if not output or not reference:
        return len(output) + len(reference)
    numbers: dict[str, int] = {}
    wanted, words = ([numbers.setdefault(word, len(numbers)) for word in text] for text in (reference, output))
    places: dict[int, list[int]] = {}
    for place, word in enumerate(wanted):
        places.setdefault(word, []).append(place)

    alignment, shifts, tried = _align(words, wanted), 0, 0
    while True:
        candidates = list(itertools.islice(_shifts(words, wanted, places, alignment), _MOST_CANDIDATES))
        tried += len(candidates)
        better = _best(words, wanted, candidates, alignment.distance) if tried < _MOST_CANDIDATES else None
        if better is None:
            return shifts + alignment.distance
        (words, alignment), shifts = better, shifts + 1


def _shifts(words: Words, wanted: Words, places: dict[int, list[int]], alignment: _Alignment) -> Iterator[Shift]:
    """Blocks that hold an error and match a stretch of the reference that holds one, to each place near that."""
    after = alignment.after
    for start, word in enumerate(words):
        for place in places.get(word, ()):
            if abs(place - start) > _FARTHEST_SHIFT:
                continue
            wrong = missed = False
            for last in range(min(_LONGEST_BLOCK, len(words) - start, len(wanted) - place)):
                if words[start + last] != wanted[place + last]:
                    break
                wrong, missed = wrong or alignment.wrong[start + last], missed or alignment.missed[place + last]
                if wrong and missed and not start < after[place + 1] <= start + last + 1:
                    for target in dict.fromkeys(after[place : place + last + 2]):
                        yield last + 1, start, target


def _moved(words: Words, length: int, start: int, target: int) -> Words:
    rest = words[:start] + words[start + length :]
    place = target - length if target > start + length else target
    rest[place:place] = words[start : start + length]
    return rest


def _best(words: Words, wanted: Words, candidates: list[Shift], distance: int) -> tuple[Words, _Alignment] | None:
    """The shift that saves most; of equals the longest, then the earliest. None if none saves anything."""
    ranked = sorted(
        (Levenshtein.distance(_moved(words, *shift), wanted), -shift[0], shift[1], shift[2])
        for shift in set(candidates)
    )
    best, to_beat = None, (distance, -_FAR, 0, 0)
    # Within the beam a distance can only be larger than the true one, so the first that is confirmed wins.
    for least in ranked:
        if least >= to_beat:
            break
        moved = _moved(words, -least[1], least[2], least[3])
        alignment = _align(moved, wanted)
        if (found := (alignment.distance, *least[1:])) < to_beat:
            best, to_beat = (moved, alignment), found
    return best


def _align(words: Words, wanted: Words) -> _Alignment:
    """Of equal paths, it prefers a match or substitution, then dropping a word of the output."""
    table = _distances(words, wanted)
    wrong, missed, after = [True] * len(words), [True] * len(wanted), [0] * (len(wanted) + 1)
    row, column = len(words), len(wanted)
    while row and column:
        differ = words[row - 1] != wanted[column - 1]
        if table[row][column] == table[row - 1][column - 1] + differ:
            after[column] = row
            row, column = row - 1, column - 1
            wrong[row] = missed[column] = differ
        elif table[row][column] == table[row - 1][column] + 1:
            row -= 1
        else:
            after[column] = row
            column -= 1
    return _Alignment(table[-1][-1], wrong, missed, after)


def _distances(words: Words, wanted: Words) -> list[list[int]]:
    """Between all beginnings of the two, within a beam around the diagonal."""
    slope, width = len(wanted) / len(words), len(wanted) + 1
    beam = math.ceil(slope / 2 + _BEAM) if slope / 2 > _BEAM else _BEAM
    table = [list(range(width))]
    for count, word in enumerate(words, 1):
        middle, above, row = math.floor(count * slope), table[-1], [_FAR] * width
        first, end = max(0, middle - beam), width if count == len(words) else min(width, middle + beam)
        if first == 0:
            row[0], first = above[0] + 1, 1
        cost, diagonal = row[first - 1], above[first - 1]
        for column in range(first, end):
            up = above[column]
            if up < cost:
                cost = up
            cost += 1
            if word != wanted[column - 1]:
                diagonal += 1
            if diagonal < cost:
                cost = diagonal
            row[column], diagonal = cost, up
        table.append(row)
    return table
