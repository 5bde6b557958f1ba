"""What chance does to a sum over rows, also if they have sampling weights or come in groups.

Throughout, `p` is what each row stated, `y` is 1 or 0 for whether that came true, and a gap is the
sum of weights * (y - p). `weights` and `groups` are those of a checked `Sample`.

There are two accounts of the noise. Coins that obey `p` know what could have happened, even if
nothing did. The spread of the residuals knows what did: one heavy row, or a group with one fate.
Each is blind where the other sees, so with weights or groups a fault must stand out from both.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.sparse import csr_array
from scipy.special import ndtri, stdtrit

from calibkit._inputs.checks import check_count
from calibkit.basics.arrays import Floats, Ints, Weights

MOST_DRAWS = 20_000_000  # resamples times cells
NEIGHBOURS = 40  # rows on each side whose weights say what is usual at a probability


class Interval(NamedTuple):
    """The two ends of a confidence interval."""

    low: float
    high: float


class Coins(NamedTuple):
    """Each row of a calibrated model as so many tosses of a coin.

    Without weights, a row is one toss whose chance is `p`. If all events are kept but only one in
    30 of the other cases, a sampled row with p = 50% is an event 30 times in 31, and the gap moves
    by 15.5 if it falls the other way.
    """

    tosses: Floats
    chance: Floats  # that a sampled row like this one comes true
    step: Floats  # how far the gap moves if one toss falls the other way

    @property
    def variance(self) -> Floats:
        """What each row adds to the variance of a gap."""
        return self.tosses * self.chance * (1 - self.chance) * self.step**2


def weighted(values: Floats, weights: Weights) -> Floats:
    return values if weights is None else weights * values


def nearby_weight(at: Floats, p: Floats, weights: Floats) -> Floats:
    """The weight of the rows nearest each probability in `at`.

    It is sum(w^2) / sum(w), since heavy rows make most of the noise.
    """
    order = np.lexsort((weights, p))
    p, weights = p[order], weights[order]
    first = np.maximum(np.searchsorted(p, at, "left") - NEIGHBOURS, 0)
    last = np.minimum(np.searchsorted(p, at, "right") + NEIGHBOURS, len(p))
    sums, squares = (np.r_[0, np.cumsum(weights**power)] for power in (1, 2))
    mean = (squares[last] - squares[first]) / np.maximum(sums[last] - sums[first], weights.min())
    return np.asarray(mean.clip(weights.min(), weights.max()))


def usual_weights(p: Floats, y: Ints, weights: Weights) -> tuple[Floats, Floats]:
    """What a row like each of these would weigh if it did not come true, and if it did."""
    if weights is None:
        return np.ones(len(p)), np.ones(len(p))
    if y.min() == y.max():
        return nearby_weight(p, p, weights), nearby_weight(p, p, weights)
    no, yes = (nearby_weight(p, p[y == outcome], weights[y == outcome]) for outcome in (0, 1))

    def extended(own: Floats, other: Floats, seen: Ints) -> Floats:
        """Where an outcome was never seen, it may be because few rows were kept there.

        The other outcome's weights show that, and the ratio between the two carries over.
        """
        beyond = (p < p[seen].min()) | (p > p[seen].max())
        ratio = np.median(own[seen] / other[seen])
        return np.where(beyond, np.maximum(own, ratio * other), own)

    return extended(no, yes, np.flatnonzero(y == 0)), extended(yes, no, np.flatnonzero(y == 1))


def coins(p: Floats, y: Ints, weights: Weights) -> Coins:
    """The coins that these rows are, if the model is calibrated in the population."""
    if weights is None:
        return Coins(np.ones(len(p)), p, np.ones(len(p)))
    return coins_between(p, y, weights, *usual_weights(p, y, weights))


def coins_between(p: Floats, y: Ints, weights: Floats, no: Floats, yes: Floats) -> Coins:
    """`coins`, given the `usual_weights`. An outcome that weighs double is sampled half as much."""
    step = (1 - p) * yes + p * no
    return Coins(weights / np.where(y == 1, yes, no), p * no / step, step)


def tossed_gaps(rows: Coins, index: Ints, resamples: int, seed: int) -> Floats:
    """The gap in each cell, for each of many test sets that obey the probabilities."""
    cells = index.max() + 1
    resamples = check_count(resamples, "resamples", MOST_DRAWS // max(cells, 20))

    # Rows of one cell whose coins are alike are drawn as one binomial, so that a million rows cost
    # no more than a thousand. Each cell keeps its mean, and all but keeps its variance.
    kind = 101 * index + (100 * rows.chance).astype(np.intp)
    if np.ptp(rows.step) > 0:
        doublings = np.log2(rows.step / rows.step.min()).astype(np.intp)
        kind = np.unique(kind * (doublings.max() + 1) + doublings, return_inverse=True)[1]
    cell_of_kind = np.zeros(kind.max() + 1, np.intp)
    cell_of_kind[kind] = index
    tosses = np.bincount(kind, rows.tosses)
    heads = np.bincount(kind, rows.tosses * rows.chance)
    doubt = np.bincount(kind, rows.tosses * rows.chance * (1 - rows.chance))
    variance = np.bincount(kind, rows.variance)

    rng = np.random.default_rng(seed)
    gaps = np.zeros((cells, resamples))
    for k in np.flatnonzero(doubt):
        whole, chance = max(1, round(tosses[k])), min(heads[k] / tosses[k], 1)
        step = np.sqrt(variance[k] / doubt[k] * tosses[k] / whole)
        gaps[cell_of_kind[k]] += step * (rng.binomial(whole, chance, resamples) - whole * chance)
    return gaps.T


def products(first: Floats, second: Floats, index: Ints, groups: Ints | None) -> Floats:
    """For each pair of cells: a group's total in one times that in the other, over all groups.

    For residuals, this is the cluster-robust covariance of the cells' sums.
    """
    if groups is None:
        return np.diag(np.bincount(index, first * second))
    left, right = (csr_array((values, (groups, index))) for values in (first, second))
    return np.asarray((left.T @ right).toarray())


def student_factor(units: Floats | float, level: float = 0.95) -> Floats:
    """How many times larger to take a variance that was measured on only so many units."""
    tail = (1 + level) / 2
    return np.asarray((stdtrit(np.maximum(units - 1, 2), tail) / ndtri(tail)) ** 2)


def unseen_clumping(y: Ints, groups: Ints, level: float = 0.95) -> float:
    """How many times further than they were seen to, a group's rows may share their fate.

    Only the groups that hold the rarer outcome can show it. Student's factor for so many counts
    twice, since a set that missed its worst groups has too few events and too little clumping.
    """
    counts = np.bincount(groups, y == (y.mean() < 0.5))
    return float(student_factor(counts.sum() ** 2 / max(counts @ counts, 1), level) ** 2)


def clumped_coins(p: Floats, y: Ints, index: Ints, weights: Weights, groups: Ints | None) -> Coins:
    """Fewer and larger coins, as far as a group's rows in one cell tend to fall the same way."""
    rows = coins(p, y, weights)
    if groups is None:
        return rows
    residual, spread = weighted(y - p, weights), np.sqrt(rows.variance)
    clump = np.unique(groups * (index.max() + 1) + index, return_inverse=True)[1]

    def pairs(values: Floats) -> Floats:
        """Each row's value times those of the others in its clump."""
        return values * (np.bincount(clump, values)[clump] - values)

    seen = pairs(residual).sum() / (residual @ residual + 1e-300)
    with_one_fate = pairs(spread).sum() / (spread @ spread + 1e-300)
    if seen <= 0 or with_one_fate <= 0:
        return rows
    others = np.bincount(index, pairs(spread)) / (np.bincount(index, rows.variance) + 1e-300)
    shared = seen / with_one_fate * unseen_clumping(y, groups)
    size = 1 + min(shared, 1) * others[index]
    return Coins(rows.tosses / size, rows.chance, rows.step * size)


