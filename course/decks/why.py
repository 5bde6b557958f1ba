"""Figures for 2-why.md, from the data of chapters 4 and 5."""

from functools import cache

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import calibkit as ck
from course.decks.charts import BLUE, GREY, RED, legend_above, log_x, pair, percent_axes, run
from course.drawing import Numbers, slider


@cache
def sweeps() -> pd.DataFrame:
    """In percent, with the excess confidence and the generalisation gap."""
    table = ck.load_table("cifar100-sweeps")
    measures = ["error", "ece", "confidence", "train_error"]
    table[measures] *= 100
    table["excess"] = table["confidence"] + table["error"] - 100
    return table.assign(gap=table["error"] - table["train_error"])


@cache
def seeds() -> pd.DataFrame:
    return ck.load_table("long-run-curves").set_index(["seed", "epoch"])


@cache
def curves() -> pd.DataFrame:
    """The mean over the seeds."""
    return seeds().groupby("epoch").mean()


def sweep(figure: Figure, name: str, label: str) -> Numbers:
    networks, (top, bottom) = sweeps().query("sweep == @name"), figure.subplots(2, sharex=True)
    means = networks.groupby("value")[["error", "ece", "excess", "train_error"]].mean()
    for ax, measure, colour in [(top, "error", BLUE), (bottom, "ece", RED)]:
        ax.plot(means[measure], color=colour)
        ax.scatter(networks["value"], networks[measure], color=colour, alpha=0.55, s=25)
    middle, reach = means["error"].mean(), max(10, np.ptp(networks["error"]))
    top.set(ylabel="error (%)", ylim=(middle - reach, middle + reach))
    bottom.set(ylabel="ECE (%)", ylim=(0, 1.15 * sweeps()["ece"].max()))
    log_x(bottom, list(means.index), label)
    ends = {"first": means.iloc[0], "last": means.iloc[-1]}
    numbers = {f"{end}_{measure}": ends[end][measure] for end in ends for measure in means.columns}
    return numbers | {"best": means["ece"].idxmin(), "best_ece": means["ece"].min()}


def width(figure: Figure) -> Numbers:
    """Test error above ECE, against width, with a dot for each seed."""
    return sweep(figure, "width", "width (filters in the first layer)")


def depth(figure: Figure) -> Numbers:
    """Error and doubt against depth, for full-size ResNets. Both fall with depth. On CIFAR-100 the
    distance between them widens, and on CIFAR-10 it narrows a little."""
    chen = ck.load_table("public-depths").query("trainer == 'chenyaofo'")
    numbers: Numbers = {}
    for ax, classes in zip(pair(figure, sharey=True), (100, 10)):
        family = chen[chen["data"] == f"CIFAR-{classes}"].set_index("depth").sort_index()
        error, doubt = 100 * family["error"], 100 - 100 * family["confidence"]
        ax.fill_between(family.index, doubt, error, color="0.92")
        ax.plot(error, "o-", color=BLUE, label="error")
        ax.plot(doubt, "s--", color=RED, label="doubt")
        ax.set(title=f"CIFAR-{classes}", xlabel="layers", xticks=family.index, ylim=(0, 32))
        shallow, deep = family["ece"].iloc[[0, -1]]
        numbers |= {f"shallow_{classes}": shallow, f"deep_{classes}": deep}
    figure.axes[0].set_ylabel("on the test set (%)")
    ax.legend()
    return numbers


def weight_decay(figure: Figure) -> Numbers:
    """Test error above ECE, against weight decay, with a dot for each seed."""
    return sweep(figure, "weight decay", "weight decay")


def batch_norm(figure: Figure) -> Numbers:
    """Test error and ECE, without batch normalisation and with it. Both fall. There is a line for
    each learning rate, and a dot for each seed."""
    left, right = pair(figure)
    switched = sweeps()[sweeps()["sweep"].str.startswith("batch norm")]
    for name, networks in switched.groupby("sweep"):
        rate = str(name).replace("batch norm, lr", "learning rate")
        for ax, measure in [(left, "error"), (right, "ece")]:
            ax.plot(networks.groupby("value")[measure].mean(), label=rate)
            ax.scatter(networks["value"], networks[measure], alpha=0.55, s=25)
            ax.set(xticks=[0, 1], xticklabels=["without", "with"], xlim=(-0.4, 1.4))
    left.set(ylabel="error (%)", ylim=(20, 60))
    right.set(ylabel="ECE (%)", ylim=(0, 40))
    legend_above(figure)
    return {"train_error": switched["train_error"].max(), "excess": switched["excess"].min()}


