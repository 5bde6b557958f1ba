"""The shape of a fault, read from ranges of probability that the outcomes had no say in."""

from __future__ import annotations

import numpy as np
from scipy.special import chdtrc, expit

from calibkit.basics.arrays import Ints
from calibkit.basics.logistic import logistic_regression
from calibkit.diagnosing.cases import Cases
from calibkit.measuring.binning import equal_count_cuts
from calibkit.measuring.slope import CalibrationSlope

FEWEST_IN_A_RANGE = 30  # on average


def ranges(cases: Cases, most: int) -> Ints:
    """Each case's range of probability, of at most so many, numbered from the lowest.

    Ranges of equal count would bury the few high risks of a rare event among many low ones. So
    a case counts for more, the more doubtful it is.
    """
    doubt = cases.p * (1 - cases.p)
    importance = cases.w * (doubt + cases.mean(doubt) / 2 + 1e-12)
    count = min(most, len(cases) // FEWEST_IN_A_RANGE + 1)
    cuts = equal_count_cuts(cases.p, count, importance)
    if count > 1 and len(cuts) == 0:  # most cases share the highest probability: part them off
        cuts = np.unique(cases.p)[-2:-1]
    return np.searchsorted(cuts, cases.p)


def directions(cases: Cases, level: float) -> tuple[bool, bool]:
    """Whether the outcome anywhere rises with the probability, and whether it anywhere falls.

    A rise is a range whose interval, at this level, lies wholly above that of an earlier one.
    """
    _, _, low, high = cases.frequencies(ranges(cases, 7), level)
    rises = any(low[i] > high[:i].min() for i in range(1, len(low)))
    falls = any(high[i] < low[:i].max() for i in range(1, len(low)))
    return rises, falls


def is_bent(cases: Cases) -> bool:
    """Whether a fault is left after the best slope and shift: Hosmer and Lemeshow's test."""
    cases = cases[(cases.p > 0) & (cases.p < 1)]
    if len(np.unique(cases.y)) < 2:
        return False
    line = logistic_regression(cases.log_odds[None], cases.y.astype(float), cases.weights, 100)
    slope, shift = line.coefficients
    gaps = []
    for part in cases.split(ranges(cases, 10)):
        straightened = part.with_event(expit(slope * part.log_odds + shift), part.y)
        gaps.append(straightened.standard_gap())
    freedom = len(gaps) - 2  # the line has used up two
    return bool(freedom > 0 and chdtrc(freedom, np.sum(np.square(gaps))) < 0.01)


def turns(cases: Cases) -> bool:
    """Whether the best parabola in the log-odds has its turning point among the cases."""
    z = cases.log_odds
    if len(np.unique(z)) < 3:
        return False
    fit = logistic_regression(np.array([z, z**2]), cases.y.astype(float), cases.weights, 100)
    linear, square, _ = fit.coefficients
    first, last = linear + 2 * square * np.quantile(z, [0.025, 0.975])  # the slope at each end
    return bool(first * last < 0)


def leaning(cases: Cases, least: float) -> int:
    """1 if the probabilities are too high, -1 if they are too low, and 0 if neither is clear.

    The mean must be off by `least` standard errors, and no range clearly off the other way.
    """
    gap = cases.standard_gap()
    against = [-np.sign(gap) * part.standard_gap() for part in cases.split(ranges(cases, 5))]
    if abs(gap) < least or max(against) > 2.5:
        return 0
    return -int(np.sign(gap))


def slope_noise(line: CalibrationSlope) -> float:
    """The slope's standard error, from its 95% interval."""
    return (line.slope_interval.high - line.slope_interval.low) / (2 * 1.96)
