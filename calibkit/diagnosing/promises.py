"""Faults that the top label hides: does each kind of outcome come as often as it is promised?

There are many such promises, and the worst kept will always look bad. So each is charged for the
number of promises of its kind that were looked at (Bonferroni's correction).
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import fdtr, fdtri

from calibkit.basics.arrays import Floats, Ints, row_blocks, widened
from calibkit.diagnosing.cases import Cases

CLASS_CUTOFFS = (0, 0.01, 0.1, 0.5)  # each class is checked wherever it is given at least these
LONG_SHOTS = (0, 1e-6, 1e-4, 1e-3)  # outcomes that are given at most these are counted


class Promise(NamedTuple):
    """An event, the rows on which it is checked, and how many checks it is one of."""

    subject: str
    event: Cases
    rows: Ints
    one_of: int

    @property
    def cases(self) -> Cases:
        return self.event[self.rows]


class Total(NamedTuple):
    """A sum of positive terms. It is about as noisy as a count of `events` rare events."""

    size: float
    events: float


def total(terms: Floats, clustering: float) -> Total:
    """The sum as a gamma variable with the same mean and variance (Fay and Feuer 1997)."""
    size = terms.sum()
    if size == 0:
        return Total(0.0, 1.0)
    return Total(size, 1 / (np.sum((terms / size) ** 2) * clustering))


def two_sides(promise: Promise) -> tuple[Total, Total]:
    """The misses upwards (y - p > 0) and downwards, the larger total first.

    If the promise is kept, they are equal but for chance. The smaller gets the benefit of the
    doubt: one more miss, as large as any could have been.
    """
    cases = promise.cases
    misses = cases.w * (cases.y - cases.p)
    scarce_outcome = int(misses.sum() < 0)
    on_smaller_side = cases.y == scarce_outcome
    could_have_missed = np.abs(scarce_outcome - cases.p[~on_smaller_side]).max(initial=0)
    one_more = could_have_missed * heaviest(promise.event, scarce_outcome)

    clustering = max(1.0, cases.variance_of_sum(misses) / float(misses @ misses + 1e-300))
    larger = np.abs(misses[~on_smaller_side])
    smaller = np.append(np.abs(misses[on_smaller_side]), one_more)
    return total(larger, clustering), total(smaller, clustering)


def heaviest(cases: Cases, outcome: int) -> float:
    """The most that a case with this outcome may weigh. Too few such cases say nothing."""
    if cases.weights is None:
        return 1.0
    alike = cases.weights[cases.y == outcome]
    return float(alike.max() if len(alike) >= 20 else cases.weights.max())


def p_value_of(promise: Promise) -> float:
    """The chance of totals so unequal, either way round, in any of the checks. It may exceed 1."""
    larger, smaller = two_sides(promise)
    if larger.size < 1e-200:  # nothing, or too little to divide by
        return np.inf
    one_way = fdtr(2 * larger.events, 2 * smaller.events, smaller.size / larger.size)
    return float(2 * promise.one_of * one_way)


def least_gap(promise: Promise, chance: float) -> float:
    """A mean gap that the true one exceeds, but for this `chance`, though it was picked."""
    larger, smaller = two_sides(promise)
    shrink = fdtri(2 * larger.events, 2 * smaller.events, chance / (2 * promise.one_of))
    if larger.events < smaller.events:  # the doubt is laid on the noisier total
        gap = larger.size * shrink - smaller.size
    else:
        gap = larger.size - smaller.size / shrink
    return float(max(0, gap) / promise.cases.w.sum())


def worst_kept(promises: Iterable[Promise]) -> tuple[Promise | None, float]:
    """The promise with the smallest p-value, if any is below 1, and that p-value."""
    worst, least = None, 1.0
    for promise in promises:
        p_value = p_value_of(promise)
        if p_value < least:
            worst, least = promise, p_value
    return worst, least


def each_class(probs: Floats, labels: Ints, top: Cases) -> Iterator[Promise]:
    """Every class, in all the cases and in those that give it most."""
    checks = probs.shape[1] * len(CLASS_CUTOFFS)
    for k in range(probs.shape[1]):
        event = top.with_event(probs[:, k], labels == k)
        for cutoff in CLASS_CUTOFFS:
            subject = f"Class {k}, where it is given {cutoff:.0%} or more,"
            rows = np.flatnonzero(event.p >= cutoff)
            yield Promise(subject if cutoff else f"Class {k}", event, rows, checks)


def each_confusion(probs: Floats, labels: Ints, top: Cases) -> Iterator[Promise]:
    """For every predicted class, the other class that most exceeds its promise there."""
    classes = probs.shape[1]
    predicted = np.concatenate([widened(probs[rows]).argmax(axis=1) for rows in row_blocks(probs)])
    for j in np.unique(predicted):
        rows = np.flatnonzero(predicted == j)
        promised = top.w[rows] @ probs[rows]
        came = np.bincount(labels[rows], top.w[rows], minlength=classes)
        excess = (came - promised) / np.sqrt(promised + 1)
        excess[j] = -np.inf
        k = excess.argmax()
        subject = f"Class {k}, where class {j} is predicted,"
        event = top.with_event(probs[:, k], labels == k)
        yield Promise(subject, event, rows, classes * (classes - 1))


def second_choice(probs: Floats, labels: Ints, top: Cases) -> Promise:
    """The class that is given the second most, in the rows where no other is given as much."""
    highest = np.empty((len(probs), 3))
    for rows in row_blocks(probs):
        highest[rows] = np.sort(widened(probs[rows]), axis=1)[:, -3:]
    third, second, first = highest.T
    untied = np.flatnonzero((third < second) & (second < first))
    came_true = probs[np.arange(len(probs)), labels] == second
    return Promise("The second choice", top.with_event(second, came_true), untied, 1)


def long_shots(probs: Floats, labels: Ints, top: Cases) -> Iterator[Promise]:
    """Outcomes that were all but ruled out. A few of these move no mean, and ruin the NLL."""
    every_row = np.arange(len(probs))
    for most in LONG_SHOTS:
        promised = np.empty(len(probs))
        for rows in row_blocks(probs):
            block = widened(probs[rows])
            promised[rows] = np.sum(block * (block <= most), axis=1, dtype=np.float64)
        came_true = widened(probs[every_row, labels]) <= most
        subject = f"{100 * most:g}% or less" if most else "exactly 0%"
        yield Promise(subject, top.with_event(promised, came_true), every_row, len(LONG_SHOTS))
