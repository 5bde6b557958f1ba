"""Keeping a few absurd scores from deciding a fit.

NLL has no upper limit, so one true class logged as -9999 can outweigh ten thousand ordinary rows.
The Brier score charges no row more than 2. So where a few rows lie far beyond the rest, the map is
fitted with and without them, and the Brier score of all the rows chooses between the two.
"""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from calibkit.basics.arrays import Floats, Ints, Weights, row_blocks
from calibkit.basics.warnings import warn

Map = TypeVar("Map")
Mask = NDArray[np.bool_]
Rows = Mask | slice

EVERY_ROW = slice(None)
FEW, JUMP_FOR_FEW = 0.01, 2  # this share of the rows is far if twice as far out as all the others
MANY, JUMP_FOR_MANY = 0.1, 10  # more rows need a wider gap, or it may be how the model behaves
HUGE_LOG_ODDS = 50.0  # no model means these, but a mask may be written so
LEAST_GAIN = 0.1  # in the Brier score summed over the rows; for less, the plain fit stays


def far_rows(sizes: Floats, ordinary: float, most: float = MANY) -> list[Mask]:
    """The sets of rows that a jump in size parts from the rest. There is usually none.

    No size up to `ordinary` is remarkable, however small the others are. A set holds one row, or
    up to the share `most` of them, and never all.
    """
    count = min(max(1, int(most * len(sizes))), len(sizes) - 1)
    if ordinary == 0 or sizes.max() <= JUMP_FOR_FEW * ordinary:
        return []
    top = np.sort(sizes)[-count - 1 :].clip(min=ordinary)
    beyond = np.arange(len(top) - 1, 0, -1)  # how many rows each gap parts from the rest
    jump = np.where(beyond <= max(1, FEW * len(sizes)), JUMP_FOR_FEW, JUMP_FOR_MANY)
    before_a_jump = top[:-1][top[1:] / jump > top[:-1]]
    if len(before_a_jump) == 0:
        return []
    return [sizes > size for size in np.unique(before_a_jump[[0, -1]])]


def far_log_odds(z: Floats) -> list[Mask]:
    """A few rows far from the median, whatever the scores' unit, or any number with huge ones.

    Smooth targets make even a row on the right side costly, if it is far enough out.
    """
    step = 1 + len(z) // 1000
    distances = np.abs(z - np.median(z[::step]))
    few = far_rows(distances, typical(distances[::step]))
    return few + far_rows(np.abs(z), HUGE_LOG_ODDS, most=1)


def typical(sizes: Floats) -> float:
    """The median of the sizes that are neither 0 nor infinite, or 0 if there are none."""
    usable = sizes[(sizes > 0) & np.isfinite(sizes)]
    return float(np.median(usable)) if len(usable) else 0.0


def best_despite(
    far: list[Mask], fit: Callable[[Rows], Map], brier: Callable[[Map], float]
) -> tuple[Map, Mask | None]:
    """The fit to every row, unless leaving out a set of far rows gives a better Brier score.

    The second result is that set.
    """
    best, left_out = fit(EVERY_ROW), None
    if far:
        to_beat = brier(best) - LEAST_GAIN
        for rows in far:
            other = fit(~rows)
            if (loss := brier(other)) < to_beat:
                best, to_beat, left_out = other, loss, rows
    return best, left_out


def warn_left_out(rows: Mask | None) -> None:
    if rows is not None:
        warn(
            "Rows with wild scores were left out of the fit",
            f"{rows.sum():,} of {len(rows):,} lay far beyond the rest. If a number such as -9999 "
            "stands for a missing score, new rows that hold it will be overconfident too.",
        )


def total_brier(
    predict: Callable[[Floats], Floats], scores: Floats, labels: Ints, weights: Weights
) -> float:
    """The Brier score of `predict(scores)`, of shape (n, K), summed over rows and classes."""
    losses = brier_in_blocks(predict, scores, labels)
    return float(losses.sum() if weights is None else losses @ weights)


def brier_in_blocks(predict: Callable[[Floats], Floats], scores: Floats, labels: Ints) -> Floats:
    """Each row's part in that, before its weight."""
    blocks = row_blocks(scores)
    return np.concatenate([brier_by_row(predict(scores[rows]), labels[rows]) for rows in blocks])


def shares(rows: Floats | Ints, weights: Weights) -> Floats:
    """Each row's share of the whole."""
    return np.full(len(rows), 1 / len(rows)) if weights is None else weights / weights.sum()


def mean_and_noise(values: Floats, weights: Weights) -> tuple[float, float]:
    """The mean over the rows, and its standard error."""
    share = shares(values, weights)
    mean = float(values @ share)
    return mean, float(np.linalg.norm((values - mean) * share))


def brier_by_row(probs: Floats, labels: Ints) -> Floats:
    return np.asarray(np.vecdot(probs, probs) - 2 * probs[np.arange(len(labels)), labels] + 1)


def some(weights: Weights, rows: Rows | Ints) -> Weights:
    """The weights of those rows."""
    return None if weights is None else weights[rows]
