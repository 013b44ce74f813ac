"""The answer to a comparison of quality against cost."""

from fairtrial.analysis.lookup import pairs_against
from fairtrial.core.results.comparison import Comparison
from fairtrial.core.results.judged import CompareRecord, Frontier
from fairtrial.views.words.number_format import decimals, level, number


def quality_and_cost(record: CompareRecord, frontier: Frontier) -> tuple[Comparison, Comparison]:
    by_name = {metric.name: metric for metric in record.metrics}
    return by_name[frontier.quality], by_name[frontier.cost]


def cheapest_words(record: CompareRecord) -> list[str]:
    frontier = record.frontier
    if frontier is None:
        return []
    quality, cost = quality_and_cost(record, frontier)
    name, against, costs = frontier.cheapest, frontier.against, {one.name: one.score for one in cost.systems}
    rival = against if record.baseline else "any other"
    if frontier.margin is None:
        standard = f"not shown to be worse{f' than {against}' if record.baseline else ''} on {quality.name}"
    else:
        standard = f"shown to be no worse than {rival} on {quality.name}, within {frontier.margin:g}"
    spent, theirs = (number(costs[system], decimals(cost)) for system in (name, against))
    if name == against and name == frontier.efficient[0]:
        return [f"Nothing is cheaper than {name} ({cost.name} {spent})."]
    if name == against and frontier.margin is not None:
        return [f"Nothing cheaper than {name} ({cost.name} {spent}) is {standard}."]
    if name == against:
        return [f"{name} is the cheapest that is {standard} ({cost.name} {spent})."]
    text = f"{name} is the cheapest that is {standard}: {cost.name} {spent}, against {theirs} for {against}."
    saving, gap = pairs_against(cost, against).get(name), pairs_against(quality, against).get(name)
    if saving is not None and saving.verdict != "better":
        text += " That saving is not shown to be real."
    if frontier.margin is None and gap is not None and gap.low is not None and gap.high is not None:
        behind = -gap.low if quality.higher_is_better else gap.high
        if behind > 0:
            text += (
                f" It may still be up to {number(behind, decimals(quality))} behind ({level(record.alpha)} interval)"
            )
            if record.margin is None:
                text += "; --margin asks for proof."
            else:
                text += f". The margin is of {cost.name}, which was given first."
    return [text]
