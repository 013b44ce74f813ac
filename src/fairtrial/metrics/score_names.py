"""What the name of a column of scores, such as "test_rmse", implies: which way is better, and their range."""

import dataclasses
import re
from collections.abc import Sequence
from typing import Literal

from fairtrial.core.errors import InputError
from fairtrial.metrics.metric import PERCENT, UNBOUNDED, UNIT, Metric, MetricOptions
from fairtrial.metrics.registry import LOSSES, families_of, find_metric

_Direction = Literal["lower", "higher"]

_SPELLINGS = {"acc": "accuracy", "roc-auc": "auc", "auroc": "auc"}


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NEVER_NEGATIVE = _words("""
    error err mse rmse mae mad mape smape wape wmape mase msle rmsle rmsd rmspe nrmse medae sse wer cer ter der eer fpr
    fnr fdr ece crps pinball brier logloss deviance perplexity ppl bpb bpc fid lpips latency duration runtime walltime
    elapsed delay mistake misclassification misclassified failure failed fail wrong incorrect toxicity hallucination
    divergence kl crossentropy
""")
_LOWER = _NEVER_NEGATIVE | _words("loss losses cost regret nll aic bic")
_HIGHER = _words("""
    accuracy acc auc auroc auprc f1 precision recall sensitivity specificity mcc kappa bleu chrf rouge r2 d2 map mrr
    ndcg iou dice psnr ssim pearson spearman correlation correct pass passed resolved solved success match em reward
    win profit quality likelihood loglikelihood throughput speed speedup survival reduction improvement gain saved
    saving free reciprocal skill detection correction
""")
_LOWER_AS_LAST = _words("time memory ram vram price distance rank energy flop")
_RESOURCES = _words("cost price latency duration runtime walltime elapsed delay time memory ram vram energy flop token")
_OF_TOKENS = _words("input output prompt completion reasoning usage")
_TIME_UNITS = _words("s sec second ms millisecond us ns min minute hour")
_UNITS = (_TIME_UNITS | _words("usd eur dollar cent kb mb gb")) - {"min", "us"}
_SUMMARIES = _words("mean avg average median total sum min max peak p50 p90 p95 p99")
_PREPOSITIONS = _words("per at on by with to in for of after under vs")
_NEGATIONS = _words("neg no non not without")
_LOSS_FUNCTIONS = _words("focal ce bce cross hinge huber triplet contrastive l1 l2 margin softmax arcface weighted")
_PHRASES = {
    r"win loss": "win",
    r"time (to|between) failures?": "survival",
    r"err \d+$": "reciprocal",
    r"^(1|one) (minus )?(?=[a-z])": "neg ",
    r"false (positive|negative|alarm|discovery)s?": "error",
    r"(cross entropy|log loss)": "logloss",
    r"bits per (byte|char|character|token)": "bpb",
    r"negative (?=(log ?)?likelihood|(\w+ )*(error|loss|mse|rmse|mae))": "neg ",
}


def way_of(name: str, *, negative: bool = False) -> _Direction | None:
    """Whether lower or higher scores are better, as far as the name says.

    `negative`: no score is above 0, as when scikit-learn has negated a loss and its name does not say so.

    >>> [way_of(name) for name in ("test_rmse", "latencyMs", "neg_log_loss", "error_detection_f1", "judge")]
    ['lower', 'lower', 'higher', 'higher', None]
    """
    words = _split(name)
    if "per" in words[:-1] and _singular(words[words.index("per") + 1]) in _TIME_UNITS and _deciding(words) is None:
        return "higher"
    word = _deciding(words)
    if word is None:
        way: _Direction | None = "lower" if "-".join(words) in LOSSES or _is_spent(words) else None
    else:
        way = "lower" if word in _LOWER else "higher"
    # After the word, as in `recall_neg`, it is the negative class.
    before = words[: list(map(_singular, words)).index(word)] if word else words[:-1]
    if way is not None and ("neg" in before or _NEGATIONS & set(before[-1:])):
        return "lower" if way == "higher" else "higher"
    if negative and word in _NEVER_NEGATIVE:
        return "higher"
    return way


