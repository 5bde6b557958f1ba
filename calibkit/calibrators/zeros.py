"""Where probabilities of exactly 0 and 1 go on the scale of logits.

They are scores beyond what the model can tell, so they belong just past the others. The scale is
bent to bring them there: within two edges it is left alone, and everything beyond an edge is
squeezed, in its order, into a short stretch that ends at 0 or at 1.

With both edges at 0, the same bend is a soft ceiling on the size of every logit.
"""

import numpy as np
from scipy.special import log_softmax

from calibkit._inputs.scores import both_classes, logits_from
from calibkit.basics.arrays import Floats, Weights

Tails = Floats | None  # the low edge, the high edge, and the room beyond each; None for no bend

NEAREST_UNSEEN_EDGE = 7.0  # the logit of 0.999


def tails_of(logits: Floats, weights: Weights) -> Floats:
    """Edges for these validation logits, where 0 and 1 are -inf and +inf, and a room of 1."""
    return np.array([-edge(-logits, weights), edge(logits, weights), 1.0])


def tails_of_probs(probs: Floats, weights: Weights) -> Floats:
    """As `tails_of`, without copying a large array that has no zeros."""
    if probs.ndim == 2 and (least := probs.min(keepdims=True)) > 0:
        return tails_of(logits_from(least), None)
    return tails_of(logits_from(probs), weights)


def edge(logits: Floats, weights: Weights) -> float:
    """The logit above which the scale bends."""
    finite, exact = np.isfinite(logits), np.count_nonzero(np.isposinf(logits))
    if exact == 0:  # then only a new score far beyond all these is touched
        return max(NEAREST_UNSEEN_EDGE, 2 * float(logits.max()))
    if not finite.any():
        return 0.0
    # Not the very highest, or one stray score of 0.99999 would carry every 1 out with it.
    count = np.count_nonzero(finite)
    level = max(0.0, 1 - (1 + min(exact, count) // 20) / count)
    if weights is not None:
        weights = np.broadcast_to(weights, logits.T.shape).T[finite]
    return max(
        0.0, float(np.quantile(logits[finite], level, method="inverted_cdf", weights=weights))
    )


def squeezed(logits: Floats, tails: Tails) -> Floats:
    """A logit that is d beyond an edge comes to lie room * (1 - exp(-d / room)) beyond it."""
    if tails is None:
        return logits
    low, high, room = tails
    if low <= logits.min() and logits.max() <= high:
        return logits
    inside = logits.clip(low, high)
    if room == 0:
        return inside
    beyond = logits - inside
    return np.asarray(inside - np.copysign(room, beyond) * np.expm1(-abs(beyond) / room))


def as_logits(scores: Floats, inputs: str, tails: Tails) -> Floats:
    """Either kind of score as (n, K) logits, with 0 and 1 in their places."""
    if inputs == "probs":
        logits = squeezed(logits_from(scores), tails)
    elif tails is None:
        logits = scores
    else:  # on the scale that their probabilities would have, but a mask stays a mask
        logits = scores.astype(np.float64)
        logits = logits if logits.ndim == 1 else log_softmax(logits, axis=1)
        logits = np.where(np.isinf(scores), scores, squeezed(logits, tails))
    return both_classes(logits) if logits.ndim == 1 else logits
