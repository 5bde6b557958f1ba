"""Many wrong rows with huge logits, as naive Bayes has them, do not spoil a fit."""

import warnings
from contextlib import nullcontext
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize_scalar
from sklearn.datasets import load_digits
from sklearn.naive_bayes import GaussianNB

import calibkit as ck

pytestmark = pytest.mark.filterwarnings("error")


@cache
def naive_bayes(inputs, digits=tuple(range(10))):
    """Scores and labels for validation, and then for test."""
    x, y = load_digits(return_X_y=True)
    x, y = x[np.isin(y, digits)], np.searchsorted(digits, y[np.isin(y, digits)])
    train, val, test = np.array_split(np.random.default_rng(0).permutation(len(y)), 3)
    model = GaussianNB().fit(x[train], y[train])
    scores = model.predict_proba(x) if inputs == "probs" else model.predict_log_proba(x)
    return scores[val], y[val], scores[test], y[test]


def temperature_on_logits():
    with pytest.warns(ck.CalibrationWarning, match="ceiling.*predict_proba"):
        return ck.TemperatureScaling().fit(*naive_bayes("logits")[:2])


@pytest.mark.parametrize("inputs", ["probs", "logits"])
@pytest.mark.parametrize("name", ["temperature", "vector", "matrix", "Dirichlet"])
def test_naive_bayes_ends_better_than_it_began(name, inputs):
    val, y, test, test_y = naive_bayes(inputs)
    if (name, inputs) == ("temperature", "logits"):
        fitted = temperature_on_logits()
    else:
        fitted = ck.METHODS[name](inputs=inputs).fit(val, y)
    after = fitted.predict_proba(test)
    assert ck.brier(after, test_y) < 0.85 * ck.brier(naive_bayes("probs")[2], test_y)
    assert ck.nll(after, test_y) < 0.75


@pytest.mark.parametrize("inputs", ["probs", "logits"])
@pytest.mark.parametrize("method", [ck.PlattScaling, ck.BetaCalibration])
def test_so_it_does_under_a_sigmoid(method, inputs):
    val, y, test, test_y = naive_bayes(inputs, (4, 7))
    # The coefficients alone are then not the map, and whoever has logits might apply them so.
    told = pytest.warns(ck.CalibrationWarning, match="ceiling.*predict_proba.*a_, b_")
    with told if inputs == "logits" else nullcontext():
        after = method(inputs=inputs).fit(val, y).predict_proba(test)
    assert ck.brier(after, test_y) < ck.brier(naive_bayes("probs", (4, 7))[2], test_y)


def test_logits_and_probabilities_get_one_answer_and_no_prediction_changes(tmp_path):
    (val, y, test, _), logits = naive_bayes("probs"), naive_bayes("logits")[2]
    temperature_on_logits().save(tmp_path / "t.json")
    after = ck.load_calibrator(tmp_path / "t.json").predict_proba(logits + 7)
    expected = ck.TemperatureScaling(inputs="probs").fit(val, y).predict_proba(test)
    assert_allclose(after, expected, atol=1e-5)
    assert_array_equal(after.argmax(axis=1), logits.argmax(axis=1))


def test_without_a_ceiling_the_map_is_a_division():
    val, y, test, _ = naive_bayes("logits")
    with pytest.warns(ck.CalibrationWarning, match="wild scores"):
        plain = ck.TemperatureScaling(ceiling=False).fit(val, y)
    assert_allclose(plain.predict_proba(test), ck.softmax(test / plain.temperature_), atol=1e-12)


@pytest.mark.parametrize("height", [8, 0.0, "no"])
def test_a_height_for_the_ceiling_is_refused_and_not_ignored(height):
    with pytest.raises(ValueError, match="ceiling must be True or False"):
        ck.TemperatureScaling(ceiling=height).fit(*naive_bayes("logits")[:2])


def test_a_mask_stays_a_mask_under_a_ceiling():
    after = temperature_on_logits().predict_proba([[-np.inf, -1e9, *range(8)]])[0]
    assert after[0] == 0 and after[1] > 1e-4


@pytest.mark.parametrize("name", ["reuters-dan", "20news-dan", "cifar10-resnet56", "sst2-lstm"])
def test_a_network_gets_the_temperature_with_the_least_nll(name):
    run, rng = ck.load_run(name), np.random.default_rng(0)
    for rows in (100, 100, 100, 300, 1000):
        chosen = rng.permutation(len(run.val_labels))[:rows]
        z, y = run.val_logits[chosen].astype(float), run.val_labels[chosen]
        best = minimize_scalar(lambda t, z=z, y=y: ck.nll(ck.softmax(z / t), y), bounds=(0.3, 9))
        with warnings.catch_warnings(action="ignore", category=ck.CalibrationWarning):
            assert ck.TemperatureScaling().fit(z, y).temperature_ == pytest.approx(best.x, 1e-3)


def test_a_torch_model_is_not_given_the_temperature_without_its_ceiling():
    torch = pytest.importorskip("torch")
    with pytest.raises(ValueError, match="ceiling.*predict_proba"):
        ck.WithTemperature(torch.nn.Identity(), temperature_on_logits())