def covariance(p: Floats, y: Ints, index: Ints, weights: Weights, groups: Ints | None) -> Floats:
    """How the cells' gaps vary together, by the spread of the residuals.

    A set that happened to hold few surprises would seem quiet, so its noise is scaled up to
    what the probabilities imply.
    """
    residual = weighted(y - p, weights)
    implied, seen = coins(p, y, weights).variance.sum(), residual @ residual
    scale = max(1.0, implied / seen) if seen > 0 else 1.0
    return scale * products(residual, residual, index, groups)


def normal_gaps(covariance: Floats, resamples: int, seed: int) -> Floats:
    """Bell-shaped noise in each cell. With `covariance` above, this is the multiplier bootstrap."""
    root = np.linalg.cholesky(covariance + np.diag(1e-9 * covariance.diagonal() + 1e-30))
    return np.asarray(np.random.default_rng(seed).normal(size=(resamples, len(root))) @ root.T)


def chance_gaps(
    p: Floats,
    y: Ints,
    index: Ints,
    weights: Weights,
    groups: Ints | None,
    resamples: int,
    seed: int,
) -> list[Floats]:
    """Each account of what chance does to the cells' gaps. A fault must stand out from all."""
    accounts = [tossed_gaps(clumped_coins(p, y, index, weights, groups), index, resamples, seed)]
    if weights is not None or groups is not None:
        accounts.append(normal_gaps(covariance(p, y, index, weights, groups), resamples, seed))
    return accounts


