"""Our summaries of the logits that four Llama models gave to MMLU's questions in a public study.

The study gives no licence, so no question's logits are stored.
"""

import hashlib
import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import calibkit as ck
from experiments.downloads import download
from experiments.folders import data_folder
from experiments.store import store_table

REPOSITORY = "alecwangcq/llm-calibration"
ADDRESS = f"https://github.com/{REPOSITORY}/archive/b267b91a928e89827932822d4814fa47ee58df86.zip"
# Of the tables inside, in the order of their names: GitHub may pack one commit in different ways.
CHECKSUM = "00536015d6a988aa149bb089095656d3f4abae14657b6344610a38992f6f8ffb"
MODELS = {"8B_base": "8B base", "8B": "8B chat", "70B_base": "70B base", "70B": "70B chat"}
TABLE = re.compile(r".*/results/cali_(?P<model>\w+)/(?P<subject>\w+)_test_logits\.csv")
LETTERS = ["A", "B", "C", "D"]
LOGITS = [f"Logit_{letter}" for letter in LETTERS]
QUESTION, KEY = ["0", "1", "2", "3", "4"], "5"  # the source's columns: text and options; answer
BINS = 15


def read_models(path: Path) -> dict[str, pd.DataFrame]:
    """Each model's table of questions. A question that MMLU repeats is kept once."""
    subjects, digest = defaultdict(list), hashlib.sha256()
    with zipfile.ZipFile(path) as archive:
        for name in sorted(archive.namelist()):
            if found := TABLE.fullmatch(name):
                content = archive.read(name)
                digest.update(content)
                text = dict.fromkeys(QUESTION, str)
                table = pd.read_csv(io.BytesIO(content), dtype=text, keep_default_na=False)
                subjects[found["model"]].append(table.assign(subject=found["subject"]))
    if digest.hexdigest() != CHECKSUM:
        raise FileNotFoundError(f"{path} holds other tables than ours. Replace it with {ADDRESS}.")
    return {
        name: pd.concat(subjects[folder]).drop_duplicates(QUESTION)
        for folder, name in MODELS.items()
    }


def held_out_answers(table: pd.DataFrame) -> pd.DataFrame:
    """Every second question, as answered and after each calibrator, fitted on the others."""
    logits, labels = table[LOGITS].to_numpy(), table[KEY].map(LETTERS.index).to_numpy()
    val, test = slice(0, None, 2), slice(1, None, 2)
    with warnings.catch_warnings():  # of the lean towards some letters, which we measure below
        warnings.simplefilter("ignore", ck.CalibrationWarning)
        temperature = ck.TemperatureScaling(ceiling=False).fit(logits[val], labels[val])
    vector = ck.VectorScaling(penalty=0).fit(logits[val], labels[val])
    methods = {
        "uncalibrated": ck.softmax(logits[test]),
        "temperature": temperature.predict_proba(logits[test]),
        "vector": vector.predict_proba(logits[test]),
    }
    parts = []
    for method, probs in methods.items():
        confidence, right = ck.top_label(probs, labels[test])
        columns = {
            "method": method,
            "subject": table["subject"].to_numpy()[test],
            "T": temperature.temperature_,
            "confidence": confidence,
            "right": right.astype(int),
            "excess": confidence - right,
            "nll": -np.log(probs[np.arange(len(probs)), labels[test]]),
            "says_a": probs.argmax(axis=1) == 0,
            "key_is_a": labels[test] == 0,
        }
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts)


def counted(answers: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """For each group: its size, how many were right, and its excess with the standard error."""
    return answers.groupby(by, sort=False).agg(
        questions=("right", "size"),
        right=("right", "sum"),
        confidence=("confidence", "mean"),
        excess=("excess", "mean"),
        excess_se=("excess", "sem"),
    )


def overall(answers: pd.DataFrame) -> pd.DataFrame:
    """A line for each model and method. `T` is the model's fitted temperature in every line."""
    by = ["model", "method"]
    groups = answers.groupby(by, sort=False)
    table = counted(answers, by).join(groups[["T", "nll", "says_a", "key_is_a"]].mean())
    table["ece"] = [ck.ece(part["confidence"], part["right"], BINS) for _, part in groups]
    table["auc"] = [roc_auc_score(part["right"], part["confidence"]) for _, part in groups]
    return table


def make_summaries() -> None:
    models = read_models(download(ADDRESS, data_folder() / "mmlu" / "llm-calibration.zip", None))
    parts = [held_out_answers(table).assign(model=name) for name, table in models.items()]
    answers = pd.concat(parts, ignore_index=True)
    answers["bin"] = np.ceil(BINS * answers["confidence"]).astype(int)
    info = {
        "data": "Summaries of Llama's answers to every second question of MMLU's test set",
        "credit": f"Questions: Hendrycks et al. 2021. Logits: github.com/{REPOSITORY} (no licence)",
    }
    bins = counted(answers, ["model", "method", "bin"])[["questions", "right", "confidence"]]
    store_table("mmlu-llama-bins", bins.sort_index().reset_index(), info)
    subjects = counted(answers, ["model", "method", "subject"])
    store_table("mmlu-llama-subjects", subjects.reset_index(), info)
    store_table("mmlu-llama", overall(answers).reset_index(), info)


JOBS: dict[str, Callable[[], None]] = {"mmlu-llama": make_summaries}
