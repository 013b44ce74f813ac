"""What every kind of result has. Each kind adds its own body to this header."""

from dataclasses import dataclass, field

from fairtrial.core.notices import Notice


@dataclass(frozen=True, kw_only=True)
class Header:
    n: int
    """Rows, items or data sets."""
    groups: int | None
    warnings: tuple[Notice, ...]
    signature: str
    seed: int = 0
    command: str | None = None
    versions: dict[str, str] = field(default_factory=dict)
