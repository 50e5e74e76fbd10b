"""Settings that ask for the next periods of one series or many."""

from pydantic import Field

from outsample.spec.section import Names, Section

NOT_WITH_A_HORIZON: tuple[str, ...] = (
    "test",
    "test_size",
    "cv",
    "folds",
    "group",
    "label_end",
    "labeler",
    "lag",
)
NOT_WITH_A_HORIZON += ("id", "weight", "increasing", "decreasing", "threshold", "positive")
NOT_WITH_A_HORIZON += ("max_rows", "max_latency", "background_rows")


class ForecastSpec(Section):
    horizon: int | None = Field(
        default=None, ge=1, le=10_000, description="With --time, forecast so many periods ahead."
    )
    known: Names = Field(
        default=(), description="A column whose future you will give, such as a price. Repeatable."
    )
    holidays: str | None = Field(
        default=None, description="A country whose holidays matter, such as US, or DE-BY."
    )
    absent_is_zero: bool = Field(
        default=False, description="Read a period that has no row as a target of zero."
    )
