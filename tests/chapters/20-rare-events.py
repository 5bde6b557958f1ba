"""What the prose claims. This runs in the notebook's kernel, after its last cell."""

assert ck.ece(told, fell_ill) < 1e-9 and round(ck.ece(risk, calcified), 2) == 0.01
assert (calcified[low].sum(), round(risk[low].sum(), 2)) == (11, 0.16) and low.mean() > 0.5
assert round(calcified.sum() / 11) == 8 and not calcified[risk <= edges[1]].any()
for bottom, top in (edges[1:3], edges[2:4]):
    inside = (risk > bottom) & (risk <= top)
    assert 50 < calcified[inside].sum() / risk[inside].sum() < 100
assert repeats.max() == 1321 and round(values[repeats.argmax()], 3) == 0.003
assert repeats.max() > 0.8 * np.sum((risk > 0.001) & (risk <= 0.01))
assert np.round(slope_and_intercept(risk, calcified), 2).tolist() == [0.58, 1.12]

assert round(died.mean(), 3) == 0.046 and len(record["features"]) == 9
assert not set(crash) & set(crashes["val_groups"])
assert as_trained["AUC"].idxmax() == "plain"
assert as_trained["mean risk (%)"].round().tolist() == [4, 19, 19, 29]
assert ck.ece(both_columns, died) == ck.ece(trained["weighted"], died)
assert ck.ece(*ck.top_label(both_columns, died)) < ck.ece(both_columns, died) / 5
assert scaled.mean() > 0.95 * trained["weighted"].mean()
assert (repairs.loc["formula", "intercept"].round(1) * [1, 1, -1] >= 0.6).all()
assert np.abs(repairs.loc["Platt", ["slope", "intercept"]] - [1, 0]).max(axis=None) < 0.06
failed = [case for case, passes in passed.items() if not passes]
assert failed == [("plain", "Platt"), ("plain", "auto")]
assert round(len(val_died) / len(died), 1) == 0.5
plain_auto = ck.AutoCalibration().fit(crashes["plain_val_logits"], val_died)
for after in (repaired["plain"], plain_auto.predict_proba(logits["plain"])):
    report = ck.diagnose(after, died, groups=crash).report
    explained_by = report.split(" cases or fewer")[0].split()[-1]
    assert int(explained_by.replace(",", "")) > len(val_died)

rates = [np.average(p, weights=people) for p in (died, *versions.values())]
assert np.round(rates, 3).tolist() == [0.006, 0.022, 0.005]
assert fit.intercept_interval.low < 0 < fit.intercept_interval.high
by_events = margins.groupby(level=0).mean().to_numpy()
assert np.allclose(by_events[0] / by_events[1], 2, atol=0.3)
assert by_events[0, 0] > 0.28 and by_events[0, 1] > np.log(1.5)

assert np.round(_fit_after_platt("val"), 2).tolist() == [1.1, -0.13]
assert spots["val_labels"].sum() == 52
after = {}
for name in ["Platt", "auto", "isotonic"]:
    method = ck.METHODS[name]().fit(spots["plain_val_logits"], spots["val_labels"])
    after[name] = method.predict_proba(spots["plain_test_logits"])[:, 1]
few_percent = (after["Platt"] > 0.03) & (after["Platt"] < 0.1)
assert calcified[few_percent].mean() > 2 * after["Platt"][few_percent].mean()
assert [round(ck.nll(p, calcified), 3) for p in after.values()] == [0.05, 0.047, 0.046]
bent, followed, stepped = (ck.diagnose(p, calcified) for p in after.values())
assert "bend" in bent.report and not followed.miscalibrated and 0.01 < stepped.p_value <= 0.05
