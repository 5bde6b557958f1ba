"""The level holds also where a few groups, a few heavy rows or a few events decide the result.

Each bound is about two standard errors of the simulation below the level.
"""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtr, ndtri

import calibkit as ck
from calibkit.comparing.margins import margins, row_losses
from calibkit.measuring.frequencies import bin_frequencies
from calibkit.measuring.noise import mean_interval

pytestmark = pytest.mark.filterwarnings("error")

NORMAL = ndtri((np.arange(100_000) + 0.5) / 100_000)  # a standard normal population


def coverage(intervals, target):
    low, high = np.transpose(intervals)
    return np.mean((low <= target) & (target <= high))


def unequal_groups(rng, n=1500, count=30):
    """A calibrated, rare outcome. A group's rows share half their score, and some of their luck."""
    size = rng.lognormal(0, 0.7, count)
    group = rng.choice(count, n, p=size / size.sum())

    def shared(share):
        own, common = rng.normal(size=n), rng.normal(size=count)[group]
        return np.sqrt(1 - share) * own + np.sqrt(share) * common

    p = expit(-4 + 1.3 * shared(0.5))
    return p, (ndtr(shared(0.4)) < p).astype(int), group


def test_the_slope_covers_when_a_few_groups_hold_the_events():
    rng = np.random.default_rng(0)
    sets = (unequal_groups(rng) for _ in range(1000))
    intervals = [ck.calibration_slope(p, y, groups=group).slope_interval for p, y, group in sets]
    assert 0.936 <= coverage(intervals, 1) < 0.985


def test_a_frequency_covers_when_a_few_groups_hold_the_events():
    rng = np.random.default_rng(0)
    intervals = []
    for _ in range(1000):
        p, y, group = unequal_groups(rng)
        found = bin_frequencies(p, y, np.zeros_like(y), None, group)
        intervals.append((found.low[0], found.high[0]))
    assert 0.936 <= coverage(intervals, expit(-4 + 1.3 * NORMAL).mean()) < 0.99


def test_the_intercept_covers_when_the_slope_is_far_from_1():
    rng = np.random.default_rng(0)
    share = expit(0.3 + NORMAL).mean()
    shift = brentq(lambda b: expit(3 * NORMAL + b).mean() - share, -3, 3)
    intervals = []
    for x in rng.normal(size=(600, 300)):
        fit = ck.calibration_slope(expit(3 * x), rng.random(300) < expit(0.3 + x))
        intervals.append(fit.intercept_interval)
    assert 0.932 <= coverage(intervals, shift) < 0.975


@pytest.mark.parametrize(("by", "shift"), [("brier", 0), ("nll", -4)])
def test_a_margin_covers_in_samples_of_the_crash_survey(by, shift):
    rng = np.random.default_rng(0)
    crashes, _ = ck.load_arrays("crashes")
    kept = crashes["test_weights"] > 0
    z, y, w = (crashes[name][kept] for name in ("plain_test_logits", "test_labels", "test_weights"))
    worse, better = (row_losses(expit(np.c_[-x, x]), y, by) for x in (z + shift, z - 1.5))
    draws = rng.integers(len(y), size=(600, 3000))
    intervals = [mean_interval((worse - better)[rows], w[rows], None) for rows in draws]
    assert coverage(intervals, np.average(worse - better, weights=w)) >= 0.932


def test_a_brier_margin_covers_with_twenty_events():
    rng = np.random.default_rng(0)

    def truth(p):
        return expit(0.6 * logit(p) - 2)

    population = expit(-5.6 + 1.1 * NORMAL)
    behind = np.mean((population - truth(population)) ** 2)
    intervals = []
    for _ in range(600):
        p = expit(rng.normal(-5.6, 1.1, 3000))
        y = (rng.random(3000) < truth(p)).astype(int)
        risks = {"stated": p, "true": truth(p)}
        losses = {name: (risk - y) ** 2 for name, risk in risks.items()}
        intervals.append(margins(losses, risks, y, None, None, False)["stated"][1:])
    assert coverage(intervals, behind) >= 0.945
