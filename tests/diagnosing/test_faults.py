"""Each simulated fault is found, and gets its own name."""

from functools import partial

import numpy as np
import pytest

import calibkit as ck
from tests.diagnosing import models

pytestmark = pytest.mark.filterwarnings("error")

NAMES = {
    "too high": (models.too_high, "are too high"),
    "too low": (models.too_low, "are too low."),
    "too extreme": (models.too_extreme, "are too extreme."),
    "too timid": (models.too_timid, "are too timid."),
    "rare, slope 0.5": (models.rare_and_too_extreme, "are too extreme."),
    "class weights": (models.class_weighted, "are too high."),
    "wavy": (models.wavy, "in different ranges"),
    "U-shaped": (models.u_shaped, "bends back"),
    "a lopsided U": (models.lopsided_u, "can follow a curve that falls"),
    "votes, few positive": (models.hard_votes, "are too extreme."),
    "votes, half positive": (partial(models.hard_votes, share=0.5), "are too extreme."),
    "five zeros": (models.zeros_that_came_true, "positive.\nIt rules out what does happen: in 5 "),
    "overconfident": (models.overconfident, "is overconfident.\nThe mean"),
    "underconfident": (models.underconfident, "is underconfident.\nThe mean"),
    "a favoured class": (models.favoured_class, "Class 3"),
    "both": (models.overconfident_with_a_favoured_class, "overconfident.\nEven after the best"),
    "a hinted runner-up": (partial(models.even_rest, runner_up="hint"), "The second choice"),
    "a fixed runner-up": (partial(models.even_rest, runner_up="next"), "is predicted"),
}


@pytest.mark.parametrize(("model", "name"), NAMES.values(), ids=NAMES)
def test_a_fault_is_found_and_named(model, name):
    rng = np.random.default_rng(0)
    verdicts = [ck.diagnose(*model(rng)) for _ in range(5)]
    assert all(verdict.miscalibrated for verdict in verdicts)
    assert sum(name in verdict.report for verdict in verdicts) >= 4


@pytest.mark.parametrize("given", [0, 1e-12, 1e-5])
@pytest.mark.parametrize("model", [models.binary, models.ten_classes])
def test_a_few_outcomes_that_were_ruled_out_raise_an_alarm(model, given):
    probs, labels = model(np.random.default_rng(0), n=5000)
    if probs.ndim == 1:
        probs = np.column_stack([1 - probs, probs])
    probs[range(5), labels[:5]] = given
    verdict = ck.diagnose(probs / probs.sum(axis=1, keepdims=True), labels)
    assert verdict.p_value < 0.001 and "rules out" in verdict.report


MIX_UPS = {
    "the other class": (models.binary, lambda p: 1 - p, "classes look mixed up"),
    "the other class, overconfident": (models.too_extreme, lambda p: 1 - p, "classes look mixed"),
    "shuffled rows": (models.binary, lambda p: p[::-1], "rows look mixed up"),
    "shuffled rows, ten classes": (models.ten_classes, lambda p: p[::-1], "rows or classes look"),
    "columns out by one": (models.ten_classes, lambda p: np.roll(p, 1, axis=1), "classes look"),
    "two columns swapped": (models.ten_classes, lambda p: p[:, [1, 0, *range(2, 10)]], "column"),
}


@pytest.mark.parametrize(("model", "slip", "name"), MIX_UPS.values(), ids=MIX_UPS)
def test_a_mix_up_is_named_and_gets_no_calibrator(model, slip, name):
    probs, labels = model(np.random.default_rng(0))
    verdict = ck.diagnose(slip(probs), labels)
    assert verdict.miscalibrated and name in verdict.report and "ck." not in verdict.report


@pytest.mark.parametrize("stated", [lambda z: 10 * z, lambda z: z + [0, 0, 0, 10]])
def test_a_gross_fault_is_not_taken_for_a_mix_up(stated):
    report = ck.diagnose(*models.classes(np.random.default_rng(0), stated)).report
    assert "overconfident" in report and "mixed up" not in report
