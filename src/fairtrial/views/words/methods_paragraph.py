"""A methods paragraph that is true to what was run, and BibTeX for the methods that it names."""

import re
from collections.abc import Iterator, Mapping
from importlib import resources

from fairtrial.analysis.significance import StatisticalTest, Variance
from fairtrial.analysis.significance_tests import NO_TEST, stored_test
from fairtrial.core.results.curve import CurveRecord, SweepRecord
from fairtrial.core.results.facts import LearnerFacts, PlanFacts, TableFacts
from fairtrial.core.results.judged import ArenaRecord, CompareRecord, Fitted, RaceRecord, RankRecord, RunRecord
from fairtrial.core.results.record import JudgedRecord, Record, is_of_fixed_tasks, is_unpaired, parts_in
from fairtrial.core.wording import counted, listing
from fairtrial.metrics.registry import citations_for
from fairtrial.views.words.account import (
    ADJUSTMENT_NAMES,
    battle_words,
    candidates_tried,
    datasets_words,
    further_metrics,
    outputs_words,
    plan_words,
    plans_of,
    race_words,
    remedies,
    runs_in_time,
    setting_words,
    table_words,
    threshold_words,
    waived,
)
from fairtrial.views.words.answer import picked_words
from fairtrial.views.words.number_format import joined, level
from fairtrial.views.words.outline import sentences
from fairtrial.views.words.special_designs import ablations, arena_remarks, savings, scope_of_parts
from fairtrial.views.words.suites import left_out_words, on_benchmarks

_INTERVALS = {
    "wilson": "Wilson's for scores and Tango's for differences",
    "wilson-unpaired": "Wilson's for scores and Welch's for differences",
    "delong": "from DeLong's variance",
    "corrected-t": "from the corrected variance",
    "instability": "from that variance, with Student's t",
    "t": "Student's",
    "iqm": "Student's, from the variance of the winsorised scores within each task",
    "totals": "from the totals' standard errors, or Wilson's and Newcombe's for single shares",
    "jackknife": "from the jackknife with Student's t",
    "win-rate": "those of the win rate, as log odds",
    "betting": "confidence sequences from the same bets, which hold at all numbers of items at once",
    "bootstrap": "expanded percentile intervals of the bootstrap",
}
_SEARCHES = {"random": ", drawn at random", "optuna": ", searched by Optuna's TPE sampler"}
_INTERVAL_SOURCES = {"wilson": ("wilson", "tango"), "wilson-unpaired": ("wilson",), "bootstrap": ("bootstrap",)}


