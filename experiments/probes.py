"""Linear probes: a logistic regression on the frozen features of a pretrained network.

Needs `pip install transformers`, and downloads each network from the Hugging Face hub.
"""

import time
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import calibkit as ck
from experiments import datasets
from experiments.cache import Arrays, cached
from experiments.descriptions import DATA
from experiments.measures import measure
from experiments.store import store_run, store_table

# A run's name: its network on the hub, its title, and who trained it on what.
PROBES = {
    "cifar100-dinov2": (
        "facebook/dinov2-small",
        "DINOv2 ViT-S/14 (probe)",
        "pretrained without labels by Oquab et al. 2023",
    ),
    "cifar100-resnet50": (
        "microsoft/resnet-50",
        "ResNet-50 (probe)",
        "of He et al. 2016, pretrained on ImageNet",
    ),
}
ROWS = {"train": 2500, "val": 1500, "test": 2000}
PIXELS = 84  # six of the transformer's 14-pixel patches a side; a seventh of the cost of 224
PENALTIES = [10 ** (k / 2) for k in range(7, -2, -1)]  # scikit-learn's 1 / C, strongest first

Splits = dict[str, tuple[NDArray[Any], NDArray[np.int64]]]


def as_imagenet(images: NDArray[np.uint8]) -> torch.Tensor:
    """Enlarge the images, and standardise their colours as both networks expect."""
    x = torch.from_numpy(images).permute(0, 3, 1, 2) / 255
    x = torch.nn.functional.interpolate(x, PIXELS, mode="bicubic").clamp(0, 1)
    mean, spread = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    return torch.div(x - mean, spread)


def pretrained(hub_name: str) -> Any:
    from transformers import AutoModel  # only these jobs need it installed

    return AutoModel.from_pretrained(hub_name).eval()


def extract(hub_name: str, images: dict[str, NDArray[np.uint8]]) -> Arrays:
    """The pooled features of each split's images."""
    network = pretrained(hub_name)
    if network.config.model_type == "resnet":
        network.to(memory_format=torch.channels_last)  # much faster on a CPU
    faster = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    arrays = {"parameters": np.array(network.num_parameters())}
    for split, all_images in images.items():
        batches = np.array_split(all_images, max(len(all_images) // 20, 1))
        with torch.inference_mode(), torch.autocast("cpu", enabled=faster):
            pooled = [network(as_imagenet(x)).pooler_output.flatten(1).clone() for x in batches]
        arrays[split] = torch.cat(pooled).float().numpy()
    return arrays


def sweep(splits: Splits) -> dict[float, Splits]:
    """For each penalty, the probe's logits on each split. Only training rows are fitted."""
    scaler = StandardScaler().fit(splits["train"][0])
    standard = {split: (scaler.transform(x), y) for split, (x, y) in splits.items()}
    probe = LogisticRegression(max_iter=1000, tol=1e-5, warm_start=True)
    outputs = {}
    for penalty in PENALTIES:
        probe.set_params(C=1 / penalty).fit(*standard["train"])
        outputs[penalty] = {
            split: (probe.decision_function(x).astype(np.float64), y)
            for split, (x, y) in standard.items()
        }
    return outputs


def scores(penalty: float, outputs: Splits) -> dict[str, float]:
    """One row of the table of penalties."""
    scaler = ck.TemperatureScaling(ceiling=False).fit(*outputs["val"])
    row = {"penalty": penalty, "temperature": scaler.temperature_}
    for split, (logits, labels) in outputs.items():
        row |= {f"{split}_{key}": value for key, value in measure(logits, labels, scaler).items()}
    return row


def chosen_penalty(table: pd.DataFrame) -> float:
    """The penalty with the fewest validation errors, and the strongest such one in a tie.

    Choosing by NLL would already calibrate the probe, and leave little to measure.
    """
    return float(table[table["val_error"] == table["val_error"].min()]["penalty"].max())


def make_probe(name: str) -> None:
    hub_name, model, origin = PROBES[name]
    dataset = datasets.load("cifar100")
    images = {split: getattr(dataset, split)[0][:n] for split, n in ROWS.items()}
    features = cached(extract, hub_name, images, depends_on=[as_imagenet, PIXELS])
    start = time.process_time()
    outputs = sweep({s: (features[s], getattr(dataset, s)[1][:n]) for s, n in ROWS.items()})
    table = pd.DataFrame([scores(penalty, logits) for penalty, logits in outputs.items()])
    penalty = chosen_penalty(table)
    table["chosen"] = table["penalty"] == penalty
    data, credit = DATA["cifar100"]
    info = {
        "data": data,
        "credit": f"{credit}; network {origin}",
        "model": model,
        "differences": (
            f"Stands in for the paper's fine-tuned networks: only a last layer is fitted, at "
            f"{PIXELS} pixels, on {ROWS['train']:,} rows, with {ROWS['val']:,} for validation and "
            f"{ROWS['test']:,} for testing. Its penalty, chosen by validation error, largely sets "
            "its ECE."
        ),
        "parameters": int(features["parameters"]),
        "epochs": 0,  # the network itself is not trained
        "train_rows": ROWS["train"],
        "train_error": table.loc[table["chosen"], "train_error"].item(),
        "cpu_minutes": (float(features["cpu_seconds"]) + time.process_time() - start) / 60,
        "recipe": {"network": hub_name, "pixels": PIXELS, "rows": ROWS, "penalty": penalty},
        "transformers": version("transformers"),
    }
    store_table(f"{name}-penalties", table, info)
    store_run(name, outputs[penalty]["val"], outputs[penalty]["test"], dataset.class_names, info)


JOBS: dict[str, Callable[[], None]] = {name: partial(make_probe, name) for name in PROBES}
