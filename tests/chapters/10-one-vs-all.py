"""What the prose claims. This runs in the notebook's kernel, after its last cell."""

assert np.allclose(small.predict_proba([[0.7, 0.2, 0.1]]), [4 / 9, 5 / 9, 0])
assert np.allclose(
    small.predict_proba([[0.1, 0.1, 0.8], [0.4, 0.2, 0.4]]), [[0, 3 / 7, 4 / 7], [0, 1, 0]]
)
assert np.mean(simulated.predict(dense) != dense.argmax(axis=1)) > 0.05
assert run.class_names[0] == "apple" and bins["count"][0] > 4900 and bins["count"][1:-1].min() == 0

plain = effects.loc["uncalibrated"]
assert effects["ece"].idxmax() == "uncalibrated" and round(100 * plain["ece"], 1) == 13.9
assert (effects["broken"] > effects["mended"])[1:].all()
assert round(100 * effects.loc["histogram", "changed"]) == 13
assert (100 * (effects["error"] - plain["error"]))[["histogram", "BBQ"]].round().tolist() == [3, 2]
assert effects["ece"].idxmin() == "BBQ" and effects["error"][1:].idxmin() == "Platt"
assert added < 0.01
assert [np.isinf(ck.nll(q, labels)) for q in calibrated.values()] == [0, 1, 1, 0, 0]

assert round(sum(values[0] for values in histogram.values_), 2) == 0.19
assert 0.84 < normalise(answers).max() < 0.85
assert (100 * suspects).round(1).to_numpy().tolist() == [[10.1, 9.9], [7.5, 1.3]]

assert np.allclose(worlds["B"][:2], [[0.7, 0.2, 0.1], [0.5, 0.1, 0.4]])
assert np.allclose(stated[:2], [[0.6, 0.3, 0.1], [0.6, 0.1, 0.3]])
assert ck.ece(p, y) < 1e-9 and classwise_ece(p, y) < 1e-9
assert classwise_ece(probs, draw_labels(probs, rng)) < classwise_ece(probs, labels) / 2

safe = pd.DataFrame(defaults).T
assert (safe["nll"] < ck.nll(probs, labels)).all() and round(ck.nll(probs, labels), 2) == 1.25
assert (safe["error"] < plain["error"] + 0.005).all()
assert (safe.loc[300, "u"] > safe.loc[5000, "u"]).all() and safe["ece"].median() > 0.06
temperature = ck.TemperatureScaling().fit(run.val_logits, run.val_labels)
assert -temperature.score(run.test_logits, labels) < safe["nll"].min()
