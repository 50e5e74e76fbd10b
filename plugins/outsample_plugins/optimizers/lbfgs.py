"""L-BFGS, from SciPy."""

from typing import ClassVar

import numpy as np
from pydantic import PositiveInt

from outsample.api import Array, Objective, Offer, Optimizer


class LBFGS(Optimizer):
    """A quasi-Newton method on all rows at once."""

    name = "lbfgs"
    needs = Offer.GRADIENTS
    requires = ("scipy.optimize",)
    renamed: ClassVar = {"iterations": "max_iter"}

    max_iter: PositiveInt = 150

    def minimize(self, objective: Objective) -> Array:
        from scipy.optimize import minimize

        def evaluate(parameters: Array) -> tuple[float, Array]:
            value, gradient = objective.value_and_gradient(parameters)
            return value, gradient.astype(np.float64)

        def watch(_: Array) -> None:
            if objective.expired():
                raise StopIteration

        options = {"maxiter": self.max_iter, "ftol": 1e-6, "gtol": 1e-6}
        start = objective.start.astype(np.float64)
        return minimize(
            evaluate, start, jac=True, method="L-BFGS-B", callback=watch, options=options
        ).x
