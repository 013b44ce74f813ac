"""Whether some labels read as the names of systems, of benchmarks or of items. They may head rows or columns."""

import re
import string
from collections.abc import Sequence

from fairtrial.core.benchmark_names import is_known_benchmark
from fairtrial.files.values.column_names import (
    Counted,
    counted_by,
    is_row_number,
    labels_a_run,
    named_like_group,
    named_like_id,
    named_like_item,
    named_like_time,
    phrase_of,
)

_OF_A_SYSTEM = re.compile(
    r"\b(baseline|base|ours?|proposed|old|new|before|after|control|treatment|sota|ensemble|w o|ablat\w+|(fine ?)?tuned"
    r"|^(main|master|prod|production|candidate|current|previous|champion|challenger)$"
    r"|model|system|sys|method|agent|instruct|(?<=.)chat|sft|dpo|ppo|grpo|rlhf|lora|ckpt|checkpoint|\d+(x\d+)?b"
    r"|\w*gpt|\w*llama|qwen|mi[sx]tral|gemma|gemini|claude|phi|falcon|deepseek|olmo|pythia|grok|palm|bloom|vicuna"
    r"|\w*berta?|electra|xlm\w*|m?t5|m?bart|whisper|(res|dense|efficient|mobile|u) ?net|vit|vgg|swin|convnext|yolo"
    r"|(bi)?lstm|gru|cnn|rnn|mlp|transformer|svm|knn|rf|forest|xgb(oost)?|lightgbm|catboost|logreg|s?arima|prophet|bm25)"
    r"(v?\d\w*)?\b"
)
_OF_ITEMS = re.compile(
    r"\b((uu|gu|q)?id|lang(uage)?|locale|pair|direction|domain|category|class|genre|slice|country|city|region|site"
    r"|store|product|series|scene|scan|image|video|clip|utt(erance)?|text|input|source|file|path"
    r"|url|src|conversation|dialog(ue)?|sequence|ticker|env(ironment)?|test(case)?)\b"
)
_OF_ENTRIES = re.compile(
    r"\b(who|label|entry|submission|team|participant|candidate|variant|version|configuration|setting|setup|run"
    r"|exp(eriment)?|network|engine|provider|policy|solver|pipeline|repo|commit)s?( name| (uu)?id)?$"
    r"|\b(model|method|checkpoint|ckpt|config|template|encoder|backbone|llm|lm)s?\b"
)
_OF_AN_ITEM = re.compile(
    r"(?i)^(q|item|question|example|ex|sample|instance|task|test|val|doc|row|problem|query|topic|seg|sent|patient"
    r"|sub(ject)?|user|speaker|spk|img|image|scan|video|clip|utt)[\W_]*\d+$|\.(png|jpe?g|tiff?|nii|dcm|wav|flac|mp[34]|txt|html|pdf)\b"
    r"|^bench_|::|\w[?!]$|(\S+ ){3}\w+\.$|(\S+ ){9}|[^\x00-\u024f]{12}|.{100}"
)
"""A numbered item, a picture, a recording, a test, or a sentence, also in a script without spaces."""
_VARIED_TOO = re.compile(r"(prompt|input|source)( id)?")
"""A paper may have a row for each of a few."""
_ENOUGH, FEW = 200, 30


def share_like_systems(labels: Sequence[str]) -> float:
    return sum(_OF_A_SYSTEM.search(phrase_of(label)) is not None for label in labels) / len(labels)


def head_systems(columns: Sequence[str]) -> bool:
    """One word among others may mislead, as in knowledge_base. A whole name does not, nor do several."""
    phrases = [phrase for phrase in map(phrase_of, columns) if _OF_A_SYSTEM.search(phrase)]
    whole = sum(not re.search(r"\b[^\W\d]{2,}\b", _OF_A_SYSTEM.sub("", phrase)) for phrase in phrases)
    return whole > 1 or (len(phrases) >= len(columns) / 2 and (whole > 0 or len(phrases) > 1))


def look_like_benchmarks(labels: Sequence[str]) -> bool:
    """A paper sets its new benchmarks beside the known ones. But of two, "imagenet" may say how one was trained."""
    known = sum(map(is_known_benchmark, labels))
    return 3 * known >= len(labels) and (known > 1 or len(labels) > 2)


def look_like_items(labels: Sequence[str]) -> bool:
    def is_item(label: str) -> bool:
        stem = re.fullmatch(r"(.+?)[\W_]*\d+", label[:100])
        of_many = stem and len(labels) > FEW and (is_known_benchmark(stem[1]) or named_like_item(stem[1]))
        return bool(of_many or _OF_AN_ITEM.search(label[:100]))

    return sum(map(is_item, labels[:_ENOUGH])) > len(labels[:_ENOUGH]) / 2


def are_a_series(labels: Sequence[str]) -> bool:
    """As run_1 and run_2 are."""
    stem, *others = {label.rstrip(string.digits) for label in labels}
    return not others and stem.rstrip("_- ").isalpha()


def names_entries(header: str) -> bool:
    """It calls the rows something that is tested."""
    return _OF_ENTRIES.search(phrase_of(header)) is not None


def may_head_variants(header: str, count: int) -> bool:
    return count <= FEW and _VARIED_TOO.fullmatch(phrase_of(header)) is not None


def may_head_systems(header: str) -> bool:
    """Even in a long table, where an id is an item's."""
    return is_row_number(header) or labels_a_run(header) or (names_entries(header) and not named_like_id(header))


def heads_items(header: str, *, numbered: bool = False) -> bool:
    """It calls the rows something that systems are tested on. Runs that are not `numbered` may be models."""
    if named_like_group(header) or named_like_time(header):
        return True
    if counted_by(header) is not None:
        return numbered and counted_by(header) is not Counted.STEP
    return _OF_ITEMS.search(phrase_of(header)) is not None and not names_entries(header)
