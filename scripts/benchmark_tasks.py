"""What the benchmark times: each task, and how each library is asked to do it.

A contender takes a `Problem` and does the work that is timed. It returns a function that gives
its answer, which is called after the clock has stopped.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from netcal import binning as netcal_binning
from netcal import metrics as netcal_metrics
from netcal import scaling as netcal_scaling
from numpy.typing import NDArray
from probmetrics import calibrators as pm
from probmetrics.distributions import CategoricalLogits
from scipy.special import log_softmax, logit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from torchmetrics.functional.classification import multiclass_calibration_error

import calibkit as ck

Array = NDArray[Any]
Size = tuple[int, int]
SMALL, WIDE, TALL = SIZES = (5_000, 100), (25_000, 1_000), (1_000_000, 10)


@dataclass(frozen=True)
class Problem:
    """One model's outputs in every form that a library asks for, so that none has to convert."""

    logits: Array
    probs: Array
    probs64: Array
    labels: Array


def simulate(rows: int, classes: int) -> Problem:
    """A model with one favourite class a row, whose best temperature is 2."""
    rng = np.random.default_rng(0)
    honest = rng.standard_normal((rows, classes), dtype=np.float32)
    honest[np.arange(rows), rng.integers(classes, size=rows)] += np.log(classes) + 1
    labels = (honest + rng.gumbel(size=honest.shape)).argmax(axis=1)
    logits = log_softmax(2 * honest, axis=1)
    return Problem(logits, np.exp(logits), np.exp(logits, dtype=float), labels)


def top_label(problem: Problem) -> Problem:
    """The binary problem "is the prediction right?", with the confidence as its score."""
    confidence = problem.probs.max(axis=1).clip(max=1 - 1e-7)
    correct = (problem.probs.argmax(axis=1) == problem.labels).astype(int)
    probs = np.column_stack([1 - confidence, confidence])
    return Problem(logit(confidence), probs, confidence.astype(float), correct)


Answer = Callable[[slice], Any]  # probabilities for those rows, or a metric's value
Contender = Callable[[Problem], Answer]


def estimator(make: Callable[[], Any], takes: Callable[[Problem], Array]) -> Contender:
    def fit(problem: Problem) -> Answer:
        model, scores = make(), takes(problem)
        model.fit(scores, problem.labels)
        predict = getattr(model, "predict_proba", None) or model.transform  # netcal's name
        return lambda rows: predict(scores[rows])

    return fit


def on_logits(make: Callable[[], Any]) -> Contender:
    return estimator(make, lambda problem: problem.logits)


def on_probs(make: Callable[[], Any]) -> Contender:
    return estimator(make, lambda problem: problem.probs)


def on_float64(make: Callable[[], Any]) -> Contender:
    """For netcal's NLL fits, which miss the minimum by far on float32."""
    return estimator(make, lambda problem: problem.probs64)


def on_tensors(make: Callable[[], Any]) -> Contender:
    """probmetrics' faster door, which takes logits and skips its checks."""

    def fit(problem: Problem) -> Answer:
        logits, labels = torch.from_numpy(problem.logits), torch.from_numpy(problem.labels)
        model = make().fit_torch(CategoricalLogits(logits), labels)
        return lambda rows: model.predict_proba_torch(CategoricalLogits(logits[rows])).get_probs()

    return fit


def metric(compute: Callable[[Array, Array], Any]) -> Contender:
    def run(problem: Problem) -> Answer:
        value = float(compute(problem.probs, problem.labels))
        return lambda _: value

    return run


class Scores(ClassifierMixin, BaseEstimator):
    """A classifier that returns its input, since scikit-learn calibrates only classifiers."""

    def fit(self, scores: Array, labels: Array) -> "Scores":
        self.classes_ = np.arange(max(2, scores[0].size))
        return self

    def decision_function(self, scores: Array) -> Array:
        return scores

    def predict(self, scores: Array) -> Array:
        raise NotImplementedError("Calibration needs only the scores.")


def scikit_learn(method: str, takes: Callable[[Problem], Array]) -> Contender:
    def fit(problem: Problem) -> Answer:
        scores, labels = takes(problem), problem.labels
        everything = np.arange(len(labels))  # one fold, or it would copy the scores for five
        model = CalibratedClassifierCV(
            FrozenEstimator(Scores().fit(scores, labels)),
            method=method,
            cv=[(everything, everything)],
        ).fit(scores, labels)
        return lambda rows: model.predict_proba(scores[rows])

    return fit


