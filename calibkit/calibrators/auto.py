"""The default repair: a temperature, and departures from it that the rows must pay for.

`auto_temperature` has the first step. The departures are in `auto_departures`, and for two classes
in `auto_bends`.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from calibkit._inputs.checks import count_classes
from calibkit._inputs.scores import in_blocks, logits_from
from calibkit.basics.arrays import Floats, Ints, Weights, row_blocks
from calibkit.calibrators import cautions
from calibkit.calibrators.auto_bends import best_line, positions
from calibkit.calibrators.auto_departures import HIGHEST_PRICE, best_map
from calibkit.calibrators.auto_temperature import (
    best_temperature,
    best_temperature_and_shift,
    floor_for,
    gaps_of,
    tempered,
)
from calibkit.calibrators.base import Calibrator
from calibkit.calibrators.evidence import worth_of_thinned_rows
from calibkit.calibrators.solvers.two_views import Block, Map, curvature_over_noise, new_logits

MOST_SCORES_FOR_TEMPERATURE = 500_000  # a sample is enough, since A can mend what it leaves
MOST_SCORES_IN_FLOAT64 = 4_000_000  # with more, float32 halves a fit's time and memory


def rows_for_temperature(scores: Floats) -> Ints | slice:
    if scores.size <= MOST_SCORES_FOR_TEMPERATURE:
        return slice(None)
    count = max(1, MOST_SCORES_FOR_TEMPERATURE // scores[0].size)
    return np.random.default_rng(0).choice(len(scores), count, replace=False)


def by_class(masked: NDArray[np.bool_]) -> NDArray[np.bool_] | None:
    """A mask as the solver takes it: a row a class, or None if it hides nothing."""
    return masked.T if masked.any() else None


class AutoCalibration(Calibrator):
    """The repair to start with, for any classifier. It has nothing to tune.

    First a temperature: r = softmax(z / T), with a little of the probability spread over
    all the classes, so that no score is 0. Then softmax(A log r + B r + b), fitted by NLL. Every
    departure from A = I, B = 0 and b = 0 costs its square times a price, which is low only if
    the validation rows show a fault that the temperature has left. See chapter 21.

    It builds on structured matrix scaling (Berta et al. 2025), which has the A and the b.

    With two classes, the log-odds get a shift beside their temperature, and the departures are
    bends in a broken line. That line rises, so it keeps the rows in their order.

    The likeliest class of a row may change. If none may, use `TemperatureScaling`.

    Parameters
    ----------
    inputs : "logits" or "probs"
        What the scores are.

    Attributes
    ----------
    temperature_, floor_ : float
        T, and the share of the probability that is spread over the classes.
    price_ : float
        Over 10, the map is little more than its first step. The lower, the further it departs.
    weights_ : array of shape (2, K, K) or (2, K, 1)
        A and B, for three classes or more. With over 40 they are diagonal, and this has the
        diagonals.
    bias_ : array of shape (K,)
        The offsets b, for three classes or more.
    shift_ : float
        For two classes, what is added to z / T.
    corners_, heights_ : arrays
        For two classes, the broken line, from the log-odds of r to the new log-odds.

    Examples
    --------
    A model that says 50% and 90% where the truth is 10% and 50%, which no temperature can mend:

    >>> probs = [0.5] * 100 + [0.9] * 100
    >>> labels = [1] * 10 + [0] * 90 + [1] * 50 + [0] * 50
    >>> cal = ck.AutoCalibration(inputs="probs").fit(probs, labels)
    >>> cal.predict_proba([0.5, 0.9])[:, 1].round(1)
    array([0.1, 0.5])
    """

    def _fit(self, scores: Floats, labels: Ints, weights: Weights) -> None:
        absent = np.bincount(labels, minlength=count_classes(scores)) == 0
        cautions.check_classes(np.flatnonzero(absent), len(absent), published=False)
        cautions.check_for_errors(self._logits, scores, labels)
        self.floor_ = floor_for(scores, labels, weights, self.inputs)
        if scores.ndim == 1:
            self._fit_line(scores, labels, weights)
        else:
            self._fit_matrices(scores, labels, weights, absent)

    def _fit_line(self, scores: Floats, labels: Ints, weights: Weights) -> None:
        z = self._log_odds(scores)
        counts = np.ones(len(labels)) if weights is None else weights
        if self.inputs == "logits":  # a masked row has only one answer, and teaches nothing
            free = np.isfinite(z)
            z, labels, counts = z[free], labels[free], counts[free]
        if labels.all() or not labels.any():  # one class alone would be given everything
            self.temperature_, self.shift_, self.price_ = 1.0, 0.0, HIGHEST_PRICE
            self.corners_ = self.heights_ = np.array([-1e3, 1e3])
            return
        # Two numbers can trust the light rows fully. The bends would follow each heavy one.
        full = counts if weights is None else counts * worth_of_thinned_rows(labels, counts)
        self.temperature_, self.shift_ = best_temperature_and_shift(z, labels, full, self.floor_)
        x = positions(self._shifted(z), self.floor_)
        cautions.check_signal(x, labels, counts)
        (self.corners_, self.heights_), self.price_ = best_line(x, labels, counts, self.floor_)

    def _fit_matrices(
        self, scores: Floats, labels: Ints, weights: Weights, absent: NDArray[np.bool_]
    ) -> None:
        """A class with no row is left out of the fit, or it would be given almost nothing."""
        counts = np.ones(len(labels)) if weights is None else weights
        some = rows_for_temperature(scores)
        logits = self._logits(scores[some])
        gaps = gaps_of(np.where(absent, -np.inf, logits))
        most = worth_of_thinned_rows(labels, weights)
        self.temperature_ = best_temperature(gaps, labels[some], most * counts[some], self.floor_)
        probs = tempered(gaps_of(logits), self.temperature_, self.floor_)
        cautions.check_signal(probs.T, labels[some], None if weights is None else weights[some])

        dtype = np.float64 if scores.size <= MOST_SCORES_IN_FLOAT64 else np.float32
        blocks = [
            Block(
                views=self._views(scores[rows]).astype(dtype, copy=False),
                masked=by_class(self._masked(scores[rows]) | absent),
                labels=labels[rows],
                weights=counts[rows],
            )
            for rows in row_blocks(scores)
        ]
        fitted, self.price_ = best_map(blocks)
        # If a common class was thinned, the rows show far more than their effective number says.
        if most > 1 and (worth := min(most, curvature_over_noise(fitted, blocks))) > 1:
            blocks = [block._replace(weights=worth * block.weights) for block in blocks]
            fitted, self.price_ = best_map(blocks)
        self.weights_, self.bias_ = fitted

    def _predict(self, scores: Floats) -> Floats:
        by_line = hasattr(self, "corners_")
        return in_blocks(self._apply_line if by_line else self._apply_matrices, scores)

    def _apply_line(self, scores: Floats) -> Floats:
        z = self._log_odds(scores)
        new = np.interp(positions(self._shifted(z), self.floor_), self.corners_, self.heights_)
        if self.inputs == "logits":
            new = np.where(np.isinf(z), z, new)
        return np.asarray(expit(np.column_stack([-new, new])))

    def _apply_matrices(self, scores: Floats) -> Floats:
        fitted = Map(self.weights_, self.bias_)
        odds = np.exp(new_logits(fitted, self._views(scores), by_class(self._masked(scores))))
        return np.asarray((odds / odds.sum(axis=0)).T)

    def _log_odds(self, scores: Floats) -> Floats:
        return logits_from(scores) if self.inputs == "probs" else scores.astype(np.float64)

    def _shifted(self, z: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.asarray(z / self.temperature_ + self.shift_)

    def _views(self, scores: Floats) -> Floats:
        """log r and r: shape (2, K, n)."""
        r = tempered(gaps_of(self._logits(scores)), self.temperature_, self.floor_)
        return np.stack([np.log(r), r])
