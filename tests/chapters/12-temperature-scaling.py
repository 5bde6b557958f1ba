"""What the prose claims. This runs in the notebook's kernel, after its last cell."""

assert np.isclose(
    fit_temperature(np.array([[4.0, 0.0]] * 4), [0, 0, 0, 1]), 4 / np.log(3), rtol=1e-4
)
assert abs(valleys["ECE (%)"].idxmin() - T) < 0.15
assert (scores.loc["scaled"] < scores.loc["as trained"])[["ece", "nll", "brier"]].all()
assert 0.3 < (fits["CIFAR-100"].loc["lr=0.01", "T"] - 1.5) / (T - 1.5) < 0.5
assert np.isclose(fits["CIFAR-100"].loc["line search", "T"], T, rtol=1e-3)
assert fits["Fashion"].ece["lr=0.01"] > 2 * fits["Fashion"].ece["no scaling"]
assert np.isclose(expected_logit(T), true_logit, atol=1e-3)
left_over = {name: ck.ece(p, reviews.test_labels) for name, p in repaired.items()}
assert left_over["temperature"] > 3 * left_over["Platt"]
assert 0.1 < ck.reliability(repaired["temperature"], reviews.test_labels).accuracy[5] < 0.15
assert scores.ece.round(3).tolist() == [0.139, 0.028]

assert (
    logged.size == 500_000 and abs(wild["calibkit"] - T) < 0.01 and "wild" in str(caught[0].message)
)
timid = ck.softmax(run.test_logits / wild["least NLL"])
assert ck.ece(timid, labels) > scores.ece["as trained"]
assert timid.max(axis=1).mean() < 1 - ck.error_rate(timid, labels)
assert np.isinf(ck.nll(val_p, run.val_labels)) and np.isinf(zeros["as rounded"]["nll"])
assert zeros["clipped at 1e-12"]["ece"] > zeros["as rounded"]["ece"] / 2
assert zeros["calibkit"]["ece"] < scores.ece["scaled"] + 0.005
assert (
    round(scores.nll["scaled"], 3)
    == 1.013
    < zeros["calibkit"]["nll"]
    < zeros["clipped at 1e-12"]["nll"]
)
auto_gain = {task: nll["temperature"] - nll["auto"] for task, nll in nlls.items()}
assert auto_gain["biased reviews"] > 0.1 and abs(auto_gain["ResNet-56"]) < 0.015

untouched, plain_fit, under_ceiling = (ck.evaluate(q, digit[2::3]) for q in huge.values())
assert all(under_ceiling[name] < untouched[name] < plain_fit[name] for name in ["ece", "brier"])
assert np.array_equal(huge["calibkit"].argmax(axis=1), said_test.argmax(axis=1))
assert plain_t < 0.99 * np.exp(6) and capped.tails_[:2].tolist() == [0, 0]
of_truth = said_val[np.arange(len(said_val)), digit[1::3]]
assert np.mean(of_truth[said_val.argmax(axis=1) != digit[1::3]] < np.exp(-100)) > 0.1