def names_a_cost(name: str) -> bool:
    """Whether the name is that of money, time or another resource.

    >>> [names_a_cost(name) for name in ("cost_usd", "latencyMs", "output_tokens", "error_rate")]
    [True, True, True, False]
    """
    return not (_RESOURCES | _UNITS).isdisjoint(map(_singular, _split(name)))


def _split(name: str) -> list[str]:
    text = " ".join(
        re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub("/(?=s$|sec)", " per ", name)).casefold())
    )
    for phrase, meaning in _PHRASES.items():
        text = re.sub(rf"\b{phrase}", meaning, text)
    return text.split()


def _singular(word: str) -> str:
    return word.removesuffix("s") if len(word) > 3 and not word.endswith("ss") else word


def _head(words: list[str]) -> list[str]:
    """What comes before a preposition: `accuracy_at_cost` is an accuracy."""
    return next((words[:at] for at, word in enumerate(words) if at and word in _PREPOSITIONS), words)


def _deciding(words: list[str]) -> str | None:
    """The last word that says anything, since `accuracy_loss` is a loss."""
    spent = _is_spent(words) and (_head(words) != words or words[-1] in _LOWER_AS_LAST)
    if spent and not {"survival", "reciprocal"} & set(words):
        return None
    for part in (_head(words), words):
        if known := [word for word in map(_singular, part) if word in _LOWER or word in _HIGHER]:
            return known[-1]
    return None


def _is_spent(words: list[str]) -> bool:
    """Time, memory and money count only as the last word: `fit_time` is one, and `time_series_score` is not."""
    rest = [word for word in map(_singular, _head(words)) if word not in _SUMMARIES]
    if rest[-1:] == ["token"] and _head(words)[-1] == "tokens" and _OF_TOKENS.issuperset(rest[:-1]):
        return True
    return bool(rest) and (rest[-1] in _LOWER_AS_LAST or (rest[-1] in _UNITS and (len(rest) > 1 or len(rest[0]) > 1)))


def shared_loss(names: list[str]) -> str | None:
    """The words by which all of these are losses, as `old_rmse` and `new_rmse` are."""
    if not names or any(way_of(name) != "lower" for name in names):
        return None
    if any(_LOSS_FUNCTIONS & set(_split(name)) and "loss" in _split(name) for name in names):
        # Systems are often called after the loss that they were trained with.
        return None
    shared = [word for word in _split(names[0]) if all(word in _split(name) for name in names)]
    return "_".join(shared) if way_of("_".join(shared)) == "lower" else None


def usual_range(name: str, scores: Sequence[float]) -> tuple[float, float]:
    """The range of the built-in metric of this name, if the scores keep to it, as they are or in percent.

    >>> usual_range("test_accuracy", [0.9]), usual_range("accuracy", [90]), usual_range("rmse", [-2])
    ((0.0, 1.0), (0.0, 100.0), (-inf, inf))
    """
    plain = re.sub("^(test|val|valid|dev|eval)-", "", re.sub("[ _]", "-", name.lower()))
    plain = _SPELLINGS.get(plain, plain)
    for family in families_of(plain)[:1]:
        try:
            bounds = find_metric(plain, family, MetricOptions(classes=("0", "1"), positive=1)).bounds
        except InputError:
            break  # It takes more than a name, as a cost does.
        for low, high in (bounds, PERCENT) if bounds == UNIT else (bounds,):
            if all(low <= score <= high for score in scores):
                return float(low), float(high)
    return UNBOUNDED


def with_named_range(metric: Metric, name: str, scores: Sequence[float]) -> Metric:
    implied = usual_range(name, scores)
    return metric if implied == UNBOUNDED else dataclasses.replace(metric, named_range=implied)
