import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

import calibkit as ck
from tests.simulated import overconfident, overconfident_binary

pytestmark = pytest.mark.filterwarnings("error")

Z, Y = overconfident(3000, 10)


def fitted(logits, labels):
    return ck.TemperatureScaling().fit(logits, labels).temperature_


def searched(logits, labels):
    """The reference: a search on the NLL itself, with no derivatives."""

    def nll(log_t):
        z = logits.astype(float) / np.exp(log_t)
        return -log_softmax(z, axis=1)[np.arange(len(labels)), labels].mean()

    return np.exp(minimize_scalar(nll, bounds=(-8, 18), options={"xatol": 1e-8}).x)


def test_finds_the_minimum_of_nll():
    assert fitted(Z, Y) == pytest.approx(searched(Z, Y), rel=1e-5)
    assert fitted(Z, Y) == pytest.approx(2, rel=0.05)


@pytest.mark.parametrize("name", ["20news-dan", "reuters-dan", "cifar10-resnet56", "sst2-lstm"])
def test_finds_the_minimum_on_a_real_network(name):
    run = ck.load_run(name)
    logits, labels = run.val_logits, run.val_labels
    assert fitted(logits, labels) == pytest.approx(searched(logits, labels), rel=1e-5)


@settings(max_examples=25)
@given(st.integers(300, 2500), st.integers(2, 12), st.floats(-2, 3), st.integers(0, 99))
def test_finds_the_minimum_whatever_the_size_and_temperature(n, classes, log_t, seed):
    logits, labels = overconfident(n, classes, 10**log_t, seed)
    assert fitted(logits, labels) == pytest.approx(searched(logits, labels), rel=1e-5)


def test_the_expected_logit_equals_the_true_classs():
    probs = softmax(Z / fitted(Z, Y), axis=1)
    assert np.sum(probs * Z) == pytest.approx(Z[np.arange(len(Y)), Y].sum(), rel=1e-5)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_low_precision_gives_the_float64_temperature(dtype):
    assert fitted(Z.astype(dtype), Y) == pytest.approx(searched(Z.astype(dtype), Y), rel=1e-5)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("factor", [1e-20, 1 / 40, 25, 1000, 1e20])
def test_t_scales_with_the_logits(factor, dtype):
    assert fitted((Z * factor).astype(dtype), Y) / factor == pytest.approx(fitted(Z, Y), rel=1e-5)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_an_offset_leaves_t_alone(dtype):
    assert fitted((Z + 10_000).astype(dtype), Y) == pytest.approx(fitted(Z, Y), rel=1e-4)


@pytest.mark.parametrize("fill", [-np.inf, -1e9, np.finfo(np.float32).min])
def test_masked_classes_count_as_absent(fill):
    padded = np.column_stack([Z, np.full((len(Y), 3), fill)]).astype(np.float32)
    assert fitted(padded, Y) == pytest.approx(fitted(Z, Y), rel=1e-5)


@pytest.mark.parametrize("size", [1e-3, 1, 1e3])
@pytest.mark.parametrize("row", [0, 1])  # in the sample that starts the search, and not in it
def test_a_single_error_of_any_size_is_enough(row, size):
    logits, labels = Z.copy(), Z.argmax(axis=1)
    logits[row], labels[row] = np.eye(10)[0] * size, 1
    assert fitted(logits, labels) == pytest.approx(searched(logits, labels), rel=1e-4)


def test_log_odds_are_two_logits():
    z, y = overconfident_binary()
    assert fitted(z, y) == pytest.approx(searched(np.column_stack([0 * z, z]), y), rel=1e-5)


def test_no_errors_leave_t_at_1():
    with pytest.warns(ck.CalibrationWarning, match="no finite best value"):
        assert fitted(Z, Z.argmax(axis=1)) == 1


@pytest.mark.parametrize("logits", [Z[::-1], -Z], ids=["unrelated", "opposed"])
def test_useless_scores_give_a_finite_t_that_flattens_them(logits):
    with pytest.warns(ck.CalibrationWarning, match="unrelated or opposed"):
        calibrator = ck.TemperatureScaling().fit(logits, Y)
    assert 0 < calibrator.temperature_ < np.inf
    assert_allclose(calibrator.predict_proba(logits), 0.1, atol=0.02)
    assert_array_equal(calibrator.predict(logits), logits.argmax(axis=1))


def test_predicts_the_softmax_of_z_over_t_and_changes_no_class():
    calibrator = ck.TemperatureScaling().fit(Z, Y)
    assert_allclose(calibrator.predict_proba(Z), softmax(Z / calibrator.temperature_, axis=1))
    assert_array_equal(calibrator.predict(Z), Z.argmax(axis=1))


def test_a_true_class_at_0_gets_the_share_that_zeros_came_true():
    probs = ck.TemperatureScaling(inputs="probs").fit([0] * 10 + [1] * 10, [0] * 9 + [1] * 10 + [0])
    assert_allclose(probs.predict_proba([0, 1])[:, 1], [0.1, 0.9], atol=1e-5)


def test_a_hundred_classes_rounded_to_0_do_not_take_the_probability():
    run = ck.load_run("cifar100-resnet56")
    val, test = (softmax(z[:2000], axis=1).round(3) for z in (run.val_logits, run.test_logits))
    calibrator = ck.TemperatureScaling(inputs="probs").fit(val, run.val_labels[:2000])
    after, labels = calibrator.predict_proba(test), run.test_labels[:2000]
    came_true = np.mean(test[np.arange(2000), labels] == 0)
    assert after[test == 0].sum() / 2000 == pytest.approx(came_true, abs=0.02)
    assert ck.nll(after, labels) < ck.nll(ck.softmax(run.test_logits[:2000]), labels)


@pytest.mark.parametrize("count", [1, 100])
def test_true_classes_logged_as_minus_9999_do_not_decide_t(count):
    z, y = overconfident(12_000, temperature=3)
    z[np.arange(count), y[:count]] = -9999
    with pytest.warns(ck.CalibrationWarning, match=f"left out of the fit: {count} of 12,000"):
        assert fitted(z, y) == pytest.approx(searched(z[count:], y[count:]), rel=1e-4)


def test_so_many_of_them_that_new_rows_will_have_them_too_get_a_ceiling():
    (z, y), (new, new_y) = overconfident(12_000, temperature=3), overconfident(4000, 4, 3, seed=1)
    clean = ck.nll(ck.softmax(new / 3), new_y)
    z[np.arange(600), y[:600]] = new[np.arange(200), new_y[:200]] = -9999
    with pytest.warns(ck.CalibrationWarning, match="ceiling"):
        assert -ck.TemperatureScaling().fit(z, y).score(new, new_y) < 1.3 * clean


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_fits_a_memory_mapped_array_without_copying_it(tmp_path, dtype):
    logits, labels = overconfident(4000, 500)
    np.save(tmp_path / "logits.npy", logits.astype(dtype))
    mapped = np.load(tmp_path / "logits.npy", mmap_mode="r")
    tracemalloc.start()
    found = fitted(mapped, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == pytest.approx(2, rel=0.05)
    assert peak < mapped.nbytes / 2


def test_scores_that_rank_well_but_need_a_shift_are_sent_to_the_default_repair():
    z, y = overconfident_binary()
    with pytest.warns(ck.CalibrationWarning, match="need a shift: try AutoCalibration"):
        fitted(z + 100, y)
