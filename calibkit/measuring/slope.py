"""The calibration slope and intercept of Cox (1958): two numbers that can see a rare outcome."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtri

from calibkit._inputs.checks import check_level
from calibkit._inputs.sampling import Sample, check_sample
from calibkit.basics.arrays import Floats, Ints, Weights
from calibkit.basics.logistic import logistic_regression
from calibkit.measuring import noise
from calibkit.measuring.binning import event_forecasts
from calibkit.measuring.noise import Interval


class CalibrationSlope(NamedTuple):
    """What `calibration_slope` returns."""

    slope: float
    intercept: float
    slope_interval: Interval
    intercept_interval: Interval


def overlap(z: Floats, y: Ints) -> bool:
    """Whether no threshold on z parts the outcomes. Only then is there a finite best slope."""
    ones, zeros = z[y == 1], z[y == 0]
    return bool(len(ones) and len(zeros) and ones.min() < zeros.max() and zeros.min() < ones.max())


def finite_log_odds(p: Floats) -> Floats:
    """The log-odds, where exactly 0 or 1 is a score beyond what the model can tell.

    A 0 goes one unit below every other row, and at least so low that all these rows together
    could expect only half an event. A 1 goes likewise above.
    """
    z = logit(p)
    finite, far = z[np.isfinite(z)], np.log(2 * len(z))
    lowest = min(finite.min(initial=0) - 1, -far)
    highest = max(finite.max(initial=0) + 1, far)
    return np.asarray(z.clip(lowest, highest))


def best_shift(z: Floats, y: Ints, weights: Weights) -> float:
    """The b at which sigmoid(z + b) is right on average, which is also the likeliest b."""
    share = np.average(y, weights=weights)

    def excess(b: float) -> float:
        return float(np.average(expit(z + b), weights=weights) - share)

    return float(brentq(excess, logit(share) - z.max() - 1, logit(share) - z.min() + 1))


def calibration_slope(
    probs: ArrayLike,
    labels: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    level: float = 0.95,
) -> CalibrationSlope:
    """Are the probabilities too extreme, and are they too high? Chapter 20.

    With z = log(p / (1 - p)), the slope is a in the logistic regression P(y = 1) = sigmoid(az + b),
    equation 20.1. Below 1 the probabilities are too extreme, and above 1 too timid. The intercept
    is b in sigmoid(z + b), with the slope held at 1, as Van Calster et al. (2016) define it. Below
    0 the probabilities are too high on the whole, and above 0 too low.

    Parameters
    ----------
    probs, labels
        As in `ece`. A probability of exactly 0 or 1 that proved wrong counts as one just beyond
        all the others, and at least as far out as half a case among all the rows.
    sample_weight, groups : arrays of shape (n,), optional
        As in `calibration_test`.
    level : float
        The intervals' coverage, from 0.5 to 0.999.

    Returns
    -------
    CalibrationSlope
        `slope` (ideally 1), `intercept` (ideally 0), `slope_interval` and `intercept_interval`.
        They are Wald intervals, which hold also if the curve does not fit: the variance is the
        one that it implies or the sandwich's, whichever is larger. With weights or groups, the
        jackknife takes the sandwich's place, and Student's t allows for a few that have most say.

    Examples
    --------
    >>> fit = ck.calibration_slope([0.1] * 40 + [0.9] * 40, [1] * 10 + [0] * 40 + [1] * 30)
    >>> round(fit.slope, 2), round(fit.slope_interval.high, 2)
    (0.5, 0.73)
    """
    table, classes, weights, clusters = check_sample(probs, labels, sample_weight, groups)
    p, y = event_forecasts(table, classes)
    fit = fit_slope(p, y, weights, clusters, check_level(level))
    if fit is None:
        raise ValueError(
            "These rows have no finite slope: it takes positives and negatives whose "
            "probabilities overlap. Give more rows, or use ck.diagnose."
        )
    return fit


def fit_slope(
    p: Floats, y: Ints, weights: Weights, groups: Ints | None, level: float
) -> CalibrationSlope | None:
    """`calibration_slope` behind its checks. None if there is no finite slope."""
    z = finite_log_odds(p)
    # Certainties that were all right fit every rising curve. A stand-in would only bend the fit.
    kept = np.ones(len(y), bool)
    for certain in (0, 1):
        if np.all(y[p == certain] == certain):
            kept &= p != certain
    z, y, weights, groups = Sample(z, y, weights, groups).only(kept)
    if not overlap(z, y):
        return None
    a, b = logistic_regression(z[None], y.astype(np.float64), weights, 100).coefficients
    shift = best_shift(z, y, weights)

    usual = noise.usual_weights(z, y, weights)
    ones = np.ones((len(y), 1))
    both = np.column_stack([ones, (z - z.mean()) / z.std()])
    low, high = last_reach(both, expit(a * z + b), y, weights, groups, usual, level)
    slope_interval = Interval(float(a + low / z.std()), float(a + high / z.std()))
    low, high = last_reach(ones, expit(z + shift), y, weights, groups, usual, level)
    return CalibrationSlope(float(a), shift, slope_interval, Interval(shift + low, shift + high))


def last_reach(
    x: Floats,
    fitted: Floats,
    y: Ints,
    weights: Weights,
    groups: Ints | None,
    usual: tuple[Floats, Floats],
    level: float,
) -> Interval:
    """How far down and up the interval reaches from a logistic regression's last coefficient."""
    w = np.ones(len(y)) if weights is None else weights
    doubt = w * fitted * (1 - fitted)
    information = (x.T * doubt) @ x
    if np.linalg.matrix_rank(information) < len(information):
        return Interval(-np.inf, np.inf)
    inverse = np.linalg.inv(information)
    lever = x @ inverse[-1]  # how far a row's miss moves the coefficient
    if weights is None and groups is None:
        # The curve's own variance is too small if the curve does not fit. The sandwich's is too
        # small if few rows happened to be surprises.
        variance = max(inverse[-1, -1], np.sum(((y - fitted) * lever) ** 2))
        half = float(ndtri((1 + level) / 2) * np.sqrt(variance))
        return Interval(-half, half)

    unit = np.arange(len(y)) if groups is None else np.unique(groups, return_inverse=True)[1]
    if unit.max() == 0:
        return Interval(-np.inf, np.inf)

    def totals(values: Floats) -> Floats:
        """For each unit, the sum of values * x."""
        return np.column_stack([np.bincount(unit, values * column) for column in x.T])

    # The jackknife: leave a unit out, and take one Newton step on the information of the rest.
    own = np.stack([totals(doubt * column) for column in x.T], axis=1)
    rest = (1 + 1e-9) * information - own  # never quite 0, even if one unit has all the say
    pulls = np.linalg.solve(rest, totals(w * (y - fitted))[..., None])[:, -1, 0]
    implied = noise.coins_between(fitted, y, w, *usual).variance @ lever**2
    return noise.interval_round(0.0, pulls, level, float(implied))
