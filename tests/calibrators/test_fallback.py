"""What a class's few rows cannot show falls back on the model's own probability."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import calibkit as ck
from tests.simulated import overconfident, overconfident_binary

pytestmark = pytest.mark.filterwarnings("error", "ignore::calibkit.CalibrationWarning")

STEPS = ["histogram", "isotonic", "BBQ"]
ONE_VS_ALL = [*STEPS, "Platt", "beta"]
load_run = cache(ck.load_run)


@pytest.mark.parametrize(
    ("name", "rows"),
    [*((name, 300) for name in ONE_VS_ALL), ("isotonic", 1000), ("histogram", 5000)],
)
def test_a_hundred_classes_end_better_than_they_began(name, rows):
    run = load_run("cifar100-resnet56")
    fitted = ck.METHODS[name]().fit(run.val_logits[:rows], run.val_labels[:rows])
    before, after = ck.softmax(run.test_logits), fitted.predict_proba(run.test_logits)
    for score in ck.nll, ck.brier:
        assert score(after, run.test_labels) < score(before, run.test_labels)


@pytest.mark.parametrize("name", STEPS)
def test_steps_from_a_hundred_rows_leave_a_calibrated_binary_model_nearly_alone(name):
    new, new_y = overconfident_binary(5000, temperature=1, seed=99)
    fits = [ck.METHODS[name]().fit(*overconfident_binary(100, 1, seed)) for seed in range(10)]
    assert -np.mean([fit.score(new, new_y) for fit in fits]) < 1.03 * ck.nll(expit(new), new_y)


@pytest.mark.parametrize("name", ONE_VS_ALL)
def test_a_model_that_is_far_off_is_not_kept(name):
    z, y = overconfident(3000, 3)
    assert max(ck.METHODS[name]().fit(z + [6, 0, 0], y).unchanged_) <= 0.1


@pytest.mark.parametrize(
    "calibrator",
    [
        ck.HistogramBinning(smoothing=0),
        ck.IsotonicCalibration(smoothing=0),
        ck.BBQ(spread=10),
        ck.PlattScaling(smooth_targets=False),
        ck.BetaCalibration(smooth_targets=False),
    ],
    ids=repr,
)
def test_a_published_form_keeps_none_of_the_model(calibrator):
    assert calibrator.fit(*overconfident(100, 5, temperature=1)).unchanged_ == [0] * 5


@pytest.mark.parametrize("name", STEPS)
def test_the_order_of_the_rows_does_not_matter(name):
    z, y = overconfident(120, 3)
    rng = np.random.default_rng(0)
    z, weights = z.round(), rng.lognormal(size=120)
    expected = ck.METHODS[name]().fit(z, y, weights)
    assert 0 < expected.unchanged_[0] < 0.95
    for order in (rng.permutation(120) for _ in range(5)):
        shuffled = ck.METHODS[name]().fit(z[order], y[order], weights[order])
        assert_allclose(shuffled.predict_proba(z), expected.predict_proba(z))


def test_the_weights_decide_whether_the_model_is_right():
    z, y = overconfident_binary(3000, temperature=1)
    assert ck.HistogramBinning(3).fit(z, y).unchanged_[0] > 0.8
    assert ck.HistogramBinning(3).fit(z, y, np.where(y, 1, 30)).unchanged_[0] < 0.1
