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


def worth_of_thinned_rows(labels: Ints, weights: Weights) -> float:
    """How many times more the rows show of the classes' rates than their effective number says.

    Thinning a common class hardly blurs the rates, which the rare rows decide. Yet the effective
    number would count 300 events, beside other rows of weight 500, as less than one. The answer is
    at most a quarter of that number, so that a few heavy rows cannot pass for a thinned class.
    """
    if weights is None:
        return 1.0
    rates = np.bincount(labels, weights) / weights.sum()
    squares = np.bincount(labels, weights**2)
    # The mean squared distance of a label from the rates: by weight, and as the noise counts it.
    misses = 1 - 2 * rates + rates @ rates
    by_weight, by_noise = rates @ misses, squares @ misses / squares.sum()
    if by_noise <= 0:  # one class has all the weight
        return 1.0
    return float(max(1, min(by_weight / by_noise, weights.sum() / 4)))
