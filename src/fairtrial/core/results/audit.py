"""The results of `audit`, `split` and `blind`. The findings of an audit are its warnings."""

from dataclasses import dataclass
from typing import Any, Literal

from fairtrial.core.results.header import Header

LedgerEntry = dict[str, Any]
"""A line of a ledger, as it is stored."""


@dataclass(frozen=True)
class FileSize:
    name: str
    rows: int


@dataclass(frozen=True)
class AuditFacts:
    files: tuple[FileSize, ...]
    has_target: bool
    clean: FileSize | None = None


@dataclass(frozen=True, kw_only=True)
class AuditRecord(Header):
    kind: Literal["audit"] = "audit"
    data: AuditFacts


@dataclass(frozen=True)
class Portion:
    name: str
    rows: int
    files: tuple[str, ...]


Way = Literal["in time", "by group", "stratified", "at random", "as given"]


@dataclass(frozen=True)
class FoldFacts:
    plan: str
    kind: str
    repeats: int
    splits: int
    lists_training: bool
    digest: str


@dataclass(frozen=True)
class SplitFacts:
    parts: tuple[Portion, ...]
    way: Way
    folds: FoldFacts | None = None


@dataclass(frozen=True, kw_only=True)
class SplitRecord(Header):
    kind: Literal["split"] = "split"
    data: SplitFacts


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
