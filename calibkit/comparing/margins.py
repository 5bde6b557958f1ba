"""How far each method is behind the best, when we do not know for sure which is the best."""

from typing import NamedTuple

import numpy as np

from calibkit.basics.arrays import Floats, Ints, Weights
from calibkit.measuring.noise import coins, mean_interval

MISS = 0.05  # how often an interval may miss


class Margin(NamedTuple):
    """A method's mean loss less the best method's, and its interval."""

    behind: float
    behind_low: float
    behind_high: float


def row_losses(probs: Floats, labels: Ints, by: str) -> Floats:
    """Each row's part in the "brier" score or the "nll", from (n, K) probabilities."""
    true_class = probs[np.arange(len(labels)), labels].astype(np.float64)
    if by == "nll":
        with np.errstate(divide="ignore"):
            return np.asarray(-np.log(true_class.clip(max=1)))
    if probs.shape[1] == 2:
        return np.asarray((probs[:, 1].astype(np.float64) - labels) ** 2)
    squares: Floats = np.einsum("ik,ik->i", probs, probs, dtype=np.float64)
    return squares - 2 * true_class + 1


def margins(
    losses: dict[str, Floats],
    risks: dict[str, Floats],
    labels: Ints,
    weights: Weights,
    groups: Ints | None,
    shared_fits: bool,
) -> dict[str, Margin]:
    """Each method's margin, from its loss on every row.

    A method is as far behind the best as the furthest it is behind any rival, so each end of the
    interval is the largest over the rivals. The low end could be too high by luck against any of
    them, so they share its chance to miss. The high end need only hold for the true best.

    With `shared_fits`, each row helped to fit the methods that the other rows score. A pair of
    rows then counts twice, once in each role, which can double the variance, so we double it.

    `risks` holds each method's probabilities of class 1 for a Brier score of two classes, and is
    else empty. With a rare outcome, a few rows decide that score, and if none of them came true the
    losses seem quiet. So the variance is at least what the best method's risks imply.
    """
    finite = {name: loss for name, loss in losses.items() if np.isfinite(loss).all()}
    widen = np.sqrt(2) if shared_fits else 1.0
    found = dict.fromkeys(losses, Margin(np.inf, np.inf, np.inf))
    if risks:
        best = min(finite, key=lambda name: np.average(finite[name], weights=weights))
        doubt = coins(risks[best], labels, weights).variance
        doubt /= (len(labels) if weights is None else weights.sum()) ** 2
    for name, own in finite.items():
        rivals = [other for other in finite if other != name]
        shared_level = 1 - MISS / max(1, len(rivals))
        gaps, lows, highs = [0.0], [0.0], [0.0]
        for rival in rivals:
            difference = own - finite[rival]
            # If a row's outcome flips, the difference moves by twice that of the two risks.
            least = float(doubt @ (2 * (risks[name] - risks[rival])) ** 2) if risks else 0.0
            gap = float(np.average(difference, weights=weights))
            low, _ = mean_interval(difference, weights, groups, shared_level, least)
            _, high = mean_interval(difference, weights, groups, 1 - MISS, least)
            gaps.append(gap)
            lows.append(gap - widen * (gap - low))
            highs.append(gap + widen * (high - gap))
        found[name] = Margin(max(gaps), max(lows), max(highs))
    return found
