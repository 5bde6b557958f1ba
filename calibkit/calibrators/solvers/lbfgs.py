"""L-BFGS for softmax(W z + b), in units that make the loss about equally curved everywhere.

W is a matrix, or a vector that stands for its diagonal. The units change the path that the
optimiser takes, and not the minimum.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from calibkit._inputs.checks import check_count
from calibkit.basics.arrays import BLOCK, Floats, Ints, Weights
from calibkit.basics.logistic import inverse_root

MOST_OWN_UNITS = 200  # classes, up to which each row of W can have a matrix of units
SAFE_LOGIT = 150  # up to this size, exponentials and their products stay far inside float64

Objective = Callable[[Floats, Floats], tuple[float, Floats, Floats]]  # W, b -> value, gradients


class Strength(NamedTuple):
    """What a penalty multiplies the squares of each kind of parameter by."""

    diagonal: float
    off_diagonal: float
    bias: float


class Likelihood:
    """Maps W and b to the mean NLL of softmax(W z + b), and its gradients.

    This is where a fit spends its time. So it works in place, on blocks that stay in the
    processor's cache. With few classes, give z in Fortran's order: NumPy reduces short rows slowly.
    """

    def __init__(
        self, z: Floats, labels: Ints, weights: Weights, masked: NDArray[np.bool_]
    ) -> None:
        self.z, self.labels = z.T, labels
        self.masked = masked.T if masked.any() else None
        self.share = np.full(len(z), 1 / len(z)) if weights is None else weights / weights.sum()
        self.separated = False  # whether the latest W and b had every row right
        self.reach = np.maximum(self.z.max(axis=1), -self.z.min(axis=1))  # of each class's logits

    def blocks(self, w: Floats, b: Floats) -> Iterator[tuple[slice, Floats, Floats]]:
        """Each block's place, its z, and its W z + b less each example's largest."""
        size = max(BLOCK // 2 // len(b), 500 if w.ndim == 2 else 10)
        for start in range(0, len(self.labels), size):
            rows = slice(start, start + size)
            z = self.z[:, rows]
            logits = w @ z if w.ndim == 2 else w[:, None] * z
            logits += b[:, None]
            if self.masked is not None:
                logits[self.masked[:, rows]] = -np.inf
            logits -= logits.max(axis=0)
            yield rows, z, logits

    def __call__(self, w: Floats, b: Floats) -> tuple[float, Floats, Floats]:
        if self.is_ordinary(w, b):
            self.separated = False
            return self.without_shifts(w, b)
        nll, by_w, by_b = 0.0, np.zeros_like(w), np.zeros_like(b)
        self.separated = True
        for rows, z, logits in self.blocks(w, b):
            n, share = z.shape[1], self.share[rows]
            true_class = self.labels[rows], np.arange(n)
            true = logits[true_class]
            self.separated = self.separated and not true.any() and np.sum(logits == 0) == n
            slope = np.exp(np.maximum(logits, -200, out=logits), out=logits)  # underflow is slow
            total = slope.sum(axis=0)
            slope *= share / total
            slope[true_class] -= share
            nll += float((np.log(total) - true) @ share)
            by_w += slope @ z.T if w.ndim == 2 else np.einsum("ki,ki->k", slope, z)
            by_b += slope @ np.ones(n)
        return nll, by_w, by_b

    def is_ordinary(self, w: Floats, b: Floats) -> bool:
        """Whether W is a vector, no logit is masked or huge, and some early row is wrong."""
        if w.ndim == 2 or self.masked is not None or max(abs(w) * self.reach + abs(b)) > SAFE_LOGIT:
            return False
        first = w[:, None] * self.z[:, :100] + b[:, None]
        return bool(np.any(first.argmax(axis=0) != self.labels[:100]))

    def without_shifts(self, w: Floats, b: Floats) -> tuple[float, Floats, Floats]:
        """The same results, sooner, where no example's largest logit need be subtracted.

        Since exp(w z + b) = exp(w z) exp(b), all but three passes are products with a vector.
        """
        true_z = self.z[self.labels, np.arange(len(self.labels))]
        seen_w = np.bincount(self.labels, self.share * true_z, len(b))
        seen_b = np.bincount(self.labels, self.share, len(b))
        log_total, expected_w, expected_b = 0.0, np.zeros_like(w), np.zeros_like(b)
        factor, size = np.exp(b), max(BLOCK // 2 // len(b), 10)
        for start in range(0, len(self.labels), size):
            z, share = self.z[:, start : start + size], self.share[start : start + size]
            odds = w[:, None] * z
            total = factor @ np.exp(odds, out=odds)
            log_total += float(np.log(total) @ share)
            expected_b += odds @ (share / total)
            expected_w += np.multiply(odds, z, out=odds) @ (share / total)
        nll = log_total - float(w @ seen_w + b @ seen_b)
        return nll, factor * expected_w - seen_w, factor * expected_b - seen_b

    def doubts(self, beta: float, floor: float) -> Iterator[tuple[Floats, Floats]]:
        """Blocks of z, and of the NLL's curvature in each logit at softmax(beta z)."""
        classes = len(self.z)
        for rows, z, logits in self.blocks(np.full(classes, beta), np.zeros(classes)):
            p = np.exp(np.maximum(logits, -60).astype(np.float32))
            p /= p.sum(axis=0)
            yield z, (p * (1 - p) + floor / classes) * self.share[rows]


