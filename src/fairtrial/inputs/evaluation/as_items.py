"""Every system's outputs in the form that one metric reads."""

import functools
from collections.abc import Callable
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.options import OutputOptions, Scoring
from fairtrial.core.predictions import Items
from fairtrial.core.results.facts import OutputSettings
from fairtrial.files.values.cells import Cells
from fairtrial.inputs.evaluation.as_labels import LabelReader
from fairtrial.inputs.evaluation.as_text import item_references, normalizer, ranked, tagged
from fairtrial.inputs.evaluation.line_up import Evaluation
from fairtrial.inputs.evaluation.scorable import Scorable
from fairtrial.metrics import probabilistic
from fairtrial.metrics.custom import from_function
from fairtrial.metrics.metric import Family, MetricOptions
from fairtrial.metrics.registry import find_metric
from fairtrial.metrics.text.tokenizers import unspaced_script

_BY_WORD = ("wer", "ter", "token-f1")


class ScorableMaker:
    def __init__(self, evaluation: Evaluation, scoring: Scoring, options: OutputOptions) -> None:
        self._evaluation, self._scoring, self._tokenize = evaluation, scoring, options.tokenize
        self.outputs = [run.output for runs in evaluation.systems.values() for run in runs]
        self._metric_options = MetricOptions(lower_is_better=bool(scoring.directions.lower_is_better))
        usual = "case" if evaluation.format.ignores_case else "none"
        self._normalize = usual if options.normalize is None else options.normalize

    def _each(self, read: Callable[[Cells], Items]) -> dict[str, list[Items]]:
        return {name: [read(run.output) for run in runs] for name, runs in self._evaluation.systems.items()}

    @functools.cached_property
    def reference_texts(self) -> tuple[tuple[str, ...], ...]:
        return item_references(
            self._evaluation.references, normalizer(self._normalize), alternations=self._evaluation.format.alternations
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
            self.outputs,
            self._scoring.positive,
            beliefs=name in probabilistic.METRICS,
        )
        systems, classes = self._each(reader.items), tuple(reader.names)
        cost = None
        if self._scoring.cost is not None:
            from fairtrial.files.cost_file import read_costs

            cost = read_costs(self._scoring.cost, classes)
        options = MetricOptions(classes, reader.positive, cost)
        facts: OutputSettings = {} if reader.positive is None else {"positive": classes[reader.positive]}
        return Scorable(find_metric(name, "labels", options), systems, None, facts, tuple(reader.notices), options)

    def _for_text(self, name: str) -> Scorable:
        tokenize, notices = self._tokenize, []
        script = unspaced_script(references[0] for references in self.reference_texts[:300])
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
        normalize = normalizer(self._normalize)
        metric = find_metric(name, "text", MetricOptions(tokenize=tokenize or "13a"))
        systems = self._each(lambda output: Items(self.reference_texts, list(map(normalize, output.texts()))))
        facts = OutputSettings(normalize=self._normalize)
        if name == "bleu":
            facts["tokenize"] = tokenize or "13a"
        return Scorable(metric, systems, facts=facts, notices=tuple(notices))

    def for_function(self, name: str, function: Callable[..., Any], natural: Family) -> Scorable:
        def given(cells: Cells) -> Any:
            if natural in ("text", "tags", "rankings") or (not cells.nested and cells.numeric_share() < 1):
                return cells.values
            numbers = cells.numbers()
            if numbers.ndim > 1:
                return list(map(tuple, numbers))
            return numbers.astype(int) if natural == "labels" and not (numbers % 1).any() else numbers

        streams = list(map(given, self._evaluation.references))
        truth = list(zip(*streams, strict=True)) if len(streams) > 1 else next(iter(streams), None)
        return Scorable(
            from_function(name, function, self._metric_options), self._each(lambda output: Items(truth, given(output)))
        )


def _scores(cells: Cells) -> Items:
    remedy = " If these are outputs and not scores, name the true ones with --ref."
    numbers = cells.numbers(remedy if cells.numeric_share() < 0.5 else "")
    if numbers.ndim > 1:
        raise InputError(f"{cells.place(0)} has several numbers. Give one for each item.")
    return Items(None, numbers)
