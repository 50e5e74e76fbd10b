"""Tells rows that were added by a broken export from rows of a world that has changed."""

import numpy as np
import pandas as pd

from outsample.api import Array, draw
from outsample.errors import listed
from outsample_flows.promotion.champion import Champion

FAR = 20  # standard deviations of the earlier answers; a change of units goes further
FEWEST_BLANK = 20
RARELY_BLANK = 0.1
FEWEST_TO_CORRELATE = 50
FALSE_RELATIONS = 0.01  # how often shuffled answers pass for related ones
MOST_ROWS = 5000


def fault_of_new_rows(champion: Champion, is_new: Array) -> str | None:
    """What looks broken in these of the dataset's rows, to follow "but". None if nothing does."""
    new, old = (draw(np.flatnonzero(side), MOST_ROWS) for side in (is_new, ~is_new))
    answers, inputs = champion.dataset.rows.truth.values, champion.inputs
    spread = answers[~is_new].std(axis=0)
    distance = np.median(np.abs(answers[new] - answers[~is_new].mean(axis=0)), axis=0)
    if not champion.dataset.rows.truth.labels and (distance > FAR * spread).any():
        return "their answers are far outside all earlier ones"
    given = champion.model.problem.schema.given
    now, before = (inputs.iloc[rows].isna().mean() for rows in (new, old))
    blank = [c.read_from for c in given if now[c.name] == 1 and before[c.name] < RARELY_BLANK]
    if blank and len(new) >= FEWEST_BLANK:
        return f"{listed(blank, 5)} is blank in all of them"
    if len(new) >= FEWEST_TO_CORRELATE and _unrelated(champion, new, old):
        return "their answers go with neither the champion's predictions nor any input"
    return None


def _unrelated(champion: Champion, new: Array, old: Array) -> bool:
    """Whether the new rows show no relation, where so many of the earlier ones plainly would."""
    from scipy.special import ndtri

    def correlations(rows: Array) -> Array:
        inputs = champion.inputs.iloc[rows].reset_index(drop=True)
        known = np.c_[champion.model.predictions(inputs), inputs.select_dtypes("number")]
        x, y = map(_standard_ranks, (known, champion.dataset.rows.truth.values[rows]))
        return np.abs(x.T @ y) / len(rows)

    now = correlations(new)
    chance = -ndtri(FALSE_RELATIONS / 2 / now.size) / np.sqrt(len(new))
    return bool(now.max() < chance and correlations(old).max() > 2 * chance)


def _standard_ranks(table: Array) -> Array:
    ranks = pd.DataFrame(table).rank()
    return ((ranks - ranks.mean()) / ranks.std(ddof=0)).fillna(0).to_numpy()
