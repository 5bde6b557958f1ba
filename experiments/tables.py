"""The probabilities that six everyday models give on each of the public tables."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from calibkit.basics.arrays import Floats, Ints
from experiments.cache import Arrays, cached
from experiments.store import store_arrays
from experiments.table_files import HELD_OUT, read_table

MOST_ROWS = 8000
CUTS = (0.35, 0.58)  # 35% of the rows for training, 23% for validation and 42% for testing
SEEDS = (0, 1, 2)


@dataclass(frozen=True, eq=False)
class Case:
    """One model's probabilities on one split of one table."""

    table: str
    held_out: bool
    model: str
    seed: int
    val_probs: Floats
    val_labels: Ints
    test_probs: Floats
    test_labels: Ints


def models(seed: int) -> dict[str, Any]:
    """Six models with scikit-learn's default settings, but for more steps to fit in."""
    return {
        "naive Bayes": GaussianNB(),
        "forest": RandomForestClassifier(random_state=seed),
        "boosting": HistGradientBoostingClassifier(random_state=seed),
        "logistic": LogisticRegression(max_iter=1000),
        "balanced logistic": LogisticRegression(max_iter=1000, class_weight="balanced"),
        "perceptron": MLPClassifier(random_state=seed),
    }


def score_models(x: Floats, labels: Ints, seed: int) -> Arrays:
    """Split the rows at random, train each model, and return what it says of the other rows."""
    rows = np.random.default_rng(seed).permutation(len(labels))[:MOST_ROWS]
    train, val, test = np.split(rows, [round(cut * len(rows)) for cut in CUTS])
    arrays = {"val_labels": labels[val], "test_labels": labels[test]}
    for name, model in models(seed).items():
        pipeline = make_pipeline(SimpleImputer(), StandardScaler(), model)
        with warnings.catch_warnings():
            warnings.simplefilter(
                "ignore", ConvergenceWarning
            )  # the default perceptron stops early
            pipeline.fit(x[train], labels[train])
        for split, chosen in {"val": val, "test": test}.items():
            probs = np.zeros((len(chosen), labels.max() + 1))  # 0 for a class that it never saw
            probs[:, pipeline.classes_] = pipeline.predict_proba(x[chosen])
            arrays[f"{name}_{split}_probs"] = probs
    return arrays


def cases(files: list[str], seeds: tuple[int, ...] = SEEDS) -> Iterator[Case]:
    """Every model on every split of these tables. The models are trained once, and then cached."""
    for file in files:
        x, labels = read_table(file)
        for seed in seeds:
            arrays = cached(score_models, x, labels, seed, depends_on=[models, MOST_ROWS, CUTS])
            for model in models(seed):
                yield Case(
                    table=file.rpartition(".")[0],
                    held_out=file in HELD_OUT,
                    model=model,
                    seed=seed,
                    val_probs=arrays[f"{model}_val_probs"],
                    val_labels=arrays["val_labels"],
                    test_probs=arrays[f"{model}_test_probs"],
                    test_labels=arrays["test_labels"],
                )


def store_examples(name: str, file: str, chosen: list[str], info: dict[str, str]) -> None:
    """Store these models' probabilities on the first split. For two classes, only class 1's."""
    arrays: Arrays = {}
    for case in cases([file], seeds=SEEDS[:1]):
        arrays["val_labels"] = case.val_labels.astype(np.int8)
        arrays["test_labels"] = case.test_labels.astype(np.int8)
        if case.model in chosen:
            for split, probs in {"val": case.val_probs, "test": case.test_probs}.items():
                # Not float16, which would round most of naive Bayes' probabilities to 0.
                kept = probs[:, 1] if probs.shape[1] == 2 else probs.astype(np.float32)
                arrays[f"{case.model}_{split}_probs"] = kept
    record = {"models": chosen, "seed": SEEDS[0], "scikit-learn": version("scikit-learn")}
    store_arrays(name, arrays, info | record)


def make_spam() -> None:
    info = {
        "data": "Spambase: which of 4,601 emails are spam, from 57 counts of words and characters",
        "credit": "Hopkins, Reeber, Forman and Suermondt 1999, UCI repository, CC BY 4.0",
    }
    chosen = ["naive Bayes", "forest", "boosting", "logistic"]
    store_examples("tables-spam", "spambase.arff", chosen, info)


def make_pendigits() -> None:
    info = {
        "data": "Pen-based digits: which digit was written, from eight points on the pen's path",
        "credit": "Alpaydin and Alimoglu 1998, UCI repository, CC BY 4.0",
    }
    store_examples("tables-pendigits", "pendigits.arff", ["naive Bayes", "forest"], info)


JOBS = {"tables-spam": make_spam, "tables-pendigits": make_pendigits}
