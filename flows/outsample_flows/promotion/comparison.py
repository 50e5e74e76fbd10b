"""Scores a challenger and a champion on the test rows that neither was trained on."""

from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from outsample.api import Array, Loss, draw
from outsample.data.dataset import Dataset, Rows, units_of
from outsample.execution import JobError
from outsample.model import Model
from outsample.statistics.comparison import paired_comparison
from outsample_flows.promotion.champion import Champion, Unfair, aligned
from outsample_flows.promotion.record import Record
from outsample_flows.promotion.succession import Succession, succession

FEWEST_ROWS = 20
FEWEST_UNITS = 5
MOST_ROWS = 50_000


class Comparison(BaseModel):
    loss: str
    rows: int
    challenger_loss: float
    champion_loss: float
    interval: tuple[float, float]
    """For the challenger's loss less the champion's. Each end is a one-sided 95% bound."""


@dataclass(frozen=True)
class Contest:
    dataset: Dataset
    test: Rows
    challenger: Model
    """As it was measured: before any refit."""
    record: Record | None
    predictions: Array = None
    """The challenger's for the test rows, where they are at hand."""


@dataclass(frozen=True)
class Meeting:
    """What came of setting the challenger beside the champion."""

    comparison: Comparison | None = None
    unfair: str | None = None
    """Why there is no comparison."""
    damage: str | None = None
    """Why the champion's files can never load."""
    succession: Succession | None = None
    later: bool = False
    """With no champion: whether the name has earlier versions all the same."""


def meet(contest: Contest, model: Model, record: Record) -> Meeting:
    """Set the challenger beside a champion and its record."""
    follows = None
    try:
        champion = Champion.meeting(model, record, contest.dataset)
        follows = succession(contest.record, champion) if contest.record else None
        if follows and (follows.follows or follows.broken):
            return Meeting(succession=follows)
        return Meeting(compare(contest, champion), succession=follows)
    except Unfair as why:
        return Meeting(unfair=str(why), succession=follows)
    except Exception as error:  # a plugin's fault must not keep the version from being recorded
        return Meeting(unfair=f"scoring it raised {JobError.of(error)}", succession=follows)


def compare(contest: Contest, champion: Champion) -> Comparison:
    """Raises Unfair if the champion has seen nearly all of the test rows."""
    dataset, test = contest.dataset, contest.test
    chosen = draw(_unseen(dataset.rows, champion.seen(), test.origins), MOST_ROWS)
    rows, at, loss = test.take(chosen), test.origins[chosen], dataset.problem.loss
    model, known = contest.challenger, contest.predictions
    ours = model.predictions(rows.inputs) if known is None else known[chosen]
    ours = aligned(model, ours, dict(rows.truth.columns), rows.truth, loss)
    reigning = champion.answers(at, loss)
    if loss.overrides(Loss, "decide"):
        loss = loss.tuned(rows.truth.values, rows.truth)  # a rule that leaves decisions as they are
    units = units_of(rows)
    if (count := len(np.unique(units))) < FEWEST_UNITS:
        raise Unfair(
            f"the test rows that it has not seen come from only {count} groups or periods, and a "
            f"comparison needs {FEWEST_UNITS}"
        )
    paired = paired_comparison(loss, ours, reigning, rows.truth, units)
    if not np.isfinite(paired.interval).all():
        raise Unfair(f"{loss.name} is not finite for both models")
    return Comparison(
        loss=str(dataset.problem.loss),
        rows=len(rows),
        challenger_loss=paired.first_loss,
        champion_loss=paired.second_loss,
        interval=paired.interval,
    )


def _unseen(rows: Rows, seen: Array, test: Array) -> Array:
    """Positions among the test rows."""
    # New rows of a group that it knows flatter the champion, so they are the second choice.
    if (groups := rows.roles.get("group")) is not None:
        strangers = np.flatnonzero(~groups.isin(groups[seen]).to_numpy()[test])
        if len(strangers) >= FEWEST_ROWS and groups.iloc[test[strangers]].nunique() >= FEWEST_UNITS:
            return strangers
    if len(unseen := np.flatnonzero(~seen[test])) < FEWEST_ROWS:
        raise Unfair(
            f"only {len(unseen)} of the {len(test)} test rows are new to it, and a comparison "
            f"needs {FEWEST_ROWS}. New rows will allow one"
        )
    return unseen
