"""What a ledger shows of a result: repeated looks at its test set, and changes after it was declared."""

import dataclasses
import math
import statistics
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import special

from fairtrial.analysis.claims import parse_claim
from fairtrial.analysis.doubts import codes_taken, withhold_claim, withhold_pairs
from fairtrial.core.notices import Notice
from fairtrial.core.results.comparison import ClaimOutcome, Comparison
from fairtrial.core.results.judged import Declarable, Declaration, Wear
from fairtrial.core.results.record import AnyJudged, JudgedRecord
from fairtrial.core.wording import counted, listing

_WORN = "worn-test"


def expected_maximum(draws: int) -> float:
    """Of so many standard normal draws."""
    z = np.linspace(0, 10, 4001)
    return float(np.trapezoid(1 - special.ndtr(z) ** draws - special.ndtr(-z) ** draws, z))


def look_at(record: JudgedRecord, outputs: Mapping[str, str]) -> dict[str, Any]:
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
    record: AnyJudged, name: str, looks: Sequence[Mapping[str, Any]], this: Mapping[str, Any], budget: int | None
) -> AnyJudged:
    wear = Wear(name, len(looks), budget, len(tried(looks)))
    # The items on which systems differ would show the sealed answers.
    details = record.details.copy()
    details.pop("differences", None)
    if len(looks) < 2:
        return dataclasses.replace(record, details=details, blind=wear)

    primary = record.metrics[0]
    comparisons = max(len({str(pair) for look in [*looks, this] for pair in look["pairs"]}), wear.systems - 1, 1)
    earlier = [look.get("paired_se") for look in reversed(looks) if look.get("metric") == primary.name]
    # With no pair yet, two independent systems like this one stand in.
    se = next(filter(None, [this["paired_se"], *earlier, math.sqrt(2) * (primary.systems[0].se or 0)]), 0.0)
    luck = expected_maximum(wear.systems) * se / math.sqrt(2)
    judged = _with_bonferroni(primary, comparisons)
    first = next(
        (f" ({pair.a} against {pair.b}: {pair.p_ledger:.3g})" for pair in judged.pairs if pair.p_ledger is not None), ""
    )
    message = (
        f"{name} has had {counted(len(looks), 'look')}, at {counted(wear.systems, 'system')}. "
        f"Luck alone would give the best of that many a gain of about {luck:.2g} in {primary.name}. "
        f"p_ledger is the Bonferroni p-value over all {counted(comparisons, 'comparison')}{first}. "
        "No adjustment covers systems that were tuned after seeing these scores."
    )
    notice, claims = Notice(_WORN, message), record.claims
    if _WORN not in record.accepted and comparisons > len(primary.pairs):
        judged = withhold_pairs(
            judged,
            _WORN,
            lambda pair: pair.verdict != "equivalent" and (pair.p_ledger or 0) >= record.alpha,
            record.baseline,
        )
        claims = tuple(
            withhold_claim(claim, _WORN) if _is_worn(claim, primary, comparisons, record.alpha) else claim
            for claim in claims
        )
    return dataclasses.replace(
        record,
        details=details,
        blind=dataclasses.replace(wear, comparisons=comparisons, luck=luck),
        metrics=(judged, *record.metrics[1:]),
        claims=claims,
        warnings=(*record.warnings, notice if _WORN in codes_taken([judged], claims) else notice.as_note()),
    )


def _is_worn(outcome: ClaimOutcome, primary: Comparison, comparisons: int, alpha: float) -> bool:
    """Whether a claim fails once it is allowed for as one of so many."""
    claim = parse_claim(outcome.claim, [system.name for system in primary.systems])
    pair = next((pair for pair in primary.pairs if {pair.a, pair.b} == {claim.a, claim.b}), None)
    p = pair.p if pair is not None and claim.relation == "better" else outcome.p_adjusted
    return (p or 0) * comparisons >= alpha


def _with_bonferroni(metric: Comparison, count: int) -> Comparison:
    pairs = (
        dataclasses.replace(pair, p_ledger=None if pair.p is None else min(1.0, pair.p * count))
        for pair in metric.pairs
    )
    return dataclasses.replace(metric, pairs=tuple(pairs))


def against_declaration(record: Declarable, declaration: Mapping[str, Any], settings: Mapping[str, Any]) -> Declarable:
    """A declared claim is confirmatory only if nothing that bears on it has changed."""
    declared = declaration["settings"]
    changes = {
        key: (declared.get(key), settings.get(key))
        for key in {**declared, **settings}
        if declared.get(key) != settings.get(key)
    }
    intact = not changes.keys() - {"claim"}

    def with_status(claim: ClaimOutcome) -> ClaimOutcome:
        as_declared = intact and "".join(claim.claim.split()) in declared.get("claim", [])
        return dataclasses.replace(claim, status="confirmatory" if as_declared else "exploratory")

    notices = list(record.warnings)
    if changes:
        told = listing(f"{key} was {before}, and is {now}" for key, (before, now) in changes.items())
        message = f"Changed since the declaration of {declaration['at']}: {told}. What was not declared is exploratory."
        notices.append(Notice("undeclared", message))
    return dataclasses.replace(
        record,
        claims=tuple(map(with_status, record.claims)),
        declaration=Declaration(declaration["at"], changes),
        warnings=tuple(notices),
    )
