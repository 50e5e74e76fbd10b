"""Whether a model that was refitted on newer rows may follow the champion without beating it.

No row is left to judge such a model on, and what it learned last is what makes it better. So it is
asked only to show that nothing broke.
"""

from dataclasses import dataclass

import numpy as np

from outsample.api import Array, draw
from outsample.registry import Registry
from outsample_flows.promotion.champion import Champion
from outsample_flows.promotion.new_rows import fault_of_new_rows
from outsample_flows.promotion.record import Record, loss_of_rows

CHANGED = 0.001  # the share of shared rows that may differ in a history that is the same
FEWEST_ROWS = 0.5  # as a share of the champion's
MARGIN = 0.05  # by which a held-out loss may exceed the champion's own on the same period
REDEFINED = 1.0  # by which the champion's own may rise on those periods, as when units change
MOST_ROWS = 50_000


@dataclass(frozen=True)
class Succession:
    follows: bool
    why: str
    same_history: bool = False
    broken: bool = False
    """Whether the new rows look broken, so that a comparison on them would mean nothing."""


def succession(ours: Record, champion: Champion) -> Succession | None:
    """None unless we were refitted on rows that go on from the champion's, in the same time."""
    theirs = champion.record
    if not ours.about.refitted or ours.about.time is None or ours.about.time != theirs.about.time:
        return None
    if not ours.times.min() <= theirs.times.max() < ours.times.max():
        return None
    if len(ours.keys) < FEWEST_ROWS * len(theirs.keys):
        return Succession(False, f"it has only {len(ours.keys):,} rows, for {len(theirs.keys):,}")
    if fault := fault_of_new_rows(champion, ours.times > theirs.times.max()):
        return Succession(False, fault, broken=True)
    if ours.about.settings == theirs.about.settings and _changed(ours, theirs) <= CHANGED:
        return Succession(True, "the settings and the earlier rows are the same", same_history=True)
    pairs = [_on_shared_periods(ours.held_out, theirs.held_out, tested) for tested in (0, 1)]
    if ours.about.loss != theirs.about.loss or not pairs[0]:
        return None
    change = "the settings or the earlier rows have changed"
    if (worse := max(_excess(*pair) for pair in pairs if pair)) > MARGIN:
        return Succession(
            False, f"{change}, and it did {worse:.0%} worse on the same held-out periods"
        )
    if _excess(*_now_and_then(champion, ours.times)) > REDEFINED:
        return Succession(False, f"{change}, so much that the champion no longer fits them")
    return Succession(True, f"{change}, but it did as well on the same held-out periods")


def _excess(new: float, old: float) -> float:
    return (new - old) / max(abs(old), 1e-300)


def _now_and_then(champion: Champion, times: Array) -> tuple[float, float]:
    """Its loss on the periods that it once held out: as the rows now are, and as they were."""
    held_out, loss = champion.record.held_out, loss_of_rows(champion.dataset.problem, Registry())
    held_out = held_out[np.isin(held_out[:, 0], times)]
    at = draw(np.flatnonzero(np.isin(times, held_out[:, 0])), MOST_ROWS)
    predictions, truth = champion.answers(at, loss), champion.dataset.rows.truth.take(at)
    return float(loss.risk(predictions, truth)), float(held_out[:, 2].sum() / held_out[:, 3].sum())


def _changed(ours: Record, theirs: Record) -> float:
    """Of the rows in the period that both have, the larger share that only one has."""
    # A window may cut its first timestamp short, and the last may not have been complete.
    first, last = max(ours.times.min(), theirs.times.min()), theirs.times.max()
    new = ours.answers[(ours.times > first) & (ours.times < last)]
    old = theirs.answers[(theirs.times > first) & (theirs.times <= last)]
    if not len(new) or not len(old):
        return 1.0
    return float(max(np.mean(~np.isin(new, theirs.answers)), np.mean(~np.isin(old, ours.answers))))


def _on_shared_periods(ours: Array, theirs: Array, tested: int) -> tuple[float, float] | None:
    ours, theirs = (table[table[:, 1] == tested] for table in (ours, theirs))
    _, new, old = np.intersect1d(ours[:, 0], theirs[:, 0], return_indices=True)
    if not len(new):
        return None
    first, second = (rows[:, 2].sum() / rows[:, 3].sum() for rows in (ours[new], theirs[old]))
    return float(first), float(second)
