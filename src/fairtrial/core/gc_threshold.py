"""Garbage collection in fairtrial's own processes. A program that uses the library keeps its own setting."""

import gc


def collect_seldom() -> None:
    # Python's default of 700 spends a sixth of a short command on searching fresh imports for garbage.
    gc.set_threshold(50_000)
