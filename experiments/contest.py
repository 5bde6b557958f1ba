"""Chapter 15's contest: one convolutional network, trained with each loss at three settings.

cifar100-losses
    A row for each `method`, `setting` and `seed`, with the columns of `measure_network`.
    `surer_error` is the error on the more confident half of the test images, after scaling.
    `margin` is half the width of a 95% interval, over test images, for the setting's mean
    `scaled_nll` minus that of cross-entropy.
cifar100-members
    The `val` and `test` logits of every cross-entropy network, to make ensembles from.
"""

import inspect
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import sem
from torch import Tensor

import calibkit as ck
from experiments.descriptions import DATA
from experiments.fitting import Fitted, fit
from experiments.losses import focal_loss, label_smoothing, mixup
from experiments.measures import measure_network
from experiments.recipes import PLAIN, SEEDS
from experiments.store import store_arrays, store_table

LOSSES: dict[str, tuple[Callable[..., Tensor], str, tuple[float, ...]]] = {
    "label smoothing": (label_smoothing, "epsilon", (0.03, 0.1, 0.3)),
    "focal loss": (focal_loss, "gamma", (1.0, 3.0, 9.0)),
    "mixup": (mixup, "alpha", (0.1, 0.3, 1.0)),
}
MEMBERS = 9  # cross-entropy networks: three ensembles of three, with no member in common


def scaled(network: Fitted) -> tuple[NDArray[np.floating], NDArray[np.int64]]:
    """The test probabilities, at the temperature that the validation set asks for, and labels."""
    outputs = network.outputs()
    logits, labels = outputs["test"]
    return ck.TemperatureScaling(ceiling=False).fit(*outputs["val"]).predict_proba(logits), labels


def picture_nll(networks: list[Fitted]) -> NDArray[np.float64]:
    """Each test image's NLL after scaling, averaged over the networks."""
    losses = [-np.log(probs[np.arange(len(y)), y]) for probs, y in map(scaled, networks)]
    return np.asarray(np.mean(losses, axis=0))


def measure_entry(networks: list[Fitted], baseline: NDArray[np.float64]) -> pd.DataFrame:
    """The rows of one loss at one setting."""
    rows = []
    for seed, network in enumerate(networks):
        probs, labels = scaled(network)
        surer = probs.max(axis=1).argsort()[len(probs) // 2 :]
        row = {"seed": seed, "surer_error": ck.error_rate(probs[surer], labels[surer])}
        rows.append(row | measure_network(network))
    return pd.DataFrame(rows).assign(margin=1.96 * sem(picture_nll(networks) - baseline))


def make_contest() -> None:
    plain = [fit(replace(PLAIN, seed=seed)) for seed in range(MEMBERS)]
    baseline = picture_nll(plain)
    tables = [measure_entry(plain, baseline).assign(method="cross-entropy", setting=0.0)]
    for name, (loss, argument, values) in LOSSES.items():
        for value in values:
            tuned = partial(loss, **{argument: value})
            networks = [fit(replace(PLAIN, seed=seed), tuned) for seed in SEEDS]
            tables.append(measure_entry(networks, baseline).assign(method=name, setting=value))

    data, credit = DATA[PLAIN.data]
    info = {"data": data, "credit": credit, "recipe": asdict(PLAIN)}
    outputs, arrays = [network.outputs() for network in plain], {}
    for split in ("val", "test"):
        arrays[split] = np.array([output[split][0] for output in outputs], dtype=np.float16)
        arrays[f"{split}_labels"] = outputs[0][split][1].astype(np.int16)
    store_arrays("cifar100-members", arrays, info)
    sources = {name: inspect.getsource(loss) for name, (loss, _, _) in LOSSES.items()}
    store_table("cifar100-losses", pd.concat(tables), info | {"objectives": sources})


JOBS = {"cifar100-losses": make_contest}
