"""How far apart a table's periods are, found from its times."""

from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from outsample.api import Array, InputError

DAY = 86_400.0
SLACK = 0.05  # of a step, by which a time may be off
DAYS_FOR_A_WEEK = 12  # distinct ones, to tell that a weekday is never worked
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
MONTH_ANCHORS = ("MS", "ME", "BMS", "BME")


class Frequency(BaseModel):
    """Numbers each period, so that neighbouring ones differ by 1."""

    model_config = ConfigDict(frozen=True)

    unit: Literal["number", "second", "workday", "month"] = "number"
    step: float = 1.0
    """In those units."""
    phase: float = 0.0
    """The units at which period 0 lies."""
    workdays: str = ""
    anchor: str = ""
    """Of months: which day, as pandas names it. Empty for the `day`."""
    day: int = 0
    """Of the month, where it has so many. 0 for that of the series' last row."""

    @classmethod
    def of(cls, times: Array, before: Array, name: str) -> Self:
        """From pairs of times that follow each other in a series. Raises InputError."""
        if not len(times):
            raise InputError(f'No series has a second "{name}", so there is nothing to learn from.')
        if times.dtype.kind != "M":
            return cls._fixed("number", times, before, name)
        index, earlier = pd.DatetimeIndex(times), pd.DatetimeIndex(before)
        gaps = (index - earlier).total_seconds().to_numpy()
        if gaps.min() >= 25 * DAY and (gaps % (7 * DAY)).any():
            months = _months(times) - _months(before)
            days = pd.DatetimeIndex(np.unique(times)).normalize()
            offsets = {key: pd.tseries.frequencies.to_offset(key) for key in MONTH_ANCHORS}
            fitting = (key for key, each in offsets.items() if all(map(each.is_on_offset, days)))
            if months.min() > 0:
                step, phase = int(np.gcd.reduce(months)), _months(times[:1])[0]
                late = (days.day == np.minimum(days.day.max(), days.days_in_month)).all()
                day = int(days.day.max()) * late
                return cls(unit="month", step=step, phase=phase, anchor=next(fitting, ""), day=day)
        worked = np.unique(np.concatenate([index.day_of_week, earlier.day_of_week]))
        daily = np.abs(np.median(gaps) / DAY - 1) < SLACK and gaps.min() > DAY / 2
        if daily and len(worked) < 7 and len(np.unique(times)) >= DAYS_FOR_A_WEEK:
            return cls(unit="workday", workdays=" ".join(WEEKDAYS[day] for day in worked))
        return cls._fixed("second", _seconds(times), _seconds(before), name)

    @classmethod
    def _fixed(
        cls, unit: Literal["number", "second"], now: Array, before: Array, name: str
    ) -> Self:
        gaps, counts = np.unique((now - before).round(9), return_counts=True)

        def off(step: float) -> Array:
            return np.abs(gaps / step - np.maximum(1, np.round(gaps / step))) > SLACK

        # Where most periods are absent, the commonest gap may be several steps.
        for step in (commonest := gaps[counts.argmax()], gaps[0]):
            if not off(step).any():
                return cls(unit=unit, step=step, phase=now[0])
        usual = cls(unit=unit, step=commonest)
        at = np.argmax(np.isin((now - before).round(9), gaps[off(commonest)]))
        pair = [before[at], now[at]]
        first, second = pair if unit == "number" else pd.to_datetime(pair, unit="s")
        raise InputError(
            f'"{name}" has no regular frequency. It is mostly {usual}, but {first} is followed by '
            f"{second}. Sum the rows into periods of one length first."
        )

    def periods(self, times: Array) -> Array:
        if self.unit == "workday":
            days = times.astype("datetime64[D]")
            return np.busday_count(np.datetime64(0, "D"), days, self.workdays)
        units = (
            times
            if self.unit == "number"
            else (_months if self.unit == "month" else _seconds)(times)
        )
        return np.floor((units - self.phase) / self.step + 0.5).astype(np.int64)

    def after(self, times: Array, steps: Array) -> Array:
        """The times that lie so many periods later."""
        if self.unit == "number":
            return times + steps * self.step
        if self.unit == "second":
            return times + np.round(steps * self.step * 1e6).astype("timedelta64[us]")
        days = times.astype("datetime64[D]")
        if self.unit == "workday":
            return np.busday_offset(days, steps, "forward", self.workdays) + (times - days)
        month = times.astype("datetime64[M]")
        later = month + np.round(steps * self.step).astype("timedelta64[M]")
        first, last = later.astype("datetime64[D]"), (later + 1).astype("datetime64[D]") - 1
        moved = {
            "MS": lambda: first,
            "ME": lambda: last,
            "BMS": lambda: np.busday_offset(first, 0, "forward"),
            "BME": lambda: np.busday_offset(last, 0, "backward"),
            "": lambda: np.minimum(
                first + (self.day - 1 if self.day else days - month.astype("datetime64[D]")), last
            ),
        }
        return moved[self.anchor]() + (times - days)

    @property
    def days(self) -> float:
        """About how long a period is. 0 for numbers."""
        return (
            self.step * {"number": 0, "second": 1 / DAY, "workday": 1, "month": 30.4375}[self.unit]
        )

    @property
    def seasons(self) -> tuple[int, ...]:
        """Those of the calendar, in periods, shortest first."""
        if self.unit == "workday":
            return (week := len(self.workdays.split()), 52 * week)
        cycles = (12.0,) if self.unit == "month" else (DAY, 7 * DAY, 364 * DAY)
        whole = [cycle / self.step for cycle in cycles if self.unit != "number"]
        return tuple(round(each) for each in whole if each > 1 and abs(each - round(each)) < 1e-6)[
            :2
        ]

    def __str__(self) -> str:
        if self.unit == "workday":
            business = self.workdays == " ".join(WEEKDAYS[:5])
            return "business days" if business else f"daily on {self.workdays.replace(' ', ', ')}"
        if self.unit == "number":
            return f"steps of {self.step:g}"
        if self.unit == "month":
            named = {1: "monthly", 3: "quarterly", 12: "yearly"}.get(round(self.step))
            ends = " (month ends)" * self.anchor.endswith("ME")
            return (named or f"every {self.step:g} months") + ends
        if named := {3600: "hourly", DAY: "daily", 7 * DAY: "weekly"}.get(self.step):
            return named
        sizes = {"days": DAY, "hours": 3600, "minutes": 60, "seconds": 1}
        word = next((word for word, size in sizes.items() if self.step % size == 0), "seconds")
        return f"every {self.step / sizes[word]:g} {word}"


def _seconds(times: Array) -> Array:
    return (times - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def _months(times: Array) -> Array:
    return times.astype("datetime64[M]").astype(np.int64)
