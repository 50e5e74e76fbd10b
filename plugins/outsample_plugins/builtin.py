"""The entry point. Each folder below lists its own parts, and imports no large library."""

from collections.abc import Callable
from importlib import import_module

from outsample.api import (
    BarReader,
    Check,
    ColumnKind,
    Encoder,
    Ensembler,
    HypothesisClass,
    Labeler,
    Loss,
    Optimizer,
    Part,
    Source,
    Splitter,
    Task,
    hookimpl,
)

OUTSAMPLE_API = 1

# Parts are registered in this order. It breaks ties in the search, orders the features and the
# findings, and has a later source asked first.
FOLDERS = (
    "hypotheses",
    "losses",
    "optimizers",
    "tasks",
    "encoders",
    "arrays",
    "sources",
    "splitters",
    "ensemblers",
    "finance",
    "forecasting",
    "clustering",
    "text",
    "images",
    "paths",
    "amortized",
    "checks",
)
_PACKAGES = [import_module(f"outsample_plugins.{folder}") for folder in FOLDERS]


def _gathered(kind: type[Part]) -> Callable[[], list[Part]]:
    """One hook that gives every folder's parts of this kind."""
    hooks = [getattr(package, kind.hook) for package in _PACKAGES if hasattr(package, kind.hook)]

    @hookimpl
    def parts() -> list[Part]:
        return [part for hook in hooks for part in hook()]

    return parts


outsample_hypothesis_classes = _gathered(HypothesisClass)
outsample_losses = _gathered(Loss)
outsample_optimizers = _gathered(Optimizer)
outsample_tasks = _gathered(Task)
outsample_encoders = _gathered(Encoder)
outsample_sources = _gathered(Source)
outsample_labelers = _gathered(Labeler)
outsample_checks = _gathered(Check)
outsample_splitters = _gathered(Splitter)
outsample_ensemblers = _gathered(Ensembler)
outsample_column_kinds = _gathered(ColumnKind)
outsample_bar_readers = _gathered(BarReader)
