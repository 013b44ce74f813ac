"""The result of `blind`."""

from dataclasses import dataclass
from typing import Any, Literal

from fairtrial.core.results.header import Header

LedgerEntry = dict[str, Any]
"""A line of a ledger, as it is stored."""


@dataclass(frozen=True)
class LedgerFacts:
    action: str
    file: str
    ledger: str
    seal: LedgerEntry | None
    declaration: LedgerEntry | None


@dataclass(frozen=True, kw_only=True)
class BlindRecord(Header):
    kind: Literal["blind"] = "blind"
    data: LedgerFacts
    looks: tuple[LedgerEntry, ...]
