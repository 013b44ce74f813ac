"""What the name of a column or row says about it."""

import re

_ROW_NAMES = re.compile(
    r"unnamed \d+|(row|sample|record|serial|line|case) ?(no|num|number|names?)|row|index|idx|instant|no|nr|#"
)
_ID_WORDS = {"id", "uuid", "guid", "qid"}
_COUNTERS = {"fold", "repeat", "repetition", "split", "seed", "run", "iteration", "epoch", "trial"}
_ROW_LABELS = re.compile(
    r"(data ?sets?|data|task|benchmark|corpus|problem|item|question|query|topic|example|instance|model|system|method)"
    r"( name)?|name"
)


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def phrase_of(name: str) -> str:
    """One spelling for y_true, yTrue and Y-TRUE."""
    return " ".join(words_of(name))


def named_like_id(name: str) -> bool:
    words = words_of(name)
    return bool(_ID_WORDS & {*words[:1], *words[-1:]} or _ROW_NAMES.fullmatch(" ".join(words)))


def named_like_counter(name: str) -> bool:
    return phrase_of(name) in _COUNTERS


def named_like_row_label(name: str) -> bool:
    """It heads the column that says what each row is about."""
    return _ROW_LABELS.fullmatch(phrase_of(name)) is not None
