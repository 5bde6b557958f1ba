"""The two methods that are a logistic regression on one score: Platt scaling, beta calibration."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from calibkit._inputs.checks import check_count
from calibkit._inputs.scores import finite_limits, log_odds, logits_from, made_finite
from calibkit.basics.arrays import Floats, Ints, Weights
from calibkit.basics.logistic import Fit, logistic_regression, rising_regression
from calibkit.calibrators import cautions, ceiling, wild
from calibkit.calibrators.base import Inputs
from calibkit.calibrators.evidence import imaginary_row
from calibkit.calibrators.one_vs_all import OneVsAll
from calibkit.calibrators.zeros import Tails, squeezed, tails_of


def platt_targets(positive: Ints, weights: Weights) -> Floats:
    """(N+ + 1) / (N+ + 2) in place of 1, and 1 / (N- + 2) in place of 0."""
    counts = np.bincount(positive, weights, minlength=2) / imaginary_row(positive, weights)
    negatives, positives = counts
    return np.array([1 / (negatives + 2), (positives + 1) / (positives + 2)]).take(positive)


class Sigmoid(NamedTuple):
    """One fitted map, and what was learnt on the way."""

    fit: Fit
    tails: Tails
    limits: Floats
    z: Floats  # the validation log-odds, as the regression saw them
    left_out: wild.Mask | None


class OnLogOdds(OneVsAll):
    """A one-vs-all method whose maps are logistic regressions on each class's log-odds."""

    limits_: list[Floats]
    tails_: list[Tails]
    _coefficients: tuple[str, ...]  # the attributes that hold the slopes, and then the intercept

    def __init__(
        self, smooth_targets: bool = True, *, max_iter: int = 500, inputs: Inputs = "logits"
    ) -> None:
        super().__init__(inputs=inputs)
        self.smooth_targets = smooth_targets
        self.max_iter = max_iter

    def _columns(self, z: Floats) -> Floats:
        """What the regression takes: a row for each slope."""
        raise NotImplementedError

    def _regression(self, columns: Floats, targets: Floats, weights: Weights) -> Fit:
        raise NotImplementedError

    def _is_published(self) -> bool:
        return not self.smooth_targets

    def _falls_back(self) -> bool:
        # One map has only two or three numbers to learn, and the model itself is among its curves.
        return self.smooth_targets and self.n_columns_ > 1

    def _as_probability(self, feature: Floats) -> Floats:
        return np.asarray(expit(feature))

    def _features(self, scores: Floats) -> Floats:
        return log_odds(scores if self.inputs == "logits" else logits_from(scores))

    def _curve(self, coefficients: Floats, z: Floats) -> Floats:
        *slopes, intercept = coefficients
        terms = [slope * column for slope, column in zip(slopes, self._columns(z))]
        return np.asarray(expit(sum(terms) + intercept))

    def _fit(self, scores: Floats, labels: Ints, weights: Weights) -> None:
        check_count(self.max_iter, "max_iter")
        super()._fit(scores, labels, weights)
        if self._is_published():
            cautions.check_brier(self._probs, self._predict, scores, labels, weights)

    def _fit_one(self, feature: Floats, positive: Ints, weights: Weights) -> dict[str, Any]:
        targets = platt_targets(positive, weights) if self.smooth_targets else positive * 1.0
        fit_under = partial(self._sigmoid, feature, positive, targets, weights)
        best = fit_under(tails_of(feature, weights) if self.inputs == "probs" else None)

        def brier(one: Sigmoid) -> Floats:
            return (self._curve(one.fit.coefficients, one.z) - positive) ** 2

        guarded = self.smooth_targets and self.n_columns_ == 1  # more classes fall back instead
        if guarded and np.abs(best.z).max() >= ceiling.HUGE:
            before = (expit(feature) - positive) ** 2
            if ceiling.is_called_for(before, brier(best), weights, best.left_out):
                best = ceiling.best_fit(best, fit_under, brier, weights)
        wild.warn_left_out(best.left_out)
        if self.inputs == "logits" and best.tails is not None:
            ceiling.warn_of_ceiling(", ".join(self._coefficients), plain="smooth_targets=False")
        cautions.check_sigmoid(best.fit, best.z, targets)
        named = dict(zip(self._coefficients, best.fit.coefficients.tolist()))
        return named | {"limits_": best.limits, "tails_": best.tails}

    def _sigmoid(
        self, feature: Floats, positive: Ints, targets: Floats, weights: Weights, tails: Tails
    ) -> Sigmoid:
        """The regression on log-odds with these tails, unless a few wild rows decide it."""
        feature = squeezed(feature, tails)
        limits = finite_limits(feature)
        z = made_finite(feature, limits)

        def fit_to(rows: wild.Rows) -> Fit:
            return self._regression(self._columns(z[rows]), targets[rows], wild.some(weights, rows))

        def brier(fit: Fit) -> float:
            squares = 2 * (self._curve(fit.coefficients, z) - positive) ** 2  # of both classes
            return float(squares.sum() if weights is None else squares @ weights)

        far = wild.far_log_odds(z) if self.smooth_targets else []
        fit, left_out = wild.best_despite(far, fit_to, brier)
        return Sigmoid(fit, tails, limits, z, left_out)

    def _predict_one(self, feature: Floats, k: int) -> Floats:
        z = made_finite(squeezed(feature, self.tails_[k]), self.limits_[k])
        return self._curve(np.array([getattr(self, name)[k] for name in self._coefficients]), z)


