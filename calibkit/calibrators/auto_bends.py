"""The departures that `AutoCalibration` may make with two classes: bends in a rising line.

Plot the new log-odds against those of the first step. With no departure, that is the diagonal.
It is cut into pieces, and each may rise by more or by less than the diagonal does, but must rise.
The departures are priced as in `auto_departures`.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls
from scipy.special import expit

from calibkit.basics.arrays import Floats, Ints
from calibkit.calibrators.auto_departures import fair_price
from calibkit.calibrators.auto_temperature import floored
from calibkit.calibrators.solvers.descent import MOST_STEPS, downhill, is_last

# The usual size of a departure. A piece's is its own length, and a share of BEND, since the
# scores that a model crowds into a short piece may still differ a great deal.
BEND = 1.4
LEVEL = 1.0  # for the line as a whole

LEAST_RISE = 1e-3  # of the diagonal's; keeps the order of two scores where the best line is flat
SHORTEST_PIECE = 1e-9  # anything less is rounding
TRACE = 1e-4


class Line(NamedTuple):
    """A broken line from old log-odds to new ones."""

    corners: Floats
    heights: Floats


def positions(log_odds: Floats, floor: float) -> Floats:
    """The log-odds of r. A trace of the score is added, since the floor makes far scores equal."""
    trace = TRACE * np.arcsinh(log_odds.clip(-1e300, 1e300))
    return np.asarray(np.log(floored(log_odds, floor) / floored(-log_odds, floor)) + trace)


def corners_for(x: Floats, labels: Ints, weights: Floats, end: float) -> Floats:
    """From -end to end, in about 2 n^(1/3) pieces. If there are no more scores, at each of them."""
    pieces = int(2 * np.cbrt(len(x)))
    inner = np.unique(x)
    if len(inner) > pieces:
        inner = equal_cuts(x, labels, weights, pieces)
    corners = np.concatenate([[-end], inner, [end]])
    return np.asarray(corners[np.append(True, np.diff(corners) > SHORTEST_PIECE)])


def equal_cuts(x: Floats, labels: Ints, weights: Floats, pieces: int) -> Floats:
    """The cuts between pieces of equal weight. Each class has half of the whole weight."""
    order = np.argsort(x)
    passed = (weights / np.bincount(labels, weights)[labels])[order].cumsum() / 2
    due = np.arange(1, pieces) / pieces
    # A cut that falls between two rows goes half-way, so that neither class is favoured.
    below, above = x[order[np.searchsorted(passed, [due - 1e-9, due + 1e-9])]]
    return np.asarray((below + above) / 2)


class Bends:
    """The NLL of some rows as a function of departures: the line's level, and each piece's rise."""

    def __init__(self, x: Floats, labels: Ints, weights: Floats, corners: Floats) -> None:
        self.labels, self.weights, self.corners = labels, weights, corners
        lengths = np.diff(corners)
        self.pieces = len(lengths)
        self.piece = np.searchsorted(corners[1:-1], x)  # of each row
        self.along = (x - corners[self.piece]) / lengths[self.piece]  # from 0 to 1

        # A departure lifts all the corners beyond its piece. The line is then lowered by as much
        # as that lifted the average row, or the departure would act on the level too.
        sizes = np.hypot(lengths, BEND / np.sqrt(self.pieces))
        lifts = np.tri(len(corners), self.pieces, -1) * sizes
        lifts -= self.at_corners(weights) @ lifts / weights.sum()
        self.lifts = np.column_stack([np.full(len(corners), LEVEL), lifts])
        self.least = np.append(-1e3, (LEAST_RISE - 1) * lengths / sizes)  # the level is free

    def line(self, departures: Floats) -> Line:
        return Line(self.corners, self.corners + self.lifts @ departures)

    def log_odds(self, departures: Floats) -> Floats:
        heights = self.line(departures).heights
        return np.asarray(
            heights[self.piece] + (heights[1:] - heights[:-1])[self.piece] * self.along
        )

    def by_piece(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.piece, values, self.pieces))

    def at_corners(self, values: Floats) -> Floats:
        """Share each row's value between its two corners, the nearer getting more, and add up."""
        upper = self.by_piece(values * self.along)
        totals = np.zeros(len(self.corners))
        totals[:-1] = self.by_piece(values) - upper
        totals[1:] += upper
        return totals

    def objective(self, price: float, departures: Floats) -> float:
        against_truth = self.log_odds(departures) * (1 - 2 * self.labels)
        nll = np.logaddexp(0, against_truth) @ self.weights
        return float(nll + price * (departures @ departures) / 2)

    def parabola(self, departures: Floats) -> tuple[Floats, Floats]:
        """The parabola that matches the NLL here: its slope at no departure, and its curvature."""
        q = expit(self.log_odds(departures))
        slope = self.at_corners(self.weights * (q - self.labels)) @ self.lifts
        doubt = self.weights * q * (1 - q)
        # A row's height is a mean of its two corners', so it ties those two together and no others.
        ties = self.by_piece(doubt * self.along * (1 - self.along))
        rises = self.lifts[1:] - self.lifts[:-1]
        curvature = self.lifts.T * self.at_corners(doubt) @ self.lifts - rises.T * ties @ rises
        return slope - curvature @ departures, curvature

    def lowest(self, slope: Floats, curvature: Floats) -> Floats:
        """The lowest point of a parabola at which every piece still rises."""
        best = np.linalg.solve(curvature, -slope)
        if np.any(best < self.least):
            root = np.linalg.cholesky(curvature).T
            best = self.least + nnls(root, root @ (best - self.least), maxiter=30 * len(best))[0]
        return np.asarray(best)


def best_line(x: Floats, labels: Ints, weights: Floats, floor: float) -> tuple[Line, float]:
    """The rising line with the least penalised NLL for rows at these positions, and the price."""
    end = positions(np.array([np.inf]), floor)[0]
    bends = Bends(x, labels, weights, corners_for(x, labels, weights, end))
    departures: Floats = np.zeros(1 + bends.pieces)
    for taken in range(MOST_STEPS):
        slope, curvature = bends.parabola(departures)
        if taken < 2:  # a sharp bend is far from the first parabola, so the second has a say too
            along_each, directions = np.linalg.eigh(curvature)
            price = fair_price(slope @ directions, along_each.clip(min=0))
        curvature += price * np.eye(len(slope))
        step = bends.lowest(slope, curvature) - departures
        if is_last(step, curvature):
            return bends.line(departures + step), price
        departures = downhill(partial(bends.objective, price), departures, step)
    return bends.line(departures), price
