"""Shapley values of a whole model, by input column."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from outsample.api import Array, Cases, Label
from outsample.errors import InputError
from outsample.model.explanation.shapley import Explainer

BASE = "base"


@dataclass(frozen=True)
class Explanation:
    effects: pd.DataFrame
    base: Array
    """For each row, as are the others: the background's mean prediction."""
    outputs: Array
    """The position of the class that is explained; 0 for a number."""
    towards: Array
    """1 where a positive effect pushes towards the row's answer, and else -1."""

    @staticmethod
    def of(
        explainer: Explainer,
        inputs: pd.DataFrame,
        predictions: Array,
        cases: Cases,
        label: Label | None = None,
        *,
        tolerance: float | None = None,
        paths: int | None = None,
    ) -> "Explanation":
        """With so many `paths`, it is quick for a few rows, and as accurate as they allow."""
        model = explainer.model
        ends, outputs = model.as_outputs(predictions, inputs), np.zeros(len(inputs), np.int64)
        towards = ends[:, 0] >= explainer.base[0]
        if cases.labels:
            decided = model.problem.loss.decisions(ends, cases)
            outputs += cases.focus if len(cases.labels) == 2 else decided
            if label is not None:
                outputs[:] = cases.position(label, "The class to explain")
            towards = outputs == decided
        elif label is not None:
            raise InputError(f'The model predicts a number, so it has no class "{label}".')
        if paths:
            values = explainer.rough_values(inputs, ends, outputs, paths)
        else:
            values = explainer.values(inputs, ends, outputs, tolerance)
        effects = pd.DataFrame(values, columns=list(explainer.columns))
        return Explanation(effects, explainer.base[outputs], outputs, np.where(towards, 1, -1))

    def table(self) -> pd.DataFrame:
        return self.effects.rename(columns={BASE: f"{BASE} (input)"}).assign(**{BASE: self.base})
