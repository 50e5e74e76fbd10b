"""What clustering and optimization share."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from outsample.api import Array, Task


class Numeric(Task):
    """A task that needs no target, and whose losses read the number columns."""

    blendable = False
    needs_target = False
    column_kinds = ("number",)

    def known(self, inputs: pd.DataFrame) -> Mapping[str, Array]:
        return dict(zip(inputs, inputs.to_numpy(np.float64).T, strict=True))

    def unanswered(self, known: Mapping[str, Array]) -> Array:
        return np.zeros((len(next(iter(known.values()))), 0))
