"""Calibrators from three libraries, on six models and 22 tables.

It needs probmetrics, which `make bench` installs in .venv-bench. Run as a module, it prints the
tables of quality in chapters/benchmark.md, and stores nothing.
"""

import sys
import time
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from threadpoolctl import threadpool_limits

import calibkit as ck
from calibkit.basics.arrays import Floats, Ints
from experiments import tables
from experiments.store import store_table
from experiments.table_files import CREDIT, FILES
from experiments.tables import Case

Contender = Callable[[Case], Callable[[Floats], Floats]]  # fits, and returns what predicts

OURS = ["auto", "temperature", "vector", "Dirichlet", "beta", "isotonic"]
WITH_DECISION_FUNCTION = ("boosting", "logistic", "balanced logistic")
LEAST_PROBABILITY = 1e-15  # NLL is clipped here, or one zero would hide everything else


class Probabilities(ClassifierMixin, BaseEstimator):
    """A classifier that returns its input, since scikit-learn calibrates only classifiers."""

    def fit(self, probs: Floats, labels: Ints) -> "Probabilities":
        self.classes_ = np.arange(probs.shape[1])
        return self

    def predict_proba(self, probs: Floats) -> Floats:
        return probs

    def predict(self, probs: Floats) -> Ints:
        return np.asarray(probs.argmax(axis=1))


class Logits(Probabilities):
    """The same for a model that also offers its logits, which scikit-learn then prefers."""

    def decision_function(self, probs: Floats) -> Floats:
        if probs.shape[1] == 2:
            return np.asarray(logit(probs[:, 1].clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)))
        logs = np.log(probs.clip(min=LEAST_PROBABILITY))
        return np.asarray(logs - logs.mean(axis=1, keepdims=True))


def fit_calibkit(method: str, case: Case) -> Any:
    return ck.METHODS[method](inputs="probs").fit(case.val_probs, case.val_labels).predict_proba


def fit_scikit_learn(method: str, case: Case) -> Any:
    """It fails if a class has no validation row, so it is given only the classes that have."""
    present, labels = np.unique(case.val_labels, return_inverse=True)
    model = Logits() if case.model in WITH_DECISION_FUNCTION else Probabilities()
    everything = np.arange(len(labels))  # one fold, or it would copy the scores for five
    calibrated = CalibratedClassifierCV(
        FrozenEstimator(model.fit(case.val_probs[:, present], labels)),
        method=method,
        cv=[(everything, everything)],
    ).fit(case.val_probs[:, present], labels)

    def predict(probs: Floats) -> Floats:
        result = np.zeros_like(probs)
        result[:, present] = calibrated.predict_proba(probs[:, present])
        return result

    return predict


def fit_probmetrics(case: Case) -> Any:
    from probmetrics.calibrators import get_calibrator  # only the benchmark's environment has it

    return get_calibrator("logistic").fit(case.val_probs, case.val_labels).predict_proba


CONTENDERS: dict[str, Contender] = {
    "uncalibrated": lambda case: np.asarray,
    **{method: partial(fit_calibkit, method) for method in OURS},
    **{
        f"scikit-learn {method}": partial(fit_scikit_learn, method)
        for method in ("sigmoid", "isotonic", "temperature")
    },
    "probmetrics": fit_probmetrics,
}


def result_of(contender: Contender, case: Case) -> dict[str, Any]:
    """One fit's test scores and CPU time. A refusal leaves the model as it was."""
    start = time.process_time()
    try:
        predict = contender(case)
        seconds = time.process_time() - start
        probs, refused = predict(case.test_probs), False
    except ValueError:
        seconds, probs, refused = time.process_time() - start, case.test_probs, True
    of_true_class = probs[np.arange(len(probs)), case.test_labels]
    return {
        "brier": ck.brier(probs, case.test_labels),
        "nll": -np.log(of_true_class.clip(min=LEAST_PROBABILITY)).mean(),
        "seconds": seconds,
        "refused": refused,
    }


def contest(cases: Iterable[Case], contenders: Mapping[str, Contender]) -> pd.DataFrame:
    """A row for each case and contender."""
    cases = list(cases)
    rows = []
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        for contender in contenders.values():  # so that imports and first calls are not timed
            result_of(contender, cases[0])
            result_of(contender, cases[-1])
        for case in cases:
            about = {
                "table": case.table,
                "held_out": case.held_out,
                "classes": case.val_probs.shape[1],
                "model": case.model,
                "seed": case.seed,
            }
            for method, contender in contenders.items():
                rows.append(about | {"method": method} | result_of(contender, case))
    return pd.DataFrame(rows)


def ratios(results: pd.DataFrame, score: str, reference: str) -> pd.DataFrame:
    """Each method's score over that of `reference`: a row a case, and a column a method."""
    scores = results.pivot(index=["table", "model", "seed"], columns="method", values=score)
    return scores.div(scores[reference], axis=0)


def summary(results: pd.DataFrame, score: str) -> pd.DataFrame:
    """Geometric means of the ratio to probmetrics, for each kind of table."""
    two, held_out = results["classes"] == 2, results["held_out"]
    kinds = {
        "many classes, held out": ~two & held_out,
        "two classes, held out": two & held_out,
        "many classes, design": ~two & ~held_out,
        "two classes, design": two & ~held_out,
    }
    means = {
        kind: ratios(results[rows], score, "probmetrics").apply(np.log).mean().apply(np.exp)
        for kind, rows in kinds.items()
    }
    return pd.DataFrame(means).reindex(results["method"].unique())


def costs(results: pd.DataFrame) -> pd.DataFrame:
    """How often each method did harm or refused, and how long it took."""
    two = results["classes"] == 2
    milliseconds = (1000 * results["seconds"]).groupby([two, results["method"]]).mean()
    columns = {
        "a tenth worse than uncalibrated": (ratios(results, "brier", "uncalibrated") > 1.1).sum(),
        "refused": results.groupby("method")["refused"].sum(),
        "ms a fit, many classes": milliseconds[False].round(1),
        "ms a fit, two classes": milliseconds[True].round(1),
    }
    return pd.DataFrame(columns).reindex(results["method"].unique())


def markdown(table: pd.DataFrame, title: str, number: str) -> str:
    lines = [[title, *table.columns], ["---"] * (1 + table.shape[1])]
    lines += [[str(name), *(format(x, number) for x in row)] for name, row in table.iterrows()]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def make_contest() -> None:
    results = contest(tables.cases(list(FILES)), CONTENDERS)
    info = {
        "data": "test scores of calibrators, for six models on three splits of 22 public tables",
        "credit": CREDIT,
        **{library: version(library) for library in ("scikit-learn", "probmetrics")},
        "cpu_minutes": results["seconds"].sum() / 60,
    }
    store_table("tables-contest", results.drop(columns="seconds"), info)


def main() -> None:
    try:
        results = contest(tables.cases(list(FILES)), CONTENDERS)
    except FileNotFoundError as error:
        sys.exit(f"The comparison of quality needs its tables. {error}")
    print(markdown(summary(results, "brier"), "Brier score", ".3f"))
    print(markdown(summary(results, "nll"), "NLL", ".3f"))
    print(markdown(costs(results), "method", "g"))


JOBS = {"tables-contest": make_contest}

if __name__ == "__main__":
    main()