class Methods:
    def __init__(self, record: Record) -> None:
        library = resources.files("fairtrial.views").joinpath("templates/sources.bib").read_text("utf-8")
        self._sources = {
            key: (cited, entry) for key, cited, entry in re.findall(r"% (\S+): (.*)\n(@(?:.+\n)+)", library)
        }
        self._cited: dict[str, str] = {}
        versions = listing((f"{name} {version}" for name, version in record.versions.items()), 20)
        body = (
            [*self._data(record), *self._inference(record)] if isinstance(record, JudgedRecord) else sentences(record)
        )
        self.text = " ".join([*body, f"The seed was {record.seed}, and the software {versions}."])
        self.bibtex = "\n".join(self._cited.values())

    def _cite(self, *keys: str | None) -> str:
        known = [key for key in keys if key is not None and key in self._sources]
        self._cited |= {key: self._sources[key][1] for key in known}
        return f" ({'; '.join(self._sources[key][0] for key in known)})" if known else ""

    def _data(self, record: JudgedRecord) -> Iterator[str]:
        count, names = len(record.metrics[0].systems), [metric.title for metric in record.metrics]
        metrics = joined(names) + self._cite(*citations_for(names))
        if isinstance(record, CompareRecord):
            metrics = f"their {metrics}" if "benchmarks" in record.data else metrics
            yield f"We compared {counted(count, 'system')} by {metrics} on {outputs_words(record)}"
            yield from self._of_outputs(record)
        elif isinstance(record, ArenaRecord):
            yield f"We compared {count} systems in {battle_words(record)}"
            if record.primary.systems[0].elo is not None:
                yield (
                    f"Strengths are the centred log strengths of the Bradley-Terry model{self._cite('bradley-terry')}, "
                    f"by maximum likelihood, and {'groups' if record.groups else 'battles'} counted as independent."
                )
            yield from arena_remarks(record)
        elif isinstance(record, RaceRecord):
            yield f"We raced {counted(count, 'system')} by {metrics} on {race_words(record)}"
            yield (
                f"A system was dropped once a rival's e-value against it passed {count / record.alpha:g}, so the "
                f"chance of dropping the best was at most {record.alpha:g}. {savings(record)}"
            )
        elif isinstance(record, RankRecord) and is_of_fixed_tasks(record):
            yield (
                f"We compared {count} systems on {datasets_words(record)}, by the interquartile mean (IQM) of "
                f"{joined([metric.name for metric in record.metrics])} over runs and tasks and by the probability of "
                f"improvement{self._cite('iqm')}. Each task counted the same. The tasks were taken as fixed, so the "
                "verdicts hold for these tasks alone."
            )
        elif isinstance(record, RankRecord):
            yield (
                f"We ranked {count} systems by {metrics} on {counted(record.n, 'data set')}, after averaging any "
                f"repeats, and applied Friedman's test with Iman and Davenport's F{self._cite('friedman')}."
            )
            if record.datasets:
                first = record.datasets[0]
                yield from self._plan(first.plan, first.data, "On each we used", plans_of(record.datasets))
        else:
            yield f"We evaluated {counted(count, 'learner')} by {metrics} on {table_words(record.data, record.groups)}"
            yield from self._plan(record.plan, record.data, "We used", plan_words(record.plan, record.data))
            yield from _own_design(record)
        if isinstance(record, CurveRecord):
            sizes = listing((point.size for point in record.curves[0].points), 50)
            if record.plan["over"] == "steps":
                yield f"Learners were scored after {sizes} steps."
            else:
                yield (
                    f"Each was tuned and trained on nested subsets of {sizes} rows, and a power law was fitted to "
                    "its scores."
                )
        if isinstance(record, SweepRecord):
            yield (
                "Each setting was also scored on the outer splits, and tested against the best, at a level that "
                "allows for picking the best with hindsight."
            )

    def _of_outputs(self, record: CompareRecord) -> Iterator[str]:
        if "benchmarks" in record.data:
            tests = {stored_test(one.test): None for one in on_benchmarks(record).values() if one.test != NO_TEST.label}
            yield "Each benchmark was scored by its main metric, and counted the same in the average."
            yield from left_out_words(record)
            if tests and record.primary.pairs:
                each = joined([test.words + self._cite(test.citation) for test in tests], "or")
                yield f"Within a benchmark, pairs were judged by a two-sided {each}."
        if record.sequential:
            units = "groups" if record.groups else "items"
            yield f"The results could be looked at as they arrived, taking the {units} to come in random order."
        if "rows_are_runs" in record.data:
            yield "Each run counted as one observation, so the verdicts hold for this one test set."
        elif record.groups:
            yield "Each group counted the same." if record.sequential else "Groups were resampled whole."
        if "crossed" in record.data:
            yield f"The variances of the two groupings were combined{self._cite('two-way')}."
        if "time" in record.data:
            yield f"Each verdict also had to pass the equal-weighted cosine test in time{self._cite('cosine')}."
        if record.judge:
            yield (
                "People's mean score was estimated from their labels and a judge's scores on all items, by "
                f"prediction-powered inference with a tuned weight{self._cite('ppi')}, taking the labelled items to "
                "be a random sample."
            )
        if record.agreement:
            yield (
                f"Krippendorff's alpha{self._cite('krippendorff')} for the raters was {record.agreement.alpha:.2f}, "
                "on an interval scale."
            )

    def _plan(self, plan: PlanFacts, data: TableFacts, opening: str, splits: str) -> Iterator[str]:
        whole = ", keeping each group on one side" if "group" in data else ""
        yield f"{opening} the same splits for all learners: {splits}{whole}."
        kind = "blocks in time" if runs_in_time(plan, data) else "folds"
        inner = f"by {plan['inner_folds']} inner {kind} of each training part"
        if "dev_rows" in data:
            inner = "on the dev rows"
        learners = plan["learners"]
        bagged = {name: facts for name, facts in learners.items() if facts.get("shortcut") == "out-of-bag"}
        if grids := _grids({name: facts for name, facts in learners.items() if name not in bagged}):
            yield f"Settings were chosen on {plan['tuned_on']} {inner}, then refitted on all of it ({grids})."
        if stopped := [name for name, facts in learners.items() if facts.get("shortcut") == "early-stopping"]:
            yield f"While tuning {joined(stopped)}, a fit could stop once its held-out loss no longer fell."
        if apart := [name for name, facts in learners.items() if "per_target" in facts]:
            yield f"For {joined(apart)}, each target had a model of its own."
        if stopping := [name for name, facts in learners.items() if "stops_early" in facts]:
            yield (
                f"For {joined(stopping)}, the number of rounds was found by stopping early on the inner splits, and "
                "its mean was used on the whole training part."
            )
        for name, facts in learners.items():
            if "search" in facts and facts["search"] not in _SEARCHES:
                yield f"{name} chose its settings by its own {facts['search']}, within each training part."
        if bagged:
            yield f"Forests were tuned on {plan['tuned_on']} by their out-of-bag rows ({_grids(bagged)})."
        yield "Any imputing, scaling and encoding was learned from the training rows alone."

    def _inference(self, record: JudgedRecord) -> Iterator[str]:
        for label in dict.fromkeys(metric.test for metric in record.metrics):
            yield from self._test(stored_test(label), record)
        primary = record.metrics[0]
        pairs = sum(pair.p is not None for pair in primary.pairs)
        in_parts = bool(record.by if isinstance(record, RankRecord) else parts_in(record))
        if (pairs > 1 or in_parts) and record.adjust in ADJUSTMENT_NAMES and not stored_test(primary.test).adjusted:
            yield (
                f"Within each metric, p-values were adjusted by the {ADJUSTMENT_NAMES[record.adjust]} "
                f"method{self._cite(record.adjust)} for {counted(pairs, 'pair')}"
                f"{', and across the parts' if in_parts else ''}."
            )
        if (further := further_metrics(record)) > 1:
            yield f"The {further} further metrics were also adjusted for each other."
        if any(picked_words(record)):
            yield f"The leader's expected score allows for its being picked on these data{self._cite('picking')}."
        if intervals := list(dict.fromkeys(metric.interval for metric in record.metrics if metric.interval)):
            if is_unpaired(record):
                intervals = ["wilson-unpaired" if kind == "wilson" else kind for kind in intervals]
            kinds = [_INTERVALS[kind] + self._cite(*_INTERVAL_SOURCES.get(kind, ())) for kind in intervals]
            yield f"The {level(record.alpha)} intervals are {', or '.join(kinds)}, and are not adjusted."
        if record.margin is not None:
            bayes = ""
            if primary.omnibus:
                bayes = f", and by the Bayesian signed-rank test{self._cite('bayes')}"
            yield f"Equivalence within {record.margin:g} was judged by two one-sided tests{bayes}."
        yield from remedies(record)
        if doubts := list(dict.fromkeys(notice.code for notice in record.warnings if notice.kind == "withhold")):
            yield f"Verdicts were withheld where the data left a doubt ({listing(doubts)})."
        yield from waived(record)
        if any(claim.note for claim in record.claims):
            yield "A claim of being no worse was tested on one side, and one against a fixed value on both."

    def _test(self, test: StatisticalTest, record: JudgedRecord) -> Iterator[str]:
        metrics = [metric for metric in record.metrics if metric.test == test.label]
        names = [metric.title for metric in metrics if metric.pairs or isinstance(record, SweepRecord)]
        if not names or test is NO_TEST:
            return
        how = test.words + self._cite(test.citation)
        if test.strength:
            how += f", its correction multiplied by {test.strength}"
            if isinstance(record, Fitted) and record.data["task"] in ("classification", "multi-label"):
                how += " and the variance of the class shares added"
        if test.variance is Variance.INSTABILITY:
            how += ", its variance taken from the rows' held-out results and from their changes between repeats"
        if test.resamples and (drawn := [metric.resamples for metric in metrics if metric.resamples]):
            how += f", with {drawn[0]:,} resamples"
        pairing = "independent samples" if is_unpaired(record) or "totals" in record.data else "paired differences"
        if isinstance(record, ArenaRecord) or is_of_fixed_tasks(record):
            pairing = "differences"
        yield f"For {joined(names)}, {pairing} were judged by a two-sided {how}, at level {record.alpha:g}."
        if not isinstance(record, RankRecord) and test.variance is None:
            yield "A verdict also needed the interval of the difference to exclude 0."


def _own_design(record: Fitted) -> Iterator[str]:
    if tried := candidates_tried(record):
        yield f"The number of candidates tried in each training part was {tried}."
    yield from filter(None, [threshold_words(record)])
    if ablations(record):
        yield f"To see what a column adds, {record.baseline} was tuned and trained anew without it."
    if isinstance(record, RunRecord) and record.by:
        yield f'The same held-out predictions were also judged within each level of "{record.data["by"]}".'
        yield from filter(None, [scope_of_parts(record)])


def _grids(learners: Mapping[str, LearnerFacts]) -> str:
    """Describe the settings that each learner was tuned over. A grid that several learners share is named once."""
    sharing: dict[str, list[str]] = {}
    for name, learner in learners.items():
        axes = [
            f"{key} in {{{listing(map(setting_words, values), 50)}}}" for key, values in learner.get("grid", {}).items()
        ]
        axes += (f"{key} from {words}" for key, words in learner.get("ranges", {}).items())
        if axes:
            sharing.setdefault(", ".join(axes) + _SEARCHES.get(learner.get("search", ""), ""), []).append(name)
    return "; ".join(f"{joined(names)}: {grid}" for grid, names in sharing.items())
