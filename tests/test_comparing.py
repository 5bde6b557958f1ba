from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import brier_score_loss, log_loss
from tqdm import tqdm

import calibkit as ck
from tests.simulated import overconfident, overconfident_binary, probabilities

pytestmark = pytest.mark.filterwarnings("error")

(VAL, VAL_Y), (TEST, TEST_Y) = overconfident(), overconfident(seed=1)
compare = partial(ck.compare, VAL, VAL_Y, TEST, TEST_Y)
QUICK = ["histogram", "Platt", "temperature"]


def figures(table):
    return table.drop(columns=["fit_seconds", "note"])


def test_each_row_is_a_fit_on_validation_scored_on_test():
    table = compare(bins=7)
    assert list(table.index) == ["uncalibrated", *ck.METHODS]
    for name, row in table.iterrows():
        method = ck.METHODS.get(name)
        probs = method().fit(VAL, VAL_Y).predict_proba(TEST) if method else ck.softmax(TEST)
        expected = {
            "error": np.mean(probs.argmax(axis=1) != TEST_Y),
            "ece": ck.ece(probs, TEST_Y, 7),
            "mce": ck.mce(probs, TEST_Y, 7),
            "nll": log_loss(TEST_Y, probs),
            "brier": brier_score_loss(TEST_Y, probs),
            "changed": np.mean(probs.argmax(axis=1) != TEST.argmax(axis=1)),
        }
        assert row[list(expected)].to_dict() == pytest.approx(expected)
        assert (row["fit_seconds"] > 0) == bool(method)


def test_a_run_is_the_same_as_its_four_arrays():
    run = ck.load_run("sst2-lstm")
    arrays = run.val_logits, run.val_labels, run.test_logits, run.test_labels
    tables = ck.compare(run, methods="temperature"), ck.compare(*arrays, methods=["temperature"])
    pd.testing.assert_frame_equal(*map(figures, tables))


def test_two_arrays_score_each_row_with_a_fit_on_the_others():
    z, y = VAL[:40], VAL_Y[:40]
    fits = [ck.TemperatureScaling().fit(np.delete(z, i, 0), np.delete(y, i)) for i in range(40)]
    left_out = np.concatenate([fit.predict_proba(z[[i]]) for i, fit in enumerate(fits)])
    table = ck.compare(z, y, methods=["temperature"], folds=40)
    assert table.loc["temperature", "nll"] == pytest.approx(log_loss(y, left_out))


def test_a_method_that_learns_its_rows_by_heart_loses():
    z, y = overconfident_binary(300)
    methods = {"by heart": ck.HistogramBinning(bins=300, smoothing=0), "Platt": ck.PlattScaling()}
    assert ck.compare(z, y, z, y, methods=methods)["behind"].idxmin() == "by heart"
    table = ck.compare(z, y, methods=methods)
    assert table["behind"].idxmin() == "Platt" and table.loc["by heart", "behind_low"] > 0


def test_a_group_is_never_split_between_folds():
    z, y = (np.repeat(part, 10) for part in overconfident_binary(60))
    methods = {"by heart": ck.HistogramBinning(bins=300, smoothing=0), "Platt": ck.PlattScaling()}
    assert ck.compare(z, y, methods=methods)["behind"].idxmin() == "by heart"
    grouped = ck.compare(z, y, methods=methods, groups=np.repeat(range(60), 10).astype(str))
    assert grouped.loc["by heart", "brier"] > grouped.loc["Platt", "brier"]


@pytest.mark.parametrize("by", ["brier", "nll"])
@pytest.mark.parametrize("rows", [overconfident(), overconfident_binary()], ids=["four", "two"])
def test_behind_is_the_score_less_the_best_one(rows, by):
    weights = np.random.default_rng(0).uniform(1, 3, 600)
    table = ck.compare(*rows, methods=QUICK, by=by, sample_weight=weights)
    np.testing.assert_allclose(table["behind"], table[by] - table[by].min(), atol=1e-12)
    assert table.eval("0 <= behind_low <= behind <= behind_high").all()


def test_an_infinite_nll_is_infinitely_behind():
    p = probabilities(VAL)
    p[0] = np.eye(4)[VAL_Y[0] - 1]
    table = ck.compare(p, VAL_Y, methods=QUICK, inputs="probs", by="nll")
    assert np.isinf(table["behind"]).tolist() == [True, False, False, False]


class Shift(ck.Calibrator):
    """Adds to the log-odds in each of some bins: quick to fit, and its true loss is a sum."""

    FITS = []

    def __init__(self, bins=1, *, inputs="logits"):
        self.bins, self.inputs = bins, inputs

    def cell(self, z):
        return (expit(z) * self.bins).astype(int)

    def fit(self, z, y, w=None):
        z, w = np.asarray(z), np.ones(len(y)) if w is None else w
        p = expit(z)
        total = partial(np.bincount, self.cell(z), minlength=self.bins)
        self.shift_ = total(w * (y - p)) / (total(w * p * (1 - p)) + 1)
        self.FITS.append((self.bins, expit(GRID + self.shift_[self.cell(GRID)])))
        return self

    def predict_proba(self, z):
        p = expit(np.asarray(z) + self.shift_[self.cell(np.asarray(z))])
        return np.column_stack([1 - p, p])


