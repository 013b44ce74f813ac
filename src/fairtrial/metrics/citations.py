"""The papers behind the metrics, as keys of views/templates/sources.bib."""

import re
from collections.abc import Sequence

# A log's metric may add to the name, as in "bleu,none".
_NAMES = {
    "bleu": "bleu.*",
    "chrf": "chrf.*",
    "sacrebleu": "bleu.*|chrf.*|ter",
    "rouge": "rouge.*",
    "pass-at-k": "pass@.*",
    "pass-hat-k": r"pass\^.*",
}


def citations_for(metrics: Sequence[str]) -> list[str]:
    return [paper for paper, names in _NAMES.items() if any(re.fullmatch(names, metric) for metric in metrics)]
