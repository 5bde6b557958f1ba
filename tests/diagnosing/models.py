"""Simulated models whose fault is known. Each gives probabilities and labels."""

import numpy as np
from scipy.special import expit, logit, softmax

from tests.simulated import rare


def binary(rng, truth=lambda p: p, n=3000, shape=(2, 2)):
    p = rng.beta(*shape, n)
    return p, (rng.random(n) < truth(p)).astype(int)


def classes(rng, stated=lambda z: z, n=3000, bias=(0, 0, 0, -5)):
    z = rng.normal(bias, 1.5, (n, len(bias)))
    return softmax(stated(z), axis=1), (z + rng.gumbel(size=z.shape)).argmax(axis=1)


def ten_classes(rng, n=2000):
    return classes(rng, n=n, bias=[0] * 10)


def too_high(rng, n=3000, gap=0.06):
    return binary(rng, lambda p: p - gap, n, (5, 2))


def too_low(rng, n=3000):
    return binary(rng, lambda p: expit(logit(p) + 0.3), n)


def too_extreme(rng, n=3000):
    return binary(rng, lambda p: expit(0.7 * logit(p)), n)


def too_timid(rng, n=3000):
    return binary(rng, lambda p: expit(1.4 * logit(p)), n)


def rare_and_too_extreme(rng, n=20_000):
    return rare(rng, n, slope=0.5)


def class_weighted(rng, n=5000):
    p, y = rare(rng, n)
    return expit(logit(p) + 4), y


def wavy(rng, n=3000):
    return binary(rng, lambda p: p + np.sin(4 * np.pi * p) / 13, n)


def u_shaped(rng, n=3000):
    return binary(rng, lambda p: 0.2 + 2.5 * (p - 0.5) ** 2, n)


def lopsided_u(rng, n=3000):
    return binary(rng, lambda p: 0.1 + 1.6 * (p - 0.7) ** 2, n)


def jump(rng, n=3000):
    return binary(rng, lambda p: np.where(p > 0.43, 0.85, 0.1), n)


def hard_votes(rng, n=3000, share=0.3):
    """Scores of 0 and 1, each wrong one time in ten."""
    p = (rng.random(n) < share).astype(float)
    return p, np.where(rng.random(n) < 0.1, 1 - p, p).astype(int)


def zeros_that_came_true(rng, n=5000):
    p, y = binary(rng, n=n)
    p[np.flatnonzero(y)[: n // 1000]] = 0
    return p, y


def overconfident(rng, n=3000):
    return classes(rng, lambda z: 1.4 * z, n)


def underconfident(rng, n=3000):
    return classes(rng, lambda z: z / 1.4, n)


def favoured_class(rng, n=3000, by=1.5):
    return classes(rng, lambda z: z + [0, 0, 0, by], n)


def overconfident_with_a_favoured_class(rng, n=3000):
    return classes(rng, lambda z: 1.5 * (z + [0, 0, 0, 2]), n)


def even_rest(rng, n=2000, runner_up="unseen"):
    """A calibrated top class of ten. One other class takes most of the rest, but is not given it.

    That class is "unseen" in the probabilities, or the "next" one, or given a "hint" more.
    """
    rows, top, confidence = np.arange(n), rng.integers(10, size=n), rng.beta(4, 2, n) * 0.8 + 0.2
    step = 1 if runner_up == "next" else rng.integers(1, 10, n)
    second = (top + step) % 10
    stated = np.ones((n, 10))
    stated[rows, second] += 0.1 * (runner_up == "hint")
    truth = np.ones((n, 10))
    truth[rows, second] = 12
    for table in (stated, truth):
        table[rows, top] = 0
        table *= ((1 - confidence) / table.sum(axis=1))[:, None]
        table[rows, top] = confidence
    return stated, (np.log(truth) + rng.gumbel(size=truth.shape)).argmax(axis=1)


def down_sampled(rng, model, kept):
    """A model's cases, each kept with the chance `kept(probs, labels)`, and their weights."""
    probs, labels = model(rng)
    chance = kept(probs, labels)
    rows = rng.random(len(labels)) < chance
    return probs[rows], labels[rows], 1 / chance[rows]
