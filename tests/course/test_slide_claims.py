"""What the decks and the teaching guide say of the measurements, and their sums by hand."""

import re
import shlex
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import binom
from sklearn.isotonic import isotonic_regression

import calibkit as ck
from booktools.notebooks import python_fences
from course import chapters, drawing, presenting
from course.__main__ import parser
from course.decks import fixing, seeing, why

GUIDE = (chapters.CHAPTERS / "teaching.md").read_text(encoding="utf-8")


def source(deck):
    return (presenting.DECKS / f"{deck}.md").read_text(encoding="utf-8")


def numbers_of(name):
    drawn = any(f"@draw {name}\n" in source(path.stem) for path in presenting.DECKS.glob("*.md"))
    return drawing.draw(name).numbers if drawn else drawing.measure(name)


# For a slide's function: what its slide, notes or alt text say about the numbers that it returns.
CLAIMS = {
    "seeing.confidences": lambda n: (
        n.ResNet_accuracy > n.LeNet_accuracy
        and n.ResNet_confidence - n.ResNet_accuracy > n.LeNet_confidence - n.LeNet_accuracy > 0
    ),
    "why.width": lambda n: (
        n.last_error < n.first_fitted_error
        and n.first_train_error > 5
        and 0 < n.last_ece - n.first_fitted_ece < (n.first_fitted_ece - n.first_ece) / 2
    ),
    "why.two_trainings": lambda n: (
        abs(n.long_error - n.brief_error) < 2 and n.long_doubt < n.brief_doubt - 5
    ),
    "why.depth": lambda n: n.deep_100 > n.shallow_100 and n.deep_10 < n.shallow_10,
    "why.weight_decay": lambda n: (
        n.first_ece > n.last_fitted_ece > n.last_ece
        and n.last_error > n.first_error >= n.last_fitted_error
        and n.last_excess < 0
    ),
    "why.batch_norm": lambda n: n.train_error < 5 and n.excess > 0,
    "why.generalisation_gap": lambda n: (
        n.correlation > 0.5 and n.least > 0 and not n.above_the_line
    ),
    "why.overfitting": lambda n: (
        n.last_test_nll > 1.1 * n.best_test_nll
        and abs(n.last_test_error - n.best_test_error) < 0.01
    ),
    "why.drifting_apart": lambda n: n.last_test_logit_spread > n.best_test_logit_spread,
    "why.scaled_nll": lambda n: abs(n.last_test_scaled_nll - n.best_test_scaled_nll) < 0.005,
    "fixing.bbq_weights": lambda n: n.weight > 0.5 and n.favourite <= 10,
    "fixing.few_labels": lambda n: n.Platt_100 < n.untouched < n.isotonic_100,
    "fixing.more_parameters": lambda n: (
        n.matrix_val_nll < n.vector_val_nll < n.temperature_val_nll
        and n.temperature_nll < n.vector_nll < n.matrix_nll / 2
    ),
    "fixing.head_to_head": lambda n: (
        n.uncalibrated_error == n.temperature_error < n.BBQ_error
        and n.temperature_nll < n.vector_nll < n.uncalibrated_nll < n.BBQ_nll
        and n.histogram_nll == n.isotonic_nll == np.inf
        and n.uncalibrated_ece > max(n.histogram_ece, n.isotonic_ece, n.BBQ_ece, n.vector_ece)
        and abs(n.BBQ_ece - n.temperature_ece) < 0.005
    ),
    "fixing.safe_defaults": lambda n: (
        n.isotonic_default < n.isotonic_published == np.inf
        and n.matrix_default < n.untouched < n.matrix_published
    ),
    "fixing.price_in_pictures": lambda n: (
        n.temperature_few < n.default_few < n.untouched < n.vector_1000
    ),
    "beyond.noise_floor": lambda n: round(n.floor) == 3,
    "beyond.by_chance": lambda n: n.as_bad == 0,
    "beyond.two_cameras": lambda n: min(n.clean, n.noisy) > 3 * n.both,
    "beyond.training_losses": lambda n: (
        n.cross_nll_before > max(n.label_nll_before, n.mixup_nll_before, n.focal_nll_before)
        and n.mixup_nll_after < n.cross_nll_after < min(n.label_nll_after, n.focal_nll_after + 0.01)
    ),
    "beyond.dirty_lens": lambda n: n.right < 20 and n.sure > 60,
    "decisions.at_one_percent": lambda n: (
        n.uncalibrated_mean > 2 * n.died
        and n.Platt_benefit > n.uncalibrated_benefit
        and n.uncalibrated_alarms - n.Platt_alarms
        > 200 * (n.uncalibrated_caught - n.Platt_caught)
        > 0
    ),
    "decisions.decision_curve": lambda n: (
        n.uncalibrated_10 < 0 <= n.Platt_10 and abs(n.uncalibrated_2 - n.Platt_2) < 0.3
    ),
    "decisions.with_a_sensor": lambda n: n.scaled < n.uncalibrated,
    "language.base_and_chat": lambda n: abs(n.base) < 3 < n.chat and n.off > 0.2 * n.subjects,
    "guarantees.handing_over": lambda n: n.delivered > 0.05 and n.safe_answers < n.promise_answers,
    "language.hard_and_easy": lambda n: n.failed > n.models / 2 and n.least_claim > 50,
    "language.knowing_when_wrong": lambda n: n.token < n.error / 2 and n.stated > 0.9 * n.error,
    "own.small_risks": lambda n: n.found > 10 * n.promised and n.slope < 1 and n.intercept > 0,
    "own.class_weights": lambda n: (
        min(n.trained, n.scaled) > 3 * n.died and abs(n.mended - n.died) < 0.005
    ),
    "own.report": lambda n: n.fails and not n.auto_fails,
    "seeing.promise": lambda n: n.delivered_99 > 0.01,
    "guarantees.misses": lambda n: (
        n.wrong < 0.02 and n.missed > n.deer / 2 and n.recall > 0.9 and n.rank < n.events / 10
    ),
    "guarantees.coverage_by_species": lambda n: (
        round(n.one_all, 2) == 0.9 and n.one_deer < 0.1 and n.each_deer > 0.85
    ),
    "tables.deleted_mail": lambda n: (
        n.forest_real / n.forest
        <= 0.01
        < min(n.bayes_real / n.bayes, n.boosting_real / n.boosting, n.logistic_real / n.logistic)
    ),
    "tables.repairs": lambda n: (
        n.logistic_auto < n.logistic_temperature < n.logistic
        and n.bayes_auto < n.bayes_temperature
        and abs(n.forest_auto - n.forest_temperature) < 0.001
        and abs(n.boosting_auto - n.boosting_temperature) < 0.001
    ),
    "tables.contest": lambda n: (
        max(n.Dirichlet_least, n.probmetrics_least) < 0 < n.temperature_least
        and 0 < n.Dirichlet < n.probmetrics
    ),
    "today.fourteen_networks": lambda n: (
        (n.networks, n.modest) == (14, 11) and n.smoothed < 0 < n.plain
    ),
    "today.doses": lambda n: n.usual == 0.1 and n.none_excess > n.usual_excess > 0 > n.high_excess,
    "today.borrowed_temperature": lambda n: (
        n.borrowed_ece > n.raw_ece > n.auto_ece > n.fitted_ece and n.auto_brier < n.fitted_brier
    ),
}


