"""The hooks. Each only discovers parts; the parts carry the behaviour."""

import pluggy

API_VERSION = 1

hookspec = pluggy.HookspecMarker("outsample")
hookimpl = pluggy.HookimplMarker("outsample")


@hookspec
def outsample_hypothesis_classes() -> None:
    """Return a list of `HypothesisClass` instances."""


@hookspec
def outsample_losses() -> None:
    """Return a list of `Loss` instances."""


@hookspec
def outsample_optimizers() -> None:
    """Return a list of `Optimizer` instances."""


@hookspec
def outsample_tasks() -> None:
    """Return a list of `Task` instances."""


@hookspec
def outsample_encoders() -> None:
    """Return a list of `Encoder` instances."""


@hookspec
def outsample_sources() -> None:
    """Return a list of `Source` instances."""


@hookspec
def outsample_labelers() -> None:
    """Return a list of `Labeler` instances."""


@hookspec
def outsample_checks() -> None:
    """Return a list of `Check` instances."""


@hookspec
def outsample_splitters() -> None:
    """Return a list of `Splitter` instances."""


@hookspec
def outsample_ensemblers() -> None:
    """Return a list of `Ensembler` instances."""


@hookspec
def outsample_column_kinds() -> None:
    """Return a list of `ColumnKind` instances."""


@hookspec
def outsample_bar_readers() -> None:
    """Return a list of `BarReader` instances."""
