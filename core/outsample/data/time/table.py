"""Prepares a table in time for loading: adds its past as inputs, and labels its bars."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from outsample.api import Array, BarReader, Labeler
from outsample.data.parsing.column import Column
from outsample.data.parsing.inference import Reader
from outsample.data.parsing.names import find_column, match
from outsample.data.reading import title
from outsample.data.time.labels import bar_columns, labelled
from outsample.data.time.naive import with_level
from outsample.data.time.past import CALENDAR, Past
from outsample.data.time.periods import is_latest, moments
from outsample.errors import InputError
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.spec.past import LAGS, WINDOWS

TURNS = 2  # of a calendar field, before it is an input: until then it only counts time
RARE_BLANKS = 0.01
IRREGULAR = 5  # times the median step; a long weekend is four


@dataclass(frozen=True)
class TableWithPast:
    """A table and its target, with the inputs that its rows' past gives."""

    frame: pd.DataFrame
    target: pd.Series
    spec: Spec
    """With a labeler, it names the labels' ends and drops the bars' own columns."""
    past: Past | None = None
    reads: tuple[Column, ...] = ()
    """The columns from which `past` makes its features."""
    columns: Mapping[str, Array] = field(default_factory=dict)
    """Those, parsed."""
    naive: pd.DataFrame | None = None
    """Where the target is lagged: each row's naive forecasts, by what they do."""

    def with_features(self, differenced: bool, given_test: int) -> "TableWithPast":
        """They are made before any row is left out, since a row with no answer is still history.

        A lagged target that is `differenced` gets its level, chosen without the test rows.
        """
        past, spec, naive, own = self.past, self.spec, None, str(self.target.name)
        if past is None:
            return self
        if own in past.lagged:
            early = ~is_latest(self.columns[past.time], self.target.notna(), given_test, spec)
            relative, seasonal = (
                wanted and not spec.as_of for wanted in (differenced, spec.lags is None)
            )
            past, naive = with_level(past, own, self.columns, early, relative, seasonal)
        if not (features := past.features(self.columns)):
            return TableWithPast(self.frame, self.target, spec)
        if clash := [name for name in features if name in self.frame]:
            raise InputError(f'"{clash[0]}" is the name of a feature that --time adds. Rename it.')
        past = past.model_copy(update={"made": tuple(features)})
        return replace(self, frame=self.frame.assign(**features), past=past, naive=naive)

    def without_a_past(self, target: pd.Series) -> tuple[pd.Series, list[str]]:
        """The target, blank in the rows that have no level to be learned from; and a note."""
        if self.past is None or self.past.level is None:
            return target, []
        first = self.frame[self.past.level.input].isna() & target.notna()
        if first.sum() == target.count():
            raise InputError(
                f'No series has a second "{target.name}", so --lag has nothing to read.'
            )
        which = "row" if first.sum() == 1 else f"row of each of {first.sum():,} series"
        return target.mask(first), [f"The first {which} serves only as the past of later rows."]


def with_past(
    frame: pd.DataFrame,
    target: pd.Series,
    spec: Spec,
    reader: Reader,
    registry: Registry,
    calendar: bool,
) -> TableWithPast:
    """Settles which features the past gives, and makes a labeler's answers."""
    if not spec.time:
        return TableWithPast(frame, target, spec)
    labeler = registry.get(Labeler, spec.labeler) if spec.labeler else None
    own, where = str(target.name), title(spec.data)
    table = frame.assign(**{own: target}) if own not in frame else frame
    time = find_column(spec.time, table, where)
    series = find_column(spec.series[0], table, where) if spec.series else None
    lagged = tuple(dict.fromkeys(find_column(name, table, where) for name in spec.lag))
    if own in lagged and spec.label_end:
        raise InputError(
            f'An earlier row\'s "{own}" is not known until its --label-end, so --lag would read '
            "the future. Lag another column."
        )
    bar_reader = registry.get(BarReader, labeler.bar_reader) if labeler else None
    bars = bar_columns(bar_reader, table, own, spec.drop) if bar_reader else {}

    read = {time: reader.read(time, table[time])}
    if read[time][0].kind not in ("date", "number"):
        moments(table[time])
    past = Past(time=time, calendar=_calendar(read[time][1]) if calendar and not labeler else ())
    if lagged or bars:
        read |= {name: reader.number(name, table[name]) for name in (*lagged, *bars.values())}
        read |= {series: reader.read(series, table[series], as_category=True)} if series else {}
        lengths = table[series].value_counts().to_numpy() if series else np.array([len(table)])
        lags = _sizes("--lags", spec.lags, LAGS, lengths, spec)
        windows = _sizes("--windows", spec.windows, WINDOWS, lengths, spec)
        named = {"series": series, "lagged": lagged, "bars": bars, "bar_reader": bar_reader}
        past = past.model_copy(update={**named, "lags": lags or (1,), "windows": windows})
    columns = {name: values for name, (_, values) in read.items()}
    if lagged:
        filled = [n for n in lagged if n == own or np.isnan(columns[n]).mean() < RARE_BLANKS]
        step = _longest_usual(past.steps(columns, past.in_order(columns)).dropna())
        past = past.model_copy(update={"required": tuple(filled), "longest_step": step})
    if labeler and bar_reader:
        target, ends = labelled(labeler, past, columns, table, reader)
        frame = frame.assign(**{(end := f"{time} (label end)"): ends})
        raw = [name for each in bar_reader.replaces if (name := match(each, list(table)))]
        dropped = (*spec.drop, *(name for name in raw if name != own))
        spec = spec.model_copy(update={"label_end": end, "drop": dropped})
    reads = tuple(column for column, _ in read.values())
    return TableWithPast(frame, target, spec, past, reads, columns)


def _longest_usual(steps: pd.Series) -> float:
    """Weekends and holidays count, but not rare holes. With no set pace, any step seen does."""
    if steps.empty:
        return 0.0
    usual = steps.quantile(1 - RARE_BLANKS, "lower")
    return float(usual if usual <= IRREGULAR * steps.median() else steps.max())


def _sizes(
    flag: str, given: tuple[int, ...] | None, usual: tuple[int, ...], lengths: Array, spec: Spec
) -> tuple[int, ...]:
    """Those given; or else the usual ones that fit the median series twice over."""
    if spec.as_of or given is None:
        return tuple(
            n for n in (usual if given is None else given) if n <= max(1, np.median(lengths) // 2)
        )
    # The rows that are left to train on must have it, or nothing could be learned from it.
    trained = int(lengths.max() * (1 if spec.test else 1 - spec.test_size))
    if max(given, default=0) >= trained:
        raise InputError(
            f"{flag} has {max(given)}, but no series has more than {trained} rows to train on. "
            "Give a smaller number, or a longer history."
        )
    return tuple(sorted(set(given)))


def _calendar(times: Array) -> tuple[str, ...]:
    if times.dtype.kind != "M":
        return ()
    dates = pd.DatetimeIndex(pd.unique(times)).dropna()
    days = (dates.max() - dates.min()) / pd.Timedelta(days=1)
    gone_round = (part for part, turn in CALENDAR.items() if days >= TURNS * turn)
    return tuple(part for part in gone_round if getattr(dates, part).nunique() > 1)
