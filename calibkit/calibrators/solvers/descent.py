"""Newton's method for fits so small that SciPy's optimisers would cost more than the fit does."""

from collections.abc import Callable

from calibkit.basics.arrays import Floats

MOST_STEPS = 100
MOST_HALVINGS = 30
SMALL_FALL = 0.01  # in an NLL that is summed over the rows, where chance is worth about 1


def is_last(step: Floats, curvature: Floats) -> bool:
    """Whether the step promises so little that it may be trusted, and the next is not needed."""
    return bool(step @ curvature @ step / 2 < SMALL_FALL)


def downhill(objective: Callable[[Floats], float | Floats], point: Floats, step: Floats) -> Floats:
    """Where the step leads, once it has been halved until it leads down."""
    value = objective(point)
    for _ in range(MOST_HALVINGS):
        if objective(point + step) <= value:
            return point + step
        step = step / 2
    return point
