"""A methods paragraph that is true to what was run, and BibTeX for the methods that it names."""

import re
from collections.abc import Iterator, Mapping
from importlib import resources
from typing import Any

from fairtrial.core.record import Record
from fairtrial.core.wording import counted, listing
from fairtrial.views.words.account import (
    ADJUSTMENT_NAMES,
    TEST_NAMES,
    outputs_words,
    plan_words,
    setting_words,
    table_words,
)
from fairtrial.views.words.number_format import level
from fairtrial.views.words.outline import sentences
from fairtrial.views.words.verdict_sentences import joined

_INTERVALS = {
    "wilson": "Wilson's for scores and Tango's for differences",
    "delong": "from DeLong's variance",
    "corrected-t": "from the corrected variance",
    "t": "Student's",
    "jackknife": "from the jackknife with Student's t",
    "bootstrap": "expanded percentile intervals of the bootstrap",
}


class Methods:
    def __init__(self, record: Record) -> None:
        library = resources.files("fairtrial.views").joinpath("templates/sources.bib").read_text("utf-8")
        self._sources = {
            key: (cited, entry) for key, cited, entry in re.findall(r"% (\S+): (.*)\n(@(?:.+\n)+)", library)
        }
        self._record, self._cited = record, dict[str, str]()
        versions = listing((f"{name} {version}" for name, version in record.versions.items()), 20)
        body = [*self._data(), *self._inference()] if record.metrics else sentences(record)
        self.text = " ".join([*body, f"The seed was {record.seed}, and the software {versions}."])
        self.bibtex = "\n".join(self._cited.values())

    def _cite(self, *keys: str) -> str:
        known = [key for key in keys if key in self._sources]
        self._cited |= {key: self._sources[key][1] for key in known}
        return f" ({'; '.join(self._sources[key][0] for key in known)})" * bool(known)

    def _data(self) -> Iterator[str]:
        record = self._record
        count, names = len(record.metrics[0].systems), [metric.name for metric in record.metrics]
        translation = [name for name in ("bleu", "chrf") if any(own.startswith(name) for own in names)]
        metrics = joined(names) + self._cite(*translation, *["sacrebleu"] * bool(translation or "ter" in names))
        if record.kind == "compare":
            yield f"We compared {counted(count, 'system')} by {metrics} on {outputs_words(record)}"
            yield from ["Groups were resampled whole."] * bool(record.groups)
        elif record.kind == "rank":
            yield (
                f"We ranked {count} systems by {metrics} on {counted(record.n, 'data set')}, after averaging any "
                f"repeats, and applied Friedman's test with Iman and Davenport's F{self._cite('friedman')}."
            )
            if record.datasets:
                yield from self._plan(record.datasets[0].plan, record.datasets[0].data, "On each we used")
        else:
            yield f"We evaluated {counted(count, 'learner')} by {metrics} on {table_words(record.data, record.groups)}"
            yield from self._plan(record.plan, record.data, "We used")
        if record.kind == "curve":
            sizes = listing((point["size"] for point in record.curves[0]["points"]), 50)
            yield (
                f"Learners were scored after {sizes} steps."
                if record.plan["over"] == "steps"
                else (
                    f"Each was tuned and trained on nested subsets of {sizes} rows, and a power law was fitted to "
                    "its scores."
                )
            )
        if record.kind == "sweep":
            yield "Each setting was also scored on the outer splits, and tested against the best."

    def _plan(self, plan: Mapping[str, Any], data: Mapping[str, Any], opening: str) -> Iterator[str]:
        whole = ", keeping each group on one side" * ("group" in data)
        yield f"{opening} the same splits for all learners: {plan_words(plan, data)}{whole}."
        grids = [
            f"{name}: "
            + ", ".join(
                f"{key} in {{{listing(map(setting_words, values), 50)}}}" for key, values in learner["grid"].items()
            )
            for name, learner in plan["learners"].items()
            if "grid" in learner
        ]
        inner = (
            "on the dev rows"
            if "dev_rows" in data
            else (
                f"by {plan['inner_folds']} inner {'blocks in time' if 'time' in data else 'folds'} of each "
                "training part"
            )
        )
        if grids:
            yield (
                f"Settings were chosen on {plan['tuned_on']} {inner}, then refitted on all of it ({'; '.join(grids)})."
            )
        yield "Any imputing, scaling and encoding was learned from the training rows alone."

    def _inference(self) -> Iterator[str]:
        record, primary = self._record, self._record.metrics[0]
        by_test: dict[str, list[str]] = {}
        for metric in record.metrics:
            by_test.setdefault(metric.test, []).extend([metric.name] * (bool(metric.pairs) or record.kind == "sweep"))
        for test, names in by_test.items():
            if names and test != "none":
                kind, _, strength = test.partition(":")
                scaled = f", its correction multiplied by {strength}" * bool(strength)
                stratified = " and the variance of the class shares added" * (
                    bool(strength) and "classes" in record.data
                )
                draws = next(
                    (
                        f", with {metric.resamples:,} resamples"
                        for metric in record.metrics
                        if metric.test == test == "permutation" and metric.resamples
                    ),
                    "",
                )
                pairing = "independent samples" if record.data.get("unpaired") else "paired differences"
                yield (
                    f"For {joined(names)}, {pairing} were judged by a two-sided "
                    f"{TEST_NAMES[kind]}{self._cite(kind)}{scaled}{stratified}{draws}, at level {record.alpha:g}."
                )
        pairs = sum(pair.p is not None for pair in primary.pairs)
        if (pairs > 1 or record.by) and record.adjust in ADJUSTMENT_NAMES and primary.test != "nemenyi":
            yield (
                f"Within each metric, p-values were adjusted by the {ADJUSTMENT_NAMES[record.adjust]} "
                f"method{self._cite(record.adjust)} for "
                f"{counted(pairs, 'pair')}{', and across the parts' * bool(record.by)}."
            )
        if intervals := list(dict.fromkeys(metric.interval for metric in record.metrics if metric.interval)):
            kinds = [
                _INTERVALS[kind]
                + self._cite(*{"wilson": ["wilson", "tango"], "bootstrap": ["bootstrap"]}.get(kind, []))
                for kind in intervals
            ]
            yield f"The {level(record.alpha)} intervals are {', or '.join(kinds)}, and are not adjusted."
        if record.margin is not None:
            bayes = f", and by the Bayesian signed-rank test{self._cite('bayes')}" if record.kind == "rank" else ""
            yield f"Equivalence within {record.margin:g} was judged by two one-sided tests{bayes}."
