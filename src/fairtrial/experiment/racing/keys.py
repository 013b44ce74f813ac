"""What tells the item and the function of a stored score from another."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from fairtrial.core.hashing import digest
from fairtrial.experiment.cache.fingerprint import content_of, fingerprint
from fairtrial.experiment.racing.functions import Function

_DIGITS_OF_A_PART = 3
"""Enough to name what has changed, and too few to find a password by."""
_WAS: dict[str, str] = {}
"""For each state in which a race of this process left a function, the state in which the function began."""


@dataclass(frozen=True)
class ItemKey:
    key: str
    form: Literal["json", "object", "unreadable"]
    """An unreadable item holds something like an open file, so an equal key does not prove an equal item."""


def item_keys(items: Sequence[Any]) -> list[ItemKey]:
    """By content, so that items can be added or reordered. Each copy of an item has its own score."""
    seen, keys = Counter[str](), []
    for one in map(_item_key, items):
        seen[one.key] += 1
        keys.append(one if seen[one.key] == 1 else ItemKey(f"{one.key}-{seen[one.key]}", one.form))
    return keys


def _item_key(item: Any) -> ItemKey:
    try:
        return ItemKey(digest(json.dumps(item, sort_keys=True)), "json")
    except (TypeError, ValueError):
        content = content_of(dict(sorted(item.items(), key=lambda pair: repr(pair[0]))) if type(item) is dict else item)
        return ItemKey(content.digest, "object" if content.complete else "unreadable")


class FunctionKey:
    """A function as a race finds it. What its own calls do to its counters and caches is no change of it."""

    def __init__(self, function: Function) -> None:
        self._function, found = function, fingerprint(function)
        self.parts = {name: part[:_DIGITS_OF_A_PART] for name, part in found.parts.items()}
        self.code = _WAS.get(found.digest, found.digest)
        """What its scores are stored under."""
        self.known_as = {found.digest, self.code}

    def note_own_changes(self) -> None:
        """When the race has ended, so that a further one in this process can go on from it."""
        _WAS.setdefault(fingerprint(self._function).digest, self.code)
