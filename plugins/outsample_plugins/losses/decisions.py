"""Losses of the decision taken. They have no gradient."""

from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeFloat

from outsample.api import Array, Cases, InputError, Truth, listed, namespace
from outsample_plugins.losses.classes import ClassLoss, of_truth, one_hot

Amount = Annotated[float | str, Field(union_mode="left_to_right")]


class ZeroOne(ClassLoss):
    """The share of wrong answers."""

    name = "zero_one"

    def values(self, predictions: Array, truth: Truth) -> Array:
        return 1 - of_truth(one_hot(self.decisions(predictions, truth), predictions), truth)

    def in_units(self, risk: float) -> tuple[str, float]:
        return "error rate", risk


class Cost(ClassLoss):
    """What mistakes cost: `fn` and `fp`, each a number or a column; or a `matrix`.

    `matrix[actual][predicted]` is by label. An entry that is left out is 0 for a right answer;
    every wrong answer needs one.
    """

    name = "cost"

    fn: Amount = 1.0
    fp: Amount = 1.0
    matrix: dict[str | int, dict[str | int, NonNegativeFloat]] | None = None

    @property
    def reads(self) -> tuple[str, ...]:
        return tuple({amount: 0 for amount in (self.fn, self.fp) if isinstance(amount, str)})

    def check(self, truth: Truth) -> None:
        if self.matrix is not None:
            if (self.fn, self.fp) != (1, 1):
                raise InputError('Give the cost either as a "matrix" or as "fn" and "fp".')
            self._table(truth)
            return
        if len(truth.labels) != 2:
            raise InputError(
                f'"fn" and "fp" are for two classes. For {listed(truth.labels)}, give the cost a '
                '"matrix" in a spec.'
            )
        if any(isinstance(amount, float) and amount < 0 for amount in (self.fn, self.fp)):
            raise InputError(f'A cost cannot be negative, as it is in "{self}".')
        self.require_positive(truth)

    def _table(self, cases: Cases) -> list[list[float]]:
        labels = [str(label) for label in cases.labels]
        given = {
            (str(actual), str(predicted)): amount
            for actual, row in (self.matrix or {}).items()
            for predicted, amount in row.items()
        }
        if unknown := sorted({label for pair in given for label in pair} - set(labels)):
            raise InputError(f"The cost matrix names {listed(unknown)}. Labels: {listed(labels)}.")
        for actual in labels:
            if lacking := [p for p in labels if p != actual and (actual, p) not in given]:
                raise InputError(
                    f'The matrix has no cost for predicting {listed(lacking)} for "{actual}".'
                )
        return [[given.get((actual, predicted), 0.0) for predicted in labels] for actual in labels]

    def _expected(self, chances: Array, cases: Cases) -> Array:
        """The expected cost of each decision: (..., rows, classes)."""
        xp = namespace(chances)
        if self.matrix is not None:
            return chances @ xp.asarray(np.array(self._table(cases)), dtype=chances.dtype)
        assert cases.positive is not None
        fn, fp = (cases.columns[a] if isinstance(a, str) else a for a in (self.fn, self.fp))
        denying, alarming = fn * chances[..., cases.positive], fp * chances[..., 1 - cases.positive]
        return xp.stack([denying, alarming] if cases.positive else [alarming, denying], axis=-1)

    def decide(self, predictions: Array, cases: Cases) -> Array:
        return namespace(predictions).argmin(self._expected(predictions, cases), axis=-1)

    def values(self, predictions: Array, truth: Truth) -> Array:
        decided = one_hot(self.decisions(predictions, truth), predictions)
        return namespace(predictions).sum(decided * self._expected(truth.values, truth), axis=-1)
