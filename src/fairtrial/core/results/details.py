"""What the figures of a report draw, beyond the scores."""

from typing import NotRequired

from typing_extensions import TypedDict

Numbers = list[float | None]


class Confusion(TypedDict):
    classes: list[str]
    counts: dict[str, list[list[int]]]


class Residuals(TypedDict):
    truth: Numbers
    predicted: dict[str, Numbers]


class DifferingItem(TypedDict):
    item: str
    diff: float | None
    a: NotRequired[str]
    b: NotRequired[str]
    reference: NotRequired[str]


class Differences(TypedDict):
    a: str
    b: str
    items: list[DifferingItem]
    spread: Numbers


class Details(TypedDict, total=False):
    confusion: Confusion
    residuals: Residuals
    grid: Numbers
    roc: dict[str, Numbers]
    precision_recall: dict[str, Numbers]
    differences: Differences
    scores: dict[str, list[float]]
    """Each system's score on each data set."""
