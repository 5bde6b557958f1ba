"""What is particular to AutoCalibration. The tests of every method cover it too."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit, log_expit, log_softmax, logit, softmax

import calibkit as ck
from calibkit.calibrators import auto
from tests.simulated import overconfident, overconfident_binary

pytestmark = pytest.mark.filterwarnings("ignore::calibkit.CalibrationWarning")


def fitted_brier(method, scores, labels, rows):
    calibrator = method.fit(scores[:rows], labels[:rows])
    return ck.brier(calibrator.predict_proba(scores[rows:]), labels[rows:])


def test_the_fit_minimises_its_objective_as_chapter_21_states_it():
    classes = 3
    z, y = overconfident(500, classes)
    z[:, 0] += 2
    fit = ck.AutoCalibration().fit(z, y)
    r = (1 - 0.5 / 501) * softmax(z / fit.temperature_, axis=1) + 0.5 / 501 / classes
    own = np.eye(classes)
    sizes = [np.hypot(0.2, 0.3 * own), np.hypot(2, 0.7 * own), [0.3] * classes]
    x = np.column_stack([np.log(r) - np.log(r).mean(axis=0), r - r.mean(axis=0), np.ones(500)])

    def log_q(d):
        weights = np.column_stack(sizes) / np.sqrt(classes) * d[2:].reshape(classes, -1)
        return log_softmax((1 + 0.1 * d[0]) * np.log(r) + d[1] * r + x @ weights.T, axis=1)

    def objective(d):
        return -log_q(d)[np.arange(500), y].sum() + fit.price_ * (d @ d) / 2

    best = minimize(objective, np.zeros(2 + classes * (2 * classes + 1))).x
    assert_allclose(fit.predict_proba(z), np.exp(log_q(best)), atol=0.005)


def simulated(truth, rows, seed=0):
    """Log-odds, outcomes, and the true chances."""
    rng = np.random.default_rng(seed)
    z = 2 * rng.normal(size=rows)
    return z, (rng.random(rows) < truth(z)).astype(int), truth(z)


def step(z):
    return np.where(z > 0.5, 0.9, 0.2)


@pytest.mark.parametrize("truth", [step, lambda z: expit(z / 2 - 2)], ids=["step", "shift"])
def test_for_two_classes_each_step_finds_the_minimum_that_scipy_finds(truth):
    z, y, _ = simulated(truth, 800)
    w = np.random.default_rng(1).uniform(0.5, 2, len(y))
    fit = ck.AutoCalibration().fit(z, y, w)
    w *= w.sum() / (w @ w)

    def first_step(T, shift):
        return logit((1 - fit.floor_) * expit(z / T + shift) + fit.floor_ / 2)

    def nll(log_odds):
        return -log_expit(log_odds * (2 * y - 1)) @ w

    def charged(v):
        return nll(first_step(np.exp(v[0]), v[1])) + np.log1p((v / [0.4, 0.2]) ** 2).sum()

    best = minimize(charged, [0, 0]).x
    assert_allclose([np.log(fit.temperature_), fit.shift_], best, atol=0.01)

    x, lengths = first_step(fit.temperature_, fit.shift_), np.diff(fit.corners_)
    ramps = ((x[:, None] - fit.corners_[:-1]) / lengths).clip(0, 1)
    ramps -= np.average(ramps, axis=0, weights=w)
    sizes = np.sqrt(lengths**2 + 1.4**2 / len(lengths))

    def bent(d):
        return x + d[0] + ramps @ (sizes * d[1:])

    rising = [(None, None), *[(least, None) for least in -lengths / sizes]]
    d = minimize(
        lambda d: nll(bent(d)) + fit.price_ * (d @ d) / 2, np.zeros(len(rising)), bounds=rising
    ).x
    assert_allclose(fit.predict_proba(z)[:, 1], expit(bent(d)), atol=0.005)


def test_for_two_classes_it_follows_a_sharp_bend_that_no_sigmoid_can():
    z, y, truth = simulated(step, 8000)
    errors = [
        np.mean(
            (method().fit(z[:4000], y[:4000]).predict_proba(z[4000:])[:, 1] - truth[4000:]) ** 2
        )
        for method in (ck.AutoCalibration, ck.BetaCalibration)
    ]
    assert errors[0] < errors[1] / 5


def test_the_shift_of_class_weights_is_undone_about_as_well_as_by_platt_scaling():
    excess = np.zeros(2)
    for seed in range(20):
        z, y, truth = simulated(lambda z: expit(z - 4), 3000, seed)
        for i, method in enumerate([ck.AutoCalibration, ck.PlattScaling]):
            q = method().fit(z[:1000], y[:1000]).predict_proba(z[1000:])[:, 1]
            excess[i] += np.mean((q - truth[1000:]) ** 2)
    assert excess[0] < 1.3 * excess[1]


@pytest.mark.parametrize("said", [lambda z: z + 6.5, lambda z: 1.6 * z], ids=["shift", "scale"])
def test_the_mean_risk_is_right_when_one_negative_in_500_was_kept(said):
    ratios = []
    for seed in range(9):
        rng = np.random.default_rng(seed)
        z = rng.normal(-8.5, 1.8, 300_000)
        y = rng.random(len(z)) < expit(z)
        kept = y | (rng.random(len(z)) < 1 / 500)
        fit = ck.AutoCalibration().fit(said(z[kept]), y[kept], np.where(y[kept], 1, 500))
        ratios.append(fit.predict_proba(said(z[:20_000]))[:, 1].sum() / expit(z[:20_000]).sum())
    assert 0.85 < np.median(ratios) < 1.15


@pytest.mark.parametrize(
    "said", [lambda z: z - [8.5, 0, 0], lambda z: 1.6 * z], ids=["shift", "scale"]
)
def test_so_it_is_with_several_rare_classes(said):
    ratios = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        z = rng.normal([8.5, 0, 0], 1.2, (200_000, 3))
        y = (z + rng.gumbel(size=z.shape)).argmax(axis=1)
        kept = (y > 0) | (rng.random(len(z)) < 1 / 500)
        fit = ck.AutoCalibration().fit(said(z[kept]), y[kept], np.where(y[kept] > 0, 1, 500))
        promised, truth = fit.predict_proba(said(z[:20_000])), softmax(z[:20_000], axis=1)
        ratios.append(promised[:, 1:].sum() / truth[:, 1:].sum())
    assert 0.85 < np.median(ratios) < 1.15


@pytest.mark.parametrize("classes", [2, 3, 10])
def test_a_few_very_heavy_rows_do_not_spoil_a_calibrated_model(classes):
    ratios = []
    for seed in range(20):
        z, y = overconfident(1200, classes, temperature=1, seed=seed)
        weights = np.random.default_rng(seed + 100).lognormal(sigma=4, size=200)
        after = ck.AutoCalibration().fit(z[:200], y[:200], weights).predict_proba(z[200:])
        ratios.append(ck.brier(after, y[200:]) / ck.brier(softmax(z[200:], axis=1), y[200:]))
    assert np.mean(ratios) < 1.02


def test_a_score_that_is_seldom_said_gets_its_own_answer_once_it_has_the_rows():
    said = np.array([0, 0.1, 0.7, 0.9, 1])
    cases = np.array([100_000, 600, 2000, 30_000, 60_000])
    positives = np.array([2000, 60, 640, 21_000, 54_000])
    rows = ck.from_counts(np.tile(said, 2), [1] * 5 + [0] * 5, np.r_[positives, cases - positives])
    fit = ck.AutoCalibration(inputs="probs").fit(*rows)
    assert_allclose(fit.predict_proba(said)[:, 1], positives / cases, rtol=0.2)


def test_scores_far_beyond_the_floor_can_still_differ():
    """As those of naive Bayes do: 1e-200 may mean something else than 1e-100."""
    rng = np.random.default_rng(0)
    said, truth = np.array([1e-200, 1e-100, 0.1, 0.9]), np.array([0.01, 0.1, 0.12, 0.9])
    kind = rng.integers(4, size=8000)
    fit = ck.AutoCalibration(inputs="probs").fit(said[kind], rng.random(8000) < truth[kind])
    assert_allclose(fit.predict_proba(said)[:, 1], truth, atol=0.02)


@pytest.mark.parametrize("truth", [step, lambda z: z > 0], ids=["step", "separated"])
def test_neither_the_names_of_two_classes_nor_the_order_of_tied_rows_matters(truth):
    z, y, _ = simulated(truth, 1000)
    z = z.round(1)
    plain = ck.AutoCalibration().fit(z, y).predict_proba(z)
    swapped = ck.AutoCalibration().fit(-z[::-1], 1 - y[::-1]).predict_proba(-z)
    assert_allclose(swapped[:, ::-1], plain, rtol=1e-6)


@pytest.mark.parametrize("classes", [2, 3, 10])
@pytest.mark.parametrize(("rows", "most"), [(50, 1.03), (2000, 1.003)])
def test_a_calibrated_model_is_left_nearly_alone(classes, rows, most):
    ratios = []
    for seed in range(10):
        z, y = overconfident(rows + 2000, classes, temperature=1, seed=seed)
        before = ck.brier(softmax(z[rows:], axis=1), y[rows:])
        ratios.append(fitted_brier(ck.AutoCalibration(), z, y, rows) / before)
    assert np.mean(ratios) < most


def test_the_price_is_high_when_a_temperature_is_enough_and_low_when_it_is_not():
    z, y = overconfident(2000, 5)
    assert ck.AutoCalibration().fit(z, y).price_ > 10
    assert ck.AutoCalibration().fit(z * [3, 1, 1, 1, 0.3] + [4, 0, 0, 0, 0], y).price_ < 1


@pytest.mark.parametrize("classes", [5, 60])
def test_a_shift_of_each_class_is_undone(classes):
    z, y = overconfident(8000, classes, temperature=1)
    best = ck.brier(softmax(z[5000:], axis=1), y[5000:])
    shifted = 2 * z + np.linspace(-3, 3, classes)
    assert fitted_brier(ck.TemperatureScaling(), shifted, y, 5000) > 1.025 * best
    assert fitted_brier(ck.AutoCalibration(), shifted, y, 5000) < 1.005 * best


@pytest.mark.parametrize("name", ck.list_runs().index)
def test_on_a_stored_network_it_is_no_worse_than_a_temperature_beyond_noise(name):
    run = ck.load_run(name)
    truth = np.eye(run.test_logits.shape[1])[run.test_labels]
    losses = []
    for method in ck.AutoCalibration, ck.TemperatureScaling:
        probs = method().fit(run.val_logits, run.val_labels).predict_proba(run.test_logits)
        losses.append(((probs - truth) ** 2).sum(axis=1))
    excess = losses[0] - losses[1]
    assert excess.mean() < 2 * excess.std() / np.sqrt(len(excess))


@pytest.mark.parametrize(
    "truth",
    [lambda p: 1 - p, lambda p: (2 * p - 1) ** 2, lambda p: 0.5 + 0.4 * np.sin(9 * p)],
    ids=["falling", "U", "wave"],
)
def test_for_two_classes_the_map_rises_even_if_the_truth_does_not(truth):
    rng = np.random.default_rng(0)
    p = rng.random(3000)
    y = rng.random(3000) < truth(p)
    calibrator = ck.AutoCalibration(inputs="probs").fit(p, y)
    grid = np.r_[0, expit(np.linspace(-30, 30, 2001)), 1]
    assert np.diff(calibrator.predict_proba(grid)[:, 1]).min() >= -1e-15
    assert ck.brier(calibrator.predict_proba(p), y) < 1.01 * np.var(y)


def test_hard_votes_get_the_frequencies_that_they_had():
    rng = np.random.default_rng(0)
    said = rng.integers(3, size=6000)
    confusion = np.array([[0.9, 0.1, 0], [0, 0.6, 0.4], [0.1, 0.1, 0.8]])
    y = rng.multinomial(1, confusion[said]).argmax(axis=1)
    calibrator = ck.AutoCalibration(inputs="probs").fit(np.eye(3)[said], y)
    assert_allclose(calibrator.predict_proba(np.eye(3)), confusion, atol=0.03)


@pytest.mark.parametrize("scale", [1e-3, 1e6])
def test_the_size_of_the_logits_hardly_matters(scale):
    z, y = overconfident_binary(2000)
    plain = ck.AutoCalibration().fit(z, y).predict_proba(z)
    assert_allclose(
        ck.AutoCalibration().fit(scale * z, y).predict_proba(scale * z), plain, atol=0.02
    )


def test_the_short_cuts_for_a_large_input_hardly_move_the_answer(monkeypatch):
    z, y = overconfident(20_000, 8)
    z[:, 0] += 2
    plain = ck.AutoCalibration().fit(z, y).predict_proba(z)
    monkeypatch.setattr(auto, "MOST_SCORES_FOR_TEMPERATURE", 40_000)
    monkeypatch.setattr(auto, "MOST_SCORES_IN_FLOAT64", 40_000)
    assert 0 < np.abs(ck.AutoCalibration().fit(z, y).predict_proba(z) - plain).max() < 0.01
