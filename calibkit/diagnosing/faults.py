"""What a fault is called, and what mends it."""

from __future__ import annotations

from typing import NamedTuple

from calibkit.basics.arrays import Floats, Ints
from calibkit.diagnosing import promises, shape, slips
from calibkit.diagnosing.cases import Cases
from calibkit.diagnosing.checks import ALARM, Check, after_temperature
from calibkit.diagnosing.curve import check_curve
from calibkit.diagnosing.wording import count_of, percent
from calibkit.measuring.slope import CalibrationSlope

CLEAR, LIKELY = 2.58, 1.96  # standard errors. A likely fault is named only for want of a clear one

REPAIR = 'Repair it with ck.AutoCalibration(inputs="probs"), fitted on other cases like these.'
KEEP_PREDICTIONS = 'If no prediction may change, use ck.TemperatureScaling(inputs="probs").'
FOLLOW_THE_BEND = 'If a bend remains, use ck.IsotonicCalibration(inputs="probs").'
REPAIR_THE_CONFIDENCE = (
    'If a fault remains, repair the confidence alone: fit ck.PlattScaling(inputs="probs") on '
    "ck.top_label(repaired, labels)."
)
TRUST_THE_CONFIDENCE = (
    "If a fault remains, rely on the confidence alone: ck.top_label(probs, labels)."
)
LAST_STEP = (
    "If that is not enough, fit on more cases, drawn just as these were, or accept a small fault."
)
CHECK_THE_ORDER = (
    "Check that the rows, and the classes, are in the same order in both arguments. If they are, "
    "the model knows too little about these cases, and no calibrator can add to that."
)


class Fault(NamedTuple):
    """Sentences that name a fault, say what to do, and say what to try if that leaves a fault."""

    names: list[str]
    advice: list[str]
    next_steps: tuple[str, ...] = ()
    is_mix_up: bool = False


BACKWARDS = Fault(
    ["The classes look mixed up: the higher the probability, the fewer are positive."],
    [
        "Check that the probabilities are those of the class labelled 1. If they are, the model "
        "ranks these cases backwards, and needs training again."
    ],
    is_mix_up=True,
)
UNRELATED = Fault(
    ["The rows look mixed up: the probabilities say nothing about the labels."],
    [CHECK_THE_ORDER],
    is_mix_up=True,
)
BENDS_BACK = Fault(
    ["The curve bends back: in one stretch, the higher the probability, the fewer are positive."],
    [
        'Repair it with ck.BBQ(inputs="probs"), fitted on other cases like these. It can follow '
        "a curve that falls, which ck.AutoCalibration cannot."
    ],
)
FALLS_AND_TURNS = Fault(
    ["The curve falls over most of the range, and seems to bend back at one end."],
    ["First check that the probabilities are those of the class labelled 1.", *BENDS_BACK.advice],
)


def binary_mix_up(cases: Cases, line: CalibrationSlope | None) -> Fault | None:
    """Probabilities that mostly run against the labels, or have nothing to do with them."""
    bent = shape.is_bent(cases)
    rises, falls = shape.directions(cases, 0.9 if bent else 0.99)
    if rises:
        return None
    if line is None:  # the outcomes are parted cleanly, or all alike
        return BACKWARDS if falls else None
    if line.slope < -CLEAR * shape.slope_noise(line):
        return FALLS_AND_TURNS if shape.turns(cases) else BACKWARDS
    could_be_flat = line.slope <= CLEAR * shape.slope_noise(line)
    if could_be_flat and line.slope_interval.high < 0.5 and not bent:
        return UNRELATED
    return None


def class_mix_up(probs: Floats, labels: Ints) -> Fault | None:
    """Columns that stand for other classes, or rows that belong to other labels."""
    if misplaced := slips.misplaced_column(probs, labels):
        column, label = misplaced
        name = f"The classes look mixed up: column {column} is high where the label is {label}."
        advice = "Check that column k is the probability of the class labelled k."
        return Fault([name], [advice], is_mix_up=True)
    if slips.unrelated_to_labels(probs, labels):
        name = "The rows or classes look mixed up: the model does no better than chance."
        return Fault([name], [CHECK_THE_ORDER], is_mix_up=True)
    return None


