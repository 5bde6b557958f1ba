"""What the prose claims. This runs in the notebook's kernel, after its last cell."""

assert np.allclose([one_by_one, integral, formula], 1 / 60)
assert np.allclose(1 / vote.evidence, [2310, 1800, 1024]) and round(vote.weight[10], 1) == 0.5
assert round(vote.weight @ vote.answer, 2) == 0.66 and (vote.hindsight[[1, 2]] < 1 / 200).all()
assert len(p_val) == 872 and list(counts) == list(weights.index) == list(range(1, 96))
assert np.allclose(softmax(evidence.to_numpy()), weights) and hindsight.idxmax() > 80
assert list(weights.index[weights > 0.01]) == [4, 5, 7] and round(weights[4], 2) == 0.88
assert round(results["BBQ"]["ece"], 3) == 0.027 and np.isfinite(results["BBQ"]["nll"])
assert 0 < results["uncalibrated"]["brier"] - results["BBQ"]["brier"] < 0.002
assert lenet.class_names[0] == "apple" and is_apple.sum() == 46
assert (round(really, 2), round(says, 2), round(len(is_apple) / finest, -1)) == (0.96, 0.74, 30)
five, fifteen = (
    ck.HistogramBinning(m, smoothing=0, inputs="probs").fit(p_val, y_val) for m in (5, 15)
)
assert np.abs(five.predict_proba(p_test) - fifteen.predict_proba(p_test)).max() > 0.1
assert [m.bin_counts_[0][m.weights_[0].argmax()] for m in priors.values()] == [4, 7]
assert result["ece"] < results["BBQ"]["ece"] and result["brier"] < results["BBQ"]["brier"]
assert round(ck.ece(_strong.predict_proba(run.test_logits), y_test), 3) == 0.056
assert np.isinf(results["isotonic"]["nll"]) and apple["isotonic"].predict_proba([0.99])[0, 1] == 1
assert guarded.unchanged_ == [0.95] and abs(guarded_says - really) < 0.02
