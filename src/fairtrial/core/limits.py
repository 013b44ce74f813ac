"""Bounds on the size of an input, set well above real use. Each is raised by an environment variable."""

import os

from fairtrial.core.errors import InputError

LIMITS = {
    "bytes": (512 << 20, "bytes"),
    "line": (32 << 20, "characters in one line"),
    "columns": (100_000, "columns"),
    "nesting": (200, "levels of nesting"),
    "resamples": (2_000_000, "resamples"),
    "grid": (10_000, "candidate settings"),
    "terms": (100_000, "polynomial terms"),
    "splits": (100_000, "splits"),
    "classes": (2_000, "classes to learn"),
    "systems": (1_000, "systems in an arena"),
    "battles": (20_000_000, "battles"),
    "probabilities": (250_000_000, "predicted probabilities"),
    "ter": (4_000_000, "pairs of words for TER"),
    "alignment": (1_000_000_000_000, "pairs of words or characters to align"),
}


def limit(name: str) -> int:
    variable = f"FAIRTRIAL_MAX_{name.upper()}"
    try:
        return int(float(os.environ.get(variable, LIMITS[name][0])))
    except (ValueError, OverflowError):
        raise InputError(f'{variable} is "{os.environ[variable]}". Set it to a number.') from None


def check_limit(name: str, size: float, place: str, remedy: str = "") -> None:
    if size > (most := limit(name)):
        advice = f"{remedy}, or" if remedy else "If that is meant,"
        raise InputError(
            f"{place} is past the limit of {most:,} {LIMITS[name][1]}. {advice} raise FAIRTRIAL_MAX_{name.upper()}."
        )
