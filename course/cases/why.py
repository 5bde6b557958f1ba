"""Assignment 2: targets for a made-up example, three training runs, and a sweep."""

import numpy as np
from numpy.random import Generator
from scipy.special import log_softmax

import calibkit as ck
from course.cases.simulation import Array, Case, as_stored, faults_for
from course.variants import pick

RUNS = ("monday", "tuesday", "friday")
CAUSES = ("logits too large", "logits too small", "worse predictions")
SETTINGS = ("A", "B", "C", "D")
EFFECTS = ("up", "down", "unclear")
CHECKPOINTS, PICTURES, CLASSES, SEEDS = 6, 600, 4, 5


def add_targets(rng: Generator, case: Case) -> None:
    """The targets are read off an example, so that they can be met."""
    count = pick(rng, (5, 6, 7, 8))
    before = pick(rng, (3, 4))
    after = pick(rng, (1, 2))
    earlier = [0.4] * before + [round(rng.uniform(0.6, 0.9), 2)] * (count - before)
    blunder = float(f"{np.exp(-rng.uniform(1.1, 1.8) * count / after):.1e}")
    later = [blunder] * after + [0.99] * (count - after)
    case.given |= {"count": count, "wrong_earlier": before, "wrong_later": after}
    for name, probs in (("earlier", earlier), ("later", later)):
        case.given[f"nll_{name}"] = round(float(-np.mean(np.log(probs))), 2)


def rescaled_nll(logits: Array, labels: Array) -> float:
    return ck.nll(
        ck.TemperatureScaling(ceiling=False).fit(logits, labels).predict_proba(logits), labels
    )


def mistakes_part(checkpoints: Array, labels: Array) -> float:
    """The share of the rise since the best checkpoint that the last one's mistakes carry."""
    losses = -log_softmax(checkpoints, axis=2)[:, np.arange(len(labels)), labels]
    rise = losses[-1] - losses[losses.mean(axis=1).argmin()]
    return float(rise[checkpoints[-1].argmax(axis=1) != labels].sum() / rise.sum())


def training_run(rng: Generator, cause: str) -> tuple[Array, Array]:
    """Each class's feature stands `skill` above the noise, so `skill * feature` is honest."""
    while True:
        labels = rng.integers(CLASSES, size=PICTURES)
        noise = rng.normal(size=(PICTURES, CLASSES))
        turn, peak = pick(rng, (1, 2, 3)), rng.uniform(1.6, 2.1)
        last_skill, last_size = {
            "logits too large": (peak + 0.15, rng.uniform(2.6, 3.4)),
            "logits too small": (peak + 0.15, rng.uniform(0.22, 0.32)),
            "worse predictions": (peak - rng.uniform(0.5, 0.7), 1),
        }[cause]
        steps, knots = np.arange(CHECKPOINTS), [0, turn, CHECKPOINTS - 1]
        skill = np.interp(steps, knots, [peak - 0.6, peak, last_skill])[:, None, None]
        size = np.interp(steps, knots, [1, 1, last_size])[:, None, None]
        logits = as_stored(size * skill * (skill * np.eye(CLASSES)[labels] + noise))
        losses = [ck.nll(ck.softmax(one), labels) for one in logits]
        undone = (losses[-1] - rescaled_nll(logits[-1], labels)) / (losses[-1] - min(losses) + 1e-9)
        decisive = undone < 0.03 if cause == "worse predictions" else undone > 1
        if losses[-1] > min(losses) + 0.1 and decisive:
            return logits, labels


def excess_by_seed(rng: Generator, effect: str) -> Array:
    """Confidence minus accuracy in points, for a setting's low and high value, by seed."""
    while True:
        spread = rng.uniform(1.5, 3) if effect == "unclear" else rng.uniform(0.2, 0.6)
        shift = {"up": 1, "down": -1, "unclear": 0}[effect] * rng.uniform(1.5, 3)
        excess = rng.uniform(-6, 6) + rng.normal([[0.0], [shift]], spread, (2, SEEDS))
        difference = abs(excess[1].mean() - excess[0].mean())
        errors = difference / np.sqrt(excess.var(axis=1, ddof=1).sum() / SEEDS)
        if (errors < 0.9 and difference > 0.7) if effect == "unclear" else errors > 7:
            return excess


def make(rng: Generator) -> Case:
    case = Case()
    add_targets(rng, case)
    for name, cause in faults_for(rng, RUNS, CAUSES).items():
        logits, labels = training_run(rng, cause)
        case.data |= {f"{name}_logits": logits, f"{name}_labels": labels}
        case.record(name, rise_cause=cause, rescaled_nll=round(rescaled_nll(logits[-1], labels), 3))
        case.record(name, mistakes_part=round(mistakes_part(logits, labels), 3))
    for name, effect in faults_for(rng, SETTINGS, EFFECTS).items():
        accuracy = rng.uniform(65, 80) + rng.normal([[0.0], [rng.uniform(-5, 5)]], 0.5, (2, SEEDS))
        case.data[f"{name}_accuracy"] = as_stored(accuracy)
        case.data[f"{name}_confidence"] = as_stored(accuracy + excess_by_seed(rng, effect))
        case.record(name, setting_effect=effect)
    return case
