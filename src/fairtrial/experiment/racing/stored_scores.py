"""The scores that a race already has. It uses them only if it can vouch for them, or if the user does."""

from collections.abc import Mapping, Sequence
from typing import Any

from fairtrial.core.doubts import CHANGED_FUNCTION
from fairtrial.core.errors import InputError
from fairtrial.core.wording import counted, listing
from fairtrial.experiment.cache.fingerprint import ITSELF
from fairtrial.experiment.racing.format_1 import format_1_code
from fairtrial.experiment.racing.functions import Function
from fairtrial.experiment.racing.keys import FunctionKey, item_keys
from fairtrial.store.calls import Call, CallLog


class StoredScores:
    """Items are given by their place, from 0."""

    def __init__(
        self, log: CallLog, functions: Mapping[str, Function], items: Sequence[Any], bounds: tuple[float, float]
    ) -> None:
        self._log, self._functions, self._bounds = log, functions, bounds
        self._items = item_keys(items)
        self._keys = {name: FunctionKey(function) for name, function in functions.items()}
        # Format 1 had other keys for items that are no JSON, so only its places are left to go by.
        known = {item.key for item in self._items if item.form == "json"}
        self._by_place = {
            (call.system, call.item - 1): call
            for call in log.calls.values()
            if call.format == 1 and call.key not in known
        }

    def score(self, name: str, at: int) -> float | None:
        call = self._call(name, at)
        return None if call is None else call.score

    def add(self, name: str, at: int, score: float) -> None:
        key = self._keys[name]
        self._log.add(Call(name, at + 1, score, self._items[at].key, key.code), key.parts)

    def check_unchanged(self) -> None:
        """Before any call is paid for."""
        if doubts := [doubt for name in self._functions if (doubt := self._doubt(name))]:
            same = "the systems still score as they did"
            if any(item.form != "json" for item in self._items):
                same += ", and the items are the same and in the same order"
            raise InputError(
                f"The race cannot vouch for the scores in {self._log.folder}: {'; '.join(doubts)}. Nothing was called "
                f"or erased. If {same}, pass --accept {CHANGED_FUNCTION} to use those "
                "scores. To score all anew, choose a new folder for --out."
            )

    def note_own_changes(self) -> None:
        for key in self._keys.values():
            key.note_own_changes()

    def _call(self, name: str, at: int) -> Call | None:
        """A score outside the bounds has stopped an earlier race. If they are the same, the function was mended."""
        item = self._items[at]
        call = self._log.calls.get((name, item.key))
        if call is None and item.form != "json":
            call = self._by_place.get((name, at))
        return call if call is not None and self._bounds[0] <= call.score <= self._bounds[1] else None

    def _doubt(self, name: str) -> str | None:
        stored = [(call, item) for at, item in enumerate(self._items) if (call := self._call(name, at))]
        known_as: set[str | None] = {*self._keys[name].known_as}
        if any(call.format == 1 for call, _ in stored):
            known_as.add(format_1_code(self._functions[name]))
        if other := [call for call, _ in stored if call.code not in known_as]:
            scores = counted(len(other), "score")
            if other[-1].format == 1:
                return f"an earlier release stored {scores} of {name}, which may have changed since"
            return f"{name} has changed since it gave {scores}{self._changes(name, other[-1].code)}"
        if unsure := [call for call, item in stored if item.form == "unreadable" or call.key != item.key]:
            return f"{name} has {counted(len(unsure), 'score')} for items that cannot be shown to be the same"
        return None

    def _changes(self, name: str, code: str) -> str:
        then, now = self._log.parts.get(code, {}), self._keys[name].parts
        changed = [part for part in now if then.get(part, now[part]) != now[part]]
        named = ("its code or its own values" if part == ITSELF else part for part in changed)
        return f" (in {listing(named, 4)})" if changed else ""
