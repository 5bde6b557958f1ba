"""What the prose claims. This runs in the notebook's kernel, after its last cell."""

assert list(histogram.predict_proba([0.5, 0.65])[:, 1].round(2)) == [0.67, 0.41]
assert np.allclose(3 * pav(p, y), [0, 1, 1, 1, 2, 2, 2, 3, 3, 3])
assert np.allclose(np.repeat(means, [len(block) for block in blocks]), pav(p, y)) and not pair
assert len(np.unique(fitted)) == 16 and (len(p_val), len(p_test)) == (872, 1821)
assert np.diff(isotonic.predict_proba([0.94, 0.99])[:, 1]) > 0.1
assert list(results.ece.round(3)) == [0.073, 0.042, 0.030] and np.isinf(results.nll["isotonic"])
lead = (q_histogram - y_test) ** 2 - (q_test - y_test) ** 2
assert 0 < lead.mean() < 2 * lead.std() / np.sqrt(len(lead))
assert (np.sum(q_test == 0), y_test[q_test == 0].sum()) == (106, 5)
assert np.sum(fitted == 0) == 58
assert np.sum(q_test == 1) == y_test[q_test == 1].sum() == 42
assert 0 < roc_auc_score(y_test, p_test) - roc_auc_score(y_test, q_test) < 0.005
assert round(heights[0], 3) == 0.008 and heights[-1] < 1 and u == 0.25
assert len(np.unique(q_default)) == len(np.unique(p_test))
assert round(ck.brier(q_default, y_test), 3) == round(results.brier["isotonic"], 3) == 0.142
assert (round(ck.nll(q_default, y_test), 3), round(results.nll["uncalibrated"], 3)) == (
    0.440,
    0.465,
)
