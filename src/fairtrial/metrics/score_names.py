"""What the name of a column of scores, such as "test_rmse", implies: which way is better, and their range.

Only a whole name counts, once such parts as `val_`, `eval/`, `_mean` and a unit are taken off. A word inside a longer
name says nothing, since a high `attack_success` is bad and a high `error_recovery` is good.
"""

import dataclasses
import re
import unicodedata
from collections.abc import Sequence
from typing import Literal

from fairtrial.core.errors import InputError
from fairtrial.metrics.metric import PERCENT, UNBOUNDED, UNIT, Metric, MetricOptions
from fairtrial.metrics.registry import LOSSES, families_of, find_metric

_Direction = Literal["lower", "higher"]
_SPELLINGS = {"err": "error", "ppl": "perplexity", "acc": "accuracy", "roc-auc": "auc", "auroc": "auc"}


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Names are matched without their separators, so that "logloss" stands for log_loss and logLoss too.
_NEVER_NEGATIVE = frozenset(re.sub(r"\W", "", name) for name in LOSSES) | _words("""
    error err mse rmse mae mad mape smape wape wmape mase msle rmsle rmsd rmspe nrmse medae sse wer cer ter der eer fpr
    fnr fdr ece crps pinball brier bbrier logloss ce crossentropy deviance perplexity ppl bpb bpc fid lpips kl
    kldivergence mistake misclassification failure failed fail wrong incorrect toxicity hallucination squarederror
    rootsquarederror absoluteerror absolutepercentageerror squaredlogerror worderror charactererror falsepositive
    falsenegative falsealarm bitsperbyte bitspercharacter wordperplexity byteperplexity mnlogloss brierclass
    time latency duration runtime elapsed delay memory ram vram energy flop token price
""")
_LOWER = _NEVER_NEGATIVE | _words("loss losses cost regret nll aic bic rank")
_HIGHER = _words("""
    accuracy acc bacc auc auroc auprc aupr rocauc aucroc prauc aucpr ap fmeas fbeta precision recall sensitivity
    specificity sens spec mcc matthewscorrcoef kappa kap bleu chrf meteor comet bertscore rouge rougel rougelsum rsq
    rsquared explainedvariance map mrr reciprocalrank ndcg ndcgcut hit iou miou jaccard dice psnr ssim pearson spearman
    correlation correct correctness pass passed resolved solved success match exactmatch em reward return win quality
    rating grade profit likelihood loglikelihood throughput speedup fps cindex promptlevelacc instlevelacc
    quasiexactmatch prefixexactmatch quasiprefixexactmatch
""")
_NO_NAME = _words("score value result estimate metric output judge human people expert crowd rater annotator")
"""These say that there is a number, or who gave it, and not what it measures."""

_TIME_UNITS = _words("s sec second ms millisecond us ns min minute hour")
_UNITS = (_TIME_UNITS | _words("usd eur dollar cent kb mb gb")) - {"min", "us"}
_PARTS = _words("train training test val valid validation dev eval evaluation cv oof holdout")
_QUALIFIERS = (
    _PARTS
    | _UNITS
    | _words("""
    metric summary classif regr mean avg average median total best final last overall p50 p90 p95 p99 macro micro
    weighted balanced top at is score value rate raw norm normalized normalised pct percent mm cm db episode episodic
    strict loose
""")
)
_OF_A_RESOURCE = _words(
    "fit predict inference wall run cpu gpu peak max input output prompt completion reasoning usage"
)
_RESOURCES = _words("cost price latency duration runtime walltime elapsed delay time memory ram vram energy flop token")
_LOSS_FUNCTIONS = _words("focal ce bce cross hinge huber triplet contrastive l1 l2 margin softmax arcface weighted")
_A_PROPERTY = re.compile(r"[a-z]{3,}(ness|ity|[ae]nc[ey])")
BEST_RATING = 10
_RATING = re.compile(
    r"(?i)\b(ratings?|likert|stars|mos|(mt|align|vicuna) ?bench)\b"
    r"|(\b[01] ?(-|\u2013|to) ?|/ ?|out of )(5|7|10)\b(?!.?shot)"
)
_STATED: dict[_Direction, re.Pattern[str]] = {
    "lower": re.compile(r"(?i)[\u2193\u2b07\u25bc]|\\downarrow|(lower|smaller|less)([ _]is[ _]|\W+)better"),
    "higher": re.compile(r"(?i)[\u2191\u2b06\u25b2]|\\uparrow|(higher|larger|more)([ _]is[ _]|\W+)better"),
}
_ERROR_RATES = _words("wer cer ter der eer fpr fnr fdr ece")
_OF_A_MODEL = re.compile(r"(?i)\b(param(s|eters)|\w?flops?|size|tokens)\b|\([kmbgt]b?\)|^#")
_OF_SPEED = _words("throughput speed speedup fps")
_WITHOUT_A_CEILING = _words("reward return profit likelihood loglikelihood psnr")
_OPEN_ENDED = _OF_SPEED | _WITHOUT_A_CEILING | _words("rating grade quality")
"""Gains that are no share of anything."""
_ENUMERATED = re.compile(r"v?\d.*")
_SYSTEM_WORDS = _words("model system method run prompt agent config variant version arm algorithm clf sys exp")


