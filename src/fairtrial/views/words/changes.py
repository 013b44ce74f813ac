"""What changed, in words: how many items went each way, where the difference is another, and one item."""

import re
from collections.abc import Iterator

from fairtrial.analysis.followups.changed_items import changes_of, within_variation
from fairtrial.core.results.changes import Changes
from fairtrial.core.results.judged import Judged
from fairtrial.core.results.record import Record, changes_in
from fairtrial.core.wording import counted, listing
from fairtrial.views.words.number_format import decimals, number, p_statement


def ways(changes: Changes) -> tuple[str, str]:
    return ("better", "worse") if changes.directed else ("higher", "lower")


def change_sentences(record: Record) -> list[str]:
    changes = changes_in(record)
    if changes is None or not isinstance(record, Judged):
        return []
    up, down = ways(changes)
    every, verb = changes.better + changes.worse + changes.same, "does" if changes.directed else "scores"
    found = [
        f"Against {changes.b}, {changes.a} {verb} {up} on {counted(changes.better, 'item')}, {down} on "
        f"{changes.worse:,} and the same on {changes.same:,}."
    ]
    if changes.items.systems[changes.a].parts and not changes.by and changes.directed:
        # An item can move a corpus score although both systems get it wrong, or give the same output.
        found[0] = (
            f"By their parts in the difference, {counted(changes.better, 'item')} went better for {changes.a} than "
            f"for {changes.b}, {changes.worse:,} worse and {changes.same:,} the same."
        )
    if changes.within is not None and changes.better + changes.worse:
        lie = "lies" if changes.within == 1 else "lie"
        found[0] += f" Of the changes, {changes.within:,} {lie} within the systems' own variation."
    if len(changes.items.ids) < every:
        found[0] += f" Only the {len(changes.items.ids):,} that changed most were kept."
    return [*found, *_about_slices(changes, record), *filter(None, [changes.note])]


def _about_slices(changes: Changes, record: Judged) -> Iterator[str]:
    count, places = sum(changes.searched.values()), decimals(record.metrics[0])
    among = f"{counted(count, 'slice')} ({listing(changes.searched, 5)})"

    for at, found in enumerate(changes.slices):
        yield (
            f"{'In that rest, it' if at else 'The difference'} is {number(found.diff, places, '+')} where "
            f'{found.field} is "{found.value}" ({counted(found.n, "item")}), and {number(found.rest, places, "+")} on '
            f"the rest ({p_statement(found.p_adjusted, record.alpha)})."
        )
    if changes.slices:
        yield f"That allows for a search among {among}."
    elif count:
        yield f"No slice is shown to differ from the rest, among {among}."
    elif not changes.note:
        yield "No slice was searched, since no field parts the items into large enough ones."


def item_heading(changes: Changes, at: int) -> str:
    """Its change, from which scores, and whether that may be chance."""
    table, a, b = changes.items, changes.a, changes.b
    change, within = changes_of(table, a, b)[at], within_variation(table, a, b)
    first, second = table.systems[a].scores[at], table.systems[b].scores[at]
    if table.systems[a].parts and table.systems[a].parts[at] != first:
        text = f"adds {change:+.2g} to the difference"
    else:
        text = f"score {second:.4g} to {first:.4g}"
    return text + (", within the variation" if within is not None and within[at] else "")


def item_texts(changes: Changes, at: int, most: int) -> list[tuple[str, str]]:
    """Each with its label, on one line of at most so many characters. Long outputs start near where they part."""
    table = changes.items
    texts = [table.inputs, table.references, table.systems[changes.b].outputs, table.systems[changes.a].outputs]
    source, reference, *outputs = (" ".join(own[at].split()) if own else None for own in texts)
    for place, own in enumerate(texts[2:]):
        if own and outputs[place] == reference and own[at] != table.references[at]:
            outputs[place] = f'"{own[at]}"'  # Only its spaces set it apart.
    if all(outputs) and max(len(text or "") for text in outputs) > most:
        first, second = (text or "" for text in outputs)
        alike = next((at for at, (one, other) in enumerate(zip(first, second, strict=False)) if one != other), 0)
        start = first.rfind(" ", 0, max(alike - most // 4, 0)) + 1
        outputs = [f"…{text[start:]}" if start and text else text for text in outputs]
    labelled = zip(("input", "reference", changes.b, changes.a), (source, reference, *outputs), strict=True)
    return [(label, _shortened(text, most)) for label, text in labelled if text is not None]


def _shortened(text: str, most: int) -> str:
    """A question often comes at the end of a long input, so the middle goes."""
    if len(text) <= most:
        return text
    start, end = text[: most * 2 // 3], text[-(most // 3 - 3) :]
    # Text without spaces is cut anywhere.
    start, end = re.sub(r" \S{0,20}$", "", start), re.sub(r"^\S{0,20} ", "", end)
    return f"{start} … {end}"
