"""Whether some labels read as the names of systems, or as those of benchmarks. They may head rows or columns."""

import re
from collections.abc import Sequence

from fairtrial.core.benchmark_names import is_known_benchmark
from fairtrial.files.values.column_names import phrase_of

_OF_A_SYSTEM = re.compile(
    r"\b(baseline|base|ours?|proposed|old|new|before|after|control|treatment|sota|ensemble|w o|ablat\w+|(fine ?)?tuned"
    r"|model|system|sys|method|agent|instruct|chat|sft|dpo|ppo|grpo|rlhf|lora|ckpt|checkpoint|\d+(x\d+)?b"
    r"|\w*gpt|\w*llama|qwen|mi[sx]tral|gemma|gemini|claude|phi|falcon|deepseek|olmo|pythia|grok|palm|bloom|vicuna"
    r"|\w*berta?|electra|xlm\w*|m?t5|m?bart|whisper|(res|dense|efficient|mobile|u) ?net|vit|vgg|swin|convnext|yolo"
    r"|(bi)?lstm|gru|cnn|rnn|mlp|transformer|svm|knn|rf|forest|xgb(oost)?|lightgbm|catboost|logreg|s?arima|prophet|bm25)"
    r"(v?\d\w*)?\b"
)
_MAY_HEAD_SYSTEMS = re.compile(
    r"((full|short|display) ?)?(name|label|entry|title)s?|(llm|lm|vlm|network|backbone|encoder|baseline|variant|version"
    r"|config(uration)?|setting|setup|ablation|experiment|exp|checkpoint|ckpt|submission|team|vendor|provider|solver|strategy|policy"
    r"|recipe|technique|candidate|model|modell|modelo|mod[eè]le|system|method|methode|approach|模型|方法|モデル|модель)s?"
    r"( name)?|unnamed \d+|index|"
)


def share_like_systems(labels: Sequence[str]) -> float:
    return sum(_OF_A_SYSTEM.search(phrase_of(label)) is not None for label in labels) / len(labels)


def look_like_benchmarks(labels: Sequence[str]) -> bool:
    """A paper sets its new benchmarks beside the known ones. But of two, "imagenet" may say how one was trained."""
    known = sum(map(is_known_benchmark, labels))
    return 3 * known >= len(labels) and (known > 1 or len(labels) > 2)


def may_head_systems(header: str) -> bool:
    """It says nothing of the rows, or calls them something that is compared."""
    return _MAY_HEAD_SYSTEMS.fullmatch(phrase_of(header)) is not None
