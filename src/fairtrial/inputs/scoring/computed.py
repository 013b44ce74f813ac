"""The metrics that are computed from outputs and references: those asked for, or those that are usual for them."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from fairtrial.core.errors import InputError, choose
from fairtrial.core.held_out import HeldOut
from fairtrial.core.notices import Notice
from fairtrial.core.options import Scoring
from fairtrial.core.predictions import Items
from fairtrial.core.results.facts import OutputSettings
from fairtrial.core.spelling import label_text
from fairtrial.files.outputs.rows import OUTPUT
from fairtrial.files.values.cells import Cells
from fairtrial.inputs.folds import held_out_in
from fairtrial.inputs.gaps import naming_the_flag
from fairtrial.inputs.grid import Grid
from fairtrial.inputs.panel import Panel
from fairtrial.inputs.positive_class import with_positive_named
from fairtrial.inputs.roles.named_scores import MEAN
from fairtrial.inputs.scoring.as_labels import LabelReader
from fairtrial.inputs.scoring.as_text import ItemReferences, about_rouge, item_references, normalized, ranked, tagged
from fairtrial.inputs.scoring.given import ends_of, of_attempts
from fairtrial.metrics import clinical, probabilistic
from fairtrial.metrics.custom import is_scorer, of_callable, with_positive
from fairtrial.metrics.direction import Subject, all_negative, built_in, of_function
from fairtrial.metrics.metric import Family, MetricOptions
from fairtrial.metrics.registry import FAMILIES, Wanted, families_of, find_metric, with_scorers_resolved
from fairtrial.metrics.score_names import one_metric, shared_name, with_named_range
from fairtrial.metrics.text import rouge, translation
from fairtrial.metrics.text.preparation import normalizer, unspaced_script

_BY_WORD = ("wer", "ter", "token-f1")
_USUAL: dict[Family, list[str]] = {
    "scores": ["mean"],
    "tags": ["span-f1"],
    "rankings": ["map", "ndcg@10", "mrr"],
    "numbers": ["rmse", "mae", "r2"],
    "labels": ["accuracy"],
}


class OutputScorer:
    """Puts every run's outputs into the form that each metric reads."""

    def __init__(self, grid: Grid, wanted: Wanted, scoring: Scoring, *, filled: bool) -> None:
        """`filled`: something stands in for the outputs that were missing."""
        self._grid, self._scoring, self._options, self._filled = grid, scoring, grid.roles.options, filled
        self._wanted = with_scorers_resolved(wanted) if grid.references else wanted
        self._outputs = [own.cells for own in grid.values[OUTPUT]]
        self._shared: dict[str, Any] = {}
        usual = "case" if grid.format.ignores_case else "none"
        self._normalize = usual if self._options.normalize is None else self._options.normalize
        self.settings = OutputSettings()
        self.flags_read: set[str] = set()
        """Among those that only some metrics read."""

    def panels(self) -> Iterator[tuple[Panel, Subject]]:
        """Each with what is known of its direction."""
        natural, usual = self._what_they_are()
        if self._scoring.directions.lower_is_better and natural != "scores" and not any(self._wanted.values()):
            raise InputError(
                "--lower-is-better is for scores or a function of your own. "
                "Built-in metrics know their direction: leave it out."
            )
        defaults = usual if self._scoring.cost is None else ["cost", *usual]
        for name, function in (self._wanted or dict.fromkeys(defaults)).items():
            if function is not None:
                yield self._of_function(name, function, natural)
                continue
            family = self._family_for(name, natural, usual[0])
            panel = self._of_built_in(name, family)
            yield panel, self._scores_subject if family == "scores" else built_in(panel.metric)

    def _family_for(self, name: str, natural: Family, usual: str) -> Family:
        """In which form the metric reads the outputs, where `natural` is the form that they have."""
        homes = families_of(name)
        if not homes:
            find_metric(name, natural, MetricOptions(), [other for table in FAMILIES.values() for other in table])
        if homes == ["attempts"]:
            if natural == "scores":
                return "attempts"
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
                f"Leave out --ref, or use --metric {usual}."
            )
        return natural if natural in homes or self._grid.format.holds is not None else homes[0]

    def _what_they_are(self) -> tuple[Family, list[str]]:
        """The family of the outputs, by their format and content, and the metrics that are usual for them."""
        references, first, format = self._grid.references, self._outputs[0], self._grid.format
        family: Family
        if not references:
            family = "scores"
        elif format.holds is not None:
            family = format.holds
        elif first.nested:
            family = "tags" if isinstance(next(iter(first.values[0]), ""), str) else "labels"
        elif references[0].nested or len(references) > 1:
            family = "text"
        elif _score_two_classes(references[0], self._outputs):
            return "labels", ["auc"]
        else:
            family = _family_of_values(references[0], self._outputs)
        if family != "text":
            return family, _USUAL[family]
        return family, list(format.text_metrics) or self._usual_for_text()

    def _usual_for_text(self) -> list[str]:
        if self._options.normalize == "stem":
            return ["rouge1", "rouge2", "rougeL"]
        head = [references[0] for references in self._references.filled[:1000]]
        short = sum(len(text.split()) for text in head) < 3 * len(head) and unspaced_script(head) is None
        return ["exact-match", "token-f1"] if short and self._options.tokenize is None else ["bleu", "chrf"]

    def _each(self, read: Callable[[Cells], Items]) -> dict[str, list[Items]]:
        def items(output: Cells) -> Items:
            with naming_the_flag(output, filled=self._filled):
                return read(output)

        return self._grid.by_system(list(map(items, self._outputs)))

    @functools.cached_property
    def _references(self) -> ItemReferences:
        grid = self._grid
        return item_references(
            list(grid.references), normalizer(self._normalize), alternations=grid.format.alternations
        )

    @functools.cached_property
    def _scores_subject(self) -> Subject:
        """All summaries of the same scores go the same way, so a flag may name any of them."""
        origins = self._grid.origins
        measures = [origin.measure for origin in origins if origin.measure]
        name = one_metric(measures) if len(measures) == len(origins) else None
        of_columns = bool(origins[0].roles.systems)
        name = name or shared_name(
            list(dict.fromkeys(measures or self._grid.by_system(origins))), of_columns=of_columns
        )
        summaries = [name for name, function in self._wanted.items() if function is None] or ["mean"]
        negative = all_negative(cells.parsed() for cells in self._outputs)
        return Subject(
            (name or "score",), origins[0].roles.higher_is_better, negative=negative, aliases=tuple(summaries)
        )

    def _one_reference(self, name: str) -> Cells:
        references = self._grid.references
        if len(references) > 1:
            raise InputError(f"{name} takes one reference, but there are {len(references)}. Give one --ref.")
        return references[0]

    def _of_built_in(self, name: str, family: Family) -> Panel:
        if family == "attempts":
            return of_attempts(self._grid, name, OUTPUT, np.arange(len(self._grid)))
        if family == "text":
            return self._of_text(name)
        if family == "labels":
            return self._of_labels(name)
        metric = find_metric(name, family, MetricOptions())
        if family == "scores":
            outputs = self._each(_scores)
            (column,) = self._scores_subject.names
            metric = dataclasses.replace(metric, label=column if name == MEAN else f"{name}({column})")
            return Panel(with_named_range(metric, column, ends_of(outputs)), outputs=outputs)
        truth = self._one_reference(name)
        if family == "numbers":
            numbers = _scores(truth).predicted
            outputs = self._each(lambda output: Items(numbers, _scores(output).predicted))
            return Panel(metric, outputs=outputs, held_out=self._held_out(outputs, ()))
        return Panel(metric, outputs=self._each(functools.partial(tagged if family == "tags" else ranked, truth)))

    def _held_out(self, outputs: Mapping[str, list[Items]], classes: tuple[str, ...]) -> HeldOut | None:
        """Labels and numbers that were predicted in folds, as a `run` on the same folds would hold them."""
        grid, folding = self._grid, self._grid.folding
        if folding is None:
            return None
        systems = {name: runs[0] for name, runs in outputs.items()}
        return held_out_in(grid.origins[0].name, systems, folding, grid.sampling.groups, grid.sampling.weights, classes)

    def _of_labels(self, name: str) -> Panel:
        reader = LabelReader(
            self._one_reference(name),
            self._outputs,
            self._scoring.positive,
            beliefs=name in probabilistic.METRICS or clinical.reads_beliefs(name),
        )
        outputs, classes = self._each(reader.items), tuple(reader.names)
        cost = None
        if self._scoring.cost is not None:
            from fairtrial.files.cost_file import read_costs

            cost = read_costs(self._scoring.cost, classes)
        options = MetricOptions(classes, reader.positive, cost, invented=len(reader.invented))
        metric, notices = find_metric(name, "labels", options), [*reader.notices, *reader.unknown_labels()]
        if not reader.positive_is_scored:
            metric, remarks = with_positive_named(metric, options, self._scoring.positive)
            notices += remarks
        if reader.positive is not None:
            self.settings["positive"] = classes[reader.positive]
        self.flags_read |= {"--positive", "--cost"} if name == "cost" else {"--positive"}
        return Panel(
            metric,
            outputs=outputs,
            held_out=self._held_out(outputs, classes),
            classes=classes,
            positive=reader.positive,
            notices=tuple(notices),
        )

    def _of_text(self, name: str) -> Panel:
        tokenize, notices, references = self._options.tokenize, [], self._references
        script = unspaced_script(texts[0] for texts in references.filled[:300])
        if script and name == "bleu" and tokenize is None:
            tokenize = script[1]
            message = f"The references are {script[0]}, so BLEU uses --tokenize {tokenize}, not the usual 13a."
            notices.append(Notice("tokenizer", message, kind="note"))
        elif script and (name in _BY_WORD or (name == "bleu" and tokenize in ("13a", "intl", "none"))):
            remedy = f"--tokenize {script[1]}" if name == "bleu" else "cer or chrf"
            message = (
                f"The references are {script[0]}, but {name} here counts words between spaces and means "
                f"little. Use {remedy}."
            )
            notices.append(Notice("tokenizer", message))
        normalize, as_sacrebleu = normalizer(self._normalize), name in translation.METRICS
        metric = find_metric(name, "text", MetricOptions(tokenize=tokenize or "13a", shared=self._shared))
        if references.first_blank is not None:
            effect = "count as references, as in sacreBLEU" if as_sacrebleu else "were passed over"
            message = f"Blank references beside others, as at {references.first_blank}, {effect} for {name}."
            notices.append(Notice("blank-reference", message))
        truth = references.every if as_sacrebleu else references.filled
        outputs = self._each(lambda output: Items(truth, list(map(normalize, output.texts()))))
        if name in rouge.METRICS:
            notices += about_rouge(name, truth, [run.predicted for runs in outputs.values() for run in runs])
        self._note_normalizing()
        if name == "bleu":
            self.settings["tokenize"] = tokenize or "13a"
            self.flags_read.add("--tokenize")
        return Panel(metric, outputs=outputs, notices=tuple(notices))

    def _note_normalizing(self) -> None:
        self.settings["normalize"] = self._normalize
        self.flags_read.add("--normalize")

    def _as_argument(self, cells: Cells, natural: Family) -> Any:
        """What a function of the user's is given."""
        if natural in ("tags", "rankings"):
            return cells.values
        if natural == "text" or (not cells.nested and cells.numeric_share() < 1):
            if self._options.normalize is None:
                return cells.values
            self._note_normalizing()
            normalize = normalizer(self._normalize)
            return [normalized(value, normalize) for value in cells.values]
        numbers = cells.numbers()
        if numbers.ndim > 1:
            return list(map(tuple, numbers))
        return numbers.astype(int) if natural == "labels" and not (numbers % 1).any() else numbers

    def _of_function(self, name: str, function: Callable[..., Any], natural: Family) -> tuple[Panel, Subject]:
        streams = [self._as_argument(cells, natural) for cells in self._grid.references]
        truth = list(zip(*streams, strict=True)) if len(streams) > 1 else next(iter(streams), None)
        outputs = self._each(lambda output: Items(truth, self._as_argument(output, natural)))
        if natural == "labels" and truth is not None and self._scoring.positive is not None and is_scorer(function):
            labels = {label_text(label): label for label in np.unique(truth).tolist()}
            positive = choose(label_text(self._scoring.positive), labels, "--positive: there is no class")
            if (of_one_class := with_positive(function, labels[positive])) is not function:
                function = of_one_class
                self.flags_read.add("--positive")
        metric = of_callable(name, function)
        subject = of_function(name, function, metric, Items(truth, streams[0]) if streams else None)
        if natural == "scores":
            subject = dataclasses.replace(subject, names=(*subject.names, *self._scores_subject.names))
        return Panel(metric, outputs=outputs), subject


def _scores(cells: Cells) -> Items:
    remedy = " If these are outputs and not scores, name the true ones with --ref."
    numbers = cells.numbers("" if cells.numeric_share() else remedy)
    if numbers.ndim > 1:
        raise InputError(f"{cells.place(0)} has several numbers. Give one for each item.")
    return Items(None, numbers)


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
