"""Which metrics to compute on an evaluation: those asked for, or those that are usual for such outputs."""

import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.core.options import OutputOptions, Scoring
from fairtrial.files.outputs.eval_log import LogFormat
from fairtrial.files.outputs.source import OUTPUT
from fairtrial.files.values.cells import Cells
from fairtrial.inputs.evaluation.as_attempts import of_attempts
from fairtrial.inputs.evaluation.as_items import ScorableMaker
from fairtrial.inputs.evaluation.line_up import Evaluation
from fairtrial.inputs.evaluation.logged_metrics import logged_scorables
from fairtrial.inputs.evaluation.named_scores import has_named_scores
from fairtrial.inputs.evaluation.scorable import Scorable
from fairtrial.metrics.direction import built_in, directions_of
from fairtrial.metrics.metric import Family, MetricOptions
from fairtrial.metrics.registry import FAMILIES, Wanted, families_of, find_metric, with_scorers_resolved
from fairtrial.metrics.text.tokenizers import unspaced_script

_USUAL: dict[Family, list[str]] = {
    "scores": ["mean"],
    "tags": ["span-f1"],
    "rankings": ["map", "ndcg@10", "mrr"],
    "numbers": ["rmse", "mae", "r2"],
    "labels": ["accuracy"],
}


def scorables(evaluation: Evaluation, wanted: Wanted, scoring: Scoring, options: OutputOptions) -> list[Scorable]:
    if options.filter is not None and not isinstance(evaluation.format, LogFormat):
        raise InputError("--filter picks a filter of lm-evaluation-harness logs, and these are none. Leave it out.")
    choose = logged_scorables if has_named_scores(evaluation.first) else _computed
    found = list(choose(evaluation, wanted, scoring, options))
    directions = directions_of([one.subject or built_in(one.metric) for one in found], scoring.directions)
    return [
        dataclasses.replace(one, metric=direction.of(one.metric), notices=(*one.notices, *direction.notices))
        for one, direction in zip(found, directions, strict=True)
    ]


def _computed(evaluation: Evaluation, wanted: Wanted, scoring: Scoring, options: OutputOptions) -> Iterator[Scorable]:
    if evaluation.references:
        wanted = with_scorers_resolved(wanted)
    maker = ScorableMaker(evaluation, wanted, scoring, options)
    natural, usual = _what_they_are(evaluation, maker, options)
    if scoring.directions.lower_is_better and natural != "scores" and not any(wanted.values()):
        raise InputError(
            "--lower-is-better is for scores or a function of your own. "
            "Built-in metrics know their direction: leave it out."
        )
    defaults = usual if scoring.cost is None else ["cost", *usual]
    for name, function in (wanted or dict.fromkeys(defaults)).items():
        if function is not None:
            yield maker.for_function(name, function, natural)
            continue
        homes = families_of(name)
        if not homes:
            find_metric(name, natural, MetricOptions(), [other for table in FAMILIES.values() for other in table])
        if homes == ["attempts"] and natural == "scores":
            yield of_attempts(evaluation, name, OUTPUT, np.arange(len(evaluation)))
            continue
        if homes == ["attempts"]:
            raise InputError(
                f"--metric {name} counts the samples that passed. Give 1 or 0 for each sample, and leave out --ref."
            )
        if natural == "scores" and natural not in homes:
            raise InputError(
                f"--metric {name} needs the true answers. Pass --ref; or, for per-item scores, use --metric mean."
            )
        if natural != "scores" and homes == ["scores"]:
            raise InputError(
                f"--metric {name} sums up per-item scores, which need no reference. "
                f"Leave out --ref, or use --metric {usual[0]}."
            )
        fixed = natural in homes or evaluation.format.holds is not None
        yield maker.for_metric(name, natural if fixed else homes[0])


def _what_they_are(evaluation: Evaluation, maker: ScorableMaker, options: OutputOptions) -> tuple[Family, list[str]]:
    """The family of the outputs, by their format and content, and the metrics that are usual for them."""
    references, first = evaluation.references, maker.outputs[0]
    family: Family
    if not references:
        family = "scores"
    elif evaluation.format.holds is not None:
        family = evaluation.format.holds
    elif first.nested:
        family = "tags" if isinstance(next(iter(first.values[0]), ""), str) else "labels"
    elif references[0].nested or len(references) > 1:
        family = "text"
    elif _score_two_classes(references[0], maker.outputs):
        return "labels", ["auc"]
    else:
        family = _family_of_values(references[0], maker.outputs)
    if family != "text":
        return family, _USUAL[family]
    return family, list(evaluation.format.text_metrics) or _usual_for_text(maker, options)


def _head(truth: Cells) -> list[str]:
    return [str(value).strip() for value in truth.values[:5000]]


def _are_numbers(columns: Sequence[Cells]) -> bool:
    return all(cells.numeric_share() > 0.9 for cells in columns)


def _score_two_classes(truth: Cells, outputs: Sequence[Cells]) -> bool:
    two_classes = len(set(_head(truth))) == 2
    return two_classes and _are_numbers(outputs) and any(len(np.unique(cells.parsed())) > 2 for cells in outputs)


def _family_of_values(truth: Cells, outputs: Sequence[Cells]) -> Family:
    head = _head(truth)
    few = len(set(head)) <= max(2, len(head) / 2)
    if _are_numbers([truth, *outputs]):
        whole = all(bool((np.nan_to_num(cells.parsed()) % 1 == 0).all()) for cells in (truth, *outputs))
        return "labels" if whole and few else "numbers"
    longest = max(len(text.split()) for text in head)
    return "labels" if (few and longest <= 5) or (longest == 1 and unspaced_script(head) is None) else "text"


def _usual_for_text(maker: ScorableMaker, options: OutputOptions) -> list[str]:
    if options.normalize == "stem":
        return ["rouge1", "rouge2", "rougeL"]
    head = [references[0] for references in maker.reference_texts[:1000]]
    short = sum(len(text.split()) for text in head) < 3 * len(head) and unspaced_script(head) is None
    return ["exact-match", "token-f1"] if short and options.tokenize is None else ["bleu", "chrf"]