class PlattScaling(OnLogOdds):
    """sigmoid(a z + b), with a and b fitted by NLL. With K classes it goes one-vs-all.

    z is a logit, or any real score such as an SVM's margin. Probabilities become log-odds
    first, with exactly 0 and 1 placed just beyond the other validation scores. See chapter 9.

    Parameters
    ----------
    smooth_targets : bool
        Fit to (N+ + 1) / (N+ + 2) and 1 / (N- + 2) in place of 1 and 0, as Platt (1999) and
        scikit-learn do, so that the fit is finite when the scores separate the classes. A few
        wild scores are then left out if they would decide it. With two classes, z may be put under
        a ceiling, as in `TemperatureScaling`. With more, each answer keeps a share of the model's
        own probability: the share that cross-validation prefers. False is plain logistic
        regression, as in Guo et al. (2017).
    max_iter : int
        The most steps that the optimiser may take.
    inputs : "logits" or "probs"
        What the scores are.

    Attributes
    ----------
    a_, b_ : lists of float
        One item a class, or one in all for two classes. Under a ceiling they act on the squeezed
        z, so use `predict_proba` to apply them.
    unchanged_ : list of float
        The share of the model's own probability, likewise. It is 0 for two classes.

    Examples
    --------
    >>> z, y = [-2, -2, -2, -2, 2, 2, 2, 2], [0, 0, 0, 1, 0, 1, 1, 1]
    >>> cal = ck.PlattScaling(smooth_targets=False).fit(z, y)
    >>> round(cal.a_[0], 3), cal.predict_proba([2]).round(2)
    (0.549, array([[0.25, 0.75]]))
    >>> ck.PlattScaling().fit(z, y).predict_proba([2]).round(2)
    array([[0.33, 0.67]])
    """

    a_: list[float]
    b_: list[float]
    _coefficients = ("a_", "b_")

    def _columns(self, z: Floats) -> Floats:
        return z[None]

    def _regression(self, columns: Floats, targets: Floats, weights: Weights) -> Fit:
        # Minimises the mean of -y log q - (1 - y) log(1 - q), where q = sigmoid(a z + b).
        return logistic_regression(columns, targets, weights, self.max_iter)


class BetaCalibration(OnLogOdds):
    """sigmoid(a log p - b log(1 - p) + c), with a, b >= 0 and c fitted by NLL (Kull et al. 2017).

    Each end of the curve has a slope of its own; a = b is Platt scaling on the log-odds.
    With K classes it goes one-vs-all. See chapter 9.

    Parameters
    ----------
    smooth_targets : bool
        As in `PlattScaling`. False is the published method.
    max_iter : int
        The most steps that the optimiser may take.
    inputs : "logits" or "probs"
        What the scores are.

    Attributes
    ----------
    a_, b_, c_ : lists of float
        One item a class, or one in all for two classes. Under a ceiling they act on a squeezed
        p, so use `predict_proba` to apply them.
    unchanged_ : list of float
        As in `PlattScaling`.

    Examples
    --------
    >>> probs = [0.1] * 4 + [0.9] * 4
    >>> cal = ck.BetaCalibration(inputs="probs").fit(probs, [0, 0, 0, 1, 0, 1, 1, 1])
    >>> cal.predict_proba([0.9]).round(2)
    array([[0.33, 0.67]])
    """

    a_: list[float]
    b_: list[float]
    c_: list[float]
    _coefficients = ("a_", "b_", "c_")

    def _columns(self, z: Floats) -> Floats:
        """log p and -log(1 - p), from the log-odds."""
        bend = np.log1p(np.exp(-np.abs(z)))
        return np.array([np.minimum(z, 0) - bend, np.maximum(z, 0) + bend])

    def _regression(self, columns: Floats, targets: Floats, weights: Weights) -> Fit:
        # Minimises the NLL of sigmoid(a log p - b log(1 - p) + c), with neither slope below 0.
        return rising_regression(columns, targets, weights, self.max_iter)