def generalisation_gap(figure: Figure) -> Numbers:
    """Mean confidence minus accuracy against the generalisation gap, with a dot for each network
    of the sweeps. The dots rise from left to right."""
    ax, networks = figure.subplots(), sweeps().drop_duplicates(["error", "nll"])
    ax.scatter(networks["gap"], networks["excess"], color=BLUE, s=30)
    ax.axhline(0, color=GREY, linestyle=":")
    ax.set(xlabel="generalisation gap (points)", ylabel="confidence − accuracy (points)")
    return {"networks": len(networks), "correlation": networks["gap"].corr(networks["excess"])}


def moments() -> Numbers:
    """Each measure at the epoch of best validation NLL, and at the last."""
    epochs = {"best": curves()["val_nll"].idxmin(), "last": curves().index[-1]}
    at = {f"{when}_{key}": curves()[key][epochs[when]] for when in epochs for key in curves()}
    return epochs | at


def overfitting(figure: Figure) -> Numbers:
    """Error and NLL by epoch. On the training set both go on falling. On the test set the error
    levels off, while NLL turns round and rises."""
    left, right = pair(figure, sharex=True)
    for split, name in [("train", "training set"), ("test", "test set")]:
        left.plot(100 * curves()[f"{split}_error"], color=ck.COLORS[split], label=name)
        right.plot(curves()[f"{split}_nll"], color=ck.COLORS[split])
    for ax, label, top in [(left, "error (%)", 60), (right, "NLL", 1.8)]:
        ax.axvline(moments()["best"], color=GREY, linestyle=":")
        ax.set(xlabel="epoch", ylabel=label, ylim=(0, top))
    legend_above(figure)
    return moments()


def drifting_apart(figure: Figure) -> Numbers:
    """Mean confidence and accuracy on the test set, by epoch. Late in training the confidence goes
    on rising while the accuracy stays level."""
    ax = figure.subplots()
    ax.plot(100 * curves()["test_confidence"], "--", color=RED, label="mean confidence")
    ax.plot(100 - 100 * curves()["test_error"], color=BLUE, label="accuracy")
    ax.set(xlabel="epoch", ylabel="on the test set (%)", ylim=(0, 100))
    ax.legend(loc="lower right")
    return moments()


def mistakes(figure: Figure) -> None:
    """Six small pictures of clothes and shoes, each under the network's answer and above its
    label. They are the network's most confident mistakes."""
    fashion, gallery = run("fashion-resnet"), ck.load_arrays("fashion-mistakes")[0]
    for ax, index, image in zip(figure.subplots(2, 3).flat, gallery["rows"], gallery["images"]):
        said, label = fashion.test_logits[index].argmax(), fashion.test_labels[index]
        ax.imshow(image, cmap="gray_r")
        ax.set_title(fashion.class_names[said], color=RED)
        ax.set(xlabel=fashion.class_names[label], xticks=[], yticks=[], frame_on=False)
    figure.set_layout_engine("constrained", hspace=0.12)


@slider("epoch", [5, 25, 50, 100, 110, 150, 200], still=200)
def through_training(figure: Figure, epoch: int) -> None:
    """The network's reliability diagram at one epoch, for the bins that have at least 20 test
    pictures. The bars start on the diagonal, and sink below it as training goes on."""
    table = ck.load_table("long-run-bins").query("seed == 0 and epoch == @epoch and count >= 20")
    ax, now = figure.subplots(), seeds().loc[0].loc[epoch]
    left, sure, right = (100 * table[name] for name in ("lower", "confidence", "accuracy"))
    ax.bar(left + 5, right, 10, color=BLUE, edgecolor="white")
    ax.bar(left + 5, sure - right, 10, right, fill=False, ec=RED, lw=0.6, hatch="///")
    ax.axline((0, 0), slope=1, color="black", linestyle=":", linewidth=1.2)
    ax.set(title=f"error {now['test_error']:.0%}, ECE {now['test_ece']:.1%}")
    ax.set(xlim=(0, 100), ylim=(0, 100))
    percent_axes(ax, "confidence (%)", "accuracy (%)")


def scaled_nll(figure: Figure) -> Numbers:
    """Test NLL late in training. As trained it rises. After temperature scaling it is lower
    throughout, and level."""
    ax, at = figure.subplots(), moments()
    late = curves().loc[at["best"] - 3 :]
    ax.plot(late["test_nll"], color=ck.COLORS["uncalibrated"], label="as trained")
    ax.plot(late["test_scaled_nll"], color=ck.COLORS["temperature"], label="after scaling")
    ax.set(xlabel="epoch", ylabel="test NLL", ylim=(1, 1.6), yticks=[1, 1.2, 1.4, 1.6])
    legend_above(figure)
    return at
