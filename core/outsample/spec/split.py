"""Settings that say which rows are held out."""

from pydantic import Field

from outsample.spec.data import Location
from outsample.spec.section import Section


class SplitSpec(Section):
    test: Location = Field(
        default=None, description="A file of test rows, in place of a share of DATA."
    )
    test_size: float = Field(
        default=0.2, gt=0, lt=1, description="The share of rows sealed for the test."
    )
    group: str | None = Field(
        default=None, description="A column of entities. None is on two sides of a split."
    )

    @property
    def roles(self) -> dict[str, str]:
        """The columns that guide the split and are never inputs, by role."""
        return {"group": self.group} if self.group else {}