@pytest.mark.parametrize("name", CLAIMS)
def test_a_slides_reading_of_its_figure_holds(name):
    numbers = numbers_of(name)
    assert CLAIMS[name](SimpleNamespace(**numbers)), numbers


def test_batch_normalisation_lowers_the_error_and_every_seeds_ece():
    norm = why.sweeps().query("sweep.str.startswith('batch norm')")
    assert (norm.pivot_table("error", "value", "sweep").diff().iloc[-1] < 0).all()
    assert norm.query("value == 1").ece.max() < norm.query("value == 0").ece.min()


def test_every_deck_gives_one_interval_for_the_scaled_ece():
    table, chance = numbers_of("fixing.head_to_head"), numbers_of("beyond.by_chance")
    assert f"{table['temperature_ece_low']:.1%}" == f"{chance['low']:.1%}"
    tops = table["temperature_ece_high"], chance["high"], numbers_of("own.report")["high"]
    assert len({f"{top:.1%}" for top in tops}) == 1


def test_the_lecture_defines_a_bins_accuracy_before_it_uses_it():
    faces = [slide.face for slide in presenting.slides_of(presenting.LECTURE)]
    first = next(face for face in faces if r"\operatorname{acc}" in face)
    assert r"\operatorname{acc}(B_m) =" in first


