"""Temperature scaling.

With beta = 1 / T, a row's NLL is logsumexp(beta z) - beta z[label], which is convex in beta. Its
slope is (expected logit - true class's logit), and its curvature is the variance of the logits,
both under the model's own probabilities. Newton's method needs no more than those two.
"""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from calibkit._inputs.scores import in_blocks
from calibkit.basics.arrays import Floats, Ints, Weights, row_blocks
from calibkit.calibrators import cautions, ceiling, wild
from calibkit.calibrators.base import Calibrator, Inputs
from calibkit.calibrators.evidence import imaginary_row
from calibkit.calibrators.solvers.bracketed import Logits, newton
from calibkit.calibrators.zeros import Tails, as_logits, tails_of_probs
from calibkit.measuring.metrics import probs_from

ROOMS = 1.5 ** np.arange(12)  # the distances past the other logits at which zeros are tried


class Temperature(NamedTuple):
    """A fitted temperature, and what was learnt on the way."""

    value: float
    curvature: float | None  # of NLL in 1 / T; None if no row was wrong
    tails: Tails
    far: list[wild.Mask]
    worst: float = 0.0  # how far a true class's logit lay below its row's largest
    left_out: wild.Mask | None = None  # those of the far rows that would have decided T


def nll_derivatives(beta: float, z: Logits) -> tuple[float, float]:
    """The slope and the curvature of the mean NLL."""
    expected, variance = z.moments(beta)
    return expected - z.of_true_class(), variance


def scaled(scores: Floats, inputs: str, temperature: float, tails: Tails) -> Floats:
    """softmax(z / T)."""
    z = as_logits(scores, inputs, tails).astype(np.float64)
    with np.errstate(over="ignore"):
        return probs_from((z - z.max(axis=1, keepdims=True)) / temperature)


def best_temperature(
    scores: Floats, labels: Ints, weights: Weights, inputs: str, tails: Tails
) -> Temperature:
    """The T with the least NLL, unless a few wild rows decide that."""
    to_logits = partial(as_logits, inputs=inputs, tails=tails)
    every_row = Logits(scores, labels, weights, to_logits)
    far = wild.far_rows(-every_row.true, wild.typical(every_row.some_margins()))

    def fit_to(rows: wild.Rows) -> Temperature:
        z = every_row.only(rows)
        if not z.has_errors:
            return Temperature(1.0, None, tails, far)
        beta, curvature = newton(nll_derivatives, z)
        return Temperature(1 / beta, curvature, tails, far)

    def brier(fit: Temperature) -> float:
        predict = partial(scaled, inputs=inputs, temperature=fit.value, tails=tails)
        return wild.total_brier(predict, scores, labels, weights)

    fit, left_out = wild.best_despite(far, fit_to, brier)
    return fit._replace(worst=-every_row.true.min(), left_out=left_out)


def fit_temperature(scores: Floats, labels: Ints, weights: Weights, inputs: str) -> Temperature:
    """The T for the scores as they are, unless that does harm which a ceiling on them undoes."""

    def brier(fit: Temperature, z: Floats = scores, y: Ints = labels) -> Floats:
        predict = partial(scaled, inputs=inputs, temperature=fit.value, tails=fit.tails)
        return wild.brier_in_blocks(predict, z, y)

    plain = with_zeros_placed(scores, labels, weights, inputs)
    if plain.worst < ceiling.HUGE:
        return plain
    untouched = Temperature(1.0, None, None, [])
    # A sample nearly always settles it.
    for z, y, w in cautions.sample(scores, labels, weights), (scores, labels, weights):
        if not ceiling.is_called_for(brier(untouched, z, y), brier(plain, z, y), w, plain.left_out):
            return plain
    fit_under = partial(best_temperature, scores, labels, weights, inputs)
    return ceiling.best_fit(plain, fit_under, brier, weights)


def with_zeros_placed(scores: Floats, labels: Ints, weights: Weights, inputs: str) -> Temperature:
    """`best_temperature`, and for probabilities a place for their zeros.

    Zeros start just below the other scores. But rounding can turn most of a hundred classes into
    zeros, which together would then take too much. So they are moved down until they are promised
    at most one row more than they came true.
    """
    if inputs == "logits":
        return best_temperature(scores, labels, weights, inputs, None)
    low, high, _ = tails_of_probs(scores, weights)
    for room in ROOMS:
        fit = best_temperature(scores, labels, weights, inputs, np.array([low, high, room]))
        if promised_in_vain(fit, scores, labels, weights) <= imaginary_row(labels, weights):
            break
    return fit


