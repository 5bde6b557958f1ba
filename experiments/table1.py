"""The paper's calibration methods on the stored runs: the tables behind chapter 13.

`python -m experiments table1 --force` remakes all three. It trains nothing, and keeps each run's
part in the cache, so that a new run costs only its own fits.

table1
    A row for each `run` and `method`, fitted on the validation set and scored on the test set.
    Each of `nll`, `brier` and `error` comes with its difference from temperature scaling's, and
    a paired 95% bootstrap interval for that (`nll_diff`, `nll_diff_low`, `nll_diff_high`). An
    infinite NLL has no interval, and `zeros` counts the rows that make it so. `ece` is the
    paper's, by top label for two classes too, and `ece_low` to `ece_high` is `ck.ece_interval`.
    A difference of ECEs gets no interval, because the bootstrap gives no valid one.
table1-sizes
    The same scores for fits to random subsets of the validation set.
table1-times
    The CPU time of each fit, against the number of rows.
"""

import hashlib
import json
import platform
import time
import warnings
from collections.abc import Callable, Iterable
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold

import calibkit as ck
from calibkit.basics.arrays import Floats, Ints
from calibkit.comparing.margins import row_losses
from experiments.cache import Arrays, cached, code_only
from experiments.store import store_table

RUNS = (
    *("cifar100-resnet32", "cifar100-resnet56", "cifar100-densenet100"),
    *("cifar10-resnet20", "cifar10-resnet32", "cifar10-resnet44", "cifar10-resnet56"),
    *("cifar100-lenet", "cifar10-lenet", "fashion-resnet"),
    *("20news-dan", "reuters-dan", "sst2-lstm", "sst5-lstm"),
    *("cifar100-dinov2", "cifar100-resnet50"),
)
PUBLISHED: dict[str, ck.Calibrator] = {
    "histogram": ck.HistogramBinning(smoothing=0),
    "isotonic": ck.IsotonicCalibration(smoothing=0),
    "BBQ": ck.BBQ(spread=10),
    "temperature": ck.TemperatureScaling(ceiling=False),
    "vector": ck.VectorScaling(penalty=0),
    "matrix": ck.MatrixScaling(penalty=0),
}
DEFAULTS: dict[str, ck.Calibrator] = {
    "default histogram": ck.HistogramBinning(),
    "default isotonic": ck.IsotonicCalibration(),
    "default vector": ck.VectorScaling(),
    "default matrix": ck.MatrixScaling(),
    "auto": ck.AutoCalibration(),
}
# The paper does not state its settings. These come closest to its numbers.
CLOSEST: dict[str, ck.Calibrator] = {
    "quantile histogram": ck.HistogramBinning(50, "quantile", smoothing=0),
    "per-bin BBQ": ck.BBQ(spread=10, prior="per_bin"),
}
CALIBRATORS = PUBLISHED | DEFAULTS | CLOSEST
TUNED = "penalised matrix"  # with the one of PENALTIES that cross-validation prefers
PENALTIES, FOLDS = (0.01, 0.1, 1.0, 10.0), 3
METHODS = ("uncalibrated", *CALIBRATORS, TUNED)

SEED = 0
RESAMPLES = 1000
SIZE_RUNS = ("cifar100-resnet56",)
SIZE_METHODS = (*PUBLISHED, "default isotonic", "default vector", "default matrix")
SIZES, DRAWS = (100, 300, 1000, 3000), 15
TIME_RUNS = ("cifar100-resnet56",)
TIME_SIZES, REPEATS = (500, 1500, 5000, 10000), 5

Tables = dict[str, list[dict[str, Any]]]  # the rows that one run adds to each stored table


