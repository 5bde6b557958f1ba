import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import quad
from scipy.special import betaln
from sklearn.isotonic import IsotonicRegression

import calibkit as ck
from tests.simulated import overconfident_binary, probabilities

pytestmark = pytest.mark.filterwarnings("error", "ignore::calibkit.CalibrationWarning")

Z, Y = overconfident_binary(300)
P = probabilities(Z)
GRID = np.arange(101) / 100

score = st.floats(0, 1) | st.sampled_from([0.0, 1e-320, 2e-320, 0.5, 1 - 1e-16, 1.0])
rows = st.lists(st.tuples(score, st.booleans()), min_size=1, max_size=30)


def curve(calibrator, scores, labels, at):
    return calibrator.set_params(inputs="probs").fit(scores, labels).predict_proba(at)[:, 1]


def test_a_bin_returns_its_share_of_positives():
    shares = [Y[(m / 5 < P) & ((m + 1) / 5 >= P)].mean() for m in range(5)]
    assert_allclose(
        curve(ck.HistogramBinning(5, smoothing=0), P, Y, [0, 0.4, 0.41, 0.8, 1]), shares
    )


def test_bins_of_equal_count_hold_equal_counts():
    order = P.argsort()
    shares = Y[order].reshape(6, 50).mean(axis=1)
    assert_allclose(
        curve(ck.HistogramBinning(6, "quantile", smoothing=0), P, Y, P[order]), shares.repeat(50)
    )


def test_by_default_a_bin_holds_one_more_row_at_its_midpoint():
    p, y = [0.1, 0.2, 0.3, 0.9], [0, 0, 0, 1]
    assert_allclose(curve(ck.HistogramBinning(2), p, y, [0, 1]), [0.25 / 4, 1.75 / 2])


def test_by_default_a_bin_of_equal_count_holds_one_more_row_at_the_base_rate():
    p, y = [1e-30, 1e-20, 0.3, 0.9], [0, 0, 0, 1]
    fitted = ck.HistogramBinning(2, "quantile", inputs="probs").fit(p, y)
    assert_allclose(fitted.values_[0], [0.3 / 3, 1.3 / 3])


def test_by_default_a_step_holds_half_a_row_of_each_class_and_is_pooled_if_it_then_falls():
    # The steps are 0 of 1, 1 of 9 and 3 of 3. The first two become 0.5 of 2 and 1.5 of 10.
    p, y = np.repeat([0.1, 0.5, 0.9], [1, 9, 3]), [0, 1] + [0] * 8 + [1] * 3
    fitted = ck.IsotonicCalibration(inputs="probs").fit(p, y)
    assert_allclose(fitted.edges_[0], [0, 0.7, 1])
    assert_allclose(fitted.values_[0], [1 / 6, 3.5 / 4])


def test_an_empty_bin_returns_its_midpoint():
    assert_allclose(curve(ck.HistogramBinning(10), [0.05, 0.95], [0, 1], [0.31, 0.6]), [0.35, 0.55])


@pytest.mark.parametrize("decimals", [1, 2, 16])
def test_isotonic_equals_scikit_learn_at_the_validation_scores(decimals):
    p = P.round(decimals)
    expected = IsotonicRegression().fit_transform(p, Y)
    assert_allclose(curve(ck.IsotonicCalibration(smoothing=0), p, Y, p), expected, atol=1e-12)


def test_isotonic_jumps_half_way_and_is_flat_beyond_the_data():
    at = [0, 0.49, 0.51, 1]
    assert_array_equal(
        curve(ck.IsotonicCalibration(smoothing=0), [0.4, 0.6], [0, 1], at), [0, 0, 1, 1]
    )


@pytest.mark.parametrize("low", [0.0, 1e-320, 0.3, 1 - 2**-53])
def test_isotonic_tells_neighbouring_floats_apart(low):
    p = [low, np.nextafter(low, 1)]
    assert_array_equal(curve(ck.IsotonicCalibration(smoothing=0), p, [0, 1], p), [0, 1])


@settings(max_examples=60)
@given(rows)
def test_isotonic_equals_the_max_min_formula(rows):
    p, y = map(np.array, zip(*rows))
    expected = [
        max(min(y[(p >= a) & (p <= b)].mean() for b in set(p[p >= x])) for a in set(p[p <= x]))
        for x in p
    ]
    assert_allclose(curve(ck.IsotonicCalibration(smoothing=0), p, y, p), expected, atol=1e-12)


def test_isotonic_keeps_the_order_of_log_odds_whose_probabilities_round_to_0_and_1():
    z = np.repeat([-900, -800, 40, 50], 10)
    y = np.concatenate([np.arange(10) < positives for positives in (1, 3, 6, 9)])
    for calibrator in (
        ck.IsotonicCalibration(smoothing=0),
        ck.HistogramBinning(4, "quantile", smoothing=0),
    ):
        assert_allclose(calibrator.fit(z, y).predict_proba(z[::10])[:, 1], [0.1, 0.3, 0.6, 0.9])
    bayesian = ck.BBQ().fit(z.repeat(50), y.repeat(50))
    assert_allclose(bayesian.predict_proba(z[::10])[:, 1], [0.1, 0.3, 0.6, 0.9], atol=0.01)


def test_isotonic_keeps_the_order_of_huge_logits_among_many_classes():
    z = np.repeat([[50, 0, 0], [90, 0, 0]], 10, axis=0)
    y = np.concatenate([np.arange(10) >= right for right in (6, 9)])
    assert_allclose(
        ck.IsotonicCalibration(smoothing=0).fit(z, y).predict_proba(z[::10])[:, 0], [0.6, 0.9]
    )


