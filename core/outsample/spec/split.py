"""Settings that say which rows are held out."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, PlainSerializer, model_validator

from outsample.spec.data import Location
from outsample.spec.section import Names, PartName, Section


def _splitter(value: Any) -> Any:
    return f"kfold:n_splits={value}" if str(value).isdecimal() else value


def _one_alone(names: tuple[str, ...]) -> Any:
    """As runs have always recorded it, so that their settings still compare equal."""
    return list(names) if len(names) > 1 else next(iter(names), None)


class SplitSpec(Section):
    test: Location = Field(
        default=None, description="A file of test rows, in place of a share of DATA."
    )
    test_size: float = Field(
        default=0.2, gt=0, lt=1, description="The share of the rows that is the test set."
    )
    group: str | None = Field(
        default=None,
        description="A column, such as a patient, whose rows stay on one side of every split.",
    )
    time: str | None = Field(
        default=None, description="A column of dates or numbers. The latest rows are the test."
    )
    series: Annotated[Names, PlainSerializer(_one_alone, when_used="json")] = Field(
        default=(),
        description="With --time, a column that says whose history a row is in. Repeatable with "
        "--horizon.",
    )
    label_end: str | None = Field(
        default=None, description="With --time, a column that says when each answer became known."
    )
    cv: Annotated[PartName | None, BeforeValidator(_splitter)] = Field(
        default=None, description="A number of folds, or the splitter that makes them."
    )
    folds: str | None = Field(
        default=None, description="A column that says which fold holds out each row."
    )
    embargo: float = Field(
        default=0.01,
        ge=0,
        lt=0.25,
        description="The share of timestamps left between purged labels and held-out rows.",
    )

    @model_validator(mode="after")
    def _needs_time(self) -> Self:
        for flag, given in (("--series", self.series), ("--label-end", self.label_end)):
            if given and not self.time:
                raise ValueError(f"{flag} needs --time, the column that puts the rows in order.")
        return self

    @property
    def roles(self) -> dict[str, str]:
        """The columns that guide the split and are never inputs, by role."""
        names = ("group", "time", "series", "label_end", "folds")
        given = {role: getattr(self, role) for role in names} | {
            "series": next(iter(self.series), None)
        }
        return {role: column for role, column in given.items() if column}