def fit(method: str, logits: Floats, labels: Ints) -> tuple[ck.Calibrator, str]:
    """A fitted copy of one of CALIBRATORS, and in short what it warned of."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ck.CalibrationWarning)
        calibrator = clone(CALIBRATORS[method]).fit(logits, labels)
    causes = [getattr(warning.message, "cause", str(warning.message)) for warning in caught]
    return calibrator, "; ".join(dict.fromkeys(causes))


def tune_matrix(logits: Floats, labels: Ints) -> tuple[ck.Calibrator, str]:
    """Matrix scaling with the penalty that has the least NLL in cross-validation."""
    folds = KFold(FOLDS, shuffle=True, random_state=SEED)
    search = GridSearchCV(ck.MatrixScaling(), {"penalty": PENALTIES}, cv=folds, error_score="raise")
    with warnings.catch_warnings(action="ignore", category=ck.CalibrationWarning):
        search.fit(logits, labels)
    return search.best_estimator_, f"penalty {search.best_params_['penalty']}"


def calibrate(run: ck.Run, method: str) -> tuple[Floats, str]:
    """One method's test probabilities, and a note on its fit."""
    if method == "uncalibrated":
        return ck.softmax(run.test_logits), ""
    if method == TUNED:
        calibrator, note = tune_matrix(run.val_logits, run.val_labels)
    else:
        calibrator, note = fit(method, run.val_logits, run.val_labels)
    return calibrator.predict_proba(run.test_logits), note


def scores(probs: Floats, labels: Ints) -> dict[str, float]:
    return {
        "nll": ck.nll(probs, labels),
        "brier": ck.brier(probs, labels),
        "error": ck.error_rate(probs, labels),
        "ece": ck.ece(*ck.top_label(probs, labels)),
    }


def losses(probs: Floats, labels: Ints) -> dict[str, Floats]:
    """Each row's part in the scores that are means over rows."""
    return {
        "nll": row_losses(probs, labels, "nll"),
        "brier": row_losses(probs, labels, "brier"),
        "error": (probs.argmax(axis=1) != labels).astype(np.float64),
    }


def resample_counts(rows: int, resamples: int = RESAMPLES) -> Floats:
    """(resamples, rows): how often each resampled test set holds each row."""
    rng = np.random.default_rng(SEED)
    draws = [np.bincount(rng.integers(rows, size=rows), minlength=rows) for _ in range(resamples)]
    return np.array(draws, dtype=np.float64)


def bootstrap_interval(differences: Floats, counts: Floats) -> tuple[float, float]:
    """A 95% interval for the mean difference. One matrix product does every resample."""
    if not np.isfinite(differences).all():
        return np.nan, np.nan
    low, high = np.percentile(counts @ differences / len(differences), [2.5, 97.5])
    return float(low), float(high)


def head_to_head(run: ck.Run, methods: Iterable[str] = METHODS) -> Tables:
    """Score each method, and compare it with temperature scaling row by row."""
    labels, counts = run.test_labels, resample_counts(len(run.test_labels))
    baseline = losses(calibrate(run, "temperature")[0], labels)
    rows = []
    for method in methods:
        probs, note = calibrate(run, method)
        own = losses(probs, labels)
        row: dict[str, Any] = {"method": method, "note": note, **scores(probs, labels)}
        row["ece_low"], row["ece_high"] = ck.ece_interval(*ck.top_label(probs, labels))
        row["confidence"] = float(probs.max(axis=1).mean())
        row["zeros"] = int(np.isinf(own["nll"]).sum())
        for name in own:
            differences = own[name] - baseline[name]
            low, high = bootstrap_interval(differences, counts)
            row[f"{name}_diff"] = float(differences.mean())
            row[f"{name}_diff_low"], row[f"{name}_diff_high"] = low, high
        rows.append(row)
    return {"table1": rows}


def subset(available: int, rows: int, draw: int) -> Ints:
    return np.random.default_rng([SEED, draw]).permutation(available)[:rows]


