"""Bringing a calibrator that an earlier calibkit saved or pickled up to date.

A calibrator's state is its arguments and its fitted attributes, in one dict. No other module knows
what an older state looks like. Each version has fixtures in the tests.
"""

from typing import Any

import numpy as np

State = dict[str, Any]

VERSION = 3  # of the state, in saved files and in pickles alike

FURTHEST_LOGIT = 745.0  # that of the least positive float


def upgraded(state: State, version: int, method: type) -> State:
    """The state as today's class of that method expects it."""
    families = {ancestor.__name__ for ancestor in method.__mro__}
    if version < 2:
        state = version_1_arguments(families) | state
        if "classes_" in state:
            state = version_1_fit(state, families) | state
    if version < 3:
        state = version_2_additions(state, families) | state
    return state


def version_1_arguments(families: set[str]) -> State:
    """Version 1 knew only the published forms, so those are what a clone of it fits."""
    if families & {"HistogramBinning", "IsotonicCalibration"}:
        return {"smoothing": 0}
    if "BetaCalibration" in families:
        return {"smooth_targets": False}
    if "BBQ" in families:
        return {"prior": "shared"}
    return {}


def version_1_fit(state: State, families: set[str]) -> State:
    """The attributes that make today's code predict what version 1 did.

    Two faults are mended: a temperature gave probability 0 for 0, and the sigmoids put
    probabilities near 0 and 1 beyond 0 and 1 themselves.
    """
    probs = state.get("inputs") == "probs"
    added: State = {"n_columns_": state["n_features_in_"]}  # two columns kept a map each
    if "OneVsAll" in families:
        added["absent_"] = []
    if "StepFunction" in families:
        added["on_log_odds_"] = False
    if "OnLogOdds" in families:
        added["tails_"] = [np.append(limits, 0.0) if probs else None for limits in state["limits_"]]
    if "LinearScaling" in families:
        added["tails_"] = None
    if "TemperatureScaling" in families:
        added["tails_"] = np.array([-FURTHEST_LOGIT, FURTHEST_LOGIT, 0.0]) if probs else None
    return added


def version_2_additions(state: State, families: set[str]) -> State:
    """Up to version 2 there was no ceiling, and only BBQ kept some of the model's probability."""
    if "TemperatureScaling" in families:
        return {"ceiling": False}
    if "OneVsAll" in families and "classes_" in state:
        return {"unchanged_": [0.0] * state["n_columns_"]}
    return {}
