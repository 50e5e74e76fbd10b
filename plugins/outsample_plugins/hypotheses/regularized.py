"""What the built-in parametric classes share."""

from operator import attrgetter
from typing import Any, ClassVar, Self

from pydantic import NonNegativeFloat

from outsample.api import Parametric


class Regularized(Parametric):
    """Gives the penalty scikit-learn's name. The API keeps `penalty`, which plugins rely on."""

    renamed: ClassVar = {"penalty": "alpha"}
    penalty: ClassVar[Any] = property(attrgetter("alpha"))  # type: ignore[misc]

    alpha: NonNegativeFloat = 1.0
    """The weight of the parameters' squared length, against the loss summed over rows."""
    monotone: bool = False
    """Take the form that can keep constraints. --increasing and --decreasing set it."""

    def constrained(self) -> Self:
        return self.configured({"monotone": True})
