"""Small learners that are fitted to many training parts at once.

Each takes features, targets and a mask with a row for each training part, and gives a prediction for every
part and row. For classes 0 and 1 that is a score, read as class 1 above a half.
"""

import numpy as np

_DEPTH, _NEAREST = 3, 16
_PENALTIES = (1e-3, 0.1, 1, 10)


def linear(x, y, masks, penalty=1e-3):
    design = np.column_stack([np.ones(len(x)), x])
    width = design.shape[1]
    gram = (masks @ (design[:, :, None] * design[:, None]).reshape(len(x), -1)).reshape(-1, width, width)
    ridge = np.diag([0.0, *[1.0] * (width - 1)]) * (penalty * masks.sum(axis=1))[:, None, None]
    return np.linalg.solve(gram + ridge, (masks @ (design * y[:, None]))[..., None])[..., 0] @ design.T


def wide_ridge(x, y, masks):
    """With a penalty of 1, by the products of rows, which are fewer than the features."""
    products, predicted = x @ x.T, []
    for train in map(np.flatnonzero, masks):
        centred = products[:, train] - products[:, train].mean(axis=1, keepdims=True)
        centred -= centred[train].mean(axis=0)
        weights = np.linalg.solve(centred[train] + np.eye(len(train)), y[train] - y[train].mean())
        predicted.append(y[train].mean() + centred @ weights)
    return np.array(predicted)


def nearest(x, y, masks):
    from scipy.spatial import cKDTree

    pool = np.flatnonzero(masks.any(axis=0))
    order = pool[cKDTree(x[pool]).query(x, min(_NEAREST, len(pool)))[1]]
    chosen = masks.astype(bool)
    predicted, open_cells = np.broadcast_to(y[order[:, 0]], masks.shape).astype(float), ~chosen[:, order[:, 0]]
    parts, rows = np.nonzero(open_cells)
    for neighbours in order.T[1:]:
        found = chosen[parts, neighbours[rows]]
        predicted[parts[found], rows[found]] = y[neighbours[rows[found]]]
        parts, rows = parts[~found], rows[~found]
    for part in np.unique(parts):
        unmatched, train = rows[parts == part], np.flatnonzero(chosen[part])
        predicted[part, unmatched] = y[train[cKDTree(x[train]).query(x[unmatched])[1]]]
    return predicted


def tree(x, y, masks):
    """Least squares to depth 3, cutting at fixed quantiles of the standard normal."""
    cuts = np.array([-1.15, -0.67, -0.32, 0, 0.32, 0.67, 1.15])
    left = (x[:, :, None] <= cuts).reshape(len(x), -1)
    table = np.column_stack([left, left * y[:, None], np.ones(len(x)), y]).astype(np.float32)
    trained, predicted = masks.astype(np.float32), np.zeros(masks.shape)

    def grow(inside, depth):
        sums = (trained * inside) @ (table if depth else table[:, -2:])
        count, total = sums[:, -2:-1], sums[:, -1:]
        if not depth:
            predicted[:] += inside * (total / np.maximum(count, 1))
            return
        n, s = np.split(sums[:, :-2], 2, axis=1)
        gain = np.where(
            (n > 0) & (n < count), s**2 / np.maximum(n, 1) + (total - s) ** 2 / np.maximum(count - n, 1), -1
        )
        goes_left = left.T[gain.argmax(axis=1)] | (gain.max(axis=1) < 0)[:, None]
        grow(inside & goes_left, depth - 1)
        grow(inside & ~goes_left, depth - 1)

    grow(np.ones(masks.shape, dtype=bool), _DEPTH)
    return predicted


def grown_tree(x, y, masks, leaf=1):
    """scikit-learn's own, grown until its leaves are this small."""
    import sklearn
    from sklearn.tree import DecisionTreeRegressor

    x, ties = x.astype(np.float32), np.random.RandomState(0)
    with sklearn.config_context(skip_parameter_validation=True):
        model = DecisionTreeRegressor(min_samples_leaf=leaf, random_state=ties)
        fits = (model.fit(x[train], y[train], check_input=False) for train in masks > 0)
        return np.array([fit.predict(x, check_input=False) for fit in fits])


def tuned(x, y, masks):
    """Ridge, with its penalty chosen by three inner folds of each training part."""
    fold = masks.cumsum(axis=1) % 3
    errors = [
        sum(
            (masks * (fold == held) * (linear(x, y, masks * (fold != held), penalty) - y) ** 2).sum(axis=1)
            for held in range(3)
        )
        for penalty in _PENALTIES
    ]
    best = np.array(_PENALTIES)[np.argmin(errors, axis=0)]
    return linear(x, y, masks, best)


LEARNERS = {"linear": linear, "1-NN": nearest, "tree": tree, "deep tree": grown_tree, "tuned": tuned}
