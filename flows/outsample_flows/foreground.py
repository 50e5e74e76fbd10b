"""What a command shares with the flow that it runs. Prefect's parameters carry only JSON."""

from contextvars import ContextVar
from dataclasses import dataclass, field

from outsample.data.dataset import Dataset, Split
from outsample_flows.journal import Journal
from outsample_flows.results.result import Result


@dataclass(frozen=True)
class Foreground:
    dataset: Dataset | None = None
    """Read already, to refuse bad input before a server starts; so is `split`."""
    split: Split | None = None
    journal: Journal | None = None
    """Begun already, so that a kill during the start can be resumed; or one to resume."""
    task_runs: set[str] = field(default_factory=set)
    """Filled with the id of each task run that starts."""
    results: list[Result] = field(default_factory=list)
    """Filled before Prefect hears of the end, which may fail."""


FOREGROUND: ContextVar[Foreground] = ContextVar("foreground")


def foreground() -> Foreground:
    return FOREGROUND.get(Foreground())
