"""Short hashes of content, for signatures."""

import hashlib

import numpy as np


def digest(*parts: object) -> str:
    """Return a short hash of arrays, and of any values whose repr shows their whole content."""
    found = hashlib.sha256()
    for part in parts:
        if not isinstance(part, np.ndarray):
            found.update(ascii(part).encode())
        elif part.dtype.kind == "O":
            found.update(ascii(part.tolist()).encode())
        else:
            found.update(np.ascontiguousarray(part).tobytes())
    return found.hexdigest()[:12]
