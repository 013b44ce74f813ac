"""Phrases for what was done: the data, the plan, the tuning and the test.

provenance.py makes a result's closing lines from them, and methods_paragraph.py the paragraph for a paper.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

from fairtrial.analysis.significance import StatisticalTest
from fairtrial.analysis.significance_tests import NO_TEST, stored_test
from fairtrial.core.plan import LISTED
from fairtrial.core.results.comparison import Comparison
from fairtrial.core.results.facts import PlanFacts, TableFacts
from fairtrial.core.results.judged import (
    ArenaRecord,
    CompareRecord,
    Fitted,
    Judged,
    RaceRecord,
    RankRecord,
    RunRecord,
    TablePart,
)
from fairtrial.core.results.record import is_of_fixed_tasks, is_unpaired
from fairtrial.core.warning_codes import waiver_of
from fairtrial.core.wording import counted, listing
from fairtrial.files.outputs.from_python import VALUES
from fairtrial.files.outputs.registry import TABLE, item_noun
from fairtrial.views.words.number_format import joined, p_statement

INTERVAL_NAMES = {
    "wilson": "Wilson and Tango",
    "delong": "DeLong",
    "corrected-t": "corrected t",
    "instability": "t",
    "iqm": "t",
    "totals": "Wilson or t",
}
ADJUSTMENT_NAMES = {
    "holm": "Holm",
    "bonferroni": "Bonferroni",
    "bh": "Benjamini-Hochberg",
    "by": "Benjamini-Yekutieli",
    "romano-wolf": "Romano-Wolf",
}


def scope(record: Judged) -> str:
    """What the verdicts speak of."""
    if not record.fixed_parts:
        return _subject(record)
    columns = listing((f'"{name}"' for name in record.fixed_parts), 4)
    return f"{_subject(record)} It holds for these values of {columns}, and says nothing of others."


def _subject(record: Judged) -> str:
    if is_of_fixed_tasks(record):
        # That it speaks of these tasks is part of the answer.
        return "The test cannot allow for a rare failure that none of these runs shows."
    if isinstance(record, RankRecord):
        if "group" not in record.data:
            return "This speaks of the methods in general, taking the data sets to be unrelated."
        return "This speaks of the methods in general, on data sets like these."
    if record.about == "method":
        return "This speaks of the methods, trained and tested on data like this."
    if isinstance(record, CompareRecord) and "rows_are_runs" in record.data:
        normal = " It takes a system's runs to vary normally, so it cannot allow for a rare run that fails."
        text = "This speaks of the variation between runs on this one test set, not of other items."
        return text + normal if record.primary.test == "t" else text
    if isinstance(record, CompareRecord) and "runs" in record.data:
        return "This speaks of these systems on items like these, allowing for their variation between runs."
    if (
        isinstance(record, CompareRecord)
        and record.n == record.data.get("totals")
        and record.data["format"] == TABLE.name
    ):
        return "This takes each standard error to rest on many items. If it rests on a few runs, add --n."
    if isinstance(record, CompareRecord) and "benchmarks" in record.data:
        return "This speaks of these models on such items of these benchmarks, not of others."
    if isinstance(record, ArenaRecord):
        # A pair that seldom met is judged through the others, and may go the other way head to head.
        subject = "strength against all these opponents" if len(record.primary.systems) > 2 else "these systems"
        if "anchored" in record.data:
            subject = "strength against the opponents that a pair shared"
        return f"This speaks of {subject}, with such prompts and such voters."
    if isinstance(record, RunRecord):
        return "With one split, this speaks of these fitted models on test rows like these, not of the methods."
    return "This speaks of these models on such items, not of the methods that made them."


def group_words(data: TableFacts, groups: int | None) -> str:
    """The words on groups that follow the number of rows. The count includes the groups of a test file."""
    if not groups:
        return ""
    tested = f" and {counted(data['test_rows'], 'test row')}" if "test_rows" in data else ""
    return f'{tested} in {counted(groups, "group")} by "{data["group"]}"'


def several_words(data: TableFacts) -> str:
    names = listing((f'"{name}"' for name in data["targets"]), 3)
    return f"{counted(len(data['targets']), 'label' if data['task'] == 'multi-label' else 'number')}: {names}"


def table_words(data: TableFacts, groups: int | None) -> str:
    task: str = "structured prediction" if data["task"] == "structured" else data["task"]
    if "classes" in data:
        positive = f', positive "{data["positive"]}"' if "positive" in data else ""
        task += f" ({counted(len(data['classes']), 'class')}{positive})"
    grouped = group_words(data, groups)
    target = several_words(data) if "targets" in data else f'{task} of "{data["target"]}"'
    size = f"{counted(data['rows'], 'row')}{grouped}, {counted(len(data['features']), 'feature')}"
    text = f"{data['source']}: {size}; {target}."
    return " ".join([text, *table_remarks(data)])


def table_remarks(data: TableFacts) -> Iterator[str]:
    if data["header"] is False:
        yield "It has no header, so columns are named by position."
    if constant := [f'"{entry["column"]}"' for entry in data["dropped"] if entry["reason"] == "constant"]:
        yield f"Left out as constant: {listing(constant, 5)}."
    if "weight" in data:
        yield f'Scores are weighted by "{data["weight"]}".'
    if "fit_weight" in data:
        yield f'Fits are weighted by "{data["fit_weight"]}".'


def outputs_words(record: CompareRecord) -> str:
    data = record.data
    share = data.get("test_share", 1 / data.get("folds", 1))
    if "in_time" in data and "splits" not in data:
        return f"{record.n} scores for each system, from test blocks in time."
    if "folds" in data and "splits" not in data:
        return f"{record.n} scores for each system, from splits that test on {share:.0%} of the rows."
    if "totals" in data:
        return _totals_words(record)
    if record.n == 1:
        return "one score for each system."
    items = counted(record.n, "run" if "rows_are_runs" in data else item_noun(data["format"]))
    if record.sequential:
        items += " that all systems have so far"
    if "samples" in data:
        items += f" with up to {data['samples']:,} samples each"
    if record.groups:
        items += f" in {counted(record.groups, 'group')}"
    if "crossed" in data:
        items += f", crossed with {data['crossed']:,} others"
    if "time" in data:
        items += f' in order of "{data["time"]}"'
    if "bare_scores" in data:
        items += " with no ids (if they are folds, pass --folds K)"
    if is_unpaired(record):
        items += " in independent samples"
    if data["format"] != VALUES.name:
        items += f", read as {data['format']}"
    parts = [items]
    if record.judge:
        parts.append(labelled_words(record))
    if "raters" in data:
        parts.append(f"{counted(data['raters'], 'rater')}, averaged within each item")
    if "splits" in data and "in_time" in data:
        parts.append(f"{data['splits']:,} test blocks in time")
    elif "splits" in data:
        parts.append(f"{data['splits']:,} splits that each test on {share:.0%} of them")
    if "benchmarks" in data:
        parts.append(_suite_words(record))
    elif "tasks" in data:
        parts.append(f"{data['tasks']} tasks, averaged by {data.get('average', 'item')}")
    if data["references"] > 1:
        parts.append(counted(data["references"], "reference"))
    for key, setting in (("tokenize", data.get("tokenize")), ("normalize", data.get("normalize"))):
        if setting not in (None, "none"):
            parts.append(f"{key} {setting}")
    if "positive" in data:
        parts.append(f'positive class "{data["positive"]}"')
    parts += [f"{count} runs of {name}" for name, count in data.get("runs", {}).items()]
    if "weighted" in data:
        parts.append("weighted")
    missing, zero = data.get("missing_items"), data.get("missing") == "zero"
    if missing and missing["items"]:
        parts.append(
            f"{missing['items']:,} {'with a missing result counted as 0' if zero else 'more left out as missing'}"
        )
    if missing and "samples" in missing:
        parts.append(
            f"{counted(sum(missing['samples'].values()), 'unscored sample')} {'counted as 0' if zero else 'left out'}"
        )
    return "; ".join(parts) + "."


def _suite_words(record: CompareRecord) -> str:
    count, tasks = len(record.data["benchmarks"]), 0 if "totals" in record.data else record.data.get("tasks", 0)
    return counted(count, "benchmark") + (f" of {tasks:,} tasks" if tasks > count else "")


def _totals_words(record: CompareRecord) -> str:
    count = record.data["totals"]
    items = f", on {counted(record.n, 'item')}" if record.n != count else ""
    suite = f"; {_suite_words(record)}" if "benchmarks" in record.data else ""
    return f"{counted(count, 'total')} for each system{items}{suite}."


def datasets_words(record: RankRecord) -> str:
    if "runs" in record.data:
        counts = [count for ends in record.data["runs"].values() for count in ends]
        fewest = f"{min(counts):,} to " if min(counts) < max(counts) else ""
        return f"{counted(record.n, 'task')} with {fewest}{counted(max(counts), 'run')} of each system"
    if "group" in record.data:
        return f'{counted(record.n, "group")} of data sets by "{record.data["group"]}"'
    return counted(record.n, "data set")


def chance_meaning(metric: Comparison, subject: str, rival: str) -> str:
    """Of the probability of improvement."""
    does = "scores higher" if metric.higher_is_better is None or metric.nameless else "does better"
    return f"The chance is that a run of {subject} {does} than one of {rival}, on a random task."


def omnibus_words(record: RankRecord) -> str:
    omnibus = record.metrics[0].omnibus
    assert omnibus is not None
    f = "infinite" if omnibus.f is None or math.isinf(omnibus.f) else f"{omnibus.f:.2f}"
    return (
        f"Friedman chi2 = {omnibus.chi2:.2f}, Iman-Davenport F = {f}, {p_statement(omnibus.p, record.alpha)}; "
        f"Nemenyi's critical difference is {omnibus.critical_difference:.2f} ranks."
    )


def runs_in_time(plan: PlanFacts, data: TableFacts) -> bool:
    return "time" in data or "in_time" in plan


def plan_words(plan: PlanFacts, data: TableFacts) -> str:
    limits = [
        f"a {key} of {span:g}" for key, span in (("gap", plan.get("gap")), ("window", plan.get("window"))) if span
    ]
    words = _given_plan_words(plan, data) if "given" in plan else _own_plan_words(plan, data)
    return f"{words}, with {' and '.join(limits)}" if limits else words


def plans_of(parts: Sequence[TablePart], words: Callable[[PlanFacts, TableFacts], str] = plan_words) -> str:
    """The tables of a ranking may differ in their plans, as the default does with their size."""
    return " or ".join(dict.fromkeys(words(part.plan, part.data) for part in parts))


def _given_plan_words(plan: PlanFacts, data: TableFacts) -> str:
    kind, splits, (source, _, name) = plan["kind"], plan["splits"], plan["name"].partition(":")
    if "held_out" in plan and not runs_in_time(plan, data):
        return f'each of {splits:,} "{data["group"]}" groups left out in turn'
    origins = {"column": f' from "{name}"', "file": f" from {name}", "groups": "", LISTED: " as given"}
    origin = origins.get(source, f" from {source}")
    if runs_in_time(plan, data):
        return f"{counted(splits, 'test block')}{origin}, trained on the past only"
    if kind == "loo":
        return f"leave-one-out{origin}, scores pooled"
    if kind == "folds":
        repeats = f"{plan['repeats']} repeats of " if plan["repeats"] > 1 else ""
        return f"{repeats}{plan['folds']} folds{origin}"
    return f"{counted(splits, 'split')}{origin}, testing on {plan['test_share']:.0%}"


def _own_plan_words(plan: PlanFacts, data: TableFacts) -> str:
    kind, splits = plan["kind"], plan["splits"]
    if kind == "fixed":
        dev = f", tuned on {counted(data['dev_rows'], 'dev row')} and refitted with them" if "dev_rows" in data else ""
        return f"scored once on {counted(data['test_rows'], 'test row')}{dev}"
    if "time" in data and splits == 1:
        return (
            f'the last {plan["test_share"]:.0%} in order of "{data["time"]}", tested in blocks and trained on '
            "the past only"
        )
    if "time" in data:
        return f'{counted(splits, "test block")} in order of "{data["time"]}", trained on the past only'
    if kind == "halves":
        return (
            f"{plan['folds']}-fold cross-validation within each of {plan['repeats']} pairs of disjoint halves, so "
            "the scores are for half of the rows"
        )
    if kind == "loo":
        return f"leave-one-{'group-' if 'group' in data else ''}out, scores pooled"
    stratified = "stratified " if data["task"] in ("classification", "multi-label") else ""
    if kind == "folds":
        repeats = f"{plan['repeats']} repeats of " if plan["repeats"] > 1 else ""
        return f"{repeats}{stratified}{plan['folds']}-fold cross-validation"
    return f"{splits} {stratified}random {'split' if splits == 1 else 'splits'}, testing on {plan['test_share']:.0%}"


def short_plan_words(plan: PlanFacts, data: TableFacts) -> str:
    if plan["kind"] != "folds" or "time" in data or "given" in plan:
        return plan_words(plan, data)
    repeats = f"{plan['repeats']}x" if plan["repeats"] > 1 else ""
    return f"{repeats}{plan['folds']}-fold cross-validation"


def _test_name(test: StatisticalTest) -> str:
    return f"{test.words} (correction x{test.strength})" if test.strength else test.words


def _test_names(record: Judged) -> str:
    names = [_test_name(stored_test(metric.test)) for metric in record.metrics if metric.pairs]
    if isinstance(record, CompareRecord) and "benchmarks" in record.data:
        names += [stored_test(part.metrics[0].test).words for part in record.by if part.metrics[0].pairs]
        names = [name for name in names if name != NO_TEST.words]
    if names and isinstance(record, CompareRecord) and "time" in record.data:
        names.insert(0, "cosine test in time")
    if names and isinstance(record, CompareRecord) and "crossed" in record.data:
        names.insert(0, "t-test for two groupings")
    return " and ".join(dict.fromkeys(names))


def further_metrics(record: Judged) -> int:
    """How many metrics after the first were adjusted for each other."""
    return sum(any(pair.p is not None for pair in one.pairs) for one in record.metrics[1:] if record.adjust != "none")


def _adjustment(record: Judged, *, counting: bool = True) -> str:
    """The words on the adjustment that follow the test's name, or "" if there was nothing to adjust."""
    pairs = sum(pair.p is not None for pair in record.primary.pairs)
    if pairs < 2 or stored_test(record.primary.test).adjusted:
        return ""
    if record.adjust not in ADJUSTMENT_NAMES:
        return f"; p-values not adjusted for {pairs} pairs"
    name = ADJUSTMENT_NAMES[record.adjust]
    return f"; p-values {name}-adjusted for {pairs} pairs" if counting else f"; {name}"


