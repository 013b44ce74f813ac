"""Small pieces of the sentences in messages and answers."""

from collections.abc import Iterable


def listing(names: Iterable[object], most: int = 12) -> str:
    texts = [str(name) for name in names]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def counted(count: int, noun: str) -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}{'es' if noun.endswith('s') else 's'}"


def described(error: BaseException) -> str:
    """An exception from a user's code, as one line."""
    return f"{type(error).__name__}: {' '.join(str(error).split())}"


def better_way(higher_is_better: bool) -> str:
    """The opening of every note on a metric's direction."""
    return "Higher is better" if higher_is_better else "Lower is better"


def direction_note(name: str, higher_is_better: bool) -> str:
    """The note of a metric whose name showed which way is better."""
    return f"{better_way(higher_is_better)} for {name}."
