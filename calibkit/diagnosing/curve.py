"""Do the outcomes follow the probabilities? Four ways to look, joined into one test.

Cases with nearly the same probability are pooled into a cell. A cell's gap is the outcomes that
came there less the outcomes promised. Each statistic below takes the gaps of many test sets, with
a row for each set and a column for each cell, and returns a number for each set.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from calibkit.basics.arrays import Floats, Ints
from calibkit.diagnosing.cases import Cases
from calibkit.measuring.binning import bin_index
from calibkit.measuring.noise import chance_gaps

CELL_WIDTH = 0.1  # in log-odds, so that the cells are fine near 0 and 1 too
ECE_BINS = 15
RESAMPLES = 1999


class CurveTest(NamedTuple):
    p_value: float
    noise: float  # the standard error of a calibrated model's mean gap
    excess: float  # the real gaps, as a multiple of the largest that chance would explain


def total_gap(gaps: Floats) -> Floats:
    """Large if the probabilities are too high, or too low."""
    return np.asarray(np.abs(gaps.sum(axis=1)))


def tilt(gaps: Floats, centred_log_odds: Floats) -> Floats:
    """Large if they are too extreme, or too timid: the score test of Cox's (1958) slope."""
    return np.abs(gaps @ centred_log_odds)


def longest_drift(gaps: Floats) -> Floats:
    """Large if they are off in any one range: the span of the cumulative gap, which starts at 0."""
    cumulative = np.pad(gaps, [(0, 0), (1, 0)]).cumsum(axis=1)
    return np.asarray(cumulative.max(axis=1) - cumulative.min(axis=1))


def binned_gap(gaps: Floats, bin_of_cell: Ints) -> Floats:
    """Large if they are off in many ranges, in any direction: the ECE, times the cases."""
    in_bin = np.eye(ECE_BINS)[bin_of_cell]
    return np.asarray(np.abs(gaps @ in_bin).sum(axis=1))


def joint_p_value(statistics: list[Floats]) -> float:
    """One p-value from several statistics. Entry 0 of each is the real test set's.

    The smallest of four p-values is below 0.05 too often. So every drawn set gets its smallest
    p-value too, and we count the sets in which that is as small as in the real one.
    """
    sizes = np.round(statistics, 7)  # a tie counts, however it was rounded
    sets_as_large = rankdata(-sizes, method="max", axis=1)
    best_rank = sets_as_large.min(axis=0)
    return float(np.mean(best_rank <= best_rank[0]))


def excess_of(statistics: list[Floats]) -> float:
    """How many times too large the real set's gaps are. Four limits share about 5% of the sets."""
    sizes = np.array(statistics)
    limits = np.quantile(sizes[:, 1:], 0.985, axis=1)
    return float(np.max(sizes[:, 0] / (limits + 1e-9)))


def check_curve(cases: Cases) -> CurveTest:
    """Hold the real gaps against those of test sets that are drawn to obey the probabilities."""
    _, cell = np.unique(np.round(cases.log_odds / CELL_WIDTH), return_inverse=True)
    size = np.bincount(cell, cases.w)
    stated = np.bincount(cell, cases.w * cases.p) / size
    log_odds = np.bincount(cell, cases.w * cases.log_odds) / size
    variance = np.bincount(cell, cases.w * cases.p * (1 - cases.p)) + 1e-12
    centred_log_odds = log_odds - np.average(log_odds, weights=variance)
    bin_of_cell = bin_index(stated, np.linspace(0, 1, ECE_BINS + 1))
    real = np.bincount(cell, cases.w * (cases.y - cases.p))

    # There may be several accounts of what chance does, and a fault must stand out from each.
    p_values, noises, excesses = [], [], []
    accounts = chance_gaps(cases.p, cases.y, cell, cases.weights, cases.groups, RESAMPLES, seed=0)
    for drawn in accounts:
        gaps = np.vstack([real, drawn])
        statistics = [
            total_gap(gaps),
            tilt(gaps, centred_log_odds),
            longest_drift(gaps),
            binned_gap(gaps, bin_of_cell),
        ]
        p_values.append(joint_p_value(statistics))
        noises.append(drawn.sum(axis=1).std() / len(cases))
        excesses.append(excess_of(statistics))
    return CurveTest(max(p_values), float(max(noises)), min(excesses))