def test_words(record: Judged) -> str:
    text, primary = _test_names(record), record.primary
    if text and primary.resamples and stored_test(primary.test).resamples:
        text += f" with {primary.resamples:,} resamples"
    return text + _adjustment(record)


def short_test_words(record: Judged, *, counting: bool) -> str:
    """Name the tests and the adjustment. `counting` says that the line has room for the number of pairs."""
    return _test_names(record) + _adjustment(record, counting=counting)


def choices(metric: Comparison) -> Iterator[str]:
    for system in metric.systems:
        counts = Counter(map(settings_words, system.chosen))
        if len(system.chosen) == 1:
            yield f"{system.name} chose {next(iter(counts))}."
        elif counts:
            yield (
                f"{system.name} chose "
                f"{listing((f'{settings} ({count}x)' for settings, count in counts.most_common()), 4)}."
            )


def settings_words(settings: Mapping[str, object]) -> str:
    return " ".join(f"{key}={setting_words(value)}" for key, value in settings.items())


def setting_words(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def remedies(record: Judged) -> list[str]:
    """A sentence for each thing that the data showed and that the analysis allowed for."""
    return [notice.message for notice in record.warnings if notice.kind == "remedy"]


def remedy_words(record: Judged) -> str:
    """What follows the method, with the way back to the plain analysis."""
    codes = dict.fromkeys(notice.code for notice in record.warnings if notice.kind == "remedy")
    flags = " ".join(f"--accept {code}" for code in codes)
    return f" {' '.join(remedies(record))} To do without that, pass {flags}." if codes else ""


def waived(record: Judged) -> list[str]:
    """A sentence for each doubt that `--accept` waived."""
    return [f"Accepted ({code}): {waiver_of(code)}." for code in record.accepted]


def battle_words(record: ArenaRecord) -> str:
    data = record.data
    grouped = f' in {counted(record.groups, "group")} by "{data["group"]}"' if record.groups else ""
    grouped += "".join(f' and {count:,} by "{name}"' for name, count in data.get("crossed", {}).items())
    ties = f"; {counted(data['ties'], 'tie')}, as half a win each" if data["ties"] else ""
    ignored = f"; without {joined(data['ignored'])}" if "ignored" in data else ""
    return f"{counted(record.n, 'battle')}{grouped}{ties}{ignored}."


def labelled_words(record: CompareRecord) -> str:
    counts = sorted({system.labelled or 0 for system in record.primary.systems})
    span = f"{counts[0]:,} to {counts[-1]:,}" if counts[1:] else f"{counts[0]:,}"
    return f"{span} labelled by people in each" if is_unpaired(record) else f"{span} labelled by people"


def race_words(record: RaceRecord) -> str:
    data = record.data
    low, high = data["bounds"]
    source = "finished scores" if data["replayed"] else "scores"
    order = "in random order"
    if record.groups:
        order = f"in {counted(record.groups, 'equally weighted group')}, {order}"
    return f"{record.n:,} of {counted(data['items'], 'item')}, {order}; {source} from {low:g} to {high:g}."


def candidates_tried(record: Fitted) -> str:
    """Say how many candidate settings each learner tried. Learners that tried as many are named together."""
    sharing: dict[int, list[str]] = {}
    for name, facts in record.plan["learners"].items():
        if "candidates" in facts and "ablated" not in facts:
            sharing.setdefault(facts["candidates"], []).append(name)
    return "; ".join(f"{count:,} for {joined(names)}" for count, names in sharing.items())


def threshold_words(record: Fitted) -> str:
    threshold, positive = record.plan.get("threshold"), record.data.get("positive")
    if threshold is None:
        return ""
    if threshold == "cost":
        return "Each row got the class of least expected cost."
    if threshold == "tuned":
        return f'The threshold for "{positive}" was tuned on {record.plan["threshold_on"]} inside each training part.'
    return f'Rows were called "{positive}" from a probability of {threshold:g}.'
