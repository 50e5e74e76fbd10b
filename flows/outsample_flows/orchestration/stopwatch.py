"""Times the stages that a command runs before there is a Prefect server to tell."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Span:
    name: str
    began: datetime
    seconds: float


class Stopwatch:
    def __init__(self) -> None:
        self.spans: list[Span] = []

    def __call__(self, name: str, work: Callable[[], T]) -> T:
        began, counted = datetime.now(UTC), time.monotonic()
        result = work()
        self.spans.append(Span(name, began, time.monotonic() - counted))
        return result
