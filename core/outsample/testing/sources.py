"""The checks of a source."""

from outsample.api import Source
from outsample.testing.examples import require


def acceptance(part: Source) -> None:
    """Every source is asked about every input, so it must decline what is not its own."""
    for data in (object(), 3, None):
        require(not part.accepts(data), f"it accepts {data!r}")


CHECKS = {"acceptance": acceptance}
