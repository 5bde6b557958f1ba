"""What users stored keeps working. Each fixture was written once, by the calibkit in its name.

v1 is the first release, and v1-second-release the second, which has the same format version.
v2 is release 0.2, and v3 is 0.3. Never remake them.
"""

import json
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import calibkit as ck
from calibkit.calibrators.migration import VERSION
from tests.simulated import overconfident, probabilities

# scikit-learn warns whenever its own version is not the one that made a pickle.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")

FIXTURES = Path(__file__).parent / "fixtures"
FIRST_METHODS = [
    *("histogram", "isotonic", "BBQ", "Platt", "beta"),
    *("temperature", "vector", "matrix", "Dirichlet"),
]


class CalibratorsOnly(pickle.Unpickler):
    """The first fixture also holds results, errors and functions, which no promise covers."""

    def find_class(self, module, name):
        promised = name in {method.__name__ for method in ck.METHODS.values()}
        if promised or name == "WithTemperature" or not module.startswith("calibkit"):
            return super().find_class(module, name)
        return Skipped


class Skipped:
    def __init__(self, *arguments):
        pass


def unpickled(name):
    with (FIXTURES / "pickles" / f"{name}.pickle").open("rb") as file:
        return CalibratorsOnly(file).load()


def saved_files(release):
    """The text of each saved file, some scores, and what it predicted for them."""
    folder = FIXTURES / "calibrators"
    if release == "v1":
        expected = json.loads((folder / "predictions.json").read_text())
        return [
            ((folder / f"v1-{name.lower()}.json").read_text(), expected["logits"], expected[name])
            for name in FIRST_METHODS
        ]
    cases = map(json.loads, (folder / f"{release}.jsonl").read_text().splitlines())
    return [(json.dumps(case["file"]), case["scores"], case["predicted"]) for case in cases]


@pytest.mark.parametrize("release", ["v1", "v1-second-release", "v2", "v3"])
def test_saved_calibrators_predict_as_they_did(release, tmp_path):
    path, methods = tmp_path / "c.json", set()
    for text, scores, expected in saved_files(release):
        for version in text, re.sub(r"(?<=\d)\.0\b", "", text):  # jq writes 2.0 as 2
            path.write_text(version)
            calibrator = ck.load_calibrator(path)
            assert_allclose(calibrator.predict_proba(scores), expected, atol=1e-12)
        methods.add(type(calibrator))
    assert methods >= {ck.METHODS[name] for name in FIRST_METHODS}


@pytest.mark.filterwarnings("ignore::calibkit.CalibrationWarning")
@pytest.mark.parametrize("release", ["v1", "v1-second-release", "v2", "v3"])
def test_pickled_calibrators_predict_as_they_did_and_can_be_stored_and_refitted(release, tmp_path):
    cases, (z, y) = unpickled(release)["calibrators"], overconfident(100)
    assert {type(case[0]) for case in cases} >= {ck.METHODS[name] for name in FIRST_METHODS}
    for calibrator, scores, expected in cases:
        calibrator.save(tmp_path / "c.json")
        again = ck.load_calibrator(tmp_path / "c.json"), pickle.loads(pickle.dumps(calibrator))
        for same in calibrator, *again:
            assert_allclose(same.predict_proba(scores), expected, atol=1e-12)
        new = z if calibrator.inputs == "logits" else probabilities(z)
        afresh = clone(calibrator).fit(new, y).predict_proba(new)
        assert_array_equal(calibrator.fit(new, y).predict_proba(new), afresh)


def test_todays_format_has_a_fixture_for_every_method():
    files = [json.loads(text) for text, _, _ in saved_files(f"v{VERSION}")]
    found = {(file["version"], file["method"]) for file in files}
    assert found == {(VERSION, method.__name__) for method in ck.METHODS.values()}


def test_a_calibrator_from_version_1_is_the_published_form_that_it_was():
    published = {"smoothing": 0, "smooth_targets": False, "penalty": 0, "spread": 10}
    published["ceiling"] = False
    for calibrator in unpickled("v1-second-release")["unfitted"]:
        arguments = calibrator.get_params()
        assert arguments == type(calibrator)().get_params() | {
            name: value for name, value in published.items() if name in arguments
        }


def test_a_sigmoid_from_version_1_puts_nothing_above_a_stated_100_percent():
    for calibrator, expected in unpickled("v1-second-release")["stated"]:
        assert_allclose(calibrator.predict_proba([0.7, 0.8, 0.9, 1]), expected, atol=1e-12)
        assert np.diff(calibrator.predict_proba([0.9, 0.99, 0.999, 1])[:, 1]).min() >= 0


def test_a_calibrator_from_version_1_still_knows_its_columns():
    calibrator, scores, _ = unpickled("v1-second-release")["calibrators"][-1]
    with pytest.raises(ValueError, match="same columns"):
        calibrator.predict(pd.DataFrame(scores, columns=["oak", "elm", "yew"]))


def test_a_pickle_from_a_later_release_asks_for_an_upgrade(monkeypatch):
    with monkeypatch.context() as later:
        later.setattr("calibkit.calibrators.migration.VERSION", VERSION + 1)
        stored = pickle.dumps(ck.TemperatureScaling())
    with pytest.raises(ValueError, match="newer calibkit"):
        pickle.loads(stored)


def test_a_pickled_model_keeps_its_temperature():
    torch = pytest.importorskip("torch")
    assert unpickled("v1-torch")(torch.tensor([[4.0, 1.0]])).tolist() == [[2.0, 0.5]]
