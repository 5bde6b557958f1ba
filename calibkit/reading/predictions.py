"""Scores and labels from a file of predictions, and what kind of score they are."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from calibkit._inputs.checks import ONE, check_choice
from calibkit._inputs.kinds import Kind, inputs_for, marked
from calibkit.basics.arrays import Floats, Ints
from calibkit.basics.warnings import warn
from calibkit.reading import cells, tables
from calibkit.reading import classes as layout
from calibkit.reading import columns as col

ENCODING = 'The file is not in the encoding that was tried. Give its own, as in encoding="cp1252".'


class Predictions(tuple[Floats, Ints]):
    """What `read_predictions` returns: the pair `(scores, labels)`, and how it was read.

    Attributes
    ----------
    kind : "logits", "probs" or "confidences"
        What the scores are. They remember it, so a calibrator for the other kind refuses them.
    inputs : "logits" or "probs"
        What to tell a calibrator, as in `ck.TemperatureScaling(inputs=read.inputs)`.
    classes : list of str
        Label k stands for `classes[k]`, and column k of the scores is its score. A lone column
        is the score of `classes[1]`. For confidences they are "wrong" and "correct".
    columns : list of str
        The file's name for each column of the scores.
    """

    kind: Kind
    inputs: Literal["logits", "probs"]
    classes: list[str]
    columns: list[str]


def read_predictions(
    path: str | os.PathLike[str] | pd.DataFrame,
    *,
    label: str | None = None,
    scores: str | Sequence[str] | None = None,
    prediction: str | None = None,
    classes: Iterable[Any] | None = None,
    inputs: Literal["logits", "probs"] | None = None,
    percent: bool | None = None,
    ignore: Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> Predictions:
    """Read `(scores, labels)` from a CSV, JSON, Parquet, XLSX or NPZ file, or from a DataFrame.

    Beside the true classes, the table holds a column a class, or one score for a binary problem,
    or the predicted class and its confidence. The book's page "File formats" has the details.

    Parameters
    ----------
    path : str, Path or DataFrame
        The table. Where it has two readings, an error says which of these arguments settles it.
    label, prediction : str, optional
        The columns of true and of predicted classes. The second marks the score as a confidence.
    scores : str or list of str, optional
        The score columns in the order that you want, or how their names start.
    classes : list, optional
        The classes in the order of the model's outputs; for one score, `[negative, positive]`.
    inputs, percent : optional
        Whether the scores are "logits" or "probs", and whether they are percentages.
    ignore : list of str
        Columns to leave out.
    sheet, encoding : str, optional
        The sheet of a workbook, and the encoding of a text file that is not Unicode.

    Returns
    -------
    Predictions
        Unpacks as `scores, labels`. Its `kind` and `classes` say how the table was read.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("pets.csv").write_text("id;dog;cat;label\\n7;0,9;0,1;dog\\n8;0,3;0,7;cat\\n")
    >>> scores, labels = read = ck.read_predictions("pets.csv")
    >>> read.kind, read.classes, scores.tolist(), labels.tolist()
    ('probs', ['dog', 'cat'], [[0.9, 0.1], [0.3, 0.7]], [0, 1])
    """
    wanted = col.Wanted(label, prediction)
    given = [] if classes is None else [cells.text(name) for name in classes]
    check_choice(inputs or "logits", "inputs", "logits", "probs")
    try:
        raw = path if isinstance(path, pd.DataFrame) else tables.read(path, wanted, sheet, encoding)
        table = tables.tidied(raw)
        table = table.drop(columns=[cells.choose(name, table) for name in np.ravel(ignore)])
        guess = table.pop(cells.choose(prediction, table)) if prediction else None
        truth = table.pop(cells.choose(label, table) if label else col.find_labels(table))
        seen = set(cells.names_in(truth))
        unit = "$^" if any(re.search(col.PERCENT, name) for name in seen) else col.PERCENT
        if scores is None:
            columns = col.find_scores(table, set(given) or seen, bool(given), unit)
        else:
            columns = col.pick_scores(table, scores, unit)
        if garbled := [name for name in [*seen, *columns.values()] if cells.UNDECODED in name]:
            raise ValueError(f"The class {min(garbled)!r} is garbled.")
        if len(columns) == 1:
            values, kind = read_scores(table, columns, inputs, percent, unit)
            [(column, named)], values = columns.items(), values[:, 0]
            score = pd.Series(values, table.index, name=column)
            names, labels = layout.lone_score(table, named, score, truth, guess, given)
        else:
            ordered = not (scores is None or isinstance(scores, str))
            columns, names, labels = layout.many_scores(columns, truth, given, ordered)
            values, kind = read_scores(table, columns, inputs, percent, unit)
            layout.warn_if_mixed_up(labels, values.argmax(axis=1), names)
        col.refuse_to_pool(table.drop(columns=list(columns)))
    except ValueError as error:
        source = "" if isinstance(path, pd.DataFrame) else f"{path}: "
        undecoded = isinstance(error, UnicodeError) or cells.UNDECODED in str(error)
        raise ValueError(f"{source}{error} {ENCODING if undecoded else ''}".strip()) from None
    no_error = all(labels == (values.argmax(axis=1) if values.ndim == 2 else values > 0.5))
    if no_error and len(labels) >= 20 and not label and col.called("labels?|class", truth.name):
        warn("No row is wrong", f"if {truth.name!r} holds predictions, name the truth with label=.")
    if names is layout.RIGHT_OR_WRONG:
        kind = "confidences" if kind == "probs" else kind
        labels = marked(labels, "confidences")
    # Numbered columns are always in order. Named ones keep their names, for a calibrator.
    heads = tuple(names) if len(columns) > 1 and not cells.is_whole(names) else ()
    result = Predictions((marked(values, kind, heads), labels))
    result.kind, result.inputs = kind, inputs_for(kind)
    result.columns, result.classes = list(columns), list(names)
    return result


def read_scores(
    table: pd.DataFrame, columns: col.Columns, inputs: Kind | None, percent: bool | None, unit: str
) -> tuple[Floats, Kind]:
    """The scores as an (n, K) array, and their kind. Percentages become fractions."""
    signs = any("%" in str(table[name].iloc[0]) for name in columns)
    values = np.column_stack([cells.numbers_in(table[name], signs) for name in columns])
    if percent is None and not signs and inputs != "logits":
        low, high = values.min(), values.max()
        percent = any(re.search(unit, name) for name in columns)
        if percent != (low >= 0 and high > ONE):
            row, k = divmod(int(values.argmax()), len(columns))
            raise ValueError(
                f"The scores run from {low:g} to {high:g} (row {table.index[row]}, column "
                f"{list(columns)[k]!r}). If they are percentages, pass percent=True. If that "
                "cell is right and they are not, pass percent=False."
            )
    values = values / 100 if percent or signs else values
    return values, inputs or kind_of_scores(table, columns, values, percent or signs)


def kind_of_scores(table: pd.DataFrame, columns: col.Columns, values: Floats, scaled: bool) -> Kind:
    """Logits or probabilities, where the numbers and the words in the columns' names agree."""
    words = " ".join(col.word_and_class(name)[0] for name in columns if name != columns[name])
    lone, outside = len(columns) == 1, (values < 0) | (values > ONE)
    if lone and re.search("log_?p", words):
        raise ValueError("One log-probability is no logit. Give np.exp of it, in a DataFrame.")
    if outside.any() and not scaled and ("log" in words or "prob" not in words):
        return "logits"
    for name, bad in zip(columns, outside.T):
        cells.refuse_cells(table[name], bad, 'is no probability. For logits, pass inputs="logits".')
    off = np.median(abs(values.sum(axis=1) - 1)) > 0.02 + 0.005 * len(columns)  # past rounding
    if "logit" in words if lone else off:
        raise ValueError(
            f"The scores in {cells.listed(columns)} lie between 0 and 1, but "
            f"{'are called logits' if lone else 'do not sum to 1'}. Say what they are with "
            'inputs="logits" or "probs", or give one model\'s columns with scores=.'
        )
    return "probs"