def gap_variance(p: Floats, y: Ints, weights: Weights, groups: Ints | None) -> float:
    """The variance of the gap over all these rows, by the noisier account."""
    if len(p) == 0:
        return 0.0
    variance = float(coins(p, y, weights).variance.sum())
    if weights is None and groups is None:
        return variance
    return max(variance, covariance(p, y, np.zeros(len(p), np.intp), weights, groups).item())


def interval_round(
    estimate: float, pulls: Floats, level: float, least_variance: float = 0.0
) -> Interval:
    """An interval from how far each independent unit pulls the estimate, as in the jackknife."""
    # If a few units do most of the pulling, the variance is itself uncertain, so Student's t gets
    # few degrees of freedom: 1 if one unit does it all, and half the units if the pulls are
    # bell-shaped. Satterthwaite's rule gives twice that, and covers too seldom by simulation.
    squares, freedom = pulls**2, max(len(pulls) - 1.0, 1.0)
    if squares.any():
        pulling = 1 / np.sum((squares / squares.sum()) ** 2)
        freedom = min(freedom, 1.5 * pulling - 0.5)
    tail = (1 + level) / 2
    half = stdtrit(freedom, tail) * np.sqrt(max(squares.sum(), least_variance))

    # If the pulls have a long tail, a set with too little of it is both off and too quiet. So the
    # interval reaches further on that side, by the Edgeworth term for skewness.
    further = (2 * ndtri(tail) ** 2 + 1) / 6 * (squares @ pulls) / (squares.sum() + 1e-300)
    return Interval(
        float(estimate - half + min(further, 0)), float(estimate + half + max(further, 0))
    )


def mean_interval(
    values: Floats,
    weights: Weights,
    groups: Ints | None,
    level: float = 0.95,
    least_variance: float = 0.0,
) -> Interval:
    """An interval for the population's mean of one value a row, by the jackknife.

    It cannot allow for a row far heavier than any like it that it saw. With survey weights that
    span four powers of ten and a rare outcome, it holds its level for the difference of two
    methods' losses, which `compare` asks of it, but covers a lone mean loss only 91 times in 100.
    """
    w = np.ones(len(values)) if weights is None else weights
    unit = np.arange(len(values)) if groups is None else groups
    size = np.bincount(unit, w)
    if np.count_nonzero(size) < 2 or not np.isfinite(values).all():
        return Interval(-np.inf, np.inf)
    mean = float(np.average(values, weights=w))
    pulls = np.bincount(unit, w * (values - mean)) / (size.sum() - size)
    if weights is not None:
        # A set whose extreme values all fell on light rows would seem quiet. Any of them could
        # have had the weight of a row with a like value.
        order = np.lexsort((w, values))
        usual_square = uniform_filter1d(w[order] ** 2, 2 * NEIGHBOURS + 1)
        swapped = usual_square @ (values[order] - mean) ** 2 / w.sum() ** 2
        least_variance = max(least_variance, swapped)
    return interval_round(mean, pulls[size > 0], level, least_variance)
