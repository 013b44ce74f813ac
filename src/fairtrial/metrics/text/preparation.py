"""What is done to a text before it is scored: sacreBLEU's tokenizers, and the choices of `--normalize`."""

import array
import functools
import re
import string
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from fairtrial.core.errors import InputError, choose
from fairtrial.metrics.text.ngrams import Tokens, Vocabulary

TOKENIZERS = ("13a", "intl", "zh", "char", "none", "ja-mecab", "ko-mecab", "flores101", "flores200")

_HAN = re.compile("[\u3400-\u9fff]")
_KANA = re.compile("[\u3040-\u30ff]")
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")

_NO_ASCII_MARKS = str.maketrans("", "", string.punctuation)


def tokenizer(name: str, vocabulary: Vocabulary) -> Callable[[Sequence[str]], Tokens]:
    from sacrebleu.metrics import BLEU

    name = choose(name, TOKENIZERS, "There is no tokenizer")
    try:
        split = BLEU(tokenize=name).tokenizer
    except (RuntimeError, ImportError, OSError) as error:
        raise InputError(
            f"--tokenize {name} could not be loaded: {' '.join(str(error).split())} Or use --tokenize char."
        ) from None

    def whole(segment: str) -> list[str]:
        return str(split(segment.rstrip())).split()

    def numbered(tokens: Iterable[str]) -> bytes:
        return array.array("q", map(vocabulary.__getitem__, tokens)).tobytes()

    @functools.cache
    def of_word(word: str) -> bytes:
        if word[-1] in ".," and word[:-1].isalpha():
            return numbered([word[:-1], word[-1]])
        return numbered([word] if word.isalpha() else whole(word))

    def of_segment(segment: str) -> bytes:
        # No rule of 13a looks past a space, so each distinct word is cut once. One looks at a line break.
        if name != "13a" or "\n" in segment:
            return numbered(whole(segment))
        return b"".join(map(of_word, segment.split()))

    def tokens(segments: Sequence[str]) -> Tokens:
        each = list(map(of_segment, segments))
        return Tokens(np.frombuffer(b"".join(each), np.int64), np.array(list(map(len, each))) // 8)

    return tokens


def unspaced_script(segments: Iterable[str]) -> tuple[str, str] | None:
    """The language and a fitting tokenizer, if the text does not put spaces between its words."""
    text = "".join(segments)
    letters = sum(map(str.isalpha, text))
    han, kana, other = (len(script.findall(text)) for script in (_HAN, _KANA, _UNSPACED))
    if han + kana + other <= 0.3 * letters:
        return None
    if other > han + kana:
        return "in a script without spaces", "char"
    return ("Japanese", "char") if kana > 0.1 * han else ("Chinese", "zh")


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
