"""How often the outcome came in each bin or window, with an interval.

For plain rows the interval is Clopper and Pearson's. With weights, each outcome's total counts as
so many equal rows, as in Fay and Feuer's interval for a weighted rate. With groups, those counts
shrink by the design effect, as in Korn and Graubard's.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, xlogy

from calibkit.basics.arrays import Floats, Ints, Weights
from calibkit.measuring.noise import (
    chance_gaps,
    clumped_coins,
    products,
    student_factor,
    unseen_clumping,
    usual_weights,
)


class Frequencies(NamedTuple):
    """One entry for each window that has rows in sight."""

    stated: Floats
    seen: Floats
    low: Floats
    high: Floats


class Total(NamedTuple):
    """The weights of one outcome's rows in each window."""

    weight: Floats
    squares: Floats

    def with_one_more(self, weight: Floats) -> Total:
        return Total(self.weight + weight, self.squares + weight**2)

    @property
    def each(self) -> Floats:
        """Equal rows of this weight would have the same total and the same noise."""
        return quotient(self.squares, self.weight)

    @property
    def rows(self) -> Floats:
        """How many such rows that would be."""
        return quotient(self.weight, self.each)


def quotient(top: Floats, bottom: Floats) -> Floats:
    """top / bottom, and 0 for a window with nothing to divide by."""
    return np.asarray(np.divide(top, bottom, out=np.zeros(len(top)), where=bottom > 0))


def bin_frequencies(
    p: Floats, y: Ints, index: Ints, weights: Weights, groups: Ints | None, level: float = 0.95
) -> Frequencies:
    """`window_frequencies` for windows that are the bins themselves."""
    return window_frequencies(p, y, index, np.eye(index.max() + 1), weights, groups, level)


def window_frequencies(
    p: Floats,
    y: Ints,
    index: Ints,
    windows: Floats,
    weights: Weights,
    groups: Ints | None,
    level: float = 0.95,
) -> Frequencies:
    """The mean probability and the frequency in each window.

    `index` is each row's cell, and a window says, from 0 to 1, how much it counts each cell.
    """
    windows = windows[:, : index.max() + 1]
    windows = windows[windows @ (np.bincount(index) > 0) > 0.1]
    w = np.ones(len(y)) if weights is None else weights

    def total(values: Floats, power: int = 1) -> Floats:
        return np.asarray(windows**power @ np.bincount(index, values))

    size = total(w)
    no, yes = (Total(total(w * (y == k)), total(w**2 * (y == k), 2)) for k in (0, 1))

    # Each end allows for one more row of an outcome, which may be far heavier than any seen here.
    next_no, next_yes = (total(w * usual, 2) / size for usual in usual_weights(p, y, weights))
    if weights is not None:
        # A few events seldom include a heavy one, but the other rows show how uneven weights are.
        mean_no = quotient(no.weight, total(1.0 - y))
        mean_yes = quotient(yes.weight, total(1.0 * y))
        next_no = np.maximum(next_no, mean_no * quotient(yes.each, mean_yes))
        next_yes = np.maximum(next_yes, mean_yes * quotient(no.each, mean_no))

    seen = yes.weight / (yes.weight + no.weight)
    if groups is not None:
        step = (1 - seen) * yes.with_one_more(next_yes).each + seen * no.with_one_more(next_no).each
        effect = design_effect(y, index, windows, w, groups, seen, step, level)
        no, yes = Total(no.weight, effect * no.squares), Total(yes.weight, effect * yes.squares)
        next_no, next_yes = effect * next_no, effect * next_yes
    low = 1 - highest_share(no.with_one_more(next_no), yes, level)
    high = highest_share(yes.with_one_more(next_yes), no, level)
    return Frequencies(total(w * p) / size, seen, np.minimum(low, seen), np.maximum(high, seen))


def highest_share(own: Total, other: Total, level: float) -> Floats:
    """The upper end for one outcome's share of the sampled rows, turned into that of the weight."""
    share = betaincinv(own.rows, other.rows, (1 + level) / 2)
    of_weight = quotient(share * own.each, share * own.each + (1 - share) * other.each)
    return np.where(other.rows > 0, of_weight, 1.0)


def design_effect(
    y: Ints,
    index: Ints,
    windows: Floats,
    w: Floats,
    groups: Ints,
    seen: Floats,
    step: Floats,
    level: float,
) -> Floats:
    """How many times noisier each window's frequency is than independent rows would make it."""

    def squared(first: Floats, second: Floats, units: Ints | None) -> Floats:
        """Each unit's total of `first` in the window times that of `second`, over all units."""
        return np.asarray(((windows @ products(first, second, index, units)) * windows).sum(axis=1))

    def variance(units: Ints | None) -> Floats:
        """The same for the residual w * (y - seen)."""
        yes, no = w * y, w * (1 - y)
        both = 2 * seen * (1 - seen) * squared(yes, no, units)
        return (1 - seen) ** 2 * squared(yes, yes, units) + seen**2 * squared(no, no, units) - both

    together, apart = variance(groups), variance(None)
    own = quotient(together, apart)

    # A window with few surprises cannot show that rows share their fate. All windows together
    # can, and if none has a surprise, we assume that they do.
    pairs = np.maximum(squared(w, w, groups) - squared(w, w, None), 0)
    with_one_fate = (seen * (1 - seen)) @ pairs
    excess = (together - apart).sum() * unseen_clumping(y, groups, level)
    shared = min(excess / with_one_fate, 1.0) if with_one_fate > 0 else 1.0
    borrowed = 1 + shared * pairs / (step * (windows @ np.bincount(index, w)))

    # The effect is itself measured, on only so many groups.
    ones = np.ones(len(y))
    groups_in_sight = (windows @ np.bincount(index)) ** 2 / squared(ones, ones, groups)
    unsure = student_factor(groups_in_sight, level)
    return np.asarray(np.maximum(1, unsure * np.maximum(own, borrowed)))


def frequency_range(
    p: Floats, y: Ints, index: Ints, weights: Weights, groups: Ints | None
) -> Floats:
    """For each bin that has rows, where its frequency falls 90 times in 100 if it is calibrated."""
    w = np.ones(len(y)) if weights is None else weights
    size, promised = (np.bincount(index, x).astype(np.float64) for x in (w, w * p))
    accounts = chance_gaps(p, y, index, weights, groups, resamples=4000, seed=0)
    # The draws know only the weights and groups that were seen, so each tail gets less than 5%.
    low = quotient(promised + np.quantile(accounts, 0.035, axis=1).min(axis=0), size)
    high = quotient(promised + np.quantile(accounts, 0.965, axis=1).max(axis=0), size)

    # The draws are approximate, and may just miss a bin in which every row fell the same way.
    rows = clumped_coins(p, y, index, weights, groups)
    low[np.bincount(index, xlogy(rows.tosses, 1 - rows.chance)) >= np.log(0.05)] = 0
    high[np.bincount(index, xlogy(rows.tosses, rows.chance)) >= np.log(0.05)] = 1
    return np.asarray(np.array([low, high])[:, size > 0].clip(0, 1))