def binary_fault(cases: Cases, line: CalibrationSlope | None, checks: dict[str, Check]) -> Fault:
    """The fault of a binary model that has failed a check."""
    if mix_up := binary_mix_up(cases, line):
        return mix_up
    if not checks["curve"].failed or only_certainties_fail(cases):
        return Fault(ruled_out(checks["long shots"], alone=True), [REPAIR])

    kinds = straight_faults(cases, line, CLEAR)
    next_steps: tuple[str, ...] = ()
    if shape.is_bent(cases):
        _, falls = shape.directions(cases, 0.9)
        if falls:
            return BENDS_BACK
        kinds.append("off by different amounts in different ranges")
        next_steps = (FOLLOW_THE_BEND,)
    kinds = kinds or straight_faults(cases, line, LIKELY) or ["off in some ranges"]
    name = f"The probabilities are {', and '.join(kinds)}."
    return Fault([name, *ruled_out(checks["long shots"], alone=False)], [REPAIR], next_steps)


def only_certainties_fail(cases: Cases) -> bool:
    """Whether a few wrong 0s and 1s are all that is amiss. They would tilt the slope."""
    doubtful = cases[(cases.p > 0) & (cases.p < 1)]
    if len(doubtful) < len(cases) / 2 or not (cases.p == 1 - cases.y).any():
        return False
    return check_curve(doubtful).p_value > ALARM


def straight_faults(cases: Cases, line: CalibrationSlope | None, least: float) -> list[str]:
    """The faults of level and of slope that are at least so many standard errors large."""
    kinds = []
    if leaning := shape.leaning(cases, least):
        kinds.append("too high" if leaning > 0 else "too low")
    if line is not None and abs(line.slope - 1) > least * shape.slope_noise(line):
        kinds.append("too timid" if line.slope > 1 else "too extreme")
    return kinds


def class_fault(probs: Floats, labels: Ints, top: Cases, checks: dict[str, Check]) -> Fault:
    """The fault of a model of three or more classes that has failed a check."""
    if mix_up := class_mix_up(probs, labels):
        return mix_up
    if not checks["curve"].failed:
        others = ("classes", "confusions", "second choice")
        failed = [checks[name] for name in others if checks[name].failed]
        names = []
        if failed:
            worst = min(failed, key=lambda check: check.p_value)
            names = ["The confidence passes, but a class gets the wrong share.", *broken(worst)]
        names += ruled_out(checks["long shots"], alone=not names)
        return Fault(names, [REPAIR], (TRUST_THE_CONFIDENCE,))

    if leaning := shape.leaning(top, LIKELY):
        names = ["The model is overconfident." if leaning > 0 else "The model is underconfident."]
        advice = [REPAIR, KEEP_PREDICTIONS]
    else:
        names = ["The confidence is off by different amounts in different ranges."]
        advice = [REPAIR]
    # An overconfident model is off in every class too. A class is news only if it stays off.
    if checks["classes"].failed and (check := after_temperature(probs, labels, top)).failed:
        names += ["Even after the best temperature, a class gets the wrong share.", *broken(check)]
        advice = [REPAIR]
    names += ruled_out(checks["long shots"], alone=False)
    return Fault(names, advice, (REPAIR_THE_CONFIDENCE,))


def broken(check: Check) -> list[str]:
    """A broken promise, with a size that does not profit from its having been picked."""
    assert check.promise is not None
    cases = check.promise.cases
    stated, came = cases.mean(cases.p), cases.mean(cases.y)
    least = promises.least_gap(check.promise, ALARM)
    if came > stated:
        bound = f"at least {percent(stated + least)}"
    else:
        bound = f"at most {percent(stated - least)}"
    return [
        f"{check.promise.subject} averages {percent(stated)}, and comes true {bound} of the time "
        "(a bound that allows for chance, and for picking the worst)."
    ]


def ruled_out(check: Check, alone: bool) -> list[str]:
    """Long shots that came true. Beside another fault, they are news only if they were given 0."""
    if not check.failed or check.promise is None:
        return []
    cases = check.promise.cases
    if not (alone or cases.p.max() == 0):
        return []
    if cases.mean(cases.y) < cases.mean(cases.p):
        return [f"Long shots come true too seldom: those that were given {check.promise.subject}."]
    return [
        f"It rules out what does happen: in {count_of(int(cases.y.sum()), 'case')}, "
        f"the true class was given {check.promise.subject}."
    ]
