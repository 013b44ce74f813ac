"""How well raters agree, and whether each system had the same ones."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import special

from fairtrial.core.notices import Notice
from fairtrial.core.results.preferences import Agreement
from fairtrial.files.values.groups import group_codes
from fairtrial.inputs.evaluation.line_up import Evaluation
from fairtrial.inputs.evaluation.ratings import Ratings
from fairtrial.stats.agreement import krippendorff_alpha
from fairtrial.stats.skew import effective_count

_SURELY = 0.001


def agreement_of(
    ratings: Sequence[Ratings], evaluation: Evaluation, alpha: float
) -> tuple[Agreement | None, list[Notice]]:
    """Over the outputs of all systems. Those for one item, or one group, are not independent."""
    ids = evaluation.first.items or evaluation.first.ids or []
    groups = group_codes(ids) if evaluation.groups is None else evaluation.groups
    cluster = dict(zip(ids, groups.tolist(), strict=True))
    items = [(at, item) for at, own in enumerate(ratings) for item in own.items]
    kept = np.array([item in cluster for _, item in items], dtype=bool)
    outputs = group_codes(f"{at} {item}" for at, item in items)
    clusters = np.array([cluster.get(item, 0) for _, item in items], dtype=np.intp)
    values = np.concatenate([own.values for own in ratings])
    found = krippendorff_alpha(values[kept], outputs[kept], clusters[kept], alpha)

    notices = list(_unlike_raters(ratings))
    if found is None:
        message = "The raters' agreement is undefined: no item has two ratings, or all such ratings are the same."
        return None, [*notices, Notice("undefined-metric", message)]
    return Agreement(*found), notices


def _unlike_raters(ratings: Sequence[Ratings]) -> Iterator[Notice]:
    codes = group_codes(rater for own in ratings for rater in own.raters)
    sizes = np.array([len(own.raters) for own in ratings])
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
