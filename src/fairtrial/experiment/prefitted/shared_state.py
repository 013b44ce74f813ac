"""What the copies of a user's estimator would still share, so that one split's fit could teach the next."""

import contextlib
import copy
from collections.abc import Iterator
from typing import Any

from fairtrial.experiment.code_origin import is_library
from fairtrial.experiment.fitting.anatomy import components
from fairtrial.experiment.prefitted.kept_state import shared_stores


def unshared(estimator: Any) -> Any:
    """A class of the user's may give itself as its own clone."""
    own_cloning = any(
        "__sklearn_clone__" in vars(kind) and not is_library(kind.__module__)
        for part in (estimator, *components(estimator))
        for kind in type(part).__mro__
    )
    return copy.deepcopy(estimator) if own_cloning else estimator


@contextlib.contextmanager
def stores_put_back(estimator: Any) -> Iterator[None]:
    """What a fit teaches a dict, list, set or estimator of its class or its module is gone afterwards."""
    shared = [store for part in (estimator, *components(estimator)) for store in shared_stores(part)]
    stores = [store if isinstance(store, dict | list | set) else vars(store) for store in shared]
    before = [
        copy.copy(store) if store is one else copy.deepcopy(store) for store, one in zip(stores, shared, strict=True)
    ]
    try:
        yield
    finally:
        for store, content in zip(stores, before, strict=True):
            store.clear()
            (store.extend if isinstance(store, list) else store.update)(content)
