"""Optimizers with nothing to tune."""

import numpy as np

from outsample.api import Array, Objective, Offer, Optimizer


class OwnProcedure(Optimizer):
    """The class's own way of fitting: boosting, greedy splitting, or storing the rows."""

    name = "own_procedure"
    needs = Offer.PROCEDURE

    def minimize(self, objective: Objective) -> Array:
        return objective.procedure()


class ClosedForm(Optimizer):
    """Solves the normal equations."""

    name = "closed_form"
    needs = Offer.NORMAL_EQUATIONS

    def minimize(self, objective: Objective) -> Array:
        matrix, right = objective.normal_equations()
        # The nudge picks the shortest solution where columns repeat and there is no penalty.
        return np.linalg.solve(matrix + 1e-9 * np.eye(len(right)), right)


class Exhaustive(Optimizer):
    """Tries every rule of a finite class."""

    name = "exhaustive"
    needs = Offer.CANDIDATES

    def minimize(self, objective: Objective) -> Array:
        best, least = None, np.inf
        for population in objective.candidates():
            values = objective.values(population)
            if values.min() < least:
                best, least = population[values.argmin()], values.min()
            if objective.expired():
                break
        return best
