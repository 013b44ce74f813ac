"""Public benchmarks whose names are known to stand for a share of right answers, or for a percentage like one."""

import re

# Matched without separators and versions, so "gsmk" stands for GSM8K and "arc" opens ARC-Challenge.
_KNOWN = frozenset(
    """
    agieval aider aime alpacaeval amc anli arc arenahard bbh bfcl bigbench bigbenchhard bigcodebench boolq ceval
    chartqa cifar cmmlu cola commonsenseqa copa coqa csqa docvqa drop fashionmnist glue gpqa gqa gsm gsmk hellaswag
    hle hotpotqa humaneval ifeval imagenet imagenetk lambada livecodebench logiqa math mathqa mathvista mbpp medmcqa
    medqa mgsm mmbench mmlu mmmlu mmmu mnist mnli mrpc multirc musr naturalquestions nq obqa olympiadbench openbookqa
    piqa pubmedqa qnli qqp race rte scienceqa sciq simpleqa siqa socialiqa squad sst stsb superglue svamp svhn
    swebench textvqa triviaqa truthfulqa vqa wic winogrande wnli wsc xnli
    """.split()  # noqa: SIM905
)
_A_VARIANT = re.compile(
    r"|[cem]|mm|k|easy|challenge|hard|pro|plus|lite|verified|diamond|main|redux|openai|standard|mc|gen|lc|wr|test|dev|val"
    r"|(zero|few)?(shots?)?|cot|maj|pass|top|acc|accuracy|norm|em|f|avg|score|strict|loose|prompt|level|lvl|en|zh"
)
"""What may follow a name. Any other word could make it a length or a cost."""


def is_known_benchmark(name: str) -> bool:
    """
    >>> [is_known_benchmark(name) for name in ("GSM8K (5-shot)", "ARC-c", "SWE-bench Verified", "arcface", "MATH len")]
    [True, True, True, False, False]
    """
    words = [re.sub(r"v?\d+", "", word) for word in re.findall(r"[^\W_]+", name.casefold())]
    return any(
        "".join(words[:count]) in _KNOWN and all(map(_A_VARIANT.fullmatch, words[count:])) for count in (1, 2, 3)
    )
