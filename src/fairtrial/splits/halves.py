"""Cross-validation within disjoint halves of the rows, whose results are truly independent of each other."""

from fairtrial.core.plan import Layout, Split
from fairtrial.core.seeds import generator
from fairtrial.splits.stratified import deal_folds

PAIRS = 20


def half_splits(layout: Layout, folds: int, seed: int) -> list[Split]:
    """By pair of halves, then by half, then by fold."""
    rng, splits = generator(seed, "halves"), []
    for pair in range(PAIRS):
        side = deal_folds(layout, layout.rows, 2, rng)
        for rows in (layout.rows[side == 0], layout.rows[side == 1]):
            fold = deal_folds(layout, rows, folds, rng)
            splits += [Split(rows, rows[fold == number], pair, number) for number in range(folds)]
    return splits
