"""Fit each method, score it, and put the results side by side."""

from __future__ import annotations

import time
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from tqdm import tqdm

from calibkit._inputs import checks
from calibkit._inputs.kinds import kind_of, marked
from calibkit.basics.arrays import Floats
from calibkit.basics.warnings import CalibrationWarning
from calibkit.book.runs import Run
from calibkit.calibrators.base import Calibrator, Inputs
from calibkit.calibrators.linear import MatrixScaling
from calibkit.calibrators.methods import METHODS
from calibkit.comparing.margins import Margin, margins, row_losses
from calibkit.comparing.splits import Contest, check_rows, cross_validated, held_out, inputs_of
from calibkit.measuring.metrics import brier, ece, error_rate, mce, mean, nll, probs_from

MANY_CLASSES = 200  # beyond it, fitting a matrix takes minutes
COLUMNS = ["error", "ece", "mce", "nll", "brier", *Margin._fields, "changed", "fit_seconds", "note"]


def evaluate(
    probs: ArrayLike,
    labels: ArrayLike,
    bins: int = 15,
    *,
    sample_weight: ArrayLike | None = None,
    top_label: bool | None = None,
) -> dict[str, float]:
    """How good these probabilities are: `error`, `ece`, `brier` and `nll`, as a row for a table.

    Parameters
    ----------
    probs, labels, bins, sample_weight
        As in `ece`.
    top_label : bool, optional
        A lone column does not show what the model predicted, so it gets an `error` only if you
        say what it is, or `read_predictions` has. False: it is the probability of class 1, which
        is predicted above 0.5. True: it is a confidence, and the labels say which rows were right.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = {"bold": ck.evaluate([[0.1, 0.9]] * 4, [1, 1, 1, 0])}
    >>> ck.in_percent(pd.DataFrame(rows).T)
          error (%)  ECE (%)  Brier    NLL
    bold       25.0     15.0   0.21  0.655
    >>> ck.evaluate([0.2, 0.3, 0.4, 0.9], [0, 0, 0, 1], top_label=True)["error"]
    0.75
    """
    p, y = checks.check_predictions(probs, labels)
    top_label = is_top_label(top_label, probs, labels, p)
    found = {}
    if top_label:
        found["error"] = mean(y == 0, sample_weight)
    elif top_label is not None:
        found["error"] = error_rate(p, y, sample_weight=sample_weight)
    found["ece"] = ece(p, y, bins, sample_weight=sample_weight)
    found["brier"] = brier(p, y, sample_weight=sample_weight)
    found["nll"] = nll(p, y, sample_weight=sample_weight)
    return found


def is_top_label(said: bool | None, scores: Any, labels: Any, checked: Floats) -> bool | None:
    """Whether the scores are confidences and not classes' scores, or None if nothing says."""
    if said and checks.count_classes(checked) > 2:
        raise ValueError(
            "top_label=True is for confidences, with labels that say which rows were right. "
            "Leave it out, or pass *ck.top_label(probs, labels)."
        )
    if said is not None:
        return said
    if "confidences" in (kind_of(scores), kind_of(labels)):
        return True
    if checked.ndim == 2 or kind_of(scores):
        return False
    return None


