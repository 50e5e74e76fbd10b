"""What a command shares with the flow that it runs. Prefect's parameters carry only JSON."""

from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field

from outsample.dataset import Dataset, Split
from outsample.trials import Listener


@dataclass(frozen=True)
class Foreground:
    dataset: Dataset | None = None
    """Read already, to refuse bad input before a server starts; so is `split`."""
    split: Split | None = None
    listeners: Sequence[Listener] = ()
    task_runs: list[str] = field(default_factory=list)
    """Filled with the id of each task run that starts."""


FOREGROUND: ContextVar[Foreground] = ContextVar("foreground")


def foreground() -> Foreground:
    return FOREGROUND.get(Foreground())
