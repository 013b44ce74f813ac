"""What repeated looks at one test set do to a result, and what was changed after a declaration."""

import dataclasses
import math
import statistics
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import special

from fairtrial.core.record import Comparison, Notice, Record
from fairtrial.core.wording import counted, listing


def expected_maximum(draws: int) -> float:
    """Of so many standard normal draws."""
    z = np.linspace(0, 10, 4001)
    return float(np.trapezoid(1 - special.ndtr(z) ** draws - special.ndtr(-z) ** draws, z))


def look_at(record: Record, outputs: Mapping[str, str]) -> dict[str, Any]:
    """The ledger's entry. `outputs` holds a hash of each system's outputs."""
    primary = record.metrics[0]
    scores = {system.name: system.score for system in primary.systems}
    errors = [pair.se for pair in primary.pairs if pair.se]
    return {
        "command": record.kind,
        "metric": primary.name,
        "systems": [{"name": name, "outputs": digest, "score": scores.get(name)} for name, digest in outputs.items()],
        "pairs": [" ".join(sorted(outputs.get(name, name) for name in (pair.a, pair.b))) for pair in primary.pairs],
        "paired_se": statistics.median(errors) if errors else None,
    }


def tried(looks: Sequence[Mapping[str, Any]]) -> set[str]:
    return {str(system["outputs"]) for look in looks for system in look["systems"]}


def with_wear(
    record: Record, name: str, looks: Sequence[Mapping[str, Any]], this: Mapping[str, Any], budget: int | None
) -> Record:
    facts: dict[str, Any] = {"file": name, "looks": len(looks), "budget": budget, "systems": len(tried(looks))}
    # The items on which systems differ would show the sealed answers.
    record = dataclasses.replace(
        record, details={key: value for key, value in record.details.items() if key != "differences"}
    )
    if len(looks) < 2:
        return dataclasses.replace(record, blind=facts)
    primary = record.metrics[0]
    comparisons = max(len({str(pair) for look in [*looks, this] for pair in look["pairs"]}), facts["systems"] - 1, 1)
    earlier = [look.get("paired_se") for look in reversed(looks) if look.get("metric") == primary.name]
    # With no pair yet, two independent systems like this one stand in.
    se = next(filter(None, [this["paired_se"], *earlier, math.sqrt(2) * (primary.systems[0].se or 0)]), 0.0)
    luck = expected_maximum(facts["systems"]) * se / math.sqrt(2)
    judged = _with_bonferroni(primary, comparisons)
    first = next(
        (f" ({pair.a} against {pair.b}: {pair.p_ledger:.3g})" for pair in judged.pairs if pair.p_ledger is not None), ""
    )
    message = (
        f"{name} has had {counted(len(looks), 'look')}, at {counted(facts['systems'], 'system')}. "
        "Luck alone would give the best of "
        f"that many a gain of about {luck:.2g} in {primary.name}. p_ledger is the Bonferroni p-value over all "
        f"{counted(comparisons, 'comparison')}{first}. "
        "No adjustment covers systems that were tuned after seeing these scores."
    )
    facts |= {"comparisons": comparisons, "luck": luck}
    return dataclasses.replace(
        record,
        blind=facts,
        metrics=(judged, *record.metrics[1:]),
        warnings=(*record.warnings, Notice("worn-test", message)),
    )


def _with_bonferroni(metric: Comparison, count: int) -> Comparison:
    pairs = (
        dataclasses.replace(pair, p_ledger=None if pair.p is None else min(1.0, pair.p * count))
        for pair in metric.pairs
    )
    return dataclasses.replace(metric, pairs=tuple(pairs))


def against_declaration(record: Record, declaration: Mapping[str, Any], settings: Mapping[str, Any]) -> Record:
    """A declared claim is confirmatory only if nothing that bears on it has changed."""
    declared = declaration["settings"]
    changes = {
        key: [declared.get(key), settings.get(key)]
        for key in {**declared, **settings}
        if declared.get(key) != settings.get(key)
    }
    intact = not changes.keys() - {"claim"}
    claims = tuple(
        dataclasses.replace(
            claim,
            status="confirmatory"
            if intact and "".join(claim.claim.split()) in declared.get("claim", [])
            else "exploratory",
        )
        for claim in record.claims
    )
    told = [f"{key} was {before}, and is {now}" for key, (before, now) in changes.items()]
    notice = Notice(
        "undeclared",
        f"Changed since the declaration of {declaration['at']}: {listing(told)}. What was not declared is exploratory.",
    )
    return dataclasses.replace(
        record,
        claims=claims,
        declaration={"at": declaration["at"], "changes": changes},
        warnings=record.warnings + (notice,) * bool(changes),
    )
