"""How a result came about: in a few lines for the terminal, and in full for the details and the report."""

from collections.abc import Iterator
from pathlib import PurePath

from fairtrial.core.results.curve import SweepRecord
from fairtrial.core.results.judged import ArenaRecord, CompareRecord, Fitted, RaceRecord, RankRecord, RunRecord
from fairtrial.core.results.record import JudgedRecord, Record, is_of_fixed_tasks
from fairtrial.core.wording import counted
from fairtrial.views.text_layout import WIDTH
from fairtrial.views.words.account import (
    INTERVAL_NAMES,
    battle_words,
    candidates_tried,
    choices,
    datasets_words,
    group_words,
    omnibus_words,
    outputs_words,
    plan_words,
    plans_of,
    race_words,
    remedy_words,
    scope,
    settings_words,
    several_words,
    short_plan_words,
    short_test_words,
    table_remarks,
    table_words,
    test_words,
    threshold_words,
    waived,
)
from fairtrial.views.words.columns_read import columns_line
from fairtrial.views.words.number_format import joined


def in_brief(record: Record) -> list[str]:
    if not isinstance(record, JudgedRecord):
        return []
    plan = ""
    if isinstance(record, CompareRecord):
        data = outputs_words(record)
    elif isinstance(record, ArenaRecord):
        data = battle_words(record)
    elif isinstance(record, RaceRecord):
        data = race_words(record)
    elif isinstance(record, RankRecord):
        data = f"{datasets_words(record)}, from {', '.join(map(_file_name, record.data['source'].split(', ')))}."
        if record.datasets:
            plan = f"{plans_of(record.datasets, short_plan_words)} on each"
    else:
        data, plan = _short_table_words(record), short_plan_words(record.plan, record.data)
    method = "; ".join(filter(None, [plan, short_test_words(record, counting=not plan) or _intervals(record)]))
    done = list(_done_to_learners(record)) if isinstance(record, Fitted) else []
    return [
        *columns_line(record, in_full=False),
        f"Data: {data}",
        *([f"Method: {method}.{remedy_words(record)}"] if method else []),
        *done,
        *waived(record),
        scope(record),
    ]


def _file_name(source: str) -> str:
    return PurePath(source).name or source


def _short_table_words(record: Fitted) -> str:
    data = record.data
    size = f"{_file_name(data['source'])}, {counted(data['rows'], 'row')}{group_words(data, record.groups)}"
    kind = counted(len(data["classes"]), "class") if "classes" in data else data["task"]
    if "positive" in data:
        kind = f'positive "{data["positive"]}"'
    target = f'"{data["target"]}" ({kind})'
    full, short = f"{size}, {counted(len(data['features']), 'feature')}; target {target}.", f"{size}; {target}."
    if "targets" in data:
        full = short = f"{size}, {counted(len(data['features']), 'feature')}; {several_words(data)}."
    room = WIDTH - len("Data: ")
    return " ".join([short if len(short) <= room < len(full) else full, *table_remarks(data)])


def in_full(record: Record) -> list[str]:
    allowed_for = [remedy_words(record).strip(), *waived(record)] if isinstance(record, JudgedRecord) else []
    return [*columns_line(record, in_full=True), *_data_and_method(record), *filter(None, allowed_for)]


def _data_and_method(record: Record) -> list[str]:
    match record:
        case CompareRecord():
            return [f"Data: {outputs_words(record)}", *_method(record), scope(record)]
        case ArenaRecord():
            return [f"Data: {record.data['source']}: {battle_words(record)}", *_method(record), scope(record)]
        case RaceRecord():
            return [f"Data: {race_words(record)}", *_method(record), scope(record)]
        case RankRecord():
            return [*_rank(record), scope(record)]
        case Fitted():
            return [*_run(record), scope(record)]
    return []


def _run(record: Fitted) -> Iterator[str]:
    yield f"Data: {table_words(record.data, record.groups)}"
    yield f"Plan: {'; '.join(filter(None, [plan_words(record.plan, record.data), test_words(record)]))}."
    yield from choices(record.metrics[0])
    yield from _done_to_learners(record)


def _done_to_learners(record: Fitted) -> Iterator[str]:
    for name, learner in record.plan["learners"].items():
        if isinstance(record, SweepRecord) and "settings" in learner:
            yield f"{name} was held at {settings_words(learner['settings'])}."
    if any("search" in learner for learner in record.plan["learners"].values()) and (tried := candidates_tried(record)):
        yield f"Candidates tried in each training part: {tried}."
    yield from filter(None, [threshold_words(record)])
    if encoded := [name for name, learner in record.plan["learners"].items() if learner["input"] == "encoded"]:
        yield f"For {joined(encoded)}, missing values were filled in and other columns than numbers encoded."
    if isinstance(record, RunRecord) and (model := record.model):
        primary = record.metrics[0]
        open_rivals = len(primary.best) > 1 or (primary.systems[0].rank_high or 1) > 1
        tied = " It has the best score, but is not shown to beat all others." if open_rivals else ""
        rows = f"{'the latest' if 'window' in record.plan else 'all'} {counted(model.rows, 'row')}"
        yield (
            f"Saved {model.learner} to {model.path}, tuned and refitted on {rows}.{tied} "
            "The score describes the method, not that one model."
        )


def _intervals(record: JudgedRecord) -> str:
    names = dict.fromkeys(
        INTERVAL_NAMES.get(metric.interval, metric.interval) for metric in record.metrics if metric.interval
    )
    return f"{' and '.join(names)} intervals" if names else ""


def _method(record: JudgedRecord) -> Iterator[str]:
    if method := "; ".join(filter(None, [test_words(record), _intervals(record)])):
        yield f"Method: {method}."


def _rank(record: RankRecord) -> Iterator[str]:
    yield f"Data: {datasets_words(record)}, from {record.data['source']}."
    if record.datasets:
        yield f"Plan: {plans_of(record.datasets)}, on each."
    if is_of_fixed_tasks(record):
        yield from _method(record)
    else:
        yield f"Method: {test_words(record)}."
        yield omnibus_words(record)
