"""The NLL of softmax(A log r + B r + b), where log r and r are two views of the same scores.

This is where a fit of `AutoCalibration` spends its time. So it works on blocks of rows that stay
in the processor's cache, and a block has a row a class: NumPy reduces short rows slowly.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from calibkit.basics.arrays import Floats, Ints


class Map(NamedTuple):
    """A and B, and b. A gradient with respect to them has the same shapes."""

    weights: Floats  # (2, K, K), or (2, K, 1) for their diagonals alone
    bias: Floats  # (K,)


class Block(NamedTuple):
    """Some validation rows."""

    views: Floats  # (2, K, rows)
    masked: NDArray[np.bool_] | None  # (K, rows)
    labels: Ints
    weights: Floats


def new_logits(map: Map, views: Floats, masked: NDArray[np.bool_] | None) -> Floats:
    """A log r + B r + b, less each example's largest: shape (K, rows)."""
    weights = map.weights.astype(views.dtype, copy=False)
    times = np.multiply if weights.shape[2] == 1 else np.matmul
    logits = times(weights[0], views[0])
    logits += times(weights[1], views[1])
    logits += map.bias.astype(views.dtype, copy=False)[:, None]
    if masked is not None:
        logits[masked] = -np.inf
    logits -= logits.max(axis=0)
    return np.asarray(logits)


def exp_in_place(logits: Floats) -> Floats:
    """Below -60 a class has no weight, and underflow is slow."""
    return np.exp(np.maximum(logits, -60, out=logits), out=logits)


def new_probs(map: Map, views: Floats, masked: NDArray[np.bool_] | None) -> Floats:
    """The softmax of `new_logits`, as exact as a fit needs it."""
    probs = exp_in_place(new_logits(map, views, masked))
    probs /= probs.sum(axis=0)
    return probs


def total_nll(map: Map, blocks: list[Block]) -> tuple[float, Map]:
    """The NLL summed over the rows, and its gradient."""
    nll, by_weights, by_bias = 0.0, np.zeros_like(map.weights), np.zeros_like(map.bias)
    for views, masked, labels, weights in blocks:
        logits = new_logits(map, views, masked)
        true_class = labels, np.arange(len(labels))
        true = logits[true_class]
        slope = exp_in_place(logits)
        total = slope.sum(axis=0)
        nll += float((np.log(total) - true) @ weights)
        slope *= (weights / total).astype(slope.dtype, copy=False)
        slope[true_class] -= weights
        by_bias += slope.sum(axis=1)
        if map.weights.shape[2] == 1:
            by_weights += np.vecdot(views, slope)[..., None]
        else:
            by_weights += slope @ views.mT
    return nll, Map(by_weights, by_bias)


def curvature_over_noise(map: Map, blocks: list[Block]) -> float:
    """The NLL's curvature in the logits, over the variance of its slope.

    It is about 1 for a good map on unweighted rows. If it is c, the rows show c times as much as
    their weights say.
    """
    curvature = noise = 0.0
    for views, masked, labels, weights in blocks:
        probs = new_probs(map, views, masked)
        curvature += float(np.sum(probs * (1 - probs), axis=0) @ weights)
        probs[labels, np.arange(len(labels))] -= 1
        noise += float(np.sum(probs**2, axis=0) @ weights**2)
    return curvature / noise if noise > 0 else 1.0


def curvatures(map: Map, blocks: list[Block], centre: Floats) -> tuple[Floats, Floats]:
    """Two parts of the NLL's second derivatives.

    The first, (2, 2), is in the multiples of the identity that may be added to A and to B.
    The second has a matrix for each class, in its row of A, its row of B and its bias. There the
    views are measured from `centre`, of shape (2, K).
    """
    _, classes, columns = map.weights.shape
    shared, own = np.zeros((2, 2)), np.zeros((classes, 2 * columns + 1, 2 * columns + 1))
    for views, masked, _, weights in blocks:
        probs = new_probs(map, views, masked)
        counted = probs * weights.astype(probs.dtype)
        spread = views - (views * probs).sum(axis=1, keepdims=True)
        shared += (spread * counted).reshape(2, -1) @ spread.reshape(2, -1).T

        doubt = counted * (1 - probs)
        centred = views - centre[..., None].astype(views.dtype)
        if columns == 1:
            features = np.stack([*centred, np.ones_like(probs)])
            own += np.vecdot((features * doubt)[:, None], features).transpose(2, 0, 1)
        else:
            features = np.vstack([*centred, np.ones_like(probs[0])])
            for k, root in enumerate(np.sqrt(doubt)):
                scaled = features * root
                own[k] += scaled @ scaled.T
    return shared, own
