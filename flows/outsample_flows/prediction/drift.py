"""Samples the rows that pass through `predict`, and asks the checks about them at the end."""

import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd

from outsample.api import Check, Finding
from outsample.errors import UnseenValueWarning
from outsample.model import Model
from outsample.registry import Registry

ROWS = 5000


class Watch:
    """Holds an even sample of all the batches, since a sorted file's first is unlike the rest."""

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self._sample = pd.DataFrame()
        self._model: Model | None = None
        self._unseen = Counter[str]()

    @contextmanager
    def counting_unseen(self) -> Iterator[None]:
        """Adds up the model's warnings, which it gives for each batch."""
        with warnings.catch_warnings(
            record=True, action="always", category=UnseenValueWarning
        ) as met:
            yield
        for warning in (each.message for each in met):
            if isinstance(warning, UnseenValueWarning):
                self._unseen[warning.column] += warning.rows

    @property
    def unseen(self) -> list[UnseenValueWarning]:
        return [UnseenValueWarning(column, rows) for column, rows in self._unseen.items()]

    def see(self, model: Model, frame: pd.DataFrame) -> None:
        if all(column.plugin for column in model.problem.schema.columns):
            return
        self._model, tickets = model, self._random.random(len(frame))
        bar = self._sample.index[-1] if len(self._sample) == ROWS else 1.0
        drawn = np.flatnonzero(tickets < bar)
        drawn = np.sort(drawn[np.argsort(tickets[drawn])[:ROWS]])
        inputs = model.problem.schema.parse(frame.iloc[drawn]).set_axis(tickets[drawn])
        self._sample = pd.concat([self._sample, inputs]).sort_index().head(ROWS)

    def findings(self, registry: Registry) -> list[Finding]:
        if self._model is None:
            return []
        schema, profile = self._model.problem.schema, self._model.profile
        words = dict.fromkeys([*schema.names("category"), *schema.names("text")], "category")
        inputs = self._sample.astype(words).select_dtypes(exclude=object).reset_index(drop=True)
        return [found for check in registry.all(Check) for found in check.watch(profile, inputs)]
