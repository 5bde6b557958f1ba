import numpy as np
import pytest
from numpy.testing import assert_allclose

import calibkit as ck
from tests.simulated import overconfident, probabilities

pytestmark = pytest.mark.filterwarnings("error")

Z, Y = overconfident()
NEW, _ = overconfident(seed=1)
ONE_VS_ALL = [
    ck.HistogramBinning,
    ck.IsotonicCalibration,
    ck.BBQ,
    ck.PlattScaling,
    ck.BetaCalibration,
]


@pytest.mark.parametrize("method", ONE_VS_ALL)
def test_one_vs_all_is_k_binary_fits_divided_by_their_sum(method):
    probs, new = probabilities(Z), probabilities(NEW)
    binary = [method(inputs="probs").fit(probs[:, k], np.equal(Y, k)) for k in range(4)]
    for one in binary:  # the classes share one choice of how much to leave unchanged
        one.unchanged_ = [0.0]
    columns = np.column_stack([one.predict_proba(new[:, k])[:, 1] for k, one in enumerate(binary)])
    fitted = method().fit(Z, Y)
    mixed = columns + fitted.unchanged_ * (new - columns)
    assert_allclose(fitted.predict_proba(NEW), mixed / mixed.sum(axis=1, keepdims=True), atol=1e-6)


@pytest.mark.parametrize(
    "calibrator", [ck.HistogramBinning(2, smoothing=0), ck.IsotonicCalibration(smoothing=0)]
)
def test_a_row_for_which_every_class_returns_0_keeps_its_probabilities(calibrator):
    with pytest.warns(ck.CalibrationWarning, match="no errors"):
        calibrator.set_params(inputs="probs").fit(0.7 * np.eye(3) + 0.1, [0, 1, 2])
    assert_allclose(calibrator.predict_proba([[0.3, 0.3, 0.4]]), [[0.3, 0.3, 0.4]])


@pytest.mark.parametrize("method", ONE_VS_ALL)
def test_a_class_learns_nothing_from_rows_that_mask_it(method):
    masked = np.column_stack([Z[Y < 3, :3], np.full(np.sum(Y < 3), -np.inf)])
    both = method().fit(np.vstack([Z, masked]), [*Y, *Y[Y < 3]])
    learnt = "a_" if hasattr(both, "a_") else "values_"
    assert_allclose(getattr(both, learnt)[3], getattr(method().fit(Z, Y), learnt)[3])
