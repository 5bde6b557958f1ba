import hashlib

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import calibkit as ck
from calibkit.book import runs
from experiments import table_contest, table_files, tables


def made_up(rows=300):
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=rows)
    return rng.normal(size=(rows, 2)) + labels[:, None], labels


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    """One small ARFF file in the data folder, and two quick models."""
    monkeypatch.setenv("CALIBKIT_DATA", str(tmp_path / "data"))
    monkeypatch.setattr(runs, "DATA", tmp_path / "stored")
    x, labels = made_up()
    lines = [f"{a},{b},{'red' if b > 0 else 'blue'},{'abc'[y]}" for (a, b), y in zip(x, labels)]
    text = "\n".join(["% A comment", "@relation tiny", "@data", "?,1,red,a", *lines, "%"])
    path = tmp_path / "data/tables/tiny.arff"
    path.parent.mkdir(parents=True)
    path.write_text(text)
    monkeypatch.setitem(table_files.FILES, path.name, hashlib.sha256(text.encode()).hexdigest())
    monkeypatch.setattr(tables, "models", two_models)
    return path.name


def two_models(seed):
    return {"naive Bayes": GaussianNB(), "logistic": LogisticRegression()}


def test_a_table_is_read_with_its_categories_and_gaps(tiny):
    x, labels = table_files.read_table(tiny)
    np.testing.assert_array_equal(x[0], [np.nan, 1, 0, 1])
    assert labels[1:].tolist() == made_up()[1].tolist()


def test_a_table_from_r_is_read_without_its_row_names_and_with_its_class_by_name(tiny, tmp_path):
    text = "rownames,size,deny,single\n1,0.5,yes,no\n2,,no,yes\n"
    (tmp_path / "data/tables/HMDA.csv").write_text(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(table_files.FILES, "HMDA.csv", hashlib.sha256(text.encode()).hexdigest())
        x, labels = table_files.read_table("HMDA.csv")
    np.testing.assert_array_equal(x, [[0.5, 1, 0], [np.nan, 0, 1]])
    assert labels.tolist() == [1, 0]


def test_stored_examples_are_the_first_splits(tiny):
    tables.store_examples("example", tiny, ["logistic"], {})
    arrays, _ = ck.load_arrays("example")
    assert (len(arrays["val_labels"]), len(arrays["test_labels"])) == (70, 126)
    assert ck.error_rate(arrays["logistic_test_probs"], arrays["test_labels"]) < 0.45


def test_the_contest_scores_the_test_rows_and_counts_a_refusal_as_no_calibration(tiny):
    def refuse(case):
        raise ValueError

    contenders = {"guess": lambda case: lambda probs: np.full_like(probs, 1 / 3), "no": refuse}
    cases = list(tables.cases([tiny], seeds=(0,)))
    results = table_contest.contest(cases, contenders).set_index(["method", "model"])
    assert results.loc["guess", "brier"].tolist() == pytest.approx([2 / 3] * 2)
    assert results.loc["guess", "nll"].tolist() == pytest.approx([np.log(3)] * 2)
    assert results["refused"].tolist() == [False, True] * 2
    untouched = [ck.brier(case.test_probs, case.test_labels) for case in cases]
    assert results.loc["no", "brier"].tolist() == untouched


@pytest.mark.parametrize("name", ["naive Bayes", "logistic"])
@pytest.mark.parametrize("method", ["sigmoid", "isotonic", "temperature"])
def test_scikit_learn_does_in_the_contest_what_it_does_with_the_model_itself(name, method):
    x, y = made_up()
    model = two_models(0)[name].fit(x[:100], y[:100])
    val, test = model.predict_proba(x[100:200]), model.predict_proba(x[200:])
    case = tables.Case("tiny", True, name, 0, val, y[100:200], test, y[200:])
    real = CalibratedClassifierCV(FrozenEstimator(model), method=method).fit(x[100:200], y[100:200])
    ours = table_contest.CONTENDERS[f"scikit-learn {method}"](case)(test)
    np.testing.assert_allclose(ours, real.predict_proba(x[200:]), atol=1e-3)


def test_the_stored_contest_has_every_table_and_marks_those_that_were_set_aside():
    held_out = ck.load_table("tables-contest").groupby("table", sort=False)["held_out"].all()
    assert held_out.index.tolist() == [file.rpartition(".")[0] for file in table_files.FILES]
    assert held_out.tolist() == [file in table_files.HELD_OUT for file in table_files.FILES]
