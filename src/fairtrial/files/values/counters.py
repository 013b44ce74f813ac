"""Names of columns that count something other than items, and of those that name the item."""

import enum

from fairtrial.files.values.column_names import named_like_id, named_like_row_label, words_of


class Counted(enum.Enum):
    FOLD = enum.auto()
    REPEAT = enum.auto()
    RUN = enum.auto()
    ATTEMPT = enum.auto()
    STEP = enum.auto()


_WORDS = {
    Counted.FOLD: "fold kfold split",
    Counted.REPEAT: "repeat repetition rep replicate",
    Counted.RUN: "seed run template",
    Counted.ATTEMPT: "sample trial attempt try rollout generation completion",
    Counted.STEP: "epoch iteration iter step checkpoint",
}
_KINDS = {word: kind for kind, words in _WORDS.items() for word in words.split()}
_NUMBERING = {"id", "idx", "index", "no", "nr", "num", "number", "#", "cv", "outer", "random", "k", "i"}
_ITEMS = {"item", "problem", "question", "example", "instance", "query", "task", "prompt", "patient"}


def counted_by(name: str) -> Counted | None:
    """
    >>> [counted_by(name) is not None for name in ("cv_fold", "RandomSeed", "fold_change", "state")]
    [True, True, False, False]
    """
    words = words_of(name)
    if words == ["random", "state"]:
        return Counted.RUN
    telling = [word for word in words if word not in _NUMBERING]
    if telling[-1:] in (["seed"], ["template"]):
        return Counted.RUN
    return _KINDS.get(telling[0]) if len(telling) == 1 else None


def named_like_item(name: str) -> bool:
    telling = [word for word in words_of(name) if word not in _NUMBERING]
    return len(telling) == 1 and telling[0] in _ITEMS


def tells_rows_apart(name: object) -> bool:
    """Whether a level of a frame's index with this name says what a row is."""
    if not isinstance(name, str):
        return False
    return named_like_id(name) or named_like_item(name) or named_like_row_label(name) or counted_by(name) is not None
