"""The three methods that are softmax(W z + b): vector scaling, matrix scaling and Dirichlet."""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np
from scipy.special import log_softmax, softmax

from calibkit._inputs.checks import check_number, check_size, count_classes
from calibkit._inputs.scores import finite_limits, in_blocks, made_finite
from calibkit.basics.arrays import Floats, Ints, Weights
from calibkit.basics.warnings import warn
from calibkit.calibrators import cautions, wild
from calibkit.calibrators.base import Calibrator, Inputs
from calibkit.calibrators.evidence import count_rows, imaginary_row
from calibkit.calibrators.solvers.bracketed import Logits, newton
from calibkit.calibrators.solvers.lbfgs import Likelihood, Strength, lbfgs
from calibkit.calibrators.temperature import Temperature, fit_temperature, nll_derivatives
from calibkit.calibrators.zeros import Tails, as_logits, tails_of_probs

MOST_MATRIX_CLASSES = 2000  # L-BFGS keeps 25 copies of W: 800 MB


class LinearMap(NamedTuple):
    w: Floats  # a matrix, or a vector that stands for its diagonal
    b: Floats
    converged: bool = True

    def logits(self, z: Floats) -> Floats:
        return np.asarray((z * self.w if self.w.ndim == 1 else z @ self.w.T) + self.b)


def default_strength(classes: int, rows: float) -> Strength:
    """Like a prior, this fades as the rows grow. The K^2 entries off the diagonal need more."""
    return Strength(diagonal=30 / rows, off_diagonal=10 * classes / rows, bias=1 / rows)


def default_penalty(dw: Floats, db: Floats, strength: Strength) -> tuple[float, Floats, Floats]:
    """The cost of moving W and b this far from temperature scaling, and its gradients.

    A change that all the classes' scales share is only another temperature, so it is as cheap as
    a bias. What costs is for the scales to differ, and for the classes to be mixed.
    """
    scales = dw if dw.ndim == 1 else np.diag(dw)
    shared = scales.mean()
    by_w = 2 * strength.diagonal * (scales - shared) + 2 * strength.bias * shared / len(scales)
    if dw.ndim == 2:
        by_w = np.diag(by_w) + 2 * strength.off_diagonal * (dw - np.diag(scales))
    by_b = 2 * strength.bias * db
    # A sum of squares is half its gradient times its argument.
    return float(np.vdot(by_w, dw) + by_b @ db) / 2, by_w, by_b


