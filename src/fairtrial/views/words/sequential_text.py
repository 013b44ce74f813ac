"""What is said of a race, and of scores that are still arriving."""

from collections.abc import Iterator

from fairtrial.core.results.judged import CompareRecord, RaceRecord
from fairtrial.core.wording import counted
from fairtrial.views.words.answer import answer, named
from fairtrial.views.words.number_format import joined


def decision_words(record: CompareRecord) -> Iterator[str]:
    decision, unit = record.sequential, "group" if record.groups else "item"
    if decision is None or not (record.claims or record.primary.pairs):
        return
    if decision.after is not None:
        yield f"You can stop: it was decided after {counted(decision.after, unit)}{_ruled_out(record)}."
        return
    question = "a claim is" if len(record.claims) > 1 else "the claim is"
    if not record.claims:
        question = "the answer is" if len(record.primary.pairs) == 1 else "some pairs are"
    yield f"Not decided, so go on: after {counted(record.groups or record.n, unit)}, {question} still open."


def _ruled_out(record: CompareRecord | RaceRecord) -> str:
    """Once all claims are settled."""
    unmet = [f"'{claim.claim}'" for claim in record.claims if not claim.established]
    return f", and {joined(unmet)} {'are' if unmet[1:] else 'is'} ruled out" if unmet else ""


def order_words(record: CompareRecord) -> Iterator[str]:
    if record.sequential is not None:
        units = "whole groups" if record.groups else "the items"
        alike = " Each group counts the same." if record.groups else ""
        yield f"This holds however often you look, if {units} arrive in random order.{alike}"


def race_answer(record: RaceRecord) -> list[str]:
    metric = record.primary
    leader, *rivals = metric.best
    if (dropped := len(metric.systems) - len(metric.best)) == 0 or len(metric.systems) == 2:
        standing = answer(record)
    elif not rivals:
        standing = [f"{leader} wins the race on {metric.name}: the other {dropped} were dropped."]
    else:
        others = named(rivals, counted(len(rivals), "other"))
        standing = [f"{leader} leads on {metric.name}, with {others} still in the race; {dropped} dropped out."]
    return [*standing, savings(record)]


def savings(record: RaceRecord) -> str:
    data, every = record.data, record.calls + record.calls_saved
    why = {
        "winner": "with one system left",
        "equivalent": f"with all that are left equivalent within {record.margin or 0:g}",
        "claims": f"with {'every claim' if len(record.claims) > 1 else 'the claim'} settled{_ruled_out(record)}",
        "budget": "at its budget",
        "items": "when the items ran out",
    }[data["stopped"]]
    subject = "A race would have taken" if data["replayed"] else "The race took"
    calls = f"{record.calls:,} of {counted(every, 'call')}"
    saving = f", saving {record.calls_saved:,} ({100 * record.calls_saved // every}%)" if record.calls_saved else ""
    return f"{subject} {calls}{saving}. It stopped {why}."


def race_remarks(record: RaceRecord) -> Iterator[str]:
    if any(system.dropped_at for system in record.primary.systems) and len(record.primary.systems) > 2:
        yield (
            "A dropped system's score rests on fewer items, and its difference on those that both had. "
            "Being dropped shows that it is not the best, and is no verdict on a pair."
        )


def race_words(record: RaceRecord) -> str:
    data = record.data
    low, high = data["bounds"]
    source = "finished scores" if data["replayed"] else "scores"
    return f"{record.n:,} of {counted(data['items'], 'item')}, in random order; {source} from {low:g} to {high:g}."
