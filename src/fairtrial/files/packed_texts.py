"""A long column of short cells as one array of bytes. It reads as the list of its texts, which is never made."""

import contextlib
import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats, Ints, Values
from fairtrial.core.factor import Factor, first_rows

LONGEST = 64
"""Each cell takes as many bytes as the longest of its column."""
_AT_ONCE = 10_000


class PackedTexts(Sequence[str]):
    def __init__(self, encoded: Values) -> None:
        """`encoded` is in UTF-8, and has no zero bytes but those that pad it."""
        self.encoded = encoded

    def __len__(self) -> int:
        return len(self.encoded)

    def __getitem__(self, at: Any) -> Any:
        found = self.encoded[at]
        return list(map(bytes.decode, found.tolist())) if isinstance(at, slice) else found.decode()

    def __iter__(self) -> Iterator[str]:
        return itertools.chain.from_iterable(self[at : at + _AT_ONCE] for at in range(0, len(self), _AT_ONCE))

    def __repr__(self) -> str:
        """That of the list, since the digest of a comparison's data reads it."""
        if not len(self) or not self.is_bare:
            return repr(self.tolist())
        quoted = np.strings.add(self.encoded, b"', '").tobytes().translate(None, b"\0")
        return f"['{quoted[:-3].decode()}]"

    def take(self, rows: Ints) -> "PackedTexts":
        taken = PackedTexts(self.encoded[rows])
        if (numbers := vars(self).get("numbers")) is not None:
            taken.numbers = numbers[rows]
        return taken

    def tolist(self) -> list[str]:
        return self.factor.texts()

    @property
    def is_bare(self) -> bool:
        """Whether it is all printable ASCII, with no space, apostrophe or backslash."""
        return not self.encoded.tobytes().translate(None, bytes({0, *range(33, 127)} - set(b"'\\")))

    @functools.cached_property
    def numbers(self) -> Floats | None:
        """None unless Python reads every text as a number."""
        with contextlib.suppress(ValueError):
            return self.encoded.astype(float)
        # Digits and spaces beyond ASCII are understood only in text.
        with contextlib.suppress(ValueError):
            return np.fromiter(map(float, self), float, len(self))
        return None

    @functools.cached_property
    def factor(self) -> Factor:
        """The texts as they are written, numbered in order of first appearance."""
        import pandas as pd

        words = -(-self.encoded.itemsize // 8)
        first, *others = self.encoded.astype(f"S{8 * words}").view(np.uint64).reshape(-1, words).T
        codes = pd.factorize(first)[0]
        for word in others:
            own, distinct = pd.factorize(word)
            codes = pd.factorize(codes * len(distinct) + own)[0]
        if codes.max(initial=-1) + 1 == len(self):
            return Factor(codes, self)
        return Factor(codes, self.take(first_rows(codes))[:])


def between(before: list[str], parts: Sequence[Values], after: list[str]) -> PackedTexts | Values:
    """A column with these parts in its middle. It is an array of objects if a cell at its ends is too long."""
    first, last = ([text.encode() for text in texts] for texts in (before, after))
    if max(map(len, first + last)) > LONGEST:
        return np.fromiter(itertools.chain(before, *map(PackedTexts, parts), after), object)
    return PackedTexts(np.concatenate([np.array(first, dtype=bytes), *parts, np.array(last, dtype=bytes)]))
