"""How much of the model's own probability to keep beside a map that few rows have taught.

A map fits the luck of its own rows, so it is judged on rows that it has not seen. Each answer is
(1 - u) * map(p) + u * p, and u is the share with the least NLL on those rows.
"""

import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from calibkit.basics.arrays import Floats, Ints, Weights
from calibkit.basics.warnings import CalibrationWarning
from calibkit.calibrators.wild import some

SHARES = np.arange(20) / 20  # never 1, since the model's own probability may be 0
FOLDS = 3
ENOUGH_SCORES, FEWEST_CLASSES = 500_000, 3


class Question(NamedTuple):
    """The validation rows of "is the label k?"."""

    feature: Floats
    positive: Ints
    weights: Weights

    def only(self, rows: Ints) -> "Question":
        return Question(self.feature[rows], self.positive[rows], some(self.weights, rows))


def enough_of(classes: list[int], rows: int) -> list[int]:
    """All the classes, or in a large problem an evenly spaced sample. One number needs no more."""
    count = max(FEWEST_CLASSES, ENOUGH_SCORES // rows)
    return classes[:: max(1, len(classes) // count)]


def folds_of(question: Question) -> Iterator[tuple[Question, Question]]:
    """Pairs of rows to fit to and rows to hold out. The positives are dealt out evenly."""
    # Sorted before they are shuffled, so that the order in which they came cannot matter.
    order = np.lexsort([column for column in reversed(question) if column is not None])
    order = np.random.default_rng(0).permutation(order)
    order = order[np.argsort(question.positive[order] == 0, kind="stable")]
    fold = np.arange(len(order)) % FOLDS
    for held_out in (fold == number for number in range(FOLDS)):
        if held_out.any() and not held_out.all():
            yield question.only(order[~held_out]), question.only(order[held_out])


def best_share(
    questions: Iterable[Question],
    fit_and_predict: Callable[[Question, Floats], Floats],
    as_probability: Callable[[Floats], Floats],
) -> float:
    """The u with the least NLL out of fold, summed over the questions."""
    nll = np.zeros(len(SHARES))
    for question in questions:
        for seen, new in folds_of(question):
            # What is wrong with all the rows has been said. What is wrong with a part is no news.
            with warnings.catch_warnings(action="ignore", category=CalibrationWarning):
                mapped = fit_and_predict(seen, new.feature)
            own = as_probability(new.feature)
            nll += [total_nll(mapped + share * (own - mapped), new) for share in SHARES]
    return float(SHARES[nll.argmin()])


def total_nll(answers: Floats, question: Question) -> float:
    of_outcome = np.where(question.positive, answers, 1 - answers)
    losses = -np.log(of_outcome.clip(min=1e-300))
    return float(losses.sum() if question.weights is None else losses @ question.weights)
