"""Whether some labels read as the names of systems, of benchmarks or of items. They may head rows or columns."""

import re
from collections.abc import Sequence

from fairtrial.core.benchmark_names import is_known_benchmark
from fairtrial.files.values.column_names import (
    Counted,
    counted_by,
    is_row_number,
    labels_a_run,
    named_like_group,
    named_like_time,
    phrase_of,
)
from fairtrial.files.values.parsing import is_date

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
    r"|env(ironment)?|test(case)?)\b"
)
_OF_ENTRIES = re.compile(
    r"\b(who|label|entry|submission|team|participant|candidate|variant|version|config(uration)?|setting|setup|run"
    r"|exp(eriment)?|checkpoint|ckpt|llm|lm|network|backbone|engine|provider|policy|solver|pipeline"
    r"|repo|commit|build|job)s?( name| (uu)?id)?$"
)
_OF_AN_ITEM = re.compile(
    r"(?i)^(q|item|question|example|ex|sample|case|doc|row|problem|query|topic|seg|sent|patient|subject|user|speaker"
    r"|spk|img|image|scan|video|clip|utt)[\W_]*\d+$|^test[\W_\d]|\.(png|jpe?g|tiff?|nii|dcm|wav|flac|mp[34]|pdf)\b"
    r"|\w[?!]$|(\S+ ){9}|[^\x00-\u024f]{12}|.{100}"
)
"""A numbered item, a test, a picture, a recording, or a sentence, also in a script without spaces."""
_ENOUGH = 200


def share_like_systems(labels: Sequence[str]) -> float:
    return sum(_OF_A_SYSTEM.search(phrase_of(label)) is not None for label in labels) / len(labels)


def look_like_benchmarks(labels: Sequence[str]) -> bool:
    """A paper sets its new benchmarks beside the known ones. But of two, "imagenet" may say how one was trained."""
    known = sum(map(is_known_benchmark, labels))
    return 3 * known >= len(labels) and (known > 1 or len(labels) > 2)


def look_like_items(labels: Sequence[str]) -> bool:
    def is_item(label: str) -> bool:
        stem = re.fullmatch(r"(.+?)[\W_]+\d+", label[:100])
        return bool(_OF_AN_ITEM.search(label[:100]) or is_date(label) or (stem and is_known_benchmark(stem[1])))

    return sum(map(is_item, labels[:_ENOUGH])) > len(labels[:_ENOUGH]) / 2


def may_head_systems(header: str) -> bool:
    """It tells nothing, or calls the rows something that is tested."""
    return is_row_number(header) or labels_a_run(header) or bool(_OF_ENTRIES.search(phrase_of(header)))


def heads_items(header: str) -> bool:
    """It calls the rows something that systems are tested on."""
    is_known = named_like_group(header) or named_like_time(header) or counted_by(header) not in (None, Counted.STEP)
    return is_known or bool(_OF_ITEMS.search(phrase := phrase_of(header)) and not _OF_ENTRIES.search(phrase))
