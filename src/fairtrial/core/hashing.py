"""Short hashes of content, for signatures."""

import hashlib

import numpy as np


def digest(*parts: object) -> str:
    """Of arrays of numbers, and of anything whose repr is its content."""
    found = hashlib.sha256()
    for part in parts:
        numeric = isinstance(part, np.ndarray) and part.dtype.kind != "O"
        found.update(
            np.ascontiguousarray(part).tobytes()
            if numeric
            else ascii(part.tolist() if isinstance(part, np.ndarray) else part).encode()
        )
    return found.hexdigest()[:12]