@pytest.mark.parametrize(
    ("name", "chapter", "sentence"),
    [
        ("fixing.before_and_after", 12, "ECE falls from {before:.1%} to {after:.1%}"),
        ("beyond.two_cameras", 14, "both: ECE {both:.1%}"),
        ("why.width", 4, "ECE goes from {first_fitted_ece:.1f}% to {last_ece:.1f}%"),
        ("decisions.at_one_percent", 17, "from {uncalibrated_benefit:.1f} to {Platt_benefit:.1f}"),
        ("decisions.fresh_splits", 17, "mean gain {gain:.1f} per 1,000, above 0 in {wins} splits"),
        ("decisions.with_a_sensor", 17, "from {uncalibrated:.1%} to {scaled:.1%}"),
        ("language.base_and_chat", 18, "excludes 0 in {off} of {subjects} subjects"),
        ("own.small_risks", 20, "{promised:.2f} promised, {found} found"),
        ("tables.contest", 21, "The temperature is {temperature:.0f}% behind"),
        ("guarantees.misses", 22, "{flagged:.0%} of all animals are flagged, and {recall:.0%}"),
        ("guarantees.coverage_by_species", 22, "{each_all:.0%}, of deer mice {each_deer:.0%}"),
        ("today.fourteen_networks", 23, "is so by {most_modest:.1f}"),
    ],
)
def test_a_slide_measures_what_its_chapter_does(name, chapter, sentence):
    assert sentence.format(**numbers_of(name)) in str(chapters.cells(chapter))


def listed(values, form, between=" | "):
    return between.join(format(value, form) for value in values)


def seeing_sums():
    percent, right = seeing.TEN
    table = ck.reliability(percent / 100, right, bins=4).dropna()
    gaps, q = 100 * (table.confidence - table.accuracy), np.array([0.5, 0.7, 0.99])
    yield from (listed(softmax([3, 1, 0]), ".2f"), listed(percent, "d"), listed(right, "d"))
    for count, sure, accuracy in table[["count", "confidence", "accuracy"]].to_numpy():
        yield f"| {count:.0f} | {sure:.0%} | {accuracy:.0%} |"
    yield f"= {100 * ck.ece(percent / 100, right, 4):.0f}\\%"
    yield f"An answer of {gaps.abs().mean():.1f} has"
    yield f"one of {np.average(gaps, weights=table['count']):.0f} has"
    scans = np.repeat([0.99, 0.9], [9800, 200]), np.repeat([1, 0, 1, 0], [9702, 98, 100, 100])
    yield f"ECE is {ck.ece(*scans):.1%}, and MCE is {ck.mce(*scans):.0%}"
    yield listed(-np.log([0.99, 0.9, 0.5, 0.1, 0.001]), ".2f")
    yield f"About {np.log(0.001) / np.log(0.9):.0f}."
    for loss in (lambda p: -np.log(p), lambda p: (1 - p) ** 2, lambda p: 1 - p):
        yield listed(0.7 * loss(q) + 0.3 * loss(1 - q), ".2f", ", ")


