"""With its default arguments, every method is safe to ship."""

import warnings
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB

import calibkit as ck
from tests.simulated import overconfident, overconfident_binary, probabilities

pytestmark = pytest.mark.filterwarnings("error", "ignore::calibkit.CalibrationWarning")

RISING = [name for name in ck.METHODS if name not in ("histogram", "BBQ")]
SMOOTH = ["Platt", "beta", "temperature", "vector", "matrix", "Dirichlet"]
LINEAR = [ck.VectorScaling, ck.MatrixScaling, ck.DirichletCalibration]

STATED = np.repeat([0.7, 0.8, 0.9, 1], 100)
CAME_TRUE = np.concatenate([np.arange(100) < count for count in (55, 65, 78, 85)])


@pytest.fixture(params=ck.METHODS)
def method(request):
    return ck.METHODS[request.param]


def problem(seed):
    """Logits and labels of a random size and sharpness, and new logits of any size at all."""
    rng = np.random.default_rng(seed)
    n, temperature = int(10 ** rng.uniform(1, 2.5)), 10 ** rng.uniform(-0.5, 1.5)
    if seed % 2:
        z, y = overconfident_binary(n, temperature, seed)
    else:
        z, y = overconfident(n, rng.integers(2, 9), temperature, seed)
    if seed % 3 == 0:  # no errors
        y = z.argmax(axis=1) if z.ndim == 2 else z > 0
    return z, y, np.concatenate([z, -z, 30 * z, 1e4 * z])


@pytest.mark.parametrize("seed", range(8))
def test_no_class_is_ruled_out_unless_it_was_masked(method, seed):
    z, y, new = problem(seed)
    from_logits = method().fit(z, y).predict_proba(new)
    from_probs = method(inputs="probs").fit(probabilities(z), y).predict_proba(probabilities(new))
    for probs in from_logits, from_probs:
        assert probs.min() > 0 and probs.max() < 1
        assert_allclose(probs.sum(axis=1), 1)


@pytest.mark.parametrize("name", RISING)
@pytest.mark.parametrize("decimals", [1, 2, 16])
def test_a_rising_map_rises_from_0_to_1(name, decimals):
    near = 10.0 ** -np.arange(1, 320, 0.5)
    grid = np.unique(np.concatenate([np.linspace(0, 1, 201), near, 1 - near]))
    for seed in range(3):
        z, y = overconfident_binary(200, 1 + seed, seed)
        calibrator = ck.METHODS[name](inputs="probs").fit(expit(z).round(decimals), y)
        curve = calibrator.predict_proba(grid)[:, 1]
        assert np.diff(curve).min() > -1e-15 and curve[0] < 0.3 and curve[-1] > 0.7


@pytest.mark.parametrize("name", SMOOTH)
def test_a_stated_100_percent_stays_above_99_percent(name):
    calibrator = ck.METHODS[name](inputs="probs").fit(STATED, CAME_TRUE)
    curve = calibrator.predict_proba([0.9, 0.99, 0.999, 1])[:, 1]
    assert np.all(np.diff(curve) > 0)
    assert_allclose(curve[[0, -1]], [0.78, 0.85], atol=0.03)


@pytest.mark.parametrize("name", SMOOTH)
@pytest.mark.parametrize("outcome", [0, 1])
def test_one_score_next_to_1_does_not_move_the_ones(name, outcome):
    calibrator, at = ck.METHODS[name](inputs="probs"), [0.7, 0.8, 0.9, 1]
    expected = calibrator.fit(STATED, CAME_TRUE).predict_proba(at)
    calibrator.fit([*STATED, 0.99999], [*CAME_TRUE, outcome])
    assert_allclose(calibrator.predict_proba(at), expected, atol=0.025)


@pytest.mark.parametrize("simulate", [overconfident, overconfident_binary])
@pytest.mark.parametrize(("n", "size"), [(300, 9999), (300, -9999), (300, -1e30), (2000, -200)])
def test_one_wild_score_does_not_decide_the_fit(method, simulate, n, size):
    (z, y), (new, new_y) = simulate(n), simulate(1000, seed=1)
    expected = ck.nll(method().fit(z, y).predict_proba(new), new_y)
    for row in np.argmax(y == 0), np.argmax(y == 1):  # so that it is right once, and wrong once
        spoilt = z.copy()
        spoilt[row if z.ndim == 1 else (row, 1)] = size
        assert ck.nll(method().fit(spoilt, y).predict_proba(new), new_y) < 1.03 * expected


@pytest.mark.parametrize("name", ["Platt", "beta", "vector"])
def test_far_scores_that_are_evidence_are_kept(name):
    # One row in a hundred trips a rule. Half of those are positive, whatever the slope elsewhere.
    rng = np.random.default_rng(0)
    z = np.concatenate([rng.normal(-6, 0.3, 4950), np.full(50, 3.0)])
    y = rng.random(5000) < np.where(z > 0, 0.5, expit(-5 + 3 * (z + 6)))
    assert ck.METHODS[name]().fit(z, y).predict_proba([3.0])[0, 1] == pytest.approx(0.5, abs=0.15)


