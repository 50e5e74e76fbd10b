"""A fitted LightGBM booster."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from outsample.api import Array

LIBRARY = "outsample_plugins.hypotheses.lightgbm_library"
CACHED_TREES = 40
ROWS_TO_REPAY = 300  # the cost of a call for each of those


class Trees:
    """A fitted booster. It travels as its text, which is parsed only where it predicts."""

    def __init__(self, text: str, booster: Any = None) -> None:
        self._text = text or booster.model_to_string()
        self._idle = [booster] if booster else []

    def __reduce__(self) -> tuple[Any, ...]:
        return Trees, (self._text,)

    def model_to_string(self) -> str:
        return self._text

    @contextmanager
    def parsed(self) -> Iterator[Any]:
        """For one thread at a time, since LightGBM keeps the range of trees to predict in it."""
        try:
            booster = self._idle.pop()
        except IndexError:
            booster = import_module(LIBRARY).Booster(model_str=self._text)
        yield booster
        self._idle.append(booster)

    def raw(self, matrix: Array) -> Array:
        with self.parsed() as booster:
            # Each row walks every tree that is asked for, so ask for as many as stay in the cache.
            rounds, span = booster.current_iteration(), booster.num_model_per_iteration()
            span = -(-CACHED_TREES // span) if len(matrix) >= ROWS_TO_REPAY else max(rounds, 1)
            return sum(
                booster.predict(matrix, first, span, raw_score=True, num_threads=1)
                for first in range(0, max(rounds, 1), span)
            )
