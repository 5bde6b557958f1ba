"""The advice works: do what the report says, on other cases, and diagnose again."""

import re
from functools import partial
from itertools import islice

import numpy as np
import pytest

import calibkit as ck
from tests.diagnosing import models

pytestmark = pytest.mark.filterwarnings("error")


def advised(verdict):
    """The calibrators that a report names, in its order."""
    names = re.findall(r'ck\.(\w+)\(inputs="probs"\)', verdict.report)
    return [getattr(ck, name)(inputs="probs") for name in names]


def passes_after(calibrator, fitting, checking):
    probs, labels = checking
    return not ck.diagnose(calibrator.fit(*fitting).predict_proba(probs), labels).miscalibrated


def put_down_to_a_fit_on(verdict):
    """The most cases on which, by the report, a fit can leave its fault by chance."""
    found = re.search(r"on ([\d,]+) cases or fewer", verdict.report)
    return int(found[1].replace(",", "")) if found else 0


def two_sets(model, seed):
    """A repair has the noise of the cases that it was fitted on, so those are the more."""
    rng = np.random.default_rng(seed)
    checking = model(rng)
    return model(rng, n=4 * len(checking[1])), checking


FIRST_ADVICE_MENDS = {
    "too high": models.too_high,
    "too low": models.too_low,
    "too extreme": models.too_extreme,
    "too timid": models.too_timid,
    "rare, slope 0.5": partial(models.rare_and_too_extreme, n=10_000),
    "class weights": models.class_weighted,
    "U-shaped": models.u_shaped,
    "wavy": models.wavy,
    "votes": models.hard_votes,
    "five zeros": models.zeros_that_came_true,
    "overconfident": models.overconfident,
    "underconfident": models.underconfident,
    "a favoured class": models.favoured_class,
    "both": models.overconfident_with_a_favoured_class,
    "a fixed runner-up": partial(models.even_rest, runner_up="next"),
}


@pytest.mark.parametrize("model", FIRST_ADVICE_MENDS.values(), ids=FIRST_ADVICE_MENDS)
def test_the_first_advice_mends_the_fault(model):
    """The right repair still alarms about one time in ten, so it must pass in 3 of 5 trials."""

    def passes(seed):
        fitting, checking = two_sets(model, seed)
        return passes_after(advised(ck.diagnose(*checking))[0], fitting, checking)

    assert len(list(islice(filter(passes, range(5)), 3))) == 3


@pytest.mark.parametrize("model", [models.overconfident, models.underconfident])
def test_the_advice_that_keeps_the_predictions_mends_the_fault(model):
    fitting, checking = two_sets(model, 0)
    temperature = advised(ck.diagnose(*checking))[1]
    assert passes_after(temperature, fitting, checking)
    assert np.array_equal(temperature.predict(checking[0]), checking[0].argmax(axis=1))


def test_a_jump_leads_on_to_a_method_that_follows_it_more_closely():
    fitting, (p, y) = two_sets(models.jump, 0)
    first, second = (method.fit(*fitting) for method in advised(ck.diagnose(p, y)))
    assert ck.nll(second.predict_proba(p), y) < ck.nll(first.predict_proba(p), y)


def test_what_the_right_repair_leaves_is_put_down_to_its_few_cases():
    rng = np.random.default_rng(0)
    verdicts = []
    for _ in range(30):
        repair = ck.PlattScaling(inputs="probs").fit(*models.too_extreme(rng, 500))
        p, y = models.too_extreme(rng, 5000)
        verdicts.append(ck.diagnose(repair.predict_proba(p), y))
    sizes = [put_down_to_a_fit_on(verdict) for verdict in verdicts if verdict.miscalibrated]
    assert len(sizes) >= 15 and np.sum(np.less(sizes, 500)) <= 3


def test_what_the_wrong_repair_leaves_is_not():
    rng = np.random.default_rng(0)
    repair = ck.TemperatureScaling(inputs="probs").fit(*models.too_low(rng, 5000))
    p, y = models.too_low(rng, 5000)
    assert 0 < put_down_to_a_fit_on(ck.diagnose(repair.predict_proba(p), y)) < 5000


@pytest.mark.parametrize(
    ("name", "is_noise"),
    [("cifar10-lenet", True), ("cifar10-resnet44", True), ("20news-dan", False)],
)
def test_a_real_fit_is_blamed_for_its_noise_but_not_for_a_split_by_date(name, is_noise):
    run = ck.load_run(name)
    repair = ck.AutoCalibration().fit(run.val_logits, run.val_labels)
    verdict = ck.diagnose(repair.predict_proba(run.test_logits), run.test_labels)
    assert verdict.miscalibrated and "drawn just as these were" in verdict.report
    assert (put_down_to_a_fit_on(verdict) >= len(run.val_labels)) == is_noise


def test_the_repair_of_a_u_shape_follows_both_of_its_arms():
    fitting, checking = two_sets(models.u_shaped, 0)
    repair = advised(ck.diagnose(*checking))[0].fit(*fitting)
    assert repair.predict_proba([0.2, 0.5, 0.8])[:, 1] == pytest.approx(
        [0.425, 0.2, 0.425], abs=0.07
    )


def test_a_lopsided_u_is_mended_once_its_classes_are_checked():
    fitting, checking = two_sets(models.lopsided_u, 0)
    verdict = ck.diagnose(*checking)
    assert "First check" in verdict.report
    with pytest.warns(ck.CalibrationWarning, match="opposed"):
        assert passes_after(advised(verdict)[0], fitting, checking)


def test_a_second_choice_that_no_calibrator_mends_leads_to_the_confidence_alone():
    probs, labels = models.even_rest(np.random.default_rng(0), runner_up="hint")
    assert "ck.top_label(probs, labels)" in ck.diagnose(probs, labels).report
    assert not ck.diagnose(*ck.top_label(probs, labels)).miscalibrated


def test_a_weighted_sample_is_mended_by_a_fit_with_its_weights():
    rng = np.random.default_rng(0)
    model, kept = partial(models.class_weighted, n=40_000), lambda p, y: np.where(y, 1, 0.05)
    (*fitting, fitting_weights), (p, y, weights) = (
        models.down_sampled(rng, model, kept) for _ in range(2)
    )
    verdict = ck.diagnose(p, y, sample_weight=weights)
    assert "sample_weight" in verdict.report
    repair = advised(verdict)[0].fit(*fitting, sample_weight=fitting_weights)
    assert not ck.diagnose(repair.predict_proba(p), y, sample_weight=weights).miscalibrated


def test_what_a_temperature_leaves_of_a_real_fault_leads_to_platt_on_the_top_label():
    run = ck.load_run("cifar100-resnet56")
    temperature = ck.TemperatureScaling().fit(run.val_logits, run.val_labels)
    fitting = temperature.predict_proba(run.val_logits), run.val_labels
    checking = temperature.predict_proba(run.test_logits), run.test_labels
    verdict = ck.diagnose(*checking)
    assert verdict.miscalibrated and "ck.top_label" in verdict.report
    assert put_down_to_a_fit_on(verdict) < len(run.val_labels)
    assert passes_after(advised(verdict)[-1], ck.top_label(*fitting), ck.top_label(*checking))