GRID = np.linspace(-3, 3, 201)


@pytest.mark.parametrize(
    ("bias", "design"), [(0, "plain"), (0.25, "plain"), (0.5, "weights"), (0.25, "groups")]
)
def test_the_interval_covers_the_true_margin_of_the_fitted_methods(bias, design):
    """With no bias all methods are nearly alike: the winner is picked by luck, and folds matter."""
    rng, truth, covered = np.random.default_rng(0), expit(GRID + bias), []
    methods = {bins: Shift(bins) for bins in (1, 2, 4, 8)}
    for _ in range(60):
        place = rng.integers(len(GRID), size=400)
        z, y, options = GRID[place], (rng.random(400) < truth[place]).astype(int), {}
        if design == "weights":  # a third of the negatives is kept
            kept = (y == 1) | (rng.random(400) < 1 / 3)
            z, y, options = z[kept], y[kept], {"sample_weight": np.where(y[kept], 0.1, 0.3)}
        if design == "groups":
            z, y = np.repeat(z[:100], 4), np.repeat(y[:100], 4)
            options = {"groups": np.repeat(range(100), 4)}
        Shift.FITS.clear()
        table = ck.compare(z, y, methods=methods, progress=False, **options)
        fits = pd.DataFrame([("uncalibrated", expit(GRID)), *Shift.FITS], columns=["name", "p"])
        excess = fits["p"].map(lambda p: np.mean((p - truth) ** 2)).groupby(fits["name"]).mean()
        margin = (excess - excess.min())[table.index]
        covered.append(margin.between(table["behind_low"], table["behind_high"]))
    assert np.mean(covered) >= 0.95 and np.mean(covered, axis=0).min() >= 0.9


def test_a_class_may_be_rare_or_absent():
    z, y = overconfident(300, 5)
    z, y = z[y < 3], y[y < 3]
    y[0] = 3
    table = ck.compare(z, y)
    assert np.isfinite(figures(table)).all(axis=None)


def test_one_event_is_enough_to_get_a_table():
    z, _ = overconfident_binary(100)
    table = ck.compare(z - 6, np.arange(100) == z.argmax())
    assert np.isfinite(figures(table)).all(axis=None)


@pytest.mark.parametrize("inputs", ["logits", "probs"])
def test_two_columns_give_what_column_1_gives(inputs):
    z, y = overconfident_binary()
    one, two = z, np.column_stack([-z / 2, z / 2])
    if inputs == "probs":
        one, two = probabilities(one), probabilities(two)
    options = {"methods": QUICK, "inputs": inputs}
    tables = ck.compare(one, y, top_label=False, **options), ck.compare(two, y, **options)
    pd.testing.assert_frame_equal(*map(figures, tables), atol=1e-6)
    assert tables[0].loc["uncalibrated", "error"] == np.mean((z > 0) != y)


def test_a_lone_column_gets_an_error_rate_only_when_its_kind_is_said():
    run = ck.load_run("sst5-lstm")
    confidence = ck.softmax(run.test_logits).max(axis=1)
    correct = run.test_logits.argmax(axis=1) == run.test_labels
    options = {"inputs": "probs", "methods": ["isotonic"]}
    unsaid = ck.compare(confidence, correct, confidence, correct, **options)
    assert "error" not in unsaid and "changed" not in unsaid and not unsaid["note"].any()
    said = ck.compare(confidence, correct, confidence, correct, **options, top_label=True)
    assert said["error"].tolist() == pytest.approx([1 - correct.mean()] * 2)
    assert said["changed"].tolist() == [0, 0] and said["ece"].equals(unsaid["ece"])
    assert list(ck.evaluate(confidence, correct)) == ["ece", "brier", "nll"]
    assert ck.evaluate(confidence, correct, top_label=True)["error"] == said["error"].iloc[0]
    with pytest.raises(ValueError, match="top_label"):
        compare(top_label=True)


def test_weights_undo_a_down_sampling_at_any_scale():
    z, y = overconfident_binary(6000, temperature=1)
    kept = (y == 1) | (np.arange(6000) % 5 == 0)
    z, y, w = z[kept], y[kept], np.where(y[kept], 1.0, 5.0)
    assert ck.compare(z, y, methods=QUICK).loc["uncalibrated", "behind_low"] > 0.01
    table = ck.compare(z, y, methods=QUICK, sample_weight=w)
    assert table.loc["uncalibrated", "behind_low"] == 0
    assert table.loc["uncalibrated", "nll"] == pytest.approx(log_loss(y, expit(z), sample_weight=w))
    scaled = ck.compare(z, y, methods=QUICK, sample_weight=w / 1000)
    pd.testing.assert_frame_equal(figures(table), figures(scaled), atol=1e-6)


