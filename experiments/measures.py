"""What the stored tables say of a network, when it is finished and after each epoch."""

from typing import Any

import numpy as np
import pandas as pd

import calibkit as ck
from experiments.cache import read_arrays
from experiments.fitting import Fitted


def measure(logits: Any, labels: Any, scaler: ck.TemperatureScaling) -> dict[str, float]:
    probs, scaled = ck.softmax(logits), scaler.predict_proba(logits)
    losses = -np.log(probs[np.arange(len(labels)), labels])
    wrong = probs.argmax(axis=1) != labels
    return {
        "error": ck.error_rate(probs, labels),
        "nll": ck.nll(probs, labels),
        "ece": ck.ece(probs, labels),
        "confidence": float(probs.max(axis=1).mean()),
        "logit_spread": float(logits.std(axis=1).mean()),
        "nll_from_mistakes": float(np.mean(losses * wrong)),
        "scaled_nll": ck.nll(scaled, labels),
        "scaled_ece": ck.ece(scaled, labels),
    }


def measure_network(fitted: Fitted) -> dict[str, float]:
    """The finished network on the test set, and under `val_` on the validation set."""
    outputs = fitted.outputs()
    scaler = ck.TemperatureScaling(ceiling=False).fit(*outputs["val"])
    train_logits, train_labels = outputs["train"]
    row = measure(*outputs["test"], scaler)
    row |= {f"val_{name}": value for name, value in measure(*outputs["val"], scaler).items()}
    return row | {
        "train_error": ck.error_rate(ck.softmax(train_logits), train_labels),
        "temperature": scaler.temperature_,
        "parameters": fitted.count_parameters(),
        "cpu_seconds": float(fitted.history["cpu_seconds"].sum()),
    }


def measure_epochs(fitted: Fitted) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row of measurements an epoch, and each epoch's test reliability table in 10 bins."""
    labels = {split: y.numpy() for split, (_, y) in fitted.splits.items()}
    rows, tables = [], []
    for epoch, lr in enumerate(fitted.history["lr"], start=1):
        logits = read_arrays(fitted.folder / f"epoch-{epoch}.npz")
        scaler = ck.TemperatureScaling(ceiling=False).fit(logits["val"], labels["val"])
        row = {"epoch": epoch, "lr": lr, "temperature": scaler.temperature_}
        for split, z in logits.items():  # "train" is only the first few thousand training rows
            row |= {
                f"{split}_{k}": v for k, v in measure(z, labels[split][: len(z)], scaler).items()
            }
        rows.append(row)
        table = ck.reliability(ck.softmax(logits["test"]), labels["test"])
        tables.append(table.assign(epoch=epoch))
    return pd.DataFrame(rows), pd.concat(tables)