@cache
def digits(model):
    """A model's probabilities and the labels, for validation and then for test."""
    x, y = load_digits(return_X_y=True)
    models = {"forest": RandomForestClassifier(10, random_state=0), "naive Bayes": GaussianNB()}
    probs = models[model].fit(x[::3], y[::3]).predict_proba(x)
    return probs[1::3], y[1::3], probs[2::3], y[2::3]


@pytest.mark.parametrize("model", ["forest", "naive Bayes"])
def test_true_classes_at_exactly_0_do_not_stop_a_fit(method, model):
    val, y, test, test_y = digits(model)
    assert ck.nll(val, y) == np.inf
    after = method(inputs="probs").fit(val, y).predict_proba(test)
    assert ck.nll(after, test_y) < ck.nll(test.clip(1e-15), test_y)
    assert ck.nll(after, test_y) < np.log(10) / 2


@pytest.mark.parametrize("method", [ck.HistogramBinning, ck.IsotonicCalibration])
def test_steps_give_a_finite_nll_on_a_real_network_unless_as_published(method):
    run = ck.load_run("20news-dan")
    default, published = (
        calibrator.fit(run.val_logits, run.val_labels).predict_proba(run.test_logits)
        for calibrator in (method(), method(smoothing=0))
    )
    assert ck.nll(default, run.test_labels) < 0.9
    assert ck.nll(published, run.test_labels) == np.inf
    assert ck.brier(default, run.test_labels) < ck.brier(published, run.test_labels)


@pytest.mark.parametrize("method", LINEAR)
def test_500_rows_do_not_spoil_a_good_network(method):
    run = ck.load_run("cifar10-resnet56")
    after = method().fit(run.val_logits[:500], run.val_labels[:500]).predict_proba(run.test_logits)
    assert ck.nll(after, run.test_labels) < 0.207  # from 0.259
    assert ck.error_rate(after, run.test_labels) < 0.061  # from 0.057


@pytest.mark.parametrize("name", SMOOTH)
def test_scores_that_separate_the_classes_get_finite_odds(name):
    z = np.concatenate([np.linspace(-3, -1, 50), np.linspace(1, 3, 50)])
    probs = ck.METHODS[name]().fit(z, z > 0).predict_proba([-3, 3])[:, 1]
    assert probs[0] < 0.1 and probs[1] > 0.9 and np.abs(logit(probs)).max() < 10


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("absent", [0, 1])
def test_a_class_that_validation_lacks_keeps_a_fair_share(method, classes, absent):
    (z, y), (new, new_y) = overconfident(600, classes), overconfident(2000, classes, seed=1)
    after = method().fit(z[y != absent], y[y != absent]).predict_proba(new)
    assert after[:, absent].mean() == pytest.approx(1 / classes, rel=0.1)
    assert ck.nll(after, new_y) < 1.1 * ck.nll(ck.softmax(new), new_y)


def test_survey_weights_are_not_taken_for_half_a_million_rows():
    crashes, _ = ck.load_arrays("crashes")
    val, test = (
        [crashes[f"plain_{part}_logits"], crashes[f"{part}_labels"], crashes[f"{part}_weights"]]
        for part in ("val", "test")
    )
    assert -ck.BBQ(spread=10).fit(*val).score(*test) == pytest.approx(0.031, abs=0.0005)
    assert -ck.BBQ().fit(*val).score(*test) < 0.031


@pytest.mark.parametrize("name", [name for name in ck.METHODS if name != "temperature"])
def test_the_prior_does_not_swamp_a_rare_class_whose_rows_are_light(name):
    rng = np.random.default_rng(0)
    z = rng.normal(-5.5, 1.2, 60_000)
    y = rng.random(len(z)) < expit(z)
    kept = y | (rng.random(len(z)) < 0.01)
    shifted = z + np.log(100)  # as a model trained on such a sample has them
    calibrator = ck.METHODS[name]().fit(shifted[kept], y[kept], np.where(y, 1, 100)[kept])
    assert np.median(calibrator.predict_proba(shifted)[:, 1] / expit(z)) == pytest.approx(
        1, abs=0.3
    )


def test_bbq_does_not_blur_classes_that_are_narrower_than_its_bins():
    rng = np.random.default_rng(0)
    z, y = rng.normal(0, 3, (2500, 100)), rng.integers(100, size=2500)
    z[np.arange(len(y)), y] += rng.normal(13, 4, len(y))
    before = ck.brier(ck.softmax(z[500:]), y[500:])

    def after(calibrator):
        with warnings.catch_warnings(action="ignore"):  # a few classes have no row
            return ck.brier(calibrator.fit(z[:500], y[:500]).predict_proba(z[500:]), y[500:])

    assert after(ck.BBQ(spread=10)) > 1.2 * before
    assert after(ck.BBQ()) < 1.02 * before