def way_of(name: str, *, negative: bool = False) -> _Direction | None:
    """Whether lower or higher scores are better, if the whole name says.

    `negative`: no score is above 0, as when scikit-learn has negated a loss and its name does not say so.

    >>> [way_of(name) for name in ("test_rmse", "latencyMs", "neg_log_loss", "attack_success", "hd95")]
    ['lower', 'lower', 'higher', None, None]
    """
    words = _bare(name) if name not in LOSSES else ["".join(_split(name))]
    if words[:1] in (["neg"], ["negative"]) and (way := _way(words[1:])):
        return "lower" if way == "higher" else "higher"
    if negative and "".join(words) in _NEVER_NEGATIVE:
        return "higher"
    return _way(words)


def stated_way(name: str) -> _Direction | None:
    """As a paper's table says it.

    >>> [stated_way(name) for name in ("ASR (\u2193)", "XSTest (lower is better)", "FID $\\\\uparrow$", "lower_bound")]
    ['lower', 'lower', 'higher', None]
    """
    ways: list[_Direction] = [way for way, sign in _STATED.items() if sign.search(name)]
    return ways[0] if len(ways) == 1 else None


def _way(words: list[str]) -> _Direction | None:
    whole = "".join(words)
    if whole in _LOWER or whole in _TIME_UNITS - {"s", "us", "min"}:
        return "lower"
    # Only a gain may have a cut-off, as mAP50 has: rank1 is no rank, and ERR@10 no error.
    if whole.rstrip("0123456789") in _HIGHER or whole in ("f1", "r2"):
        return "higher"
    if words[-1:] and words[-1] in _RESOURCES and _OF_A_RESOURCE.issuperset(words[:-1]):
        return "lower"
    if "per" in words[1:]:
        counted, each = words[words.index("per") - 1], words[words.index("per") + 1 :]
        # Most units of time have been taken off, so what is left of tokens_per_second ends here.
        if _TIME_UNITS.issuperset(each):
            return "higher" if counted in ("token", "sample", "request", "step", "image", "frame") else None
        return "lower" if counted in _RESOURCES else None
    # As in mse_loss, two names of one kind may stand together.
    ways = {_way([word]) for word in words} if len(words) == 2 else {None}
    return ways.pop() if len(ways) == 1 else None