def why_sums():
    early, late = np.array([[0.8, 0.8, 0.7, 0.4, 0.3], [0.99, 0.99, 0.99, 0.6, 0.01]])
    yield from (listed(early, "g"), listed(late, "g"))
    yield from (f"{p:g} costs {-np.log(p):.2f}" for p in [*early, *late])
    yield f"from {np.mean(early < 0.5):.0%} to {np.mean(late < 0.5):.0%}"
    yield f"from {-np.log(early).mean():.2f} to {-np.log(late).mean():.2f}"
    yield f"carries {np.log(late[-1]) / np.log(late).sum():.0%}"
    margins = np.array([2, 4, 8])
    yield "{:.0%} | {:.0%} | {:.2%}".format(*1 / (1 + np.exp(-margins)))
    yield "{:.2f} | {:.2f} | {:.4f}".format(*np.logaddexp(0, -margins))
    yield listed(np.logaddexp(0, margins), ".1f")


def fixing_sums():
    percent, labels = fixing.TEN
    yield from (listed(percent, "d"), listed(labels, "d"), listed(labels, "d", ", "))
    yield f"so {labels[percent > 67].mean():.0%}"
    yield f"of {percent[percent > 67].mean():.0f}%"
    assert np.allclose(3 * isotonic_regression(labels), np.repeat([0, 1, 2, 3], [1, 3, 3, 3]))
    yield "0, then ⅓ for three sentences, ⅔ for three, and 1 for three"
    yield "{:.2f} | **{:.2f}**".format(*np.array([0.4, 0.5]) / 0.9)
    yield f"\\approx {ck.TemperatureScaling().fit([[4, 0]] * 4, [0, 0, 0, 1]).temperature_:.1f}$"


def beyond_sums():
    yield listed(binom.pmf(range(6, 11), 10, 0.8), ".0%")
    yield f"missing {binom.cdf(5, 10, 0.8):.0%}"
    yield f"their mean, {np.mean([0.95] * 8 + [0.05] * 2):.0%}"
    odds = 0.8 / 0.2 * (0.1 / 0.9)
    yield f"\\approx {100 * odds / (1 + odds):.0f}\\%"
    risk, died = np.array([[1, 2, 4, 7, 8, 25, 30, 40, 60, 90], [0, 0, 0, 1, 0, 0, 0, 1, 0, 1]])
    yield from (listed(risk, "d"), listed(died, "d"))
    yield f"= {np.mean((risk > 20) * np.where(died, 1, -20 / 80)):g}$"


def own_sums():
    told, ill = np.repeat([0.001, 0.05], [9000, 1000]), np.repeat([1, 0, 1, 0], [45, 8955, 14, 986])
    yield f"Exactly {round(ck.ece(told, ill), 10):g}."
    yield f"promised {told.sum():.0f} and got {ill.sum()}"


@pytest.mark.parametrize(
    ("deck", "sums"),
    [
        ("1-seeing", seeing_sums),
        ("2-why", why_sums),
        ("3-fixing", fixing_sums),
        ("4-beyond", beyond_sums),
        ("5-own", own_sums),
    ],
)
def test_the_sums_by_hand_are_right_and_the_guide_has_the_decks_plan(deck, sums):
    assert [words for words in sums() if words not in source(deck)] == []
    plan = re.search(r"Plan, in minutes: (.*?)\.", source(deck))[1]
    assert f"| `{deck}.html` | {plan} |" in GUIDE
    assert sum(map(int, re.findall(r"\d+", plan))) == 90


def test_the_code_on_the_slides_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = ck.load_run("sst5-lstm")
    (code,) = python_fences("".join(source(path.stem) for path in presenting.DECKS.glob("*.md")))
    exec(code, dict(vars(run)))
    assert ck.load_calibrator("calibrator.json").temperature_ > 1


def test_the_guides_commands_are_the_programs_and_need_no_make():
    commands = re.findall(r"^python -m course (.*)", GUIDE, re.M)
    assert len({parser().parse_args(shlex.split(words)).action for words in commands}) == 5
    assert not re.search(r"^make |`make", GUIDE, re.M)
