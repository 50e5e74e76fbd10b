"""Amortized optimization: from a problem's parameters straight to its solution."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from outsample.api import Array, Cases, Chart, Family, InputError, Loss, Marks, Truth, figure
from outsample_plugins.amortized.solver import with_solver
from outsample_plugins.tasks.numeric import Numeric

PLOTTED_ROWS = 400


class Optimization(Numeric):
    """Solves problems of the family that --loss names. A target holds solved examples."""

    name = "optimization"
    requires = ("torch",)
    outcome = "solution"
    default_loss = "solution_error"
    target_kind = "array"
    sample = 2000
    trivial = "starting every problem from the same guess"

    def complete(self, loss: Loss) -> Loss:
        return with_solver(loss) if isinstance(loss, Family) else loss

    def known(self, inputs: pd.DataFrame) -> Mapping[str, Array]:
        known = super().known(inputs)
        for name, values in known.items():
            if (gaps := np.isnan(values)).any():
                raise InputError(
                    f'The parameter "{name}" has no value in row {gaps.argmax() + 1:,}.'
                )
        return known

    def encode(self, target: pd.Series) -> Array:
        shapes = [item.values.shape for item in target]
        if len(set(shapes)) > 1 or len(shapes[0]) > 1:
            raise InputError(
                f'Each "{target.name}" must be one list of numbers, all of one length.'
            )
        return np.stack([item.values for item in target])

    def examples(self, loss: Loss) -> Sequence[tuple[pd.DataFrame, pd.Series | None]]:
        random = np.random.default_rng(0)
        if isinstance(loss, Family):
            return [(pd.DataFrame(loss.sample(150, random)).add_prefix("p"), None)]
        wanted = random.normal(size=(150, 3))
        solutions = pd.Series(wanted.clip(-1, 1).tolist(), name="solution")
        return [(pd.DataFrame(wanted).add_prefix("p"), solutions)]

    def baseline(self, truth: Truth, loss: Loss | None) -> Array:
        if isinstance(loss, Family):
            return loss.box.mean(axis=0)
        return np.average(truth.values, axis=0, weights=truth.weights)

    def answers(self, predictions: Array, loss: Loss, cases: Cases) -> dict[str, Array]:
        solutions = loss.decide(predictions, cases)
        answers = {"prediction": np.fromiter(solutions.tolist(), object, len(solutions))}
        if isinstance(loss, Family):
            answers["objective"] = _objectives(loss, solutions, cases)
        return answers

    def metrics(self, predictions: Array, truth: Truth, loss: Loss) -> dict[str, float]:
        solutions, each = loss.decide(predictions, truth), {}
        if isinstance(loss, Family):
            low, high = loss.box
            each["objective"] = _objectives(loss, solutions, truth)
            each["feasible"] = np.all((low <= solutions) & (solutions <= high), axis=1)
        if truth.values.shape[1]:
            each["distance"] = np.linalg.norm(solutions - truth.values, axis=1)
        metrics = {
            name: float(np.average(values, weights=truth.weights)) for name, values in each.items()
        }
        if isinstance(loss, Family) and truth.values.shape[1]:
            best = _objectives(loss, truth.values, truth)
            gaps = (each["objective"] - best) / np.maximum(np.abs(best), 1e-12)
            metrics["objective_gap"] = float(np.average(gaps, weights=truth.weights))
        return metrics

    def charts(self, predictions: Array, truth: Truth, loss: Loss) -> list[Chart]:
        rows = slice(PLOTTED_ROWS)
        predictions, truth = predictions[rows], truth.take(rows)
        solution, places = loss.decide(predictions, truth)[0], np.arange(predictions.shape[1])
        marks = [Marks("line", places, solution, "the model's")]
        marks += (
            [Marks("points", places, truth.values[0], "solved")] if truth.values.shape[1] else []
        )
        if not isinstance(loss, Family):
            return [Chart("A solution", "For the first test problem.", "variable", "value", marks)]
        marks += [Marks("guide", places, bound) for bound in loss.box]
        theirs, ours = (
            loss.values(p, truth) for p in (self.guesses(truth, truth, loss), predictions)
        )
        span = [ours.min(), theirs.max()]
        return [
            Chart(
                "A solution",
                "For the first test problem. The bounds are dashed.",
                "variable",
                "value",
                marks,
            ),
            Chart(
                "What the guess is worth",
                f"Each point is a test problem, after {loss.steps} solver steps. Below the dashed "
                "line, the model's guess led to a better solution.",
                "objective from the middle",
                "objective from the guess",
                [Marks("guide", span, span), Marks("points", theirs, ours)],
            ),
        ]

    def in_words(self, metrics: dict[str, float], baseline: dict[str, float]) -> str:
        if "objective" not in metrics:
            return (
                f"The model's solutions were {figure(metrics['distance'])} from the solved ones on "
                f"average. Their mean is {figure(baseline['distance'])} from them."
            )
        words = (
            f"On the problems that it was tested on, the mean objective was "
            f"{figure(metrics['objective'])}. The same solver steps from a constant start reach "
            f"{figure(baseline['objective'])}."
        )
        if "objective_gap" in metrics:
            words += f" The gap to the solved examples was {metrics['objective_gap']:.2%}."
        return words


def _objectives(family: Family, solutions: Array, cases: Cases) -> Array:
    rows = len(solutions)
    truth = Truth(values=np.zeros((rows, 0)), weights=np.ones(rows), columns=cases.columns)
    return family.model_copy(update={"steps": 0}).values(solutions, truth)
