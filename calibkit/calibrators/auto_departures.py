"""The departures that `AutoCalibration` may make with three classes or more, and what they cost.

The map is softmax(A log r + B r + b), and A = I, B = 0, b = 0 changes nothing. Each departure from
that is measured in its usual size, and a fit minimises

    NLL summed over the rows + price * (sum of the squared departures) / 2.

This is a Gaussian prior, with variance 1 / price. The price is set by the evidence (MacKay 1992):
it is low if the NLL falls along the departures by more than chance would make it, and else high.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from calibkit.basics.arrays import Floats
from calibkit.calibrators.solvers.two_views import Block, Map, curvatures, total_nll

# The usual size of each kind of departure, in A and in B. All but the first are divided by
# sqrt(K), so that a model with more classes is not expected to be further out in all.
SHARED = np.array([0.1, 1.0])  # added to the whole diagonal
OWN = np.array([0.3, 0.7])  # a class's weight on its own score
OTHER = np.array([0.2, 2.0])  # a class's weight on any class's score
BIAS = 0.3

MOST_CLASSES_FOR_MATRIX = 40  # with more, A and B are diagonal: their cost grows as K^3

LOG_PRICES = np.linspace(-6, 10, 33)
HIGHEST_PRICE = float(np.exp(LOG_PRICES[-1]))
LOG_PRICE_PRIOR = -(((LOG_PRICES - 1) / 3) ** 2) / 2  # Gaussian, with mean 1 and spread 3


class Directions(NamedTuple):
    """Combinations of departures along which the NLL is about a sum of separate parabolas."""

    shared: Floats  # (2, 2), a column a direction
    own: Floats  # the same for each class
    curvature: Floats  # along each

    def along(self, vector: Floats) -> Floats:
        """A vector's component along each direction."""
        own = vector[2:].reshape(len(self.own), 1, -1) @ self.own
        return np.concatenate([vector[:2] @ self.shared, own.ravel()])

    def combined(self, components: Floats) -> Floats:
        """The inverse of `along`."""
        own = self.own @ components[2:].reshape(len(self.own), -1, 1)
        return np.concatenate([self.shared @ components[:2], own.ravel()])


class Departures:
    """The NLL of some rows as a function of one vector of departures.

    The vector holds the two shared ones, and then for each class its row of A, its row of B and
    its bias. A class's weights act on the scores less their means, or they would act as a bias too.
    """

    def __init__(self, blocks: list[Block]) -> None:
        self.blocks = blocks
        self.classes = classes = blocks[0].views.shape[1]
        rows = sum(block.weights.sum() for block in blocks)
        self.centre = np.sum([block.views @ block.weights for block in blocks], axis=0) / rows
        if classes <= MOST_CLASSES_FOR_MATRIX:
            self.identity, self.means = np.eye(classes), self.centre[:, None, :]
            sizes = [np.hypot(own * self.identity, other) for own, other in zip(OWN, OTHER)]
        else:
            self.identity, self.means = np.ones((classes, 1)), self.centre[:, :, None]
            sizes = [own * self.identity for own in OWN]
        self.sizes = np.column_stack([*sizes, np.full(classes, BIAS)]) / np.sqrt(classes)
        self.count = len(SHARED) + self.sizes.size

    def map_at(self, departures: Floats) -> Map:
        own = departures[2:].reshape(self.sizes.shape) * self.sizes
        weights = own[:, :-1].reshape(self.classes, 2, -1).swapaxes(0, 1)
        bias = own[:, -1] - (weights * self.means).sum(axis=(0, 2))
        diagonals = np.array([1.0, 0.0]) + departures[:2] * SHARED
        return Map(weights + diagonals[:, None, None] * self.identity, bias)

    def nll(self, departures: Floats) -> tuple[float, Floats]:
        """The NLL summed over the rows, and its gradient."""
        value, by = total_nll(self.map_at(departures), self.blocks)
        by_shared = (by.weights * self.identity).sum(axis=(1, 2)) * SHARED
        by_weights = by.weights - by.bias[:, None] * self.means
        by_own = np.concatenate([*by_weights, by.bias[:, None]], axis=1) * self.sizes
        return value, np.concatenate([by_shared, by_own.ravel()])

    def directions(self) -> Directions:
        unchanged = self.map_at(np.zeros(self.count))
        shared, own = curvatures(unchanged, self.blocks, self.centre)
        shared_curvature, shared = np.linalg.eigh(shared * np.outer(SHARED, SHARED))
        own_curvature, own = np.linalg.eigh(own * self.sizes[:, None] * self.sizes[..., None])
        curvature = np.concatenate([shared_curvature, own_curvature.ravel()])
        return Directions(shared, own, curvature.clip(min=0))


def fair_price(slope: Floats, curvature: Floats, share: float = 1) -> float:
    """The price that the evidence asks for, from the NLL's shape where there is no departure.

    A price's evidence is how far the penalised NLL can fall at that price, less what the freedom
    to fall costs. Each log(price) is weighed by that `share` of its evidence, and by its prior.
    """
    prices = np.exp(LOG_PRICES)[:, None]
    fall = slope**2 / (curvature + prices) / 2
    cost = np.log1p(curvature / prices) / 2
    evidence = (fall - cost).sum(axis=1) * share
    belief = softmax(evidence + LOG_PRICE_PRIOR)
    return float(np.exp(belief @ LOG_PRICES))


def best_map(blocks: list[Block]) -> tuple[Map, float]:
    """The map with the least penalised NLL, and the price."""
    problem = Departures(blocks)
    directions = problem.directions()
    slope = directions.along(problem.nll(np.zeros(problem.count))[1])
    # Only differences between logits matter, so K classes bring the evidence of K - 1.
    price = fair_price(slope, directions.curvature, share=1 - 1 / problem.classes)

    # The optimiser's steps are in standard errors, so the objective is about equally curved in
    # all directions, and a few steps are enough.
    units = (directions.curvature + price) ** -0.5

    def objective(steps: Floats) -> tuple[float, Floats]:
        departures = directions.combined(units * steps)
        value, gradient = problem.nll(departures)
        value += price * float(departures @ departures) / 2
        return value, units * directions.along(gradient + price * departures)

    close_enough: Any = {"gtol": 0.05, "ftol": 1e-7, "maxiter": 100}
    start = np.zeros(problem.count)
    steps = minimize(objective, start, method="L-BFGS-B", jac=True, options=close_enough).x
    return problem.map_at(directions.combined(units * steps)), price
