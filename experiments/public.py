"""Full-size networks that others trained. We run them, and store only what we compute.

They were trained on all 50,000 training images, so the 10,000 test images are halved. The first
5,000, in the order that our own runs have, stay the test set; the rest are for validation.
"""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import nn

import calibkit as ck
from calibkit.training import logits_of
from experiments import datasets
from experiments.descriptions import DATA
from experiments.downloads import download
from experiments.folders import data_folder
from experiments.public_networks import densenet_bc, load_weights, padded_resnet, resnet
from experiments.store import store_run, store_table

TRAINING_SAMPLE = 2000  # the training error is measured on this many images
NETWORKS: dict[str, tuple[Callable[[int, int], nn.Sequential], str]] = {
    "resnet": (resnet, "ResNet"),
    "padded_resnet": (padded_resnet, "ResNet"),
    "densenet_bc": (densenet_bc, "DenseNet-BC"),
}


@dataclass(frozen=True)
class Trainer:
    """Who trained a family of networks, and how, as their repository says."""

    name: str
    credit: str
    address: str
    epochs: int
    training: str


@dataclass(frozen=True)
class Checkpoint:
    """One file of weights, and what it takes to run them."""

    data: str
    network: str
    depth: int
    trainer: Trainer
    file: str
    sha256: str
    scaling: tuple[tuple[float, ...], tuple[float, ...]]  # each colour's mean, and its spread
    published_error: float | None  # on all 10,000 test images


CHEN = Trainer(
    "chenyaofo",
    "Yaofo Chen (github.com/chenyaofo/pytorch-cifar-models, BSD-3-Clause)",
    "https://github.com/chenyaofo/pytorch-cifar-models/releases/download/resnet",
    200,
    "Weight decay 0.0005 and a cosine schedule; its author kept the epoch of best test accuracy.",
)
IDELBAYEV = Trainer(
    "akamaster",
    "Yerlan Idelbayev (github.com/akamaster/pytorch_resnet_cifar10, BSD-2-Clause)",
    "https://github.com/akamaster/pytorch_resnet_cifar10/raw/master/pretrained_models",
    200,
    "Weight decay 0.0001, and the learning rate cut tenfold after epochs 100 and 150.",
)
DICE = Trainer(
    "dice",
    "Yiyou Sun and Yixuan Li (github.com/deeplearning-wisc/dice, MIT)",
    "https://github.com/deeplearning-wisc/dice/raw/8acfb8d52eee997a7bf6f9d17ff5363fd91ba47b"
    "/checkpoints/CIFAR-100/densenet",
    100,
    "Inputs are scaled as in its authors' evaluation script.",
)
AS_CIFAR100 = (0.507, 0.4865, 0.4409), (0.2673, 0.2564, 0.2761)
AS_CIFAR10 = (0.4914, 0.4822, 0.4465), (0.2023, 0.1994, 0.2010)
AS_IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

# fmt: off
PUBLIC = {
    "cifar100-resnet56":    Checkpoint("cifar100", "resnet", 56, CHEN, "cifar100_resnet56-f2eff4c8.pt", "f2eff4c8461ca1e0d39af83a65f7243bf7d29ec421efee3064bcee93a3caaa73", AS_CIFAR100, 0.2737),
    "cifar100-resnet32":    Checkpoint("cifar100", "resnet", 32, CHEN, "cifar100_resnet32-84213ce6.pt", "84213ce69c556d1e3b983dc13d154a92d4132113592eae55215a656f62bfb896", AS_CIFAR100, 0.2984),
    "cifar100-densenet100": Checkpoint("cifar100", "densenet_bc", 100, DICE, "checkpoint_100.pth.tar", "56cbe261c2612976e11aedcbd60ba00766e8c01c78f96c3f18ff561ead804d47", AS_CIFAR10, None),
    "cifar10-resnet20":     Checkpoint("cifar10-lossless", "resnet", 20, CHEN, "cifar10_resnet20-4118986f.pt", "4118986f0df73003d572b0e397f0ac7b3f60af1f31aff3d2da164536e36f6ec8", AS_CIFAR10, 0.0740),
    "cifar10-resnet32":     Checkpoint("cifar10-lossless", "resnet", 32, CHEN, "cifar10_resnet32-ef93fc4d.pt", "ef93fc4d3ea83c08d75bfd6fc31af56047cfa241608c9ba3a1f6dc11cca20dd9", AS_CIFAR10, 0.0647),
    "cifar10-resnet44":     Checkpoint("cifar10-lossless", "resnet", 44, CHEN, "cifar10_resnet44-2a3cabcb.pt", "2a3cabcbd9a591071cab99c0bcb6aa4f9baf3f73a43e6c2f67aa3ac18342388d", AS_CIFAR10, 0.0599),
    "cifar10-resnet56":     Checkpoint("cifar10-lossless", "resnet", 56, CHEN, "cifar10_resnet56-187c023a.pt", "187c023aee0c9cf3093a682d9447a538cbaf5489f7ae78a7df4edf2246ce380b", AS_CIFAR10, 0.0563),
}
# A second family, of which only the measurements in `public-depths` are stored.
MEASURED_ONLY = [
    Checkpoint("cifar10-lossless", "padded_resnet", 20, IDELBAYEV, "resnet20-12fca82f.th", "12fca82f0bebc4135bf1f32f6e3710e61d5108578464b84fd6d7f5c1b04036c8", AS_IMAGENET, 0.0827),
    Checkpoint("cifar10-lossless", "padded_resnet", 32, IDELBAYEV, "resnet32-d509ac18.th", "d509ac1820d7f25398913559d7e81a13229b1e7adc5648e3bfa5e22dc137f850", AS_IMAGENET, 0.0737),
    Checkpoint("cifar10-lossless", "padded_resnet", 44, IDELBAYEV, "resnet44-014dd654.th", "014dd6541728a1c700b1642ab640e211dc6eb8ed507d70697458dc8f8a0ae2e4", AS_IMAGENET, 0.0690),
    Checkpoint("cifar10-lossless", "padded_resnet", 56, IDELBAYEV, "resnet56-4bfd9763.th", "4bfd97631478d6b638d2764fd2baff3edb1d7d82252d54439343b6596b9b5367", AS_IMAGENET, 0.0661),
]
# fmt: on


