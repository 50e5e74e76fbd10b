"""Settings that say where a run's jobs go, and how it is recorded and shipped."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from outsample.spec.section import Names, Versioned

BLOCKING = ("leakage", "dependence", "no_signal")
"""The kinds of finding that keep a challenger from being promoted."""


def _acceptable(written: tuple[str, ...]) -> tuple[str, ...]:
    for each in written:
        if each.partition(":")[0] not in BLOCKING:
            raise ValueError(
                f'Cannot accept "{each}". Write leakage:COLUMN, dependence:COLUMN, or the kind '
                "alone for a finding that names no column, such as no_signal."
            )
    return written


class RunSpec(Versioned):
    name: str | None = Field(
        default=None,
        description="Names the experiment and the model. The data file's stem by default.",
    )
    cluster: str | None = Field(
        default=None, description="A Dask scheduler's address, to run the jobs on its workers."
    )
    refit: bool = Field(
        default=False, description="After measuring, train again with the test rows too."
    )
    promotion: Literal["automatic", "manual"] = Field(
        default="automatic", description="With manual, only `outsample promote` picks a champion."
    )
    accept: Annotated[Names, AfterValidator(_acceptable)] = Field(
        default=(), description="A finding that may not block promotion: KIND:COLUMN. Repeatable."
    )
