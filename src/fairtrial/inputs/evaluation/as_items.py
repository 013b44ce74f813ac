"""Every system's outputs in the form that one metric reads."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from fairtrial.core.errors import InputError, choose
from fairtrial.core.label_text import label_text
from fairtrial.core.notices import Notice
from fairtrial.core.options import OutputOptions, Scoring
from fairtrial.core.predictions import Items
from fairtrial.core.results.facts import OutputSettings
from fairtrial.files.values.cells import Cells
from fairtrial.inputs.evaluation.as_labels import LabelReader
from fairtrial.inputs.evaluation.as_text import ItemReferences, item_references, normalized, ranked, tagged
from fairtrial.inputs.evaluation.gaps import naming_the_flag
from fairtrial.inputs.evaluation.line_up import Evaluation
from fairtrial.inputs.evaluation.scorable import Scorable, ends_of
from fairtrial.inputs.positive_class import with_positive_named
from fairtrial.metrics import clinical, probabilistic
from fairtrial.metrics.direction import Subject, all_negative, of_function
from fairtrial.metrics.metric import Family, MetricOptions
from fairtrial.metrics.name_words import shared_loss
from fairtrial.metrics.registry import Wanted, find_metric
from fairtrial.metrics.scorers import is_scorer, of_callable, with_positive
from fairtrial.metrics.text import rouge, translation
from fairtrial.metrics.text.normalizers import normalizer
from fairtrial.metrics.text.tokenizers import unspaced_script
from fairtrial.metrics.usual_range import with_named_range

_BY_WORD = ("wer", "ter", "token-f1")


class ScorableMaker:
    def __init__(self, evaluation: Evaluation, wanted: Wanted, scoring: Scoring, options: OutputOptions) -> None:
        self._evaluation, self._scoring, self._tokenize = evaluation, scoring, options.tokenize
        self.outputs = [run.output for runs in evaluation.systems.values() for run in runs]
        self._summaries = [name for name, function in wanted.items() if function is None] or ["mean"]
        self._shared: dict[str, Any] = {}
        self._asked_to_normalize = options.normalize is not None
        usual = "case" if evaluation.format.ignores_case else "none"
        self._normalize = usual if options.normalize is None else options.normalize

    def _each(self, read: Callable[[Cells], Items]) -> dict[str, list[Items]]:
        def items(output: Cells) -> Items:
            with naming_the_flag(output, filled=self._evaluation.gaps is not None):
                return read(output)

        return {name: [items(run.output) for run in runs] for name, runs in self._evaluation.systems.items()}

    @functools.cached_property
    def _references(self) -> ItemReferences:
        return item_references(
            self._evaluation.references, normalizer(self._normalize), alternations=self._evaluation.format.alternations
        )

    @property
    def reference_texts(self) -> tuple[tuple[str, ...], ...]:
        return self._references.filled

    @functools.cached_property
    def _scores_subject(self) -> Subject:
        """All summaries of the same scores go the same way, so a flag may name any of them."""
        evaluation = self._evaluation
        measures = [run.measure for run in evaluation.runs if run.measure]
        same = measures[0] if len(set(measures)) == 1 and len(measures) == len(self.outputs) else None
        name = same or shared_loss(measures or list(evaluation.systems))
        negative = all_negative(cells.parsed() for cells in self.outputs)
        return Subject((name or "score", *self._summaries), negative=negative, nameless=name is None)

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
        metric = find_metric(name, family, MetricOptions())
        if family == "scores":
            systems, subject = self._each(_scores), self._scores_subject
            return Scorable(with_named_range(metric, subject.names[0], ends_of(systems)), systems, subject=subject)
        truth = self._one_reference(name)
        if family == "numbers":
            numbers = _scores(truth).predicted
            return Scorable(metric, self._each(lambda output: Items(numbers, _scores(output).predicted)), family=family)
        return Scorable(metric, self._each(functools.partial(tagged if family == "tags" else ranked, truth)))

    def _for_labels(self, name: str) -> Scorable:
        reader = LabelReader(
            self._one_reference(name),
            self.outputs,
            self._scoring.positive,
            beliefs=name in probabilistic.METRICS or clinical.reads_beliefs(name),
        )
        systems, classes = self._each(reader.items), tuple(reader.names)
        cost = None
        if self._scoring.cost is not None:
            from fairtrial.files.cost_file import read_costs

            cost = read_costs(self._scoring.cost, classes)
        options = MetricOptions(classes, reader.positive, cost, invented=len(reader.invented))
        facts: OutputSettings = {} if reader.positive is None else {"positive": classes[reader.positive]}
        metric, notices = find_metric(name, "labels", options), [*reader.notices, *reader.unknown_labels()]
        if not reader.positive_is_scored:
            metric, remarks = with_positive_named(metric, options, self._scoring.positive)
            notices += remarks
        used = {"--positive", "--cost"} if name == "cost" else {"--positive"}
        return Scorable(metric, systems, None, facts, tuple(notices), options, family="labels", used=frozenset(used))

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
        metric = find_metric(name, "text", MetricOptions(tokenize=tokenize or "13a", shared=self._shared))
        references, as_sacrebleu = self._references, name in translation.METRICS
        if references.first_blank is not None:
            effect = "count as references, as in sacreBLEU" if as_sacrebleu else "were passed over"
            message = f"Blank references beside others, as at {references.first_blank}, {effect} for {name}."
            notices.append(Notice("blank-reference", message))
        truth = references.every if as_sacrebleu else references.filled
        systems = self._each(lambda output: Items(truth, list(map(normalize, output.texts()))))
        if name in rouge.METRICS:
            notices += _about_rouge(name, truth, [run.predicted for runs in systems.values() for run in runs])
        facts, used = OutputSettings(normalize=self._normalize), {"--normalize"}
        if name == "bleu":
            facts["tokenize"] = tokenize or "13a"
            used.add("--tokenize")
        return Scorable(metric, systems, facts=facts, notices=tuple(notices), used=frozenset(used))

    def for_function(self, name: str, function: Callable[..., Any], natural: Family) -> Scorable:
        normalize, facts = normalizer(self._normalize), OutputSettings()

        def given(cells: Cells) -> Any:
            if natural in ("tags", "rankings"):
                return cells.values
            if natural == "text" or (not cells.nested and cells.numeric_share() < 1):
                if not self._asked_to_normalize:
                    return cells.values
                facts["normalize"] = self._normalize
                return [normalized(value, normalize) for value in cells.values]
            numbers = cells.numbers()
            if numbers.ndim > 1:
                return list(map(tuple, numbers))
            return numbers.astype(int) if natural == "labels" and not (numbers % 1).any() else numbers

        streams = list(map(given, self._evaluation.references))
        truth = list(zip(*streams, strict=True)) if len(streams) > 1 else next(iter(streams), None)
        systems, subject = self._each(lambda output: Items(truth, given(output))), of_function(name, function)
        if natural == "scores" and not self._scores_subject.nameless:
            subject = dataclasses.replace(subject, names=(*subject.names, self._scores_subject.names[0]))
        used = frozenset(["--normalize"] if facts else [])
        if natural == "labels" and truth is not None and self._scoring.positive is not None and is_scorer(function):
            labels = {label_text(label): label for label in np.unique(truth).tolist()}
            positive = choose(label_text(self._scoring.positive), labels, "--positive: there is no class")
            if (of_one_class := with_positive(function, labels[positive])) is not function:
                function, used = of_one_class, used | {"--positive"}
        return Scorable(of_callable(name, function), systems, facts=facts, subject=subject, used=used)


def _about_rouge(name: str, truth: Sequence[Sequence[str]], outputs: Sequence[Sequence[str]]) -> Iterator[Notice]:
    references = [text for texts in truth for text in texts]
    unread = rouge.unread_share(references[:: 1 + len(references) // 300])
    cause = f"ROUGE reads only the letters a to z, as rouge-score does, and {unread:.0%} of the references' are others."
    if unread > 0.5:
        raise InputError(f"{cause} Use --metric chrf.")
    if unread > 0.01:
        yield Notice("tokenizer", f"{cause} Each one cuts its word in two. chrf reads them all.")
    if name == "rougeLsum" and not any("\n" in text.strip() for texts in (references, *outputs) for text in texts):
        yield Notice(
            "tokenizer",
            "rougeLsum parts sentences at line breaks, and no text has one, so it equals rougeL here. "
            "Give the texts in JSON or a table, with each sentence on a line of its own.",
        )


def _scores(cells: Cells) -> Items:
    remedy = " If these are outputs and not scores, name the true ones with --ref."
    numbers = cells.numbers(remedy if cells.numeric_share() < 0.5 else "")
    if numbers.ndim > 1:
        raise InputError(f"{cells.place(0)} has several numbers. Give one for each item.")
    return Items(None, numbers)
