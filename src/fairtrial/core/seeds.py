"""Random streams named by their purpose, so that no draw depends on what else was drawn."""

import hashlib

import numpy as np


def _sequence(seed: int, purpose: tuple[str | int, ...]) -> np.random.SeedSequence:
    digest = hashlib.sha256("\0".join(map(str, purpose)).encode()).digest()
    return np.random.SeedSequence([seed, int.from_bytes(digest[:16], "big")])


def generator(seed: int, *purpose: str | int) -> np.random.Generator:
    return np.random.default_rng(_sequence(seed, purpose))


def integer_seed(seed: int, *purpose: str | int) -> int:
    """A seed for libraries that take a plain 31-bit integer."""
    return int(_sequence(seed, purpose).generate_state(1)[0] >> 1)
