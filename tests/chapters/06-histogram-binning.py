"""What the prose claims. This runs in the notebook's kernel, after its last cell."""

assert round(y_test[(p_test > 0.8) & (p_test <= 0.9)].mean(), 1) == 0.7
assert round(train_error, 2) == 0.06 and round(ck.error_rate(p_test, y_test), 2) == 0.2
assert np.allclose(fit_histogram(p, y, 3), [0.25, 1, 0.75]) and fit_histogram(p, y, 5)[1] == 0.3
assert np.allclose(ck.reliability(p, y, 3).confidence, [0.08, 0.55, 0.92])
before, mistaken, after = results.values()
assert ck.ece(q_val, y_val) < 1e-12
assert (round(before["ece"], 3), round(after["ece"], 3)) == (0.073, 0.042)
assert all(after[name] < before[name] <= mistaken[name] + 0.002 for name in ["ece", "brier", "nll"])
assert abs(after["error"] - before["error"]) < 0.005
assert search.best_params_["bins"] == sweep.brier.idxmin() == 15
assert val_brier.is_monotonic_decreasing
assert list(sweep.index[sweep.brier < before["brier"]]) == [10, 15, 30]
assert min(parts, key=lambda bins: sum(parts[bins])) == 10
assert parts[3][0] > 5 * parts[3][1] and parts[50][1] > 5 * parts[50][0]
assert all(variance < bins / (4 * 872) for bins, (_, variance) in parts.items())
assert sweep.ece[[1, 15, 100]].idxmin() == 1 and round(maps[1][0], 2) == 0.51
assert np.isinf(sweep.nll[100]) and wrong.any() and len(p_val) == 872
assert round(ck.HistogramBinning(3, inputs="probs").fit(p, y).values_[0][1], 2) == 0.83
own, as_published, smoothed = (ck.evaluate(q, y_test) for q in forms.values())
assert own["nll"] < smoothed["nll"] < np.inf
assert own["brier"] < smoothed["brier"] < (own["brier"] + as_published["brier"]) / 2
assert our_u == u == 0.8
by_default = ck.evaluate(q_default, y_test)
assert all(after[name] < by_default[name] < own[name] for name in ["brier", "nll"])
