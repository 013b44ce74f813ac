"""Claims such as 'new > old', which make a comparison a gate."""

import dataclasses
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from fairtrial.analysis.drafts import known_baseline
from fairtrial.analysis.tests.registry import asked_test
from fairtrial.core.errors import InputError, choose
from fairtrial.core.judging import Judging

Relation = Literal["better", "no worse", "equivalent"]
_RELATIONS: dict[str, Relation] = {">": "better", "<": "better", ">=": "no worse", "<=": "no worse", "~": "equivalent"}


@dataclass(frozen=True)
class Claim:
    """That `a` stands in a relation to `b`. Each is the name of a system, or one of them is a fixed value."""

    text: str
    a: str | float
    b: str | float
    relation: Relation

    @property
    def systems(self) -> list[str]:
        return [side for side in (self.a, self.b) if isinstance(side, str)]

    @property
    def follows_the_pair(self) -> bool:
        """Whether the verdicts already settle it. Any other claim takes a test of its own."""
        return len(self.systems) == 2 and self.relation != "no worse"


def settled(judging: Judging, names: Sequence[str]) -> tuple[Judging, list[Claim]]:
    """The baseline and claims matched to the systems' names, before any work is done."""
    asked_test(judging)  # An unknown name is refused here too.
    judging = dataclasses.replace(judging, baseline=known_baseline(judging.baseline, names))
    claims = [parse_claim(text, names) for text in judging.claims]
    for claim in claims:
        if claim.relation != "better" and judging.margin is None:
            remedy = " For a plain threshold, write > in its place." if len(claim.systems) == 1 else ""
            raise InputError(
                f"--claim '{claim.text}' needs --margin: the largest difference that would not matter.{remedy}"
            )
        if len(claim.systems) == 2 and judging.baseline not in (None, claim.a, claim.b):
            raise InputError(
                f"--claim '{claim.text}' is about a pair that --baseline {judging.baseline} leaves out. "
                "Drop --baseline."
            )
    return judging, claims


def against_a_value(claim: Claim, metric: str, higher_is_better: bool) -> tuple[str, float, int]:
    """The system, the value, and 1 if the score is claimed to lie above that, or else -1."""
    (name,) = claim.systems
    value = float(claim.b if claim.a == name else claim.a)
    if claim.a != name and claim.relation != "equivalent" and not higher_is_better:
        sign = ">" if claim.relation == "better" else ">="
        raise InputError(
            f"--claim '{claim.text}' can be read in two ways, since lower is better for {metric} and > means "
            f"\"is better than\". To claim a score below {value:g}, write '{name} {sign} {value:g}'."
        )
    return name, value, 1 if (claim.a == name) == higher_is_better else -1


def parse_claim(text: str, names: Sequence[str]) -> Claim:
    error = InputError(
        f"--claim '{text}' is not a claim. Write 'new > old' (is better than), 'new >= old' (is no worse than), "
        "'new ~ old' (is equivalent to) or 'new > 0.8' (is better than a value)."
    )
    claims = []
    for left, sign, right in _readings(text):
        try:
            a, b = (_side(side, names, text) for side in (left, right))
        except InputError as unknown:
            error = unknown
            continue
        claims.append(Claim(text, *((b, a) if "<" in sign else (a, b)), _RELATIONS[sign]))
    if not claims:
        raise error
    claim = max(claims, key=lambda claim: len(claim.systems))
    if not claim.systems:
        raise InputError(f"--claim '{text}' names no system. Put the name of one on the left.")
    if claim.a == claim.b:
        raise InputError(f"--claim '{text}' names one system twice. Name two.")
    return claim


def _readings(text: str) -> Iterator[tuple[str, str, str]]:
    """A name may itself hold one of the signs, so each is tried as the operator."""
    for found in re.finditer("[><~]", text):
        at = found.start()
        for sign in _RELATIONS:
            if text.startswith(sign, at):
                yield text[:at].strip(), sign, text[at + len(sign) :].strip()


def _side(text: str, names: Sequence[str], claim: str) -> str | float:
    """A system's name wins over a number."""
    try:
        return choose(text, names, f"--claim '{claim}': there is no system")
    except InputError:
        if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text) and math.isfinite(float(text)):
            return float(text)
        if re.fullmatch(r"[-+]?\d+(,\d+|(\.\d+)?\s*%)", text):
            raise InputError(
                f"--claim '{claim}': write {text} as a plain number in the metric's units, such as 0.8."
            ) from None
        raise
