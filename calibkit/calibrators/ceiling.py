"""A ceiling on the logits, for a model whose huge ones are no more often right than its large ones.

Naive Bayes is wrong with log-probabilities of -500 about as often as with -10. If those rows
decide a fit by NLL, they flatten every other row. If they are left out, new ones cost as much.
So where a plain fit shows either sign, the map is also fitted under a few ceilings c, where a
logit of size d becomes c (1 - exp(-d / c)), and the Brier score chooses.
"""

from collections.abc import Callable

import numpy as np

from calibkit.basics.arrays import Floats, Weights
from calibkit.basics.warnings import warn
from calibkit.calibrators.wild import FEW, Map, Mask, mean_and_noise

CEILINGS = (2.0, 4.0, 8.0, 16.0, 32.0, 64.0)  # in nats
HUGE = 12.0  # nats, or 160,000 to 1. Smaller logits need no ceiling
HARM = 0.01  # the share by which a plain fit may raise the Brier score
CLEAR_GAIN = 2.0  # in standard errors


def is_called_for(before: Floats, after: Floats, weights: Weights, left_out: Mask | None) -> bool:
    """Whether a plain fit raised these rows' Brier score, or left out more than a few rows."""
    if left_out is not None and np.count_nonzero(left_out) > max(1, FEW * len(left_out)):
        return True
    return bool(np.average(after - (1 + HARM) * before, weights=weights) > 0)


def best_fit(
    plain: Map, fit_under: Callable[[Floats], Map], brier: Callable[[Map], Floats], weights: Weights
) -> Map:
    """The fit under the best ceiling, if that is clearly better, or else `plain` itself.

    `fit_under` takes a ceiling as the tails of `zeros.squeezed`. `brier` gives each row's score.
    """
    fits = (fit_under(np.array([0.0, 0.0, ceiling])) for ceiling in CEILINGS)
    best = min(fits, key=lambda fit: np.average(brier(fit), weights=weights))
    gain, noise = mean_and_noise(brier(plain) - brier(best), weights)
    return best if gain > CLEAR_GAIN * noise else plain


def warn_of_ceiling(fitted: str, plain: str) -> None:
    """For those who would apply the `fitted` numbers themselves. `plain` forbids a ceiling."""
    warn(
        "The logits were put under a ceiling",
        f"the largest were no more often right. Use predict_proba, since {fitted} would not suit "
        f"the logits as they are. For the plain formula, fit with {plain}.",
    )
