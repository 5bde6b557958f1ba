"""What the prose claims. This runs in the notebook's kernel, after its last cell."""

assert "p < 0.01" in verdict.report and "86.8%, and the accuracy 72.3%" in verdict.report
assert all("ck.AutoCalibration" in first.report for first in (verdict, crash_verdict))
before, after, kept = (report.loc[name] for name in ("uncalibrated", "auto", "temperature"))
eces = [before["ece"], after["ece"], floor, *interval]
assert [round(100 * ece, 1) for ece in eces] == [13.9, 2.4, 1.5, 0.3, 3.5]
assert ck.calibration_test(repaired, test_labels).p_value < 0.02
assert all(ck.calibration_test(repaired, test_labels, bins).p_value > 0.1 for bins in (14, 16))
shares = [before["error"], after["error"], after["changed"], kept["changed"]]
assert [round(100 * share, 1) for share in shares] == [27.1, 27.4, 1.3, 0]
assert (round(before["nll"], 2), round(after["nll"], 2)) == (1.25, 1.01)
assert after["brier"] < kept["brier"] < after["brier"] + 0.003 < before["brier"]
assert not second_verdict.miscalibrated

assert scaled_verdict.miscalibrated and "ck.top_label" in scaled_verdict.report
assert "on 1,700 cases or fewer" in scaled_verdict.report and len(val_labels) == 5000
assert correct[confidence < 0.5].mean() > confidence[confidence < 0.5].mean()
assert correct[confidence > 0.5].mean() < confidence[confidence > 0.5].mean()
assert not top_verdict.miscalibrated
assert choice["behind_low"]["auto"] == 0

assert round(risk.mean() / crash_val[1].mean()) == 4 and "too extreme" in crash_verdict.report
assert not mended_verdict.miscalibrated and stretched.mean() > 3 * died.mean()

assert net_cal.score(*test) > -ck.nll(ck.softmax(test[0]), test[1])
assert ck.brier(forest_probs, y_test) < 0.8 * ck.brier(forest.predict_proba(X_test), y_test)
assert ck.error_rate(ck.softmax(ck.collect_logits(model, loaders["train"])[0]), y_train) == 0
assert labels.tolist() == [1, 2, 0] and read.inputs == "probs"

gain = untouched - curves["auto"]
assert gain[0] > 0 and gain[sizes.index(100)] > 0.6 * gain[-1]
of_the_gain = dict(zip(sizes, (untouched - curves["isotonic"]) / gain))
assert of_the_gain[200] < 0.3 and of_the_gain[1000] < 0.85 and of_the_gain[5000] > 1
assert curves["temperature"][1] < curves["auto"][1] and round(100 * ten.info["error"]) == 6
