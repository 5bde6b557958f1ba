"""What must hold for every calibrator, on seeded random problems."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict

import calibkit as ck
from tests.simulated import overconfident, overconfident_binary, probabilities

pytestmark = pytest.mark.filterwarnings("error")
quiet = pytest.mark.usefixtures("without_warnings")

PUBLISHED = [
    ck.HistogramBinning(smoothing=0),
    ck.HistogramBinning(7, "quantile", smoothing=0),
    ck.IsotonicCalibration(smoothing=0),
    ck.PlattScaling(smooth_targets=False),
    ck.BetaCalibration(smooth_targets=False),
    ck.VectorScaling(penalty=0),
    ck.MatrixScaling(penalty=0.1),
    ck.DirichletCalibration(penalty=0),
]
CALIBRATORS = [method() for method in ck.METHODS.values()] + [ck.BBQ(prior="per_bin"), *PUBLISHED]
BY_ORDER = [ck.IsotonicCalibration(smoothing=0), ck.HistogramBinning(7, "quantile", smoothing=0)]


@pytest.fixture
def without_warnings():
    with warnings.catch_warnings(action="ignore", category=ck.CalibrationWarning):
        yield


@pytest.fixture(params=CALIBRATORS, ids=repr)
def calibrator(request):
    return clone(request.param)


@pytest.fixture(params=[overconfident, overconfident_binary], ids=["(n, K)", "(n,)"])
def simulate(request):
    return request.param


@quiet
def test_a_rows_answer_does_not_depend_on_its_batch(calibrator, simulate):
    (z, y), rng = simulate(300), np.random.default_rng(0)
    calibrator.fit(z, y)
    shape = (32, *z.shape[1:])
    batches = [np.zeros(shape), np.full(shape, 0.3), rng.random(shape), probabilities(z[:32])]
    batches += [1000 * z[:32], np.asfortranarray(z[:32])]
    together = calibrator.predict_proba(np.concatenate(batches))
    assert_allclose(np.concatenate([*map(calibrator.predict_proba, batches)]), together, atol=1e-12)
    alone = [calibrator.predict_proba(batch[:1])[0] for batch in batches]
    assert_allclose(alone, together[::32], atol=1e-12)


def test_a_blank_or_constant_batch_raises_no_suspicion(simulate):
    z, y = simulate()
    calibrator = ck.TemperatureScaling().fit(z, y)
    for value in (0, 0.3):
        batch = np.full((32, *z.shape[1:]), value)
        expected = probabilities(batch / calibrator.temperature_)
        assert_allclose(calibrator.predict_proba(batch)[:, 1], expected.reshape(32, -1)[:, 0])


@pytest.mark.parametrize("method", BY_ORDER, ids=repr)
@pytest.mark.parametrize("columns", [1, 2])
@pytest.mark.parametrize("seed", range(3))
def test_a_method_that_needs_only_the_order_ignores_the_scale(method, columns, seed):
    (z, y), (new, _) = overconfident(200, 2, seed=seed), overconfident(200, 2, seed=seed + 9)
    if columns == 1:
        z, new = z[:, 1] - z[:, 0], new[:, 1] - new[:, 0]
    expected = clone(method).fit(z, y).predict_proba(new)
    for scale in 10.0 ** np.random.default_rng(seed).uniform(-30, 30, 8):
        assert_array_equal(clone(method).fit(scale * z, y).predict_proba(scale * new), expected)


@quiet
@pytest.mark.parametrize("classes", [1, 2, 5], ids="{} columns".format)
def test_a_decision_trees_zeros_and_ones_are_not_made_worse(calibrator, classes):
    calibrator.set_params(inputs="probs")
    for seed in range(6):
        rng, n, options = np.random.default_rng(seed), 100 * (1 + seed), max(2, classes)
        said = rng.choice(options, n, p=rng.dirichlet(np.full(options, 5)))
        y = np.where(rng.random(n) < 0.1 + 0.05 * seed, (said + 1) % options, said)
        p = said.astype(float) if classes == 1 else np.eye(classes)[said]
        after = calibrator.fit(p, y).predict_proba(p)
        assert ck.brier(after[:, 1] if classes == 1 else after, y) < ck.brier(p, y)


@quiet
@pytest.mark.parametrize("inputs", ["logits", "probs"])
@pytest.mark.parametrize("method", [ck.TemperatureScaling(), *PUBLISHED], ids=repr)
def test_without_a_prior_whole_weights_are_repeated_rows(method, simulate, inputs):
    (z, y), (new, _) = simulate(300), simulate(200, seed=1)
    z, new = (z.round(1), new) if inputs == "logits" else (probabilities(z), probabilities(new))
    times = np.random.default_rng(0).integers(0, 4, len(y)) * (1 + (y == 1))
    calibrator = clone(method).set_params(inputs=inputs)
    repeated = clone(calibrator).fit(z.repeat(times, axis=0), y.repeat(times)).predict_proba(new)
    assert_allclose(calibrator.fit(z, y, times).predict_proba(new), repeated, atol=2e-5)
    assert not np.allclose(calibrator.fit(z, y).predict_proba(new), repeated, atol=1e-3)


@pytest.mark.parametrize("method", [ck.TemperatureScaling(), *PUBLISHED[3:5]], ids=repr)
def test_weights_hold_where_a_sample_starts_the_search(method):
    z, y = overconfident_binary(30_000)
    times = np.random.default_rng(0).integers(1, 3, len(y)) + (abs(z) > 2) * (y != (z > 0))
    repeated = clone(method).fit(z.repeat(times), y.repeat(times)).predict_proba(z)
    assert_allclose(clone(method).fit(z, y, times).predict_proba(z), repeated, atol=1e-5)


def test_the_scale_of_the_weights_means_nothing(calibrator, simulate):
    z, y = simulate(300)
    weights = np.random.default_rng(0).lognormal(size=300)
    expected = calibrator.fit(z, y, weights).predict_proba(z)
    for scale in (1e-200, 511, 1e200):
        assert_allclose(calibrator.fit(z, y, scale * weights).predict_proba(z), expected, atol=1e-5)
    equal = calibrator.fit(z, y, np.full(300, 511)).predict_proba(z)
    assert_array_equal(equal, calibrator.fit(z, y).predict_proba(z))


@quiet
@pytest.mark.parametrize("columns", ["logits", "probs"])
def test_two_columns_give_the_answer_of_class_1_alone(calibrator, columns):
    (z, y), (new, _) = overconfident(200, 2), overconfident(200, 2, seed=1)
    if columns == "logits":
        both, alone = (z, new), (z[:, 1] - z[:, 0], new[:, 1] - new[:, 0])
    else:
        both = probabilities(z).round(2), probabilities(new).round(2)
        alone = both[0][:, 1], both[1][:, 1]
    calibrator.set_params(inputs=columns)
    expected = calibrator.fit(alone[0], y).predict_proba(alone[1])
    assert_allclose(calibrator.fit(both[0], y).predict_proba(both[1]), expected, atol=1e-12)


def test_one_probability_stands_for_two_but_one_logit_does_not():
    z, y = overconfident(200, 2)
    p = probabilities(z)
    calibrator = ck.PlattScaling(inputs="probs").fit(p, y)
    assert_array_equal(calibrator.predict_proba(p[:, 1]), calibrator.predict_proba(p))
    with pytest.raises(ValueError, match=r"shape \(n, 2\)"):
        ck.PlattScaling().fit(z, y).predict_proba(z[:, 1])


def test_a_table_of_counts_does_not_pass_for_four_rows():
    table = [0.1, 0.1, 0.9, 0.9], [1, 0, 1, 0], [500, 1500, 1500, 500]
    with pytest.raises(ValueError, match="from_counts"):
        ck.IsotonicCalibration(inputs="probs").fit(*table)
    calibrator = ck.IsotonicCalibration(inputs="probs").fit(*ck.from_counts(*table))
    assert_allclose(calibrator.predict_proba([0.1, 0.9])[:, 1], [0.25, 0.75], atol=1e-3)


def test_votes_as_weighted_rows_give_the_true_temperature():
    z, _ = overconfident(500)
    rows, labels = z.repeat(4, axis=0), np.tile(np.arange(4), 500)
    shares = probabilities(z / 2).ravel()
    assert ck.TemperatureScaling().fit(rows, labels, shares).temperature_ == pytest.approx(2)
    assert_allclose(ck.VectorScaling(0).fit(rows, labels, shares).weights_, 0.5, atol=1e-4)


def test_a_row_of_weight_0_may_be_impossible():
    z, y = overconfident()
    z[0, y[0]] = -np.inf
    weighted = ck.TemperatureScaling().fit(z, y, np.arange(len(y)) > 0)
    assert weighted.temperature_ == pytest.approx(
        ck.TemperatureScaling().fit(z[1:], y[1:]).temperature_
    )


@pytest.mark.parametrize("weights", [[1, 2], -np.ones(600), np.zeros(600), np.full(600, np.nan)])
def test_bad_weights_are_named(weights):
    with pytest.raises(ValueError, match="sample_weight"):
        ck.IsotonicCalibration().fit(*overconfident(), sample_weight=weights)


@pytest.mark.parametrize("names", [["cat", "dog", "fox", "owl"], range(4)])
def test_a_tables_columns_must_keep_their_order(calibrator, names, tmp_path):
    z, y = overconfident(200)
    table = pd.DataFrame(z, columns=names)
    calibrator.fit(table, y).save(tmp_path / "c.json")
    for fitted in calibrator, ck.load_calibrator(tmp_path / "c.json"):
        assert_array_equal(fitted.predict(table), fitted.predict(z))
        with pytest.raises(ValueError, match="same columns in the same order"):
            fitted.predict(table.iloc[:, [1, 0, 2, 3]])
        assert_array_equal(fitted.predict(table.add_prefix("p_")), fitted.predict(z))
        with pytest.warns(ck.CalibrationWarning, match="new names"):
            fitted.predict_proba(table.set_axis(list("wxyz"), axis=1))


def test_what_was_read_from_a_file_guards_its_kind_and_its_two_columns(tmp_path):
    z, y = overconfident(200, 2)
    table = pd.DataFrame(probabilities(z), columns=["dog", "cat"])
    table["label"] = np.array(["dog", "cat"])[y]
    table.to_csv(tmp_path / "first.csv", index=False)
    table[["cat", "dog", "label"]].to_csv(tmp_path / "swapped.csv", index=False)
    scores, labels = ck.read_predictions(tmp_path / "first.csv")
    ck.PlattScaling(inputs="probs").fit(scores, labels).save(tmp_path / "c.json")
    served = ck.load_calibrator(tmp_path / "c.json")
    expected = ck.PlattScaling().fit(z, y).predict_proba(z)
    assert_allclose(served.predict_proba(probabilities(z)), expected, atol=1e-6)
    with pytest.raises(ValueError, match="same columns in the same order"):
        served.predict_proba(ck.read_predictions(tmp_path / "swapped.csv")[0])
    with pytest.raises(ValueError, match="read as probabilities"):
        ck.PlattScaling().fit(z, y).predict_proba(scores[:2])


def test_labels_are_matched_to_the_columns_by_name():
    z, y = overconfident(200, 3)
    table = pd.DataFrame(z, columns=["oak", "elm", "yew"])
    names = pd.Series(table.columns[y])
    expected = ck.TemperatureScaling().fit(z, y)
    for labels in names, pd.get_dummies(names):
        calibrator = ck.TemperatureScaling().fit(table, labels)
        assert calibrator.temperature_ == pytest.approx(expected.temperature_)
        assert calibrator.score(table, labels) == pytest.approx(expected.score(z, y))


@quiet
def test_one_hot_labels_let_scikit_learn_cross_validate_with_a_class_absent():
    z, y = overconfident(250, 100)
    assert len(set(y)) < 100
    one_hot, folds = np.eye(100)[y], KFold(3)
    found = cross_val_predict(ck.TemperatureScaling(), z, one_hot, cv=3, method="predict_proba")
    losses = []
    for train, test in folds.split(z):
        expected = ck.TemperatureScaling().fit(z[train], y[train]).predict_proba(z[test])
        assert_allclose(found[test], expected)
        penalised = ck.VectorScaling(10).fit(z[train], y[train])
        losses.append(ck.nll(penalised.predict_proba(z[test]), y[test]))
    for scoring in None, "neg_log_loss":
        search = GridSearchCV(ck.VectorScaling(), {"penalty": [0.001, 10]}, scoring=scoring, cv=3)
        assert search.fit(z, one_hot).best_params_ == {"penalty": 10}
        assert search.best_score_ == pytest.approx(-np.mean(losses))
