"""The jobs behind chapters 4, 5 and 15, on a few random images."""

import json
from dataclasses import asdict, replace
from functools import partial

import numpy as np
import pytest
from sklearn.metrics import log_loss

import calibkit as ck
from experiments import contest, datasets, losses, overfitting, recipes, sweeps
from experiments.fitting import fit
from tests.experiments.tiny import IMAGES, LABELS

pytestmark = pytest.mark.filterwarnings("ignore::calibkit.CalibrationWarning")  # random images
BRIEF = replace(recipes.PLAIN, shape={"width": 8}, epochs=2, batch_size=8)


@pytest.fixture
def tiny(home, monkeypatch):
    splits = [(IMAGES[:, i : i + 16, :16], LABELS) for i in range(3)]
    dataset = datasets.Dataset(*splits, list("abcdefghij"))
    for name in (BRIEF.data, recipes.LARGER.data):
        monkeypatch.setitem(datasets.DATASETS, name, lambda: dataset)
    monkeypatch.setattr(sweeps, "LEDGER", home / "ledger.json")


@pytest.mark.parametrize("name", sweeps.TABLES)
def test_every_point_of_the_sweeps_trains_and_is_stored(name, tiny, monkeypatch):
    brief = {
        sweep: {value: replace(recipe, epochs=1) for value, recipe in points.items()}
        for sweep, points in sweeps.TABLES[name].items()
    }
    monkeypatch.setitem(sweeps.TABLES, name, brief)
    monkeypatch.setattr(sweeps, "SEEDS", (0,))
    sweeps.JOBS[name]()
    table = ck.load_table(name)
    assert list(zip(table.sweep, table.value)) == [(s, v) for s in brief for v in brief[s]]
    assert np.all(np.diff(table[table.sweep == "width"].parameters) > 0)


def test_a_network_too_narrow_for_channels_last_still_trains(tiny):
    narrow = replace(recipes.WIDE, shape={"depth": 8, "width": 4}, epochs=1)
    assert np.isfinite(fit(narrow).outputs()["test"][0]).all()


def test_a_point_in_the_ledger_is_not_trained_again_unless_its_recipe_changes(tiny, monkeypatch):
    trained = []
    monkeypatch.setattr(sweeps, "fit", lambda recipe: trained.append(recipe) or fit(recipe))
    other = replace(BRIEF, weight_decay=0.1)
    first, second, again = map(sweeps.measure_point, [BRIEF, other, BRIEF])
    assert trained == [BRIEF, other] and first == again != second


def test_the_long_run_stores_every_epoch_of_every_seed(tiny, monkeypatch):
    recipe = replace(recipes.LONG, epochs=3, cuts=(2,))
    monkeypatch.setattr(overfitting, "LONG", recipe)
    overfitting.make_overfitting()
    curves, bins = (ck.load_table(f"long-run-{name}") for name in ("curves", "bins"))
    assert curves.lr.tolist() == [0.1, 0.1, 0.01] * 3
    assert bins.groupby(["seed", "epoch"])["count"].sum().tolist() == [len(LABELS)] * 9
    logits, labels = fit(replace(recipe, seed=2)).outputs()["test"]
    assert curves.test_nll.iloc[-1] == pytest.approx(
        log_loss(labels, ck.softmax(logits), labels=range(10))
    )


def test_each_setting_of_a_loss_trains_a_network_of_its_own(tiny):
    plain, none, some = (
        fit(BRIEF, *loss).outputs()["test"][0]
        for loss in [[], *([partial(losses.label_smoothing, epsilon=e)] for e in (0.0, 0.5))]
    )
    assert np.allclose(none, plain, atol=1e-3) and not np.allclose(some, plain, atol=1e-2)


def test_the_contest_stores_each_setting_and_the_members(tiny, monkeypatch):
    monkeypatch.setattr(contest, "PLAIN", BRIEF)
    monkeypatch.setattr(contest, "SEEDS", (0,))
    monkeypatch.setattr(contest, "MEMBERS", 2)
    contest.make_contest()
    table, (members, _) = ck.load_table("cifar100-losses"), ck.load_arrays("cifar100-members")
    plain = table[table.method == "cross-entropy"]
    assert len(table) == 2 + 9 and table.nll.is_unique
    assert (plain.margin == 0).all() and (table.drop(plain.index).margin > 0).all()
    labels = members["test_labels"]
    expected = [log_loss(labels, ck.softmax(z), labels=range(10)) for z in members["test"]]
    assert plain.nll.tolist() == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("name", "recipe"), [("long-run-curves", recipes.LONG), ("cifar100-losses", recipes.PLAIN)]
)
def test_a_stored_study_still_matches_its_recipe(name, recipe):
    assert ck.load_table(name).attrs["recipe"] == json.loads(json.dumps(asdict(recipe)))


@pytest.mark.parametrize("name", sweeps.TABLES)
def test_a_stored_sweep_still_matches_its_recipes(name):
    planned = {sweep: list(map(asdict, at.values())) for sweep, at in sweeps.TABLES[name].items()}
    assert ck.load_table(name).attrs["recipes"] == json.loads(json.dumps(planned))


def test_the_ledger_holds_every_network_of_the_stored_sweeps(monkeypatch):
    monkeypatch.delattr(sweeps, "fit")
    for row in ck.load_table("cifar100-sweeps").itertuples():
        measured = sweeps.measure_point(
            replace(recipes.SWEEPS[row.sweep][row.value], seed=row.seed)
        )
        assert measured.items() <= row._asdict().items()
