"""Claims such as 'new > old', which make a comparison a gate."""

import dataclasses
import re
from collections.abc import Sequence
from dataclasses import dataclass

from fairtrial.analysis.drafts import known_baseline
from fairtrial.analysis.tests.registry import asked_test
from fairtrial.core.errors import InputError, choose
from fairtrial.core.judging import Judging
from fairtrial.core.results.comparison import ClaimOutcome, Comparison


@dataclass(frozen=True)
class Claim:
    text: str
    a: str
    b: str
    equivalent: bool


def settled(judging: Judging, names: Sequence[str]) -> tuple[Judging, list[Claim]]:
    """The baseline and claims matched to the systems' names, before any work is done."""
    asked_test(judging)  # An unknown name is refused here too.
    judging = dataclasses.replace(judging, baseline=known_baseline(judging.baseline, names))
    claims = [_parse(text, names) for text in judging.claims]
    for claim in claims:
        if claim.equivalent and judging.margin is None:
            raise InputError(f"--claim '{claim.text}' needs --margin: the largest difference that would not matter.")
        if judging.baseline not in (None, claim.a, claim.b):
            raise InputError(
                f"--claim '{claim.text}' is about a pair that --baseline {judging.baseline} leaves out. "
                "Drop --baseline."
            )
    return judging, claims


def _parse(text: str, names: Sequence[str]) -> Claim:
    # A name may itself hold one of the signs, so each is tried as the operator.
    error = InputError(
        f"--claim '{text}' is not a claim. Write 'new > old' (is better than) or 'new ~ old' (is equivalent to)."
    )
    for sign in re.finditer("[><~]", text):
        try:
            a, b = (
                choose(side.strip(), names, f"--claim '{text}': there is no system")
                for side in (text[: sign.start()], text[sign.end() :])
            )
        except InputError as unknown:
            error = unknown
            continue
        if a == b:
            raise InputError(f"--claim '{text}' names one system twice. Name two.")
        if sign[0] == "<":
            a, b = b, a
        return Claim(text, a, b, equivalent=sign[0] == "~")
    raise error


def outcomes(claims: Sequence[Claim], primary: Comparison, alpha: float) -> tuple[ClaimOutcome, ...]:
    def outcome(claim: Claim) -> ClaimOutcome:
        pair = next((pair for pair in primary.pairs if {pair.a, pair.b} == {claim.a, claim.b}), None)
        if pair is None:
            return ClaimOutcome(claim.text, primary.name, False, None)
        if claim.equivalent:
            p = pair.p_equivalence
            return ClaimOutcome(claim.text, primary.name, p is not None and p < alpha, p)
        return ClaimOutcome(
            claim.text, primary.name, pair.verdict == ("better" if pair.a == claim.a else "worse"), pair.p_adjusted
        )

    return tuple(map(outcome, claims))
