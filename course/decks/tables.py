"""Figures and measurements for 5-own.md, from the data of chapter 21."""

import warnings

import numpy as np
from matplotlib.figure import Figure

import calibkit as ck
from course.decks.charts import GREY
from course.drawing import Numbers

MODELS = {
    "naive Bayes": "bayes",
    "forest": "forest",
    "boosting": "boosting",
    "logistic": "logistic",
}


def deleted_mail() -> Numbers:
    """What each model deletes when it is 99% sure of spam, and how much of that is real mail."""
    spam, numbers = ck.load_arrays("tables-spam")[0], {}
    for model, key in MODELS.items():
        deleted = spam[f"{model}_test_probs"] >= 0.99
        numbers[key] = deleted.sum()
        numbers[f"{key}_real"] = np.sum(spam["test_labels"][deleted] == 0)
    return numbers | {"spam": spam["test_labels"].sum()}


def repairs() -> Numbers:
    """Each model's test Brier score: as trained, with a temperature, and by the default repair."""
    spam, numbers = ck.load_arrays("tables-spam")[0], {}
    for model, key in MODELS.items():
        val, test = spam[f"{model}_val_probs"], spam[f"{model}_test_probs"]
        numbers[key] = ck.brier(test, spam["test_labels"])
        for method in ("temperature", "auto"):
            with warnings.catch_warnings(action="ignore", category=ck.CalibrationWarning):
                fit = ck.METHODS[method](inputs="probs").fit(val, spam["val_labels"])
            numbers[f"{key}_{method}"] = ck.brier(fit.predict_proba(test), spam["test_labels"])
    return numbers


def contest(figure: Figure) -> Numbers:
    """How far each method's Brier score is above AutoCalibration's, with a dot for each table.
    Nearly all the dots are above zero, and Dirichlet's are closest. The temperature is behind on
    every table, and no calibration further still."""
    ax, fits = figure.subplots(), ck.load_table("tables-contest").query("held_out")
    scores = fits.pivot(index=["table", "model", "seed"], columns="method", values="brier")
    log_ratios = scores.div(scores["auto"], axis=0).apply(np.log).groupby("table").mean()
    names = ["Dirichlet", "probmetrics", "vector", "isotonic", "temperature", "uncalibrated"]
    numbers: Numbers = {"tables": len(log_ratios)}
    for place, name in enumerate(names):
        behind, mean = 100 * np.expm1(log_ratios[name]), 100 * np.expm1(log_ratios[name].mean())
        ax.plot(behind, [place] * len(behind), "o", color=ck.COLORS.get(name, GREY), markersize=6)
        ax.plot(mean, place, "|", color="black", markersize=20, markeredgewidth=2)
        numbers |= {name: mean, f"{name}_least": behind.min()}
    ax.axvline(0, color=ck.COLORS["auto"])
    ax.set_yticks(range(len(names)), names)
    ax.set_xscale("asinh", linear_width=2)
    ax.set_xticks([-3, 0, 3, 10, 30, 100], ["−3", "0", "3", "10", "30", "100"])
    ax.minorticks_off()
    ax.set(xlabel="Brier score above auto's (%)", ylim=(len(names) - 0.5, -0.5))
    return numbers