@pytest.mark.parametrize("prior", ["shared", "per_bin"])
@pytest.mark.parametrize("low", [0, 1e-300, 1e-20])
def test_bbq_tells_scores_of_0_from_scores_of_1(prior, low):
    p, y = np.repeat([low, 1], 50), [1] + [0] * 50 + [1] * 49
    assert_allclose(curve(ck.BBQ(prior=prior), p, y, [low, 1]), [0.02, 0.98], atol=0.02)


@pytest.mark.parametrize(
    "calibrator", [ck.HistogramBinning(10), ck.HistogramBinning(2, "quantile"), ck.BBQ()]
)
def test_a_stated_confidence_keeps_its_bin_though_json_rounded_it(calibrator):
    p, y = np.repeat([0.7, 0.8], 50), [1] * 10 + [0] * 50 + [1] * 40
    stated, rounded, other = curve(calibrator, p, y, [0.7, 0.7000000000000001, 0.8])
    assert stated == rounded < other - 0.5


def log_evidence(alpha, beta, positives, negatives):
    """Naeini et al.'s score for one bin, in gamma functions."""
    g = math.lgamma
    whole = g(alpha + beta) - g(alpha + beta + positives + negatives)
    return whole + g(positives + alpha) - g(alpha) + g(negatives + beta) - g(beta)


def literal_bbq(p, y, at, spread=10, strength=2, evidence=log_evidence, shared=True):
    """The reference: one binning, and one bin, at a time. Returns the weights and the curve."""
    n, scores, curves = len(p), [], []
    for count in range(1, n + 1):
        if not n / spread**3 <= count**3 <= n * spread**3:
            continue
        cuts = {sorted(p)[math.ceil(b * n / count) - 1] for b in range(1, count)} - {max(p)}
        edges = [0, *sorted(cuts), 1]
        total, answers = 0.0, np.zeros(len(at))
        for b, (lower, upper) in enumerate(zip(edges, edges[1:])):
            floor = lower if b else -1
            inside = y[(p > floor) & (p <= upper)]
            size = strength / (len(edges) - 1) if shared else strength
            midpoint = min(max((lower + upper) / 2, 0.005), 0.995)
            alpha, beta = size * midpoint, size * (1 - midpoint)
            total += evidence(alpha, beta, inside.sum(), len(inside) - inside.sum())
            answers[(at > floor) & (at <= upper)] = (alpha + inside.sum()) / (size + len(inside))
        scores.append(total)
        curves.append(answers)
    weights = np.exp(np.array(scores) - max(scores))
    return weights / weights.sum(), weights @ curves / weights.sum()


@pytest.mark.parametrize(
    ("p", "spread", "strength"),
    [(P, 10, 2), (P, 2, 30), (P[:125], 10, 2), (P[:7], 10, 2), (P.round(1).clip(0.05, 1), 10, 2)],
    ids=["defaults", "other arguments", "a perfect cube", "fewer rows than bins", "ties"],
)
@pytest.mark.parametrize("prior", ["shared", "per_bin"])
def test_bbq_equals_a_literal_version(p, spread, strength, prior):
    y, at = Y[: len(p)], np.concatenate([GRID, p])
    weights, expected = literal_bbq(p, y, at, spread, strength, shared=prior == "shared")
    calibrator = ck.BBQ(spread, strength, prior=prior)
    assert_allclose(curve(calibrator, p, y, at), expected, atol=1e-9)
    assert_allclose(calibrator.weights_[0], weights, atol=1e-9)


def test_bbq_weights_are_likelihoods_integrated_over_the_prior():
    def integrated(alpha, beta, positives, negatives):
        def likelihood(t):
            return t**positives * (1 - t) ** negatives

        area = quad(likelihood, 0, 1, weight="alg", wvar=(alpha - 1, beta - 1), epsabs=0)[0]
        return np.log(area) - betaln(alpha, beta)

    weights, _ = literal_bbq(P[:12], Y[:12], GRID, evidence=integrated)
    assert_allclose(ck.BBQ(inputs="probs").fit(P[:12], Y[:12]).weights_[0], weights, rtol=1e-6)


@pytest.mark.parametrize(("n", "fewest", "most"), [(1000, 1, 100), (5000, 2, 170), (27000, 3, 300)])
def test_bbq_tries_every_number_of_bins_in_the_published_range(n, fewest, most):
    counts = ck.BBQ().fit(*overconfident_binary(n)).bin_counts_[0]
    assert_array_equal(counts, np.arange(fewest, most + 1))


@settings(max_examples=60)
@given(rows)
def test_bbq_is_never_certain(rows):
    p, y = zip(*rows)
    answers = curve(ck.BBQ(), p, y, [*p, *GRID])
    assert np.all((answers > 0) & (answers < 1))


@pytest.mark.parametrize(
    ("calibrator", "message"),
    [
        (ck.HistogramBinning(0), "bins must be a whole number"),
        (ck.HistogramBinning(strategy="equal"), "'uniform' or 'quantile'"),
        (ck.HistogramBinning(smoothing=-1), "smoothing must be"),
        (ck.IsotonicCalibration(smoothing=None), "smoothing must be"),
        (ck.BBQ(spread=0.5), "spread must be"),
        (ck.BBQ(prior="each"), "'shared' or 'per_bin'"),
        (ck.BBQ(prior_strength=0), "prior_strength must be"),
        (ck.IsotonicCalibration(inputs="probabilities"), "'logits' or 'probs'"),
    ],
)
def test_a_bad_argument_is_named(calibrator, message):
    with pytest.raises(ValueError, match=message):
        calibrator.fit(Z, Y)