def _split(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", re.sub("/(?=s$|sec)", " per ", unicodedata.normalize("NFKC", name)))
    return re.findall(r"[^\W_]+", spaced.casefold())


def _singular(word: str) -> str:
    return (
        word.removesuffix("s") if len(word) > 3 and not word.endswith("ss") and word not in _LOWER | _HIGHER else word
    )


def _bare(name: str) -> list[str]:
    """Its words, without those that only say on what, how summed up and in what unit."""
    if re.match(r"\s*[-\u2212*]", name):
        return [name]  # Neither -loss nor *_rank is what its word says.
    words = list(map(_singular, _split(re.sub(r"(?i)top\W?_?\d+", "", re.sub("(?i)bits.per.", "bitsper", name)))))
    bare = [word for word in words if word not in _QUALIFIERS]
    if not bare and len(words) == 1 and words[0] in _TIME_UNITS:
        return words
    # A memory_score is no amount of memory.
    return words if "score" in words and not (_RESOURCES | {"rank"}).isdisjoint(bare) else bare


def one_metric(names: Sequence[str]) -> str | None:
    """What several inputs all call their scores, or else the one metric that any of them names. Two are refused."""
    known = {_SPELLINGS.get(whole := "".join(_bare(name)), whole): name for name in reversed(names) if way_of(name)}
    if len(known) > 1:
        one, other = list(known.values())[:2]
        raise InputError(f'One input holds "{other}" and another "{one}". Give all systems\' scores on one metric.')
    return names[0] if len(set(names)) == 1 else next(iter(known.values()), None)


def is_nameless(name: str) -> bool:
    """Whether the name leaves open what was measured.

    >>> [is_nameless(name) for name in ("score", "mean_test_score", ".estimate", "2", "hd95")]
    [True, True, True, True, False]
    """
    words = _bare(name)
    return _NO_NAME.issuperset(word for word in words if not word.isdecimal()) and not names_a_cost(name)


def metrics_within(name: str) -> frozenset[str]:
    """The words of a longer name that are metrics. They say nothing of its direction, but may show what it is not."""
    return frozenset(word for word in _bare(name) if len(word) > 1 and _way([word]))


def hints_at_a_loss(name: str) -> bool:
    """Whether it ends in one. That does not show which way is better, but it does cast doubt on "higher".

    >>> [hints_at_a_loss(name) for name in ("wikitext_ppl", "LibriSpeech WER", "mmlu", "time_series")]
    [True, True, False, False]
    """
    return closing_loss(name) is not None


def closing_loss(name: str) -> str | None:
    return next((_SPELLINGS.get(word, word) for word in _bare(name)[-1:] if _way([word]) == "lower"), None)


def closing_open_gain(name: str) -> str | None:
    """The gain without a ceiling that a benchmark's name ends in.

    >>> [closing_open_gain(name) for name in ("Hopper return", "PSNR \u2191", "RewardBench", "Return (%)")]
    ['return', 'psnr', None, None]
    """
    return None if names_a_share(name, ()) else next(filter(_WITHOUT_A_CEILING.__contains__, _bare(name)[-1:]), None)


def qualities_within(name: str) -> frozenset[str]:
    """The metric that a name ends in, by its grammar: English calls a property by a noun such as these.

    >>> [sorted(qualities_within(name)) for name in ("answer_relevancy", "faithfulness_score", "attention")]
    [['relevancy'], ['faithfulness'], []]
    """
    return frozenset(filter(_A_PROPERTY.fullmatch, _bare(name)[-1:]))


def is_of_training(name: str) -> bool:
    return not {"train", "training"}.isdisjoint(_split(name))


def names_a_cost(name: str) -> bool:
    """Whether the name is that of money, time or another resource.

    >>> [names_a_cost(name) for name in ("cost_usd", "latencyMs", "output_tokens", "error_rate")]
    [True, True, True, False]
    """
    return not (_RESOURCES | _UNITS).isdisjoint(map(_singular, _split(name)))


def shared_name(names: Sequence[str], *, of_columns: bool) -> str | None:
    """The name of the metric that all of these have in common, as `old_rmse` and `new_rmse` do.

    Only in the columns of a table does a part count that is no metric we know. Elsewhere it is more often a family
    of models.

    >>> [shared_name(names, of_columns=True) for names in (["a_hd95", "b_hd95"], ["model_a", "model_b"])]
    ['hd95', None]
    """
    each = list(map(_split, names))
    if len(names) == 1:
        return names[0] if way_of(names[0]) else None
    ending = _common_start([words[::-1] for words in each])[::-1]
    opening = _common_start(each)
    if "loss" in ending and any(_LOSS_FUNCTIONS.intersection(words[: -len(ending)]) for words in each):
        return None  # Systems are often called after the loss that they were trained with.
    ending, opening = (part if all(len(words) > len(part) for words in each) else [] for part in (ending, opening))
    if ending in (["rank"], ["memory"]):
        return f"*_{ending[0]}" if of_columns else None  # It may as well describe the systems, as low_rank does.
    if known := [name for name in map("_".join, (ending, opening)) if way_of(name) and name != "rank"]:
        return known[0]
    if not of_columns:
        return None
    if not (_SYSTEM_WORDS.issuperset(ending) or is_nameless("_".join(ending))):
        return "_".join(ending)
    is_family = (
        _SYSTEM_WORDS.issuperset(opening)
        or all(_ENUMERATED.fullmatch(words[len(opening)]) for words in each)
        or any(re.match(rf"(?i)\W*{re.escape(opening[0])}[-:]", name) for name in names)
    )
    return None if is_family or is_nameless("_".join(opening)) else "_".join(opening)


def _common_start(each: Sequence[list[str]]) -> list[str]:
    count = next((at for at, words in enumerate(zip(*each, strict=False)) if len(set(words)) > 1), min(map(len, each)))
    return each[0][:count]


def usual_range(name: str, scores: Sequence[float]) -> tuple[float, float]:
    """The range of the built-in metric of this name, if the scores keep to it, as they are or in percent.

    >>> usual_range("test_accuracy", [0.9]), usual_range("accuracy", [90]), usual_range("rmse", [-2])
    ((0.0, 1.0), (0.0, 100.0), (-inf, inf))
    """
    unmarked = re.sub(r"[\s(\[]*[\u2191\u2193][\s)\]]*", "", name.lower())
    plain = re.sub("^(test|val|valid|dev|eval)-", "", re.sub("[ _]", "-", unmarked))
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


def may_be_a_share(name: str, scores: Sequence[float]) -> bool:
    """A loss or a cost is none, unless its name says so.

    >>> [may_be_a_share(name, [12.5]) for name in ("accuracy", "mmlu", "error_rate", "perplexity", "rmse")]
    [True, True, True, False, False]
    """
    return names_a_share(name, scores) or way_of(name) != "lower"


def names_a_share(name: str, scores: Sequence[float]) -> bool:
    says_so = "%" in name or not {"rate", "pct", "percent", "share", "frac"}.isdisjoint(_split(name))
    return says_so or usual_range(name, scores) in (UNIT, PERCENT)


def names_an_error_rate(name: str) -> bool:
    """Whether it is a loss that papers give in percent, and programs as a share.

    >>> [names_an_error_rate(name) for name in ("LibriSpeech WER", "refusal_rate", "rmse")]
    [True, True, False]
    """
    return names_a_share(name, ()) or closing_loss(name) in _ERROR_RATES


def names_a_fact_of_a_model(name: str) -> bool:
    """
    >>> [names_a_fact_of_a_model(name) for name in ("Active params", "TFLOPs", "Context (K)", "STS-B")]
    [True, True, True, False]
    """
    return _OF_A_MODEL.search(name.replace("_", " ")) is not None


def is_open_ended(name: str) -> bool:
    """Whether it names a metric whose scores are no percentages, even where they lie from 0 to 100."""
    return not _OPEN_ENDED.isdisjoint(_bare(name)) or names_a_speed(name) or not may_be_a_share(name, ())


def names_a_speed(name: str) -> bool:
    """
    >>> [names_a_speed(name) for name in ("Throughput (tok/s)", "tokens/sec", "RewardBench")]
    [True, True, False]
    """
    return not _OF_SPEED.isdisjoint(_split(name)) or re.search(r"(?i)(/|\bper[ _])(s|sec|second)\b", name) is not None


def names_a_rating(name: str) -> bool:
    """Whether it says that its scores are marks of up to 10, or is a benchmark that is known for such.

    >>> [names_a_rating(name) for name in ("MT-Bench", "Fluency (1-5)", "judge rating", "HLE", "CIFAR-10")]
    [True, True, True, False, False]
    """
    return _RATING.search(name) is not None or _RATING.search(" ".join(_split(name))) is not None


def with_named_range(metric: Metric, name: str, scores: Sequence[float]) -> Metric:
    implied = usual_range(name, scores)
    return metric if implied == UNBOUNDED else dataclasses.replace(metric, named_range=implied)