class Classifier:
    """A checkpoint, loaded. Call it on images (n, 32, 32, 3) from 0 to 255 to get logits."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        url = f"{checkpoint.trainer.address}/{checkpoint.file}"
        path = download(url, data_folder() / "weights" / checkpoint.file, checkpoint.sha256)
        classes = len(datasets.load(checkpoint.data).class_names)
        build, _ = NETWORKS[checkpoint.network]
        self.network = load_weights(build(classes, checkpoint.depth), path)
        self.mean, self.spread = np.array(checkpoint.scaling, dtype=np.float32)

    def __call__(self, images: NDArray[Any]) -> NDArray[np.float32]:
        scaled = (images.astype(np.float32) / 255 - self.mean) / self.spread
        return logits_of(self.network, torch.from_numpy(scaled).permute(0, 3, 1, 2))


def evaluate(checkpoint: Checkpoint) -> ck.Run:
    """The network's logits on both halves of the test images, and a record of the network."""
    dataset, classify = datasets.load(checkpoint.data), Classifier(checkpoint)
    start = time.process_time()
    logits, labels = classify(dataset.test[0]), dataset.test[1]
    error, published = ck.error_rate(ck.softmax(logits), labels), checkpoint.published_error
    if published is not None and abs(error - published) > 0.001:
        raise ValueError(
            f"{checkpoint.file} has error {error:.2%}, and its authors publish {published:.2%}. "
            f"Check that {data_folder() / checkpoint.data} holds the original, lossless images."
        )
    seen, seen_labels = (part[:TRAINING_SAMPLE] for part in dataset.train)
    seen_probs = ck.softmax(classify(seen))
    data, credit = DATA[checkpoint.data]
    trainer, half = checkpoint.trainer, len(labels) // 2
    info = {
        "data": data,
        "credit": f"{credit}; network trained by {trainer.credit}",
        "model": f"{NETWORKS[checkpoint.network][1]}-{checkpoint.depth}",
        "differences": (
            "Full size, and trained by others on every training image, so half of the test images "
            f"serve for validation. {trainer.training}"
        ),
        "parameters": sum(p.numel() for p in classify.network.parameters()),
        "epochs": trainer.epochs,
        "train_rows": len(dataset.train[1]) + len(dataset.val[1]),
        "train_error": ck.error_rate(seen_probs, seen_labels),
        "train_nll": ck.nll(seen_probs, seen_labels),
        "error_on_both_halves": error,
        "cpu_minutes": (time.process_time() - start) / 60,  # to run it, not to train it
        "recipe": asdict(checkpoint),
    }
    z = logits.astype(np.float64)
    halves = z[half:], labels[half:], z[:half], labels[:half]
    return ck.Run(checkpoint.file, *halves, dataset.class_names, info)


def make_public(name: str) -> None:
    run = evaluate(PUBLIC[name])
    val, test = (run.val_logits, run.val_labels), (run.test_logits, run.test_labels)
    store_run(name, val, test, run.class_names, run.info)


def depth_row(run: ck.Run) -> dict[str, Any]:
    """A network on all the test images. The temperature is fitted on the validation half."""
    probs = ck.softmax(np.concatenate([run.test_logits, run.val_logits]))
    labels = np.concatenate([run.test_labels, run.val_labels])
    recipe = run.info["recipe"]
    return {
        "data": run.info["data"],
        "trainer": recipe["trainer"]["name"],
        "depth": recipe["depth"],
        "error": ck.error_rate(probs, labels),
        "ece": ck.ece(probs, labels),
        "nll": ck.nll(probs, labels),
        "confidence": float(probs.max(axis=1).mean()),
        "temperature": ck.TemperatureScaling(ceiling=False)
        .fit(run.val_logits, run.val_labels)
        .temperature_,
        "published_error": recipe["published_error"] or np.nan,
    } | {key: run.info[key] for key in ("train_error", "train_nll", "parameters")}


def make_depths() -> None:
    runs = [ck.load_run(name) for name, c in PUBLIC.items() if c.network == "resnet"]
    runs += [evaluate(checkpoint) for checkpoint in MEASURED_ONLY]
    table = pd.DataFrame(map(depth_row, runs)).sort_values(["data", "trainer", "depth"])
    info = {
        "credit": "; ".join(dict.fromkeys(run.info["credit"] for run in runs)),
        "recipes": [run.info["recipe"] for run in runs],
        "training_sample": TRAINING_SAMPLE,
        "cpu_minutes": sum(run.info["cpu_minutes"] for run in runs),
    }
    store_table("public-depths", table, info)


JOBS: dict[str, Callable[[], None]] = {name: partial(make_public, name) for name in PUBLIC}
JOBS["public-depths"] = make_depths
