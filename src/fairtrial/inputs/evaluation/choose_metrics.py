"""Which metrics to compute on an evaluation, and its outputs in the form that each one reads."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.core.predictions import Items
from fairtrial.core.raw_options import CompareOptions
from fairtrial.core.record import Notice
from fairtrial.files.outputs.registry import LOGS
from fairtrial.files.values.cells import Cells
from fairtrial.inputs.evaluation.as_labels import LabelReader
from fairtrial.inputs.evaluation.as_text import normalizer, ranked, reference_texts, tagged
from fairtrial.inputs.evaluation.line_up import Evaluation
from fairtrial.inputs.evaluation.logged_metrics import logged_scorables
from fairtrial.inputs.evaluation.scorable import Scorable
from fairtrial.metrics import probabilistic
from fairtrial.metrics.custom import from_function
from fairtrial.metrics.metric import Family, MetricOptions
from fairtrial.metrics.registry import FAMILIES, Wanted, families_of, find_metric
from fairtrial.metrics.text.tokenizers import unspaced_script

_USUAL: dict[Family, list[str]] = {
    "scores": ["mean"],
    "tags": ["span-f1"],
    "rankings": ["map", "ndcg@10", "mrr"],
    "numbers": ["rmse", "mae", "r2"],
    "labels": ["accuracy"],
}
_BY_WORD = ("wer", "ter", "token-f1")


def scorables(evaluation: Evaluation, wanted: Wanted, options: CompareOptions) -> Iterator[Scorable]:
    if evaluation.format in LOGS:
        yield from logged_scorables(evaluation, wanted, options)
        return
    if "filter" in options:
        raise InputError("--filter picks a filter of lm-evaluation-harness logs, and these are none. Leave it out.")
    reader = _Reader(evaluation, options)
    natural, usual = reader.natural()
    if options.get("lower_is_better") and natural != "scores" and not any(wanted.values()):
        raise InputError(
            "--lower-is-better is for scores or a function of your own. "
            "Built-in metrics know their direction: leave it out."
        )
    for name, function in (wanted or dict.fromkeys(["cost"] * ("cost" in options) + usual)).items():
        if function is not None:
            yield reader.for_function(name, function, natural)
            continue
        homes = families_of(name)
        if not homes:
            find_metric(name, natural, MetricOptions(), [other for table in FAMILIES.values() for other in table])
        if natural == "scores" and natural not in homes:
            raise InputError(
                f"--metric {name} needs the true answers. Pass --ref; or, for per-item scores, use --metric mean."
            )
        if natural != "scores" and homes == ["scores"]:
            raise InputError(
                f"--metric {name} sums up per-item scores, which need no reference. "
                f"Leave out --ref, or use --metric {usual[0]}."
            )
        fixed = natural in homes or evaluation.format in ("conll", "trec")
        yield reader.for_metric(name, natural if fixed else homes[0])


class _Reader:
    def __init__(self, evaluation: Evaluation, options: CompareOptions) -> None:
        self._evaluation, self._options = evaluation, options
        self._outputs = [run.output for runs in evaluation.systems.values() for run in runs]
        self._metric_options = MetricOptions(lower_is_better=bool(options.get("lower_is_better")))
        self._normalize = options.get("normalize", "case" if evaluation.format == "trn" else "none")

    def natural(self) -> tuple[Family, list[str]]:
        """What the outputs are, by their format and content, and the metrics that are usual for them."""
        evaluation, first = self._evaluation, self._outputs[0]
        family: Family = "text"
        if not evaluation.references:
            family = "scores"
        elif evaluation.format == "trec":
            family = "rankings"
        elif first.nested:
            family = "tags" if isinstance(next(iter(first.values[0]), ""), str) else "labels"
        elif not (truth := evaluation.references[0]).nested and len(evaluation.references) == 1:
            head = [str(value).strip() for value in truth.values[:5000]]
            distinct = len(set(head))
            scores = all(cells.numeric_share() > 0.9 for cells in self._outputs)
            if scores and distinct == 2 and any(len(np.unique(cells.parsed())) > 2 for cells in self._outputs):
                return "labels", ["auc"]
            numeric = scores and truth.numeric_share() > 0.9
            whole = numeric and all(
                bool((np.nan_to_num(cells.parsed()) % 1 == 0).all()) for cells in (truth, *self._outputs)
            )
            few = distinct <= max(2, len(head) / 2)
            if numeric:
                family = "labels" if whole and few else "numbers"
            elif (few and max(len(text.split()) for text in head) <= 5) or (
                max(len(text.split()) for text in head) == 1 and unspaced_script(head) is None
            ):
                family = "labels"
        return family, self._usual_for_text() if family == "text" else _USUAL[family]

    def _usual_for_text(self) -> list[str]:
        if self._evaluation.format in ("id-text", "trn"):
            return ["wer"]
        head = [references[0] for references in self._references[:1000]]
        short = sum(len(text.split()) for text in head) < 3 * len(head) and unspaced_script(head) is None
        return ["exact-match", "token-f1"] if short and "tokenize" not in self._options else ["bleu", "chrf"]

    def _each(self, read: Callable[[Cells], Items]) -> dict[str, list[Items]]:
        return {name: [read(run.output) for run in runs] for name, runs in self._evaluation.systems.items()}

    @functools.cached_property
    def _references(self) -> tuple[tuple[str, ...], ...]:
        return reference_texts(
            self._evaluation.references, normalizer(self._normalize), alternations=self._evaluation.format == "trn"
        )

    def _one_reference(self, name: str) -> Cells:
        if len(self._evaluation.references) > 1:
            raise InputError(
                f"{name} takes one reference, but there are {len(self._evaluation.references)}. Give one --ref."
            )
        return self._evaluation.references[0]

    def for_metric(self, name: str, family: Family) -> Scorable:
        if family == "text":
            return self._for_text(name)
        if family == "labels":
            return self._for_labels(name)
        metric = find_metric(name, family, self._metric_options)
        if family == "scores":
            return Scorable(metric, self._each(_scores))
        truth = self._one_reference(name)
        if family == "numbers":
            numbers = _scores(truth).predicted
            return Scorable(metric, self._each(lambda output: Items(numbers, _scores(output).predicted)))
        return Scorable(metric, self._each(functools.partial(tagged if family == "tags" else ranked, truth)))

    def _for_labels(self, name: str) -> Scorable:
        reader = LabelReader(
            self._one_reference(name),
            self._outputs,
            self._options.get("positive"),
            beliefs=name in probabilistic.METRICS,
        )
        systems, classes = self._each(reader.items), tuple(reader.names)
        cost = None
        if "cost" in self._options:
            from fairtrial.files.cost_file import read_costs

            cost = read_costs(self._options["cost"], classes)
        options = MetricOptions(classes, reader.positive, cost)
        facts = {} if reader.positive is None else {"positive": classes[reader.positive]}
        return Scorable(find_metric(name, "labels", options), systems, None, facts, tuple(reader.notices), options)

    def _for_text(self, name: str) -> Scorable:
        tokenize, notices = self._options.get("tokenize"), []
        script = unspaced_script(references[0] for references in self._references[:300])
        if script and name == "bleu" and tokenize is None:
            tokenize = script[1]
            notices.append(
                Notice(
                    "tokenizer",
                    f"The references are {script[0]}, so BLEU uses --tokenize {tokenize}, not the usual 13a.",
                )
            )
        elif script and (name in _BY_WORD or (name == "bleu" and tokenize in ("13a", "intl", "none"))):
            remedy = f"--tokenize {script[1]}" if name == "bleu" else "cer or chrf"
            notices.append(
                Notice(
                    "tokenizer",
                    f"The references are {script[0]}, but {name} here counts words between spaces and means "
                    f"little. Use {remedy}.",
                )
            )
        normalize, metric = (
            normalizer(self._normalize),
            find_metric(name, "text", MetricOptions(tokenize=tokenize or "13a")),
        )
        systems = self._each(lambda output: Items(self._references, list(map(normalize, output.texts()))))
        facts = {"normalize": self._normalize} | ({"tokenize": tokenize or "13a"} if name == "bleu" else {})
        return Scorable(metric, systems, facts=facts, notices=tuple(notices))

    def for_function(self, name: str, function: Callable[..., Any], natural: Family) -> Scorable:
        def given(cells: Cells) -> Any:
            if natural in ("text", "tags", "rankings") or (not cells.nested and cells.numeric_share() < 1):
                return cells.values
            numbers = cells.numbers()
            return (
                list(map(tuple, numbers))
                if numbers.ndim > 1
                else numbers.astype(int)
                if natural == "labels" and not (numbers % 1).any()
                else numbers
            )

        streams = list(map(given, self._evaluation.references))
        truth = None if not streams else streams[0] if len(streams) == 1 else list(zip(*streams, strict=True))
        return Scorable(
            from_function(name, function, self._metric_options), self._each(lambda output: Items(truth, given(output)))
        )


def _scores(cells: Cells) -> Items:
    numbers = cells.numbers(
        " If these are outputs and not scores, name the true ones with --ref." * (cells.numeric_share() < 0.5)
    )
    if numbers.ndim > 1:
        raise InputError(f"{cells.place(0)} has several numbers. Give one for each item.")
    return Items(None, numbers)