def vector_units(nll: Likelihood, beta: float, strength: Strength) -> Floats:
    """(K, 2, 2): for each class, steps in (w, b) that undo the correlation between the two."""
    typical = np.median(nll.z[:, :100], axis=1)  # subtracted, or an offset would swamp the spread
    sums = np.zeros((3, len(typical)))
    for z, doubt in nll.doubts(beta, 1e-4):
        x = z - typical[:, None]
        moment = doubt * x
        sums += [doubt.sum(axis=1), moment.sum(axis=1), (moment * x).sum(axis=1)]
    mass, mean, square = sums
    centre = (mean + mass * typical) / (mass + 2 * strength.bias)
    off = centre - typical
    curvature = square - 2 * off * mean + off**2 * mass
    curvature += 2 * (strength.diagonal + strength.bias * centre**2)
    unit_w = np.where(curvature > 1e-20, curvature, np.inf) ** -0.5  # 0 for a constant logit
    units = [[unit_w, -centre * unit_w], [0 * unit_w, (mass + 2 * strength.bias) ** -0.5]]
    return np.array(units).transpose(2, 0, 1)


def matrix_units(nll: Likelihood, beta: float, strength: Strength) -> Floats:
    """Steps in a row of (W, b) that undo the correlation between the logits.

    Each row of W gets units of its own, if their K^3 numbers are affordable and worth it: where a
    penalty spares a different entry of each row, or where many examples make each step dear.
    """
    classes = len(nll.z)

    def products(z: Floats, weights: Floats) -> Floats:
        x = np.vstack([z, np.ones(z.shape[1])]) * np.sqrt(weights)
        return np.asarray(x @ x.T)

    added = np.append(np.full(classes, 2 * strength.off_diagonal), 2 * strength.bias)
    few_rows = len(nll.labels) < max(100_000, 100 * classes**2)
    if classes > MOST_OWN_UNITS or (few_rows and not any(strength)):
        parts = (slice(start, start + 4000) for start in range(0, len(nll.share), 4000))
        moments = sum(products(nll.z[:, rows], nll.share[rows]) for rows in parts)
        return inverse_root(moments / classes + np.diag(added))
    curvature = np.array([np.diag(added)] * classes)
    own = np.arange(classes)
    curvature[own, own, own] = 2 * strength.diagonal
    for z, doubt in nll.doubts(beta, 0.01):
        curvature += [products(z, of_class) for of_class in doubt]
    return np.array([inverse_root(matrix) for matrix in curvature])


def entry_units(nll: Likelihood, beta: float, strength: Strength) -> Floats:
    """(K, K + 1): a step for each entry of (W, b) alone.

    That is enough where the logits are centred and a strong penalty holds the off-diagonal
    entries, and it is affordable for any K.
    """
    classes = len(nll.z)
    curvature = np.full((classes, classes + 1), 2 * strength.off_diagonal)
    np.fill_diagonal(curvature, 2 * strength.diagonal)
    curvature[:, -1] = 2 * strength.bias
    for z, doubt in nll.doubts(beta, 0.01):
        curvature[:, :-1] += doubt @ (z**2).T
        curvature[:, -1] += doubt.sum(axis=1)
    return np.asarray(curvature**-0.5)


def lbfgs(
    objective: Objective,
    start: tuple[Floats, Floats],
    nll: Likelihood,
    strength: Strength,
    max_iter: int | None,
) -> tuple[Floats, Floats, bool]:
    """The W and b that minimise `objective`, which is `nll` plus a penalty of this strength.

    The search starts from the W and b in `start`, whose W is a multiple of the identity. The third
    result is False if it stopped short, unless `nll.separated` says why.
    """
    penalised = any(strength)
    if max_iter is None:
        # Without a penalty there may be no minimum. A fit that has one is close after 100 steps,
        # and beyond that, rounding sends a runaway fit to different places on different CPUs.
        max_iter = 2000 if penalised else 100
    steps = check_count(max_iter, "max_iter")
    origin, shape = np.column_stack(start), start[0].shape
    entrywise = len(shape) == 2 and len(origin) > MOST_OWN_UNITS and strength.diagonal > 0
    if len(shape) == 1:
        units = vector_units(nll, origin.item(0), strength)
    elif entrywise:
        units = entry_units(nll, origin.item(0), strength)
    else:
        units = matrix_units(nll, origin.item(0), strength)

    def times(rows: Floats, by: Floats) -> Floats:
        """Each entry by its own unit, each row by one matrix, or each row by its own."""
        if entrywise:
            return rows * units
        return rows @ by if by.ndim == 2 else (rows[:, None] @ by)[:, 0]

    def unpack(moves: Floats) -> tuple[Floats, Floats]:
        both = origin + times(moves.reshape(origin.shape), units)
        return both[:, :-1].reshape(shape).copy(), both[:, -1].copy()

    def loss(moves: Floats) -> tuple[float, Floats]:
        value, by_w, by_b = objective(*unpack(moves))
        return value, times(np.column_stack([by_w, by_b]), units.mT).ravel()

    def after_each_step(xk: Floats) -> None:
        if nll.separated and not penalised:
            raise StopIteration

    options: Any = {"maxiter": steps, "gtol": 1e-7, "ftol": 1e-13}
    result = minimize(
        loss, np.zeros(origin.size), (), "L-BFGS-B", True, callback=after_each_step, options=options
    )
    # A gradient this small leaves about its square to gain, whatever stopped the optimiser.
    close = np.linalg.norm(result.jac) < 1e-4
    return *unpack(result.x), bool(result.success or close or (nll.separated and not penalised))