class LinearScaling(Calibrator):
    """A linear map of the logits, fitted by NLL from the best temperature as its start."""

    weights_: Floats
    bias_: Floats
    tails_: Tails

    def __init__(
        self,
        penalty: float | Literal["auto"] = "auto",
        *,
        max_iter: int | None = None,
        inputs: Inputs = "logits",
    ) -> None:
        super().__init__(inputs=inputs)
        self.penalty = penalty
        self.max_iter = max_iter

    def _is_published(self) -> bool:
        return self.penalty != "auto"

    def _features(self, scores: Floats) -> Floats:
        return as_logits(scores, self.inputs, self.tails_).astype(np.float64)

    def _identity(self, classes: int) -> Floats:
        """The weights that change nothing."""
        raise NotImplementedError

    def _spared(self, w: Floats) -> Floats:
        """The part of the weights that a penalty given as a number leaves alone."""
        raise NotImplementedError

    def _fit(self, scores: Floats, labels: Ints, weights: Weights) -> None:
        classes = count_classes(scores)
        absent = np.flatnonzero(np.bincount(labels, minlength=classes) == 0)
        cautions.check_classes(absent, classes, self._is_published())
        if self.penalty == "auto":
            fit = self._fit_near_temperature(scores, labels, weights, absent)
        else:
            penalty = check_number(self.penalty, 'Unless it is "auto", penalty')
            fit = self._fit_as_published(scores, labels, weights, penalty)
        self.weights_, self.bias_ = fit.w, fit.b
        if not fit.converged:
            warn(
                "The fit did not converge",
                "without a penalty, NLL has no finite minimum if the scores separate some class "
                "from the rest. Use the default penalty, or if you have, raise max_iter.",
            )
        if self._is_published():
            cautions.check_brier(self._probs, self._predict, scores, labels, weights)

    def _validation_features(self, scores: Floats, labels: Ints, weights: Weights) -> Floats:
        """A new, finite array, in the layout that the solver reads fastest."""
        z = in_blocks(self._features, scores, order="F" if scores[0].size < 50 else "C")
        self.limits_ = finite_limits(z)
        z = made_finite(z, self.limits_)
        cautions.check_signal(z, labels, weights, centred=True)
        return z

    def _fit_as_published(
        self, scores: Floats, labels: Ints, weights: Weights, penalty: float
    ) -> LinearMap:
        self.tails_ = tails_of_probs(scores, weights) if self.inputs == "probs" else None
        z = self._validation_features(scores, labels, weights)
        nll = Likelihood(z, labels, weights, self._masked(scores))

        def objective(w: Floats, b: Floats) -> tuple[float, Floats, Floats]:
            """NLL plus the penalty, and the gradients of that in w and in b."""
            value, by_w, by_b = nll(w, b)
            rest = w - self._spared(w)
            value += penalty * float(np.sum(rest**2) + np.sum(b**2))
            return value, by_w + 2 * penalty * rest, by_b + 2 * penalty * b

        logits = Logits(z, labels, weights).every(1 + len(z) // 100_000)  # enough for a start
        beta = newton(nll_derivatives, logits)[0] if logits.has_errors else 1 / (z.std() or 1)
        start = beta * self._identity(z.shape[1]), np.zeros(z.shape[1])
        strength = Strength(penalty if start[0].ndim == 1 else 0, penalty, penalty)
        fit = LinearMap(*lbfgs(objective, start, nll, strength, self.max_iter))
        if penalty > 0:  # then only the part of the map that it spares can run away
            nll(self._spared(fit.w), 0 * fit.b)
        if nll.separated:
            cautions.warn_separable()
        return fit

    def _fit_near_temperature(
        self, scores: Floats, labels: Ints, weights: Weights, absent: Ints
    ) -> LinearMap:
        """Minimise NLL plus a penalty on how far the map is from temperature scaling."""
        cautions.check_for_errors(self._logits, scores, labels)
        temperature = fit_temperature(scores, labels, weights, self.inputs)
        self.tails_ = temperature.tails
        x = self._validation_features(scores, labels, weights)
        classes = x.shape[1]
        centre, unit = standardise(x, temperature)
        start = LinearMap(
            w=self._identity(classes) * unit / temperature.value,
            b=(centre - centre.max()) / temperature.value,
        )
        evidence = count_rows(labels, weights) / imaginary_row(labels, weights)
        strength = default_strength(classes, evidence)
        # A class with no row is left out of the fit, so its logit stays as the temperature has it.
        masked = self._masked(scores)
        if len(absent):
            masked = masked | np.isin(np.arange(classes), absent)

        def fit_to(rows: wild.Rows) -> LinearMap:
            nll = Likelihood(x[rows], labels[rows], wild.some(weights, rows), masked[rows])

            def objective(w: Floats, b: Floats) -> tuple[float, Floats, Floats]:
                value, by_w, by_b = nll(w, b)
                cost, cost_by_w, cost_by_b = default_penalty(w - start.w, b - start.b, strength)
                return value + cost, by_w + cost_by_w, by_b + cost_by_b

            w, b, converged = lbfgs(objective, (start.w, start.b), nll, strength, self.max_iter)
            # The same map, for logits that have not been standardised.
            return LinearMap(w / unit, LinearMap(w, b).logits(-centre / unit), converged)

        def brier(fit: LinearMap) -> float:
            return wild.total_brier(lambda z: self._apply(fit, z), scores, labels, weights)

        fit, left_out = wild.best_despite(temperature.far, fit_to, brier)
        wild.warn_left_out(left_out)
        return fit

    def _apply(self, fit: LinearMap, scores: Floats) -> Floats:
        logits = fit.logits(made_finite(self._features(scores), self.limits_))
        logits[self._masked(scores)] = -np.inf
        return np.asarray(softmax(logits, axis=1))

    def _predict(self, scores: Floats) -> Floats:
        fit = LinearMap(self.weights_, self.bias_)
        return in_blocks(lambda block: self._apply(fit, block), scores)


def standardise(z: Floats, temperature: Temperature) -> tuple[Floats, float]:
    """Centre each column and divide by T, in place, so that the penalty means the same anywhere.

    Scores that need a shift can make T huge. Their spread is then the unit.
    """
    some_rows = z[:: 1 + len(z) // 2000]
    centre = np.median(some_rows, axis=0)
    spread = float(np.sqrt(np.mean((some_rows - centre) ** 2)))
    unit = min(temperature.value, 2 * spread) or 1.0
    z -= centre
    z /= unit
    return centre, unit


class VectorScaling(LinearScaling):
    """softmax(w * z + b): a scale and a bias for each class, fitted by NLL.

    NLL is the mean of -log softmax(w * z + b)[label]. See chapter 11.

    Parameters
    ----------
    penalty : "auto" or float
        "auto" pulls the map towards temperature scaling, and less so the more rows there are.
        With n rows, and the logits centred and divided by T, it adds to the mean NLL
        `(30 * sum((w - mean(w))**2) + (mean(w) - 1)**2 + sum(b**2)) / n`. It also leaves out a
        class that has no row, and a few wild rows if they would decide the fit. Where
        `TemperatureScaling` would put a ceiling on the logits, z is what is under that ceiling.
        A number adds `penalty * (sum((w - mean(w))**2) + sum(b**2))` to the mean NLL, on the
        logits as they are, so 0 is the published method.
    max_iter : int, optional
        The most steps that the optimiser may take: by default 100, or 2,000 with a penalty.
        Without a penalty NLL may have no minimum. The fit then warns, and stops at this limit
        or as soon as it has every validation row right.
    inputs : "logits" or "probs"
        What the scores are.

    Attributes
    ----------
    weights_, bias_ : arrays of shape (K,)
        w and b.

    Examples
    --------
    >>> cal = ck.VectorScaling(0).fit([[4, 0]] * 4 + [[0, 4]] * 4, [0, 0, 0, 1, 1, 1, 1, 0])
    >>> cal.predict_proba([[4, 0]]).round(2)
    array([[0.75, 0.25]])
    """

    def _identity(self, classes: int) -> Floats:
        return np.ones(classes)

    def _spared(self, w: Floats) -> Floats:
        return np.full_like(w, w.mean())


class MatrixScaling(LinearScaling):
    """softmax(W z + b), fitted by NLL: K^2 + K parameters, which need a penalty.

    NLL is the mean of -log softmax(W z + b)[label]. K can be at most 2,000. See chapter 11.

    Parameters
    ----------
    penalty : "auto" or float
        "auto" is as in `VectorScaling`, for W's diagonal, and adds 10 K / n times the sum of
        squares of its other entries.
        A number adds `penalty` times the sum of squares of b and of W's off-diagonal entries to
        the mean NLL, after Kull et al. (2019), so 0 is the published method.
    max_iter : int, optional
        The most steps that the optimiser may take: by default 100, or 2,000 with a penalty.
        Without a penalty NLL may have no minimum. The fit then warns, and stops at this limit
        or as soon as it has every validation row right.
    inputs : "logits" or "probs"
        What the scores are.

    Attributes
    ----------
    weights_, bias_ : arrays of shape (K, K) and (K,)
        W and b. Row k of W makes the new logit of class k.

    Examples
    --------
    >>> cal = ck.MatrixScaling(0).fit([[4, 0]] * 4 + [[0, 4]] * 4, [0, 0, 0, 1, 1, 1, 1, 0])
    >>> cal.predict_proba([[4, 0]]).round(2)
    array([[0.75, 0.25]])
    """

    def _fit(self, scores: Floats, labels: Ints, weights: Weights) -> None:
        classes = count_classes(scores)
        advice = "For more, use VectorScaling or TemperatureScaling."
        check_size(classes, MOST_MATRIX_CLASSES, "classes", advice)
        if self.penalty == 0:
            cautions.check_parameters(classes * (classes + 1), count_rows(labels, weights))
        super()._fit(scores, labels, weights)

    def _identity(self, classes: int) -> Floats:
        return np.eye(classes)

    def _spared(self, w: Floats) -> Floats:
        return np.diag(np.diag(w))


class DirichletCalibration(MatrixScaling):
    """softmax(W log p + b): matrix scaling on log-probabilities (Kull et al. 2019).

    See chapter 11. The attributes and the limit on K are those of `MatrixScaling`.

    Parameters
    ----------
    penalty, max_iter, inputs
        As in `MatrixScaling`.

    Examples
    --------
    >>> probs = [[0.9, 0.1]] * 4 + [[0.1, 0.9]] * 4
    >>> cal = ck.DirichletCalibration(0, inputs="probs").fit(probs, [0, 0, 0, 1, 1, 1, 1, 0])
    >>> cal.predict_proba([[0.9, 0.1]]).round(2)
    array([[0.75, 0.25]])
    """

    def _features(self, scores: Floats) -> Floats:
        return np.asarray(log_softmax(super()._features(scores), axis=1))
