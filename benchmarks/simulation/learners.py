"""Four learners that fit all folds at once, many times sooner than scikit-learn fits them.

Each takes features (fits x rows x features), labels (fits x rows) and the rows to predict, and
gives a score for each of those. A score above `CUT` predicts the positive class.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.tree import DecisionTreeClassifier

from kstat.core.arrays import BoolArray, FloatArray

CUT = 0.5
# scikit-learn picks at random among equally good splits, so one of its seeds must agree.
_TIE_BREAKS = 500


class Learner(NamedTuple):
    name: str
    scores: Callable[[FloatArray, BoolArray, FloatArray], FloatArray]
    peers: Callable[[], Iterator[Any]]

    def check(self, x: FloatArray, y: BoolArray, queries: FloatArray) -> None:
        """Every fit must predict exactly what scikit-learn's does."""
        for fit, predicted in enumerate(self.scores(x, y, queries) > CUT):
            theirs = (peer.fit(x[fit], y[fit]).predict(queries[fit]) for peer in self.peers())
            if not any(np.array_equal(predicted, labels) for labels in theirs):
                raise SystemExit(f"{self.name} does not predict as scikit-learn does.")


def _centroid(x: FloatArray, y: BoolArray, queries: FloatArray) -> FloatArray:
    positive, negative = (rows[:, None] @ x / rows.sum(axis=1)[:, None, None] for rows in (y, ~y))
    return CUT + ((queries - (positive + negative) / 2) @ (positive - negative).mT)[..., 0]


def _nearest(x: FloatArray, y: BoolArray, queries: FloatArray) -> FloatArray:
    # q.x - x.x / 2 is largest for the nearest x; a column of ones makes that a single product.
    points = np.dstack([x, -np.square(x).sum(axis=2) / 2])
    padded = np.dstack([queries, np.ones(queries.shape[:2], queries.dtype)])
    fits = zip(padded, points, y, strict=True)
    return np.array([labels[(q @ p.T).argmax(axis=1)] for q, p, labels in fits], dtype=float)


def _tree(depth: int, x: FloatArray, y: BoolArray, queries: FloatArray) -> FloatArray:
    """CART with Gini's impurity. The score is the share of positives in the leaf."""
    fits, size = np.arange(len(x)), x.shape[1]
    order = np.ascontiguousarray(x.mT).argsort(axis=2) + size * fits[:, None, None]
    labels = y.take(order)

    def grow(inside: BoolArray, depth: int) -> FloatArray:
        rows, hits = (m.sum(axis=1, dtype=np.float32)[:, None] for m in (inside, inside & y))
        if not depth:
            return hits / np.maximum(rows, 1)
        present = inside.take(order)
        left_rows, left_hits = (
            m.cumsum(axis=2, dtype=np.int16).astype(np.float32) for m in (present, present & labels)
        )
        right_rows, right_hits = rows[..., None] - left_rows, hits[..., None] - left_hits
        purity = left_hits**2 / np.maximum(left_rows, 1) + right_hits**2 / np.maximum(right_rows, 1)
        purity = (purity + 1) * (present & (right_rows > 0))
        feature, place = np.divmod(purity.reshape(len(x), -1).argmax(axis=1), size)
        values = x[fits, :, feature]
        last = values.take(order[fits, feature, place])[:, None]
        above = values > last
        cut = (last + np.where(inside & above, values, np.inf).min(axis=1, keepdims=True)) / 2
        left, right = (grow(inside & side, depth - 1) for side in (values <= cut, values > cut))
        return np.where(queries[fits, :, feature] <= cut, left, right)

    return grow(np.ones_like(y), depth)


def _peer_trees(depth: int) -> Iterator[Any]:
    return (DecisionTreeClassifier(max_depth=depth, random_state=s) for s in range(_TIE_BREAKS))


LEARNERS = (
    Learner("Centroid", _centroid, lambda: iter([NearestCentroid()])),
    Learner("1-NN", _nearest, lambda: iter([KNeighborsClassifier(1)])),
    Learner("Stump", partial(_tree, 1), partial(_peer_trees, 1)),
    Learner("Depth-3 tree", partial(_tree, 3), partial(_peer_trees, 3)),
)
