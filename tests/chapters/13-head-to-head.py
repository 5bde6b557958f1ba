"""What the prose claims. This runs in the notebook's kernel, after its last cell."""

ece, error, nll = (table[score].unstack() for score in ("ece", "error", "nll"))
six, binning = list(PUBLISHED), ["histogram", "isotonic", "BBQ"]
by_nll, added = marks["nll"], error.sub(error["uncalibrated"], axis=0)

# One network. Matrix scaling's fit has no minimum here, and differs between processors.
stored, scores = table.loc[run.name], ["ece", "error", "nll"]
assert np.allclose(live.loc[six[:-1], scores], stored.loc[six[:-1], scores], atol=6e-4)
assert (live["ece"] < live["ece"]["uncalibrated"]).sum() == 5
assert abs(live["ece"]["BBQ"] - live["ece"]["temperature"]) < 0.005
assert live["nll"]["BBQ"] > live["nll"]["uncalibrated"]
assert (100 * added.loc[run.name, ["histogram", "BBQ"]]).round().tolist() == [3, 2]
assert np.isinf(live["nll"][["histogram", "isotonic"]]).all()
assert live["nll"].nsmallest(2).index.tolist() == ["temperature", "vector"]

# The interval is the stored table's, and covers.
assert round(extra.mean(), 2) == 0.01 and low > 0 and 0.935 < coverage < 0.965
ends = stored.loc["vector", ["nll_diff_low", "nll_diff_high"]].tolist()
assert np.allclose([low, high], ends, atol=1e-4)

# Table 1.
assert sorted(name for names in GROUPS.values() for name in names) == sorted(nll.index)
assert len(nll) == 16
wins = by_nll[list(COLUMNS)].stack().loc[lambda mark: mark < 0].index.tolist()
assert wins == [(name, "vector") for name in ("cifar10-resnet32", "reuters-dan", "sst5-lstm")]
assert table["nll_diff"].unstack()[six].min(axis=None) > -0.01
assert (marks["error"][six] >= 0).all(axis=None) and (by_nll[binning] == 1).all(axis=None)
brier_low, brier_high = (table[f"brier_diff_{end}"].unstack() for end in ("low", "high"))
assert (brier_high[binning] > 0).all(axis=None) and (brier_low["isotonic"] < 0).sum() >= 6
hundred = [*HUNDRED, *BACKBONES, "cifar100-lenet"]
assert (by_nll.loc[hundred, "vector"] == 1).all()
assert (nll.loc[hundred, "matrix"] > 1.7 * nll.loc[hundred, "uncalibrated"]).all()
assert all(len(ck.load_run(name).val_labels) <= 5000 for name in hundred)
assert (by_nll[six].drop(columns="temperature") == 1).mean(axis=None) > 0.7

# The safe defaults.
assert np.isfinite(nll[SAFE]).all(axis=None) and (tally["better"][SAFE[:2]] == 0).all()
assert (tally["better"][SAFE[2:]] >= 5).all() and tally["worst loss (nats)"][SAFE[2:]].max() < 0.02
assert gains.loc[BACKBONES, "penalised matrix"].round(2).between(0.06, 0.07).all()
assert gains[by_nll[SAFE] == -1].stack().median() < 0.01
assert (marks["error"]["auto"] == 1).sum() == 2 and added["auto"].max() < 0.005
assert (gains > 0.04).sum().sum() == 2 and tally["worse"]["auto"] == 0
assert (nll.loc[BACKBONES, "uncalibrated"] - nll.loc[BACKBONES, "temperature"]).max() < 0.07

# Beside the paper.
full = [*HUNDRED, *TEN]
assert (ece.loc[full, "temperature"] < ece.loc[full, "uncalibrated"] / 2.5).all()
assert ece.loc[HUNDRED, "histogram"].between(0.085, 0.115).all() and len(PAPER) == 10
assert added.loc[HUNDRED, "histogram"].between(0.023, 0.035).all()
sentiment = ck.load_run("sst2-lstm")
two_columns = ck.softmax(sentiment.test_logits), sentiment.test_labels
assert np.isclose(ece.loc["sst2-lstm", "uncalibrated"], ck.ece(*ck.top_label(*two_columns)))
assert ck.ece(*two_columns) > ece.loc["sst2-lstm", "uncalibrated"] + 0.005
assert theirs["added"].round().agg(["min", "max"]).tolist() == [6, 9]
assert by_count.loc[70, "added"] < theirs["added"].min() < theirs["added"].max() < 14
assert theirs["ece"].max() < by_count["ece"].min() and by_count.loc[:200, "ece"].max() < 5
assert trade["quantile"].loc[5, "error"] > 75 and round(trade["quantile"].loc[5, "ece"], 1) == 3.1
wolf = ck.HistogramBinning(50, "quantile", smoothing=0).fit(run.val_logits, run.val_labels)
assert 0.4 < wolf.values_[run.class_names.index("wolf")][-1] < 0.6

# Fewer pictures.
median, untouched = sizes.groupby(["method", "rows"])["nll"].median(), stored["nll"]["uncalibrated"]
assert median["temperature", 100] < median["vector", 5000] and median["vector", 100] > 5
assert median["vector", 1000] > untouched > median["default isotonic"].max()
assert (median["default vector"] - median["temperature"]).between(0, 0.05).all()

assert stored.loc["histogram", "zeros"] == 370  # exercise 1
assert round(table.loc[("cifar10-resnet32", "vector"), "nll_diff"], 3) == -0.005  # exercise 4