def test_two_sets_take_a_pair_of_weights_and_weight_0_drops_a_row():
    first_half = np.arange(600) < 300
    weighted = compare(methods=QUICK, sample_weight=(first_half, ~first_half))
    cut = ck.compare(VAL[:300], VAL_Y[:300], TEST[300:], TEST_Y[300:], methods=QUICK)
    pd.testing.assert_frame_equal(figures(weighted), figures(cut), atol=1e-6)


def test_your_own_calibrators_are_copied_and_keep_their_arguments():
    mine = ck.HistogramBinning(bins=1, smoothing=0)
    table = compare(methods={"one bin": mine})
    assert table.loc["one bin", "error"] == np.mean(np.bincount(VAL_Y).argmax() != TEST_Y)
    assert not hasattr(mine, "classes_")


def test_warnings_become_notes():
    notes = ck.compare(VAL, (VAL_Y + 1) % 4, methods=["temperature"])["note"]
    assert "unrelated or opposed" in notes["temperature"] and notes["uncalibrated"] == ""


def test_progress_shows_only_when_the_work_is_slow(capsys, monkeypatch):
    compare(methods=[])
    start = tqdm.__init__
    monkeypatch.setattr(tqdm, "__init__", lambda *args, **kw: start(*args, **kw | {"delay": 0}))
    compare(methods=["temperature"], progress=False)
    assert capsys.readouterr().err == ""
    compare(methods=["temperature"])
    assert "0/1" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "options", "error", "message"),
    [
        ((VAL, VAL_Y, TEST), {}, TypeError, "val_scores, val_labels, test_scores, test_labels"),
        (("sst2-lstm",), {}, TypeError, "load_run"),
        ((VAL, VAL_Y), {"methods": ["temp"]}, ValueError, "'temperature'.* not 'temp'"),
        ((VAL, VAL_Y), {"by": "ece"}, ValueError, "'brier' or 'nll'"),
        ((VAL[:3], VAL_Y[:3]), {}, ValueError, "3 rows into 5 folds"),
        ((VAL, VAL_Y), {"folds": 1}, ValueError, "at least two folds"),
        ((VAL, VAL_Y, TEST, TEST_Y), {"folds": 5}, TypeError, "no test set"),
        ((VAL, VAL_Y, TEST, TEST_Y), {"sample_weight": VAL_Y}, ValueError, "test_weights"),
        ((VAL, VAL_Y, probabilities(TEST), TEST_Y), {}, ValueError, 'inputs="probs"'),
        ((VAL, VAL_Y, TEST[:, :3], TEST_Y % 3), {}, ValueError, "same classes"),
        (([-2, -2, 2, 2], [1, 0, 1, 0]), {"sample_weight": [5, 15, 15, 5]}, ValueError, "counts"),
    ],
)
def test_mistakes_in_the_call_are_explained(arguments, options, error, message):
    with pytest.raises(error, match=message):
        ck.compare(*arguments, **options)


def test_a_masked_true_class_is_named_by_its_row_in_the_whole_set():
    val = VAL.copy()
    val[400, VAL_Y[400]] = -np.inf
    with pytest.raises(ValueError, match="row 400"):
        ck.compare(val, VAL_Y)


def test_test_columns_in_another_order_are_refused():
    val, test = (pd.DataFrame(z, columns=list("abcd")) for z in (VAL, TEST))
    with pytest.raises(ValueError, match="same order"):
        ck.compare(val, VAL_Y, test[list("bacd")], TEST_Y)


def test_by_default_a_huge_matrix_is_left_out_with_a_note(monkeypatch):
    for name in set(ck.METHODS) - {"temperature", "matrix", "Dirichlet"}:
        monkeypatch.delitem(ck.METHODS, name)  # to be quick
    z, y = overconfident(30, 201)
    table = ck.compare(z, y, z, y, progress=False)
    assert set(table.index[table["ece"].isna()]) == {"matrix", "Dirichlet"}
    assert "left out" in table.loc["matrix", "note"]


def test_evaluate_is_four_metrics_with_weights():
    p, w = ck.softmax(TEST), 1 + np.arange(600) % 3
    written_out = np.repeat(p, w, axis=0), np.repeat(TEST_Y, w)
    assert ck.evaluate(p, TEST_Y, bins=7, sample_weight=w / 7) == pytest.approx(
        {
            "error": np.average(TEST.argmax(axis=1) != TEST_Y, weights=w),
            "ece": ck.ece(*written_out, 7),
            "brier": brier_score_loss(TEST_Y, p, sample_weight=w),
            "nll": log_loss(TEST_Y, p, sample_weight=w),
        }
    )
