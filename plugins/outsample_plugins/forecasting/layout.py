"""What a forecaster settled about its table, and keeps with the model."""

from pydantic import BaseModel, ConfigDict

from outsample_plugins.forecasting.frequency import Frequency


class Layout(BaseModel):
    model_config = ConfigDict(frozen=True)

    target: str = ""
    time: str = ""
    series: tuple[str, ...] = ()
    horizon: int = 1
    frequency: Frequency = Frequency()
    zone: str | None = None
    """In which the calendar is read, where times are in UTC."""
    absent_is_zero: bool = False
    known: tuple[str, ...] = ()
    required: tuple[str, ...] = ()
    """Those of the `known` columns that had no blank, and so may have none in the future."""
    observed: tuple[str, ...] = ()
    """Columns that are read only up to the origin."""
    static: tuple[str, ...] = ()
    holidays: str | None = None
    calendar: tuple[str, ...] = ()
    seasons: tuple[int, ...] = ()
    lags: tuple[int, ...] = ()
    windows: tuple[int, ...] = ()
    reach: int = 1
    """How many periods up to the origin a forecast reads."""
    level: str = "recent mean"
    """The simple forecast that all others are learned relative to."""
    typical: tuple[float, float, float] = (0.0, 1.0, 0.1)
    """For a series with little or no past: the usual level, how far values lie from it, and the
    usual change as a share of the level."""

    @property
    def season(self) -> int:
        return self.seasons[0] if self.seasons else 1
