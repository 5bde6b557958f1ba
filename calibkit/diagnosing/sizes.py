"""The lines of a report that say how large a fault is, and how large a one could be missed."""

from __future__ import annotations

import numpy as np

from calibkit.basics.arrays import Floats, Ints
from calibkit.diagnosing import promises, shape
from calibkit.diagnosing.cases import Cases
from calibkit.diagnosing.wording import count_of, percent
from calibkit.measuring.slope import CalibrationSlope

REACH = 3.2  # standard errors at which a fault is found about 4 times in 5
ENOUGH_EVENTS = 100
SMALLEST_FIT = 100  # cases. A fault that only a smaller fit would leave is not put down to one


def basis_of(p_value: float, cases: Cases, many: bool) -> str:
    """What the verdict rests on."""
    chance = "p < 0.01" if p_value < 0.01 else f"p = {p_value:.2g}"
    counted = f"{np.sum(cases.y == 0):,} wrong" if many else f"{np.sum(cases.y):,} positive"
    basis = f"({chance}) in {count_of(len(cases), 'case')}, {counted}"
    if cases.groups is not None:
        basis += f", in {count_of(len(np.unique(cases.groups)), 'group')}"
    return f"{basis}." if cases.weights is None else f"{basis}. Every figure below is weighted."


def shares_that_came_true(cases: Cases, index: Ints) -> list[str]:
    """One for each value of `index`, with its interval."""
    found = cases.frequencies(index)
    return [
        f"{percent(seen)} ({percent(low)} to {percent(high)})"
        for seen, low, high in zip(found.seen, found.low, found.high)
    ]


def mean_sizes(cases: Cases, line: CalibrationSlope | None, many: bool) -> list[str]:
    """The sizes that speak for all the cases."""
    stated = percent(cases.mean(cases.p))
    [came] = shares_that_came_true(cases, np.zeros_like(cases.y))
    if many:
        return [f"The mean confidence is {stated}, and the accuracy {came}."]
    sizes = [f"The mean probability is {stated}, and {came} are positive."]
    if line is not None:
        low, high = line.slope_interval
        sizes.append(f"The slope is {line.slope:.2f} ({low:.2f} to {high:.2f}), where 1 is right.")
    return sizes


def range_sizes(cases: Cases) -> list[str]:
    """A small reliability diagram in words. All its ranges are shown, so none is picked."""
    index = shape.ranges(cases, 5 if shape.is_bent(cases) else 3)
    if index.max() == 0:
        return []
    sizes = []
    for part, came in zip(cases.split(index), shares_that_came_true(cases, index)):
        given = percent(part.p.min())
        if part.p.max() > part.p.min():
            given += f" to {percent(part.p.max())} (mean {percent(part.mean(part.p))})"
        sizes.append(f"  Of {count_of(len(part), 'case')} given {given}, {came} came true.")
    return sizes


def reach(cases: Cases, noise: float, line: CalibrationSlope | None, alarm: bool) -> list[str]:
    """How large a fault these cases could show, of the kinds that they did not show."""
    in_reach = []
    if not alarm:
        one_surprise = 1.6 / len(cases)  # a rate at which 4 sets in 5 hold at least one
        gap = min(1, max(REACH * noise, one_surprise))
        in_reach.append(f"a mean gap of {percent(gap).removesuffix('%')} points")
    if line is not None:
        low, high = line.slope_interval
        tilt = REACH * shape.slope_noise(line)
        if 0.01 < tilt < 1 and (low <= 1 <= high or not alarm):
            in_reach.append(f"a slope {tilt:.2f} from 1")
    return [f"This many cases would usually reveal {', or '.join(in_reach)}."] if in_reach else []


def noise_of_a_fit(cases: Cases, excess: float) -> list[str]:
    """How small a validation set would leave this fault by chance, with the right method.

    A calibrator copies the luck of the m cases that it is fitted on. On n new cases, that
    multiplies a gap's variance by up to 1 + n / m. We solve for the m that explains the excess.
    """
    most = len(cases) / max(excess**2 - 1, 0.1)
    if most < SMALLEST_FIT:
        return []
    rounded = float(f"{most:.2g}")
    return [
        f"If you have done that, on {rounded:,.0f} cases or fewer, this much can be the fit's own "
        "noise: accept it, or fit on more."
    ]


def not_checked(probs: Floats, labels: Ints, cases: Cases) -> str:
    unseen = "faults that cancel between kinds of case"
    if probs.shape[1] > 2:
        has_second = len(promises.second_choice(probs, labels, cases).rows) > len(cases) / 2
        if not has_second:
            unseen += ", and which class is the runner-up, since most rows tie there"
        elif probs.shape[1] > 3:
            unseen += ", and the order of the classes after the second choice"
    return f"Not checked: {unseen}."


def weak_evidence(cases: Cases) -> list[str]:
    rarer = np.bincount(cases.y, minlength=2).min()
    if rarer >= ENOUGH_EVENTS:
        return []
    return [f"With {rarer} of the rarer outcome this is weak evidence. Aim for {ENOUGH_EVENTS}."]
