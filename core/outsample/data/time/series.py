"""How a long table of series is read, in training and afterwards."""

from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from outsample.api import Array
from outsample.api.tables.dtypes import typed
from outsample.api.tables.frames import as_frame, frame_of
from outsample.data.parsing.cells import is_text
from outsample.data.parsing.column import Column
from outsample.data.parsing.names import renaming
from outsample.data.parsing.words import key, levels_of, recoded
from outsample.data.time.past import require_times

OFFSET = r"(?<=\d)\s*(?:Z|[-+]\d\d:?\d\d)$"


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
            times = frame[time.name]
            if self.zone and times.dtype.kind == "M" and times.dt.tz is None and not self.local:
                times = times.dt.tz_localize(self.zone, ambiguous="infer")
            parsed[time.name] = time.parse(clock_times(times) if self.local else times)
            require_times(time.name, parsed[time.name])
        return parsed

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


def clock_times(times: pd.Series) -> pd.Series:
    """Without their zone or offset."""
    if isinstance(times.dtype, pd.DatetimeTZDtype):
        return times.dt.tz_localize(None)
    return times.str.replace(OFFSET, "", regex=True) if is_text(times := typed(times)) else times