def promised_in_vain(fit: Temperature, probs: Floats, labels: Ints, weights: Weights) -> float:
    """How many more rows the fit expects of classes with probability 0 than there are."""
    excess = 0.0
    for rows in row_blocks(probs):
        block = probs[rows]
        zero = np.column_stack([block >= 1, block == 0]) if block.ndim == 1 else block == 0
        if zero.any():
            promised = np.sum(scaled(block, "probs", fit.value, fit.tails), axis=1, where=zero)
            gaps = promised - zero[np.arange(len(zero)), labels[rows]]
            excess += gaps.sum() if weights is None else gaps @ weights[rows]
    return excess


class TemperatureScaling(Calibrator):
    """softmax(z / T), with the one T > 0 that minimises NLL. No prediction changes.

    NLL is the mean of -log softmax(z / T)[label]. See chapter 12.

    A few wrong rows with wild logits, over twice as far out as any other, are left out if they
    would decide T. A probability of exactly 0 is given a logit just below the others.

    A model such as naive Bayes has many wrong rows with huge logits, and the T that suits them
    makes the Brier score worse than it was. If it does, and a ceiling c clearly mends that, each
    log-probability l first becomes -c (1 - exp(l / c)), which keeps the classes in their order.

    If the validation set has no errors, no T is best: the fit warns and leaves T = 1. If the
    scores say nothing about the labels, it warns and returns a large, finite T. It also warns
    if the scores need a shift, as class weights make them, which no T can give.

    Parameters
    ----------
    ceiling : bool
        Whether such a ceiling may be used. If not, the map is always a division by T.
    inputs : "logits" or "probs"
        What the scores are.

    Attributes
    ----------
    temperature_ : float
        Above 1 it softens an overconfident model; below 1 it sharpens an underconfident one.
        Under a ceiling it divides the squeezed logits, so use `predict_proba` to apply it.

    Examples
    --------
    >>> logits, labels = [[4.0, 0.0]] * 4, [0, 0, 0, 1]
    >>> cal = ck.TemperatureScaling().fit(logits, labels)
    >>> round(cal.temperature_, 2), cal.predict_proba([[4.0, 0.0]]).round(2)
    (3.64, array([[0.75, 0.25]]))
    """

    _most_scores = np.inf
    _has_prior = False

    def __init__(self, *, ceiling: bool = True, inputs: Inputs = "logits") -> None:
        super().__init__(inputs=inputs)
        self.ceiling = ceiling

    def _fit(self, scores: Floats, labels: Ints, weights: Weights) -> None:
        if not isinstance(self.ceiling, bool | np.bool_):
            raise ValueError(
                f"ceiling must be True or False, not {self.ceiling!r}. The fit chooses its height."
            )
        find = fit_temperature if self.ceiling else with_zeros_placed
        fit = find(scores, labels, weights, self.inputs)
        self.temperature_, self.tails_ = fit.value, fit.tails
        wild.warn_left_out(fit.left_out)
        if self.inputs == "logits" and fit.tails is not None:  # which people divide by T themselves
            ceiling.warn_of_ceiling("temperature_", plain="ceiling=False")
        if fit.curvature is None and np.ptp(self._probs(scores), axis=1).any():
            cautions.warn_no_errors(
                "NLL falls for ever as T goes to 0, so T has no finite best value and is left at 1"
            )
        else:
            sharpness = max(0, fit.curvature or 0) / fit.value**2
            cautions.check_temperature(self._predict, scores, labels, weights, sharpness)

    def _predict(self, scores: Floats) -> Floats:
        return in_blocks(lambda z: scaled(z, self.inputs, self.temperature_, self.tails_), scores)

    def predict(self, scores: ArrayLike) -> Ints:
        """The likeliest class of each row: the same as before calibration.

        Parameters
        ----------
        scores : array
            As in `predict_proba`.
        """
        return np.asarray(self._logits(self._check_new(scores)).argmax(axis=1))
