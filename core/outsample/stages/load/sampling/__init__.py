"""Draws a sample of a table while it is read, batch by batch."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from outsample.api import Array
from outsample.api.tables.limits import check_sample
from outsample.data.dataset import Sample
from outsample.errors import InputError, figure, listed
from outsample.spec import Spec
from outsample.stages.load.sampling.classes import BLANK, MOST_CLASSES, ClassCounts, GroupStrata
from outsample.stages.load.sampling.keys import CopyCounter
from outsample.stages.load.sampling.reservoir import Reservoir
from outsample.stages.load.sampling.stream import DataRows
from outsample.stages.load.sampling.units import SamplingUnit

MARKS = np.dtype([("key", "f8"), ("position", "i8"), ("class", "i2"), ("stratum", "i2")])
FEWEST_UNITS = 10
FILLED = 0.1  # the share of its rows under which one large unit has cut the sample too short


@dataclass(frozen=True)
class Drawn:
    frame: pd.DataFrame
    sample: Sample
    notes: tuple[str, ...]
    left_out: dict[str, list[int]]
    """The rows that hold no data, by what they hold."""


@dataclass(frozen=True)
class Sampling:
    """How one table is sampled."""

    spec: Spec
    where: str
    most: int
    unit: SamplingUnit
    target: str | None
    has_classes: Callable[[pd.DataFrame], bool]
    """Whether the target, as these rows show it, will be read as classes."""
    ceiling: float = np.inf
    """No key from here on is kept, whatever its class."""

    def draw(
        self, frames: Iterable[pd.DataFrame], again: Callable[[], Iterator[pd.DataFrame]] | None
    ) -> Drawn:
        """`again` reads the table once more, which groups with a rare class need."""
        if (self.spec.lag or self.spec.labeler) and not self.spec.series:
            raise InputError(
                f"{'--labeler' if self.spec.labeler else '--lag'} reads each row's neighbours in "
                f"time, and a sample of {self.most:,} rows of {self.where} would lose them. Give "
                "--series if it has many histories, to sample whole ones. Or else bring only its "
                "latest rows, or give a larger --max-rows if memory allows."
            )
        classes = ClassCounts(self.spec.missing)
        reservoir = Reservoir(self.most, self.ceiling, np.full(MOST_CLASSES, self.ceiling))
        data = self._fill(reservoir, frames, classes, None)
        marks = reservoir.prune(quota := classes.quota(self.most))
        rare = (reservoir.of_strata[:-1] > reservoir.threshold) & (classes.counts > 0)
        absent = classes.too_many or len(_absent(classes, marks))
        classified = bool(rare.any() or absent) and self.has_classes(reservoir.frame)
        stratified = classified and bool(rare.any() and quota)
        if stratified and self.unit.whole:
            # Their rows that came before the rare one are gone.
            thresholds = np.where(rare, reservoir.of_strata[:-1], 0.0)
            strata = GroupStrata(marks, classes, thresholds)
            held = strata.of(marks["key"][marks["key"] < reservoir.threshold])
            short = rare & (np.bincount(held[held >= 0], minlength=MOST_CLASSES) < quota)
            if stratified := bool(again and short.any()):
                assert again
                reservoir = Reservoir(self.most, self.ceiling, thresholds)
                classes.counts[:] = 0
                data = self._fill(reservoir, again(), classes, strata)
        frame, marks = reservoir.rows(quota, stratified)
        self._require_enough(frame, marks, reservoir.threshold)
        common = min(reservoir.threshold, 1.0)
        chances = np.clip(reservoir.of_strata, common, 1.0)
        rare = (chances[:-1] > common) & (classes.counts > 0)
        weights = np.ones(len(marks))
        if rare.any():
            weights = classes.weights(marks["class"], chances[marks["stratum"]], rare)
        notes = [self._statement(frame, data.rows, reservoir.threshold)]
        notes += self._about_classes(classes, marks, rare) if classified else []
        draws = pd.Series(marks["key"].copy())
        shared = not (self.unit.whole or self.unit.id) and not draws.is_unique
        sample = Sample(
            positions=marks["position"].copy(),
            weights=weights,
            draws=draws.to_numpy() if shared else None,
            whole=self.unit.whole,
            threshold=reservoir.threshold,
        )
        return Drawn(frame, sample, tuple(notes), data.left_out)

    def _fill(
        self,
        reservoir: Reservoir,
        frames: Iterable[pd.DataFrame],
        classes: ClassCounts,
        strata: GroupStrata | None,
    ) -> DataRows:
        data, copies = DataRows(self.where, self.target, self.spec.keep_rows), CopyCounter()
        for frame, positions in data.of(frames):
            marks = np.empty(len(frame), MARKS)
            marks["key"], marks["position"] = self.unit.keys(frame, copies), positions
            marks["class"] = BLANK
            if self.target in frame and not self.spec.labeler:
                marks["class"] = classes.codes(frame[self.target])
                if not self.unit.whole:  # a row with no answer takes only the room that is left
                    marks["key"][marks["class"] == BLANK] = 1.0
            marks["stratum"] = strata.of(marks["key"]) if strata else marks["class"]
            reservoir.add(frame, marks, classes.quota(self.most))
        return data

    def _require_enough(self, frame: pd.DataFrame, marks: Array, threshold: float) -> None:
        check_sample(frame.memory_usage().sum(), self.most, self.where)
        name = self.unit.whole or self.unit.id
        if threshold >= min(self.ceiling, 1.0) or not name:
            if not len(frame):
                lack = "a target" if self.ceiling > 1 else "a series that is in the sample of DATA"
                raise InputError(f"No row of {self.where} has {lack}.")
            return
        units = len(pd.unique(marks["key"]))
        if units < FEWEST_UNITS or len(frame) < FILLED * self.most:
            raise InputError(
                f'A sample keeps all the rows of each "{name}" or none, and some have so many that '
                f"{self.most:,} rows of {self.where} hold only {units:,} of them. Give a larger "
                "--max-rows if memory allows, or bring fewer rows of the largest."
            )

    def _statement(self, frame: pd.DataFrame, rows: int, threshold: float) -> str:
        how = "as all that have a target" if threshold == 1 else "by a seeded hash of each row"
        if name := self.unit.whole:
            kind = "series" if self.spec.series else "groups"
            how = f'as {frame[name].nunique(dropna=False):,} whole {kind} of "{name}"'
        return (
            f"Sampled {len(frame):,} of the {rows:,} rows of {self.where} "
            f"({figure(round(100 * len(frame) / rows, 3))}%), {how}. --max-rows sets how many."
        )

    def _about_classes(self, classes: ClassCounts, marks: Array, rare: Array) -> Iterator[str]:
        if classes.too_many:
            yield f"The target has over {MOST_CLASSES:,} classes, and the sample may lack some."
            return
        kept = np.bincount(marks["class"][marks["class"] != BLANK], minlength=MOST_CLASSES)
        if len(more := np.flatnonzero(rare & (kept > 0))):
            labels = sorted(str(classes.labels[at]) for at in more)
            yield (
                f"Kept the rare class{'es' * (len(more) > 1)} {listed(labels, 5)} more often: "
                f"{kept[more].sum():,} of {classes.counts[more].sum():,} rows. Weights undo that."
            )
        if len(absent := _absent(classes, marks)):
            labels = sorted(str(classes.labels[at]) for at in absent)
            yield (
                f"The sample of {self.where} has no row of the class{'es' * (len(absent) > 1)} "
                f"{listed(labels, 5)}. Give a larger --max-rows."
            )


def _absent(classes: ClassCounts, marks: Array) -> Array:
    return np.setdiff1d(np.arange(len(classes.labels)), pd.unique(marks["class"]))
