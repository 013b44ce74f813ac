"""The metrics that are computed from outputs and references: those asked for, or those that are usual for them."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError, choose
from fairtrial.core.held_out import HeldOut
from fairtrial.core.notices import Notice
from fairtrial.core.options import Scoring
from fairtrial.core.predictions import Items
from fairtrial.core.results.facts import OutputSettings
from fairtrial.core.spelling import label_text
from fairtrial.core.warning_codes import WHOLE_LABELS
from fairtrial.core.wording import counted, listing
from fairtrial.files.outputs.from_python import VALUES
from fairtrial.files.outputs.rows import OUTPUT
from fairtrial.files.values.cells import Cells
from fairtrial.files.values.labels import encode_classes
from fairtrial.files.values.lists import in_order, matched_by_name, unbracketed, width_of
from fairtrial.inputs.folds import held_out_in
from fairtrial.inputs.gaps import naming_the_flag
from fairtrial.inputs.grid import Grid
from fairtrial.inputs.panel import Panel
from fairtrial.inputs.positive_class import with_positive_named
from fairtrial.inputs.roles.named_scores import MEAN
from fairtrial.inputs.scoring.as_label_sets import SPACE, LabelSetReader, asked_separator, separator_of
from fairtrial.inputs.scoring.as_labels import LabelReader, check_none_ignored, classes_named, of_one_hot
from fairtrial.inputs.scoring.as_numbers import (
    about_reversed_risks,
    check_no_labels,
    one_number_each,
    rows_of_numbers,
    times_with_events,
)
from fairtrial.inputs.scoring.as_objects import as_argument, no_built_in_metric, panel_of_function, spell_numbers
from fairtrial.inputs.scoring.as_text import ItemReferences, about_rouge, item_references, normalized, ranked, tagged
from fairtrial.inputs.scoring.class_order import Columns
from fairtrial.inputs.scoring.given import ends_of, of_attempts
from fairtrial.inputs.scoring.kinds import family_of, is_one_hot, score_two_classes
from fairtrial.inputs.scoring.order_checks import OrderChecks, columns_for_sklearn
from fairtrial.inputs.scoring.spaced_labels import are_parted_by_spaces
from fairtrial.metrics import clinical, label_sets, probabilistic
from fairtrial.metrics.custom import is_of_sklearn, is_scorer, of_callable, with_positive
from fairtrial.metrics.direction import Subject, all_negative, built_in, of_function
from fairtrial.metrics.metric import Family, Metric, MetricOptions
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
    "label sets": label_sets.USUAL,
    "risks": ["c-index"],
    "objects": [],
}


class OutputScorer:
    """Puts every run's outputs into the form that each metric reads."""

    def __init__(self, grid: Grid, wanted: Wanted, scoring: Scoring, *, filled: bool) -> None:
        """`filled`: something stands in for the outputs that were missing."""
        self._grid, self._scoring, self._options, self._filled = grid, scoring, grid.roles.options, filled
        self._wanted = with_scorers_resolved(wanted) if grid.references else wanted
        self._outputs = _with_columns_matched(grid.references, [own.cells for own in grid.values[OUTPUT]])
        self._orders = OrderChecks(grid)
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
        takes_built_in = not (self._wanted and all(self._wanted.values()))
        if takes_built_in and natural == "objects":
            raise no_built_in_metric([*self._outputs, *self._grid.references])
        if takes_built_in and self._grid.references:
            check_none_ignored(self._grid.references[0], is_a_class=natural == "labels")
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
        if natural == "risks" and natural not in homes:
            raise InputError(f"--metric {name} would take censored times for true ones. With --event, use c-index.")
        if homes == ["risks"] and natural != "risks":
            raise InputError(
                f"--metric {name} needs to know which times were observed. Name that column with --event; "
                "if none is censored, it has a 1 in every row."
            )
        if natural in homes or self._grid.format.holds is not None:
            return natural
        # The accuracy of lists may be meant of each entry, or in their order.
        of_lists = self._grid.references[0].holds_objects and natural != "labels" and name != "accuracy"
        return "label sets" if of_lists and "label sets" in homes else homes[0]

    def _what_they_are(self) -> tuple[Family, list[str]]:
        """The family of the outputs, by their format and content, and the metrics that are usual for them."""
        references, format = self._grid.references, self._grid.format
        family: Family
        if not references:
            family = "scores"
        elif "event" in self._grid.of_items:
            family = "risks"
        elif format.holds is not None:
            family = format.holds
        elif len(references) > 1:
            family = "text"
        elif score_two_classes(references[0], self._outputs):
            return "labels", ["auc"]
        else:
            family = family_of(references[0], self._outputs)
            if family in ("labels", "text", "numbers") and self._separator is not None:
                family = "label sets"
        if family != "text":
            return family, _USUAL[family]
        return family, list(format.text_metrics) or self._usual_for_text()

    def _usual_for_text(self) -> list[str]:
        if self._options.normalize == "stem":
            return ["rouge1", "rouge2", "rougeL"]
        head = [references[0] for references in self._references.filled[:1000]]
        short = sum(len(text.split()) for text in head) < 3 * len(head) and unspaced_script(head) is None
        return ["exact-match", "token-f1"] if short and self._options.tokenize is None else ["bleu", "chrf"]

    def _each(self, read: Callable[[Cells], Items], outputs: Sequence[Cells] = ()) -> dict[str, list[Items]]:
        def items(output: Cells) -> Items:
            with naming_the_flag(output, filled=self._filled):
                return read(output)

        return self._grid.by_system(list(map(items, outputs or self._outputs)))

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
        if family == "label sets":
            return self._of_label_sets(name)
        if family == "numbers":
            return self._of_numbers(name)
        metric = find_metric(name, family, MetricOptions())
        if family == "scores":
            outputs = self._each(lambda scores: Items(None, one_number_each(scores)))
            (column,) = self._scores_subject.names
            metric = dataclasses.replace(metric, label=column if name == MEAN else f"{name}({column})")
            return Panel(with_named_range(metric, column, ends_of(outputs)), outputs=outputs)
        if family == "risks":
            return self._of_risks(metric)
        truth = self._one_reference(name)
        return Panel(metric, outputs=self._each(functools.partial(tagged if family == "tags" else ranked, truth)))

    @functools.cached_property
    def _unbracketed(self) -> list[Cells]:
        return list(map(unbracketed, self._outputs))

    def _of_numbers(self, name: str) -> Panel:
        truth = unbracketed(self._one_reference(name))
        targets = 1 if Cells.is_single(truth.values[0]) else len(truth.values[0])

        def numbers(cells: Cells) -> Floats:
            if targets == 1 and not cells.nested:
                return one_number_each(cells)
            rows = rows_of_numbers(cells, targets, f"as many as {truth.place(0)} has")
            return rows if targets > 1 else rows[:, 0]

        true, metric = numbers(truth), find_metric(name, "numbers", MetricOptions(targets=targets))
        given = functools.cache(numbers)
        outputs = self._each(lambda output: Items(true, given(output)), self._unbracketed)
        if targets > 1 and not self._wanted:
            check_no_labels(true, [items.predicted for runs in outputs.values() for items in runs], truth)
        if targets > 1:
            names = truth.columns or [f"target {at + 1}" for at in range(targets)]
            columns = [Columns("targets", names, true, given(own), own.place(0)) for own in self._unbracketed]
            metric = dataclasses.replace(metric, note=f"It is the mean over {targets} targets.")
            return self._orders.on(Panel(metric, outputs=outputs), "numbers", columns)
        return Panel(metric, outputs=outputs, held_out=self._held_out(outputs, ()))

    @functools.cached_property
    def _separator(self) -> str | None:
        """What parts the labels in the reference's texts. It holds for all metrics."""
        truth = unbracketed(self._grid.references[0])
        if truth.holds_objects:
            return None
        if found := separator_of(truth):
            return found
        asked = any(families_of(name) == ["label sets"] for name in self._wanted)
        if asked and (found := asked_separator(truth)):
            return found
        if WHOLE_LABELS in self._options.reading.accept:
            return None
        return SPACE if are_parted_by_spaces(truth, self._unbracketed, self._wanted, asked=asked) else None

    @functools.cached_property
    def _label_set_reader(self) -> LabelSetReader:
        return LabelSetReader(unbracketed(self._grid.references[0]), self._unbracketed, self._separator)

    def _of_label_sets(self, name: str) -> Panel:
        given, reader = self._one_reference(name), self._label_set_reader
        if not given.holds_objects and set(self._wanted) <= {"accuracy"}:
            reader.check_order_is_free()
        outputs = self._each(reader.items, self._unbracketed)
        options = MetricOptions(reader.names, invented=len(reader.names) - len(reader.true))
        metric = find_metric(name, "label sets", options)
        parted = {None: "", SPACE: ", parted by spaces"}.get(reader.separator, f', parted by "{reader.separator}"')
        note = f"An item may have any of {counted(len(reader.true), 'label')}{parted}."
        columns = list(map(reader.columns.get, self._unbracketed))
        if any(own and own.assumed for own in columns):
            note += f" {_in_the_order(reader.true)}"
        note = " ".join([note, *self._about_logits(list(map(reader.logits.get, self._unbracketed)))])
        notices = reader.notices() if metric.reads == "predictions" else []
        panel = Panel(dataclasses.replace(metric, note=note), outputs=outputs, notices=tuple(notices))
        return self._orders.on(panel, "label sets", columns)

    def _about_logits(self, of_runs: Sequence[str | None]) -> list[str]:
        """From the function that made probabilities of each run's outputs, if any did."""
        systems = self._grid.by_system(of_runs)
        return [
            f"The outputs of {listing((name for name in systems if function in systems[name]), 4)} were read as "
            f"logits, whose {function} gives the probabilities."
            for function in dict.fromkeys(filter(None, of_runs))
        ]

    def _times(self) -> Floats:
        times = self._one_reference("--event")
        return times_with_events(times, self._grid.of_items["event"], self._options.roles)

    def _of_risks(self, metric: Metric) -> Panel:
        truth = self._times()
        outputs = self._each(lambda risks: Items(truth, one_number_each(risks)))
        notices = [
            one for name, runs in outputs.items() for run in runs for one in about_reversed_risks(metric, name, run)
        ]
        note = f"A higher output means an earlier event, and {counted(int(truth[:, 1].sum()), 'item')} had one."
        return Panel(dataclasses.replace(metric, note=note), outputs=outputs, notices=tuple(notices))

    def _held_out(self, outputs: Mapping[str, list[Items]], classes: tuple[str, ...]) -> HeldOut | None:
        """Labels and numbers that were predicted in folds, as a `run` on the same folds would hold them."""
        grid, folding = self._grid, self._grid.folding
        if folding is None:
            return None
        systems = {name: runs[0] for name, runs in outputs.items()}
        return held_out_in(grid.origins[0].name, systems, folding, grid.sampling.groups, grid.sampling.weights, classes)

    def _of_labels(self, name: str) -> Panel:
        truth, given = self._one_reference(name), self._outputs
        if is_one_hot(listed := unbracketed(truth)):
            truth, given = of_one_hot(listed, self._unbracketed)
        elif listed is truth:
            given = [new if width_of(new) else old for old, new in zip(given, self._unbracketed, strict=True)]
        beliefs = name in probabilistic.METRICS or clinical.reads_beliefs(name)
        reads = find_metric(name, "labels", MetricOptions(("0", "1"), 1)).reads if beliefs else "predictions"
        reader = LabelReader(truth, given, self._scoring.positive, reads=reads)
        outputs, classes = self._each(reader.items, given), tuple(reader.names)
        cost = None
        if self._scoring.cost is not None:
            from fairtrial.files.cost_file import read_costs

            cost = read_costs(self._scoring.cost, classes)
        options = MetricOptions(classes, reader.positive, cost, invented=len(reader.invented))
        metric, notices = find_metric(name, "labels", options), [*reader.notices, *reader.unknown_labels()]
        notes = self._about_logits(list(map(reader.logits.get, given)))
        if reader.assumed_order:
            notes.append(_in_the_order(reader.assumed_order))
        if notes:
            metric = dataclasses.replace(metric, note=" ".join(notes))
        if not reader.positive_is_scored:
            metric, remarks = with_positive_named(metric, options, self._scoring.positive)
            notices += remarks
        if reader.positive is not None:
            self.settings["positive"] = classes[reader.positive]
        self.flags_read |= {"--positive", "--cost"} if name == "cost" else {"--positive"}
        panel = Panel(
            metric,
            outputs=outputs,
            held_out=self._held_out(outputs, classes),
            classes=classes,
            positive=reader.positive,
            notices=tuple(notices),
        )
        return self._orders.on(panel, "labels", list(map(reader.columns.get, given)))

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

    def _of_function(self, name: str, function: Callable[..., Any], natural: Family) -> tuple[Panel, Subject]:
        references = self._grid.references
        from_python = {self._grid.format, *(rows.format for rows, _ in self._grid.roles.references)} == {VALUES}
        text_is_numbers = not (from_python and references) and spell_numbers(references, self._outputs)

        def argument(cells: Cells) -> Any:
            values = as_argument(cells, natural, text_is_numbers=text_is_numbers)
            if self._options.normalize is None or not isinstance(values, list) or natural in ("tags", "rankings"):
                return values
            self._note_normalizing()
            return normalized(values, normalizer(self._normalize))

        streams = [list(map(tuple, self._times().tolist()))] if natural == "risks" else list(map(argument, references))
        truth = list(zip(*streams, strict=True)) if len(streams) > 1 else next(iter(streams), None)
        read = functools.cache(lambda cells: Items(truth, argument(cells)))
        outputs = self._each(read)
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
        places = {read(cells): cells.place for cells in self._outputs}
        panel = panel_of_function(metric, function, outputs, places)
        if (
            is_of_sklearn(function)
            and natural in ("labels", "label sets", "numbers")
            and any(map(width_of, self._outputs))
        ):
            panel = self._orders.on(panel, "arguments", columns_for_sklearn(references[0], truth, self._outputs))
        return panel, subject


def _in_the_order(labels: Sequence[str]) -> str:
    return f"Columns without names were taken in the order {listing(labels)}."


def _with_columns_matched(references: Sequence[Cells], outputs: list[Cells]) -> list[Cells]:
    """Named columns follow those of the reference. Beside single labels they are classes, and come in their order."""
    leading = next((cells for cells in (*references, *outputs) if cells.columns), None)
    if leading is None:
        return outputs
    if references and references[0].holds_objects:
        return [matched_by_name(cells, leading) for cells in outputs]

    true = list(dict.fromkeys(map(label_text, references[0].values))) if references else []

    def by_class(cells: Cells) -> Cells:
        if (named := classes_named(cells.columns or (), true)) is None:
            return cells
        return in_order(cells, np.argsort(encode_classes(named).codes, kind="stable").tolist())

    return [by_class(cells) if cells.columns else cells for cells in outputs]
