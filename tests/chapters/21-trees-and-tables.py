# Four models, four faults
assert len(spam["val_labels"]) + len(is_spam) == round(0.65 * 4601)
wrongly_deleted = {model: 1 - is_spam[p >= 0.99].mean() for model, p in risks.items()}
assert [share <= 0.01 for share in wrongly_deleted.values()] == [False, True, False, False]
assert np.round([wrongly_deleted["boosting"], wrongly_deleted["logistic"]], 2).tolist() == [
    0.01,
    0.02,
]
assert wrongly_deleted["naive Bayes"] > 0.25 and wrongly_deleted["forest"] == 0
assert np.mean(np.abs(risks["naive Bayes"] - 0.5) > 0.49) > 0.98
assert np.sum(risks["forest"] >= 0.99) < is_spam.sum() / 2
assert ck.calibration_slope(risks["forest"], is_spam).slope > 1.5
assert ck.calibration_slope(risks["boosting"], is_spam).slope < 0.8
assert risks["naive Bayes"].mean() > is_spam.mean() + 0.1
extreme, middling = risks["logistic"] > 0.999, np.abs(risks["logistic"] - 0.5) < 0.4
assert is_spam[extreme].mean() < 0.99
assert ck.calibration_slope(risks["logistic"][middling], is_spam[middling]).slope > 1.2

# What one temperature leaves
left = briers["temperature"] / briers["auto"]
assert np.allclose(left[["forest", "boosting"]], 1, atol=0.01)
assert left["naive Bayes"] > 1.05
gains = briers.loc["logistic", "uncalibrated"] - briers.loc["logistic"]
assert 0.4 < gains["temperature"] / gains["auto"] < 0.6
z_val, z_test = (logit(spam[f"logistic_{s}_probs"]).clip(-745, 37) for s in ("val", "test"))
signs = 2 * spam["val_labels"] - 1
plain = minimize_scalar(lambda b: np.logaddexp(0, -b * signs * z_val).sum(), bounds=(0, 3)).x
assert ck.brier(expit(plain * z_test), is_spam) > briers.loc["logistic", "uncalibrated"]
capped = ck.TemperatureScaling(inputs="probs").fit(filter_val, spam["val_labels"])
assert capped.tails_[:2].tolist() == [0, 0]
under = answers["accuracy"] - answers["confidence"]
assert abs(under[2]) < 0.05 and under[7] > 0.1
assert answers.loc[9, "really a 5"] > 3 * answers.loc[9, "chance given to 5"]
assert np.mean(y_val[p_val.argmax(axis=1) == 9] == 5) > 0.15
assert np.mean(y_val[p_val.argmax(axis=1) == 7] == 7) > 0.95

# The method
assert np.isclose(floor, auto.floor_) and np.isclose(T, auto.temperature_, rtol=0.02)
assert results.loc["auto", "brier"] < results.loc["temperature", "brier"] / 2
assert np.isclose(results.loc["auto", "error"] / results.loc["temperature", "error"], 0.5, 0.1)
assert np.mean(q_test.argmax(axis=1)[(said == 9) & (y_test == 5)] == 5) > 0.5
assert prices["forest"] > 100 * prices["naive Bayes"]

# Two classes
assert len(bent.corners_) == 20 + 1 and is_spam[emails["stated"] < edges[0]].sum() == 5
rise = np.diff(np.interp([-1.5, 0, 6, 12], stated, logit(with_bends)))
assert rise[0] > 1.2 * 1.5 / bent.temperature_ and rise[2] < 0.1
assert np.isfinite(logit(seen["spam"])).all() and abs(np.diff(seen["spam"])[-1]) < 0.01

# A contest
everything = ck.load_table("tables-contest")
assert everything["table"].nunique() == 22 and len(by_table) == 13
assert everything["classes"].agg(["min", "max"]).tolist() == [2, 28]
assert "spambase" not in by_table.index and len(scores) == 13 * 6 * 3
behind = standings["behind (%)"].round()
assert behind.index[0] == "Dirichlet" and round(standings["fits won (%)"].iloc[0] / 10) == 4
assert behind[["Dirichlet", "probmetrics", "temperature"]].tolist() == [1, 4, 18]
assert (excess < 0).sum().max() <= 2 and (excess["temperature"] > 0).all()
assert (standings["from (%)"] < 0.5).sum() >= 3
worst = log_ratios["temperature"].groupby("model").mean().nlargest(2)
assert worst.index.tolist() == ["naive Bayes", "balanced logistic"]
draws = np.sort(np.random.default_rng(0).lognormal(size=(20_000, 13)))  # whose median is 1
assert round(np.mean((draws[:, 2] < 1) & (draws[:, -3] > 1)), 2) == 0.98

two_classes = contest.groupby("table")["classes"].max() == 2
assert two_classes.sum() == 8 and {"attrition", "mlc_churn"} < set(by_table.index)
with_two = 100 * np.expm1(by_table[two_classes].mean())
assert (with_two < 1.25).sum() == 5 and with_two["scikit-learn sigmoid"] < 2
many = by_table[~two_classes].mean()
assert (many[["scikit-learn sigmoid", "scikit-learn isotonic"]] > many["uncalibrated"] - 0.05).all()

# Your own model
assert column == 0 and round(fraud_new.mean(), 2) == 0.02 and raw.mean() > 5 * risk.mean()
assert np.isclose(risk.mean(), true_risk.mean(), rtol=0.15)

# The solutions
assert np.round([*_few_briers(100), ck.brier(p_test, y_test)], 2).tolist() == [0.22, 0.28, 0.26]
on_car = 100 * (np.exp(log_ratios.loc["car", "probmetrics"].groupby("model").mean()) - 1)
assert (on_car < 0).sum() == 4 and round(on_car["perceptron"]) == -12
deletions = [repaired(ck.AutoCalibration, spam, model)[:, 1] >= 0.99 for model in risks]
assert np.round(np.sum(deletions, axis=1), -2).tolist() == [0, 300, 300, 0]
assert not deletions[0].any() and not deletions[3].any()
assert not np.any(deletions, axis=0)[is_spam == 0].any()
