"""How much a weighted sample shows, for the methods that weigh it against a prior."""

import numpy as np

from calibkit.basics.arrays import Floats, Ints, Weights


def as_effective_rows(weights: Floats) -> Weights:
    """Weights that add up to the effective number of rows, sum(w)^2 / sum(w^2). None if equal."""
    if weights.min() == weights.max():
        return None
    w = weights / weights.max()
    return np.asarray(w * w.sum() / (w @ w))


def count_rows(labels: Ints, weights: Weights) -> float:
    """The effective number of rows."""
    return len(labels) if weights is None else float(weights.sum())


def imaginary_row(labels: Ints, weights: Weights) -> float:
    """The weight of one row of a prior: that of a typical row of the lightest class.

    When a rare class is kept whole and the other is thinned, the rare rows are very light.
    An imaginary row of average weight would outweigh a hundred of them.
    """
    if weights is None:
        return 1.0
    total, squares = np.bincount(labels, weights), np.bincount(labels, weights**2)
    present = squares > 0
    return float(np.min(squares[present] / total[present]))


def as_evidence_of_a_rate(labels: Ints, weights: Floats) -> Floats:
    """For two classes: weights at the scale where the NLL knows the rate as well as the rows do.

    Thinning the common class hardly blurs the rate, which the rare rows decide. Yet the effective
    number of rows would count 300 events, beside others of weight 500, as less than one.
    """
    rate = weights @ labels / weights.sum()
    misses = weights * (labels - rate)
    return np.asarray(weights * (weights.sum() * rate * (1 - rate) / (misses @ misses)))
