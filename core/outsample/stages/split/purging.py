"""Splits in time: the test rows are the latest, and no label reaches from training into them."""

from dataclasses import replace

import numpy as np

from outsample.api import Array
from outsample.api.splitter import start_of_last
from outsample.data.dataset import Rows
from outsample.data.time.periods import ticks, uniqueness
from outsample.errors import InputError
from outsample.spec import Spec

FEWEST_TO_TRAIN = 4


def latest(rows: Rows, given_test: int, spec: Spec) -> Array:
    """Which rows are test rows."""
    times = rows.roles["time"]
    if spec.test is None:
        return (times >= start_of_last(times.to_numpy(), spec.test_size)).to_numpy()
    sealed = np.arange(len(rows)) >= len(rows) - given_test
    if given_test and times[~sealed].max() >= times[sealed].min():
        raise InputError(
            f'With --time, test rows must be the latest, but their "{times.name}" starts at '
            f"{times[sealed].min()} and the other rows go on to {times[~sealed].max()}."
        )
    return sealed


def before(rows: Rows, held_out: Array, spec: Spec) -> Array:
    """The rows that a model may learn from if it is to be judged on those at `held_out`."""
    starts, ends = ticks(rows.roles)
    embargo = int(spec.embargo * (starts.max() + 1)) if "label_end" in rows.roles else 0
    allowed = ends < starts[held_out].min() - embargo
    if (groups := rows.roles.get("group")) is not None:
        allowed &= ~groups.isin(groups.iloc[held_out]).to_numpy()
    return np.flatnonzero(allowed)


def weighed(rows: Rows) -> Rows:
    """With overlapping labels sharing the weight of the time that they cover."""
    if "label_end" not in rows.roles:
        return rows
    shares = uniqueness(rows.roles)
    weights = rows.truth.weights * shares / shares.mean()
    return replace(rows, truth=replace(rows.truth, weights=weights))


def too_little_past(rows: Rows) -> InputError:
    times = rows.roles["time"]
    advice = "Bring a longer history."
    if "group" in rows.roles:
        advice = (
            f'Rows whose "{rows.roles["group"].name}" is also held out are left out. If the same '
            "entities go on through time, name them with --series and not --group."
        )
    elif "label_end" in rows.roles:
        advice = "Rows whose labels reach the held-out rows are purged. Bring a longer history."
    return InputError(f'Too few rows come early enough in "{times.name}" to learn from. {advice}')
