"""The first step of `AutoCalibration`: a temperature with a floor, and for two classes a shift.

The floor limits what one row can cost, so no wild score decides T. It also lets the NLL have
several dips, so each search starts on a grid.
"""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit

from calibkit.basics.arrays import Floats, Ints, Weights
from calibkit.calibrators.evidence import count_rows, imaginary_row
from calibkit.calibrators.solvers.descent import MOST_STEPS, downhill, is_last
from calibkit.calibrators.solvers.two_views import exp_in_place

# Leaving T = 1, or no shift, has a small charge: that of a Cauchy prior with this scale.
LOG_TEMPERATURE_SPREAD = 0.4
SHIFT_SPREAD = 0.2

GRID_STEP = 1.5  # in log T
FURTHEST_LOG_ODDS = 1e100  # stands for infinity, which cannot be multiplied by 0


def floor_for(scores: Floats, labels: Ints, weights: Weights, inputs: str) -> float:
    """Half a row's share of the whole, plus that of the rows whose true class had probability 0."""
    rows = imaginary_row(labels, weights) / 2
    if inputs == "probs":
        if scores.ndim == 1:
            ruled_out = np.where(labels == 1, scores == 0, scores >= 1)
        else:
            ruled_out = scores[np.arange(len(labels)), labels] == 0
        rows += float(np.sum(ruled_out if weights is None else weights[ruled_out]))
    return float(rows / (count_rows(labels, weights) + 1))


def grid_for(spans: Floats) -> list[float]:
    """Values of log T to start from: 0, and some that suit logits which lie this far apart."""
    spans = spans[spans > 0]
    if len(spans) == 0:
        return [0.0]
    grid = np.log(np.median(spans)) + GRID_STEP * np.arange(-4, 3)
    return [0.0, *grid.clip(-700, 700)]


def gaps_of(logits: Floats) -> Floats:
    """The logits less each example's largest, as a new array with a row a class."""
    z = np.array(logits.T, np.float64, order="C")
    with np.errstate(over="ignore"):
        z -= z.max(axis=0, initial=np.finfo(np.float64).min)
    return z


def tempered(gaps: Floats, temperature: float, floor: float) -> Floats:
    """r: softmax(z / T), with the share `floor` of it spread evenly over the classes."""
    with np.errstate(over="ignore"):
        r = exp_in_place(gaps / temperature)
    r *= (1 - floor) / r.sum(axis=0)
    r += floor / len(r)
    return r


def best_temperature(gaps: Floats, labels: Ints, weights: Floats, floor: float) -> float:
    """The T that minimises the NLL of r, summed over the rows, plus its charge."""
    true_class = labels, np.arange(len(labels))

    def objective(log_t: float) -> float:
        r = tempered(gaps, float(np.exp(log_t)), floor)
        charge = np.log1p((log_t / LOG_TEMPERATURE_SPREAD) ** 2)
        return float(-np.log(r[true_class]) @ weights + charge)

    spans = -gaps.min(axis=0, where=np.isfinite(gaps), initial=0)
    if not spans.any():
        return 1.0
    best = min(grid_for(spans), key=objective)
    bounds = best - GRID_STEP, best + GRID_STEP
    return float(np.exp(minimize_scalar(objective, bounds=bounds, options={"xatol": 0.02}).x))


def floored(log_odds: Floats, floor: float) -> Floats:
    """r for one class of two."""
    return np.asarray((1 - floor) * expit(log_odds) + floor / 2)


def best_temperature_and_shift(
    z: Floats, labels: Ints, weights: Floats, floor: float
) -> tuple[float, float]:
    """For two classes: the T and b that minimise the NLL of floored(z / T + b), plus their charge.

    Class weights shift the log-odds so far that a temperature alone would only flatten them.
    """
    spreads = np.array([LOG_TEMPERATURE_SPREAD, SHIFT_SPREAD])
    sign = 2.0 * labels - 1
    towards_truth = sign * z.clip(-FURTHEST_LOG_ODDS, FURTHEST_LOG_ODDS)

    def objective(points: Floats) -> Floats:
        """At one point (log T, b), or at each row of several."""
        log_t, shift = points.T[..., None]
        r = floored(towards_truth * np.exp(-log_t) + sign * shift, floor)
        return np.asarray(np.log1p((points / spreads) ** 2).sum(axis=-1) - np.log(r) @ weights)

    def parabola(point: Floats) -> tuple[Floats, Floats]:
        """The objective's slope, and its expected curvature, which is never negative."""
        log_t, shift = point
        cooled = (towards_truth * np.exp(-log_t)).clip(-1000, 1000)
        p = expit(cooled + sign * shift)
        r, rest = (1 - floor) * p + floor / 2, (1 - floor) * (1 - p) + floor / 2
        by_r = np.array([-cooled, sign]) * ((1 - floor) * p * (1 - p))
        pulls = by_r * (weights / r)
        stiffness = 2 / (spreads**2 + point**2)  # of the charge
        return stiffness * point - pulls.sum(axis=1), pulls / rest @ by_r.T + np.diag(stiffness)

    starts = np.outer(grid_for(np.abs(z[np.isfinite(z)])), [1, 0])
    with np.errstate(over="ignore"):
        point = starts[objective(starts).argmin()]
        for _ in range(MOST_STEPS):
            slope, curvature = parabola(point)
            step = np.linalg.solve(curvature, -slope)
            step /= max(1, abs(step[0]))
            if is_last(step, curvature):
                point = point + step
                break
            point = downhill(objective, point, step)
    return float(np.exp(point[0])), float(point[1])
