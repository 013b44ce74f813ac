"""What `--normalize` does to a text before it is scored."""

import functools
import re
import string
from collections.abc import Callable

from fairtrial.core.errors import choose

_NO_ASCII_MARKS = str.maketrans("", "", string.punctuation)


def _as_squad(text: str) -> str:
    return " ".join(re.sub(r"\b(an?|the)\b", " ", text.lower().translate(_NO_ASCII_MARKS)).split())


def _without_punctuation(text: str) -> str:
    import regex

    return str(regex.sub(r"\p{P}+", "", text.lower().translate(_NO_ASCII_MARKS)))


@functools.cache
def _stemmer() -> Callable[[str], str]:
    # NLTK's variant of Porter's algorithm is the one behind published ROUGE scores.
    from nltk.stem.porter import PorterStemmer

    return functools.lru_cache(1 << 18)(PorterStemmer().stem)


def _stemmed(text: str) -> str:
    """As in rouge-score, words of up to three letters stay."""
    stem = _stemmer()
    return re.sub("[a-z0-9]{4,}", lambda word: stem(word[0]), text.lower())


NORMALIZERS: dict[str, Callable[[str], str]] = {
    "none": str,
    "case": str.lower,
    "punctuation": _without_punctuation,
    "squad": _as_squad,
    "stem": _stemmed,
}


def normalizer(name: str) -> Callable[[str], str]:
    return NORMALIZERS[choose(name, NORMALIZERS, "There is no --normalize")]
