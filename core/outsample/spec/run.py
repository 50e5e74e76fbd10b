"""Settings that say how a run is recorded and shipped."""

from pydantic import Field

from outsample.spec.section import Section


class RunSpec(Section):
    name: str | None = Field(
        default=None,
        description="Names the experiment and the model. The data file's stem by default.",
    )
    refit: bool = Field(
        default=False, description="After measuring, train again with the test rows too."
    )
