import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit

import calibkit as ck
from tests.simulated import overconfident, overconfident_binary, probabilities, rare

pytestmark = pytest.mark.filterwarnings("error")

Z, Y = overconfident_binary()
P = expit(Z + 1)
TIMES = np.arange(len(Y)) % 4


def numbers(fit):
    return [fit.slope, *fit.slope_interval, fit.intercept, *fit.intercept_interval]


def test_two_probabilities_give_the_slope_and_error_of_a_two_by_two_table():
    fit = ck.calibration_slope([0.01] * 1000 + [0.2] * 100, [1] * 30 + [0] * 1060 + [1] * 10)
    run, error = logit(0.2) - logit(0.01), np.sqrt(1 / 30 + 1 / 970 + 1 / 10 + 1 / 90)
    expected = (logit(0.1) - logit(0.03) + np.array([0, -1.959964, 1.959964]) * error) / run
    assert_allclose(numbers(fit)[:3], expected, rtol=1e-6)


@pytest.mark.parametrize("shift", [-300, 0, 20])
def test_the_intercept_is_the_shift_that_makes_the_mean_right(shift):
    fit = ck.calibration_slope(expit(Z + shift), Y)
    assert expit(Z + shift + fit.intercept).mean() == pytest.approx(Y.mean(), abs=1e-4)


def test_whole_weights_give_the_estimates_of_repeated_rows():
    weighted = ck.calibration_slope(P, Y, sample_weight=TIMES)
    assert weighted[:2] == pytest.approx(ck.calibration_slope(P.repeat(TIMES), Y.repeat(TIMES))[:2])
    scaled = ck.calibration_slope(P, Y, sample_weight=1e6 * TIMES)
    assert_allclose(numbers(scaled), numbers(weighted), rtol=1e-6)


def test_two_columns_are_class_1_and_more_are_the_top_label():
    assert ck.calibration_slope(np.column_stack([1 - P, P]), Y) == ck.calibration_slope(P, Y)
    z, y = overconfident()
    top = probabilities(z).max(axis=1), z.argmax(axis=1) == y
    assert ck.calibration_slope(probabilities(z), y) == ck.calibration_slope(*top)


def test_the_intervals_cover_for_a_calibrated_model():
    rng = np.random.default_rng(0)
    fits = np.array([numbers(ck.calibration_slope(*rare(rng, 5000))) for _ in range(200)])
    assert np.mean((fits[:, 1] < 1) & (fits[:, 2] > 1)) >= 0.92
    assert np.mean((fits[:, 4] < 0) & (fits[:, 5] > 0)) >= 0.92
    assert np.mean(fits[:, 2] - fits[:, 1]) < 5 * fits[:, 0].std()


def test_certainties_that_were_right_change_nothing():
    with_them = ck.calibration_slope([*P, *[0] * 5000, 1], [*Y, *[0] * 5000, 1])
    assert_allclose(numbers(with_them), numbers(ck.calibration_slope(P, Y)))


@pytest.mark.parametrize("certain", [0, 1])
def test_certainties_that_were_wrong_count_as_the_worst_rows(certain):
    p, y = rare(np.random.default_rng(0), 5000)
    p, y, worst = abs(certain - p), abs(certain - y), abs(certain - p.min())

    def slope(stated):
        return ck.calibration_slope([*p, *[stated] * 5], [*y, *[1 - certain] * 5])

    assert slope(certain).slope < slope(worst).slope < ck.calibration_slope(p, y).slope
    assert slope(certain).slope_interval.high < 1


def test_scores_of_0_and_1_that_are_sometimes_wrong_are_too_extreme():
    fit = ck.calibration_slope([0] * 100 + [1] * 100, [1] * 10 + [0] * 100 + [1] * 90)
    assert 0 < fit.slope_interval.low < fit.slope_interval.high < 0.6


@pytest.mark.parametrize(
    ("p", "y"), [(P, 0 * Y), (P, P > 0.5), (P, P < 0.5), (0 * P + 0.3, Y), (Y, Y)]
)
def test_rows_without_a_finite_slope_are_refused(p, y):
    with pytest.raises(ValueError, match="no finite slope"):
        ck.calibration_slope(p, y)


def test_the_numbers_are_those_of_statsmodels():
    """From statsmodels 0.15's binomial GLM: the wider of cov_type="nonrobust" and "HC0"."""
    expected = [0.50099, 0.41347, 0.58851, -0.69687, -1.00319, -0.39055]
    assert_allclose(numbers(ck.calibration_slope(P, Y)), expected, atol=4e-4)


@pytest.mark.parametrize(
    ("options", "sandwich"),
    [
        (
            {"groups": np.arange(600) // 10},
            [0.50099, 0.42379, 0.57819, -0.69687, -1.03887, -0.35487],
        ),
        ({"sample_weight": 1 + TIMES}, [0.49038, 0.40028, 0.58048, -0.66635, -1.00686, -0.32584]),
    ],
)
def test_the_intervals_are_a_little_wider_than_the_sandwich_of_statsmodels(options, sandwich):
    """From statsmodels 0.15's binomial GLM: cov_type="cluster", and "HC1" with weights."""
    found, sandwich = np.array(numbers(ck.calibration_slope(P, Y, **options))), np.array(sandwich)
    assert_allclose(found[[0, 3]], sandwich[[0, 3]], atol=1e-4)
    widths = (found[[2, 5]] - found[[1, 4]]) / (sandwich[[2, 5]] - sandwich[[1, 4]])
    assert np.all((widths > 1) & (widths < 1.2))
