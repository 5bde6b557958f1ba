"""The classes, and each row's label, in each of the three layouts."""

import numpy as np
from pandas import DataFrame, Series, to_numeric

from calibkit.basics.arrays import Ints
from calibkit.basics.warnings import warn
from calibkit.reading.cells import is_whole, listed, names_in, positions, refuse_cells
from calibkit.reading.columns import CONFIDENCE, CORRECT, PREDICTION, Columns, called, find

NO_YES = ["0 1", "-1 1", "false true", "no yes", "n y", "negative positive", "neg pos"]
NO, YES = zip(*map(str.split, NO_YES))
RIGHT_OR_WRONG = ["wrong", "correct"]
ONE_CLASS = "If it is always for one class, pass classes=[the other class, that class]."
TOP_CLASS = "If it is for the predicted class, name the column of those with prediction=."

Names = list[str]  # of classes


def class_indices(truth: Series, names: Names, by_place: bool, advice: str) -> Ints:
    """Each label's place among the names. With `by_place`, the labels may be those places."""
    labels = positions(truth, names)
    if by_place and labels.max() < 0:
        labels = positions(truth, map(str, range(len(names))))
    refuse_cells(truth, labels < 0, f"is none of the classes {listed(names)}. {advice}")
    return labels


def many_scores(
    columns: Columns, cells: Series, given: Names, ordered: bool
) -> tuple[Columns, Names, Ints]:
    """The columns in order, their classes, and the labels, of a file with a column a class."""
    truth, named, count = names_in(cells), list(columns.values()), len(columns)
    if not ordered:  # by number, or else as the given classes go, or else as the file has them
        rank = dict(zip(columns, map(int, named) if is_whole(named) else positions(named, given)))
        columns = dict(sorted(columns.items(), key=lambda item: rank[item[0]]))
    names = given or list(columns.values())
    if not count or len(names) != count or len(set(names)) != count:
        raise ValueError(f"{listed(columns)} need a class each. Choose with scores= or classes=.")
    places = positions(columns.values(), names)
    # Numbers are a column's place, so classes= may rename them. Names must agree with it.
    renamed = places.max() < 0 or (is_whole(named) and (ordered or places.min() < 0))
    if not renamed and list(places) != list(range(count)):
        raise ValueError(f"{listed(columns)} do not match classes=. Give their order with scores=.")
    counted = names in ([str(first + k) for k in range(count)] for first in (0, 1))
    if counted and not given and not truth.isin(["0", str(count)]).any():
        raise ValueError("Do the labels count from 0 or from 1? Give each column's with classes=.")
    advice = "Mend that row, or give each column's label, in the model's order, with classes=."
    return columns, names, class_indices(truth, names, bool(given or ordered), advice)


def lone_score(
    table: DataFrame, named: str, score: Series, cells: Series, guess: Series | None, given: Names
) -> tuple[Names, Ints]:
    """The classes and labels that go with one score: a confidence, or one class's of two."""
    truth, settled = names_in(cells), len(given) == 2
    for_another = called("true.*|label", named) or positions([named], truth.unique())[0] >= 0
    may_be_top = guess is None and not for_another and not called(CORRECT, truth.name)
    if may_be_top and (found := find(table.columns.drop([score.name]), PREDICTION, "prediction")):
        predicted = names_in(table[found]).str.casefold()
        confident = called(CONFIDENCE, score.name) and (score.min() >= 0.5 or truth.nunique() > 2)
        if predicted.nunique() > 2 or (confident and not settled):
            guess = table[found]
        # One class's score is above some threshold just where that class is predicted.
        elif not settled and score[predicted.isin(YES)].min() < score[~predicted.isin(YES)].max():
            raise ValueError(f"Which class is column {score.name!r} for? {ONE_CLASS} {TOP_CLASS}")
    if guess is None:
        return one_score(score, named, truth, given)
    refuse_cells(score, ~score.between(0, 1), "is no confidence.")
    return RIGHT_OR_WRONG, correctness(cells, guess, given)


def one_score(score: Series, named: str, truth: Series, given: Names) -> tuple[Names, Ints]:
    """The negative and the positive class, and labels that are 1 for the positive."""
    common = list(truth.value_counts().index[:2])
    usual = [list(pair) for pair in zip(NO, YES) if positions(common, pair).min() >= 0]
    names = given or (usual[0] if usual else common)
    scored = positions([named], names)[0]
    # A score that never falls below one half may well be the top class's.
    top = called(CONFIDENCE, score.name) or score.between(0.5, 1).all()
    doubt = (top and not called(CORRECT, truth.name)) or named.lower() in NO or not usual
    if len(names) != 2 or names[0] == names[1] or (doubt and not given and scored < 0):
        raise ValueError(f"Which class is column {score.name!r} for? {ONE_CLASS} {TOP_CLASS}")
    names = names[::-1] if scored == 0 and not given else names
    labels = class_indices(truth, names, True, f"It serves two classes only. {TOP_CLASS}")
    warn_if_mixed_up(labels, np.asarray(score > score.median(), np.intp), names)
    return RIGHT_OR_WRONG if called(CORRECT, truth.name) else names, labels


def correctness(labels: Series, guesses: Series, given: Names) -> Ints:
    """1 where the prediction is right. A missing or mistyped class must not pass for a mistake."""
    truth, guess = names_in(labels), names_in(guesses)
    for column, other in [(truth, guess), (guess, truth)]:
        known = {*other.unique(), *given}
        strange = positions(column, known) < 0
        if strange.any() and is_whole(known):  # a number between two classes is a class too
            numbers = to_numeric(column.where(column.str.fullmatch("[0-9]+")))
            strange &= ~numbers.between(min(map(int, known)), max(map(int, known))).to_numpy()
        advice = f"Mend such rows, or list real ones: classes=[{listed(column[strange].unique())}]."
        refuse_cells(column, strange, f"is never in {other.name!r}. {advice}")
    names = min(guess.unique(), truth.unique(), key=len)  # twins must be in both to be two classes
    correct = positions(truth, names) == positions(guess, names)
    true, chosen = (c.astype(str).str.strip().str.normalize("NFC") for c in (labels, guesses))
    respelt = correct & (true != chosen) & (true.isin(chosen.unique()) | chosen.isin(true.unique()))
    problem = "may or may not be its label. Write one class alike, or set two apart with a letter."
    refuse_cells(chosen, respelt, problem)
    return np.asarray(correct, np.intp)


def warn_if_mixed_up(labels: Ints, top: Ints, names: Names) -> None:
    """Names can mislead: is a class chosen far more often on another's rows than on its own?"""
    size = np.bincount(labels, minlength=len(names))
    recall = np.bincount(labels, labels == top, len(names)) / np.maximum(size, 1)
    pairs, count = np.unique(labels * len(names) + top, return_counts=True)
    true, chosen = np.divmod(pairs, len(names))
    swapped = (count >= 10) & (count / size[true] > recall[chosen] + 0.4)
    if swapped.any():
        k = np.argmax(count * swapped)
        taken = f"rows labelled {names[true[k]]!r} are taken for {names[chosen[k]]!r}"
        warn("The classes look mixed up", f"{taken}. Are they named and numbered alike?")
