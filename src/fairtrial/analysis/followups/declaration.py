"""What was changed after an experiment was declared."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from fairtrial.core.notices import Notice
from fairtrial.core.results.comparison import ClaimOutcome
from fairtrial.core.results.judged import Declarable, Declaration
from fairtrial.core.wording import listing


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
