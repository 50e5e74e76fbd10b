"""How a long table of series is read, in training and afterwards."""

from datetime import timezone
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from outsample.api import Array
from outsample.api.tables.dtypes import typed
from outsample.api.tables.frames import as_frame, frame_of
from outsample.data.parsing import dates
from outsample.data.parsing.cells import is_text
from outsample.data.parsing.column import Column
from outsample.data.parsing.names import renaming
from outsample.data.parsing.words import key, levels_of, recoded
from outsample.data.time.past import require_times
from outsample.errors import InputError

# A time of day, a zone in any form that dates are read in, and a year that may follow.
ZONED = rf"({dates.CLOCK}|[T ]\d{{4}}(?:\d\d)?){dates.ZONE.removesuffix('?')}( \d{{4}})?\s*$"
SAMPLED = 20_000


class SeriesSchema(BaseModel):
    model_config = ConfigDict(frozen=True)

    keys: tuple[str, ...]
    columns: tuple[Column, ...]
    """The time, the target, and the rest."""
    whole: tuple[str, ...] = ()
    """Those of the keys and the time that came as whole numbers, and are answered as such."""
    zone: str | None = None
    local: bool = False
    """Whether times are read as the clock showed them, and not in UTC."""

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.keys, *(column.read_from for column in self.columns)]))

    def named(self, data: Any) -> pd.DataFrame:
        frame = as_frame(data, self.names)
        return frame.rename(columns=renaming(self.names, set(frame.columns.tolist()), self.names))

    def keyed(self, frame: pd.DataFrame) -> dict[str, Array]:
        """The series and the time, as far as the frame has them."""
        time = self.columns[0]
        parsed = {name: series_names(frame[name]) for name in self.keys if name in frame}
        if time.name in frame:
            parsed[time.name] = self._times(frame[time.name])
            require_times(time.name, parsed[time.name])
        return parsed

    def _times(self, times: pd.Series) -> Array:
        time, placed = self.columns[0], has_offsets(times)
        if self.local or not self.zone:
            return time.parse(clock_times(times) if placed else times)
        if placed:
            return time.parse(times)
        if self.zone.startswith(("UTC+", "UTC-")):
            raise InputError(
                f'In training, "{time.name}" had offsets such as {self.zone[3:]}. These times have '
                "none, so they could be of any zone. Write them with their offsets."
            )
        clock = pd.Series(time.parse(times))
        zoned = clock.dt.tz_localize(self.zone, ambiguous="NaT", nonexistent="NaT")
        if (unclear := zoned.isna() & clock.notna()).any():
            raise InputError(
                f"The clocks of {self.zone} change at {clock[unclear].iloc[0]}. Write "
                f'"{time.name}" with its offsets.'
            )
        return time.parse(zoned)

    def restored(self, table: pd.DataFrame) -> pd.DataFrame:
        """With its series and its time of the types that the user gave."""
        time, columns = self.columns[0].name, dict(table.items())
        for name, values in columns.items():
            if isinstance(values.dtype, pd.CategoricalDtype):
                values = values.astype("str")
            if (
                name in self.whole
                and (numbers := pd.to_numeric(values, "coerce")).mod(1).eq(0).all()
            ):
                values = numbers.astype(np.int64)
            if name == time and self.zone:
                values = values.dt.tz_localize(
                    self.zone if self.local else "UTC", nonexistent="shift_forward"
                )
                values = values.dt.tz_convert(self.zone)
            columns[name] = values
        return frame_of(columns)


def series_names(values: pd.Series) -> pd.Categorical:
    """12, 12.0 and "12" are one series; "a" and "A" are two."""
    return recoded(*levels_of(values), lambda word: key(word, False))


def has_offsets(times: pd.Series) -> bool:
    if isinstance(times.dtype, pd.DatetimeTZDtype):
        return True
    some = typed(times.head(SAMPLED))
    return is_text(some) and not clock_times(some).equals(some)


def zone_of(times: pd.Series, column: Column) -> str:
    """Of times that have offsets. Text names no zone, so its latest offset stands for one."""
    if isinstance(times.dtype, pd.DatetimeTZDtype):
        return str(times.dt.tz)
    parsed = pd.Series(column.parse(times))
    clock = column.parse(clock_times(times.iloc[[latest := int(parsed.argmax())]]))[0]
    return str(timezone(pd.Timestamp(clock) - parsed[latest]))


def clock_times(times: pd.Series) -> pd.Series:
    """Without their zone or offset."""
    if isinstance(times.dtype, pd.DatetimeTZDtype):
        return times.dt.tz_localize(None)
    return (
        times.str.replace(ZONED, r"\1\2", regex=True) if is_text(times := typed(times)) else times
    )
