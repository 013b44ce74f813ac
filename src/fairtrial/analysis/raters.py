"""How well raters agree, and whether each system had the same ones."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import special

from fairtrial.core.factor import ABSENT, Factor, combined, renumbered
from fairtrial.core.notices import Notice
from fairtrial.core.results.additions import Agreement
from fairtrial.inputs.grid import Grid
from fairtrial.inputs.observations import Ratings
from fairtrial.stats.agreement import krippendorff_alpha
from fairtrial.stats.skew import effective_count

_SURELY = 0.001


def agreement_of(
    ratings: Sequence[Ratings], grids: Sequence[Grid], alpha: float
) -> tuple[Agreement | None, list[Notice]]:
    """Over the outputs of all systems. Those for one item, or one group, are not independent."""
    cluster_of: dict[str, dict[str, int]] = {}
    start = 0
    for grid in grids:
        assert grid.item is not None
        groups = renumbered(grid.item.codes) if grid.sampling.groups is None else grid.sampling.groups
        of_items = dict(zip(grid.item.texts(), (start + groups).tolist(), strict=True))
        cluster_of |= {origin.system: of_items for origin in grid.origins}
        start += len(grid)
    clusters = np.array([cluster_of[own.system].get(item, ABSENT) for own in ratings for item in own.item.texts()])
    runs = np.repeat(np.arange(len(ratings)), [len(own.values) for own in ratings])
    outputs = combined(runs, np.concatenate([own.item.codes for own in ratings]))
    values, kept = np.concatenate([own.values for own in ratings]), clusters != ABSENT
    found = krippendorff_alpha(values[kept], outputs[kept], clusters[kept], alpha)
    notices = list(_unlike_raters(ratings))
    if found is None:
        message = "The raters' agreement is undefined: no item has two ratings, or all such ratings are the same."
        return None, [*notices, Notice("undefined-metric", message)]
    return Agreement(*found), notices


def _unlike_raters(ratings: Sequence[Ratings]) -> Iterator[Notice]:
    codes = Factor.stacked([own.rater for own in ratings]).codes
    sizes = np.array([len(own.rater) for own in ratings])
    if not sizes.all():
        return
    shares = np.array(
        [np.bincount(own, minlength=codes.max() + 1) / len(own) for own in np.split(codes, sizes.cumsum()[:-1])]
    )
    products = shares @ shares.T
    # Where raters are dealt at random, the squared distance of two systems' shares is about 1/n + 1/m.
    distance = np.diag(products)[:, None] + np.diag(products) - 2 * products
    excess = distance / (1 / sizes[:, None] + 1 / sizes)
    a, b = np.unravel_index(excess.argmax(), excess.shape)
    df = max(effective_count(np.bincount(codes).astype(float)) - 1, 1)
    if excess[a, b] > special.chdtri(df, _SURELY / len(ratings) ** 2) / df:
        yield Notice(
            "raters-differ",
            f"{ratings[a].system} and {ratings[b].system} did not have the same raters in equal shares, so a strict "
            "rater could pass for a weak system. Let each rater score all systems on an item.",
        )