def torchmetrics_ece(probs: Array, labels: Array) -> Any:
    tensors = torch.from_numpy(probs), torch.from_numpy(labels)
    return multiclass_calibration_error(*tensors, num_classes=probs.shape[1], n_bins=15)


@dataclass(frozen=True)
class Task:
    """`judge` says what makes an answer right; see `scripts.benchmark`."""

    sizes: tuple[Size, ...]
    judge: str
    contenders: dict[str, Contender]
    binary: bool = False
    time_limit: int = 20  # CPU seconds for one run


def comparison(sets: int) -> Task:
    """`compare` with every default method. If it gets two sets, they hold the same rows."""

    def compare(problem: Problem) -> Answer:
        table = ck.compare(*(problem.logits, problem.labels) * sets, progress=False)
        return lambda _: table["brier"].min()

    return Task((WIDE,), "same value", {"calibkit": compare}, time_limit=180)


COMPARISONS = {"compare, cross-validated": comparison(1), "compare, two sets": comparison(2)}

# The peers have no smoothing or penalty, so calibkit is asked for the published forms too.
TASKS = {
    "auto": Task(
        SIZES,
        "none",
        {
            "calibkit": on_probs(lambda: ck.AutoCalibration(inputs="probs")),
            "probmetrics": on_probs(lambda: pm.get_calibrator("logistic")),
        },
    ),
    "temperature": Task(
        SIZES,
        "lowest NLL",
        {
            "calibkit": on_logits(ck.TemperatureScaling),
            "scikit-learn": scikit_learn("temperature", lambda problem: problem.logits),
            "netcal": on_float64(netcal_scaling.TemperatureScaling),
            "probmetrics": on_tensors(pm.TemperatureScalingCalibrator),
        },
    ),
    "ECE": Task(
        SIZES,
        "same value",
        {
            "calibkit": metric(ck.ece),
            "netcal": metric(lambda probs, labels: netcal_metrics.ECE(15).measure(probs, labels)),
            "torchmetrics": metric(torchmetrics_ece),
        },
    ),
    "histogram": Task(
        SIZES,
        "same Brier",
        {
            "calibkit": on_probs(lambda: ck.HistogramBinning(15, smoothing=0, inputs="probs")),
            "netcal": on_probs(lambda: netcal_binning.HistogramBinning(15)),
            "probmetrics": on_probs(
                lambda: pm.MulticlassOneVsRestCalibrator(pm.BinaryHistogramBinningCalibrator(15))
            ),
        },
    ),
    "isotonic": Task(
        SIZES,
        "same Brier",
        {
            "calibkit": on_probs(lambda: ck.IsotonicCalibration(smoothing=0, inputs="probs")),
            "scikit-learn": scikit_learn("isotonic", lambda problem: problem.probs),
            "netcal": on_probs(netcal_binning.IsotonicRegression),
        },
    ),
    "BBQ": Task(
        (SMALL,),
        "none",
        {
            "calibkit": on_probs(lambda: ck.BBQ(spread=10, inputs="probs")),
            "netcal": on_probs(netcal_binning.BBQ),
        },
    ),
    "Platt": Task(
        SIZES,
        "lowest NLL",
        {
            "calibkit": on_logits(lambda: ck.PlattScaling(smooth_targets=False)),
            "scikit-learn": scikit_learn("sigmoid", lambda problem: problem.logits),
            "netcal": on_float64(netcal_scaling.LogisticCalibration),
            "probmetrics": on_probs(lambda: pm.BinaryLogisticCalibrator("affine")),
        },
        binary=True,
    ),
    "beta": Task(
        SIZES,
        "lowest NLL",
        {
            "calibkit": on_logits(lambda: ck.BetaCalibration(smooth_targets=False)),
            "netcal": on_float64(netcal_scaling.BetaCalibration),
            "probmetrics": on_probs(lambda: pm.BinaryLogisticCalibrator("beta")),
        },
        binary=True,
    ),
    "vector": Task(
        (SMALL, TALL),
        "lowest NLL",
        {
            "calibkit": on_logits(lambda: ck.VectorScaling(penalty=0)),
            "probmetrics": on_tensors(pm.VectorScalingCalibrator),
        },
    ),
    "matrix": Task(
        (TALL,),  # at the other sizes it has more parameters than rows, and NLL has no minimum
        "lowest NLL",
        {
            "calibkit": on_logits(lambda: ck.MatrixScaling(penalty=0)),
            "scikit-learn": on_logits(lambda: LogisticRegression(C=np.inf, max_iter=1000)),
            "probmetrics": on_tensors(pm.MatrixScalingCalibrator),
        },
    ),
}
