"""Signs that a fit should not be trusted. They give warnings, and change no result."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import logit
from scipy.stats import rankdata

from calibkit.basics.arrays import Floats, Ints, Weights, row_blocks
from calibkit.basics.logistic import Fit
from calibkit.basics.warnings import warn
from calibkit.calibrators.wild import brier_by_row, mean_and_noise, shares, some

Convert = Callable[[Floats], Floats]  # from some rows of scores to their logits or probabilities


def sample(scores: Floats, labels: Ints, weights: Weights) -> tuple[Floats, Ints, Weights]:
    """Enough rows to show a gross fault, at a small part of the cost of a fit."""
    size = int(np.clip(10_000 // scores[0].size, 64, 2000))
    if len(labels) <= size:
        return scores, labels, weights
    rows = np.random.default_rng(0).choice(len(labels), size, replace=False)
    return scores[rows], labels[rows], some(weights, rows)


def beats_chance(standard_errors: float, rows: float) -> bool:
    """The usual bar is three standard errors. It is lower for a few rows, which cannot reach it."""
    return bool(standard_errors >= min(3, 0.2 * np.sqrt(rows)))


def warn_separable() -> None:
    warn(
        "The map separates the validation rows perfectly",
        "NLL has no finite minimum, and the result is overconfident. Use more rows, or the "
        "method's default arguments.",
    )


def warn_no_signal(advice: str = "") -> None:
    warn(
        "The scores look unrelated or opposed to the labels",
        "check that rows and labels are in the same order, and that column k of the scores is "
        f"class k.{advice}",
    )


def warn_no_errors(consequence: str) -> None:
    warn(
        "The validation set has no errors", f"{consequence}. Use more, or harder, validation rows."
    )


def check_classes(absent: Ints, classes: int, published: bool) -> None:
    """For methods that learn something for each class: has each a validation row?"""
    if len(absent) == 0:
        return
    if published:
        fate = "They will get almost no probability, which the default arguments prevent."
    else:
        fate = "They have no map of their own, and keep about the share that the model gives them."
    warn(
        "Some classes are missing from the validation set",
        f"{len(absent)} of {classes}, such as class {absent[0]}. {fate}",
    )


def follows_labels(
    features: Floats, labels: Ints, weights: Weights = None, change: Convert = np.asarray
) -> bool:
    """Is the true class's score above its column's mean, by more than shuffled labels give?"""
    columns = np.array([-features, features]) if features.ndim == 1 else features.T
    classes, w = len(columns), shares(labels, weights)
    share = np.bincount(labels, w, classes)
    excess = variance = 0.0
    for part in row_blocks(columns):
        x = change(columns[part]).astype(np.float64)
        x -= x[:, :1].copy()  # so that a constant column is exactly 0
        x -= (x @ w)[:, None]
        is_true = labels == np.arange(classes)[part, None]
        excess += np.sum((x * is_true) @ w)
        variance += float((share * (1 - share))[part] @ (x**2 @ w))
    variance *= classes / (classes - 1) / len(labels)
    return bool(variance > 0) and beats_chance(excess / np.sqrt(variance), len(labels))


def bends(scores: Floats, labels: Ints, weights: Weights) -> bool:
    """Whether a binary outcome follows a U or a hump in the scores, and is not just opposed."""
    ranks = rankdata(scores)
    outwards = np.abs(ranks - ranks.mean())
    curved = follows_labels(outwards, labels, weights) or follows_labels(-outwards, labels, weights)
    return curved and not follows_labels(-ranks, labels, weights)


def check_signal(
    features: Floats, labels: Ints, weights: Weights, centred: bool = False, any_shape: bool = False
) -> None:
    """Warn if the scores say nothing about the labels. A map of `any_shape` can follow a bend."""
    if labels.min() == labels.max():
        return
    # A sample usually settles it. One huge or infinite score swamps a mean, so ranks get a chance.
    for x, y, w in sample(features, labels, weights), (features, labels, weights):
        with np.errstate(invalid="ignore", over="ignore"):
            if centred:
                x = x - x.mean(axis=1, keepdims=True)
            if follows_labels(x, y, w) or follows_labels(x, y, w, partial(rankdata, axis=1)):
                return
    if not (any_shape and features.ndim == 1 and bends(features, labels, weights)):
        warn_no_signal()


def check_for_errors(to_logits: Convert, scores: Floats, labels: Ints) -> None:
    for rows in row_blocks(scores):
        if np.any(to_logits(scores[rows]).argmax(axis=1) != labels[rows]):
            return
    warn_no_errors(
        "it cannot show how often the model is wrong, so the result may be overconfident"
    )


def check_parameters(parameters: int, rows: float) -> None:
    """For a fit without a penalty."""
    if parameters > rows:
        warn(
            "More parameters than rows",
            f"{parameters:,} against {rows:,.0f}, so the fit will overfit. Use the default "
            "penalty, or VectorScaling or TemperatureScaling.",
        )


def separated(z: Floats, targets: Floats) -> bool:
    """Whether no negative has a higher score than a positive. A tie is no bar."""
    return bool(z[targets < 1].max(initial=-np.inf) <= z[targets > 0].min(initial=np.inf))


def check_sigmoid(fit: Fit, z: Floats, targets: Floats) -> None:
    """Warn if a logistic regression has no minimum, or did not reach it."""
    direction = np.sign(fit.coefficients[:-1].sum())
    # The first rows nearly always settle it, at no cost.
    apart = all(separated(direction * z[:n], targets[:n]) for n in (1000, len(z)))
    if apart and direction != 0 and np.ptp(targets) > 0 and np.ptp(z) > 0:
        warn_separable()
    elif not fit.converged:
        warn("The fit did not converge", "raise max_iter.")


def check_brier(
    before: Convert, after: Convert, scores: Floats, labels: Ints, weights: Weights
) -> None:
    """Warn if the least NLL came with a far worse Brier score."""
    z, y, w = sample(scores, labels, weights)
    old, new = brier_by_row(before(z), y), brier_by_row(after(z), y)
    harm, noise = mean_and_noise(new - old, w)
    if harm <= max(0.1 * float(np.average(old, weights=w)), 3 * noise, 0.001):
        return
    warn(
        "The fit made the validation Brier score worse",
        "NLL has no upper limit, so huge logits on wrong rows can decide it. Look at those rows "
        "and their labels, or use AutoCalibration, which limits what one row can cost.",
    )


def check_temperature(
    predict: Convert, scores: Floats, labels: Ints, weights: Weights, sharpness: float
) -> None:
    """Warn if no temperature can help. `sharpness` is the curvature of NLL in log T."""
    if not beats_guessing(predict, scores, labels, weights, sharpness):
        warn_no_signal(" Or they may need a shift: try AutoCalibration.")
        return
    z, y, w = sample(scores, labels, weights)
    probs = predict(z)
    probs[:, np.bincount(labels, minlength=probs.shape[1]) == 0] = 0  # no shift mends an absence
    probs /= probs.sum(axis=1, keepdims=True).clip(1e-300)
    if needs_shift(probs, y, w):
        warn(
            "The scores need a shift, which no temperature can give",
            "some classes are still promised far more often than they come, as happens after "
            "class weights or resampling. Use AutoCalibration.",
        )


def beats_guessing(
    predict: Convert, scores: Floats, labels: Ints, weights: Weights, sharpness: float
) -> bool:
    """Whether 1 / T is clearly above 0, where every class gets the same probability."""
    n = len(labels)
    if beats_chance(np.sqrt(sharpness * n), n):
        return True
    # That costs nothing, but fails when errors are very rare. The gain in NLL does not.
    probs = predict(scores)
    unmasked = np.isfinite(scores).sum(axis=1) if scores.ndim == 2 else 1 + np.isfinite(scores)
    with np.errstate(divide="ignore"):
        gains = np.log(unmasked * probs[np.arange(n), labels])
    return beats_chance(np.sqrt(2 * n * max(0, np.average(gains, weights=weights))), n)


def needs_shift(probs: Floats, labels: Ints, weights: Weights) -> bool:
    """Whether the classes are promised far from as often as they come, beyond what chance does."""
    w = shares(labels, weights)
    one_row = w @ w  # as a share of the effective number of rows
    promised = (w @ probs).clip(max=1)
    share = np.bincount(labels, w, probs.shape[1])
    gap = abs(promised - share)
    noise = np.sqrt(promised * (1 - promised) * one_row)
    misplaced = np.maximum(gap - 3 * noise, 0).sum() / 2
    if misplaced > max(0.1 * (1 - share.max()), 2 * one_row):
        return True
    if probs.shape[1] > 2:
        return False
    # With two classes a large T hides most of that gap. So ask what NLL an intercept would gain.
    z = logit(probs[:, 1].clip(1e-12, 1 - 1e-12))
    doubt = w * probs.prod(axis=1)
    curvature = doubt.sum() - (doubt @ z) ** 2 / max(doubt @ z**2, 1e-300)
    gain = gap[1] ** 2 / (2 * max(curvature, 1e-9))
    return bool(gain > max(0.02, 8 * one_row))
