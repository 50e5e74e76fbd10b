"""Times the stages that a command runs before there is a Prefect server to tell."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TypeVar

from outsample_flows.orchestration.stage_logs import stage_log

T = TypeVar("T")


@dataclass(frozen=True)
class Span:
    name: str
    began: datetime
    seconds: float
    log: Sequence[str]


class Stopwatch:
    def __init__(self) -> None:
        self.spans: list[Span] = []

    def __call__(self, name: str, work: Callable[[], T]) -> T:
        began, counted = datetime.now(UTC), time.monotonic()
        result = work()
        self.spans.append(Span(name, began, time.monotonic() - counted, stage_log(name, result)))
        return result
