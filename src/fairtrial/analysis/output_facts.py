"""What finished systems were compared on, as their result records it."""

from typing import cast

import numpy as np

from fairtrial.analysis.assemble import Compared
from fairtrial.analysis.missing_items import missing_in
from fairtrial.core.hashing import digest
from fairtrial.core.options import CompareOptions
from fairtrial.core.results.facts import OutputFacts, OutputSettings
from fairtrial.core.results.judged import About
from fairtrial.inputs.evaluation.arrange import Arrangement
from fairtrial.inputs.evaluation.human_labels import labels_of
from fairtrial.inputs.evaluation.line_up import Evaluation
from fairtrial.inputs.evaluation.scorable import Scorable


def described(
    arranged: Arrangement, samples: list[Evaluation], metrics: list[Scorable], options: CompareOptions
) -> tuple[Compared, OutputFacts]:
    first, settings = samples[0], _settings(metrics, options)
    folding, n = first.folding, sum(sample.items or len(sample) for sample in samples)
    if folding is not None:
        settings["folds"] = folding.folds
    if arranged.options.unpaired:
        settings["unpaired"] = True
    if (missing := missing_in(samples)) and options.outputs.missing:
        settings["missing"] = options.outputs.missing
    data = cast(OutputFacts, {"format": first.format.name, "references": len(first.references), **settings})
    if runs := {name: len(runs) for sample in samples for name, runs in sample.systems.items() if len(runs) > 1}:
        data["runs"] = runs
    if first.tasks is not None and first.tasks.any():
        data["tasks"] = int(first.tasks.max()) + 1
    if options.outputs.roles.weight is not None:
        data["weighted"] = True
    if folding is not None and first.references:
        data["splits"] = folding.count
    elif folding is not None:
        n = folding.count
    if folding is not None and folding.in_time:
        data["in_time"] = True
    if arranged.ratings:
        data["raters"] = len({rater for own in arranged.ratings for rater in own.raters})
    elif arranged.most_samples > 1:
        data["samples"] = arranged.most_samples
    if missing:
        data["missing_items"] = missing
    if arranged.rows_are_runs:
        data["rows_are_runs"] = True

    grouped = [sample.groups for sample in samples if sample.groups is not None and sample.groups_given]
    groups = sum(len(np.unique(codes)) for codes in grouped) or None
    labels = [] if options.outputs.roles.human is None else list(map(labels_of, first.runs))
    fixed_by = {
        "data": digest(*(sample.digest() for sample in samples), *labels),
        "refs": len(first.references) or None,
        "groups": groups,
        "lower": ",".join(options.scoring.directions.lower) or None,
        "higher": ",".join(options.scoring.directions.higher) or None,
        **settings,
    }
    about: About = "method" if "folds" in settings else "models"
    return Compared("compare", about, n, groups, fixed_by), data


def _settings(metrics: list[Scorable], options: CompareOptions) -> OutputSettings:
    settings = OutputSettings()
    for metric in metrics:
        settings.update(metric.facts)
    if options.outputs.average:
        settings["average"] = options.outputs.average
    if options.folds:
        settings["folds"] = options.folds
    if options.scoring.directions.lower_is_better:
        settings["lower_is_better"] = True
    return settings