def compare(
    run: Run | ArrayLike,
    val_labels: ArrayLike | None = None,
    test_scores: ArrayLike | None = None,
    test_labels: ArrayLike | None = None,
    *,
    methods: Sequence[str] | Mapping[str, Calibrator] | None = None,
    inputs: Inputs | None = None,
    by: Literal["brier", "nll"] = "brier",
    sample_weight: ArrayLike | tuple[ArrayLike | None, ArrayLike | None] | None = None,
    groups: ArrayLike | None = None,
    folds: int | None = None,
    seed: int = 0,
    bins: int = 15,
    top_label: bool | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Score each method on rows that it was not fitted on, and say how far it is behind the best.

    `compare(scores, labels)` cross-validates on a validation set, so it may be used to choose.
    `compare(val_scores, val_labels, test_scores, test_labels)` and `compare(run)` fit on the
    validation set and report on the test set.

    Parameters
    ----------
    run : Run or array
        Your validation scores, of shape (n, K) or (n,), or a stored run.
    val_labels, test_scores, test_labels : arrays, optional
        Labels run from 0 to K - 1. A class may be rare, or have no row at all.
    methods : names from `METHODS`, or a dict from names to calibrators
        By default, every method with its default arguments, but for matrix scaling and Dirichlet
        if there are over 200 classes and fewer rows than parameters. Yours are copied, not changed.
    inputs : "logits" or "probs", optional
        What the scores are: by default logits, or what `read_predictions` found. It is passed
        to every method.
    by : "brier" or "nll"
        The proper score that `behind` is measured in.
    sample_weight : array of shape (n,), optional
        How many cases of the population each row stands for, at any scale. It counts in the fits
        and in every figure. With two sets, give the pair `(val_weights, test_weights)`.
    groups : array of shape (n,), optional
        The patient, image or other cluster of each row. No group is split between folds, and
        noise is measured between groups. With two sets, these are the test rows' groups.
    folds, seed : int, optional
        How the rows are dealt for cross-validation: by default into five folds, or into two if
        there are over 2 million scores.
    bins : int
        The number of bins for ECE and MCE.
    top_label : bool, optional
        As in `evaluate`. Recalibrating a confidence changes no prediction, so with True every
        method has the model's own `error`.
    progress : bool
        Show a progress bar if the work takes more than two seconds.

    Returns
    -------
    DataFrame
        A row a method, after the uncalibrated model: `error`, `ece`, `mce`, `nll` and `brier`;
        `behind`, its proper score less the best one's, from `behind_low` to `behind_high`; the
        share of predictions `changed`; `fit_seconds` for one fit; and a `note` that holds the
        fit's warnings in short. Fit that method alone to read them in full. A lone column has
        no `error` or `changed` unless `top_label` is known.

    Notes
    -----
    Each method's interval covers, at least 95 times in 100, how far it would be behind on new
    rows: behind the method that is truly best there, which need not be the winner here. So a
    `behind_low` of 0 means that it may be the best, and the winner's `behind_high` is what
    choosing it may cost. This is about the calibrators as they were fitted here, which in five
    folds is on four fifths of the rows. More rows help the flexible methods most.

    Examples
    --------
    >>> run = ck.load_run("cifar10-resnet56")
    >>> table = ck.compare(run.val_logits, run.val_labels, methods=["temperature"])
    >>> table["behind"].idxmin(), bool(table.loc["uncalibrated", "behind_low"] > 0)
    ('temperature', True)
    """
    arrays = given_arrays(run, val_labels, test_scores, test_labels)
    kind = inputs_of(arrays[0], inputs)
    checks.check_choice(by, "by", "brier", "nll")
    if len(arrays) == 2:
        rows = check_rows(run, val_labels, kind, sample_weight, groups, fitting=True)
        contest = cross_validated(rows, folds, seed)
    elif folds is None:
        contest = held_out(arrays, kind, sample_weight, groups)
    else:
        raise TypeError("folds= is for compare(scores, labels), which has no test set.")
    test, weights = contest.test, contest.test.weights
    top_label = is_top_label(top_label, arrays[0], arrays[1], test.scores)
    classes = checks.count_classes(test.scores)
    too_wide = methods is None and classes > MANY_CLASSES and classes**2 > len(contest.val.labels)
    calibrators = by_name(methods)

    table: dict[str, dict[str, Any]] = {}
    losses: dict[str, Floats] = {}
    risks: dict[str, Floats] = {}

    def record(name: str, probs: Floats, seconds: float, note: str) -> None:
        row = evaluate(probs, test.labels, bins, sample_weight=weights, top_label=top_label)
        row["mce"] = mce(probs, test.labels, bins, sample_weight=weights)
        row["changed"] = 0.0 if top_label else mean(predictions(probs) != predicted, weights)
        table[name] = row | {"fit_seconds": seconds, "note": note}
        losses[name] = row_losses(probs, test.labels, by)
        if classes == 2 and by == "brier":
            risks[name] = probs[:, 1].astype(np.float64).clip(max=1)

    before = probs_from(test.scores) if kind == "logits" else test.scores
    if before.ndim == 1:
        before = np.column_stack([1 - before.astype(np.float64), before]).clip(min=0)
    predicted = predictions(before)
    record("uncalibrated", before, 0.0, "")
    del before  # as large as each method's result
    for name, method in tqdm(calibrators.items(), disable=not progress, delay=2, leave=False):
        if too_wide and isinstance(method, MatrixScaling):
            table[name] = {"note": "left out, since it is slow and has more parameters than rows"}
        else:
            record(name, *fit_and_predict(clone(method).set_params(inputs=kind), contest))

    found = margins(losses, risks, test.labels, weights, test.groups, len(arrays) == 2)
    for name, margin in found.items():
        table[name] |= margin._asdict()
    result = pd.DataFrame(list(table.values()), pd.Index(list(table), name="method"), COLUMNS)
    return result.drop(columns=["error", "changed"]) if top_label is None else result


def given_arrays(run: Any, *others: Any) -> tuple[Any, ...]:
    """The scores and labels of one set or of two, from any way of calling `compare`."""
    given = [argument is not None for argument in others]
    if isinstance(run, Run):
        if not any(given):
            return run.val_logits, run.val_labels, run.test_logits, run.test_labels
    elif all(given):
        return run, *others
    elif given == [True, False, False]:
        return run, others[0]
    raise TypeError(
        "Call compare(scores, labels), compare(val_scores, val_labels, test_scores, test_labels) "
        "or compare(ck.load_run(name))."
    )


def by_name(methods: Sequence[str] | Mapping[str, Calibrator] | None) -> Mapping[str, Calibrator]:
    if isinstance(methods, Mapping):
        return methods
    if methods is None:
        methods = list(METHODS)
    if isinstance(methods, str):
        methods = [methods]
    return {name: METHODS[checks.check_choice(name, "A method", *METHODS)]() for name in methods}


def predictions(probs: Floats) -> Any:
    """The class that `error_rate` takes each row to predict."""
    return probs[:, 1] > 0.5 if probs.shape[1] == 2 else probs.argmax(axis=1)


class Fitted(NamedTuple):
    """A method's probabilities for the test rows, the mean time of a fit, and its warnings."""

    probs: Floats
    seconds: float
    note: str


def fit_and_predict(calibrator: Calibrator, contest: Contest) -> Fitted:
    """Predict each test row with a fit that has not seen it."""
    scores = contest.test.scores
    probs = np.empty((len(scores), checks.count_classes(scores)))
    seconds = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CalibrationWarning)
        for rows, place in contest.rounds():
            # The whole set has been checked. Marked, a part of it is not doubted again.
            start = time.perf_counter()
            calibrator.fit(marked(rows.scores, calibrator.inputs), rows.labels, rows.weights)
            seconds.append(time.perf_counter() - start)
            probs[place] = calibrator.predict_proba(marked(scores[place], calibrator.inputs))
    causes = [getattr(warning.message, "cause", str(warning.message)) for warning in caught]
    note = "; ".join(dict.fromkeys(cause[:1].lower() + cause[1:] for cause in causes))
    return Fitted(probs, float(np.mean(seconds)), note)
