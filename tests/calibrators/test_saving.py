"""Saving and loading. Files of earlier releases are in tests/test_released.py."""

import errno
import json
import os
import pickle
import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError

import calibkit as ck
from calibkit.calibrators.saved_file import checksum
from tests.simulated import overconfident, overconfident_binary, probabilities

pytestmark = pytest.mark.filterwarnings("error")

Z, Y = overconfident()


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "t.json"
    ck.TemperatureScaling().fit(Z, Y).save(path)
    return path


def rewrite(path, **changes):
    """Change a file as another calibkit would have written it, checksum included."""
    content = json.loads(path.read_text()) | changes
    del content["sha256"]
    path.write_text(json.dumps(content | {"sha256": checksum(content)}))


@pytest.mark.parametrize("inputs", ["logits", "probs"])
@pytest.mark.parametrize("simulate", [overconfident, overconfident_binary])
@pytest.mark.parametrize("name", ck.METHODS)
def test_a_loaded_calibrator_predicts_exactly_as_before(tmp_path, name, simulate, inputs):
    z, y = simulate()
    scores = (z if inputs == "logits" else probabilities(z)).astype(np.float32)
    before = ck.METHODS[name](inputs=inputs).fit(scores, y)
    before.save(str(tmp_path / "c.json"))
    after = ck.load_calibrator(tmp_path / "c.json")
    assert type(after) is type(before) and after.get_params() == before.get_params()
    for rows in (scores, scores[:1]):
        assert_array_equal(after.predict_proba(rows), before.predict_proba(rows))


def test_arguments_from_numpy_are_saved(tmp_path):
    ck.HistogramBinning(np.int64(7), "quantile").fit(Z, Y).save(tmp_path / "h.json")
    loaded = ck.load_calibrator(tmp_path / "h.json")
    assert (loaded.bins, loaded.strategy) == (7, "quantile")


def test_reformatting_a_file_does_no_harm(saved):
    before = ck.load_calibrator(saved).temperature_
    text = json.dumps(json.loads(saved.read_text()), indent=2, sort_keys=True)
    saved.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert ck.load_calibrator(saved).temperature_ == before


def test_a_file_cut_short_anywhere_is_called_damaged(saved):
    whole = saved.read_bytes().rstrip()
    for length in range(len(whole)):
        saved.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="damaged"):
            ck.load_calibrator(saved)


@pytest.mark.parametrize(
    ("old", "new"),
    [('"temperature_": ', '"temperature_": 1'), ("logits", "probs"), ("sha256", "sha")],
)
def test_a_changed_file_is_called_damaged(saved, old, new):
    saved.write_text(saved.read_text().replace(old, new))
    with pytest.raises(ValueError, match="damaged"):
        ck.load_calibrator(saved)


@pytest.mark.parametrize(
    "content",
    [b'{"temperature": 2}', b"[1, 2]", b"2.0", b"a,b\n1,2\n", pickle.dumps({}), b"[" * 10**5],
    ids=["other JSON", "a list", "a number", "CSV", "a pickle", "deep nesting"],
)
def test_a_foreign_file_is_called_foreign(saved, content):
    saved.write_bytes(content)
    with pytest.raises(ValueError, match="not a calibkit calibrator"):
        ck.load_calibrator(saved)


@pytest.mark.parametrize(
    "change", [{"version": 1000}, {"method": "SplineCalibration"}, {"arguments": {"knots": 5}}]
)
def test_a_newer_file_asks_for_an_upgrade(saved, change):
    rewrite(saved, **change)
    with pytest.raises(ValueError, match="newer calibkit"):
        ck.load_calibrator(saved)


def test_a_failed_save_leaves_the_old_file_and_nothing_else(saved, monkeypatch):
    def disk_full(_):
        raise OSError("No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        ck.PlattScaling().fit(Z, Y).save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_what_cannot_be_saved_says_why(tmp_path):
    class Mine(ck.TemperatureScaling):
        pass

    with pytest.raises(NotFittedError):
        ck.TemperatureScaling().save(tmp_path / "t.json")
    with pytest.raises(TypeError, match="Pickle your Mine"):
        Mine().fit(Z, Y).save(tmp_path / "t.json")
    with pytest.raises(FileNotFoundError, match="create the folder"):
        ck.TemperatureScaling().fit(Z, Y).save(tmp_path / "new" / "t.json")
    assert not list(tmp_path.iterdir())


def as_jq_writes(path):
    """jq and JavaScript have one kind of number, and write 2.0 as 2."""
    return re.sub(r"(?<=\d)\.0\b", "", path.read_text())


@pytest.mark.parametrize(
    "calibrator",
    [method() for method in ck.METHODS.values()]
    + [ck.BBQ(3, 4.0), ck.HistogramBinning([0, 0.5, 1.0])],
    ids=repr,
)
def test_a_file_survives_a_tool_that_writes_whole_floats_as_integers(calibrator, tmp_path):
    z, path = Z.round(), tmp_path / "c.json"
    calibrator.fit(z, Y).save(path)
    path.write_text(as_jq_writes(path))
    assert_array_equal(ck.load_calibrator(path).predict_proba(z), calibrator.predict_proba(z))


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    ck.TemperatureScaling().fit(Z, Y).save("~/t.json")
    assert (tmp_path / "t.json").exists() and ck.load_calibrator("~/t.json").temperature_ > 1


def test_saving_over_a_private_file_keeps_it_private(saved):
    saved.chmod(0o600)
    ck.PlattScaling().fit(Z, Y).save(saved)
    assert saved.stat().st_mode & 0o777 == 0o600


def test_a_failed_save_names_the_file_and_not_its_scratch_copy(saved, monkeypatch):
    def disk_full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    calibrator = ck.load_calibrator(saved)
    folder, too_long = saved.with_name("folder"), saved.with_name("x" * 300)
    folder.mkdir()
    for path in folder, too_long, saved:
        if path == saved:
            monkeypatch.setattr(os, "fsync", disk_full)
        with pytest.raises(OSError, match=path.name) as caught:
            calibrator.save(path)
        assert ".tmp" not in str(caught.value)
    assert set(saved.parent.iterdir()) == {saved, folder}


def test_a_name_as_long_as_the_disk_allows_can_be_saved(saved):
    path = saved.with_name("x" * 250 + ".json")
    ck.load_calibrator(saved).save(path)
    assert path.read_bytes() == saved.read_bytes()