def fit_on_subset(run: ck.Run, method: str, rows: int, draw: int) -> dict[str, Any]:
    chosen = subset(len(run.val_labels), rows, draw)
    z, y = run.val_logits[chosen], run.val_labels[chosen]
    calibrator, _ = fit(method, z, y)
    return {
        "method": method,
        "rows": rows,
        "draw": draw,
        **scores(calibrator.predict_proba(run.test_logits), run.test_labels),
        "val_nll": ck.nll(calibrator.predict_proba(z), y),
    }


def by_size(run: ck.Run) -> Tables:
    cases = [*product(SIZES, range(DRAWS)), (len(run.val_labels), 0)]
    return {"table1-sizes": [fit_on_subset(run, m, *case) for m in SIZE_METHODS for case in cases]}


def fit_times(run: ck.Run) -> Tables:
    """The CPU time of a fit. Nothing is scored, so test rows may make up the numbers."""
    logits = np.concatenate([run.val_logits, run.test_logits])
    labels = np.concatenate([run.val_labels, run.test_labels])

    def seconds(method: str, rows: int) -> float:
        chosen = subset(len(labels), rows, 0)
        z, y = logits[chosen], labels[chosen]
        times: list[float] = []
        while len(times) < REPEATS and sum(times) < 0.5:  # only short timings are noisy
            start = time.process_time()
            fit(method, z, y)
            times.append(time.process_time() - start)
        return min(times)

    return {
        "table1-times": [
            {"method": m, "rows": n, "seconds": seconds(m, n)}
            for m, n in product(PUBLISHED, TIME_SIZES)
        ]
    }


def fingerprint(run: ck.Run) -> str:
    """Changes if any logit or label of the run does."""
    arrays = (run.val_logits, run.val_labels, run.test_logits, run.test_labels)
    return hashlib.sha256(b"".join(a.astype("<f8").tobytes() for a in arrays)).hexdigest()[:16]


def code_behind_the_numbers() -> list[str]:
    """The code of this file and of calibkit, and the versions of the libraries under them."""
    files = [Path(__file__), *sorted(Path(ck.__file__).parent.rglob("*.py"))]
    code = [code_only(path.read_text(encoding="utf-8")) for path in files]
    return code + [version(library) for library in ("numpy", "scipy", "scikit-learn")]


def table1_part(step: Callable[[ck.Run], Tables], run: ck.Run) -> Arrays:
    """A step's result, in the form that the cache keeps."""
    print(f"{run.name}: {step.__name__}", flush=True)
    return {"tables": np.array(json.dumps(step(run)))}


def make_tables() -> None:
    runs = [ck.load_run(name) for name in RUNS]
    code = code_behind_the_numbers()
    steps: list[tuple[Callable[[ck.Run], Tables], ck.Run]] = [(head_to_head, run) for run in runs]
    steps += [(by_size, run) for run in runs if run.name in SIZE_RUNS]
    steps += [(fit_times, run) for run in runs if run.name in TIME_RUNS]
    tables: Tables = {}
    cpu_seconds = 0.0
    for step, run in steps:
        part = cached(table1_part, step, run, depends_on=code)
        cpu_seconds += float(part["cpu_seconds"])
        for name, rows in json.loads(part["tables"].item()).items():
            tables.setdefault(name, []).extend({"run": run.name} | row for row in rows)
    info = {
        "runs": {run.name: fingerprint(run) for run in runs},
        "seed": SEED,
        "resamples": RESAMPLES,
        "calibrators": {method: repr(calibrator) for method, calibrator in CALIBRATORS.items()},
        "penalties": PENALTIES,
        "folds": FOLDS,
        "machine": platform.machine(),
        "cpu_minutes": cpu_seconds / 60,
        "credit": "Computed from the stored runs, each of which credits its data.",
    }
    # table1 comes last, because it is the sign that the whole job is done.
    for name in sorted(tables, reverse=True):
        store_table(name, pd.DataFrame(tables[name]), info)


JOBS: dict[str, Callable[[], None]] = {"table1": make_tables}
