"""Is there a fault? The tests that are run, and how they share the false alarms."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from calibkit.basics.arrays import Floats, Ints
from calibkit.basics.warnings import CalibrationWarning
from calibkit.calibrators.temperature import TemperatureScaling
from calibkit.diagnosing import promises
from calibkit.diagnosing.cases import Cases
from calibkit.diagnosing.curve import CurveTest
from calibkit.diagnosing.promises import Promise

ALARM = 0.05
# Each test may raise its share of the 5% of false alarms.
SHARES_FOR_TWO_CLASSES = {"curve": 0.98, "long shots": 0.02}
SHARES_FOR_MANY_CLASSES = {
    "curve": 0.8,
    "classes": 0.13,
    "confusions": 0.03,
    "second choice": 0.02,
    "long shots": 0.02,
}


class Check(NamedTuple):
    """One test's result, and the promise that was kept worst."""

    p_value: float  # already divided by the test's share
    excess: float  # the gap, as a multiple of the largest that chance would explain
    promise: Promise | None = None

    @property
    def failed(self) -> bool:
        return self.p_value <= ALARM


def check_promises(kind: Iterable[Promise], share: float) -> Check:
    """The worst kept of these promises. Its excess is a ratio of standard scores."""
    promise, p_value = promises.worst_kept(kind)
    if promise is None:
        return Check(p_value / share, 0.0)
    score, limit = ndtri(np.array([p_value, ALARM * share]) / (2 * promise.one_of))
    return Check(p_value / share, float(score / limit), promise)


def run_checks(probs: Floats, labels: Ints, cases: Cases, curve: CurveTest) -> dict[str, Check]:
    """Every test that suits this many classes, by name."""
    kinds = {"long shots": promises.long_shots(probs, labels, cases)}
    shares = SHARES_FOR_TWO_CLASSES
    if probs.shape[1] > 2:
        shares = SHARES_FOR_MANY_CLASSES
        kinds["classes"] = promises.each_class(probs, labels, cases)
        kinds["confusions"] = promises.each_confusion(probs, labels, cases)
        kinds["second choice"] = iter([promises.second_choice(probs, labels, cases)])
    checks = {"curve": Check(curve.p_value / shares["curve"], curve.excess)}
    for name, kind in kinds.items():
        checks[name] = check_promises(kind, shares[name])
    return checks


def after_temperature(probs: Floats, labels: Ints, top: Cases) -> Check:
    """The check of single classes, once the temperature that suits these cases is applied."""
    with warnings.catch_warnings(action="ignore", category=CalibrationWarning):
        scaler = TemperatureScaling(inputs="probs").fit(probs, labels, sample_weight=top.weights)
        scaled = scaler.predict_proba(probs)
    classes = promises.each_class(scaled, labels, top)
    return check_promises(classes, SHARES_FOR_MANY_CLASSES["classes"])
