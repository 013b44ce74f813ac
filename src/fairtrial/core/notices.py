"""Warnings and failed fits: what went wrong, or may have, without stopping the work.

Each code of a warning is declared in warning_codes.py.
"""

import dataclasses
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from fairtrial.core.warning_codes import WarningKind, kind_of


@dataclass(frozen=True)
class Notice:
    """A warning."""

    code: str
    """What it is about. Programs may rely on this."""
    message: str
    """For people. Its wording may change."""
    leak: bool | None = None
    """From `audit`: whether the finding is a leak."""
    count: int | None = None
    """From `audit`: how many rows, items or groups it concerns."""
    examples: tuple[str, ...] = ()
    """From `audit`: where some of them are."""
    kind: WarningKind | None = None
    """What became of it: "remedy", "withhold" or "note". Until a result is finished, None stands for the kind that its
    code is declared with. A result of an earlier release has none."""
    concerns: tuple[tuple[str, ...], ...] = ()
    """The systems, pairs of systems or columns that it is about, if not all. A finished result has none."""
    metric: str | None = None
    """Likewise, for a doubt about one metric alone."""

    @property
    def withholds(self) -> bool:
        return (self.kind or kind_of(self.code)) == "withhold"

    def touches(self, systems: Collection[str]) -> bool:
        """Whether it is about a verdict or a claim on these."""
        return not self.concerns or any(set(some) <= set(systems) for some in self.concerns)

    def as_note(self) -> "Notice":
        return dataclasses.replace(self, kind="note")


def finished(notices: Iterable[Notice], *, with_verdicts: bool) -> tuple[Notice, ...]:
    """As a result holds them. Where there is no verdict, there is nothing to remedy or to withhold."""
    return tuple(
        dict.fromkeys(
            dataclasses.replace(
                notice,
                kind=(notice.kind or kind_of(notice.code)) if with_verdicts else "note",
                concerns=(),
                metric=None,
            )
            for notice in notices
        )
    )


@dataclass(frozen=True)
class Failure:
    learner: str
    split: int
    error: str
    dataset: str | None = None


def unused_option(flags: Sequence[str], why: str) -> Notice:
    """Warn of options that were given, and that change nothing for this input."""
    verb = "was" if len(flags) == 1 else "were"
    return Notice("unused-option", f"{', '.join(flags)} {verb} not used: {why}.")


def unused(given: Mapping[str, object], why: str) -> list[Notice]:
    """Return one warning that names each flag in `given` whose value is true, or none if there is no such flag."""
    flags = [flag for flag, value in given.items() if value]
    return [unused_option(flags, why)] if flags else []
