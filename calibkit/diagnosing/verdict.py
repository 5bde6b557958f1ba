"""`diagnose`, and the report that it returns."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from calibkit._inputs.sampling import check_sample
from calibkit.diagnosing import faults, sizes, slips
from calibkit.diagnosing.cases import Cases
from calibkit.diagnosing.checks import ALARM, run_checks
from calibkit.diagnosing.curve import check_curve
from calibkit.measuring.binning import event_forecasts
from calibkit.measuring.slope import fit_slope

TOO_GOOD = [
    "They match the probabilities more exactly than chance allows.",
    "Was the model, or its calibrator, fitted on them? Check it on cases that neither has seen.",
]


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """What `diagnose` returns. Print it for the `report`."""

    miscalibrated: bool
    p_value: float
    report: str

    def __repr__(self) -> str:
        return self.report


def diagnose(
    probs: ArrayLike,
    labels: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
) -> Diagnosis:
    """Is this model miscalibrated, in what way, by how much, and what will mend it? Chapter 19.

    One or two columns are judged by the probability of class 1, and more by their top label.
    Four things are tested by consistency resampling: the mean gap, the slope (Cox 1958), the
    cumulative gap (Arrieta-Ibarra et al. 2022) and the ECE. Outcomes that were all but ruled out
    are counted. With three or more columns, so are each class, each confusion of one class with
    another, and the second choice. Together these alarm on about 5% of calibrated models.

    Every size in the report can be quoted. Its ranges are set without a look at the labels, and
    a class that is picked as the worst gets a bound that allows for that. Intervals are at 95%.

    A repair copies the luck of the cases that it was fitted on, so even the right one alarms more
    than 5% of the time. The report says how few cases would explain the fault that it sees.

    Parameters
    ----------
    probs, labels
        As in `ece`, for cases that neither the model nor its calibrator was fitted on. Fit
        any repair on other cases than those that judge it.
    groups, sample_weight : arrays of shape (n,), optional
        As in `calibration_test`.

    Returns
    -------
    Diagnosis
        `miscalibrated`, `p_value`, and the `report` that it prints as. False means that no fault
        was found: the report says how large a one could have been missed, and what was not
        checked. On very many cases a harmless fault is found too, so read its size.

    Examples
    --------
    >>> verdict = ck.diagnose([0.2] * 500, [1] * 25 + [0] * 475)
    >>> verdict.miscalibrated, verdict.report.splitlines()[1]
    (True, 'The probabilities are too high.')
    """
    table, classes, weights, clusters = check_sample(probs, labels, sample_weight, groups)
    cases = Cases(*event_forecasts(table, classes), weights, clusters)
    many = table.shape[1:] > (2,)
    if not many:
        table = np.column_stack([1 - cases.p, cases.p])

    curve = check_curve(cases)
    checks = run_checks(table, classes, cases, curve)
    p_value = min(1.0, *(check.p_value for check in checks.values()))
    miscalibrated = p_value <= ALARM

    line = None if many else fit_slope(cases.p, cases.y, weights, clusters, 0.95)
    basis = sizes.basis_of(p_value, cases, many)
    means = sizes.mean_sizes(cases, line, many)
    reach = sizes.reach(cases, curve.noise, line, miscalibrated)
    limits = [*reach, sizes.not_checked(table, classes, cases)]

    if not miscalibrated:
        if slips.too_good(table, classes, cases):
            lines = [f"Too good to be held-out {basis}", *TOO_GOOD, *means]
        else:
            lines = [f"No fault found {basis}", *means, *limits, *sizes.weak_evidence(cases)]
        return Diagnosis(False, p_value, "\n".join(lines))

    if many:
        fault = faults.class_fault(table, classes, cases, checks)
    else:
        fault = faults.binary_fault(cases, line, checks)
    lines = [f"Miscalibrated {basis}", *fault.names, *means]
    if fault.is_mix_up:  # finer figures would mean nothing
        return Diagnosis(True, p_value, "\n".join(lines + fault.advice))

    if checks["curve"].failed:
        lines += sizes.range_sizes(cases)
    lines += [*limits, *fault.advice]
    if weights is not None:
        lines.append("Pass sample_weight to the fit too.")
    lines += sizes.noise_of_a_fit(cases, max(check.excess for check in checks.values()))
    lines += [*fault.next_steps, faults.LAST_STEP]
    return Diagnosis(True, p_value, "\n".join(lines))
